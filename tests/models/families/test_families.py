"""Each family's real architecture, tiny: its reuse must change no answer."""

import json

import pytest
import torch
from transformers import AutoModelForImageTextToText, AutoProcessor

from eyechart.core.records import Picture
from eyechart.dialects.coordinates import resized
from eyechart.dialects.dialect import fill
from eyechart.dialects.families import DIALECTS
from eyechart_models import families
from eyechart_models.hf import engine as loading
from eyechart_models.hf.copy_path import CopyPath
from eyechart_models.hf.lane_path import LanePath
from eyechart_models.hf.plain_path import PlainPath
from support.commands import read_lines
from support.engines import (
    as_on_a_gpu,
    call,
    count_encoded_images,
    load_engine,
    mixed_calls,
    one_at_a_time,
    outcomes_of,
    record_logits,
    texts_of,
)
from support.grounding_data import Thing, write_images, write_mdetr
from support.tiny_families import QWEN_PIXELS

PHRASES = ["cat", "the dog far to the left of the image", "a red stripe"]
IN_LANES = [
    *("idefics3", "smolvlm", "gemma3", "internvl", "internvl_qwen3"),
    *("llava", "llava_qwen2", "llava_windowed", "pixtral"),
    *("llava_next", "llava_next_mistral", "llava_onevision"),
    *("qwen2_vl", "qwen2_5_vl", "qwen3_vl", "qwen3_vl_moe"),
]
COPIED = ["qwen3_5", "qwen3_5_moe"]
FEATURES_ONLY = ["llava_gemma", "qwen4", "qwen4_moe"]


def calls_of_every_kind(digests):
    first, second, third = (Picture(digest) for digest in digests)
    return [
        *mixed_calls(digests)[:-3],
        call("The question comes first.", third),
        call("So does this one.", third),
        call("No image"),
        call(first, "One.", second, "Which is brighter?"),
        call(first, "One.", second, "Which is darker, would you say?"),
        call(second, "A smaller budget", max_new_tokens=2),
    ]


def largest_gap(expected, computed):
    """From each step's logits to the nearest that were computed. Texts alone would hide a fault
    that is too small to change a random model's tokens."""
    gaps = torch.cdist(torch.stack(expected), torch.stack(computed), p=torch.inf)
    return gaps.min(dim=1).values.max()


@pytest.mark.parametrize("architecture", [*IN_LANES, *COPIED])
def test_every_path_and_batch_size_gives_the_plain_loops_text_and_logits(
    tiny, library, monkeypatch, architecture
):
    digests, images = library
    calls, logits = calls_of_every_kind(digests), []
    expected = one_at_a_time(tiny(architecture), calls, images, logits=logits)
    assert len(set(expected)) > 10, "the tiny model must be swayed by its inputs"

    def check(path, **backend):
        """Gives the engine, and the tiles in each pass of its vision encoder."""
        engine = as_on_a_gpu(load_engine(tiny(architecture), **backend))
        assert isinstance(engine.path, path)
        encoded, computed = count_encoded_images(engine), record_logits(engine.path.model)
        assert texts_of(engine, calls, images) == expected
        assert largest_gap(logits, computed) < 1e-3
        return engine, encoded

    plain, encoded = check(PlainPath, reuse=False, batch_size=8)
    encoded.clear()
    texts_of(plain, [calls[n] for n in (0, 4, 8, 12)], images)  # three images, and the pair
    once_each = sum(encoded)
    texts_of(plain, calls[-1:], images)  # this one goes back to an earlier image
    with_that_one = sum(encoded)

    tuned = CopyPath if architecture in COPIED else LanePath
    _, encoded = check(tuned, batch_size=3)  # an image's questions span lanes or batches
    assert sum(encoded) == with_that_one
    _, encoded = check(tuned, batch_size=64)
    assert sum(encoded) == once_each
    assert len(encoded) <= 2 or architecture == "pixtral", "one pass must read several images"

    monkeypatch.setattr(loading, "reuse_for", lambda model: ("features", "as with LongRoPE"))
    _, encoded = check(PlainPath, batch_size=3)
    assert sum(encoded) <= with_that_one


@pytest.mark.parametrize("architecture", FEATURES_ONLY)
def test_where_no_prefix_can_be_shared_the_vision_features_are(tiny, library, capsys, architecture):
    digests, images = library
    engine = load_engine(tiny(architecture), batch_size=3)  # an image's questions span batches
    assert "plain path, an image is encoded once" in capsys.readouterr().err
    encoded, calls = count_encoded_images(engine), mixed_calls(digests)
    expected = one_at_a_time(tiny(architecture), calls, images)
    assert len(set(expected)) > 4
    assert texts_of(engine, calls, images) == expected
    assert sum(encoded) == len(digests)


def test_reuse_is_claimed_only_for_the_architectures_tested_here(tiny):
    def types(name):
        config = json.loads((tiny(name) / "config.json").read_text())
        return config["model_type"], config["text_config"]["model_type"]

    def claimed(reuse):
        chosen = {name: each for name, each in families.FAMILIES.items() if each.reuse == reuse}
        return {
            (name, text) for name, each in chosen.items() for text in each.language_models or [0]
        }

    assert claimed("lanes") == {*map(types, [*IN_LANES, "kosmos2"])}  # that has a file of its own
    assert claimed("copies") == {*map(types, COPIED)}
    assert {name for name, _ in claimed("features")} <= {*FEATURES_ONLY, "paligemma", "florence2"}


def calls_in(dialect, digests):
    template = DIALECTS[dialect].locate
    return [call(*fill(template, d, phrase=phrase)) for d in digests for phrase in PHRASES]


@pytest.mark.parametrize("family", ["qwen2_vl", "qwen2_5_vl", "qwen3_vl", "internvl"])
def test_a_chat_family_gives_transformers_own_text_at_batch_1_and_8(tiny, library, family):
    digests, images = library
    calls = calls_in(family, digests)
    expected = one_at_a_time(tiny(family), calls, images)
    assert len(set(expected)) > 4
    engine = load_engine(tiny(family))
    for engine.batch_size in (1, 8):
        assert texts_of(engine, calls, images) == expected


@pytest.mark.parametrize("family", ["paligemma", "florence2"])
def test_a_task_prompt_family_gives_transformers_own_text_at_batch_1_and_8(tiny, library, family):
    digests, images = library
    calls = calls_in(family, digests)
    processor = AutoProcessor.from_pretrained(tiny(family))
    model = AutoModelForImageTextToText.from_pretrained(tiny(family))
    stops = torch.tensor(model.generation_config.eos_token_id)
    expected = []
    for request in (each.request for each in calls):
        inputs = processor(
            text=request.text, images=images.open(request.images[0]), return_tensors="pt"
        )
        inputs.pop("labels", None)
        tokens = model.generate(**inputs, max_new_tokens=12, forced_eos_token_id=None)[0]
        new = tokens[1 if model.config.is_encoder_decoder else inputs["input_ids"].shape[1] :]
        expected.append(processor.decode(new[~torch.isin(new, stops)]).strip())
    assert len(set(expected)) > 2
    for batch_size in (1, 8):
        engine = load_engine(tiny(family), batch_size=batch_size)
        encoded = count_encoded_images(engine)
        assert texts_of(engine, calls, images) == expected
        assert sum(encoded) == len(digests)


def test_qwen2_5_reports_the_frame_of_each_rows_own_image(tiny, library):
    digests, images = library
    calls = [call(Picture(digest), "cat") for digest in digests]
    outcomes = outcomes_of(load_engine(tiny("qwen2_5_vl")), calls, images)
    expected = [resized(images.open(digest).size, *QWEN_PIXELS.values()) for digest in digests]
    assert [outcome.output.seen_size for outcome in outcomes] == expected
    assert len(set(expected)) == 3


def test_qwen2_5s_prompts_use_the_limits_of_its_own_checkpoint(tiny, eyechart, in_process):
    things = [Thing(1, 1, (800, 400), [400, 0, 400, 200], ["cat"])]
    write_images(write_mdetr("data", things, "refcocog"), things)
    model = ["model=qwen2_5_vl_3b", f"model.path={tiny('qwen2_5_vl')}", "backend=transformers"]
    eyechart("benchmark=refcocog_generation", "data=data", *model, "until=parse", "export=x.jsonl")
    (row,) = read_lines("x.jsonl")
    assert row["seen_size"] == [140, 56]
    assert "[70, 0, 139, 28]" in row["prompt"]

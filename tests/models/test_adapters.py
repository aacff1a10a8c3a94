"""Adapters and quantised checkpoints, on tiny models. PEFT's unmerged model is the reference."""

import json
import os
import shutil

import pytest

from eyechart.core.errors import BadInput
from eyechart.core.settings import ModelSettings
from eyechart.inputs.checkpoint import locate_checkpoint
from support.engines import count_encoded_images, load_engine, mixed_calls, one_at_a_time, texts_of

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

ATTENTION = {"target_modules": ["q_proj", "v_proj"]}
MORE_TOKENS = {"prepare": lambda model: model.resize_token_embeddings(400)}


def save_adapter(*arguments, **options):
    pytest.importorskip("peft")
    from support.adapters import save_adapter

    return save_adapter(*arguments, **options)


def engine_of(folder, **backend):
    return load_engine(locate_checkpoint(ModelSettings(path=str(folder))), **backend)


def change_json(file, **changes):
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


def assert_same_logits(model, reference, base, library):
    import torch
    from transformers import AutoProcessor

    digests, images = library
    processor = AutoProcessor.from_pretrained(base)
    inputs = processor(text="<image>Why?", images=images.open(digests[0]), return_tensors="pt")
    with torch.no_grad():
        found = model(**inputs.to(model.device)).logits.cpu()
        torch.testing.assert_close(found, reference(**inputs.to("cpu")).logits, atol=2e-3, rtol=0)


@pytest.fixture(scope="module")
def tied(tiny, tmp_path_factory):
    """A LLaVA whose input and output embeddings are one weight."""
    from transformers import AutoModelForImageTextToText

    folder = shutil.copytree(tiny("llava"), tmp_path_factory.mktemp("tied") / "base")
    model = AutoModelForImageTextToText.from_pretrained(folder)
    model.config.tie_word_embeddings = model.config.text_config.tie_word_embeddings = True
    model.lm_head.weight = model.get_input_embeddings().weight
    model.save_pretrained(folder)
    return folder


@pytest.mark.parametrize("family", ["llava", "qwen2_5_vl"])
def test_an_adapter_answers_as_the_merged_model_and_encodes_each_image_once(
    tiny, library, tmp_path, family
):
    digests, images = library
    calls = mixed_calls(digests[:2])
    lora = save_adapter(tiny(family), tmp_path / "lora", target_modules="all-linear")
    merged = shutil.copytree(tiny(family), tmp_path / "merged")
    lora.merge_and_unload().save_pretrained(merged)
    engine = engine_of(tmp_path / "lora")
    encoded = count_encoded_images(engine)
    texts = texts_of(engine, calls, images)
    assert texts == one_at_a_time(merged, calls, images)
    assert texts != texts_of(load_engine(tiny(family)), calls, images)
    assert sum(encoded) == 2


@pytest.mark.parametrize(
    "options",
    [
        ATTENTION | {"modules_to_save": ["multi_modal_projector", "lm_head"]},
        ATTENTION | {"modules_to_save": ["embed_tokens"]},
        ATTENTION | {"use_dora": True, "use_rslora": True, "bias": "all"},
        ATTENTION | {"trainable_token_indices": {"embed_tokens": [4, 50, 67]}},
        ATTENTION | MORE_TOKENS | {"modules_to_save": ["embed_tokens", "lm_head"]},
        MORE_TOKENS | {"target_modules": ["embed_tokens"]},
        {"target_modules": ["lm_head"]},
        {"target_modules": ["embed_tokens", "patch_embedding"]},
        {"target_modules": ["embed_tokens"], "ensure_weight_tying": True},
        {"kind": "IA3Config", "target_modules": ["v_proj", "fc2"], "feedforward_modules": ["fc2"]},
    ],
    ids=lambda options: "+".join(options),
)
def test_every_part_of_an_adapter_is_applied(tied, library, tmp_path, options):
    reference = save_adapter(tied, tmp_path, **options)
    assert_same_logits(engine_of(tmp_path, reuse=False).path.model, reference, tied, library)


def test_an_encoders_adapter_is_merged_and_leaves_it_trainable(tmp_path):
    peft = pytest.importorskip("peft")
    from transformers import AutoModel

    from eyechart_models.weights import load_weights
    from support.tiny_encoders import ENCODERS, save_encoder

    base = AutoModel.from_pretrained(save_encoder(ENCODERS["clip"], tmp_path / "base"))
    lora = peft.get_peft_model(base, peft.LoraConfig(init_lora_weights=False, **ATTENTION))
    lora.save_pretrained(tmp_path / "lora")
    settings = ModelSettings(path=str(tmp_path / "lora"))
    model = load_weights(AutoModel, locate_checkpoint(settings), settings, {}, "cpu", "float32")
    expected = lora.merge_and_unload().state_dict()
    assert all(w.requires_grad and w.allclose(expected[n]) for n, w in model.named_parameters())


def test_an_adapter_in_the_layer_names_of_transformers_4_is_applied(tiny, library, tmp_path):
    from safetensors.torch import load_file, save_file

    reference = save_adapter(tiny("llava"), tmp_path, target_modules=["up_proj"])
    weights = load_file(file := tmp_path / "adapter_model.safetensors")
    old = {k.replace("model.language_model", "language_model.model"): v for k, v in weights.items()}
    assert old.keys() != weights.keys()
    save_file(old, file)
    assert_same_logits(
        engine_of(tmp_path, reuse=False).path.model, reference, tiny("llava"), library
    )


@pytest.mark.parametrize(
    ("targets", "message"),
    [(["q_proj"], "no layer takes"), (["q_proj", "v_proj", "fc1"], "it lacks 4 of")],
)
def test_an_adapter_that_fits_only_in_part_is_refused(tiny, tmp_path, targets, message):
    save_adapter(tiny("llava"), tmp_path, **ATTENTION)
    change_json(tmp_path / "adapter_config.json", target_modules=targets)
    with pytest.raises(BadInput, match=message):
        engine_of(tmp_path)


def test_pickles_are_read_as_data_only(tiny, library, tmp_path):
    import torch
    from safetensors.torch import load_file

    class Code:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    reference = save_adapter(tiny("llava"), tmp_path, **ATTENTION)
    weights = load_file(tmp_path / "adapter_model.safetensors")
    torch.save(weights, tmp_path / "adapter_model.bin")
    (tmp_path / "adapter_model.safetensors").unlink()
    torch.save(Code(), tmp_path / "training_args.bin")
    assert_same_logits(
        engine_of(tmp_path, reuse=False).path.model, reference, tiny("llava"), library
    )
    torch.save(weights | {"code": Code()}, tmp_path / "adapter_model.bin")
    with pytest.raises(BadInput, match="UnpicklingError"):
        engine_of(tmp_path)
    assert not (tmp_path / "ran").exists()


@pytest.fixture(scope="module")
def quantised(tmp_path_factory):
    pytest.importorskip("bitsandbytes")
    from transformers import AutoModelForImageTextToText, BitsAndBytesConfig

    from support.tiny_models import llava, save_random

    # Its kernel for CPUs with AVX-512 needs rows of whole blocks, of 64 weights.
    folder = save_random(lambda: llava(hidden_size=64), tmp_path_factory.mktemp("nf4"))
    narrow = ["model.vision_tower", "model.multi_modal_projector", "lm_head"]
    nf4 = BitsAndBytesConfig(
        load_in_4bit=True, bnb_4bit_quant_type="nf4", llm_int8_skip_modules=narrow
    )
    AutoModelForImageTextToText.from_pretrained(
        folder, quantization_config=nf4, device_map="cpu"
    ).save_pretrained(folder)
    return folder


def test_a_4_bit_checkpoint_answers_as_in_transformers(quantised, library):
    digests, images = library
    calls, engine = mixed_calls(digests[:1]), engine_of(quantised)
    assert any(type(layer).__name__ == "Linear4bit" for layer in engine.path.model.modules())
    assert texts_of(engine, calls, images) == one_at_a_time(quantised, calls, images)


def test_an_adapter_on_a_4_bit_base_is_not_quantised_away(quantised, library, tmp_path):
    reference = save_adapter(quantised, tmp_path, **ATTENTION)
    reference.train()  # or that kernel would round to bfloat16
    assert_same_logits(engine_of(tmp_path, reuse=False).path.model, reference, quantised, library)


def test_a_quantisation_that_transformers_would_skip_is_refused(tiny, tmp_path):
    folder = shutil.copytree(tiny("llava"), tmp_path / "model")
    change_json(folder / "config.json", quantization_config={"quant_method": "ours"})
    with pytest.raises(BadInput, match="quantised by ours"):
        engine_of(folder)

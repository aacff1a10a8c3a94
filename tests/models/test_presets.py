"""Each preset's whole prompt and image settings. Its file in conf/model names the sources."""

from importlib.resources import files

import pytest
import yaml
from PIL.Image import Resampling
from transformers import AutoConfig

from eyechart.core.records import Decoding, Picture, Request, Turn
from eyechart.core.settings import ModelSettings
from eyechart_models.processing import Processing
from support.commands import journalled, result, write_lines
from support.engines import call, load_engine, outcomes_of
from support.samples import noise

pytestmark = pytest.mark.usefixtures("in_process")
PRESETS = files("eyechart.conf") / "model"
IMAGE = Picture("digest")
QUESTION = (Turn("user", (IMAGE, "Is there a cat?")),)
ONE_SHOT = (Turn("user", (IMAGE, "What is it?")), Turn("assistant", ("A dog.",)), *QUESTION)
TWO_IMAGES = (Turn("user", (IMAGE, IMAGE, "Are they alike?")),)
INSTRUCTED = (Turn("system", ("Be brief.",)), *QUESTION)

VICUNA = (
    "A chat between a curious user and an artificial intelligence assistant. "
    "The assistant gives helpful, detailed, and polite answers to the user's questions."
)
INTERNVL = (
    "你是书生·万象，英文名是InternVL，"
    "是由上海人工智能实验室、清华大学及多家合作单位联合开发的多模态大语言模型。"
)


def processing(preset, checkpoint):
    settings = ModelSettings(**yaml.safe_load((PRESETS / f"{preset}.yaml").read_bytes()))
    return Processing(checkpoint, AutoConfig.from_pretrained(checkpoint), settings)


def request(turns):
    return Request(turns, Decoding(8))


def encode(processing, turns, size=(640, 480)):
    asked = request(turns)
    return processing.encode([asked], [[noise(0, size) for _ in asked.images]])


def tokenized_text(processing, turns):
    return processing.processor.decode(encode(processing, turns)["input_ids"][0])


@pytest.mark.parametrize(
    ("turns", "expected"),
    [
        (QUESTION, f"{VICUNA} USER: <image>\nIs there a cat? ASSISTANT:"),
        (
            ONE_SHOT,
            f"{VICUNA} USER: <image>\nWhat is it? ASSISTANT: A dog.</s>"
            "USER: <image>\nIs there a cat? ASSISTANT:",
        ),
        (TWO_IMAGES, f"{VICUNA} USER: <image>\n<image>\nAre they alike? ASSISTANT:"),
        (INSTRUCTED, "Be brief. USER: <image>\nIs there a cat? ASSISTANT:"),
    ],
    ids=["question", "one shot", "two images", "own system text"],
)
def test_llava_1_5_gets_what_its_authors_vicuna_v1_conversation_writes(tiny, turns, expected):
    text = tokenized_text(processing("llava_1_5_7b", tiny("llava")), turns)
    assert text == expected.replace("<image>", "<image>" * 16)


def test_a_cropping_processor_gets_a_note_unless_the_dialect_pads(tiny, capfd):
    for preset, is_noted in (("llava_1_5_7b", False), ("gemini", True)):
        processing(preset, tiny("llava"))
        assert ("Boxes will be off" in capfd.readouterr().err) == is_noted


@pytest.mark.parametrize(
    ("turns", "system", "expected"),
    [
        (QUESTION, INTERNVL, "<image>\nIs there a cat?"),
        (
            ONE_SHOT,
            INTERNVL,
            "<image>\nWhat is it?<|im_end|>\n<|im_start|>assistant\nA dog.<|im_end|>\n"
            "<|im_start|>user\n<image>\nIs there a cat?",
        ),
        (TWO_IMAGES, INTERNVL, "<image>\n<image>\nAre they alike?"),
        (INSTRUCTED, "Be brief.", "<image>\nIs there a cat?"),
    ],
    ids=["question", "one shot", "two images", "own system text"],
)
def test_internvl3_gets_what_its_authors_chat_method_writes(tiny, turns, system, expected):
    """Their `dynamic_preprocess` makes 6 tiles and a thumbnail of 640 x 480, of 4 tokens here."""
    expected = expected.replace("<image>", f"<img>{'<IMG_CONTEXT>' * 4 * 7}</img>")
    assert tokenized_text(processing("internvl3_1b", tiny("internvl")), turns) == (
        f"<|im_start|>system\n{system}<|im_end|>\n"
        f"<|im_start|>user\n{expected}<|im_end|>\n<|im_start|>assistant\n"
    )


def test_a_reply_that_is_begun_is_left_open_for_the_model_to_continue(tiny):
    qwen = processing("qwen2_5_vl_3b", tiny("qwen2_5_vl"))
    begun = Turn("assistant", ('{"coordinate": [',))
    asked = tokenized_text(qwen, INSTRUCTED)
    assert tokenized_text(qwen, (*INSTRUCTED, begun)) == asked + '{"coordinate": ['


def test_paligemma_gets_the_bare_question_and_a_bilinear_image_as_in_its_authors_pope(tiny):
    paligemma = processing("paligemma_3b", tiny("paligemma"))
    assert tokenized_text(paligemma, QUESTION) == "<image>" * 16 + "<s>Is there a cat?\n"

    pixels = encode(paligemma, QUESTION, (48, 40))["pixel_values"][0]
    expected = noise(0, (48, 40)).resize((32, 32), Resampling.BILINEAR)
    levels = ((pixels + 1) * 127.5).permute(1, 2, 0).flatten().tolist()
    assert levels == pytest.approx(list(expected.tobytes()), abs=1.01)


def test_florence_2_gets_its_task_as_a_sentence(tiny):
    turns = (Turn("user", (IMAGE, "<CAPTION_TO_PHRASE_GROUNDING>a cat")),)
    text = tokenized_text(processing("florence2_base", tiny("florence2")), turns)
    assert text == "<image>" * 5 + "<s>Locate the phrases in the caption: a cat</s>"


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        ("Is there a cat?\nSay it.", "Question: Is there a cat? Say it. Answer:"),
        ("Question: Why? Answer:", "Question: Why? Answer:"),
        ("<grounding><phrase> a cat</phrase>", "<grounding><phrase> a cat</phrase>"),
    ],
)
def test_kosmos_2_gets_questions_in_its_authors_frame(tiny, library, asked, expected):
    digests, images = library

    def length_and_answer(text, **model):
        engine = load_engine(tiny("kosmos2"), model)
        (outcome,) = outcomes_of(engine, [call(Picture(digests[0]), text)], images)
        return outcome.output.prompt_tokens, outcome.output.text

    template = yaml.safe_load((PRESETS / "kosmos2_qa.yaml").read_bytes())["chat_template"]
    assert length_and_answer(asked, chat_template=template) == length_and_answer(expected)


def test_qwen2_vl_enlarges_an_image_to_1280_tokens(tiny):
    qwen = processing("qwen2_vl_2b", tiny("qwen2_vl"))
    _, rows, columns = encode(qwen, QUESTION, (100, 80))["image_grid_thw"][0].tolist()
    assert (columns * 14, rows * 14) == (1120, 896)  # 40 x 32 tokens


def test_a_users_pixel_cap_outranks_the_presets_least_pixels(tiny, eyechart, one_question):
    model = ["model=qwen2_vl_2b", f"model.path={tiny('qwen2_vl')}", "backend=transformers"]
    finished = eyechart(*one_question, *model, "+model.processor.max_pixels=6272")
    assert "min_pixels=1003520 exceeds max_pixels=6272, so min_pixels is ignored" in finished.stderr
    (record,) = journalled()
    assert record["output"]["seen_size"] == [56, 56]


def test_answers_to_the_checkpoints_own_template_are_not_passed_off_as_the_presets(
    tiny, eyechart, one_question
):
    model = ["model=llava_1_5_7b", f"model.path={tiny('llava')}", "backend=transformers"]
    eyechart(*one_question, *model, "model.chat_template=null")
    eyechart(*one_question, *model, "stages=[parse,score,report]")
    assert "chat_template" not in result(metric="accuracy")["signature"]

    assert "replaces. They differ in: chat_template." in eyechart(*one_question, *model).stderr
    assert "chat_template:" in result(metric="accuracy")["signature"]
    assert len({record["output"]["prompt_tokens"] for record in journalled()}) == 2


@pytest.mark.parametrize("preset", ["llava_1_5_7b", "internvl3_1b", "qwen2_vl_2b", "paligemma_3b"])
def test_imported_answers_claim_neither_the_presets_template_nor_its_processor(
    eyechart, one_question, preset
):
    write_lines("answers.jsonl", [{"question_id": 1, "text": "Yes"}])
    eyechart(*one_question, f"model={preset}", "answers=answers.jsonl")
    row = result(metric="accuracy")
    assert row["value"] == 100
    assert "chat_template" not in row["signature"]
    assert "processor" not in row["signature"]


def test_every_preset_is_under_20_lines():
    lengths = {file.name: len(file.read_bytes().splitlines()) for file in PRESETS.iterdir()}
    assert max(lengths.values()) < 20, lengths


def test_a_presets_key_can_be_added_again_and_the_new_answers_are_explained(
    tiny, eyechart, one_question
):
    model = ["model=paligemma_3b", f"model.path={tiny('paligemma')}"]
    assert "not reused" not in eyechart(*one_question, *model).stderr
    again = eyechart(*one_question, *model, "+model.processor.resample=3")
    assert "made with another model.processor, so they are not reused" in again.stderr

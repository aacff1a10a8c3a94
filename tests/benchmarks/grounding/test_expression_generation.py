from dataclasses import replace
from pathlib import Path

import pytest

from support.commands import read_lines, result, results
from support.grounding_data import Thing, score_texts, write_images, write_mdetr, write_refer

COAT = Thing(1, 1, (640, 480), [64, 48, 256, 192], ["the man in yellow coat", "skier in red pants"])
TRUCK = Thing(2, 2, (640, 480), [0, 0, 320, 240], ["the red truck between the other trucks"])
TRAIN = [Thing(n, n, (64, 64), [0, 0, 32, 32], [f"example {n}"], "train") for n in range(10, 30)]
KOSMOS = ["benchmark=refcocog_generation", "data=data", "model=kosmos2"]
SHOTS = "benchmark.refcocog_generation.shots"

pytestmark = [pytest.mark.java, pytest.mark.usefixtures("in_process")]


@pytest.mark.slow
def test_one_description_an_object_is_scored_against_all_its_expressions(eyechart):
    sofa = Thing(3, 3, (99, 99), [0, 0, 9, 9], ["the brown couch by the window", "a long couch"])
    zebra = replace(sofa, id=4, expressions=["a zebra facing left"])
    dog = replace(sofa, id=5, expressions=["a black dog running", "the dog with a frisbee"])
    write_mdetr("data", [COAT, TRUCK, sofa, zebra, dog], "refcocog")
    texts = [
        "A man in a\r\nyellow coat.",
        "<phrase> the red truck</phrase><object><patch_index_0001><patch_index_0099></object>"
        " between the other trucks",
        "a\u2028sofa",
        "",
        "dog dog dog dog",
    ]
    rows, finished = score_texts(eyechart, texts, *KOSMOS)
    # 0.1 and 0.5 of the image are cells (3, 3) and (16, 16).
    box = "<object><patch_index_0099><patch_index_0528></object>"
    assert rows[0]["prompt"] == f"<grounding><phrase> It</phrase>{box} is"
    # pycocoevalcap 1.2's scores for these texts, without the markup and the line breaks
    meteor, cider = result(metric="meteor"), result(metric="cider")
    assert meteor["value"] == pytest.approx(31.520900175066013, abs=1e-9)
    assert cider["value"] == pytest.approx(249.32363561271162, abs=1e-9)
    assert meteor["ci95"][0] < meteor["value"] < meteor["ci95"][1]
    assert "4 scored, 1 malformed" in finished.stdout


def test_imported_descriptions_need_no_dialect(eyechart):
    write_mdetr("data", [TRUCK], "refcocog")
    Path("a.jsonl").write_text('{"id": 2, "text": "a truck"}')
    eyechart(*KOSMOS[:2], "answers=a.jsonl", "until=parse", "export=rows.jsonl")
    assert read_lines("rows.jsonl")[0]["parsed"] == {"official": "a truck"}


def test_examples_are_seeded_and_come_from_other_images_of_the_train_split(eyechart):
    leak = replace(COAT, id=99, split="train", expressions=["on a scored image"])

    def prompts(write, things, *more):
        write(root := f"data{len(list(Path().iterdir()))}", things, "refcocog")
        eyechart(*KOSMOS, f"data={root}", "until=prompt", "export=rows.jsonl", *more)
        return [row["prompt"] for row in read_lines("rows.jsonl")]

    things = [COAT, TRUCK, leak, *TRAIN]
    drawn = prompts(write_refer, things, f"{SHOTS}=4")
    assert [text.count("<grounding>") for text in drawn] == [5, 5]
    assert drawn[0].count("\nexample ") == 4
    assert drawn == prompts(write_mdetr, [COAT, TRUCK, *TRAIN[::-1]], f"{SHOTS}=4")
    assert drawn != prompts(
        write_refer, things, f"{SHOTS}=4", "benchmark.refcocog_generation.seed=1"
    )
    assert "scored image" not in prompts(write_refer, things, f"{SHOTS}=20")[0]


def test_examples_that_cannot_be_had_are_refused(eyechart):
    write_mdetr("data", [COAT, *TRAIN[:2]], "refcocog")
    assert "the data has 2" in eyechart(*KOSMOS, f"{SHOTS}=3", "until=load", status=2).stderr
    message = eyechart(
        *KOSMOS, f"{SHOTS}=1", "model=florence2_base", "until=prompt", status=2
    ).stderr
    assert "takes one image" in message
    write_images("data", [COAT])
    assert ".jpg is not in" in eyechart(*KOSMOS, f"{SHOTS}=1", "until=load", status=2).stderr


@pytest.mark.parametrize("java", [None, "#!/bin/sh\necho no heap >&2; exit 1"])
def test_java_is_checked_before_the_model_loads(eyechart, replay, monkeypatch, tmp_path, java):
    write_images(write_mdetr("data", [COAT], "refcocog"), [COAT])
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("JAVA_HOME", raising=False)
    if java:
        Path("java").write_text(java)
        Path("java").chmod(0o755)
    arguments = [*KOSMOS, *replay.arguments, "model.dialect=kosmos2"]
    message = eyechart(*arguments, status=2).stderr
    assert ("no heap" if java else "need Java") in message
    assert replay.take_log() == []
    replay.script({"": "a man"})
    eyechart(*arguments, "until=parse")


def test_the_suite_runs_five_benchmarks_from_one_root_on_one_loaded_model(eyechart, replay):
    from PIL import Image

    for data_set in ("refcoco", "refcoco+", "refcocog"):
        write_refer("data/refcoco", [COAT, TRUCK], data_set)
    write_images("data/refcoco", [COAT, TRUCK])
    image = {"id": 0, "file_name": "7.jpg", "width": 640, "height": 480, "sentence_id": 0}
    Path("data/flickr30k/flickr30k-images").mkdir(parents=True)
    Image.new("RGB", (640, 480)).save("data/flickr30k/flickr30k-images/7.jpg")
    document = {
        "images": [image | {"caption": "A man", "tokens_positive_eval": [[[0, 5]]]}],
        "annotations": [{"image_id": 0, "bbox": COAT.xywh, "tokens_positive": [[0, 5]]}],
    }
    Path("data/flickr30k/final_flickr_separateGT_val.json").write_text(
        str(document).replace("'", '"')
    )
    replay.script(
        {"It</phrase>": "a man", "": "<object><patch_index_0099><patch_index_0528></object>"}
    )
    eyechart("suite=grounding", "data=data", *replay.arguments, "model.dialect=kosmos2")
    assert {row["benchmark"] for row in results()} == {
        "flickr30k_entities",
        "refcoco",
        "refcoco_plus",
        "refcocog",
        "refcocog_generation",
    }
    assert result(benchmark="flickr30k_entities", metric="r@1")["value"] == 100
    log = replay.take_log()
    assert (log.count("load"), len(log) - 1) == (1, 3 + 2 + 1)  # the three RefCOCOs ask the same

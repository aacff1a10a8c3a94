import json
import pickle
from dataclasses import replace
from pathlib import Path

import pytest
from PIL import Image

from eyechart.benchmarks import build_benchmark
from eyechart.benchmarks.grounding.benchmark import Phrase
from support.commands import read_lines, result, results
from support.grounding_data import (
    Thing,
    score_texts,
    vectors,
    write_images,
    write_mdetr,
    write_parquet,
    write_refer,
)

pytestmark = pytest.mark.usefixtures("in_process")
THINGS = [
    Thing(11, 1, (640, 480), [90, 67, 300, 225], ["left cat", "cat"]),
    Thing(12, 1, (640, 480), [400, 300, 100, 100], ["right cat"]),
    Thing(13, 2, (300, 600), [42, 84, 141, 281], ["tall vase"], "testA"),
]
HIT = "<object><patch_index_0132><patch_index_0627></object>"  # hits 11 and 13
KOSMOS = ["benchmark=refcoco", "data=data", "model=kosmos2"]
LAYOUTS = [write_refer, write_mdetr, write_parquet]


def test_every_row_is_judged_as_by_kosmos_2s_scorer(eyechart, reference):
    (case,) = vectors(reference, "refcoco_rec")
    things = [
        Thing(n, n, (row["width"], row["height"]), row["gold_xywh"], [row["expression"]])
        for n, row in enumerate(case["rows"])
    ]
    write_mdetr("data", things)
    score_texts(eyechart, [row["continuation"] for row in case["rows"]], *KOSMOS)
    assert result(metric="accuracy")["value"] == 100 * case["expected"]["accuracy"]

    for correct in (True, False):
        chosen = [n for n, row in enumerate(case["rows"]) if row["correct"] == correct]
        write_mdetr("data", [things[n] for n in chosen])
        score_texts(eyechart, [case["rows"][n]["continuation"] for n in chosen], *KOSMOS)
        assert result(metric="accuracy")["value"] == 100 * correct


@pytest.mark.parametrize(
    ("sample", "benchmark", "data_set", "split"),
    [
        ("refcoco_test", "refcoco", "refcoco", "testB"),
        ("refcocoplus_testA", "refcoco_plus", "refcoco+", "testA"),
        ("refcocog_test", "refcocog", "refcocog", "test"),
    ],
)
def test_real_rows_load_alike_from_every_layout(
    eyechart, reference, sample, benchmark, data_set, split
):
    rows = json.loads((reference / f"data/refcoco/{sample}_sample.json").read_text())
    things = {}
    for row in rows:  # the rows give no image size, and COCO's longer side is at most 640
        new = Thing(int(row["entity"]), int(row["image"]), (640, 640), row["box"], [], split)
        things.setdefault(new.id, new).expressions.append(" ".join(row["phrase"]))
    things = list(things.values())
    texts = [json.dumps(thing.xywh) for thing in things for _ in thing.expressions]
    texts[0] = "I see nothing."
    found = []
    for write in LAYOUTS:
        write(write.__name__, things, data_set)
        arguments = [f"data={write.__name__}", "model.dialect={order:xywh,scale:pixels}"]
        score_texts(eyechart, texts, f"benchmark={benchmark}", *arguments)
        found.append([row | {"notes": None} for row in results()])
    assert found[0] == found[1] == found[2]
    row = result(metric="accuracy")
    assert "the hub's expressions" in row["notes"][-1]
    assert (row["subset"], row["n"], row["comparable"]) == (split, len(rows), False)
    assert row["value"] == pytest.approx(100 * (len(rows) - 1) / len(rows))


@pytest.mark.parametrize("write", LAYOUTS)
def test_one_query_per_expression_and_a_malformed_answer_is_a_miss(eyechart, write):
    write("data", THINGS)
    rows, finished = score_texts(eyechart, [HIT, "is asleep", HIT, HIT], *KOSMOS)
    assert [(row["id"], row["prompt"]) for row in rows[:2]] == [
        ("refcoco/val/11_0", "<grounding><phrase> left cat</phrase>"),
        ("refcoco/val/11_1", "<grounding><phrase> cat</phrase>"),
    ]
    assert rows[0]["image"] == "COCO_train2014_000000000001.jpg"
    assert result(subset="val", metric="accuracy")["value"] == pytest.approx(100 / 3)
    assert result(subset="val", metric="malformed")["value"] == pytest.approx(100 / 3)
    assert result(subset="testA", metric="accuracy")["value"] == 100
    assert "3 samples where the published split has 10,834" in finished.stdout


@pytest.mark.parametrize(
    ("data_set", "sizes"),
    [
        ("refcoco", {"val": 10834, "testA": 5657, "testB": 5095}),
        ("refcoco+", {"val": 10758, "testA": 5726, "testB": 4889}),
        ("refcocog", {"val": 4896, "test": 9602}),
    ],
)
def test_only_the_eight_published_splits_compare(data_set, sizes):
    benchmark = build_benchmark("x", {"kind": "refcoco", "data_set": data_set, "max_new_tokens": 1})
    for split in ("val", "test", "testA", "testB"):
        assert bool(benchmark.caveats(split, sizes.get(split, 5000))) == (split not in sizes)
        assert benchmark.caveats(split, sizes.get(split, 0) + 1)


def test_the_hubs_val_is_neither_fetched_nor_asked_unless_it_is_named(eyechart, monkeypatch):
    write_parquet("hub", THINGS)
    fetched = []
    monkeypatch.setattr(
        "eyechart.benchmarks.grounding.refcoco.fetch_data_set",
        lambda _, __, patterns: fetched.append("val" in str(patterns)) or Path("hub"),
    )
    command = ["benchmark=refcoco", "model=kosmos2", "until=prompt", "export=rows.jsonl"]
    said = eyechart(*command).stderr
    assert "8,811 objects and the papers' split 3,811" in said and "refs(unc).p" in said
    assert {row["subset"] for row in read_lines("rows.jsonl")} == {"testA"}
    assert "left out" not in eyechart(*command, "subsets=[val]").stderr
    assert ({row["subset"] for row in read_lines("rows.jsonl")}, fetched) == (
        {"val"},
        [False, True],
    )


def test_a_wrong_dialect_is_suspected_with_three_examples_and_mended_by_parsing_again(eyechart):
    write_mdetr("data", THINGS[:2])
    texts = [f"(140,140),(61{digit},610)" for digit in range(3)]
    _, finished = score_texts(eyechart, texts, *KOSMOS)
    assert f"such as {', '.join(map(repr, texts))}. The dialect may be wrong" in finished.stdout

    eyechart("stages=[score,report]", "model.dialect=qwen2_vl")
    assert "|dialect:kosmos2|" in result(metric="accuracy")["signature"]
    for arguments in (["model.dialect=qwen2_vl"], []):
        eyechart("stages=[parse,score,report]", *arguments)
        assert result(metric="accuracy")["value"] == pytest.approx(200 / 3)
        assert "|dialect:qwen2_vl|" in result(metric="accuracy")["signature"]


def test_a_new_dialect_is_never_applied_to_every_model_of_a_study(eyechart):
    write_mdetr("data", THINGS[:1])
    for name in "ab":
        score_texts(eyechart, [HIT, HIT], *KOSMOS, f"model.name={name}")
    again = ["stages=[parse,score,report]", "model.dialect=gemini"]
    assert "model.name=: a, b" in eyechart(*again, status=2).stderr
    assert "from kosmos2 to gemini" in eyechart(*again, "model.name=b").stderr
    assert [result(model=name, metric="accuracy")["value"] for name in "ab"] == [100, 0]


def test_only_files_with_mdetrs_own_names_are_read_and_images_may_be_a_level_down(eyechart):
    write_mdetr("data/mdetr_annotations/OpenSource", THINGS)
    for stray in ("val_normalized", "results"):
        Path(f"data/mdetr_annotations/OpenSource/finetune_refcoco_{stray}.json").write_text("{}")
    write_images("coco/images", THINGS)
    assert "4 samples" in eyechart(*KOSMOS, "images=coco", "until=load").stderr


def test_gold_boxes_in_fractions_are_refused(eyechart):
    write_mdetr("data", [replace(THINGS[0], xywh=[0.1, 0.1, 0.5, 0.5])])
    assert "not fractions" in eyechart(*KOSMOS, "until=load", status=2).stderr


def test_a_model_without_a_dialect_is_told_how_to_pick_one_before_it_loads(eyechart, replay):
    write_images(write_mdetr("data", THINGS), THINGS)
    arguments = ["benchmark=refcoco", "data=data", *replay.arguments]
    assert "set model.dialect to one of: kosmos2, qwen_vl" in eyechart(*arguments, status=2).stderr
    assert "Did you mean qwen2_vl" in eyechart(*arguments, "model.dialect=qwen2vl", status=2).stderr
    message = eyechart(*arguments, "model.dialect={ordr:yxyx}", status=2).stderr
    assert "Did you mean model.dialect.order" in message
    assert replay.take_log() == []


def test_kosmos_2s_own_log_is_scored_and_checked_against_the_data(eyechart):
    write_mdetr("data", THINGS[:2])

    def score(phrases, status=0):
        lines = [
            f"{kind}-{number}\t-0.5\t<image>. the</image><grounding><phrase> {phrase}</phrase>{HIT}"
            for number, phrase in enumerate(phrases)
            for kind in ("S", "HT", "H", "D")
        ]
        Path("model.pt.eval.refcoco.val").write_text("\n".join(["INFO | loading", *lines[::-1]]))
        return eyechart(*KOSMOS, "answers=model.pt.eval.refcoco.val", status=status).stderr

    score(["left cat", "cat", "right cat"])
    assert result(metric="accuracy")["value"] == pytest.approx(200 / 3)
    assert "2 answers but" in score(["left cat", "cat"], status=2)
    assert "does not hold the question" in score(["right cat", "cat", "left cat"], status=2)


def test_a_phrase_in_another_script_must_be_in_its_prompt_too():
    settings = {"kind": "refcoco", "data_set": "refcoco", "max_new_tokens": 500}
    holds_query = build_benchmark("refcoco", settings).official_format.holds_query
    assert holds_query(Phrase("左边的猫", (9, 9)), "<phrase>左边的猫</phrase>")
    assert not holds_query(Phrase("左边的猫", (9, 9)), "<phrase>右边的狗</phrase>")


@pytest.mark.parametrize("write", LAYOUTS)
def test_corners_in_place_of_width_and_height_are_named(eyechart, write):
    write("data", [replace(THINGS[1], xywh=[400, 300, 500, 400]), THINGS[0]])
    message = eyechart(*KOSMOS, "until=load", status=2).stderr
    assert "1 of 2 boxes is inverted or past the image's edge" in message
    assert "(400, 300, 900, 700) in 640 x 480" in message
    assert "xywh and xyxy may have been mixed up" in message


def test_one_stray_box_among_many_is_kept_unless_it_is_wholly_outside(eyechart):
    many = [replace(THINGS[0], id=number) for number in range(20)]
    write_mdetr("data", [*many, replace(THINGS[1], id=99, xywh=[600, 0, 99, 9])])
    assert "Warning: 1 of 21 boxes" in eyechart(*KOSMOS, "until=load").stderr
    write_mdetr("data", [*many, replace(THINGS[1], id=99, xywh=[700, 0, 99, 9])])
    assert "wholly outside" in eyechart(*KOSMOS, "until=load", status=2).stderr


def test_an_image_of_another_size_than_annotated_is_named(eyechart):
    write_mdetr("data", THINGS)
    write_images("data", [replace(THINGS[0], size=(320, 240)), replace(THINGS[2], size=(600, 300))])
    message = eyechart(*KOSMOS, "until=load", status=2).stderr
    assert "000000000001.jpg is 320 x 240, but its annotations are for 640 x 480" in message
    assert "EXIF rotation is not applied" in message


def test_an_exif_rotation_does_not_turn_the_image_away_from_its_boxes(eyechart, replay):
    folder = write_images(write_mdetr("data", THINGS[:1]), THINGS[:1])
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (640, 480)).save(folder / THINGS[0].file_name, exif=exif)
    replay.script({"": HIT})
    eyechart(*KOSMOS, *replay.arguments, "model.dialect=kosmos2", "export=rows.jsonl")
    assert result(metric="accuracy")["value"] == 100
    assert read_lines("rows.jsonl")[0]["seen_size"] == [640, 480]
    assert "no_repeat_ngram=3" in result(metric="accuracy")["signature"]


def test_a_dialect_that_counts_in_a_square_is_shown_one(eyechart, replay):
    write_images(write_mdetr("data", THINGS[:1]), THINGS[:1])
    replay.script({"": "[0.14, 0.23, 0.61, 0.58]"})
    eyechart(*KOSMOS, *replay.arguments, "model.dialect=llava_1_5", "export=rows.jsonl")
    assert read_lines("rows.jsonl")[0]["seen_size"] == [640, 640]
    assert "padded_with:[122,116,104]" in result(metric="accuracy")["signature"]


def test_a_pickle_that_calls_for_code_is_refused_and_not_run(eyechart, tmp_path):
    class Payload:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    write_refer("data", THINGS)
    Path("data/refcoco/refs(unc).p").write_bytes(pickle.dumps([Payload()]))
    assert "only plain data is read" in eyechart(*KOSMOS, "until=load", status=2).stderr
    assert not (tmp_path / "ran").exists()


def test_python_2s_pickles_are_read(eyechart):
    write_refer("data", THINGS[:1])
    fields = b"S'ann_id'\nI11\nsS'image_id'\nI1\nsS'split'\nS'val'\ns"
    sentences = b"S'sentences'\n(l(dVsent\nVcaf\xe9\nsas"
    Path("data/refcoco/refs(unc).p").write_bytes(b"(l(d" + fields + sentences + b"a.")
    eyechart(*KOSMOS, "until=prompt", "export=rows.jsonl")
    assert "café" in read_lines("rows.jsonl")[0]["prompt"]


@pytest.mark.parametrize("data", ["data", "data/refcoco", "data/refcoco/refs(unc).p"])
def test_refcocos_files_are_never_scored_as_refcoco_plus(eyechart, data):
    write_refer("data", THINGS)
    eyechart("benchmark=refcoco", f"data={data}", "until=load")
    eyechart("benchmark=refcoco_plus", f"data={data}", "until=load", status=2)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[90, 67, 300, 225]", "[90, 67, 300]", "annotations[0]: 'bbox' is [90, 67, 300]"),
        ("[90, 67, 300, 225]", "[90, 67, NaN, 225]", "not a usable number"),
        ('"width": 640', '"width": 0', "images[0]: the size is 0 x 480"),
        ('"left cat"', '" "', "images[0]: 'caption' is empty"),
        ('"image_id": 1', '"image_id": 0', "it has 2 annotations"),
        ('"images"', '"pictures"', "no 'images' field"),
    ],
)
def test_a_broken_annotation_is_named(eyechart, old, new, message):
    write_mdetr("data", THINGS)
    file = Path("data/finetune_refcoco_val.json")
    file.write_text(file.read_text().replace(old, new, 1))
    assert message in eyechart(*KOSMOS, "until=load", status=2).stderr

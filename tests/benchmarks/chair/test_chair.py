"""CHAIR, against the figures and mentions of the 2018 script and of OPERA's."""

import json
import shutil
from pathlib import Path

import pytest

from eyechart.benchmarks import build_benchmark
from eyechart.benchmarks.chair import files
from eyechart.benchmarks.chair.mentions import RULES, singular
from eyechart.core.digests import digest_file
from eyechart.core.records import Output, Sample
from support.commands import read_lines, result, write_lines
from support.samples import noise

pytestmark = pytest.mark.nltk


@pytest.fixture
def chair(reference):
    return reference / "data/open-ended/chair"


def write_coco(chair, objects, captions=None, split="val2014"):
    """COCO's layout in coco/, with the word lists. Both mappings are by image id."""
    folder = Path("coco/annotations")
    folder.mkdir(parents=True, exist_ok=True)
    for name in ("synonyms.txt", "word_pairs.json"):
        shutil.copyfile(chair / name, folder.parent / name)
    names = sorted({name for own in objects.values() for name in own})
    images = [{"id": int(key), "file_name": f"COCO_{split}_{key:0>12}.jpg"} for key in objects]
    outlines = [
        {"image_id": int(key), "category_id": names.index(name), "segmentation": [[0, 0, 1, 1]]}
        for key, own in objects.items()
        for name in own
    ]
    texts = [{"image_id": key, "caption": t} for key, own in (captions or {}).items() for t in own]
    categories = [{"id": number, "name": name} for number, name in enumerate(names)]
    for kind, rows in (("instances", outlines), ("captions", texts)):
        document = {"images": images, "annotations": rows, "categories": categories}
        (folder / f"{kind}_{split}.json").write_text(json.dumps(document))
    return "data=coco"


@pytest.mark.parametrize("model", ["llava-1.5_greedy", "llava-1.5_opera"])
def test_operas_logs_get_both_scripts_figures(eyechart, chair, model):
    data = write_coco(chair, json.loads((chair / "objects.json").read_text()))
    eyechart("benchmark=chair", data, f"answers={chair / model}.jsonl", "export=rows.jsonl")
    for rule, figures in json.loads((chair / "expected.json").read_text())[model].items():
        for metric in figures.keys() - {"mentions", "hallucinated"}:
            row = result(rule=rule, metric=metric)
            assert row["value"] == pytest.approx(figures[metric], abs=1e-9)
            assert (row["n"], row["comparable"], row["headline"]) == (500, True, rule == "wordnet")
        found = [row["parsed"][rule]["objects"] for row in read_lines("rows.jsonl")]
        assert sum(map(len, found)) == figures["mentions"]
        if model.endswith("greedy"):
            assert found == [row[rule] for row in read_lines(chair / f"{model}_mentions.jsonl")]


def test_the_singulars_are_patterns(chair):
    forms = json.loads((chair / "singular_forms.json").read_text())
    assert {word: singular(word) for word in forms} == forms
    assert singular("airbuses") == "airbus"  # by Pattern's rule (bus)es


def test_an_images_objects_are_those_outlined_and_those_in_its_captions(eyechart, chair):
    rows = read_lines(chair / "gold_building.jsonl")
    for split, own in (("val2014", rows[:70]), ("train2014", rows[70:])):
        by_id = ({row["image_id"]: row[key] for row in own} for key in ("categories", "captions"))
        data = write_coco(chair, *by_id, split)
    Path("ids.txt").write_text("\r\n".join(str(row["image_id"]) for row in rows))
    eyechart("benchmark=chair", data, "benchmark.chair.image_ids=ids.txt", "until=load")
    (stored,) = Path("runs").rglob("samples.jsonl")
    golds = [sample["gold"] for sample in read_lines(stored)]
    assert golds == [{rule: sorted(row[rule]) for rule in RULES} for row in rows]


def test_a_model_describes_the_fetched_list_and_its_file_scores_again(
    eyechart, chair, replay, empty_cache, monkeypatch
):
    data = write_coco(chair, {7: ["dog", "couch"], 8: ["cat"], 9: ["bus"]})
    Path("coco/val2014").mkdir()
    for key in (7, 8):
        noise(key).save(f"coco/val2014/COCO_val2014_{key:012}.jpg")
    lists = json.loads(Path("coco/word_pairs.json").read_text())
    Path("coco/word_pairs.json").unlink()
    names = ("coco_double_words", "animal_words", "vehicle_words")
    code = (f"    {name} = {own}\n" for name, own in zip(names, lists.values(), strict=True))
    Path("chair.py").write_text('print "never run"\n' + "".join(code))
    write_lines("greedy.jsonl", [{"image_id": key, "caption": ""} for key in (7, 8)])
    for file in map(Path.absolute, map(Path, ("chair.py", "greedy.jsonl"))):
        pinned = {"url": file.as_uri(), "digest": digest_file(file)}
        monkeypatch.setitem(files.TABLE["pinned"], file.name, pinned)
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    replay.script({"Please describe this image in detail.": "A puppy eats two hot dogs."})

    done = eyechart("benchmark=chair", data, *replay.arguments)
    assert "not the usual 500" in done.stdout and "word lists" not in done.stdout
    eyechart("benchmark=chair", data, "answers=runs/submissions/replay/chair", "out=again")
    # Each answer has 6 tokens. Of 4 mentions only the first dog is there, among 3 objects.
    expected = {"chair_s": 100, "chair_i": 75, "recall": pytest.approx(100 / 3), "length": 6}
    for study in ("runs", "again"):
        assert {name: result(study, metric=name)["value"] for name in expected} == expected


def test_silence_is_pointed_out_and_unknown_images_are_refused(eyechart, chair):
    data = write_coco(chair, {7: ["dog"], 8: ["cat"]})
    rows = {"7": {"image_id": 7, "caption": ""}, "8": {"image_id": 8, "caption": "A cat."}}
    Path("my_test.json").write_text(json.dumps({"overall": {}, "imgToEval": rows}))
    assert (
        "1 of 2 answers names no object"
        in eyechart("benchmark=chair", data, "answers=my_test.json").stdout
    )
    assert (result(metric="chair_s")["value"], result(metric="recall")["value"]) == (0, 50)
    write_lines("odd.jsonl", [{"image_id": 7, "caption": ""}, {"image_id": 70, "caption": ""}])
    refused = eyechart("benchmark=chair", data, "answers=odd.jsonl", status=2)
    assert "no annotations for 1 of 2 images in odd.jsonl (first: 70)" in refused.stderr


def test_a_list_of_paths_chooses_among_the_answered_images(eyechart, chair):
    data = write_coco(chair, {7: ["dog"], 8: ["cat"]})
    write_lines("said.jsonl", [{"image_id": key, "caption": "A cat."} for key in (7, 8)])
    Path("ids.txt").write_text("val2014/COCO_val2014_000000000007.jpg\n")
    done = eyechart(
        "benchmark=chair", data, "answers=said.jsonl", "benchmark.chair.image_ids=ids.txt"
    )
    assert "ignoring 1 answer" in done.stderr
    assert (result(metric="chair_s")["value"], result(metric="chair_s")["n"]) == (100, 1)


def test_a_card_marks_the_hallucinated_words_as_they_were_written(chair):
    values = {"prompt": "?", "max_new_tokens": 1}
    vocabulary = files.read_vocabulary([chair]).model_dump()
    benchmark = build_benchmark("chair", values | {"from_data": vocabulary})
    answer = "Two Women feed hot dogs to a dog and some baby elephants."
    sample = Sample("chair/all/1", "all", "1.jpg", "", dict.fromkeys(RULES, ("hot dog",)))
    view = benchmark.describe_reading(sample, benchmark.parse("", Output(answer))["wordnet"])
    marked = [answer[start:end] for start, end in view.hallucinated_spans(answer)]
    assert marked == ["Women", "dog", "baby elephants"]


def test_a_changed_list_of_images_is_read_again(eyechart, chair, monkeypatch):
    monkeypatch.setattr("eyechart.stages.reload.LEAST_ROWS", 1)
    monkeypatch.setattr("eyechart.stages.reload.SETTLING_SECONDS", 0)
    monkeypatch.setattr("eyechart.stages.reload._FILES_PER_ROW", 100)
    data, ids = write_coco(chair, {7: ["dog"], 8: ["cat"]}), Path("my lists (é)/ids.txt")
    command = ("benchmark=chair", data, f"benchmark.chair.image_ids={ids}", "until=load")
    ids.parent.mkdir()
    ids.write_text("7\n")
    eyechart(*command)
    assert "its files have not changed" in eyechart(*command).stderr
    ids.write_text("7\n8\n")
    assert "chair: 2 samples" in eyechart(*command).stderr

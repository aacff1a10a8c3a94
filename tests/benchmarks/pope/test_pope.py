import json
import random
import shutil
from pathlib import Path

import pytest

from support.commands import read_lines, result, results, write_lines
from support.samples import ABSENT, pope_rows

pytestmark = pytest.mark.usefixtures("in_process")
METRICS = ("accuracy", "precision", "recall", "f1", "yes_ratio")


def score(eyechart, answers, labels):
    rows = [
        {"question_id": number, "image": f"{number}.jpg", "text": "A dog?", "label": label}
        for number, label in enumerate(labels)
    ]
    write_lines("coco_pope_popular.json", rows)
    write_lines("a.jsonl", [{"question_id": i, "text": text} for i, text in enumerate(answers)])
    return eyechart("benchmark=pope", "data=coco_pope_popular.json", "answers=a.jsonl")


def test_llavas_published_answers_give_the_official_scripts_numbers(eyechart, reference):
    vectors = json.loads((reference / "vectors/pope_original.json").read_text())
    Path("labels").mkdir()
    combined = []
    for case in vectors["real"]:
        shutil.copy(reference / "data" / case["labels"], "labels")
        combined += read_lines(reference / "data" / case["answers"])
    eyechart("benchmark=pope", "data=labels", f"answers={reference}/data/pope/answers")

    for case in vectors["real"]:
        for metric in METRICS:
            row = result(subset=case["name"].split()[-1], metric=metric)
            assert row["value"] == pytest.approx(100 * case["expected"][metric], abs=1e-9)
            assert row["ci95"][0] < row["value"] < row["ci95"][1]
            assert (row["model"], row["rule"], row["comparable"]) == (
                "llava-v1.5-13b",
                "official",
                True,
            )
    assert result(subset="all", metric="f1")["value"] == pytest.approx(100 * vectors["mean_f1"])

    random.Random(0).shuffle(combined)
    write_lines("llava-v1.5-13b.jsonl", combined)
    eyechart("benchmark=pope", "data=labels", "answers=llava-v1.5-13b.jsonl", "out=shuffled")
    assert results("shuffled") == results()


@pytest.mark.parametrize("limit", ["null", "4"])
def test_2910_answers_against_3000_questions_are_refused_with_the_cause(eyechart, reference, limit):
    data = reference / "data/pope"
    answers = data / "answers/llava-v1.5-13b_random.jsonl"
    arguments = [f"data={data}/full", "subsets=[random]", f"answers={answers}", f"limit={limit}"]
    message = eyechart("benchmark=pope", *arguments, status=2).stderr
    assert "has 2,910 answers but coco_pope_random.json has 3,000 questions" in message
    assert "first missing: 2911" in message
    assert "e3e3926" in message
    assert not Path("runs/results.json").exists()


def test_the_real_slice_loads_with_its_images(eyechart, reference):
    for data in ("data", "data/pope", "data/pope/coco"):
        arguments = [f"data={reference / data}", "limit=4", "until=prompt"]
        message = eyechart("benchmark=pope", *arguments).stderr
        assert message == "pope: 72 samples on 4 images (random, popular, adversarial)\n"


def test_mixed_answers_score_as_in_popes_script(eyechart):
    answers = ["Yes", "No", "Yes, there is.", "There is no cat.", "I do not know", "", "NO", "No!"]
    score(eyechart, answers, ["yes", "no", "no", "yes", "yes", "no", "no", "no"])
    assert [result(metric=m)["value"] for m in METRICS] == pytest.approx(
        [25, 20, 100 / 3, 25, 62.5]
    )
    # careful: 4 right; 1 of 2 yeses is true; 1 of 3 present objects is found; 2 unreadable
    careful = [result(metric=m, rule="careful")["value"] for m in (*METRICS, "irrelevant")]
    assert careful == pytest.approx([50, 50, 100 / 3, 40, 25, 25])


def test_never_yes_scores_zero_with_a_note_where_popes_script_crashes(eyechart):
    score(eyechart, ["No", "No"], ["yes", "no"])
    assert [result(metric=metric)["value"] for metric in METRICS] == [50, 0, 0, 0, 0]
    assert "0/0" in result(metric="precision")["notes"][-1]


def test_a_note_on_another_rule_than_the_headline_names_that_rule(eyechart):
    printed = score(eyechart, ["Maybe", "Maybe"], ["yes", "no"]).stdout  # two yeses to `official`
    assert "no answer is yes (careful rule)\n" in printed
    assert "where the published split has 3,000\n" in printed


def test_a_capitalised_label_keeps_its_meaning(eyechart):
    score(eyechart, ["Yes", "No"], ["Yes", "No"])
    assert result(metric="accuracy")["value"] == 100


def test_each_metric_has_one_headline(eyechart, command):
    eyechart(*command)
    headlines = [(row["subset"], row["metric"]) for row in results() if row["headline"]]
    assert len(headlines) == len(set(headlines)) == 4 * 6


def test_aokvqa_and_gqa_in_the_authors_layout_stay_apart_from_coco(eyechart, pope, replay):
    (pope / "output").mkdir()
    (pope / "coco").rename(pope / "output/coco")
    for source in ("aokvqa", "gqa"):
        (folder := pope / "output/seem" / source).mkdir(parents=True)
        for split in ABSENT:
            file = folder / f"{source}_pope_seem_{split}.json"
            file.write_text(json.dumps(pope_rows(split), indent=4))
    arguments = ["benchmark=pope", f"data={pope}", *replay.arguments]
    eyechart(*arguments)
    assert {row["subset"] for row in results()} == {
        prefix + split for prefix in ("", "aokvqa/", "gqa/") for split in (*ABSENT, "all")
    }
    eyechart(*arguments, "subsets=[gqa,popular]", "out=some")
    assert {row["subset"] for row in results("some")} == {
        "popular",
        *(f"gqa/{split}" for split in (*ABSENT, "all")),
    }
    assert "Did you mean popular" in eyechart(*arguments, "subsets=[poplar]", status=2).stderr


def test_two_files_for_one_split_are_refused(eyechart, pope):
    shutil.copy(pope / "coco/coco_pope_random.json", pope)
    message = eyechart("benchmark=pope", f"data={pope}", "until=load", status=2).stderr
    assert "look like POPE's random split" in message


def test_images_elsewhere_are_named_with_images(eyechart, command, pope):
    (pope / "val2014").rename("photos")
    assert "Set images=FOLDER" in eyechart(*command, status=2).stderr
    eyechart(*command, "images=photos")

"""RePOPE: POPE's calls and answer files serve it, under the corrected labels."""

from pathlib import Path

import pytest

from support.commands import read_lines, result, write_lines
from support.samples import ABSENT, pope_rows

pytestmark = pytest.mark.usefixtures("in_process")


@pytest.fixture
def relabelled(pope):
    """Question 1 is left out, and the cat of question 5 is not there after all."""
    for split in ABSENT:
        rows = pope_rows(split)
        rows[4]["label"] = "no"
        write_lines(pope / f"repope/coco_repope_{split}.json", rows[1:])
    return f"data={pope}"


def test_llavas_answers_get_repopes_f1_and_other_ids_are_never_joined(eyechart, reference):
    data = reference / "data"
    command = ["benchmark=repope", f"data={data}/open-ended", f"answers={data}/pope/answers"]
    refused = eyechart(*command, "limit=5", status=2)
    assert "has 2,910 answers" in refused.stderr and "repope.pope_random=" in refused.stderr
    assert "RUCAIBox/POPE/e3e3926" in refused.stderr

    older = data / "pope/full/e3e3926/coco_pope_random.json"
    eyechart(*command, f"benchmark.repope.pope_random={older}")
    expected = {"random": (91.88, 2687), "popular": (90.24, 2727), "adversarial": (88.89, 2684)}
    for subset, (f1, size) in expected.items():
        row = result(subset=subset, metric="f1")
        assert (round(row["value"], 2), row["n"]) == (f1, size)
        assert row["comparable"] == (subset != "random")


def test_an_export_of_pope_serves_as_answers(eyechart, reference):
    data = reference / "data"
    answers = f"answers={data}/pope/answers/llava-v1.5-13b_adversarial.jsonl"
    common = ["subsets=[adversarial]", "until=score"]
    eyechart("benchmark=pope", f"data={data}/pope/full", answers, *common, "export=pope.jsonl")
    eyechart("benchmark=repope", f"data={data}/open-ended", "answers=pope.jsonl", common[0])
    assert round(result(benchmark="repope", metric="f1")["value"], 2) == 88.89


def test_vlmevalkits_predictions_serve_though_they_have_no_ids_and_popes_labels(
    eyechart, reference
):
    """LLaVA's answers, laid out as that tool does: each image's distinct questions once."""
    data, images = reference / "data", {}
    for split in ("adversarial", "popular", "random"):
        said = read_lines(data / f"pope/answers/llava-v1.5-13b_{split}.jsonl")
        if split == "random":  # LLaVA's answers are to other questions
            said = [{"text": "No"}] * 3000
        asked = read_lines(data / f"pope/full/coco_pope_{split}.json")
        for row, answer in zip(asked, said, strict=True):
            new = {"answer": row["label"].title(), "prediction": answer["text"], "category": ""}
            own = images.setdefault(row["image"], {}).setdefault(row["text"], new)
            own["category"] = f"{own['category']},{split}".lstrip(",")
    rows = [
        row | {"question": text} for _, own in sorted(images.items()) for text, row in own.items()
    ]
    write_lines("llava_POPE.jsonl", [row | {"index": n} for n, row in enumerate(rows)])
    command = ["benchmark=repope", f"data={data}/open-ended", "answers=llava_POPE.jsonl"]
    assert "differ" not in eyechart(*command).stderr
    assert result(subset="random", metric="f1")["n"] == 2774
    for subset, f1 in (("adversarial", 88.89), ("popular", 90.24)):
        assert round(result(subset=subset, metric="f1")["value"], 2) == f1


def test_it_makes_no_call_after_pope(eyechart, command, replay, relabelled):
    eyechart(*command, "until=generate")
    assert replay.take_calls()
    eyechart("benchmark=repope", relabelled, *replay.arguments)
    assert replay.take_log() == []
    # Of 11 answers, the three on dogs and the one on the relabelled cat are wrong.
    row = result(benchmark="repope", subset="random", metric="accuracy")
    assert (row["value"], row["n"]) == (pytest.approx(100 * 7 / 11), 11)


def test_popes_own_labels_never_pass_for_repopes(eyechart, pope, empty_cache, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    one_file = f"data={pope}/coco/coco_pope_random.json"
    assert (
        "named like coco_repope_"
        in eyechart("benchmark=repope", one_file, "until=load", status=2).stderr
    )
    refused = eyechart("benchmark=repope", f"data={pope}", "until=load", status=2)
    assert "coco_repope_random.json is not on this machine" in refused.stderr


def test_a_users_older_file_of_that_name_is_still_the_users(eyechart):
    write_lines("rows.jsonl", [{"question": "How many?", "answer": "2"}])
    Path("repope.yaml").write_text("kind: short_answer\ndata: rows.jsonl")
    write_lines("said.jsonl", [{"id": 1, "text": "2"}])
    eyechart("benchmark=repope.yaml", "answers=said.jsonl")
    assert result(benchmark="repope", metric="accuracy")["value"] == 100

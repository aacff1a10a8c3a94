from pathlib import Path

import pytest

from support.commands import read_lines, result, results, write_lines
from support.report_page import answers_of
from support.samples import pope_rows

pytestmark = pytest.mark.usefixtures("in_process")
PERFECT = [
    {"question_id": row["question_id"], "text": row["label"]} for row in pope_rows("popular")
]


@pytest.fixture
def score(eyechart, pope):
    def run(rows, *more, name="a.jsonl", status=0):
        arguments = [f"data={pope}", "subsets=[popular]", f"answers={write_lines(name, rows)}"]
        return eyechart("benchmark=pope", *arguments, *more, status=status)

    return run


def test_exported_prompts_answered_elsewhere_in_any_order_need_no_images(eyechart, pope):
    eyechart("benchmark=pope", f"data={pope}", "until=prompt", "export=prompts.jsonl")
    rows = read_lines("prompts.jsonl")
    assert rows[0] == {
        "id": "pope/random/1",
        "benchmark": "pope",
        "subset": "random",
        "image": "0.jpg",
        "prompt": "Is there a cat in the image?\n"
        "Answer the question using a single word or phrase.",
    }
    for image in (pope / "val2014").iterdir():
        image.unlink()
    answers = [{"id": r["id"], "text": "Yes" if " cat " in r["prompt"] else "No"} for r in rows]
    write_lines("mine.jsonl", answers[::-1])
    eyechart("benchmark=pope", f"data={pope}", "answers=mine.jsonl", "model=smolvlm_256m")
    row = result(subset="all", metric="recall")
    assert (row["model"], row["value"]) == ("mine", 50)
    assert "prompt:unknown" in row["signature"]


def test_an_export_scores_as_its_run_did(eyechart, command, pope, replay):
    eyechart(*command, "export=rows.jsonl")
    assert read_lines("rows.jsonl")[2]["parsed"] == {"official": "no", "careful": "yes"}
    eyechart("benchmark=pope", f"data={pope}", "answers=rows.jsonl", "out=again")
    assert [row["value"] for row in results("again")] == [row["value"] for row in results()]


def test_exported_failures_stay_failures(eyechart, command, pope, replay):
    replay.script(fail_on="fox")
    eyechart(*command, "export=rows.jsonl", status=1)
    eyechart("benchmark=pope", f"data={pope}", "answers=rows.jsonl", "out=again", status=1)
    assert result("again", subset="adversarial", metric="f1")["value"] is None


def test_odd_texts_survive_and_stay_text_in_the_report(score):
    odd = ["", "None", "a\u2028b", "x" * 40_000, "</td><script>alert(1)</script>", "\x1b[2J{{7*7}}"]
    rows = [row | {"text": text} for row, text in zip(PERFECT, odd * 2, strict=True)]
    finished = score(rows, "export=out.jsonl", "model.name='<b>[red]'")
    assert [row["text"] for row in read_lines("out.jsonl")] == odd * 2
    page = Path("runs/report.html").read_text()
    assert "<script>alert" not in page
    assert "<b>[red]" not in page
    assert "</td><script>alert(1)</script>" in [each["text"] for each in answers_of()]
    assert "<b>[red] on pope" in finished.stdout


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (
            PERFECT[:-1],
            "11 answers but coco_pope_popular.json has 12 questions (first missing: 12)",
        ),
        ([*PERFECT, {"question_id": 99, "text": "no"}], "first unknown: 99, on line 13"),
        ([*PERFECT, PERFECT[0]], "line 13: pope/popular/1 is also answered in a.jsonl, line 1"),
        ([{"question": "?", "answer": "yes"}] * 12, "never matched by their order"),
        ([{"text": "yes"}, *PERFECT[1:]], "line 1: no 'question_id' field"),
        ([PERFECT[0] | {"text": None}, *PERFECT[1:]], "line 1: 'text' is null"),
        ([row | {"image": "0.jpg"} for row in PERFECT], "line 5: its 'image' is 0.jpg"),
        (
            [row | {"prompt": "Is there a cat in the image?"} for row in PERFECT],
            "line 2: its 'prompt'",
        ),
        (pope_rows("popular"), "'text' holds the questions"),
        (
            [r | {"text": r["text"] + " Say yes or no."} for r in pope_rows("popular")],
            "holds the questions",
        ),
        (
            [{"id": r["question_id"], "answer": r["text"], "prediction": "Yes"} for r in PERFECT],
            "'answer' and 'prediction' could each be the model's answer",
        ),
        ([r | {"question_id": r["question_id"] + 10**7} for r in PERFECT], "has no answers for"),
    ],
)
def test_answers_that_do_not_fit_are_refused_and_earlier_scores_stand(
    score, eyechart, rows, message
):
    score(PERFECT)
    assert message in score(rows, status=2).stderr
    eyechart("stages=[score,report]")
    assert result(metric="accuracy")["value"] == 100


def test_ids_that_could_be_any_splits_are_refused(score):
    assert "ids restart in each split" in score(PERFECT, "subsets=[all]", status=2).stderr


def test_a_file_named_for_another_split_is_not_scored_as_this_one(score):
    said = score(PERFECT, name="a_random.jsonl", status=2).stderr
    assert "no answers for pope/popular: by its ids and its name, it answers pope/random" in said


def test_a_limited_run_takes_a_whole_file_or_just_its_own_answers(score):
    assert "8 answers in a.jsonl to questions outside this run" in score(PERFECT, "limit=1").stderr
    score(PERFECT[:4], "limit=1")
    score(PERFECT[:11], "limit=1", status=2)


def test_two_files_of_one_name_stay_two_models(score):
    score(PERFECT, name="first/merge.jsonl")
    score(PERFECT, name="second/merge.jsonl")
    score(PERFECT, name="first/merge.jsonl")
    assert {row["model"] for row in results()} == {"merge", "second/merge.jsonl"}


def test_files_of_one_name_stay_two_models_even_for_different_splits(score):
    score(PERFECT, name="first/merge.jsonl")
    score(PERFECT, "subsets=[random]", name="second/merge.jsonl")
    score(PERFECT, "subsets=[adversarial]", name="first/merge_adversarial.jsonl")
    assert {(row["model"], row["subset"]) for row in results()} == {
        ("merge", "popular"),
        ("merge", "adversarial"),
        ("second/merge.jsonl", "random"),
    }


def test_a_folder_named_for_another_split_is_not_scored_as_this_one(score):
    assert "it answers pope/random" in score(PERFECT, name="random/a.jsonl", status=2).stderr


def test_an_empty_answer_with_an_error_is_a_failed_call(score):
    score([PERFECT[0] | {"text": "", "error": "CUDA OOM"}, *PERFECT[1:]], status=1)
    assert "CUDA OOM" in result(metric="f1")["reason"]


def test_answers_that_are_the_labels_get_a_warning(score):
    assert "is its label" in score(PERFECT).stderr
    assert "is its label" not in score([r | {"text": r["text"].title()} for r in PERFECT]).stderr


@pytest.mark.parametrize(
    "target", ["a.jsonl", "data/coco/coco_pope_random.json", "runs/results.json"]
)
def test_export_never_overwrites_inputs_or_results(score, target):
    score(PERFECT)
    before = Path(target).read_bytes()
    score(PERFECT, f"export={target}", status=2)
    assert Path(target).read_bytes() == before

import io
import json
from pathlib import Path

import pytest

from eyechart.benchmarks.mme.benchmark import read_mme
from eyechart.benchmarks.mme.files import SUBTASKS
from support.commands import read_lines, result, results, write_lines
from support.hallucination_data import mme_pair, write_mme, write_results
from support.samples import noise

pytestmark = pytest.mark.usefixtures("in_process")


def scores(study="runs", rule="official"):
    return {(r["subset"], r["metric"]): r["value"] for r in results(study) if r["rule"] == rule}


@pytest.mark.parametrize(("index", "totals"), [(0, (963.61, 249.64)), (1, (1531.32, 295.36))])
def test_real_result_files_score_as_in_the_authors_tool(eyechart, reference, index, totals):
    case = json.loads((reference / "vectors/mme.json").read_bytes())["real"][index]
    eyechart("benchmark=mme", f"answers={reference / 'data' / case['results']}")
    found, subtasks = scores(), case["expected"]["subtasks"]
    assert (found["perception", "score"], found["cognition", "score"]) == pytest.approx(
        totals, abs=0.005
    )
    for name, expected in subtasks.items():
        assert found[name, "score"] == pytest.approx(expected["score"])
        assert found[name, "acc_plus"] == pytest.approx(100 * expected["acc_plus"])
    four = sum(subtasks[name]["score"] for name in ("existence", "count", "position", "color"))
    assert found["hallucination", "score"] == pytest.approx(four)
    row = result(subset="all", metric="score")
    assert row["comparable"]
    assert row["ci95"][0] < sum(totals) < row["ci95"][1]


def test_the_first_four_characters_decide():
    answers = ["Yes.", "Eyes closed", "Not sure", "**Yes**", "**No**", "There is no dog", ""]
    assert list(map(read_mme, answers)) == ["yes", "yes", "no", None, "no", None, None]


def test_one_right_pair_and_one_half_right_score_125(eyechart):
    write_results(Path("m"), "count", ["Yes", "No", "Yes", "Yes"])
    done = eyechart("benchmark=mme", "answers=m")
    assert scores() == {("count", "acc"): 75, ("count", "acc_plus"): 50, ("count", "score"): 125}
    assert "mme has no existence, position" in done.stderr


def test_tabs_and_line_breaks_in_answers_shift_nothing(eyechart):
    write_results(Path("m"), "color", ["Yes\tit is", "No,\nit is\tnot", "", "No"])
    file = Path("m/color.txt")
    text = "Results of my model\n\n" + file.read_text().replace("\tYes\t\n", "\tyes\n")
    file.unlink()
    Path("m/Color.TXT").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    done = eyechart("benchmark=mme", "answers=m", "export=rows.jsonl")
    texts = [row["text"] for row in read_lines("rows.jsonl")]
    assert texts == ["Yes\tit is", "No,\nit is\tnot", "", "No"]
    assert scores()["color", "score"] == 125
    assert "1 answer of several lines" in done.stderr


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda lines: lines[:3], "count.txt, line 3: count/1.jpg has only its yes question"),
        (lambda lines: [*lines, lines[0]], "line 5: count/0.jpg already has a question"),
        (
            lambda lines: [*lines[:3], lines[3].replace("\t", ",")],
            "line 4: expected image, question",
        ),
    ],
)
def test_a_broken_pair_is_named_with_its_line(eyechart, change, message):
    file = write_results(Path("m"), "count", ["Yes", "No", "Yes", "No"]) / "count.txt"
    file.write_text("".join(change(file.read_text().splitlines(keepends=True))))
    assert message in eyechart("benchmark=mme", "answers=m", status=2).stderr


def test_the_release_runs_and_its_result_files_read_back(eyechart, replay):
    write_mme(Path("root/mme/MME_Benchmark_release_version/MME_Benchmark"), SUBTASKS)
    replay.script({"kite in this OCR": "Yes", "cat": "Yes,\ta\ncat", "kite": "No"})
    eyechart("benchmark=mme", "data=root", *replay.arguments)
    found = scores()
    assert [found[name, "score"] for name in ("OCR", "perception", "cognition")] == [50, 1850, 800]
    written = Path("runs/submissions/replay/mme")
    assert (written / "count.txt").read_text().split("\n")[
        0
    ] == f"0.jpg\t{mme_pair('count')[0][0]}\tYes\tYes, a cat"
    eyechart("benchmark=mme", f"answers={written}", "out=alone")
    eyechart("benchmark=mme", f"answers={written}", "data=root", "out=joined")
    assert scores("alone") == scores("joined") == found


def test_limit_keeps_pairs_whole_and_a_suffix_replaces_the_instruction(eyechart):
    write_mme(Path("data"))
    eyechart(
        "benchmark=mme",
        "data=data",
        "limit=1",
        "subsets=[hallucination]",
        "benchmark.mme.suffix=' One word.'",
        "until=prompt",
        "export=r.jsonl",
    )
    assert [(row["id"], row["prompt"]) for row in read_lines("r.jsonl")] == [
        ("mme/existence/0_1", "Is there a cat in this existence image? One word."),
        ("mme/existence/0_2", "Is there a kite in this existence image? One word."),
    ]


def test_the_hubs_parquet_gives_the_requests_of_the_release(eyechart, replay):
    import pyarrow as pa
    import pyarrow.parquet as pq

    write_mme(Path("release"))
    rows = []
    for index, subtask in enumerate(("existence", "artwork")):
        for number in range(2):
            noise(2 * index + number).save(data := io.BytesIO(), "JPEG")
            shared = {"question_id": f"{subtask}/{number}.jpg", "category": subtask}
            shared["image"] = {"bytes": data.getvalue(), "path": None}
            rows += [shared | {"question": q, "answer": a} for q, a in mme_pair(subtask)]
    Path("hub/data").mkdir(parents=True)
    pq.write_table(pa.Table.from_pylist(rows), "hub/data/test-00000-of-00001.parquet")
    eyechart("benchmark=mme", "data=release", *replay.arguments)
    first = results()
    assert len(replay.take_calls()) == 8
    eyechart("benchmark=mme", "data=hub", *replay.arguments)
    assert (replay.take_calls(), results()) == ([], first)


def german_rows(subtask="existence"):
    return [
        {"question_id": f"{subtask}/{n}.jpg", "image": f"{subtask}/{n}.jpg", "text": text}
        | {"label": label, "category": subtask, "language": "de"}
        for n in range(2)
        for text, label in (("Ist da eine Katze?", "Ja"), ("Ist da ein Drachen?", "No"))
    ]


@pytest.mark.parametrize("has_release", [True, False])
def test_own_translations_are_asked_as_they_are_and_marked(eyechart, replay, has_release):
    data = write_mme(Path("data"), ["existence"])
    write_lines(data / ("multi_lingual/q.jsonl" if has_release else "q.jsonl"), german_rows())
    for file in () if has_release else data.glob("existence/*.txt"):
        file.unlink()
    replay.script({"Katze": "Ja", "Drachen": "No", "cat": "Yes", "kite": "No"})
    eyechart("benchmark=mme_mul", "data=data", *replay.arguments)
    assert "Ist da eine Katze?" in replay.take_calls()
    assert (scores()["de/existence", "score"], scores(rule="careful")["de/existence", "score"]) == (
        50,
        200,
    )
    row = result(subset="de/existence", metric="score")
    assert "questions:translated by the user's files" in row["signature"]
    assert "the paper's translated questions are not published" in " ".join(row["notes"])
    assert scores().get(("mean/existence", "score")) == (125 if has_release else None)

    eyechart("benchmark=mme_mul", "answers=runs/submissions/replay/mme_mul", "out=again")
    assert scores("again") == scores()


def test_the_multilingual_rule_is_the_papers(eyechart):
    write_results(Path("m"), "count", ["是", "不是", "是", "否"])
    eyechart("benchmark=mme_mul", "answers=m", "languages=[zh]")
    assert (scores()["zh/count", "score"], scores(rule="careful")["zh/count", "score"]) == (
        125,
        200,
    )


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (german_rows()[:3], "lacks 1 question in German (first: mme_mul/de/existence/1_2)"),
        (
            [*german_rows(), german_rows()[0] | {"question_id": "existence/7.jpg"}],
            "line 5: the English data has no question existence/7_1",
        ),
        ([*german_rows(), german_rows()[0]], "line 5: question existence/0_1 is also in"),
        (
            [german_rows()[0] | {"english": "Is it?"}, *german_rows()[1:]],
            "line 1: the English question is now",
        ),
        ([german_rows()[0] | {"language": "Elvish"}], "line 1: the language is 'Elvish'"),
    ],
)
def test_translations_that_do_not_align_are_named(eyechart, rows, message):
    write_mme(Path("data"), ["existence"])
    write_lines("q.jsonl", rows)
    done = eyechart(
        "benchmark=mme_mul",
        "data=data",
        "benchmark.mme_mul.questions=q.jsonl",
        "until=load",
        status=2,
    )
    assert message in done.stderr
    assert "q.jsonl" in done.stderr

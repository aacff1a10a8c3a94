"""A job makes only its own part of the report, and the rest is never out of date."""

import re
import shutil
from pathlib import Path

import pytest

from eyechart.results.report import scan, sections
from eyechart.stages.report import report
from eyechart.store.study import Study
from support.commands import read_lines, result, results, write_lines
from support.flava_data import write_glue
from support.manual import DOCS

pytestmark = pytest.mark.usefixtures("in_process")
STUDY = Study(Path("runs"))


@pytest.fixture
def score(eyechart):
    """Runs a model that is right on so many of a benchmark's four questions."""
    write_lines("rows.jsonl", [{"id": n, "question": "?", "answer": "cat"} for n in range(4)])

    def run(model, benchmark, right, *more):
        Path(f"{benchmark}.yaml").write_text("kind: short_answer\ndata: rows.jsonl")
        rows = [{"id": n, "text": "cat" if n < right else "dog"} for n in range(4)]
        file = write_lines(f"{model}.jsonl", rows)
        return eyechart(f"benchmark={benchmark}.yaml", f"answers={file}", *more)

    return run


def accuracies():
    rows = (row for row in results() if row["metric"] == "accuracy")
    return {(row["model"], row["benchmark"]): row["value"] for row in rows}


def assert_as_without_a_cache():
    files = [Path("runs/results.json"), Path("runs/report.html")]
    written = [file.read_bytes() for file in files]
    shutil.rmtree("runs/cache")
    report(STUDY)
    assert [file.read_bytes() for file in files] == written


def test_results_json_has_only_the_fields_that_the_manual_lists(score):
    score("a", "first", 1)
    table = (DOCS / "results.md").read_text().split("## results.json")[1].split("\n## ")[0]
    assert {name for row in results() for name in row} <= {*re.findall(r"`(\w+)`", table)}


def test_one_more_run_makes_one_section_and_reads_only_its_own_answers(score, monkeypatch):
    score("a", "first", 1)
    score("a", "second", 2)
    made, read, make, read_answer = [], set(), sections._make, scan._Packer.answers
    monkeypatch.setattr(sections, "_make", lambda *given: made.append(given[1]) or make(*given))
    monkeypatch.setattr(
        scan._Packer,
        "answers",
        lambda self, *given: read.add(self.result.model) or read_answer(self, *given),
    )
    score("b", "second", 3)
    assert (made, read) == (["second"], {"b"})
    assert accuracies() == {("a", "first"): 25, ("a", "second"): 50, ("b", "second"): 75}
    assert_as_without_a_cache()


def test_a_kept_section_follows_new_damaged_and_removed_runs(score):
    score("a", "first", 1)
    score("a", "first", 4, "until=score")
    score("b", "second", 2)
    assert accuracies() == {("a", "first"): 100, ("b", "second"): 50}
    assert_as_without_a_cache()

    (run,) = (each for each in STUDY.runs() if each.model == "a")
    file = STUDY.artifact(run, "score").file("scores")
    file.write_text(file.read_text().replace("100.0", "999.0"))
    for _ in range(2):
        assert "a on first are damaged" in score("b", "second", 2).stderr
        assert accuracies() == {("b", "second"): 50}
    Path(f"runs/runs/{run.id}.json").unlink()
    assert "damaged" not in score("b", "second", 2).stderr


def test_a_job_that_ends_while_another_writes_is_in_the_report(score, monkeypatch):
    score("a", "first", 1)
    score("b", "second", 2)
    (run,) = (each for each in STUDY.runs() if each.model == "b")
    Path(f"runs/runs/{run.id}.json").unlink()
    make = sections._make
    monkeypatch.setattr(sections, "_make", lambda *given: STUDY.save_run(run) or make(*given))
    report(STUDY, ["first"])
    assert accuracies() == {("a", "first"): 25, ("b", "second"): 50}


def test_an_average_follows_a_task_that_another_job_has_scored(eyechart, score):
    for task, folder in (("sst2", "SST-2"), ("rte", "RTE")):
        write_glue(Path("data", folder), task)
    keys = ["data=data", "method=generate", "model.name=m"]
    eyechart("benchmark=[sst2,rte]", *keys, "until=prompt", "export=asked.jsonl")
    rows = [{"id": row["id"], "text": "?"} for row in read_lines("asked.jsonl")]
    eyechart("benchmark=[sst2,rte]", *keys, f"answers={write_lines('m.jsonl', rows)}")
    assert result(subset="language", rule="official")["value"] == 0
    rows = [row | {"text": "positive"} for row in rows if row["id"].startswith("sst2")]
    eyechart("benchmark=sst2", *keys, f"answers={write_lines('m.jsonl', rows)}", "until=score")
    score("a", "first", 1)
    assert result(subset="language", rule="official")["value"] == 25  # half of SST-2, no RTE


def test_a_section_is_made_again_once_it_is_far_over_its_share(eyechart, command, monkeypatch):
    eyechart(*command)
    (before,) = sections.sections(STUDY, STUDY.runs(), ())
    for share, spent in ((before.spent - 1, before.spent), (10, 10)):
        monkeypatch.setattr(sections, "IMAGE_BYTES", share)
        assert next(sections.sections(STUDY, STUDY.runs(), ())).spent == spent

"""Which run's scores stand in the results, and what is said when they change."""

import json
import shutil
from pathlib import Path

import pytest

import eyechart as api
from eyechart.benchmarks.pope.benchmark import Pope
from support.commands import read_lines, result, results, write_lines
from support.compared import csv_rows, score_pope, write_questions

pytestmark = pytest.mark.usefixtures("in_process")
SPLITS = ("random", "popular")


def sizes():
    return {(row["subset"], row["n"]) for row in api.load_results()}


def test_a_trial_prints_and_exports_its_own_and_leaves_the_full_run_everywhere(
    eyechart, command, replay
):
    eyechart(*command)
    full, page = results(), Path("runs/report.html").read_bytes()
    trial = eyechart(*command, "limit=1", "export=trial.jsonl")
    assert "limit=1 keeps 4 of 12 samples in a subset" in trial.stdout
    assert "the results keep the earlier scores of replay on pope" in trial.stderr
    assert len(read_lines("trial.jsonl")) == 12
    assert (results(), Path("runs/report.html").read_bytes()) == (full, page)
    assert "Partial" not in eyechart("table").stdout
    assert len(api.load_samples()) == 36
    assert {row["n"] for row in api.compare("replay", "replay").differences} == {12, 36}
    assert [line.split()[-3] for line in eyechart("status").stdout.splitlines()[2:]] == ["36", "12"]

    for limit, rows in (([], 36), (["limit=1"], 12)):
        eyechart("stages=[parse,score,report]", *limit, "export=again.jsonl")
        assert (len(read_lines("again.jsonl")), results()) == (rows, full)

    other = eyechart(*command, "limit=1", "benchmark.pope.max_new_tokens=5").stderr
    assert "which this run replaces" in other and "decoding" in other
    assert result(subset="all", metric="f1")["n"] == 12


def test_a_trial_of_more_subsets_fills_only_those_without_a_full_run(eyechart):
    write_questions(splits=SPLITS)
    score_pope(eyechart, "m", ())
    score_pope(eyechart, "m", (), "limit=1", splits=SPLITS)
    assert sizes() == {("popular", 40), ("random", 2)}  # and no mean of the two
    eyechart("stages=[score,report]", "export=rows.jsonl")
    subsets = [row["subset"] for row in read_lines("rows.jsonl")]
    assert (subsets.count("popular"), subsets.count("random")) == (40, 2)


def test_an_earlier_trial_stays_behind_a_full_run_that_stages_has_changed(
    eyechart, command, replay
):
    eyechart(*command)
    eyechart(*command, "limit=1")
    stages = "stages=[prompt,generate,parse,score,report]"
    eyechart("benchmark=pope", *replay.arguments, "benchmark.pope.max_new_tokens=5", stages)
    score = result(subset="all", metric="f1")
    assert (score["n"], "max_new_tokens=5" in score["signature"]) == (36, True)


def test_a_trial_under_a_later_version_of_the_rules_leaves_the_full_run(eyechart, monkeypatch):
    write_questions()
    score_pope(eyechart, "m", ())
    monkeypatch.setattr(Pope, "rules", dict.fromkeys(Pope.rules, 99))
    score_pope(eyechart, "m", (), "limit=1")
    assert sizes() == {("popular", 40)}


def test_failed_calls_leave_the_full_run_until_the_repeat_succeeds(eyechart, command, replay):
    eyechart(*command)
    full = results()
    for folder in ("journal", "artifacts/generate"):
        shutil.rmtree(f"runs/{folder}")
    replay.script({"": "No"}, fail_on="fox")
    assert "no score" in eyechart(*command, status=1).stdout
    eyechart(*command, status=1)
    adversarial = [row for row in full if row["subset"] == "adversarial"]
    assert [row for row in results() if row["subset"] == "adversarial"] == adversarial

    replay.take_log()
    replay.script({"": "No"})
    eyechart(*command)
    assert ["fox" in text for text in replay.take_calls()] == [True] * 3
    assert result(subset="adversarial", metric="yes_ratio")["value"] == 0


def test_imported_failures_leave_the_full_run_for_rescoring_too(eyechart):
    write_questions()
    score_pope(eyechart, "m", {0, 1, 2, 3})
    score_pope(eyechart, "m", (), failed={3}, status=1)
    score_pope(eyechart, "m", (), "limit=1")
    eyechart("stages=[parse,score,report]")
    assert result(subset="popular", metric="accuracy")["value"] == 90
    score_pope(eyechart, "m", ())
    assert csv_rows(eyechart("table", "format=csv").stdout)[0]["Accuracy"] == "100.0"


def test_a_limited_record_of_an_earlier_release_is_found_and_gives_way(eyechart):
    write_questions()
    score_pope(eyechart, "m", (), "limit=1")
    (file,) = Path("runs/runs").iterdir()
    record = json.loads(file.read_text())
    del record["suffix"], record["scored"]["answers"]
    file.unlink()
    file.with_stem(file.stem[:24]).write_text(json.dumps(record))
    eyechart("stages=[score,report]", "limit=1")
    assert (sizes(), len(list(file.parent.iterdir()))) == ({("popular", 2)}, 1)
    score_pope(eyechart, "m", ())
    assert sizes() == {("popular", 40)}


def test_another_benchmark_of_the_same_name_is_announced_and_a_repeat_is_not(eyechart):
    said = []
    write_lines("m.jsonl", [{"id": "1", "text": "cat"}])
    for language, gold in (("en", "cat"), ("en", "cat"), ("de", "Katze")):
        write_lines(f"{language}/rows.jsonl", [{"id": "1", "question": "?", "answer": gold}])
        Path(language, "quiz.yaml").write_text("kind: short_answer\ndata: rows.jsonl")
        said.append(eyechart(f"benchmark={language}/quiz.yaml", "answers=m.jsonl").stderr)
    assert ["replaces" in text for text in said] == [False, False, True]
    assert "m on quiz (all) has scores, which this run replaces. They differ in: data." in said[2]
    assert "official" not in eyechart("table").stdout
    assert "Scored by the rule of its kind, short_answer." in eyechart("table").stdout

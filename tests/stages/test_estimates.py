"""sample= and precision=, through the command line."""

import hashlib
import re
from pathlib import Path

import pytest

from benchmarking import estimates as simulation
from eyechart import compare, load_results
from eyechart.store.study import Study
from support import standard_data
from support.chat_server import error
from support.commands import finish, read_lines, result, results, start, write_lines
from support.compared import csv_rows
from support.hallucination_data import write_mme, write_results

ACCURACY = {"metric": "accuracy", "subset": "all"}
ESTIMATE = "estimate: 8 of 400 samples (2.0%) were asked, drawn at random with seed=0"


def quiz(golds, subsets=None):
    """Each question is a group, named by its number."""
    rows = [{"id": n, "question": f"Q{n}?", "answer": gold} for n, gold in enumerate(golds)]
    more = [{"subset": name} for name in subsets] if subsets else [{}] * len(rows)
    write_lines("quiz.jsonl", (row | own for row, own in zip(rows, more, strict=True)))
    Path("quiz.yaml").write_text("kind: yes_no\ndata: quiz.jsonl\n")
    return "benchmark=quiz.yaml"


def first(size, seed=0, among=400):
    def place(number):
        return hashlib.sha256(f"{seed}/quiz/all/{number}".encode()).digest()

    return sorted(sorted(range(among), key=place)[:size])


def numbers(prompts):
    return sorted(int(re.search(r"Q(\d+)", prompt)[1]) for prompt in prompts)


def served(server):
    keys = (f"backend.url={server.url}", "backend.retries=0")
    return ("model=hf", "model.path=served", "backend=server", *keys)


@pytest.fixture
def sorted_quiz(replay):
    """The model always says yes, which is right for the first 300 of 400 questions."""
    replay.script({"": "Yes"})
    return (quiz(["yes"] * 300 + ["no"] * 100), *replay.arguments)


def test_an_estimate_is_marked_wherever_it_shows(eyechart, replay, sorted_quiz, in_process):
    shown = eyechart(*sorted_quiz, "sample=8").stdout
    assert numbers(replay.take_calls()) == first(8)
    row, value = result(**ACCURACY), 100 * sum(number < 300 for number in first(8)) / 8
    assert (row["value"], row["estimate"], row["share_asked"]) == (value, True, 0.02)
    assert (row["comparable"], row["notes"]) == (False, [ESTIMATE])
    assert "|estimate:8/400,seed=0|" in row["signature"]
    low, high = row["ci95"]
    assert all(text in shown for text in (f"≈{value:.2f}", f"{low:.1f} to {high:.1f}", ESTIMATE))
    assert f"{value:.2f}≈ [{low:.2f}, {high:.2f}]" in eyechart("table").stdout
    assert r"\approx" in eyechart("table", "format=latex").stdout
    (line,) = csv_rows(eyechart("table", "format=csv").stdout)
    assert (float(line["accuracy low"]), "8 of 400" in line["Notes"]) == (low, True)
    assert "scored on a draw (sample8-seed0)" in eyechart("status").stdout
    assert '"estimate":true' in Path("runs/report.html").read_text()
    assert {(each["estimate"], each["share_asked"]) for each in load_results("runs")} == {
        (True, 0.02)
    }


def test_a_full_run_reuses_the_draw_and_no_estimate_replaces_it(
    eyechart, replay, sorted_quiz, in_process
):
    eyechart(*sorted_quiz, "sample=8", "seed=3")
    eyechart(*sorted_quiz)
    assert numbers(replay.take_calls()) == list(range(400))
    full = results()
    assert (result(**ACCURACY)["value"], "estimate" in result(**ACCURACY)) == (75, False)
    done = eyechart(*sorted_quiz, "sample=8", "model.system_prompt=Other")
    assert "the results keep the earlier scores" in done.stderr
    assert ESTIMATE in done.stdout
    assert results() == full
    assert "with seed=3" in eyechart("stages=[score,report]", "sample=8", "seed=3").stdout
    assert results() == full


def test_a_total_weighs_its_subsets_as_the_full_run_does(eyechart):
    benchmark = quiz(["yes"] * 90 + ["no"] * 10, ["large"] * 90 + ["small"] * 10)
    write_lines("a.jsonl", ({"id": n, "text": "yes"} for n in range(100)))
    eyechart(benchmark, "answers=a.jsonl", "sample=10", "out=drawn")
    total = result("drawn", **ACCURACY)
    assert (total["value"], total["n"], total["share_asked"]) == (pytest.approx(90), 20, 0.2)
    assert "estimate" not in result("drawn", subset="small", metric="accuracy")
    eyechart(benchmark, "answers=a.jsonl", "out=full")
    shown = eyechart("compare", "drawn", "full").stdout
    assert "A: estimate: 20 of 100 samples" in shown
    for sides in (("drawn", "full"), ("full", "drawn")):
        rows = [row for row in compare(*sides).differences if row["metric"] == "accuracy"]
        assert [row["difference"] for row in rows] == [0, 0, 0]
        assert {row["subset"]: row["value_a"] for row in rows}["all"] == pytest.approx(90)


def test_mme_is_drawn_by_subtask_and_a_draw_writes_no_submission(eyechart):
    subtasks = ("existence", "count", "position", "color")
    for subtask in subtasks:
        write_results(Path("m"), subtask, ["Yes", "No"] * 2)
    data = write_mme(Path("data"), subtasks)
    eyechart("benchmark=mme", f"data={data}", "answers=m", "sample=1")
    assert {result(subset=name, metric="score")["n"] for name in subtasks} == {2}
    total = result(subset="hallucination", metric="score")
    assert (total["value"], total["share_asked"], total["ci95"][1]) == (800, 0.5, 800)
    assert total["ci95"][0] < 400  # the other half might all be wrong
    assert not Path("runs/submissions").exists()


@pytest.mark.parametrize(("name", "score", "most"), [("blink", 100 / 3, 100), ("ocrbench", 60, 92)])
def test_a_score_of_fixed_parts_is_drawn_by_part(eyechart, name, score, most):
    """Only the part of 60 questions is answered rightly. That of 2 is asked whole."""
    parts = ["Jigsaw"] * 60 + ["Counting"] * 30 + ["IQ_Test"] * 2
    rows = [{"index": n, "category": part, "answer": "A"} for n, part in enumerate(parts)]
    write_lines("data.jsonl", (row | {"choices": ["x", "y"]} for row in rows))
    write_lines("a.jsonl", ({"id": n, "text": "AB"[n >= 60]} for n in range(len(rows))))
    keys = (f"benchmark={name}", "data=data.jsonl", "sample=4")
    eyechart(*keys, "answers=a.jsonl")
    row = next(row for row in results() if row["headline"])
    assert (row["value"], row["n"], row["estimate"]) == (pytest.approx(score), 10, True)
    assert 0 < row["ci95"][0] < score < row["ci95"][1] < most


def test_mmmus_guesses_stay_uncertain_when_nearly_all_is_asked(eyechart):
    """The full run guesses every answer anew, so its score is as unsure as 200 tosses of a coin."""
    ids = [f"validation_Art_{n}" for n in range(200)]
    row = {"question_type": "multiple-choice", "options": ["x", "y"], "answer": "A"}
    write_lines("data.jsonl", (row | {"id": each} for each in ids))
    write_lines("a.jsonl", ({"id": each, "text": "Unsure"} for each in ids))
    eyechart("benchmark=mmmu", "data=data.jsonl", "answers=a.jsonl", "sample=190")
    low, high = result(subset="validation", metric="accuracy")["ci95"]
    assert (high - low) / 2 == pytest.approx(1.96 * 50 * (1 / 190 + 1 / 200) ** 0.5, rel=0.05)


def test_a_precision_that_looks_like_a_fraction_gets_a_warning(eyechart):
    write_lines("a.jsonl", [{"id": 0, "text": "yes"}])
    said = eyechart(quiz(["yes"]), "answers=a.jsonl", "precision=0.02").stderr
    assert "For 2% either way, give precision=2." in said


def test_what_a_draw_cannot_estimate_is_refused_before_a_model_loads(eyechart, replay):
    names = "benchmark=[refcocog_generation,coco_retrieval]"
    said = eyechart(names, "answers=a.jsonl", "model.dialect=kosmos2", "sample=9", status=2).stderr
    for name, reason in {
        "refcocog_generation": "CIDEr weighs words",
        "coco_retrieval": "fewer candidates",
    }.items():
        assert re.search(f"{name} cannot run: a random sample cannot estimate it.*{reason}", said)
    standard_data.textvqa(Path("data"), standard_data.photographs(), split="test")
    hidden = ("benchmark=textvqa", "data=data", "subsets=test", *replay.arguments, "precision=2")
    assert "has no labels to estimate a score from" in eyechart(*hidden, status=2).stderr
    said = eyechart(*hidden, "limit=3", "until=generate", status=2).stderr
    assert "Give one." in said
    assert "precision= scores while it asks" in said
    judged = ("benchmark=llava_bench_coco", "judge.model=local", *replay.arguments, "precision=2")
    assert "precision= needs a served judge" in eyechart(*judged, status=2).stderr
    assert not replay.take_log()


def test_the_stop_owes_nothing_to_the_journal_and_the_model_loads_once(
    eyechart, replay, sorted_quiz, in_process
):
    eyechart(*sorted_quiz, "precision=10", "export=rows.jsonl")
    load, *calls = replay.take_log()
    loose, row = results(), result(**ACCURACY)
    assert (load, numbers(calls)) == ("load", first(row["n"]))
    assert row["n"] in (63, 79, 99)  # 1.96 ** 2 * 75 * 25 / 10 ** 2 = 72, for a vast set
    assert max(abs(end - row["value"]) for end in row["ci95"]) <= 10

    eyechart(*sorted_quiz, "precision=5")
    assert numbers(calls + replay.take_calls()) == first(result(**ACCURACY)["n"])
    assert row["n"] < result(**ACCURACY)["n"] < 400
    eyechart(*sorted_quiz, "precision=10")
    assert (results(), replay.take_log()) == (loose, [])

    eyechart(sorted_quiz[0], "answers=rows.jsonl", "precision=10", "out=again")
    assert result("again", **ACCURACY)["ci95"] == row["ci95"]


def test_each_subset_stops_on_its_own_and_a_small_one_is_asked_whole(eyechart):
    golds = ["yes"] * 500 + ["yes", "no"] * 281
    benchmark = quiz(golds, ["easy"] * 500 + ["hard"] * 500 + ["few"] * 60 + ["other"] * 2)
    write_lines("a.jsonl", ({"id": n, "text": "yes"} for n in range(len(golds))))
    eyechart(benchmark, "answers=a.jsonl", "precision=4.5", "subsets=[easy,hard,few]")
    easy, hard, few = (result(subset=s, metric="accuracy") for s in ("easy", "hard", "few"))
    # No error in n answers leaves up to 3.7 / n. A half needs 1 / (1 / 474 + 1 / 500) = 243.
    assert easy["n"] <= 99 < 243 <= hard["n"] < 500
    assert (few["n"], few["value"], "estimate" in few) == (60, 50, False)
    eyechart(benchmark, "answers=a.jsonl", "precision=4.5", "out=with_a_total")
    total = result("with_a_total", **ACCURACY)
    assert max(abs(end - total["value"]) for end in total["ci95"]) <= 4.5


@pytest.mark.slow
def test_a_failure_a_crash_and_shards_change_no_stop(eyechart, replay, sorted_quiz):
    command = (*sorted_quiz, "precision=7")
    eyechart(*command, "out=unbroken")
    calls = numbers(replay.take_calls())

    replay.script({"": "Yes"}, crash_at=20)
    eyechart(*command, status=1)
    assert (result(**ACCURACY)["value"], len(early := replay.take_calls())) == (None, 20)
    replay.script({"": "Yes"})
    for shard in [start(*command, "shards=2", f"shard={index}") for index in range(2)]:
        finish(shard)
    assert results() == results("unbroken")
    assert numbers(early + replay.take_calls()) == calls


def test_an_audit_checks_the_draw_at_which_the_plain_run_stopped(
    eyechart, replay, sorted_quiz, in_process
):
    keys = ("checks=[wording]", "wordings=[Briefly]", "precision=15", "export=rows.jsonl")
    eyechart("audit", *sorted_quiz, *keys)
    assert numbers(replay.take_calls()) == sorted(first(50) * 2)
    (row,) = read_lines("rows.jsonl")
    assert (row["baseline"], row["difference"]) == (result(**ACCURACY)["value"], 0)
    assert row["share_asked"] == 50 / 400


def test_a_served_judge_reviews_each_drawn_answer_once(
    eyechart, replay, sorted_quiz, serve, in_process
):
    """It gives the answer 4 or 8 against the reference's 8, so the full score is 75."""
    judge = serve(lambda received: "8 4" if re.search(r"Q\d*[13579]\?", received.text) else "8 8")
    Path("quiz.yaml").write_text("kind: judged\ndata: quiz.jsonl\n")
    eyechart(*sorted_quiz, f"judge.url={judge.url}", "judge.model=j", "precision=5")
    row = result(metric="relative_score")
    trial, *reviews = (each.text for each in judge.take())
    assert trial == "Say OK."
    assert numbers(reviews) == first(row["n"])
    assert row["n"] in (79, 99)  # 1 / (1 / 96 + 1 / 400) = 77, where 96 = (1.96 * 25 / 5) ** 2
    assert row["ci95"][0] < 75 < row["ci95"][1]


def test_a_failed_call_ends_the_asking_until_the_command_is_repeated(eyechart, serve, in_process):
    faults = [error(400, "no")]
    server = serve(lambda received: faults.pop() if faults else "Yes")
    command = (quiz(["yes"] * 300 + ["no"] * 100), *served(server), "precision=7")
    eyechart(*command, status=1)
    assert (result(**ACCURACY)["value"], len(server.take())) == (None, 50)
    eyechart(*command)
    assert len(server.take()) == result(**ACCURACY)["n"] - 49


@pytest.mark.slow
def test_on_real_answers_the_interval_holds_the_full_score(eyechart, reference):
    """The simulation stops where the command does. scripts/bench estimates runs it in full."""
    keys = simulation.arguments_for("POPE", reference / "data", Path())
    eyechart(*keys, "until=parse")
    models = simulation.models_of(Study(Path("runs")))
    eyechart(*keys, "precision=3", "seed=5")
    row, stop = result(metric="f1"), simulation.stops(models, 5, 3)["real"]
    assert (stop.asked, list(stop.found.ci95)) == (row["n"], pytest.approx(row["ci95"]))
    for rates in simulation.simulate(models, 100, precision=4).values():
        assert rates.covered >= 0.93
        assert rates.largest_share < 0.7

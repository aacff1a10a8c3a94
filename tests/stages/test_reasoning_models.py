"""Reasoning, from a server or a file to the scores, the exports and the report."""

from pathlib import Path

import pytest

from eyechart import load_samples
from support.chat_server import completion
from support.commands import journalled, read_lines, result, results, write_lines
from support.report_page import answers_of
from support.samples import pope_rows

pytestmark = pytest.mark.usefixtures("in_process")
ROWS = pope_rows("popular")
MUSING = "No, it is not a bird. Yes, perhaps."


def verdict(prompt):
    return "Yes" if " cat " in prompt or " dog " in prompt else "No"


def accuracies(study="runs"):
    rows = [row for row in results(study) if row["metric"] == "accuracy"]
    return {row["rule"]: row["value"] for row in rows if row["subset"] == "popular"}


def served(server):
    return ["model=hf", "model.path=thinker", "backend=server", f"backend.url={server.url}"]


def quiz(rows, kind="yes_no"):
    write_lines("rows.jsonl", rows)
    Path("quiz.yaml").write_text(f"kind: {kind}\ndata: rows.jsonl\n")
    return "benchmark=quiz.yaml"


@pytest.fixture
def popular(pope):
    return ["benchmark=pope", f"data={pope}", "subsets=[popular]"]


def import_texts(eyechart, popular, answers, *more):
    rows = [{"id": row["question_id"]} | each for row, each in zip(ROWS, answers, strict=True)]
    return eyechart(*popular, f"answers={write_lines('a.jsonl', rows)}", *more)


def test_rules_read_the_final_answer_and_the_reasoning_is_kept(eyechart, popular):
    texts = [f"<think>{MUSING}</think>\n\n{verdict(row['text'])}" for row in ROWS]
    import_texts(eyechart, popular, [{"text": text} for text in texts], "export=out.jsonl")
    assert accuracies() == {"official": 100, "careful": 100}
    assert "|reasoning:removed|" in result(metric="f1")["signature"]
    for rows in (read_lines("out.jsonl"), load_samples("runs")):
        assert [(row["text"], row["reasoning"]) for row in rows] == [(t, MUSING) for t in texts]
    assert ("Yes", MUSING) in [(each["text"], each.get("reasoning")) for each in answers_of()]

    import_texts(eyechart, popular, [{"text": verdict(row["text"])} for row in ROWS])
    assert "reasoning" not in result(metric="f1")["signature"]


@pytest.mark.parametrize(
    "unended",
    [{"text": "<think>Yes"}, {"text": "Yes"}, {"text": None, "reasoning_content": "Yes"}],
    ids=["opened by the model", "opened by the template, as the others show", "a field"],
)
def test_reasoning_that_never_ends_is_wrong_even_where_silence_is_a_yes(eyechart, popular, unended):
    answers = [{"text": f"{MUSING}</think>{verdict(row['text'])}"} for row in ROWS]
    answers[0::4] = [unended] * 3  # of the cat, which is there
    said = import_texts(eyechart, popular, answers, "export=out.jsonl")
    assert accuracies() == {"official": 75, "careful": 75}
    assert "3 of 12 answers hold only reasoning" in said.stdout + said.stderr
    eyechart(*popular, "answers=out.jsonl", "out=again")
    assert accuracies("again") == {"official": 75, "careful": 75}


def test_a_file_whose_reasoning_is_mostly_cut_off_brings_advice_that_works(eyechart, popular):
    ended = [{"text": f"{MUSING}</think>{verdict(row['text'])}"} for row in ROWS[:3]]
    said = import_texts(eyechart, popular, ended + [{"text": MUSING}] * 9)
    assert "9 answers have no tag" in said.stderr
    import_texts(eyechart, popular, ended + [{"text": MUSING, "finish": "length"}] * 9)
    assert accuracies() == {"official": 25, "careful": 25}


@pytest.mark.slow
def test_a_servers_reasoning_is_journalled_and_its_unended_one_is_an_answer(
    eyechart, popular, serve
):
    def respond(received):
        if " cat " in received.text:
            return completion(None, "length", reasoning=MUSING)
        return completion(verdict(received.text), reasoning_content=MUSING)

    server = serve(respond)
    options = ["model.reasoning_tokens=500", "+model.template_options.enable_thinking=true"]
    command = [*popular, *served(server), "benchmark.pope.max_new_tokens=7"]
    eyechart(*command, *options)
    assert accuracies() == {"official": 75, "careful": 75}
    assert {row["output"]["reasoning"] for row in journalled()} == {MUSING}
    sent = [(each.body["max_tokens"], each.body["chat_template_kwargs"]) for each in server.take()]
    assert sent == [(507, {"enable_thinking": True})] * 12
    signature = result(metric="f1")["signature"]
    assert "max_new_tokens=507,reasoning_tokens=500|" in signature
    assert '|template_options:{"enable_thinking":true}|' in signature

    eyechart(*command, *options)
    assert server.take() == []
    refused = eyechart(*command, "model.reasoning_tokens=9", "stages=[generate]", status=2)
    assert "model.reasoning_tokens=500" in refused.stderr
    eyechart(*command, options[0])
    assert len(server.take()) == 12


@pytest.mark.slow
def test_a_model_that_always_runs_out_while_reasoning_is_stopped(eyechart, serve):
    def respond(received):
        is_enough = received.body["max_tokens"] > 100 and " 7?" in received.text
        return completion("Yes") if is_enough else completion("", "length")

    server = serve(respond)
    rows = [{"question": f"Is it {number}?", "answer": "yes"} for number in range(100)]
    command = [quiz(rows), *served(server), "backend.concurrency=2"]
    assert "model.reasoning_tokens" in eyechart(*command, status=2).stderr
    answered = journalled()
    assert "model.reasoning_tokens" in eyechart(*command, status=2).stderr
    assert journalled() == answered
    assert 32 <= len(server.take()) <= 40  # only now: a call in flight at the stop may arrive late
    capped = [*command, "+backend.options.max_completion_tokens=9", "model.reasoning_tokens=100"]
    assert "would have no effect" in eyechart(*capped, status=2).stderr
    eyechart(*command, "model.reasoning_tokens=100")  # one answer ends, so all are asked for
    assert result(metric="accuracy")["value"] == 1


def test_a_judge_sees_no_reasoning_and_its_own_is_not_read(eyechart, serve):
    judge = serve(lambda received: "<think>3 4\nOr not.</think>\n8 6")
    write_lines("a.jsonl", [{"id": 1, "text": f"<think>{MUSING}</think>A heron."}])
    benchmark = quiz([{"id": 1, "question": "What is it?", "answer": "A crane."}], "judged")
    eyechart(benchmark, "answers=a.jsonl", f"judge.url={judge.url}", "judge.model=marker")
    assert "[Assistant 2]\nA heron.\n" in judge.received[-1].text
    row = result(metric="relative_score", rule="official")
    assert row["value"] == 75
    assert "|judge_reasoning:removed|" in row["signature"]

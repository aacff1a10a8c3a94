"""Jobs that run at once share their second models' work, and one of them must score."""

import threading
from pathlib import Path

import pytest

from support.commands import finish, read_lines, start, wait_until
from support.hallucination_data import write_amber, write_mme, write_responses


def translations_asked_by_two(serve, reply, *commands):
    """The translator replies once the second job has asked it too, or waits for the first."""
    may_reply = threading.Event()
    server = serve(lambda received: may_reply.wait() and reply(received.text))
    translator = [f"translator.url={server.url}", "translator.model=tr"]
    with Path("log").open("a") as log:
        both = [start(*each, *translator, stderr=log) for each in commands]

    def have_met():
        text = Path("log").read_text()
        return "Waiting for process" in text or text.count("0 already answered") == 2

    wait_until(have_met, both[0])
    may_reply.set()
    for process in both:
        finish(process)
    return [each.text for each in server.take()]


@pytest.mark.slow
def test_two_jobs_translate_the_questions_once(serve, replay, tmp_path):
    mme = ["benchmark=mme_mul", f"data={write_mme(tmp_path / 'mme', ['existence'])}"]
    mme += ["languages=[de]", "limit=1", "until=load"]
    asked = translations_asked_by_two(
        serve,
        lambda text: "Ist da eine Katze?" if "cat" in text else "Ist da ein Drachen?",
        *([*mme, f"model.name={name}"] for name in "ab"),
    )
    assert (len(asked), len(read_lines("runs/questions/mme_mul_de.jsonl"))) == (2, 2)


@pytest.mark.nltk
@pytest.mark.slow
def test_two_jobs_have_the_same_answers_read_once(serve, replay, tmp_path):
    write_responses(tmp_path / "m_de.jsonl", ["Ein Hund läuft über das Gras.", "Da ist ein Vogel."])
    amber = ["benchmark=amber_mul", f"data={write_amber(tmp_path / 'amber')}", "until=parse"]
    amber += ["answers=m_de.jsonl", "benchmark.amber_mul.objects=translation"]
    asked = translations_asked_by_two(
        serve, lambda _: "A dog.", *([*amber, f"model.name={name}"] for name in "ab")
    )
    assert len(asked) == 2


@pytest.mark.slow
def test_a_sweep_whose_shards_ran_on_unlike_machines_fails(eyechart, command):
    machines = "+hydra.job.env_set.REPLAY_AUTO_DTYPE='dtype${hydra.job.num}'"
    message = eyechart("-m", *command, "shards=2", "shard=0,1", machines, status=1).stderr
    assert "no shard of replay scored pope" in message
    eyechart("-m", *command, "shards=2", "shard=0,1", machines, "model.dtype=float32")
    assert Path("runs/results.json").exists()

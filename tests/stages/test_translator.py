from pathlib import Path

import pytest

from support.chat_server import completion, error
from support.commands import read_lines, result, write_lines
from support.hallucination_data import write_amber, write_mme, write_responses

pytestmark = pytest.mark.usefixtures("in_process")
QUESTIONS = Path("runs/questions/mme_mul_de.jsonl")
TO_ENGLISH = {
    "Ein Hund läuft fröhlich über das Gras.": "A dog runs happily over the grass.",
    "Ein Hund liegt dort und schaut sich um.": "A dog lies there and looks around.",
    "Daneben sitzt ein kleiner Vogel.": "Next to it sits a small bird.",
}
FIRST, SECOND, THIRD = TO_ENGLISH


def served(server):
    return [f"translator.url={server.url}", "translator.model=tr", "translator.retries=0"]


def to_german(received):
    return "Ist da eine Katze?" if "cat" in received.text else "Ist da ein Drachen?"


def to_english(received):
    return next((new for old, new in TO_ENGLISH.items() if old in received.text), "Good day.")


@pytest.fixture
def mme(tmp_path):
    return [
        "benchmark=mme_mul",
        f"data={write_mme(tmp_path / 'mme', ['existence'])}",
        "languages=[de]",
    ]


@pytest.fixture
def amber(tmp_path):
    write_responses(tmp_path / "m_de.jsonl", [FIRST, f"{SECOND} {THIRD}"])
    data = write_amber(tmp_path / "amber")
    return [
        "benchmark=amber_mul",
        f"data={data}",
        "answers=m_de.jsonl",
        "benchmark.amber_mul.objects=translation",
    ]


def test_questions_are_translated_once_and_corrections_stand(eyechart, mme, serve, replay):
    server = serve(to_german)
    eyechart(*mme, *served(server), "limit=1", "until=load")
    rows = read_lines(QUESTIONS)
    assert [row["text"] for row in rows] == ["Ist da eine Katze?", "Ist da ein Drachen?"]
    assert all("English to German" in each.text for each in server.received)
    assert len(server.take()) == 2

    write_lines(QUESTIONS, [rows[0] | {"text": "Sitzt da eine Katze?"}, rows[1]])
    replay.script({"Katze": "Ja", "": "Nein"})
    eyechart(*mme, *served(server), *replay.arguments)
    assert server.take() == []  # the second image has the same questions
    assert sorted(replay.take_calls())[-2:] == ["Ist da eine Katze?", "Sitzt da eine Katze?"]
    row = result(metric="score")
    assert (row["value"], row["comparable"]) == (200, False)
    assert "|questions:translated by tr" in row["signature"]

    eyechart(*mme, *replay.arguments)
    assert (replay.take_log(), result(metric="score")) == ([], row)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (error(500, "down"), "the translator failed"),
        (completion("Ist da", "length"), "cut off by translator.max_new_tokens"),
        ("?", "the translator wrote '?'"),
        ("I am sorry, but I cannot help with that.", "the translator answered in English"),
        (
            "Is there a kite in this existence image? Please answer yes or no.",
            "repeated the English",
        ),
    ],
)
def test_a_question_that_was_not_translated_is_never_asked(
    eyechart, mme, serve, replay, reply, message
):
    server = serve(lambda received: reply if "kite" in received.text else to_german(received))
    done = eyechart(*mme, *served(server), *replay.arguments, status=1)
    assert "has 2 questions with no translation (line 2: " in done.stderr
    assert message in done.stderr
    assert replay.take_log() == []

    write_lines(
        QUESTIONS, [row | {"text": row["text"] or "Drachen?"} for row in read_lines(QUESTIONS)]
    )
    eyechart(*mme, "until=prompt")


def test_bad_input_is_named_before_the_translator_is_asked(eyechart, mme, serve, replay):
    Path("mme/existence/0.jpg").unlink()
    server = serve(to_german)
    assert "existence/0.jpg" in eyechart(*mme, *served(server), *replay.arguments, status=2).stderr
    assert server.received == []


def test_a_language_without_questions_or_a_translator_is_refused(eyechart, mme):
    assert "lacks 4 questions in German" in eyechart(*mme, "until=load", status=2).stderr


@pytest.mark.nltk
def test_answers_are_read_in_translation_and_reread_from_the_journal(eyechart, amber, serve):
    assert "Set translator.model=" in eyechart(*amber, status=2).stderr
    server = serve(to_english)
    eyechart(*amber, *served(server), "export=rows.jsonl")
    assert len(server.take()) == 3
    row = result(metric="chair")
    assert row["value"] == pytest.approx(25, abs=0.01)  # dog, grass, dog and the bird
    assert "|translator:tr|" in row["signature"]
    assert "|objects:translation|" in row["signature"]
    assert read_lines("rows.jsonl")[0]["translation"] == TO_ENGLISH[FIRST]
    assert result(metric="qc")["value"] == 100

    eyechart("stages=[parse,score,report]")
    assert (server.take(), result(metric="chair")) == ([], row)
    eyechart("stages=[parse,score,report]", "benchmark=amber_mul")
    assert "translator" not in result(metric="chair")["signature"]


@pytest.mark.nltk
@pytest.mark.parametrize("reply", [THIRD, "", completion("Next to it sits a", "length")])
def test_a_sentence_left_untranslated_cannot_hide_its_hallucination(eyechart, amber, serve, reply):
    server = serve(lambda received: reply if THIRD in received.text else to_english(received))
    done = eyechart(*amber, *served(server))
    assert "1 scored, 1 malformed" in done.stdout
    assert "1 of 2 descriptions could not be read" in " ".join(result(metric="hal")["notes"])


@pytest.mark.nltk
def test_a_failed_translation_withholds_the_score_and_alone_is_asked_again(eyechart, amber, serve):
    server = serve(lambda got: error(500, "down") if THIRD in got.text else to_english(got))
    eyechart(*amber, *served(server), status=1)
    assert "the translator failed" in result(metric="chair")["reason"]
    server.take()
    server.respond = to_english
    eyechart(*amber, *served(server))
    assert [THIRD in each.text for each in server.take()] == [True]


def test_a_pair_that_became_one_question_is_pointed_out(eyechart, mme, serve):
    done = eyechart(*mme, *served(serve(lambda _: "Ist da etwas?")), "until=load")
    assert "2 questions came out the same as another on that image (first: line 2)" in done.stderr


@pytest.mark.nltk
def test_a_refusal_to_translate_is_no_flawless_description(eyechart, amber, serve):
    eyechart(*amber, *served(serve(lambda _: "I am sorry, but I cannot help.")), status=1)
    assert result(metric="chair")["reason"] == "2 of 2 descriptions could not be read"

"""`eyechart audit` on served stand-ins. `support/audited.py` has the numbers behind each value."""

from itertools import groupby
from pathlib import Path

import pytest

import eyechart as api
from support import standard_data
from support.audited import (
    BRIEF,
    always_a,
    number_shown,
    right,
    served,
    stand_ins,
    write_images,
    write_numbered_pope,
    write_quiz,
)
from support.chat_server import error
from support.commands import read_lines, result, results, write_lines
from support.hallucination_data import write_mme

pytestmark = pytest.mark.usefixtures("in_process")
FIELDS = "model benchmark subset check metric baseline value difference ci_low ci_high"
THIRD = pytest.approx(100 / 3)


@pytest.fixture
def server(serve):
    return serve(stand_ins)


@pytest.fixture
def quiz(tmp_path):
    return write_quiz(tmp_path / "quiz")


def exported():
    rows = read_lines("audit.jsonl")
    for row in rows:
        assert [*row] == FIELDS.split()
        assert row["difference"] == pytest.approx(row["value"] - row["baseline"])
        assert row["ci_low"] <= row["difference"] <= row["ci_high"]
    return {row["check"]: row for row in rows}


@pytest.mark.parametrize(
    ("model", "plain", "values", "said"),
    [
        (
            "right",
            100,
            [0, 0, 100, 100],
            [
                "So the model needs the images",
                "So the model reads the image",
                "100.00% of the questions",
            ],
        ),
        (
            "always_a",
            50,
            [50, 50, 25, 50],
            ["0.00% of the questions are right in every order. Its answers are A 100%."],
        ),
        (
            "ignores_images",
            THIRD,
            [THIRD] * 4,
            ["do not show that the model needs the images", "Guessing gives 25.00.", "33.33% of"],
        ),
    ],
)
def test_a_stand_in_gets_the_values_that_arithmetic_says(
    eyechart, server, quiz, model, plain, values, said
):
    keys = ["export=audit.jsonl", "backend.concurrency=1"]
    printed = eyechart("audit", quiz, *served(server, model), *keys).stdout
    rows = exported()
    assert [*rows] == ["blind", "other_image", "option_order", "wording"]
    assert [row["value"] for row in rows.values()] == values
    assert [row["baseline"] for row in rows.values()] == [plain] * 4
    shown = list(map(number_shown, server.take()))
    assert len(shown) == 12 * 9  # plain, blind, another image, 3 orders and 3 wordings
    # All checks' requests about an image come together, so that an engine encodes it once.
    assert sorted(number for number, _ in groupby(shown) if number is not None) == [*range(12)]
    for sentence in said:
        assert sentence in printed
    assert api.load_audits() == [*rows.values()]
    assert {row["model"] for row in results()} == {model}
    assert result(metric="accuracy")["value"] == plain


def test_an_audit_reuses_the_plain_run_changes_no_result_and_resumes(eyechart, serve, tmp_path):
    is_down = True
    server = serve(lambda c: error(503, "busy") if is_down and BRIEF in c.text else always_a(c))
    command = [*write_numbered_pope(tmp_path / "pope"), *served(server, "m"), "backend.retries=0"]
    eyechart(*command)
    before, _ = results(), server.take()

    audit = ["audit", *command, "checks=[blind,wording,option_order]", f"wordings=['{BRIEF}']"]
    failed = eyechart(*audit, status=1)
    assert "wording: There is no value on popular" in failed.stdout
    assert results() == before
    answered = {call.text for call in server.take() if BRIEF not in call.text}

    is_down = False
    printed = eyechart(*audit, "export=audit.jsonl").stdout
    asked = [call.text for call in server.take()]
    assert len(answered) + len(asked) == 2 * 24
    assert f"Is there a n0 in the image?\n{BRIEF}" in asked
    # Yes to all has precision 1/2 and recall 1. A coin has 1/2 of each.
    assert [(r["metric"], r["value"]) for r in exported().values()] == [
        ("f1", pytest.approx(200 / 3))
    ] * 2
    assert "Guessing gives 50.00." in printed
    assert "option_order: Left out: it has no lettered options" in printed
    assert results() == before
    assert len(eyechart("status").stdout.splitlines()) == 3


def test_a_lead_is_said_to_hold_only_if_it_does_under_every_variation(eyechart, server, quiz):
    checks = ["checks=[wording,option_order]", f"wordings=['{BRIEF}','One letter, please.']"]
    models = served(server, "always_a,fickle")
    eyechart("audit", "-m", quiz, *models, *checks)
    printed = eyechart("compare", "always_a", "fickle").stdout
    # always_a has 50 with every wording, and 25, 25 and 0 in the other orders.
    assert "B's lead in accuracy is lost in 1 of 2 other wordings" in printed
    assert "B's lead in accuracy holds in 3 of 3 other orders. On 12 samples" in printed
    assert "tests no significance" in printed
    leads = api.compare("always_a", "fickle").leads
    assert [(r["check"], r["holds"], r["least"], r["greatest"]) for r in leads] == [
        ("option_order", True, 75, 100),
        ("wording", False, -50, 50),
    ]


def test_a_trial_stands_beside_the_full_run_until_the_prompt_changes(eyechart, server, quiz):
    command = [quiz, *served(server, "right")]
    eyechart(*command)
    keys = {"model.path": "right", "backend.url": server.url, "benchmark": quiz.partition("=")[2]}
    rows = api.audit(keys, model="hf", backend="server", checks="blind", limit=8)
    assert [(row["check"], row["difference"]) for row in rows] == [("blind", -100)]
    assert api.load_audits() == rows
    assert result(metric="accuracy")["n"] == 12
    eyechart(*command, "benchmark.quiz.prompt='{question} {options}'")
    assert api.load_audits() == []


def test_an_audit_of_a_full_run_goes_with_its_data(eyechart, server, quiz):
    command = [quiz, *served(server, "right")]
    eyechart("audit", *command, "checks=blind")
    eyechart(*command, "limit=4")
    assert [row["difference"] for row in api.load_audits()] == [-100]
    write_lines("quiz/rows.jsonl", read_lines("quiz/rows.jsonl")[1:])
    eyechart(*command)
    assert api.load_audits() == []


def test_a_shared_image_stays_and_a_subset_without_images_is_named(eyechart, server):
    """Each row shows its own image and then a legend. The last is the first under another name."""
    write_images(Path())
    Path("copy.png").write_bytes(Path("0.png").read_bytes())
    rows = [
        {"subset": "seen", "image_1": f"{name}.png", "image_2": "11.png", "question": f"{name}?"}
        for name in ("0", "1", "copy")
    ]
    rows.append({"subset": "read", "question": "Words?"})
    write_lines("rows.jsonl", [row | {"answer": "yes"} for row in rows])
    Path("own.yaml").write_text("kind: yes_no\ndata: rows.jsonl")
    command = ["benchmark=own.yaml", *served(server, "always_a")]
    eyechart(*command)
    server.take()
    printed = eyechart("audit", *command, "checks=other_image", "export=audit.jsonl").stdout
    calls = server.take()
    shown = {call.text.partition("?")[0]: number_shown(call) for call in calls}
    assert shown == {"0": 1, "1": 0, "copy": 1}
    assert len({str(call.body["messages"][-1]["content"][1]) for call in calls}) == 1
    assert [row["subset"] for row in read_lines("audit.jsonl")] == ["seen", "all"]
    assert "other_image: Left out of read: " in printed
    assert "The interval is a cautious bound" in printed


def test_shards_share_the_checks_and_the_seed_picks_the_other_images(eyechart, server, quiz):
    def shown():
        calls = (call for call in server.take() if "It is" in call.text)
        return sorted((call.text, number_shown(call)) for call in calls)

    command = ["audit", quiz, *served(server, "right"), "checks=other_image", "export=audit.jsonl"]
    eyechart(*command, "shards=2", "shard=0")
    assert not Path("audit.jsonl").exists()
    eyechart(*command, "shards=2", "shard=1")
    assert len(server.received) == 24
    assert exported()["other_image"]["value"] == 0
    first = shown()
    eyechart(*command, "out=again")
    assert shown() == first
    eyechart(*command, "out=other", "seed=1")
    assert shown() != first


def test_a_server_that_insists_on_an_image_has_no_blind_check(eyechart, serve, quiz):
    server = serve(lambda c: error(400, "no picture") if number_shown(c) is None else right(c))
    done = eyechart("audit", quiz, *served(server, "m"), "checks=[blind,other_image]")
    assert "blind: Left out: the model answers nothing without an image" in done.stdout
    assert [row["check"] for row in api.load_audits()] == ["other_image"]


def test_always_a_gets_chance_on_published_benchmarks_in_every_form(eyechart, server, tmp_path):
    """Their options are in the question, in the data's own prompt, or in a column, and vary in
    number. Over all rotations, one letter is right as often as a guess."""
    names = ["mmstar", "blink", "mathvista", "mmmu", "scienceqa_img", "mmbench"]
    for name in names:
        standard_data.write(name, "root")
    write_mme(tmp_path / "root" / "mme")
    checks = "checks=[blind,option_order]"
    chosen = f"benchmark=[{','.join(names)},mme]"
    server.respond = lambda call: "A"
    printed = eyechart("audit", chosen, "data=root", *served(server, "m"), checks).stdout
    lines = [line.split() for line in printed.splitlines()]
    orders = [line for line in lines if line[:1] == ["option_order"]]
    assert len(orders) == 5
    assert [line[5] for line in orders] == [line[-1] for line in orders]
    assert "option_order: Left out: its score already asks for every rotation" in printed
    # MME's paper: 50 for accuracy, and 25 for accuracy+. Neither of 2 images changes, which has
    # a chance of 2.5% if 84.19% of all do, each by up to 200.
    (mme,) = (line for line in lines if line[:2] == ["blind", "existence"])
    assert mme[-3:] == ["[-168.38,", "+168.38]", "75.00"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["audit", "checks=blnd"], "Did you mean blind?"),
        (["audit", "stages=[score]"], "takes neither answers= nor stages="),
        (["audit", "wordings=['{question} Be brief.']"], "the instruction alone"),
        (["wordings=[Brief]"], "wordings= is for `eyechart audit`"),
    ],
)
def test_keys_that_do_not_fit_an_audit_are_refused(eyechart, words, message):
    assert message in eyechart(*words, status=2).stderr

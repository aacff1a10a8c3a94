"""keep_going=true: a benchmark without its data does not stop the others."""

from pathlib import Path

import pytest

from support.commands import results

pytestmark = pytest.mark.usefixtures("in_process")


@pytest.fixture
def both(pope, replay):
    """The data has POPE, and no MME."""
    return ["benchmark=[mme,pope]", f"data={pope}", *replay.arguments]


def test_the_others_are_scored_and_the_missing_one_is_named_first_and_last(eyechart, both, replay):
    eyechart(*both, status=2)
    assert not replay.take_log()

    said = eyechart(*both, "keep_going=true", status=1).stderr
    assert said.index("Warning: mme cannot run: ") < said.index("Report: ")
    assert said.index("Error: mme cannot run: ") > said.index("Report: ")
    assert {row["benchmark"] for row in results()} == {"pope"}

    Path("runs/results.json").unlink()
    said = eyechart(*both, "keep_going=true", "stages=[parse,score,report]", status=1).stderr
    assert "Error: runs has no such run of mme." in said
    assert {row["benchmark"] for row in results()} == {"pope"}


def test_a_plan_shows_the_others(eyechart, both):
    done = eyechart("plan", *both[:2], "keep_going=true", status=1)
    assert "pope/random/1" in done.stdout
    assert "Error: mme cannot run: " in done.stderr


def test_a_cause_that_stops_all_is_bad_input_and_is_given_once(eyechart, both):
    said = eyechart(*both, "data=nowhere", "keep_going=true", status=2).stderr
    assert "Error: mme, pope cannot run: data=nowhere does not exist." in said
    assert said.count("does not exist") == 1

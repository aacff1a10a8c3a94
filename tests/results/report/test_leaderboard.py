"""Which scores the leaderboard ranks, and its test against the sign test and `eyechart compare`."""

from pathlib import Path

import numpy as np
import pytest

from eyechart.core.records import Sample
from eyechart.metrics.paired import compare_tallies, jackknife, p_values_against
from eyechart.metrics.yes_no import tally_yes_no
from eyechart.results.report.leaderboard import leaderboard
from eyechart.results.run_scores import latest_scores
from support import standard_data
from support.commands import read_lines, write_lines
from support.samples import noise

pytestmark = pytest.mark.usefixtures("in_process")


def p_values(labels, first, second, metric, per_image=1):
    samples = [
        Sample(f"b/s/{n}", "s", f"{n // per_image}.jpg", "?", "yes" if label else "no")
        for n, label in enumerate(labels)
    ]
    a, b = (
        tally_yes_no("s", "r", samples, ["yes" if each else "no" for each in answers])
        for answers in (first, second)
    )
    (stored,) = p_values_against(jackknife(a, metric), [jackknife(b, metric)])
    return stored, compare_tallies(a, b, [metric], 0)[metric].p_value


@pytest.mark.parametrize("differing", [0, 3, 5, 6])
def test_k_images_that_all_favour_one_model_give_2_in_2_to_the_k(differing):
    """Groups of unequal size blur the pseudo-values, which must not make five images enough."""
    worse = [n >= differing for n in range(330)]
    stored, _ = p_values([True] * 330, [True] * 330, worse, "accuracy")
    assert stored == pytest.approx(min(1, 2 / 2**differing), rel=0.15)


def test_it_gives_about_the_p_values_of_swapping_images():
    random = np.random.default_rng(0)
    for errors in (0.15, 0.17, 0.19, 0.25):
        labels = random.random(3000) < 0.5
        first, second = (labels ^ (random.random(3000) < share) for share in (0.15, errors))
        stored, swapped = p_values(labels, first, second, "f1", per_image=6)
        assert stored == pytest.approx(swapped, rel=0.3, abs=0.01)


def test_a_split_with_hidden_answers_does_not_take_the_scored_ones_place(eyechart):
    for split in ("val", "test"):
        standard_data.vizwiz(Path("data/vizwiz"), standard_data.photographs(), split)
    command = ["benchmark=vizwiz", "data=data", "subsets=[test,val]"]
    eyechart(*command, "until=prompt", "export=prompts.jsonl", "out=prompts")
    rows = [{"id": row["id"], "text": "cat"} for row in read_lines("prompts.jsonl")]
    eyechart(*command, f"answers={write_lines('a.jsonl', rows)}", "until=score")
    assert [line["subset"] for line in leaderboard(latest_scores(Path("runs")))] == ["val"]


def test_a_model_that_saw_other_images_under_the_same_names_is_not_ranked(eyechart, pope, command):
    for name in "abc":
        if name == "c":
            noise(9).save(pope / "val2014/2.jpg")
        eyechart(*command, f"model.name={name}", "until=score")
    (line,) = leaderboard(latest_scores(Path("runs")))
    standings = {model: standing for model, standing, _ in line["standings"]}
    assert standings == {"a": "best", "b": "best", "c": "unlike"}

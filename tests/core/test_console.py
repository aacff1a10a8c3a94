import pytest

from eyechart.core.console import count, first_few


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ((1, "sample"), "1 sample"),
        ((0, "class"), "0 classes"),
        ((2000, "box", "are"), "2,000 boxes are"),
        ((1, "sample", "have", 1), "1 of 1 sample has"),
        ((1, "answer", "hold", 40), "1 of 40 answers holds"),
        ((2, "answer", "were", 40), "2 of 40 answers were"),
    ],
)
def test_a_noun_and_its_verb_agree_with_their_number(arguments, expected):
    assert count(*arguments) == expected


def test_a_list_is_cut_between_names_and_says_how_many_are_left():
    assert first_few(["left", "right", "left", "up", "down"], 2) == "left, right and 2 more"
    assert len(first_few(["x" * 100_000])) < 1000

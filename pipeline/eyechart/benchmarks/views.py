"""How a benchmark describes its samples and readings to the report."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from eyechart.core.boxes import Box, Point, Size
from eyechart.core.records import Sample

# The endings of irregular plurals, by the singular's.
_PLURALS = {"y": "ies", "f": "ves", "fe": "ves", "an": "en", "ild": "ildren", "ouse": "ice"}
_PLURALS |= {"oose": "eese", "oot": "eet", "ooth": "eeth", "us": "i"}


class Fact(NamedTuple):
    label: str
    text: str  # the report leaves out a fact without any


class Outline(NamedTuple):
    label: str
    box: Box


@dataclass(slots=True)  # not frozen, which would slow the making of one for every sample
class SampleView:
    question: Sequence[Fact]
    gold: Sequence[Fact]
    language: str | None = None
    frame: Size | None = None  # the image's size, as its boxes were annotated
    given_boxes: Sequence[Outline] = ()  # those that the question is about
    gold_boxes: Sequence[Box] = ()
    relevant: Sequence[str] = ()  # for retrieval: the names of the samples that are right


@dataclass(slots=True)
class ReadingView:
    text: str
    boxes: Sequence[Box] = ()
    ranking: Sequence[str] = ()  # names of samples of the same subset, the best first
    points: Sequence[Point] = ()  # in the sample's frame, as the boxes are
    # Each word or phrase that names an object, and whether that object is hallucinated.
    mentions: Mapping[str, bool] = field(default_factory=dict)
    merit: float | None = None  # from 0 to 1, to sort answers of the same credit
    review_keys: Sequence[str] = ()  # how to read each of the judge's reviews

    def hallucinated_spans(self, answer: str) -> list[tuple[int, int]]:
        """Where the answer names hallucinated objects, in characters. Longer phrases go first, so
        that a real "hot dog" is no hallucinated "dog"."""
        words = sorted(self.mentions, key=len, reverse=True)
        pattern = "|".join(rf"\b({_with_plurals(word)})\b" for word in words)
        found = re.finditer(pattern, answer, re.IGNORECASE) if words else ()
        return [each.span() for each in found if self.mentions[words[(each.lastindex or 0) - 1]]]


def _with_plurals(word: str) -> str:
    """A pattern for the word and its plurals, since AMBER's readings hold only lemmas."""
    others = (word.removesuffix(end) + new for end, new in _PLURALS.items() if word.endswith(end))
    forms = (word, f"{word}s", f"{word}es", *others)
    return "|".join(r"\s+".join(map(re.escape, form.split())) for form in forms)


def mentions_reading(text: str, mentions: Mapping[str, bool]) -> ReadingView:
    """`text` lists the objects that were found."""
    wrong = ", ".join(word for word, is_hallucinated in mentions.items() if is_hallucinated)
    return ReadingView(
        (text or "nothing") + (wrong and f"; hallucinated: {wrong}"), mentions=mentions
    )


def plain_view(sample: Sample[Any, Any]) -> SampleView:
    """For a query and a gold that are texts, numbers or lists of them."""
    gold = "" if sample.gold is None else as_text(sample.gold)
    return SampleView([Fact("Question", as_text(sample.query))], [Fact("Gold", gold)])


def plain_reading(reading: Any) -> ReadingView:
    return ReadingView(as_text(reading) or "nothing")


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, list | tuple) and all(isinstance(each, str) for each in value):
        is_words = all(" " not in each for each in value)
        return (", " if is_words else "\n").join(value)
    return json.dumps(value, ensure_ascii=False, default=str)


def boxes_as_text(boxes: Sequence[Box]) -> str:
    text = " ".join("[{:.1f}, {:.1f}, {:.1f}, {:.1f}]".format(*box) for box in boxes)
    return text.replace(".0", "")

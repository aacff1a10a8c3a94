"""What a card shows of one sample, and of one model's answer to it."""

from collections.abc import Mapping, Sequence
from itertools import product, starmap

from eyechart.benchmarks.base import AnySample, Benchmark
from eyechart.benchmarks.views import Fact, ReadingView, SampleView, as_text
from eyechart.core.boxes import iou
from eyechart.results.report.columns import Texts
from eyechart.results.report.page_data import PageData, fields
from eyechart.results.transcript import Entry

# What can be said of one answer, as bits.
_NAMES = ("right", "wrong", "malformed", "cut_off", "rules_disagree", "failed")
MARKS = {name: 1 << bit for bit, name in enumerate(_NAMES)}
_LEAST_CREDIT = 0.5  # of an answer that counts as right
_MOST_BOXES, _MOST_REVIEWS, _RANKS_SHOWN = 10, 3, 5
_NO_VIEW = SampleView((), ())
Candidates = Mapping[str, AnySample]  # the samples that a ranking may name, by id


def sample_row(sample: AnySample, view: SampleView, candidates: Candidates) -> tuple[str, str]:
    """The id comes first among the texts, and the image's name second: the page looks there."""
    texts = Texts()
    relevant = [_candidate(sample, name, candidates)[0] for name in view.relevant]
    gold = [Fact("Gold", "\n".join(relevant))] if relevant else view.gold
    details = fields(
        id=texts.add(sample.id),
        images=list(map(texts.add, sample.images)),
        language=view.language,
        question=[(label, texts.add(text)) for label, text in view.question if text],
        gold=[(label, texts.add(text)) for label, text in gold if text],
        frame=view.frame,
        given_boxes=list(view.given_boxes[: 2 * _MOST_BOXES]),
        gold_boxes=list(view.gold_boxes[: 5 * _MOST_BOXES]),
    )
    return texts.row_with(details)


class Answer:
    """From a sample's entry in each repeat. It is right or wrong by its mean over the repeats, and
    has every other mark that one of them has."""

    def __init__(
        self, benchmark: Benchmark, repeats: Sequence[Entry], candidates: Candidates
    ) -> None:
        self._repeats, sample = repeats, repeats[0].sample
        self._readings = [_readings_of(benchmark, entry) for entry in repeats]
        firsts = [next(iter(each.values()), None) or ReadingView("") for each in self._readings]
        is_shown = any(each.boxes or each.ranking for each in firsts)  # describing takes time
        self._first, self._view = firsts[0], benchmark.describe(sample) if is_shown else _NO_VIEW
        names = self._first.ranking[:_RANKS_SHOWN]
        self.ranking = {name: _candidate(sample, name, candidates) for name in names}
        self.retrieved = tuple([text for text, is_image in self.ranking.values() if is_image])
        # Of each repeat's first box with the best gold one, as accuracy and r@1 take it.
        pairs = (product(each.boxes[:1], self._view.gold_boxes) for each in firsts)
        self.overlaps = [max(starmap(iou, each), default=None) for each in pairs]
        credits = [entry.credit for entry in repeats if entry.credit is not None]
        self._credit = sum(credits) / len(repeats) if len(credits) == len(repeats) else None
        self.marks, self.merit, self.row = self._marks(), self._merit(), self._row()

    def _marks(self) -> int:
        marks = 0
        if self._credit is not None:
            marks |= MARKS["right" if self._credit >= _LEAST_CREDIT else "wrong"]
        for entry in self._repeats:
            assert entry.parsed is not None
            if not entry.parsed.readings:
                return MARKS["failed"]
            marks |= MARKS["malformed"] * entry.parsed.malformed
            marks |= MARKS["cut_off"] * bool((said := entry.answer) and said.finish == "length")
        return marks

    def _merit(self) -> int:
        """From 0 to 200, to sort by: the credit, and then how near the answer came."""
        first, is_read = self._first, any(self._readings[0].values())
        nearness = first.merit if self.overlaps[0] is None else self.overlaps[0]
        if nearness is None:
            nearness = is_read / (1 + sum(first.mentions.values()))
        return round(100 * (is_read if self._credit is None else self._credit) + 100 * nearness)

    def _row(self) -> tuple[str, str]:
        texts, entry, first, readings = Texts(), self._repeats[0], self._first, self._readings[0]
        parsed, final, views = entry.parsed, entry.answer, list(filter(None, readings.values()))
        assert parsed is not None
        named = next((each for each in views if each.mentions), None)
        relevant, overlap = self._view.relevant, self.overlaps[0]
        read = [(rule, texts.add(each.text) if each else None) for rule, each in readings.items()]
        details = _of_repeat(entry, texts) | fields(
            credit=self._credit and round(self._credit, 2),
            repeats=[_of_repeat(each, texts) for each in self._repeats if self._repeats[1:]],
            hallucinated=named and final and named.hallucinated_spans(final.text),
            reasoning=texts.add(final.reasoning or None if final else None),
            readings=[] if self.ranking else read,
            boxes=[[round(at, 1) for at in box] for box in first.boxes[:_MOST_BOXES]],
            points=[[round(at, 1) for at in point] for point in first.points[:_MOST_BOXES]],
            # A miss by a hair must not be rounded up to a hit.
            overlap=overlap and round(overlap if overlap >= 0.5 else min(overlap, 0.49), 2),
            reviews=list(map(texts.add, parsed.reviews[:_MOST_REVIEWS])),
            review_keys=list(views[-1].review_keys[:_MOST_REVIEWS]) if views else None,
            translation=texts.add(parsed.translation),
            flag=parsed.flag,
            ranking=[
                {"text": texts.add(text), "is_image": is_image, "is_gold": name in relevant}
                for name, (text, is_image) in self.ranking.items()
            ],
        )
        return texts.row_with(details)


def _readings_of(benchmark: Benchmark, entry: Entry) -> dict[str, ReadingView | None]:
    assert entry.parsed is not None
    return {
        rule: None if reading is None else benchmark.describe_reading(entry.sample, reading)
        for rule, reading in entry.parsed.readings.items()
    }


def _of_repeat(entry: Entry, texts: Texts) -> PageData:
    assert entry.outcome is not None and entry.parsed is not None
    text = texts.add(answer.text if (answer := entry.answer) else None)
    error = texts.add(entry.outcome.error or entry.parsed.error)
    return fields(text=text, credit=entry.credit, error=error)


def _candidate(sample: AnySample, name: str, candidates: Candidates) -> tuple[str, bool]:
    """The caption or the image's name of a sample that a ranking names, and whether it is an
    image: those have no query."""
    other = candidates.get(str(sample.key._replace(name=name)))
    if other is None:
        return name, False
    return (as_text(other.query), False) if other.query else (other.image, True)

"""Which samples two runs share, the differences between their scores on those, and the samples
that have flipped. The records' fields are those of the Python API."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from operator import attrgetter
from statistics import fmean

from pydantic import ValidationError

from eyechart.benchmarks import build_benchmark
from eyechart.benchmarks.base import AnySample
from eyechart.core.console import count
from eyechart.core.errors import EyechartError
from eyechart.core.grouping import grouped
from eyechart.core.records import Direction, ImageFile, ParsingInfo, Score
from eyechart.metrics.paired import LEAST_DIFFERING, Paired, compare_tallies
from eyechart.metrics.repeats import over_repeats
from eyechart.metrics.tally import Tally, credit_by_id
from eyechart.results.run_scores import RunScores
from eyechart.results.transcript import Entry, transcript

Key = tuple[str, str, str]  # subset, rule and metric
_RESCORE = "Score it again: eyechart stages=[parse,score,report]"


@dataclass(frozen=True)
class Difference:
    benchmark: str
    subset: str
    metric: str
    rule: str
    better: Direction | None
    value_a: float | None
    value_b: float | None
    difference: float | None = None  # B less A
    ci_low: float | None = None
    ci_high: float | None = None
    p_value: float | None = None
    n: int | None = None
    images: int | None = None
    images_differing: int | None = None
    notes: tuple[str, ...] = ()
    reason: str | None = None  # why there is no difference


@dataclass(frozen=True)
class Flip:
    benchmark: str
    subset: str
    id: str
    image: str
    gold: object
    credit_a: float
    credit_b: float
    prompt_a: str | None
    prompt_b: str | None
    text_a: str
    text_b: str


def key_of(score: Score | Difference) -> Key:
    return score.subset, score.rule, score.metric


def unpaired(benchmark: str, a: Score, b: Score, reason: str | None = None) -> Difference:
    row = Difference(benchmark, a.subset, a.metric, a.rule, a.better, a.value, b.value)
    return replace(row, reason=reason)


class Rescored:
    """A run's tallies, made again from its stored samples and readings."""

    def __init__(self, side: str, result: RunScores) -> None:
        self.side, self.result = side, result
        benchmark = build_benchmark(result.benchmark, result.scored.settings)
        benchmark.check(["score"])
        loaded, parsed = result.artifact("load"), result.artifact("parse")
        self.benchmark = benchmark.read_by(parsed.rows("reader", ParsingInfo)[0])
        try:
            self.samples = {s.id: s for s in loaded.each("samples", benchmark.sample_type)}
            repeats = (each.each("parsed", benchmark.parsed_type) for each in parsed.repeats)
            # For each sample, each repeat's.
            self.readings = {r[0].id: [x.readings for x in r] for r in zip(*repeats, strict=True)}
        except ValidationError:
            raise EyechartError(
                f"Its samples or readings are of another kind. {_RESCORE}"
            ) from None
        # There are none if the answers were made elsewhere.
        self.digests = {image.name: image.digest for image in loaded.each("images", ImageFile)}
        self.tallies = self.tally(list(self.samples.values()))

    def tally(self, samples: Sequence[AnySample]) -> dict[Key, Tally]:
        ids = [sample.id for sample in samples]
        repeats = zip(*(self.readings[key] for key in ids), strict=True)
        readings = (dict(zip(ids, each, strict=True)) for each in repeats)
        tallies = over_repeats([list(self.benchmark.tally(samples, each)) for each in readings])
        return {(t.subset, t.rule, metric): t for t in tallies for metric in t.metrics}

    def mismatch(self, stored: Score) -> str | None:
        """A message, if today's code makes something else of a stored score's readings."""
        assert stored.value is not None
        tally = self.tallies.get(key_of(stored))
        now = f"nothing ({tally.withheld})" if tally else "nothing"
        if tally and not tally.withheld:
            now = f"{(value := tally.values[stored.metric]):.6g}"
            if math.isclose(value, stored.value, abs_tol=1e-9) and len(tally.samples) == stored.n:
                return None
        return (
            f"{self.side}'s stored {stored.metric} is {stored.value:.6g}, but its stored readings "
            f"now give {now}. {_RESCORE}"
        )

    def credits(self) -> dict[str, float]:
        """The credits are made again too, since an old study has not stored them. Of several
        repeats, they are the means."""
        tallies = dict.fromkeys(self.tallies.values())
        repeats = zip(
            *(each.repeats or [each] for each in tallies if not each.withheld), strict=True
        )
        by_id = grouped(pair for own in repeats for pair in credit_by_id(own).items())
        means = {key: round(fmean(own), 6) for key, own in by_id.items()}
        return {key: credit for key, credit in means.items() if not math.isnan(credit)}

    def entries(self, ids: set[str]) -> Iterator[Entry]:
        entries = transcript(self.result.study, self.result.scored.artifacts)
        return (entry for entry in entries if entry.sample.id in ids)


class Pairing:
    def __init__(self, first: RunScores, second: RunScores) -> None:
        self._name = first.benchmark
        self._a, self._b = a, b = Rescored("A", first), Rescored("B", second)
        shared = ((ours, b.samples[key]) for key, ours in a.samples.items() if key in b.samples)
        # The ids that stand for another sample on each side, by subset.
        self._conflicts = grouped((x.subset, x.id) for x, y in shared if not self._is_same(x, y))
        unshared = a.samples.keys() ^ b.samples.keys()
        self._uneven = {(a.samples.get(key) or b.samples[key]).subset for key in unshared}
        self._paired: set[str] = set()  # the ids behind the differences made so far

    def differences(self, pairs: Sequence[tuple[Score, Score]]) -> Iterator[Difference]:
        """All these scores have a value. Those of one tally share their resampling."""
        first, second = self._a, self._b
        by_tallies: dict[tuple[Tally, Tally], list[Difference]] = {}
        for a, b in pairs:
            row = unpaired(self._name, a, b, first.mismatch(a) or second.mismatch(b))
            if row.reason:
                yield replace(row, value_a=None, value_b=None)
            else:
                tallies = first.tallies[key_of(a)], second.tallies[key_of(b)]
                by_tallies.setdefault(tallies, []).append(row)
        for rows in by_tallies.values():
            try:
                ours, theirs, notes = self._match(key_of(rows[0]))
            except EyechartError as reason:
                yield from (replace(row, reason=str(reason)) for row in rows)
                continue
            self._paired.update(sample.id for sample in ours.samples)
            units = {s.unit for s in ours.samples if self._is_read_differently(s.id)}
            tests = compare_tallies(ours, theirs, [row.metric for row in rows], len(units))
            yield from (_filled(row, tests[row.metric], ours.samples, notes) for row in rows)

    def flips(self) -> Iterator[Flip]:
        """The samples behind the differences made so far whose credit differs."""
        before, after = self._a.credits(), self._b.credits()
        ids = {k for k in self._paired & before.keys() & after.keys() if before[k] != after[k]}
        others = {entry.sample.id: entry for entry in self._b.entries(ids)}
        for entry in self._a.entries(ids):
            sample, other = entry.sample, others[entry.sample.id]
            facts = (self._name, sample.subset, sample.id, sample.image, sample.gold)
            said = (entry.prompt, other.prompt, entry.text or "", other.text or "")
            yield Flip(*facts, before[sample.id], after[sample.id], *said)

    def _is_read_differently(self, key: str) -> bool:
        ours, theirs = self._a.readings[key], self._b.readings[key]
        return ours != theirs and any(one != other for one, other in product(ours, theirs))

    def _is_same(self, ours: AnySample, theirs: AnySample) -> bool:
        """An image is known by its bytes where both sides have read it, and else by its name."""
        mine, other = (
            [*map(self._a.digests.get, ours.images)],
            [*map(self._b.digests.get, theirs.images)],
        )
        is_same = mine == other if all(mine + other) else ours.image_stems == theirs.image_stems
        facts = attrgetter("subset", "gold", "group")
        return is_same and facts(ours) == facts(theirs)

    def _match(self, key: Key) -> tuple[Tally, Tally, list[str]]:
        """Both sides' tallies of the same samples, and notes on them. Raises if there are none."""
        ours, theirs = self._a.tallies[key], self._b.tallies[key]
        sources = {sample.subset for tally in (ours, theirs) for sample in tally.samples}
        if conflicts := [one for name in sorted(sources) for one in self._conflicts.get(name, ())]:
            raise EyechartError(
                f"the data differs: {count(len(conflicts), 'id')} on both sides with another "
                f"image, gold or group (first: {conflicts[0]}). Run both on the same data."
            )
        if ours.is_retrieval and sources & self._uneven:
            raise EyechartError(
                "the sides ranked different candidates. Run both with the same data and limit=."
            )
        notes = []
        ids = [{sample.id for sample in tally.samples} for tally in (ours, theirs)]
        if ids[0] != ids[1] or ours.units != theirs.units:
            if not all(key in side for side in self._on_shared):
                raise EyechartError("the sides share too few of its samples to make this score")
            ours, theirs = (side[key] for side in self._on_shared)
            if reason := ours.withheld or theirs.withheld:
                raise EyechartError(f"on the samples that the sides share, {reason}")
            if ours.units != theirs.units:
                raise EyechartError("the sides group its samples into different images")
        if ids[0] != ids[1]:
            left_out = ", ".join(sorted(sources - {sample.subset for sample in ours.samples}))
            notes.append(
                f"both values are of the samples that the sides share: {len(ours.samples):,} of "
                f"A's {len(ids[0]):,} and B's {len(ids[1]):,}{left_out and f'; without {left_out}'}"
            )
        if reworded := [s.id for s in ours.samples if s.query != self._b.samples[s.id].query]:
            notes.append(
                f"{count(len(reworded), 'sample')} with the same image and gold, but not the same "
                f"question or examples (first: {reworded[0]})"
            )
        return ours, theirs, notes

    @cached_property
    def _on_shared(self) -> tuple[dict[Key, Tally], dict[Key, Tally]]:
        """The shared samples are tallied anew: CIDEr's weights and a mean depend on the set."""
        sound = (s for s in self._a.samples.values() if s.subset not in self._conflicts)
        pairs = [(s, self._b.samples[s.id]) for s in sound if s.id in self._b.samples]
        # The smaller draw's weights keep the subsets of a total in proportion.
        shared = [replace(a, weight=max(a.weight, b.weight)) for a, b in pairs]
        renamed = [replace(self._b.samples[s.id], image=s.image, weight=s.weight) for s in shared]
        return self._a.tally(shared), self._b.tally(renamed)


def _filled(
    row: Difference, test: Paired, samples: Sequence[AnySample], notes: Sequence[str]
) -> Difference:
    notes, unit = list(notes), "image" if samples[0].image else "row"
    if test.differing < LEAST_DIFFERING:
        notes.append(f"no interval where the sides differ on fewer than {LEAST_DIFFERING} {unit}s")
    elif test.ci95 is None:
        notes.append(f"no interval: resampling these {unit}s shows no spread, or a part has one")
    if test.p_value is None:
        notes.append(f"no p-value: the metric depends on a single {unit}")
    low, high = test.ci95 or (None, None)
    return replace(
        row,
        value_a=test.first,
        value_b=test.second,
        difference=test.second - test.first,
        ci_low=low,
        ci_high=high,
        p_value=test.p_value,
        n=len(samples),
        images=test.images,
        images_differing=test.differing,
        notes=tuple(notes),
    )

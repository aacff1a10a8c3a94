"""The statistics behind a subset's numbers, and their values with intervals."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from eyechart.core.grouping import grouped
from eyechart.core.records import Crosstab, Direction, Sample, Scale, SignaturePart

Array = NDArray[np.float64]
Reducer = Callable[[Array], Array]  # sums of shape (..., statistics) to values of shape (...)

RESAMPLES = 1000
_MOST_IMAGES_REMEMBERED = 6000  # 48 MB of weights
_RESAMPLES_AT_ONCE = 50


@dataclass(frozen=True)
class Metric:
    name: str
    reduce: Reducer
    better: Direction | None = "higher"
    scale: Scale = "percent"
    is_share_right: bool = False  # of one sample, it says how right that sample is
    bounds: tuple[float, float] | None = (0, 100)  # of its values, for an estimate's interval

    def __call__(self, sums: Array) -> Array:
        return self.reduce(sums)


def by_name(*metrics: Metric) -> dict[str, Metric]:
    return {metric.name: metric for metric in metrics}


def share(
    name: str, part: int, whole: int, better: Direction | None = "higher", is_right: bool = False
) -> Metric:
    """One column's sum over another's, in percent."""
    return Metric(name, lambda s: percent(s[..., part], s[..., whole]), better, "percent", is_right)


@dataclass(frozen=True, eq=False)
class Tally:
    subset: str
    rule: str
    samples: Sequence[Sample[Any, Any]]
    statistics: Array  # a row per sample
    metrics: Mapping[str, Metric]
    headlines: frozenset[str]  # the metrics for which this rule is the headline
    method: SignaturePart | None = None
    notes: Mapping[str, str] = field(default_factory=dict)  # by metric
    withheld: str | None = None  # why these statistics must not become scores
    caveats: tuple[str, ...] = ()  # why its scores do not compare with published ones
    sources: tuple[SignaturePart, ...] = ()  # unlike `method`, they pass on to means
    images: Sequence[str] | None = None  # each row's, if the rows are not the samples'
    stratum: Callable[[str], str] | None = None  # images are resampled within their stratum
    tables: Mapping[str, Crosstab] = field(default_factory=dict)  # by metric
    is_by_weight: bool = False  # its metrics take each row's weight: ranks do not add up
    credit: Reducer | None = None  # how right one row is, in percent, if no metric says so
    is_retrieval: bool = False  # each sample is ranked among all the others of its subset
    marks: Array | None = None  # each sample's own, where rules are told apart by these alone
    repeats: Sequence["Tally"] = ()  # whose mean it is
    guessed: frozenset[str] = frozenset()  # the units in which a larger run would guess anew

    @cached_property
    def units(self) -> list[str]:
        """The images, sorted so that the order of the rows in a file cannot move an interval."""
        return sorted(set(self.images or (sample.unit for sample in self.samples)))

    @cached_property
    def positions(self) -> NDArray[np.int64]:
        """Where each row's image is among the units."""
        position = {name: index for index, name in enumerate(self.units)}
        images = self.images or (sample.unit for sample in self.samples)
        return np.fromiter(map(position.get, images), np.int64)

    @cached_property
    def values(self) -> dict[str, float]:
        whole = np.ones(len(self.statistics)) if self.is_by_weight else self.by_unit().sum(axis=0)
        return {name: float(metric(whole)) for name, metric in self.metrics.items()}

    def by_unit(self) -> Array:
        """The statistics, summed for each image. The weights keep pooled subsets in proportion."""
        sums = np.zeros((len(self.units), self.statistics.shape[1]))
        weights = np.array([1] if self.images else [sample.weight for sample in self.samples])
        np.add.at(sums, self.positions, self.statistics * weights[:, None])
        return sums

    def strata(self) -> list[list[int]]:
        """The positions of each stratum's images."""
        stratum = self.stratum or (lambda name: "")
        return [*grouped((stratum(name), at) for at, name in enumerate(self.units)).values()]


class Estimate(NamedTuple):
    value: float
    ci95: tuple[float, float] | None


def percent(part: Array, whole: Array) -> Array:
    """0/0 counts as 0."""
    ratio: Array = np.divide(part, whole, out=np.zeros(np.shape(part)), where=whole != 0)
    return 100 * ratio


def credits(tally: Tally) -> Array | None:
    """How right each sample is, from 0 to 1. None where right and wrong mean nothing."""
    named = (m for name, m in tally.metrics.items() if m.is_share_right and name in tally.headlines)
    reduce = tally.credit or next(named, None)
    if reduce is None or tally.images is not None or tally.withheld:
        return None
    return np.round(reduce(tally.statistics) / 100, 2)  # AMBER pads its denominators


def credit_by_id(tallies: Sequence[Tally]) -> dict[str, float]:
    by_id: dict[str, float] = {}
    for tally in reversed(tallies):  # a sample's first tally is that of its own subset
        if (found := credits(tally)) is not None:
            by_id.update(zip((s.id for s in tally.samples), found.tolist(), strict=True))
    return by_id


def estimate(tally: Tally) -> dict[str, Estimate]:
    """Each metric, with a percentile bootstrap over images: one image's answers go together."""
    draws = bootstrap(tally, tally.metrics)
    return {n: Estimate(value, percentiles(draws.get(n), 2.5)) for n, value in tally.values.items()}


def bootstrap(tally: Tally, metrics: Collection[str]) -> dict[str, Array]:
    """Each metric in each resample. Tallies of the same images get the same draws."""
    strata = tally.strata()
    # A stratum of one image would add no spread, and the interval would look too tight.
    if not metrics or any(len(rows) < 2 for rows in strata):
        return {}
    if tally.is_by_weight:
        weights = (each[:, tally.positions] for each in _weights(len(tally.units), 0))
        values = np.hstack([[tally.metrics[name](w) for name in metrics] for w in weights])
        return dict(zip(metrics, values, strict=True))
    by_unit = tally.by_unit()
    sums = np.sum([_resample(by_unit[rows], seed) for seed, rows in enumerate(strata)], axis=0)
    return {name: tally.metrics[name](sums) for name in metrics}


def percentiles(resampled: Array | None, tail: float) -> tuple[float, float] | None:
    """A resample in which the metric is undefined, such as one of a single class, is left out."""
    if resampled is None or not len(defined := resampled[~np.isnan(resampled)]):
        return None
    low, high = np.percentile(defined, [tail, 100 - tail])
    return float(low), float(high)


def _resample(per_image: Array, seed: int) -> Array:
    images = len(per_image)
    draw = _remembered_weights if images <= _MOST_IMAGES_REMEMBERED else _weights
    return np.concatenate([weights @ per_image for weights in draw(images, seed)])


@lru_cache(maxsize=2)
def _remembered_weights(images: int, seed: int) -> list[Array]:
    """Hundreds of subsets may share one set of images."""
    return [np.concatenate(list(_weights(images, seed)))]


def _weights(images: int, seed: int) -> Iterator[Array]:
    """How often each resample draws each image."""
    random = np.random.default_rng(seed)
    for _ in range(RESAMPLES // _RESAMPLES_AT_ONCE):
        draws = random.integers(images, size=(_RESAMPLES_AT_ONCE, images))
        yield np.array([np.bincount(draw, minlength=images) for draw in draws], dtype=np.float64)

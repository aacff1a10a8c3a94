"""The difference between two tallies of the same images, with an interval and a p-value."""

import zlib
from collections.abc import Iterator, Sequence
from math import isfinite, sqrt
from typing import NamedTuple

import numpy as np

from eyechart.metrics.tally import Array, Metric, Tally, bootstrap, percentiles

LEVEL = 0.05
PERMUTATIONS = 9999
LEAST_DIFFERING = 6  # even if five images all favour one side, p is 2/32
_MOST_ENUMERATED = 13  # 8,192 ways to swap them
_JACKKNIFE_GROUPS = 200
_NUMBERS_AT_ONCE = 1_000_000
_ROUNDING = 1e-9


class Paired(NamedTuple):
    first: float
    second: float
    ci95: tuple[float, float] | None  # of second - first
    p_value: float | None
    images: int
    differing: int  # the images on which the sides differ in a way that this metric counts


class Jackknife(NamedTuple):
    """What a paired test needs of one score. It is small, and can be stored with the score."""

    subset: str
    metric: str
    rule: str
    samples: int  # the score's checksum
    pseudo_values: tuple[float | None, ...]  # of random groups of images; None where undefined
    checksums: tuple[int, ...]  # of each group's statistics, where those tell the answers apart


def compare_tallies(
    first: Tally, second: Tally, metrics: Sequence[str], answered_differently: int
) -> dict[str, Paired]:
    """`answered_differently` counts images. It serves where the statistics cannot tell."""
    if first.units != second.units:
        raise ValueError("tallies of different images cannot be paired")
    images = len(first.units)
    if _are_interchangeable(first, second, metrics):
        tests = _by_swapping(first, second, metrics)
    else:
        differing = min(answered_differently, images)
        tests = {
            name: (
                p_values_against(jackknife(first, name), [jackknife(second, name)])[0],
                differing,
            )
            for name in metrics
        }
    enough = [name for name in metrics if tests[name][1] >= LEAST_DIFFERING]
    ours, theirs = bootstrap(first, enough), bootstrap(second, enough)

    paired = {}
    for name, (p_value, differing) in tests.items():
        interval = _interval(theirs[name] - ours[name], first, differing) if name in ours else None
        if p_value is not None:
            # No test of k pairs can say less than this, whatever its random draws gave.
            p_value = min(1.0, max(p_value, 2.0 ** (1 - differing)))
            if interval and p_value >= LEVEL:
                # Of the two, the test is the exact one. The interval must not claim more.
                interval = (min(interval[0], 0.0), max(interval[1], 0.0))
        values = first.values[name], second.values[name]
        paired[name] = Paired(*values, interval, p_value, images, differing)
    return paired


def widest_interval(test: Paired, tally: Tally, metric: str) -> tuple[float, float] | None:
    """For a mean, where resampling shows too little spread. Clopper and Pearson bound how many
    images may be unlike the rest, and each of those may go from all wrong to all right, or back."""
    from scipy.special import betaincinv

    own = tally.metrics[metric]
    if not (own.bounds and (own.is_share_right or own.scale == "points" or metric == "f1")):
        return None
    sizes = [*map(len, tally.strata())]
    images = len(sizes) * min(sizes)  # in a mean of parts, the smallest one's images weigh most
    # Where resampling was possible and showed no spread, all images changed alike.
    unlike = 0 if test.differing >= LEAST_DIFFERING and min(sizes) > 1 else test.differing
    share = float(betaincinv(unlike + 1, images - unlike, 1 - LEVEL / 2)) if unlike < images else 1
    change, span = test.second - test.first, own.bounds[1] - own.bounds[0]
    low, high = change - share * (span + change), change + share * (span - change)
    return (low, high) if (test.p_value or 1) < LEVEL else (min(low, 0.0), max(high, 0.0))


def _interval(resampled: Array, tally: Tally, differing: int) -> tuple[float, float] | None:
    """Hesterberg's expanded percentiles: plain ones are too narrow for a few images. The spread is
    learnt from those that differ, so they give Student's t its degrees of freedom."""
    from scipy.special import ndtr, stdtrit

    images, student = len(tally.units), stdtrit(differing - 1, 1 - LEVEL / 2)
    tail = 100 * ndtr(-student * sqrt(images / (images - len(tally.strata()))))
    ends = percentiles(resampled, tail)
    return ends if ends and ends[1] - ends[0] >= _ROUNDING else None


def _are_interchangeable(first: Tally, second: Tally, metrics: Sequence[str]) -> bool:
    """Whether one side's rows mean the same to the other. Not so with other repeats of a judge."""
    if first.is_by_weight or first.statistics.shape[1] != second.statistics.shape[1]:
        return False
    totals = np.stack([first.statistics.sum(axis=0), second.statistics.sum(axis=0)])
    return first.metrics.keys() == second.metrics.keys() and all(
        np.allclose(first.metrics[name](totals), second.metrics[name](totals)) for name in metrics
    )


def _by_swapping(
    first: Tally, second: Tally, metrics: Sequence[str]
) -> dict[str, tuple[float | None, int]]:
    """A permutation test: were the sides alike, each image's answers might be the other side's.
    Gives each metric's p-value and its number of differing images."""
    ours, theirs = first.by_unit(), second.by_unit()
    before, after, images = ours.sum(axis=0), theirs.sum(axis=0), len(ours)
    differs = (np.abs(theirs - ours) > _ROUNDING).any(axis=1)
    ours, theirs = ours[differs], theirs[differs]
    if not len(change := theirs - ours):
        return dict.fromkeys(metrics, (1.0, 0))
    moved = np.concatenate([swaps @ change for swaps in _swaps(len(change))])
    # Rounding noise must not leave a count below 0, or above it where a metric asks for 0/0.
    swapped = [np.where(np.abs(s) < _ROUNDING, 0, s) for s in (before + moved, after - moved)]
    # Each image weighed as much as all together, so that a metric that rounds notices it.
    stressed = [before + after + images * rows for rows in (ours, theirs)]

    def test(metric: Metric) -> tuple[float | None, int]:
        differing = int((np.abs(metric(stressed[1]) - metric(stressed[0])) > _ROUNDING).sum())
        return _share_as_far(metric(swapped[1]) - metric(swapped[0])), differing

    return {name: test(first.metrics[name]) for name in metrics}


def jackknife(tally: Tally, metric: str, score_checksum: int = 0) -> Jackknife:
    """Each pseudo-value stands for one group's own share of the score."""
    groups, reduce = min(len(tally.units), _JACKKNIFE_GROUPS), tally.metrics[metric]
    group_of = (np.random.default_rng(0).permutation(len(tally.units)) % groups)[tally.positions]
    if tally.is_by_weight:
        without, checksums = np.array([reduce(1.0 * (group_of != n)) for n in range(groups)]), []
    else:
        np.add.at(sums := np.zeros((groups, tally.statistics.shape[1])), group_of, tally.statistics)
        rest = sums.sum(axis=0) - sums
        without = reduce(np.where(np.abs(rest) < _ROUNDING, 0, rest))
        checksums = [zlib.crc32(row.tobytes()) for row in sums.round(6)]
    pseudo = groups * tally.values[metric] - (groups - 1) * without
    values = tuple(value if isfinite(value) else None for value in pseudo.tolist())
    return Jackknife(tally.subset, metric, tally.rule, score_checksum, values, tuple(checksums))


def p_values_against(first: Jackknife, others: Sequence[Jackknife]) -> list[float | None]:
    """Permutes the signs of the pseudo-values' differences. Unlike swapping, this needs no rows
    that can change sides, and its cost does not grow with the images."""
    ours = np.array(first.pseudo_values, float)
    signs = np.concatenate([1 - 2 * swaps for swaps in _swaps(len(ours))])

    def p_value(other: Jackknife) -> float | None:
        theirs = np.array(other.pseudo_values, float)
        if len(ours) != len(theirs) or np.isnan(theirs - ours).any():
            return None
        # No test of k differing groups can say less than 2 in 2 ** k.
        alike = sum(a == b for a, b in zip(first.checksums, other.checksums, strict=False))
        return min(1.0, max(_share_as_far(signs @ (theirs - ours)), 2.0 ** (1 + alike - len(ours))))

    return list(map(p_value, others))


def _swaps(pairs: int) -> Iterator[Array]:
    """Rows of 0 and 1: every one if they are few, else seeded draws. The first swaps nothing."""
    if pairs <= _MOST_ENUMERATED:
        yield ((np.arange(2**pairs)[:, None] >> np.arange(pairs)) & 1).astype(np.float64)
        return
    yield np.zeros((1, pairs))
    random, step = np.random.default_rng(0), max(1, _NUMBERS_AT_ONCE // pairs)
    for start in range(0, PERMUTATIONS, step):
        size = (min(step, PERMUTATIONS - start), (pairs + 7) // 8)
        bits = np.unpackbits(random.integers(256, size=size, dtype=np.uint8), axis=1, count=pairs)
        yield bits.astype(np.float64)


def _share_as_far(differences: Array) -> float:
    """Two-sided. The first is the one observed, and counts itself, so the share is never 0."""
    return float(np.mean(~(np.abs(differences) < abs(differences[0]) - _ROUNDING)))

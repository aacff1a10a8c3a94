"""Whether one audited model's lead over another holds under every wording and order."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

from eyechart.core.console import count
from eyechart.results.audit.latest import audits_of
from eyechart.results.comparison.pairing import key_of
from eyechart.results.parts import data_among
from eyechart.results.run_scores import RunScores
from eyechart.store.audits import Finding

_NOUNS = {"wording": "other wording", "option_order": "other order"}
_UNLIKE = "The two audits cannot be compared. Repeat both with the same data and keys."


@dataclass(frozen=True)
class Lead:
    benchmark: str
    subset: str
    check: str
    metric: str
    summary: str = _UNLIKE
    least: float | None = None  # of B less A, under the check's variations
    greatest: float | None = None
    holds: bool | None = None  # None if there is no lead, or nothing to compare


def leads(first: RunScores, second: RunScores) -> Iterator[Lead]:
    for a, b in product(audits_of([first]), audits_of([second])):
        is_alike = [run.variation for run in a.runs] == [run.variation for run in b.runs]
        for x, y in product(a.made, b.made) if a.check == b.check in _NOUNS else ():
            if key_of(ours := x.baseline) == key_of(theirs := y.baseline):
                row = Lead(first.benchmark, ours.subset, a.check, ours.metric)
                is_paired = is_alike and ours.signed("data") == data_among([ours])(theirs)
                yield _compared(row, x, y) if is_paired and x.values and y.values else row


def _compared(row: Lead, a: Finding, b: Finding) -> Lead:
    pairs = zip((a.baseline.value, *a.values), (b.baseline.value, *b.values), strict=True)
    lead, *gaps = (round((theirs or 0) - (ours or 0), 9) for ours, theirs in pairs)
    lost, others = sum(gap * lead <= 0 for gap in gaps), count(len(gaps), _NOUNS[row.check])
    side = "B" if (lead > 0) == (a.baseline.better != "lower") else "A"
    verdict = f"is lost in {lost}" if lost else f"holds in {len(gaps)}"
    start = f"{side}'s lead in {row.metric} {verdict} of {others}" if lead else "Neither leads"
    summary = (
        f"{start}. On {count(a.baseline.n, 'sample')} B - A is {lead:+z.2f}, and then from "
        f"{min(gaps):+z.2f} to {max(gaps):+z.2f}. This goes by sign, and tests no significance."
    )
    holds = not lost if lead else None
    return replace(row, summary=summary, least=min(gaps), greatest=max(gaps), holds=holds)

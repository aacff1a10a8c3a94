"""An audit as a table and in plain sentences, for the terminal and the report."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import urlencode

from eyechart.core.console import count, first_few, printable
from eyechart.core.grouping import grouped
from eyechart.metrics.main_score import main_subsets
from eyechart.results.terminal import interval_cell, number_cell, print_table
from eyechart.store.audits import Audit, Finding

HEADERS = "check,subset,metric,n,plain,value,difference,95% interval,chance"
# How each check asks, and what it means if the score then falls.
_PHRASES = {
    "blind": ("without the images", "the model needs the images"),
    "other_image": ("with other samples' images", "the model reads the image that it is shown"),
    "option_order": ("over all rotations of the options", "their given order flatters the model"),
    "wording": ("over the other wordings", "the benchmark's wording flatters the model"),
}


def table_rows(audit: Audit) -> Iterator[list[str]]:
    for row in audit.made:
        score = row.baseline
        values = number_cell(score.value), number_cell(row.value)
        change = number_cell(row.difference, "+z.2f"), interval_cell(*row.ci95 or (None, None))
        names = audit.check, score.subset, score.metric, f"{score.n:,}"
        yield [*names, *values, *change, number_cell(row.chance)]


def sentences(audit: Audit) -> Iterator[str]:
    """About the widest subsets, since the table has all."""
    widest = main_subsets(row.baseline for row in audit.made)
    yield from (" ".join(_meaning(audit, r)) for r in audit.made if r.baseline.subset in widest)
    if left_out := [row for row in audit.findings if row not in audit.made]:
        subsets = first_few([row.baseline.subset for row in left_out])
        yield f"Left out{f' of {subsets}' if audit.made else ''}: {left_out[0].reason}."


def _meaning(audit: Audit, row: Finding) -> Iterator[str]:
    score, (asked, if_worse) = row.baseline, _PHRASES[audit.check]
    if score.value is None or row.value is None:
        yield f"There is no value on {score.subset}: {row.reason}"
        return
    change = f"goes from {score.value:.2f} to {row.value:.2f}"
    yield f"On {score.subset}, {score.metric} {change} {asked}."
    if not row.ci95:
        yield "These samples give no interval, so a difference may be chance."
    elif row.ci95[0] <= 0 <= row.ci95[1]:
        yield f"These samples do not show that {if_worse}."
    else:
        is_worse = (row.value > score.value) == (score.better == "lower")
        yield f"So {if_worse}." if is_worse else "So the model does better that way."
    if row.ci95 and row.is_bound:
        yield "The interval is a cautious bound, since resampling these images gives none."
    if audit.check == "wording":
        low, *_, high = sorted([score.value, *row.values])
        yield f"Over all {len(row.values) + 1} wordings it ranges from {low:.2f} to {high:.2f}."
    elif audit.check == "option_order":
        letters = ", ".join(f"{name} {share:.0f}%" for name, share in sorted(row.letters.items()))
        yield f"{row.always_right:.2f}% of the questions are right in every order."
        yield f"Its answers are {letters or 'never a letter'}."
    elif row.chance is not None:
        yield f"Guessing gives {row.chance:.2f}."
    if row.unchanged:
        yield f"The check could not change {count(row.unchanged, 'question', of=score.n)}."


def print_audits(audits: Iterable[Audit], report: Path | None) -> None:
    for label, own in grouped((audit.plain.label, audit) for audit in audits).items():
        print(printable(f"\nAudit of {label}\n"))
        if rows := [row for audit in own for row in table_rows(audit)]:
            print_table(HEADERS.split(","), rows, labels=3)
        lines = (f"\n{audit.check}: {text}" for audit in own for text in sentences(audit))
        print(printable("".join(lines)))
        if report and rows:
            place = urlencode({"view": "audit", "benchmark": own[0].plain.benchmark})
            print(f"The samples that changed: {report.absolute().as_uri()}#{place}")

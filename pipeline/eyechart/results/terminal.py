"""The result table in the terminal."""

import sys
from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from eyechart.core.console import count, first_few, printable
from eyechart.core.grouping import grouped, grouped_once
from eyechart.core.records import Score
from eyechart.metrics.main_score import main_scores, main_subsets
from eyechart.results.run_scores import RunScores


def print_table(headers: Sequence[str], rows: Sequence[Sequence[str | Text]], labels: int) -> None:
    """The first `labels` columns hold text, and the others numbers."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, header in enumerate(headers):
        table.add_column(Text(header), justify="left" if index < labels else "right")
    for row in rows:
        table.add_row(*(Text(printable(cell)) if isinstance(cell, str) else cell for cell in row))
    # As wide as it needs: in a narrow terminal rich would cut digits off.
    Console(width=1000, file=sys.stdout).print(table)


def number_cell(value: float | None, form: str = ".2f") -> str:
    return "-" if value is None else format(value, form)


def interval_cell(low: float | None, high: float | None) -> str:
    return "-" if low is None else f"[{low:+z.2f}, {high:+z.2f}]"


def print_scores(results: Sequence[RunScores]) -> None:
    """The headlines and warnings come last, where a long table cannot push them off the screen."""
    for result in results:
        _print_every_score(result)
    for result in results:
        _print_headlines(result)
        _print_counts(result)
        _print_warnings(result)
    sys.stdout.flush()


def _print_every_score(result: RunScores) -> None:
    scores, gaps = result.scores, result.gaps
    metrics = list(dict.fromkeys(score.metric for score in scores))
    rows: list[list[str | Text]] = []
    for labels, line in grouped(((s.subset, s.rule), s) for s in scores).items():
        sizes = " / ".join(dict.fromkeys(f"{score.n:,}" for score in line))
        cells = {score.metric: _cell(score) for score in line}
        rows.append([*labels, sizes, *(cells.get(metric, "") for metric in metrics)])
        if apart := ", ".join(score.metric for score in line if score in gaps):
            rows[-1].append(f"! the careful rule is outside the interval of {apart}")
        intervals = {score.metric: score.ci95 for score in line if score.estimate and score.ci95}
        if ends := {name: f"{low:.1f} to {high:.1f}" for name, (low, high) in intervals.items()}:
            rows.append(["", "95% interval", "", *(ends.get(metric, "") for metric in metrics)])
    print(f"\n{printable(result.run.label)}\n")
    print_table(["subset", "rule", "n", *metrics], rows, labels=2)
    print()
    for subset, table in ((score.subset, score.table) for score in scores if score.table):
        lines = zip(table.rows, table.counts, strict=True)
        rows = [[name, *(f"{number:,}" for number in counts)] for name, counts in lines]
        print_table([f"{subset}: {table.corner}", *table.columns], rows, labels=1)
        print()


def _print_headlines(result: RunScores) -> None:
    scores = main_scores(result.benchmark, result.scores)
    for score in (scores[subset] for subset in main_subsets(scores.values())):
        if score.value is not None:
            text = f"{result.run.label}, {score.subset}: {score.metric} {_cell(score)}"
            ends = (
                f", 95% interval {score.ci95[0]:.2f} to {score.ci95[1]:.2f}" if score.ci95 else ""
            )
            print(printable(f"{text} ({score.rule} rule{ends})"))


def _print_counts(result: RunScores) -> None:
    if not (rows := result.counts.values()):  # an average of other runs
        return
    each = ((r.scored, r.malformed, r.failed, r.cut_off, r.rules_differ or 0) for r in rows)
    scored, malformed, failed, cut_off, differ = map(sum, zip(*each, strict=True))
    disputed = f"; the rules differ on {differ:,}" if differ else ""
    print(
        f"{count(scored + malformed + failed, 'sample')}: {scored:,} scored, {malformed:,} "
        f"malformed, {failed:,} failed; {cut_off:,} cut off{disputed}"
    )


def _print_warnings(result: RunScores) -> None:
    scores = result.scores
    remarks = [(s.subset, f"no score: {s.reason}") for s in scores if s.reason]
    remarks += result.warnings
    headlines = grouped((s.subset, s.notes) for s in scores if s.headline)
    for score in scores:  # another rule's note must not seem to be about the headline
        shown = set().union(*headlines.get(score.subset, [score.notes]))
        rule = f" ({score.rule} rule)"
        remarks += [(score.subset, note + rule * (note not in shown)) for note in score.notes]
    for remark, subsets in grouped_once((text, subset) for subset, text in remarks).items():
        print(printable(f"! {first_few(subsets)}: {remark}"))


def _cell(score: Score) -> Text:
    if score.value is None:
        return Text("-")
    spread = "" if score.spread is None else f" ± {score.spread:.2f}"
    text = f"{'≈' * score.estimate}{score.value:.2f}{spread}"
    return Text(text, style="bold" if score.headline else "")

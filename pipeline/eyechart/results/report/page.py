"""`report.html`: one file that holds its data, images and code, and may use no network."""

import base64
import hashlib
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import asdict
from functools import cache
from pathlib import Path

from jinja2 import StrictUndefined, Template

from eyechart.core.grouping import grouped
from eyechart.core.records import IMAGE_ENDING, Score
from eyechart.results.parts import data_among
from eyechart.results.report.audits import audits_data
from eyechart.results.report.browser import SampleBrowser
from eyechart.results.report.charts import charts, sweeps
from eyechart.results.report.leaderboard import leaderboard
from eyechart.results.report.page_data import PageData, as_json, fields
from eyechart.results.report.published import published_beside
from eyechart.results.report.sample_cards import MARKS
from eyechart.results.report.warnings import Warnings
from eyechart.results.run_scores import RunScores, judge_of

_SCRIPTS = (
    "elements study store plots charts warnings overview scores cards search audit samples main"
)
_GAP = "<gap>"


def render_page(
    models: Collection[str],
    benchmarks: Iterable[bytes],
    thinned: list[str],
    blocks: Iterable[bytes],
) -> Iterator[bytes]:
    """From each benchmark's JSON, the names of those with thinned samples, and blocks as HTML."""
    names = sorted(models, key=naturally)
    data = {"models": names, "sweeps": [*sweeps(names).items()], "marks": MARKS, "thinned": thinned}
    data["image_ending"] = IMAGE_ENDING.pattern.removesuffix("$")
    start, middle, end = _frame()
    yield from (start, as_json(data)[:-1], b',"benchmarks":[%b]}' % b",".join(benchmarks), middle)
    yield from blocks
    yield end


def benchmark_json(
    own: Sequence[RunScores], tasks: Sequence[RunScores], browser: SampleBrowser
) -> bytes:
    """`tasks` has the runs behind any averages among the results."""
    scores, name = [score for result in own for score in result.scores], own[0].benchmark
    phrases: dict[object, int] = {}
    data_of = data_among(scores)
    data = fields(
        name=name,
        runs=[_run_data(result, Warnings(result, tasks), phrases, data_of) for result in own],
        phrases=list(map(str, phrases)),
        lower_is_better=sorted({score.metric for score in scores if score.better == "lower"}),
        leaderboard=list(leaderboard(own)),
        published=published_beside(name, scores),
        charts=charts(own, browser.runs),
        browser=browser.data,
        audits=list(audits_data(own, browser)),
    )
    return as_json(data)


def naturally(name: str) -> list[str]:
    """checkpoint-500 comes before checkpoint-1000."""
    return [re.sub(r"\d+", lambda number: number[0].zfill(20), name), name]


def _run_data(
    result: RunScores,
    warnings: Warnings,
    phrases: dict[object, int],
    data_of: Callable[[Score], Iterable[object]],
) -> PageData:
    """A line holds the scores that were made in one way. Most texts recur, so each is given as its
    number among the benchmark's phrases."""

    def numbers(*texts: object) -> list[int]:
        return [phrases.setdefault(text, len(phrases)) for text in texts]

    alike = grouped(((s.subset, s.rule, s.signature, s.notes, s.reason), s) for s in result.scores)
    lines = [
        fields(
            subset=first.subset,
            rule=first.rule,
            signature=numbers(*first.parts),
            basis=numbers(*data_of(first), *judge_of(first)),
            comparable=first.comparable,
            partial=any(caveat.kind != "protocol" for caveat in first.caveats) or None,
            estimate=first.estimate or None,
            parts=len(first.made_from) if first.made_from[1:] else None,
            notes=numbers(*first.notes),
            reason=numbers(first.reason)[0] if first.reason else None,
            warning=warnings.about(first),
            cells=list(map(_cell, (first, *others))),
        )
        for first, *others in alike.values()
    ]
    counts = [fields(**asdict(row) | {"warnings": None}) for row in result.counts.values()]
    names = fields(model=result.model, label=result.run.label)
    return names | fields(lines=lines, counts=counts, warnings=warnings.listed)


def _cell(score: Score) -> tuple[object, ...]:
    """Numbers are rounded here, as in the terminal: JavaScript takes 3.125 up, and Python down."""
    value = None if score.value is None else round(score.value, 2)
    interval = score.ci95 and [round(end, 1) for end in score.ci95]
    spread = () if score.spread is None else (round(score.spread, 2),)
    return score.metric, value, interval, int(score.headline), score.n, *spread


@cache
def _frame() -> list[bytes]:
    """The page around its data and its blocks. Its policy admits this code and style alone."""

    def read(name: str) -> str:
        return Path(__file__).with_name(name).read_text(encoding="utf-8")

    def source(text: str) -> str:
        return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"

    script, style = "\n".join(read(f"{name}.js") for name in _SCRIPTS.split()), read("report.css")
    template = Template(read("report.html.jinja"), undefined=StrictUndefined)
    page: str = template.render(script=script, style=style, source=source, gap=_GAP)
    return page.encode().split(_GAP.encode())

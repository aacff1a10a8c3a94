"""One benchmark's share of `results.json` and of the page. The study's cache keeps it, so that a
job makes only the sections of its own benchmarks."""

import json
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from eyechart.core.digests import digest, digest_of_code
from eyechart.core.grouping import grouped
from eyechart.core.records import Score, codec
from eyechart.results.averages import SUITE, TASKS
from eyechart.results.report.browser import SampleBrowser
from eyechart.results.report.cache import read_cached, stamps_of, write_cached
from eyechart.results.report.page import benchmark_json, naturally, render_page
from eyechart.results.run_scores import RunScores, gather, suite_averages
from eyechart.store.runs import Run
from eyechart.store.study import Study

MOST_ANSWERS, MOST_TEXT_BYTES = 1_000_000, 80_000_000  # beyond either, benchmarks are thinned
IMAGE_BYTES = 16_000_000  # of all thumbnails
_IMAGE_BYTES_OF_ONE = 3_000_000
_SLACK = 1.5  # a share shrinks with each new benchmark, which must not outdate every section
_INTERNAL = {"parts", "caveats", "checksum"}  # results.json has the signature and the notes
_as_json = json.JSONEncoder(allow_nan=False, check_circular=False).encode


class Section(NamedTuple):
    name: str
    models: list[str]
    warnings: list[str]  # about runs that are left out
    spent: int  # of its share of IMAGE_BYTES
    answers: int
    rows: bytes  # of results.json
    page: bytes
    thumbnails: bytes  # these three are blocks, a line for each
    whole: bytes
    thinned: bytes

    def packed(self) -> bytes:
        return b"\0".join([json.dumps(self[:5]).encode(), *self[5:]])

    @classmethod
    def unpacked(cls, data: bytes) -> "Section":
        head, *texts = data.split(b"\0")
        return cls._make([*json.loads(head), *texts])


def page_of(made: Sequence[Section]) -> Iterator[bytes]:
    """The smallest benchmarks have all their samples, as far as the limits allow."""
    answers, size, thinned, blocks = 0, 0, [], []
    for each in sorted(made, key=lambda each: (each.answers, each.name)):
        if answers + each.answers > MOST_ANSWERS or size + len(each.whole) > MOST_TEXT_BYTES:
            thinned.append(each.name)
        else:
            answers, size = answers + each.answers, size + len(each.whole)
        texts = each.thinned if each.name in thinned else each.whole
        blocks += [*each.thumbnails.splitlines(True), *texts.splitlines(True)]
    pages = (each.page for each in sorted(made, key=lambda each: each.name))
    models = {model for each in made for model in each.models}
    return render_page(models, pages, thinned, dict.fromkeys(blocks))


def sections(study: Study, runs: Sequence[Run], anew: Collection[str] | None) -> Iterator[Section]:
    """`anew` names those to make even if no run has changed, as an image may have; None is all."""
    groups = grouped((run.benchmark, run) for run in sorted(runs, key=lambda run: run.benchmark))
    share = min(IMAGE_BYTES // max(len(groups), 1), _IMAGE_BYTES_OF_ONE)
    if tasks := [run for run in runs if run.benchmark in TASKS]:
        groups[SUITE] = groups.pop(SUITE, []) + tasks
    for name, own in groups.items():
        file, state = study.root / "cache" / "sections" / digest(name)[:24], _state(study, own)
        stored = None if anew is None or name in anew else read_cached(file, state)
        if not stored or (section := Section.unpacked(stored)).spent > _SLACK * share:
            section = _make(study, name, own, share)
            write_cached(file, state, section.packed())
        yield section


def _state(study: Study, runs: Sequence[Run]) -> str:
    """All that a section's numbers come from: the code, the records and their artifacts' files."""
    keys = {pair for run in runs if run.scored for pair in run.scored.artifacts.items()}
    return digest([digest_of_code(), repr(runs), stamps_of(study, keys)])


def _make(study: Study, name: str, runs: Sequence[Run], share: int) -> Section:
    warnings: list[str] = []
    everything = gather(study, runs, warnings.append)
    own = [result for result in everything if result.benchmark == name]
    own += suite_averages(everything) if name == SUITE else []
    rows = ",\n".join(row for result in own for row in _rows(result)).encode()
    own.sort(key=lambda result: naturally(result.model))
    browser = SampleBrowser(own, share)
    page = benchmark_json(own, everything, browser) if own else b""
    counts = (row for run in browser.runs for row in run.result.counts.values())
    answers = sum(row.scored + row.malformed + row.failed for row in counts)
    models, spent = sorted({result.model for result in own}), min(share, browser.thumbnails.size)
    blocks = (each.as_html() for each in (browser.thumbnails, browser.whole, browser.thinned))
    return Section(name, models, warnings, spent, answers, rows, page, *blocks)


def _rows(result: RunScores) -> Iterator[str]:
    """A line for each: indenting would take the slow encoder, and most of a report's time."""
    names = {"model": result.model, "benchmark": result.benchmark}
    dump = codec(Score).serializer.to_python
    for score in result.scores:
        yield _as_json(names | dump(score, mode="json", exclude_defaults=True, exclude=_INTERNAL))

"""Packs a run's samples and answers for the page. The study's cache keeps the result, so that a
new model does not have all the others' answers read again."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from eyechart.benchmarks import build_benchmark
from eyechart.benchmarks.base import AnySample, Benchmark
from eyechart.core.digests import digest, digest_of_code
from eyechart.core.errors import EyechartError
from eyechart.core.records import Parsed, codec
from eyechart.results.report.cache import cached, stamps_of
from eyechart.results.report.columns import Columns, as_cell, draw, pack
from eyechart.results.report.sample_cards import MARKS, Answer, Candidates, sample_row
from eyechart.results.run_scores import RunScores
from eyechart.results.transcript import Entry, count_repeats, transcript
from eyechart.store.artifacts import DISTINCT_ROWS

THRESHOLDS = tuple(step / 20 for step in range(1, 20))  # of IoU
MOST_PICTURED = 400  # samples of a benchmark
_Wish = tuple[tuple[str, ...], tuple[str, ...]]  # a sample's own images, and the retrieved ones


class _Unknown(Benchmark):
    """Stands in for a benchmark that this release cannot build, and shows its samples plainly."""

    sample_type: ClassVar[Any] = AnySample
    parsed_type: ClassVar[Any] = Parsed[Any]


@dataclass(frozen=True)
class Answers:
    columns: Columns
    curves: dict[str, list[float]]  # by subset: the percentage of boxes that reach each threshold
    has_credits: bool  # an old study has none
    pictured: list[list[_Wish]]  # the samples to show with images: some of each mark, and the worst


class Scan:
    """`known` has what the runs before have read of the cache: many share their questions."""

    def __init__(self, result: RunScores, known: dict[str, Any]) -> None:
        self.result, self._known, self.data = result, known, result.scored.artifacts["load"]
        packer = _Packer(result)  # not kept: it holds all the samples
        # What a model was asked elsewhere is not known.
        asked = ("load",) if result.run.answers else ("load", "prompt")
        self.questions: Columns = self._remembered(Columns, asked, packer.questions)
        stages = ("load", "generate", "parse", "score")
        self.answers: Answers = self._remembered(Answers, stages, packer.answers)

    def _remembered(self, kind: Any, stages: Sequence[str], make: Callable[..., Any]) -> Any:
        """While no file's stamp changes, the digests that `make` has checked still hold."""
        study, scored = self.result.study, self.result.scored
        artifacts = {stage: scored.artifacts[stage] for stage in stages}
        if (name := digest([artifacts, scored.settings])[:24]) not in self._known:
            state = digest([digest_of_code(), stamps_of(study, artifacts.items())])
            file = study.root / "cache" / "report" / name
            data = cached(file, state, lambda: codec(kind).dump_json(make(artifacts)))
            self._known[name] = codec(kind).validate_json(data)
        return self._known[name]


@dataclass
class _Packer:
    result: RunScores

    @cached_property
    def _benchmark(self) -> Benchmark:
        with suppress(EyechartError):
            return build_benchmark(self.result.benchmark, self.result.scored.settings)
        return _Unknown(name=self.result.benchmark, max_new_tokens=1)

    @cached_property
    def _samples(self) -> list[AnySample]:
        return self.result.artifact("load").rows("samples", self._benchmark.sample_type)

    @cached_property
    def _draws(self) -> list[float]:
        return [draw(each.id) for each in self._samples]

    @cached_property
    def _candidates(self) -> Candidates:
        is_retrieval = self._benchmark.describe(self._samples[0]).relevant
        return {each.id: each for each in self._samples} if is_retrieval else {}

    def _entries(self, artifacts: dict[str, str], repeat: int = 0) -> Iterator[Entry]:
        study, kind = self.result.study, self._benchmark.parsed_type
        return transcript(study, artifacts, repeat, self._samples, kind)

    def questions(self, artifacts: dict[str, str]) -> Columns:
        candidates, describe = self._candidates, self._benchmark.describe

        def row(entry: Entry) -> Sequence[str]:
            card = sample_row(sample := entry.sample, describe(sample), candidates)
            return sample.subset, *card, as_cell(entry.prompt or "")

        names = ("subsets", "samples", "sample_details", "prompts")
        return pack(names, map(row, self._entries(artifacts)), self._draws)

    def answers(self, artifacts: dict[str, str]) -> Answers:
        scored, candidates = self.result.artifact("score"), self._candidates
        is_old = "disputes" not in scored.manifest.tables  # they show only in its readings
        disputed = {n for each in scored.repeats if not is_old for n in each.each("disputes", int)}
        repeats = range(count_repeats(self.result.study, artifacts))
        overlaps: dict[str, list[float | None]] = defaultdict(list)
        codes: list[int] = []  # each sample's merit and marks
        retrieved: list[tuple[str, ...]] = []
        seen: dict[object, Answer] = {}
        # The default description of a reading is the same whatever the sample.
        is_plain = type(self._benchmark).describe_reading is Benchmark.describe_reading

        def row(entries: Sequence[Entry]) -> Sequence[str]:
            # Equal rows are one object, which its answer keeps alive.
            key = tuple([(id(each.outcome), id(each.parsed), each.credit) for each in entries])
            if (answer := seen.get(key)) is None:
                answer = Answer(self._benchmark, entries, candidates)
                seen[key] = answer
                if not is_plain or len(seen) > DISTINCT_ROWS:
                    seen.clear()
            in_readings = is_old and any(e.parsed and e.parsed.is_disputed for e in entries)
            is_answered = answer.marks != MARKS["failed"]
            is_disputed = is_answered and (in_readings or len(codes) in disputed)
            codes.append(answer.merit << 8 | answer.marks | MARKS["rules_disagree"] * is_disputed)
            retrieved.append(answer.retrieved)
            overlaps[entries[0].sample.subset] += answer.overlaps
            return str(codes[-1]), *answer.row

        entries = zip(*(self._entries(artifacts, repeat) for repeat in repeats), strict=True)
        columns = pack(("marks", "answers", "answer_details"), map(row, entries), self._draws)
        curves = {
            subset: [100 * float(np.mean(values >= least)) for least in THRESHOLDS]
            for subset, own in overlaps.items()
            if not np.isnan(values := np.array(own, float)).all()
        }
        pictured = self._pictured(np.array(codes), retrieved)
        return Answers(columns, curves, "credits" in scored.manifest.tables, pictured)

    def _pictured(self, codes: Any, retrieved: Sequence[tuple[str, ...]]) -> list[list[_Wish]]:
        samples, order = self._samples, np.argsort(self._draws, kind="stable")
        order = order[[bool(samples[at].image or retrieved[at]) for at in order.tolist()]]
        worst = order[np.argsort(codes[order] >> 8, kind="stable")]
        marked = (order[codes[order] & bit > 0] for name, bit in MARKS.items() if name != "right")
        queues = (each[:MOST_PICTURED] for each in (order, worst, *marked))
        return [[(samples[at].images, retrieved[at]) for at in each] for each in queues]

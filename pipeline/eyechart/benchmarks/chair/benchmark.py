"""CHAIR, with recall and length beside it, since an answer that names nothing never fails."""

from collections.abc import Iterator, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from eyechart.benchmarks.base import AnySample, Readings
from eyechart.benchmarks.captioning.describing import Describing
from eyechart.benchmarks.chair.files import Gold, load_chair
from eyechart.benchmarks.chair.mentions import RULES, Mentions, Vocabulary
from eyechart.benchmarks.data import Data, Source
from eyechart.benchmarks.kinds.benchmark import Samples
from eyechart.benchmarks.views import Fact, ReadingView, SampleView, mentions_reading
from eyechart.core.console import count
from eyechart.core.digests import digest, short
from eyechart.core.records import Output, Parsed, Sample
from eyechart.metrics.tally import Metric, Tally, by_name, share

_ANSWERS, _FLAWED, _MENTIONS, _HALLUCINATED, _PRESENT, _FOUND, _LENGTH = range(7)
_METRICS = by_name(
    share("chair_s", _FLAWED, _ANSWERS, "lower"),
    share("chair_i", _HALLUCINATED, _MENTIONS, "lower"),
    share("recall", _FOUND, _PRESENT),
    Metric("length", lambda s: s[..., _LENGTH] / s[..., _ANSWERS], None, "points", bounds=None),
)
_MOST_SILENT = 0.1


class Chair(Describing):
    sample_type: ClassVar[Any] = Sample[str, Gold]
    parsed_type: ClassVar[Any] = Parsed[Mentions]
    rules: ClassVar[Mapping[str, int]] = RULES
    tools: ClassVar[tuple[str, ...]] = ("nltk",)

    image_ids: str | None = None
    from_data: Vocabulary = Vocabulary()

    def load(self, source: Source) -> Data[str, Gold]:
        return load_chair(
            self.name, source, Path(self.image_ids).expanduser() if self.image_ids else None
        )

    @property
    def parser_settings(self) -> dict[str, str]:
        return {"vocabulary": short(digest(self.from_data.model_dump())), "nltk": version("nltk")}

    def parse(self, query: str, output: Output) -> dict[str, Mentions]:
        return self.from_data.mentions(output.plain_text)

    def tally(self, samples: Samples, readings: Readings) -> Iterator[Tally]:
        for rule in RULES:
            rows = np.array(
                [_count(readings[s.id].get(rule), s.gold[rule]) for s in samples], float
            )
            silent = int((rows[:, _MENTIONS] == 0).sum())
            how_many = count(silent, "answer", "name", of=len(rows))
            note = f"{how_many} no object, which counts as flawless"
            yield Tally(
                "all",
                rule,
                samples,
                rows,
                _METRICS,
                frozenset(_METRICS if rule == "wordnet" else ()),
                notes={"chair_s": note} if silent > _MOST_SILENT * len(rows) else {},
                credit=lambda rows: 100 * (1 - rows[:, _FLAWED]),
            )

    def describe(self, sample: AnySample) -> SampleView:
        return SampleView([], [Fact("Objects", ", ".join(sample.gold["wordnet"]) or "none")])

    def describe_reading(self, sample: AnySample, reading: Mentions) -> ReadingView:
        pairs = zip(reading.words, reading.objects, strict=True)
        marks = {word: name not in sample.gold[reading.rule] for word, name in pairs}
        return mentions_reading(", ".join(reading.objects), marks)


def _count(said: Mentions | None, present: tuple[str, ...]) -> list[int]:
    named, length = (said.objects, said.length) if said else ((), 0)
    wrong = sum(name not in present for name in named)
    return [1, wrong > 0, len(named), wrong, len(present), len(set(named) & set(present)), length]

"""AMBER (Wang et al., 2023): objects invented in descriptions, and yes/no questions."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import version
from typing import Any, ClassVar

import numpy as np

from eyechart.benchmarks.amber.files import GENERATIVE, GROUPS, SIZES, Gold, Tables, load_amber
from eyechart.benchmarks.answer_format import AnswerFormat, holds_question
from eyechart.benchmarks.base import AnySample, Benchmark, Readings
from eyechart.benchmarks.data import Data, Source, by_subset, choose_subsets, size_caveats
from eyechart.benchmarks.joins import ids_across_subsets
from eyechart.benchmarks.languages.detection import UNDETECTABLE, detect_language
from eyechart.benchmarks.languages.language import ENGLISH
from eyechart.benchmarks.languages.nltk_data import load_tools
from eyechart.benchmarks.languages.questions import Question, describe_question
from eyechart.benchmarks.languages.verdicts import read_answer
from eyechart.benchmarks.views import ReadingView, mentions_reading, plain_reading
from eyechart.core.console import count, say
from eyechart.core.digests import digest, short
from eyechart.core.errors import BadInput, Problems
from eyechart.core.records import Output, Parsed, Picture, Sample, SampleId, SignaturePart, Turn
from eyechart.inputs.answer_files import answer_files, read_answer_rows
from eyechart.inputs.rows import Row
from eyechart.metrics import amber
from eyechart.metrics.means import combine
from eyechart.metrics.tally import Tally, by_name, share
from eyechart.metrics.yes_no import count_answers

Reading = str | tuple[str, ...]  # a verdict or a language, or the objects named
_MOST_UNREADABLE = 0.5
_MOST_SILENT = 0.1  # naming nothing is a cheap way to a low CHAIR
_VERDICT_SUBSETS = {kind: (kind,) for kind in GROUPS["discriminative"]} | GROUPS


def read_amber(answer: str) -> str | None:
    """AMBER's own reading: anything but the very word is wrong, even "Yes."."""
    return {"Yes": "yes", "No": "no"}.get(answer)


class Amber(Benchmark):
    has_official_files: ClassVar[bool] = True
    sample_type: ClassVar[Any] = Sample[Question, Gold]
    parsed_type: ClassVar[Any] = Parsed[Reading]
    rules: ClassVar[Mapping[str, int]] = {"official": 1, "careful": 2, "langdetect": 1}
    tools: ClassVar[tuple[str, ...]] = ("nltk",)
    describe = staticmethod(describe_question)

    suffix: str = ""  # of the yes/no questions
    from_data: Tables = Tables()

    def load(self, source: Source) -> Data[Question, Gold]:
        data = load_amber(self.name, source)
        answered = set(map(given_id, answer_rows(source)))
        return replace(data, samples=choose_tasks(data.samples, source, answered))

    def groups_of(self, subset: str) -> set[str]:
        return _groups_with(subset)

    def caveats(self, subset: str, size: int) -> list[str]:
        return size_caveats(size, (SIZES[subset],))

    @property
    def template(self) -> str:
        return "{query}" + (f"{{after a question: {self.suffix}}}" if self.suffix else "")

    def prompt(self, query: Question, *images: str) -> tuple[Turn, ...]:
        suffix = "" if query.kind == "description" else self.suffix
        return (Turn("user", (Picture(images[0]), query.text + suffix)),)

    @property
    def official_format(self) -> AnswerFormat:
        """The authors' ids run on through the tasks."""
        columns = ("id", "question_id")
        return AnswerFormat(
            lambda rows, ids: ids_across_subsets(self.name, ids, "other tasks", columns),
            holds_query=lambda query, prompt: holds_question(query.text, prompt),
            id_columns=columns,
        )

    @property
    def parser_settings(self) -> dict[str, str]:
        tables = short(digest([self.from_data.synonyms, self.from_data.safe_words]))
        return {"vocabulary": tables, "nltk": version("nltk")}

    def parse(self, query: Question, output: Output) -> dict[str, Reading | None]:
        text = output.plain_text
        if query.kind == "description":
            return {"langdetect": detect_language(text), "official": self.from_data.mentions(text)}
        return {"official": read_amber(text), "careful": read_answer(query, output)}

    def tally(self, samples: Sequence[AnySample], readings: Readings) -> Iterator[Tally]:
        return tally_amber(samples, readings, self.from_data, prefix="", method="")

    def advice_on_unreadable(self, subset: str) -> str:
        if subset == GENERATIVE:
            return ""
        return (
            "AMBER's scorer accepts only the exact words Yes and No. The careful rule reads more."
        )

    def describe_reading(self, sample: AnySample, reading: Reading) -> ReadingView:
        if isinstance(reading, str):
            return plain_reading(reading)
        lists = (sample.gold, self.from_data.synonyms, self.from_data.safe_words)
        counts = {word: amber.count_mentions([word], *lists) for word in reading}
        mentions = {word: row[amber.HALLUCINATED] > 0 for word, row in counts.items()}
        return mentions_reading(", ".join(reading), mentions)

    def official_files(
        self, samples: Sequence[AnySample], outputs: Mapping[str, Output], readings: Readings
    ) -> Mapping[str, bytes]:
        """A file for each task. The authors' scorer takes the yes/no questions only together."""
        files: dict[str, list[object]] = {}
        subsets = {sample.subset for sample in samples}
        for sample in samples:
            task = sample.subset.removeprefix(f"{sample.query.language}/")
            folder = sample.subset.removesuffix(task)
            if task != GENERATIVE:
                is_whole = all(folder + kind in subsets for kind in GROUPS["discriminative"])
                task = "discriminative" if is_whole else f"partial/{task}"
            row = {"id": sample.key.official, "response": outputs[sample.id].plain_text}
            files.setdefault(f"{folder}{task}.json", []).append(row)
        return {path: json.dumps(rows, indent=1).encode() + b"\n" for path, rows in files.items()}


def _groups_with(subset: str) -> set[str]:
    return {group for group, members in GROUPS.items() if subset in members}


def answer_rows(source: Source) -> Iterator[Row]:
    """The imported answers, if they are to decide the subsets. Their faults are named on import."""
    if source.answers and not source.subsets:
        for file in answer_files(source.answers, (".json", ".jsonl")):
            yield from read_answer_rows(file, Problems())


def given_id(row: Row) -> str:
    """The authors' number or an exported id. Empty if the row has neither."""
    with suppress(BadInput):
        return row.identifier("id", "question_id")
    return ""


def choose_tasks(
    samples: Sequence[AnySample], source: Source, answered: Collection[str], prefix: str = ""
) -> list[AnySample]:
    """As in the authors' scorer, imported answers may cover just some of the tasks."""
    found = {sample.subset for sample in samples}
    covered = {
        task
        for benchmark, task, name in (sample.key for sample in samples if answered)
        if name in answered or str(SampleId(benchmark, prefix + task, name)) in answered
    }
    if covered:
        if others := ", ".join(prefix + name for name in sorted(found - covered)):
            say(f"Note: {source.answers} does not answer {others}.")
        found = covered
    chosen = choose_subsets({each: _groups_with(each) for each in SIZES if each in found}, source)
    if GENERATIVE in chosen and "parse" in source.stages:
        with source.problems.collect():
            load_tools()
    return [sample for sample in samples if sample.subset in chosen]


def tally_amber(
    samples: Sequence[AnySample], readings: Readings, tables: Tables, prefix: str, method: str
) -> Iterator[Tally]:
    """`method` says how objects were found, if not by the authors' scorer alone."""
    subsets, generative = by_subset(samples), None
    if descriptions := subsets.get(prefix + GENERATIVE):
        yield (generative := _tally_mentions(descriptions, readings, tables, method))
        yield _tally_languages(descriptions, readings)
    for name, kinds in _VERDICT_SUBSETS.items():
        if not all(prefix + kind in subsets for kind in kinds):
            continue
        members = [sample for kind in kinds for sample in subsets[prefix + kind]]
        tallies = []
        for rule in ("official", "careful"):
            said = [readings[sample.id].get(rule) for sample in members]
            counts = count_answers([sample.gold for sample in members], said, positive="no")
            metrics = amber.discriminative(name, is_official=rule == "official")
            headlines = frozenset(metrics if rule == "official" else ())
            tallies.append(Tally(prefix + name, rule, members, counts, metrics, headlines))
        yield from tallies
        if generative and name == "discriminative":
            yield from (_amber_score(f"{prefix}all", each, generative) for each in tallies)


def _tally_mentions(
    members: Sequence[AnySample], readings: Readings, tables: Tables, method: str
) -> Tally:
    read = [readings[sample.id] for sample in members]
    rows = np.zeros((len(members), amber.WIDTH))
    for row, sample, each in zip(rows, members, read, strict=True):
        if (mentions := each.get("official")) is not None:
            row[:] = amber.count_mentions(mentions, sample.gold, tables.synonyms, tables.safe_words)
    unread = int((rows[:, amber.RESPONSES] == 0).sum())
    silent = int((rows[:, amber.MENTIONS] == 0).sum()) - unread
    # The authors' scorer finds nothing in an empty or foreign text, and so nothing wrong.
    foreign = sum(each.get("langdetect") != ENGLISH and not each.get("official") for each in read)
    left_out = f"{count(unread, 'description', of=len(members))} could not be read"
    caveats = (f"{left_out}, and the score is of the rest",) if unread else ()
    if foreign and not (unread or method):
        suspect = count(foreign, "description", "seem")
        caveats = (f"{suspect} empty or not English, which counts as flawless",)
    note = f"{count(silent, 'description', 'name', of=len(members))} no object"
    return Tally(
        members[0].subset,
        "official",
        members,
        rows,
        amber.GENERATIVE,
        frozenset(amber.GENERATIVE),
        credit=lambda rows: 100.0 * (rows[:, amber.HALLUCINATED] == 0),
        withheld=left_out if unread > _MOST_UNREADABLE * len(members) else None,
        caveats=caveats,
        sources=(SignaturePart("objects", method),) if method else (),
        notes={"chair": note} if silent > _MOST_SILENT * len(members) else {},
    )


def _tally_languages(members: Sequence[AnySample], readings: Readings) -> Tally:
    """Qualified Content: the share of whole responses that are in the language asked for."""
    detected = [readings[sample.id].get("langdetect") for sample in members]
    rows = [(1, code == s.query.language) for s, code in zip(members, detected, strict=True)]
    undetectable = detected.count(UNDETECTABLE)
    note = f"qc counts {count(undetectable, 'response')} of no detectable language as unqualified"
    return Tally(
        members[0].subset,
        "langdetect",
        members,
        np.array(rows, dtype=np.float64),
        by_name(share("qc", part=1, whole=0)),
        frozenset({"qc"}),
        method=SignaturePart("unit", "response,seed=0"),
        notes={"qc": note} if undetectable else {},
    )


def _amber_score(subset: str, verdicts: Tally, generative: Tally) -> Tally:
    formula = {"score": lambda parts: (100 - parts[1]("chair") + parts[0]("f1")) / 2}
    score = combine(subset, [verdicts, generative], formula, SignaturePart("", "(100-chair+f1)/2"))
    return replace(score, headlines=frozenset({"score"} if verdicts.headlines else ()))

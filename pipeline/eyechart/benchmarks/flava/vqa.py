"""VQAv2: a short answer, scored by how many of ten people gave it."""

import json
import re
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from eyechart.benchmarks.answer_format import AnswerFormat
from eyechart.benchmarks.base import AnySample, Readings
from eyechart.benchmarks.data import Data, by_subset
from eyechart.benchmarks.encodable import Digests, examples_of, holds_texts
from eyechart.benchmarks.flava.task import Finetuned
from eyechart.benchmarks.flava.task_files import Found, TaskFiles
from eyechart.benchmarks.joins import index_by
from eyechart.benchmarks.kinds.benchmark import Samples, Texts, tally_marks, tally_of
from eyechart.benchmarks.kinds.splits import (
    PARQUET,
    Files,
    entries_in,
    find_splits,
    is_a,
    split_named,
)
from eyechart.benchmarks.rules.answers import read_short
from eyechart.benchmarks.samples import SampleFields
from eyechart.benchmarks.views import Fact, SampleView, as_text
from eyechart.core.console import say
from eyechart.core.encoding import Example, SoftTarget, Task
from eyechart.core.errors import BadInput, Problems
from eyechart.core.grouping import grouped
from eyechart.core.records import Output, Sample
from eyechart.inputs.rows import Row, read_document
from eyechart.inputs.text import read_text
from eyechart.metrics.agreement import accuracy
from eyechart.metrics.tally import Array, Tally
from eyechart.metrics.vqa import careful_accuracy, normalise, official_accuracy, soft_score

VOCABULARY = 3129  # the customary number of answers that a head chooses from
_ACCURACY = {"official": official_accuracy, "careful": careful_accuracy}
_HIDDEN = "its answers are hidden; upload the file in submissions/ to EvalAI"
_COCO_SETS = {"train": "train2014", "val": "val2014", "testdev": "test2015", "test": "test2015"}
_IMAGE_PLACES = (".", "images", "coco", "../coco", "../coco/images")
_COLUMNS = ("question_id", "image_id", "question", "answers", "answer_type")
_SUBTYPE = re.compile(r'"data[_ -]subtype"\s*:\s*"\s*([^"\d]*)', re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class HumanAnswers:
    answers: tuple[str, ...]
    answer_type: str = ""


class VqaFiles(TaskFiles):
    suffixes: ClassVar[tuple[str, ...]] = (".json", *PARQUET)
    layouts: ClassVar[str] = (
        "a folder with VQA's *_questions.json and *_annotations.json, or the hub's Parquet files"
    )
    usual: ClassVar[str] = "val"

    @property
    def splits(self) -> dict[str, Sequence[str]]:
        return {split: [split] for split in ("val", "testdev", "test")}

    def splits_in(self, folder: Path) -> dict[str, list[Path]]:
        official = ((_split_of_json(file), file) for file in _json_files(folder, "questions"))
        return find_splits(folder, PARQUET) | grouped(official)

    def splits_of(self, file: Path) -> Sequence[str]:
        return super().splits_of(file) if is_a(file, PARQUET) else [_split_of_json(file)]

    def read(self, found: Found) -> Data[Any, Any]:
        sets = dict.fromkeys(_COCO_SETS.values())
        patterns = [f"{place}/{images}" for place in _IMAGE_PLACES for images in sets]
        return found.data(self._samples, image_folders=[*patterns, "images"])

    def _samples(self, found: Found, subset: str, files: Files) -> Iterator[AnySample]:
        def of_parquet(row: Row) -> SampleFields:
            name, asked = row.identifier("question_id"), (row.phrase("question"),)
            image = found.image(row, _image_name(subset, row))
            gold = _human_answers(row) if row.fields.get("answers") else None
            return SampleFields(subset, name, image, asked, gold)

        def of_json(row: Row) -> SampleFields:
            own = row.fields
            gold = HumanAnswers(own["answers"], own["answer_type"]) if own["answers"] else None
            return SampleFields(subset, own["id"], own["image"], (own["question"],), gold)

        if is_a(files[0], PARQUET):
            return found.samples(found.rows(files, others=_COLUMNS), of_parquet)
        return found.samples(question_rows(files[0], found.source.problems), of_json)


class Vqa(Finetuned):
    has_official_files: ClassVar[bool] = True
    sample_type: ClassVar[Any] = Sample[Texts, HumanAnswers | None]
    rules: ClassVar[Mapping[str, int]] = {"official": 1, "careful": 2}

    files: VqaFiles
    question: str = "{0}\nAnswer the question using a single word or phrase."

    def task(self, training: Samples, digests: Digests) -> tuple[Task, list[Example]]:
        spellings = _vocabulary([sample.gold for sample in training])
        index = {normal: position for position, normal in enumerate(spellings)}

        def scores(gold: HumanAnswers) -> SoftTarget:
            votes = Counter(index[n] for n in map(normalise, gold.answers) if n in index)
            return tuple((at, soft_score(votes[at], len(gold.answers))) for at in sorted(votes))

        labels, recipe = tuple(spellings.values()), self.recipe_for(len(training))
        task = Task("finetune", "soft_label", labels, recipe=recipe)
        return task, examples_of(training, digests, scores)

    def parse(self, query: Texts, output: Output) -> dict[str, str | None]:
        """The rules also differ in how they compare."""
        return {"official": read_verbatim(output.plain_text, query), "careful": read_short(output)}

    def tally(self, samples: Samples, readings: Readings) -> Iterator[Tally]:
        for subset, members in by_subset(samples).items():
            if members[0].gold is None:
                nothing = _tally(subset, "official", members, np.zeros((len(members), 2)))
                yield replace(nothing, headlines=frozenset(), withheld=_HIDDEN)
                continue
            kinds = np.array([sample.gold.answer_type for sample in members])
            for rule, measure in _ACCURACY.items():
                said = ((readings[s.id].get(rule), s.gold.answers) for s in members)
                marks = np.array([(1.0, measure(a, humans) if a else 0.0) for a, humans in said])
                yield _tally(subset, rule, members, marks)
                for kind in sorted(set(kinds.tolist()) - {""}):
                    rows = np.flatnonzero(kinds == kind)
                    name = f"{subset}/{kind.replace('/', '_')}"
                    yield _tally(name, rule, [members[row] for row in rows], marks[rows])

    def official_files(
        self, samples: Samples, outputs: Mapping[str, Output], readings: Readings
    ) -> dict[str, bytes]:
        """EvalAI's list. Its scorer normalises only some answers, and gets them as they are."""
        files = {}
        for subset, members in by_subset(samples).items():
            said = ((s.key.official, readings[s.id]["official"] or "") for s in members)
            rows = [{"question_id": number, "answer": text} for number, text in said]
            files[f"vqa_{subset}_results.json"] = json.dumps(rows).encode()
        return files

    @property
    def official_format(self) -> AnswerFormat:
        return replace(super().official_format, holds_query=holds_texts)

    def describe(self, sample: AnySample) -> SampleView:
        votes = Counter(sample.gold.answers if sample.gold else ()).most_common()
        gold = ", ".join(f"{text} ×{times}" for text, times in votes)
        return SampleView([Fact("Question", as_text(sample.query))], [Fact("Gold", gold)])


def read_verbatim(answer: str, query: object) -> str | None:
    """VQA's own reading: the whole final answer counts, with whatever wraps it."""
    return answer.strip() or None


def score_officially(subset: str, samples: Samples, said: Sequence[Any]) -> Tally:
    """VQA's own scorer, for a table whose gold is each person's answer."""
    pairs = zip(said, samples, strict=True)
    marks = [answer and {"accuracy": official_accuracy(answer, s.gold)} for answer, s in pairs]
    return tally_marks(subset, samples, marks)


def _tally(subset: str, rule: str, samples: Samples, marks: Array) -> Tally:
    tally = tally_of(subset, samples, marks, [accuracy])
    return tally if rule == tally.rule else replace(tally, rule=rule, headlines=frozenset())


def _vocabulary(golds: Sequence[HumanAnswers]) -> dict[str, str]:
    """The answers that most often win a question, each with its commonest spelling, which is what
    the official scorer wants where people agree: t-shirt, and not t shirt."""
    wins: Counter[str] = Counter()
    for gold in golds:
        votes = Counter(map(normalise, gold.answers))
        wins[min(votes, key=lambda answer: (-votes[answer], answer))] += 1
    written = Counter(answer for gold in golds for answer in gold.answers)
    spelling = {normalise(a): a for a in sorted(written, key=lambda a: (written[a], a))}
    ranked = sorted(wins, key=lambda answer: (-wins[answer], answer))
    return {answer: spelling[answer] for answer in ranked[:VOCABULARY]}


def question_rows(file: Path, problems: Problems) -> Iterator[Row]:
    """A *_questions.json, each row with its answers from the *_annotations.json beside it."""
    split, annotated = _split_of_json(file), _annotations_beside(file)
    if not (top := read_document(file, _as_answer_text)).items("questions"):
        raise BadInput(f"{file} has no questions.")
    if not annotated and not split.startswith("test"):
        say(f"Note: no *_annotations.json is named like {file}, so its questions have no answers.")
    listed = read_document(annotated, _as_answer_text).rows("annotations") if annotated else ()
    annotations = index_by("question_id", listed, problems)
    for row in top.rows("questions"):
        with problems.collect(group=str(file)):
            number = row.identifier("question_id")
            if annotated and number not in annotations:
                raise row.error(f"{annotated.name} has no answers to question {number}. Add them.")
            gold = _human_answers(annotations[number]) if annotated else HumanAnswers(())
            asked = {"image": _image_name(split, row), "question": row.phrase("question")}
            answered = {"answers": gold.answers, "answer_type": gold.answer_type}
            yield Row(file, row.position, {"id": number, **asked, **answered})


def _json_files(folder: Path, word: str) -> list[Path]:
    files = entries_in(folder, lambda inner: inner.name.casefold() == word)
    return [file for file in files if is_a(file, [f"{word}.json"])]


def _split_of_json(file: Path) -> str:
    """Searched for, since parsing every file to learn which are needed would take long."""
    subtype = _SUBTYPE.search(read_text(file))
    if not subtype or (split := split_named(subtype[1].strip())) not in _COCO_SETS:
        raise BadInput(
            f"{file} does not say which split it holds. Give it a data_subtype of "
            "train2014, val2014, test-dev2015 or test2015."
        )
    return split


def _annotations_beside(questions: Path) -> Path | None:
    """v2_OpenEnded_mscoco_val2014_questions.json goes with v2_mscoco_val2014_annotations.json."""

    def shared(file: Path) -> str:
        return re.sub(r"openended_|(questions|annotations)$", "", file.stem.casefold())

    folder = questions.parent
    folders = [folder, folder.parent] if folder.name.casefold() == "questions" else [folder]
    files = (file for place in folders for file in _json_files(place, "annotations"))
    return next((file for file in files if shared(file) == shared(questions)), None)


def _as_answer_text(fields: dict[str, Any]) -> Any:
    """The training set has 4.4 million answer objects, of which only the text counts."""
    is_answer = "answer_id" in fields and isinstance(fields.get("answer"), str)
    return sys.intern(fields["answer"]) if is_answer else fields


def _human_answers(row: Row) -> HumanAnswers:
    """As written: the official scorer does its own trimming."""
    answers = []
    for index, given in enumerate(row.items("answers")):
        if not isinstance(given, str) or not given.isascii():
            fields = given if isinstance(given, dict) else {"answer": given}
            given = Row.of(row.file, f"{row.position}.answers[{index}]", fields).text("answer")
        answers.append(sys.intern(given))
    if not answers:
        raise row.error("'answers' is empty. Fill it in.")
    kind = row.text("answer_type").strip() if row.has("answer_type") else ""
    return HumanAnswers(tuple(answers), sys.intern(kind))


def _image_name(split: str, row: Row) -> str:
    if not (number := row.identifier("image_id")).isdecimal():
        raise row.error(f"the image_id is '{number}'. Give COCO's number for the image.")
    return sys.intern(f"COCO_{_COCO_SETS.get(split, split)}_{number:0>12}.jpg")

"""One class for each row: a chat model names it, an encoder finds it zero-shot or by a probe."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import Field

from eyechart.benchmarks import encodable
from eyechart.benchmarks.base import AnySample
from eyechart.benchmarks.data import Data
from eyechart.benchmarks.kinds.benchmark import RULE, Samples, Text, Texts
from eyechart.benchmarks.kinds.cells import Entry, folded
from eyechart.benchmarks.kinds.columns import COMMON, Roles, role_of_gold
from eyechart.benchmarks.kinds.questions import IndexFormat, by_index
from eyechart.benchmarks.kinds.sheet import Sheet
from eyechart.benchmarks.kinds.splits import local_table
from eyechart.benchmarks.kinds.table import Query, TableBenchmark
from eyechart.benchmarks.rules.answers import normalised, options_called
from eyechart.benchmarks.rules.labels import read_label
from eyechart.benchmarks.rules.wrappers import read_stated
from eyechart.core.console import count, first_few, say
from eyechart.core.digests import digest, digest_bytes, short
from eyechart.core.encoding import Example, Task
from eyechart.core.errors import BadInput, unknown
from eyechart.core.records import Caveat, Output, Turn
from eyechart.metrics.labels import confusion
from eyechart.metrics.tally import Tally

Template = Annotated[str, Field(pattern=r"\{\}")]  # for zero-shot; {} is the class
CHOICES = "\nChoose from: {classes}.\nAnswer with your choice alone."
_MOST_IN_A_TABLE = 12
_HELD_OUT_ONE_IN = 5


class Classification(encodable.Encodable):
    templates: Texts = ()

    @cached_property
    def class_names(self) -> Texts:
        """SigLIP's tokenizer would turn hot_dog into one word."""
        return tuple(label.replace("_", " ") for label in self.from_data.labels)

    @property
    def chosen_templates(self) -> Texts:
        return self.templates

    @property
    def class_prompts(self) -> tuple[Texts, ...]:
        templates = self.chosen_templates
        return tuple(tuple(t.replace("{}", name) for t in templates) for name in self.class_names)

    def task(self, training: Samples, digests: encodable.Digests) -> tuple[Task, list[Example]]:
        labels = self.from_data.labels
        if self.chosen_method == "zero_shot":
            return Task("zero_shot", "label", labels, prompts=self.class_prompts), []
        notes = self.unlearned_classes(training)
        fitted = [sample for sample in training if sample.subset != encodable.VALIDATION]
        if not (held_out := [s for s in training if s.subset == encodable.VALIDATION]):
            fitted, held_out = self._holding_out_a_fifth(fitted, digests)
        if not held_out or len({sample.gold for sample in fitted}) < 2:
            raise BadInput(
                f"{self.name} has too few training images to hold some out for the probe's search. "
                "It needs two classes, with two images in one of them."
            )
        index = {label: position for position, label in enumerate(labels)}.get
        first, last = (encodable.examples_of(s, digests, index, False) for s in (fitted, held_out))
        return Task("probe", "label", labels, validation_rows=len(last), notes=notes), first + last

    def _holding_out_a_fifth(
        self, samples: Samples, digests: encodable.Digests
    ) -> tuple[list[AnySample], list[AnySample]]:
        """The samples to fit on, and those of each class that are held out."""

        def lot(sample: AnySample) -> str:
            image = digests.get(sample.image, sample.image)
            return digest_bytes(f"{self.train.seed}{image}".encode())

        fitted, held_out = [], []
        for members in encodable.by_class(sorted(samples, key=lot)):
            share = min(max(len(members) // _HELD_OUT_ONE_IN, 1), len(members) - 1)
            held_out += members[:share]
            fitted += members[share:]
        return fitted, held_out


class TableClassification(Classification, TableBenchmark):
    rules: ClassVar[Mapping[str, int]] = {RULE: 2}
    roles: ClassVar[Roles] = COMMON | {"answer": role_of_gold("class")}
    methods: ClassVar[encodable.Methods] = {
        "generate": frozenset({"writing"}),
        "zero_shot": frozenset({"joint_space"}),
        "probe": frozenset({"image"}),
    }
    default_prompt: ClassVar[str] = f"What does this image show?{CHOICES}"

    classes: tuple[Text, ...] = ()
    answer_format: IndexFormat | None = None
    templates: Annotated[tuple[Template, ...], Field(min_length=1)] = ("a photo of a {}.",)
    training_data: Text | None = None
    training_split: Text | None = None

    @property
    def needs_images(self) -> bool:
        return self.is_encoded or not self.wording

    @property
    def template(self) -> str:
        if self.chosen_method == "zero_shot":
            return " / ".join(self.templates)[:200] + f" ({short(digest(self.templates))})"
        return "" if self.is_encoded else super().template

    def with_samples(self, data: Data[Any, Any], sheet: Sheet) -> Data[Any, Any]:
        source = sheet.source
        training = self._training(sheet) if self.is_fitted and not source.answers else None
        given = sheet.distinct_answers() | (training.distinct_answers() if training else set())
        labels = self._labels(given, needs_names=not (self.is_fitted or source.answers))
        known = {folded(label): label for label in labels}

        def read(entry: Entry) -> tuple[Query, str]:
            if self.answer_format:
                return self.query(entry), by_index(entry, labels, self.answer_format)
            if folded(name := entry.cell("answer")) not in known:
                hint = " If it is an index, set answer_format: index_from_0 or index_from_1."
                raise entry.error(unknown("class", name, labels) + hint * name.isdigit())
            return self.query(entry), known[folded(name)]

        extras = {**data.extras, "labels": list(labels)}
        data = replace(data, samples=self.samples(sheet, sheet.chosen, read), extras=extras)
        if not training:
            return data
        rows, caveats = self.samples(training, training.chosen, read), list(data.caveats)
        kept = encodable.some_of_each_class(rows, self.train.limit or source.limit)
        if len(kept) < len(rows):
            caveats.append(Caveat("limited", f"fitted on {len(kept):,} of {len(rows):,} rows"))
        if seen := {sample.image for sample in kept} & {sample.image for sample in data.samples}:
            images = count(len(seen), "scored image")
            caveats.append(f"it is fitted on {images}, such as {min(seen)}")
        kept = [replace(sample, subset=encodable.TRAIN) for sample in kept]
        embedded = training.embedded | sheet.embedded
        return replace(data, training=kept, embedded=embedded, caveats=caveats)

    def _training(self, scored: Sheet) -> Sheet:
        source = replace(scored.source, subsets=None)
        if self.training_data:
            files = local_table(Path(self.training_data).expanduser(), None, None)
        elif self.training_split:
            files = self.find_files(source, self.training_split)
        else:
            raise BadInput(f"For a probe, {self.name} needs training_data: or training_split:.")
        if scored.file in files:
            raise BadInput(f"{files[0]} is both scored and fitted on. Name another training file.")
        return self.read_sheet(files, source, scored.folder)

    def _labels(self, given: set[str], needs_names: bool) -> Texts:
        if self.answer_format and not self.classes:
            raise BadInput(f"{self.name}: {self.answer_format} needs classes:, in that order.")
        if len({folded(name) for name in self.classes}) < len(self.classes):
            raise BadInput(f"{self.name}: classes: names a class twice. Remove one.")
        # Neither the order nor the spelling may depend on the order of the rows.
        spellings = {folded(name): name for name in sorted(given)}
        if len(labels := self.classes or tuple(spellings[name] for name in sorted(spellings))) < 2:
            raise BadInput(f"{self.name} needs two classes or more. List them under classes:.")
        if not self.classes:
            say(f"{self.name}: the data has {len(labels):,} classes: {first_few(labels, 20)}")
            if needs_names and all(map(str.isdigit, labels)):
                raise BadInput(
                    f"The classes of {self.name} are numbers. Name them with classes: [...] and "
                    "answer_format: index_from_0. If the numbers are the names, list them alone."
                )
        return labels

    def provide(self, query: Query) -> dict[str, str]:
        return {"classes": "; ".join(self.class_names)}

    def prompt(self, query: Query, *images: str) -> tuple[Turn, ...]:
        if self.is_encoded:
            return encodable.plain_turns((), images)
        return super().prompt(query, *images)

    def parse(self, query: Query, output: Output) -> dict[str, str | None]:
        is_exact = output.text in self.from_data.labels
        return {RULE: output.text if is_exact else read_stated(self._read, output)}

    def _read(self, answer: str) -> str | None:
        labels = self.from_data.labels
        if named := options_called(answer.strip(), labels):
            return labels[named[0]] if len(named) == 1 else None
        return read_label(answer, labels, (), True) if self._are_plain_words else None

    @cached_property
    def _are_plain_words(self) -> bool:
        """Within a sentence, the class A would be found in "a", and C++ in "C"."""
        names = [normalised(label) for label in self.from_data.labels]
        is_plain = all(word.isalnum() for name in names for word in name)
        return is_plain and len(set(names)) == len(names) and not {("a",), ("i",)} & set(names)

    def score(self, subset: str, samples: Samples, said: Sequence[Any]) -> Tally:
        tally, labels = super().score(subset, samples, said), self.from_data.labels
        if len(labels) > _MOST_IN_A_TABLE:
            return tally
        golds = [sample.gold for sample in samples]
        return replace(tally, tables={"accuracy": confusion(labels, golds, said)})

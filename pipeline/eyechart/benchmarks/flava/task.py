"""What the 35 tasks share: official files, hidden labels, and the paper's sizes and recipes."""

from dataclasses import replace
from math import ceil
from string import Formatter
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

from pydantic import AfterValidator, NonNegativeInt, PositiveFloat, PositiveInt

from eyechart.benchmarks import encodable
from eyechart.benchmarks.base import AnySample
from eyechart.benchmarks.data import Data, Source, by_subset, size_caveats
from eyechart.benchmarks.encodable import TRAIN, VALIDATION
from eyechart.benchmarks.flava.task_files import TaskFiles, asks_for_subsets, packaged_tasks
from eyechart.benchmarks.kinds.benchmark import Samples, Texts
from eyechart.core.console import count, say
from eyechart.core.encoding import Recipe
from eyechart.core.errors import BadInput
from eyechart.core.records import Caveat, Turn
from eyechart.core.settings import Section, TrainSettings


class FlavaTask(encodable.Encodable):
    counted: ClassVar[str] = "samples"  # what `sizes` counts

    files: TaskFiles

    @property
    def template(self) -> str:
        return ""

    @property
    def method_caveats(self) -> Texts:
        if self.chosen_method in (paper := next(iter(self.methods)), "head"):
            return ()
        return (f"the method is {self.chosen_method}, and that of FLAVA's paper {paper}",)

    def lack_of_source(self, has_answers: bool) -> str | None:
        return self.files.lack_of_source(training=self.is_fitted and not has_answers)

    def load(self, source: Source) -> Data[Any, Any]:
        is_training = self.is_fitted and not source.answers
        data = self.files.load(self.name, source, is_training)
        rows = {subset: list[AnySample]() for subset in data.origins} | by_subset(data.samples)
        labelled = {subset: _labelled(members) for subset, members in rows.items()}
        samples, hidden, caveats = [], [], {}
        for subset, kept in labelled.items():
            whole, origin = rows[subset], f"{data.origins[subset]} ({subset})"
            if not kept and any(labelled.values()) and not asks_for_subsets(source):
                say(f"Note: {origin} has no labels, so it is left out.")
                continue
            if not kept and not self.has_official_files:  # which a server could score
                raise BadInput(
                    f"{origin} has no labels: they are hidden, so nothing can be scored. "
                    "Choose a labelled split with subsets=."
                )
            samples += kept or whole
            caveats[subset] = self._size_caveats(subset, len(whole))
            if kept and (ids := [sample.id for sample in whole if sample.gold is None]):
                hidden += ids
                note = f"{count(len(ids), 'row', 'are', of=len(whole))} unlabelled and left out"
                caveats[subset].append(note)
                say(f"Note: in {origin}, {note}.")
        data = replace(data, samples=samples, subset_caveats=caveats, unscored_ids=sorted(hidden))
        return self._with_training(data, source) if is_training else data

    def _size_caveats(self, subset: str, size: int) -> list[str]:
        if published := self.sizes.get(subset):
            return [why.replace("samples", self.counted) for why in size_caveats(size, published)]
        return [f"no published size of {self.name}'s {subset} split is known to check it against"]

    def _with_training(self, data: Data[Any, Any], source: Source) -> Data[Any, Any]:
        whole, caveats = len(data.training), list(data.caveats)
        if TRAIN not in self.sizes:
            caveats += self._size_caveats(TRAIN, whole)
        elif whole not in (published := self.sizes[TRAIN]):
            caveats.append(f"it has {count(whole, 'training row')}, and the paper {published[0]:,}")
        limit, splits, training = self.train.limit or source.limit, by_subset(data.training), []
        for split in (TRAIN, VALIDATION):
            rows, origin = splits.get(split, []), f"{self.name}'s {split} split"
            if not (kept := _labelled(rows)) and split == TRAIN:
                source.problems.add(f"{origin} has no labels, so nothing can be fitted.")
            elif hidden := len(rows) - len(kept):
                caveats.append(f"{count(hidden, 'row')} of {origin} had no label to fit on")
            is_cut = limit and limit < len(kept)
            training += encodable.some_of_each_class(kept, limit) if is_cut else kept
        if limit and len(training) < whole:
            caveats.append(Caveat("limited", f"fitted on {len(training):,} of {whole:,} rows"))
        return replace(data, training=training, caveats=caveats)


def _labelled(samples: Samples) -> list[AnySample]:
    return [sample for sample in samples if sample.gold is not None]


class Paper(Section):
    """The part of a fine-tuning's recipe that differs from task to task."""

    learning_rate: PositiveFloat
    batch_size: PositiveInt
    steps: PositiveInt
    warmup_steps: NonNegativeInt
    image_size: PositiveInt | None = None


class Optimiser(NamedTuple):
    """The part of a recipe that all the language tasks share, or all the multimodal ones."""

    weight_decay: float
    decay: Literal["linear", "cosine"]
    betas: tuple[float, float]
    epsilon: float
    hidden: int | None


LANGUAGE = Optimiser(0.1, "linear", (0.9, 0.98), 1e-6, None)  # RoBERTa's, in fairseq
MULTIMODAL = Optimiser(0.01, "cosine", (0.9, 0.999), 1e-8, 1536)


def recipe(
    shared: Optimiser, paper: Paper, own: TrainSettings, rows: int, published_rows: int | None
) -> Recipe:
    """Less data, or another batch size, gets the paper's number of passes, not of steps."""
    batch_size = min(own.batch_size or paper.batch_size, rows)
    share = rows / published_rows if published_rows else 1
    steps = own.steps or ceil(paper.steps * share * paper.batch_size / batch_size)
    steps = ceil(own.epochs * rows / batch_size) if own.epochs else steps
    warmup = round(steps * paper.warmup_steps / paper.steps)
    rate = own.learning_rate or paper.learning_rate
    image_size = (own.image_size or paper.image_size) if shared is MULTIMODAL else None
    usual = Recipe(rate, batch_size, steps, warmup, *shared, image_size, own.seed)
    changed = own.model_dump(include={"warmup_steps", "weight_decay"}, exclude_none=True)
    return replace(usual, **changed)


def _check_places(question: str) -> str:
    places = {name for _, name, _, _ in Formatter().parse(question) if name is not None}
    if not places or not places <= {"0", "1"}:
        raise ValueError("it needs {0} for the first text, {1} for a second, and no other braces.")
    return question


class Finetuned(FlavaTask):
    optimiser: ClassVar[Optimiser] = MULTIMODAL
    methods: ClassVar[encodable.Methods] = {
        "finetune": frozenset({"image", "text"}),
        "generate": frozenset({"writing", "image"}),
    }

    question: Annotated[str, AfterValidator(_check_places)]
    paper: Paper

    @property
    def template(self) -> str:
        return "" if self.is_encoded else self.question

    def prompt(self, query: Texts, *images: str) -> tuple[Turn, ...]:
        if self.is_encoded:
            return encodable.plain_turns(query, images)
        if len(query) < 2 and "{1}" in self.question:
            raise BadInput(f"benchmark.{self.name}.question has {{1}}, but rows have one text.")
        return encodable.plain_turns((self.question.format(*query),), images)

    def recipe_for(self, rows: int) -> Recipe:
        published = self.sizes[TRAIN][0] if TRAIN in self.sizes else None
        return recipe(self.optimiser, self.paper, self.train, rows, published)

    @property
    def method_caveats(self) -> Texts:
        """A task of the user's own has no published recipe but the one in its file."""
        if not self.is_fitted:
            return super().method_caveats
        stated, own = self.paper.model_dump(), self.train.model_dump(exclude_none=True)
        published = packaged_tasks().get(self.name, {}).get("paper", stated)
        published = published | {"weight_decay": self.optimiser.weight_decay}
        unused = set() if self.optimiser is MULTIMODAL else {"image_size"}
        return tuple(
            f"{under}.{key}={value} is not the paper's setting"
            for under, values in (("train", own), (f"benchmark.{self.name}.paper", stated))
            for key, value in values.items()
            if key in {*stated, "epochs", "weight_decay"} - unused and value != published.get(key)
        )

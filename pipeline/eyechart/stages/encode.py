"""Generate, for an encoder: its features, or something fitted on it, give each sample a text."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from itertools import accumulate, groupby
from typing import Any

import numpy as np

from eyechart.core.console import count, say
from eyechart.core.digests import digest, short
from eyechart.core.encoding import FITTING_VERSION, SPLIT_INTO, Example, Item, Space, Task
from eyechart.core.errors import BadInput
from eyechart.core.images import Place
from eyechart.core.records import (
    GenerationInfo,
    Outcome,
    Output,
    Prompted,
    SignaturePart,
    codec,
    to_json_lines,
)
from eyechart.core.settings import Settings
from eyechart.inputs.abilities import abilities_of, in_order_of_head
from eyechart.metrics.hits import RANKS
from eyechart.metrics.similarity import Vectors, ensemble, nearest
from eyechart.runner.encoder import Encoder, Unanswerable
from eyechart.stages.evaluation import Evaluation
from eyechart.stages.generate import locate_images
from eyechart.store.files import read_record
from eyechart.store.fits import Fitted
from eyechart.store.study import Study

Answers = tuple[list[Outcome], dict[str, str]]  # in the rows' order, and the signature's parts
_NOT_FINITE = "its features are NaN or infinite; check the weights, and use model.dtype=float32"
_ROWS_AT_ONCE = 8192
_SIMILARITY = {"similarity": "cosine,ties=first"}


def encode(evaluations: Sequence[Evaluation], settings: Settings, study: Study) -> None:
    """One process serves all the runs. A task that fails leaves the others to finish."""
    for each in evaluations:
        if "task" not in each.artifact("prompt").manifest.tables:
            raise BadInput(
                f"{each.run.label} was loaded without training data. Run the command without "
                "stages=."
            )
    with Encoder(settings, study) as encoder:
        choice = encoder.identity.key()[:24]
        for each in evaluations:
            each.run = replace(each.run, model_choice=choice, identity=encoder.identity)
            each.save()
        for each in evaluations:
            images = locate_images([each.run], study)
            each.put("generate", EncoderTask(each, encoder, images).answer())
            each.save()


class EncoderTask:
    """One run's task, and the four methods by which an encoder answers it."""

    def __init__(self, run: Evaluation, encoder: Encoder, images: Mapping[str, Place]) -> None:
        self.evaluation, self.encoder, self.images = run, encoder, images
        prompted = run.artifact("prompt")
        self.task: Task = prompted.rows("task", Task)[0]
        self.rows: list[Prompted] = prompted.rows("requests", Prompted)
        self.items = [Item.of(row.request) for row in self.rows]
        self.prompts = [Item(texts=(text,)) for texts in self.task.prompts for text in texts]
        self.examples: list[Example] = prompted.rows("examples", Example)
        self.training = [example.item for example in self.examples]
        self.examples_digest = prompted.manifest.tables["examples"]
        self.trained_on = f"{short(self.examples_digest)},n={len(self.examples)}"

    def answer(self) -> dict[str, bytes]:
        say(f"{self.evaluation.run.label}: {self.task.method}")
        methods = {"probe": self._probe, "finetune": self._finetune, "head": self._head}
        zero_shot = self._retrieve if self.task.answer == "ranking" else self._zero_shot
        try:
            outcomes, signature = methods.get(self.task.method, zero_shot)()
        except Unanswerable as error:
            outcomes, signature = [Outcome("", error=str(error))] * len(self.rows), {}
        notes = [*self.task.notes]
        nouns = ("distinct text", "distinct training text", "distinct class prompt")
        for noun, items in zip(nouns, (self.items, self.training, self.prompts), strict=True):
            cut, whole, length = self.encoder.cut_texts(items)
            if cut:
                notes.append(f"{count(cut, noun, 'were', of=whole)} cut to {length} tokens")
        fitting = tuple(map(SignaturePart._make, signature.items()))
        info = GenerationInfo(self.encoder.identity, fitting=fitting, notes=tuple(notes))
        named = (replace(each, id=row.id) for row, each in zip(self.rows, outcomes, strict=True))
        author = to_json_lines([info], GenerationInfo)
        return {"outcomes": to_json_lines(named, Outcome), "author": author}

    def work_left(self) -> Iterator[tuple[str, int, int]]:
        """For a dry run: each kind of work, how much there is of it, and how much is done."""
        if self.task.method in ("finetune", "head"):
            if self.task.method == "head":
                self._order_labels_as_the_head_does()
            key, whole = self._fit_key(), len(set(self.items))
            left, fit = len(self.encoder.unpredicted(key, self.items)), self.encoder.study.fit(key)
            if recipe := self.task.recipe:
                is_done = not left or fit.finished(fit.tuned)
                yield "training steps", recipe.steps, recipe.steps if is_done else 0
            yield "predictions", whole, whole - left
            return
        items = {*self.items, *self.training, *self.prompts}
        of_images: Space = "image" if self.task.method == "probe" else "image_joint"
        for space in (of_images, "text_joint"):
            if own := [item for item in items if bool(item.image) == (space == of_images)]:
                done = len(own) - len(self.encoder.unembedded(space, own))
                yield f"{space.removesuffix('_joint')}s", len(own), done

    def _probe(self) -> Answers:
        fit = self.encoder.study.fit(key := self._fit_key())
        if not fit.finished(fit.probe):
            if error := self.encoder.embed("image", self.training, self.images):
                raise Unanswerable(error)
            self.encoder.fit_probe(key, self.task, self.examples)
        weights, bias = fit.read_probe()
        features, faults = self._features("image", self.items)
        chunks = np.split(features, range(_ROWS_AT_ONCE, len(features), _ROWS_AT_ONCE))
        best = np.concatenate([(chunk @ weights + bias).argmax(axis=1) for chunk in chunks])
        found = ",".join(f"{name}={value:.4g}" for name, value in self._figures().items())
        search = f"v{FITTING_VERSION},validation={self.task.validation_rows},{found}"
        return self._labelled(best, faults), {"train": self.trained_on, "probe": search}

    def _zero_shot(self) -> Answers:
        vectors, _ = self._features("text_joint", self.prompts, "a class's prompt")
        classes = ensemble(np.split(vectors, list(accumulate(map(len, self.task.prompts)))[:-1]))
        features, faults = self._features("image_joint", self.items)
        return self._labelled(nearest(features, classes, 1)[:, 0], faults), _SIMILARITY

    def _retrieve(self) -> Answers:
        """Every item is a candidate for the other side, so one without features spoils all."""
        outcomes = []
        pairs = zip(self.evaluation.samples(), self.items, strict=True)
        for _, subset in groupby(pairs, key=lambda pair: pair[0].subset):
            items = {sample.key.name: item for sample, item in subset}
            images = [name for name, item in items.items() if item.image]
            texts = [name for name, item in items.items() if not item.image]
            seen = self._features("image_joint", [items[name] for name in images], "an image")[0]
            read = self._features("text_joint", [items[name] for name in texts], "a caption")[0]
            rankings = _rank(images, seen, texts, read) | _rank(texts, read, images, seen)
            outcomes += [Outcome("", Output(rankings[name])) for name in items]
        return outcomes, _SIMILARITY

    def _finetune(self) -> Answers:
        assert self.task.recipe is not None
        outcomes = self._predict()
        given = asdict(self.task.recipe).items()
        recipe = ",".join(f"{k}={v}".replace(" ", "") for k, v in given if v is not None)
        parts = ",".join(
            f"{name.removeprefix(SPLIT_INTO)}={steps:.0f}"
            for name, steps in self._figures().items()
            if name.startswith(SPLIT_INTO)
        )
        signature = {"train": self.trained_on, "finetune": f"v{FITTING_VERSION},{recipe}"}
        return outcomes, signature | {"parts": parts or "unknown"}

    def _head(self) -> Answers:
        self._order_labels_as_the_head_does()
        return self._predict(), {"head": ",".join(self.task.labels) or "number"}

    def _order_labels_as_the_head_does(self) -> None:
        labels = self.task.labels
        try:
            ordered = in_order_of_head(labels, abilities_of(self.encoder.checkpoint).classes)
        except BadInput as error:
            raise Unanswerable(str(error)) from None
        note = f"the classifier's outputs have no names, and are taken as {', '.join(labels)}"
        notes = (*self.task.notes, note) if ordered is None else self.task.notes
        self.task = replace(self.task, labels=ordered or labels, notes=notes)

    def _predict(self) -> list[Outcome]:
        key = self._fit_key()
        return self.encoder.predict(key, self.task, self.examples, self.items, self.images)

    def _fit_key(self) -> str:
        dump = codec(Task).dump_python
        task = dump(self.task, mode="json", exclude={"notes"}, exclude_defaults=True)
        return digest([FITTING_VERSION, self.encoder.identity.key(), task, self.examples_digest])

    def _figures(self) -> dict[str, float]:
        """The weights may have been deleted once the journal had their answers."""
        fitted = read_record(self.encoder.study.fit(self._fit_key()).folder / "fit.json", Fitted)
        return fitted.figures if fitted else {}

    def _features(
        self, space: Space, items: Sequence[Item], all_needed_as: str = ""
    ) -> tuple[Vectors, list[str | None]]:
        """The items' features, and why any item has none. Its row is then zeros."""
        encoder, keys = self.encoder, [item.key for item in items]
        error = encoder.embed(space, items, self.images)
        features, found = encoder.study.features(encoder.identity, space).read(keys)
        error = error or "its stored features were lost; repeat the command"
        if not found.any():
            raise Unanswerable(error)
        is_finite = np.isfinite(features.sum(axis=1))
        features[~is_finite] = 0
        pairs = zip(found, is_finite, strict=True)
        faults = [error if not has else None if is_good else _NOT_FINITE for has, is_good in pairs]
        if all_needed_as and (fault := next(filter(None, faults), None)):
            raise Unanswerable(f"{all_needed_as} cannot be compared: {fault}")
        return features, faults

    def _labelled(self, best: Any, faults: Sequence[str | None]) -> list[Outcome]:
        pairs = zip((self.task.labels[index] for index in best), faults, strict=True)
        return [Outcome("", None if fault else Output(label), fault) for label, fault in pairs]


def _rank(queries: list[str], asked: Vectors, names: list[str], offered: Vectors) -> dict[str, str]:
    """Each query's nearest names, as JSON."""
    pairs = zip(queries, nearest(asked, offered, RANKS[-1]).tolist(), strict=True)
    return {query: json.dumps([names[index] for index in best]) for query, best in pairs}

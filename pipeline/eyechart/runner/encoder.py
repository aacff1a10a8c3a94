"""An encoder with what the study holds of it. Its processes start only if something is missing."""

import socket
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from math import ceil
from typing import Any, Self

from eyechart.core.console import count, say
from eyechart.core.digests import digest
from eyechart.core.encoding import FEATURES_VERSION, Example, Item, Space, Task
from eyechart.core.errors import EyechartError
from eyechart.core.images import PartOfFile, Place
from eyechart.core.records import ModelIdentity, Outcome
from eyechart.core.settings import Settings
from eyechart.inputs.checkpoint import digest_checkpoint, locate_checkpoint
from eyechart.runner.devices import Environment, devices_of, worker_environments
from eyechart.runner.pool import Failure, Pool
from eyechart.runner.worker import Assignment, Work
from eyechart.store.journal import JournalReader
from eyechart.store.study import Study

_MOST_ITEMS_IN_A_PART = 4096  # so that a worker's memory does not grow with the job


class Unanswerable(EyechartError):
    """No sample of one task can have an answer. Other tasks go on."""


class Encoder:
    def __init__(self, settings: Settings, study: Study) -> None:
        model, backend = settings.model, settings.backend
        # In float32 unless asked, so that a GPU's numbers are a CPU's and features serve both.
        dtype = "float32" if model.dtype == "auto" else model.dtype
        model = model.model_copy(update={"dtype": dtype})
        self.checkpoint = locate_checkpoint(model, sees=False, reads=False)
        weights = digest_checkpoint(self.checkpoint, model, study.memo("files"))
        own = model.model_dump(include={"processor", "trust_remote_code"}, exclude_defaults=True)
        own["features"] = FEATURES_VERSION
        self.identity = ModelIdentity(weights, "transformers", dtype, own)
        self.study = study
        self._name = model.name
        self._checkpoint_seconds = settings.train.checkpoint_seconds
        self._journal = JournalReader(study.journal(self.identity.key()))
        devices = devices_of(settings, of_every_rank=True)
        self._pool = Pool(
            Assignment(study.root, self.checkpoint, weights, model, backend, self.identity),
            _as_ranks(worker_environments(devices, 1, backend.device)),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.close()

    def unembedded(self, space: Space, items: Sequence[Item]) -> dict[str, Item]:
        by_key = {item.key: item for item in items}
        missing = self.study.features(self.identity, space).missing(list(by_key))
        return {key: by_key[key] for key in missing}

    def embed(self, space: Space, items: Sequence[Item], images: Mapping[str, Place]) -> str | None:
        """Stores the items' features, and returns the reason why any are still missing."""
        missing, distinct = self.unembedded(space, items), len(set(items))
        noun, done = space.removesuffix("_joint"), distinct - len(missing)
        say(f"{self._name}: {count(distinct, f'distinct {noun}')}, {done:,} already embedded")
        return self._share(Work("embed"), missing, images, "Embedding", noun)

    def cut_texts(self, items: Iterable[Item]) -> tuple[int, int, int]:
        """Counts the texts that were cut and all distinct texts, and gives the length limit."""
        keys = [Item(texts=each).key for each in {item.texts for item in items if item.texts}]
        rows, found = self.study.features(self.identity, "text_length").read(keys)
        if not found.any():
            return 0, 0, 0
        return int((rows[:, 0] > rows[:, 1]).sum()), len(keys), int(rows[:, 1].max())

    def fit_probe(self, key: str, task: Task, examples: list[Example]) -> None:
        say(f"{self._name}: fitting a probe on {count(len(examples), 'image')}")
        if failures := self._run([Work("fit_probe", task=task, examples=examples, fit=key)], 1):
            raise Unanswerable(failures[0].cause)

    def unpredicted(self, fit: str, items: Sequence[Item]) -> dict[str, Item]:
        known = self._journal.catch_up()
        keyed = ((_prediction_key(fit, item), item) for item in items)
        return {key: item for key, item in keyed if key not in known or not known[key].output}

    def predict(
        self,
        fit: str,
        task: Task,
        examples: list[Example],
        items: Sequence[Item],
        images: Mapping[str, Place],
    ) -> list[Outcome]:
        """Fine-tunes first, if the task has a recipe and the study lacks its weights."""
        work, stored = Work("predict", task=task, fit=fit), self.study.fit(fit)
        if not (pending := self.unpredicted(fit, items)):
            say(f"{self._name}: {count(len(set(items)), 'distinct row', 'are')} in the journal")
        elif task.recipe and not stored.finished(stored.tuned):
            tuning = replace(work, action="finetune", examples=examples, images=images)
            works = [replace(tuning, checkpoint_seconds=self._checkpoint_seconds)] * self._pool.size
            if failures := self._run(works, len(works), "Fine-tuning", task.recipe.steps, "step"):
                raise Unanswerable(failures[0].cause)
        error = self._share(work, pending, images, "Predicting", "row")
        known, not_asked = self._journal.catch_up(), Outcome("", error=error or "no answer")
        return [known.get(_prediction_key(fit, item), not_asked) for item in items]

    def _share(
        self, work: Work, items: dict[str, Item], images: Mapping[str, Place], label: str, unit: str
    ) -> str | None:
        """Splits the items among the workers, and returns the cause of a failure, if any."""
        # Disks and network folders read ahead. One image's rows also meet, to decode it once.
        if not (keys := sorted(items, key=lambda key: _on_disk(images.get(items[key].image)))):
            return None
        size = min(ceil(len(keys) / self._pool.size), _MOST_ITEMS_IN_A_PART)

        def part(start: int) -> Work:
            own = {key: items[key] for key in keys[start : start + size]}
            places = {item.image: images[item.image] for item in own.values() if item.image}
            return replace(work, items=own, images=places)

        starts = range(0, len(keys), size)
        failures = self._run(map(part, starts), len(starts), label, len(keys), unit)
        return max(failures, key=lambda each: each.is_crash).cause if failures else None

    def _run(self, works: Iterable[Work], workers: int, *progress: Any) -> list[Failure]:
        """One task's crash leaves the next a full set of workers."""
        if not all(process.is_idle for process in self._pool.processes):
            self._pool.close()
        return self._pool.run(works, workers, *progress)


def _on_disk(place: Place | None) -> tuple[str, int]:
    return (str(place.path), place.offset) if isinstance(place, PartOfFile) else (str(place), 0)


def _prediction_key(fit: str, item: Item) -> str:
    return digest([fit, item.image, item.texts])


def _as_ranks(environments: Sequence[Environment]) -> Sequence[Environment]:
    """Lets accelerate join the workers for a fine-tuning. Each sees one GPU, as its number 0."""
    if len(environments) == 1:
        return environments
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    group = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port), "GLOO_SOCKET_IFNAME": "lo"}
    return [
        group | each | {"EYECHART_RANK": f"{rank}/{len(environments)}"}
        for rank, each in enumerate(environments)
    ]

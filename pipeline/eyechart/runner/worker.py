"""The child process in which a model, a judge or an encoder runs, so that its memory comes back and
its crash ends one job only. It stores each result as soon as it has it.

Each message is a line of JSON. The command sends an `Assignment`, then any number of `Work`s. The
worker answers each work with `Reply`s, of which the last is `done`."""

import atexit
import gc
import os
import pkgutil
import signal
import socket
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Literal

import numpy as np

from eyechart.core.backend import Batch, Call, Encoding, Generator, Plan, Training
from eyechart.core.console import count, guard_output, say
from eyechart.core.encoding import Example, Item, Task
from eyechart.core.errors import BadInput, EyechartError, explain
from eyechart.core.extensions import is_extension
from eyechart.core.images import ImageLibrary, Place
from eyechart.core.reasoning import BudgetWatch
from eyechart.core.records import ModelIdentity, Outcome, codec
from eyechart.core.settings import BackendSettings, ModelSettings
from eyechart.dialects.families import padding_of
from eyechart.runner.own_backend import plan_own_backend
from eyechart.store.append_file import AppendFile, SyncError
from eyechart.store.features import FeatureWriter
from eyechart.store.files import write_atomically
from eyechart.store.journal import Recorder
from eyechart.store.study import Study


@dataclass(frozen=True)
class Assignment:
    study: Path
    checkpoint: Path
    weights: str  # their digest
    model: ModelSettings
    backend: BackendSettings
    encoder: ModelIdentity | None = None  # any other model's identity depends on the machine


@dataclass(frozen=True)
class Work:
    action: Literal["plan", "generate", "embed", "fit_probe", "finetune", "predict"]
    calls: list[bytes] = field(default_factory=list)  # as JSON; a plan checks them
    items: dict[str, Item] = field(default_factory=dict)  # to embed or predict
    images: Mapping[str, Place] = field(default_factory=dict)
    task: Task | None = None
    examples: list[Example] = field(default_factory=list)
    fit: str = ""  # the key of a probe or a fine-tuning
    checkpoint_seconds: float = 0
    is_trial: bool = False  # the model has yet to show that it can finish its reasoning

    @cached_property
    def decoded_calls(self) -> list[Call]:
        return list(map(codec(Call).validator.validate_json, self.calls))


@dataclass(frozen=True)
class Reply:
    identity: ModelIdentity | None = None
    progress: int = 0  # since the last reply
    done: bool = False  # all results are on disk, and the worker can take more work
    error: str | None = None  # without `done`, the worker is ending
    is_bad_input: bool = False
    is_sync_error: bool = False  # it ends the command, even if every answer can be read


def send(peer: socket.socket, message: Assignment | Work | Reply) -> None:
    kind: type = type(message)
    line = codec(kind).dump_json(message, by_alias=True, exclude_defaults=True)
    with suppress(ConnectionError):  # the peer has ended, which shows when it is read from
        peer.sendall(line + b"\n")


def receive(peer: socket.socket) -> Iterator[bytes]:
    """Yields the peer's messages until it ends. A last one that was cut short is dropped."""
    with suppress(ConnectionError), peer.makefile("rb") as lines:
        yield from (line for line in lines if line.endswith(b"\n"))


class Worker(ExitStack):
    """Each action of a `Work` is a method. Engines and files open when an action needs them."""

    def __init__(self, assignment: Assignment, reply: Callable[[Reply], None]) -> None:
        super().__init__()
        self._assignment, self._reply = assignment, reply
        self._study = Study(assignment.study)
        self._writers: dict[str, FeatureWriter] = {}
        self._files: list[AppendFile] = []
        self._budget = BudgetWatch()

    def do(self, work: Work) -> None:
        failure = None
        try:
            getattr(self, work.action)(work)
        except EyechartError as error:
            if isinstance(error, BadInput) or not self._assignment.encoder:
                raise
            failure = explain(error)  # an encoder's next task may still succeed
        for file in self._files:
            file.start_sync()
        for file in self._files:
            file.sync()
        self._reply(Reply(done=True, error=failure))

    def plan(self, work: Work) -> None:
        self._reply(Reply(self._identity))
        for trial in work.decoded_calls:
            self._plan.check(trial)

    def generate(self, work: Work) -> None:
        images = ImageLibrary(work.images, padding_of(self._assignment.model))
        generate = self._generator.generate  # first, as loading the model turns the collector on
        gc.disable()  # the calls are many, and hold no cycles
        calls = work.decoded_calls
        gc.enable()
        self._journal(self._watched(generate(calls, images), work))

    def embed(self, work: Work) -> None:
        first_error = None
        for batch in self._encoder.embed(work.items, ImageLibrary(work.images)):
            first_error = first_error or batch.error
            self._store_features(batch)
            self._advance(len(batch.keys))
        if first_error:
            raise EyechartError(first_error)

    def fit_probe(self, work: Work) -> None:
        assert work.task is not None
        keys = [example.item.key for example in work.examples]
        features, found = self._study.features(self._identity, "image").read(keys)
        # By the rows' sums, since a mask of every value would be a quarter of the features' size.
        if unusable := int((~found | ~np.isfinite(features.sum(axis=1))).sum()):
            raise EyechartError(
                f"the features of {count(unusable, 'training image')} are NaN or infinite; check "
                "the weights, and use model.dtype=float32"
            )
        labels = np.array([example.target for example in work.examples], dtype=np.int64)
        self._study.fit(work.fit).finish_probe(
            *self._encoder.fit_probe(work.task, features, labels)
        )

    def finetune(self, work: Work) -> None:
        assert work.task is not None
        fit, images = self._study.fit(work.fit), ImageLibrary(work.images)
        save, every = partial(write_atomically, fit.checkpoint), work.checkpoint_seconds
        training = Training(work.task, work.examples, images, fit.checkpoint, save, every)
        if tuned := self._encoder.finetune(training, self._advance):
            fit.finish(fit.tuned, *tuned)

    def predict(self, work: Work) -> None:
        assert work.task is not None
        tuned = self._study.fit(work.fit).tuned if work.task.recipe else None
        images = ImageLibrary(work.images)
        self._journal(self._encoder.predict(work.task, tuned, work.items, images))

    @cached_property
    def _plan(self) -> Plan:
        gc.disable()  # importing a model library makes a million objects, and all of them stay
        model, backend = self._assignment.model, self._assignment.backend
        if is_extension(backend.target):
            plan = plan_own_backend(model, backend)
        else:
            try:
                # With a colon, so that a package which the module lacks is named.
                planner = pkgutil.resolve_name(":".join(backend.target.rsplit(".", 1)))
            except (AttributeError, ImportError, ValueError) as error:
                raise BadInput(f"backend._target_={backend.target}: {error}") from None
            plan = planner(self._assignment.checkpoint, model, backend)
        where = f"{plan.dtype} on {plan.device}" if plan.dtype else plan.device
        say(f"{model.name}: {plan.backend}, {where} ({plan.reason})")
        return plan

    @cached_property
    def _identity(self) -> ModelIdentity:
        if self._assignment.encoder:
            return self._assignment.encoder
        model, weights, plan = self._assignment.model, self._assignment.weights, self._plan
        own = {"processor", "chat_template", "template_options", "trust_remote_code"}
        settings = model.model_dump(include=own, exclude_defaults=True)
        if colour := padding_of(model):
            settings["padded_with"] = list(colour)
        return ModelIdentity(weights, plan.backend, plan.dtype, settings | plan.settings)

    @cached_property
    def _generator(self) -> Generator:
        generator = self._plan.load()
        gc.enable()
        self._advance(0)  # backend.patience starts again after loading
        return generator

    @cached_property
    def _encoder(self) -> Encoding:
        own = self._assignment
        kind = pkgutil.resolve_name("eyechart_models.encoders.engine:EncoderEngine")
        encoder: Encoding = kind(own.checkpoint, own.model, own.backend, self._store_features)
        return encoder

    @cached_property
    def _recorder(self) -> Recorder:
        own = self._assignment
        log = {
            "path": own.model.path,
            "checkpoint": str(own.checkpoint),
            "host": socket.gethostname(),
            "device": own.backend.device if own.encoder else self._plan.device,
            "cards": os.environ.get("CUDA_VISIBLE_DEVICES"),
            "batch_size": own.backend.batch_size,
            "reuse": own.backend.reuse,
            "versions": {
                name: str(sys.modules[name].__version__)
                for name in ("torch", "transformers", "vllm", "openai")
                if name in sys.modules
            },
        }
        journal = self._study.journal(self._identity.key())
        recorder = self.enter_context(journal.attempt(self._identity, log))
        self._files.append(recorder.file)
        return recorder

    def _watched(self, batches: Iterable[list[Outcome]], work: Work) -> Iterator[list[Outcome]]:
        left = len(work.calls)
        for outcomes in batches:
            yield outcomes
            self._budget.add(outcomes)
            if (left := left - len(outcomes)) and work.is_trial:
                self._budget.check(self._assignment.model.name, work.decoded_calls[0].role)

    def _journal(self, batches: Iterable[list[Outcome]]) -> None:
        record = self._recorder  # first, so that a bad disk fails before any call is paid for
        for outcomes in batches:
            record(outcomes)
            self._advance(len(outcomes))

    def _store_features(self, batch: Batch) -> None:
        for space, vectors in batch.vectors.items():
            if space not in self._writers:
                writer = FeatureWriter(self._study.features(self._identity, space))
                self._writers[space] = self.enter_context(closing(writer))
                self._files += writer.files
            self._writers[space].append(batch.keys, vectors)

    def _advance(self, amount: int) -> None:
        self._reply(Reply(progress=amount))


def main() -> int:
    guard_output()
    # A scheduler signals every process of a job. Stopping is the parent's to do, and to report.
    for number in (signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2):
        signal.signal(number, lambda *_: None)
    os.register_at_fork(after_in_child=lambda: signal.signal(signal.SIGTERM, signal.SIG_DFL))
    parent = socket.socket(fileno=int(sys.argv[1]))
    parent.setblocking(True)
    messages, reply = receive(parent), partial(send, parent)
    try:
        if first := next(messages, None):
            with Worker(codec(Assignment).validate_json(first), reply) as worker:
                for message in messages:
                    worker.do(codec(Work).validate_json(message))
    except Exception as error:
        is_bad_input, is_sync_error = isinstance(error, BadInput), isinstance(error, SyncError)
        reply(Reply(error=explain(error), is_bad_input=is_bad_input, is_sync_error=is_sync_error))
        return 1
    # The work is stored, and taking torch apart object by object would keep the parent waiting.
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)


if __name__ == "__main__":
    sys.exit(main())

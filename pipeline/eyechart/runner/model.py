"""A model with its journal. Its processes start only if the journal lacks something."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from math import ceil
from pathlib import Path
from typing import Self, cast

from eyechart.core.backend import Call
from eyechart.core.console import count, say
from eyechart.core.digests import digest
from eyechart.core.errors import BadInput
from eyechart.core.extensions import is_extension, versioned
from eyechart.core.images import Place
from eyechart.core.reasoning import BudgetWatch
from eyechart.core.records import ModelIdentity, Outcome, Request, Role, codec, skim_request
from eyechart.core.settings import BackendSettings, Devices, ModelSettings, Pacing, SecondModel
from eyechart.dialects.families import padding_of
from eyechart.inputs.checkpoint import digest_checkpoint, locate_checkpoint
from eyechart.runner.calls import Calls, in_parts
from eyechart.runner.devices import worker_environments
from eyechart.runner.own_backend import digest_own_model
from eyechart.runner.pool import Pool
from eyechart.runner.worker import Assignment, Work
from eyechart.store.journal import JournalReader
from eyechart.store.study import Study

Outcomes = Mapping[str, Outcome]
_CHARACTERS_PER_TOKEN = 4
# An engine idles while a part's last answers end, and memory grows with a part's size.
_MOST_CALLS_IN_A_PART = 16_384


class Model:
    def __init__(
        self,
        model: ModelSettings,
        backend: BackendSettings,
        study: Study,
        sees: bool = True,
        devices: Devices = None,
        role: Role | None = None,
    ) -> None:
        """`role` is that of a judge or a translator, and None for the model under test."""
        checkpoint, weights = Path(), ""
        if is_extension(backend.target):
            weights = digest_own_model(model, study.memo("files"))
        elif not backend.url:
            checkpoint = locate_checkpoint(model, sees)
            weights = digest_checkpoint(checkpoint, model, study.memo("files"))
        self.choice = _choice_key(weights, model, backend)
        self.identity: ModelIdentity | None = None
        self.stopped: str | None = None  # why a process ended early
        self._study, self._name, self._url, self._role = study, model.name, backend.url, role
        self._pool = Pool(
            Assignment(study.root, checkpoint, weights, model, backend),
            worker_environments(None if backend.url else devices, backend.cards, backend.device),
        )
        limit = backend.options.get("max_completion_tokens") or backend.options.get("max_tokens")
        self._own_limit = limit if isinstance(limit, int) else None  # it replaces each request's
        if self._own_limit and model.reasoning_tokens:
            raise BadInput(
                f"backend.options limits every answer to {limit:,} tokens, so "
                "model.reasoning_tokens would have no effect. Leave one of the two out."
            )
        self._journal: JournalReader | None = None
        self._prompt_tokens = self._new_tokens = 0  # that a server has reported

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.close()
        if prompt := self._prompt_tokens:
            say(f"{self._name}: used {prompt:,} prompt and {count(self._new_tokens, 'new token')}")

    @property
    def outcomes(self) -> Outcomes:
        return self._journal.outcomes if self._journal else {}

    def recall(
        self, earlier: Iterable[ModelIdentity | None], suffices: Callable[[Outcomes], bool]
    ) -> bool:
        """Looks for a journal that suffices. What `auto` meant before is known without importing
        torch, so a finished run is quick."""
        candidates = [*earlier, last_identity(self._study, self.choice)]
        for identity in {each.key(): each for each in candidates if each}.values():
            if suffices(self._read(identity)):
                self.identity = identity
                return True
        return False

    def ask(self, calls: Calls, images: Mapping[str, Place] = {}) -> None:
        """Sends the calls that the journal cannot answer. Their outcomes are then in it."""
        self._plan(min(self._pool.size, len(calls.unanswered(self.outcomes))) or 1, trials=[])
        if self.identity is None:
            return
        pending = calls.unanswered(self._read(self.identity))
        size = sum(map(len, pending))
        done = len(calls) - size
        say(f"{self._name}: {count(len(calls), 'distinct request')}, {done:,} already answered")
        if not self.outcomes and not self._url:
            self._mention_other_settings(self.identity)
        budget, known = BudgetWatch(), self.outcomes
        budget.add(known[key] for key in chain.from_iterable(calls.groups.values()) if key in known)
        if size:
            budget.check(self._name, self._role)

        def work(keys: Sequence[str]) -> Work:
            part = list(calls.read(keys))
            shown = {name: images[name] for _, _, own in map(skim_request, part) for name in own}
            return Work("generate", part, images=shown, is_trial=not budget.has_ended_one)

        rounds = ceil(size / (self._pool.size * _MOST_CALLS_IN_A_PART)) or 1
        parts = in_parts(pending, ceil(size / (self._pool.size * rounds)))
        failures = self._pool.run(map(work, parts), len(pending), "Generating", size, "request")
        outcomes = self._read(self.identity)
        for failure in failures:
            self.stopped = self.stopped or failure.cause
            # The call that was next at a crash is recorded as failed, and so is asked last from now
            # on. Otherwise one that always kills the process would hold up all those behind it.
            suspects = [call.key for call in failure.work.decoded_calls if call.key not in outcomes]
            if failure.is_crash and suspects:
                with self._study.journal(self.identity.key()).attempt(self.identity, {}) as record:
                    record([Outcome(suspects[0], error=failure.cause)])
        for key in chain.from_iterable(pending) if self._url else ():
            if key in outcomes and (output := outcomes[key].output):
                self._prompt_tokens += output.prompt_tokens or 0
                self._new_tokens += output.new_tokens or 0

    def check(self, trial: Request) -> None:
        """Raises unless the model could be asked. No weights load."""
        self._plan(1, [codec(Call).dump_json(Call(trial.key(), trial, self._role))])
        if self.stopped:
            raise BadInput(f"{self._name} cannot be used: {self.stopped}")

    def announce(self, calls: Calls, reasks: int = 0) -> None:
        """Says how much will be sent to a server, which may charge for it."""
        if not self._url:
            return
        number = characters = images = most = 0
        lines = calls.read(chain.from_iterable(calls.unanswered(self.outcomes)))
        for call in map(codec(Call).validate_json, lines):
            number += 1
            characters += len(call.request.text)
            images += len(call.request.images)
            most += self._own_limit or call.request.decoding.max_new_tokens
        say(
            f"{self._name}: sending {count(number, 'call')} to {self._url}, with about "
            f"{characters // _CHARACTERS_PER_TOKEN:,} tokens of text"
            + (f" and {count(images, 'image')}" if images else "")
            + f"; at most {count(most, 'token', 'come')} back"
            + (
                f". Asking again after unreadable replies could cost up to {reasks + 1} times as "
                "much"
                if reasks
                else ""
            )
        )

    def _plan(self, workers: int, trials: list[bytes]) -> None:
        """Starts the workers, which settle what `auto` means on this machine."""
        try:
            failures = self._pool.run([Work("plan", trials)] * workers, workers)
        except BadInput as error:
            own_key = f"{self._role or 'backend'}.device"
            raise BadInput(str(error).replace("backend.device", own_key)) from None
        if failures:
            self.stopped = self.stopped or failures[0].cause
        identities = [each.identity for each in self._pool.processes if each.identity]
        if not identities:
            return
        if any(each != identities[0] for each in identities):
            raise BadInput(
                "These GPUs would run the model in different ways. Set backend= and model.dtype."
            )
        self.identity = identities[0]
        if self.identity != last_identity(self._study, self.choice):
            stored = codec(ModelIdentity).dump_python(self.identity, mode="json")
            self._study.memo(f"model-{self.choice}").add({"identity": stored})

    def _mention_other_settings(self, identity: ModelIdentity) -> None:
        """A preset can change between releases, and then all is asked again."""
        names = {
            f"model.{name}"
            for other in self._study.journalled_models()
            for name in ("chat_template", "template_options", "processor")
            if other.weights == identity.weights
            and other.settings.get(name) != identity.settings.get(name)
        }
        if names:
            say(
                "Note: this study has answers from the same weights, but they were made with "
                f"another {' and '.join(sorted(names))}, so they are not reused."
            )

    def _read(self, identity: ModelIdentity) -> Outcomes:
        journal = self._study.journal(identity.key())
        if self._journal is None or self._journal.journal != journal:
            self._journal = JournalReader(journal)
        return self._journal.catch_up()


def last_identity(study: Study, choice: str) -> ModelIdentity | None:
    """The identity that a worker last reported for this choice of model and back end."""
    stored = study.memo(f"model-{choice}").read().get("identity")
    return codec(ModelIdentity).validate_python(stored) if stored else None


def open_second_model(settings: SecondModel, study: Study) -> Model:
    role = cast(Role, settings.role)
    try:
        return Model(*settings.as_model(), study, sees=False, role=role)
    except BadInput as error:
        cause = str(error).replace("model.path", f"{role}.model")
        raise BadInput(f"{cause} For a {role} behind a server, set {role}.url.") from None


def _choice_key(weights: str, model: ModelSettings, backend: BackendSettings) -> str:
    """Names what the user asked for, before `auto` is settled on some machine."""
    labels = {"name", "dialect", "base", "processor_path", "checkpoints"}
    labels |= set() if backend.url else {"path", "revision"}
    labels |= {"reasoning_tokens", "system_prompt"}  # they are in the requests
    asked = model.model_dump(exclude=labels, exclude_defaults=True)
    speed = {"batch_size", "reuse", "cards", "patience", *Pacing.model_fields}
    if backend.url and model.revision:  # the user vouches for the model, wherever it is served
        speed.add("url")
    engine = backend.model_dump(exclude=speed, exclude_defaults=True)
    if is_extension(backend.target):
        engine["target"] = versioned(backend.target)
    return digest([weights, asked, padding_of(model), engine])[:24]

"""A judge or a translator is an ordinary model, local or served, with a journal of its own. The
benchmark's second step builds its requests and reads its replies."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from eyechart.core.backend import Call
from eyechart.core.console import count, say
from eyechart.core.errors import BadInput, EyechartError
from eyechart.core.reasoning import final, has_reasoning
from eyechart.core.records import (
    Decoding,
    Judging,
    Outcome,
    Output,
    Request,
    Role,
    SecondModelInfo,
    Translating,
    Turn,
    served_as,
)
from eyechart.core.settings import JUDGE_DEFAULTS, JudgeSettings, SecondModel, Settings
from eyechart.runner.calls import listed_calls
from eyechart.runner.model import Model, Outcomes, open_second_model
from eyechart.stages.evaluation import Evaluation
from eyechart.store.study import Study

_REPLY = {"judge": "review", "translator": "translation"}


@dataclass(frozen=True, slots=True)
class Question:
    """One reply that is wanted. While it is unreadable, the question is asked again."""

    request: Request
    is_readable: Callable[[Output], bool] = lambda reply: True
    reasks: int = 0
    again: Callable[[Request, int], Request] = lambda request, attempt: request

    def last_call(self, role: Role, outcomes: Outcomes) -> tuple[Call, Outcome | None]:
        """The call that gave the reply, or else the one to make next."""
        for attempt in range(self.reasks + 1):
            asked = self.again(self.request, attempt) if attempt else self.request
            draw = (asked.decoding.draw[0], attempt)
            request = Request(asked.turns, replace(asked.decoding, draw=draw))
            call = Call(request.key(), request, role)
            outcome = final(outcomes[call.key]) if call.key in outcomes else None
            if not (outcome and outcome.output) or self.is_readable(outcome.output):
                break
        return call, outcome


@dataclass(frozen=True)
class Replies:
    info: Any  # a Judging or a Translating
    outcomes: Outcomes
    why_missing: str

    def to(self, question: Question) -> Outcome:
        _, outcome = question.last_call(self.info.role, self.outcomes)
        return outcome or Outcome("", error=self.why_missing)

    def info_for(self, questions: Sequence[Question]) -> Any:
        replies = list(map(self.to, questions))
        has_reasoned = any(map(has_reasoning, replies))
        return replace(self.info, served_as=served_as(replies), has_reasoned=has_reasoned)


def info_of(settings: SecondModel, judge_defaults: Mapping[str, float] | None = None) -> Any:
    """What a run stores of these settings. Where one is null, its benchmark's default counts."""
    kind = Judging if isinstance(settings, JudgeSettings) else Translating
    given = settings.model_dump(include={f.name for f in fields(kind)}, exclude_none=True)
    if kind is Judging:
        given = {**JUDGE_DEFAULTS, **(judge_defaults or {}), **given}
    return kind(name=settings.name, **given)


def require_second_model(evaluation: Evaluation, settings: Settings) -> None:
    role, run = evaluation.second_role, evaluation.run
    if role and getattr(settings, role).model:
        evaluation.benchmark.prepare_second_step()
    elif role and evaluation.benchmark.needs_second_model and not run.second_model:
        raise BadInput(
            f"{run.benchmark} needs a {role}. Set {role}.model=CHECKPOINT or, for a server, "
            f"{role}.url=URL {role}.model=NAME. To run it later or elsewhere, add until=generate."
        )


def check_second_model(settings: SecondModel, study: Study) -> None:
    if isinstance(settings, JudgeSettings):
        turns = (Turn("system", ("Be brief.",)), Turn("user", ("Say OK.",)))
        trial = Request(turns, Decoding(16, temperature=info_of(settings).temperature))
    else:
        trial = info_of(settings).request("Guten Tag.", "German", "English")
    with open_second_model(settings, study) as model:
        model.check(trial)


def ask(
    questions: Sequence[Question],
    settings: SecondModel,
    study: Study,
    earlier: Sequence[SecondModelInfo] = (),
) -> Replies:
    """The model loads only if its journal lacks a reply. `earlier` are the runs' last ones."""
    info = info_of(settings)

    def unanswered(outcomes: Outcomes) -> list[Call]:
        last = (question.last_call(info.role, outcomes) for question in questions)
        return [call for call, outcome in last if not (outcome and outcome.output)]

    with open_second_model(settings, study) as model:
        known = [each.identity for each in earlier if each.choice == model.choice]
        if questions and model.recall(known, lambda outcomes: not unanswered(outcomes)):
            say(f"{info.role}: {count(len(questions), _REPLY[info.role], 'are')} in the journal")
        elif questions:
            reasks = max(question.reasks for question in questions)
            model.announce(listed_calls(unanswered(model.outcomes)), reasks)
            for calls in _rounds(unanswered, model):
                repeat, attempt = calls[0].request.decoding.draw
                if info.role == "judge":
                    say(f"judge: repeat {repeat + 1}" + (", asking again" if attempt else ""))
                # By length, so that a batch ends together.
                model.ask(listed_calls(sorted(calls, key=lambda call: len(call.request.text))))
    info = replace(info, choice=model.choice, identity=model.identity)
    return Replies(info, model.outcomes, model.stopped or "it gave no answer")


def _rounds(unanswered: Callable[[Outcomes], list[Call]], model: Model) -> Iterator[list[Call]]:
    """A repeat at a time, as separate runs of a judge would go. A call is made only once."""
    asked: set[str] = set()
    while not model.stopped:
        if not (calls := [c for c in unanswered(model.outcomes) if c.key not in asked]):
            return
        repeat = min(call.request.decoding.draw[0] for call in calls)
        calls = [call for call in calls if call.request.decoding.draw[0] == repeat]
        asked.update(call.key for call in calls)
        yield calls


def stored_replies(evaluation: Evaluation) -> Replies:
    """With none named, a run's last second model speaks through its journal."""
    run, info = evaluation.run, evaluation.run.second_model
    assert info is not None
    say(f"{run.label}: reading the stored {_REPLY[info.role]}s by {info.name}")
    outcomes = evaluation.study.journal(info.identity.key()).read() if info.identity else {}
    return Replies(info, outcomes, f"it has not been asked; set {info.role}.model")


def guard_earlier_scores(
    earlier: Sequence[SecondModelInfo], questions: Sequence[Question], replies: Replies
) -> None:
    """`earlier` made scores that stand, which a model that gave no reply must not replace."""
    role, choices = replies.info.role, (None, replies.info.choice)
    if not (names := sorted({each.name for each in earlier if each.choice not in choices})):
        return
    if questions and not any(replies.to(question).output for question in questions):
        cause = replies.to(questions[0]).error
        raise EyechartError(
            f"The new {role} gave no {_REPLY[role]} ({cause}). The earlier scores are kept."
        )
    say(f"Warning: this {role}'s scores replace those by {', '.join(names)}.")

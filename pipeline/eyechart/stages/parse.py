"""Parse: each rule reads each answer or, where a second model helps, that model's replies. Only
a judge is shown the gold."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

from eyechart.benchmarks.base import AnySample, Benchmark
from eyechart.core.console import say
from eyechart.core.errors import BadInput
from eyechart.core.reasoning import final, has_reasoning
from eyechart.core.records import (
    Outcome,
    Parsed,
    ParsingInfo,
    SignaturePart,
    json_lines,
    to_json_lines,
)
from eyechart.core.settings import SecondModel, Settings
from eyechart.stages.evaluation import Evaluation
from eyechart.stages.second_model import (
    Question,
    Replies,
    ask,
    guard_earlier_scores,
    info_of,
    stored_replies,
)
from eyechart.store.artifacts import Artifact, Tables, by_repeat, shared_reader
from eyechart.store.study import Study

Questions = dict[tuple[int, str], list[Question]]  # by repeat and sample id
_FIELD_OF_RUN = {"judge": "judging", "translator": "translating"}


def parse(evaluations: Sequence[Evaluation], settings: Settings, study: Study) -> None:
    answers = [each.run.artifacts.get("generate") for each in evaluations]
    work = [answers, settings.judge.model, settings.translator.model]
    with study.claim(work, "the reading of the same answers"):  # several shards may get here
        named = {each.role: each for each in (settings.judge, settings.translator) if each.model}
        for role, second in named.items():
            if own := [each for each in evaluations if each.second_role == role]:
                _parse_with(second, own, study)
        for each in evaluations:
            if each.second_role not in named and not _parse_with_stored_replies(each):
                each.run = replace(each.run, judging=None)
                each.derive("parse", _by_rules, "load", "generate", again=bool(settings.stages))
            each.save()


def _parse_with_stored_replies(evaluation: Evaluation) -> bool:
    """Whether it did. An optional judge stays only if it has read all of these answers."""
    if not (evaluation.second_role and evaluation.run.second_model):
        return False
    replies = stored_replies(evaluation)
    questions = _questions(evaluation, replies.info)
    is_whole = all(replies.to(each).output for each in chain(*questions.values()))
    if is_used := is_whole or evaluation.benchmark.needs_second_model:
        _record(evaluation, questions, replies)
    else:
        say(f"{evaluation.run.label}: some reviews are missing, so it is scored without a judge.")
    return is_used


def parse_if_outdated(evaluation: Evaluation) -> None:
    """For `stages=` that start at score, on answers that earlier rules read. No model is asked."""
    (reader,) = evaluation.artifact("parse").rows("reader", ParsingInfo)
    saw_reasoning = not reader.splits_reasoning and any(
        map(has_reasoning, evaluation.outcomes()[0])
    )
    if reader.rules == evaluation.benchmark.rules and not saw_reasoning:
        return
    label, role = evaluation.run.label, evaluation.second_role
    say(f"{label}: the rules have changed, so its answers are parsed again.")
    if not (role and evaluation.run.second_model):
        evaluation.derive("parse", _by_rules, "load", "generate", again=True)
        return
    replies = stored_replies(evaluation)
    questions = _questions(evaluation, replies.info)
    if not all(each.last_call(role, replies.outcomes)[1] for each in chain(*questions.values())):
        raise BadInput(
            f"{label} now needs replies that its {role} has not given. "
            f"Add parse to stages=, and set {role}.model."
        )
    _record(evaluation, questions, replies)


def _by_rules(benchmark: Benchmark, loaded: Artifact, generated: Artifact) -> Tables:
    def parsed(repeat: Artifact) -> Iterator[Parsed[Any]]:
        samples, read = loaded.each("samples", benchmark.sample_type), shared_reader(Outcome)
        pairs = zip(samples, repeat.lines("outcomes"), strict=True)
        return (_read(benchmark, sample, final(read(line, sample.id))) for sample, line in pairs)

    return _tables(benchmark, map(parsed, generated.repeats))


def _read(benchmark: Benchmark, sample: AnySample, outcome: Outcome) -> Parsed[Any]:
    assert outcome.id in (sample.id, "")
    readings = dict(benchmark.parse(sample.query, outcome.output)) if outcome.output else {}
    if outcome.output and outcome.output.only_reasons:  # POPE's rule would take "" for a yes
        readings = dict.fromkeys(readings)
    return Parsed(sample.id, readings, malformed=None in readings.values())


def _parse_with(second: SecondModel, evaluations: Sequence[Evaluation], study: Study) -> None:
    """One model serves all of these runs. The candidate has left memory by now."""
    infos = [info_of(second, each.benchmark.judge_defaults) for each in evaluations]
    questions = list(map(_questions, evaluations, infos))
    together = [question for own in questions for some in own.values() for question in some]
    runs = [each.run for each in evaluations]
    replies = ask(together, second, study, [r.second_model for r in runs if r.second_model])
    scored_by = [run.second_model for run in runs if run.second_model and run.scored]
    guard_earlier_scores(scored_by, together, replies)
    for each, own, info in zip(evaluations, questions, infos, strict=True):
        info = replace(info, choice=replies.info.choice, identity=replies.info.identity)
        _record(each, own, replace(replies, info=info))


def _questions(evaluation: Evaluation, info: Any) -> Questions:
    step, again = evaluation.benchmark.second_step, evaluation.benchmark.asked_again
    assert step is not None
    return {
        (repeat, sample.id): [
            Question(request, partial(step.is_readable, sample=sample), info.reasks, again)
            for request in requests
        ]
        for repeat, outcomes in enumerate(evaluation.outcomes())
        for sample, outcome in zip(evaluation.samples(), outcomes, strict=True)
        if outcome.output and (requests := step.requests(sample, outcome.output, info))
    }


def _record(evaluation: Evaluation, questions: Questions, replies: Replies) -> None:
    benchmark, step = evaluation.benchmark, evaluation.benchmark.second_step
    info = replies.info_for([*chain(*questions.values())])

    def read(repeat: int, sample: AnySample, outcome: Outcome) -> Parsed[Any]:
        if not (step and outcome.output and (repeat, sample.id) in questions):
            return _read(benchmark, sample, outcome)
        given = [replies.to(question) for question in questions[repeat, sample.id]]
        if failure := next((each for each in given if not each.output), None):
            return Parsed(sample.id, {}, error=f"the {step.role} failed: {failure.error}")
        return step.read(sample, outcome.output, [e.output for e in given if e.output], info)

    helper = {_FIELD_OF_RUN[info.role]: info}
    repeats = enumerate(evaluation.outcomes())
    parsed = (map(partial(read, n), evaluation.samples(), outcomes) for n, outcomes in repeats)
    evaluation.put("parse", _tables(benchmark, parsed, **helper), **helper)


def _tables(benchmark: Benchmark, parsed: Iterable[Iterable[Parsed[Any]]], **helper: Any) -> Tables:
    """`parsed` has each repeat's rows."""
    settings = tuple(SignaturePart(*pair) for pair in benchmark.parser_settings.items())
    info = ParsingInfo(dict(benchmark.rules), settings, splits_reasoning=True, **helper)
    return {
        **by_repeat("parsed", (json_lines(rows, benchmark.parsed_type) for rows in parsed)),
        "reader": to_json_lines([info], ParsingInfo),
    }

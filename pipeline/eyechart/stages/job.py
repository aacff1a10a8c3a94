"""One job: one model, its benchmarks, and the stages that were asked for."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

from eyechart.benchmarks.data import Untranslated
from eyechart.benchmarks.encodable import Encodable
from eyechart.core.console import count, say
from eyechart.core.errors import BadInput, EyechartError, Problems
from eyechart.core.records import STAGES, Outcome, Parsed
from eyechart.core.settings import Settings
from eyechart.inputs.checkpoint import check_local_checkpoint
from eyechart.results.audit.latest import audit_records, audits_of
from eyechart.results.audit.text import print_audits
from eyechart.results.export import export, write_rows
from eyechart.results.run_scores import RunScores, current_scores, gather, read_runs, suite_averages
from eyechart.results.terminal import print_scores
from eyechart.runner.devices import Shard, own_shard
from eyechart.stages.answers import take_answers
from eyechart.stages.checks import start_checks, without_refused
from eyechart.stages.compatibility import Requested, compatible_benchmarks, warn_of_left_out
from eyechart.stages.encode import encode
from eyechart.stages.evaluation import Evaluation
from eyechart.stages.generate import generate
from eyechart.stages.load import Loaded
from eyechart.stages.new_run import save_runs, start_run
from eyechart.stages.parse import parse, parse_if_outdated
from eyechart.stages.precision import ask_until_precise
from eyechart.stages.prompt import RequestOptions, prompt
from eyechart.stages.report import report, write_official_files
from eyechart.stages.score import score
from eyechart.stages.second_model import check_second_model, require_second_model
from eyechart.stages.stored_runs import stored_runs
from eyechart.stages.translate_questions import translate_questions
from eyechart.store.files import stamp
from eyechart.store.study import Study


def run_job(settings: Settings) -> list[RunScores]:
    study, shard = Study(settings.out), own_shard(settings)
    benchmarks, faults = compatible_benchmarks(settings)
    if (own := _own_part(benchmarks, settings, shard)) is None:
        return []
    same = settings.model_dump(mode="json", exclude={"devices", "export", "out"})
    with study.claim([same, shard.index], "this same command"):
        return _run_stages(own, settings, study, faults)


def _run_stages(
    benchmarks: Sequence[Requested], settings: Settings, study: Study, faults: list[str]
) -> list[RunScores]:
    stages = settings.stages_to_run()
    if "load" in stages:
        evaluations, left_out = load_and_prompt(benchmarks, settings, study)
        faults += left_out
    else:
        evaluations, faults = stored_runs(settings, study)
        _prompt(evaluations, {}, settings, Problems())
    if "generate" in stages and settings.precision:
        check = cache(partial(_check_second_models, evaluations, settings, study))
        ask_until_precise(evaluations, settings, study, check)
    evaluations += start_checks(evaluations, settings) if "prompt" in stages else ()
    if "generate" in stages and not settings.answers:
        evaluations = without_refused(_generate(evaluations, settings, study))
    if not evaluations:  # a shard, whose answers another will score
        return []
    for each in evaluations if stages[0] == "score" else ():
        parse_if_outdated(each)
    if stages != ("report",):
        save_runs(evaluations, settings, study)
    if "parse" in stages:
        parse(evaluations, settings, study)
    if "score" in stages:
        score(evaluations, settings)
    with_checks, evaluations = evaluations, [e for e in evaluations if not e.run.variation]
    if "report" in stages:
        report(study, {each.run.benchmark for each in evaluations})
        for each in evaluations:
            write_official_files(each)

    scores = _print_scores(evaluations, study) if {"score", "report"} & set(stages) else []
    audits = [*audits_of(scores, only_own=True)] if settings.checks else []
    print_audits(audits, study.root / "report.html" if "report" in stages else None)
    if "report" in stages:
        say(f"\nReport: {study.root / 'report.html'}")
    records = audit_records(audits)
    if settings.export and settings.checks:
        write_rows(settings.export, records)
        say(f"Exported to {settings.export}")
    elif settings.export:
        _export(evaluations, settings, study)
    if stages[-1] not in ("load", "prompt"):
        faults += _unanswered(with_checks, and_second_models=stages[-1] != "generate")
    if faults:
        raise EyechartError("\n".join(faults))
    values = [row.value for found in scores for row in found.scores if row.headline]
    if None in values + [row["value"] for row in records]:
        raise EyechartError("Some scores could not be made; the reasons are above.")
    return scores


def load_and_prompt(
    benchmarks: Sequence[Requested], settings: Settings, study: Study, may_translate: bool = True
) -> tuple[list[Evaluation], list[str]]:
    """Everything up to the model, and a message for the benchmarks that keep_going= left out."""
    if not settings.keep_going:
        return _load_and_prompt(benchmarks, settings, study, may_translate), []
    evaluations, causes = [], []
    for each in benchmarks:
        try:
            evaluations += _load_and_prompt([each], settings, study, may_translate)
        except BadInput as error:
            causes.append((str(error), each.benchmark.name))
    return evaluations, warn_of_left_out(causes, any_can_run=bool(evaluations))


def _load_and_prompt(
    benchmarks: Sequence[Requested], settings: Settings, study: Study, may_translate: bool
) -> list[Evaluation]:
    """All bad input is named at once, and then no run has changed."""

    def attempt() -> tuple[list[Evaluation], list[Untranslated]]:
        problems, loads = Problems(), {}
        for requested in benchmarks:
            with problems.collect():
                evaluation, loaded = start_run(requested, settings, study)
                loads[evaluation] = loaded
        _prompt(list(loads), loads, settings, problems)
        return list(loads), [each for loaded in loads.values() for each in loaded.untranslated]

    def translations() -> set[str]:
        return {stamp(file.stat()) for file in study.root.glob("questions/*.jsonl")}

    before = translations()
    evaluations, untranslated = attempt()
    if untranslated and may_translate:
        with study.claim("questions", "the translation of questions"):
            if translations() != before:  # another job has written some meanwhile
                evaluations, untranslated = attempt()
            if untranslated:
                translate_questions(untranslated, settings.translator, study)
                evaluations, untranslated = attempt()
    if untranslated:
        raise EyechartError(
            f"{count(len(untranslated), 'question', 'are')} not translated yet, in "
            f"{untranslated[0].file} or beside it. To translate, run the command with until=prompt."
        )
    return evaluations


def _prompt(
    evaluations: Sequence[Evaluation],
    loads: dict[Evaluation, Loaded],
    settings: Settings,
    problems: Problems,
) -> None:
    """Also imports answers, and checks all else that can be known before a model loads."""
    stages = settings.stages_to_run()
    may_not_see = evaluations and all(isinstance(e.benchmark, Encodable) for e in evaluations)
    is_local = settings.model.path and settings.backend.takes_checkpoints
    if "generate" in stages and is_local and not (settings.answers or may_not_see):
        with problems.collect():
            check_local_checkpoint(settings.model)
    for each in evaluations:
        with problems.collect():
            if "parse" in stages:
                require_second_model(each, settings)
            lacking = each.benchmark.lacking_columns
            if lacking and "generate" in stages and not settings.answers:
                raise BadInput(
                    f"{each.run.label} was loaded without {', '.join(lacking)}, so no model can be "
                    "asked. Leave stages= out, and give the whole data."
                )
            options = RequestOptions.of(each.benchmark, settings)
            if "prompt" in stages:
                each.derive("prompt", prompt, "load", again=bool(settings.stages), options=options)
            elif "load" not in stages and options != RequestOptions():
                _check_stored_requests(each, options, will_ask="generate" in stages)
            if "generate" in stages and settings.answers and not settings.precision:
                take_answers(each, settings.answers, loads[each].origins if loads else {})
    problems.raise_if_any()


def _check_stored_requests(evaluation: Evaluation, options: RequestOptions, will_ask: bool) -> None:
    if other := options.missing_from(evaluation.artifact("prompt")):
        fault = f"The stored requests have {other}. To change it, add prompt to stages=."
        if will_ask:
            raise BadInput(fault)
        say(f"Warning: {evaluation.run.label}: {fault}")


def _generate(evaluations: list[Evaluation], settings: Settings, study: Study) -> list[Evaluation]:
    """Gives those that this command goes on with."""
    shard = own_shard(settings)
    encoded = [each for each in evaluations if each.benchmark.is_encoded]
    done = [each for each in evaluations if settings.precision and not each.run.variation]
    asked = [each for each in evaluations if each not in encoded + done]
    if shard.is_rank and shard.index:
        encoded = []
    if encoded:
        encode(encoded, settings, study)
    before_asking = partial(_check_second_models, asked, settings, study)
    if asked and not generate(asked, settings, study, before_asking):
        asked = []
    return [each for each in evaluations if each in encoded + done + asked]


def _check_second_models(asked: Sequence[Evaluation], settings: Settings, study: Study) -> None:
    """Before the candidate spends hours on answers that nobody could read."""
    roles = {each.second_role for each in asked if "parse" in settings.stages_to_run()}
    for second in (settings.judge, settings.translator):
        if second.model and second.role in roles:
            check_second_model(second, study)


def _own_part(
    benchmarks: list[Requested], settings: Settings, shard: Shard
) -> list[Requested] | None:
    """Only requests are split among shards. Rank 0 does all else; jobs take whole benchmarks."""
    if shard.count == 1:
        return benchmarks
    if "generate" not in settings.stages_to_run() or settings.answers:
        return None if shard.index else benchmarks
    whole = [each for each in benchmarks if each.benchmark.is_encoded]
    own = whole[shard.index :: shard.count]
    if shard.is_rank:
        own = [] if shard.index else whole
    kept = [each for each in benchmarks if each in own or each not in whole]
    return kept if kept or not whole else None


def _print_scores(evaluations: Sequence[Evaluation], study: Study) -> list[RunScores]:
    scores = gather(study, [each.run for each in evaluations])
    if scores and any(isinstance(each.benchmark, Encodable) for each in evaluations):
        models = {each.run.model for each in evaluations}
        scores += suite_averages(gather(study, [r for r in study.runs() if r.model in models]))
    print_scores(scores)
    return scores


def _export(evaluations: Sequence[Evaluation], settings: Settings, study: Study) -> None:
    assert settings.export
    shown = STAGES[: STAGES.index(settings.until) + 1] if settings.until else STAGES
    runs = [each.run for each in evaluations]
    if settings.stages:  # several runs may have one subset
        own = {each.run.id: (*each.counts,) for each in current_scores(read_runs(study, runs))}
        runs = [replace(run, subsets=own.get(run.id, run.subsets)) for run in runs]
    reached = [
        replace(run, artifacts={s: key for s, key in run.artifacts.items() if s in shown})
        for run in runs
    ]
    export(study, reached, settings.export)


def _unanswered(evaluations: Sequence[Evaluation], and_second_models: bool) -> list[str]:
    failures: list[Outcome | Parsed[Any]] = []
    for each in evaluations:
        failures += each.artifact("generate").failures("outcomes", Outcome)
        if and_second_models and each.run.second_model and "parse" in each.run.artifacts:
            failures += each.artifact("parse").failures("parsed", Parsed[Any])
    if not failures:
        return []
    return [
        f"A call failed for {len(failures):,} of the samples (first: {failures[0].id}: "
        f"{failures[0].error}). Repeat the command to retry only these."
    ]

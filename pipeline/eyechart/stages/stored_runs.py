"""Finds the stored runs that a command with `stages=` means, and applies its settings to them."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from eyechart.benchmarks import (
    FOR_FITTING,
    FOR_PARSING,
    FROM_THE_DATA,
    FROM_THE_MODEL,
    build_benchmark,
    is_multilingual,
    with_dialect,
    with_method,
    without_places,
)
from eyechart.core.console import say
from eyechart.core.errors import BadInput
from eyechart.core.records import STAGES, Stage
from eyechart.core.settings import Settings
from eyechart.results.run_scores import current_scores, read_runs
from eyechart.stages.compatibility import keep_compatible
from eyechart.stages.evaluation import Evaluation
from eyechart.stages.new_run import answers_path, model_name, valid_artifacts
from eyechart.store.runs import Run, latest
from eyechart.store.study import Study


def stored_runs(settings: Settings, study: Study) -> tuple[list[Evaluation], list[str]]:
    """The runs that can go on, and a message for each that cannot."""
    stages, (found, absent) = settings.stages_to_run(), _find(settings, study)
    needed = STAGES[STAGES.index(stages[0]) - 1]
    unready = [
        f"{each.run.label} has no output of the {needed} stage. Run its command without stages=."
        for each in found
        if needed not in each.run.artifacts
    ]
    if len(unready) == len(found):
        raise BadInput("\n".join(unready))
    models = sorted({each.run.model or "" for each in found if "dialect" in each.run.settings})
    if settings.model.dialect and len(models) > 1:
        raise BadInput(
            "model.dialect applies to one model, and this study has several. Choose one with "
            f"model.name=: {', '.join(models)}."
        )

    unread = "data=" if "generate" in stages else "data=, answers= and how the model is run"
    say(f"Starting from the stored output of {needed}. This ignores {unread}.")
    ready = [_as_now_asked(each, settings) for each in found if needed in each.run.artifacts]
    for each in ready:
        each.benchmark.check(stages)
    kept, left_out = keep_compatible(ready, settings)
    return kept, absent + unready + left_out


def _find(settings: Settings, study: Study) -> tuple[list[Evaluation], list[str]]:
    """The latest runs that fit the keys given, and a message if a benchmark has none. A key that
    is left out fits every run."""
    stages, everything = settings.stages_to_run(), study.runs()
    runs = [
        run
        for run in (_as_last_scored(run, stages[0]) for run in everything)
        if run.benchmark in (settings.benchmark or [run.benchmark])
        and settings.limit in (None, run.limit)
        and settings.draw in ("", run.draw)
    ]
    candidates = (
        Evaluation(run, build_benchmark(run.benchmark, run.settings), study)
        for run in _current_runs(runs, stages, study)
    )
    fitting = [each for each in candidates if _wanted_subsets(each, settings)]
    if settings.model.name:
        found = [each for each in fitting if each.run.model == settings.model.name]
    else:
        found = [each for each in fitting if answers_path(settings) in (None, each.run.answers)]
        if settings.answers:
            found = [each for each in found if each.run.answer_column == settings.answer_column]

    if {"prompt", "generate"} & set(stages):
        # Samples and prompts that were made before any model was named serve every model.
        names = {each.run.benchmark for each in found}
        for each in fitting:
            if each.run.model is None and each.run.benchmark not in names:
                name = model_name(settings, each.benchmark, each.run.subsets, study)
                found.append(replace(each, run=replace(each.run, model=name, started=time.time())))
    else:
        found = [each for each in found if each.run.model] or found
    names = {each.run.benchmark for each in found}
    absent = ", ".join(name for name in settings.benchmark if name not in names)
    if not found or (absent and not settings.keep_going):
        raise _nothing_stored("no such run" + (absent and f" of {absent}"), everything, study)
    return found, [f"{study.root} has no such run of {absent}."] if absent else []


def _current_runs(runs: Sequence[Run], stages: Sequence[Stage], study: Study) -> list[Run]:
    """Those behind the results, unless a later one is on its way there and can go on."""
    needed = STAGES[STAGES.index(stages[0]) - 1]
    shown = {each.run.id for each in current_scores(read_runs(study, runs))}

    def rank(run: Run) -> int:
        resumes = "score" not in run.artifacts or ("generate" in stages and not run.suffix)
        return 2 if needed in run.artifacts and (resumes or run.id in shown) else not run.suffix

    chosen = latest(runs, rank)
    # A limited run of many subsets is the latest of them all, though a full run stands for some.
    unfinished = {
        (r.model, r.benchmark) for r in chosen if r.id not in shown or "generate" in stages
    }
    full = (r for r in runs if r.id in shown and (r.model, r.benchmark) not in unfinished)
    return [run for run in full if run not in chosen] + chosen


def _wanted_subsets(evaluation: Evaluation, settings: Settings) -> list[str]:
    run, asked = evaluation.run, {name.casefold() for name in settings.subsets or ()}
    languages = settings.languages if is_multilingual(run.benchmark, run.settings) else None

    def is_wanted(subset: str) -> bool:
        parts = subset.casefold().split("/")
        names = {"all", subset.casefold(), "/".join(parts[1:]), *parts}
        names |= evaluation.benchmark.groups_of(parts[-1])
        has_language = not languages or parts[0] in languages
        return has_language and (settings.subsets is None or bool(asked & names))

    return list(filter(is_wanted, run.subsets))


def _as_last_scored(run: Run, first: Stage) -> Run:
    """A later command that stopped before any answers does not hide a run that has scores."""
    needed = {"parse": "generate", "score": "generate", "report": "score"}.get(first)
    if needed is None or needed in run.artifacts or run.scored is None:
        return run
    say(f"{run.label}: its latest command did not finish, so the last run that was scored is used.")
    return run.as_last_scored()


def _as_now_asked(evaluation: Evaluation, settings: Settings) -> Evaluation:
    run, benchmark = evaluation.run, evaluation.benchmark
    generates = "generate" in settings.stages_to_run()
    if generates and len(_wanted_subsets(evaluation, settings)) < len(run.subsets):
        raise BadInput(
            f"stages= works on all subsets of a stored run, and {run.label} has "
            f"{', '.join(run.subsets)}. To generate for fewer subsets, leave stages= out."
        )
    if (values := _settings_now(run, settings)) != run.settings:
        benchmark = build_benchmark(run.benchmark, values)
    run = replace(
        run,
        settings=values,
        artifacts=valid_artifacts(run, values == run.settings, benchmark),
        image_folders=(str(settings.images.absolute()),) if settings.images else run.image_folders,
        answers=answers_path(settings) if generates else run.answers,
        answer_column=settings.answer_column if generates else run.answer_column,
    )
    return Evaluation(run, benchmark, evaluation.study)


def _settings_now(run: Run, settings: Settings) -> dict[str, Any]:
    stages = settings.stages_to_run()
    values = {key: value for key, value in run.settings.items() if key not in FROM_THE_MODEL}
    untrained = {key: value for key, value in values.items() if key != "train"}
    wanted = without_places(
        settings.benchmark.get(run.benchmark) or with_method(run.benchmark, untrained, settings)
    )
    if "parse" in stages:
        values |= {key: wanted[key] for key in FOR_PARSING if key in wanted}
    if "prompt" in stages:
        keys = (FROM_THE_DATA, *FOR_PARSING, *FOR_FITTING)
        kept = {key: values[key] for key in keys if key in values}
        values = _with_loaded_training(kept | wanted, run)
    elif changed := [key for key, value in wanted.items() if values.get(key) != value]:
        say(
            f"Warning: ignoring the new {', '.join(changed)}. The stored prompts of {run.label} "
            "were made with another value. To apply yours, run the prompt stage too."
        )
    if "generate" not in stages:  # a model that is to be asked must say how it writes boxes
        values |= {key: run.settings[key] for key in FROM_THE_MODEL if key in run.settings}
    values = with_dialect(run.benchmark, values, settings)
    if (before := run.settings.get("dialect")) and before != values.get("dialect", before):
        say(f"{run.label}: the dialect changes from {before} to {values['dialect']}")
    return values


def _with_loaded_training(values: dict[str, Any], run: Run) -> dict[str, Any]:
    """The load stage has picked the training rows."""
    loaded, train = run.settings.get("train", {}).get("limit"), values.get("train", {})
    if train.get("limit", loaded) != loaded and values.get("method") in (None, "probe", "finetune"):
        raise BadInput(
            f"train.limit picks rows as the data is loaded, and {run.label} was loaded with "
            f"train.limit={loaded or 'null'}. To change it, leave stages= out."
        )
    return values | {"train": train | {"limit": loaded}} if loaded else values


def _nothing_stored(fault: str, runs: Sequence[Run], study: Study) -> BadInput:
    kept = ((run, run.draw or f"limit={run.limit or 'null'}") for run in runs)
    held = "; ".join(sorted({f"{run.label} ({which})" for run, which in kept}))
    return BadInput(
        f"stages= needs stored output, and {study.root} has {fault}. "
        f"It holds: {held or 'nothing'}. "
        "Check out= and model= (or model.name=), or run the command without stages= first."
    )

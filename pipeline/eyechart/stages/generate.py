"""Generate: ask the model whatever its journal cannot answer, then give each sample its outcome."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from eyechart.core.console import count, say
from eyechart.core.errors import BadInput, EyechartError, Problems
from eyechart.core.images import PartOfFile, Place
from eyechart.core.reasoning import as_opened, template_opens
from eyechart.core.records import (
    GenerationInfo,
    ImageFile,
    Outcome,
    Prompted,
    Sample,
    json_lines,
    skim_request,
    to_json_lines,
)
from eyechart.core.settings import Settings
from eyechart.inputs.image_files import find_in
from eyechart.runner.calls import Calls, stored_calls
from eyechart.runner.devices import Shard, devices_of, own_shard
from eyechart.runner.model import Model
from eyechart.stages.evaluation import Evaluation
from eyechart.store.artifacts import Artifact, by_repeat
from eyechart.store.earlier_releases import read_generation
from eyechart.store.runs import Run
from eyechart.store.study import Study


def generate(
    evaluations: Sequence[Evaluation],
    settings: Settings,
    study: Study,
    before_asking: Callable[[], None],
    opened: Model | None = None,
) -> bool:
    """The model loads once for all the runs, and shared requests run once. False if this command is
    a shard that leaves the rest to another. A model that was `opened` stays loaded."""
    shard, name = own_shard(settings), settings.model.name
    is_follower = shard.is_rank and shard.index > 0 and not settings.precision
    runs = [each.run for each in evaluations]
    prompted = [study.artifact(run, "prompt") for run in runs]
    with nullcontext(opened) if opened else open_model(prompted, settings, study) as model:
        if all(is_finished(run, model.choice, study) for run in runs):
            say(f"{name}: every request has its answer")
            return not is_follower
        calls = stored_calls(request_files(prompted))
        earlier = [run.identity for run in runs if run.model_choice == model.choice]

        def is_answered(part: Calls) -> bool:
            known = [model.identity] if model.identity else earlier
            return model.recall(known, lambda outcomes: not part.unanswered(outcomes))

        @cache
        def start() -> Mapping[str, Place]:
            images = locate_images(runs, study)
            before_asking()
            if not settings.backend.url:
                _check_system_prompts(prompted, model)
            for run in runs:
                begun = replace(run.before("generate"), model_choice=model.choice, identity=None)
                study.save_run(begun)
            return images

        if is_answered(calls):
            say(f"{name}: {count(len(calls), 'distinct request', 'are')} already in the journal")
            if not is_follower:
                _record(evaluations, model)
            return not is_follower
        # Rank 0 goes on to the others' shards: it waits for each, and finishes any that was left.
        # With precision= every shard does, since it needs all answers to know whether to go on.
        is_leader = (shard.is_rank and shard.index == 0) or bool(settings.precision)
        in_turn = [*range(shard.index, shard.count), *range(shard.index)]
        for index in in_turn if is_leader else [shard.index]:
            part = calls.of_shard(Shard(index, shard.count))
            work = [model.choice, [each.content for each in prompted], index, shard.count]
            with study.claim(work, f"the same requests to {name}"):
                if not is_answered(part):
                    images = start()
                    model.announce(part)
                    model.ask(part, images)
        if shard.count > 1 and not is_leader and (shard.is_rank or not is_answered(calls)):
            _end_shard(shard, part, model)
            return False
        _record(evaluations, model)
        return True


def request_files(prompted: Iterable[Artifact]) -> list[Path]:
    """With every repeat's, so that an image is encoded once for all of them."""
    return [repeat.file("requests") for each in prompted for repeat in each.repeats]


def _check_system_prompts(prompted: Iterable[Artifact], model: Model) -> None:
    """Before any weight is read: some chat templates have no place for one, and some back ends
    none for the begun reply that may come with it."""
    firsts = (next(each.each("requests", Prompted)).request for each in prompted)
    trials = {each.is_begun: each for each in firsts if each.turns[0].role == "system"}
    for trial in trials.values():  # one with a begun reply, and one without
        model.check(trial)


def open_model(prompted: Sequence[Artifact], settings: Settings, study: Study) -> Model:
    sees = any(next(each.each("requests", Prompted)).request.images for each in prompted)
    return Model(settings.model, settings.backend, study, sees, devices_of(settings))


def is_finished(run: Run, choice: str, study: Study) -> bool:
    """A run forgets its answers when its requests change, so no request needs reading."""
    if run.model_choice != choice or "generate" not in run.artifacts:
        return False
    stored = study.artifacts.find("generate", run.artifacts["generate"])
    if stored is None or read_generation(stored).model != run.identity:
        return False
    return run.identity is not None and not any(stored.failures("outcomes", Outcome))


def _end_shard(shard: Shard, calls: Calls, model: Model) -> None:
    """A rank never fails for a call, as its launcher would then kill rank 0."""
    left = [key for keys in calls.unanswered(model.outcomes) for key in keys]
    if left and not shard.is_rank:
        cause = model.outcomes[left[0]].error if left[0] in model.outcomes else model.stopped
        raise EyechartError(f"{count(len(left), 'request')} of this shard failed (first: {cause}).")
    scorer = "Rank 0" if shard.is_rank else "The last shard to finish"
    say(f"Shard {shard.index} of {shard.count} is done. {scorer} scores and reports.")


def _record(evaluations: Sequence[Evaluation], model: Model) -> None:
    not_asked = Outcome("", error=model.stopped or "the model gave no answer")
    outcomes = model.outcomes
    is_opened = template_opens(outcomes.values())

    def outcome_of(line: bytes) -> Outcome:
        sample_id, key, _ = skim_request(line)
        found = outcomes.get(key, not_asked)
        found = as_opened(found) if is_opened else found
        return Outcome(sample_id, found.output, found.error)

    for each in evaluations:
        repeats = (repeat.lines("requests") for repeat in each.artifact("prompt").repeats)
        tables = {
            **by_repeat("outcomes", (json_lines(map(outcome_of, r), Outcome) for r in repeats)),
            "author": [to_json_lines([GenerationInfo(model.identity)], GenerationInfo)],
        }
        each.put("generate", tables, model_choice=model.choice, identity=model.identity)


def locate_images(runs: Sequence[Run], study: Study) -> Mapping[str, Place]:
    problems = Problems()
    paths: dict[str, Place] = {}
    for run in runs:
        loaded = study.artifact(run, "load")
        images: list[ImageFile] = loaded.rows("images", ImageFile)
        if not images and next(loaded.each("samples", Sample[Any, Any])).image:
            raise BadInput(f"{run.benchmark} was loaded without images. Load it with images=.")
        folders = [Path(folder) for folder in run.image_folders]
        find_container = cache(partial(find_in, [study.images, *folders]))
        for image in images:
            if (part := image.within) and (path := find_container(part.file)):
                paths[image.digest] = PartOfFile(path, part.offset, part.size)
            elif path := find_in([study.images], image.digest) or find_in(folders, image.name):
                paths[image.digest] = path
            else:
                places = " or ".join(run.image_folders) or study.images
                problems.add(f"Image {image.name} is not in {places}. Set images=FOLDER.")
    problems.raise_if_any()
    return paths

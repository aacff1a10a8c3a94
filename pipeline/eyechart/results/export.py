"""Scores and samples as rows: for `export=`, which `answers=` reads back, and for the Python API,
whose every value is a text, a number, a truth value or None."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from eyechart.benchmarks import build_benchmark
from eyechart.benchmarks.encodable import Encodable
from eyechart.core.console import say
from eyechart.core.errors import BadInput
from eyechart.core.reasoning import split
from eyechart.core.records import ImageFile, images_in
from eyechart.results.run_scores import RunScores
from eyechart.results.signature import caveats_by_subset, is_sampled, method_of
from eyechart.results.transcript import Entry, count_repeats, transcript
from eyechart.store.files import write_atomically
from eyechart.store.runs import Run
from eyechart.store.study import Study

Record = dict[str, Any]


def export(study: Study, runs: Sequence[Run], path: Path) -> None:
    if len(models := {run.model or "no model" for run in runs}) > 1:
        raise BadInput(
            f"export= takes one model. Pick with model.name=: {', '.join(sorted(models))}."
        )
    write_rows(path, _exported_rows(study, runs))
    say(f"Exported to {path}")


def write_rows(path: Path, rows: Iterable[Record]) -> None:
    """The lines are ASCII, since many readers would take a raw U+2028 for the end of one."""
    lines = (json.dumps(row).encode() + b"\n" for row in rows)
    if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
        with suppress(BrokenPipeError), path.open("wb") as stream:
            stream.writelines(lines)
    else:
        write_atomically(path, lines)


def result_records(results: Sequence[RunScores]) -> list[Record]:
    return [
        {
            "model": result.model,
            "benchmark": result.benchmark,
            "subset": score.subset,
            "metric": score.metric,
            "rule": score.rule,
            "headline": score.headline,
            "value": score.value,
            "scale": score.scale,
            "better": score.better,
            "ci_low": score.ci95[0] if score.ci95 else None,
            "ci_high": score.ci95[1] if score.ci95 else None,
            "repeats": score.repeats,
            "spread": score.spread,
            "n": score.n,
            "estimate": score.estimate,
            "share_asked": score.share_asked,
            "comparable": score.comparable,
            "notes": "; ".join(score.notes) or None,
            "reason": score.reason,
            "judge": score.judge,
            "method": score.method,
            "signature": score.signature,
        }
        for result in results
        for score in result.scores
    ]


def sample_records(result: RunScores, subsets: set[str]) -> Iterator[Record]:
    for entry, more in _entries(result.study, result.scored.artifacts):
        sample, _, outcome, parsed, credit = entry
        if sample.subset not in subsets or sample.subset not in result.counts:
            continue
        assert outcome is not None and parsed is not None
        yield {
            "model": result.model,
            "benchmark": result.benchmark,
            "subset": sample.subset,
            "id": sample.id,
            "image": sample.image,
            **{name: _flat(value) for name, value in more.items()},
            "prompt": entry.prompt,
            "gold": _flat(sample.gold),
            "text": entry.text,
            "reasoning": (answer := entry.answer) and answer.reasoning,
            "finish": outcome.output and outcome.output.finish,
            "error": outcome.error or parsed.error,
            "malformed": parsed.malformed,
            "credit": credit,
            "translation": parsed.translation,
            "reviews": _flat(parsed.reviews or None),
            **{f"parsed_{rule}": _flat(reading) for rule, reading in parsed.readings.items()},
        }


def _entries(study: Study, artifacts: Mapping[str, str]) -> Iterator[tuple[Entry, Record]]:
    """Every repeat's entries, each with the fields that only some runs and samples have."""

    @cache
    def names() -> dict[str, str]:
        images = study.artifacts.open("load", artifacts["load"]).each("images", ImageFile)
        return {image.digest: image.name for image in images}

    repeats = count_repeats(study, artifacts)
    for repeat in range(repeats):
        for entry in transcript(study, artifacts, repeat=repeat):
            shown = images_in(entry.turns) if entry.turns else entry.sample.images
            images = [names().get(each, each) for each in shown if entry.sample.more_images]
            number = repeat + 1 if repeats > 1 else None
            yield entry, _given(repeat=number, images=images, system=entry.system)


def flat_record(record: object) -> Record:
    """One of a comparison's records, with its notes or subsets joined into one text."""
    return {
        name: ("; ".join(value) or None) if isinstance(value, tuple) else _flat(value)
        for name, value in vars(record).items()
    }


def _flat(value: object) -> object:
    """A box, a list or any other compound becomes its JSON."""
    is_compound = isinstance(value, list | tuple | dict)
    return json.dumps(value, ensure_ascii=False) if is_compound else value


def _exported_rows(study: Study, runs: Sequence[Run]) -> Iterator[Record]:
    """A row has its method and caveats, or other methods' answers would return as the paper's."""
    newest = {(run.benchmark, subset): run for run in runs for subset in run.subsets}
    for run in runs:
        caveats = {}
        benchmark = build_benchmark(run.benchmark, run.settings)
        generated = study.artifact(run, "generate") if "generate" in run.artifacts else None
        method = method_of(benchmark, generated)
        if generated:
            loaded, prompted = study.artifact(run, "load"), study.artifact(run, "prompt")
            has_caveats = is_sampled(prompted, generated) or "caveats" in generated.manifest.tables
            if has_caveats or isinstance(benchmark, Encodable):
                caveats = caveats_by_subset(benchmark, loaded, prompted, generated)
        for entry, more in _entries(study, run.artifacts):
            if newest[run.benchmark, subset := entry.sample.subset] is run:
                made = _given(method=method, caveats=[c.reason for c in caveats.get(subset, ())])
                yield _exported_row(run, entry) | more | made


def _exported_row(run: Run, entry: Entry) -> Record:
    sample, _, outcome, parsed, _ = entry
    row: Record = {"id": sample.id, "benchmark": run.benchmark, "subset": sample.subset}
    row |= {"image": sample.image, "prompt": entry.prompt}
    if outcome and (output := outcome.output):
        row["text"] = output.text
        row |= _given(
            finish=output.finish, special_tokens=output.special_tokens, seen_size=output.seen_size
        )
        reasoning = split(output).reasoning
        row |= _given(reasoning=reasoning, starts_in_reasoning=output.starts_in_reasoning)
    elif outcome:
        row["error"] = outcome.error
    if parsed:
        row |= _given(parsed=parsed.readings, reviews=parsed.reviews)
        error = {"translator_error" if run.translating else "judge_error": parsed.error}
        row |= _given(translation=parsed.translation, **error)
    return row


def _given(**fields: object) -> Record:
    return {name: value for name, value in fields.items() if value}

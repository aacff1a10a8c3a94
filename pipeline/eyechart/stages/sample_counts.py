"""Counts what became of every sample, and warns where a score probably misleads."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from eyechart.benchmarks.base import AnySample, Benchmark
from eyechart.core.console import count
from eyechart.core.grouping import grouped
from eyechart.core.records import AnswerWarning, Outcome, Output, Parsed, SampleCounts
from eyechart.metrics.tally import Tally

_WORRYING_SHARE = 0.1
_ENOUGH_TO_BE_CONSTANT = 10
_NEARLY_ALL = 0.95
_VARIED_LABELS = 0.75  # the commonest label's share, at most
_EXAMPLES = 3
_EXAMPLE_LENGTH = 80


def count_samples(
    benchmark: Benchmark,
    subsets: Mapping[str, Sequence[AnySample]],
    outcomes: Mapping[str, Outcome],
    parsed: Mapping[str, Parsed[Any]],
    disputed: Mapping[str, list[str] | None],
) -> Iterator[SampleCounts]:
    for subset, members in subsets.items():
        outputs = {each.id: output for each in members if (output := outcomes[each.id].output)}
        rows = {key: parsed[key] for key in outputs}
        malformed = sum(row.malformed for row in rows.values())
        yield SampleCounts(
            subset,
            scored=len(outputs) - malformed,
            malformed=malformed,
            failed=len(members) - len(outputs),
            cut_off=sum(output.finish == "length" for output in outputs.values()),
            rules_differ=None if (ids := disputed[subset]) is None else len(ids),
            warnings=tuple(_warnings(benchmark, members, outputs, rows)),
        )


def add_up(repeats: Sequence[SampleCounts]) -> SampleCounts:
    """One subset's counts over all repeats. Each kind of warning is told once."""
    if len(repeats) == 1:
        return repeats[0]
    warnings: list[AnswerWarning] = []
    for number, row in enumerate(repeats, 1):
        known = {each.kind for each in warnings} - {"flagged"}
        new = (each for each in row.warnings if each.kind not in known)
        warnings += [AnswerWarning(kind, f"Repeat {number}: {text}") for kind, text in new]
    names = ["scored", "malformed", "failed", "cut_off"]
    names += ["rules_differ"] * (repeats[0].rules_differ is not None)
    sums: dict[str, Any] = {name: sum(getattr(row, name) or 0 for row in repeats) for name in names}
    return replace(repeats[0], warnings=tuple(warnings), **sums)


def _warnings(
    benchmark: Benchmark,
    samples: Sequence[AnySample],
    outputs: Mapping[str, Output],
    rows: Mapping[str, Parsed[Any]],
) -> Iterator[AnswerWarning]:
    """About one subset. There is a row for each output."""
    step, size = benchmark.second_step, len(samples)
    noun = "review" if step and step.role == "judge" and benchmark.needs_second_model else "answer"
    for key, row in rows.items():
        if row.flag:
            yield AnswerWarning("flagged", f"The answer to {key} {row.flag}.")
    unread = {key: row for key, row in rows.items() if row.malformed}
    said = {key: row for key, row in unread.items() if row.reviews or not outputs[key].only_reasons}
    if len(said) > _WORRYING_SHARE * size:
        shown = 0 if benchmark.needs_second_model else -1  # careful never reads an optional judge
        texts = ((*rows[key].reviews, outputs[key].text)[shown][:_EXAMPLE_LENGTH] for key in said)
        which = _under_which_rules(list(said.values()))
        examples = ", ".join(map(repr, list(dict.fromkeys(texts))[:_EXAMPLES]))
        text = (
            f"{count(len(said), noun, 'are', of=size)} unreadable{which}, "
            f"such as {examples}. {benchmark.advice_on_unreadable(samples[0].subset)}"
        )
        yield AnswerWarning("malformed", text.strip())
    if unended := sum(each.only_reasons for each in outputs.values()):
        yield AnswerWarning(
            "cut_off",
            f"{count(unended, 'answer', 'hold', of=size)} only reasoning, which counts as no "
            "answer. If it was cut off, raise model.reasoning_tokens.",
        )
    cut = sum(each.finish == "length" for each in outputs.values()) - unended
    if cut > _WORRYING_SHARE * size:
        text = f"{count(cut, 'answer', 'were', of=size)} cut off by benchmark.{benchmark.name}"
        yield AnswerWarning("cut_off", f"{text}.max_new_tokens.")
    rules = [*next(iter(rows.values())).readings] if rows else []
    alike = grouped(
        (text, rule)
        for rule in (dict.fromkeys([rules[0], "careful"]) if "careful" in rules else rules[-1:])
        for text in _constant(samples, [row.readings.get(rule) for row in rows.values()], noun)
    )
    for text, own in alike.items():
        yield AnswerWarning("constant", _naming("by", own, rules).join(text.rsplit("{}", 1)))
    yield from benchmark.warnings_about(samples, outputs)


def disputes(
    samples: Sequence[AnySample], parsed: Mapping[str, Parsed[Any]], tallies: Sequence[Tally]
) -> list[str] | None:
    """The ids of one subset's samples on which the rules differ. Rules may read a verdict
    differently, or count the same boxes or marks differently."""
    by_rule = {tally.rule: tally for tally in tallies if tally.subset == samples[0].subset}
    if "careful" not in by_rule or len(by_rule) < 2:
        return None
    first, careful = next(iter(by_rule.values())), by_rule["careful"]
    if first.marks is not None and careful.marks is not None:
        apart = (abs(first.marks - careful.marks) > 1e-9).nonzero()[0].tolist()
        return None if first.withheld else [careful.samples[row].id for row in apart]
    rows = {sample.id: parsed[sample.id] for sample in samples}
    is_text = any(isinstance(each, str) for row in rows.values() for each in row.readings.values())
    if is_text and (disputed := [key for key, row in rows.items() if row.is_disputed]):
        return disputed
    differs = (by_rule["official"].statistics != careful.statistics).any(axis=1)
    return [careful.samples[row].id for row in differs.nonzero()[0]]


def _constant(samples: Sequence[AnySample], readings: Sequence[Any], noun: str) -> Iterator[str]:
    """A warning, in which {} stands for the rule."""
    if len(readings) < _ENOUGH_TO_BE_CONSTANT:
        return
    if readings[0] is not None and readings[1:] == readings[:-1]:
        reading = repr(readings[0]) if isinstance(readings[0], str) else "the same"
        yield f"All {len(readings):,} {noun}s are read as {reading}{{}}."
        return
    said = Counter(reading for reading in readings if isinstance(reading, str))
    for reading, times in said.most_common(1):
        labelled = sum(sample.gold == reading for sample in samples)
        is_usual = times >= max(_NEARLY_ALL * len(readings), _ENOUGH_TO_BE_CONSTANT)
        if is_usual and 0 < labelled <= _VARIED_LABELS * len(samples):
            yield (
                f"{times:,} of {len(readings):,} answers are read as {reading!r}{{}}, "
                f"which is the label of {labelled:,}."
            )


def _under_which_rules(rows: Sequence[Parsed[Any]]) -> str:
    """Those that miss most of these answers; failing that, all that miss any."""
    misses = Counter(rule for row in rows for rule, each in row.readings.items() if each is None)
    failing = [rule for rule in misses if 2 * misses[rule] > len(rows)] or [*misses]
    return _naming("to", failing, rows[0].readings)


def _naming(preposition: str, rules: Sequence[str], among: Collection[str]) -> str:
    """A benchmark's only rule needs no name."""
    if not rules or len(among) < 2:
        return ""
    return f" {preposition} the {' and '.join(rules)} rule{'s' * (len(rules) > 1)}"

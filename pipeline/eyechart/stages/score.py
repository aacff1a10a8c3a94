"""Score: the benchmark's tallies become numbers, each with an interval and a signature."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import stdev

from eyechart.benchmarks.base import Benchmark
from eyechart.benchmarks.data import by_subset
from eyechart.core.console import count
from eyechart.core.reasoning import final
from eyechart.core.records import (
    STAGES,
    Outcome,
    ParsingInfo,
    SampleCounts,
    Score,
    json_lines,
    to_json_lines,
)
from eyechart.core.settings import Settings
from eyechart.metrics.estimates import estimate_whole
from eyechart.metrics.main_score import main_scores, main_subsets
from eyechart.metrics.paired import Jackknife, jackknife
from eyechart.metrics.repeats import over_repeats
from eyechart.metrics.tally import Tally, credit_by_id, estimate
from eyechart.results.signature import Signer
from eyechart.stages.checks import save_audits
from eyechart.stages.evaluation import Evaluation
from eyechart.stages.replacing import save_scored
from eyechart.stages.sample_counts import add_up, count_samples, disputes
from eyechart.store.artifacts import Artifact, Tables, table_name
from eyechart.store.study import Study

_EARLIER = STAGES[: STAGES.index("score")]


def score(evaluations: Sequence[Evaluation], settings: Settings) -> None:
    for each in evaluations:
        each.derive("score", _tables, *_EARLIER, again=bool(settings.stages), is_final=_is_final)
    save_audits(evaluations)  # first, as a report takes a change in the runs for its cue
    save_scored(Study(settings.out), [each.run for each in evaluations if not each.run.variation])


def scores_so_far(evaluation: Evaluation) -> Artifact:
    """They do not become the run's, so no result shows them."""
    trial = replace(evaluation)
    trial.derive("score", _tables, *_EARLIER, again=False, is_final=_is_final)
    return trial.artifact("score")


def _is_final(stored: Artifact) -> bool:
    """A withheld score is tried again: the tool that it lacked may have been installed since."""
    return not any(row.reason for row in stored.each("scores", Score))


def _tables(
    benchmark: Benchmark,
    loaded: Artifact,
    prompted: Artifact,
    generated: Artifact,
    parsed: Artifact,
) -> Tables:
    samples = loaded.rows("samples", benchmark.sample_type)
    ids, subsets = [sample.id for sample in samples], by_subset(samples)
    (reader,) = parsed.rows("reader", ParsingInfo)
    benchmark = benchmark.read_by(reader)
    stored = (each.by_id("outcomes", Outcome, ids) for each in generated.repeats)
    answers = [{key: final(each) for key, each in outcomes.items()} for outcomes in stored]
    signer = Signer(benchmark, reader, samples, answers, loaded, prompted, generated)
    tables: dict[str, bytes | Iterable[bytes]] = {}
    failed: dict[str, Outcome] = {}
    tallies, counts = [], []
    for repeat, outcomes in enumerate(answers):
        rows = parsed.in_repeat(repeat).by_id("parsed", benchmark.parsed_type, ids)
        outcomes |= {key: Outcome(key, error=row.error) for key, row in rows.items() if row.error}
        failed |= {key: outcome for key, outcome in outcomes.items() if not outcome.output}
        own = list(benchmark.tally(samples, {key: row.readings for key, row in rows.items()}))
        by_id = credit_by_id(own)
        credits = [by_id.get(key) if outcomes[key].output else None for key in ids]
        tables[table_name("credits", repeat)] = json_lines(credits, float | None)
        disputed = {name: disputes(members, rows, own) for name, members in subsets.items()}
        apart = {key for keys in disputed.values() for key in keys or ()}
        numbers = (row for row, key in enumerate(ids) if key in apart)
        tables[table_name("disputes", repeat)] = to_json_lines(numbers, int)
        tallies.append(own)
        counts.append(list(count_samples(benchmark, subsets, outcomes, rows, disputed)))
    scores = {row: each for each in over_repeats(tallies) for row in _scores(each, failed, signer)}
    return tables | {
        "jackknives": to_json_lines(_jackknives(benchmark.name, scores), Jackknife),
        "scores": to_json_lines(scores, Score),
        "counts": to_json_lines(map(add_up, zip(*counts, strict=True)), SampleCounts),
    }


def _jackknives(benchmark: str, scores: Mapping[Score, Tally]) -> Iterator[Jackknife]:
    """With these the leaderboard tests any two models, and scores neither again."""
    widest = main_subsets(scores)
    for subset, main in main_scores(benchmark, scores).items():
        if main.value is not None and ("/" not in subset or subset in widest):
            yield jackknife(scores[main], main.metric, main.checksum)


def _scores(tally: Tally, failed: Mapping[str, Outcome], signer: Signer) -> Iterator[Score]:
    failures = [s.id for s in tally.samples if s.id in failed] if failed else []
    reason = tally.withheld
    if failures:
        reason = (
            f"{count(len(failures), 'sample', 'have', of=len(tally.samples))} no answer "
            f"(first: {failures[0]}: {failed[failures[0]].error})"
        )
    sources = tuple(dict.fromkeys(sample.subset for sample in tally.samples))
    asked, whole = signer.asked_of(sources)
    estimates = {} if reason else estimate_whole(tally) if asked < whole else estimate(tally)
    parts, caveats = signer.sign(tally, sources)
    signature, checksum = "|".join(map(str, parts)), signer.checksum_of(tally)
    for metric in tally.metrics:
        made = estimates.get(metric)
        note = (tally.notes[metric],) if made and metric in tally.notes else ()
        values = tuple(each.values[metric] for each in tally.repeats) if made else ()
        yield Score(
            subset=tally.subset,
            metric=metric,
            rule=tally.rule,
            headline=metric in tally.headlines,
            value=made.value if made else None,
            ci95=made.ci95 if made else None,
            repeats=signer.repeats,
            repeat_values=values,
            spread=stdev(values) if values else None,
            n=len(tally.samples),
            signature=signature,
            parts=parts,
            better=tally.metrics[metric].better,
            scale=tally.metrics[metric].scale,
            comparable=not caveats,
            caveats=caveats,
            notes=(*map(str, caveats), *note, *signer.notes),
            reason=reason,
            judge=signer.judge,
            method=signer.method,
            table=tally.tables.get(metric) if made else None,
            made_from=() if sources == (tally.subset,) else sources,
            estimate=asked < whole,
            share_asked=asked / whole if asked < whole else None,
            checksum=checksum,
        )

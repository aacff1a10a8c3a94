"""VSD's scores, as we read the challenge's text. Its scorer was never published."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from eyechart.benchmarks.data import by_subset
from eyechart.benchmarks.vsd.records import RELATIONS, SENTENCES, Readings, VsdSample, sentences_of
from eyechart.core.console import count
from eyechart.core.records import SignaturePart
from eyechart.metrics import bleu, labels
from eyechart.metrics.means import Figures, combine
from eyechart.metrics.spice import NAME, SpiceScores, spice_or_failure
from eyechart.metrics.tally import Array, Metric, Reducer, Tally, by_name, percent
from eyechart.metrics.words import words

DEFAULT = "default"
# How each rule reads a metric, as its signature says. Each rule but the default reads one open
# point differently, and shows only the scores that this moves.
RULES = {
    DEFAULT: {
        "z1": "micro",
        "bleu4": "best_reference",
        "spice": "best_reference",
        "mbleu4": "corpus",
        "spice3": "mean_of_3",
    },
    "macro": {"z1": "macro_of_9"},
    "accuracy": {"z1": "accuracy"},
    "pooled": {"bleu4": "pooled_corpus", "spice": "pooled", "spice3": "pooled_mean_of_3"},
    "sentence_mbleu": {"mbleu4": "sentences"},
    "best_of_3": {"spice3": "best_of_3"},
}
# Each is a constant plus a weighted sum.
SUMS: Mapping[str, tuple[float, Mapping[str, float]]] = {
    "z2": (0, {"bleu4": 0.4, "spice": 0.6}),
    "z3": (0.5 * 50, {"mbleu4": -0.5, "spice3": 0.5}),
    "overall": (0, {"z1": 0.2, "z2": 0.3, "z3": 0.5}),
}
ORDER = ("z1", "bleu4", "spice", "z2", "mbleu4", "spice3", "z3", "overall")
_Z1 = {DEFAULT: labels.micro_f1, "macro": labels.macro_f1, "accuracy": labels.recall}
_LOWER_IS_BETTER = ("mbleu4", "empty", "repeated")
_WORRYING_SHARE = 0.1
_OUR_READING = "the z-scores are a reading of the challenge's text; its scorer was not published"


class Description(NamedTuple):
    """A row of task 2 or 3, tokenised."""

    samples: Sequence[VsdSample]
    sentences: Sequence[str]
    references: tuple[str, ...]


Rows = Sequence[Description]


def tally_splits(samples: Sequence[VsdSample], readings: Readings) -> Iterator[Tally]:
    labelled = [sample for sample in samples if sample.gold is not None]
    tasks = _descriptions(labelled, readings)
    spiced = _run_spice([row for rows in tasks.values() for row in rows])
    for split, members in by_subset(labelled).items():
        triples = [sample for sample in members if sample.query.task == 1]
        single, diverse = tasks.get((split, 2), []), tasks.get((split, 3), [])
        parts = list(_z1(triples, readings)) if triples else []
        parts += [*_bleu(single), *_spice("spice", single, spiced)] if single else []
        parts += [*_mbleu(diverse), *_spice("spice3", diverse, spiced)] if diverse else []
        yield from _under_rule(DEFAULT, parts)
        if rows := [*single, *diverse]:
            empty = [row.sentences.count("") for row in rows]
            yield _share("empty", rows, empty, "; three empty ones earn z3 = 25")
        if diverse:
            written = (list(filter(None, row.sentences)) for row in diverse)
            repeats = [len(each) - len(set(each)) for each in written]
            yield _share("repeated", diverse, repeats, " within their row of task 3")
        yield from (t for rule in RULES if rule != DEFAULT for t in _under_rule(rule, parts))
        if triples:
            yield from _by_relation(parts[0], readings)


def _descriptions(samples: Sequence[VsdSample], readings: Readings) -> dict[tuple[str, int], Rows]:
    """Groups the rows of tasks 2 and 3 by split and task."""
    tokenise = cache(words)
    tasks: dict[tuple[str, int], dict[str, list[VsdSample]]] = {}
    for sample in samples:
        if (query := sample.query).task > 1:
            rows = tasks.setdefault((sample.subset, query.task), {})
            rows.setdefault(query.img_id, []).append(sample)

    def tokenised(row: list[VsdSample]) -> Description:
        said = [tokenise(text) for each in row for text in sentences_of(each, readings)]
        return Description(row, said, tuple(map(tokenise, row[0].gold or ())))

    return {key: list(map(tokenised, rows.values())) for key, rows in tasks.items()}


def _run_spice(rows: Rows) -> SpiceScores:
    """Each sentence is compared with its references pooled, and with each alone."""
    pooled = {(sentence, row.references) for row in rows for sentence in row.sentences}
    alone = {(sentence, (each,)) for sentence, references in pooled for each in references}
    return spice_or_failure(pooled | alone)


def _z1(triples: Sequence[VsdSample], readings: Readings) -> Iterator[Tally]:
    golds = [str(sample.gold) for sample in triples]
    said = [str(reading) if (reading := readings.get(s.id)) else None for s in triples]
    counts = labels.count_labels(list(RELATIONS), golds, said)
    tables = {"z1": labels.confusion(list(RELATIONS), golds, said)}
    for rule, reduce in _Z1.items():
        metrics, method = by_name(Metric("z1", reduce)), SignaturePart("z1", RULES[rule]["z1"])
        tally = Tally(triples[0].subset, rule, triples, counts, metrics, frozenset(), method)
        if rule == "macro" and triples[0].weight > 1:
            tally = replace(tally, withheld="a draw has too few of the rare relations for macro F1")
        yield replace(tally, tables=tables, credit=labels.recall) if rule == DEFAULT else tally


def _bleu(rows: Rows) -> Iterator[Tally]:
    alone = [bleu.count_ngrams(row.sentences[0], [each]) for row in rows for each in row.references]
    starts = np.cumsum([0, *(len(row.references) for row in rows[:-1])])
    best = np.maximum.reduceat(bleu.bleu4(np.array(alone, float)), starts)
    yield _mean(DEFAULT, "bleu4", rows, best)
    counts = [bleu.count_ngrams(row.sentences[0], row.references) for row in rows]
    yield _tally("pooled", "bleu4", rows, counts, bleu.bleu4)


def _mbleu(rows: Rows) -> Iterator[Tally]:
    """mBLEU scores each sentence against the other two."""

    def against_others(said: Sequence[str]) -> list[list[int]]:
        return [bleu.count_ngrams(one, [*said[:n], *said[n + 1 :]]) for n, one in enumerate(said)]

    def mean_of_corpora(sums: Array) -> Array:
        return np.asarray(bleu.bleu4(sums.reshape(*sums.shape[:-1], SENTENCES, -1)).mean(axis=-1))

    counts = np.array([against_others(row.sentences) for row in rows], float)
    short = sum(0 < len(text.split()) < 4 for row in rows for text in row.sentences)
    note = f"task 3 has {count(short, 'sentence')} under four words, which mbleu4 takes for diverse"
    is_worrying = short > _WORRYING_SHARE * SENTENCES * len(rows)
    yield _tally(DEFAULT, "mbleu4", rows, counts, mean_of_corpora, note if is_worrying else "")
    yield _mean("sentence_mbleu", "mbleu4", rows, bleu.bleu4(counts).mean(axis=1))


def _spice(metric: str, rows: Rows, spiced: SpiceScores) -> Iterator[Tally]:
    def score(sentence: str, *references: str) -> float:
        return spiced.scores.get((sentence, references), np.nan)

    best = [[max(score(s, r) for r in row.references) for s in row.sentences] for row in rows]
    pooled = [[score(s, *row.references) for s in row.sentences] for row in rows]
    values = {DEFAULT: np.mean(best, 1), "best_of_3": np.max(best, 1), "pooled": np.mean(pooled, 1)}
    faults = {
        "read only the beginning of": spiced.shortened,
        "could not parse, and so found no tuples in,": spiced.unparsed,
    }
    references = [text for row in rows for text in row.references]
    texts = references + [text for row in rows for text in row.sentences]
    notes = [
        f"{metric} {fault} {number:,} of the sentences"
        for fault, affected in faults.items()
        if (number := sum(text in affected for text in texts))
    ]
    withheld = spiced.failure
    if sum(text in spiced.unparsed for text in references) > _WORRYING_SHARE * len(references):
        withheld, notes = notes[-1], []
    for rule in (rule for rule in values if metric in RULES[rule]):
        tally = _mean(rule, metric, rows, values[rule], "; ".join(notes))
        yield replace(tally, sources=(*tally.sources, SignaturePart("", NAME)), withheld=withheld)


def _share(metric: str, rows: Rows, found: Sequence[int], remark: str) -> Tally:
    """The share of sentences that are empty or repeated. mBLEU takes empty ones for diverse."""
    totals = [len(row.sentences) for row in rows]
    counts = np.column_stack([found, totals])
    how_many = count(sum(found), "sentence", "are", of=sum(totals))
    note = f"{how_many} {metric}{remark}" if any(found) else ""
    return _tally(DEFAULT, metric, rows, counts, lambda s: percent(s[..., 0], s[..., 1]), note)


def _mean(rule: str, metric: str, rows: Rows, values: Array, note: str = "") -> Tally:
    counts = np.column_stack([values, np.ones(len(rows))])
    return _tally(rule, metric, rows, counts, lambda sums: sums[..., 0] / sums[..., 1], note)


def _tally(
    rule: str, metric: str, rows: Rows, counts: ArrayLike, reduce: Reducer, note: str = ""
) -> Tally:
    samples = [sample for row in rows for sample in row.samples]
    return Tally(
        samples[0].subset,
        rule,
        samples,
        np.array(counts, float).reshape(len(rows), -1),
        by_name(Metric(metric, reduce, "lower" if metric in _LOWER_IS_BETTER else "higher")),
        frozenset([metric]),
        method=SignaturePart(metric, RULES[rule][metric]) if metric in RULES[rule] else None,
        notes={metric: note} if note else {},
        sources=(SignaturePart("tokens", "ptb(python)"),),
        images=[row.samples[0].image for row in rows],
    )


def _under_rule(rule: str, parts: Sequence[Tally]) -> Iterator[Tally]:
    """Yields the rule's own scores, and the sums that they enter beside the default's others."""
    own = {name: part for part in parts if part.rule == rule for name in part.metrics}
    default = {name: part for part in parts if part.rule == DEFAULT for name in part.metrics}
    for metric, (_, weights) in SUMS.items():
        if (default | own).keys() >= weights.keys():
            is_moved = own.keys() & weights.keys()
            (own if is_moved else default)[metric] = _weighted_sum(metric, default | own)
    for metric in sorted(own, key=ORDER.index):
        headlines = frozenset([metric] if rule == DEFAULT else [])
        yield replace(own[metric], rule=rule, headlines=headlines)


def _weighted_sum(metric: str, made: Mapping[str, Tally]) -> Tally:
    constant, weights = SUMS[metric]
    terms = [made[name] for name in weights]

    def formula(figures: Sequence[Figures]) -> Array:
        values = [of(name) for name, of in zip(weights, figures, strict=True)]
        return constant + np.tensordot(list(weights.values()), values, axes=1)

    first, *others = (term.method for term in terms if term.method)
    method = first._replace(value=",".join([first.value, *map(str, others)]))
    total = combine(terms[0].subset, terms, {metric: formula}, method)
    return replace(
        total,
        samples=list({sample.id: sample for sample in total.samples}.values()),
        withheld=next((term.withheld for term in terms if term.withheld), None),
        notes={metric: _OUR_READING},
    )


def _by_relation(whole: Tally, readings: Readings) -> Iterator[Tally]:
    """A relation's false alarms are among the other relations' triples."""
    reducers = {"z1": labels.micro_f1, "precision": labels.precision, "recall": labels.recall}
    metrics = {name: Metric(name, reduce) for name, reduce in reducers.items()}
    unanswered = sum(sample.id not in readings for sample in whole.samples)
    for index, relation in enumerate(RELATIONS):
        if own := [sample for sample in whole.samples if sample.gold == relation]:
            yield Tally(
                f"{whole.subset}/{relation.replace(' ', '_')}",
                DEFAULT,
                own,
                labels.of_label(whole.statistics, index),
                metrics,
                frozenset(metrics),
                withheld=f"{count(unanswered, 'triple', 'have')} no answer" if unanswered else None,
                images=[sample.image for sample in whole.samples],
            )

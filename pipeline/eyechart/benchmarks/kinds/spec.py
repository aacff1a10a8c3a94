"""What a published benchmark adds to a table: how its rows read, its rules, and how they count."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from eyechart.benchmarks.base import AnySample, Readings
from eyechart.benchmarks.kinds.benchmark import MALFORMED, Samples, Texts, tally_of
from eyechart.benchmarks.kinds.cells import Entry
from eyechart.benchmarks.kinds.judging import Judge, Reader
from eyechart.benchmarks.kinds.table import Query
from eyechart.benchmarks.rules.answers import is_among, read_short
from eyechart.benchmarks.rules.choices import read_choice
from eyechart.benchmarks.rules.wrappers import with_boxes
from eyechart.core.console import count
from eyechart.core.grouping import grouped, grouped_once
from eyechart.core.records import Output, SignaturePart
from eyechart.inputs.other_tools import AnswerRow
from eyechart.metrics.means import mean_of
from eyechart.metrics.repeats import over_verdicts
from eyechart.metrics.tally import Array, Metric, Tally, share
from eyechart.metrics.verdicts import MOST_LEFT_OUT

CAREFUL = "careful"
Said = Sequence[str | None]  # each sample's reading


@dataclass(frozen=True)
class QuestionRow:
    """A row in the roles that prompts and rules know."""

    question: str
    answer: str | Texts  # an option's letter, or the references; a hidden split ignores it
    options: Texts = ()
    type: str = ""  # what rules may know of the gold, such as that it is a number
    fields: dict[str, str] = field(default_factory=dict)  # for the prompt; one may be `options`
    categories: Texts = ()  # each is scored as SPLIT/CATEGORY
    group: str = ""
    caveat: str = ""  # why a split with this row does not compare with published figures
    id: str = ""  # if no one column has it


def read_carefully(output: Output, query: Query) -> str | None:
    """The kinds' own readers: a letter where there are options, and otherwise a short answer."""
    if query.options and output.plain_text.strip():  # an option may be empty too
        return read_choice(with_boxes(output), query.options, output.finish == "length")
    return read_short(output)


def read_whole(output: Output, query: Query) -> str | None:
    return output.plain_text.strip() or None


def is_right(reading: str, sample: AnySample) -> float:
    """A single gold must be the reading itself. References are compared when normalised."""
    gold = sample.gold
    return reading == gold if isinstance(gold, str) else is_among(reading, gold)


@dataclass(frozen=True)
class Rule:
    read: Reader | None = read_carefully  # of the answer; None leaves every one to the judge
    mark: Callable[[str, AnySample], float] = is_right  # from 0 to 1
    version: int = 1
    # It gets a whole split in order. Each reading that it changes counts as a guess.
    guess: Callable[[Samples, Said], Said] | None = None
    read_reply: Reader | None = None  # of the judge, who gets what `read` finds nothing in
    guesses_at_random: bool = False  # so a row's guess depends on the other rows of the run

    def with_guesses(self, samples: Samples, said: Said) -> Said:
        return self.guess(samples, said) if self.guess else said

    def row(self, sample: AnySample, said: str | None, guessed: str | None) -> list[float]:
        """1, the mark, whether nothing could be read, and the mark of a guess."""
        mark = 0.0 if guessed is None else float(self.mark(guessed, sample))
        return [1, mark, said is None, mark * (guessed != said)]


@dataclass(frozen=True)
class BenchmarkSpec:
    adapt: Callable[[Entry], QuestionRow | None]  # None leaves the row out
    rules: Mapping[str, Rule]  # the first is the headline
    ids: Texts = ()  # the first of these columns that the table has; then `index`, or row numbers
    repeats_ids: bool = False  # a second row with the id 7 becomes 7-2, and is not refused
    image_id: str = ""  # a column with the id, name or address of each row's image file
    scored_columns: Texts = ()  # "a|b" is either. A hidden split needs none
    shown_columns: Texts = ()  # these and the images are not needed with answers=
    gold_parts: Texts = ()  # their labels in the report, if the gold is not a list of references
    has_text_rows: bool = False  # so `adapt` must check that the others have an image
    metric: str = "accuracy"
    is_count: bool = False  # the score is the sum of the marks
    is_mean: bool = False  # a split's score is the mean over its rows' first categories
    is_circular: bool = False
    # Each sample's statistics and the metrics, from the readings with guesses, and their marks.
    measure: Callable[[Samples, Said, Array], tuple[Any, Sequence[Metric]]] | None = None
    places_images: bool = False  # `<image 2>` shows that image, and one never named is not shown
    judge: Judge | None = None
    # The answers in a row of the authors' file, with the data's ids.
    answers_in: Callable[[AnswerRow], Iterable[AnswerRow]] = lambda row: [row]
    # A hidden split's file, from its samples, their answers and the first rule's readings.
    submit: Callable[[Samples, Sequence[str], Said], bytes] | None = None

    @property
    def first_rule(self) -> str:
        return next(iter(self.rules))

    @property
    def readers(self) -> dict[str, Reader]:
        """Of the judge's replies, by rule."""
        return {name: rule.read_reply for name, rule in self.rules.items() if rule.read_reply}

    def tally(self, split: str, name: str, samples: Samples, readings: Readings) -> list[Tally]:
        """One rule's tallies of a split and of its categories."""
        rule, found = self.rules[name], [readings[s.id].get(name) for s in samples]
        repeats = max((len(each) for each in found if isinstance(each, tuple)), default=1)
        said = [*zip(*(f if isinstance(f, tuple) else [f] * repeats for f in found), strict=True)]
        guessed = [rule.with_guesses(samples, each) for each in said]
        rows = np.array([[*map(rule.row, samples, *p)] for p in zip(said, guessed, strict=True)])
        is_unjudged = np.array([name not in readings[s.id] for s in samples])
        if rule.read_reply:
            rows[:, is_unjudged, 1:3] = np.nan, 1
        unread = (rows[..., 2] == 1) & ~is_unjudged

        def of(subset: str, places: Sequence[int]) -> Tally:
            members = [samples[i] for i in places]
            pairs = zip(rows[:, places], ([own[i] for i in places] for own in guessed), strict=True)
            tally = over_verdicts([self.count(subset, members, *p, rule) for p in pairs])
            if np.isnan(next(iter(tally.values.values()))):
                why = f"the {name} rule needs a judge for some answers; set judge.model"
                return replace(tally, withheld=why)
            units = (samples[i].unit for i in places if rule.guesses_at_random and unread[0, i])
            statistics = np.nan_to_num(tally.statistics)
            tally = replace(tally, statistics=statistics, guessed=frozenset(units))
            if rule.read or not unread[:, places].any():
                return tally
            if not rule.guess and unread[:, places].all(axis=1).any():
                tally = replace(tally, withheld=f"the {name} rule can read none of its verdicts")
            return self._with_unread(tally, name, unread, readings)

        categories = grouped_once((c, i) for i, s in enumerate(samples) for c in s.categories)
        parts = {each: of(f"{split}/{each}", places) for each, places in categories.items()}
        whole = of(split, [*range(len(samples))])
        if self.is_mean and not whole.withheld:
            strata = {sample.unit: sample.categories[0] for sample in samples}
            firsts = sorted({sample.categories[0] for sample in samples})
            mean = mean_of(split, [parts[each] for each in firsts])
            method = SignaturePart("", f"mean({len(firsts)} categories)")
            whole = replace(mean, samples=samples, stratum=strata.__getitem__, method=method)
        return [replace(whole, marks=rows[..., 1].mean(0)), *parts.values()]

    def _with_unread(self, tally: Tally, name: str, unread: Array, readings: Readings) -> Tally:
        """The authors' rules have a grade for an unreadable verdict, and ours leaves it out."""
        note = f"the {name} rule cannot read {count(unread.sum(), 'verdict', of=unread.size)}"
        is_many, has_default = unread.mean() > MOST_LEFT_OUT, bool(self.rules[name].guess)
        grades = (own.get(n) for own in readings.values() for n in self.readers)
        if not any(any(each) if isinstance(each, tuple) else each for each in grades):
            return replace(tally, withheld="the judge gave no verdict that can be read")
        if is_many and not has_default:
            return replace(tally, withheld=f"{note}; {MOST_LEFT_OUT:.0%} is the limit")
        note += ": they count as the authors count them" if has_default else ": left out"
        if is_many:
            return replace(tally, caveats=(note,))
        return replace(tally, notes=dict.fromkeys(tally.metrics, note))

    def count(self, subset: str, samples: Samples, rows: Array, said: Said, rule: Rule) -> Tally:
        """`rows` has each sample's `Rule.row`."""
        if self.measure:
            statistics, own = self.measure(samples, said, rows[:, 1])
            own = [*own, share(MALFORMED, -2, -4, "lower")]
            tally = tally_of(subset, samples, np.column_stack([statistics, rows]), own)
            return replace(tally, credit=share("mark", -3, -4))
        if self.is_circular:
            return tally_circular(subset, samples, rows)
        metrics = [share(self.metric, 1, 0, is_right=True), share(MALFORMED, 2, 0, "lower")]
        metrics += [share("from_guesses", 3, 0, "lower")] * bool(rule.guess)
        if self.is_count:
            bounds = (0, sum(sample.weight for sample in samples))
            total = Metric(self.metric, lambda sums: sums[..., 1], scale="points", bounds=bounds)
            return replace(
                tally_of(subset, samples, rows, [total, *metrics[1:]]), credit=metrics[0]
            )
        return tally_of(subset, samples, rows, metrics)


def tally_circular(subset: str, samples: Samples, rows: Array) -> Tally:
    """A question is a group of passes, and counts only if all are right. One wrong pass settles
    it, even if another has no mark yet (NaN). The first pass is that with the lowest id."""
    by_id = sorted(range(len(samples)), key=lambda i: (len(samples[i].id), samples[i].id))
    groups = grouped((samples[index].group, index) for index in by_id)
    more = np.zeros((len(samples), 3))
    for own in groups.values():
        marks = rows[own, 1]
        more[own, :2] = np.array([1, 0 if 0 in marks else marks.min()]) / len(own)
        more[own[0], 2] = marks[0]
    metrics = [share("accuracy", 4, 3, is_right=True), share(MALFORMED, 2, 0, "lower")]
    if not np.isnan(rows[:, 1]).any():
        metrics[1:1] = [share("first_pass", 5, 3), share("every_row", 1, 0)]
    return tally_of(subset, samples, np.hstack([rows[:, :3], more]), metrics)


def score_circular(subset: str, samples: Samples, said: Sequence[Any]) -> Tally:
    """For a user's table, whose `group` column names each row's question."""
    pairs = zip(said, samples, strict=True)
    rows = [(1, a is not None and is_right(a, s), a is None) for a, s in pairs]
    groups = grouped((sample.group, sample) for sample in samples).values()
    short = sum(len(own) < len(own[0].query.options) for own in groups)
    questions = count(short, "question")
    note = f"the table has fewer rows than options, and so not every rotation, in {questions}"
    tally = tally_circular(subset, samples, np.array(rows, np.float64))
    return replace(tally, notes={"accuracy": note} if short else {})

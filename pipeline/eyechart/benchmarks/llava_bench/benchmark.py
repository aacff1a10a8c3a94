"""LLaVA-Bench: a judge marks the candidate's answer beside GPT-4's, without seeing the image."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal

from eyechart.benchmarks.answer_format import AnswerFormat, Identify, Ids, holds_question
from eyechart.benchmarks.base import AnySample, Benchmark, Readings
from eyechart.benchmarks.data import Data, Source, by_subset, size_caveats
from eyechart.benchmarks.joins import ids_across_subsets
from eyechart.benchmarks.llava_bench.files import CATEGORIES, RELEASES, Brief, load_llava_bench
from eyechart.benchmarks.rules.reviews import read_careful, read_official
from eyechart.benchmarks.views import Fact, ReadingView, SampleView
from eyechart.core.console import count
from eyechart.core.records import (
    Judging,
    Output,
    Parsed,
    Picture,
    Request,
    Role,
    Sample,
    SignaturePart,
    Turn,
)
from eyechart.inputs.rows import Row
from eyechart.metrics.tally import Tally
from eyechart.metrics.verdicts import MOST_LEFT_OUT, Marks, RelativeScores, Verdicts

_PUBLISHED_TEMPERATURE = 0.2
# Part of the protocol, to the byte.
SYSTEM = "You are a helpful and precise assistant for checking the quality of the answer."
_MARKERS = re.compile(r"\[ ?(?:(?:end of )?assistant ?\d|system|context|question) ?\]", re.I)


def _review_prompt(question: str, brief: Brief, answer: str, swapped: bool) -> tuple[Turn, ...]:
    blocks = [f"[Context]\n{brief.context}", f"[Question]\n{question}"]
    answers = (answer, brief.reference) if swapped else (brief.reference, answer)
    for number, text in enumerate(answers, 1):
        blocks += [f"[{brief.role} {number}]\n{text}", f"[End of {brief.role} {number}]"]
    blocks.append(f"[System]\n{brief.rubric}")
    return Turn("system", (SYSTEM,)), Turn("user", ("".join(f"{b}\n\n" for b in blocks),))


@dataclass(frozen=True)
class Review:
    """The judge marks each answer beside the reference: once a repeat, in one order or both."""

    briefing: Callable[[AnySample], tuple[str, Brief]]  # gives a sample's question and its brief
    published_judge: str = ""  # empty if there are no published figures
    role: Role = "judge"

    def requests(self, sample: AnySample, answer: Output, model: Judging) -> list[Request]:
        return [
            model.request(_review_prompt(*self.briefing(sample), answer.plain_text, swapped), n)
            for swapped in (False, True)[: 1 + model.both_orders]
            for n in range(model.repeats)
        ]

    def is_readable(self, reply: Output, sample: AnySample | None = None) -> bool:
        return _marks_in(reply)["careful"] is not None

    def read(
        self, sample: AnySample, answer: Output, replies: Sequence[Output], model: Judging
    ) -> Parsed[Verdicts]:
        marks = [_marks_in(reply) for reply in replies]
        by_rule = {rule: tuple(each[rule] for each in marks) for rule in marks[0]}
        return Parsed(
            sample.id,
            {r: Verdicts(m[: model.repeats], m[model.repeats :]) for r, m in by_rule.items()},
            malformed=None in by_rule["careful"],
            # An unreadable review comes first: it is the one that a warning quotes.
            reviews=tuple(reply.text for reply in sorted(replies, key=self.is_readable)),
            flag="imitates the judge's markers" if _MARKERS.search(answer.plain_text) else None,
        )

    def caveats(self, model: Judging) -> Iterator[str]:
        if self.published_judge not in ("", model.name):
            yield f"the judge is {model.name}, and that of published figures {self.published_judge}"
        elif self.published_judge and model.temperature != _PUBLISHED_TEMPERATURE:
            yield f"the judge's temperature is {model.temperature:g}"


def _marks_in(review: Output) -> dict[str, Marks | None]:
    text, is_cut_off = review.plain_text, review.finish == "length"
    return {"official": read_official(text), "careful": read_careful(text, is_cut_off)}


class Reviewed(Benchmark):
    """A benchmark that is scored by LLaVA-Bench's protocol. Its second step is a `Review`."""

    parsed_type: ClassVar[Any] = Parsed[Verdicts]
    rules: ClassVar[Mapping[str, int]] = {"official": 1, "careful": 1}

    @property
    def judging_method(self) -> SignaturePart | None:
        """What the signature must add to tell how the judge was asked."""
        return None

    def reviewed_groups(self, samples: Sequence[AnySample]) -> dict[str, list[AnySample]]:
        groups = by_subset(samples)
        return {"all": list(samples)} | groups if len(groups) == len(CATEGORIES) else groups

    def tally(self, samples: Sequence[AnySample], readings: Readings) -> Iterator[Tally]:
        judged = (verdicts for each in readings.values() for verdicts in each.values() if verdicts)
        some = next(judged, Verdicts((None,)))
        scores = RelativeScores(len(some.reference_first), bool(some.candidate_first))
        for subset, members in self.reviewed_groups(samples).items():
            for rule in self.rules:
                counts = scores.count([readings[sample.id].get(rule) for sample in members])
                missing, total, too_many = scores.left_out(counts)
                note = f"the {rule} rule cannot read {count(missing, 'verdict', of=total)}"
                yield Tally(
                    subset,
                    rule,
                    members,
                    counts,
                    scores.metrics,
                    method=self.judging_method,
                    # It reads whatever the official rule reads, and the same way.
                    headlines=frozenset(scores.metrics if rule == "careful" else ()),
                    credit=scores.holds_its_own if rule == "careful" else None,
                    notes=dict.fromkeys(scores.metrics, f"{note}: left out") if missing else {},
                    withheld=f"{note}; {MOST_LEFT_OUT:.0%} is the limit" if too_many else None,
                )

    def advice_on_unreadable(self, subset: str) -> str:
        return "Try a stronger judge."

    def describe(self, sample: AnySample) -> SampleView:
        brief = sample.gold
        gold = [Fact("Reference", brief.reference), Fact("Judge's context", brief.context)]
        return replace(super().describe(sample), gold=gold)

    def describe_reading(self, sample: AnySample, reading: Verdicts) -> ReadingView:
        verdicts = reading.in_one_order
        texts = (f"model {m[1]:g}, reference {m[0]:g}" if m else "unreadable" for m in verdicts)
        keys = ["Assistant 1 is the reference, and 2 the model."] * len(reading.reference_first)
        keys += ["Assistant 1 is the model, and 2 the reference."] * len(reading.candidate_first)
        # In the order of the stored reviews, which has the unreadable first.
        order = sorted(range(len(keys)), key=lambda at: verdicts[at] is not None)
        marks = [each for each in verdicts if each and sum(each) > 0]
        merit = sum(own / (reference + own) for reference, own in marks) / max(len(marks), 1)
        return ReadingView("; ".join(texts), merit=merit, review_keys=[keys[at] for at in order])


class LlavaBench(Reviewed):
    sample_type: ClassVar[Any] = Sample[str, Brief]
    template: ClassVar[str] = "{question}"

    data_set: Literal["coco", "wild"]

    def load(self, source: Source) -> Data[str, Brief]:
        return load_llava_bench(self.name, self.data_set, source)

    def caveats(self, subset: str, size: int) -> list[str]:
        return size_caveats(size, [RELEASES[self.data_set].sizes[subset]])

    def prompt(self, query: str, image: str = "", *_: str) -> tuple[Turn, ...]:
        return (Turn("user", (Picture(image), query)),)

    @property
    def second_step(self) -> Review:
        return Review(lambda sample: (sample.query, sample.gold), published_judge="gpt-4-0314")

    @property
    def official_format(self) -> AnswerFormat:
        return AnswerFormat(self._identifier, holds_query=holds_question)

    def _identifier(self, rows: Sequence[Row], ids: Ids) -> Identify:
        """Question ids run through all three categories."""
        # With every category loaded, an id that is in none is an error and not merely unused.
        rest = next(iter(ids)) if len(ids) == len(CATEGORIES) else "other"
        return ids_across_subsets(self.name, ids, rest)

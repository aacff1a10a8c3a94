"""The kinds that ask a question: yes or no, short answers, multiple choice and judged answers."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from string import ascii_uppercase as LETTERS
from typing import Any, ClassVar, Literal

from pydantic import PositiveInt

from eyechart.benchmarks.base import AnySample, Readings
from eyechart.benchmarks.data import Data
from eyechart.benchmarks.kinds.benchmark import RULE, Samples, Text, Texts, tally_marks
from eyechart.benchmarks.kinds.cells import Entry
from eyechart.benchmarks.kinds.columns import Role, Roles, fields_in, role_of_gold
from eyechart.benchmarks.kinds.sheet import Sheet
from eyechart.benchmarks.kinds.table import Query, TableBenchmark, named_function
from eyechart.benchmarks.kinds.untyped_golds import check_golds, with_point
from eyechart.benchmarks.languages.verdicts import careful_verdict
from eyechart.benchmarks.llava_bench.benchmark import Review, Reviewed
from eyechart.benchmarks.llava_bench.files import Brief
from eyechart.benchmarks.rules import answers
from eyechart.benchmarks.rules.choices import read_choice
from eyechart.benchmarks.rules.wrappers import with_boxes, without_latex
from eyechart.benchmarks.rules.yes_no import read_verdict
from eyechart.core.console import first_few, say
from eyechart.core.digests import digest, short
from eyechart.core.errors import BadInput
from eyechart.core.records import Output, Sample, SignaturePart, Stage
from eyechart.metrics.near_matches import anls, relaxed_accuracy
from eyechart.metrics.tally import Tally
from eyechart.metrics.vqa import careful_accuracy
from eyechart.metrics.yes_no import tally_yes_no

IndexFormat = Literal["index_from_0", "index_from_1"]
_YES, _NO = ("yes", "y", "true", "1"), ("no", "n", "false", "0")
_LEAST_VOTES = 4  # with fewer, VQA's accuracy could never reach 100
_MATCHES: dict[str, tuple[str, Callable[[str, Texts], float]]] = {  # each with its metric's name
    "any": ("accuracy", answers.is_among),
    "vqa": ("accuracy", careful_accuracy),
    "anls": ("anls", lambda said, gold: anls(said.strip("*"), gold)),  # it may be in bold
    "relaxed": ("relaxed_accuracy", lambda said, gold: relaxed_accuracy(said.strip("*"), gold)),
}
_OPTION_COLUMNS = r"(?:(?:option|choice)_?)?[a-z]|(?:option|choice)_?\d+"
_WHOLE_NUMBER = re.compile(r"([0-9]{1,6})(?:\.0*)?")
_JUDGES_TASK = (
    "Two assistants have answered the question above. If it is about an image, you cannot see "
    "that image, and the context describes it. {rubric}\n"
    "On the first line, write only two marks from 1 to 10 with a space between them: first that of "
    "Assistant 1, then that of Assistant 2. A higher mark is better. Give your reasons below that "
    "line. The order of the answers must not sway you."
)


class Question(TableBenchmark):
    """A benchmark's file may name functions that take the place of `read` and `score`."""

    rules: ClassVar[Mapping[str, int]] = {RULE: 2}

    answer_rule: Text | None = None
    scorer: Text | None = None

    @cached_property
    def own_rule(self) -> Any:
        return named_function("answer_rule", self.answer_rule)

    def check(self, stages: Collection[Stage]) -> None:
        _ = self.own_rule, named_function("scorer", self.scorer)
        if self.scorer == "circular" and not self.columns.get("group"):
            raise BadInput(
                "scorer: circular needs each row's question: columns: {group: ITS_NAME}."
            )

    @property
    def parser_settings(self) -> dict[str, str]:
        return {"answer_rule": self.answer_rule} if self.answer_rule else {}

    def parse(self, query: Query, output: Output) -> dict[str, str | None]:
        rule = self.own_rule
        return {RULE: rule(output.plain_text, query) if rule else self.read(query, output)}

    def read(self, query: Query, output: Output) -> str | None:
        return answers.read_short(output)

    def tally(self, samples: Samples, readings: Readings) -> Iterator[Tally]:
        score = named_function("scorer", self.scorer) or self.score
        for subset, members in self.scored_subsets(samples).items():
            tally = score(subset, members, [readings[s.id].get(RULE) for s in members])
            method = SignaturePart("scorer", self.scorer) if self.scorer else tally.method
            yield replace(tally, method=method)


class YesNo(Question):
    default_prompt: ClassVar[str] = "{question}\nAnswer yes or no."

    def gold(self, entry: Entry) -> str:
        given = entry.cell("answer")
        if (word := given.casefold().removesuffix(".0").rstrip(".")) not in _YES + _NO:
            raise entry.error(f"the answer is '{given}'. Write yes or no.")
        return "yes" if word in _YES else "no"

    def read(self, query: Query, output: Output) -> str | None:
        return careful_verdict(read_verdict, output)

    def score(self, subset: str, samples: Samples, said: Sequence[Any]) -> Tally:
        return tally_yes_no(subset, RULE, samples, said)


class ShortAnswer(Question):
    sample_type: ClassVar[Any] = Sample[Query, Texts]
    roles: ClassVar[Roles] = {
        **Question.roles,
        "answer": role_of_gold("answers", series=r"answer_?\d+"),
    }
    default_prompt: ClassVar[str] = "{question}\nAnswer the question using a single word or phrase."

    separator: Text | None = None
    match: Literal["any", "vqa", "anls", "relaxed"] = "any"
    decimal_comma: bool | None = None

    def with_samples(self, data: Data[Any, Any], sheet: Sheet) -> Data[Any, Any]:
        data = super().with_samples(data, sheet)
        check_golds(sheet, data.samples, self.separator, self.decimal_comma)
        joined = next((s for s in data.samples if len(s.gold) == 1 and "|" in s.gold[0]), None)
        if joined and not self.separator:
            say(
                f"Note: '{joined.gold[0]:.60}' counts as one answer ({joined.id}). If it is "
                'several, add separator: "|".'
            )
        return data

    def gold(self, entry: Entry) -> Texts:
        references = entry.references(self.separator)
        if self.decimal_comma:
            references = tuple(map(with_point, references))
        if self.match == "vqa" and len(references) < _LEAST_VOTES:
            raise entry.error(
                f"match: vqa counts votes, and needs {_LEAST_VOTES} or more people's answers where "
                f"this row has {len(references)}. For a list of right answers, use match: any."
            )
        return references

    def score(self, subset: str, samples: Samples, said: Sequence[Any]) -> Tally:
        name, match = _MATCHES[self.match]
        marks = [
            answer and {name: match(answer, s.gold), "exact_match": _is_exact(answer, s.gold)}
            for answer, s in zip(said, samples, strict=True)
        ]
        tally = tally_marks(subset, samples, marks, (name, "exact_match"))
        return replace(tally, method=SignaturePart("match", self.match))


class MultipleChoice(Question):
    """The options are shown with letters, and the gold is kept as its letter."""

    roles: ClassVar[Roles] = {
        **Question.roles,
        "options": Role(("choices",), is_needed=True, series=_OPTION_COLUMNS),
        "answer": role_of_gold("correct", "correct_answer"),
    }
    default_prompt: ClassVar[str] = "{question}\n{options}\nAnswer with the option's letter alone."

    separator: Text | None = None
    answer_format: Literal["letter", "text", IndexFormat] | None = None

    def with_samples(self, data: Data[Any, Any], sheet: Sheet) -> Data[Any, Any]:
        own = sheet.columns["options"]
        letters = "".join(name.removeprefix("option").removeprefix("choice")[-1:] for name in own)
        is_guessed = "options" not in self.columns and len(own) > 1 and letters.isalpha()
        if is_guessed and not LETTERS.startswith(letters.upper()):
            raise BadInput(
                f"{sheet.file}: are {', '.join(own)} the options? List them in order, as in "
                "columns: {options: [a, b, c]}."
            )
        shown = set(fields_in(self.template, own))
        if "options" not in shown and not (len(own) > 1 and shown.issuperset(own)):
            raise BadInput(f"{self.name}'s prompt leaves out the options. Add {{options}} to it.")
        numbers = [_WHOLE_NUMBER.fullmatch(answer) for answer in sheet.distinct_answers()]
        if not self.answer_format and numbers and all(n and int(n[1]) <= 26 for n in numbers):
            raise BadInput(
                f"In {sheet.file} every answer is a small number. Say what it is: "
                "answer_format: index_from_0, index_from_1, or text for the option itself."
            )
        if blank := next(filter(_ends_in_nan, sheet.chosen), None):
            say(f"Note: {blank.error('a last option nan is left out, here and in any later row.')}")
        return super().with_samples(data, sheet)

    def gold_of(self, entry: Entry, query: Query) -> str:
        return self._letter(entry, [*query.options])

    def is_gold(self, sample: AnySample, text: str) -> bool:
        named = answers.options_called(text, sample.query.options)
        return named == [LETTERS.index(sample.gold)] or super().is_gold(sample, text)

    def read_row(self, entry: Entry) -> tuple[Query, str]:
        question, options = entry.cell("question"), entry.cells("options", self.separator, True)
        blanks = ("", "nan") if _ends_in_nan(entry) else ("",)
        while options and options[-1] in blanks:
            options.pop()
        if "" in options:
            raise entry.error(f"option {LETTERS[options.index('') % 26]} is empty. Fill it in.")
        if not 2 <= len(options) <= len(LETTERS):
            raise entry.error(
                f"it needs 2 to {len(LETTERS)} options, and has {len(options)}. If one cell holds "
                "several, name the character between them in separator:."
            )
        return Query(question, tuple(options), entry.shown), self._letter(entry, options)

    def _letter(self, entry: Entry, options: list[str]) -> str:
        given, letters, form = entry.cell("answer"), LETTERS[: len(options)], self.answer_format
        if form == "index_from_0" or form == "index_from_1":
            return by_index(entry, letters, form)
        found = {letters[i] for i in answers.options_called(given, options) if form != "letter"}
        if form != "text" and (letter := re.fullmatch(r"\(?([A-Za-z])[.)]?", given)):
            found |= {letter[1].upper()} & set(letters)
        if len(found) > 1:
            raise entry.error(
                f"the answer '{given}' could be option {' or '.join(sorted(found))}. Give the "
                "letter, and if options are letters themselves, set answer_format: letter or text."
            )
        if not found:
            raise entry.error(
                f"the answer '{given}' is not among its options ({first_few(map(repr, options))}). "
                f"Give a letter from A to {letters[-1]}, or an option's text."
            )
        return found.pop()

    def provide(self, query: Query) -> dict[str, str]:
        return {"options": query.lettered_options}

    def read(self, query: Query, output: Output) -> str | None:
        return read_choice(with_boxes(output), query.options, output.finish == "length")

    def advice_on_unreadable(self, subset: str) -> str:
        return "The prompt should ask for the letter alone."


def _is_exact(answer: str, references: Texts) -> bool:
    """The reader has taken the answer's LaTeX off."""
    spellings = (one for each in references for one in (each, without_latex(each)))
    return _in_any_format(answer) in map(_in_any_format, spellings)


def _in_any_format(text: str) -> str:
    """A CSV file has 2.0 and True where the same table in JSON gives 2 and true."""
    return text.lower().removesuffix(".0") if re.fullmatch(r"-?\d+\.0|True|False", text) else text


def _ends_in_nan(entry: Entry) -> bool:
    """pandas makes "nan" of an empty cell that it turns into text. A list has no empty cells."""
    cells = [cell for name in entry.columns["options"] if (cell := entry.fields.get(name)) != ""]
    return [cell for cell in cells if cell is not None][-1:] == ["nan"]


def by_index(entry: Entry, choices: Sequence[str], answer_format: IndexFormat) -> str:
    given, base = entry.cell("answer"), int(answer_format[-1])
    last = base + len(choices) - 1
    if not (number := _WHOLE_NUMBER.fullmatch(given)) or not base <= int(number[1]) <= last:
        raise entry.error(f"the answer is '{given}', and {answer_format} needs {base} to {last}.")
    return choices[int(number[1]) - base]


class Judged(Reviewed, TableBenchmark):
    """A judge marks each answer beside a reference, by LLaVA-Bench's protocol."""

    sample_type: ClassVar[Any] = Sample[Query, Brief]
    roles: ClassVar[Roles] = {
        **TableBenchmark.roles,
        "answer": role_of_gold("reference"),
        "description": Role(is_gold=True),
    }

    rubric: Text = "Mark each answer for how correct, relevant and complete it is."
    max_new_tokens: PositiveInt = 1024

    @property
    def judging_method(self) -> SignaturePart:
        task = short(digest([_JUDGES_TASK, self.rubric, self.template]))
        return SignaturePart("judge_prompt", task)

    def gold(self, entry: Entry) -> Brief:
        context = "".join(map(entry.text_in, entry.columns.get("description", ())))
        return Brief(context, entry.cell("answer"), "Assistant", rubric="")

    @property
    def second_step(self) -> Review:
        task = _JUDGES_TASK.replace("{rubric}", self.rubric.strip())
        return Review(lambda s: (self.prompt_text(s.query), replace(s.gold, rubric=task)))

    def reviewed_groups(self, samples: Samples) -> dict[str, list[AnySample]]:
        return self.scored_subsets(samples)

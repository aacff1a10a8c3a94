"""DocVQA and InfographicVQA, by the script of their challenge."""

from collections.abc import Sequence

from eyechart.benchmarks.base import AnySample
from eyechart.benchmarks.kinds.benchmark import Samples
from eyechart.benchmarks.kinds.cells import Entry
from eyechart.benchmarks.kinds.spec import BenchmarkSpec, QuestionRow, Rule, Said
from eyechart.benchmarks.standard import short_answers as short
from eyechart.metrics.near_matches import anls

_CATEGORIES = ("question_types", "answer_type", "operation/reasoning")  # each holds a list


def adapt(row: Entry) -> QuestionRow:
    categories = tuple(short.category(each) for name in _CATEGORIES for each in row.list_in(name))
    page = row.text_in("docid") or row.text_in("image_url")
    return QuestionRow(
        row.text_in("question"), short.references(row), categories=categories, group=page
    )


def mark_anls(answer: str, sample: AnySample) -> float:
    return anls(answer, sample.gold)


def submit(samples: Samples, answers: Sequence[str], said: Said) -> bytes:
    pairs = zip(samples, answers, strict=True)
    return short.as_json({"questionId": s.key.official, "answer": a.strip()} for s, a in pairs)


SPEC = BenchmarkSpec(
    adapt,
    {
        "official": Rule(short.read_untrimmed, mark_anls),
        "careful": Rule(short.read_unwrapped, mark_anls),
    },
    ids=("questionid", "question_id"),
    scored_columns=("answers|answer",),
    shown_columns=("question",),
    metric="anls",
    submit=submit,
)

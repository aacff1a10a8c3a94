"""TextVQA, as TextVQAAccuracyEvaluator of facebookresearch/mmf b0ffc7fb scores it."""

from collections.abc import Sequence

from eyechart.benchmarks.base import AnySample
from eyechart.benchmarks.kinds.benchmark import Samples
from eyechart.benchmarks.kinds.cells import Entry
from eyechart.benchmarks.kinds.spec import BenchmarkSpec, QuestionRow, Rule, Said
from eyechart.benchmarks.standard import short_answers as short
from eyechart.metrics.vqa import normalise, soft_score


def adapt(row: Entry) -> QuestionRow:
    """The questions are in lower case, and LLaVA and lmms-eval capitalise them."""
    tokens = {"ocr_tokens": ", ".join(row.list_in("ocr_tokens"))} if row.has("ocr_tokens") else {}
    return QuestionRow(row.text_in("question").capitalize(), short.votes(row), fields=tokens)


def normalise_textvqa(text: str) -> str:
    """Before VQA's normalisation, commas and question marks go, and `'s` becomes a word."""
    text = text.lower().replace(",", "").replace("?", "").replace("'s", " 's")
    return normalise(text.replace("\n", " ").replace("\t", " ").strip())


def mark_textvqa(answer: str, sample: AnySample) -> float:
    """Both sides are always normalised. Nothing is left of `a`, so an empty answer matches it."""
    given = normalise_textvqa(answer)
    return soft_score([*map(normalise_textvqa, sample.gold)].count(given), len(sample.gold))


def submit(samples: Samples, answers: Sequence[str], said: Said) -> bytes:
    pairs = zip(samples, map(normalise_textvqa, answers), strict=True)
    return short.as_json({"question_id": s.key.official, "answer": answer} for s, answer in pairs)


SPEC = BenchmarkSpec(
    adapt,
    {
        "official": Rule(lambda output, query: output.plain_text, mark_textvqa),
        "careful": Rule(short.read_unwrapped, mark_textvqa),
    },
    ids=("question_id",),
    image_id="image_id",
    scored_columns=("answers|answer",),
    shown_columns=("question",),
    submit=submit,
)

"""Checks that imported rows answer the samples that they were joined to, and are no data file."""

from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath

from eyechart.benchmarks.answer_format import AnswerFormat
from eyechart.benchmarks.base import AnySample
from eyechart.core.console import count, first_few, say
from eyechart.core.errors import BadInput
from eyechart.core.records import Outcome
from eyechart.inputs.inline_images import is_inline
from eyechart.inputs.rows import Row

_SAME_DATA = "Point data= at the data that these answers were made for"
_NO_ANSWERS = {"answer", "image", "prompt", "question", "subset", "benchmark", "finish", "error"}


def check_question(form: AnswerFormat, sample: AnySample, row: Row) -> None:
    """Where a row repeats its image or prompt, these must be the sample's."""
    remedy = f"{_SAME_DATA}, or remove that field."
    image = row.fields.get("image")
    if isinstance(image, str) and _stem(image) != _stem(sample.image) and not is_inline(image):
        raise row.error(
            f"its 'image' is {image:.200}, but {sample.id} shows {sample.image}. {remedy}"
        )
    for name in ("prompt", "question"):
        asked = row.fields.get(name)
        if isinstance(asked, str) and not form.holds_query(sample.query, asked):
            raise row.error(f"its '{name}' does not hold the question of {sample.id}. {remedy}")


def check_place(form: AnswerFormat, sample: AnySample, row: Row) -> None:
    """A row with no id is its sample's only if it repeats both the question and the gold."""
    label = row.fields.get("label")
    has_gold = form.is_relabelled or form.is_gold(sample, str(label))
    if not (row.has("prompt", "question") and has_gold):
        raise row.error(
            f"it has no id, so it is matched to {sample.id} by its position, but its question or "
            f"its gold ({label!s:.40}) does not confirm that. {_SAME_DATA}, in the same order."
        )


def compare_golds(
    form: AnswerFormat, samples: Sequence[AnySample], rows: Mapping[str, Row]
) -> None:
    """Another version of the data may have the same ids and questions, and its options in another
    order. If no gold agrees, the tool writes them in a way of its own."""
    pairs = [(s, row) for s in samples if getattr(row := rows[s.id], "tool", "")]
    pairs = [(s, row) for s, row in pairs if row.fields.get("label") not in (None, "")]
    others = [row for s, row in pairs if not form.is_gold(s, str(row.fields["label"]))]
    if 0 < len(others) < len(pairs) and not form.is_relabelled:
        say(
            f"Warning: in {others[0].file}, {count(len(others), 'gold', 'differ', of=len(pairs))} "
            f"from the data's (first: {others[0].position}). {_SAME_DATA}."
        )


def _stem(image: str) -> str:
    return PurePosixPath(image.strip().replace("\\", "/")).stem


def check_that_these_are_answers(
    samples: Sequence[AnySample], outcomes: Sequence[Outcome], path: Path
) -> None:
    """Data files have ids and texts too. POPE's would score as all yes, or as all right."""
    pairs = _answered(samples, outcomes)
    asked = ((getattr(sample.query, "text", sample.query), text) for sample, text in pairs)
    echoes = (query and isinstance(query, str) and text.startswith(query) for query, text in asked)
    if len(pairs) > 1 and all(echoes):
        raise BadInput(f"In {path}, 'text' holds the questions. Put the model's answers there.")
    if len(pairs) > 1 and not any(text for _, text in pairs):
        say(f"Warning: every answer in {path} is empty. Check that the answers were filled in.")
    if pairs and all(_is_label(text, sample.gold) for sample, text in pairs):
        say(
            f"Warning: every answer in {path} is its label, letter for letter. Check that it "
            "holds a model's answers, and not the data."
        )


def check_that_answer_is_no_gold(
    form: AnswerFormat,
    samples: Sequence[AnySample],
    outcomes: Sequence[Outcome],
    rows: Mapping[str, Row],
) -> None:
    """For answers that were read from a column `answer`, which is what sheets call the gold."""
    pairs = _answered(samples, outcomes)
    if not pairs or not all(form.is_gold(sample, text) for sample, text in pairs):
        return
    file, known = rows[pairs[0][0].id].file, _NO_ANSWERS.union(form.id_columns)
    others = {name: None for sample, _ in pairs for name in rows[sample.id].fields}
    if candidates := first_few((name for name in others if name not in known), 20):
        raise BadInput(
            f"In {file}, 'answer' only restates the golds. Name the column that has the model's "
            f"answers with answer_column= (its other columns: {candidates})."
        )
    if not all(_is_label(text, sample.gold) for sample, text in pairs):  # which has its own warning
        say(
            f"Warning: in {file}, every 'answer' restates its gold. Check that it holds a model's "
            "answers, and not the data."
        )


def _answered(
    samples: Sequence[AnySample], outcomes: Sequence[Outcome]
) -> list[tuple[AnySample, str]]:
    return [(s, o.output.text.strip()) for s, o in zip(samples, outcomes, strict=True) if o.output]


def _is_label(text: str, gold: object) -> bool:
    return text == gold or (isinstance(gold, tuple) and text in gold)

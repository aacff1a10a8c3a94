"""What the benchmarks with short answers share."""

import json
import re
from collections.abc import Iterable, Mapping

from eyechart.benchmarks.kinds.benchmark import Texts
from eyechart.benchmarks.kinds.cells import Entry
from eyechart.benchmarks.kinds.table import Query
from eyechart.benchmarks.rules.answers import read_short
from eyechart.core.records import Output

PEOPLE = 10


def references(row: Entry) -> Texts:
    """A list keeps its whitespace, which ANLS and VizWiz's scorer can tell. An empty answer
    becomes a space: it is still one person's vote."""
    column = "answers" if row.has("answers") else "answer"
    if not isinstance(listed := row.fields.get(column), list):
        listed = [*row.list_in(column)]
    items = (each.get("answer") if isinstance(each, dict) else each for each in listed)
    texts = ["" if each is None else str(each) for each in items]
    return tuple(text or " " for text in texts) if "".join(texts).strip() else ()


def votes(row: Entry) -> Texts:
    if len(found := references(row)) not in (0, PEOPLE):
        raise row.error(f"it needs {PEOPLE} people's answers, and has {len(found)}.")
    return found


def category(name: str) -> str:
    """As a subset is named: `Yes/No` becomes yes_no."""
    return re.sub(r"\W+", "_", name.casefold()).strip("_")


def read_untrimmed(output: Output, query: Query) -> str | None:
    return output.plain_text or None


def read_unwrapped(output: Output, query: Query) -> str | None:
    """The final answer, out of any box, bold type and spare whitespace."""
    return " ".join((read_short(output) or "").strip("*").split()) or None


def as_json(rows: Iterable[Mapping[str, object]]) -> bytes:
    return json.dumps([*rows]).encode()

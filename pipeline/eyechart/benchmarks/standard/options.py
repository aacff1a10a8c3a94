"""A row's options and gold letter, in the hub's form or in VLMEvalKit's."""

import ast
import warnings
from string import ascii_lowercase
from string import ascii_uppercase as LETTERS

from eyechart.benchmarks.kinds.benchmark import Texts
from eyechart.benchmarks.kinds.cells import Entry
from eyechart.core.console import count
from eyechart.inputs.rows import storable


def in_columns(row: Entry) -> Texts:
    """VLMEvalKit has a column for each letter."""
    options = [row.text_in(letter) for letter in ascii_lowercase]
    while options and not options[-1]:
        options.pop()
    return tuple(options)


def as_written(row: Entry) -> Texts:
    """MMMU's Python list in a string. Its scorer counts the spaces around an option."""
    if isinstance(options := row.fields.get("options") or in_columns(row), str):
        try:
            with warnings.catch_warnings(action="ignore"):
                options = ast.literal_eval(options)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            options = None
    if not isinstance(options, list | tuple) or len(options) > len(LETTERS):
        raise row.error("cannot read its options. Write up to 26 like ['a dog', 'a cat'].")
    return tuple(storable(str(option)) for option in options)


def gold_letter(row: Entry, options: Texts) -> str:
    """The answer is a letter, or an index from 0."""
    given, letters = row.text_in("answer"), LETTERS[: len(options)]
    forms = {form: letter for index, letter in enumerate(letters) for form in (letter, str(index))}
    if len(options) < 2 or given not in forms:
        raise row.error(f"the answer '{given}' is not among its {count(len(options), 'option')}.")
    return forms[given]

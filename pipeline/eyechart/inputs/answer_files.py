"""Files of answers made elsewhere: which there are, whose they are, and what each row says."""

import ast
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

from eyechart.core.boxes import Size
from eyechart.core.console import first_few, say
from eyechart.core.errors import BadInput, Problems, unknown
from eyechart.core.reasoning import REASONING_FIELDS
from eyechart.core.records import Outcome, Output
from eyechart.inputs.other_tools import FAILURE, AnswerRow, answer_rows_of, task_of_log
from eyechart.inputs.paths import files_of, suffix_of, unzipped
from eyechart.inputs.rows import Row, storable
from eyechart.inputs.tables import FAILED_FORMULAS, TABLE_SUFFIXES, read_json_or_table
from eyechart.inputs.workbooks import WORKBOOK_SUFFIXES

TEXT_FIELDS = ("text", "answer", "response", "prediction", "pred", "output")
ID_FIELDS = ("question_id", "id")
_LIKE_AN_OUTPUT = re.compile(
    r"(?:.*_)?(?:output|response|prediction|pred|generation|completion|reply)s?"
    r"|(?:model|predicted|pred|generated)_(?:answer|text)"
)
_NO_ERROR = {"false", "0", "0.0", "nan", "none", "null", "no"}  # as tables spell it
_FINISHES: dict[str, Literal["stop", "length"]] = {"stop": "stop", "length": "length"}
_LONGEST_LIST = 10_000  # characters, in a table's cell


def answer_files(path: Path, suffixes: Sequence[str]) -> list[Path]:
    """A folder's tables count only if it has no other answers, which they would likely sum up. Its
    workbooks and gzip files come last, as they would likely be copies."""
    if not path.exists():
        raise BadInput(f"answers={path} does not exist.")
    if not path.is_dir():
        return [path]
    for wanted in (suffixes, TABLE_SUFFIXES, (*WORKBOOK_SUFFIXES, ".gz")):
        for pattern in ("*", "[!.]*/*"):  # or else a folder for each language
            if files := files_of(path, pattern, wanted):
                return list(filter(task_of_log, files)) or files  # less lmms-eval's summaries
    every = [*suffixes, *TABLE_SUFFIXES, ".xlsx"]
    raise BadInput(f"answers={path} holds no {' or '.join(every)} file.")


def note_unread(path: Path, suffixes: Sequence[str]) -> None:
    read = set(answer_files(path, suffixes))
    below = files_of(path, "[!.]*/*", {*suffixes, *(file.suffix.casefold() for file in read)})
    unread = sorted({f"{file.parent.name}/" for file in below if file not in read})
    beside = files_of(path, "*", {*suffixes, *TABLE_SUFFIXES, *WORKBOOK_SUFFIXES, ".gz"})
    if unread := unread + [file.name for file in beside if file not in read]:
        say(
            f"Note: reading the answer files in {path}. These are also there, and are not read: "
            f"{first_few(unread)}."
        )


def read_answer_rows(
    file: Path, problems: Problems, ids: Sequence[str] = ID_FIELDS
) -> Iterator[AnswerRow]:
    """`ids` has the names that a table's column of ids may have."""
    header = [[*dict.fromkeys([*ids, "index"])]]
    for row in read_json_or_table(file, header, (*ids, *TEXT_FIELDS), problems):
        try:
            yield from answer_rows_of(row)
        except BadInput as error:
            problems.add(str(error), str(file))


def name_of_answers(
    path: Path, benchmark: str, subsets: Collection[str], suffixes: Sequence[str]
) -> str:
    """`llava_popular.jsonl` and `llava_random.jsonl` are both by `llava`. So are VLMEvalKit's
    `llava_POPE.xlsx`, and lmms-eval's logs in a folder `llava`."""
    files = answer_files(path, suffixes)
    if task_of_log(files[0]):
        if len(models := sorted({file.parent.name for file in files})) > 1:
            raise BadInput(
                f"{path} has the logs of {first_few(models)}. Point answers= at the folder of one."
            )
        return files[0].resolve().parent.name
    # POPE's own subsets are COCO's without saying so, and its files say so.
    parts = {word for subset in subsets for word in subset.split("/")} | {"coco"}
    parts |= {benchmark} if suffix_of(files[0]) in WORKBOOK_SUFFIXES else set()
    words = "|".join(map(re.escape, sorted(parts, key=len, reverse=True)))
    ending = re.compile(rf"(?:(?:^|[_.-])(?:{words}))+$", re.IGNORECASE)
    stems = [unzipped(file).stem for file in files]
    names = {ending.sub("", stem) for stem in stems if len(stems) == 1 or ending.search(stem)}
    if len(names - {""}) > 1:
        say(
            f"Warning: {path} is scored as one model, but its rows name several: "
            f"{', '.join(sorted(names))}."
        )
    folder = path.resolve() if path.is_dir() else path.resolve().parent
    for model in list(folder.parents)[:2]:  # submissions/MODEL/BENCHMARK, or a folder in it
        if model.parent.name == "submissions":
            return model.name
    return (names.pop() if len(names) == 1 else "") or folder.name


def column_of_answer(row: Row, chosen: str | None) -> str:
    """The field that holds the model's answer. `chosen` is the user's choice."""
    if chosen:
        names = getattr(row, "table_columns", ()) or row.fields
        if chosen not in names and not row.has("error"):
            raise BadInput(f"{row.file}, answer_column: {unknown('column', chosen, names)}")
        return chosen
    if isinstance(row, AnswerRow) and row.answer_column:
        return row.answer_column
    given = [name for name in TEXT_FIELDS if row.fields.get(name) is not None]
    # In many files `answer` is the label, or `text` the question.
    if given == ["answer"]:
        texts = (name for name, value in row.fields.items() if isinstance(value, str))
        given += filter(_LIKE_AN_OUTPUT.fullmatch, texts)
    if len(given) > 1 and any(row.fields[name] != row.fields[given[0]] for name in given):
        fields = " and ".join(f"'{name}'" for name in given)
        raise BadInput(
            f"{row.file}: {fields} could each be the model's answer. Choose with answer_column=."
        )
    given = given or [name for name in TEXT_FIELDS if name in row.fields]
    if not (given or row.has("error")):
        raise row.error(
            f"no 'text' field (its fields: {first_few(row.fields, 20)}). "
            "Name the one with the model's answer in answer_column=."
        )
    return given[0] if given else "text"


def read_outcome(sample_id: str, row: Row, column: str) -> Outcome:
    is_in_table = column in getattr(row, "table_columns", ())  # where an empty cell is no field
    error = row.fields.get("error")
    has_error = error and str(error).strip().casefold() not in _NO_ERROR
    apart = (row.fields.get(name) for name in REASONING_FIELDS)
    reasoning = next((storable(each) for each in apart if each and isinstance(each, str)), None)
    may_lack = has_error or reasoning or is_in_table
    text = "" if may_lack and not row.has(column) else row.text(column)
    if has_error and not text.strip():
        return Outcome(sample_id, error=ascii(error).strip("'\""))
    if isinstance(row, AnswerRow) and row.tool and FAILURE.search(text):
        return Outcome(sample_id, error=f"{row.tool} recorded {text!a:.200}")
    if is_in_table and text in FAILED_FORMULAS:
        raise row.error(
            f"{text} is a spreadsheet error: the answer was read as a formula. Put the answer "
            "back as text."
        )
    tokens = _listed(row, "special_tokens") or []
    if not isinstance(tokens, list) or (tokens and not all(isinstance(t, str) for t in tokens)):
        raise row.error("'special_tokens' must be a list of texts.")
    ending = row.fields.get("finish")
    finish = _FINISHES.get(ending.strip().casefold()) if isinstance(ending, str) else None
    output = Output(
        text,
        finish,
        tuple(map(storable, tokens)),
        _seen_size(row),
        reasoning=reasoning,
        starts_in_reasoning=str(row.fields.get("starts_in_reasoning")).lower() in ("true", "1"),
    )
    return Outcome(sample_id, output)


def _listed(row: Row, name: str) -> object:
    """Also reads a list from a table's cell, where pandas writes it as Python does."""
    value = row.fields.get(name)
    if isinstance(value, str) and len(value) <= _LONGEST_LIST:
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            return list(found) if type(found := ast.literal_eval(value)) in (list, tuple) else value
    return value


def _seen_size(row: Row) -> Size | None:
    match _listed(row, "seen_size"):
        case None:
            return None
        case [int(width), int(height)] if 0 < width < 10**6 and 0 < height < 10**6:
            return width, height
    raise row.error("'seen_size' must be [width, height], in pixels.")

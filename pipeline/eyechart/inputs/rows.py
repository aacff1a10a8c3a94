"""Rows of users' files, each knowing its place, and the JSON that most of them come in."""

import json
import re
import reprlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Any, Literal, Self

from pydantic_core import from_json

from eyechart.core.console import first_few
from eyechart.core.errors import BadInput, Problems
from eyechart.inputs.paths import MAX_NAME, leads_outside
from eyechart.inputs.text import check_line_lengths, read_text

MAX_NESTING = 200  # pydantic's own limit, so rows pay nothing for it
TOP_LEVEL = "top level"
_LARGEST_NUMBER = 1e15
_FIELDS_NAMED = 20
_WHOLE_NUMBER = re.compile(r"(\d++)(?:\.0*+)?")
_SIMPLE_PATH = re.compile(r"(?:\w[\w .+-]*+/)*+\w[\w .+-]*+")  # needs no tidying, and stays inside
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")
_NESTED_START = re.compile(r'\s*+\{\s*+"(?:[^"\\]|\\.)*+"\s*+:\s*+\{')
_START = re.compile(r"\{[^\S\n]*+\n|[^\s\ufeff]")  # joined files keep their byte-order marks


@dataclass(frozen=True, slots=True)
class Unclear:
    """A workbook's cell that holds something else than it shows. It is refused where it is used."""

    reason: str

    def __str__(self) -> str:
        return self.reason


@dataclass(slots=True)  # not frozen, which would slow the making of every row
class Row:
    file: Path
    position: str
    fields: Mapping[str, Any]

    @classmethod
    def of(cls, file: Path, position: str, value: object) -> Self:
        if not isinstance(value, dict):
            raise BadInput(f"{file}, {position}: expected an object with named fields, {{...}}.")
        if _are_plain(tuple(value)):
            return cls(file, position, value)
        fields = {field_name(str(name)): field for name, field in value.items()}
        if len(fields) < len(value):
            raise BadInput(f"{file}, {position}: two fields differ only in case. Remove one.")
        return cls(file, position, fields)

    def error(self, message: str) -> BadInput:
        return BadInput(f"{self.file}, {self.position}: {message}")

    def has(self, *names: str) -> bool:
        for name in names:  # noqa: SIM110 - it runs on every row, so it makes no generator
            if self.fields.get(name) is not None:
                return True
        return False

    def value(self, *names: str) -> Any:
        """The first of these fields that the row has."""
        for name in names:
            if name in self.fields:
                if self.fields[name] is None:
                    raise self.error(f"'{name}' is null. Fill it in.")
                return self.fields[name]
        found = first_few(self.fields, _FIELDS_NAMED) or "none"
        raise self.error(f"no '{names[0]}' field (its fields: {found}). Add or rename it.")

    def text(self, *names: str) -> str:
        """Exactly as written, but for halves of characters, which no file can store."""
        value = self.fields.get(names[0])
        if type(value) is not str and not isinstance(value := self.value(*names), str):
            if isinstance(value, Unclear):
                raise self.error(f"'{names[0]}' holds {value}.")
            raise self.error(f"'{names[0]}' is {_brief(value)}, not text. Put it in quotes.")
        return value if value.isascii() else storable(value)

    def phrase(self, *names: str) -> str:
        text = self.fields.get(names[0])
        if type(text) is not str or not text.isascii():
            text = self.text(*names)
        if not (text := text.strip()):
            raise self.error(f"'{names[0]}' is empty. Fill it in.")
        return text

    def identifier(self, *names: str) -> str:
        """1, "1", "01" and 1.0 are one id."""
        if (value := self.fields.get(names[0])) is None:
            value = self.value(*names)
        if type(value) is int:
            return str(value)
        text = str(value).strip() if type(value) is float else self.phrase(*names)
        return (match[1].lstrip("0") or "0") if (match := _WHOLE_NUMBER.fullmatch(text)) else text

    def number(self, *names: str) -> float:
        return self._number(self.value(*names), names[0])

    def numbers(self, name: str, count: Literal["two", "four"]) -> list[float]:
        if len(values := self.items(name)) != (2 if count == "two" else 4):
            raise self.error(f"'{name}' is {_brief(values)}. It needs {count} numbers.")
        return [self._number(value, name) for value in values]

    def four_numbers(self, name: str) -> tuple[float, float, float, float]:
        a, b, c, d = self.numbers(name, "four")
        return a, b, c, d

    def size(self) -> tuple[int, int]:
        width, height = self.number("width"), self.number("height")
        if min(width, height) < 1 or width % 1 or height % 1:
            raise self.error(f"the size is {width:g} x {height:g}. Give the image's, in pixels.")
        return int(width), int(height)

    def items(self, name: str) -> list[Any]:
        if not isinstance(value := self.value(name), list):
            raise self.error(f"'{name}' is {_brief(value)}. It needs a list, [...].")
        return value

    def rows(self, name: str) -> Iterator["Row"]:
        within = "" if self.position == TOP_LEVEL else f"{self.position}."
        for index, value in enumerate(self.items(name)):
            yield Row.of(self.file, f"{within}{name}[{index}]", value)

    def _number(self, value: Any, name: str) -> float:
        try:
            if not isinstance(value, bool) and abs(number := float(value)) < _LARGEST_NUMBER:
                return number
        except (TypeError, ValueError, OverflowError):
            pass
        raise self.error(
            f"'{name}' holds {_brief(value)}, which is not a usable number. Correct it."
        )

    def file_name(self, *names: str) -> str:
        """A path that stays inside the folder that it is looked up in."""
        name = self.phrase(*names)
        if len(name) > MAX_NAME:
            raise self.error(f"'{names[0]}' is over a path's limit of {MAX_NAME:,} characters.")
        if _SIMPLE_PATH.fullmatch(name):
            return name
        name = name.replace("\\", "/")
        if re.match(r"(?:https?|s3|gs|file)://", name, re.IGNORECASE):
            raise self.error(
                f"{name} is a web address. Save the image, and name it within images=."
            )
        if leads_outside(name):
            raise self.error(f"{name} leads outside the image folder. Make it relative to images=.")
        return str(PurePosixPath(name))


def storable(text: str) -> str:
    return _LONE_SURROGATE.sub("\ufffd", text)


@lru_cache(maxsize=1024)
def field_name(name: str) -> str:
    return name.strip().casefold().replace(" ", "_").replace("-", "_")


@lru_cache(maxsize=64)
def _are_plain(names: tuple[object, ...]) -> bool:
    return all(name == field_name(str(name)) for name in names)


def _brief(value: object) -> str:
    if isinstance(value, list | dict):
        return reprlib.repr(value)
    return json.dumps(value, default=str)[:40]


def read_rows(path: Path, problems: Problems) -> Iterator[Row]:
    yield from rows_in(read_text(path), path, problems)


def read_document(path: Path, on_object: Callable[[Any], Any] | None = None) -> Row:
    """A file that is one JSON object."""
    return Row.of(path, TOP_LEVEL, parse_json(read_text(path), path, on_object))


def without(unused: str) -> Callable[[dict[str, Any]], dict[str, Any]]:
    """An `on_object` that drops a field which would take most of a document's memory."""

    def drop(fields: dict[str, Any]) -> dict[str, Any]:
        fields.pop(unused, None)
        return fields

    return drop


def read_rows_or_keyed(path: Path, problems: Problems) -> Iterator[Row]:
    """Also reads one object whose values are all rows. A row with no id of its own gets its key."""
    text = read_text(path)
    if not (keys := _keys_of_rows(text)):
        yield from rows_in(text, path, problems)
        return
    if repeated := [key for key, times in Counter(keys).items() if times > 1]:
        raise BadInput(f"{path}: the key {_brief(repeated[0])} is there twice. Make ids unique.")
    for key, value in parse_json(text, path).items():
        with problems.collect(group=str(path)):
            row = Row.of(path, f"key {_brief(key)}", value)
            row.fields = {**row.fields, **({} if row.has("id", "question_id") else {"id": key})}
            yield row


def _keys_of_rows(text: str) -> list[str]:
    """Repeats included, which a parser would drop. Empty unless it is an object of objects."""
    if not _NESTED_START.match(text):
        return []
    try:
        pairs = json.loads(text, object_pairs_hook=tuple)
    except (ValueError, RecursionError):  # several rows, or a fault that their reader will name
        return []
    return [key for key, _ in pairs] if all(type(value) is tuple for _, value in pairs) else []


def rows_in(text: str, path: Path, problems: Problems) -> Iterator[Row]:
    """Reads JSON Lines, an array, or indented objects as jq prints them. A broken row goes to
    `problems`."""
    start = match[0] if (match := _START.search(text)) else ""
    values = parse_json(text, path) if start == "[" else None
    if not start or values == []:
        raise BadInput(f"{path} is empty.")
    for number, value in enumerate(values, 1) if values else _records(text, path, "\n" in start):
        try:
            if values:
                yield Row.of(path, f"row {number}", value)
            else:
                yield Row.of(path, f"line {number}", parse_json(value, path, None, number))
        except BadInput as error:
            problems.add(str(error), str(path))


def _records(text: str, path: Path, is_indented: bool) -> Iterator[tuple[int, str]]:
    """Yields the text of each row, with the number of its first line."""
    check_line_lengths(text, path)
    if not is_indented:
        for number, line in enumerate(text.split("\n"), 1):
            if record := line.strip().lstrip("\ufeff"):
                yield number, record
        return
    number, start, end = 1, 0, 0
    while match := _START.search(text, end):
        number, start = number + text.count("\n", start, match.start()), match.start()
        try:
            end = json.JSONDecoder().raw_decode(text, start)[1]
        except (ValueError, RecursionError):
            end = len(text)  # nothing shows where a broken object ends
        yield number, text[start:end]


def parse_json(
    text: str, path: Path, on_object: Callable[[Any], Any] | None = None, line: int = 1
) -> Any:
    """pydantic's parser is twice as quick on rows. Python's also takes half a character, finds a
    fault's line, and lets `on_object` shrink each object, which a document of 300 MB needs."""
    try:
        if not on_object:
            return from_json(text)
    except (ValueError, TypeError):
        pass
    try:
        if _is_shallow(value := json.loads(text, object_hook=on_object)):
            return value
    except RecursionError:
        pass
    except ValueError as error:
        cause = str(error).split(":")[0]
        if not text.lstrip().startswith(("{", "[")):
            cause = "it must begin with { or [, so there can be no title or table"
        line += getattr(error, "lineno", 1) - 1  # a number that is too long has no line
        raise BadInput(
            f"{path}, line {line}: not valid JSON ({cause}). Fix or remove it."
        ) from None
    raise BadInput(f"{path}, line {line}: nested too deeply; the limit is {MAX_NESTING} levels.")


def _is_shallow(value: object) -> bool:
    """Python's parser stops only where the stack ends, which leaves none for later code."""
    level: list[Any] = [[value]]
    for _ in range(MAX_NESTING + 1):
        level = [
            part
            for each in level
            for part in (each.values() if type(each) is dict else each)
            if type(part) is dict or type(part) is list
        ]
        if not level:
            return True
    return False

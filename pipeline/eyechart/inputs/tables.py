"""Delimited text or a workbook as rows, whether a script wrote it or a spreadsheet saved it."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from eyechart.core.console import count, first_few
from eyechart.core.errors import BadInput, Problems
from eyechart.inputs.paths import suffix_of
from eyechart.inputs.rows import Row, rows_in
from eyechart.inputs.text import MAX_LINE, check_line_lengths, read_text
from eyechart.inputs.workbooks import WORKBOOK_SUFFIXES, read_sheets

TABLE_SUFFIXES = (".csv", ".tsv")
FAILED_FORMULAS = {"#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#ERROR!"}
FAILED_FORMULAS |= {"#SPILL!", "#CALC!", *(f"Err:{code}" for code in range(501, 541))}
_LINES_SEARCHED = 30  # for the header
_JSON_ROWS = re.compile(r'\s*+(?:\[\s*+(?:\]\s*+$|\{)|\{\s*+["}])')
_JSON_LINE = re.compile(r"(?m)^[^\S\n]*+[{\[].*")
QUOTED_CELL = re.compile(r'"(?:[^"]++|"")*+"')
_TAB_CELL = re.compile(rf" *+({QUOTED_CELL.pattern}) *+(?![^\t\n])|[^\t\n]++")
Required = Sequence[Collection[str]]  # the accepted names of each needed column, in lower case


class Header(NamedTuple):
    names: Sequence[str]  # empty where a column has none
    delimiter: str  # empty in a workbook
    line: int  # 0 if the file has no header


@dataclass(slots=True)
class TableRow(Row):
    """Its cells have no types, and a spreadsheet may have changed them."""

    header: Header


def read_table(
    path: Path, required: Required, problems: Problems, headerless: Sequence[str] = ()
) -> Iterator[TableRow]:
    """`headerless` names the columns of a file with no header. Broken rows go to `problems`."""
    if suffix_of(path) in WORKBOOK_SUFFIXES:
        yield from _workbook_rows(path, required, problems)
    else:
        yield from _delimited_rows(read_text(path), path, required, problems, headerless)


def read_json_or_table(
    path: Path, required: Required, kept_empty: Collection[str], problems: Problems
) -> Iterator[Row]:
    """Tells the two apart by content. A table has no way to leave a field out but an empty cell,
    so such a cell is no field, unless its column is among `kept_empty`."""
    if suffix_of(path) in WORKBOOK_SUFFIXES:
        rows = _workbook_rows(path, required, problems)
    elif _JSON_ROWS.match(text := read_text(path)) or not (
        suffix_of(path) in TABLE_SUFFIXES
        or _find_header(_JSON_LINE.sub("", text), path, required, ())
    ):
        yield from rows_in(text, path, problems)
        return
    else:
        rows = _delimited_rows(text, path, required, problems, ())
    for row in rows:
        row.fields = {name: cell for name, cell in row.fields.items() if cell or name in kept_empty}
        yield row


def _delimited_rows(
    text: str, path: Path, required: Required, problems: Problems, headerless: Sequence[str]
) -> Iterator[TableRow]:
    if not text or text.isspace():
        raise BadInput(f"{path} is empty.")
    if not (header := _find_header(text, path, required, headerless)):
        raise _no_header(path, required)
    return _rows(_records(text, header, path), header, path, problems, "line")


def _workbook_rows(path: Path, required: Required, problems: Problems) -> Iterator[TableRow]:
    """The rows of the one sheet that has the header."""
    sheets, headers = read_sheets(path), dict[str, Header]()
    for title, rows in sheets.items():
        for number, cells in enumerate(rows[:_LINES_SEARCHED], 1):
            if _is_header(names := _names(map(str, cells)), required):
                headers.setdefault(title, Header(names, "", number))
    if not headers:
        raise _no_header(path, required)
    if len(headers) > 1:
        raise BadInput(f"{path} has a table in the sheets {first_few(headers)}. Keep one.")
    ((title, header),) = headers.items()
    # A cell under no name is a remark here: no separator can have shifted it.
    width = len(header.names)
    padded = ((cells + [""] * width)[:width] for cells in sheets[title][header.line - 1 :])
    return _rows(enumerate(padded, header.line), header, path, problems, "row")


def _no_header(path: Path, required: Required) -> BadInput:
    wanted = ", ".join(" or ".join(names) for names in required)
    return BadInput(f"{path} has no header that names these columns: {wanted}. Add one.")


def _rows(
    records: Iterable[tuple[int, list[Any]]],
    header: Header,
    path: Path,
    problems: Problems,
    unit: str,
) -> Iterator[TableRow]:
    names, width = header.names, len(header.names)
    if repeated := sorted(name for name, times in Counter(names).items() if name and times > 1):
        raise BadInput(
            f"{path}, {unit} {header.line}: two columns are '{repeated[0]}'. Rename one."
        )
    has_rows = False
    heading: list[str] = []
    for line, cells in records:
        if line == header.line:
            heading = cells if width > 1 else []  # in one column, that word may be a value
            continue
        if cells and str(cells[0]).startswith("\ufeff"):  # files that were joined
            cells[0] = cells[0][1:].strip('"')
        if cells == heading or not any(cells):
            continue
        has_rows = True
        if len(cells) < width or any(cells[width:]):
            problems.add(
                f"{path}, line {line}: it has {count(len(cells), 'cell')} where the table has "
                f"{count(width, 'column')}. Look for a missing cell, or a separator or line "
                "break within one.",
                str(path),
            )
        else:
            fields = {name: cell for name, cell in zip(names, cells, strict=False) if name}
            yield TableRow(path, f"{unit} {line}", fields, header)
    if not has_rows:
        raise BadInput(f"{path} has no rows.")


def _names(cells: Iterable[str]) -> list[str]:
    names = [re.sub(r"[\s-]", "_", cell.strip().casefold()) for cell in cells]
    while names and not names[-1]:
        names.pop()
    return names


def _is_header(names: Sequence[str], required: Required) -> bool:
    return bool(names) and all(set(accepted) & set(names) for accepted in required)


def _find_header(
    text: str, path: Path, required: Required, headerless: Sequence[str]
) -> Header | None:
    """The header is the first line with the required names. What stands above it is a title."""
    check_line_lengths(text, path)
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    fits = dict.fromkeys(",;\t" if suffix_of(path) == ".csv" else "\t,;", 0)
    for number, line in enumerate(text.split("\n", _LINES_SEARCHED)[:_LINES_SEARCHED], 1):
        readings = []
        for delimiter in fits:
            (cells,) = csv.reader([line], delimiter=delimiter, skipinitialspace=True)
            names = _names(cells)
            fits[delimiter] += len(names) <= len(headerless) <= len(cells)
            if _is_header(names, required):
                readings.append(Header(names, delimiter, number))
        if readings:
            return max(readings, key=lambda header: len(header.names))
    best = max(fits, key=fits.__getitem__)
    return Header(headerless, best, 0) if headerless and fits[best] else None


def _records(text: str, header: Header, path: Path) -> Iterator[tuple[int, list[str]]]:
    """Yields each record's first line and its cells, from the header on."""
    first = line = max(header.line, 1)
    text, delimiter = text.split("\n", first - 1)[-1], header.delimiter
    cell = rf' *+{QUOTED_CELL.pattern} *+|[^"{delimiter}\n]*+'
    is_well_quoted = bool(re.fullmatch(rf"(?:(?:{cell})[{delimiter}\n])*+(?:{cell})", text))
    if delimiter == "\t" and not is_well_quoted:
        _check_that_quotes_are_text(text, header, path)
    if delimiter == "\t" and not (is_well_quoted and _quotes_are_syntax(text, len(header.names))):
        for line, record in enumerate(text.split("\n"), first):
            yield line, [cell.strip() for cell in record.split("\t")]
        return
    # Strict mode refuses an unclosed quote, but also harmless padding after a closed one.
    lines = (match[0] for match in re.finditer(r".*\n|.+", text))  # StringIO takes 4 bytes a letter
    reader = csv.reader(
        lines, delimiter=delimiter, skipinitialspace=True, strict=not is_well_quoted
    )
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = first + reader.line_num
    except csv.Error as error:
        raise BadInput(
            f"{path}, line {line}: cannot read this row ({error}). Close its quotation marks, "
            "and double those within a cell."
        ) from None


def _check_that_quotes_are_text(text: str, header: Header, path: Path) -> None:
    """Some quotation marks in this TSV break the rules of quoting. If the others keep them, it is
    a quoted file with a fault, and to read it as unquoted would change its sound cells too."""
    kept, broken = 0, []
    for cell in _TAB_CELL.finditer(text):
        if cell[1]:
            kept += 2 if '""' in cell[1][1:-1] else 1
        elif '"' in cell[0]:
            kept += 2 * (cell[0].lstrip().startswith('"') and '\\"' in cell[0])
            broken.append(cell.start())
    if broken and (kept > len(broken) or (header.line and text.lstrip("\t ").startswith('"'))):
        line = max(header.line, 1) + text.count("\n", 0, broken[0])
        raise BadInput(
            f"{path}, line {line}: the file quotes its cells, and this row breaks the rule. "
            'Put the cell in quotation marks, and write each one within it as "", not as \\".'
        )


def _quotes_are_syntax(text: str, width: int) -> bool:
    """GLUE's TSV has no quoting, and a spreadsheet's has. A writer that quotes leaves a sign:
    it quotes from the first line on, or a cell that needs it."""
    insides = [quoted[1:-1] for quoted in QUOTED_CELL.findall(text)]
    if any('""' in inside for inside in insides):
        return True
    if any("\t" in inside or "\n" in inside for inside in insides):
        # Or one sentence opens with a quotation mark, and a later one ends with one.
        return any(line.count("\t") != width - 1 for line in text.split("\n") if line.strip())
    return '"' in text.partition("\n")[0] or any(
        "," in inside or ";" in inside for inside in insides
    )

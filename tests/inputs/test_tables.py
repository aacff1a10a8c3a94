import csv
import io

import pytest

from eyechart.core.errors import BadInput, Problems
from eyechart.inputs.tables import read_table

HEADER = ["id", "sentence", "label"]
ROWS = [["1", '"Fine, he said', "yes"], ["2", 'a "so-so" café; dull"', "no"], ["3", "plain", "no"]]


def saved(rows, delimiter, **options):
    csv.writer(text := io.StringIO(), delimiter=delimiter, **options).writerows(rows)
    return text.getvalue()


def unquoted(rows, between="\t"):
    return "".join(between.join(row) + "\n" for row in rows)


@pytest.fixture
def read(tmp_path):
    def run(content, name="table.tsv", required=(["sentence", "text"],), headerless=()):
        path, problems = tmp_path / name, Problems()
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        rows = list(read_table(path, required, problems, headerless))
        problems.raise_if_any()
        return rows

    return run


PLAIN = unquoted([HEADER, *ROWS])
FORMS = {
    "unquoted": PLAIN,
    "quoted tabs": saved([HEADER, *ROWS], "\t"),
    "all quoted": saved([HEADER, *ROWS], "\t", quoting=csv.QUOTE_ALL),
    "commas": saved([HEADER, *ROWS], ","),
    "semicolons": "sep=;\n" + saved([HEADER, *ROWS], ";"),
    "mark and CRLF": "\ufeff" + PLAIN.replace("\n", "\r\n"),
    "UTF-16": PLAIN.encode("utf-16"),
    "capitals": unquoted([["ID", "Sentence", "LABEL"], *ROWS]),
    "padded": unquoted([HEADER, *ROWS], " \t "),
    "padded quotes": saved([HEADER, *ROWS], "|", quoting=csv.QUOTE_ALL).replace("|", " , "),
    "empty rows": PLAIN.replace("\n", "\n\n\t\t\n"),
    "title": 'My "best rows\t\t\n\n' + PLAIN,
    "empty columns": unquoted([["", *row, ""] for row in [HEADER, *ROWS]]),
    "joined files": unquoted([HEADER, ROWS[0]]) + "\ufeff" + unquoted([HEADER, *ROWS[1:]]),
    "no last newline": PLAIN.rstrip(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_way_to_save_a_table_gives_the_same_rows(read, form):
    assert [row.fields for row in read(FORMS[form])] == [
        dict(zip(HEADER, row, strict=True)) for row in ROWS
    ]


@pytest.mark.parametrize("texts", [['"Go on.', 'Stop."'], ["Go on.", '"Stop."']])
def test_quotation_marks_of_an_unquoted_file_stay_even_if_they_pair_up(read, texts):
    rows = read(unquoted([["sentence", "label"], *([text, "1"] for text in texts)]))
    assert [row.text("sentence") for row in rows] == texts


@pytest.mark.parametrize("delimiter", "\t,")
def test_a_cell_may_span_lines_and_later_rows_know_their_line(read, delimiter):
    rows = read(saved([HEADER, ["1", "two\nlines", "no"], ["2", "one", "no"]], delimiter))
    assert [(row.position, row.text("sentence")) for row in rows] == [
        ("line 2", "two\nlines"),
        ("line 4", "one"),
    ]


@pytest.mark.parametrize("content", [unquoted(ROWS), saved(ROWS, ";"), PLAIN])
def test_a_header_is_optional_if_the_columns_are_known(read, content):
    assert [list(row.fields.values()) for row in read(content, headerless=HEADER)] == ROWS


def test_the_suffix_decides_the_separator_of_a_single_column(read):
    assert read("text\nwell, yes\n")[0].fields == {"text": "well, yes"}
    assert read('text\n"well, yes"\n', "table.csv")[0].fields == {"text": "well, yes"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n", "is empty"),
        ("id\tsentence\n", "has no rows"),
        ("id\twords\n1\thello\n", "no header that names these columns: sentence or text"),
        ("text\tText\na\tb\n", "line 1: two columns are 'text'"),
        ("id,text\n1,a,b\n2\n", "(?s)line 2: it has 3 cells.*line 3: it has 1 cell "),
        ('id,text\n1,a\n2,"b\n3,c\n', "line 3: cannot read this row"),
        ('id\ttext\n1\tplain\n2\t"a \\"b\\""\n', "line 3: the file quotes its cells"),
        ('id\ttext\n1\t"a ""b"""\n2\ta 5" nail\n', "line 3: the file quotes its cells"),
        ('"id"\t"text"\n1\t"a "b""\n2\t"c "d""\n', "line 2: the file quotes its cells"),
    ],
)
def test_a_broken_table_is_refused_with_its_line(read, content, message):
    with pytest.raises(BadInput, match=message):
        read(content)

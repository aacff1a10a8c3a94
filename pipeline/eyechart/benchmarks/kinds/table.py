"""A benchmark over a table: where the table is, its rows as samples, and its prompt."""

import pkgutil
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from pathlib import Path
from string import ascii_uppercase as LETTERS
from typing import Any, ClassVar, Self

from pydantic import Field, model_validator

from eyechart.benchmarks.answer_format import (
    AnswerFormat,
    Identify,
    Ids,
    holds_question,
    restates_gold,
)
from eyechart.benchmarks.base import AnySample
from eyechart.benchmarks.data import Data, Source, by_subset, size_caveats, within
from eyechart.benchmarks.kinds.benchmark import KindBenchmark, Samples, Text, Texts
from eyechart.benchmarks.kinds.cells import ALL, Entry, folded
from eyechart.benchmarks.kinds.columns import (
    COMMON,
    IMAGE,
    Role,
    Roles,
    images_named,
    render,
    role_of_gold,
)
from eyechart.benchmarks.kinds.sheet import Sheet
from eyechart.benchmarks.kinds.splits import hub_table, local_table
from eyechart.benchmarks.samples import SampleFields, read_samples
from eyechart.benchmarks.views import Fact, SampleView, plain_view
from eyechart.core.errors import BadInput, unknown
from eyechart.core.grouping import grouped
from eyechart.core.records import Sample, SampleId, Turn
from eyechart.inputs.answer_files import ID_FIELDS, read_answer_rows
from eyechart.inputs.other_tools import LMMS_EVAL
from eyechart.inputs.rows import Row, field_name

_BY_INDEX = "Its ids are in 'index'. If the answers count its rows from 1, add columns: {id: null}."
# The packaged functions that a YAML file may name. A study stores the name, never the import path,
# and signs scores with it. So a function that comes to give other numbers takes a new name.
FUNCTIONS = {
    # (file, problems) yields the file's rows.
    "reader": {"vqa": "eyechart.benchmarks.flava.vqa:question_rows"},
    # (answer, query) gives the reading, or None. It never sees the gold.
    "answer_rule": {"verbatim": "eyechart.benchmarks.flava.vqa:read_verbatim"},
    # (subset, samples, readings) gives a Tally, as `KindBenchmark.score` does.
    "scorer": {
        "circular": "eyechart.benchmarks.kinds.spec:score_circular",
        "vqa": "eyechart.benchmarks.flava.vqa:score_officially",
    },
}


def named_function(key: str, name: str | None) -> Any:
    if name and name not in FUNCTIONS[key]:
        raise BadInput(unknown(key, name, FUNCTIONS[key]))
    return name and pkgutil.resolve_name(FUNCTIONS[key][name])


@dataclass(frozen=True, slots=True)
class Query:
    """All that a prompt can show of a row."""

    text: str = ""
    options: Texts = ()
    fields: dict[str, str] = field(default_factory=dict)
    image_numbers: tuple[int, ...] = ()  # unless they are 1, 2, ...
    type: str = ""  # of the gold, for rules that read by it

    @property
    def lettered_options(self) -> str:
        return "\n".join(map("{}. {}".format, LETTERS, self.options))


class TableBenchmark(KindBenchmark):
    sample_type: ClassVar[Any] = Sample[Query, str]
    roles: ClassVar[Roles] = {**COMMON, "question": Role(("text",), True), "answer": role_of_gold()}
    default_prompt: ClassVar[str] = "{question}"

    data: Text | None = None
    images: Text | None = None
    hub: Text | None = None
    revision: Text | None = None
    config: Text | None = None
    split: Text | None = None
    reader: Text | None = None
    columns: dict[str, str | Texts | None] = Field(default_factory=dict)
    wording: Text | None = Field(None, alias="prompt")

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        for name in self.columns.keys() - self.roles.keys():
            fault = unknown("role", name, self.roles)
            raise ValueError(f"{fault} Write columns: {{ROLE: COLUMN}}.")
        if "splits" in type(self).model_fields:
            return self
        if self.hub and self.data:
            raise ValueError("data: and hub: both say where the data is. Keep one.")
        if self.hub and not self.split:
            raise ValueError("hub: needs a split:, such as test.")
        return self

    @property
    def template(self) -> str:
        return self.wording or self.default_prompt

    @property
    def demands_greedy(self) -> bool:
        """Only one with published sizes has figures to compare with."""
        return bool(self.sizes)

    @property
    def needs_images(self) -> bool:
        return False

    @property
    def mapped(self) -> dict[str, Texts]:
        return {
            role: tuple(map(field_name, [given] if isinstance(given, str) else given or ()))
            for role, given in self.columns.items()
        }

    def load(self, source: Source) -> Data[Any, Any]:
        sheet = self.read_sheet(self.find_files(source, self.split), source)
        rows = Counter(entry.subset for entry in sheet.entries) | Counter({ALL: len(sheet.entries)})
        odd = {name: size_caveats(rows[name], sizes) for name, sizes in self.sizes.items()}
        files = {entry.subset: entry.file for entry in reversed(sheet.chosen)}
        extras: dict[str, Any] = {"has_every_subset": len(sheet.chosen) == len(sheet.entries)}
        ids = "" if "id" in self.columns else "".join(sheet.columns.get("id", ()))
        if ids == "index" or (ids == "id" and "question_id" in sheet.names):
            extras["id_column"] = ids
        data: Data[Any, Any] = Data(
            (),
            [sheet.folder],
            origins={s: file.name + ("" if s == ALL else f" ({s})") for s, file in files.items()},
            caveats=odd.pop(ALL, []),
            subset_caveats=odd,
            extras=extras,
            embedded=sheet.embedded,
        )
        return self.with_samples(data, sheet)

    def find_files(self, source: Source, split: str | None) -> Sequence[Path]:
        if source.data:
            folder = within(source.data, self.name.casefold())
            file = folder / Path(self.data or "").name
            return local_table(file if file.is_file() else folder, self.config, split)
        if self.hub and split:
            return hub_table(self.hub, self.revision, self.config, split)
        if not self.data:
            raise BadInput(f"{self.name} does not say where its data is. Add data: or hub:.")
        return local_table(Path(self.data).expanduser(), self.config, split)

    def read_sheet(self, files: Sequence[Path], source: Source, usual: Path | None = None) -> Sheet:
        """`usual` is the images' folder if none is set, in place of the table's own."""
        folder = source.images or (Path(self.images).expanduser() if self.images else None)
        if folder and not source.answers and not folder.is_dir():
            raise BadInput(f"{self.name}: {folder} is not a folder. Correct images:.")
        reader, mapped = named_function("reader", self.reader), self.mapped
        sheet = Sheet(files, folder or usual or files[0].parent, source, self.roles, mapped, reader)
        if IMAGE not in sheet.columns and IMAGE not in self.columns:
            sheet.check_that_no_image_is_missed(has_folder=bool(self.images))
        shown = sheet.shown_columns(self.wording or self.default_prompt, self.provide(Query()))
        sheet.read_entries(shown, self.needs_images)
        return sheet

    def with_samples(self, data: Data[Any, Any], sheet: Sheet) -> Data[Any, Any]:
        return replace(data, samples=self.samples(sheet, sheet.chosen, self.read_row))

    def samples(
        self, sheet: Sheet, entries: Iterable[Entry], read: Callable[[Entry], tuple[Any, Any]]
    ) -> list[AnySample]:
        def fields(entry: Entry) -> SampleFields:
            query, gold = read(entry)
            if isinstance(query, Query) and not self.is_encoded:
                query = self._with_image_numbers(query, entry)
            elif len(entry.images) > 1:
                raise entry.error("it has several images, and this task takes one. Keep one.")
            more = entry.images[1:], entry.cell("group"), self.categories(entry)
            return SampleFields(entry.subset, entry.id, entry.image, query, gold, *more)

        return list(read_samples(self.name, entries, fields, sheet.source.problems))

    def _with_image_numbers(self, query: Query, entry: Entry) -> Query:
        texts = (self.wording or "", query.text, *query.options, *query.fields.values())
        named, numbers = images_named("\n".join(texts)), tuple(entry.numbered_images)
        is_blind = IMAGE in self.columns and not self.columns[IMAGE]
        if (lacking := named.difference(numbers)) and not is_blind:
            raise entry.error(
                f"it names <image {min(lacking)}>, and has no such image. Add it, or list its "
                "column, as in columns: {image: [first, second]}."
            )
        is_usual = numbers == tuple(range(1, len(numbers) + 1)) or (len(numbers) < 2 and not named)
        return query if is_usual else replace(query, image_numbers=numbers)

    def read_row(self, entry: Entry) -> tuple[Any, Any]:
        """The row's query and its gold."""
        return self.query(entry), self.gold(entry)

    def query(self, entry: Entry) -> Query:
        return Query(entry.cell("question"), fields=entry.shown)

    def gold(self, entry: Entry) -> Any:
        return entry.cell("answer")

    def categories(self, entry: Entry) -> Texts:
        return ()

    def provide(self, query: Query) -> dict[str, str]:
        """The prompt's fields that are no column of the table."""
        return {}

    def prompt(self, query: Any, *images: str) -> tuple[Turn, ...]:
        question = {"question": query.text} if query.text else {}
        values = query.fields | question | self.provide(query)
        numbered = dict(zip(query.image_numbers or count(1), images, strict=False))
        template = self.wording or self.default_prompt
        return (Turn("user", render(template, values, numbered, self.placeable(numbered))),)

    def placeable(self, numbers: Collection[int]) -> Collection[int] | None:
        """Which marks such as `<image 2>` show an image, given the row's own. None means all."""
        return None

    def prompt_text(self, query: Query) -> str:
        return "".join(map(str, TableBenchmark.prompt(self, query)[0].content))

    def scored_subsets(self, samples: Samples) -> dict[str, list[AnySample]]:
        """Each subset is scored alone, and all together only if none was left out."""
        subsets = by_subset(samples)
        is_pooled = len(subsets) > 1 and self.from_data.has_every_subset
        return subsets | {ALL: [*samples]} if is_pooled else subsets

    def describe(self, sample: AnySample) -> SampleView:
        query = sample.query
        fields = map(Fact._make, query.fields.items())
        question = [Fact("Question", query.text), *fields, Fact("Options", query.lettered_options)]
        return replace(plain_view(sample), question=question)

    @property
    def official_format(self) -> AnswerFormat:
        return self.table_format

    @property
    def table_format(self) -> AnswerFormat:
        return AnswerFormat(
            self.identifier,
            read=partial(read_answer_rows, ids=self.id_columns),
            holds_query=lambda query, prompt: holds_question(query.text, prompt),
            advice_on_mismatch=lambda _: _BY_INDEX if self.from_data.id_column == "index" else "",
            id_columns=self.id_columns,
            by_place={LMMS_EVAL: self._by_row_number},
            is_gold=self.is_gold,
        )

    @property
    def id_columns(self) -> Texts:
        """The fields that may hold an imported answer's id, the table's own column first."""
        own = self.columns.get("id") or self.from_data.id_column
        names = [own] if isinstance(own, str) else own
        return tuple(dict.fromkeys([*filter(None, map(field_name, names)), *ID_FIELDS]))

    def is_gold(self, sample: AnySample, text: str) -> bool:
        """Also if the table could have spelled it so."""
        entry = Entry(Path(), "", {"answers": text}, {"answer": ("answers",)}, "")
        with suppress(Exception):  # a user's own kind may raise anything on a stranger's text
            if self.gold_of(entry, sample.query) == sample.gold:
                return True
        return restates_gold(sample, text)

    def gold_of(self, entry: Entry, query: Any) -> Any:
        return self.gold(entry)

    def _by_row_number(
        self, rows: Sequence[Row], every_id: Sequence[str], samples: Samples
    ) -> Iterator[tuple[str, Row]]:
        """lmms-eval's newer logs have only `doc_id`, which counts the data's rows from 0."""
        if not self.from_data.has_every_subset:
            raise BadInput(
                f"{rows[0].file} has no ids, so its answers can only be matched to all rows, in "
                "order. Leave subsets= out."
            )
        for row in rows:
            if not 0 <= (number := int(row.number("doc_id"))) < len(every_id):
                last = len(every_id) - 1
                raise row.error(f"its doc_id is {number}, but the data's go from 0 to {last}.")
            yield every_id[number], row

    def identifier(self, rows: Sequence[Row], ids: Ids) -> Identify:
        """An answer has the table's own id, and a subset where several have that id."""
        subsets = {folded(name): name for name in ids}
        columns = self.id_columns
        owners = grouped((name, subset) for subset, names in ids.items() for name in names)
        # With every subset loaded, an id that is in none is an error and not merely unused.
        rest = next(iter(ids)) if self.from_data.has_every_subset else "(another)"

        def identify(row: Row) -> str:
            name = row.identifier(*columns)
            subset, *others = owners.get(name, [rest])
            if row.has("subset") and ALL not in subsets:
                subset = subsets.get(folded(str(row.value("subset"))), rest)
            elif others:
                raise row.error(
                    f"several subsets have the id {name}. Add a 'subset' field, or set subsets=."
                )
            return str(SampleId(self.name, subset, name))

        return identify

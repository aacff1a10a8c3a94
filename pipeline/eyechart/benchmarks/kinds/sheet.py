"""Reads a table in any format, and checks what every kind needs: ids, subsets, images, fields."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from eyechart.benchmarks.data import Source, choose_subsets
from eyechart.benchmarks.kinds.cells import ALL, Columns, Entry, folded
from eyechart.benchmarks.kinds.columns import (
    COMMON,
    IMAGE,
    IMAGE_SERIES,
    Roles,
    assign,
    fields_in,
    golds,
    header_names,
)
from eyechart.core.console import count, first_few, say
from eyechart.core.errors import BadInput, Problems, unknown
from eyechart.inputs.image_files import Packed, find_in, inspect_images, with_usual_subfolders
from eyechart.inputs.inline_images import InlineImages, is_inline, with_shared_images
from eyechart.inputs.parquet import (
    as_written,
    images_in,
    pack_images,
    read_batches,
    read_columns,
    read_plain_rows,
)
from eyechart.inputs.paths import suffix_of
from eyechart.inputs.rows import Row, field_name, read_rows_or_keyed
from eyechart.inputs.tables import Header, read_table

Reader = Callable[[Path, Problems], Iterable[Row]]
_NAME_LENGTH = 16  # of an embedded image, which is called by its digest
_IMAGE_FILE = re.compile(r"(?i)\.(?:jpe?g|png|webp|gif|bmp|tiff?|ppm|avif)['\"\]]*$")
_ROWS_SEARCHED = 100


class Sheet:
    """A table's rows, and its images: in `folder`, or `embedded` within the table."""

    def __init__(
        self,
        files: Sequence[Path],
        folder: Path,
        source: Source,
        roles: Roles,
        mapped: Columns,
        reader: Reader | None,
    ) -> None:
        self.file, self.folder, self.source = files[0], folder, source
        self.searched = with_usual_subfolders([folder])
        self.embedded: dict[str, Packed] = {}
        # A column that happens to be called group must not change intervals.
        self._roles, self._mapped = roles, {"group": (), **mapped}
        self._single: set[str] = set()  # Parquet's columns of 32-bit numbers
        read = reader or self._read
        self._rows = [row for file in files for row in read(file, source.problems)]
        if not self._rows:
            raise BadInput(f"{self.file} has no rows that can be read.")
        self.names = [*{name: None for row in self._rows for name in row.fields}]
        self.columns = assign(roles, self._mapped, self.names, self.file)
        if "id" not in {*self.columns, *mapped} and self._index_names_each_row():
            self.columns = {**self.columns, "id": ("index",)}
        self.header: Header | None = getattr(self._rows[0], "header", None)  # of untyped cells
        measured = (self.columns.get(name, ()) for name, role in roles.items() if role.is_measured)
        for column in self._single.difference(*measured):
            for row in self._rows:
                row.fields = {**row.fields, column: as_written(row.fields.get(column))}
        if "index" in self.names and self.columns.get(IMAGE) == (IMAGE,):
            self._rows = with_shared_images(self._rows)
        self._inline = InlineImages(source.study)
        self.entries: list[Entry] = []  # of every subset
        self.chosen: list[Entry] = []  # of those in subsets=
        self._found: set[str] = set()
        self._missing = 0

    def _index_names_each_row(self) -> bool:
        """VLMEvalKit's does. That of data frames which were joined repeats, and is no id."""
        if "index" not in self.names or any("index" in own for own in self.columns.values()):
            return False
        subsets = self.columns.get("subset", ())
        keys = set()
        for row in self._rows:
            with suppress(BadInput):
                keys.add((row.identifier("index"), *(str(row.fields.get(s)) for s in subsets)))
        return len(keys) == len(self._rows)

    def check_that_no_image_is_missed(self, has_folder: bool) -> None:
        """A model would otherwise be scored on questions about pictures that it never saw."""
        cells = (pair for row in self._rows[:_ROWS_SEARCHED] for pair in row.fields.items())
        texts = ((name, str(cell)) for name, cell in cells)
        likely = next((n for n, t in texts if _IMAGE_FILE.search(t[-20:]) or is_inline(t)), None)
        if likely or has_folder:
            raise BadInput(
                f"{self.file} has no column named image. Add columns: {{image: "
                f"{likely or 'ITS_NAME'}}} or, to ask without images, columns: {{image: null}}."
            )

    def join_images(self, column: str, tables: Sequence[Path]) -> None:
        """`column` has an image's id. That image is in one of `tables`, or else a file ID.jpg.
        It may also have a file's name, or an address that ends in one."""
        for row in (row for file in tables for row in self._read_parquet(file)):
            for image in filter(None, map(self.embedded.get, row.items(IMAGE))):
                self.embedded[f"{row.value('id')}.jpg"] = image
        for row in self._rows:
            name = str(row.fields.get(column)).strip().rpartition("/")[2]
            row.fields = {**row.fields, IMAGE: name if _IMAGE_FILE.search(name) else f"{name}.jpg"}
        self.columns = {**self.columns, IMAGE: (IMAGE,)}

    def fill_roles(self, roles_of: Callable[[Row], dict[str, Any]]) -> None:
        """For a layout in which some roles have no column, and follow from other fields."""
        for row in self._rows:
            row.fields = {**row.fields, **(own := roles_of(row))}
            self.columns = {**self.columns, **{role: (role,) for role in own}}

    def shown_columns(self, template: str, provided: Collection[str]) -> dict[str, str]:
        """The column behind each of the template's fields, but for those that the kind provides."""
        hidden, shown = golds(self._roles, self.columns), {}
        special = {IMAGE, *provided, *self.columns.keys() & {"question"}}
        fields = fields_in(template, self.names)
        for name in (name for name in fields if name not in special):
            column = shown[name] = self.columns.get(name, (name,))[0]
            escape = f"To show the braces themselves, write {{{{{name}}}}}."
            if column in hidden:
                raise BadInput(f"The prompt's {{{name}}} would show the model the gold. {escape}")
            if column in self.columns.get(IMAGE, ()):
                raise BadInput(f"The prompt's {{{name}}} is the image's column. Write {{image}}.")
            if column not in self.names:
                fault = unknown("column", name, {*self.names, *special} - hidden)
                raise BadInput(f"{self.file} cannot fill the prompt. {fault} {escape}")
        question = self.columns.get("question")
        if question and "question" not in fields and question[0] not in shown.values():
            raise BadInput(f"The prompt leaves out the question in {self.file}. Add {{question}}.")
        # A hint, a second image or a further answer would otherwise be dropped unseen.
        used = {*shown.values()}.union(*self.columns.values())
        if unused := [name for name in self.names if name not in used]:
            say(
                f"Note: these columns of {self.file} are not used: {first_few(unused, 20)}. To "
                "use a column, name it in columns: or prompt:."
            )
        return shown

    def read_entries(self, shown: dict[str, str], needs_images: bool, split: str = "") -> None:
        """Fills `entries` and `chosen`. A broken row goes to the source's problems. With `split`,
        the whole table is that subset, and has been chosen."""
        subsets: dict[str, str] = {}
        for number, row in enumerate(self._rows, 1):
            with self.source.problems.collect(group="rows"):
                entry = Entry(row.file, row.position, row.fields, self.columns, str(number))
                entry.shown = {name: entry.text_in(column) for name, column in shown.items()}
                for place, column, text in entry.image_cells():
                    entry.numbered_images[place] = self._image(entry, column, text)
                if entry.cell("id"):
                    entry.id = row.identifier(*self.columns["id"])
                subset = split or entry.cell("subset") or ALL
                entry.subset = subsets.setdefault(folded(subset), subset)
                self.entries.append(entry)
        self._inline.finish()
        if not self.entries:
            raise BadInput(f"That leaves no row of {self.file}.")
        if ALL in subsets and len(subsets) > 1:
            first = next(entry for entry in self.entries if entry.subset == subsets[ALL])
            raise first.error("'all' is the name of all subsets together. Rename this subset.")
        available = dict.fromkeys(subsets.values(), ())
        chosen = {split} if split else set(choose_subsets(available, self.source))
        self.chosen = [entry for entry in self.entries if entry.subset in chosen]
        if (bare := [entry for entry in self.chosen if not entry.images]) and needs_images:
            fault = bare[0].error("it has no image, which this kind needs. Fill it in.")
            self.source.problems.add(str(fault))
        elif bare and not split:
            say(
                f"Note: in {bare[0].file}, {count(len(bare), 'row')} of {len(self.chosen):,} will "
                f"be asked without an image (first: {bare[0].position})."
            )

    def distinct_answers(self) -> set[str]:
        return {entry.text_in(self.columns["answer"][0]) for entry in self.entries} - {""}

    def _image(self, entry: Entry, column: str, text: str) -> str:
        """The image's name. With answers made elsewhere, no image need be there."""
        if image := self._inline.store(text, entry):
            return self._keep(image, entry)
        if self.source.answers and {"index", "prediction"} <= entry.fields.keys():
            text = re.split(r"[/\\]", text)[-1]  # VLMEvalKit's paths are another machine's
        name = Row(entry.file, entry.position, {column: text}).file_name(column)
        is_known = self.source.answers or name in self.embedded or name in self._found
        if is_known or find_in(self.searched, name):
            self._found.add(name)
            return name
        self._missing += 1
        try:
            if self._missing <= Problems.SHOWN_PER_GROUP:  # the search for a similar name is slow
                inspect_images([name], self.searched, {}, self.source.study, why := Problems())
                why.raise_if_any()
        except BadInput as error:
            raise entry.error(str(error)) from None
        raise entry.error(f"Image {name} is not in {self.folder}.")

    def _read(self, file: Path, problems: Problems) -> Iterable[Row]:
        if suffix_of(file) in (".json", ".jsonl", ".ndjson"):
            return read_rows_or_keyed(file, problems)
        if file.suffix.casefold() == ".parquet":
            return self._read_parquet(file)
        wanted = header_names(self._roles, self._mapped)
        try:
            return list(read_table(file, wanted, problems))
        except BadInput:
            # If a column is misnamed, a looser search finds the header, and so the nearest name.
            anything = {name for each, role in self._roles.items() for name in (each, *role.others)}
            for loosely in ([anything.union(*wanted)], []):
                try:
                    first = next(read_table(file, loosely, Problems()))
                except (BadInput, StopIteration):
                    continue
                assign(self._roles, self._mapped, list(first.fields), file)
                break
            raise

    def _read_parquet(self, file: Path) -> Iterator[Row]:
        """An embedded image becomes its name, and so does a class that the metadata names."""
        described = read_columns(file)
        self._single.update(map(field_name, described.single_precision))
        embedded = {field_name(name): name for name in described.images + described.image_lists}
        # A list beside the image, as of masks, is shown only if columns: names it.
        has_paths = described.first_of((IMAGE, *COMMON[IMAGE].others))
        usual = [*map(field_name, described.images or (() if has_paths else described.image_lists))]
        if IMAGE not in self._mapped and usual:
            if len(usual) > 1 and not all(re.fullmatch(IMAGE_SERIES, name) for name in usual):
                raise BadInput(
                    f"{file} has several columns of images. List those to show, in order, as in "
                    f"columns: {{image: [{', '.join(usual)}]}}."
                )
            self._mapped[IMAGE] = tuple(sorted(usual, key=lambda name: (len(name), name)))
        rows = list(read_plain_rows(file, set(map(field_name, described.plain))))
        chosen = [name for name in self._mapped.get(IMAGE, ()) if name in embedded]
        images = {
            name: iter(self._embedded_images(file, embedded[name], rows, quiet=name != chosen[0]))
            for name in chosen
        }
        classes = {field_name(name): names for name, names in described.class_names.items()}
        unread = dict.fromkeys(map(field_name, described.image_lists), b"")  # so a note names them
        for row in rows:
            fields = {**row.fields, **unread, **{name: next(each) for name, each in images.items()}}
            for name, names in classes.items():
                if type(index := fields.get(name)) is int:
                    fields[name] = names[index] if 0 <= index < len(names) else None
            yield Row(file, row.position, fields)

    def _embedded_images(
        self, file: Path, column: str, rows: list[Row], quiet: bool
    ) -> list[list[str | None]]:
        """Each row's images by name. A cell may also be empty, or hold only the path of a file."""
        described = read_columns(file)
        other = None if column == described.image() else column
        (images,) = pack_images([file], self.source.study, other, quiet)
        cells: Iterable[Any] = [None] * len(rows)  # the pack alone says enough
        if column in described.image_lists or any(image.fault for image in images):
            cells = (row[column] for batch in read_batches(file, [column], 64) for row in batch)
        remaining = iter(images)
        return [
            [self._embedded_name(row, each, next(remaining)) for each in images_in(cell)]
            for row, cell in zip(rows, cells, strict=True)
        ]

    def _embedded_name(self, row: Row, cell: Any, image: Packed) -> str | None:
        if image.fault and (cell.get("bytes") if isinstance(cell, dict) else cell) is None:
            return cell.get("path") if cell else None
        return self._keep(image, row)

    def _keep(self, image: Packed, row: Row) -> str:
        self.embedded.setdefault(name := image.digest[:_NAME_LENGTH], image.at(row))
        return name

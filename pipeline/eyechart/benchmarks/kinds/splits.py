"""Finds a data set's splits by their files' names, on disk or on the hub, with every shard."""

import glob
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path, PurePath, PurePosixPath
from typing import Annotated

from pydantic import Field

from eyechart.core.console import first_few, say
from eyechart.core.errors import BadInput
from eyechart.core.grouping import grouped
from eyechart.core.settings import Section
from eyechart.inputs.hub import fetch, fetch_data_set
from eyechart.inputs.paths import is_litter, suffix_of, unzipped
from eyechart.inputs.text import read_text
from eyechart.inputs.workbooks import WORKBOOK_SUFFIXES

Files = Sequence[Path]
TAR = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".tar.zst")  # the reader refuses most
PARQUET, JSON, DELIMITED = (".parquet",), (".json", ".jsonl"), (".csv", ".tsv")
TABLES = DELIMITED + JSON + PARQUET

# In a folder, these count only if no other table fits, since they would likely be its copies.
_LAST_TABLES = (*WORKBOOK_SUFFIXES, *(f"{suffix}.gz" for suffix in DELIMITED + JSON))
_WORKBOOKS = (".xlsb", ".xls", ".ods", ".numbers")
_SPELLINGS = {"training": "train", "valid": "val", "validation": "val", "dev": "val"}
_SPLIT = re.compile(
    r"(?:^|[-_. ])(train(?:ing)?|val(?:id(?:ation)?)?|test[-_]?dev|dev|test)"
    r"(?:[-_ ](matched|mismatched|seen|unseen))?$"
)
_SHARD = re.compile(r"(?:^|[-_.])(\d+)(?:-of-(\d+)(?:-[0-9a-f]+)?)?$")


def local_table(path: Path, config: str | None, split: str | None) -> Files:
    """One file, or a folder's shards of the split that is named exactly so."""
    if not path.exists():
        raise BadInput(f"{path} does not exist. In a benchmark's file, paths start at its folder.")
    if path.is_dir():
        depths = ("*", "*/*", "*/*/*") if split else ("*",)
        names = (file.relative_to(path).as_posix() for each in depths for file in path.glob(each))
        return whole_split([path / name for name in _one_table(names, config, split, str(path))])
    if path.suffix.casefold() in _WORKBOOKS:
        raise BadInput(
            f"{path} is a kind of workbook that eyechart does not read. Save it as .xlsx, or the "
            "sheet as CSV in UTF-8, and name that."
        )
    if suffix_of(path) not in (*TABLES, *WORKBOOK_SUFFIXES, ".txt", ".ndjson"):
        known = ", ".join((*TABLES, ".xlsx"))
        raise BadInput(f"{path} is of no known format. Its name must end in {known}.")
    return [path]


def hub_table(name: str, revision: str | None, config: str | None, split: str) -> Files:
    """Only that split is downloaded."""

    def patterns(names: Sequence[str]) -> list[str]:
        return ["README.md", *map(glob.escape, _one_table(names, config, split, name))]

    find = partial(local_table, config=config, split=split)
    return find(fetch(name, "dataset", revision, patterns, find))


class Split(Section):
    """Where a published benchmark keeps one subset."""

    split: str  # the hub's name for it
    configs: tuple[str, ...] = ()  # the hub's folders, whose tables follow each other
    image_config: str | None = None  # a folder beside those, whose table has images by `id`
    files: tuple[str, ...] = ()  # how the names of other tools' files of it begin
    # If its files on the hub are not one split's: patterns, and how many a whole download has.
    paths: dict[str, int] = Field(default_factory=dict)
    # The name of the file to upload, if its answers are hidden.
    submission: Annotated[str, Field(pattern=r"^\w[\w.-]*$")] | None = None

    def tables(self, find: Callable[[str | None, str], Files]) -> Files:
        """`find` gives the files of one config's split."""
        return [file for config in self.configs or (None,) for file in find(config, self.split)]

    def fetch(self, hub: str, revision: str | None) -> Files:
        if self.paths and revision:
            return self.tables_in(fetch_data_set(hub, revision, self.paths))
        return self.tables(partial(hub_table, hub, revision))

    def tables_in(self, folder: Path) -> Files:
        """Those that `paths` names in a copy of the hub's repository, or in its folder data/."""
        patterns = (each for each in map(PurePosixPath, self.paths) if is_a(each, TABLES))
        files = (sorted({*folder.glob(str(each)), *folder.glob(each.name)}) for each in patterns)
        return [file for own in files if own for file in whole_split(own)]

    def likeness(self, name: str, file: Path) -> tuple[bool, bool]:
        stem, starts = _SHARD.sub("", _stem(file)), tuple(map(str.casefold, self.files))
        is_named = stem == name or file.name.casefold().startswith(starts)
        # VLMEvalKit puts the model first. A plain word, such as vision, may be of the model's name.
        is_named |= any(f"_{each}" in file.name for each in self.files if not each.islower())
        is_split = (split_of(file) or stem) == (split_named(self.split) or self.split)
        return is_named or (is_split and file.parent.name in self.configs), is_split


def local_splits(
    path: Path, splits: Mapping[str, Split], chosen: Sequence[str], is_asked: bool
) -> dict[str, Files]:
    """A copy of the hub's folders, a folder with a table for each subset, or one table. Unless
    subsets= asked for one, a lone table is the subset that its name suggests, or the default."""
    if any((path / config).is_dir() for each in splits.values() for config in each.configs):
        return {name: splits[name].tables(partial(local_table, path)) for name in chosen}
    if all((named := {name: splits[name].tables_in(path) for name in chosen}).values()):
        return named
    found: dict[str, list[Path]] = {}
    files = entries_in(path, lambda inner: inner.name == "data") if path.is_dir() else []
    tables = [file for file in files if is_a(file, TABLES)]
    tables = tables or [file for file in files if is_a(file, _LAST_TABLES)]
    tables = tables or [*local_table(path, None, None)]
    is_lone = len(set(map(_series, tables))) == 1
    for file in tables:
        likeness = {name: splits[name].likeness(name, file) for name in (*chosen, *splits)}
        name = max(likeness, key=likeness.__getitem__)
        if is_lone and not is_asked and [*likeness.values()].count(likeness[name]) > 1:
            say(f"Note: {file.name} is read as the subset {name}. If that is wrong, set subsets=.")
        if is_lone or any(likeness[name]):
            found.setdefault(name, []).append(file)
    wanted = chosen if is_asked else [n for n in chosen if n in found] or [*found][:is_lone]
    if lacking := [name for name in wanted or chosen if name not in found]:
        raise BadInput(
            f"{path} has no table of the subset {lacking[0]}. Call that table {lacking[0]}, with "
            "its format's ending" + (f", or set subsets={next(iter(found))}." if found else ".")
        )
    return {
        name: whole_split(sorted(found[name], key=_number)) if path.is_dir() else found[name]
        for name in wanted
    }


class HubCopy(Section):
    """A task's copy on the Hugging Face hub, whose splits are known by any usual spelling."""

    repository: str
    revision: Annotated[str, Field(pattern=r"^[0-9a-f]{40}$")] | None
    folder: str = ""  # within the repository
    subsets: list[str] | None = None  # if it lacks some of the task's
    has_training: bool = True
    caveat: str | None = None  # how it differs from the paper's split
    size: int | None = None  # of its scored split, by which a local copy of it is recognised

    def fetch(self, needed: Sequence[Sequence[str]], optional: Sequence[str]) -> Path:
        """Of each entry in `needed`, only the first split that the copy has is downloaded."""

        def is_complete(snapshot: Path) -> bool:
            own = find_splits(snapshot / self.folder, PARQUET + TAR)
            found = [next((own[s] for s in choices if s in own), []) for choices in needed]
            return all(files and _is_counted(whole_split(files)[0]) for files in found)

        # An optional split goes first, so that a download with all that is needed has it too.
        for wanted in ([optional], needed) if optional else (needed,):
            patterns = partial(self._patterns, wanted)
            snapshot = fetch(self.repository, "dataset", self.revision, patterns, is_complete)
        return snapshot / self.folder

    def _patterns(self, wanted: Sequence[Sequence[str]], names: Sequence[str]) -> list[str]:
        files = (file for file in map(PurePosixPath, names) if file.is_relative_to(self.folder))
        splits = {file: split_of(file) for file in files}
        chosen = {next((s for s in choices if s in splits.values()), "") for choices in wanted}
        return [".gitattributes"] + [  # every repository has that file, and not all a README
            str(file)
            for file, split in splits.items()
            if split in chosen or (split is None and file.suffix in (".txt", ".md"))
        ]


def _is_counted(shard: Path) -> bool:
    """Without nshards.txt, nothing would show that the last shards are still to come."""
    return shard.suffix != ".tar" or shard.with_name("nshards.txt").is_file()


def _one_table(names: Iterable[str], config: str | None, split: str | None, at: str) -> list[str]:
    tables: dict[str, list[str]] = {}
    fitting = set()
    for file in map(PurePosixPath, names):
        if is_a(file, TABLES + _LAST_TABLES) and not any(map(is_litter, file.parents)):
            whole = unzipped(file).stem
            stem = _SHARD.sub("", whole)
            series = str(file.parent / (_SHARD.sub("*", whole) + file.name.removeprefix(whole)))
            is_of_split = split in (None, stem, whole, file.parent.name)
            shards = tables.setdefault(series, [])
            if (is_of_split or stem.endswith(f"-{split}")) and config in (None, *file.parent.parts):
                fitting.add(series)
                shards.append(str(file))
    fitting = {series for series in fitting if is_a(PurePath(series), TABLES)} or fitting
    if len(fitting) == 1:
        return sorted(tables[fitting.pop()], key=lambda name: (len(name), name))
    listed = first_few(sorted(fitting or tables), 20) or "none"
    if fitting:
        choice = "config:" if split else "data: or split:"
        raise BadInput(f"{at} has several tables: {listed}. Choose one with {choice}.")
    wanted = f" of the split {split}" if split else ""
    wanted += f" in a folder {config}" if config else ""
    raise BadInput(f"{at} has no table{wanted}. Its tables: {listed}.")


def split_named(name: str) -> str | None:
    """train, val, testdev or test, and then any qualifier, as in val_matched."""
    if not (match := _SPLIT.search(name.casefold())):
        return None
    split = _SPELLINGS.get(match[1], re.sub("[-_]", "", match[1]))
    return f"{split}_{match[2]}" if match[2] else split


def split_folder(folder: PurePath) -> str | None:
    return split_named(folder.name) if _SPLIT.match(folder.name.casefold()) else None


def holds_splits(folder: PurePath) -> bool:
    """Whether a folder is part of a data set's layout. The hub keeps Parquet files in these two."""
    return folder.name.casefold() in ("data", "plain_text") or bool(split_folder(folder))


def split_of(file: PurePath) -> str | None:
    return split_named(_SHARD.sub("", _stem(file))) or split_folder(file.parent)


def is_a(file: PurePath, suffixes: Collection[str]) -> bool:
    return file.name.casefold().endswith(tuple(suffixes)) and not is_litter(file)


def entries_of(folder: Path) -> list[Path]:
    try:
        return sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    except OSError as error:
        raise BadInput(f"Cannot read {folder}: {error.strerror}.") from None


def entries_in(folder: Path, is_searched: Callable[[Path], bool]) -> list[Path]:
    """What a folder holds, and then what some of the folders in it hold."""
    own = entries_of(folder)
    inner = (path for path in own if is_searched(path) and path.is_dir())
    return own + [entry for path in inner for entry in entries_of(path)]


def file_in(folder: Path, name: str) -> Path | None:
    return next((path for path in entries_of(folder) if path.name.casefold() == name), None)


def find_splits(folder: Path, suffixes: Collection[str]) -> dict[str, list[Path]]:
    """Each split's files, with shards in the order of their numbers."""
    files = (file for file in entries_in(folder, holds_splits) if is_a(file, suffixes))
    splits = grouped((split_of(file.relative_to(folder)), file) for file in files)
    return {split: sorted(own, key=_number) for split, own in splits.items() if split}


def whole_split(files: Files) -> Files:
    """The files, once it is clear that they are one series with no shard missing."""
    first = files[0]
    for file in files[1:]:
        if _series(file) != _series(first) or _number(file) < 0:
            raise BadInput(
                f"Both {first} and {file} look like the same split. "
                "Move one away, or point data= at one file."
            )
    if not first.is_file() or not (shard := _SHARD.search(_stem(first))):
        return files
    numbers = {_number(file) for file in files}
    total = int(shard[2]) if shard[2] else _declared_shards(first.parent)
    if total is None and len(files) == 1:
        return files
    # Numbering starts at 0, except in a series that is complete from 1.
    start = int(0 not in numbers and (total is None or total in numbers))
    expected = range(start, max(numbers) + 1 if total is None else start + total)
    if (missing := next((n for n in expected if n not in numbers), None)) is not None:
        raise BadInput(
            f"{first.parent} has {len(files):,} of the {len(expected):,} shards like {first.name} "
            f"(first missing: number {missing}). Download the rest."
        )
    if len(files) > len(expected):
        raise BadInput(
            f"{first.parent} has {len(files):,} shards like {first.name} where there should be "
            f"{len(expected):,}. Move the others away, or correct nshards.txt."
        )
    return files


def _declared_shards(folder: Path) -> int | None:
    if not (file := file_in(folder, "nshards.txt")):
        return None
    if not (text := read_text(file).strip()).isdecimal():
        raise BadInput(f"{file} must hold the number of shards, and nothing else.")
    return int(text)


def _stem(file: PurePath) -> str:
    return unzipped(file).stem.casefold().removesuffix(".tar")


def _number(file: Path) -> int:
    return int(match[1]) if (match := _SHARD.search(_stem(file))) else -1


def _series(file: Path) -> tuple[Path, str, str]:
    return file.parent, _SHARD.sub(r"\2", _stem(file)), file.suffix.casefold()

"""An artifact is a folder of JSON Lines tables, complete once its manifest exists."""

import shutil
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from eyechart.core.digests import digest, digest_file, digest_of_code
from eyechart.core.errors import EyechartError
from eyechart.core.records import codec
from eyechart.store.files import (
    attempt_name,
    read_record,
    stamp,
    sync_folder,
    write_atomically,
    write_record,
)

Tables = Mapping[str, bytes | Iterable[bytes]]  # a large one comes in pieces
DISTINCT_ROWS = 1024  # that a reader remembers; each may hold pages of reasoning
_KEY_LENGTH = 24
_WORTH_REMEMBERING = 2_000_000  # bytes
_ABANDONED_SECONDS = 86_400


def table_name(table: str, repeat: int) -> str:
    return f"{table}.{repeat}" if repeat else table


def by_repeat(table: str, contents: Iterable[bytes | Iterable[bytes]]) -> Tables:
    """A table for each repeat. The first has the plain name, like that of a run without repeats."""
    return {table_name(table, repeat): content for repeat, content in enumerate(contents)}


def shared_reader(record_type: Any) -> Callable[[bytes, str], Any]:
    """A function from a sample's line and id to its record. Most answers differ only in their ids,
    so those share one record, whose own id is empty."""
    decode = lru_cache(DISTINCT_ROWS)(codec(record_type).validator.validate_json)

    def read(line: bytes, name: str) -> Any:
        row = decode(line.replace(b'"id":' + to_json(name), b'"id":""', 1))
        if row.id and row.id != name:
            raise ValueError(f"{row.id} is stored in the place of {name}")
        return row

    return read


@dataclass(frozen=True)
class Manifest:
    stage: str
    tables: dict[str, str]  # name to digest


@dataclass(frozen=True)
class Artifact:
    folder: Path
    manifest: Manifest
    repeat: int = 0  # whose tables it reads, where each repeat has its own

    @property
    def repeats(self) -> list["Artifact"]:
        """It, as each repeat of its run sees it."""
        last = max(int(name.partition(".")[2] or 0) for name in self.manifest.tables)
        return [self.in_repeat(repeat) for repeat in range(last + 1)]

    def in_repeat(self, repeat: int) -> "Artifact":
        return replace(self, repeat=repeat)

    @property
    def key(self) -> str:
        return self.folder.name

    @property
    def content(self) -> str:
        return digest(self.manifest.tables)

    def file(self, table: str) -> Path:
        own = table_name(table, self.repeat)
        return self.folder / f"{own if own in self.manifest.tables else table}.jsonl"

    def rows(self, table: str, record_type: Any) -> list[Any]:
        return list(self.each(table, record_type))

    def each(self, table: str, record_type: Any) -> Iterator[Any]:
        """Yields one row at a time. Tables with a row per sample all have the samples' order."""
        return map(codec(record_type).validator.validate_json, self.lines(table))

    def by_id(self, table: str, record_type: Any, ids: Iterable[str]) -> dict[str, Any]:
        read = shared_reader(record_type)
        return {name: read(line, name) for name, line in zip(ids, self.lines(table), strict=True)}

    def failures(self, table: str, record_type: Any) -> Iterator[Any]:
        """Every repeat's rows that have an error. No other is decoded: within a text, quotes are
        escaped."""
        lines = (line for each in self.repeats for line in each.lines(table))
        suspects = (line for line in lines if b'"error":' in line)
        return (row for row in map(codec(record_type).validate_json, suspects) if row.error)

    def lines(self, table: str) -> Iterator[bytes]:
        with self.file(table).open("rb", buffering=2**17) as file:
            yield from file


@dataclass(frozen=True)
class Artifacts:
    root: Path

    def find(self, stage: str, key: str) -> Artifact | None:
        """Returns the artifact, unless it is missing or damaged."""
        folder = self.root / stage / key
        manifest: Manifest | None = read_record(folder / "manifest.json", Manifest)
        if manifest is None:
            return None
        for table, expected in manifest.tables.items():
            file = folder / f"{table}.jsonl"
            if not file.is_file() or _digest_table(file) != expected:
                return None
        return Artifact(folder, manifest)

    def open(self, stage: str, key: str) -> Artifact:
        if artifact := self.find(stage, key):
            return artifact
        raise EyechartError(
            f"{self.root / stage / key} is missing or damaged. Repeat the command that made it, "
            "without stages=, to rebuild it; no finished model call is repeated."
        )

    def derive(
        self,
        stage: str,
        recipe: object,
        build: Callable[[], Tables],
        again: bool,
        is_final: Callable[[Artifact], bool] = lambda stored: True,
    ) -> Artifact:
        """Reuse what the same code made from the same recipe: settings and inputs' content."""
        key = digest([stage, digest_of_code(), recipe])[:_KEY_LENGTH]
        if (stored := self.find(stage, key)) and not again and is_final(stored):
            return stored
        return self.put(stage, build(), key)

    def put(self, stage: str, tables: Tables, key: str | None = None) -> Artifact:
        """The default key is made of the content and known only at the end, hence the draft."""
        draft = self.root / stage / f".{attempt_name()}.tmp"
        _remove_abandoned_drafts(draft.parent)
        try:
            for name, data in tables.items():
                write_atomically(draft / name, data)
            digests = {name: digest_file(draft / name) for name in tables}
            key = key or digest([stage, digests])[:_KEY_LENGTH]
            made = Artifact(self.root / stage / key, Manifest(stage, digests))
            if self.find(stage, key) != made:
                made.folder.mkdir(exist_ok=True)
                for name in tables:
                    (draft / name).replace(made.file(name))
                sync_folder(made.folder)
                write_record(made.folder / "manifest.json", made.manifest)
            return made
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def _remove_abandoned_drafts(folder: Path) -> None:
    """A killed writer leaves its draft. A young draft may be another machine's."""
    for draft in folder.glob(".*.tmp"):
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > _ABANDONED_SECONDS:
                shutil.rmtree(draft)


def _digest_table(file: Path) -> str:
    """Remembers the digest of a large table, since stage after stage opens the same artifacts."""
    is_small = (stat := file.stat()).st_size < _WORTH_REMEMBERING
    return digest_file(file) if is_small else _remembered(file, stamp(stat))


@lru_cache(maxsize=1024)
def _remembered(file: Path, stamp: str) -> str:
    return digest_file(file)

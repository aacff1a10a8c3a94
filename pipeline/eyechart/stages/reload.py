"""Load, when a large benchmark's files are all as they were: the stored samples stand."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from eyechart.benchmarks import is_own
from eyechart.benchmarks.base import Benchmark
from eyechart.benchmarks.data import Source
from eyechart.benchmarks.kinds.definition import EXTRA_FILES
from eyechart.core.console import say
from eyechart.core.digests import digest, digest_of_code
from eyechart.core.records import Subset, codec
from eyechart.stages.load import Loaded, load
from eyechart.store.cache import SETTLING_SECONDS, fingerprint

LEAST_ROWS = 50_000  # fewer are read again in a moment
_FILES_PER_ROW = 2
_OF_DATA = (".json", ".jsonl", ".txt", ".tsv", ".csv", ".parquet")  # beside the folder, not in it


@dataclass(frozen=True)
class _Remembered:
    fingerprint: str
    rows: int
    key: str
    image_folders: tuple[Path, ...]
    origins: dict[str, str]
    extras: dict[str, Any]


def load_unless_unchanged(
    benchmark: Benchmark, values: Mapping[str, Any], source: Source
) -> Loaded:
    name, study = benchmark.name, source.study
    if source.answers or not source.data or is_own(values):  # its files may be anywhere
        return load(benchmark, source)
    paths = [str(path.absolute()) if path else None for path in (source.data, source.images)]
    asked = [source.subsets, source.languages, source.limit, "generate" in source.stages]
    asked += [source.sample, source.sample and source.seed]
    key = digest([digest_of_code(), name, values, paths, asked, source.has_translator])
    memo, started = study.memo(f"load-{key[:24]}"), time.time() - SETTLING_SECONDS

    def state(folders: tuple[Path, ...], rows: int) -> str | None:
        roots = [*_inputs(source, values), *folders]
        return fingerprint(roots, study.root, _FILES_PER_ROW * rows, started)

    if stored := memo.read().get("load"):
        last: _Remembered = codec(_Remembered).validate_python(stored)
        is_same = state(last.image_folders, last.rows) == last.fingerprint
        if is_same and (artifact := study.artifacts.find("load", last.key)):
            say(f"{name}: its files have not changed")
            subsets = tuple(subset.name for subset in artifact.each("subsets", Subset))
            return Loaded(artifact, subsets, last.image_folders, last.origins, last.extras, [])

    loaded = load(benchmark, source)
    tables = loaded.artifact.manifest.tables.keys() & {"samples", "training"}
    rows = sum(1 for table in tables for _ in loaded.artifact.lines(table))
    is_worth_it = rows >= LEAST_ROWS and not loaded.untranslated
    if is_worth_it and (now := state(loaded.image_folders, rows)):
        made = (loaded.artifact.key, loaded.image_folders, loaded.origins, loaded.extras)
        memo.add(
            {"load": codec(_Remembered).dump_python(_Remembered(now, rows, *made), mode="json")}
        )
    return loaded


def _inputs(source: Source, values: Mapping[str, Any]) -> Iterator[Path]:
    """All that a reader may look at."""
    assert source.data is not None
    folder = source.data if source.data.is_dir() else source.data.absolute().parent
    yield folder
    yield from (file for file in folder.absolute().parent.glob("*.*") if file.suffix in _OF_DATA)
    yield from (source.study.root / "questions", source.study.images)
    yield from filter(None, [source.images])
    yield from (Path(str(values[key])).expanduser() for key in EXTRA_FILES if values.get(key))

"""Load: a benchmark's files become samples, and their images are checked and digested."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

from eyechart.benchmarks.base import AnySample, Benchmark
from eyechart.benchmarks.data import Data, Source, Untranslated, by_subset
from eyechart.core.console import count, first_few, say
from eyechart.core.digests import digest_bytes
from eyechart.core.errors import BadInput, Problems
from eyechart.core.grouping import grouped
from eyechart.core.records import Caveat, ImageFile, Stage, Subset, to_json_lines
from eyechart.core.settings import Settings
from eyechart.inputs.image_files import inspect_images, with_usual_subfolders
from eyechart.metrics.estimates import Samples, draw, random_order
from eyechart.store.artifacts import Artifact, Tables
from eyechart.store.study import Study

_SUBSETS_NAMED = 14


@dataclass(frozen=True)
class Loaded:
    artifact: Artifact
    subsets: tuple[str, ...]
    image_folders: tuple[Path, ...]
    origins: dict[str, str]
    extras: dict[str, Any]
    untranslated: list[Untranslated]  # if any, the artifact is of no use until they are translated


def source_of(settings: Settings, stages: Collection[Stage]) -> Source:
    return Source(
        settings.data,
        settings.images,
        settings.subsets,
        Study(settings.out),
        Problems(),
        settings.languages,
        settings.answers,
        has_translator=bool(settings.translator.model),
        stages=stages,
        limit=settings.limit,
        sample=settings.sample,
        seed=settings.seed,
    )


def load(benchmark: Benchmark, source: Source) -> Loaded:
    """No image is read if the answers were made elsewhere."""
    _check_paths(source)
    limit = source.limit
    data: Data[Any, Any] = Data([])
    with source.problems.collect():
        data = benchmark.load(source)
    if not data.samples:
        source.problems.raise_if_any()
        raise BadInput(f"{source.data} holds no samples of {benchmark.name}.")

    groups = by_subset(data.samples)
    samples: list[AnySample] = []
    subsets, lines = [], []
    first_of_all = _first_units(data.samples, limit) if data.limits_as_one else None
    for name, whole in groups.items():
        shown = first_of_all or _first_units(whole, limit)
        if not (kept := [sample for sample in whole if sample.unit in shown]):
            continue
        own = data.subset_caveats.get(name, ())
        reasons = [*benchmark.caveats(name, len(whole)), *own, *data.caveats]
        caveats = [Caveat("protocol", c) if isinstance(c, str) else c for c in reasons]
        if len(kept) < len(whole):
            why = f"limit={limit} keeps {len(kept):,} of {len(whole):,} samples"
            caveats.insert(0, Caveat("limited", f"{why} in a subset" if len(groups) > 1 else why))
        if source.sample:
            kept = _draw(benchmark, whole, source.sample, source.seed)
        lines.append(to_json_lines(kept, benchmark.sample_type))
        subset = Subset(name, len(kept), _digest(kept, lines[-1]), tuple(caveats))
        subsets.append(_as_drawn(subset, whole, source.seed) if source.sample else subset)
        samples += kept

    untranslated = [] if source.answers else _untranslated(samples, data, source)
    folders = with_usual_subfolders([source.images] if source.images else data.image_folders)
    if data.embedded:  # images= does not say where a shard is
        folders = tuple(dict.fromkeys([*folders, *data.image_folders]))
    images = _read_images(benchmark, samples, data, folders, source)
    source.problems.raise_if_any()
    if images:
        completed, images = benchmark.with_images(samples, images, folders, source.study)
        if completed is not samples:
            lines = [to_json_lines(completed, benchmark.sample_type)]
    names = tuple(subset.name for subset in subsets)
    every_id = chain((sample.id for sample in data.samples), data.unscored_ids)  # past any limit
    tables = {
        "samples": b"".join(lines),
        "subsets": to_json_lines(subsets, Subset),
        "images": to_json_lines(images, ImageFile),
        "ids": to_json_lines(every_id, str),
    }
    if data.training:
        tables["training"] = to_json_lines(data.training, benchmark.sample_type)
    pictured = len({image for sample in samples for image in sample.images})
    say(
        f"{benchmark.name}: {count(len(samples), 'sample')}"
        + (f" on {count(pictured, 'image')}" if pictured else "")
        + f" ({first_few(names, _SUBSETS_NAMED)})"
        + (f", and {len(data.training):,} to fit on" if data.training else "")
    )
    artifact = source.study.artifacts.put("load", tables)
    return Loaded(artifact, names, folders, dict(data.origins), dict(data.extras), untranslated)


def drawn_tables(
    benchmark: Benchmark,
    loaded: Artifact,
    wholes: Mapping[str, Samples],
    sizes: Mapping[str, int],
    seed: int,
) -> Tables:
    """What loading a draw would give, made from the whole data's artifact and its samples."""
    subsets, lines = [], []
    for subset in loaded.each("subsets", Subset):
        kept = _draw(benchmark, wholes[subset.name], sizes[subset.name], seed)
        lines.append(to_json_lines(kept, benchmark.sample_type))
        own = replace(subset, samples=len(kept), digest=_digest(kept, lines[-1]))
        subsets.append(_as_drawn(own, wholes[subset.name], seed))
    same = {name: loaded.file(name).read_bytes() for name in loaded.manifest.tables}
    return same | {"samples": b"".join(lines), "subsets": to_json_lines(subsets, Subset)}


def _draw(benchmark: Benchmark, whole: Samples, size: int, seed: int) -> list[AnySample]:
    if benchmark.has_official_files and all(sample.gold is None for sample in whole):
        raise BadInput(
            f"{benchmark.name}'s {whole[0].subset} split has no labels to estimate a score from, "
            "and a submission needs every sample. Run it whole, or choose another with subsets=."
        )
    parts = grouped((benchmark.part_of(sample), sample) for sample in whole).values()
    drawn = {s.id: s for own in parts for s in draw(own, random_order(own, seed), size)}
    return [drawn[sample.id] for sample in whole if sample.id in drawn]


def _as_drawn(subset: Subset, whole: Samples, seed: int) -> Subset:
    return replace(subset, left_out=len(whole) - subset.samples, seed=seed)


def _check_paths(source: Source) -> None:
    if not source.answers and source.images and not source.images.is_dir():
        source.problems.add(f"images={source.images} is not a folder.")
    if source.data and not source.data.exists():
        source.problems.add(
            f"data={source.data} does not exist. "
            "(To rescore a study without its data, use stages=[parse,score,report].)"
        )
        source.problems.raise_if_any()


def _untranslated(
    samples: Sequence[AnySample], data: Data[Any, Any], source: Source
) -> list[Untranslated]:
    lacking = [sample for sample in samples if sample.id in data.untranslated]
    by_language = grouped((data.untranslated[sample.id].language, sample) for sample in lacking)
    for language, members in () if source.has_translator else by_language.items():
        origin = data.origins.get(members[0].subset, "the data")
        source.problems.add(
            f"{origin} lacks {count(len(members), 'question')} in {language} (first: "
            f"{members[0].id}). Add them, or have them translated: translator.model=CHECKPOINT, "
            "with translator.url for a server."
        )
    return [data.untranslated[sample.id] for sample in lacking]


def _first_units(samples: Sequence[AnySample], limit: int | None) -> set[str]:
    return set(list(dict.fromkeys(sample.unit for sample in samples))[:limit])


def _digest(samples: Sequence[AnySample], lines: bytes) -> str:
    """The same for the same questions and labels, in any order and any file format."""
    by_id = zip((sample.id for sample in samples), lines.splitlines(keepends=True), strict=True)
    return digest_bytes(b"".join(line for _, line in sorted(by_id)))


def _read_images(
    benchmark: Benchmark,
    samples: Sequence[AnySample],
    data: Data[Any, Any],
    folders: Sequence[Path],
    source: Source,
) -> list[ImageFile]:
    names = {image for sample in (*samples, *data.training) for image in sample.images}
    names.update(data.example_images)
    if source.answers or not names or (source.images and not source.images.is_dir()):
        return []
    if not (folders or data.embedded):
        message = f"Found no images for {benchmark.name} in {source.data}. Set images=FOLDER."
        if "generate" in source.stages:
            source.problems.add(message)
        else:
            say(f"Warning: {message}")
        return []
    images = inspect_images(names, folders, data.embedded, source.study, source.problems)
    for image in images:
        actual = (image.width, image.height)
        if (annotated := data.sizes.get(image.name, actual)) != actual:
            is_turned = annotated == actual[::-1]
            source.problems.add(
                f"Image {image.name} is {actual[0]} x {actual[1]}, but its annotations are for "
                f"{annotated[0]} x {annotated[1]}, so its boxes would be off. Use the original file"
                + (" (EXIF rotation is not applied)." if is_turned else "."),
                "size",
            )
    return images

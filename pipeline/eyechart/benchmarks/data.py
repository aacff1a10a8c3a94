"""What a benchmark is asked to load, and what it gives back."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic

from eyechart.core.boxes import Size
from eyechart.core.errors import BadInput, Problems, unknown
from eyechart.core.grouping import grouped
from eyechart.core.records import Caveat, Gold, Query, Sample, Stage
from eyechart.inputs.image_files import Packed
from eyechart.store.study import Study


@dataclass(frozen=True)
class Source:
    """What the user asked to load. A loader adds broken rows to `problems`, and reads on."""

    data: Path | None
    images: Path | None
    subsets: tuple[str, ...] | None
    study: Study
    problems: Problems
    languages: tuple[str, ...] | None = None
    answers: Path | None = None
    has_translator: bool = False
    stages: Collection[Stage] = ()
    limit: int | None = None  # the load stage applies it to the samples
    sample: int | None = None  # and this, with its seed
    seed: int = 0


@dataclass(frozen=True)
class Untranslated:
    """A question that exists only in English so far, and the row that its translation will get."""

    language: str  # its name
    file: Path
    english: str
    row: Mapping[str, object]
    text_field: str


@dataclass(frozen=True)
class Data(Generic[Query, Gold]):
    samples: Sequence[Sample[Query, Gold]]  # ids are BENCHMARK/SUBSET/ID
    image_folders: Sequence[Path] = ()
    embedded: Mapping[str, Packed] = field(default_factory=dict)  # by name; see `embedded_image`
    origins: Mapping[str, str] = field(default_factory=dict)  # subset to file name
    sizes: Mapping[str, Size] = field(default_factory=dict)  # of images, as annotated
    example_images: Sequence[str] = ()  # shown in prompts, beside the samples' own
    # Why no subset compares with published figures. A text is a caveat about the protocol.
    caveats: Sequence[Caveat | str] = ()
    limits_as_one: bool = False  # limit= counts images over all subsets, not in each
    untranslated: Mapping[str, Untranslated] = field(default_factory=dict)  # by sample id
    # What later stages need of the data beside its samples. It becomes the setting `from_data`.
    extras: Mapping[str, Any] = field(default_factory=dict)
    subset_caveats: Mapping[str, Sequence[str]] = field(default_factory=dict)
    training: Sequence[Sample[Query, Gold]] = ()  # fitted on, and never scored
    unscored_ids: Sequence[str] = ()  # of rows without a label, which a file may answer too


def choose_subsets(available: Mapping[str, Collection[str]], source: Source) -> list[str]:
    """`available` gives each subset in the data with the other names that select it."""
    if source.subsets is None:
        return list(available)
    chosen = set()
    for wanted in source.subsets:
        folded = wanted.casefold()
        matches = [name for name in available if name.casefold() == folded] or [
            name for name, aliases in available.items() if folded == "all" or folded in aliases
        ]
        if not matches:
            place = source.data or "the data"
            raise BadInput(f"{place}: {unknown('subset', wanted, available)}")
        chosen.update(matches)
    return [name for name in available if name in chosen]


def within(root: Path, name: str) -> Path:
    """The data set's folder, if `root` has one for each."""
    folders = sorted(root.glob("*/")) if root.is_dir() else []
    spellings = (name, name.replace("_", "-"))  # mm_vet's archive unpacks to mm-vet
    return next((folder for folder in folders if folder.name.casefold() in spellings), root)


def existing_folders(bases: Iterable[Path], patterns: Sequence[str]) -> list[Path]:
    found = (path for base in bases for pattern in patterns for path in sorted(base.glob(pattern)))
    return list(dict.fromkeys(path.absolute() for path in found if path.is_dir()))


def by_subset(samples: Iterable[Sample[Query, Gold]]) -> dict[str, list[Sample[Query, Gold]]]:
    return grouped((sample.subset, sample) for sample in samples)


def size_caveats(size: int, published: Collection[int]) -> list[str]:
    if size in published:
        return []
    sizes = " or ".join(f"{number:,}" for number in published)
    return [f"the data has {size:,} samples where the published split has {sizes}"]

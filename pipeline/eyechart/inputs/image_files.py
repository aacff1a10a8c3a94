"""Finds and checks every image of a run before a model loads."""

import os
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from eyechart.core.console import count, say
from eyechart.core.digests import digest_bytes
from eyechart.core.errors import BadInput, Problems
from eyechart.core.images import IMAGE_TYPES, REMARKS, Checked, check_image, read_image_bytes
from eyechart.core.records import ImageFile, Slice
from eyechart.inputs.paths import file_at, leads_outside
from eyechart.inputs.rows import Row
from eyechart.store.study import Study

SCENE_SUBFOLDERS = ("VG_100K*", "flickr", "nyu")  # Visual Genome's and SpatialSense's
_SUBFOLDERS = ("train2014", "val2014", "flickr30k[-_]images", "images", "val", "test")
THREADS = 8
_AT_ONCE = 2048
_BATCH = 16  # files that a thread takes together, as each handover costs time


class Packed(NamedTuple):
    """A checked image within a larger file. Studies cache these fields in this order."""

    file: str
    digest: str
    width: int
    height: int
    offset: int
    size: int
    remark: str = ""
    fault: str = ""  # why the image cannot be used
    place: str = ""  # its file and row, if there is a remark or a fault to tell

    def at(self, row: Row) -> "Packed":
        is_told = self.remark or self.fault
        return self._replace(place=f"{row.file}, {row.position}") if is_told else self

    def named(self, name: str) -> ImageFile:
        within = Slice(self.file, self.offset, self.size)
        return ImageFile(name, self.digest, self.width, self.height, within)


def check_packed(file: str, data: bytes, content: str, offset: int) -> Packed:
    try:
        found = check_image(data, content)
    except BadInput as error:
        fault = str(error) if data else "it holds no bytes"
        return Packed(file, content, 0, 0, offset, len(data), fault=fault)
    return Packed(file, found.digest, found.width, found.height, offset, len(data), found.remark)


def with_usual_subfolders(folders: Sequence[Path]) -> tuple[Path, ...]:
    """Archives unpack into folders of their own, and some are split by subset."""
    found, level = list(folders), folders
    names = (*_SUBFOLDERS, *SCENE_SUBFOLDERS, "hallusion_bench")
    for _ in range(2):
        level = [sub for top in level for name in names for sub in top.glob(f"{name}/")]
        found += level
    return tuple(dict.fromkeys(found))


def find_in(folders: Sequence[Path], name: str) -> Path | None:
    """A/B may also be at A/images/B. Whichever reader gave the name, it stays within a folder."""
    if leads_outside(name):
        return None
    parent, _, last = name.rpartition("/")
    for spelling in (name, f"{parent}/images/{last}") if parent else (name,):
        for folder in folders:
            if path := file_at(folder, spelling):
                return path
    return None


def inspect_images(
    names: Iterable[str],
    folders: Sequence[Path],
    embedded: Mapping[str, Packed],
    study: Study,
    problems: Problems,
) -> list[ImageFile]:
    """Hashes every file on every run, and remembers only the proof that its bytes decode.
    `embedded` has the images of a data file, which are checked already."""
    wanted = set(names)
    held = {name: image for name, image in embedded.items() if name in wanted}
    for image in (image for image in held.values() if image.fault):
        problems.add(f"{image.place}: cannot use the image: {image.fault}. Replace it.", "embedded")
    memo = study.memo("checked-images-2")
    known = memo.read()
    fresh: dict[str, list[object]] = {}
    remarks: list[tuple[str, str]] = []
    listing = cache(_by_loose_name)

    def explain_absence(name: str) -> str:
        if leads_outside(name):
            return f"Image {name!r} leads outside the image folder. Make it relative to images=."
        for path in (folder / name for folder in folders):
            if os.path.islink(path):  # noqa: PTH114 - Path's raises on a long name
                return f"Image {path} is a link that leads to no file. Repair it."
            if other := listing(path.parent).get(_loose(path.name)):
                return f"Image {name} is not in {path.parent}, but {other} is. Rename one."
        places = " or ".join(str(folder) for folder in folders) or "the data file"
        return f"Image {name} is not in {places}. Add it, or set images=."

    def check_file(path: Path) -> Checked:
        content = digest_bytes(data := read_image_bytes(path))
        if stored := known.get(content):
            return Checked(stored[0] or content, *stored[1:])
        image = check_image(data, content)
        fresh[content] = ["" if image.digest == content else image.digest, *image[1:]]
        return image

    def inspect(name: str) -> ImageFile | None:
        if not (path := find_in(folders, name)):
            problems.add(explain_absence(name), "missing")
            return None
        try:
            image = check_file(path)
        except BadInput as error:
            problems.add(f"Cannot use image {path}: {error}. Replace it.", "unreadable")
            return None
        if image.remark:
            remarks.append((name, image.remark))
        return ImageFile(name, image.digest, image.width, image.height)

    def inspect_batch(start: int) -> list[ImageFile | None]:
        return [*map(inspect, ordered[start : start + _BATCH])]

    ordered = sorted(wanted - held.keys())
    with ThreadPoolExecutor(THREADS) as pool:
        # In pieces, since map() would hold a future for each of a million files.
        pieces = (range(at, at + _AT_ONCE, _BATCH) for at in range(0, len(ordered), _AT_ONCE))
        batches = (batch for starts in pieces for batch in pool.map(inspect_batch, starts))
        checked = (image for batch in batches for image in batch)
        progress = tqdm(checked, "Checking images", len(ordered), unit="image", delay=2)
        images = [image for image in progress if image]
    memo.add(fresh)
    # Where a model sees another picture than a viewer shows.
    remarks = sorted(remarks) + [(each.place, each.remark) for each in held.values() if each.remark]
    for kind, text in REMARKS.items():
        if places := [place for place, remark in remarks if remark == kind]:
            say(f"Note: {count(len(places), 'image')} {text} (first: {places[0]}).")
    return images + [held[name].named(name) for name in sorted(held) if not held[name].fault]


def _by_loose_name(folder: Path) -> dict[str, str]:
    try:
        images = (path for path in folder.iterdir() if path.suffix[1:].casefold() in IMAGE_TYPES)
        return {_loose(path.name): path.name for path in images}
    except (OSError, ValueError):
        return {}


def _loose(name: str) -> str:
    """Windows and macOS ignore letter case, and hide suffixes."""
    return unicodedata.normalize("NFC", name.rpartition(".")[0] or name).casefold()

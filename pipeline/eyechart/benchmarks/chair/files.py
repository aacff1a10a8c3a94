"""CHAIR's files: COCO's annotations, the word lists, and the list of images."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from eyechart.benchmarks.captioning.describing import ID_COLUMNS, image_id, read_results
from eyechart.benchmarks.chair.mentions import RULES, Vocabulary
from eyechart.benchmarks.data import Data, Source, choose_subsets, existing_folders, within
from eyechart.benchmarks.grounding.annotations import annotations_by_image, read_coco
from eyechart.benchmarks.joins import index_by
from eyechart.core.console import count
from eyechart.core.digests import digest, short
from eyechart.core.errors import BadInput, Problems
from eyechart.core.package_data import table_beside
from eyechart.core.records import Sample, SampleId
from eyechart.inputs.answer_files import answer_files
from eyechart.inputs.download import download
from eyechart.inputs.rows import Row, read_document
from eyechart.inputs.text import read_text

Gold = dict[str, tuple[str, ...]]  # an image's objects, by the rule that read its captions

TABLE = table_beside(__file__)
_REMEDY = (
    "data= at a folder into which you unpacked annotations/annotations_trainval2014.zip and, for "
    "a model's run, zips/val2014.zip. Both are at http://images.cocodataset.org/"
)


def load_chair(benchmark: str, source: Source, image_list: Path | None) -> Data[str, Gold]:
    choose_subsets({"all": ()}, source)
    if not (source.data and source.data.is_dir()):
        raise BadInput(f"{benchmark} needs a folder with COCO's files. Point {_REMEDY}")
    roots = [within(source.data, "chair"), within(source.data, "coco"), source.data]
    folders = [*roots, *existing_folders(roots, ["annotations"])]
    vocabulary = read_vocabulary(folders)
    origin = image_list or source.answers or _pinned(folders, "greedy.jsonl")
    ids = list(dict.fromkeys(_image_ids(benchmark, origin, bool(image_list), source.problems)))
    if not ids:
        raise BadInput(f"{origin} names no image. Give each row an image_id.")
    found: dict[str, tuple[str, Gold]] = {}
    for split in ("val2014", "train2014"):  # the second is large, and seldom needed
        files = [_find(folders, f"{kind}_{split}.json") for kind in ("instances", "captions")]
        if files[0] and files[1] and (wanted := set(ids) - found.keys()):
            found |= _read_golds(files[0], files[1], wanted, vocabulary, source.problems)
    if lacking := [key for key in ids if key not in found]:
        raise BadInput(
            f"{source.data} has no annotations for {count(len(lacking), 'image', of=len(ids))} in "
            f"{origin} (first: {lacking[0]:.60}). Correct the ids, or point {_REMEDY}"
        )
    samples = [
        Sample(str(SampleId(benchmark, "all", key)), "all", found[key][0], "", found[key][1])
        for key in ids
    ]
    extras, caveats = vocabulary.model_dump(), []
    if short(digest(sorted(ids))) != TABLE["usual_images"]:
        caveats.append("the images are not the usual 500")
    if short(digest(extras)) != TABLE["usual_vocabulary"]:
        caveats.append("the word lists are not the authors'")
    images = existing_folders(roots, ("*2014", "images", "../*2014"))
    data = Data(samples, images, origins={"all": origin.name}, caveats=caveats, extras=extras)
    if image_list and source.answers:  # which may cover more images than the list
        others = set(_image_ids(benchmark, source.answers, False, Problems())) - set(ids)
        return replace(data, unscored_ids=[f"{benchmark}/all/{key}" for key in sorted(others)])
    return data


def _find(folders: Sequence[Path], name: str) -> Path | None:
    return next((folder / name for folder in folders if (folder / name).is_file()), None)


def _pinned(folders: Sequence[Path], name: str) -> Path:
    return _find(folders, name) or download(*TABLE["pinned"][name].values())


def read_vocabulary(folders: Sequence[Path]) -> Vocabulary:
    """Names are not stripped, so "cheesecake", which follows two spaces, never matches."""
    lines = read_text(file := _pinned(folders, "synonyms.txt")).split("\n")
    if not (groups := [line.strip().split(", ") for line in lines if line.strip()]):
        raise BadInput(f"{file} is empty. Download it again.")
    lists = _read_pair_lists(folders)
    pairs = {pair: pair for pair in lists["compounds"]}
    for name, qualifiers in TABLE["qualifiers"].items():
        pairs |= {f"{first} {noun}": noun for first in qualifiers for noun in lists[name]}
    objects = {name: group[0] for group in groups for name in group}
    return Vocabulary(objects=objects, pairs=pairs | TABLE["other_pairs"])


def _read_pair_lists(folders: Sequence[Path]) -> dict[str, list[str]]:
    """The authors' code is searched for its lists, and never run."""
    if file := _find(folders, "word_pairs.json"):
        row = read_document(file)
        return {name: list(map(str, row.items(name))) for name in TABLE["pair_lists"]}
    lists = dict(re.findall(r"(\w+_words) = \[(.+)\]", read_text(_pinned(folders, "chair.py"))))
    return {k: re.findall("'(.+?)'", lists.get(own, "")) for k, own in TABLE["pair_lists"].items()}


def _image_ids(benchmark: str, path: Path, is_list: bool, problems: Problems) -> Iterator[str]:
    """Those of answers, an export or a plain list of ids or file names."""
    for file in [path] if is_list else answer_files(path, (".json", ".jsonl")):
        if is_list and "image_id" not in (text := read_text(file)):
            yield from map(image_id, re.findall(r'[^\s,"\[\]]+', text))
            continue
        for row in read_results(file, problems):
            with problems.collect(group=str(file)):
                key = SampleId.parse(str(row.fields.get("id")), ())
                if not key.subset:
                    yield row.identifier(*ID_COLUMNS)
                elif key.benchmark == benchmark:
                    yield key.name


def _read_golds(
    instances: Path, captions: Path, wanted: set[str], vocabulary: Vocabulary, problems: Problems
) -> dict[str, tuple[str, Gold]]:
    """Each image's file name, and the objects that are outlined in it or named in its captions."""
    described = annotations_by_image(read_coco(captions), problems)
    document = read_coco(instances)
    outlined = annotations_by_image(document, problems)
    categories = index_by("id", document.rows("categories"), problems)

    def object_of(annotation: Row) -> str:
        category = categories.get(annotation.identifier("category_id"))
        if not (category and (name := vocabulary.objects.get(category.phrase("name")))):
            raise annotation.error("its category is none of synonyms.txt. Use COCO's annotations.")
        return name

    found = {}
    for image in document.rows("images"):
        if (key := image.identifier("id")) in wanted:
            objects = set(map(object_of, outlined.get(key, ())))
            read = [vocabulary.mentions(row.text("caption")) for row in described.get(key, ())]
            gold = {r: tuple(sorted(objects.union(*(m[r].objects for m in read)))) for r in RULES}
            found[key] = (image.file_name("file_name"), gold)
    return found

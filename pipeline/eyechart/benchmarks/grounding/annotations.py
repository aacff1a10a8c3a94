"""Reads COCO-style annotation files, and checks that annotated boxes lie in their images."""

from collections.abc import Iterable
from pathlib import Path

from eyechart.benchmarks.joins import index_by
from eyechart.core.boxes import Box, Size
from eyechart.core.console import count, say
from eyechart.core.errors import Problems
from eyechart.inputs.rows import Row, read_document, without

XYWH, XYXY = "x, y, width and height", "xmin, ymin, xmax and ymax"
_MOST_STRAYS = 0.1
_SLACK = 0.01  # of the side, plus 2 pixels: real annotations overshoot a little


def read_coco(file: Path) -> Row:
    return read_document(file, without("segmentation"))  # as Python lists, they take gigabytes


def read_mdetr(file: Path, problems: Problems) -> list[tuple[Row, list[Row]]]:
    """In MDETR's files, an entry of `images` is one caption. Each comes with its annotations."""
    document = read_coco(file)
    images = index_by("id", document.rows("images"), problems)
    annotations = annotations_by_image(document, problems)
    return [(image, annotations.get(key, [])) for key, image in images.items()]


def annotations_by_image(document: Row, problems: Problems) -> dict[str, list[Row]]:
    annotations: dict[str, list[Row]] = {}
    for annotation in document.rows("annotations"):
        with problems.collect(group=str(document.file)):
            annotations.setdefault(annotation.identifier("image_id"), []).append(annotation)
    return annotations


def check_boxes(boxes: Iterable[tuple[Row, Box, Size]], order: str, problems: Problems) -> None:
    """Each box comes with its row and its image's size. A few stray boxes are scored as they are,
    as the official scorers do."""
    boxes = list(boxes)
    if boxes and all(max(box) <= 2 for _, box, _ in boxes):
        example = _shown(*boxes[-1])
        problems.add(f"No box reaches past pixel 2; {example}. Give pixels, not fractions.")
    strays = [(row, box, size) for row, box, size in boxes if _is_stray(box, size)]
    summary = f"{count(len(strays), 'box', 'are', of=len(boxes))} inverted or past the image's edge"
    if len(strays) > _MOST_STRAYS * len(boxes):
        problems.add(
            f"{summary}; {_shown(*strays[0])}. This format holds {order}, in pixels: "
            "xywh and xyxy may have been mixed up. Convert the boxes."
        )
    elif strays:
        say(f"Warning: {summary}; {_shown(*strays[0])}.")
        for row, box, size in strays:
            if box[0] > size[0] or box[1] > size[1] or min(box[2:]) < 0:
                fault = f"{_shown(row, box, size)}, wholly outside the image. Correct it."
                problems.add(fault, "outside")


def _is_stray(box: Box, size: Size) -> bool:
    axes = zip(box[:2], box[2:], size, strict=True)
    return any(b < a or min(a, side - b) < -(2 + _SLACK * side) for a, b, side in axes)


def _shown(row: Row, box: Box, size: Size) -> str:
    corners = ", ".join(f"{at:g}" for at in box)
    return f"{row.file}, {row.position} gives corners ({corners}) in {size[0]} x {size[1]}"

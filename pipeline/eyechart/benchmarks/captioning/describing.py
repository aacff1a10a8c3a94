"""What captioning and CHAIR share: one prompt for every image, and COCO's format for answers."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import ClassVar

from pydantic import Field

from eyechart.benchmarks.answer_format import AnswerFormat, Identify, Ids
from eyechart.benchmarks.base import Benchmark, Readings
from eyechart.benchmarks.data import by_subset
from eyechart.benchmarks.joins import ids_across_subsets
from eyechart.benchmarks.kinds.benchmark import Samples, Text
from eyechart.core.errors import Problems
from eyechart.core.records import Output, Picture, Turn
from eyechart.inputs.answer_files import ID_FIELDS, read_answer_rows
from eyechart.inputs.other_tools import AnswerRow
from eyechart.inputs.rows import Row

ID_COLUMNS = ("image_id", *ID_FIELDS)


class Describing(Benchmark):
    has_official_files: ClassVar[bool] = True

    wording: Text = Field(alias="prompt")

    @property
    def template(self) -> str:
        return self.wording

    def prompt(self, query: str, *images: str) -> tuple[Turn, ...]:
        return (Turn("user", (Picture(images[0]), self.wording)),)

    @property
    def official_format(self) -> AnswerFormat:
        def identifier(_: object, ids: Ids) -> Identify:
            return ids_across_subsets(self.name, ids, min(ids), ID_COLUMNS)

        return AnswerFormat(identifier, read=read_results, id_columns=ID_COLUMNS)

    def official_files(
        self, samples: Samples, outputs: Mapping[str, Output], readings: Readings
    ) -> Mapping[str, bytes]:
        files = {}
        for subset, own in by_subset(samples).items():
            rows = [{"image_id": s.key.official, "caption": outputs[s.id].plain_text} for s in own]
            files[f"{subset}.json"] = json.dumps(rows, indent=1).encode() + b"\n"
        return files


def image_id(name: str) -> str:
    """COCO_val2014_000000000042.jpg is image 42."""
    match = re.fullmatch(r"(?i)(?:.*/)?(?:COCO_[a-z]+\d{4}_)?0*(\d{1,30})(?:\.[a-z]+)?", name)
    return match[1] if match else name


def read_results(file: Path, problems: Problems) -> Iterator[Row]:
    """Also reads the input of CHAIR's first script, which has the rows under `imgToEval`."""
    for row in read_answer_rows(file, problems, ID_COLUMNS):
        by_image = row.fields.get("imgtoeval")
        inner = by_image.items() if isinstance(by_image, dict) else ()
        for each in [AnswerRow.of(file, f"image {key}", value) for key, value in inner] or [row]:
            yield each.answered_in("caption")

"""ScreenSpot, v2 and Pro: `kind: points` over the authors' files, or the hub's tables of them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Literal

from eyechart.benchmarks.answer_format import AnswerFormat, comparable
from eyechart.benchmarks.base import AnySample, Readings
from eyechart.benchmarks.data import Data, Source, existing_folders, within
from eyechart.benchmarks.grounding.annotations import XYWH, XYXY, check_boxes
from eyechart.benchmarks.grounding.benchmark import Phrase
from eyechart.benchmarks.kinds.benchmark import RULE, Samples, Texts
from eyechart.benchmarks.kinds.boxes import four_numbers
from eyechart.benchmarks.kinds.cells import Entry
from eyechart.benchmarks.kinds.columns import IMAGE, Role, Roles
from eyechart.benchmarks.kinds.points import Points
from eyechart.benchmarks.kinds.sheet import Sheet
from eyechart.benchmarks.kinds.table import Query
from eyechart.core.boxes import Box, Size, from_xywh
from eyechart.core.console import first_few, say
from eyechart.core.digests import digest_file
from eyechart.core.errors import BadInput, Problems
from eyechart.core.grouping import grouped
from eyechart.core.package_data import table_beside
from eyechart.core.records import ImageFile, Output, Picture, Turn
from eyechart.dialects.coordinates import resized
from eyechart.dialects.dialect import Dialect, PointForm
from eyechart.dialects.points import centre_of
from eyechart.inputs.answer_files import read_answer_rows
from eyechart.inputs.download import download
from eyechart.inputs.hub import fetch_data_set
from eyechart.inputs.other_tools import AnswerRow
from eyechart.inputs.paths import files_of
from eyechart.inputs.rows import Row
from eyechart.metrics.tally import Tally

TABLE = table_beside(__file__)
_RECORDED = "recorded point: "  # begins an imported answer that the authors' script has read
_SCRIPT = "ScreenSpot-Pro"
# Qwen2.5-VL's reply is begun with this. An imported rest closes what it did not open.
_CLICK = (
    '<tool_call>\n{"name": "computer_use", "arguments": {"action": "left_click", "coordinate": ['
)
_CONTINUATION = re.compile(r"[^\[<]*(?:\]|</tool_call>)")


class ScreenSpot(Points):
    roles: ClassVar[Roles] = {**Points.roles, IMAGE: Role(("img_filename", "file_name"), True)}

    files: dict[str, int]  # patterns for the authors' annotations, and how many files fit each
    image_files: dict[str, int] | None = None  # likewise, if the hub has the authors' own layout
    is_by_group: bool = False  # the subsets are Pro's groups, and not the platforms
    box_units: Literal["pixels"] = "pixels"
    computer_use: bool = True  # if not, Qwen2.5-VL is asked and read as in `kind: points`

    def find_files(self, source: Source, split: str | None) -> Sequence[Path]:
        if root := source.data or (Path(self.data).expanduser() if self.data else None):
            root = within(within(root, self.name.replace("_", "-")), self.name)
        elif self.hub and self.image_files:
            images = {} if source.answers and self.is_by_group else self.image_files
            root = fetch_data_set(self.hub, self.revision, self.files | images)
        own = [file for each in self.files if root for file in files_of(root, each, [".json"])]
        return own or super().find_files(replace(source, data=root), split)

    def read_sheet(self, files: Sequence[Path], source: Source, usual: Path | None = None) -> Sheet:
        home = files[0].absolute().parent
        found = existing_folders([home, home.parent], ["screenspot*_im*", "images"])
        folder = source.images or Path(self.images or (*found, home)[0]).expanduser()
        sheet, counts = Sheet(files, folder, source, self.roles, self.mapped, None), Counter[str]()

        def roles(row: Row) -> dict[str, Any]:
            subset = row.phrase("group") if self.is_by_group else _platform(row)
            counts[subset] += 1
            size = row.numbers("img_size", "two") if "img_size" in sheet.names else ()
            own = {"subset": subset, "id": row.fields.get("id", f"{subset}_{counts[subset] - 1}")}
            return own | dict(zip(("image_width", "image_height"), size, strict=False))

        sheet.fill_roles(roles)
        sheet.read_entries(sheet.shown_columns(self.wording, ()) if self.wording else {}, True)
        return sheet

    def query(self, entry: Entry) -> Query:
        """The authors' prompts keep the spaces around an instruction."""
        return replace(super().query(entry), text=entry.verbatim(entry.columns["question"][0]))

    def categories(self, entry: Entry) -> Texts:
        own = [target := entry.phrase("data_type", "ui_type")]
        if self.is_by_group:
            platform = entry.phrase("platform")
            own += [platform, f"{platform}/{target}", entry.phrase("application")]
        return tuple(dict.fromkeys(map(str.casefold, own)))

    def with_samples(self, data: Data[Any, Any], sheet: Sheet) -> Data[Any, Any]:
        data = replace(super().with_samples(data, sheet), sizes={})  # see `with_images`
        rows = {(entry.subset, entry.id): entry for entry in sheet.chosen}
        boxes = ((rows[s.key[1:]], s.gold, s.query.size) for s in data.samples)
        check_boxes(boxes, XYWH if self.box_format == "xywh" else XYXY, sheet.source.problems)
        if self._clicks and not sheet.source.answers:
            return replace(data, extras={**data.extras, "computer_use": self._system_prompt(sheet)})
        return data

    def with_images(self, samples: list[Any], images: list[ImageFile], *_: Any) -> tuple[Any, Any]:
        """Pro's script takes the size from `img_size`, whatever the file's is."""
        sizes = {sample.image: sample.query.size for sample in samples}
        if odd := [each.name for each in images if (each.width, each.height) != sizes[each.name]]:
            say(f"Warning: Scoring by img_size, which is not the size of {first_few(odd)}.")
        return samples, images

    @property
    def _clicks(self) -> bool:
        return self.computer_use and self.dialect == "qwen2_5_vl"

    def _system_prompt(self, sheet: Sheet) -> str:
        """The adapter's is Qwen's text, and so is fetched. None stands in for it, or a command
        would ask everything again once it has a network."""
        name = TABLE["adapter"].rpartition("/")[2]
        beside = (folder / name for folder in sheet.file.absolute().parents[:2])
        own = (file for file in beside if file.is_file() and digest_file(file) == TABLE["digest"])
        try:
            text = (next(own, None) or download(TABLE["adapter"], TABLE["digest"])).read_text(
                "utf-8"
            )
        except BadInput as error:
            raise BadInput(f"Qwen2.5-VL's prompt is missing. {error} {self._way_out}") from None
        return text.partition("<|im_start|>system\n")[2].partition("<|im_end|>")[0]

    @property
    def _way_out(self) -> str:
        return (
            f"For eyechart's own prompt and reader, set benchmark.{self.name}.computer_use=false."
        )

    def _box(self, entry: Entry, size: Size) -> Box:
        """The hub's tables have corners in fractions. Rounding gives the authors' pixels back."""
        if max(given := four_numbers(entry)) < 2:
            a, b, c, d = (round(at * side, 3) for at, side in zip(given, size * 2, strict=True))
            return a, b, c, d
        return from_xywh(*given) if self.box_format == "xywh" else given

    def gold_of(self, entry: Entry, query: Phrase) -> Box:
        return self._box(entry, query.size)

    @property
    def template(self) -> str:
        adapters = f"computer_use({TABLE['digest']:.8}) {{phrase}}"
        return adapters if self.from_data.computer_use and self.pixel_limits else super().template

    def prompt(self, query: Phrase, image: str = "", *_: str) -> tuple[Turn, ...]:
        if not (self.from_data.computer_use and self.pixel_limits):  # only Qwen2.5-VL has limits
            return super().prompt(query, image)
        size = "{}x{}".format(*resized(query.size, *self.pixel_limits))
        system = self.from_data.computer_use.replace("{{screen_width}}x{{screen_height}}", size)
        user = Turn("user", (Picture(image), query.text))
        return Turn("system", (system,)), user, Turn("assistant", (_CLICK,))

    @property
    def official_format(self) -> AnswerFormat:
        form = super().official_format
        return replace(form, read=_read_answers, by_place={**form.by_place, _SCRIPT: _by_content})

    def is_gold(self, sample: AnySample, text: str) -> bool:
        return text == str(sample.gold) or super().is_gold(sample, text)

    def parse(self, query: Phrase, output: Output) -> dict[str, Any]:
        if self._clicks or self.dialect in ("seeclick", "qwen_vl", "qwen2_vl"):
            return self._read_in(self.box_dialect, query, output)  # adapters know no <answer> tags
        return super().parse(query, output)

    def _read_in(self, dialect: Dialect, query: Phrase, output: Output) -> dict[str, Any]:
        if (text := output.text).startswith(_RECORDED):
            return {RULE: centre_of([*map(float, re.findall(r"-?\d+\.\d+", text))], *query.size)}
        if dialect.name == "qwen2_5_vl":
            continues = self.from_data.computer_use or _CONTINUATION.match(text)
            if continues and not text.startswith(_CLICK):  # some servers repeat the beginning
                output = replace(output, text=_CLICK + text)
            if self.computer_use:
                dialect = replace(dialect, point_forms=[PointForm("tool_call", markers=())])
        return super()._read_in(dialect, query, output)

    def tally(self, samples: Samples, readings: Readings) -> Iterator[Tally]:
        is_own = self.dialect in ("qwen2_5_vl", "internvl") and not self._clicks
        own = ("the prompt and the reader are not the official adapter's",) if is_own else ()
        return (replace(each, caveats=own) for each in super().tally(samples, readings))

    def advice_on_unreadable(self, subset: str) -> str:
        if not self._clicks:
            return super().advice_on_unreadable(subset)
        return (
            f"Only a tool call is read, and a server must continue the begun one. {self._way_out}"
        )


def _platform(row: Row) -> str:
    """The names of a file and of an image outrank `data_source`, since phones show shops too."""
    names = [row.file.name, *map(row.fields.get, ("img_filename", "file_name", "data_source"))]
    words = (word for name in names for word in re.split("[^a-z]+", str(name).casefold()))
    if platform := next(filter(None, map(TABLE["platforms"].get, words)), None):
        return str(platform)
    raise row.error("its platform is unknown. Put mobile, desktop or web in the file's name.")


def _read_answers(file: Path, problems: Problems) -> Iterator[Row]:
    """ScreenSpot-Pro's script writes one object. In its `details`, `pred` is the point in pixels,
    as the model's own adapter read it. Nothing says in which frame `raw_response` counts."""
    for whole in read_answer_rows(file, problems):
        if not (is_log := whole.has("details") and whole.has("metrics")):
            yield whole
        for row in whole.rows("details") if is_log else ():
            numbers = () if row.fields.get("pred", ()) is None else row.numbers("pred", "two")
            text = _RECORDED + (", ".join(f"{number:.6f}" for number in numbers) or "none")
            fields = {**row.fields, "pred": text, "prompt": row.value("prompt_to_evaluate")}
            fields |= {"id": None, "label": str(row.four_numbers("bbox"))}
            yield AnswerRow(file, row.position, fields, (), _SCRIPT, "pred")


def _by_content(rows: Sequence[Row], _: Any, samples: Samples) -> Iterator[tuple[str, Row]]:
    """Few versions of the script write ids, so a row goes by its image, instruction and box."""

    def key(image: str, instruction: str, box: str) -> tuple[str, ...]:
        name = re.split(r"[/\\]", image)[-1] if "." in samples[0].image else ""  # or it is embedded
        return name, comparable(instruction), box

    free = grouped((key(s.image, s.query.text, str(s.gold)), s.id) for s in samples)
    for row in rows:
        own = free.get(key(*map(row.text, ("img_path", "prompt", "label"))))
        yield own.pop(0) if own else f"/(another)/{row.file} {row.position}", row
    if sum(map(len, free.values())) == len(samples):
        raise rows[0].error("no row has a sample's image, instruction and box. Check data=.")

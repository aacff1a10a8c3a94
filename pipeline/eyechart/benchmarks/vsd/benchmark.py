"""Visual Spatial Description: a relation, one sentence and three sentences about boxed objects."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Literal

from eyechart.benchmarks.answer_format import AnswerFormat
from eyechart.benchmarks.base import Readings
from eyechart.benchmarks.data import Data, Source, size_caveats
from eyechart.benchmarks.grounding.benchmark import Grounded
from eyechart.benchmarks.rules.wrappers import boxed_or_whole, unwrapped
from eyechart.benchmarks.samples import SampleFields, read_samples
from eyechart.benchmarks.views import Fact, Outline, SampleView, plain_view
from eyechart.benchmarks.vsd import files, records, submission
from eyechart.benchmarks.vsd.prompts import WORDINGS, ask
from eyechart.benchmarks.vsd.records import SENTENCES, Kind, Pair, Question, Reading, VsdSample
from eyechart.benchmarks.vsd.rules import read_relation, read_sentence, read_three
from eyechart.benchmarks.vsd.scores import DEFAULT, RULES, tally_splits
from eyechart.core.boxes import Box, iou
from eyechart.core.console import count, say
from eyechart.core.digests import digest, short
from eyechart.core.errors import BadInput
from eyechart.core.records import ImageFile, Output, Parsed, Stage, Turn
from eyechart.inputs.outlines import outline_images
from eyechart.metrics.spice import warn_without_spice
from eyechart.metrics.tally import Tally
from eyechart.store.study import Study

PUBLISHED = {"val": (2_927, (3_138, 2_931)), "test": (5_855, (6_290, 5_862))}  # rows, and triples
_ON_MISMATCH = (
    "A submission needs task1-2.json and task3.json, with every row and triple of the data. "
    "VSDv1 and VSDv2 differ in their triples: see benchmark.vsd.version."
)


class Vsd(Grounded):
    has_official_files: ClassVar[bool] = True
    sample_type: ClassVar[Any] = VsdSample
    parsed_type: ClassVar[Any] = Parsed[Reading]
    rules: ClassVar[Mapping[str, int]] = dict.fromkeys(RULES, 2)
    parses_by_dialect: ClassVar[bool] = False
    tools: ClassVar[tuple[str, ...]] = ("java", "spice")

    version: files.Version = "auto"
    task3: Literal["three_prompts", "one_prompt"] = "three_prompts"
    draw_boxes: bool = False
    from_data: dict[str, str] = {}  # noqa: RUF012

    @property
    def parser_settings(self) -> dict[str, str]:
        return self.from_data

    @property
    def _kinds(self) -> tuple[Kind, ...]:
        """The kind of question that each task asks."""
        return "relation", "sentence", "three" if self.task3 == "one_prompt" else "diverse"

    @property
    def template(self) -> str:
        """Five prompts would fill a screen, so a digest stands for their words."""
        dialect = self.box_dialect if self.dialect else None
        wordings = [WORDINGS[kind] for kind in self._kinds]
        frame = [dialect.question, dialect.mention, dialect.legend] if dialect else []
        boxes = f"boxes in {dialect.name if dialect else 'pixels'}"
        drawn = ", drawn" if self.draw_boxes else ""
        return f"{{wording {short(digest([wordings, frame]))}, {self.task3}, {boxes}{drawn}}}"

    def check(self, stages: Collection[Stage]) -> None:
        if self.dialect:
            super().check(stages)
        if "score" in stages:
            warn_without_spice(
                "Until then SPICE, z2, z3 and overall are null. The answers are kept, and a "
                "submission needs no SPICE."
            )

    def load(self, source: Source) -> Data[Question, Reading | None]:
        samples: list[VsdSample] = []
        origins, pairing = {}, {}
        kinds = self._kinds_answered_by(source.answers)
        for split, paths in files.find_files(source, self.version).items():
            entries = [files.read_entries(file, source.problems) for file in paths]
            own: list[VsdSample] = []
            for kind in kinds:
                rows = entries[-1 if kind == self._kinds[2] else 0]
                read = partial(_questions, split, kind)
                own += read_samples(self.name, rows, read, source.problems)
            origins[split] = " with ".join(file.name for file in paths)
            if len(paths) > 1:
                pairing["task3_data"] = files.edition_of(paths[1])
            if bare := dict.fromkeys(f"task {s.query.task}" for s in own if s.gold is None):
                tasks = ", ".join(bare)
                say(f"vsd: {split} has no labels for {tasks}: expect a submission, and no score")
            samples += own
        return Data(samples, files.image_folders(source.data), origins=origins, extras=pairing)

    def _kinds_answered_by(self, answers: Path | None) -> tuple[Kind, ...]:
        """One of the challenge's two files may be scored alone."""
        name = answers.name.casefold() if answers else ""
        if name not in (submission.TASKS_1_AND_2, submission.TASK_3):
            return self._kinds
        say(f"vsd: {name} is scored alone. For overall, give answers= a folder with both files.")
        return self._kinds[2:] if name == submission.TASK_3 else self._kinds[:2]

    def with_images(
        self,
        samples: Sequence[VsdSample],
        images: Sequence[ImageFile],
        folders: Sequence[Path],
        study: Study,
    ) -> tuple[list[VsdSample], list[ImageFile]]:
        """The data gives no sizes. An image's boxes all go on one drawing, to be encoded once."""
        sizes = {image.name: (image.width, image.height) for image in images}
        boxes: dict[str, dict[Box, None]] = {name: {} for name in sizes}
        for sample in samples:
            boxes[sample.image] |= dict.fromkeys(thing.box for thing in sample.query.things)
        if astray := [n for n, own in boxes.items() if any(_is_astray(b, sizes[n]) for b in own)]:
            say(
                f"Warning: on {count(len(astray), 'image', of=len(sizes))} a box lies mostly "
                f"outside (first: {astray[0]}). Check that they are the originals, and that boxes "
                "are [ymin, ymax, xmin, xmax]."
            )
        outlines = {name: tuple(own) for name, own in boxes.items() if self.draw_boxes}
        drawn = outline_images(images, outlines, folders, study) if outlines else {}

        def completed(sample: VsdSample) -> VsdSample:
            query = replace(sample.query, size=sizes[name := sample.image])
            if drawn:
                query = replace(query, drawing=drawn[name].name, outlines=outlines[name])
            return replace(sample, query=query)

        return [completed(sample) for sample in samples], list(drawn.values() or images)

    def caveats(self, subset: str, size: int) -> list[str]:
        rows, triples = PUBLISHED[subset]
        task_3 = rows * len(WORDINGS[self._kinds[2]])
        first_two = [rows + number for number in triples]
        is_one_file = size in (task_3, *first_two)
        return [] if is_one_file else size_caveats(size, [each + task_3 for each in first_two])

    def prompt(self, query: Question, image: str = "", *_: str) -> tuple[Turn, ...]:
        is_drawn_as_asked = not query.size or bool(query.drawing) == self.draw_boxes
        if query.kind not in self._kinds or not is_drawn_as_asked:
            raise BadInput("The load stage applies task3 and draw_boxes. Run it with these too.")
        return (Turn("user", ask(query, image, self.box_dialect if self.dialect else None)),)

    def parse(self, query: Question, output: Output) -> dict[str, Reading | None]:
        if self.dialect and query.size:
            self.check_frame(query.size, output)
        if query.kind == "relation":
            names = (query.pairs[0].subject.name, query.pairs[0].object.name)
            return {DEFAULT: read_relation(boxed_or_whole(output), names)}
        read = read_three if query.kind == "three" else read_sentence
        return {DEFAULT: read(unwrapped(output))}

    def tally(self, samples: Sequence[VsdSample], readings: Readings) -> Iterator[Tally]:
        return tally_splits(samples, _by_default(readings))

    def official_files(
        self, samples: Sequence[VsdSample], outputs: Mapping[str, Output], readings: Readings
    ) -> Mapping[str, bytes]:
        return submission.write_files(samples, _by_default(readings))

    @property
    def official_format(self) -> AnswerFormat:
        return AnswerFormat(
            partial(submission.identifier, self.name),
            (".json", ".jsonl", ".zip"),
            lambda file, problems: submission.read_file(file, "three" in self._kinds, problems),
            advice_on_mismatch=lambda subset: _ON_MISMATCH,
        )

    def advice_on_unreadable(self, subset: str) -> str:
        return "They name no relation, or hold no word."

    def describe(self, sample: VsdSample) -> SampleView:
        query = sample.query
        names = "\n".join(f"{pair.subject.name} and {pair.object.name}" for pair in query.pairs)
        question = [Fact("Relation of" if query.task == 1 else "Describe", names)]
        given = [Outline(thing.name, thing.box) for thing in query.things]
        return SampleView(question, plain_view(sample).gold, frame=query.size, given_boxes=given)


def _questions(split: str, kind: Kind, entry: files.Entry) -> list[SampleFields]:
    key, pairs, references = records.row_key(entry.img_id), entry.pairs, entry.references or None

    def asking(part: str, gold: Any, pair: Pair | None = None, wording: int = 0) -> SampleFields:
        question = Question(kind, entry.img_id, (pair,) if pair else pairs, wording)
        return SampleFields(split, f"{key}:{part}", entry.image, question, gold)

    if kind == "relation":
        names = [(pair.subject.name, pair.object.name) for pair in pairs]
        parts = records.pair_keys(names, lambda n: [pairs[n].subject.box, pairs[n].object.box])
        return [asking(part, entry.relations[n], pairs[n]) for n, part in enumerate(parts)]
    if kind == "diverse":
        return [asking(records.diverse_key(n), references, wording=n) for n in range(SENTENCES)]
    return [asking(kind, references)]


def _by_default(readings: Readings) -> records.Readings:
    """All rules count the same readings."""
    return {key: by_rule[DEFAULT] for key, by_rule in readings.items() if by_rule}


def _is_astray(box: Box, size: tuple[int, int]) -> bool:
    left, top, right, bottom = box
    within = (max(left, 0), max(top, 0), min(right, size[0]), min(bottom, size[1]))
    return within != box and iou(within, box) < 0.5

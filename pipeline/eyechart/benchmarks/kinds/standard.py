"""A table with published splits and a `BenchmarkSpec`. Each split is a subset with categories."""

import pkgutil
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from string import ascii_uppercase as LETTERS
from typing import Any, ClassVar, NoReturn, Self

import numpy as np
from pydantic import Field

from eyechart.benchmarks.answer_format import AnswerFormat, holds_question, restates_gold
from eyechart.benchmarks.base import AnySample, Readings
from eyechart.benchmarks.data import Data, Source, by_subset, choose_subsets, size_caveats, within
from eyechart.benchmarks.kinds.benchmark import Samples, Text, Texts
from eyechart.benchmarks.kinds.cells import Entry
from eyechart.benchmarks.kinds.columns import COMMON, IMAGE, Roles, fields_in, images_named
from eyechart.benchmarks.kinds.judging import JudgeStep
from eyechart.benchmarks.kinds.sheet import Sheet
from eyechart.benchmarks.kinds.spec import CAREFUL, BenchmarkSpec, Rule
from eyechart.benchmarks.kinds.splits import Files, Split, hub_table, local_splits, local_table
from eyechart.benchmarks.kinds.table import Query, TableBenchmark
from eyechart.benchmarks.samples import SampleFields, read_samples
from eyechart.benchmarks.standard import PROTOCOLS
from eyechart.benchmarks.views import Fact, ReadingView, SampleView, plain_reading
from eyechart.core.console import count, first_few, say
from eyechart.core.errors import BadInput, Problems, unknown
from eyechart.core.records import Output, Parsed, ParsingInfo, Request, Sample
from eyechart.inputs.other_tools import VLMEVALKIT, AnswerRow
from eyechart.inputs.rows import Row
from eyechart.inputs.text import read_text
from eyechart.metrics.means import mean_of
from eyechart.metrics.tally import Tally


class StandardBenchmark(TableBenchmark):
    sample_type: ClassVar[Any] = Sample[Query, str | Texts | None]
    parsed_type: ClassVar[Any] = Parsed[str | tuple[str | None, ...]]
    roles: ClassVar[Roles] = {IMAGE: COMMON[IMAGE]}
    has_official_files: ClassVar[bool] = True

    module: Text | None = Field(None, alias="protocol")  # by default, the benchmark's name
    splits: dict[str, Split]
    default_splits: Texts = ()  # or else the first
    means: dict[str, Texts] = Field(default_factory=dict)  # of several splits, if all ran
    has_judge: bool = False  # see `read_by`

    @cached_property
    def spec(self) -> BenchmarkSpec:
        if (name := self.module or self.name) not in PROTOCOLS:
            raise BadInput(unknown("protocol", name, PROTOCOLS))
        found: BenchmarkSpec = pkgutil.resolve_name(f"eyechart.benchmarks.standard.{name}:SPEC")
        return found

    @property
    def rules(self) -> Mapping[str, int]:  # type: ignore[override]
        return {name: rule.version for name, rule in self.spec.rules.items()}

    @property
    def needs_second_model(self) -> bool:  # type: ignore[override]
        return not any(rule.read for rule in self.spec.rules.values())

    def load(self, source: Source) -> Data[Any, Any]:
        samples: list[AnySample] = []
        sheets, extras = {}, dict[str, Any]()
        caveats: dict[str, set[str]] = {}
        for name, files in self._files(source).items():
            sheet = sheets[name] = self._sheet(name, files, source)
            extras["id_column"] = "".join(sheet.columns.get("id", ()))
            fields = partial(self._fields, caveats=caveats.setdefault(name, set()))
            samples += read_samples(self.name, sheet.entries, fields, source.problems)
        for known in ({IMAGE, *self.provide(sample.query)} for sample in samples[:1]):
            for name in set(fields_in(self.template, known)) - known:
                raise BadInput(f"In {self.name}'s prompt: {unknown('field', name, known)}")
        if lacking := {name for sheet in sheets.values() for name in self._unshown(sheet)}:
            extras["lacking"] = sorted(lacking)
        if judge := self.spec.judge:
            beside = [sheet.file.parent for sheet in sheets.values()]
            beside += [self._folder(source.data)] if source.data else []
            extras["judge_prompts"] = {
                name: next((read_text(f / name) for f in beside if (f / name).is_file()), "")
                for name in sorted({judge.prompt_for(sample.query) for sample in samples})
            }
        return Data(
            samples,
            [*{sheet.folder: None for sheet in sheets.values()}],
            origins={name: f"{sheet.file.name} ({name})" for name, sheet in sheets.items()},
            extras=extras,
            subset_caveats={name: sorted(own - {""}) for name, own in caveats.items()},
            embedded={name: image for s in sheets.values() for name, image in s.embedded.items()},
        )

    def _folder(self, data: Path) -> Path:
        folder = within(data, self.name)
        # The hub keeps InfographicVQA in a folder beside DocVQA.
        has_own = any((data / c).is_dir() for each in self.splits.values() for c in each.configs)
        if folder == data and not has_own and any(within(data, each) != data for each in PROTOCOLS):
            raise BadInput(f"{data} has other benchmarks' folders, and none called {self.name}.")
        return folder

    def _files(self, source: Source) -> dict[str, Files]:
        chosen = self.default_splits or [*self.splits][:1]
        if source.subsets is not None:
            others = {name: name.split("_") for name in self.splits}
            chosen = choose_subsets(others, source)
        if given := source.data or (self.data and Path(self.data).expanduser()):
            return local_splits(self._folder(given), self.splits, chosen, bool(source.subsets))
        if not self.hub:
            raise BadInput(f"{self.name} does not say where its data is. Give data=.")
        return {name: self.splits[name].fetch(self.hub, self.revision) for name in chosen}

    def _sheet(self, subset: str, files: Files, source: Source) -> Sheet:
        folder = source.images or Path(self.images or files[0].parent).expanduser()
        sheet = Sheet(files, folder, source, self.roles, self.mapped | {"id": ()}, None)
        split, key = self.splits[subset], self.spec.image_id
        if key in sheet.names and IMAGE not in sheet.columns and IMAGE not in self.columns:
            sheet.join_images(key, self._image_tables(split, files[0], source))
        # A file to upload must have the data set's own ids.
        own_ids = "|".join(self.spec.ids or ["index"])
        lacking = _lacking((own_ids,) if split.submission else self.spec.scored_columns, sheet)
        lacking += () if source.answers else self._unshown(sheet)
        if lacking:
            raise BadInput(
                f"{sheet.file} lacks {self.name}'s {count(len(lacking), 'column')} "
                f"{', '.join(lacking).replace('|', ' or ')}. It has {first_few(sheet.names, 20)}."
            )
        if ids := [name for name in (*self.spec.ids, "index") if name in sheet.names]:
            sheet.columns = {**sheet.columns, "id": (ids[0],)}
        is_shown = not source.answers and IMAGE in sheet.columns
        sheet.read_entries({}, is_shown and not self.spec.has_text_rows, subset)
        seen = Counter[str]()
        for entry in sheet.entries if self.spec.repeats_ids else ():
            seen[entry.id] += 1
            if (times := seen[entry.id]) > 1:
                say(f"Note: {self.name} repeats the id {entry.id}. That row is {entry.id}-{times}.")
                entry.id += f"-{times}"
        return sheet

    def _unshown(self, sheet: Sheet) -> list[str]:
        has_images = IMAGE in sheet.columns or IMAGE in self.columns
        return _lacking(self.spec.shown_columns, sheet) + [IMAGE] * (not has_images)

    def _image_tables(self, split: Split, table: Path, source: Source) -> Files:
        if not split.image_config or source.answers or source.images or self.images:
            return []
        if self.hub and not (source.data or self.data):
            return hub_table(self.hub, self.revision, split.image_config, split.split)
        beside = (folder / split.image_config for folder in table.absolute().parents[:2])
        return next((local_table(each, None, split.split) for each in beside if each.is_dir()), [])

    def _fields(self, entry: Entry, caveats: set[str]) -> SampleFields | list[SampleFields]:
        if (item := self.spec.adapt(entry)) is None:
            return []
        caveats.add(item.caveat)
        gold = None if self.splits[entry.subset].submission else item.answer
        if gold is not None and not (gold and all(gold)):
            raise entry.error("it has no answer. Fill it in or, for a hidden split, set subsets=.")
        is_choice = isinstance(gold, str) and len(item.options) > 1
        if is_choice and gold not in [*LETTERS[: len(item.options)], *item.options]:
            raise entry.error(f"the answer '{gold}' is not among its {len(item.options)} options.")
        query = Query(item.question, item.options, item.fields, type=item.type)
        if entry.images and self.spec.places_images:
            query = replace(query, image_numbers=self._keep_named_images(query, entry))
        more = (entry.images[1:], item.group, tuple(filter(None, item.categories)))
        return SampleFields(entry.subset, item.id or entry.id, entry.image, query, gold, *more)

    def _keep_named_images(self, query: Query, entry: Entry) -> tuple[int, ...]:
        """The numbers of those that are left. Another may belong to the row's solution."""
        named, own = images_named(self.prompt_text(query)), entry.numbered_images
        if lacking := named - own.keys():
            say(
                f"Note: {self.name}'s {entry.id} names {count(len(lacking), 'image')} that its row "
                f"lacks (first: <image {min(lacking)}>). It is asked with those marks as text."
            )
        entry.numbered_images = {number: own[number] for number in own if number in named} or own
        return tuple(entry.numbered_images)

    def placeable(self, numbers: Collection[int]) -> Collection[int]:
        return numbers if self.spec.places_images else ()

    def caveats(self, subset: str, size: int) -> list[str]:
        caveats = size_caveats(size, self.sizes[subset]) if subset in self.sizes else []
        is_blind = IMAGE in self.columns and not self.columns[IMAGE]
        return caveats + ["the images are left out"] * is_blind

    def part_of(self, sample: AnySample) -> Texts:
        return sample.categories[:1] if self.spec.is_mean or self.spec.is_count else ()

    @property
    def lacking_columns(self) -> Texts:
        return self.from_data.lacking

    @property
    def official_format(self) -> AnswerFormat:
        """A data set's own prompt need not repeat its question."""
        form = self.table_format

        def holds_query(query: Query, seen: str) -> bool:
            texts = [query.text, *(() if self.lacking_columns else [self.prompt_text(query)])]
            return any(holds_question(text, seen) for text in texts)

        def read(file: Path, problems: Problems) -> Iterator[Row]:
            for row in form.read(file, problems):
                with problems.collect(group=str(file)):
                    yield from self.spec.answers_in(row) if isinstance(row, AnswerRow) else [row]

        placed = {**form.by_place, VLMEVALKIT: _refuse_foreign_numbers}
        return replace(
            form,
            read=read,
            holds_query=holds_query,
            advice_on_mismatch=lambda _: "",
            by_place=placed,
        )

    def provide(self, query: Query) -> dict[str, str]:
        return {"question": query.text, "options": query.lettered_options} | query.fields

    def describe(self, sample: AnySample) -> SampleView:
        parts = [*map(Fact, self.spec.gold_parts, sample.gold or ())]
        return replace(view := super().describe(sample), gold=parts or view.gold)

    def describe_reading(self, sample: AnySample, reading: Any) -> ReadingView:
        repeats = reading if isinstance(reading, tuple) else [reading]
        return plain_reading(["unreadable" if each is None else each for each in repeats])

    def is_gold(self, sample: AnySample, text: str) -> bool:
        """A choice may be given as its letter, its text or its index, and references as a list."""
        trimmed = tuple(each.strip() for each in sample.gold or ())
        if isinstance(gold := sample.gold, str):
            own = zip(LETTERS, sample.query.options, strict=False)
            forms = ((letter, option, str(index)) for index, (letter, option) in enumerate(own))
            if any(gold in each[:2] and text in each for each in forms):
                return True
        elif Entry(Path(), "", {"gold": text}, {}, "").list_in("gold") == trimmed:
            return True
        return restates_gold(sample, text)

    def parse(self, query: Query, output: Output) -> dict[str, str | None]:
        readings = {n: rule.read(output, query) for n, rule in self.spec.rules.items() if rule.read}
        if output.only_reasons:
            return dict.fromkeys(readings)
        judged = self.spec.readers  # what these rules cannot read is the judge's to give
        return {n: found for n, found in readings.items() if found is not None or n not in judged}

    @cached_property
    def judge_prompts(self) -> dict[str, str]:
        judge, found = self.spec.judge, self.from_data.judge_prompts
        return {file: judge.template(file, text) for file, text in found.items() if judge}

    @property
    def second_step(self) -> JudgeStep | None:
        if not (judge := self.spec.judge):
            return None
        return JudgeStep(judge, self.spec.readers, self.parse, lambda: self.judge_prompts)

    @property
    def judge_defaults(self) -> Mapping[str, float]:
        return self.spec.judge.defaults if self.spec.judge else {}

    def asked_again(self, request: Request, attempt: int) -> Request:
        again = self.spec.judge and self.spec.judge.again
        return again(request, attempt) if again else request

    def advice_on_unreadable(self, subset: str) -> str:
        return "Try a stronger judge, or raise judge.max_new_tokens." * self.needs_second_model

    def prepare_second_step(self) -> None:
        _ = self.judge_prompts

    def read_by(self, reader: ParsingInfo) -> Self:
        return self.model_copy(update={"has_judge": reader.judging is not None})

    def tally(self, samples: Samples, readings: Readings) -> Iterator[Tally]:
        spec, judge = self.spec, self.spec.judge
        headline = CAREFUL if judge and not self.has_judge else spec.first_rule
        tallies = {}
        for split, members in by_subset(samples).items():
            if members[0].gold is None:
                nothing = spec.count(split, members, np.ones((len(members), 4)), [], Rule())
                why = "its answers are hidden; upload the file in submissions/"
                yield replace(nothing, rule=headline, headlines=frozenset(), withheld=why)
                continue
            for name in self.rules:
                for tally in spec.tally(split, name, members, readings):
                    if name != headline:
                        tally = replace(tally, headlines=frozenset())
                    if judge and self.has_judge and name in spec.readers:
                        tally = judge.signed(tally, self.from_data.judge_prompts)
                    tallies[tally.subset, name] = replace(tally, rule=name)
        yield from sorted(tallies.values(), key=lambda each: each.subset.split("/"))
        for total, parts in self.means.items():
            for name in self.rules:
                if all((part, name) in tallies for part in parts):
                    yield mean_of(total, [tallies[part, name] for part in parts])

    def official_files(
        self, samples: Samples, outputs: Mapping[str, Output], readings: Readings
    ) -> dict[str, bytes]:
        """Where no judge has given its reading, the careful rule's stands in."""
        files, first = {}, self.spec.first_rule
        for split, members in by_subset(samples).items():
            is_read = all(readings[s.id] for s in members)  # a failed judge leaves no reading
            if (name := self.splits[split].submission) and self.spec.submit and is_read:
                said = [readings[s.id].get(first, readings[s.id].get(CAREFUL)) for s in members]
                guessed = self.spec.rules[first].with_guesses(members, said)
                texts = [outputs[s.id].plain_text for s in members]
                files[name] = self.spec.submit(members, texts, guessed)
        return files


def _refuse_foreign_numbers(rows: Sequence[Row], *_: object) -> NoReturn:
    raise BadInput(
        f"{rows[0].file} has VLMEvalKit's own numbers, which are not this data's ids. "
        "It holds its questions and golds too, so give it as both data= and answers=."
    )


def _lacking(columns: Texts, sheet: Sheet) -> list[str]:
    return [each for each in columns if {*each.split("|")}.isdisjoint(sheet.names)]

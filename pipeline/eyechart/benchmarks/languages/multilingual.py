"""An English benchmark, asked in several languages and read by the rule of the MHR paper."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import Any, ClassVar

from eyechart.benchmarks.answer_format import AnswerFormat, Identify, Ids, holds_question
from eyechart.benchmarks.base import AnySample, Benchmark, Readings
from eyechart.benchmarks.data import Source
from eyechart.benchmarks.languages import language
from eyechart.benchmarks.languages.choice import Languages
from eyechart.benchmarks.languages.questions import (
    CarefulReader,
    Question,
    describe_question,
    read_by_substring,
)
from eyechart.benchmarks.languages.verdicts import read_answer
from eyechart.core.digests import digest, short
from eyechart.core.grouping import grouped
from eyechart.core.records import Output, Parsed, Picture, Sample, SignaturePart, Turn
from eyechart.inputs.rows import Row
from eyechart.metrics.means import mean_of
from eyechart.metrics.tally import Tally
from eyechart.metrics.yes_no import YesNo


class Multilingual(Benchmark):
    """A subclass names the benchmark that it wraps, finds the translations in `load`, and counts
    one language. A subset is named LANGUAGE/SUBSET."""

    sample_type: ClassVar[Any] = Sample[Question, YesNo]
    parsed_type: ClassVar[Any] = Parsed[YesNo]
    rules: ClassVar[Mapping[str, int]] = {"official": 1, "careful": 2}
    wraps: ClassVar[type[Benchmark]]
    template: ClassVar[str]
    adds_suffix: ClassVar[bool] = True  # the language's, after a yes/no question
    describe = staticmethod(describe_question)

    own_languages: dict[str, language.Language] = {}  # from --config-dir  # noqa: RUF012

    @cached_property
    def english(self) -> Benchmark:
        """The wrapped benchmark, with the settings that the two have in common."""
        return self.wraps.model_construct(**{k: v for k, v in self if k in self.wraps.model_fields})

    @cached_property
    def languages(self) -> Languages:
        return Languages({**language.packaged_languages(), **self.own_languages})

    def choose_languages(self, at_hand: Iterable[str], source: Source) -> list[tuple[str, Source]]:
        return list(self.languages.choose(at_hand, source, self.official_format.suffixes))

    def groups_of(self, subset: str) -> set[str]:
        return self.english.groups_of(subset)

    def caveats(self, subset: str, size: int) -> list[str]:
        return self.english.caveats(self.languages.parse_subset(subset)[1], size)

    def prompt(self, query: Question, *images: str) -> tuple[Turn, ...]:
        has_suffix = self.adds_suffix and query.kind != "description"
        suffix = f" {self.languages[query.language].suffix}" if has_suffix else ""
        return (Turn("user", (Picture(images[0]), query.text + suffix)),)

    @property
    def official_format(self) -> AnswerFormat:
        form = self.english.official_format
        return replace(form, identifier=self._answer_ids, holds_query=self.holds_query, by_place={})

    @staticmethod
    def holds_query(query: Question, prompt: str) -> bool:
        """Everyone asks for a description in their own words."""
        return query.kind == "description" or holds_question(query.text, prompt)

    def _answer_ids(self, rows: Sequence[Row], ids: Ids) -> Identify:
        """The English benchmark reads the ids, under a name that ends in the row's language."""
        in_run: dict[str, dict[str, Sequence[str]]] = {}
        for subset, members in ids.items():
            code, name = self.languages.parse_subset(subset)
            in_run.setdefault(code, {})[name] = members
        first = min(in_run)
        default = self.languages.of_file(rows[0].file) or (first if len(in_run) == 1 else None)

        @cache
        def identifier(code: str) -> Identify:
            own = in_run.get(code) or dict.fromkeys(in_run[first], ())  # if outside the run
            english = self.english.model_copy(update={"name": f"{self.name}/{code}"})
            return english.official_format.identifier(rows, own)

        def identify(row: Row) -> str:
            if code := self.languages.of_row(row) or default:
                return identifier(code)(row)
            raise row.error(
                "it is unclear which language this answer is for. Choose one with languages=, or "
                "end the file's name in its code, like answers_de.jsonl."
            )

        return identify

    @property
    def parser_settings(self) -> Mapping[str, str]:
        return self.english.parser_settings

    def parse(self, query: Question, output: Output) -> Mapping[str, Any]:
        answer, code = output.plain_text, query.language
        return {
            "official": read_by_substring(answer, self.languages[code].official),
            "careful": read_answer(query, output, self.reader_of(code)),
        }

    @cached_property
    def reader_of(self) -> Callable[[str], CarefulReader]:
        return cache(lambda code: CarefulReader(self.languages[code]))

    def tally_one(self, samples: list[AnySample], read: Readings, prefix: str) -> Iterable[Tally]:
        """The tallies of one language, whose subsets start with `prefix`."""
        raise NotImplementedError

    def tally(self, samples: Sequence[AnySample], readings: Readings) -> Iterator[Tally]:
        """Each language's tallies, then their unweighted means over each group and over all."""
        by_language = grouped((sample.query.language, sample) for sample in samples)
        alike: dict[tuple[str, str], dict[str, Tally]] = {}
        for code in language.in_order(by_language):
            prefix = f"{code}/"
            for tally in self.tally_one(by_language[code], readings, prefix):
                # A packaged language changes only with the rules' versions, and is not signed.
                if own := self.own_languages.get(code):
                    words = short(digest(own.model_dump(mode="json")))
                    signed = SignaturePart("language", f"{code}={words}")
                    tally = replace(tally, sources=(*tally.sources, signed))
                alike.setdefault((tally.subset.removeprefix(prefix), tally.rule), {})[code] = tally
                yield tally
        for group, in_paper in (*language.PAPER_GROUPS.items(), ("mean", language.PAPER_LANGUAGES)):
            for (name, _), tallies in alike.items():
                codes = [code for code in tallies if group in ("mean", self.languages[code].group)]
                if len(codes) > 1:
                    mean = mean_of(f"{group}/{name}", [tallies[code] for code in codes])
                    if set(codes) != set(in_paper):
                        caveat = f"a mean over {', '.join(codes)}, where the paper's is over"
                        caveats = (*mean.caveats, f"{caveat} {len(in_paper)} languages")
                        mean = replace(mean, caveats=caveats)
                    yield mean

    def official_files(
        self, samples: Sequence[AnySample], outputs: Mapping[str, Output], readings: Readings
    ) -> Mapping[str, bytes]:
        return self.english.official_files(samples, outputs, readings)

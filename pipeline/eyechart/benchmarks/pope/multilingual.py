"""POPE in the languages of the MHR paper (Qu et al., 2024). The translated labels are dirty, so
the gold is the English file's."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from eyechart.benchmarks.base import AnySample, Readings
from eyechart.benchmarks.data import Data, Source, by_subset, size_caveats, within
from eyechart.benchmarks.languages.language import ENGLISH
from eyechart.benchmarks.languages.multilingual import Multilingual
from eyechart.benchmarks.languages.questions import Question
from eyechart.benchmarks.languages.translations import Part, Translations
from eyechart.benchmarks.pope.benchmark import Pope
from eyechart.benchmarks.pope.files import MEANS, by_subset_of_file, choose_splits
from eyechart.benchmarks.totals import tally_with_totals
from eyechart.core.console import say
from eyechart.core.errors import BadInput
from eyechart.core.grouping import grouped
from eyechart.inputs.paths import is_litter
from eyechart.inputs.rows import read_rows
from eyechart.metrics.tally import Tally
from eyechart.metrics.yes_no import YesNo, tally_yes_no

_COUNTING = {
    "official": partial(tally_yes_no, skips_unreadable=True),
    "careful": partial(tally_yes_no, headlines=()),
}
_HOW_TO_GET = (
    "The translated questions are in github.com/ssmisya/MHR: point data= at its "
    "mhr/vcd/experiments/data/POPE, and images= at COCO's val2014."
)


class MultilingualPope(Multilingual):
    wraps = Pope
    template = "{question} {the language's suffix}"

    def load(self, source: Source) -> Data[Question, YesNo]:
        if not (source.data or source.answers):
            raise BadInput(f"{self.name} needs data=. {_HOW_TO_GET}")
        english = self.english.load(self.languages.in_english(source))
        splits = by_subset(replace(s, query=Question(s.query, ENGLISH)) for s in english.samples)
        translations = Translations(self.name, self.languages, source, ("text", "question"))
        return translations.join(english, self._parts(splits, source))

    def _parts(self, splits: Mapping[str, Sequence[AnySample]], source: Source) -> Iterator[Part]:
        files = self._find_files(source)
        for code, own in self.choose_languages({ENGLISH, *files}, source) if splits else ():
            wanted, at_hand = choose_splits(splits, own), files.get(code, {})
            if code != ENGLISH and not source.answers:
                wanted = _those_at_hand(code, wanted, at_hand, own)
            for subset in wanted:
                with source.problems.collect():
                    rows = read_rows(file, source.problems) if (file := at_hand.get(subset)) else ()
                    yield Part(code, splits[subset], list(rows), whole_file=file)

    def _find_files(self, source: Source) -> dict[str, dict[str, Path]]:
        """The translated files by language, then by subset."""
        root = source.data and within(source.data, "pope")
        listed = sorted(root.glob("multi[-_]lingual/*/*/*.json*")) if root else ()
        files = grouped((f.parent.name.casefold(), f) for f in listed if not is_litter(f))
        if (undefined := sorted(files.keys() - self.languages)) and not source.languages:
            codes = ", ".join(map(repr, undefined))
            say(f"Note: leaving out the data's questions in {codes}, for lack of a language file.")
        found = {code: by_subset_of_file(files.get(code, ())) for code in self.languages}
        return {code: own for code, own in found.items() if own}

    def caveats(self, subset: str, size: int) -> list[str]:
        return size_caveats(size, (3000,))

    def tally_one(self, samples: list[AnySample], read: Readings, prefix: str) -> Iterable[Tally]:
        return tally_with_totals(samples, read, _COUNTING, MEANS, prefix)


def _those_at_hand(code: str, wanted: list[str], files: dict[str, Path], own: Source) -> list[str]:
    """The release lacks A-OKVQA and GQA in two languages, which must not stop a whole run."""
    kept = [name for name in wanted if name in files]
    if lacking := [name for name in wanted if name not in files]:
        fault = f"{own.data} has no {', '.join(lacking)} in {code}"
        if own.languages and (own.subsets or not kept):
            own.problems.add(
                f"{fault}: expected a file like multi_lingual/coco/{code}/coco_pope_popular_"
                f"{code}.json. Add it, or change languages= or subsets=. {_HOW_TO_GET}"
            )
        else:
            say(f"Note: {fault}, so the run leaves that out.")
    return kept

"""AMBER in several languages. Its scorer knows only English, so objects are found by a lexicon, or
in a translation."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property
from typing import Any, ClassVar, Literal

from eyechart.benchmarks.amber import benchmark as amber
from eyechart.benchmarks.amber.files import GENERATIVE, Tables, find_root, load_amber
from eyechart.benchmarks.base import AnySample, Readings
from eyechart.benchmarks.data import Data, Source
from eyechart.benchmarks.languages.detection import UNDETECTABLE, detect_language, is_english
from eyechart.benchmarks.languages.language import ENGLISH, Language, items_of
from eyechart.benchmarks.languages.lexicon import Lexicon
from eyechart.benchmarks.languages.multilingual import Multilingual
from eyechart.benchmarks.languages.questions import Question
from eyechart.benchmarks.languages.translations import Part, Provenance, Translations
from eyechart.core.console import say
from eyechart.core.digests import digest, short
from eyechart.core.records import Output, Parsed, Request, Role, Translating
from eyechart.metrics.tally import Tally

_LONG_ENOUGH_TO_DETECT = 60  # characters
_LATIN = re.compile(r"[A-Za-z][A-Za-z ,'-]*")
_OTHER_SCRIPT = re.compile(r"[^\W\d_\x00-\u02ff\u1e00-\u1eff]{2}")
_SENTENCE_END = re.compile(r"(?<=[.!?؟])\s+|(?<=[。！？])|\n")
_SHORT_SENTENCE = 3  # words; a name is no sign of a failed translation


class ObjectFinder:
    """Finds a description's objects by a lexicon or, as the second step, in a translation. The
    language written is often not the one asked for. None means that nothing can read the text."""

    role: Role = "translator"

    def __init__(self, languages: Mapping[str, Language], tables: Tables) -> None:
        self._languages, self._tables = languages, tables
        self._lexicons = {code: Lexicon(each) for code, each in languages.items() if each.lexicon}

    def by_lexicon(self, answer: str, asked_in: str) -> tuple[str, ...] | None:
        in_english: list[str] = []
        own_words = answer
        if _OTHER_SCRIPT.search(answer):  # weak models drop English words into their text
            own_words = _LATIN.sub(",", answer)
            in_english = [n for run in _LATIN.findall(answer) for n in self._tables.mentions(run)]
        codes = [code for code in self._candidates(answer, asked_in) if code in self._lexicons]
        found = max((self._lexicons[c].mentions(own_words) for c in codes), key=len, default=())
        if not found and not in_english and detect_language(answer) not in codes:
            return None  # silence, from a lexicon that may not fit, is no evidence
        return (*(name for name in found if name in self._tables.vocabulary), *in_english)

    def _candidates(self, answer: str, asked_in: str) -> list[str]:
        """The languages that it may be in: langdetect mixes up neighbours, and guesses if short."""
        if (code := detect_language(answer)) == UNDETECTABLE:
            return []
        mistaken = [c for c, each in self._languages.items() if code in items_of(each.mistaken_for)]
        is_plausible = code in self._lexicons or len(answer) < _LONG_ENOUGH_TO_DETECT
        return list(dict.fromkeys([*[asked_in] * is_plausible, code, *mistaken]))

    def requests(self, sample: AnySample, answer: Output, model: Translating) -> list[Request]:
        """A sentence at a time, since small translators drop what follows the first."""
        text, source = answer.plain_text, self._languages[sample.query.language]
        if sample.query.kind != "description" or is_english(text):
            return []
        if (code := detect_language(text)) == UNDETECTABLE:
            return []
        unreliable = (ENGLISH, *items_of(source.mistaken_for))
        if len(text) >= _LONG_ENOUGH_TO_DETECT and code not in unreliable:
            source = self._languages.get(code, source)
        # The "1." of a list needs no translator.
        sentences = [s.strip() for s in _SENTENCE_END.split(text) if any(map(str.isalpha, s))]
        return [model.request(sentence, source.name, "English") for sentence in sentences]

    def read(
        self, sample: AnySample, answer: Output, replies: Sequence[Output], model: Translating
    ) -> Parsed[object]:
        """A sentence that was lost or left as it was would hide its hallucinations."""
        english = " ".join(reply.plain_text for reply in replies)
        is_whole = is_english(english) and all(map(_is_translated, replies))
        mentions = self._tables.mentions(english) if is_whole else None
        if mentions == () and self.by_lexicon(answer.plain_text, sample.query.language):
            mentions = None  # such as a refusal to translate
        readings = {"langdetect": detect_language(answer.plain_text), "official": mentions}
        return Parsed(sample.id, dict(readings), malformed=mentions is None, translation=english)

    def is_readable(self, reply: Output, sample: AnySample) -> bool:
        return True

    def caveats(self, model: Translating) -> tuple[()]:
        return ()


def _is_translated(reply: Output) -> bool:
    text = reply.plain_text
    is_short = 0 < len(text.split()) <= _SHORT_SENTENCE and text.isascii()
    return reply.finish != "length" and (is_short or is_english(text))


class TablesAndProvenance(Tables, Provenance):
    pass


class MultilingualAmber(Multilingual):
    wraps = amber.Amber
    template = "{query}{after a question: a space and the language's suffix}"
    has_official_files = True
    sample_type = wraps.sample_type
    parsed_type = wraps.parsed_type
    rules = wraps.rules
    tools: ClassVar[tuple[str, ...]] = amber.Amber.tools

    suffix: Literal[""] = ""
    objects: Literal["lexicon", "translation"] = "lexicon"
    questions: str | None = None  # a file or a folder
    from_data: TablesAndProvenance = TablesAndProvenance()

    def load(self, source: Source) -> Data[Question, Any]:
        english = load_amber(self.name, source)
        translations = Translations(
            self.name,
            self.languages,
            source,
            text_fields=("query", "text", "question"),
            key_of_row=lambda row: row.identifier("id", "question_id"),
            new_row=lambda sample: {"id": sample.key.official, "image": sample.image},
        )
        rows = translations.read(translations.own_files(self.questions, find_root(source)))
        of_file = cache(self.languages.of_file)
        answered: dict[str | None, set[str]] = {}  # the imported answers' ids, by language
        for row in amber.answer_rows(source):
            language = self.languages.of_answer(row) or of_file(row.file)
            answered.setdefault(language, set()).add(amber.given_id(row))
        questions = {sample.key.name for sample in english.samples if sample.subset != GENERATIVE}
        # Descriptions need no translated file: each language has its own words to ask for one.
        describable = [code for code, each in self.languages.items() if each.describe]
        parts, descriptions_only = [], []
        for code, own in self.choose_languages({*describable, *rows}, source):
            numbers = answered.get(code) or answered.get(None, set())
            chosen = amber.choose_tasks(english.samples, own, numbers, f"{code}/")
            descriptions = [sample for sample in chosen if sample.subset == GENERATIVE]
            is_settled = code == ENGLISH or own.subsets or own.has_translator or own.answers
            has_questions = not questions.isdisjoint(map(amber.given_id, rows.get(code, ())))
            if 0 < len(descriptions) < len(chosen) and not (is_settled or has_questions):
                descriptions_only.append(code)
                chosen = descriptions
            needs_lexicon = descriptions and self.objects == "lexicon" and code != ENGLISH
            if needs_lexicon and not self.languages[code].lexicon:
                source.problems.add(
                    f"The language file of {code} has no lexicon. Add one, or set "
                    f"benchmark.{self.name}.objects=translation."
                )
            parts.append(Part(code, chosen, rows.get(code, ()), known=english.samples))
        if descriptions_only:
            say(
                f"Note: {self.name} has no yes/no questions in {', '.join(descriptions_only)}, so "
                "it asks only for descriptions there. To translate them, set translator.model=."
            )
        return translations.join(english, parts)

    @cached_property
    def _finder(self) -> ObjectFinder:
        return ObjectFinder(self.languages, self.from_data)

    @property
    def second_step(self) -> ObjectFinder | None:
        return self._finder if self.objects == "translation" else None

    def parse(self, query: Question, output: Output) -> Mapping[str, Any]:
        if query.kind != "description":
            return super().parse(query, output)
        answer = output.plain_text
        return {"langdetect": detect_language(answer), "official": self.mentions(query, answer)}

    def mentions(self, query: Question, answer: str) -> tuple[str, ...] | None:
        if is_english(answer):
            return self.from_data.mentions(answer)
        return None if self.second_step else self._finder.by_lexicon(answer, query.language)

    @cached_property
    def _method(self) -> str:
        """How objects are found, for the signature."""
        if self.objects == "translation":
            return "translation"
        lexicons = ((code, each.lexicon) for code, each in self.languages.items())
        words = {code: each.model_dump(mode="json") for code, each in lexicons if each}
        return f"lexicon(model-written,{short(digest(words))})"

    def tally_one(self, samples: list[AnySample], read: Readings, prefix: str) -> Iterable[Tally]:
        tables = self.from_data
        return tables.mark(amber.tally_amber(samples, read, tables, prefix, self._method))

    def advice_on_unreadable(self, subset: str) -> str:
        if self.languages.parse_subset(subset)[1] != GENERATIVE:
            return ""
        return "They are empty, or in no language that a lexicon or the translator could read."

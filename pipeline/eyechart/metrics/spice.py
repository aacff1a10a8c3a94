"""SPICE of tokenised sentences. Each is parsed once, and each comparison made once, per user."""

import json
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from tqdm import tqdm

from eyechart.core.console import say
from eyechart.core.digests import digest, digest_bytes, digest_file, short
from eyechart.core.errors import BadInput, EyechartError, Problems
from eyechart.metrics.java import Ask, check_java, coco_jar, find_java, java_command, running_jvm
from eyechart.metrics.spice_jars import JARS, verified_jars
from eyechart.store.cache import SharedCache, user_cache

Comparison = tuple[str, tuple[str, ...]]  # a candidate, and references whose tuples are pooled
Tuples = list[list[str]]  # [object], [object, attribute] and [subject, object, relation]

NAME = "spice-1.0+corenlp-3.6.0"
# Parsing time grows with the cube of a sentence's length, and memory with its square.
MAX_WORDS = 80
MAX_CHARACTERS = 1000
_PARSES_AT_ONCE = 250
_MATCHES_AT_ONCE = 5000
_MOST_THREADS = 8
_DRIVER = Path(__file__).with_name("spice_driver.js")
_REPLY = "reply "


@dataclass(frozen=True)
class SpiceScores:
    scores: Mapping[Comparison, float]  # from 0 to 100
    shortened: Collection[str] = ()  # sentences of which only the beginning was parsed
    unparsed: Collection[str] = ()  # sentences on which the parser failed; they have no tuples
    failure: str | None = None  # why there are no scores


class SpiceJvm(ExitStack):
    """The one JVM of a scoring. It starts at the first request, so never if all is cached."""

    def parse(self, texts: Sequence[str]) -> list[Tuples | None]:
        """Gives each text's tuples, or None where the parser fails."""
        return self._ask({"parse": texts})

    def match(self, pairs: Sequence[tuple[Tuples, Tuples]]) -> list[float]:
        """Gives F-scores from 0 to 1, of a candidate's tuples against its references'."""
        return [float(score) for score in self._ask({"match": pairs})]

    def _ask(self, request: object) -> list[Any]:
        replies = (line for line in self._jvm(json.dumps(request)) if line.startswith(_REPLY))
        return list(json.loads(next(replies).removeprefix(_REPLY)))

    @cached_property
    def _jvm(self) -> Ask:
        _require_tools()
        command = [
            *java_command(_heap_megabytes()),
            "-XX:+IgnoreUnrecognizedVMOptions",
            "-XX:+ExitOnOutOfMemoryError",  # or CoreNLP would go on with a flat parse
            *("-cp", class_path(), "org.mozilla.javascript.tools.shell.Main"),
            *(str(_DRIVER), str(_threads())),
        ]
        return self.enter_context(running_jvm("SPICE", command))


def class_path() -> str:
    """Our jars come first: pycocoevalcap may have put unchecked ones beside its own."""
    return os.pathsep.join(map(str, [*verified_jars(), coco_jar("spice/spice-1.0.jar")]))


def _require_tools() -> None:
    """Names all that is missing, so that one round of installing is enough."""
    problems = Problems()
    with problems.collect():
        find_java("SPICE needs")
    with problems.collect():
        class_path()
    problems.raise_if_any()


def _threads() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, _MOST_THREADS)


def _heap_megabytes() -> int:
    """The heap holds the models, and for each thread the chart of the longest sentence allowed."""
    return 1536 + 512 * _threads()


def check_spice() -> None:
    """A Java that has started once is not tried again, so that a rescoring starts no JVM."""
    _require_tools()
    java = Path(find_java()).resolve()
    stat = java.stat()
    key = digest([str(java), stat.st_size, stat.st_mtime_ns])
    proof = user_cache() / "spice" / f"java-{short(key)}.started"
    if not proof.exists():
        check_java(_heap_megabytes())
        with suppress(OSError):
            proof.touch()


def warn_without_spice(meanwhile: str) -> None:
    try:
        check_spice()
    except BadInput as error:
        say(f"Warning: SPICE cannot run. {error}\n{meanwhile}")


def spice(comparisons: Collection[Comparison]) -> SpiceScores:
    distinct = {text for one, others in comparisons for text in (one, *others)}
    texts = {text: _beginning(text) for text in distinct}
    wanted = {each: [texts[text] for text in (each[0], *each[1])] for each in comparisons}
    version = short(digest([NAME, digest_file(_DRIVER), [jar.digest for jar in JARS]]))
    folder = user_cache() / "spice" / version

    with SpiceJvm() as jvm:
        sentences = set(texts.values())
        parses = _cached(folder / "parses", sentences, jvm.parse, "sentence", _PARSES_AT_ONCE)

        def key_of(parts: Sequence[str]) -> str:
            """A score that lacked a parse must not stand once the parse succeeds."""
            marked = (text if parses[text] is not None else "\0" for text in parts)
            return digest_bytes("\n".join(marked).encode())[:24]

        keys = {each: key_of(parts) for each, parts in wanted.items()}
        by_key = {keys[each]: parts for each, parts in wanted.items()}

        def tuples(parts: Sequence[str]) -> Tuples:
            return [each for text in parts for each in parses[text] or ()]

        def match(batch: Sequence[str]) -> list[float]:
            return jvm.match([(tuples(by_key[k][:1]), tuples(by_key[k][1:])) for k in batch])

        scores = _cached(folder / "scores", by_key.keys(), match, "pair", _MATCHES_AT_ONCE)
    return SpiceScores(
        {each: 100 * scores[key] for each, key in keys.items()},
        {text for text, parsed in texts.items() if parsed != text},
        {text for text, parsed in texts.items() if parses[parsed] is None},
    )


def spice_or_failure(comparisons: Collection[Comparison]) -> SpiceScores:
    try:
        return spice(comparisons)
    except EyechartError as error:
        return SpiceScores({}, failure=f"SPICE did not run: {' '.join(str(error).splitlines())}")


def _beginning(text: str) -> str:
    return " ".join(text[:MAX_CHARACTERS].split(" ")[:MAX_WORDS])


def _cached(
    folder: Path,
    keys: Collection[str],
    compute: Callable[[Sequence[str]], Sequence[Any]],
    unit: str,
    at_once: int,
) -> dict[str, Any]:
    """Each batch is kept as it ends, so an interrupted scoring resumes. Failures are not kept."""
    stored = SharedCache(folder)
    known = stored.read(keys)
    unknown = sorted(key for key in keys if key not in known)
    with tqdm(desc="SPICE", total=len(unknown), unit=unit, delay=5) as progress:
        for start in range(0, len(unknown), at_once):
            batch = unknown[start : start + at_once]
            found = dict(zip(batch, compute(batch), strict=True))
            stored.add({key: value for key, value in found.items() if value is not None})
            known |= found
            progress.update(len(batch))
    return known

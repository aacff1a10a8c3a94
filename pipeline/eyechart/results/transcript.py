"""Each sample of a run, with all that the stages have made of it so far."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from pydantic_core import from_json

from eyechart.benchmarks.base import AnySample
from eyechart.core.reasoning import final
from eyechart.core.records import Outcome, Output, Parsed, codec
from eyechart.store.artifacts import shared_reader
from eyechart.store.study import Study

# The tables that have a row for each sample, in an Entry's order, and the stage that writes each.
_STAGE_OF = {"requests": "prompt", "outcomes": "generate", "parsed": "parse", "credits": "score"}
NO_ROW = b"null"


class Entry(NamedTuple):
    sample: AnySample
    turns: Sequence[Any]  # its request's, as plain JSON, which is read several times as fast
    outcome: Outcome | None  # these two have no id, as samples with equal rows share them
    parsed: Parsed[Any] | None
    credit: float | None  # from 0 to 1; None after a failed call, or where nothing is wrong

    @property
    def prompt(self) -> str | None:
        """The text, less the system prompt. Of several images, each leaves <image> in its place."""
        mark = "<image>" if self.sample.more_images else ""
        turns = [turn["content"] for turn in self.turns if turn["role"] != "system"]
        texts = ["".join([part if type(part) is str else mark for part in each]) for each in turns]
        return "\n".join(texts) if self.turns else None

    @property
    def system(self) -> str | None:
        return next((turn["content"][0] for turn in self.turns if turn["role"] == "system"), None)

    @property
    def text(self) -> str | None:
        return self.outcome.output.text if self.outcome and self.outcome.output else None

    @property
    def answer(self) -> Output | None:
        """What the rules read, with its reasoning apart."""
        return final(self.outcome).output if self.outcome else None


def count_repeats(study: Study, artifacts: Mapping[str, str]) -> int:
    """Imported answers bring their own number."""
    stage = next(stage for stage in ("generate", "prompt", "load") if stage in artifacts)
    return len(study.artifacts.open(stage, artifacts[stage]).repeats)


def transcript(
    study: Study,
    artifacts: Mapping[str, str],
    repeat: int = 0,
    samples: Iterable[AnySample] | None = None,
    parsed_type: Any = Parsed[Any],
) -> Iterator[Entry]:
    """Without a benchmark's `samples` and `parsed_type`, all their values are plain JSON."""

    def lines(table: str, stage: str) -> Iterator[bytes]:
        made = study.artifacts.open(stage, artifacts[stage]) if stage in artifacts else None
        if made and table in made.manifest.tables:
            return made.in_repeat(repeat).lines(table)
        return itertools.repeat(NO_ROW)

    def read(sample: AnySample, request: bytes, said: bytes, found: bytes, credit: bytes) -> Entry:
        asked = None if request is NO_ROW else from_json(request, cache_strings="keys")
        if asked and asked["id"] != sample.id:
            raise ValueError(f"{asked['id']} is stored in the place of {sample.id}")
        turns = asked["request"]["turns"] if asked else ()
        outcome = None if said is NO_ROW else read_outcome(said, sample.id)
        parsed = None if found is NO_ROW else read_parsed(found, sample.id)
        return Entry(sample, turns, outcome, parsed, read_credit(credit))

    read_outcome, read_parsed = shared_reader(Outcome), shared_reader(parsed_type)
    read_credit = codec(float | None).validator.validate_json
    samples = samples or study.artifacts.open("load", artifacts["load"]).each("samples", AnySample)
    return map(read, samples, *(lines(*pair) for pair in _STAGE_OF.items()))

"""The plain records that pass between stages, and their JSON form."""

import re
import zlib
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache, partial
from itertools import islice
from typing import Any, ClassVar, Generic, Literal, NamedTuple, TypeVar

from pydantic import TypeAdapter
from pydantic_core import from_json

from eyechart.core.digests import digest

Stage = Literal["load", "prompt", "generate", "parse", "score", "report"]
STAGES: tuple[Stage, ...] = ("load", "prompt", "generate", "parse", "score", "report")

Check = Literal["blind", "other_image", "option_order", "wording"]
CHECKS: tuple[Check, ...] = ("blind", "other_image", "option_order", "wording")

Role = Literal["judge", "translator"]  # of a second model
Direction = Literal["higher", "lower"]
Scale = Literal["percent", "points"]

# Copies of a data set may end one image's name differently, as MME's release and the hub's do.
IMAGE_ENDING = re.compile(r"\.(?:jpe?g|png|webp|bmp|gif)$", re.IGNORECASE)
_without_ending = lru_cache(64)(partial(IMAGE_ENDING.sub, ""))

Query = TypeVar("Query")
Gold = TypeVar("Gold")
Reading = TypeVar("Reading")


class SampleId(NamedTuple):
    """Files and exports hold it as text. Its subset and its name may have slashes of their own."""

    benchmark: str
    subset: str
    name: str

    def __str__(self) -> str:
        return f"{self.benchmark}/{self.subset}/{self.name}"

    @property
    def official(self) -> int | str:
        """The name as official files hold it: a number where it is one."""
        return int(self.name) if self.name.isdecimal() else self.name

    @classmethod
    def parse(cls, text: str, subsets: Container[str]) -> "SampleId":
        """The subset is the longest of these that fits. If none does, the name has no slash."""
        benchmark, _, rest = text.partition("/")
        subset = longest = rest.rpartition("/")[0]
        while subset and subset not in subsets:
            subset = subset.rpartition("/")[0]
        subset = subset or longest
        return cls(benchmark, subset, rest.removeprefix(f"{subset}/"))


@dataclass(frozen=True, slots=True)
class Sample(Generic[Query, Gold]):
    """One question. Prompts and parsers are handed the query, and never the gold."""

    id: str  # a SampleId
    subset: str
    image: str  # the first; empty if it has none
    query: Query
    gold: Gold
    more_images: tuple[str, ...] = ()
    group: str = ""  # samples that are kept and resampled together; by default, an image's
    categories: tuple[str, ...] = ()  # each is also scored alone, as SUBSET/CATEGORY
    weight: float = 1.0  # in a random draw, how many of its subset's samples it stands for
    unevenness: float = 1.0  # in a draw, the design effect of the sizes of all its subset's groups

    @property
    def images(self) -> tuple[str, ...]:
        return (self.image, *self.more_images) if self.image else ()

    @property
    def image_stems(self) -> tuple[str, ...]:
        """These tell whether two runs mean the same images, where their bytes are not known."""
        return tuple(map(_without_ending, self.images))

    @property
    def checksum(self) -> int:
        """It is the same in two copies of a data set that differ only in their images' endings."""
        facts = ascii((self.id, self.image_stems, self.query, self.gold)) + self.group
        return zlib.crc32(facts.encode())

    @property
    def unit(self) -> str:
        """What limit= counts and intervals resample: the group, the image or else the row."""
        return self.group or self.image or self.id

    @property
    def key(self) -> SampleId:
        return SampleId.parse(self.id, [self.subset])


class Caveat(NamedTuple):
    """Why a score does not compare with published ones: its run kept only the first rows or a
    random draw, an average lacks tasks, or the data or the protocol is another."""

    kind: Literal["limited", "estimate", "incomplete", "protocol"]
    reason: str

    def __str__(self) -> str:
        label = "not comparable" if self.kind in ("limited", "protocol") else self.kind
        return f"{label}: {self.reason}"


@dataclass(frozen=True, slots=True)
class Subset:
    name: str
    samples: int
    digest: str
    caveats: tuple[Caveat | str, ...] = ()  # earlier releases stored text: see `caveat_of`
    left_out: int = 0  # samples, by a random draw
    seed: int = 0  # of that draw


@dataclass(frozen=True, slots=True)
class Slice:
    """Where an image's bytes are within a larger file, such as a WebDataset shard."""

    file: str  # relative to one of the run's image folders, or to the study's
    offset: int
    size: int


@dataclass(frozen=True, slots=True)
class ImageFile:
    name: str
    digest: str
    width: int
    height: int
    within: Slice | None = None


@dataclass(frozen=True, slots=True)
class Picture:
    """An image within a prompt: its name at first, its digest once the file has been read."""

    image: str


@dataclass(frozen=True, slots=True)
class Turn:
    role: Literal["system", "user", "assistant"]
    content: tuple[str | Picture, ...]


@dataclass(frozen=True, slots=True)
class Decoding:
    """Greedy, unless it has a temperature."""

    max_new_tokens: int
    no_repeat_ngram: int = 0  # counted over the prompt and the answer
    temperature: float = 0.0
    draw: tuple[int, int] = (0, 0)  # the repeat, and how often a judge has been asked again
    top_p: float = 1.0
    top_k: int = 0  # 0 keeps every token
    seed: int = 0  # an engine seeds its draws with the request's key, and so with this


@dataclass(frozen=True, slots=True)
class Request:
    turns: tuple[Turn, ...]
    decoding: Decoding

    @property
    def images(self) -> tuple[str, ...]:
        parts = (part for turn in self.turns for part in turn.content)
        return tuple(part.image for part in parts if isinstance(part, Picture))

    @property
    def text(self) -> str:
        return "\n".join(
            "".join(part for part in turn.content if isinstance(part, str)) for turn in self.turns
        )

    @property
    def is_begun(self) -> bool:
        """Whether it ends with the start of the reply, which the model continues."""
        return self.turns[-1].role == "assistant"

    def plain(self) -> Any:
        """The request as JSON values. Defaults are left out, so that a field added later keeps
        every stored key valid."""
        return codec(Request).serializer.to_python(self, mode="json", exclude_defaults=True)

    def key(self) -> str:
        return digest(self.plain())


@dataclass(frozen=True, slots=True)
class Prompted:
    id: str
    key: str
    request: Request


def skim_request(line: bytes) -> tuple[str, str, list[str]]:
    """A stored request's id, key and images, in a third of the time that decoding it takes."""
    row = from_json(line, cache_strings="keys")
    return row.get("id", ""), row["key"], images_in(row["request"]["turns"])


def images_in(turns: Iterable[Any]) -> list[str]:
    """`Request.images`, of turns that are still plain JSON."""
    return [part["image"] for turn in turns for part in turn["content"] if type(part) is dict]


@dataclass(frozen=True, slots=True)
class Output:
    """What a model wrote, special tokens included, less the stop token and outer whitespace."""

    text: str
    finish: Literal["stop", "length"] | None = None
    special_tokens: tuple[str, ...] = ()
    seen_size: tuple[int, int] | None = None  # width and height of the last image, as resized
    prompt_tokens: int | None = None
    new_tokens: int | None = None
    cached_tokens: int | None = None
    served_as: str | None = None  # the model that a server says has answered
    reasoning: str | None = None  # what is not in the text: see `reasoning.split`
    starts_in_reasoning: bool = False  # the chat template opened the block

    @property
    def only_reasons(self) -> bool:
        """Once the reasoning is split off: no answer followed it."""
        return self.reasoning is not None and not self.text

    @property
    def plain_text(self) -> str:
        """The text as a harness that skips special tokens would give it to its scorer."""
        text = self.text
        for token in self.special_tokens:
            text = text.replace(token, "")
        return text.strip() if self.special_tokens else text


@dataclass(frozen=True, slots=True)
class Outcome:
    """How one call ended: an output or an error. The id is a request's key or a sample's id."""

    id: str
    output: Output | None = None
    error: str | None = None


@dataclass(frozen=True, slots=True)
class Parsed(Generic[Reading]):
    """Each rule's reading, None where it found none. A failed call has no readings."""

    id: str
    readings: dict[str, Reading | None]
    malformed: bool = False
    reviews: tuple[str, ...] = ()  # the judge's words
    translation: str | None = None
    flag: str | None = None  # what is suspect about the answer
    error: str | None = None  # the call to the judge or the translator failed

    @property
    def is_disputed(self) -> bool:
        readings = self.readings
        return readings.keys() >= {"official", "careful"} and (
            readings["careful"] != readings["official"]
        )


@dataclass(frozen=True, slots=True)
class ModelIdentity:
    """Everything about a model that can change its answers."""

    weights: str  # digest of the checkpoint's files, its processor and chat template included
    backend: str
    dtype: str
    settings: dict[str, Any] = field(default_factory=dict)

    def key(self) -> str:
        return digest(codec(ModelIdentity).dump_python(self, mode="json", exclude_defaults=True))


@dataclass(frozen=True, kw_only=True)
class SecondModelInfo:
    """Which second model read a run's answers, and how. With it, its replies can be found in the
    journal again."""

    role: ClassVar[Role]

    name: str
    max_new_tokens: int
    reasks: int = 0  # after a reply that cannot be read
    choice: str | None = None
    identity: ModelIdentity | None = None
    served_as: tuple[str, ...] = ()
    has_reasoned: bool = False


@dataclass(frozen=True, kw_only=True)
class Judging(SecondModelInfo):
    role: ClassVar[Role] = "judge"

    repeats: int
    both_orders: bool
    temperature: float

    def request(self, turns: tuple[Turn, ...], repeat: int = 0) -> Request:
        """The repeat is in the key, so that none is answered by another's reply."""
        decoding = Decoding(self.max_new_tokens, temperature=self.temperature, draw=(repeat, 0))
        return Request(turns, decoding)


@dataclass(frozen=True, kw_only=True)
class Translating(SecondModelInfo):
    role: ClassVar[Role] = "translator"

    template: str

    def request(self, text: str, source: str, target: str) -> Request:
        fields = {"text": text, "source": source, "target": target}
        # In one pass, so that braces in the text stay text.
        prompt = re.sub(r"\{(text|source|target)\}", lambda name: fields[name[1]], self.template)
        return Request((Turn("user", (prompt,)),), Decoding(self.max_new_tokens))


class SignaturePart(NamedTuple):
    name: str  # empty for a remark, such as not-comparable
    value: str

    def __str__(self) -> str:
        return f"{self.name}:{self.value}" if self.name else self.value


@dataclass(frozen=True)
class Wording:
    """How a run's requests were made."""

    template: str
    decoding: Decoding
    reasoning_tokens: int = 0  # of the decoding's max_new_tokens
    system: str = ""


@dataclass(frozen=True)
class Variation:
    """How one run of an audit's check differs from the plain run."""

    check: Check
    seed: int = 0  # of the draw of other images
    turn: float = 0.0  # the share of a full rotation by which the options move
    weight: float = 0.0  # of that turn, in the mean over all rotations
    wording: str | int = ""  # the user's instruction, or the number of one of ours


@dataclass(frozen=True)
class GenerationInfo:
    """Who wrote a run's answers. If the model never started, nobody did. Earlier releases stored
    it in another form, so only `read_generation` reads it."""

    model: ModelIdentity | None = None
    imported: bool = False
    fitting: tuple[SignaturePart, ...] = ()  # how an encoder's features became answers
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class ParsingInfo:
    """What read a run's answers."""

    rules: dict[str, int]
    settings: tuple[SignaturePart, ...] = ()
    parser: str = ""  # where earlier releases stored the settings, as text
    judging: Judging | None = None
    translating: Translating | None = None
    splits_reasoning: bool = False  # earlier releases showed it to the rules


@dataclass(frozen=True, slots=True)
class Crosstab:
    """Counts behind a score, such as a confusion table."""

    corner: str  # says what the rows and the columns are
    rows: tuple[str, ...]
    columns: tuple[str, ...]
    counts: tuple[tuple[int, ...], ...]


@dataclass(frozen=True, slots=True)
class Score:
    subset: str
    metric: str
    rule: str
    headline: bool
    value: float | None
    ci95: tuple[float, float] | None
    n: int
    signature: str
    comparable: bool
    notes: tuple[str, ...] = ()
    reason: str | None = None
    made_from: tuple[str, ...] = ()  # for a mean, or a part of a split
    judge: str | None = None
    table: Crosstab | None = None
    method: str | None = None
    better: Direction | None = None
    scale: Scale = "percent"
    parts: tuple[SignaturePart, ...] = ()  # of the signature
    caveats: tuple[Caveat, ...] = ()  # the first notes, as records
    repeats: int = 1  # the value is the mean of this many
    repeat_values: tuple[float, ...] = ()
    spread: float | None = None  # their standard deviation
    estimate: bool = False  # it is from a random draw, and `ci95` is for the full run's value
    share_asked: float | None = None  # from 0 to 1
    checksum: int = 0  # its samples' checksums, summed; 0 for an average or an older score

    @property
    def other_notes(self) -> tuple[str, ...]:
        return self.notes[len(self.caveats) :]

    def signed(self, *names: str) -> tuple[SignaturePart, ...]:
        return tuple(part for part in self.parts if part.name in names)


class AnswerWarning(NamedTuple):
    """A sign that a score misleads."""

    kind: Literal["wrong_dialect", "malformed", "cut_off", "constant", "flagged"]
    text: str


@dataclass(frozen=True, slots=True)
class SampleCounts:
    """What became of a subset's samples: each is scored, malformed or failed."""

    subset: str
    scored: int
    malformed: int
    failed: int
    cut_off: int
    rules_differ: int | None  # between careful and the authors' rule, where there are both
    warnings: tuple[AnswerWarning, ...] = ()


def served_as(outcomes: Iterable[Outcome | None]) -> tuple[str, ...]:
    outputs = (outcome.output for outcome in outcomes if outcome)
    return tuple(sorted({each.served_as for each in outputs if each and each.served_as}))


@cache
def codec(record_type: Any) -> TypeAdapter[Any]:
    return TypeAdapter(record_type)


def json_lines(rows: Iterable[object], record_type: Any) -> Iterator[bytes]:
    """In pieces, for a table that should never be whole in memory."""
    remaining = iter(rows)
    return iter(lambda: to_json_lines(islice(remaining, 4096), record_type), b"")


def to_json_lines(rows: Iterable[object], record_type: Any) -> bytes:
    dump = codec(record_type).serializer.to_json
    return b"".join(dump(row, exclude_defaults=True) + b"\n" for row in rows)

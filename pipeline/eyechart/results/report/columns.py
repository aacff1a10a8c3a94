"""Texts as the page holds them: compressed columns with a row for each sample, which the page
unpacks when it needs them. `store.js` reads what is written here."""

import zlib
from base64 import b64encode
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from hashlib import sha256
from itertools import compress, islice

from pydantic_core import to_json

from eyechart.core.console import count
from eyechart.core.digests import digest_bytes

THINNED_TO = 400  # rows, about
LONGEST_TEXT = 20_000  # characters
_ROW_END, _TEXT_END = "\x1e", "\x1f"
_ROWS_AT_ONCE = 4096


@dataclass(frozen=True)
class Columns:
    """Each column's block, by the column's name. A study that is too large gets the thinned."""

    whole: dict[str, str]
    thinned: dict[str, str]


def as_cell(text: str) -> str:
    if (more := len(text) - LONGEST_TEXT) > 0:
        text = f"{text[:LONGEST_TEXT]}… [{count(more, 'more character')}]"
    return text.replace(_ROW_END, "␞").replace(_TEXT_END, "␟")


class Texts:
    """One row's texts. They stand apart from its other details, so that a search reads no JSON."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def add(self, text: str | None) -> str | None:
        """Returns what stands for the text in the details."""
        if text is None:
            return None
        return f"{_TEXT_END}{self._numbers.setdefault(as_cell(text), len(self._numbers))}"

    def row_with(self, details: object) -> tuple[str, str]:
        return _TEXT_END.join(self._numbers), to_json(details, inf_nan_mode="null").decode()


def draw(sample_id: str) -> float:
    """A sample's place from 0 to 1 in a random order that is the same for every run."""
    return int.from_bytes(sha256(sample_id.encode()).digest()[:4]) / 2**32


def pack(names: Sequence[str], rows: Iterable[Sequence[str]], draws: Sequence[float]) -> Columns:
    """`rows` has each sample's text in each named column."""
    few: list[Sequence[str]] = []
    is_kept = (each * len(draws) < THINNED_TO for each in draws)
    remaining, streams = iter(rows), {name: (zlib.compressobj(5), bytearray()) for name in names}
    while batch := list(islice(remaining, _ROWS_AT_ONCE)):
        few += compress(batch, is_kept)
        for column, (stream, data) in zip(zip(*batch, strict=True), streams.values(), strict=True):
            data += stream.compress(_joined(column))
    whole = {name: data + stream.flush() for name, (stream, data) in streams.items()}
    thinned = {n: zlib.compress(_joined(row[at] for row in few)) for at, n in enumerate(names)}
    return Columns(*({n: b64encode(own[n]).decode() for n in names} for own in (whole, thinned)))


def _joined(texts: Iterable[str]) -> bytes:
    return _ROW_END.join((*texts, "")).encode()


class Blocks(dict[str, str]):
    """Base64 by a name that is made of it, so that the page holds the same content once."""

    def add(self, content: str) -> str:
        self[name := digest_bytes(content.encode())[:16]] = content
        return name

    def as_html(self) -> bytes:
        element = '<script type="text/plain" id="{}">{}</script>\n'
        return "".join(element.format(*pair) for pair in self.items()).encode()

"""Messages for the person at the terminal. Standard output is kept for results."""

import io
import re
import sys
from collections.abc import Iterable
from itertools import accumulate
from typing import Any

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_SCREEN_LINES, _SCREEN_CHARACTERS = 23, 2300
_SINGULAR = {"are": "is", "have": "has", "were": "was"}


class _Output(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            return len(data)


def guard_output() -> None:
    """The command goes on to its end, and writes its files, if a reader such as `head` leaves early
    or the terminal's encoding lacks a character."""
    for name, old in (("stdout", sys.__stdout__), ("stderr", sys.__stderr__)):
        if old and old is getattr(sys, name):
            old.flush()
            output = io.BufferedWriter(_Output(old.fileno(), "w", closefd=False))
            text = io.TextIOWrapper(output, old.encoding, "backslashreplace", line_buffering=True)
            setattr(sys, name, text)


def printable(text: str) -> str:
    """Escape control characters, so that an answer or a file name cannot drive the terminal."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)


def say(message: str) -> None:
    print(_within_a_screen(printable(message)), file=sys.stderr, flush=True)


def _within_a_screen(message: str) -> str:
    """A long line loses its middle, since the place comes first and the way out last."""
    lines = [
        f"{line[:600]} [...] {line[-300:]}" if len(line) > 1000 else line
        for line in message.split("\n")
    ]
    ends = accumulate(len(line) + 1 for line in lines[:_SCREEN_LINES])
    shown = sum(end <= _SCREEN_CHARACTERS for end in ends)
    if left := len(lines) - shown:
        lines[shown:] = [f"... and {count(left, 'more line')}."]
    return "\n".join(lines)


def first_few(names: Iterable[str], most: int = 6) -> str:
    """Distinct names as a list for a message, such as "a, b and 3 more"."""
    distinct = list(dict.fromkeys(names))
    more = f" and {len(distinct) - most:,} more" if len(distinct) > most else ""
    return ", ".join(f"{name:.200}" for name in distinct[:most]) + more


def count(number: int, noun: str, verb: str = "", of: int | None = None) -> str:
    """Such as "2 boxes are" or "1 of 40 boxes is", from a singular noun and a plural verb."""
    part, whole = ("", number) if of is None else (f"{number:,} of ", of)
    if whole != 1:
        noun += "es" if noun.endswith(("s", "x")) else "s"
    if verb and number == 1:
        verb = _SINGULAR.get(verb, f"{verb}s")
    return f"{part}{whole:,} {noun} {verb}".rstrip()

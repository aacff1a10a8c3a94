"""Turns items into an encoder's inputs, in batches that shrink when memory runs out."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

import torch

from eyechart.core.console import count, say
from eyechart.core.encoding import Item
from eyechart.core.errors import BadInput, EyechartError
from eyechart.core.images import ImageLibrary
from eyechart_models.encoders.families import Encoder, Inputs
from eyechart_models.hardware import is_out_of_memory, release_memory

Result = TypeVar("Result")
_DECODING_THREADS = 8


@dataclass(frozen=True)
class Prepared:
    rows: list[int]  # the items that could be read
    pixels: Inputs
    tokens: Inputs
    faults: dict[int, str]  # why the others could not

    def part(self, span: slice) -> tuple[Inputs, Inputs]:
        pixels = {name: value[span] for name, value in self.pixels.items()}
        return pixels, {name: value[span] for name, value in self.tokens.items()}


def prepare(encoder: Encoder, items: Sequence[Item], images: ImageLibrary) -> Prepared:
    def read(digest: str) -> Inputs:
        return encoder.pixels(images.open(digest))

    digests = dict.fromkeys(item.image for item in items if item.image)
    with ThreadPoolExecutor(_DECODING_THREADS) as pool:
        decoded = {digest: pool.submit(read, digest) for digest in digests}
    good, faults = {}, {}
    for row, item in enumerate(items):
        try:
            good[row] = decoded[item.image].result() if item.image else {}
        except BadInput as error:
            faults[row] = str(error)
    names = next(iter(good.values()), {})
    pixels = {name: torch.cat([each[name] for each in good.values()]) for name in names}
    texts = [items[row].texts for row in good]
    return Prepared(list(good), pixels, encoder.tokens(texts) if any(texts) else {}, faults)


@dataclass
class BatchSize:
    rows: int  # how many go through the model at once

    def spans(self, total: int) -> Iterator[slice]:
        return (slice(start, min(start + self.rows, total)) for start in range(0, total, self.rows))

    def shrink_until_it_fits(self, attempt: Callable[[], Result]) -> Result:
        """Repeats the attempt with half the size, for as long as memory runs out."""
        while True:
            try:
                return attempt()
            except (RuntimeError, MemoryError) as error:
                if not is_out_of_memory(error):
                    raise
            # Out here the traceback, and the tensors that it held, are gone.
            release_memory()
            if self.rows == 1:
                raise EyechartError("memory runs out with a single row")
            self.rows //= 2
            say(f"Out of memory: {count(self.rows, 'row')} at a time from here on")

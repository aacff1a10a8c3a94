"""Times each kind of back end through the real worker, on a disk whose syncs are slow.

simulated     about 500 questions a second, one to three at a step, as vLLM's loop hands them on
server        the server back end, with 64 calls in flight to a local server that takes 100 ms
transformers  a tiny LLaVA with random weights
encoder       a tiny CLIP with random weights, whose text features are stored

A sync is a sleep. In the "blocking" columns a write waits while its file is being synced, which
is the worst that NFS does. Each share is of the rate without syncs, measured before and after:
if those two differ, the machine was too busy for the shares to mean much.
"""

import io
import itertools
import os
import pkgutil
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from math import ceil
from pathlib import Path
from typing import Any
from unittest.mock import patch

from PIL import Image

from benchmarking.measuring import option_parser, print_table
from benchmarking.server import IN_FLIGHT, local_server
from eyechart.core.backend import Call, Plan
from eyechart.core.digests import digest_file
from eyechart.core.encoding import Item
from eyechart.core.images import ImageLibrary
from eyechart.core.records import (
    Decoding,
    ModelIdentity,
    Outcome,
    Output,
    Picture,
    Request,
    Turn,
    codec,
)
from eyechart.core.settings import SERVER, BackendSettings, ModelSettings
from eyechart.runner.encoder import _MOST_ITEMS_IN_A_PART
from eyechart.runner.model import _MOST_CALLS_IN_A_PART
from eyechart.runner.worker import Assignment, Reply, Work, Worker
from eyechart.store.study import Study

ENGINES = ("simulated", "server", "transformers", "encoder")
WARM_UP = 128  # questions


@dataclass(frozen=True)
class Syncs:
    milliseconds: int
    block_writes: bool = False


SLOW = (Syncs(10), Syncs(30), Syncs(10, True), Syncs(30, True))


class Disk:
    def __init__(self) -> None:
        self.syncs = Syncs(0)
        self._busy: defaultdict[int, threading.Lock] = defaultdict(threading.Lock)

    @contextmanager
    def mounted(self) -> Iterator[None]:
        disk, open_path = self, Path.open

        class File(io.FileIO):
            def write(self, data: Any) -> int:
                if disk.syncs.block_writes:
                    with disk._busy[self.fileno()]:
                        pass
                return super().write(data)

        def open_file(
            path: Path, mode: str = "r", buffering: int = -1, *more: Any, **named: Any
        ) -> Any:
            if (mode, buffering) == ("xb", 0):  # as the journal and the features open theirs
                return File(path, mode)
            return open_path(path, mode, buffering, *more, **named)

        with patch.object(os, "fsync", self._fsync), patch.object(Path, "open", open_file):
            yield

    def _fsync(self, descriptor: int) -> None:
        if self.syncs.milliseconds:
            with self._busy[descriptor]:
                time.sleep(self.syncs.milliseconds / 1000)


class Simulated:
    """It steps only when it is asked to, so time spent on recording is lost to it."""

    def generate(self, calls: Sequence[Call], images: ImageLibrary) -> Iterator[list[Outcome]]:
        left, sizes = iter(calls), itertools.cycle((1, 1, 2, 1, 3))
        while batch := list(itertools.islice(left, next(sizes))):
            time.sleep(0.002 * len(batch))
            yield [Outcome(call.key, Output("Yes")) for call in batch]


def plan_simulated(*_: object) -> Plan:
    return Plan("simulated", "", "no device", "a benchmark", Simulated)


def assign(engine: str, folder: Path, url: str) -> Assignment:
    checkpoint, backend = Path(), BackendSettings(_target_="benchmarking.journal.plan_simulated")
    if engine == "server":
        backend = BackendSettings(_target_=SERVER, url=url, concurrency=IN_FLIGHT, retries=0)
    elif engine == "transformers":
        models = pkgutil.resolve_name("support.tiny_models")
        checkpoint = models.save_random(models.ARCHITECTURES["llava"], folder / "model")
        backend = BackendSettings(_target_="eyechart_models.plans.plan_transformers")
    elif engine == "encoder":
        encoders = pkgutil.resolve_name("support.tiny_encoders")
        checkpoint = encoders.save_encoder(encoders.ENCODERS["clip"], folder / "model")
    model = ModelSettings(path=str(checkpoint), name=engine, dtype="float32")
    encoder = ModelIdentity("", "", "") if engine == "encoder" else None
    return Assignment(folder / "study", checkpoint, "weights", model, backend, encoder)


def measure(engine: str, folder: Path, url: str, seconds: float) -> list[float]:
    """Questions a second: without syncs, with each kind of slow ones, and without again."""
    Image.new("RGB", (64, 48)).save(path := folder / "image.jpg")
    image, numbers = digest_file(path), itertools.count()
    assignment, disk = assign(engine, folder, url), Disk()
    keys: list[str] = []
    rates: list[float] = []
    replies: list[Reply] = []

    def work_of(size: int) -> bytes:
        texts = [f"Is there a cat {next(numbers)}?" for _ in range(size)]
        if engine == "encoder":
            items = {item.key: item for item in (Item(texts=(text,)) for text in texts)}
            keys.extend(items)
            return codec(Work).dump_json(Work("embed", items=items))
        requests = (Request((Turn("user", (Picture(image), t)),), Decoding(4)) for t in texts)
        calls = [Call(request.key(), request) for request in requests]
        keys.extend(call.key for call in calls)
        lines = list(map(codec(Call).dump_json, calls))
        return codec(Work).dump_json(Work("generate", lines, images={image: path}))

    def ask(size: int) -> Iterator[bytes]:
        """In parts, as the command asks. The worker takes the next once this one is synced."""
        most = _MOST_ITEMS_IN_A_PART if engine == "encoder" else _MOST_CALLS_IN_A_PART
        parts = [work_of(min(most, size - done)) for done in range(0, size, most)]
        start = time.perf_counter()
        yield from parts
        rates.append(size / (time.perf_counter() - start))

    def lines() -> Iterator[bytes]:
        yield from ask(WARM_UP)  # it loads the model
        yield from ask(WARM_UP)
        yield from ask(ceil(rates[-1] / 2))  # about half a second, to learn the rate
        size = ceil(rates[-1] * seconds)
        for disk.syncs in (Syncs(0), *SLOW, Syncs(0)):
            yield from ask(size)

    with disk.mounted(), Worker(assignment, replies.append) as worker:
        if not assignment.encoder:
            worker.do(Work("plan"))
        for line in lines():
            worker.do(codec(Work).validate_json(line))
    study = Study(assignment.study)
    if assignment.encoder:
        missing = study.features(assignment.encoder, "text_joint").missing(keys)
    else:
        assert replies[0].identity is not None
        stored = study.journal(replies[0].identity.key()).read()
        missing = [key for key in keys if key not in stored or not stored[key].output]
    if missing:
        sys.exit(f"{engine}: {len(missing):,} of {len(keys):,} results were not stored.")
    return rates[3:]


def main() -> None:
    parser = option_parser(__doc__)
    parser.add_argument("engines", nargs="*", metavar="ENGINE", default=ENGINES)
    parser.add_argument("--seconds", type=float, default=2, help="of each measurement")
    arguments = parser.parse_args()
    if unknown := set(arguments.engines) - set(ENGINES):
        parser.error(f"unknown engine {min(unknown)}; choose from {', '.join(ENGINES)}")
    sys.path.append(str(Path(__file__).parents[2] / "tests"))  # for its tiny models
    rows = []
    with local_server() as (url, _):
        for engine in arguments.engines:
            with tempfile.TemporaryDirectory() as folder:
                before, *slow, after = measure(engine, Path(folder), url, arguments.seconds)
            rows.append((engine, before, after, *(2 * rate / (before + after) for rate in slow)))
    shares = {f"{each.milliseconds} ms{' blocking' * each.block_writes}": ".0%" for each in SLOW}
    print_table({"": "", "0 ms, per s": ",.0f", "again": ",.0f", **shares}, rows)

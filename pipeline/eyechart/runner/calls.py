"""A job's distinct requests, grouped by image. Stored ones stay on disk until they are sent."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from eyechart.core.backend import Call
from eyechart.core.grouping import grouped
from eyechart.core.records import Outcome, codec, skim_request
from eyechart.runner.devices import Shard

Groups = list[list[str]]  # request keys; those in a group show the same images


@dataclass(frozen=True)
class Calls:
    groups: Mapping[str, list[str]]  # by their images or, for one without any, its key
    read: Callable[[Iterable[str]], Iterator[bytes]]  # each key's `Call`, as JSON

    def __len__(self) -> int:
        return sum(map(len, self.groups.values()))

    def of_shard(self, shard: Shard) -> "Calls":
        own = {name: keys for name, keys in self.groups.items() if shard.has(name)}
        return Calls(own, self.read)

    def unanswered(self, outcomes: Mapping[str, Outcome]) -> Groups:
        """Calls that failed before come last, since one of them may kill the process again."""
        fresh, failed = [], []
        for keys in self.groups.values():
            fresh.append([key for key in keys if key not in outcomes])
            failed.append([key for key in keys if key in outcomes and not outcomes[key].output])
        return [keys for keys in (*fresh, *failed) if keys]


def listed_calls(calls: Iterable[Call]) -> Calls:
    by_key = {call.key: call for call in calls}
    groups = grouped(("".join(call.request.images) or key, key) for key, call in by_key.items())
    return Calls(groups, lambda keys: (codec(Call).dump_json(by_key[key]) for key in keys))


def stored_calls(files: Sequence[Path]) -> Calls:
    """The calls in some tables of requests. Only their keys and offsets are kept in memory."""
    places: dict[str, int] = {}  # the offset and the file in one number, for a million of them
    groups: dict[str, list[str]] = {}
    for index, file in enumerate(files):
        with file.open("rb") as lines:
            offset = 0
            for line in lines:
                _, key, images = skim_request(line)
                if key not in places:
                    places[key] = offset * len(files) + index
                    groups.setdefault("".join(images) or key, []).append(key)
                offset += len(line)

    def read(keys: Iterable[str]) -> Iterator[bytes]:
        for index, run in groupby(keys, key=lambda key: places[key] % len(files)):
            with files[index].open("rb") as lines:
                for key in run:
                    lines.seek(places[key] // len(files))
                    yield lines.readline()

    return Calls(groups, read)


def in_parts(groups: Groups, size: int) -> Iterator[list[str]]:
    """Yields about `size` keys at a time. No group is split, so its image is encoded once."""
    part: list[str] = []
    for keys in groups:
        part += keys
        if len(part) >= size:
            yield part
            part = []
    if part:
        yield part

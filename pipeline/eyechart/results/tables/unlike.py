"""What keeps the scores in one table from being read side by side, as their signatures tell."""

from collections.abc import Iterator, Mapping, Sequence

from eyechart.core.digests import digest, short
from eyechart.core.grouping import grouped
from eyechart.core.records import Score
from eyechart.results.parts import (
    CHECKPOINT,
    OF_THE_ANSWERS,
    OF_THE_MODEL,
    OF_THE_SAMPLES,
    SCORING,
    SERVER,
    data_among,
    named_parts,
)
from eyechart.results.tables.layouts import Address

_IDENTITY = (*CHECKPOINT, *SERVER)
_NO_SETTINGS = {*_IDENTITY, *OF_THE_SAMPLES}
_LONGEST_VALUE = 120


def unlike_others(score: Score, peers: Sequence[Score], rule: str) -> Iterator[str]:
    """What sets a score apart from the caption's rule, and from the other models' scores."""
    if score.rule != rule:
        yield f"{score.metric} is by the {score.rule} rule"
    if score.method and (score.method == "head" or len({peer.method for peer in peers}) > 1):
        yield f"the method is {score.method}"
    data_of = data_among(peers)
    data = {(data_of(peer), *sorted(peer.made_from)) for peer in peers if peer.comparable}
    if score.comparable and len(data) > 1:
        yield "the data differs between the models"
    if score.judge and len({peer.judge for peer in peers}) > 1:
        yield f"the judge is {score.judge}"
    if len({peer.signed(*SCORING) for peer in peers}) > 1:
        yield "the models are scored differently"
    # Another method or judge is named above, and brings all its settings along.
    alike = [peer for peer in peers if (peer.method, peer.judge) == (score.method, score.judge)]
    without = {*_NO_SETTINGS, *OF_THE_MODEL, *SCORING}
    settings = {peer: named_parts(peer, without) for peer in (score, *alike)}
    yield from _differences(score, settings, _varying(settings))


def unlike_within(scores: Mapping[Address, Score]) -> Iterator[tuple[Score, list[str]]]:
    """What sets each of one model's scores apart from its others: a name may have stood for several
    checkpoints, or for other settings on another subset."""
    made = grouped((address[0], s) for address, s in scores.items() if s.value is not None)
    identities = {s: ids for own in made.values() for s in own if (ids := s.signed(*_IDENTITY))}
    is_mixed = len(set(identities.values())) > 1
    for own in made.values():
        settings = {score: _of_the_run(score) for score in own}
        varying = _varying(settings)
        for score in own:
            texts = [f"on these subsets, {t}" for t in _differences(score, settings, varying)]
            if is_mixed and score in identities:
                which = ", ".join(f"{name} {value}" for name, value in identities[score])
                texts.insert(0, f"one name stands for several checkpoints, here {which}")
            yield score, texts


def _of_the_run(score: Score) -> dict[str, str]:
    """The parts from the rule on are a subset's own, and only some subsets need a translator."""
    parts = named_parts(score, {*_NO_SETTINGS, *OF_THE_ANSWERS})
    names = list(parts)[: [*parts, "rule"].index("rule")]
    return {name: parts[name] for name in names if not name.startswith("translator")}


def _known(score: Score, parts: Mapping[str, str], name: str) -> str | None:
    """Empty if the part is not set. How imported answers were made is not known: None."""
    value = parts.get(name, "")
    return None if value in ("", "unknown") and score.signed("answers") else value


def _varying(settings: Mapping[Score, Mapping[str, str]]) -> list[str]:
    names = dict.fromkeys(name for parts in settings.values() for name in parts)
    values = {name: {_known(*pair, name) for pair in settings.items()} for name in names}
    return [name for name in names if len(values[name] - {None}) > 1]


def _differences(
    score: Score, settings: Mapping[Score, Mapping[str, str]], varying: Sequence[str]
) -> Iterator[str]:
    """One sentence for all of a score's settings that vary, if any do."""
    texts = []
    for name in varying:
        if (value := _known(score, settings[score], name)) is not None:
            if len(value) > _LONGEST_VALUE:
                value = f"{value[:_LONGEST_VALUE]}... ({short(digest(value))})"
            texts.append(f"{name} is {value or 'not set'}")
    if texts:
        yield ", and ".join(texts)

"""What the parts of a signature stand for. A part that is listed nowhere here is a setting."""

import re
from collections.abc import Callable, Collection, Iterable

from eyechart.core.grouping import grouped
from eyechart.core.records import Score, SignaturePart

CHECKPOINT = ("weights", "served", "revision")
SERVER = ("url", "served_as")
# These come with a model, so two models are expected to differ in them.
OF_THE_MODEL = (
    "backend",
    "dtype",
    "processor",
    "chat_template",
    "padded_with",
    "dialect",
    "head",
    "trust_remote_code",
)
# These follow from the samples, or from what was fitted on them.
OF_THE_SAMPLES = ("data", "n", "estimate", "images", "answers", "ci", "train", "probe", "parts")
# These follow from the answers.
OF_THE_ANSWERS = ("answers", "reasoning", "judge_reasoning", "translator_reasoning")
# The settings of a user's benchmark that change what its metrics mean.
SCORING = ("match", "kind", "marks", "judge_prompt")


def named_parts(score: Score, without: Collection[str] = ()) -> dict[str, str]:
    pairs = (part for part in score.parts if part.name and part.name not in without)
    return {name: ", ".join(values) for name, values in grouped(pairs).items()}


def data_among(scores: Iterable[Score]) -> Callable[[Score], tuple[SignaturePart, ...]]:
    """A function from a score to the `data` part of its signature. Those of these scores whose data
    differs only in the images' endings all get the same part."""
    twins = {score.checksum: score for score in scores if score.checksum}
    return lambda score: twins.get(score.checksum, score).signed("data")


def differing_parts(first: Score, second: Score, without: Collection[str] = ()) -> list[str]:
    ours, theirs = named_parts(first, without), named_parts(second, without)
    return [name for name in ours | theirs if ours.get(name) != theirs.get(name)]


def settings_of(score: Score, without: Collection[str]) -> dict[str, str]:
    """The version of a rule or a dialect comes with a release, and a translator is signed in full
    only if it was needed, so neither is a setting."""
    parts = named_parts(score, without).items()
    return {n: re.sub(r"\.v\d+$", "", v) for n, v in parts if not n.startswith("translator_")}

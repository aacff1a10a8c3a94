"""What a checkpoint can do, read from its small files. No weight is fetched or loaded."""

import json
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from eyechart.core.console import count
from eyechart.core.encoding import Ability
from eyechart.core.errors import BadInput

PROCESSOR_FILES = ("preprocessor_config.json", "processor_config.json")
TOKENIZER_FILES = ("tokenizer.json", "vocab.*", "*.model", "*.tiktoken")
_JOINT_FAMILIES = ("flava", "clip", "siglip")
_WRITERS = ("CausalLM", "ConditionalGeneration", "LMHeadModel", "ChatModel", "ImageTextToText")
_NAMELESS = re.compile(r"label_\d+")
_SPELLINGS = {
    "negative": ("neg",),
    "positive": ("pos",),
    "entailment": ("entails", "entailed"),
    "not_entailment": ("non_entailment", "no_entailment", "not_entailed"),
    "contradiction": ("contradicts", "contradictory"),
    "unacceptable": ("not_acceptable", "ungrammatical"),
    "acceptable": ("grammatical",),
    "not_equivalent": ("not_paraphrase", "no_paraphrase"),
    "equivalent": ("paraphrase",),
    "not_duplicate": ("non_duplicate", "not_duplicated"),
    "duplicate": ("duplicated",),
}
_LACKS: dict[Ability, str] = {
    "writing": "writes no text",
    "joint_space": "does not embed images and texts in one space, as FLAVA, CLIP and SigLIP do",
    "image": "takes no images",
    "text": "takes no text",
    "classifier": "has no sequence classifier of its own",
}


@dataclass(frozen=True)
class Abilities:
    has: frozenset[Ability]
    is_encoder: bool  # a chat model that sees is none, though it takes images and text
    classes: tuple[str, ...] = ()  # of its own classifier

    def lack(self, needs: Collection[Ability]) -> str | None:
        if "writing" not in needs and not self.is_encoder:
            return "is not an encoder that eyechart can read features from"
        return next((fault for need, fault in _LACKS.items() if need in {*needs} - self.has), None)


def has_processor(folder: Path) -> bool:
    return any(any(folder.glob(pattern)) for pattern in PROCESSOR_FILES)


def has_tokenizer(folder: Path) -> bool:
    return any(any(folder.glob(pattern)) for pattern in TOKENIZER_FILES)


def abilities_of(folder: Path) -> Abilities:
    config = _read_config(folder)
    architectures = [str(name) for name in config.get("architectures") or ()]
    is_joint = config.get("model_type") in _JOINT_FAMILIES
    sees, reads = has_processor(folder), has_tokenizer(folder)
    is_encoder = is_joint or not (sees and reads)
    writes = any(name.endswith(_WRITERS) for name in architectures) or "auto_map" in config
    is_classifier = any(name.endswith("ForSequenceClassification") for name in architectures)
    facts: dict[Ability, bool] = {
        "image": sees,
        "text": reads,
        "joint_space": is_joint and sees and reads,
        "classifier": is_classifier,
        "writing": reads and (writes or not is_encoder),
    }
    names = config.get("id2label") or dict.fromkeys(map(str, range(config.get("num_labels", 2))))
    classes = tuple(str(names[key] or f"LABEL_{key}") for key in sorted(names, key=int))
    has = frozenset(ability for ability, holds in facts.items() if holds)
    return Abilities(has, is_encoder, classes if is_classifier else ())


def in_order_of_head(labels: Sequence[str], classes: Sequence[str]) -> tuple[str, ...] | None:
    """The task's label for each output of a classifier; None if its outputs have no names."""
    wanted = f"the task has {', '.join(labels) or 'one number'}"
    if len(classes) != max(len(labels), 1):
        raise BadInput(f"its classifier has {count(len(classes), 'output')}, and {wanted}")
    names = [re.sub(r"[\s-]+", "_", name.strip().casefold()) for name in classes]
    if not labels:
        return ()
    if all(_NAMELESS.fullmatch(name) or name.isdigit() for name in names):
        return None
    known = {name: label for label in labels for name in (label, *_SPELLINGS.get(label, ()))}
    if {known.get(name) for name in names} != set(labels):
        raise BadInput(
            f"its classifier says {', '.join(classes)}, and {wanted}. If it is for this task, "
            "give id2label in its config.json the task's names"
        )
    return tuple(known[name] for name in names)


def _read_config(folder: Path) -> dict[str, Any]:
    file = folder / "config.json"
    try:
        config = json.loads(file.read_bytes())
        if not all(str(key).isdigit() for key in config.get("id2label") or ()):
            raise ValueError("id2label needs numbers as its keys")
    except (OSError, ValueError, AttributeError, TypeError) as error:
        raise BadInput(f"Cannot read {file} ({error}). Save or download it again.") from None
    return dict(config)

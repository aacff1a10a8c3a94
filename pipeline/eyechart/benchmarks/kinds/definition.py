"""The YAML file that defines a benchmark. Hydra never sees it, so `${` in it stays text."""

import re
from pathlib import Path
from typing import Any

from eyechart.core.errors import BadInput
from eyechart.inputs.yaml_files import QUOTE_IT, read_yaml_as_text

# Where the data is. A run is keyed by the data's content, and stores none of these.
PATHS = ("data", "images", "training_data")
PLACES = (*PATHS, "hub", "revision", "config", "split", "training_split")
# The keys with which some packaged benchmarks take a further data file.
EXTRA_FILES = ("questions", "image_ids", "pope_random")


def read_definition(file: Path) -> tuple[str, dict[str, Any]]:
    """The benchmark's name and settings. Every value is still text, to be converted as its key
    demands: YAML alone would turn the class `no` into false, and a revision into a number."""
    values = read_yaml_as_text(file)
    name = re.sub(r"[^\w-]+", "_", file.stem)
    if len(values) == 1 and isinstance(inner := next(iter(values.values())), dict):
        name, values = next(iter(values)), inner  # nested, as the packaged files are
    name = str(values.pop("name", None) or name)
    for key in PATHS:
        if isinstance(path := values.get(key), str):
            values[key] = str(file.parent / Path(path.replace("\\", "/")).expanduser())
    if isinstance(values.get("prompt"), dict):
        raise BadInput(f"{file}: the prompt was not read as text. {QUOTE_IT}")
    return name, {key: value for key, value in values.items() if value is not None}

"""What can be chosen on the command line, and what is wrong with a command's choices."""

import re
from collections.abc import Iterator, Sequence
from importlib.resources import files
from pathlib import Path

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, QuotedString
from hydra.errors import HydraException
from omegaconf.errors import GrammarParseError, InterpolationResolutionError

from eyechart.benchmarks import is_own
from eyechart.benchmarks.standard import NAMES
from eyechart.core.console import say
from eyechart.core.errors import BadInput, Problems, unknown
from eyechart.core.settings import Settings, keys_of
from eyechart.dialects.families import DIALECTS
from eyechart.inputs.paths import files_of
from eyechart.inputs.text import read_text
from eyechart.inputs.yaml_files import check_hydras_file, read_yaml, read_yaml_as_text

PACKAGED = Path(str(files("eyechart.conf")))
GROUPS = ("benchmark", "suite", "model", "backend")
_COMMANDS = ("audit", "check", "compare", "fetch", "list", "plan", "prepare", "status", "table")
# What `eyechart list` shows, and the key that chooses each.
_LISTS = {group: group for group in GROUPS} | {"dialect": "model.dialect", "language": "languages"}
_PACKAGED_LATER = {"chair", "repope", "coco_captions", "flickr30k_captions", "nocaps", "mm_vet"}
_PACKAGED_LATER |= {"hallusionbench", "mmhal", "screenspot", "screenspot_v2", "screenspot_pro"}
_HINTS = {
    "model": " For a checkpoint, use model=hf model.path=.",
    "benchmark": " For your own, give the path of its YAML file.",
}
_TAKES_ANY_KEY = re.compile(
    r"hydra|model\.(dialect|processor)\.|(backend|judge|translator)\.options\."
)


def options(group: str, user_folder: Path | None = None) -> dict[str, Path]:
    """A group's files by name. As in Hydra, a packaged file wins over the user's."""
    folders = filter(None, (user_folder, PACKAGED))
    return {file.stem: file for folder in folders for file in folder.glob(f"{group}/[!.]*.yaml")}


def reserved_names() -> set[str]:
    """A user's benchmark may have the name of one that was packaged later, as it may be older."""
    return options("benchmark").keys() - NAMES - _PACKAGED_LATER


def help_text() -> str:
    return str(read_yaml(PACKAGED / "config.yaml")["hydra"]["help"]["template"])


def listing(wanted: Sequence[str], user_folder: Path | None) -> str:
    sections = []
    for word in wanted or _LISTS:
        if (group := word.removesuffix("s")) not in _LISTS:
            raise BadInput(unknown("list", word, [f"{name}s" for name in _LISTS]))
        rows = {name: _summary(file) for name, file in sorted(options(group, user_folder).items())}
        if group == "dialect":
            rows = {name: dialect.locate for name, dialect in DIALECTS.items()}
        lines = (f"  {name:<21}{summary}".rstrip() for name, summary in rows.items())
        sections.append("\n".join([f"{_LISTS[group]}=", *lines]))
    return "\n\n".join(sections)


def _summary(file: Path) -> str:
    """The comment that opens a file, less Hydra's `@package` line."""
    lines = file.read_text(encoding="utf-8-sig", errors="replace").splitlines()[:2]
    comments = (line[1:].strip() for line in lines if line.startswith("#"))
    return next((comment for comment in comments if not comment.startswith("@")), "")


def check_user_files(user_folder: Path) -> None:
    for group in (*GROUPS, "language"):
        for file in files_of(user_folder, f"{group}/*", [".yaml"]):
            is_hydras = group != "benchmark" or is_for_hydra(file)
            if file.stem in (options(group) if is_hydras else reserved_names()):
                say(f"Warning: {file} is ignored, as eyechart has one of that name. Rename yours.")
            if group in GROUPS and is_hydras:
                check_hydras_file(file)


def is_for_hydra(file: Path) -> bool:
    """Whether a benchmark's file is nested as the packaged ones are, and is of their kinds."""
    try:
        entries = [entry for key, entry in read_yaml_as_text(file).items() if key != "defaults"]
    except BadInput:  # such as for an alias, which Hydra allows
        return not re.search(r"(?m)^kind:", read_text(file))
    return all(isinstance(entry, dict) and not is_own(entry) for entry in entries)


def parse_override(text: str) -> Override | None:
    try:
        return OverridesParser.create().parse_overrides([text])[0]
    except HydraException:
        return None


def refuse_unknown_keys(overrides: Sequence[str], user_folder: Path | None, is_sweep: bool) -> None:
    """Names every unknown key and option. Hydra names only the first, and suggests nothing."""
    problems = Problems()
    keys = {*keys_of(Settings), *GROUPS, *_benchmark_keys(user_folder)}
    for text in overrides:
        if (override := parse_override(text)) is None:
            problems.add(_explain_unparsed(text))
        elif override.is_sweep_override() and not is_sweep:
            key, _, value = text.partition("=")
            problems.add(
                f"{text} gives several values. Add -m to sweep over them, write a list as "
                f"{key}=[{value}], or quote one value: \"{key}='{value}'\"."
            )
        elif (key := override.key_or_group) in GROUPS and not override.is_delete():
            known = options(key, user_folder)
            for name in _chosen(override):
                if name not in known:
                    problems.add(unknown(key, name, known) + _HINTS.get(key, ""))
        elif text.startswith("++benchmark."):
            continue  # its benchmark checks it
        elif key not in keys and not _TAKES_ANY_KEY.match(key):
            problems.add(unknown("key", key, keys))
    problems.raise_if_any()


def explain_config_error(error: Exception) -> str:
    if not isinstance(error, InterpolationResolutionError | GrammarParseError):
        return str(error)
    key, cause = str(error.full_key), str(error).partition("\n")[0]
    if key == "out" or key.startswith(("hydra.run", "hydra.sweep.dir")):
        return f"out: {cause}. In the path of a study, ${{ can only begin an interpolation."
    return f"{key}: {cause}. Write \\${{ for a literal ${{."


def _benchmark_keys(user_folder: Path | None) -> Iterator[str]:
    for name, file in options("benchmark", user_folder).items():
        is_read = file.is_relative_to(PACKAGED) or is_for_hydra(file)
        if is_read and isinstance(entry := (read_yaml(file) or {}).get(name), dict):
            yield from (f"benchmark.{name}.{key}" for key in entry)


def _chosen(override: Override) -> list[str]:
    values = override.sweep_iterator() if override.is_sweep_override() else [override.value()]
    names = [name for value in values for name in (value if isinstance(value, list) else [value])]
    return [n.text if isinstance(n, QuotedString) else str(n) for n in names if n is not None]


def _explain_unparsed(text: str) -> str:
    key, equals, value = text.partition("=")
    if not equals:
        return f"{unknown('command', text, _COMMANDS)} Settings are written key=value."
    return f"Cannot read {text}. Quote a value that holds special characters: \"{key}='{value}'\"."

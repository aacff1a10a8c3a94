"""Turns a command's words, or Python values, into overrides that Hydra can read and may log."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from hydra.core.override_parser.types import Quote, QuotedString

from eyechart.benchmarks.kinds.definition import EXTRA_FILES, PATHS, read_definition
from eyechart.cli.catalog import GROUPS, is_for_hydra, options, parse_override, reserved_names
from eyechart.core.console import say
from eyechart.core.errors import BadInput
from eyechart.core.settings import check_url, check_variable

DEMO_MODEL = "smolvlm_256m"
PATH_KEYS = ("data", "images", "answers", "templates", "export", "out")
# At the end of a key.
_PLACES = (*PATH_KEYS, *PATHS, *EXTRA_FILES, "path", "base", "processor_path", "url", "model")
_YAML = (".yaml", ".yml")
_SECRET = re.compile(
    r"(?i)api.?key|secret|password|authorization|headers|\b(?:hf_)?(?:key|token)[=:]"
)
_KEY = re.compile(r"(\+\+?)?\w[\w.-]*", re.ASCII)
_BARE = re.compile(r"(?!(true|false|null|inf|nan)$)[a-z]\w*", re.ASCII | re.IGNORECASE)
# The keys that hold words for a model. In a chat template, Jinja reads \n itself.
_WORDING = re.compile(
    r"(benchmark\.|model\.system_prompt|model\.dialect\.|translator\.template|wordings)"
    rf"(?!.*\b({'|'.join(PATHS + EXTRA_FILES)})$)"
)
_BACKSLASH_N = re.compile(r"(\\+)n")
_INTERPOLATION = re.compile(r"(\\*)\$\{")


def key_of(override: str) -> str:
    return override.partition("=")[0].lstrip("+")


def quoted(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()


def literal(text: str) -> str:
    """Quoted, and with no interpolation."""
    return quoted(_INTERPOLATION.sub(r"\1\1\\${", text))


def demo_defaults(words: Sequence[str]) -> list[str]:
    """A command that names nothing to evaluate runs the demo."""
    given = {key_of(word): word.partition("=")[2] for word in words}
    defaults = {}
    if not given.keys() & {"benchmark", "suite", "data", "answers", "stages"}:
        defaults["benchmark"] = "demo"
    is_demo = (given | defaults).get("benchmark") == "demo"
    if is_demo and not given.keys() & {"model", "model.path", "answers"}:
        defaults["model"] = DEMO_MODEL
    return [f"{key}={value}" for key, value in defaults.items()]


def to_overrides(
    words: Sequence[str], user_folder: Path | None, is_sweep: bool
) -> tuple[list[str], list[Path]]:
    """The overrides for Hydra, and the files of users' own benchmarks, which Hydra never sees."""
    overrides: list[str] = []
    own_files: list[Path] = []
    for word in words:
        key, _, value = word.partition("=")
        _refuse_secret(key_of(word), value)
        chosen = _benchmarks(value, user_folder) if key_of(word) == "benchmark" else {}
        own_files += filter(None, chosen.values())
        if not any(chosen.values()):
            overrides.append(_with_path_quoted(word, is_sweep))
        elif others := [name for name, file in chosen.items() if not file]:
            overrides.append(f"{key}=[{','.join(others)}]")

    if any(key_of(each) == "out" and "\\${" in each for each in overrides):
        raise BadInput("out= cannot hold a literal ${, as Hydra keeps its logs there. Rename it.")

    # With ++, Hydra sets a key whether it exists or not. It has not seen the keys of those files,
    # and a preset may come to hold a processor's key that the user adds.
    forced: tuple[str, ...] = ("+model.processor.",)
    for name, _ in map(read_definition, own_files):
        forced += (f"benchmark.{name}.", f"+benchmark.{name}.")
    overrides = [f"++{o.lstrip('+')}" if o.startswith(forced) else o for o in overrides]
    # `benchmark=a,b` is one job, so that a model loads once; unless a value is made from the job's.
    if is_sweep and not any("${" in override for override in overrides):
        swept = re.compile(r"^(benchmark|suite)=([\w-]+(?:,[\w-]+)+)$")
        overrides = [swept.sub(r"\1=[\2]", override) for override in overrides]
    return overrides, list(dict.fromkeys(file.absolute() for file in own_files))


def with_line_breaks(value: Any, overrides: Sequence[str], key: str = "") -> Any:
    """The settings, with each \\n typed in a prompt as a line break, unless it is escaped."""
    if isinstance(value, dict):
        under = f"{key}." if key else ""
        return {k: with_line_breaks(v, overrides, f"{under}{k}") for k, v in value.items()}
    if isinstance(value, list):
        return [with_line_breaks(item, overrides, key) for item in value]
    typed = (f"{key_of(word)}." for word in overrides if "\\n" in word)
    if not (isinstance(value, str) and _WORDING.match(key) and f"{key}.".startswith((*typed,))):
        return value
    text = _BACKSLASH_N.sub(lambda m: m[1][1::2] + ("\n" if len(m[1]) % 2 else "n"), value)
    if text.count("\n") > value.count("\n"):
        say(f"Note: in {key}, \\n is a line break. For the two characters, type \\\\n in quotes.")
    return text


def as_overrides(values: Mapping[str, Any], under: str = "") -> Iterator[str]:
    """Python values as overrides. A text arrives as it is, whatever it holds."""
    for name, value in values.items():
        key = f"{under}{name}"
        if not _KEY.fullmatch(key) or key.lstrip("+").partition(".")[0] == "hydra":
            raise BadInput(f"'{key}' is not a key of an evaluation. `eyechart --help` lists them.")
        if isinstance(value, Mapping):
            yield from as_overrides(value, f"{key}.")
        elif value is not None or key not in GROUPS:  # Hydra takes no null for a group
            # Sections such as backend.options take new keys. A wrong one is still refused later.
            is_deep = key.count(".") > 1 and not key.startswith("+")
            yield f"{'++' * is_deep}{key}={_written(key, value)}"


def _written(key: str, value: object) -> str:
    if value is None or isinstance(value, bool):
        return "null" if value is None else str(value).lower()
    if isinstance(value, Real):
        return str(int(value) if isinstance(value, Integral) else float(value))
    if isinstance(value, str | os.PathLike):
        text = os.fsdecode(value)
        text = _BACKSLASH_N.sub(r"\1\1n", text) if _WORDING.match(key) else text
        return text if _BARE.fullmatch(text) else literal(text)
    if isinstance(value, Sequence) and not isinstance(value, bytes):
        return f"[{','.join(_written(key, item) for item in value)}]"
    raise BadInput(
        f"{key} takes a text, a path, a number or a list, not a {type(value).__name__}."
        + (" Save the model to a folder, and give that as model.path." if key == "model" else "")
    )


def _refuse_secret(key: str, value: str) -> None:
    """Hydra writes the command into its logs before the settings are validated."""
    if key.startswith("benchmark."):  # its name, columns and labels may be any word
        is_secret = _SECRET.search(f"{key.split('.')[:3][-1]}=")
    else:
        is_secret = _SECRET.search(f"{key}={value if 'options' in key else ''}")
    if is_secret:
        raise BadInput(f"{key} would be logged. Export the key, and name its variable in key_env.")
    check = {"url": check_url, "key_env": check_variable}.get(key.rpartition(".")[2].casefold())
    for each in value.strip("'\"").split(","):
        try:
            if check and each != "null" and not each.startswith("${"):
                check(each)
        except ValueError as error:
            raise BadInput(f"{key}: {error}") from None


def _with_path_quoted(word: str, is_sweep: bool) -> str:
    """A path stays as it was typed. Hydra's grammar would reject `=`, brackets and non-ASCII
    letters, and read `1e3` as a number, a comma as a sweep and `${` as an interpolation."""
    key, _, value = word.partition("=")
    holds_a_place = key.rpartition(".")[2] in _PLACES and key != "model"
    if not holds_a_place or not value or value.startswith(("'", '"')):
        return word
    if value == "null" and key != "out":
        return word
    exists = os.path.exists(os.path.expanduser(value))  # noqa: PTH110, PTH111 - as in _is_file
    if exists or re.search(r"(?<!\\)\$\{[^}]*$", value):
        return f"{key}={literal(value)}"
    override, is_written = parse_override(word), key in ("out", "export")
    if override is None or (is_written and not (is_sweep and override.is_sweep_override())):
        return f"{key}={quoted(value)}"
    if "[" in value or "(" in value:  # a list, or a sweep such as range(3)
        return word
    items = (quoted(each) if _is_misread(each) else each for each in value.split(","))
    return f"{key}={','.join(items)}"


def _is_misread(text: str) -> bool:
    """A plain whole number becomes its text again later."""
    value = (override := parse_override(f"key={text}")) and override.value()
    return isinstance(value, bool | float) or (isinstance(value, int) and str(value) != text)


def _benchmarks(value: str, user_folder: Path | None) -> dict[str, Path | None]:
    """Each benchmark that `benchmark=` names, with its file unless Hydra reads that."""
    listed = [value] if _is_file(value) else value.removeprefix("[").removesuffix("]").split(",")
    names = (each.strip().strip("'\"") for each in listed)
    return {name: _own_file(name, user_folder) for name in names}


def _own_file(name: str, user_folder: Path | None) -> Path | None:
    if not _is_file(name) and (stem := name.removesuffix(".yaml")) in options("benchmark"):
        if stem in reserved_names():
            return None
        name = stem
    if name.casefold().endswith(_YAML):
        if not _is_file(name):
            raise BadInput(f"benchmark={name}: there is no such file.")
        return Path(name).expanduser()
    files = [user_folder / "benchmark" / (name + suffix) for suffix in _YAML] if user_folder else []
    file = next(filter(_is_file, files), None)
    return file if file and not is_for_hydra(file) else None


def _is_file(name: str | Path) -> bool:
    """Path's methods would raise for a name that is too long, or for an unknown `~user`."""
    return os.path.isfile(os.path.expanduser(name))  # noqa: PTH111, PTH113

"""The files and commands that the manual's pages show, as they stand there."""

import re
import shlex
from importlib.util import find_spec
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"
PAGES = ("own-benchmarks.md", "extending.md")
_FILE = re.compile(r"`([\w/]+\.\w+)`:\n\n```\w+\n(.*?)```", re.DOTALL)


def _text():
    return "\n".join((DOCS / page).read_text() for page in PAGES)


def write_examples(folder):
    for name, content in _FILE.findall(_text()):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)
    (folder / "photos").symlink_to(Path(find_spec("skimage").origin).parent / "data")


def commands(text=None):
    blocks = re.findall(r"```sh\n(.*?)```", _text() if text is None else text, re.DOTALL)
    lines = "".join(blocks).replace("\\\n", "").splitlines()
    return [shlex.split(line, comments=True) for line in lines]


def command(*words):
    """The arguments of the first command that has all these words."""
    found = next(each for each in commands() if set(words) <= set(each))
    return found[found.index("eyechart") + 1 :]

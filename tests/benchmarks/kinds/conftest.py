import os
import sys
from pathlib import Path

import pytest
import yaml

from eyechart.benchmarks import build_benchmark, from_text
from eyechart.benchmarks.data import Source
from eyechart.benchmarks.kinds.definition import read_definition
from eyechart.core import extensions
from eyechart.core.errors import Problems
from eyechart.inputs.image_files import inspect_images
from eyechart.store.study import Study
from support.manual import write_examples
from support.samples import noise


@pytest.fixture
def new_process():
    """Forgets the user's package, as the next command's process would not know it."""

    def forget():
        extensions.digest_of_package.cache_clear()
        extensions.allow_only([])
        for name in [name for name in sys.modules if name.partition(".")[0] == "my_lab"]:
            del sys.modules[name]

    forget()
    yield forget
    forget()


@pytest.fixture
def manual(tmp_path, replay, monkeypatch, new_process):
    """The manual's files in the working folder, and its package on the path."""
    write_examples(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    # Python takes old bytecode for an edit of the same size within the same second.
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setenv("PYTHONPATH", f"{os.environ['PYTHONPATH']}:{tmp_path}")
    monkeypatch.delenv(extensions.ALLOWED_PACKAGES, raising=False)
    return tmp_path


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Defines a benchmark over a table, and gives it with its data. 1.png to 3.png are 40 x 20."""
    monkeypatch.chdir(tmp_path)
    for number in (1, 2, 3):
        noise(number, (40, 20)).save(f"{number}.png")

    def run(kind, table=None, file="t.csv", source=None, **keys):
        if table is not None:
            Path(file).write_bytes(table if isinstance(table, bytes) else table.encode())
        place = {} if "hub" in keys else {"data": file}
        Path("t.yaml").write_text(yaml.safe_dump({"kind": kind, **place, **keys}))
        name, values = read_definition(Path("t.yaml"))
        values = from_text(name, values)
        asked = {"data": None, "images": None, "subsets": None} | (source or {})
        where = Source(**asked, study=Study(tmp_path / "runs"), problems=Problems())
        with where.problems.collect():
            data = build_benchmark(name, values).load(where)
            inspect_images(data.embedded, [], data.embedded, where.study, where.problems)
        where.problems.raise_if_any()
        return build_benchmark(name, values | {"from_data": data.extras}), data

    return run

import atexit
import gc
import os
import shutil
import sys
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import settings

from eyechart.benchmarks.languages.nltk_data import load_tools
from eyechart.cli import command as cli
from eyechart.core.errors import BadInput
from support.chat_server import ChatServer
from support.commands import Finished
from support.in_process import PROCESS, InProcess
from support.parsed_once import remember_parses
from support.replay import Replay
from support.samples import write_pope

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")

# A test that has one of these markers or fixtures is slow.
SLOW = {"slow", "slow_setup", "weights", "browser", "cluster", "copy_of_release", "spice_jars"}
# So is a whole command with a transformers model, or on real data.
SLOW_IN_A_COMMAND = {"tiny", "reference"}
# With one of these, a test takes about a second. The first few in each file are not marked as slow,
# so that the quick run still reaches the workers, the engines and the scorers' tools.
COSTLY = {"java", "nltk", "replay", "serve", "tiny", "runs_encoder"}
COSTLY_TESTS_KEPT = 2


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="count a skipped test as failed")


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    gc.disable()  # importing torch and transformers makes a million objects, and all of them stay
    try:
        return (yield)
    finally:
        gc.freeze()
        atexit.register(gc.unfreeze)  # or Triton reports its objects as leaked
        gc.enable()


@pytest.hookimpl(tryfirst=True)  # before -m selects
def pytest_collection_modifyitems(items):
    _mark_slow(items)
    # The slowest files go first, so that parallel workers end together.
    items.sort(key=lambda item: not item.get_closest_marker("weights"))
    items.sort(key=lambda item: item.path.name not in ("test_real_model.py", "test_gpu_check.py"))


def _mark_slow(items):
    kept = Counter()
    for item in items:
        uses = {*item.fixturenames, *(marker.name for marker in item.iter_markers())}
        if uses & SLOW or ("eyechart" in uses and uses & SLOW_IN_A_COMMAND):
            item.add_marker("slow")
        elif uses & COSTLY:
            kept[item.path] += 1
            if kept[item.path] > COSTLY_TESTS_KEPT:
                item.add_marker("slow")


def pytest_runtest_setup(item):
    if item.get_closest_marker("java") and not (shutil.which("java") or os.getenv("JAVA_HOME")):
        pytest.skip("Java is not installed")
    if item.get_closest_marker("nltk"):
        try:
            load_tools()
        except BadInput as error:
            pytest.skip(str(error))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome = "failed"
    return report


@pytest.fixture(scope="session", autouse=True)
def parsed_once():
    with pytest.MonkeyPatch.context() as patch:
        remember_parses(patch)
        yield


@pytest.fixture(scope="session")
def slow_setup():
    """A fixture cannot be marked. One that takes long asks for this, and its tests become slow."""


@pytest.fixture(scope="session")
def reference():
    """Real data and official scorers' outputs, which are not ours to redistribute."""
    folder = os.environ.get("EYECHART_REFERENCE_DATA")
    if not folder:
        pytest.skip("EYECHART_REFERENCE_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture
def eyechart(tmp_path, monkeypatch, capfd, request):
    """Runs the command line within this process, in an empty working folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HYDRA_FULL_ERROR", "1")
    # A command waits for the disk some 50 times. Child processes and tests/store still do.
    if request.path.parent.name != "store":
        monkeypatch.setattr(os, "fsync", os.fstat)

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["eyechart", *map(str, arguments)])
        capfd.readouterr()
        try:
            cli.main()
            code = 0
        except SystemExit as exit:
            code = exit.code
        finished = Finished(code, *capfd.readouterr())
        assert finished.status == status, finished.stderr
        assert "Traceback" not in finished.stderr
        return finished

    return run


@pytest.fixture
def in_process(monkeypatch):
    """For tests of what a model is asked and how it is scored, rather than of its process."""
    monkeypatch.setattr(PROCESS, InProcess)


@pytest.fixture
def runs_encoder(in_process):
    """The same as `in_process`, for a test that belongs among the COSTLY ones."""


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    """A user's cache with nothing of eyechart's in it. The hub's stays where it is."""
    from huggingface_hub.constants import HF_HOME

    monkeypatch.setenv("HF_HOME", HF_HOME)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "my caché"))
    return tmp_path / "my caché/eyechart"


@pytest.fixture(scope="session")
def spice_jars():
    from eyechart.metrics.spice_jars import missing_jars, verified_jars

    if missing_jars():
        pytest.skip("SPICE is not prepared: eyechart prepare spice")
    return verified_jars()


@pytest.fixture
def prepared_cache(spice_jars, empty_cache):
    """The jars of SPICE, and no parse."""
    (empty_cache / "spice").mkdir(parents=True)
    for jar in spice_jars:
        (empty_cache / "spice" / jar.name).symlink_to(jar)
    return empty_cache


@pytest.fixture
def serve():
    servers = []
    yield lambda respond: servers.append(ChatServer(respond)) or servers[-1]
    for server in servers:
        server.close()


@pytest.fixture
def pope(tmp_path):
    return write_pope(tmp_path / "data")


@pytest.fixture
def replay(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Replay(tmp_path, monkeypatch)


@pytest.fixture
def command(pope, replay):
    """The arguments that put the invented POPE data to the replaying model."""
    return ["benchmark=pope", f"data={pope}", *replay.arguments]

"""Syncs in the background, on a disk that stalls or fails."""

import errno
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from pydantic_core import to_json

from eyechart.core.backend import Batch, Plan
from eyechart.core.encoding import Item, Task
from eyechart.core.records import ModelIdentity, Outcome, Output
from eyechart.core.settings import BackendSettings, ModelSettings
from eyechart.runner import worker
from eyechart.runner.worker import Assignment, Work
from eyechart.store import append_file
from eyechart.store.append_file import AppendFile, SyncError
from eyechart.store.features import Features, FeatureWriter
from eyechart.store.journal import Journal
from support.commands import finish, journalled, start, wait_until, write_lines
from support.engines import call

MODEL = ModelIdentity("weights", "transformers", "float32")
LONG = 60  # seconds; only a broken test waits for them


class Disk:
    """Notes how much of each file a sync has covered. While `is_stalled`, syncs do not return."""

    def __init__(self):
        self.synced, self.syncs, self.error = {}, 0, None
        self.is_stalled = False
        self.entered, self.resumed = threading.Event(), threading.Event()

    def fsync(self, descriptor):
        stat = os.fstat(descriptor)
        if self.is_stalled:
            self.entered.set()
            assert self.resumed.wait(LONG)
        if error := self.error:
            self.error = None  # as Linux does, which reports a lost page once
            raise OSError(error, os.strerror(error))
        self.syncs += 1
        self.synced[stat.st_ino] = stat.st_size

    def holds(self, path):
        return self.synced.get(path.stat().st_ino) == path.stat().st_size


@pytest.fixture
def disk(monkeypatch):
    """After a file's first sync, no other comes by the clock."""
    disk = Disk()
    monkeypatch.setattr(os, "fsync", disk.fsync)
    monkeypatch.setattr(append_file, "SECONDS_BETWEEN_SYNCS", 10 * LONG)
    yield disk
    disk.resumed.set()


def outcome(number):
    return Outcome(str(number), Output("yes"))


def test_outcomes_can_be_read_at_once_while_a_sync_stalls(tmp_path, disk):
    journal = Journal(tmp_path)
    with journal.attempt(MODEL, {}) as record:
        disk.is_stalled = True
        record([outcome(0)])
        record.file.start_sync()
        assert disk.entered.wait(LONG)
        for number in range(1, 100):
            record([outcome(number)])
        assert len(journal.read()) == 100
        (file,) = tmp_path.glob("*.jsonl")
        assert not disk.holds(file)
        disk.resumed.set()
    assert disk.holds(file)


def test_features_can_be_read_at_once_while_a_sync_stalls(tmp_path, disk):
    keys, rows = [f"{number:064x}" for number in range(4)], np.eye(4, dtype=np.float32)
    with closing(FeatureWriter(Features(tmp_path))) as writer:
        disk.is_stalled = True
        writer.append(keys[:2], rows[:2])
        assert disk.entered.wait(LONG)
        writer.append(keys[2:], rows[2:])
        assert (Features(tmp_path).read(keys)[0] == rows).all()
        disk.resumed.set()
    assert [disk.holds(file) for file in tmp_path.iterdir()] == [True, True]


def test_one_sync_serves_all_that_came_since_the_last(tmp_path, disk):
    with AppendFile(tmp_path / "file") as file:
        file.append(b"first", 1)
        file.sync()
        for _ in range(1000):
            file.append(b"x", 1)
    assert (disk.syncs, disk.holds(tmp_path / "file")) == (2, True)


def test_the_last_record_before_a_pause_is_synced_unasked(tmp_path, disk, monkeypatch):
    monkeypatch.setattr(append_file, "SECONDS_BETWEEN_SYNCS", 0.01)
    with AppendFile(tmp_path / "file") as file:
        file.append(b"first", 1)
        file.sync()
        disk.is_stalled = True
        file.append(b"last", 1)
        assert disk.entered.wait(LONG)
        disk.resumed.set()


def test_the_writer_waits_at_the_bound_and_goes_on_with_the_disk(tmp_path, disk, monkeypatch):
    monkeypatch.setattr(append_file, "MOST_UNSYNCED_RECORDS", 10)
    path, unsynced, is_at_bound = tmp_path / "file", [], threading.Event()

    def write(file):
        for number in range(1, 101):
            file.append(b"x", 1)
            unsynced.append(number - disk.synced.get(path.stat().st_ino, 0))
            if number == 10:
                is_at_bound.set()

    disk.is_stalled = True
    with AppendFile(path) as file, ThreadPoolExecutor() as threads:
        writing = threads.submit(write, file)
        assert is_at_bound.wait(LONG)
        with pytest.raises(TimeoutError):
            writing.result(0.2)
        disk.resumed.set()
        writing.result(LONG)
    assert (max(unsynced), len(unsynced)) == (10, 100)


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EIO])
def test_a_failed_sync_is_raised_from_then_on_and_what_follows_is_written(tmp_path, disk, code):
    file = AppendFile(path := tmp_path / "file")
    disk.is_stalled, disk.error = True, code
    file.append(b"a", 1)
    disk.resumed.set()
    for step in (file.sync, lambda: file.append(b"b", 1), file.close):
        with pytest.raises(SyncError) as raised:
            step()
        assert (raised.value.errno, raised.value.filename) == (code, str(path))
    assert path.read_bytes() == b"ab"


def test_a_failed_sync_frees_a_writer_that_waits_at_the_bound(tmp_path, disk):
    disk.error = errno.EIO
    with pytest.raises(SyncError), AppendFile(tmp_path / "file") as file:
        file.append(b"many", append_file.MOST_UNSYNCED_RECORDS + 1)


@pytest.mark.parametrize("error", [None, errno.EIO])
def test_an_engines_error_is_reported_and_the_sync_still_tried(tmp_path, disk, error):
    def fail():
        with Journal(tmp_path).attempt(MODEL, {}) as record:
            record([outcome(0)])
            disk.error = error
            raise ArithmeticError

    with pytest.raises(ArithmeticError):
        fail()
    assert disk.holds(next(tmp_path.glob("*.jsonl"))) == (error is None)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_that_leaves_does_not_wait_for_its_parents_thread(tmp_path, disk):
    disk.is_stalled = True
    with AppendFile(tmp_path / "file") as file:
        file.append(b"once", 1)
        assert disk.entered.wait(LONG)
        if not (child := os.fork()):
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(LONG)
            try:
                file.close()
            finally:
                os._exit(0)
        assert os.waitpid(child, 0)[1] == 0
        disk.resumed.set()
    assert (tmp_path / "file").read_bytes() == b"once"


class Engine:
    """Gives one result at a time, as a generator and as an encoder."""

    def __init__(self, *_):
        pass

    def generate(self, calls, images):
        return ([outcome(each.key)] for each in calls)

    def embed(self, items, images):
        for key in items:
            yield Batch([key], {"text_joint": np.ones((1, 4), np.float32)})
        yield Batch([], error="one text has no features")

    def predict(self, task, tuned, items, images):
        return ([outcome(key)] for key in items)


ITEMS = {item.key: item for item in (Item(texts=(text,)) for text in "abc")}
WORKS = {
    "generate": (None, Work("generate", [to_json(call(text)) for text in "abc"]), 1),
    "embed": (MODEL, Work("embed", items=ITEMS), 2),
    "predict": (MODEL, Work("predict", items=ITEMS, task=Task("finetune", "label")), 1),
}


@pytest.mark.parametrize("kind", WORKS)
def test_a_worker_says_that_it_is_done_only_once_all_is_synced(tmp_path, disk, monkeypatch, kind):
    encoder, work, files = WORKS[kind]
    monkeypatch.setattr(worker.Worker, "_plan", Plan("any", "", "cpu", "a test", Engine))
    monkeypatch.setattr(worker.Worker, "_encoder", Engine())
    settings = ModelSettings(name="any"), BackendSettings(_target_="")
    held = []

    def reply(message):
        if message.done:
            appended = (f for f in tmp_path.rglob("*") if f.suffix in (".jsonl", ".npy", ".keys"))
            held.append([disk.holds(file) for file in appended if "cache" not in file.parts])

    with worker.Worker(Assignment(tmp_path, Path(), "weights", *settings, encoder), reply) as one:
        one.do(work)
        one.do(work)
    assert held == [[True] * files] * 2


STALLING = """
import os, threading
from eyechart.store import append_file

def hang(*_):
    open("stalled", "w").close()
    threading.Event().wait()

def append(self, data, records, go_on=append_file.AppendFile.append):
    if self._written > 10:
        os.fsync = hang
        if os.environ["STALLS"] == "write":
            hang()
    go_on(self, data, records)

append_file.SECONDS_BETWEEN_SYNCS, append_file.AppendFile.append = 0, append
"""


@pytest.mark.slow
@pytest.mark.parametrize("stalls", ["fsync", "write"])
def test_a_kill_loses_at_most_twice_the_concurrency_while_the_disk_stalls(tmp_path, serve, stalls):
    (tmp_path / "sitecustomize.py").write_text(STALLING)
    (tmp_path / "quiz.yaml").write_text("kind: yes_no\ndata: rows.jsonl\n")
    rows = [{"question": f"Is it {number}?", "answer": "yes"} for number in range(1000)]
    write_lines(tmp_path / "rows.jsonl", rows)
    server = serve(lambda _: "Yes")
    process = start(
        *("benchmark=quiz.yaml", "model.path=m", "backend=server", f"backend.url={server.url}"),
        "backend.concurrency=4",
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path), "STALLS": stalls},
    )
    wait_until((tmp_path / "stalled").exists, process)
    if stalls == "fsync":  # the calls go on
        wait_until(lambda: len(server.received) > 238, process)
    else:
        time.sleep(0.5)  # for calls that must not come
    process.kill()
    finish(process, status=-9)
    assert len(server.received) - len(journalled(tmp_path / "runs")) <= 2 * 4

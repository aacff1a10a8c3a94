"""Workers that end or stall in awkward ways. tests/stages/test_faults.py has whole commands."""

import os
import signal
from contextlib import closing
from pathlib import Path

import pytest
from pydantic_core import to_json

from eyechart.core.backend import Call
from eyechart.core.records import Decoding, Request, Turn
from eyechart.core.settings import BackendSettings, ModelSettings
from eyechart.runner.pool import Pool
from eyechart.runner.worker import Assignment, Work

BACKENDS = """
import os, time
from eyechart.core.backend import Plan

def healthy(*_):
    return Plan("any", "", "cpu", "a test", None, {"pid": os.getpid()})

def dies_before_its_fork(*_):
    if os.fork():
        os._exit(7)
    time.sleep(3600)
"""


@pytest.fixture
def pool_of(tmp_path):
    (tmp_path / "backends.py").write_text(BACKENDS)

    def start(name, **settings):
        backend = BackendSettings(_target_=f"backends.{name}", **settings)
        assignment = Assignment(tmp_path, Path(), "", ModelSettings(name="any"), backend)
        return closing(Pool(assignment, [os.environ | {"PYTHONPATH": str(tmp_path)}]))

    return start


def test_a_crash_is_noticed_although_a_fork_outlives_the_worker(pool_of):
    with pool_of("dies_before_its_fork", patience=120) as pool:
        (failure,) = pool.run([Work("plan")], 1)
    assert (failure.cause, failure.is_crash) == ("the model's process ended with status 7", True)


@pytest.mark.slow
def test_a_worker_that_stalls_before_it_has_read_its_work_is_killed(pool_of):
    larger_than_any_buffer = Request((Turn("user", ("x" * 2**24,)),), Decoding(1))
    with pool_of("healthy", patience=10) as pool:
        assert not pool.run([Work("plan")], 1)
        os.kill(pool.processes[0].identity.settings["pid"], signal.SIGSTOP)
        (failure,) = pool.run([Work("generate", [to_json(Call("key", larger_than_any_buffer))])], 1)
    assert "finished nothing in 10 s" in failure.cause


def test_patience_may_be_longer_than_any_time_out(pool_of):
    with pool_of("healthy", patience=1e30) as pool:
        assert not pool.run([Work("plan")], 1)

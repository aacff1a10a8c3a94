"""Sweeps on one machine."""

import pytest

from support.commands import result, results
from support.samples import DISTINCT_REQUESTS


@pytest.fixture
def sweep(command):
    return ["-m", *(word for word in command if not word.startswith(("model.path", "model.name")))]


def scored(study="runs"):
    return {row["model"] for row in results(study) if row["value"] is not None}


@pytest.mark.slow
def test_a_crash_ends_one_job_and_the_rerun_touches_only_that_model(eyechart, sweep, replay):
    names = [replay.copy_checkpoint(f"{run}/checkpoint-500") for run in "abc"]
    arguments = [*sweep, f"model.path={','.join(names)}"]
    replay.script(broken="b/checkpoint-500")
    summary = eyechart(*arguments, status=1).stderr.partition("2 of 3 jobs finished.")[2]
    assert summary.count("Failed:") == 1
    assert "model.path=b/checkpoint-500" in summary
    assert scored() == {"a/checkpoint-500", "c/checkpoint-500"}

    replay.take_log()
    replay.script()
    assert "3 of 3 jobs finished" in eyechart(*arguments).stderr
    log = replay.take_log()
    assert (log.count("load"), len(log)) == (1, 1 + DISTINCT_REQUESTS)
    assert scored() == set(names)


def test_a_swept_setting_names_its_results(eyechart, sweep, replay):
    eyechart(*sweep, "model.path=checkpoint", "benchmark.pope.max_new_tokens=4,8")
    for tokens in (4, 8):
        name = f"checkpoint[benchmark.pope.max_new_tokens={tokens}]"
        row = result(model=name, subset="all", metric="f1")
        assert f"max_new_tokens={tokens}|" in row["signature"]


def test_swept_benchmarks_share_one_load_of_the_model(eyechart, sweep, replay):
    replay.script({"": "Yes"})
    others = [word for word in sweep if word != "benchmark=pope"]
    eyechart(*others, "benchmark=pope,demo", "model.path=checkpoint")
    assert replay.take_log().count("load") == 1
    assert {row["benchmark"] for row in results()} == {"pope", "demo"}


def test_checkpoints_under_one_fixed_name_stay_two_models(eyechart, sweep, replay):
    names = [replay.copy_checkpoint(name) for name in "ab"]
    eyechart(*sweep, f"model.path={','.join(names)}", "model.name=mine")
    assert scored() == {"mine[model.path=a]", "mine[model.path=b]"}


def test_each_job_may_have_a_study_of_its_own(eyechart, sweep):
    eyechart(*sweep, "model.path=checkpoint", "out=one,two")
    assert scored("one") == scored("two") == {"checkpoint"}


def test_folders_shared_by_jobs_or_commands_neither_hide_nor_keep_a_failure(eyechart, sweep):
    shared = [*sweep, "until=prompt", "hydra.sweep.dir=logs", "hydra.sweep.subdir=all"]
    summary = eyechart(*shared, "model.path=checkpoint", "limit=1,0,2", status=2).stderr
    assert "2 of 3 jobs finished.\nFailed: limit=0 (job 1)" in summary
    assert "1 of 1 job finished" in eyechart(*shared, "model.path=checkpoint").stderr


def test_hydras_own_mode_key_starts_a_sweep_too(eyechart, command):
    finished = eyechart(*command, "hydra.mode=MULTIRUN", "limit=1,2", "until=prompt")
    assert "2 of 2 jobs finished" in finished.stderr

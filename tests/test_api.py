import gc
import os
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hydra import compose, initialize_config_module
from omegaconf import OmegaConf

import eyechart as api
from eyechart.cli.arguments import as_overrides
from support.commands import results, wait_until
from support.compared import one, score_pope, write_questions
from support.replay import REPLIES

MANUAL = (Path(__file__).parents[1] / "docs/python.md").read_text()
TRAINING, NOTEBOOK = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)
REPLAY = {"backend._target_": "support.replay.plan"}


def state():
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    return list(sys.argv), handlers, gc.get_threshold(), dict(os.environ), Path.cwd()


@pytest.mark.slow
def test_the_manuals_examples_on_one_rank_off_the_main_thread_within_hydra(
    pope, replay, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    for name, value in {"RANK": "1", "LOCAL_RANK": "1", "WORLD_SIZE": "4"}.items():
        monkeypatch.setenv(name, value)
    evaluate = api.evaluate
    monkeypatch.setattr(
        api, "evaluate", lambda keys, **more: evaluate(keys | REPLAY, **more), False
    )
    script, before = {}, state()
    exec(TRAINING, script)
    with (
        initialize_config_module("eyechart.conf", version_base="1.3"),
        ThreadPoolExecutor() as pool,
    ):
        # The replies are right on the cat and the vase, and wrong on the dog and the car.
        assert pool.submit(script["validate"], replay.checkpoint, 100).result()["accuracy"] == 50
        replay.script(REPLIES | {"car": "No"})
        assert script["validate"](replay.copy_checkpoint(Path("step 200")), 200)["accuracy"] == 75
        assert compose("config").out == "runs"
    assert state() == before

    exec(NOTEBOOK, script)
    assert script["f1"]["popular"].to_dict() == {"step100": 50, "step200": pytest.approx(200 / 3)}
    assert {"dog" in prompt for prompt in script["wrong"].prompt} == {True}
    assert len(script["wrong"]) == 3
    assert script["differences"].set_index("metric").difference["accuracy"] == 25
    for stored, row in zip(results(), api.load_results(), strict=True):
        assert stored.pop("ci95") == [row["ci_low"], row["ci_high"]]
        assert "; ".join(stored.pop("notes")) == row["notes"]
        assert stored.items() <= row.items()


def test_errors_are_raised_with_their_cause(tmp_path):
    with pytest.raises(api.BadInput, match=r"Did you mean limit\?"):
        api.evaluate(limt=4, out=tmp_path)
    with pytest.raises(api.BadInput, match="Save the model to a folder"):
        api.evaluate(model=object())
    with pytest.raises(api.EyechartError, match="holds no scores"):
        api.load_results(tmp_path)


def test_a_script_needs_no_guard_imports_little_and_takes_its_evaluation_with_it(
    pope, replay, tmp_path
):
    replay.script(hang_at=0)
    keys = REPLAY | {"model.path": str(replay.checkpoint), "benchmark": "pope", "data": str(pope)}
    (tmp_path / "train.py").write_text(
        "import sys, eyechart\n"
        "assert not sys.modules.keys() & {'numpy', 'pydantic', 'hydra'}\n"
        f"eyechart.evaluate({keys})\n"
    )
    script = subprocess.Popen([sys.executable, "train.py"], cwd=tmp_path, stderr=subprocess.PIPE)
    wait_until(replay.workers, script)
    script.kill()
    script.communicate(timeout=120)  # until every process has let go of the pipe
    assert len(replay.workers()) == 1
    with pytest.raises(ProcessLookupError):
        os.kill(replay.workers()[0], 0)


def test_values_reach_the_settings_as_they_are():
    texts = [
        "no",
        "null",
        "1e5",
        "007",
        "a,b=[c]",
        'it\'s "é"\n',
        "${out}",
        "\\${x}\\",
        "C:\\a",
        "",
    ]
    options = {
        "texts": texts,
        "rate": 1e-5,
        "n": np.int64(3),
        "on": True,
        "deep": {"path": Path("a b")},
    }
    keys = {
        "model": None,
        "benchmark": OmegaConf.create(["pope", "mme"]),
        "backend.options": options,
    }
    with initialize_config_module("eyechart.conf", version_base="1.3"):
        config = compose("config", list(as_overrides(keys)))
    assert list(config.benchmark) == ["pope", "mme"]
    assert OmegaConf.to_container(config.backend.options, resolve=True) == options | {
        "deep": {"path": "a b"}
    }


def test_samples_are_flat_and_of_the_latest_run_of_each_subset(eyechart):
    write_questions(splits=("random", "popular"))
    score_pope(eyechart, "m", {0}, splits=("random", "popular"))
    score_pope(eyechart, "m", {1})
    score_pope(eyechart, "n", (), failed={2}, status=1)
    samples = api.load_samples()
    assert len(samples) == 120 and len({tuple(sample) for sample in samples}) == 1
    assert {s["id"] for s in samples if s["credit"] == 0} == {"pope/random/0", "pope/popular/1"}
    assert one(samples, id="pope/popular/1", gold="no", text="yes", parsed_official="yes")
    assert one(samples, error="timeout", credit=None, text=None, parsed_official=None)
    assert {s["subset"] for s in api.load_samples(subsets="random")} == {"random"}
    with pytest.raises(api.BadInput, match="Unknown model 'x'"):
        api.load_samples(model=Path("x"))
    with pytest.raises(api.BadInput, match="Unknown subset '2020'"):
        api.load_samples(subsets=[2020])

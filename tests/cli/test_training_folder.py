"""From training to scores: a Trainer's output folder, and the callback."""

import json
import re
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from safetensors.numpy import save_file

from eyechart import BadInput, EvaluateOnSave
from support.commands import read_lines, result, results
from support.manual import DOCS

pytestmark = pytest.mark.usefixtures("in_process")
REQUESTS = 4  # of one image in one subset


@pytest.fixture
def on_run(pope, replay):
    data = ["benchmark=pope", f"data={pope}", "subsets=random", "limit=1"]
    return [*data, "model=hf", "model.path=run", "backend._target_=support.replay.plan"]


def save(replay, step, state="{}"):
    folder = Path(replay.copy_checkpoint(f"run/checkpoint-{step}"))
    if state:
        (folder / "trainer_state.json").write_text(state.replace("{}", '{"global_step": 1}'))
    return folder


def models():
    return {row["model"] for row in results()}


def test_checkpoints_are_taken_by_step_and_a_repeat_takes_only_the_new(eyechart, replay, on_run):
    for step, state in [(1000, "{}"), (500, "{}"), (1500, '{"global_st'), (2000, None)]:
        save(replay, step, state)
    Path("run/adapter_config.json").write_text("{}")  # some scripts write this before they train
    first = eyechart(*on_run, "export=rows.jsonl")
    assert re.findall(r"checkpoint-(\d+): 4 distinct", first.stderr) == ["500", "1000"]
    assert "checkpoint-1500, checkpoint-2000. Repeat the command" in first.stderr
    assert models() == {"run/checkpoint-500", "run/checkpoint-1000"}
    assert [len(read_lines(f"rows.checkpoint-{n}.jsonl")) for n in (500, 1000)] == [REQUESTS] * 2
    assert len(replay.take_calls()) == 2 * REQUESTS

    shutil.copy("run/checkpoint-500/trainer_state.json", "run/checkpoint-1500")
    shutil.rmtree("run/checkpoint-500")  # as save_total_limit does
    eyechart(*on_run)
    log = replay.take_log()
    assert (log.count("load"), len(log)) == (1, 1 + REQUESTS)
    assert models() == {f"run/checkpoint-{step}" for step in (500, 1000, 1500)}


def test_a_broken_checkpoint_fails_the_command_and_spares_the_rest(eyechart, replay, on_run):
    (save(replay, 1) / "model.safetensors").unlink()
    last = save(replay, 2)
    shutil.copytree(last, "run", dirs_exist_ok=True)  # as trainer.save_model() leaves it
    message = eyechart(*on_run, "model.checkpoints=true", status=2).stderr
    assert "run/checkpoint-1: model.path=run/checkpoint-1 lacks weights" in message
    assert models() == {"run/checkpoint-2", "run"}
    assert len(replay.take_calls()) == REQUESTS


def test_a_folder_with_a_model_of_its_own_means_that_model(eyechart, replay, on_run):
    replay.copy_checkpoint("run")
    save(replay, 1)
    assert "set model.checkpoints=true" in eyechart(*on_run).stderr
    assert (models(), len(replay.take_calls())) == ({"run"}, REQUESTS)
    assert "checkpoints" not in eyechart(*on_run, "model.checkpoints=false").stderr
    assert replay.take_log() == []


def test_without_a_trainers_state_a_checkpoint_waits_for_whole_weights(eyechart, replay, on_run):
    weights = save(replay, 1, state=None) / "model.safetensors"
    save_file({"weight": np.ones(100)}, weights)
    whole = weights.read_bytes()
    weights.write_bytes(whole[:-8])
    assert "No checkpoint is finished" in eyechart("plan", *on_run, status=1).stderr
    weights.write_bytes(whole)
    assert "run/checkpoint-1 on pope" in eyechart("plan", *on_run).stdout


def test_a_server_is_said_to_ignore_an_adapters_keys(eyechart, on_run, serve):
    served = ["backend=server", f"backend.url={serve(None).url}", "until=prompt"]
    assert "ignoring model.base" in eyechart(*on_run[:-1], *served, "model.base=b").stderr


def test_the_callback_leaves_other_ranks_alone(tmp_path, capfd):
    other = SimpleNamespace(is_world_process_zero=False, global_step=1)
    EvaluateOnSave(None).on_save(SimpleNamespace(output_dir=tmp_path), other, None)
    assert capfd.readouterr().err == ""
    with pytest.raises(BadInput, match="Leave it out"):
        EvaluateOnSave(None, model={"path": "elsewhere"})


def test_the_callback_logs_an_estimate_with_its_interval_and_share(pope, replay):
    save(replay, 1)
    logged, state = {}, SimpleNamespace(is_world_process_zero=True, global_step=1)
    keys = {"backend._target_": "support.replay.plan", "model": "hf", "subsets": "random"}
    trainer = SimpleNamespace(log=logged.update)
    callback = EvaluateOnSave(trainer, keys, benchmark="pope", data=pope, sample=2)
    callback.on_save(SimpleNamespace(output_dir="run"), state, None)
    row, name = result(metric="accuracy"), "eval_pope/random/accuracy"
    endings = ("", "_estimate_low", "_estimate_high", "_estimate_share")
    share = 2 / 3  # of the images
    assert [logged[name + ending] for ending in endings] == [row["value"], *row["ci95"], share]


@pytest.mark.slow
def test_the_manuals_callback_logs_each_save_and_outlives_a_failure(
    eyechart, pope, tmp_path, capfd
):
    import peft
    import torch
    import transformers as hf

    from support.tiny_models import llava, save_random

    base = save_random(llava, tmp_path / "base")
    model = peft.get_peft_model(
        hf.AutoModelForImageTextToText.from_pretrained(base),
        peft.LoraConfig(target_modules=["up_proj"]),
    )
    logged = {}

    class Dashboard(hf.TrainerCallback):
        def on_step_end(self, args, state, control, **_):
            if state.global_step == 4:
                (tmp_path / "away").rename(pope)

        def on_log(self, args, state, control, logs, **_):
            if scores := {key: value for key, value in logs.items() if key.startswith("eval_")}:
                logged[state.global_step] = scores

    tokens = torch.arange(10, 20)
    trainer = hf.Trainer(
        model,
        hf.TrainingArguments("run", max_steps=4, save_steps=2, use_cpu=True, report_to=[]),
        train_dataset=[{"input_ids": tokens, "labels": tokens}] * 8,
        callbacks=[Dashboard()],
    )
    pope.rename(tmp_path / "away")  # so the first evaluation fails
    (code,) = re.findall(r"```python\n(.*?)```", (DOCS / "training.md").read_text(), re.DOTALL)
    exec(code.replace("DIR", str(pope)), {"trainer": trainer})

    assert "no scores are logged for run/checkpoint-2, and training goes" in capfd.readouterr().err
    assert json.loads(Path("run/checkpoint-4/trainer_state.json").read_text())["global_step"] == 4
    headlines = [row for row in results() if row["headline"]]
    assert logged == {4: {f"eval_pope/popular/{row['metric']}": row["value"] for row in headlines}}
    assert result(metric="accuracy")["model"] == "run/checkpoint-4"

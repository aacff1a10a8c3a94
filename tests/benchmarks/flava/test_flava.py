"""FLAVA's tasks through the command line, with tiny encoders of the real architectures."""

import json
import re
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from eyechart.benchmarks.flava.task import LANGUAGE, Paper, recipe
from eyechart.cli import command as cli
from eyechart.core.errors import BadInput
from eyechart.core.settings import TrainSettings
from eyechart.inputs.abilities import in_order_of_head
from eyechart.inputs.templates import read_templates
from eyechart.store.features import Features
from support import flava_data
from support.commands import finish, read_lines, result, results, start, wait_until, write_lines
from support.encoder_runs import using, write_root
from support.in_process import PROCESS, InProcess
from support.tiny_encoders import classifier, save_encoder
from support.tiny_models import ARCHITECTURES, save_random

QUICK = ["train.learning_rate=3e-3", "train.steps=50", "train.batch_size=8", "train.image_size=48"]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return write_root(tmp_path_factory.mktemp("flava"), "flava", "bert", "vit")


@pytest.fixture(scope="module")
def study(root, slow_setup):
    command = ["eyechart", "suite=flava", *using(root, "flava"), *QUICK, "export=rows.jsonl"]
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(root)
        patch.setattr(PROCESS, InProcess)
        patch.setattr("sys.argv", command)
        cli.main()
    return root / "runs"


@pytest.fixture
def no_process(monkeypatch):
    monkeypatch.setattr(PROCESS, None)


def test_all_35_tasks_run_through_the_six_stages(root, study):
    rows = results(study)
    assert {row["benchmark"] for row in rows} == {*flava_data.TASKS, "flava"}
    assert len(flava_data.TASKS) == 35
    assert all(row["value"] is not None and not row["comparable"] for row in rows)
    methods = {row["benchmark"]: row.get("method") for row in rows}
    assert [list(methods.values()).count(m) for m in ("probe", "finetune", "zero_shot")] == [
        22,
        11,
        2,
    ]
    sizes = {
        row["subset"]: (row["n"], row["headline"]) for row in rows if row["metric"] == "average"
    }
    assert sizes == {
        "language": (8, True),
        "vision": (22, True),
        "multimodal": (11, True),
        "macro": (3, True),
    }
    assert all(row["parsed"]["official"] is not None for row in read_lines(root / "rows.jsonl"))
    assert "flava on stsb" in (study / "report.html").read_text()


@pytest.mark.parametrize(
    ("benchmark", "subset", "metric"),
    [
        ("imagenet", "val", "accuracy"),  # in shards
        ("cifar10", "test", "accuracy"),  # in Parquet
        ("dtd", "test", "accuracy"),  # in folders
        ("cola", "dev", "mcc"),
        ("qqp", "dev", "f1"),
        ("mnli", "dev", "accuracy"),
        ("stsb", "dev", "spearman"),
        ("vqav2", "val", "accuracy"),
        ("snli_ve", "test", "accuracy"),
        ("hateful_memes", "test_seen", "auroc"),
    ],
)
def test_each_kind_of_fitting_learns(study, benchmark, subset, metric):
    assert result(study, benchmark=benchmark, subset=subset, metric=metric)["value"] > 85


def test_signatures_say_what_was_fitted(study):
    assert "|probe:v1,validation=3,lambda=" in result(study, benchmark="cifar10")["signature"]
    assert "|probe:v1,validation=6,lambda=" in result(study, benchmark="dtd")["signature"]
    tuned = result(study, benchmark="rte")
    assert "|finetune:v1,learning_rate=0.003,batch_size=8,steps=50," in tuned["signature"]
    assert "|parts:1x8=50|" in tuned["signature"]
    assert "not comparable: train.steps=50 is not the paper's setting" in tuned["notes"]
    counts = {r["metric"]: r["n"] for r in results(study) if r["benchmark"] == "coco_retrieval"}
    assert (counts["tr@1"], counts["ir@10"]) == (9, 45)


def test_a_finished_suite_starts_no_model_and_rescores_elsewhere(eyechart, root, study, no_process):
    shutil.copytree(study, "runs")
    eyechart("suite=flava", *using(root, "flava"), *QUICK)
    assert results() == results(study)
    for folder in ("features", "fits", "images"):
        shutil.rmtree(Path("runs", folder))
    eyechart("stages=[parse,score,report]")
    assert results() == results(study)


def test_zero_shot_embeds_no_image_that_the_probe_has(eyechart, root, study, runs_encoder):
    shutil.copytree(study, "runs")
    command = ["benchmark=[cifar10,gtsrb]", "method=zero_shot", *using(root, "flava")]
    said = eyechart(*command).stderr
    assert said.count("9 distinct images, 9 already embedded") == 2
    assert "which this run replaces" in said
    assert "8 templates of ours" in result(benchmark="cifar10")["signature"]
    assert "2 templates from the data" in result(benchmark="gtsrb")["signature"]
    assert any("the method is zero_shot" in note for note in result(benchmark="gtsrb")["notes"])


def test_vqas_hidden_split_gets_a_submission_and_no_score(eyechart, root, study, runs_encoder):
    shutil.copytree(study, "runs")
    said = eyechart("benchmark=vqav2", "subsets=[testdev]", *using(root, "flava"), *QUICK).stderr
    assert "Fine-tuning" not in said
    row = result(subset="testdev", rule="official")
    assert (row["value"], row["headline"]) == (None, False)
    sent = json.loads(Path("runs/submissions/flava/vqav2/vqa_testdev_results.json").read_text())
    assert sent[2:4] == [{"question_id": 9001000 + n, "answer": "green"} for n in (0, 1)]


def test_a_trial_fit_leaves_the_full_runs_submission_alone(eyechart, root, study, runs_encoder):
    shutil.copytree(study, "runs")
    command = ("benchmark=vqav2", "subsets=[testdev]", *using(root, "flava"), *QUICK)
    eyechart(*command, "train.limit=4", "train.steps=1")
    written = Path("runs/submissions").rglob("vqa_testdev_results.json")
    assert [file.parent.name for file in written] == ["vqav2_train4"]


def test_an_encoder_takes_a_sample_and_its_average_is_an_estimate(eyechart, root, runs_encoder):
    command = ("benchmark=[gtsrb,dtd]", *using(root, "vit"))
    eyechart(*command, "sample=4")
    row = result(benchmark="gtsrb")
    assert (row["n"], row["share_asked"]) == (4, 4 / 9)
    assert not any("fitted on" in note for note in row["notes"])
    assert all(each["estimate"] for each in results() if each["benchmark"] == "flava")
    assert "flava" in {each["benchmark"] for each in results()}
    assert "Use sample=" in eyechart(*command, "precision=2", status=2).stderr


def test_what_a_model_cannot_do_is_named_first_and_the_rest_runs(eyechart, root, runs_encoder):
    command = ["benchmark=[cifar10,sst2,vqav2,coco_retrieval]", *using(root, "vit")]
    said = eyechart(*command, status=1).stderr
    assert said.startswith(
        "Warning: sst2, vqav2 cannot run: for method=finetune, vit takes no text"
    )
    assert "coco_retrieval cannot run: for method=zero_shot, vit does not embed images" in said
    assert {row["benchmark"] for row in results()} == {"cifar10"}


@pytest.mark.parametrize(
    ("model", "arguments", "expected"),
    [
        ("bert", "benchmark=cifar10", "bert takes no images"),
        (
            "bert",
            "benchmark=sst2 method=head",
            "no sequence classifier of its own. Use method=fine",
        ),
        ("flava", "benchmark=sst2 method=generate", "flava writes no text"),
        (
            "flava",
            "benchmark=sst2 method=probe",
            "method=probe does not apply. Use method=finetune",
        ),
        ("flava", "benchmark=mnli benchmark.mnli.words=[a,b]", "a word of its own for each label"),
        ("flava", "benchmark=hateful_memes subsets=[test_unseen]", "they are hidden"),
        ("flava", "benchmark=sst2 train.steps=3 train.epochs=1", "Give one"),
        ("flava", "benchmark=sst2 method=finetuned", "Did you mean finetune?"),
    ],
)
def test_a_mistake_is_named_before_a_model_loads(
    eyechart, root, no_process, model, arguments, expected
):
    assert expected in eyechart(*arguments.split(), *using(root, model), status=2).stderr


def test_nan_features_and_a_diverged_loss_fail_their_tasks_alone(eyechart, root, runs_encoder):
    shutil.copytree(root / "flava", "broken")
    weights = load_file("broken/model.safetensors")
    weights["flava.image_model.layernorm.weight"][0] = torch.nan
    save_file(weights, "broken/model.safetensors", {"format": "pt"})
    command = ["benchmark=[cifar10,coco_retrieval,sst2,rte]", "model=hf", "model.path=broken"]
    eyechart(*command, f"data={root}/data", "benchmark.sst2.paper.learning_rate=1e30", status=1)
    reasons = {row["benchmark"]: row.get("reason") for row in results()}
    assert "features of 18 training images are NaN" in reasons["cifar10"]
    assert "an image cannot be compared: its features are NaN" in reasons["coco_retrieval"]
    assert "the training loss diverged" in reasons["sst2"]
    assert reasons["rte"] is None


def test_a_killed_run_embeds_only_the_rest_and_a_missing_class_still_counts(
    eyechart, root, tmp_path, runs_encoder
):
    data = flava_data.write_class_folders(tmp_path / "data", train=600)
    for file in data.glob("train/red/*"):
        file.unlink()
    command = ["benchmark=dtd", *using(root, "vit")[:-1], f"data={data}", "backend.batch_size=1"]

    def stored():
        return sum(len(f.read_bytes()) // 74 for f in tmp_path.glob("runs/features/*/image/*.keys"))

    process = start(*command, cwd=tmp_path)
    wait_until(lambda: stored() >= 5, process)
    process.kill()
    finish(process, status=-9)
    assert (kept := stored()) < 400
    assert f"{kept} already embedded" in eyechart(*command).stderr
    assert stored() == 400 + 9
    row = result(tmp_path / "runs")
    assert row["value"] == pytest.approx(100 * 6 / 9)
    assert "no training row is of 1 of the classes (red); they still count" in row["notes"]


def stored_features(study, space):
    (folder,) = Path(study).glob(f"features/*/{space}")
    return Features(folder), [f.read_text().split()[::2] for f in folder.glob("*.keys")]


@pytest.mark.slow
def test_two_workers_equal_one_and_one_resumes_their_finetuning(
    eyechart, root, study, runs_encoder
):
    tasks = "benchmark=[cifar10,coco_retrieval,snli_ve,sst2]"
    command = [tasks, *using(root, "flava"), *QUICK, "backend.device=cpu"]

    def is_in_the_second_finetuning():
        done = {file.parent for file in Path().glob("runs/fits/*/weights.safetensors")}
        return done and {file.parent for file in Path().glob("runs/fits/*/checkpoint.pt")} - done

    process = start(*command, "devices=2", "train.checkpoint_seconds=0")
    wait_until(is_in_the_second_finetuning, process)
    process.kill()
    finish(process, status=-9)
    said = eyechart(*command).stderr
    assert "9 distinct images, 9 already embedded" in said

    for space in ("image", "image_joint", "text_joint"):
        ours, by_worker = stored_features("runs", space)
        keys = [key for written in by_worker for key in written]
        assert len(by_worker) == 2 and len(keys) == len(set(keys))
        alone, found = stored_features(study, space)[0].read(keys)
        assert found.all()
        np.testing.assert_allclose(ours.read(keys)[0], alone, atol=1e-5)

    def values(folder):
        rows = results(folder)
        return [r["value"] for r in rows if r["benchmark"] in ("cifar10", "coco_retrieval")]

    assert values("runs") == values(study) and len(values(study)) == 7
    row = result(benchmark="snli_ve", subset="test")
    assert row["value"] > 85 and "|parts:2x4=50|" in row["signature"]
    done = int(re.search(r"Resuming after step (\d+) of 50", said)[1])
    resumed = result(benchmark="sst2")
    assert resumed["value"] > 85
    assert f"|parts:2x4={done},1x8={50 - done}|" in resumed["signature"]


def test_a_heads_labels_are_mapped_by_name(eyechart, root, runs_encoder):
    """The checkpoint's second output always wins, and it is the task's first label."""
    model, tokenizer = classifier("POSITIVE", "Neg")
    model.classifier.bias.data = torch.tensor([0.0, 1e4])
    save_encoder(lambda: (model, tokenizer), Path("head"))
    command = ["benchmark=[sst2,mnli]", "method=head", "model=hf", "model.path=head"]
    said = eyechart(*command, f"data={root}/data", "export=rows.jsonl", status=1).stderr
    assert "Warning: mnli cannot run: its classifier has 2 outputs" in said
    assert {row["text"] for row in read_lines("rows.jsonl")} == {"negative"}


def test_a_head_without_names_goes_by_order_and_one_for_another_task_is_refused():
    assert in_order_of_head(("negative", "positive"), ("LABEL_0", "LABEL_1")) is None
    with pytest.raises(BadInput, match="its classifier says NEGATIVE, POSITIVE"):
        in_order_of_head(("entailment", "not_entailment"), ("NEGATIVE", "POSITIVE"))


def test_a_served_chat_model_takes_the_tasks_by_prompt(eyechart, root, serve, in_process):
    def respond(request):
        if "number from 0" in request.text:
            return "4 out of 5" if " is good" in request.text else "1"
        if "yes or no" in request.text:
            return "Yes." if " is good" in request.text else "No, not at all."
        return "Red."

    server = serve(respond)
    command = [
        *("benchmark=[gtsrb,cifar10,mrpc,stsb,vqav2,hateful_memes]", "method=generate"),
        *("model=hf", "model.path=chat", "backend=server", f"backend.url={server.url}"),
    ]
    eyechart(*command, f"data={root}/data")
    assert (
        "chat is not an encoder"
        in eyechart("benchmark=sst2", *command[2:], f"data={root}/data", status=2).stderr
    )
    score = partial(result, metric="accuracy")
    assert score(benchmark="gtsrb")["value"] == pytest.approx(100 / 3)
    assert score(benchmark="mrpc")["value"] == 100
    assert score(benchmark="hateful_memes", subset="test_seen")["value"] == 100
    auroc = result(benchmark="hateful_memes", subset="test_seen", metric="auroc", rule="official")
    assert "needs a probability" in auroc["reason"]
    assert score(benchmark="vqav2", subset="val")["value"] == pytest.approx(100 / 3)
    assert result(benchmark="stsb", metric="spearman")["value"] == pytest.approx(100 * 3**0.5 / 2)
    note = "not comparable: the method is generate, and that of FLAVA's paper finetune"
    assert note in score(benchmark="mrpc")["notes"]


@pytest.mark.slow
def test_a_local_chat_model_takes_texts_and_packed_images_together(eyechart, root, in_process):
    save_random(ARCHITECTURES["llava"], Path("chat"))
    command = ["benchmark=[gtsrb,sst2]", "model=hf", "model.path=chat", f"data={root}/data"]
    assert "Use method=generate" in eyechart(*command, status=2).stderr
    eyechart(*command, "method=generate", "limit=3", "export=rows.jsonl")
    rows = read_lines("rows.jsonl")
    assert [("text" in row, "seen_size" in row) for row in rows] == [(True, True)] * 3 + [
        (True, False)
    ] * 3


def test_rows_with_hidden_labels_are_never_scored(eyechart):
    rows = [{"sentence": "good", "label": label, "idx": n} for n, label in enumerate([1, -1, 0])]
    flava_data.write_parquet(Path("sst2/validation-00000-of-00001.parquet"), rows)
    write_lines("mine.jsonl", [{"id": n, "text": "1"} for n in range(3)])
    eyechart("benchmark=sst2", "data=sst2", "answers=mine.jsonl")
    assert (result()["n"], result()["value"]) == (2, 50)
    assert "not comparable: 1 of 3 rows is unlabelled and left out" in result()["notes"]


def test_vqa_answers_score_as_by_the_official_scorer(eyechart, reference):
    folder = reference / "data/vqav2"
    annotations = json.loads((folder / "text_only_annotations.json").read_text())["annotations"]
    chatty = [
        {"question_id": each["question_id"], "answer": f"{text[0].upper()}{text[1:]}."}
        for each in annotations
        for text in [each["multiple_choice_answer"]]
    ]
    Path("chatty.json").write_text(json.dumps(chatty))
    eyechart("benchmark=vqav2", f"data={folder}/text_only_questions.json", "answers=chatty.json")
    case = read_lines(reference / "vectors/vqa_aggregate.jsonl")[-1]
    kinds = case["expected"]["perAnswerType"].items()
    expected = {"train": 58.73} | {f"train/{k.replace('/', '_')}": value for k, value in kinds}
    assert {r["subset"]: round(r["value"], 2) for r in results() if r["headline"]} == expected
    assert round(result(subset="train", rule="careful")["value"], 2) == 96.73


def test_a_limit_cuts_the_training_rows_of_every_class_alike(eyechart, root):
    said = eyechart("benchmark=eurosat", f"data={root}/data", "limit=2", "until=prompt").stderr
    assert "2 samples on 2 images (test), and 6 to fit on" in said


def test_less_data_gets_the_papers_number_of_passes():
    paper = Paper(learning_rate=1e-5, batch_size=16, steps=2296, warmup_steps=137)
    whole, quarter = (recipe(LANGUAGE, paper, TrainSettings(), rows, 3668) for rows in (3668, 917))
    assert (whole.steps, whole.warmup_steps, whole.weight_decay) == (2296, 137, 0.1)
    assert (quarter.steps, quarter.warmup_steps) == (574, 34)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.txt", "\ufeffa {}.\r\n\r\nthe {c} \r\n"),
        ("t.json", '["a {}.", "the {}"]'),
        ("t", '{"CIFAR-10": {"templates": ["a {}.", "the {}"]}, "other": ["{}"]}'),
    ],
)
def test_templates_are_read_as_people_save_them(tmp_path, name, content):
    file = flava_data.write_file(tmp_path / name, content)
    assert read_templates(file, ["cifar10"]) == ["a {}.", "the {}"]


def test_a_template_without_a_place_for_the_class_is_refused(tmp_path):
    with pytest.raises(BadInput, match="template 2: add"):
        read_templates(flava_data.write_file(tmp_path / "t.txt", "a {}\na photo\n"), ["cifar10"])

"""A FLAVA score says what made it, by whatever route its answers came."""

import shutil
from pathlib import Path

import pytest

from eyechart.benchmarks import build_benchmark
from eyechart.benchmarks.flava.task_files import packaged_tasks
from eyechart.core.images import ImageLibrary
from support import flava_data
from support.commands import read_lines, result, results, write_lines
from support.encoder_runs import using
from support.in_process import PROCESS
from support.tiny_encoders import ENCODERS, save_encoder

pytestmark = pytest.mark.usefixtures("runs_encoder")
ZERO_SHOT = "not comparable: the method is zero_shot, and that of FLAVA's paper probe"
# Makes the invented data the published one, so that nothing else can mark a score.
AS_PUBLISHED = ["benchmark.gtsrb.sizes.test=[9]", "benchmark.gtsrb.sizes.train=[18]"]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("provenance")
    flava_data.write_vision_shards(folder / "data/gtsrb")
    flava_data.write_vision_parquet(folder / "data/cifar10")
    flava_data.write_class_folders(
        folder / "data/dtd", names=("n01440764", "n01443537", "n01484850")
    )
    flava_data.write_glue(folder / "data/sst2", "sst2")
    flava_data.write_karpathy(folder / "data/coco")
    for name in ("clip", "vit"):
        save_encoder(ENCODERS[name], folder / name)
    return folder


def task(name, **changes):
    return build_benchmark(name, packaged_tasks()[name] | changes)


def test_answers_keep_their_method_when_a_later_command_only_loads(eyechart, root):
    """Both methods read the same rows, so the load stage's artifact stays as it was."""
    command = ["benchmark=gtsrb", *using(root, "clip")]
    eyechart(*command, "method=zero_shot")
    before = results()
    eyechart(*command, "method=generate", "until=load")
    eyechart("stages=[parse,score,report]")
    assert results() == before
    assert result()["method"] == "zero_shot"


def test_exported_answers_come_back_with_their_method_and_caveats(eyechart, root):
    data = ["benchmark=gtsrb", f"data={root}/data", *AS_PUBLISHED]
    model = using(root, "clip")[:-1]
    eyechart(*data, *model)
    assert result()["comparable"]
    changed = ["train.limit=6", "++model.processor.do_normalize=false"]
    for options, method, notes in (
        (
            changed,
            "probe",
            [
                "not comparable: fitted on 6 of 18 rows",
                "not comparable: model.processor changes do_normalize",
            ],
        ),
        (["method=zero_shot"], "zero_shot", [ZERO_SHOT]),
    ):
        eyechart(*data, *model, *options, "export=rows.jsonl")
        eyechart(*data, "answers=rows.jsonl")
        ran, imported = (result(model=name) for name in ("clip", "rows"))
        assert (ran["method"], ran["comparable"], ran["notes"]) == (method, False, notes)
        for field in ("value", "method", "comparable", "notes"):
            assert imported[field] == ran[field]
    said = eyechart(*data, "answers=rows.jsonl", "method=probe", status=2).stderr
    assert "made with method=zero_shot, and this run has probe" in said


def test_exported_prompts_bring_a_chat_models_answers_back_as_such(eyechart, root):
    data = ["benchmark=sst2", f"data={root}/data"]
    eyechart(*data, "method=generate", "until=prompt", "export=prompts.jsonl")
    write_lines("chat.jsonl", [row | {"text": "1"} for row in read_lines("prompts.jsonl")])
    eyechart(*data, "answers=chat.jsonl")
    assert (result()["method"], result()["value"]) == ("generate", 0)  # as an index, 1 scores 50
    assert '|words:["negative","positive"]|' in result()["signature"]


def test_an_average_is_of_the_latest_weights_alone(eyechart, root):
    eyechart("benchmark=[gtsrb,cifar10,coco_retrieval]", *using(root, "clip"))
    assert result(benchmark="flava", subset="multimodal", rule="official")["n"] == 4
    other = ["model=hf", f"model.path={root}/vit", "model.name=clip", f"data={root}/data"]
    eyechart("benchmark=[gtsrb,dtd]", *other)
    rows = {row["subset"]: row for row in results() if row["benchmark"] == "flava"}
    assert list(rows) == ["vision", "macro"]
    assert rows["vision"]["made_from"] == ["dtd/test", "gtsrb/test"]
    left_out = "left out, because they were run with other weights under the same name"
    assert f"{left_out}: cifar10, coco_retrieval" in rows["macro"]["notes"]


def test_the_signature_tells_class_names_and_words_apart():
    names = [{"labels": labels} for labels in (["cat", "dog"], ["dog", "cat"], ["cat", "hound"])]
    assert len({task("pets", from_data=each).parser_settings["classes"] for each in names}) == 3
    assert task("rte", words=["true", "false"]).parser_settings == {"words": '["true","false"]'}


def test_only_a_departure_from_the_papers_recipe_is_a_caveat():
    assert task("snli_ve", train={"image_size": 224, "batch_size": 256}).method_caveats == ()
    assert task("vqav2", train={"image_size": 224}).method_caveats == (
        "train.image_size=224 is not the paper's setting",
    )
    paper = packaged_tasks()["rte"]["paper"] | {"steps": 10}
    assert task("rte", paper=paper).method_caveats == (
        "benchmark.rte.paper.steps=10 is not the paper's setting",
    )


def test_a_chat_prompt_lists_the_classes_and_is_built_once():
    pets = task("pets", method="generate", from_data={"labels": ["tabby_cat", "pug"]})
    first, second = (pets.prompt((), name)[0].content[1] for name in ("a.png", "b.png"))
    assert "Choose from: tabby cat; pug." in first
    assert first is second


def test_tasks_that_cannot_be_fetched_are_named_first_and_the_rest_runs(
    eyechart, root, monkeypatch
):
    fetched = []

    def fetch(copy, *_):
        fetched.append(copy.repository)
        return root / "data/cifar10"

    monkeypatch.setattr("eyechart.benchmarks.kinds.splits.HubCopy.fetch", fetch)
    tasks = "benchmark=[cifar10,kitti,snli_ve,vqav2]"
    said = eyechart(tasks, *using(root, "clip")[:-1], status=1).stderr
    assert said.startswith("Warning: kitti cannot run: it has no pinned copy")
    assert "snli_ve cannot run: it has no pinned copy" in said
    assert "vqav2 cannot run: its pinned copy is not known to have a train split" in said
    assert (fetched, result()["benchmark"]) == (["mteb/cifar10"], "cifar10")


def test_stored_runs_get_the_checks_of_new_ones(eyechart, root):
    eyechart("benchmark=[gtsrb,dtd,sst2]", f"data={root}/data", "until=prompt", "train.limit=9")
    stages = "stages=[prompt,generate,parse,score,report]"
    said = eyechart(stages, "train.limit=6", *using(root, "vit"), status=2).stderr
    assert "was loaded with train.limit=9. To change it, leave stages= out" in said

    said = eyechart(stages, "train.seed=1", *using(root, "vit"), status=1).stderr
    assert "sst2 cannot run: for method=finetune, vit takes no text" in said
    assert ",n=9|" in result(benchmark="gtsrb")["signature"]

    said = eyechart(stages, "method=zero_shot", *using(root, "clip"), status=1).stderr
    assert "sst2 cannot run: method=zero_shot does not apply" in said
    assert "dtd cannot run: its classes are codes, such as n01440764" in said
    assert ZERO_SHOT in result(model="clip", benchmark="gtsrb")["notes"]


def test_images_are_read_as_they_lie_on_the_disk(eyechart, root, monkeypatch):
    places, read = [], ImageLibrary.open

    def note(library, digest):
        place = library._paths[digest]
        places.append((place.path.name, place.offset))
        return read(library, digest)

    monkeypatch.setattr(ImageLibrary, "open", note)
    eyechart("benchmark=gtsrb", *using(root, "vit"), "backend.batch_size=1")
    training = places[:18]
    assert training == sorted(set(training)) and {name for name, _ in training} == {
        "0.tar",
        "1.tar",
    }


def test_cut_texts_are_counted_in_the_score_also_when_nothing_runs(eyechart, root, monkeypatch):
    """The tiny tokenizer has a token for each word, and adds two."""
    data = Path(shutil.copytree(root / "data/sst2", "sst2"))
    for split, lengths in (("dev", (30, 31)), ("train", (40, 50))):
        with (data / f"{split}.tsv").open("a") as file:
            file.writelines(f"{'good ' * words}\t1\n" for words in lengths)
    command = ["benchmark=sst2", *using(root, "clip")[:-1], "data=sst2", "train.steps=2"]
    for _ in range(2):
        eyechart(*command)
        assert result()["notes"][-2:] == [
            "1 of 14 distinct texts was cut to 32 tokens",
            "2 of 26 distinct training texts were cut to 32 tokens",
        ]
        monkeypatch.setattr(PROCESS, None)


def test_the_terminal_counts_retrievals_images_and_captions_apart(eyechart, root):
    shown = eyechart("benchmark=coco_retrieval", *using(root, "clip")).stdout
    assert " 9 / 45 " in shown


def test_a_plan_counts_an_encoders_work_and_how_much_of_it_is_done(eyechart, root):
    command = ["benchmark=[gtsrb,sst2]", *using(root, "clip"), "train.steps=2"]

    def planned():
        shown = " ".join(eyechart("plan", *command).stdout.split())
        return shown[shown.index("to do") :]

    assert "gtsrb images 27 0 27 sst2 training steps 2 0 2" in planned()
    eyechart(*command)
    assert "gtsrb images 27 27 0 sst2 training steps 2 2 0" in planned()

"""Captioning, against pycocoevalcap's figures."""

import json
from pathlib import Path

import pytest
from pycocoevalcap.cider.cider import Cider

from eyechart.metrics.captions import tokenise
from eyechart.metrics.spice import SpiceJvm
from support.commands import read_lines, result, results
from support.flava_data import picture
from support.samples import noise
from support.standard_data import embedded, write_split

pytestmark = pytest.mark.usefixtures("in_process")
NOCAPS_COMMIT = "a26b3fe1e0021164ec430c57c48085d58f2fe922"


@pytest.fixture
def vinvl(reference):
    return reference / "data/open-ended/coco-captions"


def write(path, document):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(json.dumps(document))


@pytest.mark.java
@pytest.mark.slow
def test_vinvls_captions_get_pycocoevalcaps_figures_in_all_and_by_domain(
    eyechart, vinvl, empty_cache, monkeypatch
):
    document = json.loads((vinvl / "references.json").read_text())
    for number, image in enumerate(document["images"]):
        image["domain"] = "in-domain" if number < 100 else "out-domain"
    write("root/nocaps/nocaps_val_4500_captions.json", document)
    answers = vinvl / "vinvl-large.json"
    # SPICE's own jars are tested in tests/metrics. Here its JVM replays one F-score.
    monkeypatch.setattr(SpiceJvm, "parse", lambda _, texts: [[]] * len(texts))
    monkeypatch.setattr(SpiceJvm, "match", lambda _, pairs: [0.25] * len(pairs))
    eyechart("benchmark=nocaps", "data=root", f"answers={answers}")
    expected = json.loads((vinvl / "expected.json").read_text()) | {"spice": 25}
    scores = {row["metric"]: row["value"] for row in results() if row["subset"] == "val"}
    wanted = ("bleu1", "bleu2", "bleu3", "bleu4", "meteor", "rouge_l", "cider", "spice")
    assert scores == {name: pytest.approx(expected[name], abs=1e-9) for name in wanted}

    rows = [*json.loads(answers.read_text()), *document["annotations"]]
    texts = {image["id"]: [] for image in document["images"]}
    for row, tokens in zip(rows, tokenise(row["caption"] for row in rows), strict=True):
        texts[row["image_id"]].append(tokens)
    references, said = (
        {k: own[part] for k, own in texts.items()} for part in (slice(1, 9), slice(1))
    )
    by_image = Cider().compute_score(references, said)[1]
    row = result(subset="val/in-domain", metric="cider")
    assert (row["value"], row["n"]) == (pytest.approx(100 * by_image[:100].mean()), 100)


def test_karpathys_file_takes_cocos_results_by_image_id(eyechart, reference):
    images = json.loads((reference / "data/coco/dataset_coco.json").read_text())["images"]
    said = [{"id": 1, "image_id": i["cocoid"], "caption": f"Of {i['cocoid']}."} for i in images]
    write("said.json", said[::-1])
    command = ["benchmark=coco_captions", f"data={reference}/data", "answers=said.json"]
    eyechart(*command, "until=generate", "export=rows.jsonl")
    exported = [(row["id"], row["image"], row["text"]) for row in read_lines("rows.jsonl")]
    assert exported == [
        (f"coco_captions/test/{i['cocoid']}", i["filename"], f"Of {i['cocoid']}.") for i in images
    ]
    write("said.json", said[1:])
    assert "has 21 answers" in eyechart(*command, "until=generate", status=2).stderr


def test_val2017_is_not_taken_for_karpathys_split_and_needs_its_captions(eyechart):
    images = [{"id": key, "file_name": f"{key:012}.jpg"} for key in (1, 2)]
    captions = [{"image_id": key, "caption": "A cat."} for key in (1, 2)]
    file = "coco/annotations/captions_val2017.json"
    Path("coco/val2017").mkdir(parents=True)
    for image in images:
        noise(image["id"]).save(f"coco/val2017/{image['file_name']}")
    write(file, {"images": images, "annotations": captions})
    command = ["benchmark=coco_captions", f"data={file}", "until=prompt"]
    assert "no images" not in eyechart(*command).stderr
    (stored,) = Path("runs").rglob("subsets.jsonl")
    assert "captions_val2017.json is not known to be Karpathy's split" in stored.read_text()
    write(file, {"images": images, "annotations": captions[:1]})
    assert "images[1]: image 2 has no caption" in eyechart(*command, status=2).stderr


def test_nocaps_without_data_reads_the_hubs_pinned_tables(eyechart, replay, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    copy = tmp_path / "hub/datasets--lmms-lab-encoder--NoCaps/snapshots" / NOCAPS_COMMIT
    write(copy / "README.md", "")
    for split, captions in (("validation", ["A cat. ", "A pet."]), ("test", [])):
        rows = [
            {"image": embedded(picture(split, key, 2)), "image_file_name": f"{split}{key}.jpg"}
            | {"image_id": key, "annotations_captions": captions}
            for key in (0, 1)
        ]
        write_split(copy / "data", split, rows)
    replay.script({"Provide a one-sentence caption for the provided image.": "A cat."})
    eyechart("benchmark=nocaps", "subsets=[val,test]", "until=generate", *replay.arguments)
    (stored,) = Path("runs").rglob("samples.jsonl")
    assert {sample["id"]: sample["gold"] for sample in read_lines(stored)} == {
        **{f"nocaps/val/{key}": ["A cat.", "A pet."] for key in (0, 1)},
        **{f"nocaps/test/{key}": [] for key in (0, 1)},
    }
    assert len(replay.take_calls()) == 4


@pytest.mark.java
def test_the_hidden_split_of_nocaps_gives_the_file_to_upload(eyechart, replay):
    images = [{"id": key, "file_name": f"a{key}.jpg", "domain": "in-domain"} for key in (0, 1)]
    write("nocaps/nocaps_test_image_info.json", {"images": images})
    Path("nocaps/test").mkdir()
    for image in images:
        noise(image["id"]).save(f"nocaps/test/{image['file_name']}")
    replay.script({"Provide a one-sentence caption for the provided image.": "A café."})
    eyechart("benchmark=nocaps", "data=nocaps", "benchmark.nocaps.spice=false", *replay.arguments)
    uploaded = json.loads(Path("runs/submissions/replay/nocaps/test.json").read_text())
    assert uploaded == [{"image_id": key, "caption": "A café."} for key in (0, 1)]
    assert results() == []

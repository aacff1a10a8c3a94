"""Encoders with their real weights, against predictions that were measured without eyechart."""

import json

import pytest

from support.commands import read_lines, result, results

pytestmark = [pytest.mark.weights, pytest.mark.usefixtures("in_process")]
CIFAR = "airplane automobile bird cat deer dog frog horse ship truck"


def vector(reference, name):
    return json.loads((reference / f"vectors/{name}.json").read_text())


def test_distilberts_own_head_scores_as_its_model_card_says(eyechart, reference):
    model = "model.path=distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    eyechart("benchmark=sst2", "method=head", "model=hf", model, f"data={reference}/data")
    assert (round(result()["value"], 3), result()["comparable"]) == (91.055, True)


def test_finetuning_a_small_bert_on_500_sentences_beats_chance(eyechart, reference):
    model = ["model=hf", "model.path=google/bert_uncased_L-2_H-128_A-2"]
    quick = ["train.learning_rate=3e-4", "train.epochs=5"]
    eyechart("benchmark=sst2", *model, *quick, f"data={reference}/data")
    assert result()["ci95"][0] > 58  # the commoner label has 50.9


def test_siglip_classifies_retrieves_and_is_probed(eyechart, reference, tmp_path):
    prompts = json.loads((reference / "data/zeroshot_prompts.json").read_text())
    (tmp_path / "one.txt").write_text(prompts["CIFAR10"]["templates"][0])
    common = ["model=siglip_b16_224", f"data={reference}/data", "limit=22"]
    zero_shot = ["method=zero_shot", "templates=one.txt", "export=rows.jsonl"]
    eyechart("benchmark=[cifar10,coco_retrieval]", *common, *zero_shot)
    said = "".join(str(CIFAR.split().index(row["text"])) for row in read_lines("rows.jsonl")[:22])
    assert said == vector(reference, "siglip_cifar10_200")["single_template"]["predictions"][:22]
    recalls = {r["metric"].upper(): r["value"] / 100 for r in results() if "@" in r["metric"]}
    assert recalls == pytest.approx(vector(reference, "siglip_coco_22")["expected"], abs=1e-6)

    assert "22 already embedded" in eyechart("benchmark=cifar10", *common).stderr
    assert result(benchmark="cifar10")["value"] > 45  # from two images a class; chance is 10

import json
import shutil
from pathlib import Path

import pytest
from scipy import stats

from eyechart import BadInput, compare, load_results
from eyechart.metrics import yes_no
from support import flava_data
from support.commands import read_lines, write_lines
from support.compared import csv_rows, one, score_pope, score_texts, write_questions
from support.hallucination_data import write_translated_pope
from support.replay import REPLIES
from support.samples import noise

pytestmark = pytest.mark.usefixtures("in_process")
# B is right on nine images where A is not, and wrong on one. Two of B's gains share an image.
A_ERRS, B_ERRS = {0, 1, *range(2, 18, 2)}, {39}


@pytest.fixture(scope="module")
def made():
    return {}


@pytest.fixture
def study(eyechart, made, tmp_path_factory):
    """Models a and b in runs, made once."""
    if not made:
        write_questions()
        score_pope(eyechart, "a", A_ERRS)
        score_pope(eyechart, "b", B_ERRS)
        made["folder"] = shutil.copytree(Path(), tmp_path_factory.mktemp("made") / "copy")
    shutil.copytree(made["folder"], Path(), dirs_exist_ok=True)


def test_the_difference_its_test_and_the_flipped_samples(eyechart, study):
    shutil.rmtree("data")
    printed = eyechart("compare", "a", "b", "export=flips.jsonl").stdout
    # Signed changes of 2, 1 (eight times) and -1 sum to 9 or more in 10 of 1,024 ways.
    assert one(compare("a", "b").differences, metric="accuracy")["p_value"] == 2 * 10 / 1024
    line = next(line for line in printed.splitlines() if "accuracy" in line).split()
    assert line[:7] + line[-2:] == [
        *("popular", "accuracy", "official", "40", "75.00", "97.50", "+22.50", "0.0195", "B")
    ]
    assert "irrelevant (lower is better)" in printed
    assert "B does better on 10 samples, and worse on 1" in printed
    assert "These are 6 tests, uncorrected" in printed
    flips = read_lines("flips.jsonl")
    assert [flip["id"] for flip in flips] == [f"pope/popular/{n}" for n in sorted(A_ERRS | B_ERRS)]
    assert one(flips, image="19.jpg", gold="no", text_a="no", text_b="yes", credit_a=1, credit_b=0)


def test_studies_pair_by_name_and_a_model_is_named_within_a_study(eyechart, study):
    score_pope(eyechart, "new[x=1]:v2", B_ERRS, "out=other")
    shutil.copytree("runs", "copy")

    def sides(*names):
        rows = compare(*names).differences
        return [
            (r["model_a"], r["model_b"], r["difference"]) for r in rows if r["metric"] == "accuracy"
        ]

    assert sides("runs", "copy") == [("a", "a", 0), ("b", "b", 0)]
    assert (
        sides("a", "other") == sides("copy:a", "other:new[x=1]:v2") == [("a", "new[x=1]:v2", 22.5)]
    )
    assert "+22.50" in eyechart("compare", "runs:a", "new[x=1]:v2", "out=other").stdout
    with pytest.raises(BadInput, match="No model is on both sides"):
        compare("runs", "other")
    Path("copy").rename("a")
    with pytest.raises(BadInput, match="Write runs:a for the model"):
        compare("a", "b")


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("a", "Usage: eyechart compare A B"),
        ("a b --json", "Usage"),
        ("a b subset=popular", "Did you mean subsets?"),
        ("a bb", "Unknown model 'bb'. Did you mean b?"),
        ("a b out=nowhere", "a is no study folder, and nowhere holds no models"),
        ("a b benchmark=poep", "Did you mean pope?"),
        ("a b subsets=[populer]", "Did you mean popular?"),
        ("a b export=runs/runs/x.json", "the study's own files"),
        ("a b export=answers.jsonl", "would overwrite answers.jsonl"),
    ],
)
def test_a_mistake_is_named(eyechart, study, arguments, expected):
    assert expected in eyechart("compare", *arguments.split(), status=2).stderr


def test_a_limited_run_is_compared_on_the_shared_samples_and_says_so(eyechart, study):
    score_pope(eyechart, "trial", B_ERRS, "limit=10")
    found = compare("a", "trial")
    row = one(found.differences, metric="accuracy")
    assert (row["value_a"], row["value_b"], row["n"]) == (50, 100, 20)
    assert "20 of A's 40 and B's 20" in row["notes"]
    assert one(found.settings, setting="limit", value_a=None, value_b="10")


@pytest.mark.parametrize("change", [{"label": "no"}, {"image": "other.jpg"}])
def test_the_same_ids_with_another_gold_or_image_are_not_paired(eyechart, study, change):
    write_questions("v2", change=lambda row: row | change if row["question_id"] == 4 else row)
    score_pope(eyechart, "b", B_ERRS, data="v2")
    printed = eyechart("compare", "a", "b", status=1).stdout
    assert "1 id on both sides with another image, gold or group (first: pope/popular/4)" in printed
    found = compare("a", "b")
    assert {(row["difference"], row["p_value"]) for row in found.differences} == {(None, None)}
    assert not found.flips


def test_an_images_ending_makes_no_other_data(eyechart, study):
    write_questions("hub", change=lambda row: row | {"image": row["image"][:-3] + "PNG"})
    before = compare("a", "b")
    score_pope(eyechart, "b", B_ERRS, data="hub")
    after = compare("a", "b")
    assert (after.differences, after.flips) == (before.differences, before.flips)
    assert one(after.differences, metric="accuracy")["difference"] == 100 * (10 - 1) / 40


def test_another_wording_of_a_question_is_paired_with_a_note(eyechart, study):
    write_questions("v2", change=lambda row: row | {"text": row["text"].upper()})
    score_pope(eyechart, "b", B_ERRS, data="v2")
    row = one(compare("a", "b").differences, metric="accuracy", difference=22.5)
    assert "40 samples with the same image and gold, but not the same question" in row["notes"]


def test_a_withheld_score_stays_withheld_though_the_shared_samples_are_answered(eyechart, study):
    score_pope(eyechart, "c", A_ERRS, failed={39}, status=1)
    score_pope(eyechart, "d", B_ERRS, "limit=10")
    row = one(compare("c", "d").differences, metric="accuracy", value_a=None, difference=None)
    assert row["reason"].startswith("A has no score: 1 of 40 samples has no answer")


def test_a_score_that_its_readings_no_longer_give_is_refused(eyechart, study, monkeypatch):
    monkeypatch.setitem(yes_no.METRICS, "f1", yes_no.METRICS["precision"])
    assert "eyechart stages=[parse,score,report]" in eyechart("compare", "a", "b", status=1).stdout
    rows = compare("a", "b").differences
    assert one(rows, metric="f1", value_a=None, value_b=None, difference=None, p_value=None)
    assert one(rows, metric="accuracy", difference=22.5)


def test_a_mean_over_languages_is_made_again_of_those_that_both_have(eyechart, pope):
    write_translated_pope(pope, ["de", "fr"], ["popular"])
    ids = {
        code: [f"pope_mul/{code}/popular/{n}" for n in range(1, 13)] for code in ("en", "de", "fr")
    }
    english, german = (
        dict(zip(ids["en"], ["yes", "no"] * 6, strict=True)),
        dict.fromkeys(ids["de"], "ja"),
    )
    command = ["benchmark=pope_mul", f"data={pope}", "subsets=[popular]"]
    score_texts(eyechart, "a", english | german | dict.fromkeys(ids["fr"], "?"), *command)
    score_texts(eyechart, "b", english | german, *command)
    assert one(
        load_results(), model="a", subset="mean/popular", metric="accuracy", value=50, headline=True
    )
    row = one(compare("a", "b", subsets="mean").differences, metric="accuracy")
    assert (row["value_a"], row["value_b"]) == (75, 75)
    assert "without fr/popular" in row["notes"]
    table = csv_rows(eyechart("table", "format=csv").stdout)
    assert one(table, Metric="Acc.", Model="b", **{"High resource de": "50.0", "Mean": "75.0"})


def test_correlations_and_flavas_averages(eyechart):
    golds = [0.4, 4.8, 2.6] * 4
    said = {
        "a": [1, 2, 3, 2, 2, 1, 4, 3, 0, 1, 5, 2],
        "b": [g + n / 100 for n, g in enumerate(golds)],
    }
    for task in ("stsb", "mrpc"):
        flava_data.write_glue(Path("glue", flava_data.GLUE[task][0]), task)
    for name, numbers in said.items():
        texts = {f"stsb/dev/{n}": str(number) for n, number in enumerate(numbers)}
        score_texts(eyechart, name, texts, "benchmark=stsb", "data=glue/STS-B")
        texts = {f"mrpc/dev/{n}": "equivalent" for n in range(12)}
        score_texts(eyechart, name, texts, "benchmark=mrpc", "data=glue/MRPC")
    rows = compare("a", "b").differences
    lead = {}
    for metric, of in (("pearson", stats.pearsonr), ("spearman", stats.spearmanr)):
        lead[metric] = 100 * (of(golds, said["b"]).statistic - of(golds, said["a"]).statistic)
        row = one(rows, metric=metric, difference=pytest.approx(lead[metric]))
        assert row["ci_low"] < lead[metric] < row["ci_high"] and 2 / 4096 <= row["p_value"] < 1
    assert one(rows, subset="language", p_value=None, difference=pytest.approx(lead["pearson"] / 2))

    table = csv_rows(eyechart("table", "benchmark=flava", "format=csv").stdout)
    assert [row["Task"] for row in table] == ["mrpc", "stsb", "Language average", "Macro average"]
    assert float(table[0]["a"]) == pytest.approx((50 + 200 / 3) / 2)  # accuracy and F1
    assert "Partial" in table[2]["Notes"]


def test_rankings_among_different_candidates_are_not_compared(eyechart):
    flava_data.write_karpathy(Path("coco"))
    for name, limit in (("a", 3), ("b", 2)):
        command = ["benchmark=coco_retrieval", "data=coco", f"limit={limit}"]
        eyechart(*command, "until=prompt", "export=rows.jsonl")
        score_texts(eyechart, name, {row["id"]: "[]" for row in read_lines("rows.jsonl")}, *command)
    reasons = {row["reason"] for row in compare("a", "b").differences}
    assert len(reasons) == 1 and "ranked different candidates" in reasons.pop()


def test_real_answers_to_mme_differ_by_the_official_totals(eyechart, reference):
    for name in ("LaVIN", "llava-v1.5-13b"):
        eyechart("benchmark=mme", f"answers={reference}/data/mme/results/{name}", "until=score")
    row = one(compare("LaVIN", "llava-v1.5-13b", subsets="perception").differences, metric="score")
    assert row["difference"] == pytest.approx(1531.32 - 963.61, abs=0.01)
    assert row["ci_low"] < row["difference"] < row["ci_high"] and row["images"] == 1057
    assert "| 107.50 | 963.61 | 87.14 |" in eyechart("table").stdout


def test_settings_and_how_the_runs_ran_and_other_image_bytes(eyechart, pope, replay, command):
    command += ["until=score"]
    eyechart(*command, "backend.batch_size=2")
    replay.script(REPLIES | {"cat": "No. \x1b[2J\x9b"})
    changed = ["model.dtype=float16", "backend.batch_size=3", "benchmark.pope.suffix=' A|B'"]
    noise(9).save(pope / "val2014/2.jpg")
    eyechart(*command, *changed, "limit=2", "model.name=half")
    found = compare("replay", "half")
    settings = {row["setting"]: (row["value_a"], row["value_b"]) for row in found.settings}
    assert settings.pop("model.dtype") == ("float32", "float16")
    assert settings.pop("ran.batch_size") == ("2", "3")
    assert settings.pop("benchmark.pope.suffix")[1] == " A|B"
    assert json.loads(settings.pop("signature.prompt")[1]) == "{question} A|B"
    assert settings.keys() == {"limit", "signature.n", "signature.data", "signature.images"}
    assert one(found.differences, subset="all", metric="recall", difference=-50)
    assert r'"No. \u001b[2J\x9b"' in eyechart("compare", "replay", "half").stdout

    eyechart(*command, *changed, "model.name=half")
    assert all("another image" in row["reason"] for row in compare("replay", "half").differences)


def test_judges_that_differ_are_named_and_other_repeats_are_still_paired(eyechart, serve):
    folder = Path("data/llava-bench/in-the-wild")
    rows = [
        {"question_id": n, "image": f"{n}.jpg", "text": f"Q{n}?", "category": "conv"}
        for n in range(8)
    ]
    for name in ("questions", "answers_gpt4"):
        write_lines(folder / f"{name}.jsonl", rows)
    write_lines(folder / "context.jsonl", [{"image": row["image"], "caption": "A"} for row in rows])
    rule = {"role": "Assistant", "prompt": "Mark."}
    (folder.parent / "rule.json").write_text(json.dumps({"llava_bench_conv": rule}))
    server = serve(lambda received: "8 8" if "Good" in received.text else "8 4")
    for name, text, repeats in (("a", "Poor", 1), ("b", "Good", 2)):
        judge = [f"judge.url={server.url}", "judge.model=j", f"judge.repeats={repeats}"]
        texts = {f"llava_bench_wild/conv/{n}": text for n in range(8)}
        score_texts(eyechart, name, texts, "benchmark=llava_bench_wild", "data=data", *judge)
    found = compare("a", "b")
    row = one(found.differences, metric="relative_score", difference=50, p_value=2 / 256)
    assert "the judge or its settings differ" in row["notes"]
    assert one(found.settings, setting="judge.repeats", value_a="1", value_b="2")
    assert "Scored by the careful rule. Judged by j." in eyechart("table").stdout


def test_a_users_benchmark_under_two_ways_of_matching_is_paired_with_a_note(eyechart):
    write_lines("t.jsonl", [{"question": "?", "answers": ["2", "2", "3", "3"]}])
    for match in ("any", "vqa"):
        Path("t.yaml").write_text(f"kind: short_answer\ndata: t.jsonl\nmatch: {match}")
        score_texts(eyechart, match, {"t/all/1": "two"}, "benchmark=t.yaml")
    # Leaving out one of the four gives 1/3 twice, and 2/3 twice.
    row = one(compare("any", "vqa").differences, metric="accuracy", difference=pytest.approx(-50))
    assert "the sides are scored differently" in row["notes"]

"""What the page holds, read from its data."""

import base64
import io
import json
import shutil
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest
from PIL import Image

from eyechart.core.digests import digest_file
from eyechart.core.records import Score
from eyechart.results.report import browser, columns, scan, sections, thumbnails
from eyechart.results.report.charts import sweeps
from eyechart.results.report.leaderboard import leaderboard
from eyechart.results.report.published import publications, published_beside
from eyechart.results.run_scores import RunScores
from eyechart.stages.report import report
from eyechart.store.runs import Run
from eyechart.store.study import Study
from support.commands import read_lines, results, write_lines
from support.grounding_data import Thing, write_mdetr
from support.report_page import answers_of, blocks_of, page_data
from support.report_study import in_thousandths, run
from support.samples import noise

pytestmark = pytest.mark.usefixtures("in_process")
SIZE = 1200  # of each split
SPLITS = ("random", "popular")


def browser_of(study="runs"):
    return page_data(study)["benchmarks"][0]["browser"]


def totals(model, study="runs"):
    marks = Counter(name for each in answers_of(model, study) for name in ("all", *each["marks"]))
    return {name: number for name, number in marks.items() if name != "right"}


def images_of(study="runs"):
    return {
        name: image for own in browser_of(study)["images"].values() for name, image in own.items()
    }


def questions(thing="cat"):
    return [
        {"question_id": n, "image": f"{n % 40}.jpg", "text": f"Is there a {thing}?", "label": "yes"}
        for n in range(SIZE)
    ]


def reply(model, n):
    """a: wrong on every 4th. b: wrong on every 6th, and has one odd answer of each kind."""
    odd = {
        7: {"text": 'Maybe "finish":"length" "malformed":true'},  # a yes to the official rule
        11: {"text": "Yes", "finish": "length"},
        13: {"error": "refused"},
    }
    usual = {"text": "Yes" if n % {"a": 4, "b": 6}[model] else "No"}
    return odd.get(n, usual) if model == "b" else usual


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    (folder / "data/val2014").mkdir(parents=True)
    for number in range(40):
        noise(number, (160, 120)).save(folder / f"data/val2014/{number}.jpg")
    for split in SPLITS:
        write_lines(folder / f"data/coco/coco_pope_{split}.json", questions())
    for model in "ab":
        rows = [{"id": f"pope/{s}/{n}"} | reply(model, n) for s in SPLITS for n in range(SIZE)]
        answers = write_lines(folder / f"{model}.jsonl", rows)
        keys = [f"data={folder}/data", f"answers={answers}", f"out={folder}/runs"]
        run("benchmark=pope", *keys, "until=score", status=model == "b")
    report(Study(folder / "runs"))
    return folder


@pytest.fixture
def study(made, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Study(shutil.copytree(made / "runs", tmp_path / "runs"))


@pytest.fixture
def few_cards(monkeypatch):
    monkeypatch.setattr(browser, "MOST_PICTURED", 10)


def test_the_page_holds_every_answer_with_its_own_sample_and_marks(made):
    for model in "ab":
        held = answers_of(model, made / "runs")
        assert [each["id"] for each in held] == [
            f"pope/{s}/{n}" for s in SPLITS for n in range(SIZE)
        ]
        assert [(each["images"], each.get("text")) for each in held] == 2 * [
            ([f"{n % 40}.jpg"], reply(model, n).get("text")) for n in range(SIZE)
        ]
    # Of 1,200: 300 are multiples of 4, and 200 of 6.
    odd = dict.fromkeys(["malformed", "cut_off", "rules_disagree", "failed"], 2)
    assert totals("a", made / "runs") == {"all": 2 * SIZE, "wrong": 600}
    assert totals("b", made / "runs") == {"all": 2 * SIZE, "wrong": 400} | odd
    assert len({image["block"] for image in images_of(made / "runs").values()}) == 40
    a, b = browser_of(made / "runs")["runs"]
    assert a["whole"]["samples"] == b["whole"]["samples"]  # held once


def test_the_fewest_images_serve_every_filter(study, monkeypatch):
    monkeypatch.setattr(sections, "IMAGE_BYTES", 1)
    report(study)
    shown = images_of()
    assert len(shown) == 8
    for model in "ab":
        pictured = (each for each in answers_of(model) if each["images"][0] in shown)
        assert {name for each in pictured for name in each["marks"]} >= totals(model).keys() - {
            "all"
        }


@pytest.mark.parametrize("limit", ["MOST_ANSWERS", "MOST_TEXT_BYTES"])
def test_beyond_a_limit_the_largest_benchmark_is_thinned(study, few_cards, monkeypatch, limit):
    first, _ = study.runs()
    study.save_run(replace(first, benchmark="small"))
    sizes = {each.name: each for each in sections.sections(study, study.runs(), None)}
    both = 6 * SIZE if limit == "MOST_ANSWERS" else sum(len(s.whole) for s in sizes.values())
    for most, thinned in ((both, []), (both - 1, ["pope"])):
        monkeypatch.setattr(sections, limit, most)
        report(study, ())
        assert page_data()["thinned"] == thinned
    a, b = ([each["id"] for each in answers_of(m) if each["benchmark"] == "pope"] for m in "ab")
    assert a == b and len(a) == pytest.approx(columns.THINNED_TO, rel=0.15)
    assert sum(each["benchmark"] == "small" for each in answers_of()) == 2 * SIZE


def test_the_images_stay_within_their_budget_with_many_benchmarks(study, monkeypatch):
    monkeypatch.setattr(sections, "IMAGE_BYTES", 600_000)
    runs = study.runs()
    for n in range(8):
        study.save_run(replace(runs[n % 2], model=f"m{n % 2}", benchmark=f"b{n // 2}"))
    report(study)
    # An image counts in the share of each benchmark that shows it.
    shown = [own for b in page_data()["benchmarks"] for own in b["browser"]["images"].values()]
    blocks = blocks_of()
    assert 600_000 < sum(len(blocks[i["block"]]) for own in shown for i in own.values()) < 700_000


def test_a_second_report_reads_no_table_through_and_decodes_no_image(study, few_cards, monkeypatch):
    report(study)
    first = Path("runs/report.html").read_bytes()
    with monkeypatch.context() as patch:
        for module, name in ((scan, "transcript"), (thumbnails, "_open")):
            patch.delattr(module, name)
        report(study)
    assert Path("runs/report.html").read_bytes() == first
    for file in Path("runs/cache").glob("*/*"):
        file.write_bytes(file.read_bytes()[:-40])
    report(study)
    assert Path("runs/report.html").read_bytes() == first


@pytest.mark.parametrize("table", ["outcomes", "parsed"])
@pytest.mark.parametrize("is_deleted", [False, True])
def test_a_damaged_artifact_costs_only_that_runs_samples(study, few_cards, table, is_deleted):
    report(study)
    before = results()
    stage = {"outcomes": "generate", "parsed": "parse"}[table]
    (damaged,) = (each for each in study.runs() if each.model == "a")
    file = study.artifact(damaged, stage).file(table)
    file.write_bytes(file.read_bytes().replace(b'o"', b'x"'))
    if is_deleted:
        file.unlink()
    report(study)
    assert results() == before
    assert "a on pope are missing or damaged" in browser_of()["remarks"][0]
    assert {each["model"] for each in answers_of()} == {"b"}


def test_a_study_from_before_credits_were_stored_opens(study, few_cards):
    for file in Path("runs/artifacts/score").glob("*/manifest.json"):
        manifest = json.loads(file.read_text())
        for table in ("credits", "disputes"):
            del manifest["tables"][table]
            file.with_name(f"{table}.jsonl").unlink()
        file.write_text(json.dumps(manifest))
    report(study)
    counts = totals("b")
    assert (counts["all"], "wrong" in counts, counts["rules_disagree"]) == (2 * SIZE, False, 2)
    assert "stages=[parse,score,report] adds them" in browser_of()["remarks"][0]


def test_a_run_whose_benchmark_cannot_be_built_keeps_its_cards(study, few_cards):
    report(study)
    before = answers_of()
    for each in study.runs():
        study.save_run(replace(each, scored=replace(each.scored, settings={"kind": "retired"})))
    report(study)
    assert answers_of() == before and len(before) == 4 * SIZE


def test_the_order_of_stored_fields_does_not_matter(study, few_cards):
    report(study)
    before = page_data()
    for file in Path("runs/artifacts").glob("*/*/manifest.json"):
        manifest = json.loads(file.read_text())
        for table in manifest["tables"].keys() & {"images", "outcomes", "parsed", "requests"}:
            path = file.with_name(f"{table}.jsonl")
            write_lines(path, [dict(reversed(row.items())) for row in read_lines(path)])
            manifest["tables"][table] = digest_file(path)
        file.write_text(json.dumps(manifest))
    report(study)
    assert page_data() == before


def test_images_that_are_gone_or_changed_and_failed_calls_are_explained(eyechart, command, replay):
    replay.script(fail_on="fox")
    eyechart(*command, "until=score", status=1)
    Path("data/val2014/0.jpg").unlink()
    noise(9).save("data/val2014/1.jpg")
    report(Study(Path("runs")))
    images = images_of()
    assert "no longer where" in images["0.jpg"]["missing"]
    assert "has changed" in images["1.jpg"]["missing"]
    (encoded,) = (blocks_of()[each["block"]] for each in images.values() if "block" in each)
    assert Image.open(io.BytesIO(base64.b64decode(encoded))).size == (48, 32)
    assert [a["error"] for a in answers_of() if "error" in a] == ["device error"] * 3


def test_a_study_without_scores_gets_a_page(tmp_path):
    report(Study(tmp_path))
    assert (results(tmp_path), page_data(tmp_path)["benchmarks"]) == ([], [])


def test_boxes_in_another_order_are_readable_and_still_give_the_dialect_away(eyechart):
    things = [Thing(n, n, (400, 400), [10, 200 + n, 60, 150], ["it"]) for n in range(12)]
    write_mdetr("data", things)
    for name, order in (("in_xy", (0, 1, 2, 3)), ("in_yx", (1, 0, 3, 2))):
        boxes = ([(10, 200 + n, 70, 350 + n)[at] for at in order] for n in range(12))
        texts = (in_thousandths(box, (400, 400)).replace("bbox_2d", "box_2d") for box in boxes)
        rows = [{"id": f"refcoco/val/{n}_0", "text": text} for n, text in enumerate(texts)]
        keys = [f"answers={write_lines(f'{name}.jsonl', rows)}", f"model.name={name}"]
        eyechart("benchmark=refcoco", "data=data", "model=gemini", *keys)
    in_xy, in_yx = page_data()["benchmarks"][0]["runs"]
    assert "warnings" not in in_yx
    ((_, text, *_),) = in_xy["warnings"]
    assert "of 12 answers, 0 hit when read as gemini, and 12 with model.dialect=" in text


def test_nearly_one_answer_is_warned_of_unless_the_labels_are_so_too(eyechart):
    rows = questions()[:40]
    write_lines("data/coco_pope_random.json", rows)
    write_lines(
        "data/coco_pope_popular.json", [*rows[:20], *(r | {"label": "no"} for r in rows[20:])]
    )
    texts = ["No", *["Yes"] * 39]
    answers = [{"id": f"pope/{s}/{n}", "text": t} for s in SPLITS for n, t in enumerate(texts)]
    eyechart("benchmark=pope", "data=data", f"answers={write_lines('a.jsonl', answers)}")
    text = "39 of 40 answers are read as 'yes' by the official and careful rules, which is the "
    assert page_data()["benchmarks"][0]["runs"][0]["warnings"] == [
        [["popular"], text + "label of 20.", "all", 1]
    ]


def test_real_answers_stand_beside_their_published_figure_and_filter_as_counted(
    eyechart, reference, few_cards
):
    eyechart("benchmark=mme", f"answers={reference}/data/mme/results/llava-v1.5-13b", "until=score")
    eyechart("benchmark=mme", f"answers={reference}/data/mme/results/LaVIN", "export=rows.jsonl")
    data = page_data()
    (theirs,) = (f for f in data["benchmarks"][0]["published"] if f["model"] == "LLaVA-1.5-13B")
    wanted = ("llava-v1.5-13b", theirs["subset"], theirs["metric"], theirs["rule"])
    (ours,) = (r for r in results() if (r["model"], r["subset"], r["metric"], r["rule"]) == wanted)
    assert f"{ours['value']:.1f}" == theirs["value"]
    assert totals("LaVIN")["all"] == 2374
    readings = [row["parsed"] for row in read_lines("rows.jsonl")]
    assert totals("LaVIN")["malformed"] == sum(None in r.values() for r in readings) > 0


def score(subset, metric, **changes):
    return replace(Score(subset, metric, "official", True, 50, None, 8910, "", True), **changes)


@pytest.mark.parametrize(
    ("benchmark", "ours", "values"),
    [
        ("refcoco", score("val", "accuracy"), ["52.32"]),
        ("refcoco", score("val", "accuracy", comparable=False), []),
        ("refcoco", score("val", "accuracy", value=None), []),
        ("flickr30k_entities", score("test", "r@1", rule="merged_box"), []),
        ("pope", score("all", "f1"), ["85.9", "85.9"]),
        ("pope", score("all", "f1", n=9000), []),  # the later release
        ("cifar10", score("test", "accuracy", method="probe"), ["92.87"]),
        ("cifar10", score("test", "accuracy"), []),  # answers made elsewhere, by any method
    ],
)
def test_a_published_figure_needs_the_same_protocol(benchmark, ours, values):
    assert [figure["value"] for figure in published_beside(benchmark, [ours])] == values


def test_every_published_figure_is_of_a_benchmark_that_exists():
    known = {file.stem for file in Path(__file__).parents[3].glob("conf/benchmark/*.yaml")}
    assert {name for each in publications() for name in each.figures} <= {*known, "flava"}


def test_the_leaderboard_takes_the_widest_subset_and_one_of_each_model():
    def result(model, *scores):
        return RunScores(None, Run(model, "any", (), {}, 0), list(scores), {})

    leaves = [score(name, metric) for name in "pqrst" for metric in ("odd", "odder")]
    whole = [score("all", metric, made_from=(*"pqrst",)) for metric in ("odd", "odder")]

    def lines(*results):
        return [(line["subset"], line["metric"]) for line in leaderboard(results)]

    assert lines(result("a", *leaves, *whole)) == [("all", "odd")]
    assert lines(result("a", *leaves, *whole), result("b", leaves[2])) == [
        ("all", "odd"),
        ("q", "odd"),
    ]


def test_steps_come_from_names_that_differ_in_nothing_else():
    names = ["a/checkpoint-1000", "a/checkpoint-500", "b/checkpoint-500", "x_step2k", "x_step_10"]
    names += ["x_step2.5k", "llava-7b", "llava-13b", "jupiter-1", "jupiter-2"]
    assert sweeps(names) == {
        "a/checkpoint-*": [(500, "a/checkpoint-500"), (1000, "a/checkpoint-1000")],
        "x_step*": [(2000, "x_step2k"), (2500, "x_step2.5k")],
    }

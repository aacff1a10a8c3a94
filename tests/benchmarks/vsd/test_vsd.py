"""All but SPICE, which the empty cache leaves null: a run that scores ends with status 1."""

import codecs
import json
import shutil
import zipfile
from pathlib import Path

import pytest
from PIL import Image

from eyechart.benchmarks.vsd import files as vsd_files
from eyechart.benchmarks.vsd import submission as vsd_submission
from eyechart.core.digests import digest_file
from support.commands import read_lines, result, results
from support.grounding_data import vectors
from support.vsd_data import BOOK, PETS, row, triple, write_data, write_json, write_submission

pytestmark = pytest.mark.usefixtures("empty_cache", "in_process")
VSD = "benchmark=vsd"
REPLIES = {
    "Where is the book": "It lies on it.",
    "Where is the cat": "Left",
    "Where is the dog": "Nearby.",
    "three differently": "1. A one.\n2. A two.\n3. A one.",
    "one short": "The book is on the table.",
    "caption": "",
    "Write one": "One is here.",
}


def value(metric, subset="test", **wanted):
    return result(metric=metric, subset=subset, **wanted)["value"]


def prompts(eyechart, *arguments):
    eyechart(VSD, *arguments, "until=prompt", "export=rows.jsonl")
    return {each["id"].removeprefix("vsd/"): each["prompt"] for each in read_lines("rows.jsonl")}


def test_every_f1_case_scores_as_in_scikit_learn(eyechart, reference):
    for case in vectors(reference, "vsd_task1_f1"):
        gold, said = (
            [row(str(n), [triple("a", p, "b")], "a b") for n, p in enumerate(case[side])]
            for side in ("gold", "predicted")
        )
        eyechart(VSD, write_data(gold), write_submission(said), status=1)
        assert value("z1") == pytest.approx(case["micro_f1"])
        assert value("z1", rule="macro") == pytest.approx(case["macro_f1_nine_labels"])
        assert value("z1", rule="accuracy") == pytest.approx(case["accuracy"])
        each = [r["value"] for r in results() if "/" in r["subset"] and r["metric"] == "z1"]
        assert sum(each) / len(each) == pytest.approx(case["macro_f1_gold_labels"])


def test_every_bleu_case_scores_as_recorded(eyechart, reference):
    for case in vectors(reference, "vsd_task2_bleu"):
        given = list(enumerate(case["rows"]))
        rows = [row(str(n), BOOK["triple_list"], *each["references"]) for n, each in given]
        answers = write_submission(rows, [each["prediction"] for _, each in given])
        eyechart(VSD, write_data(rows), answers, status=1)
        assert value("bleu4") == pytest.approx(case["mean_of_max_bleu4"])
        assert value("bleu4", rule="pooled") == pytest.approx(case["baseline_corpus_bleu4"])


def test_every_mbleu_case_scores_as_recorded(eyechart, reference):
    for case in vectors(reference, "vsd_task3_mbleu"):
        rows = [BOOK | {"img_id": n} for n in range(len(case["descriptions"]))]
        eyechart(
            VSD, write_data(rows), write_submission(rows, None, case["descriptions"]), status=1
        )
        assert value("mbleu4") == pytest.approx(case["mbleu4"])
        assert value("mbleu4", rule="sentence_mbleu") == pytest.approx(case["mbleu4_sentence_mean"])


def test_without_spice_the_user_is_warned_first_and_gets_the_rest(eyechart, replay, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("JAVA_HOME", raising=False)
    replay.script(REPLIES)
    finished = eyechart("suite=vsd", write_data(), *replay.arguments, status=1)
    before_the_model = finished.stderr.partition("distinct requests")[0]
    assert "default-jre-headless" in before_the_model
    assert "eyechart prepare spice" in before_the_model

    for each in results():
        needs_spice = each["metric"] in ("spice", "z2", "spice3", "z3", "overall")
        assert (each["value"] is None) == needs_spice
        assert not needs_spice or "eyechart prepare spice" in each["reason"]
    assert value("z1") == pytest.approx(80)  # two right of two said and three gold
    assert value("recall", "test/under") == 0
    assert value("bleu4") == pytest.approx(50, abs=1e-3)
    assert (value("empty"), value("repeated")) == pytest.approx((100 * 2 / 8, 100 * 2 / 6))
    assert "2 of 8 sentences are empty" in finished.stdout
    assert "8 scored, 3 malformed" in finished.stdout

    table = result(metric="z1", subset="test")["table"]
    cells = {
        (gold, said): number
        for gold, numbers in zip(table["rows"], table["counts"], strict=True)
        for said, number in zip(table["columns"], numbers, strict=True)
        if number
    }
    assert cells == {("on", "on"): 1, ("to the left of",) * 2: 1, ("under", "unreadable"): 1}
    assert ["under", *"0000000001"] in map(str.split, finished.stdout.splitlines())
    assert r"gold \\ answer" in Path("runs/report.html").read_text()
    assert "z1:micro,bleu4:best_reference" in result(metric="overall")["signature"]


def test_a_failed_call_withholds_only_the_scores_that_it_enters(eyechart, replay):
    replay.script(REPLIES, fail_on="Where is the dog")
    eyechart(VSD, write_data(), *replay.arguments, status=1)
    assert (value("z1"), value("z1", "test/on")) == (None, None)
    assert value("bleu4") is not None
    assert not Path("runs/submissions").exists()


@pytest.mark.parametrize(
    ("model", "mention"),
    [
        ("model.path=x/y", "the book at [8, 4, 40, 12] and the table at [2, 16, 46, 28]"),
        ("model=smolvlm_256m", "the book at [0.167, 0.125, 0.833, 0.375]"),
        ("model=qwen_vl", "<ref>the book</ref><box>(166,125),(832,375)</box>"),
        ("model=gemini", "the book at [125, 167, 375, 833]"),
        ("model=kosmos2", "<phrase> the book</phrase><object><patch_index_0133><patch_index_0410>"),
    ],
)
def test_every_prompt_gives_the_boxes_in_the_models_dialect(eyechart, model, mention):
    asked = prompts(eyechart, write_data([BOOK]), model)
    assert len(set(asked.values())) == 5
    assert all(mention in prompt for prompt in asked.values())


def test_no_prompt_depends_on_the_gold(eyechart):
    other = row("1", [triple("book", "behind", "table")], "Another sentence.")
    assert prompts(eyechart, write_data([BOOK])) == prompts(eyechart, write_data([other]))


@pytest.mark.parametrize("draws", [False, True])
def test_all_of_a_rows_requests_begin_with_one_image(eyechart, draws):
    data = write_data([PETS])
    original = digest_file(Path("data/images/pets.png"))
    asked = prompts(eyechart, data, f"benchmark.vsd.draw_boxes={draws}")
    (file,) = Path("runs").glob("artifacts/prompt/*/requests.jsonl")
    (shown,) = {each["request"]["turns"][0]["content"][0]["image"] for each in read_lines(file)}
    assert (shown == original) != draws
    assert digest_file(Path("data/images/pets.png")) == original
    assert ("[8, 4, 40, 12] (outlined in red)" in asked["test/pets:cat~dog"]) == draws
    if draws:
        drawn, plain = Image.open(f"runs/images/{shown}"), Image.open("data/images/pets.png")
        assert drawn.getpixel((8, 8)) == drawn.getpixel((40, 12)) == (255, 0, 0)
        assert drawn.getpixel((2, 20)) == (0, 0, 255)
        assert drawn.getpixel((14, 8)) == plain.getpixel((14, 8))
        Path(f"runs/images/{shown}").write_bytes(b"damaged")
        prompts(eyechart, data, "benchmark.vsd.draw_boxes=true")
        assert digest_file(Path(f"runs/images/{shown}")) == shown


@pytest.mark.parametrize("setting", ["draw_boxes=true", "task3=one_prompt"])
def test_what_the_load_stage_settles_cannot_change_after_it(eyechart, setting):
    prompts(eyechart, write_data())
    finished = eyechart(VSD, f"benchmark.vsd.{setting}", "stages=[prompt]", status=2)
    assert "The load stage applies" in finished.stderr


def test_boxes_beyond_their_image_are_pointed_out(eyechart):
    far = row("1", [triple("a", "on", "b", (30, 46, 2, 30))], "a b")
    assert "first: 1.jpg" in eyechart(VSD, write_data([far, PETS]), "until=load").stderr
    assert "Warning" not in eyechart(VSD, write_data(), "until=load").stderr


@pytest.mark.parametrize("options", [[], ["benchmark.vsd.task3=one_prompt"]])
def test_a_test_set_without_labels_gives_a_submission_and_no_score(eyechart, replay, options):
    bare = [
        {"img_id": each["img_id"], "triple_list": [t | {"p": ""} for t in each["triple_list"]]}
        for each in (BOOK, PETS)
    ]
    replay.script(REPLIES)
    command = [VSD, write_data(bare), *replay.arguments, "benchmark.vsd.draw_boxes=true", *options]
    finished = eyechart(*command)
    assert results() == []
    assert "has no labels" in finished.stderr
    assert "'p' is left empty for 1 unreadable answer" in finished.stderr

    folder = Path("runs/submissions/replay/vsd")
    cat, dog = PETS["triple_list"]
    assert json.loads((folder / "test/task1-2.json").read_text())[1] == {
        "img_id": "pets.png",
        "triple_list": [cat | {"p": "left"}, dog | {"p": ""}],
        "description": ["The book is on the table."],
    }
    three = ["A one.", "A two.", "A one."] if options else ["One is here.", "One is here.", ""]
    assert json.loads((folder / "test/task3.json").read_text())[0] == {
        "img_id": "1",
        "description": three,
    }
    with zipfile.ZipFile(folder / "test.zip") as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == {
            file.name: file.read_bytes() for file in (folder / "test").iterdir()
        }
        assert {member.date_time[0] for member in archive.infolist()} == {1980}


@pytest.mark.parametrize("task3", ["three_prompts", "one_prompt"])
def test_a_submission_scores_as_the_run_that_wrote_it(eyechart, replay, task3):
    def scores(study):
        return {(r["subset"], r["rule"], r["metric"]): r["value"] for r in results(study)}

    write_data([BOOK | {"img_id": "1.jpg"}], "data/val.json")
    replay.script(REPLIES)
    command = [VSD, write_data([PETS]), f"benchmark.vsd.task3={task3}"]
    eyechart(*command, *replay.arguments, "export=rows.jsonl", status=1)
    folder = "runs/submissions/replay/vsd"
    for out, answers in enumerate([folder, "rows.jsonl"]):
        eyechart(*command, f"answers={answers}", f"out=s{out}", status=1)
        assert scores(f"s{out}") == scores("runs")
    of_test = {key: score for key, score in scores("runs").items() if key[0].startswith("test")}
    for out, answers in enumerate([folder, f"{folder}/test", f"{folder}/test.zip"]):
        eyechart(*command, f"answers={answers}", "subsets=[test]", f"out=t{out}", status=1)
        assert scores(f"t{out}") == of_test


def test_one_of_the_two_files_is_scored_alone(eyechart):
    write_submission([BOOK, PETS])
    eyechart(VSD, write_data(), "answers=answers/task1-2.json", status=1)
    assert value("z1") == 100
    assert not {"z3", "overall"} & {each["metric"] for each in results()}
    eyechart(VSD, "data=data", "answers=answers/task3.json", "out=third", status=1)
    assert "z1" not in {each["metric"] for each in results("third")}


def test_answers_join_by_image_and_names_in_any_order_and_spelling(eyechart):
    cat, dog = PETS["triple_list"]
    turned = PETS | {"triple_list": [dog | {"s": "Dog"}, cat | {"p": "LEFT"}]}
    write_submission([turned, BOOK | {"img_id": "1.jpg"}], ["no", "the book is on the table"])
    with zipfile.ZipFile("mine.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("__MACOSX/out/._task3.json", b"\0")
        for file in Path("answers").iterdir():
            archive.writestr(f"out/{file.name.upper()}", codecs.BOM_UTF8 + file.read_bytes())
    eyechart(VSD, write_data(), "answers=mine.zip", status=1)
    assert (value("z1"), value("bleu4")) == pytest.approx((100, 50))


@pytest.mark.parametrize(
    ("name", "rows", "expected"),
    [
        ("task3", [{"img_id": 1, "description": ["a", "b"]}], "row 1: 'description' has 2"),
        ("task3", [{"img_id": 1, "description": ["a", "b", 3]}], "row 1: 'description' is 3"),
        ("task3", [{"img_id": 1, "description": list("abc")}], "first missing: pets:diverse1"),
        ("task3", [{"img_id": 1, "description": list("abc")}] * 2, "is also answered in"),
        ("task1-2", [{"img_id": 1, "description": "a"}], "row 1: no 'triple_list'"),
        ("task1-2", [row(1, [triple("cup", "on", "table")], "a")], "unknown: 1:cup~table"),
        ("task1-2", [row(1, [{"s": "book", "o": "table"}], "a")], "triple_list[0]: no 'p'"),
    ],
)
def test_a_faulty_submission_is_refused_with_its_place(eyechart, name, rows, expected):
    answers = write_submission([BOOK, PETS])
    write_json(f"answers/{name}.json", rows)
    assert expected in eyechart(VSD, write_data(), answers, status=2).stderr


def test_a_zip_that_is_damaged_foreign_or_too_large_is_refused(eyechart, monkeypatch):
    def refusal():
        return eyechart(VSD, write_data(), "answers=a.zip", status=2).stderr

    Path("a.zip").write_text("no zip")
    assert "Cannot read a.zip as a zip" in refusal()
    shutil.make_archive("a", "zip", "data")
    assert "holds neither task1-2.json nor task3.json" in refusal()
    write_submission([BOOK, PETS])
    shutil.make_archive("a", "zip", "answers")
    monkeypatch.setattr(vsd_submission, "MAX_MEMBER_BYTES", 10)
    assert "over the limit" in refusal()


def test_each_layout_and_spelling_is_the_same_data(eyechart):
    answers = write_submission([BOOK, PETS])
    cat, dog = PETS["triple_list"]
    challenge = [
        {"img_id": 1, "triple_list": BOOK["triple_list"], "description": BOOK["captions"][0]},
        {
            "img_id": "pets.png",
            "Triple_List": [cat | {"p": "Left"}, dog],
            "description": PETS["captions"],
        },
    ]
    write_json("a/dataset/VSDv1/test.json", [BOOK, PETS])
    write_json("b/vsd/VSDv2/newvsd_test.json", [PETS, BOOK])
    write_json("c/task1-2/test_description.json", challenge)
    write_json("mine.json", challenge)
    assert "subsets=[test]" in eyechart(VSD, "data=mine.json", answers, status=2).stderr
    signatures = set()
    for data in ("a", "b", "c", "mine.json"):
        eyechart(VSD, f"data={data}", answers, "subsets=[test]", status=1)
        signatures.add(result(metric="overall")["signature"])
    assert len(signatures) == 1


@pytest.mark.parametrize("folders", [("VSDv1", "VSDv2"), ("task1-2", "task3")])
def test_task_3_takes_the_harder_file_where_there_are_two(eyechart, folders):
    write_data([BOOK], f"data/{folders[0]}/test.json")
    asked = prompts(eyechart, write_data([PETS], f"data/{folders[1]}/test.json"))
    diverse = [f"test/pets:diverse{number}" for number in (1, 2, 3)]
    assert list(asked) == ["test/1:book~table", "test/1:sentence", *diverse]
    if folders[0] == "VSDv1":
        assert all(
            "pets" in key for key in prompts(eyechart, "data=data", "benchmark.vsd.version=v2")
        )


def test_without_data_the_pinned_annotations_are_fetched(eyechart, monkeypatch, tmp_path):
    write_data([BOOK], "remote/VSDv1/test.json")
    monkeypatch.setattr(vsd_files, "REPOSITORY", (tmp_path / "remote").as_uri())
    arguments = ["subsets=[test]", "benchmark.vsd.version=v1", "images=data/images"]
    assert "not give the expected" in eyechart(VSD, *arguments, "until=load", status=2).stderr
    pin = digest_file(Path("remote/VSDv1/test.json"))
    monkeypatch.setitem(vsd_files.PINNED, "VSDv1/test.json", pin)
    assert len(prompts(eyechart, *arguments)) == 5


def test_the_real_files_load_whole(eyechart, reference):
    rows = json.loads((reference / "data/vsd/v1_test_sample.json").read_text())
    asked = prompts(eyechart, f"data={reference / 'data'}")
    assert len(asked) == sum(len(each["triple_list"]) + 4 for each in rows)
    assert "the power lines at [0, 3, 460, 195]" in asked["test/2403750:power_lines~train"]


@pytest.mark.parametrize(
    ("faulty", "expected"),
    [
        (row("2", [triple("a", "nxt to", "b")], "a"), "[0]: Unknown relation 'nxt to'. Did you"),
        (row("2", [triple("a", "on", "b", (9, 1, 2, 3))], "a"), "[ymin, ymax, xmin, xmax]"),
        (row("2", [triple("a", "on", "b", (1, 2, 3))], "a"), "It needs four numbers"),
        (row("2", [triple("", "on", "b")], "a"), "'s' is empty"),
        (row("2", [triple("a", None, "b")], "a"), "has no 'p', though others do"),
        (row("2", [triple("a", "on", "b")]), "no 'captions' or 'description'"),
        (row("2", [triple("a", "on", "b")], "a", " "), "sentences is empty"),
        (row("2", [], "a"), "has 0 triples"),
        (BOOK | {"img_id": "1.jpg"}, "is also on row 1"),
        (BOOK | {"img_id": "../2.jpg"}, "leads outside the image folder"),
        (PETS | {"description": "a"}, "both 'captions' and 'description'"),
    ],
)
def test_bad_data_is_named_before_the_model_loads(eyechart, replay, faulty, expected):
    message = eyechart(VSD, write_data([BOOK, faulty]), *replay.arguments, status=2).stderr
    assert "test.json, row 2" in message
    assert expected in message
    assert replay.take_log() == []


def test_triples_with_the_same_names_join_by_their_boxes(eyechart):
    near, far = triple("man", "on", "car"), triple("man", "behind", "car", (0, 9, 1, 5))
    data = write_data([row("1", [near, far], "a b")])
    eyechart(VSD, data, write_submission([row("1", [far, near])]), status=1)
    assert value("z1") == 100
    bare = [{key: each[key] for key in "spo"} for each in (far, near)]
    done = eyechart(VSD, data, write_submission([row("1", bare)]), status=2)
    assert "another triple has the same names" in done.stderr


def test_files_beside_their_own_zip_are_one_submission_unless_they_differ(eyechart):
    answers = write_submission([BOOK, PETS], triples=[["a cat"] * 3] * 2)
    shutil.move(shutil.make_archive("a", "zip", "answers"), "answers")
    done = eyechart(VSD, write_data(), answers, status=1)
    assert value("z1") == 100
    assert "task 3 has 6 sentences under four words" in done.stdout
    write_submission([BOOK, PETS], ["edited", "edited"])
    assert "is also answered in" in eyechart(VSD, "data=data", answers, status=2).stderr


def test_which_version_serves_which_task_is_never_left_unsaid(eyechart):
    write_data(name="data/VSDv1/test.json")
    eyechart(VSD, write_data(name="data/VSDv2/test.json"), write_submission([BOOK, PETS]), status=1)
    assert "|task3_data:v2|" in result(metric="overall")["signature"]
    done = eyechart(
        VSD, "data=data/VSDv1/test.json", "benchmark.vsd.version=v2", "until=load", status=2
    )
    assert "is not of benchmark.vsd.version=v2" in done.stderr
    done = eyechart(VSD, write_data(name="data/task3/test_task3.json"), "until=load", status=2)
    assert "seems to be task 3's data" in done.stderr

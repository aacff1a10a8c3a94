"""MMBench, BLINK and MathVista. Expected figures and vectors are the official scorers'."""

import gzip
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from eyechart.benchmarks.kinds.spec import tally_circular
from eyechart.benchmarks.kinds.table import Query
from eyechart.benchmarks.rules.answers import read_number
from eyechart.benchmarks.standard import blink, mathvista, mmbench
from eyechart.core.digests import digest_bytes
from eyechart.core.records import Output, Sample
from eyechart.store.cache import user_cache
from support import standard_data
from support.chat_server import error
from support.commands import read_lines, result, results, write_lines

pytestmark = pytest.mark.usefixtures("in_process")
AS_ANSWERS = ("data=rows.jsonl", "answers=rows.jsonl", "answer_column=output")


@pytest.fixture
def vectors(reference):
    known = json.loads((reference / "vectors/standard.json").read_text())
    return lambda name: known[name]["cases"]


@pytest.fixture
def real(reference, eyechart):
    """A model's rows and their expected figures. The judge's prompt is put beside the data."""

    def read(benchmark, model):
        folder, name = reference / "data/standard" / benchmark, f"{model}.jsonl.gz"
        shutil.copyfile(folder / "judge_prompt.txt", "judge_prompt.txt")
        rows = list(map(json.loads, gzip.decompress((folder / name).read_bytes()).splitlines()))
        return rows, json.loads((folder / "expected.json").read_text())[name]

    return read


def judge(server, name="gpt-3.5-turbo"):
    return f"judge.url={server.url}", f"judge.model={name}", "judge.temperature=0"


def value(subset, metric="accuracy", **more):
    return result(subset=subset, metric=metric, **more)["value"]


def answer(ids, texts):
    write_lines("a.jsonl", [{"id": i, "text": text} for i, text in zip(ids, texts, strict=True)])
    return "answers=a.jsonl"


def test_mmbenchs_vectors(vectors):
    for case in vectors("mmbench_choice"):
        query = Query(options=tuple(case["options"]))
        assert mmbench.read_mmbench(Output(case["output"]), query) == case["value"], case
    for case in vectors("mmbench_circular"):
        options, rows = case["options"], []
        for turn, (text, gold) in enumerate(zip(case["outputs"], case["golds"], strict=True)):
            query = Query(options=(*options[-turn:], *options[:-turn]))
            letter = mmbench.read_mmbench(Output(text), query)
            rows.append([1, np.nan if letter is None else letter == gold, 0])
        samples = [Sample(str(n), "dev", "", None, None, group="1") for n in range(len(rows))]
        found = tally_circular("dev", samples, np.array(rows, float)).values["accuracy"]
        assert (None if np.isnan(found) else round(found / 100, 9)) == case["value"], case


def test_blinks_vectors(vectors):
    for case in vectors("blink"):
        letter = blink.read_blink(Output(case["output"]), Query(options=("x",) * case["n_choices"]))
        assert (letter and f"({letter})") == case["value"], case


def test_mathvistas_vectors(vectors):
    def query(case):
        form = case["answer_type"].replace("float", f"float.{case.get('precision', 9)}")
        return Query(options=tuple(case["choices"] or ()), type=form)

    for case in vectors("mathvista_extract"):
        found = mathvista.read_mathvista(Output(case["output"]), query(case))
        # Ours is normalised at once: an option is its letter, and the authors read B as one too.
        assert found == {"No": "B"}.get(case["value"], case["value"]), case
    for case in vectors("mathvista_normalise"):
        sample = Sample("", "", "", query(case), None)
        said = mathvista.normalise(Output(case["extraction"]), sample.query)
        (said,) = mathvista.guess_nearest([sample], [said])
        found = case["choices"]["ABCD".index(said)] if case["choices"] else said
        assert found == case["value"], case


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("There are three cups.", 3),
        ("2 + 3 = 5. That is all.", 5),
        ("It costs 4 now.\nThe answer is $1,200.50.", 1200.5),
        (r"So \boxed{-\frac{1}{4}}", -0.25),
        ("It is 3 or 4.", None),
        ("Version 1.2.3", None),
        ("I cannot tell.", None),
    ],
)
def test_the_careful_rule_reads_one_number(text, number):
    assert read_number(Output(text)) == number


def test_an_unfinished_calculation_has_no_number():
    assert read_number(Output("First, 2 + 3 = 5. Then", finish="length")) is None


def test_llava_1_5_has_its_published_circular_accuracy(eyechart, real):
    rows, expected = real("mmbench", "llava-v1.5-13b")
    write_lines("rows.jsonl", rows)
    eyechart("benchmark=mmbench", *AS_ANSWERS)
    names = {"accuracy": "circular", "first_pass": "first_pass", "every_row": "all_rows"}
    for ours, theirs in names.items():
        found = value("en_dev", ours, rule="official")
        assert found == pytest.approx(expected[f"{theirs}_accuracy"], abs=1e-4)
    row = result(metric="accuracy")
    assert (row["rule"], row["comparable"]) == ("careful", True)
    assert "ci:bootstrap(groups," in row["signature"]


@pytest.mark.slow
def test_gpt_4o_has_its_published_score_on_blink(eyechart, real, serve):
    rows, expected = real("blink", "GPT4o")
    # The source has no texts, so the id stands for the question.
    write_lines(
        "rows.jsonl", [r | {"question": r["idx"], "choices": ["x"] * r["n_choices"]} for r in rows]
    )
    stored = {row["idx"]: row["prediction"] for row in rows}
    server = serve(lambda asked: stored[asked.text.split("4: \nQuestion: ")[1].split("\n")[0]])
    eyechart("benchmark=blink", *AS_ANSWERS, *judge(server))
    assert len(server.received) == expected["needs_judge"]
    row = result(subset="val", metric="accuracy")
    assert (row["rule"], row["comparable"]) == ("official", True)
    assert row["value"] == pytest.approx(expected["accuracy"], abs=1e-4)
    for task, figure in expected["by_task"].items():
        assert value(f"val/{task}") == pytest.approx(figure, abs=1e-4)


@pytest.mark.slow
def test_llava_has_its_published_score_on_mathvista(eyechart, real, serve):
    rows, expected = real("mathvista", "llava_llama_2_13b")
    write_lines("rows.jsonl", [row | {"query": f"<{row['pid']}>{row['query']}"} for row in rows])
    stored = {row["pid"]: row["extraction"] for row in rows}
    server = serve(lambda asked: stored[asked.text.split("<", 1)[1].split(">")[0]])
    eyechart("benchmark=mathvista", *AS_ANSWERS, *judge(server, "gpt-4"))
    assert len(server.received) == expected["needs_judge"]
    check_mathvista(expected)


def test_instructblips_extractions_have_the_official_score_on_mathvista(eyechart, real, serve):
    """Its authors' judge also answered for the empty outputs, which today's script does not ask
    about. So the extractions stand for the outputs, and the judge repeats them."""
    rows, expected = real("mathvista", "instruct_blip2_vicuna_13b")
    write_lines("rows.jsonl", [r | {"query": "<", "output": r["extraction"]} for r in rows])
    server = serve(lambda asked: asked.text.split("<", 1)[1].removesuffix("Extracted answer: "))
    eyechart("benchmark=mathvista", *AS_ANSWERS, *judge(server, "gpt-4"))
    check_mathvista(expected)


def check_mathvista(expected):
    assert value("testmini") == pytest.approx(expected["accuracy"])
    assert value("testmini", "from_guesses") == pytest.approx(expected["of_which_correct"] / 10)
    for ours, theirs in {"task": "task", "skill": "skills", "answer": "answer_type"}.items():
        for name, figures in expected["scores"][theirs].items():
            assert value(f"testmini/{ours}/{name}") == pytest.approx(100 * figures["accuracy"])


MMBENCH = ("benchmark=mmbench", "data=root", "subsets=en_dev")
PASSES = (7, 1_000_007, 8, 1_000_008, 2_000_008)  # whose golds are A, B, A, B and C


def test_without_a_judge_careful_is_the_headline_and_a_judge_can_follow(eyechart, serve):
    folder = standard_data.write("mmbench", "root")
    (folder / "judge_prompt.txt").write_text("{question}|{options}|{output}")
    said = eyechart(*MMBENCH, answer(PASSES, ["a", "B", "A", "B", "{question} the hot one"]))
    assert "the official rule needs a judge" in said.stdout
    assert value("en_dev", rule="official") is None
    assert value("en_dev") == value("en_dev", rule="careful") == pytest.approx(50)

    replies = {"a": iter(["Hard to say", "A"]), "{question} the hot one": iter("C")}
    server = serve(lambda asked: next(replies[asked.text.rpartition("|")[2]]))
    said = eyechart("stages=[parse,score,report]", *judge(server))
    assert "the rules differ on 1" in said.stdout
    assert "careful rule, such as '{question} the hot one'" in said.stdout
    options = "There are several options: \nA. a cat\nB. a dog\n"
    assert f"What is shown?|{options}|a" in [each.text for each in server.take()]
    row = result(subset="en_dev/coarse_perception/image_topic", metric="accuracy")
    assert (row["rule"], row["value"]) == ("official", pytest.approx(100))
    assert "not comparable: judge_prompt.txt is not the authors' prompt" in row["notes"]

    eyechart(*MMBENCH, "answers=a.jsonl")  # the journal speaks for the judge
    assert value("en_dev", rule="official") == pytest.approx(100) and not server.received
    eyechart(*MMBENCH, answer(PASSES, ["b", "B", "A", "B", "C"]))  # which has not seen this
    assert result(subset="en_dev", metric="accuracy")["rule"] == "careful"


def test_a_wrong_pass_settles_its_question_without_a_judge(eyechart):
    standard_data.write("mmbench", "root")
    eyechart(*MMBENCH, answer(PASSES, ["hm", "A", "A", "B", "C"]))
    assert value("en_dev", rule="official") == pytest.approx(50)


def test_repeats_have_a_mean_although_only_one_has_an_unread_pass(eyechart, serve):
    standard_data.write("mmbench", "root")
    first = iter(["hm"])
    server = serve(lambda asked: next(first, "Z"))
    model = ("backend=server", f"backend.url={server.url}", "model.path=m")
    eyechart(*MMBENCH, *model, "sampling.temperature=1", "sampling.repeats=2")
    assert result(subset="en_dev", metric="accuracy", rule="official")["repeat_values"] == [0, 0]


def test_a_failed_judge_gives_no_file_to_upload_and_can_be_left_out(eyechart, serve):
    (standard_data.write("mathvista", "root") / "judge_prompt.txt").write_text("{output}")
    command = ("benchmark=mathvista", "data=root", "subsets=test", answer("1234", "A123"))
    eyechart(*command, *judge(serve(lambda asked: error(400, "No."))), status=1)
    file = Path("runs/submissions/a/mathvista/mathvista_test.json")
    assert not file.exists()
    assert "without a judge" in eyechart(*command).stderr
    assert json.loads(file.read_text())["1"]["extraction"] == "A"


def test_a_prompt_cannot_show_the_gold(eyechart):
    standard_data.write("mmbench", "root")
    said = eyechart(*MMBENCH, "benchmark.mmbench.prompt='{answer}'", "until=prompt", status=2)
    assert "Unknown field 'answer'" in said.stderr


def test_a_missing_prompt_is_named_before_the_model_is_asked(
    eyechart, serve, empty_cache, monkeypatch
):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    (standard_data.write("mmbench", "root") / "judge_prompt.txt").write_text("{output}")
    server = serve(lambda asked: "A")
    model = ("backend=server", f"backend.url={server.url}", "model.path=m")
    said = eyechart("benchmark=mmbench", "data=root", *model, *judge(server), status=2)
    assert "put judge_prompt_cn.txt beside the data" in said.stderr and not server.received


def test_a_prompt_is_cut_out_of_the_authors_code_which_never_runs(serve, empty_cache):
    code = (
        b'raise SystemExit\ndef build_prompt_cn(a, b, c):\n    """Text."""\n    t = "{}?" "{}!{}"\n'
    )
    user_cache().mkdir(parents=True, exist_ok=True)
    other = code.replace(b"_cn", b"")  # BLINK's file has the same name
    for each in (code, other):
        (user_cache() / f"{digest_bytes(each):.8}_multiple_choice.py").write_bytes(each)
    own = replace(mmbench.SPEC.judge, digest=digest_bytes(code))
    assert own.fetch("judge_prompt_cn.txt") == "{question}?{options}!{output}"
    own = replace(blink.SPEC.judge, digest=digest_bytes(other))
    assert own.fetch("judge_prompt.txt").endswith("choices?{options}!{output}")


def test_the_hubs_rows_become_the_authors_prompts(eyechart):
    for name in ("mmbench", "blink", "mathvista"):
        standard_data.write(name, "root")
    eyechart("benchmark=[mmbench,blink,mathvista]", "data=root", "until=prompt", "export=p.jsonl")
    rows = {row["id"]: row for row in read_lines("p.jsonl")}
    assert len(rows) == 5 + 5 + 14 + 4
    assert rows["mmbench/en_dev/1000008"]["prompt"] == (
        "It is hot.\nWhat is shown?\nA. snow\nB. coffee\nC. soup\n"
        "Answer with the option's letter from the given choices directly."
    )
    assert (
        rows["mmbench/cn_dev/7"]["prompt"]
        == "图中是什么?\nA. a cat\nB. a dog\n请直接回答选项字母。"
    )
    several = rows["blink/val/val_Forensic_Detection_1"]
    assert several["prompt"].endswith("(B) no ship\n") and len(several["images"]) == 3
    assert rows["mathvista/testmini/2"]["prompt"] == "Question: How many cups are there?"

    write_lines("a.jsonl", [row | {"text": "B"} for row in rows.values()])
    eyechart("benchmark=blink", "data=root", "answers=a.jsonl")
    assert value("val", rule="official") == 100
    said = eyechart(*MMBENCH, "limit=1", "until=load").stderr
    assert "2 samples on 1 image" in said  # every pass of one question


def test_the_careful_rule_reads_each_of_mathvistas_types(eyechart):
    standard_data.write("mathvista", "root")
    texts = ["It is, so (A).", "1.5", "Half of 1 = 0.54.", "The list is [1,1]."]
    eyechart("benchmark=mathvista", "data=root", answer("1234", texts))
    kinds = ("text", "integer", "float", "list")
    assert [value(f"testmini/answer/{kind}") for kind in kinds] == [100, 0, 100, 100]


def test_vlmevalkits_table_of_mathvista_has_its_precision_in_the_hint(eyechart):
    row = {"index": 1, "question": "Hint: a number with one decimal place.", "choices": None}
    write_lines("rows.jsonl", [row | {"answer": "1.2", "answer_type": "float", "output": "1.24"}])
    eyechart("benchmark=mathvista", *AS_ANSWERS)
    assert value("testmini", rule="official") == 100


def test_hidden_splits_give_the_files_to_upload(eyechart):
    for name in ("mmbench", "blink", "mathvista"):
        standard_data.write(name, "root")
    folder = Path("runs/submissions/a")
    eyechart(*MMBENCH[:2], "subsets=en_test", answer(PASSES, ["=1+1", "B\x00", "A", "B", "C"]))
    sheet = openpyxl.load_workbook(folder / "mmbench/MMBench_TEST_EN.xlsx").active
    assert [*sheet.values][:2] == [
        ("index", "question", "A", "B", "C", "D", "prediction", "split"),
        (7, "What is shown?", "a cat", "a dog", None, None, "=1+1", "test"),
    ]
    assert sheet["G2"].data_type == "s"

    ids = sorted(f"test_{task.name}_1" for task in Path("root/blink").iterdir())
    eyechart("benchmark=blink", "data=root", "subsets=test", answer(ids, ["B", "A.", *"?" * 12]))
    choices = json.loads((folder / "blink/blink_test.json").read_text())
    assert [choices[each] for each in ids[:3]] == ["(B)", "(A)", "(Z)"]

    eyechart("benchmark=mathvista", "data=root", "subsets=test", answer("1234", ["No", *"123"]))
    first = json.loads((folder / "mathvista/mathvista_test.json").read_text())["1"]
    assert (first["response"], first["extraction"]) == ("No", "B")
    assert {row["value"] for row in results()} == {None}


TSV = "index\tquestion\tA\tB\tanswer\n1\t?\tx\ty\tA\n1000001\t?\ty\tx\tB\n"


@pytest.mark.parametrize(
    ("file", "subset"),
    [("MMBench_DEV_CN.tsv", "cn_dev"), ("m_MMBench_DEV_CN.tsv", "cn_dev"), ("mine.tsv", "en_dev")],
)
def test_a_lone_table_is_the_subset_that_its_name_suggests(eyechart, file, subset):
    Path(file).write_text(TSV)
    eyechart("benchmark=mmbench", f"data={file}", answer([1, 1_000_001], "AA"))
    assert (value(subset), value(subset, "first_pass")) == (0, 100)


def test_a_table_that_can_only_be_scored_is_never_put_to_a_model(eyechart, serve):
    Path("mine.tsv").write_text(TSV)
    model = ("backend=server", f"backend.url={serve(lambda asked: 'A').url}", "model.path=m")
    said = eyechart("benchmark=mmbench", "data=mine.tsv", *model, status=2)
    assert "lacks mmbench's 2 columns hint, image" in said.stderr
    eyechart("benchmark=mmbench", "data=mine.tsv", answer([1, 1_000_001], "AA"), "model.name=m")
    said = eyechart("stages=[prompt,generate]", *model, status=2)
    assert "was loaded without hint, image" in said.stderr


def test_without_data_the_pinned_copy_in_the_hubs_cache_is_read(eyechart, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    snapshots = tmp_path / "hub/datasets--AI4Math--MathVista/snapshots"
    folder = standard_data.write("mathvista", snapshots)
    (folder / "README.md").touch()
    (table,) = folder.glob("data/testmini-*")
    table.rename(table.with_stem("testmini-00000-of-00001-725687bf7a18d64b"))
    folder.rename(snapshots / "2b6ad69445fbb5695c9b165475e8decdbeb97747")
    assert (
        "4 samples on 4 images (testmini)" in eyechart("benchmark=mathvista", "until=load").stderr
    )


def test_another_benchmarks_folder_is_never_taken(eyechart):
    standard_data.write("mathvista", "root")
    said = eyechart("benchmark=blink", "data=root", "until=load", status=2)
    assert "none called blink" in said.stderr


def test_a_users_table_is_scored_in_circles(eyechart):
    Path("t.csv").write_text("q,question,a,b,answer\n1,?,x,y,A\n1,?,y,x,B\n2,?,u,v,A\n2,?,v,u,B\n")
    keys = "kind: multiple_choice\ndata: t.csv\nscorer: circular\n"
    Path("t.yaml").write_text(keys)
    said = eyechart("benchmark=t.yaml", "until=load", status=2)
    assert "columns: {group: ITS_NAME}" in said.stderr
    Path("t.yaml").write_text(keys + "columns: {group: q}")
    eyechart("benchmark=t.yaml", answer("1234", "ABAA"))
    assert [value("all", m) for m in ("accuracy", "first_pass", "every_row")] == [50, 100, 75]
    assert "rotation" not in str(result(metric="accuracy").get("notes"))


def test_a_circular_table_that_lacks_a_rotation_says_so(eyechart):
    Path("t.csv").write_text("q,question,a,b,answer\n1,?,x,y,A\n1,?,y,x,B\n2,?,u,v,A\n")
    Path("t.yaml").write_text(
        "kind: multiple_choice\ndata: t.csv\nscorer: circular\ncolumns: {group: q}"
    )
    eyechart("benchmark=t.yaml", answer("123", "ABA"))
    assert "not every rotation, in 1 question" in result(metric="accuracy")["notes"][-1]

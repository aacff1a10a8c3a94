"""HallusionBench, MMHal-Bench and MM-Vet. Expected figures and digests are the authors'."""

import json
import shutil
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from eyechart.benchmarks import build_benchmark
from eyechart.benchmarks.kinds.table import Query
from eyechart.benchmarks.standard import hallusionbench, mm_vet, mmhal
from eyechart.cli.catalog import PACKAGED
from eyechart.core.records import Output, Sample
from eyechart.store.cache import user_cache
from support import graded_data
from support.chat_server import completion, error
from support.commands import read_lines, result, results, write_lines

pytestmark = pytest.mark.usefixtures("in_process")
ALL_THREE = f"benchmark=[{','.join(graded_data.NAMES)}]"
KEY = ("category", "subcategory", "set_id", "figure_id", "question_id")


@pytest.fixture
def real(reference):
    return reference / "data/open-ended"


@pytest.fixture
def invented(eyechart):
    graded_data.write_official("root")


def read(path):
    return json.loads(Path(path).read_bytes())


def write(path, document):
    Path(path).write_text(json.dumps(document))


def digest(text):
    return sha256(text.encode()).hexdigest()


def judge(server, name="gpt-4"):
    return f"judge.url={server.url}", f"judge.model={name}"


def figures(rule="official"):
    return {(r["subset"], r["metric"]): r["value"] for r in results() if r["rule"] == rule}


def packaged(name):
    return yaml.safe_load((PACKAGED / f"benchmark/{name}.yaml").read_bytes())[name]


def key_of(row):
    return "_".join(row[name] for name in KEY)


def test_mmhal_equals_the_authors_script_on_a_real_judges_replies(eyechart, real, serve):
    folder, expected = real / "mmhal", read(real / "mmhal/expected.json")
    replies = {r["message_sha256"]: r["reply"] for r in read_lines(folder / "judge_replies.jsonl")}
    server = serve(lambda asked: replies.get(digest(asked.text), error(400, "Another message.")))
    file = folder / "llava_onevision_0.5b.json"
    eyechart("benchmark=mmhal", f"data={file}", f"answers={file}", *judge(server, "gpt-4-0314"))
    assert [each.body["temperature"] for each in server.received] == [0] * 96
    for found in map(figures, ("official", "careful")):
        assert found["test", "score"] == pytest.approx(expected["score"])
        assert found["test", "hallucination_rate"] == 100 * expected["hallucination_rate"]
        assert found["test", "malformed"] == expected["unreadable"]
        by_type = {name: found[f"test/{name}", "score"] for name in expected["by_type"]}
        assert by_type == pytest.approx(expected["by_type"])
    row = result(subset="test", metric="score")
    assert (row["rule"], row["comparable"]) == ("official", True)


def test_llava_1_5_has_its_recorded_tables_on_mm_vet(eyechart, real, serve):
    folder = real / "mm-vet"
    expected, rows = read(folder / "expected.json"), read(folder / "mm-vet.json")
    answers, grades = read(folder / "llava-v1.5-13b.json"), read(folder / "grades_3runs.json")
    replies = {key: iter(each["content"]) for key, each in grades.items()}
    messages = {}

    def respond(asked):
        tail = asked.text.removeprefix((folder / "judge_prompt.txt").read_text() + "\n")
        (key,) = (
            key
            for key, row in rows.items()
            if tail.startswith(f"{row['question']} | {row['answer'].split('<')[0]}")
            and tail.endswith(f" | {answers[key]} | ")
        )
        messages[key] = digest(asked.text)
        return next(replies[key])

    server = serve(respond)
    keys = (f"data={real}", f"answers={folder}/llava-v1.5-13b.json", "judge.repeats=3")
    eyechart("benchmark=mm_vet", *keys, *judge(server, "gpt-4-0613"))
    assert expected["message_sha256"].items() <= messages.items()
    assert [(e.body["temperature"], e.body["max_tokens"]) for e in server.received] == [
        (0, 3)
    ] * 654
    found = {place: round(value, 1) for place, value in figures().items()}
    ours = {name: found.get((f"test/{name}", "score")) for name in expected["scores"]}
    ours |= {"total": found["test", "score"], "std": found["test", "spread"]}
    assert ours | {"runs": [found["test", f"repeat_{n}"] for n in (1, 2, 3)]} == expected["scores"]
    combinations = {n: found[f"test/exactly/{n}", "score"] for n in expected["combinations"]}
    assert combinations == expected["combinations"]
    row = result(subset="test", metric="score")
    assert row["value"] == pytest.approx(expected["total_unrounded"])
    assert (row["n"], row["comparable"]) == (218, True)


@pytest.mark.slow
def test_hallusionbench_counts_invented_verdicts_as_the_authors_do(eyechart, real, serve):
    folder = real / "hallusionbench"
    expected, verdicts = read(folder / "expected.json"), read(folder / "invented_verdicts.json")
    rows = read(folder / "HallusionBench.json")
    write("result.json", [row | {"model_prediction": f"<<{key_of(row)}<<"} for row in rows[::-1]])
    words = ("Incorrect.", "correct", "unclear")
    server = serve(lambda asked: words[verdicts[asked.text.split("<<")[1]][0]])
    eyechart("benchmark=hallusionbench", f"data={folder}", "answers=result.json", *judge(server))

    wanted = {("all", name): expected[name] for name in ("aAcc", "qAcc", "fAcc", "easy", "hard")}
    wanted |= {("all", name): 100 * expected[name] for name in ("pct_diff", "fp_ratio")}
    wanted["all", "inconsistent"] = expected["consistency"]["inconsistent"]
    wanted["all", "all_wrong"] = expected["consistency"]["wrong"]
    found = figures()
    for part, subset in {"VD": "all/VD", "VS": "all/VS", "Overall": "all"}.items():
        pairs, by_figure = expected["per_pair"][part], expected["per_figure"][part]
        wanted |= {(subset, "easy"): pairs["Easy"], (subset, "hard"): pairs["Hard"]}
        wanted |= {(subset, "qAcc"): pairs["Total"], (subset, "fAcc"): by_figure["Correct"]}
        wanted[subset, "aAcc"] = expected["per_question"][part]["Total"]
        assert round(found[subset, "figure_mean"] / 100, 4) == by_figure["Score"]
    assert {place: found[place] for place in wanted} == pytest.approx(wanted, abs=5e-5)
    row = result(subset="all", metric="aAcc")
    assert (row["rule"], row["n"], row["comparable"]) == ("official", 1129, True)


def test_hallusionbenchs_messages_are_the_authors(eyechart, real, serve):
    """These real answers are to an earlier release, which had no gt_answer."""
    folder = real / "hallusionbench"
    write("rows.json", [row | {"gt_answer": "1"} for row in read(folder / "sample_answers.json")])
    Path("judge_prompt.txt").write_bytes((folder / "judge_prompt.txt").read_bytes() + b"\r\n")
    server = serve(lambda asked: "correct")
    keys = ("data=rows.json", "answers=rows.json", "until=parse")
    eyechart("benchmark=hallusionbench", *keys, *judge(server))
    expected = {verdict for verdict, _ in read(folder / "sample_messages.json").values()}
    assert {digest(each.text) for each in server.received} == expected


def test_without_a_judge_hallusionbench_is_read_as_yes_or_no(eyechart, invented):
    texts = ["Yes, it is.", "**Yes**", "I cannot know that.", "Yes."]  # golds: yes, no, yes, yes
    pairs = zip(graded_data.HALLUSION, texts, strict=True)
    write("a.json", [row | {"model_prediction": text} for row, text in pairs])
    eyechart("benchmark=hallusionbench", "data=root", "answers=a.json")
    assert result(subset="all", metric="aAcc")["rule"] == "careful"
    assert set(figures().values()) == {None}
    found = figures("careful")
    expected = {"aAcc": 50, "qAcc": 0, "fAcc": 200 / 3, "easy": 50, "hard": 0, "malformed": 25}
    expected |= {"pct_diff": 0, "fp_ratio": 50}  # an unread answer is no yes
    assert {name: found["all", name] for name in expected} == pytest.approx(expected)
    assert ("all/VS", "hard") not in found  # it has no edited figure


def test_each_has_its_own_judges_settings_and_no_verdict_is_no_score(eyechart, invented, serve):
    model, server = serve(lambda asked: "Yes."), serve(lambda asked: "Hm")
    command = [ALL_THREE, "data=root", "backend=server", f"backend.url={model.url}", "model.path=m"]
    said = eyechart(*command, status=2).stderr
    assert "mmhal needs a judge" in said and not model.received
    # The keys keep their values for a command that refers to them, and are still unset.
    export = "export='${judge.reasks}_${judge.temperature}_${judge.max_new_tokens}.jsonl'"
    said = eyechart(*command, *judge(server), export, status=1).stdout
    assert Path("2_0.2_1024.jsonl").is_file()
    assert "different judges" not in said  # though only one of HallusionBench's rules has a prompt
    assert {row["value"] for row in results() if row["headline"]} == {None}
    assert said.count("no score: the judge gave no verdict that can be read") == 3
    assert result(benchmark="hallusionbench", subset="all", metric="aAcc", rule="careful")["value"]
    sent = [(e.text, e.body["temperature"], e.body["max_tokens"]) for e in server.take()]
    assert ("Rate: Cat, Whiskers|What animal is this?|A cat.|Yes.\n", 0, 1024) in sent
    check = "Check:Do rockets fly?\nReference answer: It says.\nPrediction answer:Yes.\nOutput:"
    assert (check, 1, 1024) in sent
    first = "Grade:\n\nWhat animal is this?  | cat <OR> kitten | Yes. | "
    again = f"{first}\nPredict the correctness of the answer (digit): "
    attempts = [(first, 0, 3), *((again, heat, 3) for heat in (0, 0.5, 1, 1.5))]
    assert [each for each in sent if each[0].startswith(first)] == attempts

    said = eyechart("stages=[parse,score,report]", status=1).stderr
    assert said.count("reading the stored reviews") == 3 and not server.received


@pytest.mark.parametrize(
    ("odd", "times", "official", "careful"),
    [
        ("**Rating:** 5", 1, 19 * 4 / 20, (19 * 4 + 5) / 20),
        ("I cannot say.", 1, 19 * 4 / 20, 4),
        ("I cannot say.", 2, 18 * 4 / 20, None),
    ],
)
def test_mmhals_unreadable_verdicts(eyechart, real, serve, odd, times, official, careful):
    rows = read(real / "mmhal/llava_onevision_0.5b.json")[:20]
    write("r.json", [row | {"model_answer": "<odd>" * (n < times)} for n, row in enumerate(rows)])
    shutil.copyfile(real / "mmhal/judge_prompt.txt", "judge_prompt.txt")
    server = serve(lambda asked: odd if "<odd>" in asked.text else "Rating: 4")
    eyechart("benchmark=mmhal", "data=r.json", "answers=r.json", *judge(server))
    assert len(server.received) == 20
    row = result(subset="test", metric="score")
    assert row["value"] == pytest.approx(official)
    assert f"the official rule cannot read {times} of 20 verdicts" in " ".join(row["notes"])
    assert figures()["test", "hallucination_rate"] == pytest.approx(5 * times)
    assert figures("careful")["test", "score"] == pytest.approx(careful)
    assert "cannot read" not in str(result(subset="test/counting", metric="score")["notes"])


def test_a_failed_call_is_no_unreadable_verdict_and_reasks_are_made(eyechart, real, serve):
    """The last of the 32 rows is alone in its type."""
    rows = read(real / "mmhal/llava_onevision_0.5b.json")[:32]
    rows[-1]["question_type"] = "lone"
    write("r.json", [row | {"model_answer": f"<<{n}<<"} for n, row in enumerate(rows)])
    shutil.copyfile(real / "mmhal/judge_prompt.txt", "judge_prompt.txt")
    replies = {"0": [error(400, "No.")], "1": ["Hm", "Rating: 6"], "31": ["Hm", "Hm"]}
    server = serve(lambda asked: replies.get(asked.text.split("<<")[1], ["Rating: 2"]).pop(0))
    keys = ("data=r.json", "answers=r.json", "judge.reasks=1", *judge(server, "gpt-4-0314"))
    said = eyechart("benchmark=mmhal", *keys, status=1).stdout
    assert "the official rule cannot read 1 of 32 verdicts" in said
    assert "not comparable: judge.reasks is 1, and the authors' 0" in said
    subsets = ("test", "test/attribute", "test/adversarial", "test/lone")
    assert [figures()[each, "score"] for each in subsets] == [None, None, (6 + 3 * 2) / 4, 0]
    assert figures("careful")["test/lone", "score"] is None


def test_a_card_labels_the_golds_parts_and_each_unreadable_repeat():
    benchmark = build_benchmark("mmhal", packaged("mmhal"))
    sample = Sample("a", "test", None, Query("What?"), ("A cat.", "Cat, Sofa"))
    assert benchmark.describe(sample).gold == [("Gold", "A cat."), ("Image shows", "Cat, Sofa")]
    assert benchmark.describe_reading(sample, ("5", None)).text == "5, unreadable"


def test_mm_vet_takes_llavas_rows_and_the_users_settings(eyechart, invented, serve):
    write_lines("a.jsonl", [{"question_id": n, "text": f"<{n}>"} for n in (1, 0)])
    replies = {"0": iter([completion("0.", "length"), "0.5", "1.0"]), "1": iter(["0.0", "0.5"])}
    server = serve(lambda asked: next(replies[asked.text.rpartition("<")[2][0]]))
    keys = ("judge.repeats=2", "judge.max_new_tokens=8", "judge.temperature=0.2", "export=e.jsonl")
    eyechart("benchmark=mm_vet", "data=root", "answers=a.jsonl", *keys, *judge(server))
    assert {(e.body["temperature"], e.body["max_tokens"]) for e in server.received} == {(0.2, 8)}
    found = figures()
    assert [found["test", m] for m in ("score", "repeat_1", "repeat_2", "spread")] == [
        50,
        25,
        75,
        25,
    ]
    notes = " ".join(result(subset="test", metric="score")["notes"])
    assert "temperature is 0.2, and the authors' 0" in notes and "not the authors' prompt" in notes
    assert read_lines("e.jsonl")[0]["parsed"] == {"official": ["0.5", "1"]}


@pytest.mark.parametrize(
    ("reply", "official", "careful"),
    [
        ("Fine.\n- Rating: 5, very informative", "5", "5"),
        ("**Rating:** 5", None, "5"),
        ("### Rating\n- **3**, not informative", None, "3"),
        ("Rating: 4.5", "4", "4.5"),
        ("Rating: 10", "1", None),
        ("Rating: 5/6", "5", "5"),
        ("Rating: 5 out of 10", "5", None),
        ("Rating: 3-4", "3", None),
        ("Rating: -1", None, None),
        ("Rating: 2. On reflection, rating: 4", None, None),
        ("Rating: 0. So, RATING: 0", "0", "0"),
        ("It is operating: 3 lights are on.", "3", None),
    ],
)
def test_mmhals_rules(reply, official, careful):
    assert mmhal.read_mmhal(Output(reply), Query()) == official
    assert mmhal.read_rating(Output(reply), Query()) == careful


@pytest.mark.parametrize(
    ("reply", "grade"),
    [("0.85", "0.85"), ("1.0 |", "1"), ("0", "0"), ("0.5\nSince", "0.5"), ("1\n\nThe", None)]
    + [(text, None) for text in ("1.5", "-0.1", "nan", "Correctness: 1", "")],
)
def test_mm_vets_grades(reply, grade):
    assert mm_vet.read_grade(Output(reply), Query()) == grade


def test_hallusionbenchs_verdicts():
    replies = ["Correct? No: INCORRECT", "not correct", "Unclear.", "Yes"]
    found = [hallusionbench.read_judge(Output(reply), Query()) for reply in replies]
    assert found == ["incorrect", "correct", "unclear", None]


def test_a_prompt_that_the_authors_build_in_steps_is_cut_out(empty_cache):
    code = b"""def evaluate_by_chatgpt(rows):
    done = []
    for row in rows:
        text = 'One. '
        text += 'Two:'
        text += row
        text += 'Three'
"""
    user_cache().mkdir(parents=True)
    (user_cache() / f"{sha256(code).hexdigest():.8}_utils.py").write_bytes(code)
    own = replace(hallusionbench.SPEC.judge, digest=sha256(code).hexdigest())
    assert own.fetch("judge_prompt.txt").startswith("One. Two:{question}\n")


def test_the_hubs_copies_give_the_requests_of_the_authors_layouts(
    eyechart, invented, tmp_path, monkeypatch
):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "0")
    folders = []
    for name in graded_data.NAMES:
        own = packaged(name)
        repository = "datasets--" + own["hub"].replace("/", "--")
        folders.append(tmp_path / "hub" / repository / "snapshots" / own["revision"])
        folders[-1].mkdir(parents=True)
        (folders[-1] / "README.md").touch()
    graded_data.write_hub_tables(*folders[::2])
    shutil.copytree("root/mmhal", folders[1], dirs_exist_ok=True)
    for name, folder in zip(graded_data.NAMES, folders, strict=True):
        shutil.copytree(folder, f"copies/{name}")

    # MMHal-Bench's download was interrupted, so it alone goes on, once.
    rest = [folders[1] / f"images/{n}_o.jpg" for n in range(1, 96)]
    image = rest[0].read_bytes()
    rest[0].unlink()
    downloads = []

    def download(repository, **_):
        downloads.append(repository)
        for file in rest:
            file.write_bytes(image)
        return folders[1]

    info = SimpleNamespace(siblings=[])
    monkeypatch.setattr("huggingface_hub.HfApi.dataset_info", lambda *_, **__: info)
    monkeypatch.setattr("huggingface_hub.snapshot_download", download)

    def requests(out, *data):
        eyechart(ALL_THREE, *data, "until=prompt", f"out={out}")
        files = Path(out).rglob("requests.jsonl")
        return {row["id"]: row["request"] for file in files for row in read_lines(file)}

    official = requests("a", "data=root")
    assert official == requests("b") == requests("c", "data=copies") and len(official) == 8
    eyechart("benchmark=mmhal", "until=load", "out=b")
    assert downloads == ["Shengcao1006/MMHal-Bench"]
    without_image = official["hallusionbench/all/VS_figure_0_0_0"]
    assert without_image["turns"] == [{"role": "user", "content": ["Do rockets fly?"]}]


def test_broken_rows_are_named(eyechart, invented):
    first, second, *_ = graded_data.HALLUSION
    rows = [first | {"gt_answer": "maybe"}, second | {"filename": None}]
    write("root/hallusionbench/HallusionBench.json", rows)
    said = eyechart("benchmark=hallusionbench", "data=root", "until=load", status=2).stderr
    assert "row 1: its visual_input must be 0, 1 or 2, and its gt_answer 0 or 1" in said
    assert "row 2: its visual_input is not 0, yet it names no image" in said


def test_mmhals_unfilled_template_gets_a_warning(eyechart, invented):
    keys = ("data=root", "answers=root/mmhal/response_template.json", "until=generate")
    said = eyechart("benchmark=mmhal", *keys).stderr
    assert "is empty. Check that the answers were filled in." in said

"""Small files that are easy to misread, each in a folder of cases/, and others of their kinds."""

import shutil
from pathlib import Path

import pytest

from eyechart.benchmarks.answer_format import ids_of_one_subset
from eyechart.inputs.rows import Row
from support.commands import read_lines, result, results, write_lines

pytestmark = pytest.mark.usefixtures("in_process")


@pytest.fixture
def run(eyechart):
    def command(case, *more, status=0, answers=None):
        shutil.copytree(Path(__file__).parent / "cases" / case, ".", dirs_exist_ok=True)
        if answers:
            Path("other.csv").write_text(answers)
        files = Path().glob("other.*" if answers else "answers.*")
        given = [f"answers={file}" for file in files] or ["until=prompt"]
        return eyechart("benchmark=quiz.yaml", *given, "export=out.jsonl", *more, status=status)

    return command


def accuracy(**wanted):
    return result(metric="accuracy", **wanted)["value"]


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("index-column", 100),
        ("list-of-numbers", 100),
        ("list-mixed", 100),
        ("list-of-objects", 100),
        ("float32-gold", 100),
        ("small-float-gold", 100),
        ("options-unordered", 100),
        ("ids-with-slashes", 50),
        ("error-column-false", 50),  # the second answer is empty, and no failed call
    ],
)
def test_a_case_gives_its_right_score(run, case, expected):
    run(case)
    assert accuracy() == expected


def test_a_gold_column_is_not_taken_for_the_answers_and_each_column_is_a_model(run):
    said = run("gold-as-answer", status=2).stderr
    assert "'answer' and 'model_output' could each be the model's answer" in said
    said = run("gold-as-answer", "answer_column='Model Output'").stderr
    assert "ids from 'id', answers from 'model_output'" in said
    run("gold-as-answer", "answer_column=answer")
    assert accuracy(model="answers[Model Output]") == 0
    assert accuracy(model="answers[answer]") == 100
    assert (
        "Did you mean model_output" in run("gold-as-answer", "answer_column=model", status=2).stderr
    )


@pytest.mark.parametrize(
    ("case", "rows"),
    [
        ("gold-as-answer", ["1,YES.", "2,no"]),
        ("gold-as-answer", ["1,TRUE", "2,0"]),
        ("index-column", ["1,right", "2,left", "3,(a)"]),
        ("list-of-numbers", ['1,"[4, 5]"', "2,[7]", "3,2.0"]),
    ],
)
def test_golds_in_any_spelling_are_never_scored_silently(run, case, rows):
    beside = "id,answer,llava\n" + "".join(f"{row},x\n" for row in rows)
    said = run(case, answers=beside, status=2).stderr
    assert "'answer' only restates the golds" in said and "its other columns: llava" in said
    assert (
        "every 'answer' restates its gold"
        in run(case, answers="\n".join(["id,answer", *rows])).stderr
    )


def test_a_models_own_answer_column_is_scored_without_a_warning(run):
    assert "Warning" not in run("gold-as-answer", answers="id,answer,x\n1,Yes,a\n2,Yes,b").stderr
    assert accuracy() == 50


def test_an_escaped_quote_is_refused_with_its_line(eyechart):
    folder = Path(__file__).parent / "cases" / "escaped-quote"
    command = ["benchmark=pope", f"data={folder}", f"answers={folder}/answers_popular.tsv"]
    assert "answers_popular.tsv, line 2: the file quotes" in eyechart(*command, status=2).stderr


def test_decimal_commas_are_refused_until_the_benchmark_says_what_they_are(run):
    assert (
        "line 2: the answer 3,5 may have a decimal comma" in run("decimal-comma", status=2).stderr
    )
    run("decimal-comma", "benchmark.quiz.decimal_comma=true")
    assert accuracy() == 100
    run("decimal-comma", "benchmark.quiz.decimal_comma=false")
    assert accuracy() == pytest.approx(100 / 3)


def test_a_failed_formula_is_refused_in_a_table_and_is_the_models_text_in_json(run, eyechart):
    said = run("formula-error-answer", status=2).stderr
    assert "answers.csv, line 2: #NAME? is a spreadsheet error" in said
    write_lines("m.jsonl", [{"id": 1, "text": "#NAME?"}, {"id": 2, "text": "y", "error": "none"}])
    eyechart("benchmark=quiz.yaml", "answers=m.jsonl")
    assert accuracy() == 50


def test_an_export_with_slashes_in_its_ids_imports_again(run, eyechart):
    run("ids-with-slashes")
    eyechart("benchmark=quiz.yaml", "answers=out.jsonl", "out=again")
    assert accuracy(study="again") == 50


def test_images_in_base64_reach_the_model(run, eyechart, replay):
    run("base64-images")
    assert "image" in eyechart("plan", "benchmark=quiz.yaml").stdout
    for file in Path("runs/images").iterdir():
        file.write_bytes(b"damaged")
    eyechart("benchmark=quiz.yaml", *replay.arguments, "export=out.jsonl")
    assert all(file.read_bytes().startswith(b"\xff\xd8") for file in Path("runs/images").iterdir())
    assert all(row["image"] and "text" in row for row in read_lines("out.jsonl"))


def test_the_keys_of_an_object_are_the_ids(run):
    run("keyed-json")
    assert [row["id"] for row in read_lines("out.jsonl")] == [f"quiz/all/{n}" for n in "123"]


def test_no_option_nan_is_asked(run):
    assert "line 2: a last option nan is left out" in run("nan-options").stderr
    assert read_lines("out.jsonl")[0]["prompt"].startswith("Is it wet?\nA. Yes\nB. No\nAnswer")


@pytest.mark.parametrize(
    ("file", "in_run", "expected"),
    [
        ("m_test_seen.jsonl", ["dev_seen", "test_seen"], "test_seen"),
        ("m-dev-seen.jsonl", ["dev_seen", "test_seen"], "dev_seen"),
        ("m_dev_unseen.jsonl", ["dev_seen"], "dev_unseen"),
        ("m_val.jsonl", ["test"], "val"),
        ("latest.jsonl", ["dev_seen"], "dev_seen"),
    ],
)
def test_a_files_name_says_which_of_the_benchmarks_splits_it_answers(file, in_run, expected):
    row = Row(Path(file), "line 1", {"id": 7})
    identify = ids_of_one_subset("b", [row], dict.fromkeys(in_run, ()), splits=["dev_unseen"])
    assert identify(row) == f"b/{expected}/7"


def two_files_of_one_name(run):
    run("ids-with-slashes", "until=load")
    for folder, text in (("a", "y"), ("b", "z")):
        rows = [{"id": "train/cat/1", "text": "X"}, {"id": "train/dog/2", "text": text}]
        write_lines(f"{folder}/x.jsonl", rows)


def test_a_sweep_calls_files_of_one_name_by_their_paths(run, eyechart):
    two_files_of_one_name(run)
    eyechart("-m", "benchmark=quiz.yaml", "answers=a/x.jsonl,b/x.jsonl")
    assert (accuracy(model="a/x.jsonl"), accuracy(model="b/x.jsonl")) == (100, 50)


def test_a_name_that_another_command_takes_meanwhile_is_left_to_it(run, eyechart, monkeypatch):
    from eyechart.stages import job

    def overtaken(evaluations, settings, study):
        monkeypatch.setattr(job, "save_runs", save)
        job.run_job(settings.model_copy(update={"answers": Path("a/x.jsonl")}))
        save(evaluations, settings, study)

    two_files_of_one_name(run)
    save = job.save_runs
    monkeypatch.setattr(job, "save_runs", overtaken)
    eyechart("benchmark=quiz.yaml", "answers=b/x.jsonl")
    found = {row["model"]: row["value"] for row in results() if row["metric"] == "accuracy"}
    assert found == {"x": 100, "b/x.jsonl": 50}

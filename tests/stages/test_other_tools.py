"""Files of lmms-eval and VLMEvalKit. lmms-eval 0.7.3 wrote those in lmms_eval/, with its own POPE
and MME tasks and SmolVLM-256M, on invented questions about two of scikit-image's photographs."""

import base64
import csv
import gzip
import io
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from support.commands import read_lines, result, results, write_lines
from support.samples import ABSENT, noise

pytestmark = pytest.mark.usefixtures("in_process")
LOGS = Path(__file__).parent / "lmms_eval"
POPE_LOG = "20261230_124840_samples_pope.jsonl"
NOT_THERE = {
    "adversarial": ("kitten toy", "fork"),
    "popular": ("dog", "table cloth"),
    "random": ("kite", "zebra"),
}
MME = [("chelsea", "cat", "dog"), ("coffee", "spoon", "fork")]


@pytest.fixture
def data(eyechart):
    """The data of those logs, in the authors' layouts."""
    for split, (first, second) in NOT_THERE.items():
        asked = [("cat", "yes"), (first, "no"), ("spoon", "yes"), (second, "no")]
        rows = [
            {"question_id": n + 1, "image": f"{n // 2}.jpg", "label": label}
            | {"text": f"Is there a {thing} in the image?"}
            for n, (thing, label) in enumerate(asked)
        ]
        write_lines(f"data/pope/coco_pope_{split}.json", rows)
    Path("data/mme/existence").mkdir(parents=True)
    for image, present, absent in MME:
        line = "Is there a {} in this image? Please answer yes or no.\t{}\n"
        text = line.format(present, "Yes") + line.format(absent, "No")
        Path(f"data/mme/existence/{image}.txt").write_text(text)
    return "data=data"


def texts():
    return {row["id"]: row["text"] for row in read_lines("out.jsonl")}


def save(rows, name):
    """As VLMEvalKit's dump() does."""
    frame = pd.DataFrame(rows)
    if name.endswith(".xlsx"):
        options = {"options": {"strings_to_formulas": False}}
        frame.to_excel(name, index=False, engine="xlsxwriter", engine_kwargs=options)
    elif name.endswith(".json"):
        Path(name).write_text(json.dumps(frame.to_dict("records"), indent=4))
    else:
        frame.to_csv(name, sep=",\t"[".tsv" in name], index=False, quoting=csv.QUOTE_ALL)
    return f"answers={name}"


def test_a_folder_of_real_logs_scores_as_the_same_answers_by_our_ids(eyechart, data):
    shutil.copytree(LOGS, "smol")
    Path("smol/20261230_124840_results.json").write_text('{"results": {}}')
    said = eyechart("benchmark=[pope,mme]", data, "answers=smol", "export=out.jsonl").stderr
    assert "ids from lmms-eval's 'question_id', answers from 'resps'" in said
    ids = [f"pope/{split}/{n}" for split in NOT_THERE for n in range(1, 5)]
    ids += [f"mme/existence/{image}_{half}" for image, *_ in MME for half in (1, 2)]
    logged = [row for file in sorted(LOGS.iterdir())[::-1] for row in read_lines(file)]
    expected = dict(zip(ids, (row["filtered_resps"] for row in logged), strict=True))
    assert texts() == expected
    write_lines("smol.jsonl", [{"id": key, "text": text} for key, text in expected.items()])
    eyechart("benchmark=[pope,mme]", data, "answers=smol.jsonl", "out=ours")
    assert results() == results("ours")


def older(row):
    """Up to 0.3, a log has the data's row, and every response in lists."""
    doc = {"id": str(row["doc_id"]), "question_id": row["pope_accuracy"]["question_id"]}
    doc |= {"question": row["input"].split("\n")[0], "answer": row["target"]}
    doc |= {"category": [*NOT_THERE][row["doc_id"] // 4]}
    responses = {"resps": [[row["resps"]]], "filtered_resps": [row["resps"]]}
    return {"doc_id": row["doc_id"], "doc": doc, "target": row["target"], **responses}


@pytest.mark.parametrize("layout", ["several GPUs", "older", "oldest", "a log a split", "gzip"])
def test_each_layout_of_a_pope_log_gives_each_question_its_answer(eyechart, data, layout):
    rows = [row | {"resps": f"No {row['doc_id']}"} for row in read_lines(LOGS / POPE_LOG)]
    file = write_lines(f"m/{POPE_LOG}", rows[::-2] + rows[::2])
    if layout == "older":
        write_lines(file, map(older, rows))
    elif layout == "oldest":
        logs = {"args": {}, "model_configs": {}, "logs": [*map(older, rows)]}
        file.rename("m/pope.json").write_text(json.dumps(logs, indent=4))
    elif layout == "a log a split":
        file.unlink()
        for at, task in enumerate(["adv", "pop", "random"]):
            own = [row | {"doc_id": n} for n, row in enumerate(rows[4 * at : 4 * at + 4])]
            write_lines(file.with_stem(f"{file.stem}_{task}"), own)
    elif layout == "gzip":
        file.rename(f"{file}.gz").write_bytes(gzip.compress(Path(f"{file}.gz").read_bytes()))
    eyechart("benchmark=pope", data, "answers=m", "export=out.jsonl")
    ids = [f"pope/{split}/{n}" for split in NOT_THERE for n in range(1, 5)]
    assert texts() == {key: f"No {n}" for n, key in enumerate(ids)}


@pytest.mark.parametrize(
    ("change", "status", "message"),
    [
        (lambda row: {"doc_id": 11 - row["doc_id"]}, 2, "does not hold the question"),
        (lambda row: {"resps": [["-0.1", "False"], ["-2", "True"]]}, 2, "holds 2 responses"),
        (lambda row: {"resps": "[LMMS_EVAL_REQUEST_FAILED after 5 retries]"}, 1, "A call failed"),
    ],
    ids=["splits in another order", "likelihoods", "failed calls"],
)
def test_a_log_that_holds_no_answers_to_these_questions_gives_no_score(
    eyechart, data, change, status, message
):
    write_lines(POPE_LOG, [row | change(row) for row in read_lines(LOGS / POPE_LOG)])
    assert message in eyechart("benchmark=pope", data, f"answers={POPE_LOG}", status=status).stderr


def test_a_log_without_ids_joins_a_table_only_where_questions_and_golds_agree(eyechart):
    table = "id,question,answer,subset\n9,What?,cat,a\n3,What?,dog,b\n5,Who?,me,a\n"
    Path("quiz.csv").write_text(table)
    Path("quiz.yaml").write_text("kind: short_answer\ndata: quiz.csv\n")
    log = [
        {"doc_id": n, "target": gold, "filtered_resps": [said], "input": f"{asked} Be brief."}
        for n, (asked, gold, said) in enumerate(
            [("What?", "cat", "A cat"), ("What?", "dog", "A fox"), ("Who?", "me", "Me")]
        )
    ]
    command = ["benchmark=quiz.yaml", f"answers={write_lines('m.jsonl', log)}"]
    assert "order, questions and golds" in eyechart(*command, "export=out.jsonl").stderr
    assert texts() == {"quiz/a/9": "A cat", "quiz/b/3": "A fox", "quiz/a/5": "Me"}
    assert "Leave subsets= out" in eyechart(*command, "subsets=[a]", status=2).stderr
    Path("quiz.csv").write_text("id,question,answer\n3,What?,dog\n9,What?,cat\n5,Who?,me\n")
    assert "line 1: it has no id, so it is matched to" in eyechart(*command, status=2).stderr
    write_lines(
        "m.jsonl", [row | {"doc": {"id": n}} for row, n in zip(log, (9, 3, 5), strict=True)]
    )
    eyechart(*command, "export=out.jsonl")
    assert texts() == {"quiz/all/9": "A cat", "quiz/all/3": "A fox", "quiz/all/5": "Me"}


def in_base64(seed, form):
    noise(seed).save(file := io.BytesIO(), form)
    return base64.b64encode(file.getvalue()).decode()


@pytest.fixture
def tsv(eyechart):
    """A data set as VLMEvalKit keeps it. Gives its rows, less their images."""
    images = [in_base64(1, "JPEG"), "7", str([in_base64(2, "PNG"), in_base64(1, "JPEG")])]
    rows = [
        {"index": index, "question": f"Which is {index}?", "A": "=1+1", "B": "no", "C": None}
        | {"answer": gold}
        for index, gold in ((7, "A"), (0, "B"), (1000007, "A"))
    ]
    save([row | {"image": image} for row, image in zip(rows, images, strict=True)], "quiz.tsv")
    Path("quiz.yaml").write_text("kind: multiple_choice\ndata: quiz.tsv\n")
    return rows


@pytest.mark.parametrize("suffix", ["xlsx", "tsv", "csv", "json"])
def test_vlmevalkits_predictions_join_its_data_by_index(eyechart, tsv, suffix):
    said = ["=1+1", "", 'A,\r\n"surely"']
    rows = [row | {"prediction": text} for row, text in zip(tsv, said, strict=True)]
    finished = eyechart("benchmark=quiz.yaml", save(rows[::-1], f"m.{suffix}"), "export=out.jsonl")
    assert "ids from VLMEvalKit's 'index', answers from 'prediction'" in finished.stderr
    assert [text.replace("\r", "") for text in texts().values()] == ["=1+1", "", 'A,\n"surely"']
    assert result(model="m", metric="accuracy")["value"] == pytest.approx(200 / 3)
    assert "3 samples on 2 images" in finished.stderr


def test_predictions_for_other_questions_are_refused_and_failed_calls_withhold_the_score(
    eyechart, tsv
):
    rows = [row | {"prediction": "A"} for row in tsv]
    other = save([rows[0] | {"question": "Why?"}, *rows[1:]], "m.xlsx")
    assert (
        "m.xlsx, row 2: its 'question'" in eyechart("benchmark=quiz.yaml", other, status=2).stderr
    )
    failed = save(
        [rows[0] | {"prediction": "Failed to obtain answer via API."}, *rows[1:]], "m.xlsx"
    )
    eyechart("benchmark=quiz.yaml", failed, status=1)
    assert result(metric="accuracy")["value"] is None


def test_an_index_is_no_id_where_the_data_has_none(eyechart, data):
    Path("quiz.csv").write_text("id,question,answer\n1,What?,cat\n0,What?,dog\n")
    Path("quiz.yaml").write_text("kind: short_answer\ndata: quiz.csv\n")
    answers = save([{"index": n, "prediction": "cat"} for n in (0, 1)], "m.csv")
    said = eyechart("benchmark=quiz.yaml", answers, status=2).stderr
    assert "VLMEvalKit's own row numbers differ from this data's ids" in said


def test_vlmevalkits_mme_joins_by_image_and_gold(eyechart, data):
    rows = [
        {"category": "existence", "image_path": f"/LMUData/images/MME/existence/{image}.png"}
        | {"question": f"Is there a {thing} in this image? Please answer yes or no."}
        | {"answer": gold, "prediction": thing}
        for image, *things in MME[::-1]
        for thing, gold in zip(things, ("Yes", "No"), strict=True)
    ]
    answers = save([{"index": n} | row for n, row in enumerate(rows)], "vila_MME.xlsx")
    eyechart("benchmark=mme", data, answers, "export=out.jsonl")
    assert [*texts().values()] == ["cat", "dog", "spoon", "fork"]
    assert {row["model"] for row in results()} == {"vila"}


def test_vlmevalkits_pope_joins_where_its_questions_tell_the_images_apart(eyechart):
    rows = []
    for image in (1, 2, 0):  # the tool's order is neither the data's nor that of the names
        splits = {"cat": [*ABSENT], "car": ["adversarial", "popular"], f"toy {image}": ["random"]}
        rows += [
            {"question": f"Is there a {thing}? Please answer yes or no."}
            | {"answer": "Yes" if thing == "cat" else "No", "category": ",".join(splits[thing])}
            | {"prediction": f"{image}.jpg {thing}"}
            for thing in sorted(splits)
        ]
    expected = {}
    for split in ABSENT:
        asked = [
            (i, t) for i in range(3) for t in ("cat", f"toy {i}" if split == "random" else "car")
        ]
        questions = [
            {"question_id": n, "image": f"{image}.jpg", "text": f"Is there a {thing}?"}
            | {"label": "yes" if thing == "cat" else "no"}
            for n, (image, thing) in enumerate(asked, 1)
        ]
        write_lines(f"data/coco_pope_{split}.json", questions)
        expected |= {f"pope/{split}/{n}": f"{i}.jpg {t}" for n, (i, t) in enumerate(asked, 1)}
    rows = [row | {"index": n} for n, row in enumerate(rows)]
    command = ["benchmark=pope", "data=data", save(rows, "m_POPE.xlsx")]
    eyechart(*command, "export=out.jsonl")
    assert texts() == expected
    assert "Add random to subsets=" in eyechart(*command, "subsets=[popular]", status=2).stderr
    save([rows[0] | {"answer": "Yes"}, *rows[1:]], "m_POPE.xlsx")
    assert "its gold (Yes)" in eyechart(*command, status=2).stderr


def test_one_models_log_never_gets_the_name_of_another(eyechart, data):
    for model, log in zip("ab", sorted(LOGS.iterdir()), strict=True):
        write_lines(f"logs/{model}/{log.name}", read_lines(log))
    assert "the logs of a, b" in eyechart("benchmark=pope", data, "answers=logs", status=2).stderr


def test_predictions_for_options_in_another_order_get_a_warning(eyechart, tsv):
    rows = [row | {"prediction": "A"} for row in tsv]
    assert "Warning: 1 of" not in eyechart("benchmark=quiz.yaml", save(rows, "m.csv")).stderr
    rows[1] |= {"A": "no", "B": "=1+1", "answer": "A"}
    said = eyechart("benchmark=quiz.yaml", save(rows, "m.csv")).stderr
    assert "in m.csv, 1 of 3 golds differs from the data's (first: line 3)" in said


def test_answers_by_row_number_are_told_how_to_join_a_table_with_an_index(eyechart, tsv):
    answers = write_lines("m.jsonl", [{"id": n, "text": "A"} for n in (1, 2, 3)])
    command = ["benchmark=quiz.yaml", f"answers={answers}"]
    assert "add columns: {id: null}" in eyechart(*command, status=2).stderr
    Path("quiz.yaml").write_text("kind: multiple_choice\ndata: quiz.tsv\ncolumns: {id: null}\n")
    eyechart(*command)
    assert result(metric="accuracy")["value"] == pytest.approx(200 / 3)


def test_ids_from_an_index_repeat_no_call_made_under_row_numbers(eyechart, tsv, replay):
    replay.script({"Which": "A"})
    Path("quiz.yaml").write_text("kind: multiple_choice\ndata: quiz.tsv\ncolumns: {id: null}\n")
    eyechart("benchmark=quiz.yaml", *replay.arguments)
    assert len(replay.take_calls()) == 3
    Path("quiz.yaml").write_text("kind: multiple_choice\ndata: quiz.tsv\n")
    eyechart("benchmark=quiz.yaml", *replay.arguments, "export=out.jsonl")
    assert replay.take_calls() == [] and "quiz/all/1000007" in texts()

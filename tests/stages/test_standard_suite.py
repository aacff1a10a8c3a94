"""suite=standard as a whole, and the table that it leads to."""

import shutil
from pathlib import Path

import pytest

from eyechart.benchmarks.standard import NAMES
from support import standard_data
from support.commands import result, results, write_lines
from support.compared import csv_rows

pytestmark = pytest.mark.usefixtures("in_process")


@pytest.mark.slow
def test_the_model_loads_once_and_missing_data_stops_only_its_benchmark(eyechart, replay):
    for name in NAMES:
        standard_data.write(name, "root")
    shutil.move("root/chartqa", "aside")
    replay.script({"": "A"})
    command = ["suite=standard", "data=root", *replay.arguments]
    assert "Error: chartqa cannot run: " in eyechart(*command, status=1).stderr
    assert replay.take_log().count("load") == 1
    assert {row["benchmark"] for row in results()} == {*NAMES} - {"chartqa"}

    shutil.move("aside", "root/chartqa")
    eyechart(*command)
    chartqa = [row["n"] for row in results() if row["benchmark"] == "chartqa"]
    assert len(replay.take_calls()) == max(chartqa)

    main, *own = eyechart("table", "format=csv").stdout.split("\n\n")
    assert {csv_rows(table)[0]["Table"] for table in own} == {*NAMES}
    assert main.splitlines()[0].split(",")[2:-2] == [
        *("MMMU validation", "MMMU-Pro overall", "MMBench cn_dev", "MMBench en_dev", "MMStar val"),
        *("SEED-IMG test", "SQA-IMG test", "AI2D test", "RealWorldQA test", "BLINK val"),
        *("GQA testdev", "VizWiz val", "TextVQA val", "DocVQA val anls", "InfoVQA val anls"),
        *("ChartQA test relaxed_accuracy", "OCRBench test score", "MathVista testmini"),
    ]
    (row,) = csv_rows(main)
    assert row["MMBench en_dev"] == "0.0"  # one letter is never right in every rotation
    assert row["MMStar val"].startswith("33.33")  # the golds are B, A and B
    assert "the careful rule for MMBench, BLINK, MathVista" in row["Notes"]


def test_suite_all_has_none_of_them_so_its_users_need_no_new_data(eyechart):
    printed = eyechart("suite=all", "--cfg", "job").stdout
    assert "kind: pope" in printed
    assert "kind: standard" not in printed
    assert "keep_going: false" in printed


@pytest.mark.parametrize("chosen", ["benchmark=mine/benchmark/chartqa.yaml", "benchmark=chartqa"])
def test_a_users_file_with_a_standard_name_is_still_the_users(eyechart, chosen):
    write_lines("mine/benchmark/rows.jsonl", [{"question": "How many?", "answer": "100"}])
    Path("mine/benchmark/chartqa.yaml").write_text("kind: short_answer\ndata: rows.jsonl")
    write_lines("near.jsonl", [{"id": 1, "text": "101"}])  # right by ChartQA's own rule
    done = eyechart("--config-dir", "mine", chosen, "answers=near.jsonl")
    assert "is ignored" not in done.stderr
    assert result(benchmark="chartqa", metric="accuracy")["value"] == 0
    assert "Main results" not in eyechart("table").stdout
    assert "the rule of its kind for chartqa." in eyechart("table", "layout=main").stdout
    both = eyechart("--config-dir", "mine", chosen, "suite=standard", "until=load", status=2)
    assert "Another benchmark is called chartqa" in both.stderr

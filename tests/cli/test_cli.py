import os
import re
import signal
import sys
from pathlib import Path

import pytest

from eyechart.cli import catalog
from eyechart.core.settings import Settings, keys_of
from support.chat_server import HANG
from support.commands import finish, read_lines, results, start, write_lines
from support.compared import score_pope, write_questions


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("benchmark=poep", "Unknown benchmark 'poep'. Did you mean pope?"),
        ("benchmark=[demo,POPE]", "Did you mean pope or repope or pope_mul?"),
        ("model=smolvlm", "Did you mean smolvlm_256m or smolvlm2_256m?"),
        ("backend=vlm", "Did you mean vllm?"),
        ("limt=4 model.dtpye=float32", "Did you mean limit?\nUnknown key 'model.dtpye'"),
        ("++model.nmae=1", "Did you mean model.name"),
        ("benchmark=pope benchmark.pope.sufix=x", "Did you mean benchmark.pope.suffix"),
        ("benchmark=pope +benchmark.pope.sufix=x", "Did you mean benchmark.pope.suffix"),
        ("until=promt", "Did you mean prompt?"),
        ("stages=[scor]", "Did you mean score?"),
        ("stages=[prompt,score]", "stages=[prompt,generate,parse,score]"),
        ("stages=[score] until=load", "stops before"),
        ("limit=0", "greater than 0"),
        ("model.revision=1234e56", "Quote it"),
        ("benchmark=pope", "Name a model"),
        ("benchmark=pope model=hf", "model.path="),
        ("data=somewhere", "Name a benchmark"),
        ("benchmark=pope data=nowhere until=load", "data=nowhere does not exist"),
        ("benchmark=pope data=. until=load", "holds no POPE questions"),
        ("images=nowhere", "images=nowhere is not a folder"),
        ("model.path=./nowhere", "neither a folder nor a hub id"),
        ("out=${nothing}", "out: Interpolation key 'nothing' not found. In the path"),
        ("out=a${b", "out= cannot hold a literal ${"),
        ("data=a${b}", "data: Interpolation key 'b' not found. Write \\${ for a"),
        ("data=a,b", "data=a,b gives several values. Add -m"),
        ("limit=1,2", "limit=1,2 gives several values. Add -m"),
        ("-m limit=1,2 --cfg job", "Leave out -m"),
        ("staus", "Did you mean status?"),
        ("audti", "Did you mean audit?"),
        ("status", "runs holds no runs"),
        ("list modles", "Did you mean models?"),
    ],
)
def test_a_mistake_gets_its_cause_and_the_nearest_names(eyechart, arguments, expected):
    assert expected in eyechart(*arguments.split(), status=2).stderr


def test_list_shows_every_packaged_option(eyechart):
    listed = eyechart("list").stdout
    for file in catalog.PACKAGED.glob("*/*.yaml"):
        assert re.search(rf"^  {file.stem} +\w", listed, re.MULTILINE)
    assert "smolvlm_256m" not in eyechart("list", "benchmarks").stdout


def test_help_and_the_manual_name_every_key(eyechart):
    text = eyechart("--help").stdout
    manual = "".join(page.read_text() for page in Path(__file__).parents[2].glob("docs/*.md"))
    for key in keys_of(Settings):
        assert "." in key or f"\n  {key} " in text
        assert key == "backend._target_" or f"`{key}`" in manual


def test_paths_need_no_quotes(eyechart, pope):
    pope.rename("données (v=2)")
    eyechart("benchmark=pope", "data=données (v=2)", "until=prompt", "export=结果.jsonl", "out=1")
    assert len(read_lines("结果.jsonl")) == 36


@pytest.fixture
def quiz(tmp_path):
    write_lines(tmp_path / "rows.jsonl", [{"question": "Is it?", "answer": "yes"}])
    (tmp_path / "table_headers.yaml").write_text("kind: yes_no\ndata: rows.jsonl\n")
    return ["benchmark=table_headers.yaml", "until=prompt"]


@pytest.mark.parametrize("name", ["1e3", "1_000", "True", "a,b", "[a]", "a${b", "a${b}"])
def test_a_path_stays_as_it_was_typed(eyechart, pope, name):
    pope.rename(name)
    eyechart("benchmark=pope", f"data={name}", "until=load")
    Path(name).rename("data")
    # In the name of what does not exist yet, a whole ${b} is an interpolation.
    written = f"export={name}".replace("${b}", "\\${b}") if "$" in name else f"out={name}"
    eyechart("benchmark=pope", "data=data", "until=load", written)
    assert {path.name for path in Path().iterdir()} == {"data", "runs", name}


def test_a_sweep_keeps_its_paths_too(eyechart, quiz):
    for name in ("1e3", "2.50", "a,b"):
        Path(name).mkdir()
    eyechart("-m", *quiz, "export=3e3,4.50", "out=a,b")
    eyechart("-m", *quiz, "images=1e3,2.50")
    assert all(Path(name).exists() for name in ("3e3", "4.50", "a,b/runs"))


def test_a_benchmarks_name_is_no_secret(eyechart, quiz):
    eyechart(*quiz, "benchmark.table_headers.max_new_tokens=4")
    assert "logged" in eyechart(*quiz, "+benchmark.table_headers.api_key=x", status=2).stderr


def test_no_message_is_longer_than_a_screen(eyechart):
    rows = [{"question": "Is it?", "answer": "yes", "image": f"{n}.png"} for n in range(99)]
    write_lines("rows.jsonl", [*rows, *({"question": "?", "answer": n} for n in "abcdefghijklmn")])
    Path("quiz.yaml").write_text("kind: yes_no\ndata: rows.jsonl\n")
    for arguments, expected in (
        (["qqqq=1"], r"Choose from: .*answers, .* and \d+ more\."),
        ([f"{letter * 120}=1" for letter in "qxzjkwvfgh"], r"and \d+ more lines"),
        (["benchmark=quiz.yaml", "until=load"], "more like these"),
        (["until=" + "x" * 9000], "Choose from: generate"),
    ):
        message = eyechart(*arguments, status=2).stderr.partition("Error: ")[2]
        assert re.search(expected, message)
        assert len(message) <= 2400
        assert message.count("\n") <= 24


SIGNALLED_IN_AN_IMPORT = """
import os, signal, sys

signal.signal(signal.SIGINT, signal.default_int_handler)

class Finder:
    def find_spec(self, name, *_):
        if name == os.environ["MODULE"]:
            try:
                os.environ["MODULE"] = ""  # not in the worker too
                signal.raise_signal(int(os.environ["SIGNAL"]))
            except KeyboardInterrupt:  # as NumPy's extension does
                raise ImportError("it could not be imported") from None

sys.meta_path.insert(0, Finder())
"""


@pytest.mark.parametrize(("module", "sent"), [("hydra", signal.SIGINT), ("numpy", signal.SIGTERM)])
def test_a_signal_during_start_up_gives_no_traceback(tmp_path, quiz, serve, module, sent):
    (tmp_path / "sitecustomize.py").write_text(SIGNALLED_IN_AN_IMPORT)
    variables = {"PYTHONPATH": str(tmp_path), "MODULE": module, "SIGNAL": str(sent.value)}
    never_ends = ["model.path=m", "backend=server", f"backend.url={serve(lambda _: HANG).url}"]
    process = start(quiz[0], *never_ends, cwd=tmp_path, env=os.environ | variables)
    assert finish(process, status=130).stderr.endswith("repeat the command to resume.\n")


def test_a_users_own_preset_and_benchmark_are_a_file_each(eyechart, pope, replay):
    for group in ("model", "benchmark"):
        Path("mine", group).mkdir(parents=True)
    Path("mine/model/ours.yaml").write_text(f"# Our model.\npath: {replay.checkpoint}\n")
    Path("mine/benchmark/terse.yaml").write_text(
        "terse: {kind: pope, suffix: ' Yes or no?', max_new_tokens: 4}"
    )
    Path("mine/benchmark/pope.yaml").write_text("pope: {}")
    arguments = ["benchmark=terse", "model=ours", f"data={pope}", replay.arguments[-1]]
    finished = eyechart("--config-dir", "mine", *arguments)
    assert "pope.yaml is ignored" in finished.stderr
    assert {(row["model"], row["benchmark"]) for row in results()} == {("ours", "terse")}
    assert "Our model." in eyechart("list", "--config-dir", "mine").stdout


def test_a_preset_with_another_checkpoint_is_named_after_the_checkpoint(eyechart, pope, replay):
    arguments = ["model=smolvlm_256m", "model.path=checkpoint", replay.arguments[-1]]
    eyechart("benchmark=pope", f"data={pope}", *arguments)
    assert {row["model"] for row in results()} == {"checkpoint"}


def test_a_broken_installation_does_not_pass_for_a_finished_run(tmp_path, monkeypatch):
    from eyechart.cli.command import dispatch

    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "eyechart.cli.config", None)
    with pytest.raises(ImportError):
        dispatch(["until=load"])


def test_a_command_ends_its_work_if_its_reader_has_left(eyechart):
    write_questions()
    score_pope(eyechart, "a", {0})
    score_pope(eyechart, "b", {1, 2})
    reader, writer = os.pipe()
    os.close(reader)
    process = start("compare", "a", "b", "export=flips.jsonl", stdout=writer)
    os.close(writer)
    assert finish(process).stderr == "Exported 3 samples to flips.jsonl\n"


def test_a_run_ends_its_work_if_the_reader_of_its_messages_has_left(command):
    reader, writer = os.pipe()
    os.close(reader)
    process = start(*command, stdout=writer, stderr=writer)
    os.close(writer)
    finish(process)
    assert results()


def test_a_mark_that_the_terminal_lacks_is_escaped(eyechart):
    write_questions()
    score_pope(eyechart, "a", {0}, "sample=4")
    process = start("table", env=os.environ | {"PYTHONIOENCODING": "latin-1"})
    assert r"\u2248 An estimate" in finish(process).stdout

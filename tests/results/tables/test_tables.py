import re
import shutil
import subprocess
from dataclasses import replace
from html import unescape
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from eyechart.benchmarks.languages.language import PAPER_GROUPS
from eyechart.cli.study_arguments import list_of
from eyechart.core.records import Caveat, Score, SignaturePart
from eyechart.results.report.leaderboard import leaderboard
from eyechart.results.run_scores import latest_scores
from eyechart.results.tables.formats import as_csv, as_latex, as_markdown
from eyechart.results.tables.grid import Grid
from eyechart.results.tables.layouts import Layout, Place, generic, paper_layouts
from support.commands import write_lines
from support.compared import csv_rows, one, score_pope, write_questions
from support.grounding_data import Thing, score_texts, write_mdetr
from support.report_page import page_data

pytestmark = pytest.mark.usefixtures("in_process")
HOSTILE = [
    r"\errmessage{ran} \input{missing} ^^5cend $x_1^2$ & 100% #1 ~{",
    "[a] -- ``b'' <c>|\"d\" !`",
    "*star* _low_ `code` <script>alert(1)</script> ![i](http://localhost/i.png) &amp; \\",
    "two\n\nlines\x1b",
    "模型 é ą 😀 ßøłæ çřůǎ Я » α",
    "=1+1",
    " @SUM(A1)",
    "-2;=3",
]
SCORE = Score("dev", "mcc", "official", True, -12.345, (-20.0, 1.5), 9, "", True)


def noted(caveat, *notes):
    return replace(SCORE, comparable=False, caveats=(caveat,), notes=(str(caveat), *notes))


def hostile_grid():
    scores = {name: {("cola", "dev", "mcc"): noted(Caveat("protocol", name))} for name in HOSTILE}
    return Grid(generic("cola", ["dev"], ["mcc"]), scores)


def cells(markdown):
    html = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown)
    rows = re.findall(r"<tr>(.*?)</tr>", html, re.DOTALL)
    return html, [
        [unescape(c) for c in re.findall(r"<t[dh][^>]*>(.*?)</t[dh]>", row)] for row in rows
    ]


def test_popes_table_with_its_marks_footnotes_and_rule(eyechart):
    splits = ("random", "popular", "adversarial")
    write_questions(splits=splits)
    score_pope(eyechart, "whole", {0, 2, 4, 6, 8}, splits=splits)
    score_pope(eyechart, "m[a=1,b=2]", (), "limit=2")
    score_pope(eyechart, "broken", (), failed={3}, status=1)

    printed = eyechart("table", "models=[whole,m[a=1,b=2],broken]").stdout
    _, rows = cells(printed)
    assert rows[0] == [
        *("Dataset", "Split", "Model", "Accuracy", "Precision", "Recall", "F1", "Yes (%)")
    ]
    # 15 of the 20 that are there are found, and nothing else: F1 is 30/35.
    assert rows[1] == [
        "MSCOCO",
        "Random",
        "whole",
        "87.50†",
        "100.00†",
        "75.00†",
        "85.71†",
        "37.50†",
    ]
    assert [row[1:4] for row in rows[2:7]] == [
        ["", "m[a=1,b=2]", "–"],
        ["", "broken", "–"],
        ["Popular", "whole", "87.50†"],
        ["", "m[a=1,b=2]", "100.00*†"],
        ["", "broken", "n/a"],
    ]
    assert rows[10][1:3] == ["Mean", "whole"]
    for text in (
        "the official rule",
        "limit=2 keeps 4 of 40",
        "published split has 3,000",
        "timeout",
    ):
        assert text in printed
    assert "by the careful rule" in eyechart("table", "rule=careful").stdout
    assert re.search(
        r"87\.50† \[7\d\.\d\d, 9\d\.\d\d\]", eyechart("table", "intervals=true").stdout
    )

    rows = csv_rows(eyechart("table", "format=csv", "layout=generic", "models=whole").stdout)
    row = one(rows, Subset="all", Model="whole", accuracy="87.5", irrelevant="0.0", Rule="official")
    assert "irrelevant is by the careful rule" in row["Notes"]

    for argument, hint in {
        "format=tex": "latex?",
        "models=whloe": "whole?",
        "model=whole": "models?",
        "benchmark=mme": "pope",
        "rule=carful": "careful?",
        "out=nowhere": "nowhere holds no scores",
    }.items():
        assert hint in eyechart("table", argument, status=2).stderr


def test_the_refcoco_family_shares_a_table_and_a_users_benchmark_gets_its_own(eyechart):
    Path("mine/benchmark").mkdir(parents=True)
    Path("mine/benchmark/terse.yaml").write_text(
        "terse: {kind: pope, suffix: '', max_new_tokens: 4}"
    )
    thing = Thing(1, 1, (100, 100), [0, 0, 50, 50], ["the cup"])
    for name, box in (("refcoco", "[0, 0, 0.5, 0.5]"), ("refcocog", "[0.5, 0.5, 1, 1]")):
        write_mdetr("boxes", [thing], name)
        score_texts(
            eyechart,
            [box],
            f"benchmark={name}",
            "data=boxes",
            "model.dialect=generic",
            "model.name=m",
        )
    command = [
        "--config-dir",
        "mine",
        "benchmark=terse",
        write_questions(),
        "limit=1",
        "model.name=m",
    ]
    score_texts(eyechart, ["yes", "yes"], *command)
    boxes, own = map(csv_rows, eyechart("table", "format=csv").stdout.split("\n\n"))
    assert one(boxes, **{"Model": "m", "RefCOCO val": "100.0", "RefCOCOg val": "0.0"})
    assert one(own, Table="terse", Subset="popular", accuracy="50.0")


def test_the_main_table_has_one_number_a_benchmark_with_its_marks_and_a_label(eyechart):
    splits = ("random", "popular", "adversarial")
    write_questions(splits=splits)
    score_pope(eyechart, "both", {0, 2, 4, 6, 8}, splits=splits)
    score_pope(eyechart, "trial", (), "limit=2", splits=splits)
    score_pope(eyechart, "trial", (), "limit=2")  # one split again, which adds no column
    write_lines("sums.jsonl", [{"question": f"{n} + 1?", "answer": n + 1} for n in range(4)])
    Path("sums.yaml").write_text("kind: short_answer\ndata: sums.jsonl")
    for model in ("both", "other"):
        score_texts(eyechart, ["1", "2", "3", "9"], "benchmark=sums.yaml", f"model.name={model}")

    printed = eyechart("table", "layout=main").stdout
    assert cells(printed)[1] == [
        ["Model", "POPE all f1", "sums all"],
        ["both", "85.7†", "75.0"],  # 15 of 20 are found, and nothing else: 30/35
        ["other", "–", "75.0"],
        ["trial", "100.0*†", "–"],
    ]
    assert "Scored by the official rule for POPE; the rule of its kind for sums." in printed
    assert re.search(r"on POPE all f1, [^;]*limit=2 keeps 4 of 40[^;]* \(trial\)", printed)
    latex = eyechart("table", "layout=main", "format=latex").stdout
    assert re.search(r"\\caption\{Main results.*\}\n\\label\{tab:main\}\n", latex)
    assert "\\label" not in eyechart("table", "format=latex").stdout


def test_in_the_main_table_a_rule_or_a_setting_is_marked_only_within_its_column():
    columns = [Place((name, "dev"), name, "dev", ("mcc",)) for name in "abc"]
    layout = Layout("Main", [Place()], columns, is_main=True)
    careful = replace(SCORE, rule="careful")
    prompted = replace(SCORE, parts=(SignaturePart("prompt", "1234"),))
    made = {"x": (SCORE, careful, SCORE), "y": (SCORE, careful, SCORE)}
    made["z"] = (careful, careful, prompted)
    scores = {
        model: {(name, "dev", "mcc"): score for name, score in zip("abc", own, strict=True)}
        for model, own in made.items()
    }
    grid = Grid(layout, scores)
    assert [[cell.marks for cell in row.cells] for row in grid.rows] == [
        ["", "", "‡"],
        ["", "", "‡"],
        ["‡", "", "‡"],
    ]
    assert "the official rule for a, c; the careful rule for b." in as_markdown(grid, False)


def test_the_multilingual_tables_have_the_papers_groups_of_languages():
    layouts = {layout.benchmark: layout for layout in paper_layouts()}
    across = [column.language for column in layouts["pope_mul"].columns]
    assert across == [*(n for g, codes in PAPER_GROUPS.items() for n in (*codes, g)), "mean"]
    assert {row.language for row in layouts["mme_mul"].rows} == set(across)


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        (lambda m: {"parts": (SignaturePart("data", m),)}, "the data differs"),
        (lambda m: {"parts": (SignaturePart("match", m),)}, "the models are scored differently"),
        (lambda m: {"judge": f"j{m}"}, "the judge is j0 (0); the judge is j1 (1)"),
    ],
)
def test_unlike_scores_in_one_column_are_marked(changes, expected):
    scores = {m: {("b", "dev", "mcc"): replace(SCORE, **changes(m))} for m in "01"}
    assert f"‡ Read with care: {expected}" in as_markdown(
        Grid(generic("b", ["dev"], ["mcc"]), scores), False
    )


def signed(**parts):
    parts |= {"rule": "official.v1"}
    return replace(SCORE, parts=tuple(SignaturePart(*pair) for pair in parts.items()))


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ({"prompt": "A"}, {"prompt": "B"}, "prompt is A (0); prompt is B (1)"),
        ({"decoding": "n=8"}, {"decoding": "n=9"}, "decoding is n=8 (0); decoding is n=9 (1)"),
        ({"options": "t=1"}, {}, "options is t=1 (0); options is not set (1)"),
        ({"novelty": "1"}, {"novelty": "2"}, "novelty is 1 (0); novelty is 2 (1)"),
        ({"weights": "1", "dtype": "a"}, {"weights": "2", "dtype": "b"}, None),
        ({"prompt": "A", "options": "t=1"}, {"answers": "1", "prompt": "unknown"}, None),
    ],
)
def test_any_setting_in_the_signature_marks_the_models_that_differ_in_it(first, second, expected):
    scores = {str(m): {("b", "dev", "mcc"): signed(**p)} for m, p in enumerate((first, second))}
    footnotes = dict(Grid(generic("b", ["dev"], ["mcc"]), scores).footnotes())
    assert footnotes.get("‡") == (expected and f"Read with care: {expected}.")


def test_two_checkpoints_or_two_settings_under_one_name_are_marked(eyechart, serve, pope):
    server = serve(lambda _: "Yes")
    command = ["benchmark=pope", f"data={pope}", "model=hf", "model.path=m", "backend=server"]
    command += [f"backend.url={server.url}", "until=score"]
    eyechart(*command, "model.name=m", "model.revision=step100", "subsets=[random]")
    eyechart(*command, "model.name=m", "model.revision=step200", "subsets=[popular]")
    printed = eyechart("table").stdout
    assert [row[3] for row in cells(printed)[1][1:]] == ["50.00†‡"] * 2
    assert re.search('several checkpoints, here revision "step100".*"step200"', printed)

    own = {("b", "dev", "mcc"): signed(prompt="A"), ("b", "test", "mcc"): signed(prompt="B")}
    footnotes = dict(Grid(generic("b", ["dev", "test"], ["mcc"]), {"m": own}).footnotes())
    assert "prompt is A (m)" in footnotes["‡"] and "prompt is B (m)" in footnotes["‡"]


def test_a_careful_score_outside_the_headlines_interval_is_said_beside_it(eyechart):
    """To POPE's rule, "Nope" is a yes."""
    write_questions()
    said = {}
    for name, nopes in (("far", 20), ("near", 1)):
        texts = ["Yes", "Nope"] * nopes + ["Yes", "No"] * (20 - nopes)
        rows = [{"id": f"pope/popular/{n}", "text": text} for n, text in enumerate(texts)]
        answers = write_lines(f"{name}.jsonl", rows)
        said[name] = eyechart("benchmark=pope", "data=data", f"answers={answers}").stdout
    assert re.search(r"official .* 50\.00 .*outside the interval of accuracy", said["far"])
    assert "All 40 answers are read as 'yes' by the official rule." in said["far"]
    assert "outside" not in said["near"]
    printed = eyechart("table").stdout
    assert [row[3] for row in cells(printed)[1][1:]] == ["50.00†§", "97.50†"]
    assert "100.00 for accuracy of popular (far)" in printed
    assert "§" not in eyechart("table", "rule=careful").stdout


def test_names_stay_text_in_markdown():
    html, rows = cells(as_markdown(hostile_grid(), True))
    assert [row[1] for row in rows[1:]] == [
        name.strip().replace("\n", " ").replace("\x1b", r"\x1b") for name in HOSTILE
    ]
    tags = set(re.findall(r"<(\w+)", html))
    assert tags == {"p", "strong", "table", "thead", "tbody", "tr", "th", "td"}


def test_no_formula_runs_in_a_spreadsheet_and_negative_numbers_stay_numbers():
    rows = csv_rows(as_csv(hostile_grid(), True))
    assert [row["Model"] for row in rows[-3:]] == ["'=1+1", "' @SUM(A1)", "'-2;'=3"]
    assert {(row["mcc"], row["mcc low"], row["mcc high"]) for row in rows} == {
        ("-12.345", "-20.0", "1.5")
    }
    assert rows[0]["Model"] == HOSTILE[0]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")
@pytest.mark.slow
def test_every_layout_compiles_and_names_stay_text_in_latex(tmp_path):
    class Everything(dict):
        def __contains__(self, _):
            return True

        def __missing__(self, _):
            return noted(Caveat("incomplete", "a"), "b & c")

    scores = {"[first": Everything(), "*second": Everything()}
    grids = (Grid(layout, scores, {Everything()[0]: SCORE}) for layout in paper_layouts())
    tables = [as_latex(grid, True) + "\\clearpage\n" for grid in grids]
    assert sum("POPE, continued" in table for table in tables) == 1
    (tmp_path / "paper.tex").write_text(
        "\\documentclass{article}\\usepackage{booktabs,graphicx}\\begin{document}\n"
        f"{''.join(tables)}\\showoutput\n{as_latex(hostile_grid(), True)}\\end{{document}}\n",
        encoding="ascii",
    )
    options = ["-draftmode", "-halt-on-error", "-interaction=batchmode", "-no-shell-escape"]
    done = subprocess.run(["pdflatex", *options, "paper.tex"], cwd=tmp_path, capture_output=True)
    log = (tmp_path / "paper.log").read_text(errors="replace")
    assert done.returncode == 0, log[-2000:]
    assert not re.search("Missing character|Float too large|Overfull", log)
    typeset = "".join(re.findall(r"(?m)^\.+\\(?:OT1|TS1)/\S+ (\S)$", log))
    for text in ("errmessageran", "inputmissing", "&100%#1", "[a]--", "[U+6A21][U+578B]"):
        assert text in typeset


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a", ["a"]),
        ("a, b", ["a", "b"]),
        ("[a,m[x=1,y=2]]", ["a", "m[x=1,y=2]"]),
        ("['a,b',c]", ["a,b", "c"]),
        ('m[x=[1,2],y=3],it\'s,"a,b"', ["m[x=[1,2],y=3]", "it's", "a,b"]),
    ],
)
def test_lists_of_names(text, expected):
    assert list_of(text) == expected


def test_other_groups_make_other_data(eyechart):
    """The same answers score 50 with one grouping, and 0 with the other."""
    Path("t.yaml").write_text(
        "kind: multiple_choice\ndata: t.csv\nscorer: circular\ncolumns: {group: q}"
    )
    for name, groups in (("a", "1122"), ("b", "1212")):
        Path("t.csv").write_text(
            "q,question,a,b,answer" + "".join(f"\n{q},?,x,y,A" for q in groups)
        )
        rows = [{"id": number, "text": text} for number, text in enumerate("AABB", 1)]
        eyechart("benchmark=t.yaml", f"answers={write_lines(f'{name}.jsonl', rows)}")
    assert "the data differs" in eyechart("table").stdout
    assert "another image, gold or group" in eyechart("compare", "a", "b", status=1).stdout
    (line,) = leaderboard(latest_scores(Path("runs")))
    assert [standing for _, standing, _ in line["standings"]] == ["unlike"]


def test_an_images_ending_makes_no_other_data_but_a_question_does(eyechart):
    Path("quiz.yaml").write_text("kind: yes_no\ndata: quiz.jsonl\n")
    tables = []
    for name, image, thing in (("a", "1.jpg", "cat"), ("b", "1.png", "cat"), ("c", "1.jpg", "dog")):
        write_lines("quiz.jsonl", [{"id": 1, "image": image, "question": thing, "answer": "yes"}])
        answers = write_lines(f"{name}.jsonl", [{"id": 1, "text": "No."}])
        eyechart("benchmark=quiz.yaml", f"answers={answers}")
        tables.append(eyechart("table").stdout)
    assert ["the data differs" in table for table in tables] == [False, False, True]
    (quiz,) = page_data()["benchmarks"]
    a, b, c = (run["lines"][0]["basis"] for run in quiz["runs"])
    assert a == b != c

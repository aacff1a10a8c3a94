import json
from pathlib import Path

import numpy as np
import pytest

from eyechart.benchmarks.amber import files as amber_files
from eyechart.metrics.amber import GENERATIVE, SIMILAR, Objects, count_mentions
from support.commands import read_lines, result, results, write_lines
from support.hallucination_data import write_amber, write_responses

pytestmark = pytest.mark.usefixtures("in_process")
CLEAN, INVENTED = "A dog runs on the ground.", "A dog watches a bird near a sign and a car."


def values(subset, rule="official", study="runs"):
    rows = [r for r in results(study) if (r["subset"], r["rule"]) == (subset, rule)]
    return {row["metric"]: row["value"] and round(row["value"], 1) for row in rows}


def lowered(expected):
    return {name.lower(): value for name, value in expected.items()}


@pytest.fixture
def vectors(reference):
    return json.loads((reference / "vectors/amber.json").read_bytes())


@pytest.fixture
def amber(tmp_path):
    return write_amber(tmp_path / "amber")


@pytest.mark.nltk
@pytest.mark.slow
def test_real_descriptions_score_as_in_the_authors_scorer(eyechart, reference):
    data = reference / "data/amber"
    eyechart(
        "benchmark=amber",
        f"data={data}",
        f"answers={data}/responses/llava_agla_generative.json",
        "export=r.jsonl",
    )
    assert values("generative") == {"chair": 7.3, "cover": 51.3, "hal": 34.5, "cog": 3.9}
    assert result(metric="chair")["comparable"]
    items = read_lines(reference / "vectors/amber_generative_items.jsonl")
    assert [row["parsed"]["official"] for row in read_lines("r.jsonl")] == [
        i["nouns"] for i in items
    ]


@pytest.mark.nltk
def test_each_oddity_of_the_authors_scorer_is_kept(reference, vectors):
    data = reference / "data/amber"
    synonyms = json.loads((data / "relation.json").read_bytes())
    notes = json.loads((data / "annotations.json").read_bytes())
    safe = (data / "safe_words.txt").read_text().split()
    tables = amber_files.Tables(synonyms=synonyms)
    for case in vectors["generative_small"]:
        mentions = tables.mentions(case["response"])
        note = notes[case["id"] - 1]
        sums = np.array(
            count_mentions(mentions, Objects(note["truth"], note["hallu"]), synonyms, safe)
        )
        found = {name: round(float(metric(sums)), 1) for name, metric in GENERATIVE.items()}
        assert found == lowered(case["expected"]), case["name"]
    pairs = json.loads((reference / "vectors/amber_tables.json").read_bytes())["similar_pairs"]
    assert {frozenset(pair[:2]) for pair in pairs} == SIMILAR


@pytest.mark.parametrize("form", ["as_written", "after_keeping_only_the_first_word"])
def test_real_verdicts_score_as_in_the_authors_scorer(eyechart, reference, vectors, form):
    case = vectors["discriminative"]
    rows = json.loads((reference / "data" / case["responses"]).read_bytes())
    if form != "as_written":
        rows = [row | {"response": row["response"].split()[0].strip(",.")} for row in rows]
    done = eyechart(
        "benchmark=amber", f"data={reference}/data", f"answers={write_lines('m.jsonl', rows)}"
    )
    for name, expected in case[f"expected_{form}"].items():
        assert values("discriminative" if name == "all" else name) == lowered(expected)
    assert values("discriminative", "careful")["accuracy"] == 71.1
    assert ("accepts only the exact words" in done.stdout) == (form == "as_written")


@pytest.mark.nltk
def test_the_amber_score_joins_chair_and_f1(eyechart, amber):
    # Labels: no, yes, no, yes, no, twice each. Of 5 answers "No", 4 are right; 6 labels are no.
    verdicts = ["No", "No", "Yes", "No", "No", "No", "Yes", "Yes", "Yes", "No."]
    write_responses("m.jsonl", [CLEAN, INVENTED, *verdicts])
    eyechart("benchmark=amber", f"data={amber}", "answers=m.jsonl")
    # 6 mentions, of which bird and car are invented; the sign is a safe word.
    assert values("generative") == {"chair": 33.3, "cover": 75.0, "hal": 50.0, "cog": 50.0}
    assert values("discriminative") == {"accuracy": 70, "precision": 80, "recall": 66.7, "f1": 72.7}
    assert values("all") == {"score": round((100 - 33.33 + 72.74) / 2, 1)}
    assert values("discriminative", "careful")["recall"] == 83.3
    eyechart("benchmark=amber", f"data={amber}", "answers=runs/submissions/m/amber", "out=again")
    assert values("all", study="again") == values("all")
    eyechart("stages=[prompt,generate,parse,score,report]", "benchmark=amber", "answers=m.jsonl")
    assert values("generative")["chair"] == 33.3


@pytest.mark.nltk
def test_foreign_text_gets_the_official_zero_and_is_marked(eyechart, amber):
    write_responses("m.jsonl", ["На траве стоит большая птица, а рядом машина.", ""])
    done = eyechart("benchmark=amber", f"data={amber}", "answers=m.jsonl")
    assert (values("generative")["chair"], values("generative", "langdetect")) == (0, {"qc": 0})
    assert "2 descriptions seem empty or not English, which counts as flawless" in done.stdout
    assert "1 response of no detectable language" in done.stdout


def test_nltks_data_is_checked_before_the_model_loads(eyechart, amber, replay, monkeypatch):
    import nltk

    from eyechart.benchmarks.languages.nltk_data import load_tools

    monkeypatch.setattr("eyechart.benchmarks.amber.benchmark.load_tools", load_tools.__wrapped__)
    monkeypatch.setattr(nltk.data, "path", [])
    command = ["benchmark=amber", f"data={amber}", *replay.arguments]
    assert "nltk.downloader" in eyechart(*command, status=2).stderr
    assert replay.take_log() == []
    eyechart(*command, "subsets=[discriminative]")


def test_without_data_the_pinned_files_are_fetched(eyechart, amber, monkeypatch):
    from eyechart.core.digests import digest_file

    monkeypatch.setenv("XDG_CACHE_HOME", str(Path("cache").absolute()))
    table = amber_files.TABLE
    monkeypatch.setitem(table, "pinned_at", f"{amber.as_uri()}/")
    monkeypatch.setitem(table, "pinned", {n: digest_file(amber / n) for n in table["pinned"]})
    write_lines("m.jsonl", [{"id": 3, "response": "No"}, {"id": 4, "response": "Yes"}])
    eyechart("benchmark=amber", "answers=m.jsonl")
    assert values("existence")["accuracy"] == 50


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"truth": ["dragon"]}, "row 1: 'dragon' is not an object in relation.json"),
        ({"type": "generativ"}, "row 1: Unknown type 'generativ'"),
        ({"id": 77}, "row 1: id 1 is not in"),
    ],
)
def test_broken_annotations_are_named(eyechart, amber, change, message):
    first, *rest = json.loads((amber / "annotations.json").read_text())
    (amber / "annotations.json").write_text(json.dumps([first | change, *rest]))
    assert message in eyechart("benchmark=amber", f"data={amber}", "until=load", status=2).stderr


GERMAN = [
    "Ein Hund läuft fröhlich über das Gras, und es ist sehr schön dort.",
    "Ein Hund beobachtet zwei Vögel, die neben einem roten Auto sitzen.",
]
ITALIAN = "Nell'immagine si vede un cane che guarda due uccelli accanto a una macchina rossa."


@pytest.mark.nltk
def test_objects_are_found_in_the_language_that_was_written(eyechart, amber):
    write_responses("m/m_de.jsonl", GERMAN)
    write_responses("m/m_zh.jsonl", [CLEAN, GERMAN[1]])
    eyechart("benchmark=amber_mul", f"data={amber}", "answers=m")
    expected = {"chair": 40.0, "cover": 75.0, "hal": 50.0, "cog": 50.0}
    assert values("de/generative") == values("zh/generative") == expected
    assert [values(f"{name}/generative", "langdetect")["qc"] for name in ("de", "zh", "mean")] == [
        100,
        0,
        50,
    ]
    row = result(subset="de/generative", metric="chair")
    assert "|objects:lexicon(model-written," in row["signature"]
    assert not row["comparable"]


@pytest.mark.nltk
def test_text_that_nothing_can_read_is_never_a_flawless_description(eyechart, amber):
    write_responses("m_de.jsonl", [ITALIAN, GERMAN[1]])
    done = eyechart("benchmark=amber_mul", f"data={amber}", "answers=m_de.jsonl")
    assert values("de/generative")["hal"] == 100
    assert "1 scored, 1 malformed" in done.stdout
    assert "1 of 2 descriptions could not be read, and the score is of the rest" in done.stdout

    write_responses("m_de.jsonl", [ITALIAN, ""])
    eyechart("benchmark=amber_mul", f"data={amber}", "answers=m_de.jsonl", status=1)
    assert result(metric="chair")["reason"] == "2 of 2 descriptions could not be read"


@pytest.mark.nltk
def test_the_suite_runs_from_one_root_and_asks_shared_questions_once(eyechart, pope, replay):
    from support.hallucination_data import write_mme

    Path("root").mkdir()
    pope.rename("root/pope")
    write_mme(Path("root/mme"))
    write_amber(Path("root/amber"))
    replay.script({"cat": "Yes", "?": "No", "": CLEAN})
    done = eyechart("suite=hallucination", "data=root", *replay.arguments)
    subsets = {(row["benchmark"], row["subset"]) for row in results()}
    assert subsets >= {
        ("pope", "all"),
        ("pope_mul", "en/all"),
        ("mme", "artwork"),
        ("mme_mul", "en/artwork"),
        ("amber", "all"),
        ("amber_mul", "en/all"),
        ("amber_mul", "mean/generative"),
    }
    assert "asks only for descriptions there" in done.stderr
    log = replay.take_log()
    assert (log.count("load"), log.count("Describe this image.")) == (1, 2)


def test_query_all_wins_over_a_task_file_that_words_a_question_differently(eyechart, amber):
    write_lines(amber / "query/query_discriminative.json", [{"id": 3, "image": "x", "query": "?"}])
    eyechart("benchmark=amber", f"data={amber}", "until=prompt", "export=r.jsonl")
    assert read_lines("r.jsonl")[2]["prompt"] == "Is there a kite in this image?"


def test_a_query_may_be_in_two_files_only_if_it_is_the_same(eyechart, amber):
    rows = json.loads((amber / "query/query_all.json").read_text())
    (amber / "query/query_all.json").rename(amber / "query/query_a.json")
    write_lines(amber / "query/query_b.json", [rows[2] | {"id": "3"}])
    command = ["benchmark=amber", f"data={amber}", "until=load"]
    assert "amber: 12 samples" in eyechart(*command).stderr
    write_lines(amber / "query/query_b.json", [rows[2] | {"query": "Is it?"}])
    assert "query_b.json, line 1: id 3 is also on row 3 of" in eyechart(*command, status=2).stderr


@pytest.mark.nltk
@pytest.mark.parametrize(
    ("code", "text", "mentions"),
    [
        ("zh", "这张图片展示了 a bird, a car 和一只狗，非常漂亮的一天。", ["dog", "bird", "car"]),
        ("de", "ein hund und ein vogel sitzen vor dem auto", ["dog", "bird", "car"]),
        ("de", "एक कुत्ता और एक पक्षी", None),
        ("es", "Un cane e un uccello sul prato.", None),
    ],
)
def test_mixed_or_short_foreign_text_is_read_or_left_out(eyechart, amber, code, text, mentions):
    write_responses(f"m_{code}.jsonl", [text, CLEAN])
    eyechart("benchmark=amber_mul", f"data={amber}", f"answers=m_{code}.jsonl", "export=r.jsonl")
    assert read_lines("r.jsonl")[0]["parsed"]["official"] == mentions


@pytest.mark.nltk
def test_written_responses_read_back_and_are_never_cut_down(eyechart, amber, replay):
    replay.script({"cat": "Yes", "?": "No", "": CLEAN})
    command = ["benchmark=amber_mul", f"data={amber}"]
    eyechart(*command, "languages=[en,de]", *replay.arguments)
    folder = Path("runs/submissions/replay/amber_mul")
    written = {file: file.read_bytes() for file in folder.glob("*/*.json")}
    eyechart(*command, f"answers={folder}", "out=again")
    assert {row["model"] for row in results("again")} == {"replay"}
    assert values("en/all", study="again") == values("en/all")
    eyechart(*command, "subsets=[en/existence]", *replay.arguments)
    eyechart(*command, "subsets=[en/state]", f"answers={folder}")
    assert {file: file.read_bytes() for file in written} == written

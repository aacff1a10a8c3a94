import json
import shutil
from pathlib import Path

import pytest

from support.commands import read_lines, result, results, write_lines
from support.hallucination_data import translated_pope_rows, write_translated_pope
from support.samples import pope_rows

pytestmark = pytest.mark.usefixtures("in_process")
REPLIES = {"Katze": "Ja", "Hund": "Yes", "cat": "Yes", "dog": "Yes", "": "Nein"}


def answer(path, texts):
    return write_lines(path, [{"question_id": n, "text": t} for n, t in enumerate(texts, 1)])


def test_real_answers_in_13_languages_score_as_in_the_authors_scorer(eyechart, reference):
    data = reference / "data/pope"
    eyechart(
        "benchmark=pope_mul",
        f"data={data}/full",
        "subsets=[popular]",
        f"answers={data}/answers/multilingual",
    )
    cases = json.loads((reference / "vectors/pope_multilingual.json").read_bytes())["real"]
    found = {(r["subset"], r["metric"]): r for r in results() if r["headline"]}
    for case in cases:
        expected, counts = case["expected"], case["expected"]["counts"]
        expected["irrelevant"] = (counts["both"] + counts["neither"]) / 3000
        expected["yes_ratio"] = (counts["tp"] + counts["fp"]) / 3000
        for metric in ("accuracy", "precision", "recall", "f1", "irrelevant", "yes_ratio"):
            row = found[f"{case['lang']}/popular", metric]
            assert row["value"] == pytest.approx(100 * expected[metric])
            assert (row["model"], row["rule"], row["comparable"]) == (
                "llava-v1.5-7b",
                "official",
                True,
            )
    for group, members in (
        ("high_resource", cases[:8]),
        ("low_resource", cases[8:]),
        ("mean", cases),
    ):
        mean = 100 * sum(case["expected"]["f1"] for case in members) / len(members)
        assert found[f"{group}/popular", "f1"]["value"] == pytest.approx(mean)
        assert found[f"{group}/popular", "f1"]["comparable"]


def test_prompts_are_the_authors_byte_for_byte(eyechart, reference):
    eyechart(
        "benchmark=pope_mul", f"data={reference}/data", "limit=1", "until=prompt", "export=p.jsonl"
    )
    prompts = {row["prompt"] for row in read_lines("p.jsonl")}
    cases = json.loads((reference / "vectors/pope_multilingual.json").read_bytes())["prompts"]
    assert {case["prompt"] for case in cases} <= prompts


def test_irrelevant_answers_lower_accuracy_and_stay_out_of_recall(eyechart, pope):
    # Labels alternate from yes. Of the 6 yes: 2 right, 1 wrong, 3 irrelevant. Of the 6 no: 1 wrong.
    said = [
        "Ja",
        "Ja",
        "Ja",
        "Nein",
        "Nein",
        "Nein",
        "Yes",
        "Nein",
        "Yes",
        "Nein",
        "Ja, nein",
        "Nein",
    ]
    answer("m.jsonl", said)
    done = eyechart(
        "benchmark=pope_mul",
        f"data={pope}",
        "languages=[German]",
        "subsets=[popular]",
        "answers=m.jsonl",
    )
    official = {"accuracy": 7 / 12, "precision": 2 / 3, "recall": 2 / 3, "irrelevant": 3 / 12}
    for metric, share in official.items():
        assert result(subset="de/popular", metric=metric)["value"] == pytest.approx(100 * share)
    assert result(metric="recall", rule="careful")["value"] == pytest.approx(100 * 4 / 6)
    assert "9 scored, 3 malformed, 0 failed; 0 cut off; the rules differ on 2" in done.stdout


def test_gold_is_english_and_an_images_questions_are_asked_together(eyechart, pope, replay):
    write_translated_pope(pope, ["de", "fr"])
    replay.script(REPLIES)
    eyechart("benchmark=pope_mul", f"data={pope}", *replay.arguments, "export=rows.jsonl")
    assert result(subset="de/all", metric="accuracy")["value"] == 75
    assert result(subset="fr/all", metric="accuracy", rule="careful")["value"] == 100
    languages = [call[:4] for call in replay.take_calls()]
    assert languages == (["Is t"] * 6 + ["[de]"] * 6 + ["[fr]"] * 6) * 3
    mean = result(subset="high_resource/all", metric="accuracy")
    assert "a mean over en, de, fr, where the paper's is over 8" in " ".join(mean["notes"])

    eyechart("benchmark=pope_mul", f"data={pope}", "answers=rows.jsonl", "out=again")
    assert result("again", subset="de/all", metric="accuracy")["value"] == 75


def test_subsets_may_name_a_language_each(eyechart, pope):
    write_translated_pope(pope, ["de", "fr"])
    eyechart(
        "benchmark=pope_mul",
        f"data={pope}",
        "subsets=[de/popular,fr]",
        "until=load",
        "export=r.jsonl",
    )
    subsets = {row["subset"] for row in read_lines("r.jsonl")}
    assert subsets == {"de/popular", "fr/random", "fr/popular", "fr/adversarial"}


def test_a_further_language_is_one_file_and_the_study_keeps_it(eyechart, pope, replay):
    write_translated_pope(pope, ["it"], ["popular"])
    said = eyechart("benchmark=pope_mul", f"data={pope}", "until=load").stderr
    assert "leaving out the data's questions in 'it', for lack of a language file" in said
    Path("mine/language").mkdir(parents=True)
    Path("mine/language/it.yaml").write_text(
        'name: Italian\nofficial:\n  yes: sì\n  no: no\nsuffix: " Rispondi."\n',
        encoding="utf-8-sig",
    )
    replay.script({"Katze": "Sì", "Hund": "Sì", "": "No"})
    eyechart(
        "--config-dir",
        "mine",
        "benchmark=pope_mul",
        f"data={pope}",
        "languages=it",
        *replay.arguments,
    )
    assert replay.take_calls()[0] == "[it] Gibt es Katze?  Rispondi."
    shutil.rmtree("mine")
    eyechart("stages=[parse,score,report]", "languages=[it]")
    row = result(subset="it/popular", metric="accuracy")
    assert row["value"] == 100
    assert "|language:it=" in row["signature"]


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("languages=[ko]", "has no random, popular, adversarial in ko"),
        ("languages=[xx]", "Unknown language 'xx'"),
        ("benchmark=pope", "languages= does not apply to pope"),
    ],
)
def test_a_language_that_is_not_there_is_named(eyechart, pope, argument, message):
    chosen = {"benchmark": "pope_mul", "languages": "[de]"} | dict([argument.split("=")])
    arguments = [f"{key}={value}" for key, value in chosen.items()]
    assert message in eyechart(*arguments, f"data={pope}", "until=load", status=2).stderr


def test_a_split_that_one_language_lacks_is_noted_and_the_rest_runs(eyechart, pope):
    write_translated_pope(pope, ["uk"], ["popular"])
    done = eyechart("benchmark=pope_mul", f"data={pope}", "until=load")
    assert "has no random, adversarial in uk, so the run leaves that out" in done.stderr


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            lambda rows: rows[:4] + rows[5:],
            "lacks 1 question of coco_pope_popular.json (first: id 5)",
        ),
        (lambda rows: [*rows, rows[0]], "line 13: question 1 is also in {file}, line 1"),
        (
            lambda rows: [*rows, rows[0] | {"question_id": 99}],
            "line 13: the English data has no question 99",
        ),
        (
            lambda rows: [rows[0] | {"image": "2.jpg"}, *rows[1:]],
            "line 1: in English, this question is about 0.jpg",
        ),
    ],
)
def test_rows_that_do_not_align_with_the_english_are_named(eyechart, pope, change, message):
    file = pope / "multi_lingual/coco/de/coco_pope_popular_de.json"
    write_lines(file, change(translated_pope_rows("popular", "de")))
    stderr = eyechart("benchmark=pope_mul", f"data={pope}", "until=load", status=2).stderr
    assert message.format(file=file) in stderr
    assert str(file) in stderr


def test_rows_in_another_order_are_joined_by_id(eyechart, pope):
    rows = translated_pope_rows("popular", "de")
    write_lines(pope / "multi_lingual/coco/de/coco_pope_popular_de.json", rows[::-1])
    eyechart("benchmark=pope_mul", f"data={pope}", "languages=de", "until=prompt", "export=r.jsonl")
    assert [r["prompt"].split("  ")[0] for r in read_lines("r.jsonl")] == [r["text"] for r in rows]


def test_answers_in_a_legacy_encoding_are_named_with_their_line(eyechart, pope):
    lines = [
        f'{{"question_id": {row["question_id"]}, "text": "Да"}}\n' for row in pope_rows("popular")
    ]
    Path("m_ru.jsonl").write_bytes("".join(lines).encode("cp1251"))
    done = eyechart(
        "benchmark=pope_mul", f"data={pope}", "subsets=popular", "answers=m_ru.jsonl", status=2
    )
    assert "m_ru.jsonl, line 1: this is not UTF-8" in done.stderr


def test_a_word_in_the_models_name_is_not_its_language(eyechart, pope):
    answer("answers/paligemma-3b-pt-224_popular.jsonl", ["是"] * 12)
    eyechart("benchmark=pope_mul", f"data={pope}", "subsets=[zh/popular]", "answers=answers")
    assert result(subset="zh/popular", metric="accuracy")["value"] == 50


def test_answers_in_a_subfolder_are_not_passed_over_in_silence(eyechart, pope):
    answer("answers/m_en.jsonl", ["Yes"] * 12)
    answer("answers/de/m.jsonl", ["Ja"] * 12)
    done = eyechart("benchmark=pope_mul", f"data={pope}", "subsets=popular", "answers=answers")
    assert "are not read: de/." in done.stderr

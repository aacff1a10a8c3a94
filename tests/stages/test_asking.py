"""Sampling with repeats, system prompts and typed line breaks, through the whole pipeline."""

import json
import random
from collections import Counter
from pathlib import Path
from statistics import fmean

import pytest
from scipy.stats import pearsonr

import eyechart as api
from eyechart.cli.arguments import as_overrides
from support.chat_server import error
from support.commands import read_lines, result, results, write_lines
from support.compared import csv_rows, one
from support.grounding_data import Thing, write_mdetr
from support.hallucination_data import write_amber, write_mme
from support.report_page import answers_of
from support.samples import noise

pytestmark = pytest.mark.usefixtures("in_process")
SAMPLED = ("sampling.temperature=0.7", "sampling.repeats=3")
BOX = '{"bbox_2d": [0, 0, 999, 999]}'
ACCURACY = {"metric": "accuracy", "subset": "random"}


def in_turn(*texts):
    """Each asking of one question about one image gets the next of these."""
    asked = Counter()

    def respond(received):
        asked[key := json.dumps(received.body["messages"])] += 1
        return texts[asked[key] - 1]

    return respond


def model(server, name="served"):
    keys = (f"backend.url={server.url}", "backend.concurrency=1", "backend.retries=0")
    return ("model=hf", "model.path=served", f"model.name={name}", "backend=server", *keys)


@pytest.fixture
def questions(tmp_path):
    """POPE's layout: 8 images, each with three questions to answer yes and one to answer no."""
    rows = [
        {"question_id": n, "image": f"{n // 4}.png", "text": f"Is there a thing{n}?", "label": gold}
        for n, gold in enumerate(["yes", "yes", "yes", "no"] * 8)
    ]
    write_lines(tmp_path / "data/coco_pope_random.json", rows)
    for number in range(8):
        noise(number).save(tmp_path / f"data/{number}.png")
    return ("benchmark=pope", "data=data", "images=data")


@pytest.fixture
def quiz(tmp_path):
    def write(kind="yes_no", more=""):
        Path("quiz.csv").write_text("question,answer\nOne?,yes\nTwo?,yes\n")
        Path("quiz.yaml").write_text(f"kind: {kind}\ndata: quiz.csv\n{more}")
        return "benchmark=quiz.yaml"

    return write


def test_a_question_that_looks_like_a_stored_image_stays_text(eyechart, serve, questions):
    text = 'Is {"image":"abc"} or "id":"pope/random/0" \\ shown?'
    row = {"question_id": 0, "image": "0.png", "text": text, "label": "yes"}
    write_lines(Path("data/coco_pope_random.json"), [row])
    server = serve(lambda _: "Yes")
    eyechart(*questions, *model(server), "export=rows.jsonl")
    (received,) = server.take()
    image, asked = received.body["messages"][0]["content"]
    assert "image_url" in image and asked["text"].startswith(text)
    assert read_lines(Path("rows.jsonl"))[0]["prompt"] == asked["text"]


def test_a_score_is_the_mean_of_its_repeats_everywhere(eyechart, serve, questions):
    server = serve(in_turn("Yes", "No", "Yes"))
    eyechart(*questions, *model(server), "sampling.temperature=0.7", "sampling.repeats=2")
    first = server.take()
    images = [each.body["messages"][0]["content"][0]["image_url"]["url"] for each in first]
    assert all(len(set(images[at : at + 8])) == 1 for at in range(0, 64, 8))
    assert len({each.body["seed"] for each in first}) == len(first) == 64

    done = eyechart(*questions, *model(server), *SAMPLED, "export=rows.jsonl")
    assert len(server.take()) == 32
    row = result(**ACCURACY)
    assert (row["repeats"], row["repeat_values"], row["n"]) == (3, [75, 25, 75], 32)
    assert (row["value"], row["spread"]) == pytest.approx((175 / 3, 50 / 3**0.5))
    assert row["ci95"] == pytest.approx([175 / 3] * 2)  # every image scores alike
    assert result(metric="f1", subset="random")["value"] == pytest.approx(2 / 3 * 600 / 7)
    assert "not comparable: the answers are sampled, and the protocol is greedy" in row["notes"]
    assert "decoding:sampled,max_new_tokens=128,temperature=0.7|" in row["signature"]
    assert "|repeats:3|" in row["signature"]
    assert "58.33 ± 28.87" in done.stdout
    assert "96 samples: 96 scored" in done.stdout

    exported = Counter((each["repeat"], each["text"]) for each in read_lines("rows.jsonl"))
    assert exported == {(1, "Yes"): 32, (2, "No"): 32, (3, "Yes"): 32}
    samples = [each for each in api.load_samples() if each["id"] == "pope/random/0"]
    assert [(each["repeat"], each["credit"]) for each in samples] == [(1, 1), (2, 0), (3, 1)]
    assert one(api.load_results(), rule="official", **ACCURACY)["spread"] == row["spread"]
    assert eyechart("status").stdout.split()[-3:] == ["96", "96", "0"]
    page = Path("runs/report.html").read_text()
    first = next(each for each in answers_of() if each["id"] == "pope/random/0")
    assert first["credit"] == 0.67
    assert first["repeats"][:2] == [{"text": "Yes", "credit": 1}, {"text": "No", "credit": 0}]
    assert '["accuracy",58.33,[58.3,58.3],1,32,28.87]' in page

    generic = ("table", "layout=generic")
    assert "58.33 ± 28.87" in eyechart(*generic).stdout
    assert r"58.33 $\pm$ 28.87" in eyechart(*generic, "format=latex").stdout
    (line,) = csv_rows(eyechart(*generic, "format=csv", "intervals=true").stdout)
    assert float(line["accuracy spread"]) == pytest.approx(row["spread"])

    eyechart(*questions, "answers=rows.jsonl", "model.name=imported")
    again = result(model="imported", **ACCURACY)
    assert (again["repeat_values"], again["ci95"]) == (row["repeat_values"], row["ci95"])
    assert "not comparable: the answers are sampled, and the protocol is greedy" in again["notes"]
    write_lines("short.jsonl", read_lines("rows.jsonl")[:-1])
    assert "In repeat 3: " in eyechart(*questions, "answers=short.jsonl", status=2).stderr

    eyechart(*questions, *model(serve(in_turn("Yes")), "greedy"))
    for other, difference, flips in (("greedy", 50 / 3, 32), ("imported", 0, 0)):
        compared = api.compare("served", other)
        found = one(compared.differences, **ACCURACY)
        assert (found["difference"], len(compared.flips)) == (pytest.approx(difference), flips)
        assert found["p_value"] == (2 / 2**8 if difference else 1)


def test_a_failed_draw_withholds_the_mean_and_is_asked_again_alone(eyechart, serve, quiz):
    server = serve(in_turn("Yes", error(400, "no"), "No", "Yes"))
    eyechart(quiz(), *model(server), *SAMPLED, status=1)
    assert (result(metric="accuracy")["value"], len(server.take())) == (None, 6)
    eyechart(quiz(), *model(server), *SAMPLED)
    assert len(server.take()) == 2
    row = result(metric="accuracy")
    assert (row["repeat_values"], row["comparable"]) == ([100, 100, 0], True)  # it has no protocol


def test_another_seed_draws_anew_and_a_local_greedy_answer_is_asked_once(eyechart, replay, quiz):
    replay.script({"": "Yes"})
    for keys, calls in [
        ((), 2),
        (("sampling.repeats=2", "sampling.top_p=0.5"), 0),
        (("sampling.temperature=1",), 2),
        (("sampling.temperature=1.0", "sampling.seed=0"), 0),
        (("sampling.temperature=1", "sampling.seed=1"), 2),
    ]:
        done = eyechart(quiz(), *replay.arguments, *keys, "until=generate")
        assert len(replay.take_calls()) == calls
        assert ("sampling.top_p needs a" in done.stderr) == ("sampling.top_p=0.5" in keys)
    refusal = eyechart(*replay.arguments, "stages=[generate]", *SAMPLED, status=2).stderr
    assert "have sampling.temperature=1.0 and sampling.repeats=1" in refusal


def test_a_servers_first_greedy_repeat_is_the_plain_run(eyechart, serve, quiz):
    server = serve(in_turn("Yes", "No"))
    eyechart(quiz(), *model(server))
    eyechart(quiz(), *model(server), "sampling.repeats=2")
    assert (len(server.take()), result(metric="accuracy")["repeat_values"]) == (4, [100, 0])


def test_a_judge_reviews_each_repeat(eyechart, serve, quiz):
    judge = serve(lambda received: "8 6" if "Fine" in received.text else "8 2")
    judging = (f"judge.url={judge.url}", "judge.model=j")
    eyechart(quiz("judged"), *model(serve(in_turn("Fine", "Poor", "Fine"))), *judging, *SAMPLED)
    assert result(metric="relative_score")["repeat_values"] == [75, 25, 75]
    assert not any("seed" in each.body for each in judge.received)
    before = results()
    eyechart("stages=[parse,score,report]")
    assert results() == before


@pytest.mark.nltk
def test_a_translator_reads_each_repeat_and_each_has_official_files(eyechart, serve, tmp_path):
    dog, bird = "Ein Hund läuft fröhlich über das Gras.", "Daneben sitzt ein kleiner Vogel."
    translator = serve(lambda got: "A dog runs." if "Hund" in got.text else "A bird sits.")
    amber = (f"data={write_amber(tmp_path / 'amber')}", "subsets=[generative]", *SAMPLED[:1])
    keys = ("benchmark=amber_mul", "languages=[de]", "benchmark.amber_mul.objects=translation")
    keys += (*amber, f"translator.url={translator.url}", "translator.model=tr")
    eyechart(*keys, *model(serve(in_turn(dog, bird))), "sampling.repeats=2", "export=rows.jsonl")
    said = {(row["repeat"], row["translation"]) for row in read_lines("rows.jsonl")}
    assert said == {(1, "A dog runs."), (2, "A bird sits.")}
    assert result(metric="chair", subset="de/generative")["spread"] > 0

    english = model(serve(in_turn("A dog.", "A bird.")))
    eyechart("benchmark=amber", *amber, *english, "sampling.repeats=2")
    for number, text in enumerate(["A dog.", "A bird."], 1):
        (file,) = Path(f"runs/submissions/served/amber_repeat{number}").iterdir()
        assert {row["response"] for row in json.loads(file.read_text())} == {text}


def test_a_correlation_is_the_mean_of_each_repeats(eyechart, tmp_path):
    golds, said = [0, 1, 2, 4, 5], [[1, 0, 2, 5, 3], [5, 1, 2, 2, 0]]
    rows = ({"idx": n, "sentence1": "a", "sentence2": "b", "label": g} for n, g in enumerate(golds))
    data = write_lines(tmp_path / "stsb/dev.jsonl", rows).parent
    answers = [
        {"id": f"stsb/dev/{n}", "repeat": repeat, "text": str(number)}
        for repeat, numbers in enumerate(said, 1)
        for n, number in enumerate(numbers)
    ]
    eyechart("benchmark=stsb", f"data={data}", f"answers={write_lines('a.jsonl', answers)}")
    expected = [100 * pearsonr(golds, numbers)[0] for numbers in said]
    row = result(metric="pearson")
    assert (*row["repeat_values"], row["value"]) == pytest.approx((*expected, sum(expected) / 2))


@pytest.mark.parametrize(
    ("keys", "texts"),
    [
        (["benchmark=mme", "data=mme"], ["Yes", "No", "Perhaps"]),
        (["benchmark=refcoco", "data=refcoco", "model=qwen3_vl_2b"], [BOX, "no"]),
        (["benchmark=quiz.yaml"], ["yes", "no", "neither"]),
    ],
)
def test_each_repeat_scores_as_it_would_alone(eyechart, quiz, keys, texts):
    write_mme(Path("mme"), ["existence", "count", "position", "color"])
    write_mdetr("refcoco", [Thing(n, n, (640, 480), [0, 0, 600, 450], ["a cat"]) for n in range(9)])
    quiz("classification", "classes: [yes, no]\nprompt: '{question}'\nmethod: generate")
    eyechart(*keys, "until=prompt", "export=ids.jsonl", "out=prompts")
    choice, ids = random.Random(1).choice, [row["id"] for row in read_lines("ids.jsonl")]
    rows = [{"id": key, "repeat": n, "text": choice(texts)} for n in (1, 2, 3) for key in ids]
    rows.append({"id": "another/all/1", "repeat": 4, "text": "from another benchmark"})
    for name in ("1", "2", "3", "123"):
        write_lines("a.jsonl", (row for row in rows if str(row["repeat"]) in f"{name}4"))
        eyechart(*keys, "answers=a.jsonl", f"model.name=m{name}")
    *alone, together = ([r for r in results() if r["model"] == f"m{n}"] for n in (1, 2, 3, 123))
    for row, *parts in zip(together, *alone, strict=True):
        values = [part["value"] for part in parts]
        assert (*row["repeat_values"], row["value"]) == pytest.approx((*values, fmean(values)))
        assert (row["n"], row["headline"]) == (parts[0]["n"], parts[0]["headline"])
        assert row["ci95"][0] <= row["value"] + 1e-9 and row["value"] - 1e-9 <= row["ci95"][1]
        if table := row.get("table"):
            assert sum(map(sum, table["counts"])) == 3 * row["n"]
    assert any(row["spread"] for row in together)
    assert ('"kind":"curves"' in Path("runs/report.html").read_text()) == (BOX in texts)


def test_a_temperature_in_a_servers_options_is_marked_as_one_draw(eyechart, serve, questions):
    keys = (*questions, *model(serve(lambda _: "Yes")), "+backend.options.temperature=0.7")
    eyechart(*keys)
    notes = result(**ACCURACY)["notes"]
    assert "not comparable: the answers are sampled, and the protocol is greedy" in notes
    assert "which the same command only replays" in notes[-1]
    refusal = eyechart(*keys, "sampling.repeats=2", status=2).stderr
    assert "Set sampling.temperature instead" in refusal


def test_the_models_system_prompt_comes_before_the_benchmarks(eyechart, serve, quiz):
    server, prompt = serve(lambda _: "Yes"), "model.system_prompt='Be brief.'"
    for keys, more, system in [
        ((prompt,), "", "Be brief."),
        ((), "system: Be exact.", "Be exact."),
    ]:
        eyechart(quiz(more=more), *keys, "until=prompt", "export=rows.jsonl")
        row = read_lines("rows.jsonl")[0]
        assert (row["system"], row["prompt"]) == (system, "One?\nAnswer yes or no.")
    eyechart(quiz(more="system: Be exact."), *model(server), prompt)
    both = {"role": "system", "content": "Be brief.\n\nBe exact."}
    assert [each.body["messages"][0] for each in server.take()] == [both, both]
    assert r'|system:"Be brief.\n\nBe exact."|' in result(metric="accuracy")["signature"]


@pytest.mark.parametrize(
    ("override", "suffix"),
    [
        (r"benchmark.pope.suffix='\nYes or no?'", "\nYes or no?"),
        (r"benchmark.pope.suffix=\nBriefly", "\nBriefly"),
        (r"benchmark.pope.suffix=' a \\neq b \boxed'", r" a \neq b \boxed"),
        *((*as_overrides({"benchmark.pope.suffix": t}), t) for t in [" a \\neq\nb \\\\n"]),
    ],
)
def test_a_typed_backslash_n_is_a_line_break(eyechart, questions, override, suffix):
    done = eyechart(*questions, override, "until=prompt", "export=rows.jsonl")
    assert read_lines("rows.jsonl")[0]["prompt"] == f"Is there a thing0?{suffix}"
    assert ("is a line break" in done.stderr) == suffix.startswith("\n")


def test_several_images_reach_a_server_and_an_export(eyechart, serve, questions):
    row = {"images": ["data/0.png", "data/1.png"], "question": "Is <image 1> red?", "answer": "yes"}
    write_lines("two.jsonl", [row])
    Path("two.yaml").write_text("kind: yes_no\ndata: two.jsonl\nprompt: '{question}'")
    server = serve(lambda _: "Yes")
    eyechart("benchmark=two.yaml", *model(server), "export=rows.jsonl")
    (message,) = server.received[0].body["messages"]
    assert [part.get("text") for part in message["content"]] == [None, "Is ", None, " red?"]
    (exported,) = read_lines("rows.jsonl")
    assert exported["prompt"] == "<image>Is <image> red?"
    assert exported["images"] == ["data/1.png", "data/0.png"]
    eyechart("benchmark=two.yaml", "answers=rows.jsonl")

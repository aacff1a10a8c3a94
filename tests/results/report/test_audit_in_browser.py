"""The audit's view and the filter for likely label errors, in a headless Chromium."""

import re
import shutil
from collections import Counter
from pathlib import Path

import pytest

from support.audited import served, stand_ins, write_quiz
from support.commands import read_lines, write_lines

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "chrome"))), None)
pytestmark = [
    pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed"),
    pytest.mark.usefixtures("in_process"),
]
playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
FILTER = "view=samples&filter=likely_label_error"


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser):
    page, faults = browser.new_page(), []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error.stack))
    yield page
    page.close()
    assert faults == []


def show(page, place):
    page.goto("about:blank")
    page.goto(f"{Path('runs/report.html').absolute().as_uri()}#{place}")


def names(page):
    return page.locator(".card > h3 > bdi")


def test_the_terminals_link_leads_to_the_findings_and_the_samples(eyechart, serve, page, tmp_path):
    command = [write_quiz(tmp_path / "quiz"), *served(serve(stand_ins), "always_a")]
    eyechart(*command)
    printed = eyechart("audit", *command, "sample=9", "wordings=['<b>Be brief.']").stdout
    assert re.search(r"option_order +all +accuracy +9 .* 25.00", printed)
    eyechart("audit", *command)
    page.goto(re.search(r"The samples that changed: (\S+)", printed)[1])

    row = page.get_by_role("row", name="option_order")
    expect(row).to_contain_text(re.compile(r"12\s*50.00\s*25.00\s*-25.00"))
    finding = page.locator(".finding", has_text="option_order")
    expect(finding).to_contain_text("Its answers are A 100%.")
    page.set_viewport_size({"width": 390, "height": 400})
    finding.get_by_role("link").click()
    expect(page.get_by_role("status")).to_be_in_viewport()
    expect(page.get_by_role("status")).to_contain_text("changed the outcome of 12 of 12 samples")
    # Its gold is B, so A is wrong until the options have moved up by one.
    card = page.get_by_role("article", name="quiz/all/7", exact=True)
    expect(card.locator(".answer .model")).to_have_text(["plain", "option_order 1"])
    expect(card.locator(".answer").last).to_contain_text("A. n6")
    expect(card.locator("img")).to_be_visible()

    page.locator(".finding", has_text="blind").get_by_role("link").click()
    expect(page.get_by_role("status")).to_contain_text("changed the outcome of 0 of 12 samples")


def test_a_label_is_doubted_where_three_models_give_the_same_wrong_answer(eyechart, page):
    """Rows 4 and 5 are rotations of one question, so a right answer to 4 is marked wrong."""
    options = {"question": "Which?", "options": ["cat", "dog", "fox"], "answer": "A"}
    write_lines("rows.jsonl", [options | {"id": n, "g": min(n, 4)} for n in range(1, 7)])
    Path("quiz.yaml").write_text(
        "kind: multiple_choice\ndata: rows.jsonl\nscorer: circular\ncolumns: {group: g}"
    )
    said = {"a": "BBAAC?", "b": "BCBAC?", "c": ["dog", *"BBAC?"]}
    for model, texts in said.items():
        rows = [{"id": n, "text": text} for n, text in enumerate(texts, 1)]
        eyechart("benchmark=quiz.yaml", f"answers={write_lines(f'{model}.jsonl', rows)}")
        show(page, FILTER)
        if model == "b":
            expect(page.get_by_role("status")).to_have_text("No sample fits.")
    expect(names(page)).to_have_text(["quiz/all/1", "quiz/all/5"])
    expect(page.locator("main")).to_contain_text("check each label yourself")


def test_the_filter_finds_labels_that_repope_corrected(eyechart, page, reference):
    """The third set of answers is LLaVA-1.5-7B's again, asked in German."""
    data = reference / "data"
    files = ["llava-v1.5-13b_popular.jsonl"]
    files += [f"multilingual/llava-v1.5-7b_popular_{code}.jsonl" for code in ("en", "de")]
    for number, file in enumerate(files):
        texts = (row["text"] for row in read_lines(data / "pope/answers" / file))
        english = ({"Ja": "Yes", "Nein": "No"}.get(text.rstrip("."), text) for text in texts)
        rows = [{"question_id": n, "text": text} for n, text in enumerate(english, 1)]
        answers = f"answers={write_lines(f'model{number}.jsonl', rows)}"
        eyechart("benchmark=pope", "subsets=popular", f"data={data}/pope/full", answers)
    show(page, FILTER)
    expect(names(page)).to_have_count(20)
    while (more := page.locator(".results > .more")).is_visible():
        more.click()
    listed = [int(name.rpartition("/")[2]) for name in names(page).all_inner_texts()]

    def labels(file):
        return {row["question_id"]: row["label"] for row in read_lines(data / file)}

    old = labels("pope/full/coco_pope_popular.json")
    new = labels("open-ended/repope/coco_repope_popular.json")
    fates = {n: "removed" if n not in new else "kept" if new[n] == old[n] else "fixed" for n in old}
    assert Counter(fates.values()) == {"fixed": 178, "removed": 273, "kept": 2549}
    # As counted in the three files themselves, where each answer is a bare yes or no.
    assert Counter(map(fates.get, listed)) == {"fixed": 72, "removed": 39, "kept": 50}

"""The page of two checkpoints on all five suites, in a headless Chromium."""

import json
import re
import shutil
from dataclasses import replace

import pytest

from eyechart.benchmarks import build_benchmark
from eyechart.benchmarks.views import ReadingView
from eyechart.core.records import Output
from eyechart.results.transcript import Entry
from eyechart.stages.report import report
from eyechart.store.study import Study
from support import report_study
from support.commands import results, write_lines
from support.report_page import blocks_of, page_data
from support.report_study import ASKING, CAPTIONS, CUP, EARLY, HOSTILE, LATE
from support.samples import noise

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "chrome"))), None)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
DESKTOP, PHONE = {"width": 1200, "height": 800}, {"width": 360, "height": 700}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return report_study.build(tmp_path_factory.mktemp("report"))


def settle(page):
    page.wait_for_function("() => !document.querySelector('[aria-busy]')")


def watched(browser, file):
    """The open page, and a list that gathers its console's messages and its requests."""
    page, faults = browser.new_page(viewport=DESKTOP), []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("request", lambda r: r.url.startswith(("data:", file.as_uri())) or faults.append(r.url))
    page.goto(file.as_uri())
    settle(page)
    return page, faults


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture(scope="module")
def tab(study, browser, tmp_path_factory):
    """A copy of the file alone, so that nothing beside it can help."""
    alone = tmp_path_factory.mktemp("alone") / "report.html"
    return watched(browser, shutil.copy(study / "report.html", alone))


@pytest.fixture
def refcoco_alone(study, tmp_path):
    moved = Study(tmp_path / "moved")
    for run in Study(study).runs():
        if run.benchmark == "refcoco":
            for part in (f"artifacts/{stage}/{key}" for stage, key in run.artifacts.items()):
                shutil.copytree(study / part, moved.root / part, dirs_exist_ok=True)
            moved.save_run(run)
    return moved


@pytest.fixture
def open_anew(browser):
    opened = []

    def open_report(study):
        report(study)
        opened.append(watched(browser, study.root / "report.html"))
        return opened[-1][0]

    yield open_report
    for page, faults in opened:
        page.close()
        assert faults == []


@pytest.fixture
def page(tab):
    """No test may cause a message in the console, or a request."""
    page, faults = tab
    yield page
    page.set_viewport_size(DESKTOP)
    found, faults[:] = faults[:], []
    assert found == []


def visit(page, **place):
    """Returns once the view and its charts are drawn."""
    page.evaluate(
        """async (place) => {
          history.pushState(null, "", `#${new URLSearchParams(place)}`);
          dispatchEvent(new HashChangeEvent("hashchange"));
          while (document.querySelector("[aria-busy]")) await new Promise((r) => setTimeout(r));
        }""",
        place,
    )


def browse(page, benchmark, **place):
    visit(page, view="samples", benchmark=benchmark, **place)


def expect_cards(page, prefix, *endings):
    expect(page.locator(".card > h3 > bdi")).to_have_text([f"{prefix}/{end}" for end in endings])


def chip(page, name):
    return page.get_by_role("group", name="Filters").get_by_role("button", name=name)


def cells(scope):
    return scope.locator("tr:visible").evaluate_all(
        "rows => rows.map(row => [...row.cells].map(cell => cell.innerText.trim()))"
    )


def numbers_of(page, title):
    panel = page.get_by_role("region", name=title, exact=True)
    panel.get_by_text("The numbers").click()
    expect(panel.locator("table")).to_be_visible()
    return {name: rest for name, *rest in cells(panel)}


def as_shown(row):
    """Nothing in this study is comparable."""
    interval = "{:.1f} to {:.1f}".format(*row["ci95"]) if row["ci95"] else ""
    return "no score" if row["value"] is None else f"†{row['value']:.2f}{interval}"


def leaderboard_of(page):
    """Each cell's text, by the name of its row."""
    rows = page.locator(".leaderboard tbody tr").evaluate_all(
        "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    )
    return {name: rest for name, *rest in rows}


def test_the_leaderboard_has_the_main_numbers_of_results_json(page, study):
    visit(page, intervals="1")
    expect(page.locator(".leaderboard thead .model")).to_have_text([EARLY, LATE])
    main = """coco_retrieval test tr@1, flava macro average, flickr30k_entities test r@1,
        llava_bench_wild all relative_score, mme hallucination score, pope popular f1,
        pope_mul mean/popular f1, refcoco val accuracy, sst2 dev accuracy, vqav2 val accuracy,
        vsd test overall"""
    rows = {
        (r["model"], r["benchmark"], r["subset"], r["metric"]): r
        for r in results(study)
        if r["headline"] or r["benchmark"] == "flava"
    }
    shown = {n: [re.sub("[!◐★☆?]", "", t) for t in own] for n, own in leaderboard_of(page).items()}
    rule = {"llava_bench_wild": ", careful rule"}
    assert shown == {
        "{}{} · {}{}⇅".format(*key, rule.get(key[0], "")): [
            as_shown(rows[model, *key]) for model in (EARLY, LATE)
        ]
        for key in map(str.split, main.split(","))
    }
    expect(page.locator(".published")).to_have_count(0)  # nothing here is comparable
    # Of sst2's 12 rows 6 differ, so p is 2/64. Of refcoco's 4 images 3 do, so p is 2/8 at least.
    marks = {n[:4]: re.sub("[^★☆?]", "", "".join(own)) for n, own in leaderboard_of(page).items()}
    assert [marks[name] for name in ("sst2", "refc", "flic", "flav")] == ["★", "☆★", "★★", "?★"]


def test_every_table_of_scores_is_results_json(page, study):
    rows = results(study)
    for benchmark in dict.fromkeys(row["benchmark"] for row in rows):
        visit(page, view="scores", benchmark=benchmark, rule="*")
        shown = page.evaluate(
            """() => [...document.querySelectorAll("table.scores")].flatMap(table => {
              if (table.parentNode.ariaLabel === "Counts of samples") return [];
              const metrics = [...table.tHead.rows[0].cells].slice(4).map(c => c.firstChild.data);
              return [...table.querySelectorAll("tbody tr:not(.above)")].flatMap(row => {
                const [model, rule, n, ...scores] = row.querySelectorAll("[scope=row], td");
                const subset = row.parentNode.querySelector(".group").textContent;
                const line = [model.firstChild.textContent, subset, rule.textContent];
                return scores.flatMap((cell, at) => !cell.textContent ? []
                  : [[...line, metrics[at], cell.textContent.replace("◐", ""), n.textContent]]);
              });
            })"""
        )
        own = [row for row in rows if row["benchmark"] == benchmark]
        wanted = {(r["model"], r["subset"], r["rule"], r["metric"]): r for r in own}
        assert len(shown) == len(wanted), benchmark
        for *key, text, sizes in shown:
            assert text == as_shown(wanted[*key]), (benchmark, key)
            assert str(wanted[*key]["n"]) in sizes.split(" / "), (benchmark, key)


def test_a_row_whose_metrics_differ_in_size_gives_each_size(page, study):
    visit(page, view="scores", benchmark="vsd")
    own = (r for r in results(study) if (r["benchmark"], r["subset"]) == ("vsd", "test"))
    sizes = {str(row["n"]) for row in own}
    shown = page.locator("table.scores td.faint").first.inner_text()
    assert len(sizes) > 1 and set(shown.split(" / ")) == sizes


def test_the_filters_count_what_the_scoring_and_the_accuracy_count(page, study):
    accuracy = {
        (r["model"], r["benchmark"], r["subset"]): r["value"]
        for r in results(study)
        if r["headline"] and r["metric"] in ("accuracy", "acc", "r@1") and r["benchmark"] != "vqav2"
    }
    for benchmark in page_data(study)["benchmarks"]:
        for model, row in ((r["model"], c) for r in benchmark["runs"] for c in r.get("counts", ())):
            browse(page, benchmark["name"], model=model, subset=row["subset"])
            counts = {"failed": 0} | page.evaluate(
                """Object.fromEntries([...document.querySelectorAll(".chip")].map(
                  chip => [chip.dataset.key, +chip.lastChild.textContent]))"""
            )
            assert counts["all"] == row["scored"] + row["malformed"] + row["failed"]
            assert counts["rules_disagree"] == row.get("rules_differ", 0)
            assert all(counts[name] == row[name] for name in ("malformed", "cut_off", "failed"))
            if (value := accuracy.get((model, benchmark["name"], row["subset"]))) is not None:
                assert 100 - 100 * counts["wrong"] / counts["all"] == pytest.approx(value)


def test_an_average_is_marked_for_a_warning_about_one_of_its_tasks(page):
    visit(page, view="scores", benchmark="flava")
    marked = page.locator(".scores tr").filter(has=page.locator(".warned"))
    expect(marked).to_contain_text([f"macro{EARLY}", f"language{EARLY}"])
    expect(marked).to_have_count(2)
    expect(page.get_by_role("region", name="Warnings")).to_contain_text("includes sst2/dev")


def test_a_warning_leads_to_its_samples(page):
    visit(page)
    warnings = page.get_by_role("region", name="Warnings")
    expect(warnings).to_contain_text("All 12 answers are read as 'positive'.")
    expect(warnings).to_contain_text("1 of 2 answers was cut off")
    item = warnings.get_by_role("listitem").filter(has_text="The dialect may be wrong")
    item.get_by_role("link").click()
    expect_cards(page, "refcoco/val", "4_0")
    expect(page.locator(".answer")).to_contain_text(["I see no such thing."])
    page.go_back()
    expect(warnings).to_be_visible()


def test_the_filters_and_their_counts(page):
    browse(page, "refcoco")
    for name, endings in {
        "wrong": ["0_0", "2_0", "4_0", "5_0"],
        "malformed": ["4_0"],
        "models disagree": ["0_0", "2_0", "4_0"],
        "cut off": [],
    }.items():
        chip(page, name).click()
        expect(chip(page, name)).to_have_attribute("aria-pressed", "true")
        expect(chip(page, name)).to_have_text(f"{name} {len(endings)}")
        expect_cards(page, "refcoco/val", *endings)
    browse(page, "refcoco", filter="wrong")
    page.get_by_label("Model", exact=True).select_option(label=LATE)
    expect_cards(page, "refcoco/val", "5_0")
    browse(page, "llava_bench_wild", filter="cut_off")
    expect_cards(page, "llava_bench_wild", "detail/1")


def test_rules_disagree_where_they_read_or_count_differently(page):
    browse(page, "pope", filter="rules_disagree", model=EARLY)
    expect_cards(page, "pope/popular", 0, 2)
    expect(page.locator(".reading")).to_have_text(
        ["official: yes", "careful: unreadable", "official: no", "careful: yes"]
    )
    expect(page.locator(".asked").first).to_contain_text("image 0?\nAnswer the question using")
    # The second "a thing" is the spoon, and the official rule takes it for the first.
    browse(page, "flickr30k_entities", filter="rules_disagree")
    expect_cards(page, "flickr30k_entities/test", "0_0_1")


def test_boxes_are_drawn_where_they_are_in_the_image(page):
    browse(page, "refcoco", search="cup")
    image = page.locator(".frame img").bounding_box()
    assert page.locator(".frame img").evaluate("i => i.naturalWidth / i.naturalHeight") == (
        pytest.approx(600 / 400, abs=0.01)
    )

    def corners(selector):
        box, scale = page.locator(selector).bounding_box(), 600 / image["width"]
        left, top = (box["x"] - image["x"]) * scale, (box["y"] - image["y"]) * scale
        return left, top, left + box["width"] * scale, top + box["height"] * scale

    assert corners(".box.gold") == pytest.approx(CUP, abs=1)
    assert corners(f'.box[data-model="{EARLY}"]') == pytest.approx((291, 17, 531, 308), abs=1)
    assert corners(f'.box[data-model="{LATE}"]') == pytest.approx((195, 17, 435, 308), abs=1)
    expect(page.get_by_text("IoU:").locator("..")).to_have_text(["IoU: 0.33", "IoU: 0.82"])
    browse(page, "vsd", search="cup~saucer")
    image = page.locator(".frame img").bounding_box()
    assert corners('.box[title="cup"]') == pytest.approx(CUP, abs=1)


def test_markup_in_an_answer_or_a_review_shows_as_text(page):
    browse(page, "llava_bench_wild", search="onerror")
    expect(page.locator(".raw").first).to_have_text(HOSTILE)
    expect(page.locator(".answer").first).to_contain_text("is <b>far</b> too vague.")
    expect(page.locator(".reading").first).to_contain_text("model 2, reference 8")
    expect(page.locator(".answer").first).to_contain_text("Assistant 1 is the reference, and 2")
    expect(page.locator(".texts img, .texts b")).to_have_count(0)
    assert page.title() != "ran"


def test_arabic_runs_from_the_right_and_cjk_knows_its_language(page):
    for code, (question, yes, _) in ASKING.items():
        browse(page, "pope_mul", subset=f"{code}/popular")
        page.get_by_role("searchbox").fill(question.format(2))
        expect_cards(page, f"pope_mul/{code}/popular", 2)
        for text in (question.format(2), yes):
            element = page.get_by_text(text, exact=True).first
            style = element.evaluate(
                "e => [e.closest('[lang]').lang, getComputedStyle(e).direction]"
            )
            assert style == [code, "rtl" if code == "ar" else "ltr"]


def test_the_top_retrievals_are_shown_as_captions_and_images(page):
    browse(page, "coco_retrieval", model=EARLY, filter="wrong")
    expect_cards(page, "coco_retrieval/test", "0", "0#0", "1", "1#0")
    captions, images = (page.locator(".ranking").nth(n) for n in (0, 1))
    expect(captions.locator("li")).to_have_text([*CAPTIONS[1:], f"{CAPTIONS[0]}✓ gold"])
    names = images.locator("img").evaluate_all("all => all.map(image => image.alt)")
    assert names == ["1.jpg", "2.jpg", "3.jpg", "4.jpg", "0.jpg"]


def test_each_chart_gives_its_numbers(page):
    def values(row):
        return [float(re.match(r"[\d.]+", text)[0]) for text in row]

    visit(page, view="scores", benchmark="refcoco")
    curves = numbers_of(page, "Accuracy against IoU threshold")
    # Of six, the early one has IoUs of 0, 3 x 0.33, 0.6 and 0.82; the late 0.33, 2 x 0.6, 3 x 0.82.
    assert [values(curves[at]) for at in ("0.30", "0.50", "0.70", "0.85")] == [
        [83.33, 100],
        [33.33, 83.33],
        [16.67, 50],
        [0, 0],
    ]
    steps = numbers_of(page, "Score against training step")
    assert (values(steps["500"]), values(steps["1,000"])) == ([33.33], [83.33])

    visit(page, view="scores", benchmark="pope_mul")
    languages = numbers_of(page, "By language")
    assert [values(languages[code])[0] for code in ("en", "zh", "ja", "ar")] == [100, 80, 60, 20]
    xs = (
        page.get_by_role("img", name="By language")
        .locator(".dot")
        .evaluate_all("dots => dots.map(dot => dot.cx.baseVal.value)")
    )
    en, zh, _, ar = xs[0:8:2]
    assert (en - ar) / (en - zh) == pytest.approx((100 - 20) / (100 - 80))

    visit(page, view="scores", benchmark="mme")
    subtasks = {name: row[0][:5] for name, row in numbers_of(page, "By subset").items()}
    assert list(subtasks.values())[1:] == ["200.0", "50.00", "50.00", "200.0"]

    visit(page, view="scores", benchmark="vsd")
    head, *rows = cells(page.locator(".heat"))
    counts = {(r[0], head[at]): n for r in rows for at, n in enumerate(r) if at and n != "0"}
    assert counts == {("on", "on"): "2", ("behind", "on"): "1"}

    visit(page)
    assert values(numbers_of(page, "FLAVA's three areas")["language"]) == [50, 100]


def test_every_rule_and_signature_can_be_seen(page, study):
    visit(page, view="scores", benchmark="pope")
    page.get_by_label("Rule", exact=True).select_option(label="careful")
    head, early, _ = cells(page.locator("table.scores").first)
    assert "80.00" in early[head.index("accuracy")]  # all but the unreadable one
    page.get_by_role("region", name="Signatures").get_by_text(EARLY).click()
    own = (r for r in results(study) if (r["model"], r["benchmark"]) == (EARLY, "pope"))
    expect(page.locator(".signature")).to_have_text(list({r["signature"]: 0 for r in own}))


def test_the_keyboard_reaches_the_samples_and_keeps_its_place(page):
    visit(page, view="scores", benchmark="refcoco")
    page.get_by_role("link", name="Benchmarks").focus()
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".card")).to_have_count(6)
    for key in ("Tab", "Tab", "Tab", "Tab", "t", "h", "e", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect_cards(page, "refcoco/val", "0_0", "2_0", "4_0", "5_0")
    expect(chip(page, "wrong")).to_be_focused()
    expect(page.get_by_role("searchbox")).to_have_value("the")


def test_every_view_fits_a_phone(page, study):
    page.set_viewport_size(PHONE)
    benchmarks = dict.fromkeys(row["benchmark"] for row in results(study))
    views = [{"view": view, "benchmark": b} for b in benchmarks for view in ("scores", "samples")]
    for place in ({}, {"view": "constructor"}, {"view": "samples", "benchmark": "?"}, *views):
        visit(page, **place)
        sizes = page.evaluate("[document.documentElement.scrollWidth, document.body.innerText]")
        assert sizes[0] <= PHONE["width"], place
        if place.get("view") == "scores":  # a number shows without scrolling sideways
            first = page.locator("table.scores .value").first.bounding_box()
            assert first["x"] + first["width"] < PHONE["width"], place
        assert not any(slip in sizes[1] for slip in ("undefined", "NaN", "null", "[object")), place


@pytest.mark.slow
def test_an_image_is_embedded_once_for_all_samples_models_and_benchmarks(study):
    # Five photographs as JPEG, the cat at MME's quality, three as PNG, and VQA's two.
    is_webp = [content.startswith("UklGR") for content in blocks_of(study).values()]
    assert sum(is_webp) == 5 + 1 + 3 + 2


def test_the_search_covers_all_benchmarks_and_marks_its_matches(page):
    browse(page, "refcoco")
    page.get_by_role("searchbox").fill("CÚP")
    expect_cards(page, "refcoco/val", "0_0")
    expect(page.locator("mark").first).to_have_text("cup")
    expect(page.locator(".elsewhere")).to_contain_text(
        ["coco_retrieval", "llava_bench_wild 1", "vsd"]
    )
    page.get_by_label("Benchmark", exact=True).select_option("llava_bench_wild")
    expect_cards(page, "llava_bench_wild", "conv/0")
    expect(page.get_by_role("searchbox")).to_have_value("CÚP")
    page.get_by_role("searchbox").fill("awake")  # only another benchmark has it
    expect_cards(page, "pope/popular", 2)
    page.get_by_role("searchbox").fill("gold")  # the page's own labels are not searched
    expect_cards(page, "")


def test_an_exact_id_comes_first(page):
    browse(page, "sst2", search="sst2/dev/1")
    expect_cards(page, "sst2/dev", 1, 10, 11)
    browse(page, "sst2", search="2")  # every id holds it
    expect(page.locator(".card > h3 > bdi").first).to_have_text("sst2/dev/2")


def test_the_worst_samples_come_first(page):
    browse(page, "refcoco")
    page.get_by_label("Order").select_option(label="worst first")
    # By hits, then by the sum of the IoUs: 0.67; 0.6, 0.93, 1.15; 1.42, 1.64.
    expect_cards(page, "refcoco/val", "5_0", "4_0", "2_0", "0_0", "1_0", "3_0")


def test_the_headline_rule_stays_and_the_charts_follow_the_chosen_one(page):
    visit(page, view="scores", benchmark="pope")
    steps = page.get_by_role("region", name="Score against training step")
    assert numbers_of(page, "Score against training step")["500"][0].startswith("0.00")  # F1
    page.get_by_label("Rule", exact=True).select_option(label="careful")
    expect(steps).to_contain_text("by the careful rule")
    assert numbers_of(page, "Score against training step")["500"][0].startswith("100.00")
    expect(page.locator("main")).to_contain_text(
        re.compile("headline rule is official for [^;]*f1")
    )
    visit(page, view="scores", benchmark="mme")
    expect(steps.get_by_label("Score", exact=True)).to_have_value("mme · hallucination · score")


def test_a_charts_choice_survives_a_reload(page):
    visit(page)
    page.get_by_label("Score", exact=True).select_option("sst2 · dev · accuracy")
    page.reload()
    expect(page.get_by_label("Score", exact=True)).to_have_value("sst2 · dev · accuracy")
    assert numbers_of(page, "Score against training step")["500"][0].startswith("50.00")


def test_back_returns_to_the_count_that_was_followed(page):
    visit(page, view="scores", benchmark="pope")
    numbers_of(page, "Score against training step")  # an open fold moves all that is below it
    link = page.get_by_role("region", name="Counts of samples").get_by_role("link").last
    link.scroll_into_view_if_needed()
    before = link.bounding_box()
    assert page.evaluate("scrollY") > 200
    link.click()
    expect(page.locator(".card")).to_have_count(2)
    page.go_back()
    expect(link).to_be_focused()
    assert link.bounding_box() == before


def test_on_a_phone_totals_come_first_and_no_number_is_cut_off(page):
    page.set_viewport_size(PHONE)
    visit(page, view="scores", benchmark="mme")
    first = page.locator(".panel").first
    heading = "cell => getComputedStyle(cell.parentNode, '::before').content"
    assert first.locator(".value").first.evaluate(heading) == '"score"'
    expect(first.locator(".above")).to_have_text(["hallucination"])
    expect(first.locator(".model")).to_have_text([EARLY, LATE])
    expect(first.locator(".value").first).to_be_in_viewport(ratio=1)

    visit(page, view="scores", benchmark="pope")
    hidden = "all => all.map(region => region.scrollWidth - region.clientWidth)"
    assert page.locator(".scroll").evaluate_all(hidden) == [0, 0]  # the scores, and the counts

    visit(page, rows="models")
    pinned = page.locator(".leaderboard th").first
    page.locator(".sort").last.focus()
    for _ in range(8):
        page.keyboard.press("Shift+Tab")
        focused, name = page.locator(":focus").bounding_box(), pinned.bounding_box()
        assert focused["x"] >= name["x"] + name["width"]


def test_a_link_to_an_unknown_benchmark_or_model_says_so(page):
    for view in ("scores", "samples"):
        visit(page, view=view, benchmark=HOSTILE)
        expect(page.get_by_role("alert")).to_contain_text(f"no {view} of “{HOSTILE}”")
        expect(page.locator(".card, table")).to_have_count(0)
    browse(page, "pope", model="gone")
    expect(page.locator(".remark").first).to_contain_text("pope has no model “gone”")


def test_a_withheld_score_gives_its_reason_after_the_graver_warnings(page, study):
    visit(page)
    runs = page.get_by_role("region", name="Warnings").locator("li > strong")
    # All of sst2's answers are the same; 1 of 2 is cut off; 1 of 5 and 1 of 6 are unreadable.
    expect(runs).to_have_text(
        [f"{EARLY} on {b}" for b in ("sst2", "llava_bench_wild", "pope", "refcoco")]
    )
    visit(page, view="scores", benchmark="vsd")
    reason = next(r["reason"] for r in results(study) if r["metric"] == "overall")
    expect(page.locator(".scores td.absent[title]").first).to_have_text("no score")
    expect(page.locator(".notes")).to_contain_text(f"no score: {reason}")


def test_a_thinned_benchmark_without_images_says_so(refcoco_alone, open_anew, monkeypatch):
    monkeypatch.setattr("eyechart.results.report.sections.MOST_ANSWERS", 11)
    monkeypatch.setattr("eyechart.results.report.scan.draw", lambda name: 99 * (name[-3] > "2"))
    monkeypatch.setattr("eyechart.results.report.thumbnails.find_in", lambda *_: None)
    other = open_anew(refcoco_alone)
    browse(other, "refcoco")
    expect(other.locator(".remark")).to_contain_text(
        ["holds 3 random samples of this benchmark", "No image for 3 of these samples"]
    )
    expect(other.locator(".frame.blank .box.gold")).to_have_count(3)


def test_markup_in_names_shows_as_text_and_other_data_is_pointed_out(
    refcoco_alone, open_anew, study, tmp_path
):
    name, file = HOSTILE, "<img src=x onerror=alert(1)>.jpg"
    document = json.loads(next(study.parent.glob("data/refcoco/**/*val.json")).read_text())
    for image in document["images"]:
        image["file_name"] = file
    (tmp_path / "finetune_refcoco_val.json").write_text(json.dumps(document))
    rows = [{"id": f"refcoco/val/{n}_0", "text": "[0, 0, 9, 9]"} for n in range(6)]
    keys = [f"data={tmp_path}", f"answers={write_lines(tmp_path / 'third.jsonl', rows)}"]
    keys += ["model=qwen3_vl_2b", "model.name=third", f"out={refcoco_alone.root}", "until=score"]
    report_study.run("benchmark=refcoco", *keys)
    (third,) = (run for run in refcoco_alone.runs() if run.model == "third")
    refcoco_alone.save_run(replace(third, model=name))

    other = open_anew(refcoco_alone)
    expect(other.locator(".leaderboard .model").first).to_have_text(name)
    expect(other.locator(".leaderboard abbr.unlike")).to_have_count(2)  # third, and its copy
    visit(other, view="scores", benchmark="refcoco")
    curves = other.get_by_role("region", name="Accuracy against IoU threshold")
    expect(curves).to_contain_text("scored on different data")
    expect(curves).to_contain_text(name)
    browse(other, "refcoco", model=name)
    expect(other.locator("figcaption").first).to_contain_text(file)
    expect(other.locator("main")).to_contain_text("Only some models were asked 12 samples here")
    expect(other.locator("img")).to_have_count(0)


def test_reasoning_is_folded_above_its_answer(eyechart, open_anew, tmp_path):
    write_lines("rows.jsonl", [{"id": 1, "question": "Is it red?", "answer": "no"}])
    write_lines("a.jsonl", [{"id": 1, "text": "<think>It is <b>pink</b>.</think>No"}])
    (tmp_path / "quiz.yaml").write_text("kind: yes_no\ndata: rows.jsonl\n")
    eyechart("benchmark=quiz.yaml", "answers=a.jsonl")
    other = open_anew(Study(tmp_path / "runs"))
    browse(other, "quiz")
    expect(other.locator(".answer .raw:visible")).to_have_text(["No"])
    other.locator(".answer summary").click()
    expect(other.locator(".answer .raw:visible")).to_have_text(["It is <b>pink</b>.", "No"])
    browse(other, "quiz", search="pink")
    expect(other.locator("mark")).to_be_visible()


def test_repeats_and_several_images_are_all_shown(open_anew, eyechart, tmp_path):
    for number in (1, 2):
        noise(number).save(f"{number}.png")
    (tmp_path / "two.csv").write_text("image_1,image_2,question,answer\n1.png,2.png,Alike?,yes")
    (tmp_path / "two.yaml").write_text("kind: yes_no\ndata: two.csv")
    texts = enumerate(["Yes", "No", "Yes!", "Yes."], 1)
    write_lines("m.jsonl", ({"id": "two/all/1", "repeat": n, "text": text} for n, text in texts))
    eyechart("benchmark=two.yaml", "answers=m.jsonl")
    other = open_anew(Study(tmp_path / "runs"))
    visit(other, view="scores", benchmark="two")
    expect(other.locator("main")).to_contain_text("75.00± 50.00")
    browse(other, "two")
    expect(other.locator(".answer")).to_contain_text("Repeat 2Nocredit 0")
    expect(other.locator(".answer .badge")).to_have_text("✓ right (0.75)")
    expect(other.locator("figure img")).to_have_count(2)


def test_the_leaderboard_sorts_and_never_ranks_a_part_as_the_whole(open_anew, eyechart, tmp_path):
    write_lines("rows.jsonl", [{"id": n, "question": f"{n}?", "answer": "a"} for n in range(40)])
    (tmp_path / "quiz.yaml").write_text("kind: short_answer\ndata: rows.jsonl")
    runs = {"close": (27,), "drawn": (40, "sample=20"), "far": (10,), "top": (30,)}
    for name, (right, *more) in (runs | {"brief": (40, "limit=5")}).items():
        rows = [{"id": n, "text": "a" if n < right else "b"} for n in range(40)]
        answers = write_lines(f"{name}.jsonl", rows)
        eyechart("benchmark=quiz.yaml", f"answers={answers}", "until=score", *more)
    study = Study(tmp_path / "runs")
    (top,) = (run for run in study.runs() if run.model == "top")
    for number in range(30):
        study.save_run(replace(top, benchmark=f"zz{number}"))
    other = open_anew(study)
    visit(other, rows="models")
    sorter = other.get_by_role("button", name="Sort the models by quiz/all")
    sorter.click()
    expect(other.locator("[aria-sort=descending]")).to_contain_text("quiz")
    shown = [(name, re.sub("[!†]", "", own[0])[:7]) for name, own in leaderboard_of(other).items()]
    # close lacks 3 of top's answers, so p is 2/8; far lacks 20.
    assert shown == [
        ("top", "★75.00"),
        ("close", "☆67.50"),
        ("far", "25.00"),
        ("brief", "◐100.00"),
        ("drawn", "≈100.00"),
    ]
    sorter.click()
    expect(other.locator("tbody .model")).to_have_text(["far", "close", "top", "brief", "drawn"])

    visit(other)  # many benchmarks are rows, and the headings stay in view
    other.get_by_role("link", name="zz9").scroll_into_view_if_needed()
    expect(other.locator("thead .model").last).to_be_in_viewport()


def test_samples_line_up_by_content_whatever_an_images_ending(open_anew, eyechart, tmp_path):
    """b names the images otherwise. c was asked as a was, and then again on random, about dogs."""

    def score(model, thing, ending, *splits):
        asked = {"text": f"Is there a {thing}?", "label": "yes"}
        rows = [{"question_id": n, "image": f"{n}.{ending}"} | asked for n in range(4)]
        for split in splits:
            write_lines(f"{thing}{ending}/coco_pope_{split}.json", rows)
        text = "No" if model == "b" else "Yes"
        rows = [{"id": f"pope/{split}/{n}", "text": text} for split in splits for n in range(4)]
        answers = write_lines(f"{model}.jsonl", rows)
        eyechart("benchmark=pope", f"data={thing}{ending}", f"answers={answers}", "until=score")

    for model, ending in (("a", "jpg"), ("b", "png"), ("c", "jpg")):
        score(model, "cat", ending, "random", "popular")
    score("c", "dog", "jpg", "random")
    other = open_anew(Study(tmp_path / "runs"))
    unlike = other.locator(".leaderboard tr").filter(has=other.locator(".unlike"))
    expect(unlike.locator(".model")).to_have_text(["c"])
    browse(other, "pope")
    expect(chip(other, "models disagree")).to_have_text("models disagree 8")
    expect(other.locator("main")).to_contain_text("Only some models were asked 8 samples")
    askers = other.locator(".card").evaluate_all(
        "all => all.map(c => [...c.querySelectorAll('.model')].map(m => m.innerText).join(''))"
    )
    assert sorted(askers) == 4 * ["ab"] + 4 * ["abc"] + 4 * ["c"]


def test_mmes_public_answers_share_their_cards(open_anew, eyechart, reference, tmp_path):
    for name in ("llava-v1.5-13b", "LaVIN"):
        eyechart("benchmark=mme", f"answers={reference}/data/mme/results/{name}", "until=score")
    other = open_anew(Study(tmp_path / "runs"))
    expect(other.locator(".leaderboard .best")).to_have_count(1)
    browse(other, "mme")
    expect(chip(other, "all")).to_have_text("all 2,374")
    expect(other.locator(".card").first.locator(".answer")).to_have_count(2)


def test_a_card_marks_hallucinated_words_and_draws_a_point(refcoco_alone, open_anew, monkeypatch):
    def reading(*_):
        return ReadingView("", points=[(150, 300)], mentions={"dog": True, "hot dog": False})

    answer = Output("🐕 Two <b>dogs</b> eat a hot dog.")
    monkeypatch.setattr(Entry, "answer", answer)
    some = refcoco_alone.runs()[0]
    monkeypatch.setattr(
        type(build_benchmark("refcoco", some.settings)), "describe_reading", reading
    )
    other = open_anew(refcoco_alone)
    browse(other, "refcoco", search="refcoco/val/0_0", model=LATE)
    expect(other.locator(".raw")).to_have_text(answer.text)
    expect(other.locator("mark.hallucinated")).to_have_text(["dogs"])
    frame, point = (other.locator(name).bounding_box() for name in (".frame", ".point"))
    sides = (("x", "width"), ("y", "height"))
    shares = [(point[at] + point[side] / 2 - frame[at]) / frame[side] for at, side in sides]
    assert shares == pytest.approx([150 / 600, 300 / 400], abs=0.01)
    expect(other.locator(".box.gold")).to_be_visible()

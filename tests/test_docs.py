"""The manual's links and commands, and the names of its pages elsewhere in the project."""

import re
from itertools import takewhile
from pathlib import Path

import pytest

from support import manual

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def links(page):
    targets = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page)))
    return [target for target in targets if "://" not in target]


def anchors(page):
    """As GitHub makes them: lower case, without punctuation, and with hyphens for spaces."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors(target))


def test_every_link_leads_to_a_file_and_a_heading():
    found = [(page, link) for page in PAGES for link in links(page)]
    assert len(found) > len(PAGES)
    assert [f"{page.name}: {to}" for page, to in found if not leads_somewhere(page, to)] == []


def test_the_index_leads_to_every_page():
    linked = {link.partition("#")[0] for link in links(ROOT / "docs/README.md")}
    assert {page.name for page in PAGES} - linked == {"README.md"}


def test_code_and_settings_name_only_pages_that_exist():
    folders = ("conf", "models", "pipeline", "scripts", "tests")
    files = [
        f for name in folders for f in (ROOT / name).rglob("*") if f.suffix in (".py", ".yaml")
    ]
    named = {page for file in files for page in re.findall(r"docs/[\w-]+\.md", file.read_text())}
    assert named
    assert [page for page in named if not (ROOT / page).exists()] == []


def shown_commands():
    """The words after `eyechart`. Other tests run the rest: the launchers, `prepare` and the pages
    on a user's own files."""
    text = "".join(page.read_text() for page in PAGES if page.name not in manual.PAGES)
    for words in manual.commands(text):
        if words[:1] == ["eyechart"] and not re.search("hydra/launcher|prepare", " ".join(words)):
            yield tuple(takewhile(lambda word: word != ">", words[1:]))


@pytest.mark.slow
def test_every_command_has_keys_and_names_that_are_accepted(eyechart, monkeypatch):
    """Each stops once its settings are checked, before it would read data or connect."""
    accepted = []
    monkeypatch.setattr(
        "eyechart.cli.command.for_each_checkpoint", lambda _, settings: accepted.append(settings)
    )
    shown = dict.fromkeys(shown_commands())
    assert len(shown) > 50
    for words in shown:
        if words[0] in ("table", "compare"):
            assert "runs holds no" in eyechart(*words, status=2).stderr, words
        else:
            accepted.clear()
            said = eyechart(*(re.sub(r"url=.*", "url=http://127.0.0.1/v1", w) for w in words))
            assert accepted and "Warning" not in said.stderr, words

"""The manual: its generated pages are current, its links hold, and its examples run."""

import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

from benchmarks.table import figures
from benchmarks.table.summary import summary
from clusterdeck import cli
from clusterdeck.cli.commands import COMMANDS
from scripts import limits_page, method_reference

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = {page: page.read_text("utf-8") for page in [ROOT / "README.md", *DOCS.rglob("*.md")]}


def for_each(pages):
    return pytest.mark.parametrize("page", sorted(pages), ids=lambda it: str(it.relative_to(ROOT)))


def examples(page, language):
    return re.findall(f"```{language}\n(.*?)```", PAGES[page], re.S)


def commands(page):
    """The words of each, without the program's name, a comment or a closing `&`."""
    lines = re.findall(r"(?m)^clusterdeck (.*?)(?: &)?$", "".join(examples(page, "sh")))
    return [shlex.split(line, comments=True) for line in lines]


def links(page):
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[page])
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_generated_pages_are_current():
    assert PAGES[method_reference.PAGE] == method_reference.reference()
    assert PAGES[limits_page.PAGE] == limits_page.limits()
    assert summary(figures.read(DOCS / "speed.csv")) in PAGES[DOCS / "speed.md"]


def test_the_contents_lead_to_every_page():
    contents = DOCS / "README.md", DOCS / "methods/README.md"
    listed = {target for page in contents for target, _ in links(page)}
    assert set(DOCS.rglob("*.md")) - listed == {contents[0]}


@for_each(PAGES)
def test_links_lead_somewhere(page):
    assert [target for target, _ in links(page) if not target.exists()] == []
    assert [(to.name, at) for to, at in links(page) if at and at not in anchors(to)] == []


def test_the_source_files_that_the_architecture_names_exist():
    named = re.findall(r"`([\w/]+/(?:\w+\.(?:py|js))?)`", PAGES[DOCS / "architecture.md"])
    folders = [ROOT / name for name in ("", "engine", "pages", "clusterdeck")]
    assert len(named) > 20
    assert [name for name in named if not any((it / name).exists() for it in folders)] == []


@for_each(page for page in PAGES if examples(page, "python") or commands(page))
def test_a_pages_examples_run(page, tmp_path, monkeypatch):
    """The commands come second, since some read a file that a Python example wrote."""
    monkeypatch.chdir(tmp_path)
    customers = pd.read_csv(ROOT / "assets/demos/wholesale_customers.csv.gz")
    customers.to_csv("customers.csv", index=False)
    names = {}
    for example in examples(page, "python"):
        exec(example, names)
    for words in commands(page):
        if words[0] in COMMANDS.keys() - {"serve"} and "--scheduler" not in words:
            assert cli.main(words) == 0, words
        else:  # It would not end, or needs a cluster.
            assert cli._parse(words).execute
        if "--out" in words:
            assert Path(words[words.index("--out") + 1]).stat().st_size, words
    if page == ROOT / "README.md":
        assert pd.read_csv("labelled.csv")["cluster"].tolist() == names["result"].labels.tolist()

import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

from clusterdeck.cli import main
from clusterdeck.cli.commands import COMMANDS
from scripts import method_reference

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def examples(language):
    pattern = f"```{language}\n(.*?)```"
    return [block for page in PAGES for block in re.findall(pattern, page.read_text("utf-8"), re.S)]


@pytest.fixture
def customers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.read_csv(ROOT / "assets/demos/wholesale_customers.csv.gz").to_csv(
        "customers.csv", index=False
    )


def test_the_parameter_page_is_current():
    assert method_reference.PAGE.read_text("utf-8") == method_reference.reference()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_examples_run(customers):
    """The commands come second, since some read a file that a Python example wrote."""
    names = {}
    for example in examples("python"):
        exec(example, names)
    assert len(names["result"].labels) == 440

    lines = [line for block in examples("sh") for line in block.splitlines()]
    finite = "|".join(COMMANDS.keys() - {"serve"})
    commands = [line for line in lines if re.match(f"clusterdeck ({finite}) ", line)]
    assert [command for command in commands if main(shlex.split(command)[1:])] == []
    assert pd.read_csv("labelled.csv")["cluster"].nunique() == 5

"""Every page as it opens. A page's own tests check the states that take work to reach."""

import pytest

from clusterdeck.pages.catalog import IN_HEADER, PAGES
from tests.browser.accessibility import faults_in_light_and_dark, serious_faults
from tests.browser.driver import PATIENCE_MS


@pytest.mark.parametrize("path", [*PAGES, "learn?lesson=apriori&step=4&present=1"])
def test_axe_finds_no_serious_fault_in_light_or_dark(tab, path):
    tab.page.goto(tab.base + path)
    # A page outside the header has no demo, and asks for something to open.
    state = "done" if path.partition("?")[0] in IN_HEADER else "failed"
    tab.page.locator(f"#main-view[data-state={state}]").wait_for(timeout=PATIENCE_MS)
    assert faults_in_light_and_dark(tab.page) == []


def test_a_planted_fault_is_found(tab):
    tab.page.set_content("<main><button></button></main>")
    assert serious_faults(tab.page, "main") == [("button-name", "<button></button>")]

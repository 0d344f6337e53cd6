"""The guide's way from till lines to a report, by clicks alone."""

import re

from playwright.sync_api import expect

from tests.browser.driver import PATIENCE_MS


def test_till_lines_become_named_segments_comparisons_and_a_report(tab):
    page = tab.page

    def follow(link, to):
        page.get_by_role("link", name=link).first.click()
        page.locator(f".page.{to}").wait_for()
        return tab.settled()

    tab.open("data?data=retail-baskets")
    page.get_by_role("navigation").get_by_role("link", name="Segments").click()
    page.locator("#way-out").get_by_role("link", name="Customers").click()
    tab.settled(method="kmeans")
    tab.type("k", 4)
    tab.settled(k=4)
    assert tab.go("Sensitivity")["k"] == "4"
    tab.go("Segments")
    follow("Compare in Rules", "rules")
    tab.go("Segments")
    follow("Compare in Journeys", "journeys")
    tab.go("Segments")

    name = page.get_by_label("Name of the group")
    name.fill("Regulars & <friends>")
    name.press("Enter")
    expect(page.locator("#groups")).to_contain_text("Regulars & <friends>")
    size = re.search(r"friends>\s+([\d,]+)", tab.text("groups"))[1]
    page.get_by_role("button", name="Hand over").click()
    with page.expect_download(timeout=PATIENCE_MS) as download:
        page.get_by_role("button", name="Report as HTML").click()

    report, group = download.value.path().read_text("utf-8"), "Regulars &amp; &lt;friends&gt;"
    assert "4 segments in" in report
    assert f"baskets with cluster = {group}" in report
    assert f"{group}: {size} cases" in report

"""The guide's way from till lines to a report, by clicks alone."""

import re

from playwright.sync_api import expect

from tests.browser.data_page import setting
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
    assert re.search(r"<h3>Association rules</h3>.*?A basket for each Invoice", report, re.DOTALL)


def test_a_compared_group_and_its_stars_follow_a_new_name(tab):
    page = tab.page

    def rename(text):
        tab.go("Segments")
        page.get_by_label("Name of the group").fill(text)
        page.get_by_label("Name of the group").press("Enter")
        expect(page.locator("#groups")).to_contain_text(text)
        tab.settled()

    tab.open("segments?data=retail-customers&k=3&group=2")
    rename("Keen")
    for to in "journeys", "rules":
        tab.go("Segments")
        page.get_by_role("link", name=f"Compare in {to.capitalize()}").click()
        page.locator(f".page.{to}").wait_for()
        tab.settled()
    tab.choose("Method", "Contrasts")
    tab.settled(method="contrasts")
    page.locator('.ag-row[row-index="0"] [col-id="star"]').click()
    page.wait_for_url(re.compile("starred=.*Keen"))

    rename("Loyal")
    assert tab.go("Rules")["group"] == "Loyal"
    expect(page.locator('.ag-row[row-index="0"] [col-id="star"]')).to_have_text("★")
    tab.go("Journeys")
    expect(page.get_by_role("textbox", name="On the left")).to_have_value("Loyal")
    page.wait_for_url(lambda url: "group=Loyal" in url and "named_in" not in url)


def test_the_method_and_k_outlast_a_change_of_the_data(tab):
    tab.open("cluster?data=penguins&method=hierarchical&k=5")
    tab.go("Data")
    setting(tab, "scale").select_option("minmax")
    tab.settled(scale="minmax")
    shown = tab.go("Cluster")
    assert (shown["method"], shown["k"]) == ("hierarchical", "5")

"""A hierarchy, the items' sliders and a contrast's groups, set by hand."""

import numpy as np
import pandas as pd

from tests.browser.driver import Tab, dashboard


def test_an_uploaded_hierarchy_gives_levels_to_mine_at(tab, tmp_path):
    (tmp_path / "trips.csv").write_text("ham,milk\nsalami,curd,tea\nham,curd\ntea\n" * 9)
    (tmp_path / "aisles.csv").write_text(
        "item;aisle\nham;meat\nsalami;meat\nmilk;dairy\ncurd;dairy\n"
    )
    tab.open("data")
    tab.upload(tmp_path / "trips.csv")
    with tab.page.expect_file_chooser() as chooser:
        tab.page.locator("#set-hierarchy").click()
    chooser.value.set_files(tmp_path / "aisles.csv")
    tab.page.locator("#set-item_level").wait_for()
    tab.go("Rules")
    tab.choose("Items at level", "aisle")
    tab.page.get_by_text("How the data was prepared").click()
    tab.page.locator("#prepared").get_by_text("replaced by its aisle").wait_for()
    tab.page.get_by_role("gridcell", name="meat", exact=True).first.wait_for()
    assert tab.address()["item_level"] == "aisle"


def test_two_groups_are_contrasted_on_ranges_that_a_slider_sets(tab, tmp_path):
    ages = np.arange(300) % 60 + 20
    plans = np.select([ages < 40, ages < 60], ["young", "middle"], "senior")
    pd.DataFrame({"age": ages, "plan": plans}).to_csv(tmp_path / "plans.csv", index=False)
    tab.open("data")
    tab.upload(tmp_path / "plans.csv")
    tab.open(f"rules?data={tab.address()['data']}&method=contrasts")
    tab.choose("Versus", "young")
    tab.settled(versus="young")
    tab.page.get_by_text("Items: ranges").click()
    tab.slider("bins").press("ArrowLeft")
    tab.page.get_by_role("gridcell", name="age=20 to 39").click()
    tab.page.locator("#rule .sentence").wait_for()
    assert "100.0% of those with plan=young, and 0.0% of the rest" in tab.text("rule")


def test_the_clusters_and_selection_of_the_command_lines_file_are_outcomes(browser, tmp_path):
    ages = np.arange(60) % 20 + np.repeat([20, 70], 30)
    pd.DataFrame({"age": ages, "rent": 2000 - 9 * ages}).to_csv(tmp_path / "a.csv", index=False)
    with dashboard(tmp_path, tmp_path / "a.csv") as base:
        tab = Tab(browser, base)
        tab.open("cluster?method=kmeans&k=2")
        tab.go("Rules")
        tab.choose("Method", "Contrasts")
        tab.settled(method="contrasts")
        tab.choose("Outcome", "The clusters")
        tab.settled(by="cluster")
        tab.page.get_by_role("gridcell", name="cluster=").first.click()
        tab.page.get_by_role("button", name="Select their rows").click()
        tab.page.get_by_role("button", name="rows selected").wait_for()
        tab.choose("Outcome", "The selection")
        tab.settled(by="selection")
        tab.page.get_by_role("button", name="rows selected").click()
        tab.page.get_by_role("button", name="rows selected").wait_for(state="detached")
        assert "by" not in tab.settled()
        tab.page.context.close()
    tab.check_record()

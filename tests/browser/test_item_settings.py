"""A hierarchy, the items' sliders and a contrast's groups, set by hand."""

import numpy as np
import pandas as pd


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
    tab.page.locator("#notices").get_by_text("replaced by its aisle").wait_for()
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

import re
from collections import Counter

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser import pictures


def first_row(tab):
    return tab.page.locator("#rows .ag-row[row-index='0'] .ag-cell")


def downloaded(tab):
    with tab.page.expect_download() as download:
        tab.page.get_by_text("Download table").click()
    return pd.read_csv(download.value.path())


def test_minsup_and_minconf_filter_the_scatter_and_the_table(tab, tmp_path):
    path = tmp_path / "shop.csv"
    path.write_text("tea,milk,sugar\n" * 3 + "tea,milk\n" * 2 + "tea\n" * 3 + "jam,bread\n" * 2)
    tab.open("data")
    tab.upload(path)
    tab.go("Rules")
    tab.type("minconf", 0.9)
    tab.settled(minconf=0.9)
    tab.type("minsup", 0.2)
    tab.settled(minsup=0.2)
    assert sum(pictures.marker_sizes(tab)) == len(downloaded(tab)) == 7
    expect(first_row(tab)).to_have_text(["milk", "tea", "5", "50.00%", "100.00%", "1.25", "∞"])

    tab.page.get_by_role("columnheader", name="Lift").click()
    expect(first_row(tab).nth(5)).to_have_text("5.00")
    tab.page.wait_for_url(re.compile("sort=-lift"))
    assert downloaded(tab)["lift"].is_monotonic_decreasing
    tab.page.reload()
    expect(first_row(tab).nth(5)).to_have_text("5.00")

    assert 0.2 < tab.step("minsup") <= 0.3
    assert sum(pictures.marker_sizes(tab)) == 5
    tab.type("minsup", 0.9)
    tab.settled(minsup=0.9)
    assert tab.text("headline") == "0 rules"
    assert "minsup" in tab.page.locator("#main-graph").text_content()
    assert downloaded(tab).empty


def test_the_demo_opens_on_rules_and_on_itemsets(tab):
    tab.open("rules")
    rules = downloaded(tab)
    assert tab.text("headline") == f"{len(rules):,} rules"
    tab.step("minconf", "End")
    assert len(downloaded(tab)) < len(rules)
    tab.choose("Method", "itemsets")
    assert "minconf" not in tab.settled(method="itemsets")
    expect(first_row(tab).first).to_have_text(downloaded(tab)["items"][0])


def test_an_exploding_minsup_is_cut_short_and_says_so(tab):
    tab.open("rules?method=itemsets&minsup=0.000001&limit=50000")
    assert "incomplete" in tab.text("headline")
    assert "minsup" in tab.text("notices")


@pytest.fixture
def log(tmp_path):
    cases = [["A", "B", "A", "B"]] * 4 + [["A", "A", "B"]] * 3 + [["CB", "A"]] * 2 + [["D"]]
    rows = [
        (f"c{case}", event, f"2024-03-01 09:0{minute}")
        for case, steps in enumerate(cases)
        for minute, events in enumerate(steps)
        for event in events
    ]
    path = tmp_path / "log.csv"
    frame = pd.DataFrame(rows, columns=["case", "event", "time"])
    frame.sample(frac=1, random_state=0).to_csv(path, index=False)
    return path


def sankey_labels(tab):
    return Counter(tab.page.locator("#main-graph .node-label").all_text_contents())


def test_minsup_moves_the_sankey_and_its_flows_add_up(tab, log):
    tab.open("data")
    tab.upload(log)
    tab.go("Journeys")
    tab.type("minsup", 0.2)
    tab.settled(minsup=0.2, depth=5)
    expect(tab.page.locator("#main-graph .node-label").first).to_be_visible()
    assert sankey_labels(tab) == {"A": 3, "B": 3, "B + C": 1, "other": 1, "drop-off": 4}
    assert "B + C → A" in set(downloaded(tab)["items"])

    sankey = tab.figure()["data"][0]
    links = pd.DataFrame(sankey["link"], columns=["source", "target", "value"])
    inflow, outflow = (links.groupby(end)["value"].sum() for end in ("target", "source"))
    ends = [node for node, label in enumerate(sankey["node"]["label"]) if label == "drop-off"]
    assert inflow[ends].sum() == outflow.drop(inflow.index, errors="ignore").sum() == 10
    assert inflow.drop(ends).to_dict() == outflow[inflow.drop(ends).index].to_dict()

    tab.step("minsup")
    expect(tab.page.locator("#main-graph .node-label", has_text="B + C")).to_have_count(0)
    assert "B + C → A" not in set(downloaded(tab)["items"])


def test_data_of_another_kind_leads_to_a_demo_that_suits_the_page(tab):
    tab.page.goto(tab.base + "journeys?data=penguins")
    expect(tab.page.get_by_role("alert")).to_contain_text("event")
    tab.page.get_by_text("Try this page on a demo").click()
    tab.settled(method="sequences")
    assert sankey_labels(tab)["other"] > 1

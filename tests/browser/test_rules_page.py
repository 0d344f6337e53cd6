import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import clusterdeck as cd
from tests.browser import pictures
from tests.browser.accessibility import serious_faults

ODD = '<b>"jam", =1+2'


def cells(tab, row=0):
    return tab.page.locator(f"#rows .ag-row[row-index='{row}'] .ag-cell")


def filled(tab):
    """While its rows are fetched the grid shows one empty row, on which a key does nothing."""
    tab.settled()
    tab.page.wait_for_function(
        "() => !tables.timer && dash_ag_grid.getApi('rows').getDisplayedRowAtIndex(0)?.data"
    )


def downloaded(tab, link="Download table"):
    with tab.page.expect_download() as download:
        tab.page.get_by_role("link", name=link, exact=True).click()
    return pd.read_csv(download.value.path())


def click_mark(tab, x, y):
    """At these values of the main picture's axes."""
    box, layout = tab.plot_area(), tab.figure()["layout"]
    (left, right), (bottom, top) = layout["xaxis"]["range"], layout["yaxis"]["range"]
    across, down = (x - left) / (right - left), (top - y) / (top - bottom)
    place = box["x"] + across * box["width"], box["y"] + down * box["height"]
    tab.page.mouse.move(*place)
    tab.page.wait_for_timeout(120)
    tab.page.mouse.click(*place)


@pytest.fixture(scope="module")
def till(window, tmp_path_factory):
    """Tea brings milk everywhere. Bread brings jam in the north, and only early in the year."""
    random, lines = np.random.default_rng(0), []
    for number in range(600):
        items = {name for name in ("tea", "bread", "eggs", "salt") if random.random() < 0.4}
        items |= {"milk"} if random.random() < (0.9 if "tea" in items else 0.1) else set()
        brings = "bread" in items and number % 2 and number < 420
        items |= {ODD} if random.random() < (0.95 if brings else 0.05) else set()
        day = pd.Timestamp("2024-01-01") + pd.Timedelta(hours=12 * number)
        region = ("South", "North")[number % 2]
        lines += [(f"T{number:03}", item, day, region) for item in sorted(items) or ["bag"]]
    path = tmp_path_factory.mktemp("till") / "till.csv"
    pd.DataFrame(lines, columns=["invoice", "product", "date", "region"]).to_csv(path, index=False)
    window.open("data")
    window.upload(path)
    link = f"rules?data={window.address()['data']}&minsup=0.05&minconf=0.3"
    return link, cd.load(path).run("rules", minsup=0.05, minconf=0.3, redundant="drop")


def test_sliders_sorting_and_the_switch_for_redundant_rules(tab, tmp_path):
    path = tmp_path / "shop.csv"
    path.write_text("tea,milk,sugar\n" * 3 + "tea,milk\n" * 2 + "tea\n" * 3 + "jam,bread\n" * 2)
    tab.open("data")
    tab.upload(path)
    tab.open(f"rules?data={tab.address()['data']}&minsup=0.2&minconf=0.9")
    assert sum(pictures.marker_sizes(tab)) == len(downloaded(tab)) == 5
    tab.page.get_by_role("button", name="2 redundant hidden").click()
    tab.settled(redundant="keep")
    assert tab.text("headline").startswith("7 rules")

    tab.page.get_by_role("columnheader", name="Count").click()
    first = ["☆", "milk", "tea", "5", "50.00%", "100.00%", "1.25", "∞", "1"]
    expect(cells(tab)).to_have_text(first)
    tab.page.wait_for_url(re.compile("sort=-count"))
    tab.page.reload()
    expect(cells(tab)).to_have_text(first)

    assert 0.2 < tab.step("minsup") <= 0.3
    assert sum(pictures.marker_sizes(tab)) == 5
    tab.type("minsup", 0.9)
    tab.settled(minsup=0.9)
    assert tab.text("headline") == "0 rules"
    assert "minsup" in tab.page.locator("#main-graph").text_content()
    assert downloaded(tab).empty


def test_a_rule_is_found_read_starred_and_dismissed_by_keyboard(tab, till):
    link, mined = till
    tab.open(link)
    tab.page.get_by_label("Search the items").press_sequentially("tea => mi")
    tab.page.get_by_label("Conditions on measures").fill("length = 2, lift >")
    expect(tab.page.locator("#headline")).to_have_text(f"1 of {len(mined)} rules")
    expect(tab.page.locator("#table-state")).to_contain_text("Not applied: 'lift >'")
    filled(tab)
    expect(cells(tab).nth(1)).to_have_text("tea")
    expect(cells(tab, 1)).to_have_count(0)

    rule = mined.rule("tea", "milk")
    cells(tab).nth(1).press("Enter")
    expect(tab.page.locator(".sentence")).to_have_text(rule.sentence)
    assert downloaded(tab, "CSV")["invoice"].tolist() == rule.baskets()["invoice"].tolist()
    tab.page.get_by_role("button", name="Exceptions").press("Enter")
    expect(tab.page.locator(".baskets li").first).to_contain_text(rule.baskets(True)["invoice"][0])
    expect(tab.page.get_by_role("button", name="Exceptions")).to_be_focused()

    filled(tab)
    cells(tab).nth(1).press("s")
    expect(cells(tab).first).to_have_text("★")
    tab.step("minsup")
    tab.page.reload()
    expect(cells(tab).first).to_have_text("★")
    assert not serious_faults(tab.page)
    cells(tab).nth(1).press("k")
    expect(tab.page.locator("#main-graph")).to_contain_text("1 dismissed as known")
    assert "starred" not in tab.address()


def test_a_pick_in_one_view_filters_or_marks_the_others(tab, till):
    link, mined = till
    tab.open(link)
    best = mined.rule("tea", "milk").measures
    click_mark(tab, np.log10(best["support"]), best["confidence"])
    expect(tab.page.locator(".sentence")).to_contain_text("with tea")

    tab.page.get_by_role("button", name="Lasso").click()
    tab.settled()
    box = tab.plot_area()
    for at, (across, down) in enumerate([(0.01, 0.01), (0.99, 0.01), (0.99, 0.5), (0.01, 0.5)]):
        tab.page.mouse.move(
            box["x"] + across * box["width"], box["y"] + down * box["height"], steps=3
        )
        at or tab.page.mouse.down()
    middle = np.mean(tab.figure()["layout"]["yaxis"]["range"])
    tab.page.mouse.up()
    upper = len(mined.sift(min_confidence=middle))
    expect(tab.page.locator("#headline")).to_have_text(f"{upper} of {len(mined)} rules")
    tab.page.get_by_role("button", name="Remove Inside the lasso").click()

    for name in ("graph", "parallel", "items", "matrix"):
        tab.page.get_by_label("View", exact=True).select_option(name)
        tab.settled()
        assert "<b>tea</b>" in str(tab.figure())
    expect(tab.page.locator("#main-graph")).to_contain_text(ODD)
    layout = tab.figure()["layout"]
    click_mark(
        tab, layout["xaxis"]["ticktext"].index("bread"), layout["yaxis"]["ticktext"].index("eggs")
    )
    pairs = len(mined.sift(with_left="bread", with_right="eggs"))
    expect(tab.page.locator("#headline")).to_have_text(f"{pairs} of {len(mined)} rules")

    tab.open(f"{link}&plot=thresholds&significant=1")
    grid = tab.figure()["data"][0]
    click_mark(tab, 6, 3)
    tab.settled(**dict(zip(("minsup", "minconf"), grid["customdata"][3][6], strict=True)))
    assert len(downloaded(tab)) == round(10 ** grid["z"][3][6] - 1) > 0


def test_groups_later_periods_and_picked_items(tab, till):
    link, mined = till
    tab.open(f"{link}&by=region&group=North&sort=-gap&filter=length=2")
    expected = mined.compare("region", "North").sift(filter="length = 2", sort="-gap").to_frame()
    assert downloaded(tab)["others_lift"].tolist() == pytest.approx(list(expected["others_lift"]))
    tab.choose("Check on", "latest")
    tab.page.get_by_label("Where the item must be").select_option("with_right")
    tab.page.get_by_label("Filter by an item").fill("jam")
    tab.page.keyboard.press("Enter")
    expect(tab.page.get_by_role("button", name=f"Remove On the right: {ODD}")).to_be_visible()
    tab.settled()
    assert downloaded(tab).set_index("antecedent")["held_up"]["bread"] == "no"

    tab.open(link)
    tab.page.get_by_text("Require, bar or block items").click()
    tab.page.get_by_label("The list to add an item to").select_option("right")
    tab.page.get_by_label("Add an item", exact=True).fill(ODD)
    tab.page.keyboard.press("Enter")
    tab.settled(right=ODD)
    assert set(downloaded(tab)["consequent"]) == {ODD}
    tab.page.locator("#item-lists button").click()
    assert "right" not in tab.settled()

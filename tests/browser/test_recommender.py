import json

import numpy as np
import pandas as pd
from playwright.sync_api import expect

import clusterdeck as cd
from tests.browser.accessibility import serious_faults

ODD = '<b>"jam", =1+2'


def from_menu(tab, label):
    with tab.page.expect_download() as download:
        tab.page.locator("#tables select").select_option(label=label)
    return download.value.path()


def test_a_basket_gets_additions_for_everyone_and_for_a_customer(tab, tmp_path):
    random, lines = np.random.default_rng(0), []
    for order in range(600):
        region = "North" if order % 60 < 20 else "South"
        items = {*random.choice(["tea", "rice", "salt", "eggs", "soap", "oil"], 2)}
        items |= {ODD if region == "North" else "lemon"} if "tea" in items else set()
        lines += [(f"T{order}", item, f"C{order % 60}", region) for item in sorted(items)]
    path = tmp_path / "till.csv"
    pd.DataFrame(lines, columns=["invoice", "product", "customer", "region"]).to_csv(
        path, index=False
    )
    tab.open("data")
    tab.upload(path)
    tab.go("Rules")
    page, advisor = tab.page, cd.load(path).recommender("region")
    added = page.locator(".additions tbody th")

    page.get_by_label("View", exact=True).select_option("recommender")
    tab.settled(minconf=0.05)
    expect(page.locator(".additions")).to_contain_text("popular in all baskets")
    page.get_by_label("Add an item to the basket").fill("TEA")
    page.keyboard.press("Enter")
    tab.settled()
    expect(added).to_have_text(list(advisor.recommend("tea")["item"]))
    expect(page.get_by_label("Add an item to the basket")).to_be_focused()
    expect(page.locator("#hit-rate li").first).to_contain_text(
        f"{cd.load(path).recommender().hit_rate().rate:.1%}"
    )

    tab.choose("Compare by", "region")
    page.get_by_label("Serve the segment of this customer").fill("C40")
    page.keyboard.press("Enter")
    tab.settled()
    expect(page.locator(".served")).to_have_text("From C40's segment, South.")
    page.get_by_label("Serve the segment of this customer").fill("C7")
    page.keyboard.press("Enter")
    tab.settled()
    expect(added.first).to_have_text(ODD)
    expect(page.locator("#hit-rate")).to_contain_text(
        advisor.hit_rate(segment="North").gain.in_points
    )
    assert not serious_faults(page)
    assert pd.read_csv(from_menu(tab, "Additions"))["item"][0] == ODD
    features = pd.read_csv(from_menu(tab, "Features"))
    assert len(features) == 600
    assert features["tea"].sum() == sum(line[1] == "tea" for line in lines)

    page.locator(".additions td button").first.click()
    tab.settled()
    expect(page.locator("#rule")).to_contain_text("100.0%")
    page.get_by_role("button", name=f"Add {ODD}").click()
    expect(page.locator(".basket .chip")).to_have_count(2)
    assert json.loads(tab.address()["basket"]) == ["tea", ODD]


def test_journeys_download_as_features_and_for_spmf(tab, tmp_path):
    path = tmp_path / "cases.txt"
    path.write_text("1 -1 2 -1 -2\n" * 3 + "2 -1 1 -1 -2\n")
    tab.open("data")
    tab.upload(path)
    tab.open(f"journeys?data={tab.address()['data']}&minsup=0.5")
    assert "1 -1 2 -1 #SUP: 3" in from_menu(tab, "SPMF format").read_text().splitlines()
    assert pd.read_csv(from_menu(tab, "Features"))["1 → 2"].tolist() == [1, 1, 1, 0]

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from scipy.cluster import hierarchy

from tests.browser import pictures


@pytest.fixture
def towns(tab, tmp_path):
    """Two groups of twelve, and one town far from both."""
    places = np.random.default_rng(0).uniform(0, 3, (25, 2)).round(2)
    places[12:] += 9
    places[24] = -25, 30
    frame = pd.DataFrame(places, columns=["east", "north"])
    frame.insert(0, "town_id", [f"<b>T{row}" for row in range(25)])
    frame.to_csv(tmp_path / "towns.csv", index=False)
    tab.open("data")
    tab.upload(tmp_path / "towns.csv")
    return frame, f"cluster?data={tab.address()['data']}"


def trace(tab, name, graph="side-graph"):
    return next(each for each in tab.figure(graph)["data"] if each.get("name") == name)


def click(tab, name, point):
    dots = trace(tab, name)
    at = pictures.screen_position(tab, dots["x"][point], dots["y"][point], "side-graph")
    tab.settled()
    tab.page.mouse.move(*at)
    tab.page.locator("#side-graph .hovertext").wait_for()
    tab.page.mouse.click(*at)


def test_a_branch_opens_by_a_click_stands_out_on_the_map_and_closes_again(tab, towns):
    frame, page = towns
    tab.open(f"{page}&method=hierarchical&linkage=average")
    names = tab.page.locator("#side-graph .xtick")
    assert sorted(names.all_text_contents()) == sorted(frame["town_id"])
    assert trace(tab, "outliers", "main-graph")["x"] == pytest.approx([-25])
    assert trace(tab, "outliers")["x"] == [names.all_text_contents().index("<b>T24")]

    click(tab, "links", -3)
    expect(names).to_have_count(12)
    assert "height" not in tab.address()
    branch = frame[frame["town_id"].isin(names.all_text_contents())]
    drawn = [each for each in tab.figure()["data"] if each["name"] == "points"]
    solid = [x for each in drawn if each["marker"]["opacity"] > 0.5 for x in each["x"]]
    assert sorted(solid) == pytest.approx(sorted(branch["east"]))

    click(tab, "up", 0)
    expect(names).to_have_count(24)
    tab.page.get_by_role("button", name="Whole tree").click()
    expect(names).to_have_count(25)
    assert "branch" not in tab.address()


def test_the_heat_map_has_own_values_in_tree_order(tab, towns):
    frame, page = towns
    tab.open(f"{page}&method=hierarchical&plot=heat_map&large=1&branch=nonsense")
    order = tab.page.locator("#side-graph .xtick").all_text_contents()
    rows = frame.set_index("town_id").loc[order]
    shown = [float(text.split(": ")[1].split("<br>")[0]) for text in trace(tab, "cells")["text"][0]]
    assert shown == rows["east"].tolist()
    tree = hierarchy.linkage(rows / rows.std(), "ward")
    assert np.count_nonzero(np.diff(hierarchy.fcluster(tree, 8, "maxclust"))) == 7


def test_the_elbow_sets_k_and_the_medoids_are_own_rows_on_the_map(tab, towns):
    frame, page = towns
    tab.open(f"{page}&method=kmedoids&k=5")
    height = trace(tab, "here")["y"][0]
    tab.page.mouse.click(*pictures.screen_position(tab, 3, height, "side-graph"))
    tab.settled(k=3)
    tab.page.get_by_label("Plot", exact=True).select_option("medoids")
    ids = tab.page.locator("#side-text tr", has_text="town_id").locator("td")
    expect(ids).to_have_count(3)
    medoids = frame.set_index("town_id").loc[ids.all_text_contents()]
    assert medoids.index[2] == "<b>T24"
    assert trace(tab, "centers", "main-graph")["x"] == pytest.approx(medoids["east"].tolist())

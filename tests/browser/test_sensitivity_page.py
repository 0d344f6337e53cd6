"""The strips on the sliders, and the Sensitivity page."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import clusterdeck as cd
from clusterdeck.engine.demos import DEMOS
from clusterdeck.engine.recipe.reading import Reading
from tests.browser.accessibility import serious_faults

PENGUINS = "data=penguins"


@pytest.fixture(scope="module")
def penguins():
    return cd.load(DEMOS["penguins"].read(Reading()).frame, **DEMOS["penguins"].recipe.settings)


def strip_of(tab, name):
    """What the slider's strip shows, once nothing more is coming."""
    tab.page.wait_for_function("name => strips.filling === null && strips.known[name]", arg=name)
    return tab.page.evaluate("name => strips.known[name]", name)


def downloaded(tab):
    address = tab.base + tab.page.locator("#download").get_attribute("href")
    return pd.read_csv(io.BytesIO(tab.page.request.get(address).body()))


def click_plot(tab, across, down):
    area = tab.page.locator("#main-graph .nsewdrag").first.bounding_box()
    place = area["x"] + across * area["width"], area["y"] + down * area["height"]
    tab.page.mouse.move(*place)
    tab.page.locator("#main-graph .hoverlayer > *").first.wait_for(state="attached")
    tab.page.mouse.click(*place)


def test_a_strip_fills_by_itself_and_a_click_or_a_key_jumps(tab, penguins):
    tab.open(f"cluster?{PENGUINS}&method=dbscan&min_samples=5")
    strip, expected = strip_of(tab, "epsilon"), penguins.stable("dbscan", min_samples=5)
    values = [cell["value"] for cell in strip["cells"]]
    counts = penguins.sweep("dbscan", epsilon=values, min_samples=5)["clusters"]
    assert [int(dict(cell["facts"])["Clusters"]) for cell in strip["cells"]] == counts.tolist()
    assert [values[each["first"]] for each in strip["stretches"]] == sorted(expected["low"])

    longest = expected.iloc[0]
    name = re.compile(f"^Stable epsilon: {longest['low']:g} to")
    tab.page.get_by_role("button", name=name).press("Enter")
    tab.settled(epsilon=longest["middle"])

    box = tab.page.locator('[data-strip="epsilon"]')
    box.hover(position={"x": 0, "y": 15})
    assert tab.text("tooltip").split()[:3] == ["epsilon", f"{values[0]:g}", "Clusters"]
    box.click(position={"x": 0, "y": 15})
    tab.settled(epsilon=values[0])
    assert box.locator("rect").count() >= len(values)


def test_a_costly_strip_shows_where_the_slider_has_been_until_it_is_filled(tab):
    def known():
        return [cell["value"] for cell in strip_of(tab, "min_samples")["cells"] if "bar" in cell]

    tab.open(f"cluster?{PENGUINS}&method=dbscan&epsilon=0.71&min_samples=7")
    assert known() == [7]
    tab.step("min_samples")
    assert known() == [7, 8]
    fill = tab.page.get_by_role("button", name="Fill the strip of min_samples")
    fill.click()
    tab.page.locator('[data-strip="min_samples"] .quiet').wait_for(state="detached")
    assert known() == list(range(1, 101))
    assert "fill" not in tab.address()


def test_the_minsup_strip_ends_at_the_limit_and_the_sweep_says_why(tab):
    tab.open(f"sensitivity?{PENGUINS}&method=itemsets&limit=300")
    kinds = [cell["kind"] for cell in strip_of(tab, "minsup")["cells"]]
    cut = kinds.count("limit")
    assert 0 < cut < len(kinds)
    assert set(kinds[cut:]) == {"known"}
    assert f"and {cut - 1} more: The pattern limit is reached" in tab.text("details")


def test_a_link_shows_the_stable_range_and_clicks_pick_settings(tab, penguins):
    tab.open(f"sensitivity?{PENGUINS}&method=dbscan&min_samples=5&epsilon=0.2")
    longest = penguins.stable("dbscan", min_samples=5).iloc[0]
    assert tab.page.locator("#verdict .verdict").is_visible()
    tab.page.locator("#details").get_by_role("button", name=f"{longest['middle']:g}").click()
    tab.settled(epsilon=longest["middle"])
    tab.open(tab.page.url.removeprefix(tab.base))
    assert tab.text("headline").startswith(
        f"Stable for epsilon {longest['low']:g} to {longest['high']:g}"
    )

    table = downloaded(tab)
    asked = ["clusters", "noise_share", "agreement", "silhouette"]
    expected = penguins.sweep("dbscan", epsilon=table["epsilon"], min_samples=5, scores=asked)
    pd.testing.assert_frame_equal(table, expected)
    strip_of(tab, "epsilon")
    click_plot(tab, 0.5 / len(table), 0.5)
    tab.settled(epsilon=table["epsilon"][0])

    tab.page.get_by_role("button", name="Heat map").click()
    tab.settled(against="min_samples")
    corner = downloaded(tab).iloc[-1]
    click_plot(tab, 0.99, 0.01)
    tab.settled(epsilon=corner["epsilon"], min_samples=int(corner["min_samples"]))


def test_a_heat_map_along_k_shows_a_score_and_not_k_itself(tab, penguins):
    tab.open(f"sensitivity?{PENGUINS}&method=kmeans&k=3&show=grid")
    assert tab.text("headline") == "Silhouette by k and init"
    cell = downloaded(tab).query("k == 4 and init == 'random'")["silhouette"].item()
    assert cell == pytest.approx(penguins.run("kmeans", k=4, init="random").scores["silhouette"])


def test_a_refused_setting_is_a_gap_with_its_reason(tab):
    tab.open(
        f"sensitivity?{PENGUINS}&method=hierarchical&sweep_start=300&sweep_end=400&sweep_steps=3"
    )
    assert re.search("No result at k 350: .*344", tab.text("details"))
    assert downloaded(tab)["failure"].isna().tolist() == [True, False, False]


def test_the_flow_carries_every_row_and_a_pinned_result_shows_who_moved(tab, penguins):
    tab.open(f"sensitivity?{PENGUINS}&method=kmeans&k=3&show=flow")
    (sankey,) = tab.figure()["data"]
    assert sum(sankey["link"]["value"]) == 7 * len(penguins)
    assert "0 splits into 0 and 1" in tab.text("details")
    area, axes = tab.plot_area("side-graph"), tab.figure("side-graph")["layout"]
    across, up = (np.ptp(axes[axis]["range"]) for axis in ("xaxis", "yaxis"))
    assert across / area["width"] == pytest.approx(up / area["height"], rel=0.01)

    tab.page.get_by_role("button", name="Pin this result").click()
    tab.page.get_by_role("button", name="Pinned").wait_for()
    tab.page.get_by_role("button", name="Compare").click()
    tab.choose("Method", "Hierarchical")
    tab.settled(method="hierarchical", k=3, pin="k=3&method=kmeans")
    expected = cd.compare(penguins.run("kmeans", k=3), penguins.run("hierarchical", k=3))
    moved = int(expected.moved.sum())
    assert tab.text("headline").startswith(f"{moved} of 344 rows moved")
    assert downloaded(tab)["after"].tolist() == expected.after.labels[expected.moved].tolist()

    area, layout = tab.plot_area(), tab.figure()["layout"]
    point = [tab.figure()["data"][-1][axis][0] for axis in "xy"]
    x, y = (
        np.interp(at, layout[f"{axis}axis"]["range"], [0, 1])
        for at, axis in zip(point, "xy", strict=True)
    )
    tab.page.mouse.move(area["x"] + x * area["width"], area["y"] + (1 - y) * area["height"])
    tab.page.locator("#tooltip").get_by_text("Moved").wait_for()

    tab.page.get_by_role("button", name="Select them").click()
    tab.page.get_by_text(f"{moved} rows selected").wait_for()
    tab.page.get_by_label("Scaling of the pinned").select_option("none")
    tab.settled(pin_scale="none")
    assert len(downloaded(tab)) > 2 * moved

    assert not serious_faults(tab.page)


def test_a_setting_beyond_the_swept_range_is_next_to_no_stretch(tab):
    tab.open(f"sensitivity?{PENGUINS}&method=dbscan&epsilon=0.2&sweep_start=0.9&sweep_end=1.1")
    assert tab.text("headline") == "epsilon 0.2 lies outside this range"
    assert "2 main clusters" in tab.text("details")


def test_a_closer_look_narrows_the_sweep_and_a_pin_outlasts_the_method(tab):
    tab.open(f"sensitivity?{PENGUINS}&method=dbscan&epsilon=0.3&pin=method%3Ddbscan")
    whole = downloaded(tab)["epsilon"]
    tab.page.get_by_role("button", name="Look closer").first.click()
    tab.page.get_by_role("button", name="Show the whole range").wait_for()
    tab.settled()
    assert tab.text("headline").startswith("Stable for epsilon")
    closer = downloaded(tab)["epsilon"]
    assert whole.min() < closer.min() < closer.max() < whole.max()

    tab.go("Cluster")
    tab.choose("Method", "k-means")
    tab.settled(method="kmeans")
    tab.go("Sensitivity")
    assert (tab.address()["method"], tab.address()["pin"]) == ("kmeans", "method=dbscan")


def test_the_list_of_methods_closes_on_a_choice_and_keeps_the_focus(tab):
    tab.open(f"sensitivity?{PENGUINS}&method=kmeans")
    tab.choose("Method", "DBSCAN")
    tab.settled(method="dbscan")
    tab.slider("epsilon").wait_for()
    methods = tab.page.get_by_role("textbox", name="Method", exact=True)
    expect(methods).to_be_focused()
    assert methods.get_attribute("data-expanded") is None
    methods.press("ArrowDown")
    expect(tab.page.get_by_role("option", name="HDBSCAN")).to_be_visible()


def test_the_heat_map_has_a_cell_for_the_sliders_setting(tab, penguins):
    view = f"sensitivity?{PENGUINS}&method=dbscan&epsilon=0.777&min_samples=30&show=grid"
    tab.open(view)
    cells, ring = tab.figure()["data"]
    (column,), (line,) = ring["x"], ring["y"]
    assert cells["customdata"][round(line)][round(column)] == [0.777, 30]
    found = penguins.run("dbscan", epsilon=0.777, min_samples=30)
    assert cells["text"][line][column] == str(found.scores["clusters"])
    # A range that was asked for is not stretched to reach the slider.
    tab.open(f"{view}&sweep_start=0.2&sweep_end=0.4")
    assert downloaded(tab)["epsilon"].max() == 0.4

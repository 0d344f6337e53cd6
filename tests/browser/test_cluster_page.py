import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from sklearn.cluster import DBSCAN
from sklearn.preprocessing import StandardScaler

import clusterdeck as cd
from tests.browser import pictures


@pytest.fixture
def small_file(large_file, tmp_path):
    path = tmp_path / "small.csv"
    pd.read_csv(large_file).head(600).to_csv(path, index=False)
    return path


def open_with(tab, path):
    tab.open("data")
    tab.upload(path)
    return tab.go("Cluster")


def test_the_first_screen_shows_a_result_with_its_slider_in_sight(tab):
    painted = tab.open("")
    assert tab.page.url.startswith(tab.base + "cluster")
    assert len(pictures.marker_sizes(tab)) == int(painted["k"])
    assert sum(pictures.marker_sizes(tab)) == 344
    expect(tab.slider("k")).to_be_in_viewport(ratio=1)
    expect(tab.page.locator("#main-view")).to_be_in_viewport(ratio=1)
    assert "species" in tab.text("scores")


def test_k_slider_elbow_click_and_download(tab, small_file):
    assert open_with(tab, small_file)["k"] == "4"
    assert "suggested: 4" in tab.page.locator("#side-graph").text_content()
    assert tab.step("k") == 5
    labels = cd.load(small_file).run("kmeans", k=5).labels
    assert pictures.marker_sizes(tab) == np.bincount(labels).tolist()
    with tab.page.expect_download() as download:
        tab.page.get_by_text("Download labelled rows").click()
    expected = pd.read_csv(small_file).assign(cluster=labels.astype(int))
    pd.testing.assert_frame_equal(pd.read_csv(download.value.path()), expected)

    tab.page.mouse.click(*pictures.screen_position(tab, 9, 300, "side-graph"))
    tab.settled(k=9)
    expect(tab.slider("k")).to_have_attribute("aria-valuenow", "9")
    assert len(pictures.marker_sizes(tab)) == 9


def test_colours_stay_put_and_a_reload_gives_the_same_picture(tab):
    tab.open("cluster?data=blobs&k=3")
    entries = tab.page.evaluate("history.length")
    for _ in range(4):
        before = pictures.color_at(tab)
        tab.step("k")
        after = pictures.color_at(tab)
        assert np.mean([after[point] == color for point, color in before.items()]) > 0.7
    assert tab.address()["colors"] != "abcdefg"
    assert tab.page.evaluate("history.length") == entries
    tab.page.reload()
    tab.settled(k=7)
    assert pictures.color_at(tab) == after


def test_epsilon_slider_draws_what_scikit_learn_finds(tab, small_file):
    open_with(tab, small_file)
    tab.choose("Method", "DBSCAN")
    min_samples = int(tab.settled(method="dbscan")["min_samples"])
    tab.type("epsilon", 0.12)
    tab.settled(epsilon=0.12)
    epsilon = tab.step("epsilon", "ArrowLeft")
    assert epsilon < 0.12

    values = StandardScaler().fit_transform(pd.read_csv(small_file)[["east", "north"]])
    labels = DBSCAN(epsilon, min_samples=min_samples).fit_predict(values)
    assert pictures.marker_colors(tab)["rgb(154, 161, 171)"] == (labels < 0).sum() > 0
    assert tab.text("headline").startswith(f"{labels.max() + 1} clusters")
    assert tab.figure("side-graph")["layout"]["shapes"][0]["y0"] == epsilon


def test_bandwidth_slider_marks_the_modes(tab, small_file):
    open_with(tab, small_file)
    tab.choose("Method", "Mean shift")
    tab.settled(method="meanshift")
    modes = tab.figure()["data"][-1]
    found = sorted(zip(np.round(modes["x"]), np.round(modes["y"]), strict=True))
    assert found == [(0, 0), (0, 10), (10, 0), (12, 12)]
    tab.step("bandwidth", "Home")
    assert len(pictures.marker_sizes(tab)) > 4
    tab.step("bandwidth", "End")
    assert len(pictures.marker_sizes(tab)) < 4


def test_the_dendrogram_is_cut_by_click_or_slider_in_the_colours_of_the_map(tab):
    tab.open("cluster?data=blobs&method=hierarchical&k=2")
    tab.type("k", 3)
    tab.settled(k=3)
    height = tab.figure("side-graph")["layout"]["shapes"][0]["y0"]
    tab.step("k", "End")
    tab.page.mouse.click(*pictures.screen_position(tab, 5, height, "side-graph"))
    expect(tab.page.locator("#headline")).to_have_text("3 clusters")
    assert "height" in tab.settled()
    assert "k" not in tab.address()
    expect(tab.slider("k")).to_have_attribute("aria-valuenow", "3")
    leaves = tab.figure("side-graph")["data"][-1]["marker"]["color"]
    assert set(leaves) == set(pictures.color_at(tab).values())
    assert tab.step("k") == 4
    assert "height" not in tab.address()


def test_a_drag_repaints_on_the_way_and_ends_on_the_last_value(tab, large_file):
    open_with(tab, large_file)
    thumb = tab.slider("k").bounding_box()
    x, y = thumb["x"] + 9, thumb["y"] + 9
    tab.page.mouse.move(x, y)
    tab.page.mouse.down()
    tab.page.mouse.move(x + 55, y, steps=10)
    midway = int(tab.slider("k").get_attribute("aria-valuenow"))
    tab.settled(k=midway)
    assert len(pictures.raster_colors(tab)) == midway > 4
    tab.page.mouse.move(x + 400, y, steps=60)
    tab.page.mouse.up()
    tab.settled(k=20)
    assert len(pictures.raster_colors(tab)) == 20
    assert tab.address()["k"] == "20"


def test_the_raster_has_every_row_and_answers_hover_and_zoom(tab, large_file):
    open_with(tab, large_file)
    rows, box = pd.read_csv(large_file), tab.plot_area()
    x, y = pictures.screen_position(tab, rows.east.to_numpy(), rows.north.to_numpy())
    opacity = pictures.raster_pixels(tab)[..., 3]
    assert opacity[(y - box["y"]).astype(int), (x - box["x"]).astype(int)].all()
    assert opacity.astype(bool).mean() < 0.3

    lonely = rows.east.idxmax()
    tab.page.mouse.move(x[lonely], y[lonely])
    expect(tab.page.locator("#tooltip")).to_contain_text(rows.customer_id[lonely])

    tab.page.mouse.move(*pictures.screen_position(tab, 1.5, 3))
    tab.page.mouse.down()
    tab.page.mouse.move(*pictures.screen_position(tab, 4, -3), steps=5)
    tab.page.mouse.up()
    expect(tab.page.get_by_text("Reset zoom")).to_be_visible()
    tab.page.reload()
    tab.settled()
    left, right, bottom, top = map(float, tab.address()["zoom"].split("_"))
    inside = rows.east.between(left, right) & rows.north.between(bottom, top)
    assert sum(pictures.marker_sizes(tab)) == inside.sum() > 100
    tab.page.get_by_text("Reset zoom").click()
    expect(tab.page.locator("#main-graph image")).to_have_count(1)


@pytest.mark.parametrize(("typed", "named"), [(1000, "344"), ("many", "whole number")])
def test_a_bad_value_is_explained_over_the_last_good_picture(tab, typed, named):
    tab.open("cluster?k=3")
    tab.type("k", typed)
    expect(tab.page.get_by_role("alert")).to_contain_text(named)
    assert len(pictures.marker_sizes(tab)) == 3
    tab.type("k", 30)
    tab.settled(k=30)
    expect(tab.page.locator("#problem")).to_be_hidden()
    assert tab.step("k", "ArrowLeft") == 29
    assert tab.step("k") == 30


def test_any_map_can_carry_the_clusters(tab):
    tab.open("cluster?k=3")
    sizes = pictures.marker_sizes(tab)
    for name, axis in ("Two columns", "bill_length_mm"), ("t-SNE", "t-SNE 1"):
        tab.choose("Map", name)
        expect(tab.page.locator("#main-graph .xtitle")).to_have_text(axis, timeout=120_000)
        tab.settled()
        assert pictures.marker_sizes(tab) == sizes


def test_controls_keep_their_values_when_the_panel_is_rebuilt(tab):
    tab.open("cluster?k=6")
    tab.page.get_by_text("More settings").click()
    tab.choose("Map", "Two columns")
    expect(tab.page.get_by_role("textbox", name="Across")).to_have_value("bill_length_mm")
    expect(tab.page.get_by_label("Exact seed")).to_be_visible()
    tab.choose("Method", "Hierarchical")
    tab.settled(method="hierarchical")
    for _ in range(6):
        tab.page.keyboard.press("Tab")
    assert tab.settled()["k"] == "6"
    expect(tab.page.get_by_label("Exact k")).to_have_value("6")
    expect(tab.page.get_by_role("textbox", name="Method")).to_have_value("Hierarchical")


def test_an_arriving_result_leaves_typing_alone_and_a_new_linkage_drops_the_height(tab):
    tab.open("cluster?method=hierarchical&k=3")
    box = tab.page.get_by_label("Exact height")
    box.fill("34.")
    tab.page.evaluate("gate.set({k: 5})")
    tab.settled(k=5)
    box.press_sequentially("5")
    box.press("Enter")
    tab.settled(height=34.5)
    tab.choose("Linkage", "Single")
    assert "height" not in tab.settled(linkage="single")

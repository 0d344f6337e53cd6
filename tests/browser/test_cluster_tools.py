"""What the Cluster page has for every method: plots, tables, advice, and the lasso."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect
from sklearn.datasets import make_blobs

import clusterdeck as cd

CORNERS = [(0, 0), (10, 0), (0, 10), (10, 10)]


def blob_file(folder, rows):
    values, groups = make_blobs(rows, centers=CORNERS, cluster_std=0.6, random_state=0)
    path = folder / f"corners{rows}.csv"
    pd.DataFrame(values, columns=["x", "y"]).assign(label=groups).to_csv(path, index=False)
    return path


def downloaded(tab, start):
    with tab.page.expect_download() as download:
        start()
    return download.value.path()


def press(tab, name):
    tab.page.get_by_role("button", name=name, exact=True).click()


def lasso(tab, *corners):
    """Drag a box around these corners' blobs."""
    tab.page.wait_for_function(
        "() => document.querySelector('#main-graph .js-plotly-plot').layout.dragmode === 'lasso'"
    )
    tab.settled()
    layout, box = tab.figure()["layout"], tab.plot_area()
    low, high = np.min(corners, axis=0) - 4, np.max(corners, axis=0) + 4
    across = np.interp([low[0], high[0]], layout["xaxis"]["range"], [2, box["width"] - 2])
    down = np.interp([low[1], high[1]], layout["yaxis"]["range"], [box["height"] - 2, 2])
    path = [(across[i] + box["x"], down[j] + box["y"]) for i, j in ((0, 0), (1, 0), (1, 1), (0, 1))]
    tab.page.mouse.move(*path[0])
    tab.page.mouse.down()
    for point in path[1:]:
        tab.page.mouse.move(*point, steps=6)
    tab.page.mouse.up()


@pytest.mark.parametrize("rows", [40, 8000])
def test_lassoed_rows_are_kept_together_or_apart_and_a_conflict_is_named(tab, tmp_path, rows):
    tab.open("data")
    tab.upload(blob_file(tmp_path, rows))
    tab.go("Cluster")
    tab.type("k", 2)
    tab.settled(k=2)
    panel = tab.page.locator("#selection")

    def cluster_of_each_corner():
        tab.settled()
        frame = pd.read_csv(downloaded(tab, tab.page.locator("#download").click))
        return frame.groupby("label")["cluster"].unique().map(np.ndarray.item).tolist()

    press(tab, "Select with a lasso")
    lasso(tab, (0, 0), (10, 0))
    panel.get_by_text(f"{rows // 2:,} rows selected").wait_for()
    press(tab, "Keep together")
    panel.get_by_text("Together 1").wait_for()
    lasso(tab, (0, 10))
    press(tab, "Keep apart from…")
    panel.get_by_text("Now lasso").wait_for()
    lasso(tab, (10, 10))
    panel.get_by_text("Apart 1").wait_for()
    found = cluster_of_each_corner()
    assert found[0] == found[1]
    assert found[2] != found[3]

    assert len(tab.page.url) < 500
    tab.page.reload()
    assert cluster_of_each_corner() == found

    lasso(tab, (0, 10), (10, 10))
    press(tab, "Keep together")
    tab.page.get_by_role("alert").get_by_text("must_link").wait_for()
    panel.get_by_role("listitem").filter(has_text="Apart 1").get_by_role("button").click()
    panel.get_by_text("Apart 1").wait_for(state="detached")
    found = cluster_of_each_corner()
    assert found[0] == found[1] != found[2] == found[3]


def test_the_side_card_shows_silhouette_profile_and_confusion_and_can_be_enlarged(tab):
    tab.open("cluster?k=3&plot=silhouette&layer=misplaced")
    assert len(tab.figure("side-graph")["data"]) == 3
    solid = [t for t in tab.figure()["data"] if t["marker"].get("opacity", 0) > 0.9]
    wrong = pd.read_csv(
        downloaded(
            tab, lambda: tab.page.get_by_label("Download a table").select_option("misplaced")
        )
    )
    assert sum(len(trace["x"]) for trace in solid) == len(wrong) > 0
    assert f"{len(wrong)} rows misplaced" in tab.text("key")

    plot = tab.page.get_by_label("Plot", exact=True)
    plot.select_option("confusion")
    tab.page.locator("#side-text").get_by_text("Gentoo").wait_for()
    paired = tab.page.locator("#side-text .strong").all_inner_texts()
    assert sum(map(int, paired)) == 344 - len(wrong)
    plot.select_option("profile")
    tab.page.locator("#side-text").get_by_text("body_mass_g").wait_for()
    press(tab, "Enlarge")
    tab.page.get_by_role("button", name="Shrink").wait_for()
    side, main = (tab.page.locator(f"#{name}-view").bounding_box() for name in ("side", "main"))
    assert side["width"] > main["width"]


def test_a_mixed_table_is_pointed_to_a_method_for_it(tab, tmp_path):
    path = tmp_path / "plans.csv"
    pd.DataFrame({"spend": np.arange(60) % 7 * 1.5, "plan": [*"abc"] * 20}).to_csv(
        path, index=False
    )
    tab.open("data")
    tab.upload(path)
    tab.go("Cluster")
    tab.page.locator("#advice").get_by_role("button", name="k-prototypes").click()
    assert tab.settled(method="kprototypes")


def test_an_image_gives_its_colours_and_comes_back_segmented(tab, tmp_path):
    flat = np.zeros((60, 90, 3), np.uint8)
    flat[:, :45], flat[:, 45:75], flat[:, 75:] = (200, 30, 30), (30, 160, 60), (20, 40, 220)
    grain = np.random.default_rng(0).integers(-9, 10, flat.shape)
    path = tmp_path / "flag.png"
    Image.fromarray((flat + grain).astype(np.uint8)).save(path)
    tab.open("data")
    tab.upload(path)
    assert tab.go("Cluster")["k"] == "3"
    assert "#c81e1e" in tab.text("side-text")
    segmented = np.array(Image.open(downloaded(tab, lambda: press(tab, "Download image"))))
    assert np.abs(segmented.astype(int) - flat).max() <= 1
    assert np.array_equal(segmented, cd.load(path).run("kmeans").to_image())


def test_a_length_does_not_outlive_its_method_or_its_space(tab):
    tab.open("cluster?method=dbscan&epsilon=0.9")
    tab.choose("Method", "Spectral")
    assert tab.settled(method="spectral")["graph"] == "knn"
    tab.choose("Method", "HDBSCAN")
    tab.settled(method="hdbscan")
    tab.choose("Method", "Mean shift")
    tab.settled(method="meanshift")
    assert "min_samples" not in tab.address()
    tab.type("bandwidth", 0.5)
    tab.settled(bandwidth=0.5)
    tab.choose("Cluster on", "coordinates")
    tab.page.wait_for_url("**on=map**")
    assert "bandwidth" not in tab.address()


def test_a_method_s_notice_is_in_sight_below_a_long_panel(tab):
    tab.open("cluster?method=hdbscan&min_cluster_size=170&min_samples=5")
    expect(tab.page.get_by_text("Every row is noise")).to_be_in_viewport(ratio=0.9)

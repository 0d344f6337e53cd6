import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from sklearn.datasets import load_digits
from sklearn.metrics import silhouette_score

from clusterdeck.engine.results import run
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.store import Store
from tests.browser import pictures
from tests.browser.driver import PATIENCE_MS


def test_perplexity_slider_gives_another_map_and_the_old_value_the_old_map(tab):
    tab.open("map?data=penguins&method=tsne&perplexity=30")
    first = pictures.color_at(tab)
    assert pictures.marker_sizes(tab) == [152, 124, 68]
    assert tab.step("perplexity", "Home") < 30
    assert pictures.color_at(tab).keys() != first.keys()
    assert "Neighbours kept" in tab.text("scores")
    tab.type("perplexity", 30)
    tab.settled(perplexity=30)
    assert pictures.color_at(tab) == first

    tab.type("perplexity", 5000)
    expect(tab.page.get_by_role("alert")).to_contain_text("344")


def test_frames_stream_in_and_the_run_can_be_cancelled_or_replaced(tab, large_file):
    tab.open("data")
    data = tab.upload(large_file)["data"]
    tab.page.goto(f"{tab.base}map?data={data}&method=tsne&perplexity=100")
    image = tab.page.locator("#main-graph image")
    image.wait_for(timeout=PATIENCE_MS)
    first = pictures.raster_pixels(tab)
    while np.array_equal(pictures.raster_pixels(tab), first):
        assert tab.painted() == {}
    assert tab.painted() == {}

    tab.page.get_by_role("button", name="Cancel").click()
    expect(tab.page.locator("#status")).to_contain_text("Stopped")
    tab.page.get_by_role("button", name="Resume").click()
    expect(tab.page.get_by_role("button", name="Cancel")).to_be_visible()
    tab.type("perplexity", 5)
    tab.settled(perplexity=5)


def test_pca_is_coloured_by_the_chosen_column(tab):
    tab.open("map?data=penguins&method=pca&layer=rows")
    assert tab.figure()["layout"]["xaxis"]["title"]["text"].startswith("PC1")
    tab.choose("Colour by", "sex")
    expect(tab.page.locator("#legend")).to_contain_text("missing")
    assert pictures.marker_sizes(tab) == [168, 165, 11]
    tab.choose("Colour by", "body_mass_g")
    expect(tab.page.locator("#legend")).to_contain_text("2,700 to")


def click_button(tab, name):
    tab.page.get_by_role("button", name=name).click()
    return tab.settled()


def downloaded(tab, name):
    with tab.page.expect_download() as download:
        tab.page.get_by_role("link", name=name).click()
    return pd.read_csv(download.value.path())


def marks(tab, name):
    (trace,) = (each for each in tab.figure()["data"] if each.get("name") == name)
    return np.array([trace["x"], trace["y"]]).T


def score(tab, name):
    return list(map(float, tab.page.locator(f'[data-score="{name}"] td').all_inner_texts()))


@pytest.fixture
def penguins():
    return run(Job(), Store.default().open(Job(), "penguins"), "pca", {})


def test_a_click_shows_true_neighbours_and_another_the_shuffled_map(tab, penguins):
    tab.open("map?data=penguins&method=pca&plot=shepard&layer=rows&color=(distortion)")
    expect(tab.page.locator("#side-graph image")).to_be_attached()
    assert int(tab.text("legend").split()[-2]) == np.sum(penguins.distortions >= 0.15)
    row = penguins.coordinates[:, 0].argmax()
    tab.page.mouse.click(*pictures.screen_position(tab, *penguins.coordinates[row]))
    expect(tab.page.locator("#key")).to_contain_text(f"nearest to row {row + 1}.")
    true = np.linalg.norm(penguins.input.values - penguins.input.values[row], axis=1).argsort()
    assert marks(tab, "neighbors") == pytest.approx(penguins.coordinates[true[1:11]])

    assert "shuffled" in click_button(tab, "Shuffle columns")
    assert tab.text("headline").startswith("Shuffled")
    noise = penguins.shuffled()
    assert sorted(x for x, _ in pictures.color_at(tab)) == pytest.approx(
        np.unique(noise.coordinates[:, 0])
    )
    expected = [each.scores["trustworthiness"] for each in (penguins, noise)]
    assert score(tab, "trustworthiness") == pytest.approx(expected, abs=1e-3)
    assert "shuffled" not in click_button(tab, "Back to the data")


def test_a_small_map_opens_its_setting(tab):
    tab.open("map?data=penguins&plot=perplexity")
    expect(tab.page.locator(".multiples img")).to_have_count(6)
    first = tab.page.locator(".multiples button").first
    value, kept = float(first.get_attribute("value")), float(first.inner_text().split()[-1])
    first.click()
    tab.settled(perplexity=value)
    assert score(tab, "neighbor_recall") == [kept]


def test_found_rows_and_clusters_carry_between_the_pages(tab):
    tab.open("cluster?data=penguins&method=kmeans&k=4")
    colors = pictures.marker_colors(tab)
    tab.go("Map")
    tab.choose("Colour by", "Cluster")
    expect(tab.page.locator("#side-title")).to_contain_text("4 by")
    assert pictures.marker_colors(tab) == colors

    tab.page.get_by_label("Find rows").fill("torg")
    tab.page.keyboard.press("Enter")
    click_button(tab, "Select them")
    assert downloaded(tab, "Download them")["island"].tolist() == ["Torgersen"] * 52
    tab.go("Cluster")
    assert "52 rows selected" in tab.text("selection")


def test_a_lasso_selects_rows_of_a_turned_map(tab, penguins):
    tab.open("map?data=penguins&method=pca&layer=rows&dimensions=3&turn=90&tool=lasso")
    depth = penguins.varied(dimensions=3).coordinates[:, 2]
    box, edge = tab.plot_area(), pictures.screen_position(tab, 0, 0)[0]
    right, bottom = box["x"] + box["width"] - 3, box["y"] + box["height"] - 3
    tab.page.mouse.move(edge, box["y"] + 3)
    tab.page.mouse.down()
    for corner in (right, box["y"] + 3), (right, bottom), (edge, bottom):
        tab.page.mouse.move(*corner, steps=3)
    tab.page.mouse.up()
    rows = downloaded(tab, "Download them")
    assert rows["pca_3"].min() > -0.02
    assert len(rows) >= np.sum(depth > 0.02)


def test_a_map_takes_new_rows_is_clustered_and_becomes_data(tab, penguins, tmp_path):
    tab.open("map?data=penguins&method=pca&layer=rows&dimensions=3")
    found = penguins.varied(dimensions=3)
    penguins.data.frame[:3].to_csv(tmp_path / "new.csv", index=False)
    (tmp_path / "other.csv").write_text("a,b\n1,2\n3,4\n")
    for name, answer in ("other.csv", "was not placed"), ("new.csv", "3 rows placed"):
        with tab.page.expect_file_chooser() as chooser:
            tab.page.get_by_role("button", name="Place new rows").click()
        chooser.value.set_files(tmp_path / name)
        expect(tab.page.locator("#map-tools")).to_contain_text(answer)
    placed = downloaded(tab, "Download placed rows")
    assert placed["pca_1"].to_numpy() == pytest.approx(found.coordinates[:3, 0])

    tab.page.get_by_role("button", name="Open as data").click()
    tab.page.locator(".page.data").wait_for()
    tab.settled()
    tab.go("Cluster")
    frame = downloaded(tab, "Download labelled rows")
    clusters = found.cluster("kmeans", k=int(tab.painted()["k"]))
    assert frame["cluster"].tolist() == clusters.labels.tolist()
    assert frame["species"].tolist() == penguins.data.frame["species"].tolist()

    tab.open("map?data=penguins&method=pca&dimensions=3")
    tab.page.get_by_role("link", name="Cluster on it").click()
    tab.page.locator(".page.cluster").wait_for()
    labels = found.cluster("kmeans", k=int(tab.settled()["k"])).labels
    for name, values in (
        ("silhouette", found.coordinates),
        ("original_silhouette", found.input.values),
    ):
        assert score(tab, name) == pytest.approx([silhouette_score(values, labels)], abs=1e-3)


def test_a_map_of_a_graph_does_not_offer_to_place_rows(tab):
    tab.open("map?data=friends&method=pca")
    assert "Open as data" in tab.text("map-tools")
    assert "Place new rows" not in tab.text("map-tools")


def test_a_digit_shows_as_an_image_on_hover(tab):
    tab.open("map?data=digits&method=pca&layer=rows")
    assert pictures.marker_sizes(tab) == sorted(np.bincount(load_digits().target), reverse=True)
    tab.page.mouse.move(*pictures.screen_position(tab, 0, 0))
    expect(tab.page.locator("#tooltip img")).to_have_js_property("naturalWidth", 8)
    assert "px" not in tab.text("tooltip")

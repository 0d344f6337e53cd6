import numpy as np
from playwright.sync_api import expect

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
    tab.open("map?data=penguins&method=pca")
    assert tab.figure()["layout"]["xaxis"]["title"]["text"].startswith("PC1")
    tab.choose("Colour by", "sex")
    expect(tab.page.locator("#legend")).to_contain_text("missing")
    assert pictures.marker_sizes(tab) == [168, 165, 11]
    tab.choose("Colour by", "body_mass_g")
    expect(tab.page.locator("#legend")).to_contain_text("2,700 to")

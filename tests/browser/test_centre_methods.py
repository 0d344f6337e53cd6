import numpy as np
import pytest

from tests.browser import pictures


def side_traces(tab, kind):
    return [trace for trace in tab.figure("side-graph")["data"] if trace["type"] == kind]


def test_k_means_shows_single_starts_beside_its_result(tab):
    tab.open("cluster?method=kmeans&k=8&plot=restarts")
    random, spread_out = side_traces(tab, "scatter")
    kept = tab.figure("side-graph")["layout"]["shapes"][0]["y0"]
    assert (len(random["y"]), len(spread_out["y"])) == (10, 10)
    assert kept <= min(random["y"] + spread_out["y"]) < max(random["y"])


def test_spectral_bars_set_k_and_the_graph_is_drawn(tab):
    suggested = tab.open("cluster?method=spectral&layer=links")["k"]
    assert f"gap: {suggested}" in tab.page.locator("#side-graph").text_content()
    area = tab.plot_area("side-graph")
    tab.page.mouse.click(area["x"] + area["width"] * 4.5 / 21, area["y"] + area["height"] / 2)
    tab.settled(k=5)
    assert len(pictures.marker_sizes(tab)) == 5
    lines = {trace["name"]: len(trace["x"]) for trace in tab.figure()["data"]}
    assert lines["links"] > 5 * lines["cut"] > 0
    tab.open("cluster?method=spectral&plot=similarity")
    cells = np.array(side_traces(tab, "heatmap")[0]["z"])
    assert cells == pytest.approx(cells.T)


def test_the_map_of_units_follows_its_grid_slider(tab):
    tab.open("cluster?method=som&plot=hits")
    side = tab.step("grid")
    hits = np.array(side_traces(tab, "heatmap")[0]["z"])
    assert (hits.shape, hits.sum()) == ((side, side), 344)
    tab.open("cluster?method=som&plot=planes")
    planes = {trace["name"]: np.array(trace["z"]) for trace in side_traces(tab, "heatmap")}
    assert 2700 < planes["body_mass_g"].min() < planes["body_mass_g"].max() < 6300

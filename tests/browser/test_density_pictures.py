import re

import pytest


def traces(tab, name, graph="main-graph"):
    return [trace for trace in tab.figure(graph)["data"] if trace.get("name") == name]


def test_dbscan_counts_core_border_and_noise_rows(tab):
    tab.open("cluster?data=penguins&method=dbscan&epsilon=1&min_samples=8")
    counts = {name: int(count) for count, name in re.findall(r"(\d+) (\w+)", tab.text("key"))}
    assert list(counts) == ["core", "border", "noise"]
    assert all(counts.values())
    drawn = {}
    for trace in traces(tab, "points"):
        opacity = trace["marker"]["opacity"]
        drawn[opacity] = drawn.get(opacity, 0) + len(trace["x"])
    assert sorted(drawn.values()) == sorted(counts.values())


def test_hdbscan_holds_min_samples_and_colours_its_tree(tab):
    first = tab.open("cluster?data=moons&method=hdbscan")
    tab.step("min_cluster_size")
    assert tab.painted()["min_samples"] == first["min_samples"]
    on_map, in_tree = traces(tab, "points"), traces(tab, "branches", "side-graph")
    colors = {trace["line"]["color"] for trace in in_tree}
    assert len(colors) == 3
    assert {trace["marker"]["color"] for trace in on_map} <= colors
    tab.open("cluster?data=moons&method=hdbscan&layer=outlier_score")
    assert "Score" in tab.text("key")
    assert not {trace["marker"]["color"] for trace in traces(tab, "points")} & colors


def test_anomalies_are_ringed_and_ranked_and_a_click_sets_the_radius(tab):
    before = tab.open("cluster?data=wholesale&method=anomalies&plot=ranking")
    (rings,) = traces(tab, "outliers")
    assert rings["marker"]["size"] == sorted(rings["marker"]["size"], reverse=True)
    assert tab.page.locator("#side-text tr").count() == len(rings["x"]) > 3
    tab.open("cluster?data=wholesale&method=anomalies")
    area = tab.plot_area("side-graph")
    tab.page.mouse.click(area["x"] + 0.35 * area["width"], area["y"] + 5)
    tab.page.wait_for_function("() => location.search.includes('radius')")
    tab.settled(radius=float(tab.address()["radius"]))
    assert float(tab.painted()["radius"]) < float(before["radius"])
    assert len(traces(tab, "outliers")[0]["x"]) > len(rings["x"])


def test_mean_shift_draws_contours_and_paths_that_end_on_the_peaks(tab):
    tab.open("cluster?data=penguins&method=meanshift")
    assert tab.page.locator("#main-graph .contourlevel path").count() >= 6
    assert "projected" in tab.text("key")
    tab.open("cluster?data=penguins&method=meanshift&layer=paths")
    (peaks,) = traces(tab, "centers")
    ends = sorted(trace["x"][-2] for trace in traces(tab, "paths"))
    assert ends == pytest.approx(sorted(peaks["x"]), abs=0.02)

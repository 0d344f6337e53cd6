import networkx as nx
import pandas as pd
from playwright.sync_api import expect


def traces(tab, name):
    return [trace for trace in tab.figure()["data"] if trace["name"] == name]


def pixel_of(tab, x, y):
    area, layout = tab.plot_area(), tab.figure()["layout"]
    (left, right), (bottom, top) = layout["xaxis"]["range"], layout["yaxis"]["range"]
    across, down = (x - left) / (right - left), (top - y) / (top - bottom)
    return area["x"] + across * area["width"], area["y"] + down * area["height"]


def test_the_demo_shows_its_circles_and_answers_slider_hover_lasso_and_download(tab):
    tab.open("network")
    assert tab.text("headline").startswith("4 communities 1 component")
    circles = traces(tab, "points")
    assert sorted(len(circle["x"]) for circle in circles) == [35, 45, 55, 65]
    with tab.page.expect_download() as download:
        tab.page.get_by_label("Download a table").select_option("edges")
    edges = pd.read_csv(download.value.path())
    assert sum(len(lines["x"]) for lines in traces(tab, "links")) == 3 * len(edges)

    most = pd.concat([edges["source"], edges["target"]]).value_counts()
    assert traces(tab, "names")[0]["text"][0] == most.index[0]
    largest = max(circles, key=lambda circle: circle["marker"]["size"][-1])
    tab.page.mouse.move(*pixel_of(tab, largest["x"][-1], largest["y"][-1]))
    expect(tab.page.locator("#tooltip")).to_contain_text(f"degree{most.iloc[0]}")
    tab.page.get_by_role("button", name=most.index[0], exact=True).click()
    expect(tab.page.locator("#selection")).to_contain_text("1 node selected")
    tab.settled()
    assert len(traces(tab, "links")[-1]["x"]) == 3 * most.iloc[0]

    tab.page.get_by_role("button", name="Clear").click()
    tab.page.get_by_role("button", name="Select with a lasso").click()
    expect(tab.page.locator("#selection")).to_contain_text("Drag around")
    tab.settled()
    area = tab.plot_area()
    corners = [(0.01, 0.01), (0.99, 0.01), (0.99, 0.5), (0.01, 0.5)]
    path = [(area["x"] + x * area["width"], area["y"] + y * area["height"]) for x, y in corners]
    tab.page.mouse.move(*path[0])
    tab.page.mouse.down()
    for corner in path[1:]:
        tab.page.mouse.move(*corner, steps=3)
    tab.page.mouse.up()
    expect(tab.page.locator("#selection")).to_contain_text("nodes selected")
    middle = sum(tab.figure()["layout"]["yaxis"]["range"]) / 2
    above = sum(y > middle for circle in circles for y in circle["y"])
    assert abs(int(tab.text("selection").split()[0]) - above) <= 2

    tab.step("resolution", "End")
    assert int(tab.text("headline").split()[0]) > 10


def test_the_neighbour_slider_counts_components(tab):
    tab.open("network?data=moons&color=label")
    assert "2 components" in tab.text("headline")
    looks = [trace["marker"] for trace in traces(tab, "points")]
    assert len({look["color"] for look in looks}) == 2
    assert len({look["size"] for look in looks}) > 2
    assert tab.step("neighbors", "Home") == 1
    assert int(tab.text("headline").split()[2]) > 100


def test_a_large_graph_is_a_raster_and_its_names_stay_text(tab, tmp_path):
    graph = nx.relabel_nodes(nx.barabasi_albert_graph(2500, 2, 0), lambda node: f"<b>{node}</b>")
    nx.to_pandas_edgelist(graph).to_csv(tmp_path / "links.csv", index=False)
    tab.open("data")
    tab.upload(tmp_path / "links.csv")
    tab.go("Network")
    expect(tab.page.locator("#main-graph image")).to_have_count(2)
    hub = max(graph, key=graph.degree)
    expect(tab.page.locator("#main-graph .textpoint").first).to_have_text(hub)
    expect(tab.page.locator("#side-text tbody th").first).to_have_text(hub)


def test_a_long_name_is_shortened_in_the_ranking_and_does_not_vanish(tab, tmp_path):
    graph = nx.relabel_nodes(nx.wheel_graph(9), lambda node: f"{node} " + "long name " * 6)
    nx.to_pandas_edgelist(graph).to_csv(tmp_path / "links.csv", index=False)
    tab.open("network")
    tab.upload(tmp_path / "links.csv")
    tab.go("Network")
    cell = tab.page.locator("#side-text tbody th").first
    assert cell.evaluate("cell => cell.scrollWidth <= cell.clientWidth")

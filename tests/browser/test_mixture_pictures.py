import pytest

from tests.browser import pictures
from tests.engine.test_prototypes import planted


def traces(tab, name, graph="main-graph"):
    return [trace for trace in tab.figure(graph)["data"] if trace.get("name") == name]


def test_a_mixture_shows_ellipses_bic_and_new_rows(tab):
    k = int(tab.open("cluster?data=penguins&method=gmm")["k"])
    assert len(traces(tab, "outline")) == k
    bic = traces(tab, "BIC", "side-graph")[0]["y"]
    assert bic.index(min(bic)) + 1 == k

    tab.page.mouse.click(*pictures.screen_position(tab, 8, bic[7], "side-graph"))
    tab.settled(k=8)
    assert len(traces(tab, "outline")) == 8
    assert len({trace["marker"]["opacity"] for trace in traces(tab, "points")}) > 1

    tab.open("cluster?data=penguins&method=gmm&layer=samples&samples=250")
    assert sum(len(trace["x"]) for trace in traces(tab, "samples")) == 250


@pytest.fixture
def mixed(tab, tmp_path):
    """The address of the Cluster page on a table whose first column is marked up."""
    frame = planted(300, 6, 2, 3, blur=0.1)[0].replace({"tree0": {"ash": "<b>", "oak": "<i>"}})
    frame.to_csv(tmp_path / "mixed.csv", index=False)
    tab.open("data")
    tab.upload(tmp_path / "mixed.csv")
    return f"cluster?data={tab.address()['data']}"


def test_latent_classes_show_their_level_probabilities(tab, mixed):
    assert tab.open(f"{mixed}&method=latent_class&plot=levels&large=1")["k"] == "3"
    assert "tree0: <b>" in tab.page.locator("#side-graph").text_content()
    bars = traces(tab, "probability", "side-graph")
    assert [max(bar["x"]) > 0.8 for bar in bars] == [True] * 3


@pytest.mark.parametrize("method", ["kprototypes", "kmodes"])
def test_the_elbow_sets_k_and_the_prototypes_name_their_levels(tab, mixed, method):
    assert tab.open(f"{mixed}&method={method}")["k"] == "3"
    tab.page.mouse.click(*pictures.screen_position(tab, 6, 300, "side-graph"))
    tab.settled(k=6)
    tab.open(f"{mixed}&method={method}&k=3&plot=prototypes")
    assert "elm" in tab.page.locator("#side-graph .tracecells").text_content()

import pytest

from tests.browser import pictures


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


def test_latent_classes_show_their_level_probabilities(tab):
    tab.open("cluster?data=penguins&method=latent_class&k=3&plot=levels&large=1")
    names = tab.figure("side-graph")["layout"]["yaxis"]["ticktext"]
    bars = traces(tab, "probability", "side-graph")
    assert len(bars) == 3
    assert max(bar["x"][names.index("island: Biscoe")] for bar in bars) > 0.85


@pytest.mark.parametrize("method", ["kprototypes", "kmodes"])
def test_the_elbow_sets_k_and_the_prototypes_name_their_levels(tab, method):
    tab.open(f"cluster?data=penguins&method={method}")
    tab.page.mouse.click(*pictures.screen_position(tab, 6, 300, "side-graph"))
    tab.settled(k=6)
    tab.open(f"cluster?data=penguins&method={method}&k=3&plot=prototypes")
    assert "Biscoe" in tab.page.locator("#side-graph .tracecells").text_content()

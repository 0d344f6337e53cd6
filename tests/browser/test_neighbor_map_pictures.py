import pytest


def test_the_kl_curve_follows_the_folded_settings(tab):
    tab.open("map?data=penguins&method=tsne&plot=kl")
    usual = tab.figure("side-graph")
    assert usual["data"][0]["x"][-1] == 500
    assert [shape["x1"] for shape in usual["layout"]["shapes"]] == [125]

    tab.page.get_by_text("More settings").click()
    tab.type("exaggeration", 1)
    tab.settled(exaggeration=1)
    tab.page.locator("#side-graph").get_by_text("exaggerated").wait_for(state="detached")
    plain = tab.figure("side-graph")["data"][0]["y"]
    assert plain[0] == pytest.approx(usual["data"][0]["y"][0], abs=0.01)
    assert plain[5] < usual["data"][0]["y"][5]

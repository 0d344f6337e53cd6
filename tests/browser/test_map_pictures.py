def trace(tab, name, graph="side-graph"):
    return next(each for each in tab.figure(graph)["data"] if each.get("name") == name)


def test_pca_shows_its_scree_plot_loadings_and_biplot(tab):
    tab.open("map?data=penguins&method=pca")
    assert trace(tab, "share")["y"][0] == trace(tab, "cumulative")["y"][0] > 0.3
    assert "body_mass_g" in trace(tab, "labels", "main-graph")["text"]
    tab.open("map?data=penguins&method=pca&plot=loadings&dimensions=3&y=3")
    assert "body_mass_g" in trace(tab, "PC3")["hovertext"]


def test_the_auto_encoder_shows_a_falling_loss_beside_pca(tab):
    tab.open("map?data=penguins&method=autoencoder")
    losses = trace(tab, "loss")["y"]
    assert losses[-1] < tab.figure("side-graph")["layout"]["shapes"][0]["y0"] < losses[0]
    assert "Reconstruction error" in tab.text("scores")

"""Distance matrices and graphs."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist, squareform
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

import clusterdeck as cd
from clusterdeck.engine.kinds import coordinates, graph, matrix
from tests.engine.loading import from_file, loaded, refused, said

NAMES = list("ABCDEF")
POINTS = np.random.default_rng(0).normal(size=(6, 2))
APART = squareform(pdist(POINTS)).round(4)
NAMED = pd.DataFrame(APART, NAMES, NAMES)
BELOW = np.tri(6, dtype=bool)


def distances(data):
    return data.take("features").distances


def ragged(first):
    return "\n".join(
        ",".join(map(str, row[: at + 1 - first])) for at, row in enumerate(APART)
    ).strip()


@pytest.mark.parametrize(
    "text",
    [
        NAMED.to_csv(),
        NAMED.to_csv(index_label="town", sep=";", decimal=","),
        NAMED.to_csv(index=False),
        NAMED.to_csv(index=False, header=False),
        NAMED.to_csv(header=False),
        NAMED[NAMES[::-1]].to_csv(),
        NAMED.where(BELOW).to_csv(),
        NAMED.where(~BELOW).to_csv(),
        NAMED.where(BELOW, 0).to_csv(),
        NAMED.where(NAMED > 0).to_csv(na_rep="-"),
        NAMED.where(~BELOW.T).iloc[1:, :-1].to_csv(),
        NAMED.where(~BELOW).iloc[:-1, 1:].to_csv(),
        NAMED.rename(index={"B": "Bee"}).to_csv(),
        pd.DataFrame(APART).to_csv(),
        ragged(0),
    ],
)
def test_a_matrix_as_people_save_it(text):
    for kind in (None, "distances"):
        data = loaded(text, kind=kind)
        assert (data.kind, len(data), len(data.frame)) == ("distances", 6, 6)
        np.testing.assert_array_equal(distances(data), APART)


def test_frames_arrays_and_pairs():
    np.testing.assert_array_equal(distances(loaded(NAMED)), APART)
    np.testing.assert_array_equal(distances(loaded(APART, kind="distances")), APART)
    np.testing.assert_array_equal(distances(loaded(ragged(1), kind="distances")), APART)
    pairs = NAMED.where(~BELOW).stack().dropna().rename_axis(["a", "b"]).reset_index(name="km")
    np.testing.assert_array_equal(distances(loaded(pairs, kind="distances")), APART)
    np.testing.assert_array_equal(distances(loaded(squareform(APART), kind="distances")), APART)
    assert loaded(APART).kind == "table"


@pytest.mark.parametrize("rows", [2, 40, 600])
def test_classical_scaling_finds_points_that_exist(rows):
    points = np.random.default_rng(rows).normal(size=(rows, 3)) * 1e-9
    features = loaded(squareform(pdist(points)), kind="distances").take("features")
    np.testing.assert_allclose(pdist(features.values), pdist(points), rtol=1e-5)
    assert "classical scaling" in features.notices[0]


def test_a_matrix_is_clustered_on_its_own_distances():
    condensed = pdist(np.random.default_rng(1).normal(size=(60, 40)), "chebyshev")
    result = cd.load(squareform(condensed), kind="distances").run(
        "hierarchical", k=5, linkage="average"
    )
    expected = fcluster(linkage(condensed, "average"), 5, "maxclust")
    assert adjusted_rand_score(result.labels, expected) == 1


def test_similarities_become_distances_by_a_stated_rule():
    correlations = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 6)), None, NAMES).corr()
    data = loaded(correlations)
    np.testing.assert_allclose(distances(data) ** 2, 2 * (1 - correlations), atol=1e-12)
    assert "similarities" in said(data)
    linked = pd.DataFrame(np.roll(np.eye(6), 1, 0) + np.roll(np.eye(6), -1, 0), NAMES, NAMES)
    assert distances(loaded(linked, kind="distances"))[0].tolist() == [0, 0, 1, 1, 1, 0]
    assert distances(loaded(linked))[0].tolist() == [0, 1, 2, 3, 2, 1]
    twins = squareform(pdist(POINTS[[0, 0, 0, 1, 1, 2]]))
    np.testing.assert_array_equal(distances(loaded(twins, kind="distances")), twins)


def test_flaws_of_a_matrix_are_mended_or_named():
    flawed = APART + 0.01 * np.eye(6)
    flawed[0, 1] += 1
    data = loaded(flawed, kind="distances")
    assert distances(data)[1, :2] == pytest.approx([APART[0, 1] + 0.5, 0])
    assert "differ for 1 pair" in said(data)
    assert "diagonal" in said(data)
    with refused(matrix.PAIR_MISSING, "'A' and 'B'"):
        loaded(NAMED.where(APART[0, 1] != NAMED))
    with refused(matrix.NEGATIVE_DISTANCE):
        loaded(-NAMED, larger_is="farther")
    with refused(matrix.NOT_SQUARE):
        loaded(APART[:, :4], kind="distances")
    with refused(matrix.OUT_OF_RANGE):
        loaded(NAMED * 1e200)
    assert not loaded(np.zeros((3, 3)), kind="distances").take("features").values.any()


LINK = st.tuples(st.integers(0, 11), st.integers(0, 11), st.integers(0, 3))


@given(st.lists(LINK, max_size=25))
def test_links_and_paths_equal_brute_force(rows):
    rows = [(0, 1, 1), *rows]
    data = loaded(pd.DataFrame(rows, columns=["from", "to", "weight"]), kind="graph")
    nodes = sorted({node for row in rows for node in row[:2]})
    weights = np.zeros((len(nodes), len(nodes)))
    for source, target, weight in rows:
        weights[nodes.index(source), nodes.index(target)] += weight * (source != target)
    weights = np.maximum(weights, weights.T)
    features = data.take("features")
    found = np.zeros_like(weights)
    np.add.at(found, (features.edges.sources, features.edges.targets), features.edges.weights)
    assert data.frame["node"].tolist() == nodes
    np.testing.assert_array_equal(found + found.T, weights)
    with np.errstate(divide="ignore"):
        paths = np.where(np.eye(len(nodes)), 0, 1 / weights)
    for via in range(len(nodes)):
        paths = np.minimum(paths, paths[:, via, None] + paths[via])
    paths[np.isinf(paths)] = 2 * paths[np.isfinite(paths)].max()
    np.testing.assert_allclose(features.distances, paths)
    assert np.isfinite(features.values).all()


def test_links_between_two_sides_are_a_graph_and_translations_are_not():
    assert from_file("source,target\nann,w\nann,x\nbob,x\nbob,y\ncy,z\n").kind == "graph"
    assert from_file("source,target\none,un\ntwo,deux\nsix,six!\nten,dix\n").kind == "table"


def test_an_edge_list_is_inferred_and_its_oddities_are_counted():
    data = from_file("Source,Target\n007,7\n7,007\n7,NA\n7,NA\nx,x\ny,\n")
    assert (data.kind, data.frame["node"].tolist()) == ("graph", ["007", "7", "NA", "x", "y"])
    for words in (
        "1 link given in both",
        "1 link that repeat",
        "to itself",
        "no Target",
        "3 separate",
    ):
        assert words in said(data)
    assert len(from_file("source, target\nAnn, Bob\nBob, Cy\nann, Cy\n")) == 3
    assert len(loaded(np.array([[0, 1, 1], [1, 0, 0], [1, 0, 0]]), kind="graph")) == 3
    assert len(loaded(",a,b\n0,5,6\n1,6,7\n2,7,5\n3,7,8\n", kind="graph")) == 4
    roads = from_file("from,to,km\na,b,2\nb,c,5\na,c,9\nb,a,3\n")
    assert distances(roads)[0].tolist() == [0, 2, 7]
    assert len(loaded("# a comment\n1 2\n2 3\n1 4\n", kind="graph")) == 4
    with refused(graph.NO_LINKS):
        from_file("source,target\na,a\n", kind="graph")


def communities(nodes, inside, seed=0):
    random = np.random.default_rng(seed)
    sources = random.integers(0, nodes, 8 * nodes)
    targets = random.integers(0, nodes, 8 * nodes)
    targets = np.where(random.random(8 * nodes) < inside, targets // 4 * 4 + sources % 4, targets)
    return pd.DataFrame({"source": sources, "target": targets})


@pytest.mark.parametrize("nodes", [200, 4000])
def test_coordinates_show_planted_communities_and_no_others(nodes):
    def agreement(inside):
        data = loaded(communities(nodes, inside))
        labels = KMeans(4, n_init=3, random_state=0).fit_predict(data.take("features").values)
        return adjusted_rand_score(labels, data.frame["node"] % 4)

    assert agreement(0.75) > 0.95
    assert agreement(0) < 0.05


def test_dangling_chains_do_not_hide_the_communities():
    starts = np.arange(0, 600, 20)
    chains = np.column_stack([starts, 600 + np.arange(len(starts) * 4).reshape(-1, 4)])
    tails = pd.DataFrame({"source": chains[:, :-1].ravel(), "target": chains[:, 1:].ravel()})
    data = loaded(pd.concat([communities(600, 0.8), tails], ignore_index=True))
    labels = KMeans(4, n_init=3, random_state=0).fit_predict(data.take("features").values[:600])
    assert adjusted_rand_score(labels, np.arange(600) % 4) > 0.9


def test_separate_parts_lie_apart_and_do_not_hide_what_is_inside_one():
    crumbs = pd.DataFrame({"source": range(1000, 1080, 2), "target": range(1001, 1080, 2)})
    data = loaded(pd.concat([communities(600, 0.8), crumbs], ignore_index=True))
    points = data.take("features").values
    labels = KMeans(4, n_init=3, random_state=0).fit_predict(points[:600])
    assert adjusted_rand_score(labels, np.arange(600) % 4) > 0.95
    assert np.abs(points[:600] @ points[600:].T).max() < 1e-3


@pytest.mark.parametrize("shape", ["ring", "star", "clique", "pairs"])
def test_large_and_small_graphs_get_the_same_modes(shape):
    nodes = np.arange(520)
    sources, targets = {
        "ring": (nodes, np.roll(nodes, 1)),
        "star": (nodes[1:] * 0, nodes[1:]),
        "clique": np.triu_indices(520, 1),
        "pairs": (nodes[::2], nodes[1::2]),
    }[shape]
    links = sparse.csr_array((np.ones(len(sources)), (sources, targets)), shape=(520, 520))
    parts = nodes // 2 if shape == "pairs" else nodes * 0
    points = coordinates.walk_coordinates(links + links.T, parts)
    np.testing.assert_allclose(np.linalg.norm(points, axis=1), 1)
    if shape == "ring":
        steps = np.linalg.norm(points - np.roll(points, 1, axis=0), axis=1)
        assert steps.max() < 1.2 * steps.min() < 0.1 * np.linalg.norm(points[0] - points[260])

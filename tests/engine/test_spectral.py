from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import eigh
from scipy.sparse import csr_array, diags_array
from scipy.sparse.csgraph import laplacian
from scipy.sparse.linalg import eigsh
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans, SpectralClustering
from sklearn.datasets import make_blobs, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import kneighbors_graph

import clusterdeck as cd
from clusterdeck.engine.clusters import kmeans, spectral
from clusterdeck.engine.clusters.cuts.links import sorted_similarity
from clusterdeck.engine.clusters.spectral import METHOD
from clusterdeck.engine.contract.inputs import Edges
from clusterdeck.engine.contract.params import NOT_OFFERED
from clusterdeck.engine.distances.ruler import ruler
from clusterdeck.engine.graphs import similarity
from clusterdeck.engine.graphs.eigen import lowest_eigenpairs
from clusterdeck.engine.graphs.regrouping import laplacian_of, regrouped
from clusterdeck.engine.running import parallel
from clusterdeck.engine.running.jobs import Job
from tests.builders import features
from tests.engine.planted import blobs, same_partition

LAPLACIANS = ("random_walk", "symmetric", "unnormalized")
MOONS, SIDES = make_moons(500, noise=0.05, random_state=0)


def run(rows, **settings):
    return METHOD.run(Job(), features(rows), **settings)


def resolved(data, **settings):
    job = Job()
    return job, data, METHOD.resolve(METHOD.context(job, data, settings))


def network(pairs, nodes):
    """Its coordinates say nothing, so only the links can give the clusters."""
    sources, targets = np.transpose(pairs)
    return replace(features(np.zeros(nodes)), edges=Edges(sources, targets, np.ones(len(pairs))))


def clique(nodes):
    return [(a, b) for a in nodes for b in nodes if a < b]


@pytest.mark.parametrize("kind", LAPLACIANS)
@pytest.mark.parametrize("graph", ["knn", "epsilon", "full"])
def test_separates_the_moons_where_k_means_does_not(graph, kind):
    assert same_partition(run(MOONS, k=2, graph=graph, laplacian=kind).labels, SIDES)
    assert adjusted_rand_score(SIDES, kmeans.METHOD.run(Job(), features(MOONS), k=2).labels) < 0.4


@pytest.mark.parametrize(
    ("name", "least"), [("chainlink", 1), ("jain", 1), ("aggregation", 0.98), ("r15", 0.98)]
)
def test_defaults_find_labelled_shapes(shared, name, least):
    data = cd.load(shared / f"shapes/{name}.csv")
    assert data.run("spectral").scores["adjusted_rand"] >= least
    if name == "chainlink":
        assert data.run("kmeans", k=2).scores["adjusted_rand"] < 0.3


@pytest.mark.parametrize(
    ("rows", "classes"),
    [
        (MOONS, SIDES),
        make_moons(12_000, noise=0.1, random_state=0),
        make_circles(600, noise=0.04, factor=0.5, random_state=0),
        make_blobs(1500, 10, centers=6, cluster_std=3, random_state=1),
    ],
)
def test_the_eigengap_gives_the_true_k(rows, classes):
    result = run(rows)
    assert len(result.sizes) == classes.max() + 1
    assert adjusted_rand_score(classes, result.labels) > 0.97


@given(st.integers(0, 10**6), st.sampled_from(LAPLACIANS), st.sampled_from(["epsilon", "full"]))
def test_eigenvalues_are_those_of_the_graph_on_all_rows_equal_ones_too(seed, kind, graph):
    rows = np.random.default_rng(seed).integers(0, 6, (60, 2)).astype(float)
    distances = cdist(rows, rows)
    links = (distances <= 2) * 1.0 if graph == "epsilon" else np.exp(-(distances**2) / 8)
    np.fill_diagonal(links, 0)
    expected = np.linalg.eigvalsh(laplacian(links, normed=kind != "unnormalized"))
    length = {"epsilon" if graph == "epsilon" else "sigma": 2}
    found = spectral.eigenvalues(*resolved(features(rows), k=2, laplacian=kind, **length))
    # Equal rows add eigenvalues of their own, for vectors that tell them apart.
    assert np.abs(found[:, None] - expected).min(axis=1) == pytest.approx(0, abs=1e-9)
    assert found[:2] == pytest.approx(expected[:2], abs=1e-9)


@pytest.mark.parametrize("kind", LAPLACIANS)
def test_labels_are_those_of_the_textbook_algorithms(kind):
    rows = make_blobs(300, centers=4, cluster_std=2.5, random_state=3)[0]
    links = np.exp(-cdist(rows, rows, "sqeuclidean") / 8) - np.eye(300)
    masses = np.diag(links.sum(axis=1)) if kind == "random_walk" else None
    points = eigh(laplacian(links, normed=kind == "symmetric"), masses)[1][:, :4]
    if kind == "symmetric":
        points /= np.linalg.norm(points, axis=1, keepdims=True)
    labels = run(rows, k=4, sigma=2, laplacian=kind).labels
    assert same_partition(labels, KMeans(4, n_init=50, random_state=0).fit_predict(points))
    if kind == "random_walk":
        peer = SpectralClustering(4, gamma=1 / 8, n_init=50, random_state=0)
        assert same_partition(labels, peer.fit_predict(rows))


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
def test_neighbours_are_scikit_learns(metric):
    rows, job = np.random.default_rng(0).normal(size=(200, 4)), Job()
    graph = similarity.neighbor_graph(job, ruler(job, features(rows), metric), 7, True)
    expected = kneighbors_graph(rows[graph.nodes.rows], 7, metric=metric).toarray()
    assert np.array_equal(graph.matrix().toarray() > 0, expected + expected.T > 0)


def some_links(name, nodes):
    random = np.random.default_rng(0)
    if name == "hubs":
        ends = np.arange(1, nodes), np.arange(nodes - 1) // (nodes // 5)
        links = csr_array((random.uniform(0.5, 1, nodes - 1), ends), (nodes, nodes))
    elif name == "path":
        links = diags_array(np.ones(nodes - 1), offsets=1)
    else:
        links = csr_array(kneighbors_graph(random.random((nodes, name)), 8))
    return (links + links.T).tocsr()


@pytest.mark.parametrize("normalized", [True, False])
@pytest.mark.parametrize(
    ("name", "nodes", "within"),
    [
        (2, 1500, 1e-6),
        (8, 1000, 1e-6),
        ("path", 1500, 1e-5),
        ("hubs", 600, 1e-3),
        (2, 15_000, 0.02),
    ],
)
def test_eigenpairs_against_arpack(name, nodes, within, normalized):
    links = some_links(name, nodes)
    masses = links.sum(axis=1) if normalized else np.ones(nodes)
    found = lowest_eigenpairs(Job(), links, masses, 8)
    # From some random starts, ARPACK fails on the many equal eigenvalues of hubs.
    pencil = laplacian(links).tocsc(), 8, diags_array(masses).tocsc()
    values, vectors = eigsh(*pencil, sigma=-1e-4, ncv=40, rng=0)
    assert found.values == pytest.approx(np.sort(values), rel=within, abs=1e-10)
    shares = (found.vectors.T * masses) @ vectors[:, np.argsort(values)[:4]]
    assert np.square(shares).sum(axis=0) == pytest.approx(1, abs=within / 10)
    assert not (found.exact and nodes == 15_000)


@pytest.mark.parametrize("graph", ["knn", "epsilon", "full"])
def test_pieces_are_joined_when_too_many_and_split_when_too_few(graph):
    centers = [(0, 0), (30, 0), (200, 0), (240, 0)]
    rows, groups = make_blobs(200, centers=centers, random_state=0)
    length = {"knn": {}, "epsilon": {"epsilon": 2.5}, "full": {"sigma": 1}}[graph]
    assert same_partition(run(rows, **length).labels, groups)
    fewer = run(rows, k=2, **length)
    assert same_partition(fewer.labels, groups // 2)
    assert "4 unlinked pieces" in fewer.notices[0]
    assert same_partition(run(rows, k=3, **length).labels, np.maximum(groups, 1))
    for kind in LAPLACIANS:
        labels = run(rows, k=7, laplacian=kind, **length).labels
        assert ((pd.crosstab(labels, groups) > 0).sum(axis=1) == 1).all()
        assert labels.max() == 6


def test_isolated_rows_take_no_cluster_from_the_rest():
    rows = np.vstack([MOONS, [(-9, 0), (9, 0)]])
    result = run(rows, epsilon=0.25)
    assert same_partition(result.labels, [*SIDES, 0, 1])
    assert "2 rows had no link" in result.notices[0]
    assert run(rows, epsilon=0.25, k=4).sizes.tolist() == [250, 250, 1, 1]


def test_a_graph_without_links_still_gives_k_clusters():
    rows, groups = blobs(90, 2, 3)
    assert same_partition(run(rows, epsilon=1e-9, k=3).labels, groups)


def test_a_networks_own_links_are_the_default():
    pairs = [*clique(range(12)), *clique(range(12, 24)), (0, 12), *clique(range(24, 30))]
    result = METHOD.run(Job(), network(pairs, 31))
    assert same_partition(result.labels[:30], np.repeat([0, 1, 2], [12, 12, 6]))
    assert result.labels[30] == -1
    with pytest.raises(cd.InputError) as caught:
        run(MOONS, graph="given")
    assert caught.value.problem is NOT_OFFERED


def test_a_distance_matrix_is_used_as_it_is():
    data = replace(features(np.zeros((500, 2))), distances=cdist(MOONS, MOONS))
    assert same_partition(METHOD.run(Job(), data).labels, SIDES)


def test_landmarks_agree_with_the_exact_full_graph_and_say_so(monkeypatch):
    rows = make_blobs(1200, centers=[(0, 0), (6, 0), (0, 6)], random_state=0)[0]
    exact = run(rows, k=3, sigma=1)
    monkeypatch.setattr(similarity, "FULL_NODES", 400)
    rough = run(rows, k=3, sigma=1)
    assert adjusted_rand_score(exact.labels, rough.labels) > 0.97
    assert not exact.notices
    assert "400 landmarks" in rough.notices[0]


def test_too_many_links_are_capped_aloud_or_refused(monkeypatch):
    monkeypatch.setattr(similarity, "_MOST_EPSILON_LINKS", 20_000)
    monkeypatch.setattr(similarity, "_MOST_NEIGHBOR_LINKS", 20_000)
    assert "nearest 40 only" in run(MOONS, epsilon=1).notices[0]
    with pytest.raises(cd.InputError) as caught:
        run(MOONS, neighbors=41)
    assert caught.value.problem is similarity.TOO_MANY_LINKS


def test_a_wide_epsilon_on_many_rows_is_spanned_by_landmarks(monkeypatch):
    rows, sides = make_moons(1500, noise=0.05, random_state=0)
    exact = run(rows, k=2, epsilon=0.9).labels
    monkeypatch.setattr(similarity, "_MOST_EPSILON_LINKS", 40_000)
    assert same_partition(run(rows, k=2, epsilon=0.2).labels, sides)
    monkeypatch.setattr(similarity, "_EPSILON_LANDMARKS", (300,))
    rough = run(rows, k=2, epsilon=0.9)
    assert "300 landmarks" in rough.notices[0]
    assert adjusted_rand_score(exact, rough.labels) > 0.7 > adjusted_rand_score(exact, sides)


def test_equal_rows_share_a_label_and_a_shortfall_is_explained():
    labels = run(np.repeat(MOONS, 3, axis=0), k=5).labels.reshape(-1, 3)
    assert (labels == labels[:, :1]).all()
    assert "3 distinct rows" in run([(0, 0), (5, 5), (9, 0)] * 4, k=5).notices[0]


def test_the_cut_and_the_sorted_matrix_of_two_linked_cliques():
    data = network([*clique(range(0, 8, 2)), *clique(range(1, 8, 2)), (0, 1)], 8)
    setting = resolved(data, k=2)
    assert METHOD.scores["normalized_cut"].compute(*setting) == pytest.approx(2 / 13)
    matrix = sorted_similarity(spectral.graph_of(*setting), METHOD.solve(*setting).labels, 2)
    assert (matrix.cells * 16).tolist() == [[12, 1], [1, 12]]
    assert matrix.ends.tolist() == [1, 2]


def test_result_ignores_the_cores(monkeypatch):
    rows = np.random.default_rng(0).random((12_000, 2))
    expected = run(rows, k=9).labels
    monkeypatch.setattr(parallel, "CORES", 1)
    assert (run(rows, k=9).labels == expected).all()


@pytest.mark.parametrize("count", [1, 7, 60])
def test_regrouped_links_and_their_laplacian_equal_the_matrix_products(count):
    random = np.random.default_rng(count)
    half = random.random((60, 60)) * (random.random((60, 60)) < 0.1)
    groups, masses = random.permutation(60) % count, random.uniform(1, 9, count)
    members = np.eye(count)[groups]
    wanted = members.T @ (half + half.T) @ members * (1 - np.eye(count))
    joined = regrouped(csr_array(half + half.T), groups)
    assert np.allclose(joined.toarray(), wanted)
    assert joined.nnz == np.count_nonzero(wanted)
    scaled = laplacian(wanted) / np.sqrt(np.outer(masses, masses))
    assert np.allclose(laplacian_of(joined, masses).toarray(), scaled)

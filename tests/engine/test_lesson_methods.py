"""The courses of the lessons on other methods than k-means, against the product and libraries."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.cluster.hierarchy import linkage
from scipy.linalg import eigh
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans, SpectralClustering
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import kneighbors_graph

from clusterdeck.engine.clusters import dbscan, gmm, hierarchical, meanshift, spectral
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.lessons.climbing import climbing, pulls
from clusterdeck.engine.lessons.expectation import fitting, guessed_middles
from clusterdeck.engine.lessons.growth import growth
from clusterdeck.engine.lessons.laplacian import TOO_MANY_PARTS, cutting
from clusterdeck.engine.lessons.merges import LINKAGES, merging
from clusterdeck.engine.lessons.shapes import generate
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.running.cache import content_key
from clusterdeck.engine.running.jobs import Job

# On a coarse grid, so that points repeat, line up and lie exactly on each other's rims.
DRAWINGS = st.lists(
    st.tuples(st.integers(0, 9), st.integers(0, 3)), min_size=3, max_size=40
).filter(lambda points: len(set(points)) >= 3)
quick = settings(max_examples=25, deadline=None, derandomize=True)


def features(values):
    return Features.of(content_key(values), values)


def shape(name, size, noise):
    return features(generate(name, size, noise, 0)[0])


def drawing(cells):
    return features((np.array(cells) * 0.3 + 1.1).round(3))


def same(labels, others):
    return adjusted_rand_score(labels, others) == 1


@pytest.mark.parametrize("name", LINKAGES)
@pytest.mark.parametrize("size", [24, 120])
def test_merges_are_scipys_and_the_drawn_lines_measure_them(name, size):
    points = shape("bridge", size, 0.35)
    course, heights = merging(Job(), points, name), linkage(points.values, name)[:, 2]
    assert len(course.steps) == min(size - 1, 25)
    for merge in course.steps:
        assert merge.height == pytest.approx(heights[merge.number - 1], rel=1e-5)
        assert merge.distances[name] == pytest.approx(merge.height, rel=1e-5)
        drawn = np.linalg.norm(merge.lines[:, 0] - merge.lines[:, 1], axis=1)
        if name == "ward":
            drawn *= np.sqrt(
                2 * len(merge.one) * len(merge.other) / len([*merge.one, *merge.other])
            )
        assert drawn.mean() == pytest.approx(merge.height, rel=0.1 if len(drawn) == 150 else 1e-5)
        before, after = course.groups(merge.number - 1), course.groups(merge.number)
        assert set(np.flatnonzero(before != after)) == set(merge.other)
    for k in 2, 5:
        theirs = AgglomerativeClustering(k, linkage=name).fit_predict(points.values)
        product = hierarchical.METHOD.run(Job(), points, k=k, linkage=name).labels
        assert same(course.groups(size - k), theirs)
        assert same(course.groups(size - k), product)


@quick
@given(DRAWINGS, st.sampled_from(LINKAGES))
def test_on_any_drawing_a_merge_is_as_high_as_its_linkage_measures(cells, name):
    for merge in merging(Job(), drawing(cells), name).steps:
        assert merge.distances[name] == pytest.approx(merge.height, abs=1e-5)


def test_growth_ends_as_the_product_and_scikit_learn_do():
    points = shape("strays", 180, 0.35)
    course, theirs = growth(Job(), points, 0.6, 5), DBSCAN(0.6, min_samples=5).fit(points.values)
    product = dbscan.METHOD.run(Job(), points, epsilon=0.6, min_samples=5)
    assert np.array_equal(course.labels, product.labels)
    assert same(course.labels, theirs.labels_)
    assert np.array_equal(np.flatnonzero(course.core), theirs.core_sample_indices_)
    # A wave is a number of hops from the seed, where only core points lead on.
    reach = (cdist(points.values, points.values) <= 0.6) & course.core[:, None]
    hops = shortest_path(reach, unweighted=True, indices=course.seeds).min(axis=0)
    for spurt in course.spurts:
        assert set(hops[spurt.joined]) - {0} == set(spurt.waves)


@quick
@given(DRAWINGS, st.sampled_from([0.3, 0.6, 0.9]), st.integers(1, 8))
def test_on_any_drawing_clusters_grow_only_through_the_balls_shown(cells, epsilon, least):
    course = growth(Job(), drawing(cells), epsilon, least)
    exact = cdist(cells, cells, "sqeuclidean") <= round(epsilon / 0.3) ** 2
    assert np.array_equal(course.within, exact)
    assert np.array_equal(course.core, exact.sum(axis=1) >= least)
    members = np.zeros(len(cells), bool)
    for spurt in course.spurts:
        assert course.core[spurt.searched].all()
        assert exact[spurt.searched].any(axis=0)[spurt.joined].all()
        members |= spurt.joined
    assert np.array_equal(members, exact[course.core].any(axis=0))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("covariance", ["full", "tied", "diag", "spherical"])
def test_every_round_of_em_is_scikit_learns(covariance):
    points, middles = shape("tilted", 150, 0.35), np.array([(2.0, 3), (7, 4), (8, 7)])
    course = fitting(Job(), points, middles, covariance)
    precision = 1 / (0.45**2 * points.values.var(axis=0).mean())
    round_ones = {"full": [np.eye(2)] * 3, "tied": np.eye(2), "diag": np.ones((3, 2))}
    start = {"means_init": middles, "weights_init": np.ones(3) / 3, "tol": 0, "reg_covar": 0}
    start["precisions_init"] = precision * np.array(round_ones.get(covariance, np.ones(3)))
    assert (np.diff(course.likelihoods) > 0).all()
    for now in course.shown[1:]:
        theirs = GaussianMixture(3, covariance_type=covariance, max_iter=now.number, **start)
        theirs.fit(points.values)
        assert np.allclose(now.means, theirs.means_, atol=1e-4)
        assert np.allclose(now.shares.T, theirs.predict_proba(points.values), atol=1e-3)
        assert course.likelihoods[now.number] == pytest.approx(150 * theirs.score(points.values))
    product = gmm.METHOD.run(Job(), points, k=3, covariance=covariance)
    assert course.likelihoods[-1] == pytest.approx(course.best, abs=0.01)
    assert same(course.shown[-1].shares.argmax(axis=0), product.labels)


@quick
@given(DRAWINGS, st.integers(2, 8), st.sampled_from(["full", "tied", "diag", "spherical"]))
def test_on_any_drawing_em_stays_finite(cells, k, covariance):
    points = drawing(cells)
    middles = guessed_middles(Job(), points, k, 1, np.array([(11.0, 8.5)]))
    assert len(middles) == min(k, len(set(cells)))
    course = fitting(Job(), points, middles, covariance)
    assert np.isfinite([*course.likelihoods, course.best]).all()
    assert course.shown[-1].number == len(course.likelihoods) - 1
    for now in course.shown:
        assert np.isfinite(now.rings).all()
        assert np.allclose(now.shares.sum(axis=0), 1)


@pytest.mark.parametrize("bandwidth", [0.3, 0.8, 2.5])
def test_climbers_move_to_weighted_means_and_end_on_the_products_peaks(bandwidth):
    points = shape("blobs", 150, 0.4)
    course, places = climbing(Job(), points, bandwidth), points.values
    for move in range(course.moves[-1] + 1):
        weights = np.exp(-cdist(places, points.values, "sqeuclidean") / (2 * bandwidth**2))
        if move in course.moves:
            assert np.allclose(course.trails[:, course.moves.index(move)], places, atol=0.005)
        assert np.allclose(pulls(points.values, places[0], bandwidth), weights[0])
        places = weights @ points.values / weights.sum(axis=1, keepdims=True)
    product = meanshift.METHOD.run(Job(), points, bandwidth=bandwidth)
    assert np.array_equal(course.clustering.labels, product.labels)
    assert np.allclose(course.trails[:, -1], product.centers[product.labels], atol=0.02)


def weights_of(course, count):
    weights = np.zeros((count, count))
    weights[*course.links.T] = course.weights
    return weights + weights.T


@pytest.mark.filterwarnings("ignore:Graph is not fully connected")
@pytest.mark.parametrize(
    ("name", "noise", "k", "neighbors", "pieces"),
    [("moons", 0.35, 2, 10, 1), ("moons", 0.1, 2, 6, 2), ("blobs", 0.45, 3, 10, 1)],
)
def test_the_spectral_stages_are_the_textbooks(name, noise, k, neighbors, pieces):
    points = shape(name, 120, noise)
    course = cutting(Job(), points, k, neighbors)
    weights, near = weights_of(course, 120), kneighbors_graph(points.values, neighbors).toarray()
    assert course.pieces == pieces
    assert np.array_equal(weights > 0, near + near.T > 0)
    degrees = np.diag(weights.sum(axis=1))
    assert np.allclose(course.values, eigh(degrees - weights, degrees)[0][:10])
    shown = np.eye(120)
    shown[course.nodes[course.sources], course.nodes[course.targets]] = -course.shares
    assert np.allclose(shown @ course.vectors, course.vectors * course.values)
    assert np.allclose(course.vectors[:, 0], 1)
    there = KMeans(k, n_init=10, random_state=0).fit_predict(course.vectors[:, 1:k])
    theirs = SpectralClustering(k, affinity="precomputed", random_state=0).fit_predict(weights)
    product = spectral.METHOD.run(Job(), points, k=k, neighbors=neighbors).labels
    assert all(same(course.labels, labels) for labels in (there, theirs, product))


@quick
@given(DRAWINGS, st.integers(2, 8), st.integers(2, 12))
def test_on_any_drawing_the_eigenvectors_are_the_laplacians(cells, k, neighbors):
    if len(set(cells)) <= k:
        with pytest.raises(InputError) as refused:
            cutting(Job(), drawing(cells), k, neighbors)
        assert refused.value.problem is TOO_MANY_PARTS
        return
    course = cutting(Job(), drawing(cells), k, neighbors)
    table, vectors = np.eye(len(course.nodes)), course.vectors[course.nodes]
    table[course.sources, course.targets] = -course.shares
    assert np.allclose(table @ vectors, vectors * course.values, atol=1e-6)
    assert len(set(course.labels)) == k < vectors.shape[1]

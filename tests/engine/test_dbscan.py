import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN
from sklearn.datasets import load_iris, make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale

from clusterdeck.engine.clusters import dbscan
from clusterdeck.engine.clusters.density.scan import TOO_MANY_NEIGHBORS
from clusterdeck.engine.distances.ruler import Ruler, ruler
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.running.jobs import Job
from tests import builders
from tests.engine.measured import ORACLE_METRICS, between_distances, measured
from tests.engine.test_neighbors import tables


def run(rows, **given):
    return dbscan.METHOD.run(Job(), builders.features(rows), **given)


def assert_agrees(found, oracle, distances):
    labels, core = found.labels, np.isin(np.arange(len(distances)), oracle.core_sample_indices_)
    border = ~core & (oracle.labels_ >= 0)
    expected = np.select([core, border], ["core", "border"], "noise")
    assert list(found.row_values["row_type"]) == list(expected)
    assert np.array_equal(labels < 0, oracle.labels_ < 0)
    assert adjusted_rand_score(labels[core], oracle.labels_[core]) == 1
    close = distances[border][:, core] <= oracle.eps
    assert (close & (labels[border, None] == labels[core])).any(axis=1).all()
    assert np.array_equal(labels, labels[distances.argmin(axis=1)])


def assert_equals_scikit_learn(rows, epsilon, min_samples):
    oracle = DBSCAN(epsilon, min_samples=min_samples, algorithm="kd_tree").fit(rows)
    assert_agrees(run(rows, epsilon=epsilon, min_samples=min_samples), oracle, cdist(rows, rows))


@given(tables(), st.sampled_from([0.25, 1, 2, 3, 5, 13, 15]), st.sampled_from([1, 2, 3, 5, 12, 40]))
def test_core_rows_and_noise_equal_scikit_learn(rows, epsilon, min_samples):
    assert_equals_scikit_learn(rows, epsilon, min_samples)


@pytest.mark.parametrize("metric", ORACLE_METRICS)
@settings(max_examples=12)
@given(st.integers(0, 999), st.sampled_from([0.01, 0.05, 0.3]), st.sampled_from([1, 2, 5, 12]))
def test_core_rows_and_noise_equal_scikit_learn_in_every_metric(metric, seed, share, min_samples):
    data, distances = measured(metric, seed)
    epsilon = between_distances(distances, share)
    found = dbscan.METHOD.run(Job(), data, epsilon=epsilon, min_samples=min_samples, metric=metric)
    oracle = DBSCAN(epsilon, min_samples=min_samples, metric="precomputed").fit(distances)
    assert_agrees(found, oracle, distances)


@pytest.mark.parametrize("metric", ["sqeuclidean", "manhattan", "maximum"])
@pytest.mark.parametrize("epsilon", [1, 2, 3, 6])
def test_whole_distances_on_the_edge_are_within_it(metric, epsilon):
    rows = np.random.default_rng(0).integers(0, 14, (150, 3))
    distances = cdist(rows, rows, ORACLE_METRICS[metric])
    oracle = DBSCAN(epsilon, min_samples=4, metric="precomputed").fit(distances)
    assert_agrees(run(rows, epsilon=epsilon, min_samples=4, metric=metric), oracle, distances)


def test_a_sample_stands_in_for_too_many_rows(monkeypatch):
    points, _ = make_moons(4000, noise=0.06, random_state=0)
    given = {"epsilon": 0.08, "min_samples": 12, "metric": "manhattan"}
    exact = run(points, **given)
    monkeypatch.setattr(Ruler, "exact_rows", 2400)
    sampled = run(points, **given)
    assert not exact.notices
    assert "sample of" in sampled.notices[0]
    assert adjusted_rand_score(exact.labels, sampled.labels) > 0.99
    assert not run(points[:500].repeat(8, axis=0), **given).notices


def test_a_scan_refuses_lists_that_would_fill_the_memory():
    with pytest.raises(InputError, match="2,000 at most") as caught:
        run(np.arange(5000), epsilon=1, min_samples=2001, metric="manhattan")
    assert caught.value.problem is TOO_MANY_NEIGHBORS


@pytest.mark.parametrize("epsilon", [0.2, 0.3, 0.4, 0.5, 0.6, 0.7])
@pytest.mark.parametrize("min_samples", [2, 5, 10])
def test_decimal_distances_on_the_edge_fall_as_in_scikit_learn(epsilon, min_samples):
    assert_equals_scikit_learn(load_iris().data, epsilon, min_samples)


def test_a_distance_equal_to_epsilon_is_within_it():
    rows = [[0, 0], [3, 4], [50, 50]]
    assert run(rows, epsilon=5, min_samples=2).labels.tolist() == [0, 0, -1]
    assert run(rows, epsilon=np.nextafter(5, 0), min_samples=2).labels.tolist() == [-1, -1, -1]


def test_a_small_column():
    column = [0, 1, 10, 11, 50, 90]
    assert run(column, epsilon=1.5, min_samples=2).sizes.tolist() == [2, 2]
    assert run(column, epsilon=0.1, min_samples=1).sizes.tolist() == [1] * 6
    assert run(column, epsilon=1e300).sizes.tolist() == [6]
    assert "min_samples" in run(column, min_samples=7).notices[0]
    distances = dbscan.k_distances(
        Job(), ruler(Job(), builders.features(column[::-1]), "euclidean"), 2
    )
    assert distances.tolist() == [1, 1, 1, 1, 39, 40]


@pytest.mark.parametrize("rows", [200, 1000, 5000, 100_000])
@pytest.mark.parametrize("noise", [0.05, 0.1])
def test_defaults_find_the_moons(rows, noise):
    points, truth = make_moons(rows, noise=noise, random_state=41)
    result = run(scale(points))
    assert len(result.sizes) == 2
    assert np.mean(result.labels < 0) < 0.03
    assert adjusted_rand_score(truth, result.labels) > 0.93


def test_defaults_mostly_find_a_hundred_rows_of_noisy_moons():
    drawn = [make_moons(100, noise=0.08, random_state=seed) for seed in range(100, 120)]
    assert np.mean([adjusted_rand_score(y, run(scale(x)).labels) for x, y in drawn]) > 0.8


def test_defaults_part_clusters_that_a_thin_bridge_joins():
    random = np.random.default_rng(41)
    squares = [random.random((1500, 2)) + np.array([1.3 * at, 0]) for at in range(4)]
    bridge = random.random((250, 2)) * [4.9, 0.05] + [0, 0.5]
    labels = run(np.vstack([*squares, bridge])).labels
    assert adjusted_rand_score(np.arange(6000) // 1500, labels[:6000]) > 0.95


@pytest.mark.parametrize("width", [1, 2, 10, 40])
def test_defaults_tell_near_blobs_apart_beside_a_far_one(width):
    centers = np.outer([0, 11, 22, 200], np.ones(width))
    points, truth = make_blobs(1200, centers=centers, random_state=0)
    assert adjusted_rand_score(truth, run(points).labels) > 0.98


@pytest.mark.parametrize("shape", [(300, 2), (3000, 2), (3000, 5), (1000, 40)])
def test_defaults_leave_uniform_noise_in_one_piece(shape):
    assert len(run(np.random.default_rng(41).random(shape)).sizes) == 1


@pytest.mark.parametrize("seed", range(40, 45))
def test_defaults_do_not_shatter_a_uniform_column_at_its_chance_gaps(seed):
    assert len(run(np.random.default_rng(seed).random(3000)).sizes) <= 2


@pytest.mark.parametrize(
    "name",
    ["chainlink", "chameleon_t4_8k", "hepta", "jain", "lsun", "r15", "s1", "spiral", "hdbscan"],
)
def test_defaults_find_the_labelled_shapes(shared, name):
    table = pd.read_csv(shared / f"shapes/{name}.csv").to_numpy()
    assert adjusted_rand_score(table[:, -1], run(scale(table[:, :-1])).labels) > 0.8


@pytest.mark.parametrize(
    "rows",
    [[[1, 2]], [[1, 2], [3, 4]], np.ones((500, 3)), np.eye(7).repeat(30, 0), [0] * 3000 + [1]],
)
def test_the_slider_holds_the_default_on_degenerate_rows(rows):
    context = dbscan.METHOD.context(Job(), builders.features(rows), {})
    stops = context.stops("epsilon")
    assert 0 < stops[0] < context["epsilon"] < stops[-1] < np.inf
    assert run(rows).sizes.sum() >= len(rows) - 1

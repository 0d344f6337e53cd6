import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN
from sklearn.datasets import load_iris, make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale

from clusterdeck.engine.clusters import dbscan
from clusterdeck.engine.jobs import Job
from tests import builders
from tests.engine.test_neighbors import tables


def run(rows, **given):
    return dbscan.METHOD.run(Job(), builders.features(rows), **given)


def assert_equals_scikit_learn(rows, epsilon, min_samples):
    oracle = DBSCAN(epsilon, min_samples=min_samples, algorithm="kd_tree").fit(rows)
    core = np.isin(np.arange(len(rows)), oracle.core_sample_indices_)
    labels = run(rows, epsilon=epsilon, min_samples=min_samples).labels
    assert np.array_equal(labels < 0, oracle.labels_ < 0)
    assert adjusted_rand_score(labels[core], oracle.labels_[core]) == 1
    border = ~core & (labels >= 0)
    close = cdist(rows[border], rows[core]) <= epsilon
    assert (close & (labels[border, None] == labels[core])).any(axis=1).all()
    return core


@given(tables(), st.sampled_from([0.25, 1, 2, 3, 5, 13, 15]), st.sampled_from([1, 2, 3, 5, 12, 40]))
def test_core_rows_and_noise_equal_scikit_learn(rows, epsilon, min_samples):
    core = assert_equals_scikit_learn(rows, epsilon, min_samples)
    distances = dbscan.core_distances(Job(), builders.features(rows), min_samples)
    assert np.array_equal(distances <= epsilon, core)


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
    distances = dbscan.k_distances(Job(), builders.features(column[::-1]), 2)
    assert distances.tolist() == [1, 1, 1, 1, 39, 40]


@pytest.mark.parametrize("rows", [200, 1000, 5000, 100_000])
@pytest.mark.parametrize("noise", [0.05, 0.1])
def test_defaults_find_the_moons(rows, noise):
    points, truth = make_moons(rows, noise=noise, random_state=41)
    result = run(scale(points))
    assert len(result.sizes) == 2
    assert np.mean(result.labels < 0) < 0.03
    assert adjusted_rand_score(truth, result.labels) > 0.93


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


@pytest.mark.parametrize("name", ["chainlink", "hepta", "lsun", "r15", "s1", "spiral", "hdbscan"])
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

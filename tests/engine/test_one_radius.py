from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clusterdeck.engine.clusters import anomalies, dbscan
from clusterdeck.engine.clusters.density.one_radius import at_radius
from clusterdeck.engine.clusters.density.reach import reach
from clusterdeck.engine.distances.ruler import ruler
from clusterdeck.engine.neighbors import axes
from clusterdeck.engine.running.jobs import Job, stage_key
from tests import builders
from tests.engine.test_dbscan import assert_equals_scikit_learn
from tests.engine.test_neighbors import near_a_subspace, tables


@pytest.fixture(autouse=True, scope="module")
def short_tables_get_axes():
    with mock.patch.object(axes, "_FEW_ROWS", 100):
        yield


def assert_equals_the_index(rows, epsilon, min_samples):
    data, job = builders.features(rows), Job()
    reach(job, ruler(job, data, "euclidean"), min_samples)
    cut, direct = (
        dbscan.METHOD.run(each, data, epsilon=epsilon, min_samples=min_samples)
        for each in (job, Job())
    )
    assert np.array_equal(direct.labels, cut.labels)
    assert list(direct.row_values["row_type"]) == list(cut.row_values["row_type"])


@given(
    tables(), st.sampled_from([1e-300, 0.25, 1, 2, 3, 13, 1e300]), st.sampled_from([1, 2, 5, 12])
)
def test_any_table_gets_the_labels_of_the_index(rows, epsilon, min_samples):
    assert_equals_the_index(rows, epsilon, min(min_samples, len(rows)))


@given(tables(), st.sampled_from([1e-300, 0.25, 1, 2, 3, 13, 1e300]))
def test_any_table_gets_the_outliers_of_the_index(rows, radius):
    data, job = builders.features(rows), Job()
    reach(job, ruler(job, data, "euclidean"), 1)
    cut, direct = (
        anomalies.METHOD.run(each, data, radius=radius, share=0.1) for each in (job, Job())
    )
    assert np.array_equal(direct.labels, cut.labels)
    assert np.array_equal(direct.row_values["outlier_score"], cut.row_values["outlier_score"])


@pytest.mark.parametrize(
    ("rows", "epsilon"),
    [
        (np.random.default_rng(0).random((3000, 2)), 0.025),
        (np.random.default_rng(0).normal(size=(3000, 3)), 0.25),
        (near_a_subspace(3000, 40, 0.1), 5),
    ],
)
def test_rows_between_clusters_go_to_the_same_one(rows, epsilon):
    groups, _ = at_radius(Job(), builders.features(rows), epsilon, 7)
    assert len(set(groups)) > 5
    assert_equals_the_index(rows, epsilon, 7)
    assert_equals_scikit_learn(rows, epsilon, 7)


def test_a_tie_between_clusters_is_left_to_the_index():
    rows = np.array([-2, -2, -2, -1, 0, 1, 2, 2, 2])
    assert at_radius(Job(), builders.features(rows), 1, 4) is None


def test_only_a_second_epsilon_builds_the_index():
    data, job = builders.features(np.random.default_rng(0).random((300, 2))), Job()
    key = stage_key(reach, ruler(job, data, "euclidean"), 5)
    for epsilon, built in (0.1, False), (0.2, True):
        dbscan.METHOD.run(job, data, epsilon=epsilon, min_samples=5)
        assert (job.cache.get(key) is not None) == built

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from clusterdeck.engine.clusters.anomalies import METHOD, outlier_counts
from clusterdeck.engine.distances.ruler import Ruler, ruler
from clusterdeck.engine.running.jobs import Job
from tests.builders import features
from tests.engine.measured import ORACLE_METRICS, between_distances, measured
from tests.engine.test_neighbors import tables

shares = st.sampled_from(["0.001", "0.02", "0.1", "0.5", "1"])


def run(rows, **given):
    return METHOD.run(Job(), features(rows), **given)


def assert_equals_brute_force(data, distances, radius, share, metric):
    job, groups = Job(), connected_components(distances < radius)[1]
    outlying = np.bincount(groups)[groups] < Fraction(share) * len(groups)
    found = METHOD.run(job, data, radius=radius, share=share, metric=metric)
    assert np.array_equal(found.labels < 0, outlying)
    assert adjusted_rand_score(groups[~outlying], found.labels[~outlying]) == 1
    nearest = np.sort(distances)[:, 1] if outlying.all() else distances[:, ~outlying].min(axis=1)
    assert found.row_values["outlier_score"] == pytest.approx(nearest)
    assert any("Every row is an outlier" in notice for notice in found.notices) == outlying.all()
    counts = outlier_counts(job, ruler(job, data, metric), float(share), np.array([radius]))
    assert counts.tolist() == [outlying.sum()]


@given(tables(), st.sampled_from([0.25, 1, 2, 5, 15]), shares)
def test_outliers_and_scores_equal_brute_force(rows, radius, share):
    assert_equals_brute_force(features(rows), cdist(rows, rows), radius, share, "euclidean")


@pytest.mark.parametrize("metric", ORACLE_METRICS)
@settings(max_examples=8)
@given(st.integers(0, 999), st.sampled_from([0.015, 0.03, 0.1]), shares)
def test_every_metric_equals_brute_force(metric, seed, pairs, share):
    data, distances = measured(metric, seed)
    assert_equals_brute_force(data, distances, between_distances(distances, pairs), share, metric)


def test_a_group_of_exactly_the_share_is_background():
    rows = [0] * 93 + [9] * 7
    assert run(rows, radius=1, share=0.07).sizes.tolist() == [93, 7]
    assert run(rows, radius=1, share=0.071).sizes.tolist() == [93]


@pytest.mark.parametrize(("rows", "width"), [(100, 2), (3000, 2), (3000, 10), (500, 40)])
def test_defaults_find_planted_outliers_and_little_else(rows, width):
    points, _ = make_blobs(rows, width, centers=3, random_state=1)
    assert np.mean(run(points).labels < 0) <= 0.04
    lone, clump = np.eye(2, width) * 30, np.full((rows // 40, width), -25.0)
    found = run(np.vstack([lone, clump + points[: len(clump)] / 50, points]))
    ranked = np.argsort(-found.row_values["outlier_score"])
    assert sorted(ranked[: 2 + len(clump)]) == list(range(2 + len(clump)))


def test_defaults_keep_many_small_clusters_as_background():
    centers = np.indices((6, 6)).reshape(2, -1).T * 30
    found = run(make_blobs(3600, centers=centers, random_state=0)[0])
    assert len(found.sizes) == 36
    assert np.mean(found.labels < 0) < 0.03


@pytest.mark.parametrize(
    ("rows", "outliers"),
    [([0] * 3000 + [1], 1), ([5], 0), ([5] * 9, 0), (range(200), 0), ([*range(200), 300], 1)],
)
def test_defaults_on_copies_and_even_steps(rows, outliers):
    context = METHOD.context(Job(), features(list(rows)), {})
    assert 0 < context.stops("radius")[0] < context["radius"] < context.stops("radius")[-1]
    assert np.sum(run(list(rows)).labels < 0) == outliers


def test_a_sample_finds_the_same_far_rows(monkeypatch):
    points = np.random.default_rng(0).normal(size=(4000, 3))
    points[:20] *= 30
    exact = run(points, radius=2, metric="manhattan")
    monkeypatch.setattr(Ruler, "exact_rows", 2400)
    sampled = run(points, radius=2, metric="manhattan")
    assert "sample" in sampled.notices[0]
    assert np.sum(exact.labels < 0) >= 19
    assert sampled.row_values["outlier_score"] == pytest.approx(exact.row_values["outlier_score"])


def test_the_table_ranks_the_outliers_with_their_groups():
    job, data = Job(), features([30, *range(10), -5, 30.5])
    params = METHOD.resolve(METHOD.context(job, data, {"radius": 1.5, "share": 0.3}))
    assert METHOD.tables["outliers"](job, data, params).to_dict("list") == {
        "rank": [1, 2, 3],
        "row": [13, 1, 12],
        "outlier_score": [21.5, 21, 5],
        "group": [1, 1, 2],
        "group_rows": [2, 2, 1],
    }

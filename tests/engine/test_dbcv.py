import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs, make_moons

import clusterdeck as cd
from clusterdeck.engine.clusters.density import dbcv
from clusterdeck.engine.contract.method import Sampled
from clusterdeck.engine.contract.outcomes import Clustering
from clusterdeck.engine.distances.ruler import ruler
from clusterdeck.engine.running.jobs import Job
from tests.builders import features


def score(rows, groups):
    job, data = Job(), features(rows)
    measure = ruler(job, data, "euclidean")
    return dbcv.dbcv(job, measure, Clustering.from_groups(np.asarray(groups)), rows.shape[1])


def by_definition(distances, labels, dimension):
    clusters = [np.flatnonzero(labels == label) for label in set(labels) - {-1}]
    cores, inner, sparseness = {}, [], []

    def reach(a, b):
        return max(distances[a, b], cores[a], cores[b])

    for rows in clusters:
        for a in rows:
            powers = [distances[a, b] ** -dimension for b in rows if b != a]
            cores[a] = np.mean(powers) ** (-1 / dimension) if powers else 0
        parts, edges = {a: a for a in rows}, []
        for a, b in sorted(
            itertools.combinations(rows, 2), key=lambda e: (reach(*e), distances[e])
        ):
            if parts[a] != parts[b]:
                parts = {row: parts[a] if part == parts[b] else part for row, part in parts.items()}
                edges.append((a, b))
        inner.append([a for a in rows if sum(a in edge for edge in edges) > 1] or list(rows))
        links = [edge for edge in edges if set(edge) <= set(inner[-1])] or edges
        sparseness.append(max((reach(*edge) for edge in links), default=0))
    total = 0
    for rows, own, sparse in zip(clusters, inner, sparseness, strict=True):
        apart = min(reach(a, b) for other in inner if other is not own for a in own for b in other)
        total += (len(rows) > 1) * len(rows) * (apart - sparse) / max(apart, sparse)
    return total / len(labels)


@settings(max_examples=30)
@given(st.integers(0, 999), st.sampled_from([1, 2, 6]), st.sampled_from([12, 30, 90]))
def test_equals_the_definition(seed, width, count):
    rows, groups = make_blobs(count, width, centers=4, random_state=seed)
    groups[:3] = -1, -1, 4
    assert score(rows, groups) == pytest.approx(by_definition(cdist(rows, rows), groups, width))


@pytest.mark.parametrize(
    ("name", "given"),
    [("dbscan", {"metric": "manhattan"}), ("hdbscan", {}), ("anomalies", {}), ("meanshift", {})],
)
def test_each_density_method_is_scored_in_its_own_metric(name, given):
    rows, _ = make_blobs(120, centers=[(0, 0), (12, 0), (0, 12)], random_state=0)
    result = cd.load(rows, scale="none").run(name, **given)
    distances = cdist(rows, rows, "cityblock" if given else "euclidean")
    assert result.scores["dbcv"] == pytest.approx(by_definition(distances, result.labels, 2))


def test_prefers_the_moons_to_a_straight_cut():
    rows, moons = make_moons(500, noise=0.04, random_state=0)
    assert score(rows, (rows[:, 0] > 0.5) * 1) < 0 < score(rows, moons)
    assert score(rows, moons * 0) is None


def test_copies_many_columns_and_extreme_scales_change_nothing():
    rows, groups = make_blobs(60, 900, centers=3, random_state=0)
    expected = score(rows, groups)
    assert 0.5 < expected < 1
    assert score(rows.repeat(3, axis=0), groups.repeat(3)) == pytest.approx(expected)
    for factor in 1e-200, 1e200:
        assert score(rows * factor, groups) == pytest.approx(expected)
    assert score(np.eye(2).repeat(5, axis=0), np.arange(10) // 5) == 1


@pytest.mark.parametrize("side", [2, 12])
def test_a_sample_comes_near_the_exact_score(monkeypatch, side):
    centers = np.indices((side, side)).reshape(2, -1).T * 14
    rows, groups = make_blobs(4000, centers=centers, random_state=0)
    exact = score(rows, groups)
    monkeypatch.setattr(dbcv, "_MOST_ROWS", 2500)
    sampled = score(rows, groups)
    assert isinstance(sampled, Sampled)
    assert sampled.rows < 3000
    assert sampled.value == pytest.approx(exact, abs=0.05)

"""k-medoids against brute force and against an integer program."""

import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, sparse
from scipy.spatial.distance import cdist

import clusterdeck as cd
from clusterdeck.engine.clusters.kmedoids import METHOD, elbow, medoid_rows
from clusterdeck.engine.clusters.medoids import search
from clusterdeck.engine.clusters.shortfall import TOO_FEW_ROWS
from clusterdeck.engine.distances.ruler import ruler
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.running.jobs import Job
from tests.builders import features
from tests.engine.planted import TWO_TRIPLES, blobs, same_partition


def run(rows, **given):
    return METHOD.run(Job(), features(rows), **given)


def cost_of(found, distances):
    """Also checks that every row is with its nearest medoid."""
    to_medoids = distances[:, medoid_rows(found)]
    own = to_medoids[np.arange(len(distances)), found.labels]
    np.testing.assert_allclose(own, to_medoids.min(axis=1), atol=1e-12)
    np.testing.assert_allclose(own, found.row_values["distance_to_medoid"], atol=1e-12)
    return own.sum()


def optimum(distances, k):
    """A variable for each row and the medoid that it joins, and one for each medoid."""
    n = len(distances)
    each, ones = sparse.eye(n), np.ones((1, n))
    joins_one = sparse.hstack([sparse.kron(each, ones), sparse.csr_array((n, n))])
    only_medoids = sparse.hstack([sparse.eye(n * n), -sparse.kron(ones.T, each)])
    is_medoid = np.r_[np.zeros(n * n), np.ones(n)]
    return optimize.milp(
        np.r_[distances.ravel(), np.zeros(n)],
        constraints=[(joins_one, 1, 1), (only_medoids, -1, 0), (is_medoid, k, k)],
        integrality=is_medoid,
        options={"mip_rel_gap": 0},
    ).fun


@given(st.integers(0, 10**6), st.integers(2, 13), st.integers(1, 5), st.booleans())
def test_small_tables_equal_brute_force(seed, count, k, given_distances):
    random, k = np.random.default_rng(seed), min(k, count)
    rows = random.integers(0, 6, (count, 2))
    data, distances, metric = features(rows), cdist(rows, rows, "cityblock"), "manhattan"
    if given_distances:
        distances = np.triu(random.integers(0, 9, (count, count)), 1).astype(float)
        distances += distances.T
        data, metric = replace(data, distances=distances), "precomputed"
    sets = itertools.combinations(range(count), k)
    least = min(distances[:, chosen].min(axis=1).sum() for chosen in sets)
    assert cost_of(METHOD.run(Job(), data, k=k, metric=metric), distances) == least


@pytest.mark.parametrize(("count", "k", "columns"), [(50, 9, 2), (60, 14, 5), (80, 6, 3)])
def test_beyond_brute_force_the_swaps_reach_the_optimum(count, k, columns):
    rows = np.random.default_rng(count).normal(size=(count, columns))
    distances = cdist(rows, rows)
    least = optimum(distances, k)
    assert cost_of(run(rows, k=k), distances) == pytest.approx(least)
    assert distances[:, :k].min(axis=1).sum() > 1.05 * least


def test_no_single_swap_improves_a_medium_table():
    rows = np.random.default_rng(0).lognormal(size=(1500, 4))
    found, distances = run(rows, k=6), cdist(rows, rows)
    cost = cost_of(found, distances)
    assert not found.notices
    for kept in itertools.combinations(medoid_rows(found), 5):
        others = distances[:, kept].min(axis=1)
        assert np.minimum(distances, others).sum(axis=1).min() > cost * (1 - 1e-6)


def test_a_long_table_is_sampled_and_still_finds_a_rare_far_group(monkeypatch):
    rows = blobs(3000, 3, 4)[0]
    rows[:2] += 1e5
    exact = run(rows, k=5)
    monkeypatch.setattr(search, "_SAMPLE_ROWS", 100)
    monkeypatch.setattr(search, "_FULL_ROWS", 100)
    monkeypatch.setattr(search, "_ROUND_CELLS", 3000 * 64)
    sampled, distances = run(rows, k=5), cdist(rows, rows)
    assert sampled.notices[0].startswith("Approximate")
    assert sampled.sizes[-1] == 2
    assert cost_of(sampled, distances) < 1.002 * cost_of(exact, distances)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "sqeuclidean", "gower"])
@pytest.mark.parametrize(("columns", "count"), [(2, 3), (6, 8)])
def test_default_k_finds_the_blobs(metric, columns, count):
    rows, groups = blobs(400, columns, count)
    assert same_partition(run(rows, metric=metric).labels, groups)


def test_the_elbow_shows_the_cost_of_each_result():
    job, data = Job(), features(np.random.default_rng(1).normal(size=(300, 2)))
    curve = elbow(job, ruler(job, data, "euclidean"), 0)
    costs = [METHOD.run(job, data, k=k).row_values["distance_to_medoid"].sum() for k in curve.ks]
    np.testing.assert_allclose(curve.sse, costs, rtol=1e-6)


@pytest.mark.parametrize("name", TWO_TRIPLES)
def test_offsets_and_scales_change_nothing(name):
    assert medoid_rows(run(TWO_TRIPLES[name], k=2)).tolist() == [1, 4]


def test_copies_weigh_and_too_large_a_k_is_explained_or_refused():
    assert medoid_rows(run([0, 1, 2, 9, 9, 9, 9], k=1)).tolist() == [3]
    rows = [(0, 0), (5, 5), (9, 0)] * 4
    assert run(rows, k=5).sizes.tolist() == [4, 4, 4]
    assert "3 distinct rows" in run(rows, k=5).notices[0]
    with pytest.raises(InputError) as caught:
        run(rows, k=13)
    assert caught.value.problem is TOO_FEW_ROWS


def test_a_mixed_table_uses_gower_and_lists_its_own_rows():
    frame = pd.DataFrame(
        {
            "customer_id": [f"C{row}" for row in range(8)],
            "spend": [1.5, 2.5, 3.5, 2.0, 3.0, 70.5, 80.5, 90.5],
            "plan": ["basic"] * 5 + ["gold"] * 3,
        }
    )
    result = cd.load(frame).run("kmedoids", k=2)
    assert result.params["metric"] == "gower"
    table = result.table("medoids")[["customer_id", "spend", "size"]]
    assert table.to_numpy().tolist() == [["C1", 2.5, 5], ["C6", 80.5, 3]]
    assert result.scores["cost"] == pytest.approx(23 / 89 / 2)


def test_a_table_of_ticks_uses_jaccard():
    random, groups = np.random.default_rng(0), np.arange(90) % 3
    ticks = random.random((90, 24)) < 0.6 * (np.arange(24) % 3 == groups[:, None])
    result = cd.load(ticks.astype(int), kind="table").run("kmedoids")
    assert result.params["metric"] == "jaccard"
    assert same_partition(result.labels, groups)

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cluster import KMeans

from clusterdeck.engine.clusters.centers import lloyd, solution
from clusterdeck.engine.clusters.kmeans import METHOD, elbow
from clusterdeck.engine.clusters.shortfall import TOO_FEW_ROWS
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.running import parallel
from clusterdeck.engine.running.jobs import CancelledError, Job
from tests.builders import features
from tests.engine.planted import TWO_TRIPLES, blobs, same_partition


def run(rows, **given):
    return METHOD.run(Job(), features(rows), **given)


def sse(rows, labels):
    groups = (np.asarray(rows, float)[labels == label] for label in set(labels))
    return sum(np.square(group - group.mean(axis=0)).sum() for group in groups)


@pytest.mark.parametrize(
    ("file", "k", "best", "within"),
    [
        ("tables/iris.csv", 3, 78.85144142614601, 1e-12),
        ("shapes/s1.csv", 15, 8.91765e12, 1e-5),
        ("shapes/a3.csv", 50, 2.893742e10, 1e-5),
        ("shapes/r15.csv", 15, 108.619, 1e-5),
    ],
)
def test_reaches_the_best_known_sse(shared, file, k, best, within):
    rows = pd.read_csv(shared / file).iloc[:, :-1].to_numpy()
    assert sse(rows, run(rows, k=k).labels) == pytest.approx(best, rel=within)


@pytest.mark.parametrize(("name", "k"), [("s1", 15), ("r15", 15), ("hepta", 7)])
def test_default_k_on_labelled_shapes(shared, name, k):
    rows = pd.read_csv(shared / f"shapes/{name}.csv").iloc[:, :-1].to_numpy()
    assert len(run(rows).sizes) == k


@pytest.mark.parametrize(
    ("rows", "columns", "count"),
    [(300, 1, 3), (90, 2, 2), (2000, 2, 13), (30_000, 3, 5), (900, 10, 20), (600, 150, 6)],
)
def test_default_k_finds_the_blobs(rows, columns, count):
    values, groups = blobs(rows, columns, count)
    result = run(values)
    assert len(result.sizes) == count
    assert sse(values, result.labels) <= sse(values, groups) * (1 + 1e-9)


def test_noise_gets_a_small_default_k():
    assert len(run(np.random.default_rng(0).random((200, 20))).sizes) <= 6


@given(st.integers(0, 10**6), st.integers(2, 3))
def test_finds_the_optimum_of_a_few_rows(seed, k):
    rows = np.random.default_rng(seed).normal(size=(6, 2))
    every = (np.array([0, *rest]) for rest in itertools.product(range(k), repeat=5))
    best = min(sse(rows, labels) for labels in every)
    assert sse(rows, run(rows, k=k).labels) == pytest.approx(best)


@given(st.integers(0, 10**6), st.integers(1, 12), st.integers(1, 5))
def test_rows_lie_nearest_to_their_own_mean(seed, k, columns):
    rows = np.random.default_rng(seed).integers(0, 5, (60, columns)).astype(float)
    result = run(rows, k=k, restarts=1)
    assert len(result.sizes) == min(k, len(np.unique(rows, axis=0)))
    for label, center in enumerate(result.centers):
        assert center == pytest.approx(rows[result.labels == label].mean(axis=0))
    distances = np.linalg.norm(rows[:, None] - result.centers, axis=2)
    assert distances[np.arange(60), result.labels] == pytest.approx(distances.min(axis=1), abs=1e-5)


def test_sampled_search_is_as_tight_as_scikit_learn():
    rows = np.random.default_rng(0).lognormal(size=(12_000, 4))
    peer = KMeans(9, n_init=10, random_state=0).fit(rows)
    assert sse(rows, run(rows, k=9).labels) <= 1.01 * peer.inertia_
    unsettled = KMeans(9, init="random", n_init=1, max_iter=1, random_state=0).fit(rows)
    assert unsettled.inertia_ > 1.1 * peer.inertia_


@pytest.mark.parametrize("strata_cells", [2**22, 10_000])
def test_rare_far_groups_survive_the_sample(strata_cells, monkeypatch):
    monkeypatch.setattr("clusterdeck.engine.clusters.centers.search._STRATA_CELLS", strata_cells)
    rows = np.random.default_rng(0).normal(size=(60_000, 3))
    rows[[5, 30_000]] += 900
    rows[59_000] -= 900
    assert run(rows, k=3).sizes.tolist() == [59_997, 2, 1]


def test_elbow_has_the_sse_of_each_result():
    rows = blobs(9000, 3, 4)[0]
    curve = elbow(Job(), features(rows), 10, 0)
    assert curve.ks.tolist() == list(range(1, 21))
    assert curve.suggested == 4
    for k in (1, 4, 11, 20):
        assert curve.sse[k - 1] == pytest.approx(sse(rows, run(rows, k=k).labels), rel=1e-10)


def test_result_ignores_cores_and_call_sizes(monkeypatch):
    data = features(np.random.default_rng(0).random((9000, 3)))
    expected = elbow(Job(), data, 2, 5).sse
    monkeypatch.setattr(parallel, "CORES", 1)
    assert elbow(Job(), data, 2, 5).sse.tolist() == expected.tolist()
    labels = METHOD.run(Job(), data, k=7, restarts=2).labels
    monkeypatch.setattr(lloyd, "_WORK_PER_CALL", 30_000)
    assert (METHOD.run(Job(), data, k=7, restarts=2).labels == labels).all()


def test_elbow_reports_and_can_be_cancelled():
    seen = []
    job = Job(on_progress=seen.append, is_cancelled=lambda: len(seen) >= 3)
    with pytest.raises(CancelledError):
        elbow(job, features(blobs(3000, 2, 3)[0]), 10, 0)
    assert all(0 <= progress.share < 1 for progress in seen)


@pytest.mark.parametrize("name", TWO_TRIPLES)
def test_offsets_and_scales_change_nothing(name):
    assert same_partition(run(TWO_TRIPLES[name]).labels, [0, 0, 0, 1, 1, 1])


def test_offset_keeps_the_sse():
    assert elbow(Job(), features(TWO_TRIPLES["offset"]), 10, 0).sse[1] == 4


def test_detail_finer_than_float32_is_kept():
    rows = np.concatenate([np.zeros(7), TWO_TRIPLES["offset"]])
    assert same_partition(run(rows, k=3).labels, [0] * 7 + [1] * 3 + [2] * 3)


def test_k_above_the_distinct_rows_is_explained():
    result = run([(0, 0), (5, 5), (9, 0)] * 4, k=5)
    assert result.sizes.tolist() == [4, 4, 4]
    assert "3 distinct rows" in result.notices[0]


def test_k_above_the_row_count_is_refused():
    with pytest.raises(InputError) as caught:
        run([1, 2, 3], k=4)
    assert caught.value.problem is TOO_FEW_ROWS


@pytest.mark.parametrize(("rows", "k"), [([7], 1), ([7, 7, 7], 1), ([0.0, -0.0], 1), ([1, 2], 2)])
def test_tiny_tables(rows, k):
    curve = elbow(Job(), features(rows), 10, 0)
    assert (curve.suggested, curve.ks[-1], curve.sse[-1]) == (k, k, 0)
    assert len(run(rows).sizes) == k


def test_k_close_to_the_row_count_is_met():
    assert len(run(np.random.default_rng(0).random((600, 2)), k=590, restarts=1).sizes) == 590


@pytest.mark.parametrize("most", [1, 2, 500])
def test_steps_on_all_cores_are_those_on_one(most, monkeypatch):
    rows = np.random.default_rng(0).normal(size=(20_000, 3))
    cloud = lloyd.Cloud.of(rows, np.ones(len(rows)), float)
    alone = lloyd.descend(Job(), cloud, rows[:7], 1e-6, most)
    monkeypatch.setattr(lloyd, "_WORK_ON_ONE_CORE", 0)
    shared = lloyd.descend(Job(), cloud, rows[:7], 1e-6, most)
    assert np.array_equal(shared.labels, alone.labels)
    assert np.array_equal(shared.masses, np.bincount(alone.labels))
    assert np.allclose(shared.centers, alone.centers)
    assert shared.sse == pytest.approx(np.square(rows - shared.centers[shared.labels]).sum())


def test_a_small_group_wins_although_the_thinned_rows_lack_it(monkeypatch):
    monkeypatch.setattr(solution, "_HEAT_CELLS", 2**12)
    rows = np.random.default_rng(0).normal(size=(20_000, 2))
    rows[300:340] += 100
    cloud = lloyd.Cloud.of(rows, np.ones(len(rows)), float)
    assert cloud.thinned(2**12).tiles.max() < 10
    halves, apart = np.array([[-1.0, 0], [1, 0]]), np.array([[0.0, 0], [100, 100]])
    fit = solution.settle(Job(), cloud, [halves, apart], 0)
    assert np.flatnonzero(fit.labels).tolist() == list(range(300, 340))

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.cluster import MeanShift
from sklearn.metrics import adjusted_rand_score

from clusterdeck.engine.clusters.meanshift import METHOD, Params, paths_uphill, row_densities
from clusterdeck.engine.clusters.modes.assign import nearest_peaks
from clusterdeck.engine.clusters.modes.bandwidth import RUNG, scan
from clusterdeck.engine.clusters.modes.surface import surface
from clusterdeck.engine.running import parallel
from clusterdeck.engine.running.jobs import CancelledError, Job
from tests.builders import features
from tests.engine.planted import TWO_TRIPLES, blobs, same_partition

kernels = pytest.mark.parametrize("kernel", ["gaussian", "flat"])


def run(rows, **given):
    return METHOD.run(Job(), features(rows), **given)


def hill_climb(starts, rows, bandwidth):
    """Where each start ends on the exact Gaussian density."""
    ends, moving = starts.copy(), np.arange(len(starts))
    while len(moving):
        pulls = np.exp(-cdist(ends[moving], rows, "sqeuclidean") / (2 * bandwidth**2))
        steps = pulls @ rows / pulls.sum(axis=1, keepdims=True) - ends[moving]
        ends[moving] += steps
        moving = moving[np.linalg.norm(steps, axis=1) > 1e-6 * bandwidth]
    return ends


def share_at_own_peak(result, ends, bandwidth):
    peaks = result.centers[result.labels[: len(ends)]]
    return np.mean(np.linalg.norm(peaks - ends, axis=1) < 0.5 * bandwidth)


@settings(max_examples=30)
@given(st.integers(0, 10**6), st.sampled_from([1, 2, 5, 30]), st.floats(0.4, 2))
def test_gaussian_kernel_ends_where_a_plain_hill_climb_does(seed, columns, width):
    rows, bandwidth = blobs(200, columns, 3, seed)[0], width * columns**0.25
    result = run(rows, bandwidth=bandwidth)
    assert share_at_own_peak(result, hill_climb(rows, rows, bandwidth), bandwidth) >= 0.97
    drift = hill_climb(result.centers, rows, bandwidth) - result.centers
    assert np.linalg.norm(drift, axis=1).max() < 0.05 * bandwidth


def test_summarised_rows_follow_the_hill_climb_and_say_so():
    random = np.random.default_rng(0)
    rows = random.normal(size=(12_000, 2)) + random.choice([0, 4], (12_000, 2), p=[0.7, 0.3])
    result, ends = run(rows, bandwidth=0.6), hill_climb(rows[:200], rows, 0.6)
    assert share_at_own_peak(result, ends, 0.6) >= 0.98
    assert "12,000 rows" in result.notices[0]
    assert share_at_own_peak(run(rows, bandwidth=3), ends, 0.6) < 0.7


@settings(max_examples=8)
@given(st.integers(0, 10**6), st.sampled_from([1, 2, 5, 30]), st.floats(0.7, 2))
def test_flat_kernel_equals_scikit_learn(seed, columns, width):
    rows, bandwidth = blobs(90, columns, 3, seed)[0], width * np.sqrt(columns)
    result = run(rows, bandwidth=bandwidth, kernel="flat")
    peer = MeanShift(bandwidth=bandwidth).fit(rows)
    assert same_partition(result.labels, peer.labels_)
    assert result.centers[result.labels] == pytest.approx(peer.cluster_centers_[peer.labels_])


def test_flat_kernel_on_many_rows_agrees_with_bin_seeding():
    random = np.random.default_rng(0)
    rows = random.normal(size=(6000, 2)) + random.choice([0, 4], (6000, 2), p=[0.7, 0.3])
    peer = MeanShift(bandwidth=1.3, bin_seeding=True).fit(rows).labels_
    result = run(rows, bandwidth=1.3, kernel="flat")
    assert adjusted_rand_score(peer, result.labels) >= 0.99
    assert "grid points" in result.notices[0]
    assert adjusted_rand_score(peer, run(rows, bandwidth=5, kernel="flat").labels) < 0.7


@kernels
@pytest.mark.parametrize(
    ("rows", "columns", "count"),
    [(300, 1, 2), (600, 2, 3), (20_000, 2, 6), (1500, 3, 15), (6000, 10, 8), (400, 40, 4)],
)
def test_default_bandwidth_finds_the_blobs(kernel, rows, columns, count):
    values, groups = blobs(rows, columns, count)
    result = run(values, kernel=kernel)
    assert len(result.sizes) == count
    assert adjusted_rand_score(groups, result.labels) > 0.98


@kernels
@pytest.mark.parametrize(("name", "count"), [("s1", 15), ("r15", 15), ("hepta", 7)])
def test_default_bandwidth_on_labelled_shapes(shared, kernel, name, count):
    rows = pd.read_csv(shared / f"shapes/{name}.csv").iloc[:, :-1].to_numpy()
    assert len(run(rows, kernel=kernel).sizes) == count


@kernels
@pytest.mark.parametrize("columns", [2, 5, 30])
def test_default_bandwidth_does_not_shatter_noise(kernel, columns):
    job, data = Job(), features(np.random.default_rng(0).normal(size=(1200, columns)))
    assert len(METHOD.run(job, data, kernel=kernel).sizes) <= 12
    context = METHOD.context(job, data, {"kernel": kernel})
    narrowest, *_, widest = context.stops("bandwidth")
    assert narrowest < context["bandwidth"] < widest
    assert len(METHOD.run(job, data, kernel=kernel, bandwidth=narrowest).sizes) > 24


@kernels
@pytest.mark.parametrize("rows", [[4, 4, 4, 5, 5, 5, 6, 6], [7], [7, 7, 7], [1, 2]])
def test_few_distinct_rows_get_a_positive_bandwidth(kernel, rows):
    assert METHOD.context(Job(), features(rows), {"kernel": kernel})["bandwidth"] > 0
    labels = run(rows, kernel=kernel).labels
    assert len(set(zip(rows, labels, strict=True))) == len(set(rows))


@kernels
@pytest.mark.parametrize("name", TWO_TRIPLES)
def test_offsets_and_scales_change_nothing(kernel, name):
    result = run(TWO_TRIPLES[name], kernel=kernel)
    assert same_partition(result.labels, [0, 0, 0, 1, 1, 1])
    assert np.isfinite(result.centers).all()


@kernels
@pytest.mark.parametrize(("rows", "columns"), [(200, 2), (200, 30), (5000, 2)])
def test_extreme_bandwidths(kernel, rows, columns):
    values = np.random.default_rng(0).normal(size=(rows, columns))
    assert len(run(values, kernel=kernel, bandwidth=1e-300).sizes) == rows
    (peak,) = run(values, kernel=kernel, bandwidth=1e300).centers
    assert peak == pytest.approx(values.mean(axis=0))


def test_a_bandwidth_below_the_summarys_detail_is_flagged():
    result = run(np.random.default_rng(0).normal(size=(6000, 6)), bandwidth=0.001)
    assert "narrower" in result.notices[1]


def test_result_ignores_the_number_of_cores(monkeypatch):
    rows = np.random.default_rng(0).random((6000, 2))
    expected = run(rows, bandwidth=0.04)
    monkeypatch.setattr(parallel, "CORES", 1)
    assert (run(rows, bandwidth=0.04).centers == expected.centers).all()


def test_a_climb_can_be_cancelled():
    seen = []
    job = Job(on_progress=seen.append, is_cancelled=lambda: len(seen) >= 2)
    with pytest.raises(CancelledError):
        METHOD.run(job, features(blobs(1000, 2, 3)[0]), bandwidth=0.3)


@kernels
@pytest.mark.parametrize("window", [(-9, 9, -400, 400), (0.5, 0.9, 10, 40)])
@pytest.mark.parametrize("bandwidth", [0.6, 3])
def test_the_surface_of_two_columns_is_their_density(kernel, window, bandwidth):
    rows, basis = np.random.default_rng(0).normal(size=(400, 2)) * 2, np.diag([1.0, 50.0])
    found = surface(tuple((rows @ basis).T), window, basis, bandwidth, kernel == "gaussian")
    grid = np.stack(np.meshgrid(found.x, found.y / 50), axis=-1).reshape(-1, 2)
    squares = cdist(grid, rows, "sqeuclidean") / bandwidth**2
    bumps = np.exp(-squares / 2) if kernel == "gaussian" else (1 - squares).clip(0)
    expected = bumps.sum(axis=1).reshape(found.heights.shape)
    assert found.heights == pytest.approx(expected, abs=0.03 * expected.max())
    assert found.x[0] <= window[0] < window[1] <= found.x[-1] + 1e-9


@pytest.mark.parametrize("bandwidth", [1e-300, 1e300])
def test_the_surface_is_finite_at_any_bandwidth(bandwidth):
    points = np.array([0.2, 0.8]), np.array([0.3, 0.6])
    assert 0.2 < surface(points, (0, 1, 0, 1), np.eye(2), bandwidth, True).heights.max() < 2.01


@pytest.mark.parametrize("columns", [2, 30])
def test_paths_rise_from_rows_to_the_peaks_of_their_clusters(columns):
    rows = blobs(300, columns, 3)[0]
    job, data = Job(), features(rows)
    params = METHOD.resolve(METHOD.context(job, data, {}))
    found, (chosen, stops) = METHOD.solve(job, data, params), paths_uphill(job, data, params)
    assert set(found.labels[chosen]) == {0, 1, 2}
    assert stops[:, 0] == pytest.approx(rows[chosen])
    peaks = found.centers[found.labels[chosen]]
    assert stops[:, -1] == pytest.approx(peaks, abs=0.01 * params.bandwidth)
    for path in stops:
        heights = np.exp(-cdist(path, rows, "sqeuclidean") / 2 / params.bandwidth**2).sum(axis=1)
        assert (np.diff(heights) > -1e-6).all()


def test_row_densities_equal_the_sum_of_the_kernels():
    rows = blobs(200, 4, 3)[0]
    heights = np.exp(-cdist(rows, rows, "sqeuclidean") / 8).sum(axis=1)
    found = row_densities(Job(), features(rows), Params(2.0, "gaussian"))
    assert found == pytest.approx(heights / heights.max(), abs=1e-5)


def test_default_finds_groups_under_long_tails_and_none_in_tails_alone():
    random = np.random.default_rng(0)
    spending, shops = random.lognormal(size=(500, 6)), random.random(500) < 0.35
    both = np.column_stack([spending, shops])
    found = run(both / both.std(axis=0))
    assert adjusted_rand_score(shops, found.labels) > 0.75
    assert run(spending / spending.std(axis=0)).sizes[0] > 475


@pytest.mark.parametrize("count", [1, 7, 64, 300])
def test_each_point_finds_its_nearest_peak(count):
    peaks, points = np.split(np.random.default_rng(count).normal(size=(count + 1000, 5)), [count])
    assert np.array_equal(nearest_peaks(Job(), peaks, points), cdist(points, peaks).argmin(axis=1))


def test_of_two_equally_steady_stretches_the_finer_gives_the_bandwidth():
    counts = iter([1, 1, 2, 2, 2, 4, 6, 6, 6, 600])
    ladder = scan(lambda _: np.full(count := next(counts), 600 // count), 1.0, 600)
    assert ladder.steadiest == pytest.approx(RUNG**-7)

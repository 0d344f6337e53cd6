import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist
from sklearn.cluster import HDBSCAN
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale

from clusterdeck.engine.clusters import dbscan, hdbscan
from clusterdeck.engine.clusters.density.outline import outline
from clusterdeck.engine.clusters.hdbscan import METHOD
from clusterdeck.engine.running.jobs import Job
from tests.builders import features
from tests.engine.measured import ORACLE_METRICS, measured

selections = st.sampled_from(["eom", "leaf"])


def run(rows, **given):
    return METHOD.run(Job(), features(rows), **given)


def resolved(job, data, **given):
    return METHOD.resolve(METHOD.context(job, data, given))


def patchy(seed, rows=400):
    """Clouds of differing density among uniform noise."""
    points, _ = make_blobs(rows, centers=4, cluster_std=[0.3, 0.5, 0.8, 1.2], random_state=seed)
    return np.vstack([points, np.random.default_rng(seed).uniform(-11, 11, (rows // 10, 2))])


def by_definition(distances, size, min_samples):
    """Remove all the longest links at once, again and again. Gives branches and GLOSH scores."""
    cores = np.sort(distances)[:, min_samples - 1]
    costs = np.maximum(np.maximum(distances, cores), cores[:, None])
    branches, exits, peaks = [], np.zeros(len(costs)), np.zeros(len(costs))

    def follow(rows, start):
        members, stability, fallen, big = rows, 0.0, [], [rows]
        while len(big) == 1:
            (rows,) = big
            inner = costs[np.ix_(rows, rows)]
            levels = np.unique(inner)
            low, high = 0, len(levels) - 1
            while low < high:
                middle = (low + high) // 2
                whole = connected_components(inner <= levels[middle])[0] == 1
                low, high = (low, middle) if whole else (middle + 1, high)
            end, parts = levels[low], connected_components(inner < levels[low])[1]
            big = [rows[parts == p] for p in np.flatnonzero(np.bincount(parts) >= size)]
            lost = np.setdiff1d(rows, np.concatenate([[], *big]))
            stability += len(lost if len(big) == 1 else rows) * (1 / end - 1 / start)
            exits[lost] = end
            fallen += [lost] * (len(big) < 2)
        branches.append((end, stability, len(members)))
        peak = min([end, *(follow(part, end) for part in big)])
        peaks[np.concatenate([[], *fallen]).astype(int)] = peak
        return peak

    follow(np.arange(len(costs)), np.inf)
    return np.array(sorted(branches)), np.where(peaks > 0, 1 - peaks / exits, np.nan)


@settings(max_examples=25)
@given(st.integers(0, 999), st.sampled_from([2, 5, 20]), st.sampled_from([1, 2]), selections)
def test_without_ties_labels_and_probabilities_equal_scikit_learn(seed, size, samples, selection):
    rows = patchy(seed)
    oracle = HDBSCAN(size, samples, cluster_selection_method=selection, copy=True).fit(rows)
    found = run(rows, min_cluster_size=size, min_samples=samples, selection=selection)
    assert adjusted_rand_score(oracle.labels_, found.labels) == 1
    assert np.array_equal(oracle.labels_ < 0, found.labels < 0)
    assert found.row_values["probability"] == pytest.approx(oracle.probabilities_)


@pytest.mark.parametrize("size", [10, 25, 60])
@pytest.mark.parametrize("seed", range(4))
def test_a_size_alone_means_what_it_does_in_scikit_learn(seed, size):
    rows = patchy(seed, 1000)
    found = run(rows, min_cluster_size=size)
    assert adjusted_rand_score(HDBSCAN(size, copy=True).fit_predict(rows), found.labels) > 0.99

    # scikit-learn breaks ties by the order of the rows, which can rescale a whole cluster.
    orders = [np.random.default_rng(turn).permutation(len(rows)) for turn in range(6)]
    theirs = [HDBSCAN(size, copy=True).fit(rows[o]).probabilities_[o.argsort()] for o in orders]

    def agreement(result):
        return np.isclose(theirs, result.row_values["probability"]).any(axis=0).mean()

    assert agreement(found) > 0.99
    assert agreement(run(rows, min_cluster_size=size, min_samples=2)) < 0.9


def test_the_order_of_the_rows_changes_nothing():
    rows = patchy(2)
    found, mirrored = (run(each, min_cluster_size=5) for each in (rows, rows[::-1]))
    assert adjusted_rand_score(found.labels, mirrored.labels[::-1]) == 1
    for name, values in found.row_values.items():
        assert np.array_equal(values, mirrored.row_values[name][::-1])


@pytest.mark.parametrize(
    "metric", [m for m in ORACLE_METRICS if m not in ("jaccard", "levenshtein")]
)
def test_every_metric_without_ties_equals_scikit_learn(metric):
    data, distances = measured(metric, 3)
    oracle = HDBSCAN(6, 2, metric="precomputed", copy=True).fit(distances)
    found = METHOD.run(Job(), data, min_cluster_size=6, min_samples=2, metric=metric)
    assert len(found.sizes) > 1
    assert adjusted_rand_score(oracle.labels_, found.labels) == 1
    assert found.row_values["probability"] == pytest.approx(oracle.probabilities_)


@settings(max_examples=8)
@given(st.integers(0, 999), st.sampled_from([4, 9]), st.sampled_from([3, 7]), st.booleans())
def test_tree_and_outlier_scores_follow_the_definition(seed, size, min_samples, on_grid):
    rows = patchy(seed, 60)
    rows = np.unique((rows * 3).round(), axis=0) if on_grid else rows
    job, data = Job(), features(rows)
    params = resolved(job, data, min_cluster_size=size, min_samples=min_samples)
    branches, scores = by_definition(cdist(rows, rows), size, min_samples)
    table = METHOD.tables["condensed_tree"](job, data, params)
    for column, expected in zip(["end_distance", "stability"], branches.T, strict=False):
        assert np.sort(table[column]) == pytest.approx(np.sort(expected))
    found, known = METHOD.solve(job, data, params), ~np.isnan(scores)
    assert found.row_values["outlier_score"][known] == pytest.approx(scores[known])
    chosen = table[table["selected"]].sort_values("cluster")
    assert chosen["rows"].tolist() == found.sizes.tolist()


def test_ties_make_no_clusters_and_part_no_copies():
    grid = np.indices((12, 12)).reshape(2, -1).T * 0.1
    for rows in grid, np.ones((40, 2)):
        found = run(rows, min_cluster_size=5, min_samples=3, selection="leaf")
        assert not len(found.sizes)
        assert "Every row is noise" in found.notices[0]
    rows = patchy(0).round()
    found = run(rows, min_cluster_size=8)
    assert np.array_equal(found.labels, found.labels[cdist(rows, rows).argmin(axis=1)])
    assert 0 < np.mean(found.row_values["outlier_score"]) < 0.5


def test_defaults_take_a_few_piles_for_clusters_but_not_a_rounded_cloud():
    piles = np.repeat([[0, 0], [5, 5], [9, 0]], 20, axis=0)
    rounded = features(np.random.default_rng(0).normal(size=(3000, 2)).round(1))
    for method in METHOD, dbscan.METHOD:
        assert method.run(Job(), features(piles)).sizes.tolist() == [20, 20, 20]
        assert len(method.run(Job(), rounded).sizes) <= 1


def test_the_slider_reads_the_index_that_dbscan_built():
    data, seen = features(patchy(0, 3000)), []
    job = Job(on_progress=seen.append)
    dbscan.METHOD.run(job, data)
    assert seen
    seen.clear()
    min_samples = resolved(job, data).min_samples
    for size in 5, 50, 500:
        METHOD.run(job, data, min_cluster_size=size, min_samples=min_samples)
    assert not seen


def test_min_samples_follows_a_size_only_while_that_is_affordable(monkeypatch):
    monkeypatch.setattr(hdbscan, "MOST_LISTED", 440 * 30)
    assert not run(patchy(0), min_cluster_size=30).notices
    assert "only up to 30" in run(patchy(0), min_cluster_size=31).notices[0]


@pytest.mark.parametrize("rows", [100, 1000, 30_000])
def test_defaults_find_moons_and_clouds(rows):
    moons = make_moons(rows, noise=0.06, random_state=5)
    clouds = make_blobs(rows, 5, centers=4, cluster_std=[0.3, 0.6, 1, 1.5], random_state=5)
    for points, truth in moons, clouds:
        assert adjusted_rand_score(truth, run(scale(points)).labels) > 0.9


@pytest.mark.parametrize("shape", [(300, 2), (3000, 2), (3000, 1), (1000, 10)])
def test_defaults_find_nothing_in_uniform_noise(shape):
    assert not len(run(np.random.default_rng(41).random(shape)).sizes)


@pytest.mark.parametrize("name", ["chainlink", "hepta", "lsun", "r15", "s1", "hdbscan"])
def test_defaults_find_the_labelled_shapes(shared, name):
    table = pd.read_csv(shared / f"shapes/{name}.csv").to_numpy()
    assert adjusted_rand_score(table[:, -1], run(scale(table[:, :-1])).labels) > 0.8


@pytest.mark.parametrize("size", [2, 40, 5000])
def test_the_outline_is_small_and_holds_the_rows_that_dbscan_would(size):
    job, data = Job(), features(patchy(1, 3000))
    params = resolved(job, data, min_cluster_size=size, min_samples=3)
    icicles, least = outline(*hdbscan.labelled_tree(job, data, params))
    assert (least > 0) == (size == 2)
    assert len(icicles) < 200
    for icicle in icicles[1:]:
        assert icicle.distances[0] == icicles[icicle.parent].distances[-1]
    for icicle in (each for each in icicles if len(each.distances) > 4 and size < 5000):
        found = dbscan.METHOD.run(job, data, epsilon=icicle.distances[2], min_samples=3)
        core = np.asarray(found.row_values["row_type"] == "core")
        assert icicle.widths[2] in np.bincount(found.labels[core])

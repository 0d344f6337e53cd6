import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.cluster import BisectingKMeans
from sklearn.metrics import adjusted_rand_score

from clusterdeck.engine.clusters.hierarchical import METHOD
from clusterdeck.engine.clusters.packing.summary import summary
from clusterdeck.engine.clusters.packing.tiles import frame_of
from clusterdeck.engine.clusters.shortfall import TOO_FEW_ROWS
from clusterdeck.engine.clusters.trees.linkages import GEOMETRIC, LINKAGES
from clusterdeck.engine.clusters.trees.merge_tree import merge_tree
from clusterdeck.engine.clusters.trees.outline import outline
from clusterdeck.engine.contract.params import NOT_OFFERED
from clusterdeck.engine.distances.ruler import ruler
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.running.jobs import CancelledError, Job
from tests.builders import features
from tests.engine.planted import TWO_TRIPLES, blobs, same_partition

linkages = pytest.mark.parametrize("linkage", LINKAGES)
merging = pytest.mark.parametrize("linkage", [name for name in LINKAGES if name != "bisecting"])
ANY_DISTANCE = [name for name in LINKAGES if name not in GEOMETRIC]
seeds = st.integers(0, 10**6)


def run(rows, **given):
    return METHOD.run(Job(), features(rows), **given)


def tree_of(data, linkage, metric="euclidean", job=None):
    job = job or Job()
    return merge_tree(job, ruler(job, data, metric), linkage, 0)


def table_of(data, **given):
    params = METHOD.resolve(METHOD.context(Job(), data, given))
    return METHOD.tables["linkage"](Job(), data, params).to_numpy(float)


def distance(one, other, linkage):
    between = np.linalg.norm(one.mean(axis=0) - other.mean(axis=0))
    pairs = cdist(one, other)
    ward = between * np.sqrt(2 / (1 / len(one) + 1 / len(other)))
    by_name = {"single": pairs.min(), "complete": pairs.max(), "average": pairs.mean()}
    return {**by_name, "centroid": between, "ward": ward}[linkage]


@merging
@given(seeds, st.integers(2, 700), st.sampled_from([1, 2, 3, 7, 45, 120]))
def test_heights_and_cuts_equal_scipy(linkage, seed, count, columns):
    random = np.random.default_rng(seed)
    rows = random.lognormal(size=(count, columns))
    job, data, expected = Job(), features(rows), hierarchy.linkage(rows, linkage)
    assert np.allclose(tree_of(data, linkage, job=job).heights, expected[:, 2], rtol=1e-7, atol=0)
    height = random.choice(expected[-20:, 2]) * 1.0001
    result = METHOD.run(job, data, linkage=linkage, height=height)
    assert same_partition(result.labels, hierarchy.fcluster(expected, height, "distance"))
    assert result.implied == {"k": len(result.sizes)}


@pytest.mark.parametrize("linkage", ANY_DISTANCE)
@pytest.mark.parametrize(
    "metric", ["sqeuclidean", "manhattan", "maximum", "cosine", "correlation", "precomputed"]
)
def test_the_linkage_table_equals_scipys_under_other_distances(linkage, metric):
    rows = np.random.default_rng(0).lognormal(size=(400, 4))
    names = {"manhattan": "cityblock", "maximum": "chebyshev", "precomputed": "canberra"}
    distances, data = pdist(rows, names.get(metric, metric)), features(rows)
    if metric == "precomputed":
        data = replace(data, distances=squareform(distances))
    found = table_of(data, linkage=linkage, metric=metric)
    np.testing.assert_allclose(found, hierarchy.linkage(distances, linkage), rtol=1e-7, atol=1e-14)


@merging
@pytest.mark.parametrize("columns", [2, 30])
def test_copies_and_long_chains_give_scipys_tree(linkage, columns):
    random = np.random.default_rng(1)
    # Each row's nearest is the next one.
    chain = np.log(np.arange(1, 300))[:, None] + random.normal(0, 1e-7, (299, columns))
    for rows in chain, random.normal(size=(60, columns)).repeat(random.integers(1, 5, 60), axis=0):
        found = hierarchy.cophenet(table_of(features(rows), linkage=linkage))
        np.testing.assert_allclose(found, hierarchy.cophenet(hierarchy.linkage(rows, linkage)))


def test_linkage_and_distance_follow_each_other_or_the_pair_is_refused():
    def resolved(data, **given):
        params = METHOD.resolve(METHOD.context(Job(), data, given))
        return params.linkage, params.metric

    rows = np.random.default_rng(0).normal(size=(9, 3))
    table, matrix = features(rows), replace(features(rows), distances=cdist(rows, rows))
    assert resolved(table) == resolved(matrix, linkage="ward") == ("ward", "euclidean")
    assert resolved(table, metric="cosine") == ("average", "cosine")
    assert resolved(matrix) == ("average", "precomputed")
    for linkage in GEOMETRIC:
        with pytest.raises(InputError, match="Set metric to euclidean") as caught:
            resolved(table, linkage=linkage, metric="manhattan")
        assert caught.value.problem is NOT_OFFERED


def test_texts_are_grouped_by_their_edits():
    words = ["Meyer", "Meier", "Mayer", "Schmidt", "Schmitt", "Schmid", "Meyer"]
    data = replace(features(np.zeros(7)), texts=pd.Series(words))
    assert METHOD.run(Job(), data, metric="levenshtein").labels.tolist() == [0, 0, 0, 1, 1, 1, 0]


def test_bisecting_splits_the_loosest_cluster_as_well_as_scikit_learn():
    def sse(rows, labels):
        return sum(
            rows[labels == one].var(axis=0).sum() * (labels == one).sum() for one in set(labels)
        )

    ours, theirs = [], []
    for seed in range(6):
        rows = np.random.default_rng(seed).lognormal(0, 0.5, size=(1500, 3))
        ours.append(sse(rows, run(rows, linkage="bisecting", k=7).labels))
        theirs.append(sse(rows, BisectingKMeans(7, n_init=5, random_state=0).fit_predict(rows)))
    assert np.mean(ours) < 1.01 * np.mean(theirs)
    rows = rows[:200].repeat(2, axis=0)
    tree = tree_of(features(rows), "bisecting")
    for merge, height in enumerate(tree.heights):
        members = rows[tree.rows_of(len(rows) + merge)]
        assert height == pytest.approx(
            np.sqrt(2 * len(members) * members.var(axis=0).sum()), abs=1e-9
        )
    assert (np.diff(tree.heights) >= 0).all()


@pytest.mark.parametrize("linkage", ["ward", "single", "complete", "average", "centroid"])
@given(seeds, st.integers(2, 11), st.sampled_from([1, 40]))
def test_with_ties_every_merge_is_a_closest_pair(linkage, seed, count, copies):
    rows = np.tile(np.random.default_rng(seed).integers(0, 3, (count, 2)), copies).astype(float)
    tree = tree_of(features(rows), linkage)
    for merge, (gap, height) in enumerate(zip(tree.gaps, tree.heights, strict=True)):
        starts = tree.bounds(count - merge)[1:-1]
        clusters = np.split(rows[tree.rows], starts)
        right = starts.tolist().index(gap) + 1
        closest = min(distance(*pair, linkage) for pair in itertools.combinations(clusters, 2))
        assert distance(clusters[right - 1], clusters[right], linkage) == pytest.approx(closest)
        assert height == pytest.approx(closest)


@linkages
def test_a_cut_at_k_and_at_its_height_agree(linkage):
    job, data = Job(), features(np.random.default_rng(0).normal(size=(300, 3)))
    for k in range(1, 31):
        result = METHOD.run(job, data, linkage=linkage, k=k)
        assert len(result.sizes) == k
        again = METHOD.run(job, data, linkage=linkage, height=result.implied["height"])
        assert (again.labels == result.labels).all() != bool(result.notices)


def test_an_inversion_still_gives_k_clusters():
    triangle = [(0, 0), (1, 0), (0.5, 0.9)]
    assert tree_of(features(triangle), "centroid").heights.tolist() == [1, 0.9]
    result = run(triangle, linkage="centroid", k=2)
    assert result.labels.tolist() == [0, 0, 1]
    assert "No height" in result.notices[0]
    assert len(run(triangle, linkage="centroid", height=0.95).sizes) == 3


@pytest.mark.parametrize(("columns", "count"), [(2, 3), (4, 8), (20, 13)])
def test_bisecting_finds_the_blobs_but_for_rows_that_an_early_split_cut_off(columns, count):
    rows, groups = blobs(400, columns, count)
    result = run(rows, linkage="bisecting")
    assert len(result.sizes) == count
    assert adjusted_rand_score(groups, result.labels) > 0.95


@merging
@pytest.mark.parametrize(("columns", "count"), [(2, 3), (4, 8), (20, 13)])
def test_default_k_finds_the_blobs(linkage, columns, count):
    rows, groups = blobs(400, columns, count)
    assert same_partition(run(rows, linkage=linkage).labels, groups)


@pytest.mark.parametrize(
    ("linkage", "metric"),
    [
        *((name, "euclidean") for name in ("ward", "centroid", "average", "complete")),
        *(("average", "cosine"), ("average", "gower"), ("single", "manhattan")),
    ],
)
def test_above_the_exact_size_every_row_is_assigned_and_told(linkage, metric, monkeypatch):
    rows = blobs(2000, 12, 5)[0]
    rows[17] = -3 * np.abs(rows).max()
    given = {"linkage": linkage, "metric": metric}
    exact = run(rows, k=6, **given)
    assert not exact.notices
    monkeypatch.setattr("clusterdeck.engine.clusters.trees.linkages.exact_size", lambda *_: 200)
    result = run(rows, k=6, **given)
    assert adjusted_rand_score(exact.labels, result.labels) > 0.99
    assert result.sizes[result.labels[17]] == exact.sizes[exact.labels[17]]
    assert result.notices[0].startswith("Approximate")
    assert "only 200 clusters" in run(rows, k=500, **given).notices[1]


def test_a_summary_holds_the_means_of_its_cells_and_leaves_far_rows_alone():
    rows = np.random.default_rng(0).normal(size=(5000, 3))
    rows[17] = 40
    job, data = Job(), features(rows)
    cells, frame = summary(job, data, 64), frame_of(job, data)
    means = np.array([rows[cells.cells == cell].mean(axis=0) for cell in range(64)])
    assert frame.leave(cells.points) == pytest.approx(means)
    assert cells.weights.tolist() == np.bincount(cells.cells).tolist()
    assert cells.weights[cells.cells[17]] == 1
    blur = np.sqrt(np.square(rows - means[cells.cells]).sum(axis=1).mean())
    assert cells.blur * frame.unit == pytest.approx(blur)
    assert blur < 0.45 * np.sqrt(3)


@linkages
@pytest.mark.parametrize("name", TWO_TRIPLES)
def test_offsets_and_scales_change_nothing(linkage, name):
    assert run(TWO_TRIPLES[name], linkage=linkage).labels.tolist() == [0, 0, 0, 1, 1, 1]


@linkages
@pytest.mark.parametrize(("rows", "k"), [([7], 1), ([7, 7, 7], 1), ([1, 2], 2)])
def test_tiny_tables(linkage, rows, k):
    job, data = Job(), features(rows)
    tree = tree_of(data, linkage)
    assert len(run(rows, linkage=linkage).sizes) == outline(tree, tree.root, 40).leaves == k
    context = METHOD.context(job, data, {"linkage": linkage})
    assert context.stops("k") == [k]
    assert len(run(rows, linkage=linkage, height=context.stops("height")[-1]).sizes) == 1


def test_too_large_a_k_is_explained_or_refused():
    rows = [(0, 0), (5, 5), (9, 0)] * 4
    result = run(rows, k=5)
    assert result.sizes.tolist() == [4, 4, 4]
    assert "3 distinct rows" in result.notices[0]
    with pytest.raises(InputError) as caught:
        run(rows, k=13)
    assert caught.value.problem is TOO_FEW_ROWS


@pytest.mark.parametrize("linkage", ["ward", "average"])
def test_merging_can_be_cancelled(linkage):
    seen = []
    job = Job(on_progress=seen.append, is_cancelled=lambda: len(seen) >= 3)
    with pytest.raises(CancelledError):
        tree_of(features(blobs(3000, 2, 3)[0]), linkage, job=job)

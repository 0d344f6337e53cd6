import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score

from clusterdeck.engine.clusters.hierarchical import METHOD, dendrogram
from clusterdeck.engine.clusters.packing.summary import summary
from clusterdeck.engine.clusters.packing.tiles import frame_of
from clusterdeck.engine.clusters.shortfall import TOO_FEW_ROWS
from clusterdeck.engine.clusters.trees.merge_tree import LINKAGES, merge_tree
from clusterdeck.engine.jobs import CancelledError, Job
from clusterdeck.engine.problems import InputError
from tests.builders import features
from tests.engine.planted import TWO_TRIPLES, blobs, same_partition

linkages = pytest.mark.parametrize("linkage", LINKAGES)
seeds = st.integers(0, 10**6)


def run(rows, **given):
    return METHOD.run(Job(), features(rows), **given)


def drawn(job, data, leaves=40, **given):
    params = METHOD.resolve(METHOD.context(job, data, given))
    return dendrogram(job, data, params, leaves), METHOD.solve(job, data, params)


def distance(one, other, linkage):
    between = np.linalg.norm(one.mean(axis=0) - other.mean(axis=0))
    pairs = cdist(one, other)
    ward = between * np.sqrt(2 / (1 / len(one) + 1 / len(other)))
    by_name = {"single": pairs.min(), "complete": pairs.max(), "average": pairs.mean()}
    return {**by_name, "centroid": between, "ward": ward}[linkage]


@linkages
@given(seeds, st.integers(2, 700), st.sampled_from([1, 2, 3, 7, 45]))
def test_heights_and_cuts_equal_scipy(linkage, seed, count, columns):
    random = np.random.default_rng(seed)
    rows = random.lognormal(size=(count, columns))
    job, data, expected = Job(), features(rows), hierarchy.linkage(rows, linkage)
    assert np.allclose(merge_tree(job, data, linkage).heights, expected[:, 2], rtol=1e-7, atol=0)
    height = random.choice(expected[-20:, 2]) * 1.0001
    result = METHOD.run(job, data, linkage=linkage, height=height)
    assert same_partition(result.labels, hierarchy.fcluster(expected, height, "distance"))
    assert result.implied == {"k": len(result.sizes)}


@linkages
@given(seeds, st.integers(2, 11), st.sampled_from([1, 40]))
def test_with_ties_every_merge_is_a_closest_pair(linkage, seed, count, copies):
    rows = np.tile(np.random.default_rng(seed).integers(0, 3, (count, 2)), copies).astype(float)
    tree = merge_tree(Job(), features(rows), linkage)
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
    assert merge_tree(Job(), features(triangle), "centroid").heights.tolist() == [1, 0.9]
    result = run(triangle, linkage="centroid", k=2)
    assert result.labels.tolist() == [0, 0, 1]
    assert "No height" in result.notices[0]
    assert len(run(triangle, linkage="centroid", height=0.95).sizes) == 3


@linkages
@pytest.mark.parametrize(("columns", "count"), [(2, 3), (4, 8), (20, 13)])
def test_default_k_finds_the_blobs(linkage, columns, count):
    rows, groups = blobs(400, columns, count)
    assert same_partition(run(rows, linkage=linkage).labels, groups)


@pytest.mark.parametrize("linkage", ["ward", "centroid", "average", "complete"])
def test_above_the_exact_size_every_row_is_assigned_and_told(linkage, monkeypatch):
    rows, groups = blobs(3000, 3, 5)
    assert not run(rows, linkage=linkage, k=5).notices
    monkeypatch.setattr("clusterdeck.engine.clusters.trees.merge_tree.exact_size", lambda *_: 200)
    result = run(rows, linkage=linkage, k=5)
    assert adjusted_rand_score(groups, result.labels) > 0.99
    assert "200 groups" in result.notices[0]
    assert "only 200 clusters" in run(rows, linkage=linkage, k=500).notices[1]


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
def test_dendrogram_is_the_top_of_scipys(linkage):
    rows = np.random.default_rng(1).normal(size=(120, 2))
    picture, _ = drawn(Job(), features(rows), linkage=linkage, k=4)
    expected = hierarchy.linkage(rows, linkage)
    assert picture.height == pytest.approx(np.maximum.accumulate(expected[:, 2])[-39:])
    children = expected[-39:, :2].astype(int).ravel()
    sizes = np.concatenate([np.ones(120), expected[:, 3]])[children[children < 239 - 39]]
    assert sorted(picture.leaf_size) == sorted(sizes)
    # Each foot stands on a leaf or on the middle of another link, and only the root is left over.
    tops = [(x, 0) for x in picture.leaf_x]
    tops += zip((picture.left_x + picture.right_x) / 2, picture.height, strict=True)
    feet = [*zip(picture.left_x, picture.left_height, strict=True)]
    feet += zip(picture.right_x, picture.right_height, strict=True)
    assert sorted(feet) == sorted(tops[:-1])


def test_dendrogram_stays_put_and_is_coloured_like_the_result():
    job, data = Job(), features(np.random.default_rng(2).lognormal(size=(150, 2)))
    first, _ = drawn(job, data, k=2)
    for k in range(2, 31):
        picture, result = drawn(job, data, k=k)
        assert (picture.left_x == first.left_x).all()
        assert (np.bincount(picture.leaf_cluster, picture.leaf_size) == result.sizes).all()
        single = picture.leaf_size == 1
        assert single.any()
        assert (result.labels[picture.leaf_row[single]] == picture.leaf_cluster[single]).all()
        assert (picture.leaf_row[~single] == -1).all()
        below = picture.height <= picture.cut_height
        under = picture.leaf_cluster[picture.left_x.astype(int)]
        assert (picture.link_cluster == np.where(below, under, -1)).all()


def test_a_leaf_that_spans_clusters_has_none():
    picture, _ = drawn(Job(), features([0, 1, 10, 20, 500, 501]), leaves=2, k=3)
    assert picture.leaf_size.tolist() == [4, 2]
    assert picture.leaf_cluster[0] == -1
    assert picture.leaf_cluster[1] >= 0


@linkages
def test_thousands_of_copies_and_one_other_row(linkage):
    picture, result = drawn(Job(), features([(0, 0)] * 3000 + [(1, 1)]), linkage=linkage, k=2)
    assert result.sizes.tolist() == picture.leaf_size.tolist() == [3000, 1]
    assert picture.leaf_row.tolist() == [-1, 3000]


@linkages
@pytest.mark.parametrize("name", TWO_TRIPLES)
def test_offsets_and_scales_change_nothing(linkage, name):
    assert run(TWO_TRIPLES[name], linkage=linkage).labels.tolist() == [0, 0, 0, 1, 1, 1]


@linkages
@pytest.mark.parametrize(("rows", "k"), [([7], 1), ([7, 7, 7], 1), ([1, 2], 2)])
def test_tiny_tables(linkage, rows, k):
    job, data = Job(), features(rows)
    picture, result = drawn(job, data, linkage=linkage)
    assert len(result.sizes) == len(picture.leaf_x) == k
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
        merge_tree(job, features(blobs(3000, 2, 3)[0]), linkage)

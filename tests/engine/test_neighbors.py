import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from clusterdeck.engine.clusters.trees.merge_tree import merge_tree
from clusterdeck.engine.distances.ruler import ruler
from clusterdeck.engine.graphs.nodes import searchable_nodes
from clusterdeck.engine.neighbors import axes, distinct, space
from clusterdeck.engine.neighbors.nearest import nearest_rows
from clusterdeck.engine.neighbors.ranges import column_ranges
from clusterdeck.engine.neighbors.spanning_tree import TOO_FEW_ROWS, spanning_tree
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.running import parallel
from clusterdeck.engine.running.jobs import CancelledError, Job
from tests import builders


@st.composite
def tables(draw):
    """Narrow and wide, smooth and full of ties, in one heap and in distant ones."""
    random = np.random.default_rng(draw(st.integers(0, 999)))
    widths = st.sampled_from([1, 2, 5, 40, 101])
    shape = draw(st.sampled_from([2, 3, 31, 33, 150, 700])), draw(widths)
    rows = random.normal(size=shape) * 2
    rows += random.integers(0, 5, (shape[0], 1)) * draw(st.sampled_from([0, 20, 1e6]))
    if draw(st.booleans()):
        rows = rows.round()
    if draw(st.booleans()):
        rows[:, 1:] = 3 * (random.random(shape) < random.random(shape[1]))[:, 1:]
    if draw(st.booleans()):
        rows = rows[random.integers(0, 1 + len(rows) // 15, len(rows))]
    return rows + draw(st.sampled_from([0, 1e9]))


def prim_weights(costs):
    best, outside, weights = costs[0].copy(), np.arange(len(costs)) > 0, []
    while outside.any():
        row = np.flatnonzero(outside)[best[outside].argmin()]
        weights.append(best[row])
        best, outside[row] = np.minimum(best, costs[row]), False
    return np.sort(weights)


@given(tables(), st.integers(1, 80))
def test_nearest_rows_equal_brute_force(rows, count):
    count = min(count, len(rows) - 1)
    distances = cdist(rows, rows)
    np.fill_diagonal(distances, np.inf)
    expected = np.sort(distances)[:, :count]
    found = nearest_rows(Job(), rows, count)
    assert np.allclose(np.take_along_axis(distances, found.rows, 1), expected, rtol=1e-12, atol=0)
    assert np.allclose(found.distances * found.unit, expected)
    assert all(len(set(line)) == count for line in found.rows.tolist())


@pytest.mark.parametrize("width", [3, 40, 101])
def test_some_rows_can_be_asked_in_any_order(width):
    rows, asked = np.random.default_rng(0).normal(size=(2500, width)), np.array([2400, 3, 77])
    expected = cdist(rows[asked], rows).argsort()[:, 1:6]
    assert np.array_equal(nearest_rows(Job(), rows, 5, asked).rows, expected)


@given(tables(), st.sampled_from([1, 2, 5, 12, 40]))
def test_spanning_tree_is_minimal(rows, min_samples):
    min_samples = min(min_samples, len(rows))
    distances = cdist(rows, rows)
    cores = np.sort(distances)[:, min_samples - 1]
    reaches = np.maximum(distances, cores)
    costs = np.maximum(reaches, cores[:, None])
    tree = spanning_tree(Job(), builders.features(rows), min_samples)
    assert np.allclose(tree.weights, prim_weights(costs), rtol=1e-12, atol=0)
    assert np.allclose(tree.weights, costs[tree.sources, tree.targets])
    edges = coo_array((np.ones(len(rows) - 1), (tree.sources, tree.targets)), costs.shape)
    assert connected_components(edges)[0] == 1
    assert np.allclose(np.sqrt(tree.squared_reaches) * tree.unit, reaches.min(axis=1))
    assert np.allclose(reaches[np.arange(len(rows)), tree.anchors], reaches.min(axis=1))


def near_a_subspace(rows, width, noise):
    random = np.random.default_rng(width)
    latent = random.normal(size=(rows, 5)) + 6 * random.integers(3, size=(rows, 1))
    return latent @ random.normal(size=(5, width)) + random.normal(0, noise, (rows, width))


@pytest.mark.parametrize(
    "rows",
    [
        near_a_subspace(900, 20, 0.2),
        near_a_subspace(900, 40, 0) + 1e9,
        near_a_subspace(900, 100, 0.1).round(),
        near_a_subspace(300, 40, 0.1).repeat(3, axis=0),
        # Gaps that are lost in the rounding of the axes.
        near_a_subspace(60, 40, 0).repeat(15, axis=0) + near_a_subspace(900, 40, 1) * 1e-15,
    ],
)
def test_principal_axes_lose_no_neighbour(rows, monkeypatch):
    monkeypatch.setattr(axes, "_FEW_ROWS", 0)
    assert space.Space.of(rows).points.tree.leaves.shape[1] < 10
    distances = cdist(rows, rows)
    ascending = np.sort(distances)
    found = nearest_rows(Job(), rows, 11).rows
    assert np.array_equal(np.take_along_axis(distances, found, 1), ascending[:, 1:12])
    cores = ascending[:, 5]
    expected = prim_weights(np.maximum(np.maximum(distances, cores), cores[:, None]))
    assert np.array_equal(spanning_tree(Job(), builders.features(rows), 6).weights, expected)


def test_lists_too_long_to_keep_in_order_are_sorted_at_the_end():
    rows, asked = np.random.default_rng(0).normal(size=(1500, 3)), np.arange(0, 1500, 50)
    expected = cdist(rows[asked], rows).argsort()[:, 1:1101]
    assert np.array_equal(nearest_rows(Job(), rows, 1100, asked).rows, expected)


@pytest.mark.parametrize("factor", [1e-250, 1e250])
def test_extreme_scales_keep_their_weights(factor):
    tree = spanning_tree(Job(), builders.features(np.array([0, 1, 4, 9]) * factor), 1)
    assert tree.weights / factor == pytest.approx([1, 3, 5])


def test_one_row_has_no_edges_and_no_second_sample():
    one = builders.features([[1, 2]])
    assert len(spanning_tree(Job(), one, 1).weights) == 0
    with pytest.raises(InputError) as caught:
        spanning_tree(Job(), one, 2)
    assert caught.value.problem is TOO_FEW_ROWS


def test_ties_fall_alike_on_any_number_of_cores():
    grid = builders.features(np.random.default_rng(0).integers(0, 7, (9000, 4)))
    many = spanning_tree(Job(), grid, 4)
    with parallel.at_most(1):
        one = spanning_tree(Job(), grid, 4)
    assert np.array_equal([one.sources, one.targets], [many.sources, many.targets])


def test_the_build_reports_progress_and_stops_when_cancelled():
    seen = []
    job = Job(on_progress=seen.append, is_cancelled=lambda: len(seen) == 3)
    with pytest.raises(CancelledError):
        spanning_tree(job, builders.features(np.random.default_rng(0).random((9000, 4))), 5)
    assert 0 < seen[-1].share < 1


@given(tables())
def test_hashes_find_the_same_copies_as_sorting(rows):
    rows[::2] *= np.where(rows[::2] == 0, -1, 1)
    found = distinct._by_hashes(rows)
    _, firsts = np.unique(rows + 0.0, axis=0, return_index=True)
    assert np.array_equal(found.firsts, np.sort(firsts))
    assert np.array_equal(rows[found.firsts][found.groups], rows)


def test_rows_with_one_hash_are_still_told_apart(monkeypatch):
    monkeypatch.setattr(distinct, "_SORTED_ROWS", 0)
    monkeypatch.setattr(distinct.pd, "factorize", lambda hashes: (np.zeros(len(hashes), int), None))
    assert len(distinct.distinct_rows(Job(), builders.features([[1, 2], [1, 3], [1, 2]]))) == 2


@given(tables())
def test_column_ranges_equal_plain_ones(rows):
    assert np.array_equal(column_ranges(rows), [rows.min(axis=0), rows.max(axis=0)])


def test_rows_go_with_their_nearest_landmark():
    rows, job = np.random.default_rng(0).normal(size=(4000, 3)), Job()
    nodes = searchable_nodes(job, ruler(job, builders.features(rows), "euclidean"), 2500)
    assert len(nodes) == 2500
    assert np.array_equal(nodes.of_row, cdist(rows, rows[nodes.rows]).argmin(axis=1))


@pytest.mark.parametrize("linkage", ["ward", "centroid"])
def test_linkages_keep_their_heights_in_principal_axes(linkage, monkeypatch):
    monkeypatch.setattr(axes, "_FEW_ROWS", 0)
    rows, job = near_a_subspace(900, 40, 0.1), Job()
    assert axes.axes_of(rows).read_if_near < 20
    tree = merge_tree(job, ruler(job, builders.features(rows), "euclidean"), linkage, 0)
    assert np.allclose(tree.heights, hierarchy.linkage(rows, linkage)[:, 2], rtol=1e-10, atol=0)

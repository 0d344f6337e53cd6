"""What is read from a merge tree: outlines, outliers, its faithfulness and the heat map."""

import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist

import clusterdeck as cd
from clusterdeck.engine.clusters.hierarchical import METHOD
from clusterdeck.engine.clusters.trees.heat_map import heat_map
from clusterdeck.engine.clusters.trees.outline import outline
from clusterdeck.engine.contract.method import Sampled
from clusterdeck.engine.running.jobs import Job
from tests.builders import features
from tests.engine.planted import blobs
from tests.engine.test_hierarchical import linkages, merging, run, tree_of


@merging
def test_an_outline_is_the_top_of_scipys_branch(linkage):
    rows = np.random.default_rng(1).normal(size=(120, 2))
    tree = tree_of(features(rows), linkage)
    nodes = hierarchy.to_tree(hierarchy.linkage(rows, linkage), rd=True)[1]
    for top in tree.root, tree.children[-1, 0]:
        drawn = outline(tree, top, 20)
        assert drawn.leaves == 20
        assert drawn.nodes[-1] == top
        assert (np.diff(drawn.starts[:20]) == drawn.sizes[:19]).all()
        assert drawn.nodes[:20].max() < drawn.nodes[20:].min()
        for link, children in zip(drawn.nodes[20:], drawn.nodes[drawn.children], strict=True):
            assert set(children) == {nodes[link].left.id, nodes[link].right.id}
            assert set(tree.rows_of(link)) == set(nodes[link].pre_order())
            assert tree.parent(children[0]) == link


def test_a_node_that_spans_clusters_has_none():
    rows = [0, 1, 10, 20, 500, 501]
    tree = tree_of(features(rows), "ward")
    drawn = outline(tree, tree.root, 2)
    assert drawn.sizes.tolist() == [4, 2, 6]
    assert drawn.clusters(tree, run(rows, k=3).labels).tolist() == [-1, 2, -1]


@linkages
def test_thousands_of_copies_and_one_other_row(linkage):
    rows = [(0, 0)] * 3000 + [(1, 1)]
    tree = tree_of(features(rows), linkage)
    assert run(rows, linkage=linkage, k=2).sizes.tolist() == [3000, 1]
    assert outline(tree, tree.root, 40).sizes.tolist() == [3000, 1, 3001]


@linkages
def test_planted_outliers_join_late_and_even_rows_do_not(linkage):
    rows = np.random.default_rng(0).random((600, 2))
    assert not run(rows, linkage=linkage).row_values["late_outlier"].any()
    rows[[5, 70, 71]] = (4, 4), (-3, 2), (-3, 2.01)
    late = run(rows, linkage=linkage).row_values["late_outlier"]
    assert np.flatnonzero(late).tolist() == [5, 70, 71]


@merging
def test_the_cophenetic_correlation_equals_scipys(linkage):
    rows = np.random.default_rng(2).lognormal(size=(150, 3))
    found = cd.load(rows, scale="none").run("hierarchical", linkage=linkage).scores["cophenetic"]
    assert found == pytest.approx(
        hierarchy.cophenet(hierarchy.linkage(rows, linkage), pdist(rows))[0]
    )


def test_the_cophenetic_correlation_is_sampled_when_long_and_undefined_when_flat():
    def score(rows):
        data = features(rows)
        params = METHOD.resolve(METHOD.context(Job(), data, {"linkage": "average"}))
        return METHOD.scores["cophenetic"].compute(Job(), data, params)

    rows = blobs(2600, 2, 4)[0]
    exact = hierarchy.cophenet(hierarchy.linkage(rows, "average"), pdist(rows))[0]
    assert score(rows) == Sampled(pytest.approx(exact, abs=0.01), 2000)
    assert score(np.eye(5)) is score([1, 2]) is None


def test_a_heat_map_holds_own_means_and_puts_alike_columns_together():
    random = np.random.default_rng(0)
    one, other = random.normal(size=(2, 500))
    rows = np.column_stack([one, other, 50 + 9 * one, other / 7, np.ones(500)])
    rows[:, :4] += random.normal(0, 0.01, (500, 4))
    data = cd.load(rows).run("hierarchical").input
    tree = tree_of(data, "ward")
    heat = heat_map(Job(), data, tree, tree.root, 40, 4)
    assert {frozenset(pair) for pair in heat.columns.reshape(2, 2)} == {
        frozenset({0, 2}),
        frozenset({1, 3}),
    }
    means = [part.mean(axis=0) for part in np.split(rows[tree.rows], heat.edges[1:-1])]
    shown = rows[:, heat.columns]
    np.testing.assert_allclose(heat.means.T, np.array(means)[:, heat.columns])
    np.testing.assert_allclose(
        heat.scores.T, (heat.means.T - shown.mean(axis=0)) / shown.std(axis=0)
    )
    assert set(tree.bounds(30)) <= set(heat.edges)

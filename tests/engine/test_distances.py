"""The distances against scipy, brute force and values worked out by hand."""

import functools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist

from clusterdeck.engine.contract.params import NOT_OFFERED
from clusterdeck.engine.dataset import load
from clusterdeck.engine.distances.links import nearest, spanning_edges
from clusterdeck.engine.distances.metrics import METRICS, objection
from clusterdeck.engine.distances.ruler import distinct_under, ruler
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.running.jobs import Job
from tests.builders import features as plain

SCIPY = {name: name for name in ("euclidean", "sqeuclidean", "cosine", "correlation")} | {
    "manhattan": "cityblock",
    "maximum": "chebyshev",
}


def loaded(frame, **options):
    return load(frame, Recipe.of(kind="table", columns=list(frame), **options)).take("features")


def all_pairs(features, metric):
    rows = np.arange(len(features))
    return ruler(Job(), features, metric).between(rows, rows)


@pytest.mark.parametrize("metric", SCIPY)
@pytest.mark.parametrize("shape", [(2, 3), (65, 4), (200, 9), (7, 300)])
def test_numbers_equal_scipys(metric, shape):
    values = np.random.default_rng(0).normal(size=shape)
    values[-1] = values[0]
    found = all_pairs(plain(values), metric)
    np.testing.assert_allclose(found, cdist(values, values, SCIPY[metric]), atol=1e-12)
    assert (found == found.T).all()
    assert found[0, -1] == 0
    assert not found.diagonal().any()
    rows, others = np.array([1, 0, 1]), np.arange(len(values))[::-2]
    assert (
        ruler(Job(), plain(values), metric).between(rows, others) == found[rows][:, others]
    ).all()


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cosine", "correlation"])
def test_euclidean_coordinates_give_the_same_distances(metric):
    values = np.random.default_rng(1).normal(size=(30, 4))
    values[:2] = 0
    measure = ruler(Job(), plain(values), metric)
    lengths = cdist(measure.euclidean.values, measure.euclidean.values)
    expected = all_pairs(plain(values), metric)
    np.testing.assert_allclose(measure.from_euclidean(lengths), expected, atol=1e-12)
    assert measure.to_euclidean(expected[3, 4]) == pytest.approx(lengths[3, 4])


@pytest.mark.parametrize(("scale", "offset"), [(1e-200, 0), (1e130, 0), (1, 1e9)])
def test_scale_and_offset_lose_nothing(scale, offset):
    values = np.array([[0, 0], [3, 4], [6, 8]]) * scale + offset
    np.testing.assert_allclose(all_pairs(plain(values), "euclidean")[0], np.r_[0, 5, 10] * scale)


def test_rows_without_a_direction_follow_the_stated_rule():
    square = plain([[0, 0], [1, 0], [0, 1], [1, 1], [0, 0]])
    np.testing.assert_allclose(all_pairs(square, "cosine")[0], [0, 1, 1, 1, 0])
    assert "2 rows are 0" in ruler(Job(), square, "cosine").notices[0]
    flat = plain([[0.1, 0.1, 0.1], [1, 2, 3], [7, 7, 7], [12, 14, 16]])
    np.testing.assert_allclose(all_pairs(flat, "correlation")[:2], [[0, 1, 0, 1], [1, 0, 1, 0]])
    assert len(distinct_under(Job(), ruler(Job(), flat, "correlation"))) == 2


def test_a_row_at_the_means_has_no_direction_after_scaling():
    features = loaded(pd.DataFrame({"a": [0.1, 0.2, 0.3], "b": [0.7, 1.4, 2.1]}))
    np.testing.assert_allclose(all_pairs(features, "cosine")[1], [1, 0, 1])
    assert "scaled features" in ruler(Job(), features, "cosine").notices[0]


@pytest.mark.parametrize("scale", ["standard", "robust", "minmax", "none"])
@pytest.mark.parametrize("spelling", [(0, 1), (False, True), ("no", "yes"), ("N", "Y")])
def test_jaccard_sees_ticks_however_they_are_spelled_or_scaled(scale, spelling):
    ticks = np.random.default_rng(2).random((40, 70)) < 0.3
    ticks[:2], ticks[2] = False, True
    frame = pd.DataFrame(np.array(spelling)[ticks.astype(int)]).add_prefix("item ")
    found = all_pairs(loaded(frame, scale=scale), "jaccard")
    np.testing.assert_allclose(found, cdist(ticks, ticks, "jaccard"))


def test_jaccard_counts_each_level_of_a_category():
    frame = pd.DataFrame({"sex": list("mmffm"), "size": list("abcaa"), "car": [1, 1, 0, 0, 0]})
    np.testing.assert_allclose(all_pairs(loaded(frame), "jaccard")[0], [0, 0.5, 1, 0.75, 1 / 3])


@pytest.mark.parametrize("scale", ["standard", "none"])
def test_gower_equals_a_calculation_by_hand(scale):
    frame = pd.DataFrame(
        {"age": [20, 30, 60, 20], "town": list("abca"), "sex": list("mmff"), "same": 5.5}
    )
    features = loaded(frame, scale=scale)
    np.testing.assert_allclose(all_pairs(features, "gower")[0], [0, 1.25 / 3, 1, 1 / 3])
    weighted = loaded(frame, scale=scale, weights={"age": 2})
    np.testing.assert_allclose(all_pairs(weighted, "gower")[0], [0, 1.5 / 4, 1, 1 / 4])


def test_levenshtein_equals_its_recursive_definition():
    @functools.cache
    def edits(a, b):
        if not a or not b:
            return len(a + b)
        return min(edits(a[1:], b) + 1, edits(a, b[1:]) + 1, edits(a[1:], b[1:]) + (a[0] != b[0]))

    words = ["kitten", "sitting", "", "Straße", "strasse", "東京", "kitten", "ab" * 40]
    texts = pd.Series([word or None for word in words], dtype="str")
    features = replace(plain(np.zeros((len(words), 1))), texts=texts)
    assert all_pairs(features, "levenshtein").tolist() == [
        [edits(a, b) for b in words] for a in words
    ]
    assert len(distinct_under(Job(), ruler(Job(), features, "levenshtein"))) == 7


def test_only_valid_distances_are_offered():
    def valid(features):
        return {metric for metric in METRICS if not objection(Job(), features, metric)}

    values = np.random.default_rng(3).normal(size=(9, 3))
    always = {"euclidean", "sqeuclidean", "manhattan", "maximum", "gower"}
    assert valid(plain(values[:, :1])) == always
    assert valid(plain(values[:, :2])) == always | {"cosine"}
    assert valid(plain(values > 0)) == always | {"cosine", "correlation", "jaccard"}
    assert "jaccard" not in valid(plain(1 + (values > 0)))
    assert "levenshtein" in valid(replace(plain(values), texts=pd.Series(["a" * 2_000] * 9)))
    assert "levenshtein" not in valid(replace(plain(values), texts=pd.Series(["a" * 30_000] * 9)))
    given = replace(plain(values), distances=cdist(values, values, "cityblock"))
    assert valid(given) == {"precomputed", "euclidean"}
    assert (all_pairs(given, "precomputed") == given.distances).all()
    with pytest.raises(InputError, match="x0 is neither") as refusal:
        ruler(Job(), plain(values), "jaccard")
    assert refusal.value.problem is NOT_OFFERED


@pytest.mark.parametrize("count", [2, 3, 700])
def test_nearest_rows_and_the_spanning_tree_equal_brute_force(count):
    values = np.random.default_rng(count).integers(0, 40, (count + 5, 3)) + np.eye(count + 5, 3) / 8
    measure, rows = ruler(Job(), plain(values), "manhattan"), np.arange(count + 5)[:4:-1]
    full = cdist(values[rows], values[rows], "cityblock")
    found, distances = nearest(Job(), measure, rows, rows, min(count, 5))
    assert (found == np.argsort(full, axis=1, kind="stable")[:, :5]).all()
    assert (distances == np.sort(full, axis=1)[:, :5]).all()
    for cores in (None, distances[:, -1]):
        reach = full if cores is None else np.maximum(full, np.maximum.outer(cores, cores))
        sources, targets, weights = spanning_edges(Job(), measure, rows, cores)
        assert (weights == reach[sources, targets]).all()
        # scipy reads 0 as no edge.
        assert (weights + 1 == np.sort(minimum_spanning_tree(np.triu(reach + 1, 1)).data)).all()

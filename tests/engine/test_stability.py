"""Stability over resamples, and the columns that a clustering depends on."""

from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs

import clusterdeck as cd
from clusterdeck.engine import registry
from clusterdeck.engine.running.jobs import CancelledError, Job
from clusterdeck.engine.trust import dependence as leaving_out
from clusterdeck.engine.trust import refits
from clusterdeck.engine.trust.refits import Fit, best_matches, some_rows
from clusterdeck.engine.trust.resamples import LEFT_OUT, resamples
from clusterdeck.engine.trust.rescaling import linked_share, rescaled
from clusterdeck.engine.trust.stability import stability

CORNERS = [[0, 0, 0], [9, 0, 9], [0, 9, 9]]


def blobs(rows=150, spread=1.0):
    return make_blobs(rows, centers=CORNERS, cluster_std=spread, random_state=0)[0]


@pytest.fixture
def small_pools(monkeypatch):
    monkeypatch.setattr(refits, "_POOLS", {})
    monkeypatch.setattr(refits, "_USUAL_POOL", (600, 600))


@given(st.lists(st.tuples(st.integers(-1, 3), st.integers(-1, 4)), min_size=1, max_size=30))
def test_best_matches_equal_those_of_sets(pairs):
    own, other = np.array(pairs, np.int32).T
    matches, jaccard = best_matches(own, other, 4)
    for cluster in range(4):
        overlaps = [
            ((own == cluster) & (other == n)).sum()
            / max(((own == cluster) | (other == n)).sum(), 1)
            for n in range(5)
        ]
        assert jaccard[cluster] == pytest.approx(max(overlaps))
        assert (
            matches[cluster] == -1
            if not max(overlaps)
            else overlaps[matches[cluster]] == max(overlaps)
        )


@pytest.mark.parametrize("method", registry.names("clusters"))
def test_every_method_brings_plain_groups_back(method):
    result = cd.load(blobs()).run(method, **{"k": 3} if "k" in registry.find(method).params else {})
    found = stability(Job(), result)
    assert len(found.jaccard) == result.count == 3
    assert found.jaccard.min() > 0.9
    assert found.confidence.shape == (150,)
    assert found.confidence.mean() > 0.9


def test_a_round_cloud_is_cut_differently_each_time():
    result = cd.load(np.random.default_rng(0).normal(size=(300, 8))).run("kmeans", k=5)
    found = stability(Job(), result)
    assert found.jaccard.max() < 0.65
    assert found.confidence.mean() < 0.7


def test_the_consensus_counts_the_resamples_that_hold_both_rows():
    result, job = cd.load(blobs(40, 4)).run("kmeans", k=4), Job()
    found, labels = stability(job, result), resamples(job, Fit.of(result)).labels
    assert ((labels == LEFT_OUT).sum(axis=0) == 4).all()
    assert (np.diff(result.labels[found.consensus_rows]) >= 0).all()
    for (line, column), share in np.ndenumerate(found.consensus):
        pair = labels[:, found.consensus_rows[[line, column]]]
        both = pair[(pair != LEFT_OUT).all(axis=1)]
        assert share == pytest.approx(np.mean(both[:, 0] == both[:, 1]))
    assert ((found.consensus > 0) & (found.consensus < 1)).any()


@pytest.mark.parametrize("method", ["kmeans", "hierarchical"])
def test_rows_outside_the_sample_are_doubtful_at_the_border(small_pools, method):
    points = make_blobs(3000, centers=[[-2, 0], [2, 0]], random_state=0)[0]
    result = cd.load(points, scale="none").run(method, k=2)
    found, aside = stability(Job(), result), np.abs(points[:, 0])
    assert "sample of 600 rows" in found.notices[0]
    assert found.confidence[aside > 2].mean() > 0.99
    assert found.confidence[aside < 0.1].mean() < 0.9


@pytest.mark.parametrize(
    ("method", "params"),
    [
        ("dbscan", {"epsilon": 0.12, "min_samples": 8}),
        ("hdbscan", {"min_cluster_size": 500, "min_samples": 20}),
        ("hierarchical", {"height": 70}),
        ("anomalies", {}),
    ],
)
def test_settings_keep_their_meaning_on_a_sample(small_pools, method, params):
    result = cd.load(blobs(6000)).run(method, **params)
    assert result.count == 3
    assert stability(Job(), result).jaccard.min() > 0.9
    if params:
        fit = Fit.of(result)
        unchanged = fit.method.solve(Job(), some_rows(fit.features, np.arange(480)), fit.settings)
        assert len(unchanged.sizes) < 3 or unchanged.sizes.sum() < 400


def test_constraints_follow_their_rows():
    given = {"must_link": [[0, 5, 9]], "cannot_link": [([1, 4], 7), (3, 9)], "start_rows": [3, 8]}
    fit, rows = Fit.of(cd.load(blobs()).run("kmeans", k=3, **given)), np.array([0, 4, 7, 8, 9])
    part = some_rows(fit.features, rows)
    settings = asdict(rescaled(Job(), fit, linked_share(Job(), fit), part, rows))
    assert [settings[name] for name in given] == ["0,4", "1/2", "3"]


def test_a_distance_matrix_is_resampled_by_rows_and_columns():
    result = cd.load(cdist(blobs(), blobs(), "cityblock"), kind="distances").run("kmedoids", k=3)
    assert stability(Job(), result).jaccard.min() > 0.95
    assert leaving_out.dependence(Job(), result).empty


def test_resamples_stay_out_of_the_cache_and_can_be_cancelled():
    class Kept(dict):
        set = dict.__setitem__

    result, cache = cd.load(blobs()).run("spectral", k=3), Kept()
    first = stability(Job(cache), result)
    assert len(cache) <= 4
    assert np.array_equal(first.confidence, stability(Job(), result).confidence)
    reports = []
    with pytest.raises(CancelledError):
        stability(Job(on_progress=reports.append, is_cancelled=lambda: bool(reports)), result)


@pytest.fixture
def telling():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(200, 2)), columns=["a", "b"])
    colors = random.choice(["red", "green", "blue"], 200)
    return table.assign(color=colors, split=np.arange(200) % 2 * 30 + random.normal(size=200))


@pytest.mark.parametrize("method", ["kmeans", "dbscan", "meanshift", "pca"])
def test_leaving_out_finds_the_column_that_holds_the_groups(telling, method):
    data = cd.load(telling, scale="none")
    result = data.run("pca").cluster("kmeans", k=2) if method == "pca" else data.run(method)
    table = leaving_out.dependence(Job(), result).set_index("column")
    assert result.count == 2
    assert sorted(table.index) == ["a", "b", "color", "split"]
    assert table.index[0] == "split"
    assert table["adjusted_rand"]["split"] < 0.1
    assert table["moved"].drop("split").max() < 0.1


def test_a_wide_table_has_only_its_most_telling_columns_left_out():
    points = np.random.default_rng(0).normal(size=(80, 50))
    points[::2, 44] += 20
    table = leaving_out.dependence(Job(), cd.load(points, scale="none").run("kmeans", k=2))
    assert len(table) == leaving_out.MOST_COLUMNS
    assert table["column"][0].endswith("44")
    assert table["moved"][0] > 0.3

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn import metrics
from sklearn.datasets import make_blobs

import clusterdeck as cd
from clusterdeck.engine.contract.outcomes import Clustering
from clusterdeck.engine.distances.ruler import ruler
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.validation import spread
from clusterdeck.engine.validation.agreement import Agreement, misplaced
from clusterdeck.engine.validation.separation import separation
from tests import builders


def separated(values, clustering, metric="euclidean"):
    return separation(Job(), ruler(Job(), builders.features(values), metric), clustering)


def plain_s_dbw(values, labels):
    groups = [values[labels == label] for label in range(labels.max() + 1)]
    scatters = [np.linalg.norm(group.var(axis=0)) for group in groups]
    radius, ratios = np.sqrt(sum(scatters)) / len(groups), []
    for one, other in itertools.permutations(groups, 2):
        both, ends = np.vstack([one, other]), [one.mean(axis=0), other.mean(axis=0)]
        first, second, middle = (cdist([*ends, np.mean(ends, axis=0)], both) <= radius).sum(axis=1)
        ratios.append(middle / max(first, second, 1))
    return np.mean(scatters) / np.linalg.norm(values.var(axis=0)) + np.mean(ratios)


@given(st.integers(0, 10**6), st.integers(4, 400), st.integers(1, 5), st.integers(2, 12))
def test_scores_equal_their_definitions_with_noise_left_out(seed, rows, columns, groups):
    random = np.random.default_rng(seed)
    values = random.normal(size=(rows, columns))
    clustering = Clustering.from_groups(random.integers(-1, groups, rows))
    assume(spread.comparable(clustering) and clustering.sizes[1] > 2)
    kept = clustering.labels >= 0
    inside, labels, moved = values[kept], clustering.labels[kept], values + 1e6

    near, far = (spread.Spread.of(each, clustering) for each in (values, moved))
    sse = sum(np.var(inside[labels == n], axis=0).sum() * (labels == n).sum() for n in set(labels))
    assert spread.sse(far) == pytest.approx(sse)
    davies_bouldin = metrics.davies_bouldin_score(inside, labels)
    assert spread.davies_bouldin(near) == pytest.approx(davies_bouldin, rel=1e-4)
    calinski_harabasz = metrics.calinski_harabasz_score(inside, labels)
    assert spread.calinski_harabasz(far) == pytest.approx(calinski_harabasz, 1e-5)
    assert spread.s_dbw(far, moved, clustering.labels) == pytest.approx(plain_s_dbw(inside, labels))

    same = labels[:, None] == labels
    for metric in "euclidean", "sqeuclidean", "manhattan":
        scipy_name = metric.replace("manhattan", "cityblock")
        found, distances = separated(moved, clustering, metric), cdist(inside, inside, scipy_name)
        widths = metrics.silhouette_samples(distances, labels, metric="precomputed")
        assert found.widths[np.argsort(found.rows)] == pytest.approx(widths, abs=1e-5)
        assert found.silhouette == pytest.approx(widths.mean(), abs=1e-6)
        assert found.dunn == pytest.approx(distances[~same].min() / distances[same].max(), abs=1e-6)


@given(st.integers(0, 10**6), st.integers(2, 3000), st.integers(1, 5), st.integers(1, 5))
def test_agreement_equals_scikit_learns_and_the_best_pairing(seed, rows, known, groups):
    random = np.random.default_rng(seed)
    classes = random.integers(0, known, rows)
    mixed = np.where(random.random(rows) < 0.5, classes % groups, random.integers(-1, groups, rows))
    labels = Clustering.from_groups(mixed).labels
    found = Agreement.of(classes, labels)
    assert found.adjusted_rand() == pytest.approx(metrics.adjusted_rand_score(classes, labels))
    information = metrics.adjusted_mutual_info_score(classes, labels)
    assert found.mutual_information() == pytest.approx(information, abs=1e-8)

    table = np.zeros((6, 6), int)
    np.add.at(table, (classes, labels), 1)
    table[:, -1] *= (2 * table[:, -1] > table[:, -1].sum()) & (labels.max() >= 0)
    best = max(table[range(6), order].sum() for order in itertools.permutations(range(6)))
    assert misplaced(classes, labels, found.matches()).sum() == rows - best


def test_sampled_scores_are_close_and_see_tiny_clusters(monkeypatch):
    values, groups = make_blobs([9000, 2990, 10], cluster_std=2, random_state=1)
    clustering = Clustering.from_groups(groups)
    exact = metrics.silhouette_score(values, groups)
    assert separated(values, clustering).silhouette == pytest.approx(exact, abs=0.02)
    monkeypatch.setattr(spread, "_S_DBW_DISTANCES", 12_000)
    sampled = spread.s_dbw(spread.Spread.of(values, clustering), values, clustering.labels)
    assert sampled.value == pytest.approx(plain_s_dbw(values, groups), abs=0.03)
    assert sampled.rows < 4100


def test_the_sample_holds_each_cluster_by_its_share_and_no_noise():
    groups = np.repeat([-1, 0, 1, 2], [5000, 15_000, 4996, 4])
    values = np.random.default_rng(0).normal(size=(len(groups), 2))
    rows = separated(values, Clustering.from_groups(groups)).rows
    assert len(set(rows)) == len(rows)
    assert np.bincount(groups[rows] + 1) == pytest.approx([0, 3750, 1249, 4], abs=5)
    assert groups[rows].min() == 0
    # The file is sorted, and the sample is not its top.
    assert rows[groups[rows] == 0].mean() == pytest.approx(12_500, rel=0.03)


def test_scores_are_not_defined_without_two_clusters_or_any_spread():
    data = cd.load(np.repeat([[0.1, 7.3], [5.7, 5.1], [9.9, 0.3]], 7, axis=0))
    names = "silhouette", "davies_bouldin", "calinski_harabasz", "dunn", "s_dbw"
    for result in data.run("kmeans", k=1), data.run("dbscan", epsilon=0.1, min_samples=9):
        assert [result.scores[name] for name in names] == [None] * 5
    scores = data.run("kmeans", k=3).scores
    assert [scores["calinski_harabasz"], scores["dunn"]] == [None, None]


def test_each_score_says_its_direction_its_noise_and_its_sample():
    values, classes = make_blobs(8000, centers=[(0, 0), (9, 9)], random_state=0)
    data = cd.load(pd.DataFrame(values, columns=["x", "y"]).assign(label=classes))
    scores = data.run("dbscan", epsilon=0.1, min_samples=20).scores
    for name in (name for name, score in scores.declared.items() if score.label):
        assert "is better" in scores.note(name)
        assert "noise" in scores.note(name)
    assert "sampled" in scores.note("silhouette")
    assert "sampled" not in scores.note("sse")


def test_the_confusion_table_has_its_pairs_on_the_diagonal():
    frame = pd.DataFrame(
        {"x": [0, 0.1, 0.2, 0.3, 5, 5.1, 5.2, 9, 0.15], "label": [*"bbbaaaac", None]}
    )
    result = cd.load(frame, scale="none").run("dbscan", epsilon=0.5, min_samples=2)
    assert result.table("confusion").to_dict("list") == {
        "class": ["b", "a", "c"],
        "0": [3, 1, 0],
        "1": [0, 3, 0],
        "noise": [0, 0, 1],
    }
    assert result.table("misplaced").index.tolist() == [3]
    all_noise = cd.load(frame, scale="none").run("dbscan", epsilon=0.01, min_samples=2)
    assert all_noise.table("misplaced").index.tolist() == list(range(8))
    assert all_noise.table("confusion")["noise"].tolist() == [4, 3, 1]


def test_the_profile_is_in_the_users_units_whatever_the_preparation():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"rows": random.lognormal(size=200), "plan": random.choice([*"aab"], 200)})
    frame.loc[3, "rows"] = np.nan
    result = cd.load(frame, log=["rows"]).run("kmeans", k=3)
    groups, table = frame.groupby(result.labels), result.table("profile")
    assert table["rows"].tolist() == groups.size().tolist()
    assert table["rows_original"].tolist() == pytest.approx(groups["rows"].mean().tolist())
    assert table["plan"].tolist() == groups["plan"].agg(lambda cells: cells.mode()[0]).tolist()

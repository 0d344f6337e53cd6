import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cluster import KMeans

import clusterdeck as cd
from clusterdeck.engine.clusters.centers import solution, starts
from clusterdeck.engine.clusters.kmeans import METHOD
from clusterdeck.engine.contract.params import NOT_OFFERED
from clusterdeck.engine.features.line import Line
from clusterdeck.engine.running.jobs import Job
from tests.builders import features
from tests.engine.planted import blobs, same_partition
from tests.engine.test_kmeans import run, sse

# Split by x, the SSE is 4. Split by y it is 100, and Lloyd's algorithm stays there.
CORNERS = [(0, 0), (0, 2), (10, 0), (10, 2)]
BY_X, BY_Y = [0, 0, 1, 1], [0, 1, 0, 1]
GRID = np.random.default_rng(0).normal(size=(1000, 2)) + 9 * np.tile(
    list(np.ndindex(5, 5)), (40, 1)
)


def least_sse(values, k):
    """The quadratic recurrence, with every run measured about its own mean."""
    values = np.sort(values)
    ends = range(len(values) + 1)
    cost = {
        (a, b): (values[a:b] - values[a]).var() * (b - a)
        for a, b in itertools.combinations(ends, 2)
    }
    best = [0] + [np.inf] * len(values)
    for _ in range(k):
        best = [0] + [min(best[a] + cost[a, b] for a in range(b)) for b in ends[1:]]
    return best[-1]


@given(st.integers(0, 10**6), st.integers(1, 9), st.sampled_from(["ties", "skewed", "far"]))
def test_one_column_is_exact(seed, k, kind):
    random = np.random.default_rng(seed)
    values = {
        "ties": random.integers(0, 12, 30).astype(float),
        "skewed": random.lognormal(0, 2, 30),
        "far": random.integers(0, 50, 30) + random.choice([0, 1e9, 1e14], 30),
    }[kind]
    labels = run(values, k=k).labels
    found = sum(
        (part - part[0]).var() * len(part) for part in (values[labels == n] for n in set(labels))
    )
    assert found == pytest.approx(least_sse(values, k), rel=1e-9)
    assert labels.max() + 1 == min(k, len(set(values)))


def test_one_column_beats_a_single_start():
    values = np.random.default_rng(0).lognormal(size=5000)
    peer = KMeans(30, n_init=1, random_state=0).fit(values[:, None])
    assert sse(values, run(values, k=30).labels) < 0.99 * peer.inertia_


def test_breaks_are_the_lowest_values_of_the_upper_clusters():
    line = Line.of(Job(), np.array([50.0, 1, 2, 10, 11, 2]), 3)
    assert [line.breaks(Job(), k).tolist() for k in (1, 2, 3)] == [[], [50], [10, 50]]


def test_one_column_past_the_limit_says_so(monkeypatch):
    monkeypatch.setattr(solution, "MOST_CELLS", 100)
    assert "not exact" in run(np.arange(60), k=2).notices[0]
    assert not run(np.arange(60) % 9, k=2).notices


def test_merging_finds_what_one_random_start_misses():
    best = sse(GRID, np.arange(1000) % 25)
    assert sse(GRID, run(GRID, k=25, init="merge", restarts=1).labels) <= best
    assert sse(GRID, run(GRID, k=25, init="random", restarts=1).labels) > 1.3 * best


def test_single_starts_spread_as_in_scikit_learn():
    result = cd.load(GRID, scale="none").run("kmeans", k=25, restarts=40)
    reached = result.table("restarts").groupby("init")["sse"]
    assert reached.size().to_dict() == {"random": 40, "k-means++": 40, "kept": 1}
    assert reached.min()["kept"] == pytest.approx(result.scores["sse"])
    for init in "random", "k-means++":
        peer = [KMeans(25, init=init, n_init=1, random_state=n).fit(GRID) for n in range(40)]
        assert reached.mean()[init] == pytest.approx(np.mean([p.inertia_ for p in peer]), rel=0.15)
    assert reached.mean()["random"] > 2 * reached.mean()["k-means++"]


@given(st.integers(0, 10**6), st.integers(2, 6))
def test_a_warm_start_ends_where_scikit_learn_does(seed, k):
    rows = np.random.default_rng(seed).normal(size=(200, 3))
    peer = KMeans(k, init=rows[:k], n_init=1, tol=0).fit(rows)
    assert same_partition(run(rows, centers=rows[:k]).labels, peer.labels_)
    assert same_partition(run(rows, start_rows=range(k)).labels, peer.labels_)


@pytest.mark.parametrize(
    "start",
    [
        {"centers": "5,0; 5,2"},
        {"centers": [[5, 0], [5, 2]]},
        {"centers": pd.DataFrame([[5, 0], [5, 2]])},
        {"centers": pd.DataFrame({"note": ["a;b", "c,d"], "x1": [0, 2], "x0": [5, 5]})},
        {"start_rows": "0,2;1,3"},
        {"start_rows": [[0, 2], np.array([1, 3])]},
    ],
)
def test_every_spelling_of_a_start_is_followed(start):
    assert same_partition(run(CORNERS, k=2).labels, BY_X)
    assert same_partition(run(CORNERS, **start).labels, BY_Y)
    ((name, value),) = start.items()
    spelled = METHOD.params[name].parse(value)
    assert METHOD.params[name].parse(spelled) == spelled


def test_centres_are_in_the_units_of_the_file():
    frame = pd.DataFrame(np.array(CORNERS * 3) * (7, 1000) + 500, columns=["age", "pay"])
    data = cd.load(frame, columns=["age", "pay"])
    for centers, expected in ("500,1500;570,1500", BY_X), ("535,500;535,2500", BY_Y):
        result = data.run("kmeans", centers=centers)
        assert same_partition(result.labels, expected * 3)
        again = data.run("kmeans", centers=result.table("centers"))
        assert same_partition(again.labels, expected * 3)


def test_centres_name_levels_and_dates_as_the_file_does():
    days = pd.to_datetime(["2024-01-01", "2024-06-01"] * 6)
    frame = pd.DataFrame({"plan": list("aabb") * 3, "pay": np.arange(12) ** 2.0, "since": days})
    data = cd.load(frame, columns=list(frame))
    by_plan = data.run("kmeans", centers="a,42,2024-03-17;b,42,2024-03-17")
    assert same_partition(by_plan.labels, BY_X * 3)
    again = data.run("kmeans", centers=by_plan.table("centers"))
    assert same_partition(again.labels, BY_X * 3)
    for centers in "c,42,2024-03-17", "a,much,2024-03-17", "a,42,never":
        with pytest.raises(cd.InputError) as caught:
            data.run("kmeans", centers=centers)
        assert caught.value.problem is starts.CENTERS_MISFIT


def test_known_classes_start_it_and_unlabelled_rows_follow():
    data = replace(features(CORNERS * 2), classes=np.int32([4, 1, 4, 1, -1, -1, -1, -1]))
    assert same_partition(METHOD.run(Job(), data, init="classes").labels, BY_Y * 2)


@pytest.mark.parametrize(("given_starts", "how"), [(2, "k-means++"), (9, "merged")])
def test_a_start_is_fitted_to_k(given_starts, how):
    rows, groups = blobs(300, 2, 4)
    firsts = np.argsort(pd.Series(groups).groupby(groups).cumcount(), kind="stable")
    result = run(rows, k=4, start_rows=firsts[:given_starts])
    assert same_partition(result.labels, groups)
    assert how in result.notices[0]


@pytest.mark.parametrize("centers", ["1e300,-1e300;1e299,0", "5,1;5,1"])
def test_far_or_equal_centres_still_give_k_clusters(centers):
    assert len(run(np.array(CORNERS) * 1e-30, centers=centers).sizes) == 2


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ({"centers": "1,2;3"}, starts.CENTERS_MISFIT),
        ({"centers": "1,two"}, starts.CENTERS_MISFIT),
        ({"centers": pd.DataFrame({"x0": [1]})}, starts.CENTERS_MISFIT),
        ({"centers": "1,nan"}, starts.BAD_CENTERS),
        ({"centers": [[1, None]]}, starts.BAD_CENTERS),
        ({"centers": "[[1,"}, starts.BAD_CENTERS),
        ({"init": "classes"}, NOT_OFFERED),
        ({"init": "random", "centers": "1,2"}, NOT_OFFERED),
    ],
)
def test_a_bad_start_is_named(settings, problem):
    with pytest.raises(cd.InputError) as caught:
        run(CORNERS, **settings)
    assert caught.value.problem is problem


def test_a_long_tables_start_is_filled_up_with_its_rare_far_groups():
    rows = np.random.default_rng(0).normal(size=(60_000, 2))
    rows[:25_000, 0] += 20
    rows[[5, 30_000], 1] += 900
    rows[59_000, 1] -= 900
    found = run(rows, k=4, start_rows="0,1,2;40000,40001")
    assert found.sizes.tolist() == [34_998, 24_999, 2, 1]


def test_a_long_tables_filled_start_is_as_good_as_scikit_learns_best_of_ten():
    rows = blobs(30_000, 4, 9)[0]
    peer = KMeans(12, n_init=10, random_state=0).fit(rows)
    assert sse(rows, run(rows, k=12, start_rows="0;1").labels) <= 1.01 * peer.inertia_

"""Agreement in sweeps, stable stretches, flows and comparisons."""

import itertools
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import DBSCAN
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import NearestNeighbors

import clusterdeck as cd
from clusterdeck.cli import main
from clusterdeck.engine import dataset
from clusterdeck.engine.contract.outcomes import Clustering
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.results import likeness
from clusterdeck.engine.running.cache import MemoryCache
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.sensitivity import comparison, course, ranges
from clusterdeck.engine.sweep import Trial, readings

# Two pairs of blobs: four groups at a small radius, and two at a larger one.
POINTS = make_blobs(
    600, centers=[(0, 0), (3, 0), (20, 0), (20, 3)], cluster_std=0.25, random_state=0
)[0]
LISTS = [np.flatnonzero(row).tolist() for row in np.random.default_rng(0).random((200, 8)) < 0.5]


@pytest.fixture(scope="module")
def data():
    return cd.load(POINTS, scale="none")


def prepared(source, **settings):
    return dataset.load(source, Recipe.of(**settings))


def test_agreement_is_the_adjusted_rand_index_with_the_setting_before(data):
    values = [0.05, 0.1, 0.5, 3]
    table = data.sweep("dbscan", epsilon=values, min_samples=5, scores=["agreement"])
    labels = [data.run("dbscan", epsilon=value, min_samples=5).labels for value in values]
    expected = [np.nan, *itertools.starmap(adjusted_rand_score, itertools.pairwise(labels))]
    assert list(table) == ["epsilon", "agreement"]
    np.testing.assert_allclose(table["agreement"], expected)


def test_a_grid_has_the_agreement_along_each_parameter(data):
    ks, linkages = [2, 3, 6], ["ward", "single"]
    table = data.sweep("hierarchical", k=ks, linkage=linkages, scores="agreement")
    table = table.set_index(["k", "linkage"])
    labels = {at: data.run("hierarchical", k=at[0], linkage=at[1]).labels for at in table.index}
    along_k = adjusted_rand_score(labels[6, "single"], labels[3, "single"])
    along_linkage = adjusted_rand_score(labels[6, "single"], labels[6, "ward"])
    expected = [(along_k + along_linkage) / 2, along_k, along_linkage]
    np.testing.assert_allclose(table.loc[6, "single"], expected)
    assert table["agreement_k"].isna().tolist() == [True] * 2 + [False] * 4
    assert table["agreement_linkage"].isna().tolist() == [True, False] * 3


@pytest.mark.parametrize(
    ("kind", "method", "swept", "sides"),
    [
        ("baskets", "rules", {"minconf": [0.45, 0.55]}, ["antecedent", "consequent"]),
        ("baskets", "itemsets", {"keep": ["maximal", "closed"]}, ["items"]),
        ("sequences", "sequences", {"max_gap": [1, 3]}, ["items"]),
    ],
)
def test_patterns_agree_by_the_share_that_both_have(kind, method, swept, sides):
    data = cd.load([each for each in LISTS if each], kind=kind)
    ((name, values),) = swept.items()
    frames = (data.run(method, minsup=0.1, **{name: value}).to_frame() for value in values)
    one, other = (set(frame[sides].itertuples(index=False)) for frame in frames)
    found = data.sweep(method, minsup=0.1, scores="agreement", **swept)["agreement"][1]
    assert 0 < found == len(one & other) / len(one | other) < 1


def test_maps_agree_by_their_neighbours():
    data = cd.load(np.random.default_rng(0).normal(size=(200, 5)))
    maps = (data.run("pca", dimensions=count).coordinates for count in (2, 3))
    one, other = (NearestNeighbors(n_neighbors=10).fit(m).kneighbors()[1] for m in maps)
    expected = np.mean([len(set(a) & set(b)) for a, b in zip(one, other, strict=True)]) / 10
    table = data.sweep("pca", dimensions=[2, 3, 3], scores="agreement")
    assert table["agreement"][1:].tolist() == [pytest.approx(expected), 1]


def test_a_sample_of_many_rows_gives_nearly_the_same_agreement(monkeypatch):
    monkeypatch.setattr(likeness, "COMPARED_ROWS", 1_000)
    # Every other row belongs to one half, which a sample of every fourth would miss.
    values = np.random.default_rng(0).random((4_000, 1)) + np.arange(4_000)[:, None] % 2 * 3
    data = cd.load(values)
    exact = adjusted_rand_score(*(data.run("kmeans", k=k).labels for k in (2, 3)))
    found = data.sweep("kmeans", k=[2, 3], scores="agreement")["agreement"][1]
    assert found != exact
    assert found == pytest.approx(exact, abs=0.04)


def test_a_refused_setting_raises_in_python_and_is_a_gap_on_request():
    with pytest.raises(cd.InputError, match="rows"):
        cd.load(POINTS[:5]).sweep("kmeans", k=[2, 9])
    trial = Trial(prepared(POINTS[:5]), "kmeans", {})
    good, bad = readings(Job(), trial, {"k": [2, 9]}, ("clusters",), gaps=True)
    assert (good.scores, good.failure) == ({"clusters": 2}, "")
    assert bad.params == {"k": 9}
    assert "rows" in bad.failure


def test_stretches_are_where_scikit_learn_finds_the_same_groups(data):
    values = np.geomspace(0.02, 30, 40).round(3)
    table = data.stable("dbscan", epsilon=values, min_samples=5).set_index("count")
    assert sorted(table.index) == [2, 4]
    for count, stretch in table.iterrows():
        ends = [DBSCAN(stretch[end], min_samples=5).fit_predict(POINTS) for end in ("low", "high")]
        assert [np.count_nonzero(np.bincount(e[e >= 0]) >= 6) for e in ends] == [count, count]
        beyond = DBSCAN(values[values > stretch["high"]][0], min_samples=5).fit_predict(POINTS)
        assert beyond.max() + 1 < count


def test_no_stretch_is_all_noise_or_one_cluster_or_a_step_of_k():
    cloud = cd.load(np.random.default_rng(0).normal(size=(1_000, 2)))
    assert cloud.stable("dbscan", epsilon=np.geomspace(1e-4, 10, 60), min_samples=10).empty
    assert cloud.stable("kmeans", k=range(1, 9)).empty


@given(st.lists(st.integers(0, 12), max_size=25), st.sets(st.integers(0, 24), max_size=3))
def test_runs_hold_only_alike_neighbours_and_include_the_longest(levels, unknown):
    positions = [at for at in range(len(levels)) if at not in unknown]

    def agreement(one, other):
        return 1.0 if abs(levels[one] - levels[other]) <= 5 else 0.0

    def holds(first, last):
        within = range(first, last + 1)
        return set(within) <= set(positions) and np.ptp([levels[at] for at in within]) <= 5

    runs = course._runs(positions, agreement, "clusters")
    possible = [
        b - a + 1 for a, b in itertools.combinations(positions, 2) if b > a + 1 and holds(a, b)
    ]
    assert all(itertools.starmap(holds, runs))
    assert all(one[1] < other[0] for one, other in itertools.pairwise(runs))
    assert max((b - a + 1 for a, b in runs), default=0) == max(possible, default=0)


@pytest.mark.parametrize(
    ("method", "params", "words"),
    [
        ("dbscan", {"epsilon": [1, 2], "min_samples": [3, 4]}, "one parameter only"),
        ("hierarchical", {"linkage": ["ward", "single"]}, "no order"),
        ("pca", {}, "no slider"),
        ("dbscan", {"eps": [1, 2]}, "no parameter called 'eps'"),
    ],
)
def test_stretches_need_one_ordered_parameter(data, method, params, words):
    with pytest.raises(cd.InputError, match=words):
        data.stable(method, **params)


class Recording(MemoryCache):
    def __init__(self):
        super().__init__()
        self.given = []

    def set(self, key, value):
        self.given.append(value)
        super().set(key, value)


@pytest.mark.parametrize(
    ("names", "is_long", "keeps"),
    [(["k"], True, True), (["seed", "k"], False, True), (["seed", "k"], True, False)],
)
def test_a_grid_of_a_long_table_keeps_its_readings_and_not_its_fits(
    names, is_long, keeps, monkeypatch
):
    monkeypatch.setattr(course, "_KEPT_ROWS", len(POINTS) - is_long)
    job, trial = Job(Recording()), Trial(prepared(POINTS), "kmeans", {})
    axes = dict.fromkeys(names, (2, 3))
    first = list(readings(course.sparing(job, trial, *names), trial, axes, ("clusters",)))
    assert any(isinstance(value, Clustering) for value in job.cache.given) == keeps
    assert list(readings(job, trial, axes, ("clusters",))) == first


def test_a_strip_shares_its_index_but_not_its_labels():
    job = Job(Recording())
    trial = Trial(prepared(POINTS), "dbscan", {"min_samples": 5})
    along, found = course.Course(trial, "epsilon", np.linspace(0.01, 1, 30).tolist()), {}
    assert len(list(along.fill(job, found, along.missing(found)))) == 30
    assert not any(isinstance(value, Clustering) for value in job.cache.given)
    assert along.known(job).keys() == found.keys()

    job.cache.given.clear()
    trial.at(epsilon=0.123).run(job)
    assert [type(value) for value in job.cache.given] == [Clustering]


def test_the_minsup_strip_ends_at_the_pattern_limit():
    baskets, values = prepared(LISTS, kind="baskets"), [0.01, 0.05, 0.1, 0.2, 0.4]
    counts = [len(Trial(baskets, "itemsets", {"minsup": v}).run(Job())) for v in values]
    along, found = (
        course.Course(Trial(baskets, "itemsets", {"limit": counts[2]}), "minsup", values),
        {},
    )
    assert list(along.fill(Job(), found, along.missing(found))) == [4, 3, 2, 1]
    assert (along.limit(found), along.missing(found)) == (1, [])
    assert [found[at].scores["count"] for at in (2, 3, 4)] == counts[2:]


def test_any_parameter_has_legal_values_to_try():
    trial = Trial(prepared(POINTS), "hierarchical", {})
    assert ranges.sweep_values(Job(), trial, "seed", 12) == list(range(8))
    assert ranges.sweep_values(Job(), trial, "k", 3, 4, 8) == [4, 6, 8]
    assert "single" in ranges.sweep_values(Job(), trial, "linkage", 2)
    with pytest.raises(cd.InputError, match="Start it lower"):
        ranges.sweep_values(Job(), trial, "k", 3, 9, 4)
    with pytest.raises(cd.InputError, match="k must be"):
        ranges.sweep_values(Job(), trial, "k", 3, -1, 4)


def test_a_flow_is_the_cross_table_of_neighbouring_settings(data):
    values = [0.08, 0.5, 4]
    table = data.flow("dbscan", epsilon=values, min_samples=5)
    for start, end in itertools.pairwise(values):
        sides = [data.run("dbscan", epsilon=value, min_samples=5).labels for value in (start, end)]
        step = table[(table["from_epsilon"] == start) & (table["to_epsilon"] == end)]
        expected = pd.DataFrame(np.transpose(sides)).value_counts().to_dict()
        assert step.set_index(["source", "target"])["rows"].to_dict() == expected
    assert table[table["from_epsilon"] == 0.5]["event"].tolist() == ["merges"] * 4
    assert "from noise" in table["event"].tolist()
    assert sorted(data.flow("kmeans", k=[2, 3])["event"]) == ["splits", "splits", "stays"]


def test_a_flow_without_values_spans_the_groups_and_includes_the_setting(data):
    assert data.flow("kmeans", k=10)["to_k"].unique().tolist() == list(range(9, 16))
    assert 0.2 in data.flow("dbscan", epsilon=0.2)["to_epsilon"].tolist()
    with pytest.raises(cd.InputError, match="no groups"):
        data.flow("tsne")
    with pytest.raises(cd.InputError, match="two values"):
        data.flow("kmeans", k=[3])


@pytest.mark.parametrize("epsilon", [0.001, 0.06, 0.5, 4])
def test_the_fewest_rows_move(data, epsilon):
    before, after = data.run("kmeans", k=5), data.run("dbscan", epsilon=epsilon, min_samples=5)
    found, crossed = cd.compare(before, after), pd.crosstab(before.labels, after.labels)
    clustered = crossed.drop(columns=-1, errors="ignore").to_numpy()
    stayed = clustered[linear_sum_assignment(clustered, maximize=True)].sum()
    assert found.moved.sum() == len(POINTS) - stayed == found.moves.query("moved")["rows"].sum()
    assert found.agreement == pytest.approx(adjusted_rand_score(before.labels, after.labels))
    np.testing.assert_array_equal(found.cross_table(), crossed)
    assert cd.compare(after, before).moved.sum() == found.moved.sum()
    assert not cd.compare(after, after).moved.any()


def test_only_groups_of_the_same_rows_are_compared(data):
    frame = pd.DataFrame(POINTS, columns=["x", "y"]).assign(half=["a", "b"] * 300)
    halves = [cd.load(frame, where=[f"half = {half}"]).run("kmeans", k=2) for half in "ab"]
    for one, other in (halves, (halves[0], data.run("kmeans", k=2))):
        with pytest.raises(cd.InputError, match="same rows"):
            comparison.compare(one, other)
    with pytest.raises(cd.InputError, match="pca gives no groups"):
        cd.compare(data.run("pca"), halves[0])


def test_the_commands_give_what_python_gives(tmp_path, capsys):
    path, out = tmp_path / "points.csv", tmp_path / "out.csv"
    pd.DataFrame(POINTS * [1, 30], columns=["x", "y"]).to_csv(path, index=False)
    data = cd.load(path)

    def table(*words):
        assert main([*words[:2], str(path), *words[2:], "--out", str(out)]) == 0
        return pd.read_csv(out)

    pd.testing.assert_frame_equal(table("stable", "dbscan"), data.stable("dbscan"))
    flow = table("flow", "kmeans", "--k", "2:4")
    pd.testing.assert_frame_equal(flow, data.flow("kmeans", k=[2, 3, 4]), check_dtype=False)

    before = data.run("hierarchical", k=3)
    for other, after in {
        "scale=none": cd.load(path, scale="none").run("hierarchical", k=3),
        "height=5": data.run("hierarchical", height=5),
        "kmeans:k=2": data.run("kmeans", k=2),
    }.items():
        capsys.readouterr()
        moved = table(
            "compare", "hierarchical", "--k", "3", "--against", other, "--json", "--table", "moved"
        )
        expected = cd.compare(before, after)
        assert json.loads(capsys.readouterr().out) == expected.describe()
        assert moved["after"].tolist() == after.labels[expected.moved].tolist()
    assert main(["compare", "kmeans", str(path), "--against", "gmm:4"]) == 2
    assert "does not say what to compare" in capsys.readouterr().err


def test_values_of_minsup_that_ask_for_one_count_are_no_stretch():
    data = cd.load([["a", "b"]] * 10, kind="baskets")
    assert data.stable("itemsets", minsup=np.linspace(0.11, 0.2, 9)).empty
    assert data.stable("itemsets", minsup=np.linspace(0.11, 0.9, 9))["settings"].tolist() == [9]

"""Whole journeys under the edit distance and as pattern columns."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

import clusterdeck as cd
from clusterdeck.cli import main
from clusterdeck.engine.distances.ruler import text_gauge
from clusterdeck.engine.features.journeys import THEN, journey_texts
from clusterdeck.engine.features.shuffling import shuffled
from clusterdeck.engine.patterns.journeys import typical
from clusterdeck.engine.patterns.journeys.tables import journey_frame
from clusterdeck.engine.running.jobs import Job
from tests import builders

NAMES = st.sampled_from(["a", "ab", "b", "a → b", f"b{THEN}a", "é😀"])
CASES = st.lists(st.lists(st.sets(NAMES, min_size=1, max_size=2), max_size=5), max_size=6)
# The same events in three orders, so that counts cannot tell them apart.
ORDERS = ["abcdefgh", "hgfedcba", "cgaehbfd"]
WAYS = [{}, {"case_columns": "patterns"}]


def edits(one, other):
    row = list(range(len(other) + 1))
    for at, event in enumerate(one, 1):
        above, row = row, [at]
        for place, rival in enumerate(other):
            row.append(min(above[place] + (event != rival), above[place + 1] + 1, row[-1] + 1))
    return row[-1]


def planted(count, seed=0, spare="xy"):
    random, kinds = np.random.default_rng(seed), np.arange(count) % 3
    cases = [list(ORDERS[kind]) for kind in kinds]
    for case in cases:
        case.insert(random.integers(9), str(random.choice(list(spare))))
        del case[random.integers(9)]
    rows = [(n, event, step) for n, case in enumerate(cases) for step, event in enumerate(case)]
    return pd.DataFrame(rows, columns=["case", "event", "time"]), kinds


@settings(max_examples=60)
@given(CASES)
def test_distances_and_the_typical_journey_equal_brute_force(cases):
    cases = [*cases, [{"a"}]]
    flat = [[event for step in case for event in sorted(step)] for case in cases]
    wanted = np.array([[edits(one, other) for other in flat] for one in flat])
    data, every = builders.sequences(cases), np.arange(len(cases))
    gauge = text_gauge(journey_texts(data), by_events=True)
    assert gauge.against(every)(every).tolist() == wanted.tolist()
    found = journey_frame(Job(), data, "typical", {}).iloc[0]
    own = wanted[int(found["case"]) - 1]
    assert own.mean() == wanted.mean(axis=1).min() == pytest.approx(found["mean_edits"])
    assert found["alike"] == np.count_nonzero(own == 0)


def test_each_of_very_many_events_is_one_edit():
    long = [[f"e{n}"] for n in range(70_000)]
    texts = journey_texts(builders.sequences([long, long[56_000:56_002], long[56_001:56_003]]))
    assert text_gauge(texts, True).against(np.array([2]))(np.array([1])).item() == 2


def test_a_sample_gives_a_journey_nearly_as_typical(monkeypatch):
    log, kinds = planted(900)
    data = cd.load(log).with_groups(kinds)
    exact = data.journeys("typical", by="cluster")
    assert exact["journey"].tolist() == [" → ".join(order) for order in ORDERS]
    monkeypatch.setattr(typical, "_AFFORDABLE", 5e5)
    rough = cd.load(log).with_groups(kinds).journeys("typical", by="cluster")
    assert not rough["exact"].any()
    assert (rough["mean_edits"] / exact["mean_edits"]).between(1, 1.3).all()


@pytest.mark.parametrize(
    ("settings", "method", "params"),
    [
        ({}, "kmedoids", {}),
        ({}, "hierarchical", {"k": 3, "metric": "levenshtein"}),
        ({}, "hdbscan", {"min_cluster_size": 20, "metric": "levenshtein"}),
        (WAYS[1], "kmedoids", {}),
        (WAYS[1], "kmeans", {"k": 3}),
    ],
)
def test_orders_are_told_apart_where_counts_cannot(settings, method, params):
    log, kinds = planted(150)
    found = cd.load(log, view="cases", **settings).run(method, **params)
    assert adjusted_rand_score(kinds, found.labels) > 0.95
    assert found.table("typical_journeys")["cases"].tolist() == found.outcome.sizes.tolist()
    assert adjusted_rand_score(kinds, cd.load(log, view="cases").run("kmeans", k=3).labels) < 0.1


@pytest.mark.parametrize("settings", WAYS)
def test_the_verdict_tells_kinds_of_journey_from_noise(settings):
    log = planted(240)[0]
    mixed = log.assign(event=np.random.default_rng(0).permutation(log["event"]))
    real, chance = (cd.load(each, view="cases", **settings) for each in (log, mixed))
    assert real.verdict("kmedoids", k=3).level == "strong"
    assert chance.verdict("kmedoids", k=3).level == "none"


def test_shuffling_loses_the_kinds_of_journey():
    data = cd.load(planted(90)[0], view="cases")
    mixed = cd.Data(shuffled(Job(), data._dataset, 0))
    assert mixed.run("kmedoids", k=3).scores["cost"] > 2 * data.run("kmedoids", k=3).scores["cost"]


@pytest.mark.parametrize("settings", WAYS)
def test_a_saved_analysis_labels_journeys_with_other_events(settings, tmp_path, capsys):
    planted(90)[0].to_csv(tmp_path / "old.csv", index=False)
    flags = [word for name, value in settings.items() for word in ("--case-columns", value)]
    saved, out = str(tmp_path / "kinds.clusterdeck"), str(tmp_path / "out.csv")
    run = ["run", "kmedoids", str(tmp_path / "old.csv"), "--view", "cases", "--k", "3", *flags]
    assert not main([*run, "--hide", "y", "--save", saved, "--out", out])
    before = pd.read_csv(out)["cluster"]
    assert not main(["replay", saved])
    for count in 1, 30:
        log, kinds = planted(count, 1, "AB")
        log.to_csv(tmp_path / "new.csv", index=False)
        assert not main(["assign", saved, str(tmp_path / "new.csv"), "--out", out])
        assert pd.read_csv(out)["cluster"].tolist() == before[kinds].tolist()


def test_pattern_columns_tick_the_cases_that_hold_them():
    log = planted(60)[0]
    frame = cd.load(log, view="cases", case_columns="patterns", scale="none", hide="a").features
    journeys = log.groupby("case")["event"].sum()
    assert len(frame.columns) > 10
    for name, ticks in frame.items():
        assert "a" not in name
        assert ticks.tolist() == journeys.str.contains(name.replace(THEN, ".*")).tolist()


def test_step_columns_and_reshaping_reach_the_edit_distance():
    steps = pd.DataFrame(map(list, ["aaab", "abbb", "bbba", "baaa"])).add_prefix("step ")
    assert cd.load(steps).run("kmedoids", k=2).scores["cost"] == 4
    assert cd.load(steps, repeats="collapse").run("kmedoids", k=2).scores["cost"] == 0


def test_the_command_line_clusters_first(tmp_path, capsys):
    planted(90)[0].to_csv(path := tmp_path / "log.csv", index=False)
    shared = [str(path), "--view", "cases", "--clusters", "kmedoids:k=3"]

    def table(*words):
        assert not main([*words, *shared, "--out", str(tmp_path / "out.csv")])
        return pd.read_csv(io.StringIO((tmp_path / "out.csv").read_text()))

    assert table("journeys", "typical", "--by", "cluster")["cases"].tolist() == [30] * 3
    assert table("run", "precursors", "--outcome", "cluster")["count"].max() in range(20, 31)
    assert table("journeys", "next", "--prefix", "a -> b")["next"][0] == "c"
    assert table("run", "sequence_rules", "--minconf", "0.6")["confidence"].min() >= 0.6

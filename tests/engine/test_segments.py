import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import ks_2samp
from sklearn.datasets import make_blobs, make_circles
from sklearn.metrics import f1_score, precision_score, recall_score, silhouette_samples
from sklearn.tree import DecisionTreeClassifier

from clusterdeck.engine import dataset, results
from clusterdeck.engine.explanation import bins, naming, profiles, rules
from clusterdeck.engine.explanation.naming import Naming
from clusterdeck.engine.explanation.profiles import explain_rows
from clusterdeck.engine.explanation.segments import Segments
from clusterdeck.engine.features import filters, stored
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.recipe import Recipe, row_numbers
from clusterdeck.engine.running.jobs import Job


def load(table, **recipe):
    return dataset.load(table, Recipe.of(**recipe))


def run(table, method="kmeans", recipe=(), **params):
    return results.run(Job(), load(table, **dict(recipe)), method, params)


def refusal(work, *arguments, **named):
    with pytest.raises(InputError) as caught:
        work(*arguments, **named)
    return caught.value.problem


@pytest.fixture(scope="module")
def people():
    random = np.random.default_rng(0)
    size = 3000
    return pd.DataFrame(
        {
            "age": random.uniform(18, 80, size).round(1),
            "income": random.lognormal(10.5, 0.6, size),
            "town": random.choice(["Oslo", "Rome", "Bern", "Riga", "Lima"], size),
            "score": np.where(random.random(size) < 0.2, np.nan, random.normal(size=size)),
            "joined": pd.Timestamp("2019") + pd.to_timedelta(random.integers(0, 1500, size), "D"),
            "churn": random.choice(["no", "yes"], size, p=[0.7, 0.3]),
        }
    )


@pytest.fixture(scope="module")
def blobs():
    return make_blobs(900, centers=[(0, 0), (8, 0), (0, 8), (9, 9)], random_state=0)[0]


@pytest.mark.parametrize(
    ("chosen", "parts"),
    [
        ("age >= 40 and income < 30000", {"age ≥ 40", "income < 30,000"}),
        ("30 <= age < 50", {"30 ≤ age < 50"}),
        ("town in ('Oslo', 'Rome') and age < 60", {"town is in (Oslo, Rome)", "age < 60"}),
        ("town != 'Lima'", {"town is not Lima"}),
        ("score != score", {"score is missing"}),
        ("not score < 1", {"(score ≥ 1 or missing)"}),
        ("joined >= '2021-03-01'", {"joined ≥ 2021-03-01"}),
        ("age < 25 or income >= 100000", {"age < 25 or income ≥ 100,000"}),
    ],
)
def test_a_planted_rule_comes_back_in_the_users_units(people, chosen, parts):
    data = load(people, log=["income"], include=["joined"])
    rule = explain_rows(Job(), data, people.eval(chosen, engine="python")).rule(0)
    assert set(rule.text.replace("Rome, Oslo", "Oslo, Rome").split(" and ")) == parts
    assert (rule.precision, rule.recall) == (1, 1)


def test_rules_are_judged_on_rows_that_did_not_shape_them():
    random = np.random.default_rng(0)
    found = explain_rows(Job(), load(random.normal(size=(200, 300))), range(100))
    held = rules.held_out_split([found.rows(0), found.rows(1)])[1]
    member, met, rule = found.labels == 0, found.rule_rows(0), found.rule(0)
    assert rule.held_out == 30
    assert rule.precision == precision_score(member[held], met[held]) < 0.65
    assert rule.recall == recall_score(member[held], met[held])
    assert precision_score(member[~held], met[~held]) > 0.75


def test_short_rules_do_as_well_as_a_deeper_tree_of_scikit_learn():
    values = make_blobs(4000, 6, centers=8, cluster_std=3, random_state=1)[0]
    found = Segments(run(values, k=8))
    held = rules.held_out_split([found.rows(n) for n in found.sizes])[1]
    tree = DecisionTreeClassifier(max_depth=5, random_state=0)
    theirs = tree.fit(values[~held], found.labels[~held]).predict(values[held])
    ours = [f1_score(found.labels[held] == n, found.rule_rows(n)[held]) for n in found.sizes]
    assert np.mean(ours) > f1_score(found.labels[held], theirs, average="macro") - 0.01
    assert max(sum(map(len, found.rule(n).clauses)) for n in found.sizes) <= rules.MOST_CONDITIONS


def test_outcomes_are_described_but_make_no_rule_or_name(people):
    table = people.assign(churn=np.where(people["age"] > 49, "yes", "no"))
    found = Segments(run(table, recipe={"columns": ["age"]}, k=2))
    outcomes = found.table("outcomes").query("level == 'yes'")
    expected = (table["churn"] == "yes").groupby(found.labels).mean()
    assert outcomes["mean"].tolist() == pytest.approx(expected.tolist())
    assert set(found.names.values()) == {"High age", "Low age"}
    assert "churn" not in found.sql()


def test_the_profile_agrees_with_pandas_and_ranks_what_was_planted(people):
    chosen = (people["income"] > 50_000) & (people["town"] != "Oslo")
    table = explain_rows(Job(), load(people, log=["income"]), chosen).table("profile")
    own = table[table["cluster"] == 0].set_index("column")
    assert own["finding"][:2].tolist() == ["high income", "town not Oslo"]
    assert own["finding"][2:].str.endswith("like the rest").all()
    for column in ("income", "score"):
        inside, line = people[column][chosen], own.loc[column]
        assert [line["mean"], line["median"], line["lower_quartile"], line["missing"]] == (
            pytest.approx(
                [inside.mean(), inside.median(), inside.quantile(0.25), inside.isna().mean()]
            )
        )
        assert line["median_overall"] == pytest.approx(people[column].median())
    apart = ks_2samp(people["income"][chosen], people["income"][~chosen]).statistic
    assert own.loc["income", "strength"] == pytest.approx(apart, abs=0.02)
    assert own.loc["town", "share_overall"] == pytest.approx((people["town"] == "Oslo").mean())


@pytest.mark.parametrize(
    ("chosen", "finding"),
    [
        ("40 < age < 55", "mid age"),
        ("score != score", "score missing"),
        ("joined < '2020'", "early joined"),
        ("churn == 'yes'", "churn"),
    ],
)
def test_each_kind_of_finding(people, chosen, finding):
    found = explain_rows(Job(), load(people), people.eval(chosen, engine="python"))
    assert found.describe()[0]["profile"][0]["finding"] == finding


def test_a_group_in_the_middle_is_told_by_its_share_there(people):
    chosen = people.eval("40 < age < 55", engine="python")
    found = explain_rows(Job(), load(people), chosen)
    own, overall = (found.evidence(each, found.findings(0)[0]) for each in (0, None))
    assert int(own.rstrip("%")) > 90
    assert int(overall.rstrip("%")) == pytest.approx(100 * chosen.mean(), abs=4)


@pytest.mark.parametrize("size", [3, 30, 500])
def test_random_rows_have_next_to_no_findings(size):
    found = explain_rows(
        Job(), load(np.random.default_rng(0).normal(size=(1000, 200))), range(size)
    )
    assert sum(each.way != "same" for each in found.findings(0)) <= 5


@settings(max_examples=40)
@given(st.lists(st.floats(allow_infinity=False), min_size=1, max_size=300))
def test_bins_agree_with_a_search(numbers):
    numbers = np.array(numbers)
    edges = bins.edges_of(numbers)
    expected = np.where(np.isnan(numbers), bins.MISSING, np.searchsorted(edges, numbers, "right"))
    assert bins.binned(numbers, edges).tolist() == expected.tolist()


@pytest.mark.parametrize("k", [1, 2, 40])
def test_names_are_short_and_distinct(blobs, k):
    names = list(Segments(run(blobs, k=k)).names.values())
    assert len(set(names)) == k
    assert max(map(len, names)) <= 60


def test_topics_are_named_by_their_words():
    texts = [
        f"{topic} number {row}" for row in range(60) for topic in ("late parcel", "wrong invoice")
    ]
    names = Segments(run(pd.DataFrame({"note": texts}), k=2)).names.values()
    assert {name.strip("“”") in "late parcel" for name in names} == {True, False}
    assert all(name.strip("“”") in "late parcel wrong invoice" for name in names)


def test_names_merges_and_notes(blobs):
    result = run(blobs, k=4)
    said = Naming.of({3: "Both", "2": " Far "}, [3, 1], {1: "one", 3: "three"})
    found = Segments(result, said)
    assert found.labels.tolist() == np.where(result.labels == 3, 1, result.labels).tolist()
    assert (found.names[1], found.names[2], found.notes) == ("Both", "Far", {1: "one\nthree"})
    assert found.table("segments")["made_of"].tolist() == ["0", "1, 3", "2"]
    codes, names = found.coded()
    assert np.array(names)[codes].tolist() == found.to_frame()["cluster_name"].tolist()
    assert Naming.from_data(json.loads(json.dumps(found.naming.to_data()))) == found.naming
    apart = Segments(result, found.naming.unmerging(1))
    assert (apart.labels.tolist(), apart.names[3]) == (result.labels.tolist(), "Both")
    assert refusal(Segments, run(blobs, k=5), found.naming) is naming.OTHER_CLUSTERING
    assert Segments(run(blobs, k=4), found.naming).names == found.names


@pytest.mark.parametrize(
    ("said", "problem"),
    [
        ({"names": {4: "x"}}, naming.NO_SUCH_CLUSTER),
        ({"names": {0: "x", 1: "x"}}, naming.SAME_NAME),
        ({"names": {0.5: "x"}}, naming.BAD_TEXTS),
        ({"names": "x"}, naming.BAD_TEXTS),
        ({"notes": {0: 7}}, naming.BAD_TEXTS),
        ({"names": ["x" * 500]}, naming.TOO_LONG),
        ({"merge": [[0]]}, naming.BAD_MERGE),
        ({"merge": "01"}, naming.BAD_MERGE),
        ({"merge": [0, -1]}, naming.NOISE_MERGED),
    ],
)
def test_bad_namings(blobs, said, problem):
    assert refusal(lambda: Segments(run(blobs, k=4), Naming.of(**said))) is problem


def test_typical_rows_have_high_silhouettes_and_borderline_ones_low(blobs):
    found = Segments(run(blobs, k=4))
    widths = pd.Series(silhouette_samples(blobs, found.labels)).groupby(found.labels).rank(pct=True)
    assert widths[found.table("typical").index].min() > 0.7
    assert widths[found.table("borderline").index].max() < 0.1


def test_the_border_of_a_ring_is_where_the_other_ring_is_near():
    values = np.vstack([make_circles(600, noise=0.03, factor=0.4, random_state=0)[0], [[5, 5]]])
    found = Segments(run(values, "dbscan", {"scale": "none"}, epsilon=0.2, min_samples=4))
    radii = np.hypot(*values.T)
    outer = int(found.labels[radii[:-1].argmax()])
    assert radii[found.examples(outer).borderline].max() < 0.98
    assert (found.names[-1], found.sizes[-1], found.rule(-1).precision) == ("Noise", 1, None)


@pytest.mark.parametrize(
    ("table", "method", "params"),
    [
        (np.array([[0.0], [1.0]]), "kmeans", {"k": 2}),
        (np.array([[0.0, 5], [1, 5], [np.inf, 5], [3, 5]]), "kmeans", {"k": 1}),
        (np.arange(6.0)[:, None] ** 2, "dbscan", {"epsilon": 1e-6, "min_samples": 2}),
        (np.array([[-1e300], [1e300], [0], [1e-300]]), "kmeans", {"k": 3}),
    ],
)
def test_every_table_of_odd_clusterings(table, method, params):
    found = Segments(run(table, method, **params))
    assert found.table("segments")["rows"].sum() == len(table)
    assert all(isinstance(found.table(name), pd.DataFrame) for name in found.tables)
    assert json.loads(json.dumps(found.describe(), allow_nan=False))


@pytest.mark.parametrize(
    ("rows", "problem"),
    [
        (range(900), profiles.NO_REST),
        ([900], profiles.OTHER_ROWS),
        ([True, False], profiles.OTHER_ROWS),
        ([], row_numbers.BAD_ROWS),
        ([-1], row_numbers.BAD_ROWS),
        ("5-2", row_numbers.BAD_ROWS),
        ([0.5], row_numbers.BAD_ROWS),
    ],
)
def test_bad_rows(blobs, rows, problem):
    assert refusal(explain_rows, Job(), load(blobs), rows) is problem


@given(st.lists(st.integers(0, 40), min_size=1))
def test_row_numbers_survive_their_spelling(rows):
    runs = row_numbers.row_runs(row_numbers.read_rows("rows", rows))
    assert [row for first, last in runs for row in range(first, last + 1)] == sorted(set(rows))


def test_only_some_rows_are_prepared_as_if_they_were_the_file(people):
    data = load(people, only_rows="10-499,700", where=["age > 30"])
    part = people.iloc[[*range(10, 500), 700]].query("age > 30")
    pd.testing.assert_frame_equal(data.feature_frame(), load(part).feature_frame())
    assert stored.pinned(data).only_rows is None
    assert refusal(load, people, only_rows=[3000]) is filters.NO_SUCH_ROW


def test_medians_of_long_groups_are_exact():
    random = np.random.default_rng(0)
    rows, chosen = 90_000, np.arange(40_000)
    table = pd.DataFrame(
        {
            "smooth": random.lognormal(size=rows),
            "tied": random.integers(4, size=rows) * 1.5,
            "gaps": np.where(random.random(rows) < 0.3, np.nan, random.normal(size=rows)),
            # The two middle values lie in different bins.
            "halves": np.arange(rows) % 2 * 100 + random.random(rows),
        }
    )
    found = explain_rows(Job(), load(table), chosen)
    for number, part in (0, table.iloc[chosen]), (1, table.drop(index=chosen)), (None, table):
        assert [found.median(number, at) for at in range(4)] == part.median().tolist()

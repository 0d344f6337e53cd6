"""Contrasts, optimised ranges and negative patterns, against brute force."""

import re
from fractions import Fraction
from itertools import combinations, combinations_with_replacement

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import hypergeom

import clusterdeck as cd
from clusterdeck.engine.patterns.variants import meetings, targets
from clusterdeck.engine.patterns.variants.intervals import Column, Tally
from tests.engine.loading import refused

TRIPS = st.lists(st.sets(st.sampled_from("abcde"), min_size=1), min_size=4, max_size=24)
TENTHS = st.integers(0, 10).map(lambda tenths: Fraction(tenths, 10))


def load(trips):
    return cd.load([sorted(trip) for trip in trips], kind="baskets")


def subsets(longest):
    return [set(one) for size in range(1, longest + 1) for one in combinations("abcde", size)]


def holders(trips, items):
    return sum(set(items) <= trip for trip in trips)


def by_rule(result, *columns):
    frame = result.to_frame()
    sides = zip(frame["antecedent"], frame["consequent"], strict=True)
    found = dict(zip(sides, frame[list(columns)].to_numpy().tolist(), strict=True))
    assert len(found) == len(frame)
    return found


def assert_alike(found, expected):
    assert found.keys() == expected.keys()
    for key, values in expected.items():
        assert found[key] == pytest.approx([float(value) for value in values])


def assert_tables_agree(result):
    """Each two-by-two table is counted afresh in the baskets."""
    cells = np.transpose(result.outcome.contingency.cells())
    for row in range(0, len(result), len(result) // 3 + 1):
        assert result.rule(row).table.to_numpy().ravel().tolist() == cells[row].tolist()


@pytest.fixture(scope="module")
def patients():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "age": random.integers(18, 90, 3000),
            "weight": random.normal(70, 10, 3000).round(1),
            "ward": random.choice(["east", "west", "north"], 3000),
            "smokes": random.choice(["often", "never"], 3000),
        }
    )
    at_risk = frame["age"].between(40, 49) & (frame["smokes"] == "often")
    return frame.assign(
        outcome=np.where(random.random(3000) < 0.004 + 0.3 * at_risk, "ill", "well")
    )


@settings(max_examples=60)
@given(TRIPS, st.randoms(), TENTHS.filter(bool), st.sampled_from([1, 1.5, 3]), st.booleans())
def test_contrasts_are_those_of_brute_force(trips, random, minsup, growth, two):
    labels = ["p", "q", *random.choices(["p", "q", "r", None], k=len(trips) - 2)]
    levels = "pq" if two else "pqr"
    expected = {}
    for level in levels:
        inside = [t for t, label in zip(trips, labels, strict=True) if label == level]
        rest = [t for t, label in zip(trips, labels, strict=True) if label in set(levels) - {level}]
        for one in subsets(3) if inside else ():
            a, b, rows = holders(inside, one), holders(rest, one), len(inside) + len(rest)
            here, there = Fraction(a, len(inside)), Fraction(b, len(rest))
            if here >= minsup and here > there and here >= Fraction(growth) * there:
                chance = hypergeom.sf(a - 1, rows, len(inside), a + b)
                values = (
                    here,
                    there,
                    here / there if b else np.inf,
                    here - there,
                    a / (a + b),
                    chance,
                )
                expected[tuple(sorted(one)), (f"kind={level}",)] = values
    data = load(trips).with_groups(np.array(labels, object), "kind")
    found = data.run(
        "contrasts", by="kind", minsup=float(minsup), min_growth=growth, versus="q" if two else None
    )
    columns = "group_support", "rest_support", "growth", "difference", "confidence", "p_value"
    assert_alike(by_rule(found, *columns), expected)
    assert_tables_agree(found)


@settings(max_examples=25)
@given(TRIPS)
def test_items_as_outcomes_give_their_rules_with_a_lift(trips):
    data, columns = load([*trips, {"a"}, {"b"}]), ("count", "confidence", "lift")
    rules = data.run("rules", minsup=1e-9, minconf=0, right="a, b", max_length=4)
    expected = {rule: it for rule, it in by_rule(rules, *columns).items() if it[2] > 1 + 1e-9}
    found = data.run("contrasts", right="a, b", minsup=1e-9, min_growth=1)
    assert_alike(by_rule(found, *columns), expected)


@pytest.mark.parametrize("asked", [{}, {"by": "Outcome", "group": "ILL"}, {"right": "outcome=ill"}])
def test_a_rare_outcome_gets_its_rule(patients, asked):
    found = cd.load(patients, cuts={"age": [40, 50]}).run("contrasts", minsup=0.3, **asked)
    best = found.sift(with_right="outcome=ill", sort="-difference").rule(0)
    assert best.sides[0] == ("age=40 to under 50", "smokes=often")
    assert best.measures["support"] < 0.03
    assert best.measures["p_adjusted"] < 1e-9
    assert f"{best.measures['group_support']:.1%} of those with outcome=ill" in best.sentence
    assert len(found.sift(search="outcome =>")) == 0


def test_a_cluster_is_an_outcome(patients):
    data = cd.load(patients, columns=["age"], bins=2)
    found = data.with_groups(data.run("kmeans", k=2)).run("contrasts", minsup=0.8)
    assert sorted(found.to_frame()["consequent"]) == [("cluster=0",), ("cluster=1",)]


def test_a_group_never_predicts_its_own_member():
    data = cd.load(
        [["ham", "tea"], ["ham", "tea"], ["jam"]], kind="baskets", hierarchy={"ham": "meat"}
    )
    for right in "ham", "group=meat":
        assert set(data.run("contrasts", right=right).to_frame()["antecedent"]) == {("tea",)}


@pytest.mark.parametrize(
    ("problem", "asked"),
    [
        (targets.BAD_SETTING, {"by": "colour"}),
        (targets.BAD_SETTING, {"group": "fine"}),
        (targets.SAME_GROUP, {"group": "ill", "versus": "ill"}),
        (targets.NEEDS_BY, {"right": "ward=east", "group": "ill"}),
        (targets.TOO_MANY_OUTCOMES, {"by": "weight"}),
    ],
)
def test_outcomes_that_do_not_fit_are_named(patients, problem, asked):
    with refused(problem):
        cd.load(patients).run("contrasts", **asked)


@settings(max_examples=300)
@given(
    st.lists(
        st.tuples(st.sampled_from([*range(9), np.nan]), st.booleans()), min_size=1, max_size=30
    ),
    st.integers(1, 8),
    TENTHS,
)
def test_ranges_are_the_best_of_all(rows, least, minconf):
    numbers, inside = (np.array(each) for each in zip(*rows, strict=True))
    tally = Tally.of(Column.of(numbers.astype(float)), inside)
    masks = ((numbers >= a) & (numbers <= b) for a, b in combinations_with_replacement(range(9), 2))
    every = [(int(inside[mask].sum()), int(mask.sum())) for mask in masks if mask.any()]
    assert tally.most_hits(float(minconf)) == max(
        (h for h, n in every if h >= minconf * n), default=0
    )
    ample, total = [each for each in every if each[0] >= least], int(inside.sum())
    surest = max(ample, key=lambda it: (Fraction(*it), it[0]), default=None)
    gainful = max(ample, key=lambda it: (it[0] * len(rows) - it[1] * total, it[0]), default=None)
    spans = tally.most_confident(least), tally.most_gain(least, total, len(rows))
    assert [span and tally.counts(span) for span in spans] == [surest, gainful]


@pytest.mark.parametrize("asked", [{"minsup": 0.02}, {"goal": "leverage"}, {"minconf": 0.14}])
def test_a_planted_range_is_found_and_noise_is_not(patients, asked):
    found = cd.load(patients).run("ranges", group="ill", **asked)
    sure = found.sift(significant=True).to_frame()
    ((name,),) = sure["antecedent"]
    assert re.fullmatch("age from (39|40) to (49|50)", name)
    assert_tables_agree(found)


def test_a_range_stays_open_at_the_end_of_its_column():
    old, new = (pd.DataFrame({"x": np.linspace(0, top, 41)}) for top in (10, 20))
    for frame in old, new:
        frame["result"] = np.where(frame["x"] >= 7, "high", "low")
    found = cd.load(old).run("ranges", group="high", goal="leverage").check(new).rule(0)
    assert found.sides[0] == ("x ≥ 7",)
    assert (found.measures["held_count"], found.measures["held_confidence"]) == (27, 1)


@pytest.mark.parametrize(
    ("method", "asked"),
    [
        ("ranges", {"minsup": 0.01}),
        ("contrasts", {"minsup": 0.02, "min_growth": 1}),
        *(("negatives", {"form": form, "max_lift": 1}) for form in ("pairs", "right", "left")),
    ],
)
def test_shuffled_columns_give_patterns_but_no_finding(patients, method, asked):
    random = np.random.default_rng(1)
    shuffled = patients.apply(lambda column: random.permutation(column.to_numpy()))
    frame = cd.load(shuffled).run(method, **asked).to_frame()
    assert frame["p_value"].min() < 0.1
    assert frame["p_adjusted"].min() > 0.05


@settings(max_examples=60)
@given(TRIPS, st.integers(1, 4), TENTHS, st.sampled_from([0, 1, 2.5]))
def test_negative_patterns_are_those_of_brute_force(trips, least, max_lift, min_expected):
    def shunning(context, present, absent):
        among = [trip for trip in trips if context <= trip]
        sizes, met = (
            [holders(among, it) for it in (present, absent)],
            holders(among, {*present, absent}),
        )
        expected = Fraction(sizes[0] * sizes[1], len(among))
        if min_expected <= expected and met < expected and met <= max_lift * expected:
            return met, expected, hypergeom.cdf(met, len(among), *sizes)
        return None

    pairs, right, left = {}, {}, {}
    frequent = [one for one in subsets(3) if holders(trips, one) >= least]
    for one in frequent:
        for absent in (item for item in "abcde" if {item} in frequent and item not in one):
            count = holders(trips, one) - holders(trips, {*one, absent})
            if found := shunning(set(), one, absent):
                if len(one) == 1:
                    pairs[tuple(sorted({*one, absent}))] = found
                if count >= least:
                    right[tuple(sorted(one)), (f"no {absent}",)] = count, *found
            for item in one if count >= least else ():
                if found := shunning(one - {item}, item, absent):
                    left[(*sorted(one - {item}), f"no {absent}"), (item,)] = count, *found
    data = load(trips)
    asked = {
        "minsup": least / len(trips),
        "max_lift": float(max_lift),
        "min_expected": min_expected,
    }
    frame = data.run("negatives", **asked).to_frame()
    values = frame[["count", "expected", "p_value"]].to_numpy().tolist()
    assert_alike(dict(zip(frame["items"], values, strict=True)), pairs)
    for form, expected in ("right", right), ("left", left):
        found = data.run("negatives", form=form, max_length=4, **asked)
        assert_alike(by_rule(found, "count", "together", "expected", "p_value"), expected)
        assert_tables_agree(found)


def test_levels_of_one_column_are_no_finding(patients):
    frame = patients.assign(
        ward=patients["ward"].mask(
            (patients["ward"] == "east") & (patients["smokes"] == "often"), "west"
        )
    )
    found = cd.load(frame).run("negatives", max_lift=0, minsup=0.1)
    assert found.to_frame()["items"].tolist() == [("smokes=often", "ward=east")]
    assert found.rule(0).sentence.startswith("0 of 3,000 baskets")


@pytest.mark.parametrize(
    ("method", "asked"),
    [
        ("contrasts", {"by": "ward", "min_growth": 1}),
        *(("negatives", {"form": form, "max_lift": 1}) for form in ("pairs", "right", "left")),
    ],
)
@pytest.mark.parametrize("bound", ["limit", "cells"])
def test_a_list_that_is_cut_short_is_whole_from_where_it_says(
    patients, method, asked, bound, monkeypatch
):
    limit = {"limit": 12} if bound == "limit" or method == "contrasts" else {}
    with monkeypatch.context() as patched:
        if not limit:
            patched.setattr(meetings, "_MOST_CELLS", 60)
        cut = cd.load(patients).run(method, minsup=0.001, **asked, **limit)
    assert not cut.complete
    assert len(cut) <= limit.get("limit", 60)
    whole = cd.load(patients).run(method, minsup=cut.complete_from, **asked)
    kept, needed = ({it.rule(row).sides for row in range(len(it))} for it in (cut, whole))
    assert needed
    assert needed <= kept


def test_the_titanic_as_published(shared):
    found = cd.load(shared / "baskets/titanic.csv").run("contrasts", minsup=0.01)
    rule = found.rule(["Age=Child", "Class=2nd"], ["Survived=Yes"])
    assert (rule.measures["count"], rule.measures["confidence"]) == (24, 1)
    assert rule.measures["group_support"] == pytest.approx(24 / 711)

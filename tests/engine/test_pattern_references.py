"""Published pattern counts on public files, and what those files and the demos open on."""

import functools

import numpy as np
import pytest

from clusterdeck.engine.dataset import load, prepare
from clusterdeck.engine.demos import DEMOS
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.registry import find
from clusterdeck.engine.running.jobs import Job

MULTI_ITEM = "cspade_test_multi_item.spmf.txt.gz"


@functools.cache
def taken(shared, what, file):
    return load(shared / what / file, Recipe()).take(what)


def run(shared, name, file, **given):
    method = find(name)
    return method.run(Job(), taken(shared, method.takes, file), **given)


@pytest.mark.parametrize(
    ("name", "file", "counts"),
    [
        ("itemsets", "groceries.csv", {0.001: 13_492}),
        ("itemsets", "chess.dat", {0.9: 622, 0.8: 8227, 0.7: 48_731, 0.6: 254_944}),
        ("itemsets", "chess.dat", {0.55: 574_998, 0.5: 1_272_932}),
        ("itemsets", "retail.dat.gz", {0.01: 159, 0.0025: 1882, 0.001: 7589, 0.0005: 19_242}),
        ("sequences", "sign.spmf.txt", {0.6: 64, 0.5: 173, 0.4: 518, 0.1: 110_417, 0.05: 944_486}),
        ("sequences", "bike.spmf.txt", {0.002: 11_592}),
        ("sequences", MULTI_ITEM, {0.02: 103_305}),
    ],
)
def test_pattern_counts(shared, name, file, counts):
    assert {minsup: len(run(shared, name, file, minsup=minsup)) for minsup in counts} == counts


def test_the_longest_itemset_of_chess(shared):
    assert run(shared, "itemsets", "chess.dat", minsup=0.8).measures["length"].max() == 10


def test_chess_at_a_tiny_support_is_cut_at_the_limit(shared):
    found = run(shared, "itemsets", "chess.dat", minsup=0.0001)
    assert (len(found), found.complete) == (2_000_000, False)
    assert np.count_nonzero(found.measures["support"] >= 0.5) == 1_272_932


def test_the_most_common_groceries(shared):
    found = run(shared, "itemsets", "groceries.csv", minsup=0.13)
    names = ["whole milk", "other vegetables", "rolls/buns", "soda", "yogurt"]
    assert found.spell(np.arange(len(found)))["items"] == [(name,) for name in names]
    assert found.measures["count"].tolist() == [2513, 1903, 1809, 1715, 1372]


def test_groceries_rules(shared):
    found = run(shared, "rules", "groceries.csv", minsup=0.001, minconf=0.5)
    assert np.bincount(found.measures["length"])[2:].tolist() == [11, 1461, 3211, 939, 46]
    sides = list(zip(*found.spell(np.arange(len(found))).values(), strict=True))
    honey = sides.index((("honey",), ("whole milk",)))
    measures = [found.measures[name][honey] for name in ("support", "confidence", "lift")]
    assert measures == pytest.approx([0.001118454, 0.7333333, 2.870009])


def test_income_rules_with_an_empty_left_side_allowed(shared):
    asked = {"minsup": 0.1, "minconf": 0.9, "min_length": 1}
    found = run(shared, "rules", "income_survey.csv.gz", **asked)
    assert (len(found.spell.names), len(found)) == (84, 457)
    best = np.argmax(found.measures["lift"], keepdims=True)
    assert found.spell(best) == {
        "antecedent": [("dual incomes=no", "householder status=own")],
        "consequent": [("marital status=married",)],
    }
    measures = found.measured(best)
    assert (measures["count"][0], round(measures["lift"][0], 2)) == (914, 2.62)


def test_the_density_of_groceries(shared):
    found = run(shared, "itemsets", "groceries.csv", minsup=1e-9, max_length=1)
    assert found.measures["support"].mean() == pytest.approx(0.02609146)


@pytest.mark.parametrize(
    ("file", "minsup", "closed", "maximal"),
    [
        ("chess.dat", 0.4, 1_361_157, 38_050),
        ("retail.dat.gz", 0.0005, 19_114, 8143),
        ("groceries.csv", 0.001, 13_464, 7794),
    ],
)
def test_closed_and_maximal_counts_are_those_of_pyfim(shared, file, minsup, closed, maximal):
    for keep, count in ("closed", closed), ("maximal", maximal):
        found = run(shared, "itemsets", file, minsup=minsup, keep=keep)
        assert (len(found), found.complete) == (count, True)


def assert_opens_well(name, data):
    found = find(name).run(Job(), data)
    assert found.complete
    assert 20 <= len(found) <= 3000
    assert found.measures["length"].max() > 1


@pytest.mark.parametrize("name", ["itemsets", "rules"])
@pytest.mark.parametrize(
    "file",
    [
        "groceries.csv",
        "chess.dat",
        "retail.dat.gz",
        "bms1.dat",
        "titanic.csv",
        "income_survey.csv.gz",
    ],
)
def test_public_baskets_open_well(shared, name, file):
    assert_opens_well(name, taken(shared, "baskets", file))


@pytest.mark.parametrize(
    "file", ["sign.spmf.txt", "bike.spmf.txt", "bms1.spmf.txt", MULTI_ITEM, "sepsis_events.csv.gz"]
)
def test_public_sequences_open_well(shared, file):
    assert_opens_well("sequences", taken(shared, "sequences", file))


@pytest.mark.parametrize(
    ("name", "demo"),
    [("itemsets", "retail-baskets"), ("rules", "retail-baskets"), ("sequences", "retail-journeys")],
)
def test_demos_open_well(name, demo):
    data = prepare(DEMOS[demo].read(), DEMOS[demo].recipe)
    assert_opens_well(name, data.take(find(name).takes))

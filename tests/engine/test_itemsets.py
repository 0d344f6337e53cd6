import math
import pickle
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clusterdeck.engine.contract.params import BAD_VALUE
from clusterdeck.engine.patterns.itemsets import METHOD as ITEMSETS
from clusterdeck.engine.patterns.rules import METHOD as RULES
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.running.jobs import Job
from tests import builders

BASKETS = st.lists(st.sets(st.sampled_from("abcdefg")), min_size=1, max_size=14)


def rows(patterns):
    columns = {**patterns.spell(np.arange(len(patterns))), **patterns.measures}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def subsets(items, longest=None):
    sizes = range(1, (longest or len(items)) + 1)
    return [subset for size in sizes for subset in combinations(sorted(items), size)]


def enumerated(baskets, least, longest=None):
    counts = Counter(subset for basket in baskets for subset in subsets(basket, longest))
    return {items: count for items, count in counts.items() if count >= least}


def enumerated_rules(baskets, least, tenths, longest, max_consequent):
    counts = enumerated(baskets, least, longest)
    return {
        (left, right): (count, counts[left], counts[right])
        for items, count in counts.items()
        for right in subsets(items, max_consequent)
        if (left := tuple(item for item in items if item not in right))
        and 10 * count >= tenths * counts[left]
    }


@given(BASKETS, st.integers(1, 5), st.none() | st.integers(1, 4))
def test_itemsets_equal_brute_force(baskets, least, longest):
    least = min(least, len(baskets))
    data = builders.baskets(baskets)
    found = ITEMSETS.run(Job(), data, minsup=least / len(baskets), max_length=longest)
    listed = rows(found)
    expected = enumerated(baskets, least, longest)
    assert sorted((row["items"], row["count"]) for row in listed) == sorted(expected.items())
    assert all(row["length"] == len(row["items"]) for row in listed)
    assert all(row["support"] == row["count"] / len(baskets) for row in listed)
    order = [(-row["count"], row["length"]) for row in listed]
    assert order == sorted(order)
    assert found.complete


@pytest.mark.parametrize(("items", "density", "least"), [(14, 0.7, 40), (90, 0.07, 2)])
def test_itemsets_over_many_bitset_words_equal_brute_force(items, density, least):
    held = np.random.default_rng(0).random((700, items)) < density
    baskets = [[f"{item:02}" for item in np.flatnonzero(row)] for row in held]
    found = ITEMSETS.run(Job(), builders.baskets(baskets), minsup=least / 700)
    assert {row["items"]: row["count"] for row in rows(found)} == enumerated(baskets, least)


@given(BASKETS, st.integers(1, 3), st.integers(0, 10), st.integers(2, 7), st.integers(1, 6))
def test_rules_equal_brute_force(baskets, least, tenths, longest, max_consequent):
    n = len(baskets)
    least = min(least, n)
    found = RULES.run(
        Job(),
        builders.baskets(baskets),
        minsup=least / n,
        minconf=tenths * 0.1,
        max_length=longest,
        max_consequent=max_consequent,
    )
    expected = enumerated_rules(baskets, least, tenths, longest, max_consequent)
    listed = rows(found)
    assert sorted((row["antecedent"], row["consequent"]) for row in listed) == sorted(expected)
    for row in listed[::7]:
        both, left, right = (count / n for count in expected[row["antecedent"], row["consequent"]])
        confidence = both / left
        conviction = math.inf if both == left else (1 - right) / (1 - confidence)
        names = "support", "confidence", "lift", "leverage", "conviction"
        assert [row[name] for name in names] == pytest.approx(
            [both, confidence, confidence / right, both - left * right, conviction]
        )
        assert row["length"] == len(row["antecedent"] + row["consequent"])


def test_a_value_exactly_on_a_threshold_passes():
    data = builders.baskets(["pq"] * 21 + ["q"] * 282)
    assert ("p", "q") in [row["items"] for row in rows(ITEMSETS.run(Job(), data, minsup=21 / 303))]
    found = rows(RULES.run(Job(), data, minsup=21 / 303, minconf=1))
    assert [(row["antecedent"], row["consequent"]) for row in found] == [(("p",), ("q",))]


def test_every_percentage_is_inclusive():
    data = builders.baskets([range(size) for size in range(1, 101)])
    job = Job()
    found = [ITEMSETS.run(job, data, minsup=p / 100, max_length=1) for p in range(1, 101)]
    assert [len(patterns) for patterns in found] == list(range(100, 0, -1))


@pytest.mark.parametrize("minsup", [0.3, 0.9])
def test_no_rules_come_with_a_hint(minsup):
    found = RULES.run(Job(), builders.baskets(["a", "b", "c"]), minsup=minsup)
    assert rows(found) == []
    assert found.complete
    assert "Lower minsup" in found.notices[0]


def test_hints_name_the_threshold_to_lower():
    data = builders.baskets(["ab", "a", "b", "c"])
    assert "Lower minconf" in RULES.run(Job(), data, minsup=0.1, minconf=0.9).notices[0]
    assert "Lower minsup to 0.5" in ITEMSETS.run(Job(), data, minsup=0.9).notices[0]


@pytest.mark.parametrize("given", [{"minsup": 0}, {"minsup": 1.1}, {"limit": 10**9}])
@pytest.mark.parametrize("method", [ITEMSETS, RULES])
def test_illegal_values_are_refused(method, given):
    with pytest.raises(InputError) as error:
        method.run(Job(), builders.baskets(["ab"]), **given)
    assert error.value.problem is BAD_VALUE


def test_a_certain_rule_has_infinite_conviction():
    found = RULES.run(Job(), builders.baskets(["ab", "ab", "c"]), minsup=0.5, minconf=0.5)
    assert found.measures["conviction"].tolist() == [math.inf, math.inf]


def test_a_low_limit_on_rules_does_not_hide_the_confident_ones():
    data = builders.baskets([*subsets("abcdef")] * 3 + ["yz"])
    found = RULES.run(Job(), data, minsup=0.001, minconf=1, limit=2)
    assert {row["antecedent"] for row in rows(found)} == {("y",), ("z",)}
    assert found.complete


@pytest.mark.parametrize("method", [ITEMSETS, RULES])
def test_spelling_survives_pickling_and_takes_rows_in_any_order(method):
    found = method.run(Job(), builders.baskets(["abc", "abd", "ab", "cd"]), minsup=0.25)
    everything = found.spell(np.arange(len(found)))
    picked = pickle.loads(pickle.dumps(found)).spell(np.array([5, 0, 5, 2]))
    assert picked == {name: [side[i] for i in (5, 0, 5, 2)] for name, side in everything.items()}

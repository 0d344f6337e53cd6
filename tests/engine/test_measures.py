import math
from fractions import Fraction
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from clusterdeck.engine.contract import measures
from clusterdeck.engine.contract.measures import Contingency, RuleMeasures
from clusterdeck.engine.patterns.rules import METHOD as RULES
from clusterdeck.engine.patterns.sets import redundancy
from clusterdeck.engine.patterns.sifting.chance import beating_chance
from clusterdeck.engine.running.jobs import Job
from tests import builders


def table(a, b, c, d):
    return Contingency(*np.array([[a], [a + b], [a + c]], np.int32), a + b + c + d)


@given(st.tuples(*[st.integers(0, 12) | st.integers(0, 3000)] * 4))
def test_fisher_and_odds_ratio_equal_scipy_and_nothing_is_nan(cells):
    found = RuleMeasures(table(*cells), np.array([2]), 7.0)
    odds, chance = stats.fisher_exact(np.reshape(cells, (2, 2)), alternative="greater")
    assert found["p_value"][0] == pytest.approx(chance, rel=1e-8, abs=1e-290)
    assert found["p_adjusted"][0] == pytest.approx(min(7 * chance, 1), rel=1e-8, abs=1e-290)
    assert found["odds_ratio"][0] == pytest.approx(1 if math.isnan(odds) else odds)
    assert not np.isnan(list(found.values())).any()
    assert [cell[0] for cell in found.counts.cells()] == list(cells)


def test_fisher_is_accurate_far_in_the_tail():
    a, b, c, d = 90, 110, 210, 1_000_000
    ways = sum(math.comb(a + c, k) * math.comb(b + d, a + b - k) for k in range(a, a + b + 1))
    exact = float(Fraction(ways, math.comb(a + b + c + d, a + b)))
    assert 0 < exact < 1e-250
    assert measures.fisher(table(a, b, c, d))[0] == pytest.approx(exact, rel=1e-7, abs=0)


def test_large_counts_do_not_overflow():
    found = RuleMeasures(table(300_000, 100_000, 100_000, 500_000), np.array([2]), 1.0)
    assert [found["lift"][0], found["odds_ratio"][0]] == pytest.approx([1.875, 15])


def test_rules_tried_are_all_that_could_be_written():
    assert measures.rules_tried(4, 3)[2:].tolist() == [2 * 12, 2 * 12]
    assert measures.rules_tried(4, 3, max_consequent=2)[3] == 2 * 24
    assert measures.rules_tried(4, 3, targets=1)[2:].tolist() == [2 * 3, 2 * 3]


def test_rules_and_their_measures_equal_mlxtend():
    from mlxtend.frequent_patterns import apriori, association_rules

    held = pd.DataFrame(np.random.default_rng(0).random((200, 6)) < 0.5, columns=list("abcdef"))
    held["a"] |= held["b"]
    theirs = association_rules(apriori(held, 0.1, use_colnames=True), 200, min_threshold=0.3)
    data = builders.baskets([held.columns[row] for row in held.to_numpy()])
    found = RULES.run(Job(), data, minsup=0.1, minconf=0.3, max_consequent=5)
    sides = (map(frozenset, side) for side in found.spell(np.arange(len(found))).values())
    assert len(found) == len(theirs) > 100
    theirs = theirs.set_index(["antecedents", "consequents"]).loc[list(zip(*sides, strict=True))]
    for name in "support", "confidence", "lift", "leverage", "conviction", "kulczynski":
        assert found.measures[name] == pytest.approx(theirs[name].to_numpy())
    left, right, both = (theirs[f"{side}support"] for side in ("antecedent ", "consequent ", ""))
    assert found.measures["imbalance"] == pytest.approx(
        [*abs(left - right) / (left + right - both)]
    )


def test_the_correction_passes_a_planted_rule_and_no_noise():
    held = np.random.default_rng(0).random((2500, 300)) < 0.02

    def significant(name):
        data = builders.baskets([*map(np.flatnonzero, held)])
        found = RULES.run(Job(), data, minsup=0.002, minconf=0)
        return found.spell(np.flatnonzero(found.measures[name] < 0.05))["antecedent"]

    assert len(significant("p_value")) > 100
    assert significant("p_adjusted") == []
    held[:25, :2] = True
    assert sorted(significant("p_adjusted")) == [("0",), ("1",)]


def test_redundant_rules_are_found_among_any_rules():
    held = np.random.default_rng(0).random((60, 9)) < 0.6
    data, asked = builders.baskets([*map(np.flatnonzero, held)]), {"minsup": 0.05, "minconf": 0.5}
    found = RULES.run(Job(), data, **asked)
    with mock.patch.object(redundancy, "_BLOCK", 10):
        staying = np.flatnonzero(~redundancy.redundant(Job(), found))
    dropped = RULES.run(Job(), data, **asked, redundant="drop")
    assert found.spell(staying) == dropped.spell(np.arange(len(dropped)))
    assert 0 < dropped.redundant == len(found) - len(staying)


@pytest.mark.parametrize("rows", [1, 12, 300, 2_000_000])
@pytest.mark.parametrize("tried", [1.0, np.array([1, 1, 40, 1e9])])
def test_the_bounds_on_chance_agree_with_the_whole_test(rows, tried):
    random = np.random.default_rng(rows)
    left, right = (rows * random.random((2, 5000)) ** 3).round().astype(np.int32)
    chance = random.hypergeometric(left, rows - left, right)
    both = np.minimum(chance + 5 * random.random(5000) * np.sqrt(chance + 1), np.fmin(left, right))
    counts = Contingency(both.astype(np.int32), left, right, rows)
    rules = RuleMeasures(counts, random.integers(2, 4, 5000), tried)
    sure = rules["p_adjusted"] <= 0.05
    assert rows < 300 or 0.02 < sure.mean() < 0.98
    assert np.array_equal(beating_chance(rules, 0.05), sure)

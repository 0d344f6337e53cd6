import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from clusterdeck.engine import measures
from clusterdeck.engine.measures import Contingency, RuleMeasures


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

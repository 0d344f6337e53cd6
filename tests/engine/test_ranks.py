"""Codes in the order of ids and times, against NumPy's sort."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clusterdeck.engine.features.ranks import order_codes, ranks
from clusterdeck.engine.kinds.elements import elements

QUICK = settings(max_examples=150, deadline=None, derandomize=True, database=None)


@st.composite
def numbers(draw, *odd):
    """Mostly on a grid, with perhaps one value off it where a probe would not look."""
    random = np.random.default_rng(draw(st.integers(0, 99)))
    steps = random.integers(draw(st.sampled_from([1, 5, 10**4])), size=draw(st.integers(1, 300)))
    start, step = draw(st.sampled_from([0, -7, 1.7e15])), draw(st.sampled_from([1, 0.5, 6e7]))
    values = start + step * (np.sort(steps) if draw(st.booleans()) else steps).astype(float)
    values[random.integers(len(values))] += draw(st.sampled_from([0, 1, 0.25, 1e300, np.inf, *odd]))
    return values


@QUICK
@given(numbers(np.nan))
def test_ranks_are_places_among_the_distinct_values(values):
    distinct = np.unique(values[~np.isnan(values)])
    found, count = ranks(order_codes(values))
    assert count == len(distinct)
    assert (found == np.where(np.isnan(values), -1, np.searchsorted(distinct, values))).all()


@pytest.mark.parametrize("top", [900, 2**62])
def test_missing_stays_among_sparse_codes(top):
    found, count = ranks(np.array([top, -1, 70, top]))
    assert (found.tolist(), count) == ([1, -1, 0, 1], 2)


@QUICK
@given(numbers(), st.booleans())
def test_an_element_is_a_time_of_a_case(times, in_order):
    case = np.random.default_rng(0).integers(4, size=len(times))
    case = np.sort(case) if in_order else case
    pairs = sorted(set(zip(case, times, strict=True)))
    element, case_of = elements(case, times)
    assert [pairs[at] for at in element] == list(zip(case, times, strict=True))
    assert case_of.tolist() == [owner for owner, _ in pairs]

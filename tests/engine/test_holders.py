import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from clusterdeck.engine.contract.inputs import Baskets
from clusterdeck.engine.contract.outcomes import Coded
from clusterdeck.engine.patterns.sets import holders
from clusterdeck.engine.running.jobs import Job

NAMES = tuple("abcdefgh")
SETS = st.lists(st.sets(st.integers(0, len(NAMES) - 1), max_size=4), max_size=30)


def flat(sets):
    starts = np.cumsum([0, *map(len, sets)])
    return starts, np.array([item for each in sets for item in sorted(each)], np.int32)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(SETS, SETS)
def test_counts_and_holders_equal_brute_force(rows, sets):
    baskets = Baskets("key", *flat(rows), NAMES)
    held = [[each <= row for row in rows] for each in sets]
    assert holders.count_holders(Job(), baskets, Coded(*flat(sets))).tolist() == list(
        map(sum, held)
    )
    assert [holders.holding(baskets, each).tolist() for each in sets] == held


def test_rare_and_common_items_count_alike():
    ticks = np.random.default_rng(0).random((3000, 8)) < np.geomspace(0.9, 0.001, 8)
    baskets = Baskets("key", *flat([np.flatnonzero(row) for row in ticks]), NAMES)
    sets = [np.flatnonzero(number >> np.arange(8) & 1) for number in range(256)]
    expected = [ticks[:, each].all(axis=1).sum() for each in sets]
    assert holders.count_holders(Job(), baskets, Coded(*flat(sets))).tolist() == expected


def test_recoded_baskets_keep_the_items_that_both_know():
    other = Baskets("key", *flat([{0, 1, 2}, {1}, {0}]), ("z", "new", "a"))
    known = holders.recoded(other, ("a", "b", "z"))
    assert (known.starts.tolist(), known.items.tolist()) == ([0, 2, 2, 3], [0, 2, 2])

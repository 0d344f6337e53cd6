from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clusterdeck.engine.patterns.mining.search import Budget
from clusterdeck.engine.patterns.sequences import METHOD
from clusterdeck.engine.patterns.sequential import length_cap, listing
from clusterdeck.engine.running.jobs import Job
from tests import builders
from tests.engine.loading import loaded

ELEMENTS = st.sets(st.sampled_from("abc"), min_size=1, max_size=2)
CASES = st.lists(st.lists(ELEMENTS, max_size=6), min_size=1, max_size=6)
GAPS = st.none() | st.integers(1, 3)


def mined(cases, **given):
    found = METHOD.run(Job(), builders.sequences(cases), **given)
    spelled = found.spell(np.arange(len(found)))["items"]
    assert len(set(spelled)) == len(spelled)
    assert [sum(map(len, items)) for items in spelled] == found.measures["length"].tolist()
    return dict(zip(spelled, found.measures["count"].tolist(), strict=True))


def contained(case, max_gap):
    ending = []
    for element in case:
        sizes = range(1, len(element) + 1)
        parts = [part for size in sizes for part in combinations(sorted(element), size)]
        starts = {()}.union(*ending[-(max_gap or len(case)) :])
        ending.append({(*start, part) for start in starts for part in parts})
    return set().union(*ending)


def enumerated(cases, least, max_gap=None, longest=None):
    counts = Counter(pattern for case in cases for pattern in contained(case, max_gap))
    return {
        pattern: count
        for pattern, count in counts.items()
        if count >= least and sum(map(len, pattern)) <= (longest or np.inf)
    }


@settings(max_examples=200)
@given(CASES, st.integers(1, 3), GAPS, st.none() | st.integers(1, 4))
def test_patterns_equal_brute_force(cases, least, max_gap, longest):
    least = min(least, len(cases))
    found = mined(cases, minsup=least / len(cases), max_gap=max_gap, max_length=longest)
    assert found == enumerated(cases, least, max_gap, longest)


@pytest.mark.parametrize("max_gap", [None, 1, 2])
@pytest.mark.parametrize("events", [3, 80])
def test_longer_cases_with_few_or_many_events_equal_brute_force(events, max_gap):
    cases = [
        [[str(e)] for e in row] for row in np.random.default_rng(0).integers(events, size=(60, 11))
    ]
    assert mined(cases, minsup=2 / 60, max_gap=max_gap) == enumerated(cases, 2, max_gap)


def test_a_gap_changes_the_count_and_its_meaning_is_shown():
    cases = ["aaab", "acb"]
    a_then_b = ("a",), ("b",)
    assert mined(cases, minsup=0.5)[a_then_b] == 2
    assert mined(cases, minsup=0.5, max_gap=1)[a_then_b] == 1
    data = builders.sequences(cases)
    assert "may lie between" in METHOD.run(Job(), data).notices[-1]
    assert "directly" in METHOD.run(Job(), data, max_gap=1).notices[-1]
    assert "at most 2 steps" in METHOD.run(Job(), data, max_gap=2).notices[-1]


def test_under_a_gap_a_later_match_of_the_prefix_counts():
    assert (("a",), ("b",), ("c",)) in mined(["abxxabc"], minsup=1, max_gap=1)


def test_zakis_example_has_18_patterns():
    cases = [["CD", "ABC", "ABF", "ACDF"], ["ABF", "E"], ["ABF"], ["DGH", "BF", "AGH"]]
    found = mined(cases, minsup=0.4)
    assert len(found) == 18
    assert found[("D",), ("B", "F"), ("A",)] == 2


def test_endless_repeats_are_followed_only_so_far_unless_asked():
    data = builders.sequences(["a" * 1500])
    capped = METHOD.run(Job(), data, minsup=1)
    assert (len(capped), capped.complete) == (1000, False)
    assert "max_length" in capped.notices[0]
    whole = METHOD.run(Job(), data, minsup=1, max_length=10_000)
    assert (len(whole), whole.complete) == (1500, True)


def test_slow_patterns_of_a_long_case_are_cut_by_length(monkeypatch):
    monkeypatch.setattr(length_cap, "_TRIAL", Budget(patterns=1e6, steps=1e7))
    data = builders.sequences(["ab" * 2000, "cd", "cd"])
    found = METHOD.run(Job(), data, minsup=0.3, max_gap=2)
    longest = found.measures["length"].max()
    # Every word of a and b occurs, and so do c, d and c then d.
    assert len(found) == 2 ** (longest + 1) - 2 + 3
    assert not found.complete
    assert f"up to {longest} items" in found.notices[0]
    assert METHOD.run(Job(), data, minsup=0.6, max_gap=2).complete


@pytest.mark.parametrize("keep", ["all", "closed"])
def test_a_support_that_takes_too_many_steps_gives_the_list_of_a_higher_one(keep, monkeypatch):
    cases = np.random.default_rng(0).choice(list("abcdefgh"), (300, 30)).tolist()
    given = {"keep": keep, "max_length": 6}
    monkeypatch.setattr(listing, "_STEPS_PER_PATTERN", 10)
    found = METHOD.run(Job(), builders.sequences(cases), minsup=0.01, **given)
    assert not found.complete
    assert f"complete from support {found.complete_from}" in found.notices[0]
    listed = mined(cases, minsup=0.01, **given)
    monkeypatch.undo()
    assert len(listed) > 50
    assert listed == mined(cases, minsup=found.complete_from, **given)


def test_long_cases_that_all_share_a_few_patterns_still_give_a_long_list(monkeypatch):
    odds = 1 / np.arange(1, 21)
    cases = np.random.default_rng(0).choice(20, (400, 60), p=odds / odds.sum()).tolist()
    data = builders.sequences([[[event] for event in case] for case in cases])
    monkeypatch.setattr(listing, "_STEPS_PER_PATTERN", 30)
    found = METHOD.run(Job(), data, minsup=0.01, max_length=30)
    assert len(found) > 5 * len(METHOD.run(Job(), data, minsup=1, max_length=30))
    assert found.complete_from < 1


def test_equal_cases_all_count():
    cases = [["ab", "c"]] * 5 + [["a", "bc"]] * 3 + [["c", "ab"]] * 2 + [[]]
    assert mined(cases, minsup=0.01) == enumerated(cases, 1)


def test_some_rows_are_spelled_like_all_rows():
    found = METHOD.run(Job(), builders.sequences([["ab", "c", "ad"], ["a", "cd"]]), minsup=0.5)
    everything = found.spell(np.arange(len(found)))["items"]
    picked = [len(found) - 1, 0, 7, 7]
    assert found.spell(np.array(picked))["items"] == [everything[row] for row in picked]


def test_many_long_cases_that_all_hold_every_pattern_are_cut_by_length(monkeypatch):
    monkeypatch.setattr(length_cap, "_TRIAL", Budget(patterns=1e6, steps=1e7))
    monkeypatch.setattr(length_cap, "_GLANCE", Budget(patterns=1e4, steps=1e6))
    data = builders.sequences(np.random.default_rng(0).integers(4, size=(50, 300, 1)).tolist())
    found = METHOD.run(Job(), data)
    longest = found.measures["length"].max()
    assert len(found) == sum(4**length for length in range(1, longest + 1))
    assert not found.complete
    assert f"up to {longest} items" in found.notices[0]


@pytest.mark.parametrize("pruned", [False, True])
def test_sign_has_as_many_closed_patterns_as_spmf_finds(shared, pruned, monkeypatch):
    monkeypatch.setattr(listing, "_few_closed", lambda *_: pruned)
    sign = loaded(shared / "sequences" / "sign.spmf.txt").take("sequences")
    assert len(METHOD.run(Job(), sign, minsup=0.1, keep="closed")) == 109_743


def test_zakis_file_has_18_patterns_and_its_times(shared):
    zaki = loaded(shared / "sequences" / "zaki.txt").take("sequences")
    assert len(METHOD.run(Job(), zaki, minsup=0.4)) == 18
    assert zaki.times[:4].tolist() == [10, 15, 20, 25]

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clusterdeck.engine.jobs import Job
from clusterdeck.engine.patterns.sequences import METHOD
from clusterdeck.engine.patterns.sequential.coded import Coded, coded_patterns
from clusterdeck.engine.patterns.sequential.matching import count_holders, holders, match
from clusterdeck.engine.patterns.sequential.timing import Timing
from tests.engine.journeys import ELEMENTS, TIMED_CASES, TIMINGS, expected, matches, timed

EVENT = st.sampled_from("abc")
SIFTINGS = st.fixed_dictionaries(
    {"keep": st.sampled_from(["all", "closed", "maximal"])},
    optional={
        "contains": st.lists(EVENT, min_size=1, max_size=2),
        "starts_with": EVENT,
        "ends_with": EVENT,
        "min_length": st.integers(1, 3),
    },
)
EVERY_EVENT = [({"a"}, 1), ({"b", "c"}, 2)]


def listed(found):
    spelled = found.spell(np.arange(len(found)))["items"]
    assert len(set(spelled)) == len(spelled)
    return dict(zip(spelled, found.measures["count"].tolist(), strict=True))


def mined(cases, least, job=None, **given):
    return listed(METHOD.run(job or Job(), timed(cases), minsup=least / len(cases), **given))


@settings(max_examples=150)
@given(TIMED_CASES, st.integers(1, 2), TIMINGS, SIFTINGS, st.none() | st.integers(1, 4))
def test_all_constraints_together_equal_brute_force(cases, least, timing, sifting, max_length):
    cases = [*cases, EVERY_EVENT]
    found = mined(cases, least, max_length=max_length, **timing, **sifting)
    assert found == expected(cases, least, timing, max_length=max_length, **sifting)


@settings(max_examples=100)
@given(TIMED_CASES, TIMINGS)
def test_timing_equals_brute_force_and_the_matcher_agrees(cases, timing):
    data = timed(cases)
    found = METHOD.run(Job(), data, minsup=1 / len(cases), **timing)
    assert listed(found) == expected(cases, 1, timing)
    counts = count_holders(Job(), data, coded_patterns(found), Timing(**timing))
    assert counts.tolist() == found.measures["count"].tolist()


@settings(max_examples=150)
@given(TIMED_CASES, SIFTINGS)
def test_pruned_searches_equal_brute_force_at_every_support(cases, sifting):
    cases, job = [*cases, EVERY_EVENT], Job()
    # Rising supports are answered from the first one's index.
    for least in (1, 2, 3)[: len(cases)]:
        assert mined(cases, least, job, **sifting) == expected(cases, least, {}, **sifting)


@settings(max_examples=150)
@given(TIMED_CASES, TIMINGS, st.lists(ELEMENTS, min_size=1, max_size=3))
def test_a_match_is_the_earliest_of_the_longest_beginning(cases, timing, steps):
    data, pattern = timed(cases), tuple(tuple(sorted(step)) for step in steps)
    coded = Coded.of(data.names, [pattern])
    found = match(Job(), data, coded[0], Timing(**timing))
    for number, case in enumerate(cases):
        held = matches(case, **timing)
        reached = sum(pattern[: length + 1] in held for length in range(len(pattern)))
        assert found.reached[number] == reached
        runs = np.column_stack([found.firsts[number], found.lasts[number]])
        assert (runs[reached:] == -1).all()
        if reached:
            own = list(map(tuple, (runs[:reached] - data.case_starts[number]).tolist()))
            assert own in held[pattern[:reached]]
            ends = np.array(held[pattern[:reached]])[:, :, 1].min(axis=0)
            assert [last for _, last in own] == ends.tolist()
    assert holders(Job(), data, coded, Timing(**timing))[0].tolist() == found.holds.tolist()

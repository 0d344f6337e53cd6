"""Timed cases, and what brute force says of their sequential patterns."""

from collections import Counter
from dataclasses import replace
from itertools import combinations
from math import inf

import numpy as np
from hypothesis import strategies as st

from clusterdeck.engine.running.cache import content_key
from tests import builders

ELEMENTS = st.sets(st.sampled_from("abc"), min_size=1, max_size=2)
# Each element with the time since the one before. Some cases are alike but for their times.
_CASE = st.lists(st.tuples(ELEMENTS, st.integers(1, 3)), max_size=5)
TIMED_CASES = st.lists(_CASE, min_size=1, max_size=4).flatmap(
    lambda cases: st.sampled_from([cases, [*cases, cases[0], [(e, 2) for e, _ in cases[0]]]])
)
_LENGTHS = st.none() | st.sampled_from(["1", "2", "3", "1 units", "2 units", "3 units", "5 units"])
TIMINGS = st.fixed_dictionaries(
    {},
    optional=dict.fromkeys(("min_gap", "max_gap", "window", "max_span"), _LENGTHS)
    | {"contiguous": st.sampled_from([False, False, True])},
)


def timed(cases, unit=1.0):
    data = builders.sequences([[element for element, _ in case] for case in cases])
    times = np.concatenate([np.cumsum([wait for _, wait in case]) * unit for case in cases])
    return replace(data, key=content_key(data, times), times=times)


def matches(case, min_gap=None, max_gap=None, window=None, max_span=None, contiguous=False):
    """Every pattern in the case, with every list of (first, last) elements that matches it."""
    times = np.cumsum([wait for _, wait in case])

    def over(start, stop, length):
        """By how much the two elements are further apart than `length`."""
        if length is None:
            return -inf
        amount, *units = length.split()
        return (times[stop] - times[start] if units else stop - start) - int(amount)

    def steps(first, last):
        items = sorted(set().union(*(element for element, _ in case[first : last + 1])))
        return [part for size in (1, 2, 3) for part in combinations(items, size)]

    def fits(runs, first, last):
        if runs and min_gap and over(runs[-1][1], first, min_gap) < 0:
            return False
        limits = [(first, window or "0"), ((runs or [(first,)])[0][0], max_span)]
        if runs:
            limits += [(runs[-1][0], max_gap), (runs[-1][0], "1" if contiguous else None)]
        return all(over(start, last, length) <= 0 for start, length in limits)

    found = {}

    def extend(pattern, runs):
        for first in range(runs[-1][1] + 1 if runs else 0, len(case)):
            for last in range(first, len(case)):
                for step in steps(first, last) if fits(runs, first, last) else ():
                    found.setdefault((*pattern, step), []).append([*runs, (first, last)])
                    extend((*pattern, step), [*runs, (first, last)])

    extend((), [])
    return found


def size(pattern):
    return sum(map(len, pattern))


def parts(pattern, unbroken):
    """All that is left when some items are taken out; if `unbroken`, no step between two others."""
    left = {((), False)}
    for step in pattern:
        pieces = [part for count in range(1, 4) for part in combinations(step, count)]
        longer = {
            ((*start, piece), False) for start, ended in left if not ended for piece in pieces
        }
        left = longer | {(start, unbroken and bool(start)) for start, _ in left}
    return {part for part, _ in left} - {(), pattern}


def expected(cases, least, timing, keep="all", max_length=None, min_length=1, **events):
    counts = Counter(pattern for case in cases for pattern in matches(case, **timing))

    def anchored(pattern):
        held = {"contains": sum(pattern, ()), "starts_with": pattern[0], "ends_with": pattern[-1]}
        return all(set(wanted) <= set(held[name]) for name, wanted in events.items())

    frequent = {
        pattern: count
        for pattern, count in counts.items()
        if count >= least and size(pattern) <= (max_length or inf) and anchored(pattern)
    }
    unbroken = bool(timing.get("max_gap") or timing.get("contiguous"))
    absorbed = {
        part
        for pattern, count in (frequent.items() if keep != "all" else ())
        for part in parts(pattern, unbroken)
        if keep == "maximal" or counts[part] == count
    }
    return {
        p: count for p, count in frequent.items() if p not in absorbed and size(p) >= min_length
    }

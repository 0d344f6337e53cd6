"""Sequential rules and the next step, against brute force."""

from collections import Counter, defaultdict
from statistics import median

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import clusterdeck as cd
from clusterdeck.engine.patterns.journeys.tables import journey_frame
from clusterdeck.engine.patterns.sequence_rules import METHOD
from clusterdeck.engine.running.jobs import Job
from tests.engine.journeys import ELEMENTS, TIMED_CASES, TIMINGS, expected, timed

EVERY_EVENT = [({"a"}, 1), ({"b", "c"}, 2)]
EVENTS = st.fixed_dictionaries(
    {}, optional=dict.fromkeys(("contains", "starts_with", "ends_with"), st.sampled_from("abc"))
)


@settings(max_examples=120)
@given(TIMED_CASES, st.integers(1, 2), st.sampled_from([0, 1 / 3, 0.5, 1]), TIMINGS, EVENTS)
def test_rules_equal_brute_force_under_every_constraint(cases, least, minconf, timing, events):
    cases = [*cases, EVERY_EVENT]
    counts, wanted = expected(cases, 1, timing), {}
    for pattern, count in expected(cases, least, timing, **events).items():
        if len(pattern) > 1 and count / counts[pattern[:-1]] >= minconf:
            confidence = count / counts[pattern[:-1]]
            lift = confidence * len(cases) / counts[pattern[-1:]]
            wanted[pattern[:-1], pattern[-1:]] = pytest.approx((count, confidence, lift))
    asked = {"minsup": least / len(cases), "minconf": minconf, **timing, **events}
    found = METHOD.run(Job(), timed(cases), **asked)
    rules = zip(*found.spell(np.arange(len(found))).values(), strict=True)
    values = zip(*(found.measures[name] for name in ("count", "confidence", "lift")), strict=True)
    assert dict(zip(rules, values, strict=True)) == wanted
    assert len(found) == len(wanted)


def test_zaki_has_the_published_ten_rules(shared):
    found = cd.load(next(shared.rglob("zaki.txt"))).run("sequence_rules", minsup=0.4, minconf=0.5)
    assert sorted(found.to_frame()["confidence"]) == [0.5] * 3 + [1] * 7


def test_a_cut_list_and_an_empty_one_say_why():
    data = cd.load([list("abcd")] * 3 + [list("ab"), list("a")], kind="sequences")
    cut = data.run("sequence_rules", minsup=0.2, minconf=0, limit=2)
    assert (len(cut), cut.complete, cut.complete_from) == (2, False, 0.8)
    unsure = data.run("sequence_rules", minsup=0.8, minconf=0.9)
    assert (len(unsure), "Lower minconf to 0.8" in unsure.notices[0]) == (0, True)
    sets = cd.load([list("ab")] * 3, kind="sequences", seen_as="sets").run("sequence_rules")
    assert "nothing follows anything" in sets.notices[0]


def test_the_defaults_give_rules_where_none_is_sure():
    cases = np.random.default_rng(0).integers(40, size=(2000, 4)).tolist()
    found = cd.load(cases, kind="sequences").run("sequence_rules", ends_with=7)
    assert len(found) >= 20
    assert set(found.to_frame()["consequent"]) == {(("7",),)}


def after(cases, steps, at_start):
    """For each next step, the waits before it. None stands for a wait that has no length."""
    waits, length = defaultdict(list), len(steps) or int(not at_start)
    for case in cases:
        for first in [0] if at_start else range(len(case)):
            run, rest = case[first : first + length], case[first + length :]
            if len(run) == length and all(s <= e for s, (e, _) in zip(steps, run, strict=False)):
                name = " + ".join(sorted(rest[0][0])) if rest else "(ends here)"
                waits[name].append(rest[0][1] if rest and length else np.nan)
    return waits


@settings(max_examples=150)
@given(TIMED_CASES, st.lists(ELEMENTS | st.just({"new"}), max_size=3), st.booleans())
def test_the_next_step_equals_brute_force_and_falls_back(cases, steps, at_start):
    cases = [*cases, EVERY_EVENT]
    tries = [(steps, True)] * (at_start or not steps)
    tries += [(steps[at:], False) for at in range(len(steps) + 1)]
    used, anchored = next(each for each in tries if after(cases, *each))
    waits = after(cases, used, anchored)
    asked = {"prefix": steps, "place": "start" if at_start else "anywhere"}
    found = journey_frame(Job(), timed(cases), "next", asked).set_index("next")
    text = " → ".join(["(start)"] * anchored + [" + ".join(sorted(step)) for step in used])
    assert set(found["after"]) == {text or "(any step)"}
    assert found["count"].to_dict() == Counter({name: len(each) for name, each in waits.items()})
    assert found["count"].is_monotonic_decreasing
    assert found["share"].sum() == pytest.approx(1)
    medians = {name: median(each) for name, each in waits.items()}
    assert found["median_wait"].to_dict() == pytest.approx(medians, nan_ok=True)

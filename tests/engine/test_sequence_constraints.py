from datetime import timedelta
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clusterdeck.engine.contract.durations import BAD_DURATION, Duration, read_duration
from clusterdeck.engine.contract.params import NOT_OFFERED
from clusterdeck.engine.patterns.mining import support
from clusterdeck.engine.patterns.mining.search import Search
from clusterdeck.engine.patterns.sequences import METHOD
from clusterdeck.engine.patterns.sequential import listing
from clusterdeck.engine.patterns.sequential.coded import Moves, coded_patterns
from clusterdeck.engine.patterns.sequential.matching import count_holders, holders, match
from clusterdeck.engine.patterns.sequential.timing import Timing
from clusterdeck.engine.running.jobs import Job
from tests import builders
from tests.engine.journeys import ELEMENTS, TIMED_CASES, TIMINGS, expected, matches, timed
from tests.engine.loading import from_file, refused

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


@settings(max_examples=20)
@given(st.integers(0, 999))
def test_bitmaps_agree_with_the_matcher_across_words_and_for_rare_and_absent_events(seed):
    random, odds = np.random.default_rng(seed), 0.4 ** np.arange(9)

    def steps(count):
        sizes = random.integers(1, 3, count)
        return [random.choice(list("abcdefghi"), size, p=odds / odds.sum()) for size in sizes]

    lengths = random.choice([0, 1, 5, 63, 64, 150], 12)
    data = builders.sequences([[set(step) for step in steps(length)] for length in lengths])
    sought = [*map(steps, random.integers(1, 6, 30)), [["a"], ["g"]], [["a"], ["z"]]]
    patterns = Moves.of(data.names, sought)
    one_by_one = [match(Job(), data, patterns[at], Timing()).holds for at in range(len(sought))]
    assert holders(Job(), data, patterns, Timing()).tolist() == np.array(one_by_one).tolist()
    assert count_holders(Job(), data, patterns, Timing()).tolist() == np.sum(one_by_one, 1).tolist()


@settings(max_examples=150)
@given(TIMED_CASES, SIFTINGS, st.booleans())
def test_pruned_or_not_a_search_equals_brute_force_at_every_support(cases, sifting, pruned):
    cases, job = [*cases, EVERY_EVENT], Job()
    # Rising supports are answered from the first one's index.
    for least in (1, 2, 3)[: len(cases)]:
        with mock.patch.object(listing, "_few_closed", return_value=pruned):
            assert mined(cases, least, job, **sifting) == expected(cases, least, {}, **sifting)


@settings(max_examples=60)
@given(TIMED_CASES, TIMINGS, SIFTINGS, st.integers(1, 9))
def test_the_top_patterns_are_the_head_of_the_list(cases, timing, sifting, top):
    cases = [*cases, EVERY_EVENT]
    whole = list(mined(cases, 1, **timing, **sifting).items())
    assert list(mined(cases, 1, top=top, **timing, **sifting).items()) == whole[:top]
    assert [count for _, count in whole] == sorted((count for _, count in whole), reverse=True)


@settings(max_examples=150)
@given(TIMED_CASES, TIMINGS, st.lists(ELEMENTS, min_size=1, max_size=3))
def test_a_match_is_the_earliest_of_the_longest_beginning(cases, timing, steps):
    data, pattern = timed(cases), tuple(tuple(sorted(step)) for step in steps)
    coded = Moves.of(data.names, [pattern])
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


def words(found):
    return {" ".join("".join(step) for step in pattern): n for pattern, n in listed(found).items()}


def run(cases, **given):
    return METHOD.run(Job(), builders.sequences(cases), **given)


def test_under_a_largest_gap_a_step_in_the_middle_makes_no_extension():
    cases = ["ac", "abc"]
    assert words(run(cases, minsup=0.5, keep="maximal")) == {"a b c": 1}
    assert words(run(cases, minsup=0.5, keep="maximal", contiguous=True)) == {"a c": 1, "a b c": 1}


def test_an_extension_may_add_several_steps_to_keep_its_anchor():
    found = run(["xaxb"], minsup=1, keep="closed", contiguous=True, starts_with="x", ends_with="b")
    assert words(found) == {"x a x b": 1}


@pytest.mark.parametrize("keep", ["closed", "maximal"])
@pytest.mark.parametrize("one_step", [False, True])
def test_few_closed_patterns_are_found_among_countless_frequent_ones(keep, one_step):
    long = [str(number) for number in range(100, 160)]
    case = [long] if one_step else [[event] for event in long]
    found = run([case, [["x"], *case], case[:-1]], minsup=0.6, keep=keep)
    assert found.complete
    assert found.measures["length"].tolist() == [59] * (keep == "closed" and not one_step) + [60]


def test_pruning_takes_over_where_only_the_rare_patterns_are_countless(monkeypatch):
    monkeypatch.setattr(support, "DEFAULT_LIMIT", 5000)
    common = np.random.default_rng(0).integers(8, size=(300, 8, 1)).tolist()
    rare = [[number] for number in range(100, 140)]
    found = run([*common, rare, rare], minsup=2 / 302, keep="closed", min_length=9, limit=100)
    assert not found.complete
    assert "stopped after looking at" in found.notices[0]
    monkeypatch.setattr(support, "DEFAULT_LIMIT", 50_000)
    found = run([*common, rare, rare], minsup=2 / 302, keep="closed", min_length=9, limit=100)
    assert (found.complete, found.measures["length"].tolist()) == (True, [40])


@pytest.mark.parametrize(
    "given",
    [
        {},
        {"keep": "closed"},
        {"keep": "maximal", "max_gap": 3},
        {"keep": "closed", "window": 1, "max_span": 9},
        {"contains": "3", "ends_with": "1"},
    ],
)
def test_a_list_that_is_cut_short_says_from_where_it_is_right(given, monkeypatch):
    monkeypatch.setattr(support, "DEFAULT_LIMIT", 3000)
    cases = np.random.default_rng(0).integers(6, size=(40, 25, 1)).tolist()
    cut = run(cases, minsup=0.025, limit=3000, **given)
    assert not cut.complete
    assert len(cut) <= 3000
    assert str(cut.complete_from) in cut.notices[0]
    whole = run(cases, minsup=cut.complete_from, limit=100_000, **given)
    assert whole.complete
    assert 0 < len(whole) <= len(cut)
    assert list(listed(cut).items())[: len(whole)] == list(listed(whole).items())


def test_a_pruned_search_that_is_too_slow_gives_the_list_for_a_higher_support(monkeypatch):
    cases = np.random.default_rng(0).integers(6, size=(40, 25, 1)).tolist()
    monkeypatch.setattr(listing, "_few_closed", lambda *_: True)
    monkeypatch.setattr(listing, "_JUDGING_STEPS_PER_PATTERN", 10)
    cut = run(cases, minsup=0.025, keep="closed")
    assert not cut.complete
    assert len(cut) > 100
    assert listed(cut) == listed(run(cases, minsup=cut.complete_from, keep="closed", max_length=99))


@pytest.mark.parametrize("given", [{}, {"max_gap": 2}, {"max_span": 4}, {"starts_with": "2"}])
@pytest.mark.parametrize("keep", ["all", "closed", "maximal"])
def test_the_slider_and_its_counts_need_no_more_mining(keep, given):
    data = builders.sequences(np.random.default_rng(0).integers(5, size=(30, 7, 1)).tolist())
    job, given = Job(), {"keep": keep, **given}
    context = METHOD.context(job, data, given)
    stops = context.stops("minsup")[::20]
    fresh = [len(METHOD.run(Job(), data, minsup=stop, **given)) for stop in stops]
    assert len(set(fresh)) > 2
    with mock.patch.object(Search, "run", side_effect=AssertionError):
        assert [len(METHOD.run(job, data, minsup=stop, **given)) for stop in stops] == fresh


def test_top_needs_no_support_and_tells_of_ties():
    found = run(["abc", "abd", "ab", "xy"], top=4)
    assert words(found) == {"a": 3, "b": 3, "a b": 3, "c": 1}
    assert found.complete
    assert "as frequent as the last" in found.notices[0]
    assert "as frequent" not in " ".join(run(["abc", "abd", "ab", "xy"], top=3).notices)


def test_the_default_support_suits_a_rare_anchor():
    common = np.random.default_rng(0).integers(8, size=(2000, 8, 1)).tolist()
    found = run([*common, *["abz"] * 3], ends_with="z")
    assert words(found) == {"z": 3, "a z": 3, "b z": 3, "a b z": 3}


def test_events_are_named_in_any_case_and_may_hold_commas():
    cases = [[["Pay, late"], ['say "hi"'], ["none"]], [["Pay, late"], ["Pay now"]]]
    whole = (("Pay, late",), ('say "hi"',), ("none",))
    for asked in ({"contains": ['say "hi"', "Pay, late", "none"]}, {"ends_with": ["none"]}):
        params = METHOD.resolve(METHOD.context(Job(), builders.sequences(cases), asked))
        again = {name: getattr(params, name) for name in asked}
        assert list(listed(run(cases, minsup=0.5, keep="maximal", **again))) == [whole]
    assert len(run(cases, minsup=1, starts_with="pay, LATE")) == 1
    for asked, why in [("Pya now", "Try Pay now"), ("Pay*", "fits 2"), (",", "no event")]:
        with refused(NOT_OFFERED, why):
            run(cases, contains=asked)
    with refused(NOT_OFFERED, "at most 1"):
        run(cases, starts_with=["none", "Pay now"])
    assert "No case has all" in run(cases, contains=["none", "Pay now"]).notices[0]


LOG = "case,event,time\n1,a,{}\n1,b,{}\n2,a,{}\n2,x,{}\n2,b,{}\n"
DATED = LOG.format(*(f"2024-03-01 {t}" for t in ("09:00", "12:00", "09:00", "09:10", "11:00")))
NUMBERED = LOG.format(0.1, 3.1, 0.1, 0.2, 0.4)


@pytest.mark.parametrize(
    ("log", "given", "count", "meaning"),
    [
        (DATED, {"max_gap": "2h"}, 1, "at most 2h after"),
        (DATED, {"max_gap": timedelta(hours=3)}, 2, "at most 3h after"),
        (DATED, {"min_gap": "2h 1min"}, 1, "at least 121min after"),
        (DATED, {"max_gap": 2, "max_span": "150 minutes"}, 1, "ends at most 150min"),
        (NUMBERED, {"max_gap": 2}, 2, "at most 2 steps"),
        (NUMBERED, {"max_gap": "0.3 units"}, 1, "at most 0.3 units of time"),
        (NUMBERED, {"min_gap": "0.3 units"}, 2, "at least 0.3 units of time"),
    ],
)
def test_a_length_counts_steps_unless_it_has_a_unit(log, given, count, meaning):
    found = METHOD.run(Job(), from_file(log).take("sequences"), minsup=0.5, **given)
    assert words(found)["a b"] == count
    assert meaning in found.notices[-1]


def test_a_time_that_the_data_cannot_measure_is_refused():
    for log, length, why in [(DATED, "5 units", "dates"), (NUMBERED, "2h", "plain numbers")]:
        with refused(NOT_OFFERED, why):
            METHOD.run(Job(), from_file(log).take("sequences"), window=length)
    with refused(NOT_OFFERED, "no usable times"):
        run(["ab"], max_span="2h")


@pytest.mark.parametrize("text", ["0", "-1", "1.5", "2 months", "1M", "h", "1 2", "nan", "1,5h"])
def test_what_is_no_duration_is_refused(text):
    with refused(BAD_DURATION, "max_gap"):
        run(["ab"], max_gap=text)


@given(st.text("0123456789.e- hdmsinu", max_size=12) | st.timedeltas() | st.floats())
def test_a_duration_is_refused_or_keeps_its_one_spelling(value):
    try:
        spelled = read_duration("gap", value)
    except ValueError as error:
        problem = error.problem
    else:
        problem = BAD_DURATION
        assert read_duration("gap", spelled) == spelled
        assert Duration.parse(spelled).amount == pytest.approx(Duration.parse(value).amount)
    assert problem is BAD_DURATION

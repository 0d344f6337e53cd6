"""Precursors: against brute force and scipy, on noise, and with leaks laid for them."""

from collections import Counter
from functools import partial, reduce

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import fisher_exact, hypergeom

import clusterdeck as cd
from clusterdeck.engine.patterns.cohorts.significance import excess, patterns_tried
from clusterdeck.engine.patterns.precursors import METHOD, histories_of
from clusterdeck.engine.running.jobs import Job
from tests.engine.journeys import ELEMENTS, TIMINGS, expected, matches, size, timed

CASES = st.lists(st.lists(st.tuples(ELEMENTS, st.integers(1, 3)), max_size=4), max_size=8)
START = pd.Timestamp("2024-01-01")


def exact_tail(inside, outside, members, others):
    strata = zip(inside, outside, members, others, strict=True)
    each = (hypergeom.pmf(range(m + 1), m + o, a + b, m) for a, b, m, o in strata)
    return reduce(np.convolve, each)[sum(inside) :].sum()


def log_of(cases, **columns):
    rows = [
        (case, event, START + pd.Timedelta(hours=step))
        for case, events in enumerate(cases)
        for step, event in enumerate(events)
    ]
    log = pd.DataFrame(rows, columns=["case", "event", "time"])
    return log.assign(**{name: np.asarray(each)[log["case"]] for name, each in columns.items()})


def noise(random, lengths, kinds=8):
    return [[f"e{code}" for code in random.integers(kinds, size=length)] for length in lengths]


def words(found):
    return [" ".join(map("+".join, steps)) for steps in found.to_frame()["items"]]


def on_lists(cases, **params):
    return cd.load(cases, kind="sequences").run("precursors", **params)


@settings(max_examples=80)
@given(CASES, TIMINGS, st.sampled_from(["matched", "free"]))
def test_counts_and_p_values_equal_brute_force(cases, timing, lengths):
    cases = [*cases, [({"a"}, 1), ({"b", "c"}, 2)], [({"a", "b"}, 1), ({"a"}, 1)]]
    stops = [next((at for at, (e, _) in enumerate(case) if "c" in e), None) for case in cases]
    members = [case[:stop] for case, stop in zip(cases, stops, strict=True) if stop is not None]
    job, data = Job(), timed(cases)
    asked = {"target": "c", "minsup": 1e-9, "keep": "all", "lengths": lengths, **timing}
    params = METHOD.resolve(METHOD.context(job, data, asked))
    found, past = METHOD.solve(job, data, params), histories_of(job, data, partial(getattr, params))
    patterns = found.spell(np.arange(len(found)))["items"]
    counts = dict(zip(patterns, found.measures["count"], strict=True))
    assert counts == expected(members, 1, timing, max_length=3)
    assert np.allclose(found.measures["support"] * len(members), found.measures["count"])

    assert all(stops[case] is None for case in past.others)
    others = [cases[case][: np.diff(past.cases.case_starts)[case]] for case in past.others]
    stratum = len if lengths == "matched" else lambda _: 0
    sizes = [Counter(map(stratum, group)) for group in (members, others)]
    assert sizes[1].keys() <= sizes[0].keys()
    held = [
        Counter((p, stratum(case)) for case in group for p in matches(case, **timing))
        for group in (members, others)
    ]
    for row, pattern in enumerate(patterns[:6]):
        table = [[each[pattern, n] for n in sizes[1]] for each in held]
        table += [[each[n] for n in sizes[1]] for each in sizes]
        assert found.measures["p_value"][row] == pytest.approx(exact_tail(*table))
        shares = {n: held[0][pattern, n] / sizes[0][n] for n in sizes[0]}
        shares |= {n: held[1][pattern, n] / sizes[1][n] for n in sizes[1]}
        usual = sum(shares[n] * sizes[0][n] for n in shares) / len(members)
        assert found.measures["others_support"][row] == pytest.approx(usual)


@pytest.mark.parametrize(("cases", "tolerance"), [(60, 1e-9), (3000, 0.2), (9000, 0.2)])
def test_the_test_is_exact_on_small_counts_and_close_on_large_ones(cases, tolerance):
    random = np.random.default_rng(0)
    members, others = np.array([cases, cases // 3, 2]), np.array([cases // 2, 4 * cases, 9])
    for share in 0.1, 0.5, 0.85:
        more = np.minimum(share + np.linspace(0, 3, 6)[:, None] / cases**0.5, 1)
        inside, outside = random.binomial(members, more), random.binomial(others, share, (6, 3))
        wanted = [exact_tail(*pair, members, others) for pair in zip(inside, outside, strict=True)]
        assert excess(inside, outside, members, others)[0] == pytest.approx(wanted, tolerance, 0)
    alone = excess(np.array([[20]]), np.array([[1]]), np.array([20]), np.array([30]))[0]
    assert alone == pytest.approx(fisher_exact([[20, 0], [1, 29]], "greater")[1], 1e-9, 0)


@pytest.mark.parametrize("step", [[{"a"}, {"b"}, {"c"}], [set("abc")]])
def test_the_correction_counts_every_possible_pattern(step):
    possible = Counter(map(size, matches([(events, 1) for events in step * 3])))
    factors = patterns_tried(3, len(step[0]), 3)
    assert factors[1:].tolist() == [possible[n] * n * (n + 1) for n in (1, 2, 3)]


def with_target(random, kind):
    if kind == "after the end":
        cases = [["in", *each, "out"] for each in noise(random, random.integers(1, 15, 1500))]
        return [case + ["T"] * (random.random() < 0.3) for case in cases]
    if kind == "anywhere":
        cases = noise(random, [12] * 1500)
        return [[e if random.random() > 0.04 else "T" for e in case] for case in cases]
    # The long cases reach the target, so that its histories are longer than the other cases.
    cases = noise(random, random.choice([2, 25], 1500, p=[0.6, 0.4]))
    return [[e if random.random() > 0.05 else "T" for e in case] for case in cases]


@pytest.mark.parametrize("kind", ["after the end", "anywhere", "in long cases"])
def test_noise_has_no_precursor(kind):
    runs = [on_lists(with_target(np.random.default_rng(n), kind), target="T") for n in range(5)]
    assert list(map(len, runs)) == [0] * 5
    assert "none beat chance" in runs[0].notices[0]


def test_without_matched_lengths_the_cut_makes_and_hides_precursors():
    random = np.random.default_rng(0)
    assert len(on_lists(with_target(random, "in long cases"), target="T", lengths="free")) > 5
    members = [[*case, *["x"] * (n % 2), "T"] for n, case in enumerate(noise(random, [2] * 300))]
    others = [[e.replace("e0", "x") for e in case] for case in noise(random, [30] * 300, 20)]
    assert "x" in words(on_lists(members + others, target="T"))
    assert "x" not in words(on_lists(members + others, target="T", lengths="free"))


@pytest.mark.parametrize("kinds", [6, 20, 100, 2000])
def test_a_planted_precursor_is_found_and_what_follows_the_target_is_not(kinds):
    random = np.random.default_rng(kinds)
    cases = noise(random, random.integers(3, 9, 1200), kinds)
    for number, case in enumerate(cases[:400]):
        if number % 2:
            for at, place in enumerate(sorted(random.choice(len(case), 3, replace=False))):
                case[place] = f"e{at}"
        case += [["T", "with"], "after"]
    found = on_lists(cases, target="T")
    assert "e0 e1 e2" in words(found)
    assert len(found) < 12
    every = words(on_lists(cases, target="T", keep="all"))
    assert {"T", "with", "after"}.isdisjoint(" ".join(every).replace("+", " ").split())


def test_the_order_of_the_rows_changes_nothing():
    log = log_of(with_target(np.random.default_rng(0), "anywhere")[:300])
    mixed = log.sample(frac=1, random_state=0).assign(case=lambda it: it["case"] * 7 % 307)
    runs = (cd.load(each).run("precursors", target="T", keep="all") for each in (log, mixed))
    pd.testing.assert_frame_equal(*(run.to_frame() for run in runs))


@pytest.fixture(scope="module")
def churn():
    """A third leave: most of those complain first, and half get an offer after the exit."""
    cases = noise(np.random.default_rng(0), [6] * 300)
    for number, case in enumerate(cases[:100]):
        case[2] = "complain" if number % 4 else case[2]
        case += ["exit", *["offer"] * (number % 2)]
    left = np.arange(300) < 100
    return log_of(
        cases,
        left=np.where(left, "yes", "no"),
        left_at=pd.Series(START + pd.Timedelta(hours=6), range(300)).where(left),
    )


@pytest.mark.parametrize(
    ("without", "params"),
    [
        ("left_at", {"outcome": "left"}),
        (
            "left_at",
            {"outcome": "LEFT", "outcome_is": "Yes", "giveaways": "exit", "leaks": "named"},
        ),
        ("exit", {"outcome": "left"}),
        ("exit", {"outcome": "left", "outcome_time": "left_at", "leaks": "named"}),
        ("exit", {"outcome": "left_at", "leaks": "named"}),
    ],
)
def test_an_outcome_column_is_cut_at_its_time_or_at_what_gives_it_away(churn, without, params):
    data = cd.load(churn[churn["event"] != without].drop(columns=without, errors="ignore"))
    found = data.run("precursors", **params)
    assert (words(found), found.scores["group_size"]) == (["complain"], 100)
    assert set(found.table("histories")["steps"]) == {6}
    assert "offer" in words(data.run("precursors", outcome="left", leaks="named"))


def test_an_event_that_defines_a_cluster_is_no_leak(churn):
    data = cd.load(churn).with_groups(np.arange(300) < 100)
    assert "exit" in words(data.run("precursors", outcome="cluster"))


@pytest.mark.parametrize("name", ["cluster", "selection"])
def test_a_column_of_the_file_is_checked_for_leaks_whatever_it_is_called(churn, name):
    data = cd.load(churn.rename(columns={"left": name}))
    assert "exit" not in words(data.run("precursors", outcome=name))
    assert "exit" in words(data.run("precursors", outcome=name, leaks="named"))


def test_cases_with_an_unknown_outcome_or_time_are_left_out(churn):
    log = churn.assign(left=churn["left"].where(churn["case"] < 290))
    log["left_at"] = log["left_at"].where(log["case"] >= 20)
    found = cd.load(log).run("precursors", outcome="left", outcome_time="left_at")
    assert found.table("histories")["has_outcome"].value_counts().to_dict() == {
        False: 190,
        True: 80,
    }


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"target": "exot"}, "Try exit"),
        ({"target": "exit", "outcome": "left"}, "giveaways"),
        ({"outcome": "gone"}, "No column called 'gone'"),
        ({"outcome": "left", "outcome_is": "maybe"}, "is never"),
        ({"outcome_is": "yes"}, "Name that in outcome"),
        ({"outcome": "left", "outcome_time": "left"}, "must hold dates"),
        ({"target": "none"}, "need an outcome"),
    ],
)
def test_a_bad_outcome_is_named(churn, params, message):
    with pytest.raises(cd.InputError, match=message):
        cd.load(churn).run("precursors", **params)


def test_nothing_to_compare_is_said():
    assert "No case has a step before a" in on_lists([list("ab"), ["b"]], target="a").notices[0]
    assert "No case without b" in on_lists([list("ab")] * 2, target="b").notices[0]


def test_too_many_patterns_are_cut_and_it_says_so():
    cases = with_target(np.random.default_rng(0), "anywhere")
    found = on_lists(cases, target="T", keep="all", limit=20)
    assert (len(found), found.complete) == (20, False)

from collections import Counter, defaultdict
from dataclasses import replace
from itertools import pairwise
from statistics import median

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clusterdeck.engine.contract.params import Context, declared
from clusterdeck.engine.patterns.journeys import states
from clusterdeck.engine.patterns.journeys.anchors import NO_SUCH_ANCHOR, SIDES, Anchor
from clusterdeck.engine.patterns.journeys.drawing import Drawing
from clusterdeck.engine.patterns.journeys.flows import Shape, cases_through, step_flows
from clusterdeck.engine.patterns.journeys.funnel import UNKNOWN_STEP, funnel, read_pattern
from clusterdeck.engine.patterns.journeys.labels import Cohort, everyone, labels
from clusterdeck.engine.patterns.journeys.supports import containing, counts_among
from clusterdeck.engine.patterns.journeys.tables import journey_frame
from clusterdeck.engine.patterns.journeys.transitions import cases_making, transitions
from clusterdeck.engine.patterns.sequential.coded import Moves
from clusterdeck.engine.patterns.sequential.timing import Timing
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.running.cache import content_key
from clusterdeck.engine.running.jobs import Job
from tests import builders

# A step is its events and the wait before it. The first case makes sure of an "a" to anchor on.
ELEMENTS = st.sets(st.sampled_from("abcd"), min_size=1, max_size=2)
STEPS = st.tuples(ELEMENTS, st.integers(1, 9))
CASES = st.lists(st.lists(STEPS, max_size=6), max_size=12).map(lambda c: [[({"a"}, 1)], *c])
ANCHORS = st.sampled_from([Anchor(s, None if s in ("start", "end") else "a") for s in SIDES])
SHAPES = st.builds(
    Shape, ANCHORS, st.integers(2, 7), st.integers(1, 4), st.sampled_from([0, 0.25, 0.5])
)
SUBSETS = st.sets(st.integers(0, 12))


def timed(cases):
    """The input, and each case as (text, time) pairs."""
    times = [np.cumsum([wait for _, wait in case]).tolist() for case in cases]
    sequences = builders.sequences([[events for events, _ in case] for case in cases])
    flat = np.array([time for case in times for time in case], float)
    texts = [[" + ".join(sorted(events)) for events, _ in case] for case in cases]
    walks = [list(zip(*both, strict=True)) for both in zip(texts, times, strict=True)]
    return replace(sequences, key=content_key(sequences, flat), times=flat), walks


def cohort(rows, cases):
    return Cohort("", np.array(sorted(row for row in rows if row < len(cases)), np.int64))


def origin(walk, anchor):
    if anchor.event:
        return next((at for at, (text, _) in enumerate(walk) if anchor.event in text), None)
    return 0 if anchor.side == "start" else len(walk) - 1


def middle(waits):
    return pytest.approx(median(waits) if waits else np.nan, nan_ok=True)


def flows_of(cases, minsup=0, depth=10, width=10):
    sequences = builders.sequences(cases)
    return step_flows(Job(), sequences, everyone(sequences), Shape(Anchor(), depth, width, minsup))


@given(CASES, SHAPES, SUBSETS, SUBSETS)
def test_flows_equal_a_walk_along_each_case(cases, shape, left_out, marked):
    (sequences, walks), job, anchor = timed(cases), Job(), shape.anchor
    group = cohort(set(range(len(cases))) - left_out, cases)
    flows = step_flows(job, sequences, group, shape, cohort(marked, cases))
    places = {(node.offset, node.label.text): at for at, node in enumerate(flows.nodes)}
    through, waits = defaultdict(list), defaultdict(list)
    placed = [row for row in group.rows if origin(walks[row], anchor) is not None]
    for row in placed:
        walk, path = walks[row], []
        zero = origin(walk, anchor)
        for offset in anchor.offsets(shape.depth):
            unnamed = "not begun" if zero + offset < 0 else "ended", None
            text, time = walk[zero + offset] if 0 <= zero + offset < len(walk) else unnamed
            text = anchor.event if anchor.event and not offset else text
            node = places.get((offset, text), places.get((offset, "other")))
            path.append((node, time))
            through[node,].append(row)
            waits[node,] += [abs(time - walk[zero][1])] if time and offset else []
        for (source, early), (target, late) in pairwise(path):
            through[source, target].append(row)
            waits[source, target] += [late - early] if early and late else []

    assert (flows.cases, flows.without) == (len(placed), len(group) - len(placed))
    found = {(at,): node for at, node in enumerate(flows.nodes)}
    found |= {(link.source, link.target): link for link in flows.links}
    assert found.keys() == through.keys()
    for ends, each in found.items():
        assert (each.count, each.wait) == (len(through[ends]), middle(waits[ends]))
        nodes = tuple(flows.nodes[at] for at in ends)
        assert cases_through(job, sequences, group, anchor, nodes).tolist() == through[ends]
        assert len(ends) == 1 or each.marked == len(marked & set(through[ends]))
    named = Counter(node.offset for node in flows.nodes if node.label.events)
    assert max(named.values(), default=0) <= shape.width


@given(CASES, SHAPES)
def test_the_order_of_cases_changes_nothing(cases, shape):
    drawn = {"anchor": shape.anchor.side, "anchor_event": shape.anchor.event, "width": shape.width}
    one, other = (journey_frame(Job(), timed(c)[0], "flows", drawn) for c in (cases, cases[::-1]))
    pd.testing.assert_frame_equal(one, other)


def test_repeats_are_unrolled_by_step():
    flows = flows_of(["ABAB", "AAB"], depth=5)
    assert sum(link.count for link in flows.links if flows.nodes[link.target].label.events) == 5
    ended = [(node.offset, node.count) for node in flows.nodes if node.label.kind == "ended"]
    assert ended == [(3, 1), (4, 2)]


def test_narrow_columns_and_rare_steps_go_under_other():
    cases = [["ab"]] * 60 + [["a"]] * 32 + [["c"]] * 4 + [["ac", "c"]] * 4

    def first(**shape):
        return {n.label.text: n.count for n in flows_of(cases, **shape).nodes if not n.offset}

    assert first(width=1) == {"a + b": 60, "other": 40}
    # Eight cases have c at some step, though only four begin with it.
    assert first(minsup=0.08) == {"a + b": 60, "a": 32, "c": 4, "other": 4}
    assert first(minsup=0.09) == first(minsup=1) == {"a + b": 60, "a": 32, "other": 8}


def test_thousands_of_events_fit_in_the_widest_column():
    nodes = flows_of([[[event]] for event in range(3000)], depth=2, width=30).nodes
    assert [node.count for node in nodes] == [1] * 30 + [2970, 3000]


def test_steps_that_are_all_different_go_by_their_most_common_event():
    cases = [[["tea", f"cake {n}"]] for n in range(80)] + [[["tea", "milk"]]] * 20
    counts = {n.label.text: n.count for n in flows_of(cases, depth=2).nodes if not n.offset}
    assert counts == {"tea + …": 80, "milk + tea": 20}


@pytest.mark.parametrize(("length", "default", "deepest"), [(1, 2, 3), (3, 4, 4), (90, 6, 20)])
def test_depth_follows_the_length_of_cases(length, default, deepest):
    context = Context(Job(), builders.sequences(["a" * length] * 3), declared(Drawing), {})
    assert (context["depth"], context.stops("depth")[-1]) == (default, deepest)


@given(CASES, st.lists(st.lists(ELEMENTS, min_size=1, max_size=3), min_size=1, max_size=5), SUBSETS)
def test_patterns_are_counted_in_a_group_and_searched_for_steps(cases, patterns, rows):
    def holds(case, pattern):
        steps = iter(case)
        return all(any(wanted <= step for step in steps) for wanted in pattern)

    sequences, group = timed(cases)[0], cohort(rows, cases)
    members = [[events for events, _ in cases[row]] for row in group.rows]
    counts = counts_among(Job(), sequences, group, Moves.of(sequences.names, patterns), Timing())
    assert counts.tolist() == [sum(holds(case, each) for case in members) for each in patterns]
    steps, names = tuple(map(tuple, patterns[0][:2])), tuple("abcd")
    found = containing(Job(), names, Moves.of(names, patterns), steps)
    assert found.tolist() == [holds(each, patterns[0][:2]) for each in patterns]


def test_an_unknown_anchor_names_a_near_event():
    with pytest.raises(InputError, match="checkout") as refusal:
        journey_frame(
            Job(), builders.sequences([[["checkout"]]]), "flows", {"anchor_event": "chekout"}
        )
    assert refusal.value.problem is NO_SUCH_ANCHOR


@given(CASES, SUBSETS, st.integers(1, 12))
def test_transitions_equal_a_count_of_neighbouring_steps(cases, left_out, most):
    (sequences, walks), job = timed(cases), Job()
    group = cohort(set(range(len(cases))) - left_out, cases)
    found = transitions(job, sequences, group, most)
    texts, making, waits = (
        [label.text for label in found.labels],
        defaultdict(list),
        defaultdict(list),
    )
    for row in (row for row in group.rows if walks[row]):
        steps = [(text if text in texts else "other", time) for text, time in walks[row]]
        for (one, early), (other, late) in pairwise([("not begun", 0), *steps, ("ended", 0)]):
            making[one, other].append(row)
            waits[one, other] += [late - early] if early and late else []
    assert len(found.count) == len(making)
    for source, target, count, wait in zip(
        found.source, found.target, found.count, found.wait, strict=True
    ):
        pair = texts[source], texts[target]
        assert (count, wait) == (len(making[pair]), middle(waits[pair]))
        rows = cases_making(job, sequences, group, most, int(source), int(target))
        assert rows.tolist() == sorted(set(making[pair]))


@given(CASES, ANCHORS, st.sampled_from(list(states.AXES)), st.sampled_from([3, 50]), SUBSETS)
def test_states_and_index_lines_hold_each_cases_latest_step(cases, anchor, axis, marks, left_out):
    (sequences, walks), job = timed(cases), Job()
    group = cohort(set(range(len(cases))) - left_out, cases)
    timeline = states.Timeline(anchor, axis, marks, 0.8)
    found, named = states.states(job, sequences, group, timeline, 20), labels(job, sequences)
    expected = [Counter() for _ in found.marks]
    for row in group.rows:
        walk, line = walks[row], []
        if (zero := origin(walk, anchor)) is None:
            continue
        places = [at - zero for at in range(len(walk))]
        if axis != "step":
            places = [time - walk[zero][1] * (axis == "elapsed") for _, time in walk]
        for at, mark in enumerate(found.marks):
            seen = [text for (text, _), place in zip(walk, places, strict=True) if place <= mark]
            if not walk:
                line.append("ended" if anchor.side == "start" else "not begun")
            elif places[-1] <= found.marks[at - 1] if at else places[-1] < mark:
                line.append("ended")
            else:
                line.append(seen[-1] if seen else "not begun")
            expected[at][line[-1]] += 1
        if walk:
            elements = states.elements_at(job, sequences, timeline, np.array([row]))[0]
            drawn = [found.labels[named.number[e]].text if e >= 0 else None for e in elements]
            assert drawn == [None if text in ("ended", "not begun") else text for text in line]
    texts = [label.text for label in found.labels]
    assert [+Counter(dict(zip(texts, row, strict=True))) for row in found.counts] == expected


@pytest.mark.parametrize(
    ("order", "rows"),
    [
        ("first", [2, 3, 0, 1]),
        ("last", [2, 3, 1, 0]),
        ("length", [3, 0, 1, 2]),
        ("duration", [1, 3, 0, 2]),
        ("began", [3, 1, 2, 0]),
    ],
)
def test_the_index_plot_sorts_its_cases(order, rows):
    cases = [("ab", [4, 1]), ("ba", [2, 9]), ("a", [3]), ("aaa", [1, 1, 1])]
    sequences = timed([list(zip(*case, strict=True)) for case in cases])[0]
    assert (
        states.sorted_cases(Job(), sequences, everyone(sequences), Anchor(), order).tolist() == rows
    )


@given(CASES, st.lists(st.sampled_from("abc"), min_size=1, max_size=3))
def test_a_funnel_counts_each_beginning_of_the_pattern(cases, pattern):
    sequences, walks = timed(cases)
    reached = []
    for walk in map(iter, walks):
        times = (next((time for text, time in walk if event in text), None) for event in pattern)
        reached.append([time for time in times if time])
    steps = tuple((event,) for event in pattern)
    for at, stage in enumerate(funnel(Job(), sequences, everyone(sequences), steps, Timing())):
        going = [times for times in reached if len(times) > at]
        waits = [times[at] - times[at - 1] for times in going if at]
        assert (stage.count, stage.quartiles[1]) == (len(going), middle(waits))


def test_a_funnel_under_a_largest_gap_looks_past_the_first_match():
    sequences = builders.sequences(["axxab", "axxxb", "b"])
    frame = journey_frame(Job(), sequences, "funnel", {"pattern": "a -> b", "max_gap": 1})
    assert frame["count"].tolist() == [2, 1]
    assert frame["median_steps"][1] == 1


@pytest.mark.parametrize(
    ("pattern", "steps"),
    [
        ("a -> b + C++", (("a",), ("C++", "b"))),
        ("x->y→a", (("x->y",), ("a",))),
        ("tea→b+a", (("tea ",), ("a", "b"))),
        (["a", ["b", "a"], 7], (("a",), ("a", "b"), ("7",))),
    ],
)
def test_a_pattern_is_read_whatever_its_events_are_called(pattern, steps):
    assert read_pattern(("7", "C++", "a", "b", "tea ", "x->y"), pattern) == steps


@given(st.text("ab+->→ z", max_size=12) | st.lists(st.lists(st.sampled_from("abz"))))
def test_any_pattern_gives_known_events_or_a_named_problem(pattern):
    try:
        steps = read_pattern(("a", "b"), pattern)
    except InputError as error:
        problem = error.problem
    else:
        problem = UNKNOWN_STEP
        assert steps
        assert all(step and set(step) <= {"a", "b"} for step in steps)
    assert problem is UNKNOWN_STEP

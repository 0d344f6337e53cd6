from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clusterdeck.engine.jobs import Job
from clusterdeck.engine.params import Context, declared
from clusterdeck.engine.patterns.flows import Node, Params, step_flows
from tests import builders

ELEMENTS = st.sets(st.sampled_from("abcd"), min_size=1, max_size=2)
CASES = st.lists(st.lists(ELEMENTS, max_size=6), min_size=1, max_size=20)
SETTINGS = st.tuples(st.sampled_from([0.01, 0.25, 0.5]), st.integers(1, 8), st.integers(1, 4))


def flows_of(cases, minsup=0.01, depth=10, width=10):
    return step_flows(Job(), builders.sequences(cases), minsup, depth, width)


@given(CASES, SETTINGS)
def test_every_case_is_conserved(cases, setting):
    flows, depth = flows_of(cases, *setting), setting[1]
    inflow, outflow = Counter(), Counter()
    for link in flows.links:
        assert flows.nodes[link.target].step == flows.nodes[link.source].step + 1
        outflow[link.source] += link.count
        inflow[link.target] += link.count
    assert sum(node.count for node in flows.nodes if node.step == 1) == len(cases)
    for place, node in enumerate(flows.nodes):
        assert node.count > 0
        assert inflow[place] == (node.count if node.step > 1 else 0)
        assert outflow[place] == (0 if node.kind == "end" or node.step == depth else node.count)


@given(CASES, SETTINGS)
def test_links_equal_a_walk_along_each_case(cases, setting):
    flows, depth = flows_of(cases, *setting), setting[1]
    places = {(node.step, node.items or node.kind): at for at, node in enumerate(flows.nodes)}
    walked = Counter()
    for case in cases:
        keys = [tuple(sorted(element)) for element in case] + ["end"]
        path = [
            places.get((step, key), places.get((step, "other")))
            for step, key in enumerate(keys[:depth], start=1)
        ]
        walked.update(pairwise(path))
    assert {(link.source, link.target): link.count for link in flows.links} == walked


@given(CASES, SETTINGS)
def test_row_order_changes_nothing(cases, setting):
    assert flows_of(cases, *setting) == flows_of(cases[::-1], *setting)


def test_repeats_are_unrolled_by_step():
    flows = flows_of(["ABAB", "AAB"])
    between_events = [link for link in flows.links if flows.nodes[link.target].kind == "event"]
    assert sum(link.count for link in between_events) == 5
    assert [(node.step, node.count) for node in flows.nodes if node.kind == "end"] == [
        (4, 1),
        (5, 1),
    ]


def test_narrow_columns_and_rare_elements_go_under_other():
    cases = [["ab"]] * 4 + [["a"]] * 3 + [["c"]] * 2 + [["ac", "c"]]
    both, a, c = (Node(1, "event", tuple(e), n) for e, n in [("ab", 4), ("a", 3), ("c", 2)])
    assert flows_of(cases, depth=1, width=2).nodes == (both, a, Node(1, "other", (), 3))
    # Three cases have c at some step, though only two begin with it.
    assert flows_of(cases, 0.3, depth=1).nodes == (both, a, c, Node(1, "other", (), 1))
    assert flows_of(cases, 0.4, depth=1).nodes == (both, Node(1, "other", (), 6))


def test_hundreds_of_events_fit_in_the_widest_column():
    nodes = flows_of([[[event]] for event in range(200)], 0.001, depth=1, width=30).nodes
    assert [node.count for node in nodes] == [1] * 30 + [170]


@pytest.mark.parametrize(("length", "default", "deepest"), [(1, 2, 3), (3, 4, 4), (90, 6, 20)])
def test_depth_follows_the_length_of_cases(length, default, deepest):
    context = Context(Job(), builders.sequences(["a" * length] * 3), declared(Params), {})
    assert (context["depth"], context.stops("depth")[-1]) == (default, deepest)

"""Subgraphs against every connected set of links, compared by networkx."""

from collections import defaultdict
from itertools import combinations, pairwise, product

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import clusterdeck as cd
from clusterdeck.engine.kinds import graph_set
from clusterdeck.engine.patterns import subgraphs

COLUMNS = ["graph", "source", "target", "source_label", "target_label", "edge_label"]
NODES = st.integers(0, 4)
GRAPHS = st.tuples(
    st.lists(st.sampled_from("CCO"), min_size=5, max_size=5),
    st.lists(st.tuples(NODES, NODES, st.sampled_from("ssd")), min_size=1, max_size=6),
)
quick = settings(max_examples=40, deadline=None, derandomize=True)


def frame_of(graphs):
    rows = [
        (f"g{at}", a, b, labels[a], labels[b], kind)
        for at, (labels, links) in enumerate(graphs)
        for a, b, kind in links
    ]
    return pd.DataFrame(rows, columns=COLUMNS)


def drawn(labels, links, directed):
    """Each link as a node of its own, so that loops, parallel links and labels all count."""
    graph = nx.DiGraph()
    for link in links:
        a, b, kind = link
        graph.add_edges_from([(a, link), (link, b), *[(b, link), (link, a)] * (not directed)])
        nx.set_node_attributes(graph, {a: labels[a], b: labels[b], link: f"-{kind}"}, "label")
    return graph


class Shapes:
    """Numbers graphs, so that those have one number which are isomorphic."""

    def __init__(self):
        self.known = defaultdict(list)

    def __call__(self, graph):
        degrees = sorted((own["label"], graph.degree(n)) for n, own in graph.nodes.items())
        alike = self.known[str(degrees)]
        for at, other in enumerate(alike):
            if nx.vf2pp_is_isomorphic(graph, other, node_label="label"):
                return str(degrees), at
        alike.append(graph)
        return str(degrees), len(alike) - 1


def check(result, graphs, directed, least):
    shape, holders = Shapes(), defaultdict(set)
    for at, (labels, given_links) in enumerate(graphs):
        links = {(a, b, k) if directed else (min(a, b), max(a, b), k) for a, b, k in given_links}
        for size in range(len(links)):
            for part in combinations(links, size + 1):
                if nx.is_weakly_connected(graph := drawn(labels, part, directed)):
                    holders[shape(graph)].add(at)
    mined = {}
    for row, count in enumerate(result.to_frame()["count"]):
        own = subgraphs.speller(result.outcome).subgraph(row)
        cases = set(subgraphs.cases_holding(result.job, result.outcome, row).tolist())
        assert len(cases) == count
        mined[shape(drawn(own.labels, own.links, directed))] = cases
    assert len(mined) == len(result) == result.to_frame()["items"].nunique()
    assert mined == {key: cases for key, cases in holders.items() if len(cases) >= least}


@quick
@given(st.lists(GRAPHS, min_size=1, max_size=3), st.booleans(), st.integers(1, 2))
def test_labelled_graphs_give_each_shape_once(graphs, directed, least):
    least, data = min(least, len(graphs)), cd.load(frame_of(graphs), directed=directed)
    check(data.run("subgraphs", minsup=least / len(graphs)), graphs, directed, least)


STEPS = st.lists(st.sampled_from("abc"), min_size=1, max_size=2, unique=True)


@settings(quick, max_examples=20)
@given(st.lists(st.lists(STEPS, min_size=1, max_size=3), min_size=1, max_size=3))
def test_cases_are_their_graphs_of_transitions(cases):
    cases = [*cases, cases[0]]
    links = [[(*pair, "") for a, b in pairwise(c) for pair in product(a, b)] for c in cases]
    result = cd.load(cases, kind="sequences").run("subgraphs", minsup=2 / len(cases))
    check(result, [({e: e for e in "abc"}, own) for own in links], True, 2)


def test_a_clique_holds_every_connected_graph_of_its_size():
    clique = "C" * 6, [(a, b, "s") for a, b in combinations(range(6), 2)]
    result = cd.load(frame_of([clique])).run("subgraphs", minsup=1)
    atlas = [g for g in nx.graph_atlas_g() if 2 <= len(g) <= 6 and nx.is_connected(g)]
    assert sorted(result.to_frame()["length"]) == sorted(g.number_of_edges() for g in atlas)


def test_neither_row_order_nor_node_ids_nor_a_subset_change_a_result():
    random = np.random.default_rng(0)
    graphs = [
        (random.choice(list("CNO"), 6), [(*random.integers(6, size=2), "s") for _ in range(7)])
        for _ in range(9)
    ]
    frame = frame_of(graphs)
    moved = frame.sample(frac=1, random_state=0).eval("source = 9 - source\ntarget = 9 - target")
    one, other = (cd.load(each).run("subgraphs", minsup=0.2) for each in (frame, moved))
    assert sorted(one.to_frame().values.tolist()) == sorted(other.to_frame().values.tolist())
    assert len(one.table("links")) == one.to_frame()["length"].sum()
    part = subgraphs.METHOD.run(one.job, one.input.subset(np.array([7, 2, 5])), minsup=0.5)
    alone = cd.load(frame_of([graphs[n] for n in (7, 2, 5)])).run("subgraphs", minsup=0.5)
    assert list(part.measures["count"]) == list(alone.to_frame()["count"])


def test_factorial_embeddings_stop_the_search_short():
    star = "C" * 41, [(0, leaf, "s") for leaf in range(1, 41)]
    result = cd.load(frame_of([star, star])).run("subgraphs", minsup=1)
    assert not result.complete
    assert list(result.to_frame()["length"]) == [1, 2, 3, 4][: len(result)] != []
    assert "only up to a length" in result.notices[0]


def test_a_node_with_two_labels_is_refused():
    frame = pd.DataFrame([("g", 1, 2, "C", "O", "s"), ("g", 1, 3, "N", "O", "s")], columns=COLUMNS)
    with pytest.raises(cd.InputError) as caught:
        cd.load(frame)
    assert caught.value.problem is graph_set.TWO_LABELS

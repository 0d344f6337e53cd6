from fractions import Fraction

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, pdist
from sklearn.datasets import load_digits, make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import kneighbors_graph

import clusterdeck as cd
from clusterdeck.engine.contract.inputs import Edges
from clusterdeck.engine.graphs.similarity import TOO_MANY_LINKS
from clusterdeck.engine.networks.drawing import layout as layouts
from clusterdeck.engine.networks.drawing.forces import Repulsion
from clusterdeck.engine.networks.drawing.ink import inked
from clusterdeck.engine.networks.network import Links, Network
from clusterdeck.engine.networks.structure import paths as searches
from clusterdeck.engine.networks.structure.centrality import centrality
from clusterdeck.engine.networks.structure.leiden import communities, modularity
from clusterdeck.engine.running.jobs import Job

BLOBS = make_blobs(150, 4, centers=3, random_state=0)[0]


def links_of(graph):
    graph = nx.convert_node_labels_to_integers(graph)
    cells = np.array(list(graph.edges(data="weight", default=1)), dtype=float).reshape(-1, 3)
    return Links.of(Edges(*cells[:, :2].T.astype(np.int64), cells[:, 2]), len(graph))


def run_on(graph, **params):
    return cd.load(nx.to_pandas_edgelist(graph), kind="graph").run("communities", **params)


def groups_of(labels, names=None):
    names = np.arange(len(labels)) if names is None else np.asarray(names)
    return [set(names[labels == label].tolist()) for label in range(labels.max() + 1)]


def placed(graph, job=None):
    links = links_of(graph)
    return layouts.layout(job or Job(), Network(links, links.parts))


@st.composite
def graphs(draw):
    size, seed = draw(st.integers(1, 30)), draw(st.integers(0, 10**6))
    graph = nx.gnm_random_graph(size, draw(st.integers(0, 3 * size)), seed)
    weights = draw(st.sampled_from([[1], [3], [1, 2, 4], [0.37, 1.9, 5.3, 1e4]]))
    random = np.random.default_rng(seed)
    for _, _, link in graph.edges(data=True):
        link["weight"] = random.choice(weights)
        link["length"] = 1 / Fraction(float(link["weight"]))  # Sums of floats would break ties.
    return graph


@settings(max_examples=60, deadline=None)
@given(graphs())
def test_centralities_equal_those_of_networkx(graph):
    lengths = dict(nx.all_pairs_dijkstra_path_length(graph, weight="length"))
    expected = {
        "degree": dict(graph.degree),
        "strength": dict(graph.degree(weight="weight")),
        "betweenness": nx.betweenness_centrality(graph, weight="length"),
        "closeness": nx.closeness_centrality(graph, distance="length"),
        "eccentricity": {node: max(reached.values()) for node, reached in lengths.items()},
    }
    for name, values in expected.items():
        found = centrality(Job(), links_of(graph), name)
        assert found == pytest.approx([float(values[node]) for node in graph]), name


@pytest.mark.parametrize(
    "graph",
    [nx.les_miserables_graph(), nx.karate_club_graph(), nx.path_graph(300), nx.star_graph(90)],
)
def test_eigenvector_centrality_equals_that_of_networkx(graph):
    expected = nx.eigenvector_centrality_numpy(graph, weight="weight", max_iter=10_000)
    found = centrality(Job(), links_of(graph), "eigenvector")
    assert found == pytest.approx([expected[node] for node in graph], abs=1e-7)


def test_eigenvector_centrality_of_a_long_chain_is_a_sine():
    size = 20_000
    chain = np.random.default_rng(0).permutation(size)
    links = Links.of(Edges(chain[:-1], chain[1:], np.ones(size - 1)), size)
    sine = np.sin(np.pi * np.arange(1, size + 1) / (size + 1))
    found = centrality(Job(), links, "eigenvector")
    assert found[chain] == pytest.approx(sine / np.linalg.norm(sine), abs=1e-7)


def test_every_component_keeps_its_own_eigenvector():
    parts = [nx.path_graph(3), nx.les_miserables_graph(), nx.star_graph(2), nx.karate_club_graph()]
    links = links_of(nx.disjoint_union_all([*parts, nx.empty_graph(1)]))
    found = centrality(Job(), links, "eigenvector")
    expected = []
    for part in parts:
        values, vectors = np.linalg.eigh(nx.to_numpy_array(part))
        expected.extend(np.abs(vectors[:, -1]) * values[-1] * np.sqrt(len(part)))
    assert found == pytest.approx([*expected / np.linalg.norm(expected), 0], abs=1e-9)


def test_paths_that_tie_but_for_rounding_share_their_betweenness():
    grid = nx.grid_2d_graph(6, 6)
    expected = list(nx.betweenness_centrality(grid).values())
    for one, other, link in grid.edges(data=True):
        link["weight"] = 10 if one[0] == other[0] else 3
    assert centrality(Job(), links_of(grid), "betweenness") == pytest.approx(expected)


def test_too_many_neighbours_are_lowered_with_a_notice():
    found = cd.load(BLOBS[:20]).run("communities", neighbors=50)
    assert any("lowered to 19" in notice for notice in found.notices)


def test_more_shortest_paths_than_a_float_can_count():
    # Each diamond doubles the paths between the two ends of the chain.
    diamonds, size = 1100, 3301
    steps = (0, 1), (0, 2), (1, 3), (2, 3)
    graph = nx.Graph([(3 * at + a, 3 * at + b) for at in range(diamonds) for a, b in steps])
    found = centrality(Job(), links_of(graph), "betweenness") * (size - 1) * (size - 2) / 2
    before = 3 * np.arange(1, diamonds)
    assert found[before] == pytest.approx(before * (size - 1 - before) + 1)
    assert found[before + 1] == pytest.approx((before + 1) * (size - 3 - before) / 2)


def test_pivots_estimate_large_components_and_leave_small_ones_exact():
    links = links_of(nx.disjoint_union(nx.barabasi_albert_graph(1500, 2, 0), nx.path_graph(9)))
    exact, estimated = (searches.paths(Job(), links, most) for most in (1500, 150))
    assert np.corrcoef(exact.betweenness, estimated.betweenness)[0, 1] > 0.98
    assert estimated.betweenness.sum() == pytest.approx(exact.betweenness.sum(), rel=0.05)
    assert estimated.closeness == pytest.approx(exact.closeness, rel=0.08)
    assert set(exact.eccentricity - estimated.eccentricity) <= {0, 1}
    assert not np.allclose(exact.closeness, estimated.closeness)
    assert estimated.betweenness[-9:] == pytest.approx(exact.betweenness[-9:])


def test_estimates_are_announced_and_exact_values_are_not():
    assert "pivot" in run_on(nx.barabasi_albert_graph(12_000, 2, 0)).notices[0]
    assert "pivot" not in "".join(run_on(nx.karate_club_graph()).notices)


@settings(max_examples=60, deadline=None)
@given(graphs(), st.sampled_from([0.05, 1, 3]))
def test_communities_are_connected_and_have_the_modularity_of_networkx(graph, resolution):
    links = links_of(graph)
    labels = communities(Job(), links, resolution, 0).labels
    groups, found = groups_of(labels), modularity(links, labels, resolution)
    assert all(nx.is_connected(graph.subgraph(group)) for group in groups)
    if graph.number_of_edges():
        assert found == pytest.approx(nx.community.modularity(graph, groups, resolution=resolution))
    else:
        assert found is None


@pytest.mark.parametrize("resolution", [0.3, 1, 4])
@pytest.mark.parametrize(
    "graph",
    [
        nx.les_miserables_graph(),
        nx.barabasi_albert_graph(400, 3, 0),
        nx.random_geometric_graph(400, 0.08, seed=0),
    ],
)
def test_modularity_is_at_least_that_of_louvain(graph, resolution):
    louvain = nx.community.louvain_communities(graph, resolution=resolution, seed=0)
    reached = nx.community.modularity(graph, louvain, resolution=resolution)
    links = links_of(graph)
    labels = communities(Job(), links, resolution, 0).labels
    assert modularity(links, labels, resolution) >= reached - 1e-9


def test_the_karate_club_reaches_its_known_optimum():
    club = nx.Graph(nx.karate_club_graph().edges)
    assert run_on(club).scores["modularity"] == pytest.approx(0.4198, abs=1e-4)


def test_planted_groups_stand_out_from_chance_and_a_random_graph_does_not():
    planted = run_on(nx.Graph(nx.planted_partition_graph(4, 50, 0.25, 0.01, 0).edges))
    truth = planted.to_frame()["node"].astype(int) // 50
    assert adjusted_rand_score(truth, planted.labels) == 1
    assert planted.scores["modularity"] > planted.scores["shuffled_modularity"] + 0.3
    scores = run_on(nx.gnm_random_graph(200, 1300, 0)).scores
    assert scores["modularity"] == pytest.approx(scores["shuffled_modularity"], abs=0.03)


def test_resolution_runs_from_components_to_single_nodes():
    data = cd.load(BLOBS)
    swept = data.sweep("communities", resolution=[0.001, 1, 5, 1000])
    assert swept["communities"].is_monotonic_increasing
    assert swept["communities"].iloc[[0, -1]].tolist() == [swept["components"][0], len(BLOBS)]


@pytest.mark.parametrize("unit", [1, 1e-200, 1e200])
def test_a_result_speaks_in_the_names_and_weights_of_the_file(unit):
    graph = nx.les_miserables_graph()
    lines = nx.to_pandas_edgelist(graph)
    result = cd.load(lines.assign(weight=lines["weight"] * unit), kind="graph").run("communities")
    again, nodes = nx.from_pandas_edgelist(result.edges, edge_attr=True), result.to_frame()
    assert len(result.edges) == result.scores["edges"] == graph.number_of_edges()
    assert all(again[a][b]["weight"] == w * unit for a, b, w in graph.edges(data="weight"))
    assert dict(zip(nodes["node"], nodes["degree"], strict=True)) == dict(graph.degree)
    groups = groups_of(nodes["community"].to_numpy(), nodes["node"])
    assert result.scores["modularity"] == pytest.approx(nx.community.modularity(graph, groups))
    assert np.corrcoef(pdist(result.coordinates), pdist(run_on(graph).coordinates))[0, 1] > 0.9
    assert np.isfinite(nodes.select_dtypes("number")).all(axis=None)


def adjacency(result):
    matrix, edges = np.zeros((len(result.labels),) * 2), result.edges
    matrix[edges["source"], edges["target"]] = edges["weight"]
    return matrix + matrix.T


@pytest.mark.parametrize(("metric", "oracle"), [("euclidean",) * 2, ("manhattan", "cityblock")])
def test_similarity_graphs_equal_brute_force(metric, oracle):
    data, distances = cd.load(BLOBS, scale="none"), cdist(BLOBS, BLOBS, oracle)
    np.fill_diagonal(distances, np.inf)
    for count in 1, 7, 20, 60:
        nearest = kneighbors_graph(BLOBS, count, metric=oracle).toarray()
        found = adjacency(data.run("communities", neighbors=count, metric=metric))
        assert np.array_equal(found, np.maximum(nearest, nearest.T))
    within = data.run("communities", epsilon=1.5, metric=metric)
    assert np.array_equal(adjacency(within), distances <= 1.5)
    assert within.scores["components"] == nx.number_connected_components(nx.Graph(distances <= 1.5))
    gaussian = adjacency(data.run("communities", sigma=2, metric=metric))
    assert gaussian == pytest.approx(np.exp(-(distances**2) / 8), abs=1e-8)


def test_equal_rows_share_a_node_and_keep_their_own_cells():
    frame = pd.DataFrame({"customer_id": list("abcdef"), "x": [0.0, 9.5, 0.0, 1.5, 10, 0.0]})
    result = cd.load(frame.assign(degree="kept"), columns=["x"]).run("communities", neighbors=1)
    nodes = result.to_frame()
    assert nodes["node"].tolist() == list("abadea")
    assert nodes["degree_original"].eq("kept").all()
    assert adjusted_rand_score(result.labels, [0, 1, 0, 0, 1, 0]) == 1
    assert sorted(map(sorted, result.edges[["source", "target"]].to_numpy())) == [
        ["a", "d"],
        ["b", "e"],
    ]
    assert "merged 2 rows" in result.notices[0]


def test_too_many_links_are_refused():
    with pytest.raises(cd.InputError) as caught:
        cd.load(np.random.default_rng(0).random((5000, 2))).run("communities", neighbors=4000)
    assert caught.value.problem is TOO_MANY_LINKS


def test_digits_fall_into_communities_by_their_class():
    values, digit = load_digits(return_X_y=True)
    labels = cd.load(values, scale="none").run("communities").labels
    assert adjusted_rand_score(digit, labels) > 0.8


def test_the_tree_repels_nearly_as_all_pairs_of_a_group_do():
    random = np.random.default_rng(0)
    places, masses = random.normal(size=3000).view(complex), random.uniform(1, 3, 1500)
    groups = random.integers(2, size=1500)
    gaps = places[:, None] - places
    pushes = masses * gaps / (np.abs(gaps) + np.eye(1500)) ** 3 * (groups[:, None] == groups)
    errors = np.abs(Repulsion(groups, masses).field(places) / pushes.sum(axis=1) - 1)
    assert np.median(errors) < 0.05


def test_a_lattice_is_laid_out_flat():
    lattice = nx.grid_2d_graph(25, 25)
    assert np.corrcoef(pdist(placed(lattice)), pdist(list(lattice)))[0, 1] > 0.97


def test_components_lie_beside_each_other():
    parts = [nx.cycle_graph(40), nx.complete_graph(30), *map(nx.path_graph, [9, 5, 2, 2, 1, 1])]
    each = np.split(placed(nx.disjoint_union_all(parts)), np.cumsum([*map(len, parts)])[:-1])
    low, high = (np.array([end(part, axis=0) for part in each]) for end in (np.min, np.max))
    overlap = ((low[:, None] <= high) & (high[:, None] >= low)).all(axis=2)
    assert np.array_equal(overlap, np.eye(len(parts)))
    assert (high.max(axis=0) - low.min(axis=0)).max() < 2.5 * (high - low).max()


def test_a_slider_step_moves_the_nodes_little_and_another_seed_much():
    data = cd.load(make_moons(400, noise=0.1, random_state=0)[0])

    def shift(first, second):
        a, b = (data.run("communities", **each).coordinates for each in (first, second))
        return np.median(np.hypot(*(a - b).T)) / np.ptp(a, axis=0).max()

    steps = [shift({"neighbors": count}, {"neighbors": count + 1}) for count in (2, 5, 10, 20)]
    assert 0 < min(steps) <= max(steps) < 0.03
    assert shift({"epsilon": 0.2}, {"epsilon": 0.21}) < 0.03
    assert shift({"resolution": 1}, {"resolution": 3}) == 0
    assert max(shift({}, {"seed": seed}) for seed in (1, 2, 3)) > 0.1


def test_frames_arrive_and_leave_the_layout_as_it_is(monkeypatch):
    graph, frames = nx.karate_club_graph(), []
    quiet = placed(graph)
    monkeypatch.setattr(layouts, "_FRAME_SECONDS", -1)
    assert np.array_equal(placed(graph, Job(on_frame=frames.append)), quiet)
    assert {frame.shape for frame in frames} == {quiet.shape}
    assert np.isfinite(frames).all()


def test_links_are_drawn_only_where_they_cross_the_picture():
    across, down = np.array([-1e9, 1e9, 3.5, 3.5, -5, -1]), np.array([2.5, 2.5, 0.5, 4.5, 0, 9])
    ink = inked(across, down, Edges(*np.array([[0, 2, 4], [1, 3, 5]]), np.array([1, 0.5, 1])), 8, 6)
    expected = np.zeros((6, 8))
    expected[2] += 1
    expected[:5, 3] += 0.5
    assert np.array_equal(ink, expected)

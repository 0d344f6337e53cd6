"""Communities and centralities against igraph and rustworkx, and a network of 100,000 rows."""

from collections.abc import Iterator
from typing import Any

import igraph
import numpy as np
import rustworkx as rx
from sklearn.datasets import load_digits, make_blobs

import clusterdeck as cd
from benchmarks.timing import Row, timed
from clusterdeck.engine.contract.inputs import Edges
from clusterdeck.engine.networks.drawing.layout import layout
from clusterdeck.engine.networks.network import Links, Network
from clusterdeck.engine.networks.structure.leiden import communities, modularity
from clusterdeck.engine.networks.structure.paths import paths, pivots
from clusterdeck.engine.running.jobs import Job

# About as many as a graph of 100,000 nodes gets.
_PIVOTS = 400


def measure() -> Iterator[Row]:
    digits = cd.load(load_digits().data, scale="none").run("communities")
    digits.to_frame()
    digits.table("layout")
    planted = _planted(20_000, 100_000)
    yield _communities("digits, 10 neighbours", digits.outcome.links.edges, len(digits.names))
    yield _communities("100,000 edges", planted, 20_000)
    yield _betweenness(_planted(3000, 15_000), 3000)
    yield _estimate(Links.of(_planted(10_000, 50_000), 10_000))
    links = Links.of(planted, 20_000)
    seconds, places = timed(lambda: layout(Job(), Network(links, links.parts)))
    yield Row("layout, 100,000 edges", seconds, quality=_shortness(places, planted))
    yield from _table()


def _planted(size: int, count: int) -> Edges:
    """Forty groups with hubs, and a fifth of the links between the groups."""
    random = np.random.default_rng(0)
    appeal = random.pareto(2.2, size) + 1
    ends = random.choice(size, count, p=appeal / appeal.sum())
    others = random.integers(size, size=count)
    others = np.where(random.random(count) < 0.8, others // 40 * 40 + ends % 40, others)
    pairs = np.unique(np.sort([ends, others], axis=0)[:, ends != others], axis=1)
    return Edges(pairs[0], pairs[1], np.ones(pairs.shape[1]))


def _pairs(edges: Edges) -> list[tuple[int, int]]:
    return list(zip(edges.sources.tolist(), edges.targets.tolist(), strict=True))


def _communities(name: str, edges: Edges, size: int) -> Row:
    graph = igraph.Graph(size, _pairs(edges))
    seconds, found = timed(lambda: communities(Job(), Links.of(edges, size), 1.0, 0), 3)
    peer_seconds, groups = timed(lambda: graph.community_leiden("modularity"), 3)
    own = modularity(Links.of(edges, size), found.labels, 1.0)
    quality = f"modularity {own:.4f}, peer {graph.modularity(groups.membership):.4f}"
    return Row(f"communities, {name}", seconds, "igraph Leiden", peer_seconds, "≥ 2×", quality)


def _betweenness(edges: Edges, size: int) -> Row:
    graph: Any = rx.PyGraph()
    graph.add_nodes_from(range(size))
    graph.add_edges_from_no_data(_pairs(edges))
    seconds, found = timed(lambda: paths(Job(), Links.of(edges, size), size), 2)
    peer_seconds, theirs = timed(lambda: rx.betweenness_centrality(graph), 2)
    error = np.abs(found.betweenness - [theirs[node] for node in range(size)]).max()
    work = f"exact betweenness, {size:,} nodes"
    return Row(work, seconds, "rustworkx", peer_seconds, "≥ 2×", f"largest gap {error:.0e}")


def _estimate(links: Links) -> Row:
    seconds, found = timed(lambda: paths(Job(), links, _PIVOTS))
    exact_seconds, exact = timed(lambda: paths(Job(), links, len(links)))
    tops = (np.argsort(-each.betweenness)[:100] for each in (found, exact))
    gap = np.abs(found.closeness - exact.closeness).max() / exact.closeness.mean()
    quality = (
        f"{len(np.intersect1d(*tops))} of the top 100 by betweenness; closeness within {gap:.1%}"
    )
    work = f"{_PIVOTS} pivots of {len(links):,} nodes"
    return Row(work, seconds, "our exact paths", exact_seconds, quality=quality)


def _table() -> Iterator[Row]:
    data = cd.load(make_blobs(100_000, 10, centers=8, random_state=0)[0])
    seconds, found = timed(lambda: data.run("communities"))
    yield Row("communities, 100,000 × 10", seconds, quality=_summary(found))
    seconds, stepped = timed(lambda: data.run("communities", neighbors=11))
    yield Row("then one more neighbour", seconds, quality=_summary(stepped))
    seconds, places = timed(lambda: found.coordinates)
    yield Row("its layout", seconds, quality=_shortness(places, found.outcome.links.edges))
    seconds, _ = timed(found.to_frame)
    yield Row("its centralities", seconds, quality=f"{pivots(found.outcome.links)} pivots")


def _summary(found: Any) -> str:
    return f"{found.count} communities, modularity {found.scores['modularity']:.3f}"


def _shortness(places: Any, edges: Edges) -> str:
    ends = edges.targets, np.random.default_rng(0).permutation(edges.targets)
    linked, any_two = (np.hypot(*(places[edges.sources] - places[end]).T).mean() for end in ends)
    return f"links are {linked / any_two:.2f} as long as random pairs"

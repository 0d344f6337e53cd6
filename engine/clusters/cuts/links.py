"""A graph's links in the light of a clustering: how many are cut, and how they look when sorted."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Array, Codes, Indices, Matrix, Vector
from clusterdeck.engine.graphs.similarity import Graph
from clusterdeck.engine.running.jobs import Job, stage


@dataclass(frozen=True, slots=True, eq=False)
class SortedSimilarity:
    """The mean weight of a link between two bins of nodes, which are in order of their clusters."""

    cells: Matrix
    # Where each cluster ends, in bins. Noise comes after the last.
    ends: Vector
    binned: bool


def sorted_similarity(graph: Graph, labels: Codes, most_bins: int) -> SortedSimilarity:
    own, count = labels[graph.nodes.rows], len(graph.nodes)
    bins, places = min(count, most_bins), np.empty(count, np.int64)
    places[np.lexsort((graph.nodes.rows, own, own < 0))] = np.arange(count) * bins // count
    sizes = np.bincount(places, graph.nodes.counts)
    cells = _summed(graph, places, bins) / np.outer(sizes, sizes)
    return SortedSimilarity(
        cells, np.cumsum(np.bincount(own[own >= 0])) * bins / count, bins < count
    )


def normalized_cut(graph: Graph, labels: Codes) -> float:
    """Over the clusters, the sum of the shares of their links' weight that leads outside."""
    flows = _summed(graph, labels[graph.nodes.rows] + 1, labels.max() + 2)[1:, 1:]
    volumes = flows.sum(axis=1)
    return float(((volumes - flows.diagonal()) / np.where(volumes > 0, volumes, 1)).sum())


@stage
def drawn_links(job: Job, graph: Graph, most: int) -> tuple[Indices, Indices, int]:
    """The rows at the ends of at most so many links, drawn by weight, and how many there are."""
    sources = np.repeat(np.arange(len(graph.nodes)), np.diff(graph.starts))
    once = chosen = np.flatnonzero(sources < graph.targets)
    if len(once) > most:
        waits = np.random.default_rng(0).exponential(size=len(once)) / graph.weights[once]
        chosen = once[np.argpartition(waits, most)[:most]]
    return graph.nodes.rows[sources[chosen]], graph.nodes.rows[graph.targets[chosen]], len(once)


def _summed(graph: Graph, groups: Array, count: int) -> Matrix:
    cells = np.repeat(groups * count, np.diff(graph.starts)) + groups[graph.targets]
    return np.bincount(cells, graph.weights, count**2).astype(float).reshape(count, count)

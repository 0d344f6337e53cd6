"""A graph's unlinked pieces, and the lowest eigenvalues of its Laplacian, piece by piece."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Codes, Indices, Vector
from clusterdeck.engine.graphs.eigen import Eigenpairs, lowest_eigenpairs
from clusterdeck.engine.graphs.similarity import Graph
from clusterdeck.engine.running.jobs import Job, stage


@dataclass(frozen=True, slots=True, eq=False)
class Pieces:
    """Connected components, numbered by their falling row counts."""

    of_node: Codes
    sizes: Indices

    def __len__(self) -> int:
        return len(self.sizes)


@dataclass(frozen=True, slots=True, eq=False)
class Spectrum:
    """Each piece adds an eigenvalue of exactly 0, and every eigenvector lives in one piece."""

    key: str
    # Ascending, with the piece that each belongs to.
    values: Vector
    owners: Indices
    # Per piece, over its nodes in ascending order. Empty where all of `values` are 0.
    parts: tuple[Eigenpairs, ...]


@stage
def pieces_of(job: Job, graph: Graph) -> Pieces:
    from scipy.sparse.csgraph import connected_components

    # The links are symmetric, and the search for strong components needs no transpose.
    groups = connected_components(graph.matrix(), connection="strong")[1]
    sizes = np.bincount(groups, np.bincount(graph.nodes.of_row)).astype(np.int64)
    by_size = np.argsort(-sizes, kind="stable")
    return Pieces(np.argsort(by_size).astype(np.int32)[groups], sizes[by_size])


@stage
def spectrum(job: Job, graph: Graph, pieces: int, normalized: bool, count: int) -> Spectrum:
    """Up to `count` eigenvalues of the largest so many `pieces`.

    The symmetric and the random-walk Laplacian share the `normalized` values. The vectors are
    the latter's, and the former's are those times the roots of the degrees.
    """
    key = f"{graph.key}:{pieces}:{normalized}:{count}"
    if pieces >= count:
        return Spectrum(key, np.zeros(count), np.arange(count), ())
    links, of_node = graph.matrix(), pieces_of(job, graph).of_node
    if normalized:
        degrees = links.sum(axis=1)
        masses = np.where(degrees > 0, degrees, 1.0)
    else:
        masses = graph.nodes.counts
    parts = []
    for piece in range(pieces):
        nodes = np.flatnonzero(of_node == piece)
        own = links if len(nodes) == len(masses) else links[nodes][:, nodes]
        parts.append(lowest_eigenpairs(job, own, masses[nodes], count - pieces + 1))
        parts[-1].values[0] = 0
    values = np.concatenate([part.values for part in parts])
    owners = np.repeat(np.arange(pieces), [len(part.values) for part in parts])
    ranks = np.concatenate([np.arange(len(part.values)) for part in parts])
    lowest = np.lexsort((ranks, values))[:count]
    return Spectrum(key, values[lowest], owners[lowest], tuple(parts))

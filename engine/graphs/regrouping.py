"""A graph with its nodes renumbered or joined, and its Laplacian, each in one pass over the links.

A solver needs both at every level, and scipy's general products take most of its time for them.
"""

import numpy as np

from clusterdeck.engine.arrays import Array, Codes, Indices, Vector
from clusterdeck.engine.graphs.similarity import Sparse
from clusterdeck.engine.running.compiling import kernel

_Arrays = tuple[Codes, Codes, Vector]


def regrouped(links: Sparse, groups: Array) -> Sparse:
    """The summed links between groups, which are numbered without gaps. Loops are dropped."""
    count, members = int(groups.max()) + 1, np.argsort(groups, kind="stable")
    joined = _room(count, links.nnz)
    _join(*_arrays(links), groups.astype(np.int32), members, *joined)
    return _matrix(*joined)


def laplacian_of(links: Sparse, masses: Vector) -> Sparse:
    """Divided on both sides by the roots of the masses. `links` have no loops."""
    laplacian = _room(len(masses), links.nnz + len(masses))
    _subtract(*_arrays(links), 1 / np.sqrt(masses), *laplacian)
    return _matrix(*laplacian)


def _arrays(links: Sparse) -> _Arrays:
    return np.asarray(links.indptr, np.int32), np.asarray(links.indices, np.int32), links.data


def _room(nodes: int, entries: int) -> _Arrays:
    return np.zeros(nodes + 1, np.int32), np.empty(entries, np.int32), np.empty(entries)


def _matrix(starts: Codes, targets: Codes, weights: Vector) -> Sparse:
    from scipy.sparse import csr_array

    return csr_array((weights[: starts[-1]], targets[: starts[-1]], starts), (len(starts) - 1,) * 2)


@kernel()
def _join(
    starts: Codes,
    targets: Codes,
    weights: Vector,
    groups: Codes,
    members: Indices,
    new_starts: Codes,
    new_targets: Codes,
    new_weights: Vector,
) -> None:
    # Where the link to each group was last written, which may be in an earlier line.
    places, used = np.full(len(new_starts), -1), 0
    for node in members:
        group = groups[node]
        first = new_starts[group]
        for link in range(starts[node], starts[node + 1]):
            other = groups[targets[link]]
            if places[other] >= first:
                new_weights[places[other]] += weights[link]
            elif other != group:
                places[other], new_targets[used], new_weights[used] = used, other, weights[link]
                used += 1
        new_starts[group + 1] = used


@kernel()
def _subtract(
    starts: Codes,
    targets: Codes,
    weights: Vector,
    scales: Vector,
    new_starts: Codes,
    new_targets: Codes,
    entries: Vector,
) -> None:
    """Each line ends in its diagonal entry."""
    for node in range(len(scales)):
        degree = 0.0
        for link in range(starts[node], starts[node + 1]):
            degree += weights[link]
            new_targets[link + node] = targets[link]
            entries[link + node] = -weights[link] * scales[node] * scales[targets[link]]
        last = starts[node + 1] + node
        new_targets[last], entries[last] = node, degree * scales[node] * scales[node]
        new_starts[node + 1] = last + 1

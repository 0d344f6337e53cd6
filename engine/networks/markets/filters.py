"""Three ways to keep only the strongest of all correlations.

Pairs count from the highest correlation down, and equal ones by their first node, then their
second.
"""

from itertools import combinations

import numpy as np

from clusterdeck.engine.arrays import Codes, Indices, Mask, Matrix
from clusterdeck.engine.contract.inputs import Edges
from clusterdeck.engine.networks.markets.faces import find_faces
from clusterdeck.engine.networks.markets.planarity import is_planar
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.running.parallel import blocks

_PAIRS_PER_REPORT = 2000
# Finding the faces anew costs about as much as so many failed tests.
_PATIENCE = 20


def filtered(job: Job, correlations: Matrix, name: str) -> Edges:
    build = {"pmfg": _planar, "tmfg": _triangulated, "mst": _tree}[name]
    sources, targets = np.sort(build(job, correlations), axis=1).astype(np.int64).T
    weights = correlations[sources, targets]
    order = np.lexsort((targets, sources, -weights))
    return Edges(sources[order], targets[order], weights[order])


def _ranked_pairs(correlations: Matrix) -> Indices:
    sources, targets = np.triu_indices(len(correlations), 1)
    order = np.argsort(-correlations[sources, targets], kind="stable")
    return np.column_stack([sources[order], targets[order]])


def _tree(job: Job, correlations: Matrix) -> Indices:
    """Prim's algorithm, with each node's best link to the tree kept by the order of pairs."""
    size = len(correlations)
    best, partner, free = correlations[0].copy(), np.zeros(size, np.int64), np.arange(1, size)
    while len(free):
        job.check()
        tied = free[best[free] == best[free].max()]
        place = np.minimum(tied, partner[tied]) * size + np.maximum(tied, partner[tied])
        node = tied[place.argmin()]
        free = free[free != node]
        offer = correlations[node, free]
        better = free[(offer > best[free]) | ((offer == best[free]) & (node < partner[free]))]
        best[better], partner[better] = correlations[node, better], node
    return np.column_stack([partner[1:], np.arange(1, size)])


def _triangulated(job: Job, correlations: Matrix) -> Indices:
    """After Massara, Di Matteo and Aste (2016): put a node into the triangle that gains most."""
    size = len(correlations)
    if size <= 4:
        return _ranked_pairs(correlations)
    strong = np.sum(correlations, axis=1, where=correlations > correlations.mean())
    start = np.argsort(-strong, kind="stable")[:4].tolist()
    pairs, free = list(combinations(start, 2)), np.setdiff1d(np.arange(size), start)
    triangles = list(combinations(start, 3))
    gains, best = np.full(2 * size, -np.inf), np.full(2 * size, -1)

    def rate(face: int) -> None:
        offers = correlations[list(triangles[face])].sum(axis=0)[free]
        gains[face], best[face] = offers.max(), free[offers.argmax()]

    unrated = list(range(4))
    while len(free):
        job.report("Filling in triangles", 1 - len(free) / size)
        for face in unrated:
            rate(face)
        # A gain whose node has been taken can only fall, so it is renewed only when it leads.
        while best[face := int(gains.argmax())] not in free:
            rate(face)
        node, (a, b, c) = int(best[face]), triangles[face]
        pairs += [(a, node), (b, node), (c, node)]
        unrated, free = [face, len(triangles), len(triangles) + 1], free[free != node]
        triangles[face] = a, b, node
        triangles += [(a, c, node), (b, c, node)]
    return np.array(pairs)


def _planar(job: Job, correlations: Matrix) -> Indices:
    """After Tumminello and others (2005): take each pair that leaves the graph planar."""
    size, pairs = len(correlations), _ranked_pairs(correlations)
    if size <= 4:
        return pairs
    first = np.full(size, -1, np.int32)
    after, ends = np.empty((2, 6 * (size - 2)), np.int32)
    room, progress = np.ones((size, 2 * size), bool), np.array([0, 1, 0])
    for start, stop in blocks(len(pairs), _PAIRS_PER_REPORT):
        job.report("Adding links that cross no other", progress[0] / len(ends))
        _add_links(pairs[start:stop], first, after, ends, room, progress)
    return ends.reshape(-1, 2).astype(np.int64)


@kernel()
def _add_links(
    pairs: Indices, first: Codes, after: Codes, ends: Codes, room: Mask, progress: Indices
) -> None:
    """`progress` carries the counts of arcs, faces and failed tests from call to call."""
    arcs, faces, failures = progress[0], progress[1], progress[2]
    for pair in range(len(pairs)):
        if arcs == len(ends):
            break
        one, other, may_meet = pairs[pair, 0], pairs[pair, 1], False
        for face in range(faces):
            may_meet |= room[one, face] & room[other, face]
        if not may_meet:
            continue
        ends[arcs], after[arcs], first[one] = other, first[one], arcs
        ends[arcs + 1], after[arcs + 1], first[other] = one, first[other], arcs + 1
        if is_planar(first, after, ends[: arcs + 2]):
            arcs += 2
            continue
        first[one], first[other], failures = after[arcs], after[arcs + 1], failures + 1
        if failures % _PATIENCE == 0:
            seed = _busiest_arc(ends[:arcs], len(first))
            faces = find_faces(first, after, ends[:arcs], seed, room)
    progress[0], progress[1], progress[2] = arcs, faces, failures


@kernel(inline=True)
def _busiest_arc(ends: Codes, size: int) -> int:
    """A link between two hubs is likely to lie in the largest rigid part."""
    degrees, busiest, most = np.zeros(size, np.int32), 0, 0
    for arc in range(len(ends)):
        degrees[ends[arc]] += 1
    for arc in range(len(ends)):
        if degrees[ends[arc]] * degrees[ends[arc ^ 1]] > most:
            busiest, most = arc, degrees[ends[arc]] * degrees[ends[arc ^ 1]]
    return busiest

"""Distances along the neighbour graph, whose separate pieces are bridged."""

from functools import partial

import numpy as np

from clusterdeck.engine.arrays import Array, Indices, Matrix, Vector
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.distances.links import spanning_edges
from clusterdeck.engine.distances.ruler import Ruler
from clusterdeck.engine.graphs.heap import pop, push
from clusterdeck.engine.graphs.landmarks import Landmarks
from clusterdeck.engine.graphs.nodes import Near
from clusterdeck.engine.graphs.similarity import Sparse, lines_matrix
from clusterdeck.engine.neighbors.spanning_tree import join_pairs, spanning_tree
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.jobs import Job, stage
from clusterdeck.engine.running.parallel import blocks, spread

# A length of 0 would be read as no link.
_SHORTEST = 1e-300
_TASKS_PER_WAVE = 8
_NODES_PER_TASK = 20_000


def joined_graph(job: Job, ruler: Ruler, nodes: Landmarks, near: Near) -> tuple[Sparse, int]:
    """Symmetric link lengths, and the number of pieces that the shortest bridges have joined."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    def both_ways(links: Sparse) -> Sparse:
        # Transposing sorts the links, and sorted ones merge sooner.
        inward = links.T.tocsr()
        return inward.maximum(inward.T)

    links = both_ways(lines_matrix(near.nodes, np.maximum(near.distances, _SHORTEST, dtype=float)))
    count, pieces = connected_components(links, connection="strong")
    if count > 1:
        ones, others, lengths = _tree(job, ruler, nodes)
        pieces, bridges = pieces.astype(np.int64), np.empty(len(lengths), bool)
        join_pairs(pieces[ones], pieces[others], np.arange(count), bridges)
        spans = np.maximum(lengths[bridges], _SHORTEST), (ones[bridges], others[bridges])
        links = links + both_ways(csr_array(spans, links.shape))
    return links, count


def shortest_paths(job: Job, links: Sparse, sources: Indices) -> Matrix:
    """A line for each of `sources`, with its distance to every node."""
    nodes = links.shape[0]
    arrays = links.indptr.astype(np.uint32), links.indices.astype(np.uint32), links.data
    paths, line_of = np.empty((len(sources), nodes)), np.full(nodes, -1)
    tasks = blocks(len(sources), min(1 + _NODES_PER_TASK // nodes, 1 + len(sources) // 100))
    for first, end in blocks(len(tasks), _TASKS_PER_WAVE):
        job.report("Finding the shortest paths", first / len(tasks))
        spread(partial(_search, *arrays, sources, line_of, paths), tasks[first:end])
        done = np.arange(tasks[first][0], tasks[end - 1][1])
        line_of[sources[done]] = done
    return paths


@stage
def _tree(job: Job, ruler: Ruler, nodes: Landmarks) -> tuple[Indices, Indices, Vector]:
    """The minimum spanning tree of the nodes, its edges ascending."""
    if ruler.euclidean is None:
        return spanning_edges(job, ruler, nodes.rows)
    tree = spanning_tree(job, Features.of(nodes.key, ruler.euclidean.values[nodes.rows]), 1)
    return tree.sources, tree.targets, ruler.from_euclidean(tree.weights)


@kernel()
def _search(
    starts: Array,
    targets: Array,
    lengths: Vector,
    sources: Indices,
    line_of: Indices,
    paths: Matrix,
    span: tuple[int, int],
) -> None:
    """Dijkstra's search, which goes no further from a node whose own line is known already."""
    keys, heap = np.empty(len(targets) + 1), np.empty(len(targets) + 1, np.int32)
    for line in range(span[0], span[1]):
        reached = paths[line]
        for node in range(len(reached)):
            reached[node] = np.inf
        reached[sources[line]], keys[0], heap[0], size = 0.0, 0.0, sources[line], 1
        while size:
            distance, node = keys[0], heap[0]
            size -= 1
            pop(keys, heap, size)
            if distance > reached[node]:
                continue
            if line_of[node] >= 0:
                onward = paths[line_of[node]]
                for other in range(len(reached)):
                    reached[other] = min(reached[other], distance + onward[other])
                continue
            for link in range(starts[node], starts[node + 1]):
                target, total = targets[link], distance + lengths[link]
                if total < reached[target]:
                    reached[target] = total
                    push(keys, heap, size, total, target)
                    size += 1

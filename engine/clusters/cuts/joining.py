"""What the eigenvectors cannot decide: which unlinked pieces go together."""

import math

import numpy as np

from clusterdeck.engine.arrays import Codes, Indices, Matrix
from clusterdeck.engine.distances.links import nearest
from clusterdeck.engine.distances.ruler import Ruler
from clusterdeck.engine.graphs.similarity import Graph
from clusterdeck.engine.graphs.spectrum import Pieces, pieces_of
from clusterdeck.engine.running.jobs import Job, stage

# Below this share of the largest piece, and below the root of the row count, a piece is a stray.
_STRAY_SHARE = 0.05
_MEASURED_NODES = 2000
# Strays times the nodes among which they look for their nearest, in units of `Ruler.exact_rows`.
_HOSTING_WORK = 0.1


def count_main(pieces: Pieces) -> int:
    """The pieces that are no strays. They are the first ones."""
    least = min(_STRAY_SHARE * pieces.sizes[0], math.sqrt(pieces.sizes.sum()))
    return int(np.count_nonzero(pieces.sizes >= least))


def joined(job: Job, ruler: Ruler, graph: Graph, main: int, k: int) -> Codes:
    """A cluster per node, by joining the closest of the `main` pieces; -1 for other pieces."""
    groups = np.arange(main + 1, dtype=np.int32)
    groups[main] = -1
    for one, other in _closest_first(job, ruler, graph, main)[: main - k]:
        groups[groups == groups[other]] = groups[one]
    labels: Codes = groups[np.minimum(pieces_of(job, graph).of_node, main)]
    return labels


@stage
def hosts(job: Job, ruler: Ruler, graph: Graph, main: int) -> Indices:
    """Each node itself, or for one outside the `main` pieces, the nearest node inside."""
    outside, rows = pieces_of(job, graph).of_node >= main, graph.nodes.rows
    strays, inside = np.flatnonzero(outside), np.flatnonzero(~outside)
    affordable = max(_HOSTING_WORK * ruler.exact_rows**2 / len(strays), _MEASURED_NODES)
    inside = inside[:: math.ceil(len(inside) / affordable)]
    found = np.arange(len(rows))
    found[strays] = inside[nearest(job, ruler, rows[strays], rows[inside], 1)[0][:, 0]]
    return found


@stage
def _closest_first(job: Job, ruler: Ruler, graph: Graph, main: int) -> list[tuple[int, int]]:
    """The joins of single linkage, measured between some evenly spaced nodes of each piece."""
    from scipy.sparse.csgraph import minimum_spanning_tree

    job.report("Joining the pieces")
    of_node, samples = pieces_of(job, graph).of_node, []
    for piece in range(main):
        rows = graph.nodes.rows[of_node == piece]
        samples.append(rows[:: math.ceil(len(rows) * main / _MEASURED_NODES)])
    starts = np.cumsum([0, *map(len, samples[:-1])])
    lines = ruler.against(np.concatenate(samples))
    gaps: Matrix = np.array([np.minimum.reduceat(lines(s).min(axis=0), starts) for s in samples])
    # Ranks from 1, because a gap near 0 would be read as no link.
    ranks = np.unique(gaps, return_inverse=True)[1].reshape(gaps.shape) + 1
    tree = minimum_spanning_tree(np.triu(ranks, 1)).tocoo()
    order = np.argsort(tree.data, kind="stable")
    return list(zip(tree.row[order].tolist(), tree.col[order].tolist(), strict=True))

"""Splitting a graph's pieces by k-means on their eigenvectors.

Each piece gets as many clusters as it has among the k lowest eigenvalues, so that no cluster
spans two pieces while another is split.
"""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Codes, Matrix
from clusterdeck.engine.clusters.centers.lloyd import measure_groups
from clusterdeck.engine.clusters.centers.search import Effort
from clusterdeck.engine.clusters.centers.solution import solution
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.graphs.similarity import Graph
from clusterdeck.engine.graphs.spectrum import Spectrum, pieces_of
from clusterdeck.engine.running.cache import content_key
from clusterdeck.engine.running.jobs import Job, stage

_RESTARTS = 10


@dataclass(frozen=True, slots=True, eq=False)
class _Split:
    # Per node of the piece.
    labels: Codes
    blur: float


def split(job: Job, graph: Graph, found: Spectrum, k: int, on_sphere: bool, seed: int) -> Codes:
    """A cluster per node, and -1 outside the spectrum's pieces, of which there are at most k."""
    of_node = pieces_of(job, graph).of_node
    shares = np.bincount(found.owners[:k])
    firsts = np.append(np.cumsum(shares) - shares, -1).astype(np.int32)
    labels: Codes = firsts[np.minimum(of_node, len(shares))]
    for piece in np.flatnonzero(shares > 1).tolist():
        own = _split(job, graph, found, piece, int(shares[piece]), on_sphere, seed)
        labels[of_node == piece] += own.labels
    return labels


def blur(job: Job, graph: Graph, found: Spectrum, k: int, seed: int) -> float:
    """The largest share of any mix of the k eigenvectors that varies inside their k clusters."""
    shares = enumerate(np.bincount(found.owners[:k]).tolist())
    return max(_split(job, graph, found, p, n, False, seed).blur for p, n in shares if n > 1)


@stage
def _split(
    job: Job, graph: Graph, found: Spectrum, piece: int, k: int, on_sphere: bool, seed: int
) -> _Split:
    vectors = found.parts[piece].vectors
    # The first vector is constant.
    points = vectors[:, 1:k]
    if on_sphere:
        # Scaling each row to length 1 also undoes the roots of the degrees.
        points = vectors[:, :k] / np.linalg.norm(vectors[:, :k], axis=1, keepdims=True)
    counts = graph.nodes.counts[pieces_of(job, graph).of_node == piece].astype(int)
    rows = Features.of(content_key(found, piece, k, on_sphere), np.repeat(points, counts, axis=0))
    labels = solution(job, rows, k, Effort(_RESTARTS, seed)).clustering.labels
    return _Split(labels[np.cumsum(counts) - 1], _unexplained(rows.values, labels))


def _unexplained(points: Matrix, labels: Codes) -> float:
    means = np.empty((labels.max() + 1, points.shape[1]))
    measure_groups(points, labels, means)
    inside, sizes = points - means[labels], np.bincount(labels)
    between = (means - np.average(means, axis=0, weights=sizes)) * np.sqrt(sizes)[:, None]
    within = inside.T @ inside
    shares = np.linalg.lstsq(within + between.T @ between, within)[0]
    return float(np.linalg.eigvals(shares).real.max())

"""The stages of spectral clustering: the graph, its Laplacian and the lowest eigenvectors."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Codes, Indices, Matrix, Vector
from clusterdeck.engine.clusters import kmeans, spectral
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.graphs.similarity import Graph
from clusterdeck.engine.graphs.spectrum import pieces_of, spectrum
from clusterdeck.engine.neighbors.distinct import count_distinct
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.running.jobs import Job, stage

TOO_MANY_PARTS = Problem(
    "To cut into {k} parts, this lesson needs more than {k} different points. Draw some more, or "
    "lower k."
)

_EIGENVALUES = 10


@dataclass(frozen=True, slots=True, eq=False)
class Cutting:
    """Equal points are one node of the graph."""

    # Per node, a point that stands for it.
    nodes: Indices
    # Both directions of every link, as nodes, and its share of the first node's weight.
    sources: Indices
    targets: Indices
    shares: Vector
    # Every link once, as [link, end] in points, and its weight.
    links: Indices
    weights: Vector
    pieces: int
    # Ascending, and [point, eigenvector]. The first eigenvector is 1 everywhere.
    values: Vector
    vectors: Matrix
    labels: Codes
    # What k-means makes of the points as they are.
    plain_labels: Codes


@stage
def cutting(job: Job, points: Features, k: int, neighbors: int) -> Cutting:
    if count_distinct(job, points, k + 1) <= k:
        raise TOO_MANY_PARTS.error(k=k)
    method = spectral.METHOD
    params = method.resolve(method.context(job, points, {"k": k, "neighbors": neighbors}))
    labels, graph = method.solve(job, points, params).labels, spectral.graph_of(job, points, params)
    degrees = graph.matrix().sum(axis=1)
    sources = np.repeat(np.arange(len(degrees)), np.diff(graph.starts))
    (values, vectors), once = _eigenpairs(job, graph, degrees), sources < graph.targets
    return Cutting(
        graph.nodes.rows,
        sources,
        graph.targets.astype(np.int64),
        graph.weights / degrees[sources],
        graph.nodes.rows[np.column_stack([sources, graph.targets])[once]],
        graph.weights[once],
        len(pieces_of(job, graph)),
        values,
        vectors[graph.nodes.of_row],
        labels,
        kmeans.METHOD.run(job, points, k=k).labels,
    )


def _eigenpairs(job: Job, graph: Graph, degrees: Vector) -> tuple[Vector, Matrix]:
    """Over all the nodes, with a mean square of 1 by degree."""
    pieces = pieces_of(job, graph)
    found = spectrum(job, graph, len(pieces), True, _EIGENVALUES)
    vectors = np.zeros((len(degrees), len(found.values)))
    for column, owner in enumerate(found.owners.tolist()):
        rank = np.count_nonzero(found.owners[:column] == owner)
        vectors[pieces.of_node == owner, column] = (
            found.parts[owner].vectors[:, rank] if rank else 1
        )
    # Any mix of the pieces' own vectors is an eigenvector too. Choose the constant one first, as
    # a connected graph has it, and make the others orthogonal to that.
    vectors[:, 0] = 1
    roots = np.sqrt(degrees / degrees.sum())[:, None]
    vectors = np.linalg.qr(vectors * roots).Q / roots
    return found.values, vectors * np.where(vectors[0] < 0, -1, 1)

"""Laplacian eigenmaps: linked rows lie close, along the smoothest vectors of their graph."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Indices, Matrix
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.contract.method import Method
from clusterdeck.engine.contract.outcomes import Embedding
from clusterdeck.engine.distances.metrics import metric_param
from clusterdeck.engine.distances.ruler import Ruler, ruler
from clusterdeck.engine.graphs import choice, similarity
from clusterdeck.engine.graphs.eigen import lowest_eigenpairs
from clusterdeck.engine.graphs.landmarks import BRISK_NODES, Landmarks, landmarks_param
from clusterdeck.engine.graphs.nodes import shortfall
from clusterdeck.engine.graphs.similarity import Graph, Sparse
from clusterdeck.engine.graphs.spectrum import pieces_of
from clusterdeck.engine.maps.axes import axis_names, dimensions_param, signs
from clusterdeck.engine.maps.manifold.fit import MOST_DIMENSIONS, Fit
from clusterdeck.engine.maps.manifold.pieces import pieces_notice, side_by_side
from clusterdeck.engine.running.blas import one_blas_thread
from clusterdeck.engine.running.jobs import Job

_TITLE = "Eigenmap"
# Up to so many nodes, the sparse solver's set-up would take longer than a dense solver.
_SMALL_PIECE = 200
# Beyond so many rows, placing and painting them takes much of a slider's step.
_LONG, _LANDMARKS_OF_LONG = 200_000, 10_000
_REMEDIES = {"knn": "Neighbours", "epsilon": "Epsilon", "full": "Sigma"}


@dataclass(frozen=True, slots=True)
class Params:
    graph: str = choice.graph_param()
    neighbors: int | None = choice.neighbors_param()
    epsilon: float | None = choice.epsilon_param()
    sigma: float | None = choice.sigma_param()
    metric: str | None = metric_param(folded=True, only_if=("graph", ("knn", "epsilon", "full")))
    dimensions: int = dimensions_param(MOST_DIMENSIONS)
    landmarks: int | None = landmarks_param(
        lambda context: BRISK_NODES if len(context.data) <= _LONG else _LANDMARKS_OF_LONG,
        only_if=("graph", ("knn",)),
    )


def answer(job: Job, features: Features, params: Params) -> Embedding:
    fit = _fit(job, features, params)
    if params.graph != "given":
        return fit.embedding(job, features, _TITLE, params.dimensions)
    # Every node of an edge list is its own, even where its stand-in coordinates are another's.
    points = fit.points * signs(features.values, fit.points)
    return Embedding(points, axis_names(_TITLE, params.dimensions), notices=fit.notices)


def place(job: Job, features: Features, params: Params, new: Matrix) -> Matrix:
    return _fit(job, features, params).place(job, features, new, params.dimensions)


def _graph(job: Job, features: Features, measure: Ruler, params: Params) -> Graph:
    if params.neighbors is not None:
        return similarity.neighbor_graph(job, measure, params.neighbors, False, params.landmarks)
    if params.epsilon is not None:
        return similarity.epsilon_graph(job, measure, params.epsilon)
    if params.sigma is not None:
        return similarity.full_graph(job, measure, params.sigma)
    return similarity.given_graph(job, features)


def _fit(job: Job, features: Features, params: Params) -> Fit:
    measure = ruler(job, features, params.metric or "euclidean")
    graph = _graph(job, features, measure, params)
    nodes, pieces, exact = graph.nodes, pieces_of(job, graph).of_node, []
    marks = Landmarks(nodes.key, nodes.rows, nodes.of_row, is_sample=bool(nodes.notices))

    def solve(links: Sparse, members: Indices) -> Matrix:
        from scipy.linalg import eigh

        links, count = links / links.data.max(), min(params.dimensions + 1, len(members))
        degrees = links.sum(axis=1)
        if len(members) <= _SMALL_PIECE:
            roots = np.sqrt(degrees)[:, None]
            with one_blas_thread():
                found = eigh(-links.toarray() / roots / roots.T, subset_by_index=(0, count - 1))
            vectors = found[1] / roots
        else:
            pairs = lowest_eigenpairs(job, links, degrees, count, rough=marks.is_sample)
            vectors = pairs.vectors
            exact.append(pairs.exact)
        return np.asarray(vectors[:, 1:] * np.sqrt(degrees.sum()))

    known = features.values[nodes.rows]
    points = side_by_side(job, graph.matrix(), pieces, known, params.dimensions, solve)

    remedy = f"Raise {_REMEDIES[params.graph]} to link them." if params.graph in _REMEDIES else ""
    notices = graph.notices[len(nodes.notices) :] + pieces_notice(pieces, remedy)
    notices += shortfall(nodes, params.neighbors or 0)
    if not (all(exact) or marks.is_sample):
        notices += ("Approximate: the eigenvectors of this graph are not refined to the end.",)
    return Fit(measure, marks, points, notices, pieces=pieces)


METHOD = Method(
    name="eigenmaps",
    title="Laplacian eigenmaps",
    summary="Keeps linked rows close. Shows a graph’s broad shape, and squeezes tight groups.",
    takes="features",
    params_type=Params,
    answer=answer,
    place=place,
)

"""Locally linear embedding: each row stays the same mix of its neighbours."""

from dataclasses import dataclass

from clusterdeck.engine.arrays import Indices, Matrix
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.contract.method import Method
from clusterdeck.engine.contract.outcomes import Embedding
from clusterdeck.engine.distances.ruler import Ruler, distinct_under, ruler
from clusterdeck.engine.graphs.nodes import nodes_of, shortfall
from clusterdeck.engine.graphs.similarity import Sparse
from clusterdeck.engine.maps.axes import dimensions_param
from clusterdeck.engine.maps.manifold.fit import MOST_DIMENSIONS, Fit
from clusterdeck.engine.maps.manifold.neighborhoods import (
    nearest_nodes,
    neighborhoods,
    neighbors_param,
)
from clusterdeck.engine.maps.manifold.pieces import blended, pieces_notice, side_by_side
from clusterdeck.engine.maps.manifold.reconstruction import (
    closed_pieces,
    flattest,
    lines_matrix,
    mixing_weights,
)
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.running.blas import one_blas_thread
from clusterdeck.engine.running.jobs import Job

TOO_FEW_ROWS = Problem("LLE needs at least 2 different rows, and all of these are equal.")

LANDMARKS_MATTER = (
    "This is the LLE of the landmarks, and can be wholly unlike that of all rows unless they lie "
    "on a smooth sheet. Judge it by its scores."
)

# The factors of a graph in many columns are nearly dense. In up to three they stay sparse.
EXACT_ROWS, EXACT_NARROW_ROWS = 3000, 20_000
_NARROW = 3
_FEWEST_LANDMARKS = 500


@dataclass(frozen=True, slots=True)
class Params:
    neighbors: int = neighbors_param("Rows that each row is rebuilt from.")
    dimensions: int = dimensions_param(MOST_DIMENSIONS)


def answer(job: Job, features: Features, params: Params) -> Embedding:
    return _fit(job, features, params).embedding(job, features, "LLE", params.dimensions)


def place(job: Job, features: Features, params: Params, new: Matrix) -> Matrix:
    return _fit(job, features, params).place(features, new, params.dimensions)


def _fit(job: Job, features: Features, params: Params) -> Fit:
    measure = ruler(job, features, "euclidean")
    most = EXACT_NARROW_ROWS if features.values.shape[1] <= _NARROW else EXACT_ROWS
    if len(features) > most:
        most = min(EXACT_ROWS, max(measure.exact_rows**2 // len(features), _FEWEST_LANDMARKS))
    nodes = nodes_of(job, measure, most)
    if len(nodes) < 2:
        raise TOO_FEW_ROWS.error()
    near, known = neighborhoods(job, measure, nodes, params.neighbors), features.values[nodes.rows]
    pieces, closed = closed_pieces(near.nodes)

    def solve(own: Sparse, members: Indices) -> Matrix:
        return flattest(own, closed[members], params.dimensions)

    # Again, now that scipy has loaded its own.
    with one_blas_thread():
        used = pieces[near.nodes] == pieces[:, None]
        weights = lines_matrix(near.nodes, mixing_weights(job, known, known, near.nodes, used))
        points = side_by_side(job, weights, pieces, known, params.dimensions, solve)

    def extend(together: Ruler, rows: Indices) -> Matrix:
        assert together.euclidean
        others, distances = nearest_nodes(job, together, rows, nodes, params.neighbors)
        used = pieces[others] == pieces[others[:, :1]]
        mix = mixing_weights(job, together.euclidean.values[rows], known, others, used)
        return blended(points, others, mix, distances)

    notices = pieces_notice(pieces, "More Neighbours may link them.")
    if len(nodes) < len(distinct_under(job, measure)):
        notices = (LANDMARKS_MATTER, *notices)
    return Fit(measure, nodes.rows, points, extend, shortfall(nodes, params.neighbors) + notices)


METHOD = Method(
    name="lle",
    title="LLE",
    summary="Unrolls a smooth sheet, by keeping each row the same mix of its neighbours.",
    takes="features",
    params_type=Params,
    answer=answer,
    place=place,
)

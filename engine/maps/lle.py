"""Locally linear embedding: each row stays the same mix of its neighbours."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Indices, Matrix
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.contract.method import Method
from clusterdeck.engine.contract.outcomes import Embedding
from clusterdeck.engine.distances.ruler import Ruler, ruler
from clusterdeck.engine.graphs.landmarks import landmarks_of
from clusterdeck.engine.graphs.nodes import shortfall
from clusterdeck.engine.graphs.similarity import Sparse, lines_matrix
from clusterdeck.engine.maps.axes import dimensions_param
from clusterdeck.engine.maps.manifold.fit import MOST_DIMENSIONS, Fit
from clusterdeck.engine.maps.manifold.neighborhoods import nearest_marks, neighbors_param
from clusterdeck.engine.maps.manifold.pieces import pieces_notice, side_by_side
from clusterdeck.engine.maps.manifold.reconstruction import (
    closed_pieces,
    flattest,
    mixing_weights,
)
from clusterdeck.engine.maps.nearby.search import nearest_known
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
_WIDE_LANDMARKS = 1500


@dataclass(frozen=True, slots=True)
class Params:
    neighbors: int = neighbors_param("Rows that each row is rebuilt from.")
    dimensions: int = dimensions_param(MOST_DIMENSIONS)


def answer(job: Job, features: Features, params: Params) -> Embedding:
    return _fit(job, features, params).embedding(job, features, "LLE", params.dimensions)


def place(job: Job, features: Features, params: Params, new: Matrix) -> Matrix:
    return _fit(job, features, params).place(job, features, new, params.dimensions)


def _fit(job: Job, features: Features, params: Params) -> Fit:
    measure = ruler(job, features, "euclidean")
    is_narrow = features.values.shape[1] <= _NARROW
    nodes = landmarks_of(job, measure, EXACT_NARROW_ROWS if is_narrow else EXACT_ROWS)
    if nodes.is_sample:
        nodes = landmarks_of(job, measure, EXACT_ROWS if is_narrow else _WIDE_LANDMARKS)
    if len(nodes) < 2:
        raise TOO_FEW_ROWS.error()
    near, known = nearest_marks(job, measure, nodes, params.neighbors), features.values[nodes.rows]
    pieces, closed = closed_pieces(near.nodes)

    def solve(own: Sparse, members: Indices) -> Matrix:
        return flattest(own, closed[members], params.dimensions)

    # Again, now that scipy has loaded its own.
    with one_blas_thread():
        used = pieces[near.nodes] == pieces[:, None]
        mixes = mixing_weights(job, features.values, nodes.rows, known, near.nodes, used)
        weights = lines_matrix(near.nodes, mixes)
        points = side_by_side(job, weights, pieces, known, params.dimensions, solve)

    def extend(together: Ruler, rows: Indices) -> Matrix:
        assert together.euclidean
        count = min(params.neighbors, len(nodes))
        others, distances = nearest_known(job, together, rows, nodes.rows, count)
        used = pieces[others] == pieces[others[:, :1]]
        # A row that equals its nearest takes that point.
        used[:, 1:] &= distances[:, :1] > 0
        mixes = mixing_weights(job, together.euclidean.values, rows, known, others, used)
        return np.asarray(np.einsum("ij,ijk->ik", mixes, points[others]))

    notices = shortfall(nodes, params.neighbors) + (LANDMARKS_MATTER,) * nodes.is_sample
    notices += pieces_notice(pieces, "More Neighbours may link them.")
    return Fit(measure, nodes, points, notices, None if nodes.is_sample else extend, pieces)


METHOD = Method(
    name="lle",
    title="LLE",
    summary="Unrolls a smooth sheet, by keeping each row the same mix of its neighbours.",
    takes="features",
    params_type=Params,
    answer=answer,
    place=place,
)

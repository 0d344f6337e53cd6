"""Eigenvector centrality, in which every connected part keeps its own ranking."""

from functools import partial

import numpy as np

from clusterdeck.engine.arrays import Vector
from clusterdeck.engine.graphs.banded import factoring_work, lower_band
from clusterdeck.engine.graphs.similarity import Sparse
from clusterdeck.engine.networks.network import Links
from clusterdeck.engine.running.blas import one_blas_thread
from clusterdeck.engine.running.jobs import Job

_DENSE_UP_TO = 64
# A long chain or lattice has next to no gap below its first eigenvalue, so the work is bounded.
_ROUGH, _FINE = 1e-3, 1e-11
_AFFORDABLE, _FEWEST_RESTARTS = 2e7, 15
_BISECTED, _INVERSE_STEPS = 1e-13, 4


def eigenvector(job: Job, links: Links) -> Vector:
    """Each part's leading eigenvector, scaled by its eigenvalue and the root of its size."""
    order, sizes = np.argsort(links.parts.labels, kind="stable"), links.parts.sizes
    matrix, found, start = links.matrix()[order][:, order], np.zeros(len(links)), 0
    restarts = max(int(_AFFORDABLE / (len(links.targets) + 10 * len(links))), _FEWEST_RESTARTS)
    for size in np.unique(sizes[sizes > 1])[::-1].tolist():
        stop = start + size * np.count_nonzero(sizes == size)
        if size <= _DENSE_UP_TO:
            found[order[start:stop]] = _of_small_parts(matrix[start:stop, start:stop], size)
        else:
            for first in range(start, stop, size):
                span = slice(first, first + size)
                found[order[span]] = _of_part(job, matrix[span, span], restarts)
        start = stop
    found[:] = np.abs(found) * np.sqrt(sizes[links.parts.labels])
    return found / (float(np.linalg.norm(found)) or 1)


def _of_small_parts(matrix: Sparse, size: int) -> Vector:
    cells, stack = matrix.tocoo(), np.zeros((matrix.shape[0], size))
    stack[cells.row, cells.col % size] = cells.data
    values, vectors = np.linalg.eigh(stack.reshape(-1, size, size))
    return np.ravel(vectors[:, :, -1] * values[:, -1:])


def _of_part(job: Job, matrix: Sparse, restarts: int) -> Vector:
    from scipy.sparse.linalg import ArpackNoConvergence, LinearOperator, eigsh

    def product(vector: Vector) -> Vector:
        job.check()
        return np.asarray(matrix @ vector)

    job.report("Finding the leading eigenvector")
    operator = LinearOperator(matrix.shape, product, dtype=float)
    solve = partial(eigsh, operator, 1, which="LA", rng=0)
    with one_blas_thread():
        value, vector = solve(v0=np.ones(matrix.shape[0]), tol=_ROUGH)
        try:
            value, vector = solve(v0=vector[:, 0], tol=_FINE, maxiter=restarts)
        except ArpackNoConvergence:
            if (exact := _of_narrow_part(job, matrix)) is not None:
                return exact
    return np.asarray(vector[:, 0] * value[0])


def _of_narrow_part(job: Job, matrix: Sparse) -> Vector | None:
    """Inverse iteration, if the nodes have an order in which all links are short.

    `shift - matrix` has a Cholesky factor only for a shift above the eigenvalue, which bisects it.
    """
    from scipy.linalg import cho_solve_banded, cholesky_banded
    from scipy.sparse.csgraph import reverse_cuthill_mckee

    order = reverse_cuthill_mckee(matrix, symmetric_mode=True)
    if factoring_work(ordered := matrix[order][:, order]) > _AFFORDABLE:
        return None
    band = lower_band(-ordered)
    low, high = 0.0, 3 * matrix.sum(axis=1).max()
    while high - low > _BISECTED * high:
        job.check()
        band[0] = shift = (low + high) / 2
        try:
            factor, high = cholesky_banded(band, lower=True), shift
        except np.linalg.LinAlgError:
            low = shift
    vector = np.ones(len(order))
    for _ in range(_INVERSE_STEPS):
        vector = cho_solve_banded((factor, True), vector)
        vector /= np.linalg.norm(vector)
    return np.asarray(vector[np.argsort(order)] * high)

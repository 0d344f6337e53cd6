"""Each row as a weighted mean of its neighbours, and the points that keep those weights best."""

from functools import partial

import numpy as np

from clusterdeck.engine.arrays import Array, Codes, Indices, Mask, Matrix, Vector
from clusterdeck.engine.graphs.similarity import Sparse, lines_matrix
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.running.parallel import blocks, in_waves

# Roweis and Saul's share of the trace, which settles the weights of more neighbours than columns.
_RIDGE = 1e-3
_CELLS_PER_TASK = 2**21
_DENSE_NODES = 120


def mixing_weights(
    job: Job, values: Matrix, rows: Indices, known: Matrix, others: Array, used: Mask
) -> Matrix:
    """The weights by which the `used` of `known[others]` add up closest to each of `rows`."""
    weights, count = np.empty(others.shape), others.shape[1]
    given = np.ascontiguousarray(others, np.int32), np.ascontiguousarray(used)
    tasks = blocks(len(rows), 1 + _CELLS_PER_TASK // (count**2 * max(count, values.shape[1])))
    in_waves(
        job, "Weighing the neighbours", partial(_mix, values, rows, known, *given, weights), tasks
    )
    return weights


@kernel(fastmath=True)
def _mix(
    values: Matrix,
    rows: Indices,
    known: Matrix,
    others: Codes,
    used: Mask,
    weights: Matrix,
    span: tuple[int, int],
) -> None:
    """Solves the gaps' Gram matrix against ones. It is positive definite, so without pivots."""
    count, width = others.shape[1], values.shape[1]
    gaps, gram = np.empty((count, width)), np.empty((count, count))
    for row in range(span[0], span[1]):
        own, mix, reach, trace = values[rows[row]], weights[row], 1e-300, 0.0
        for one in range(count):
            other, mix[one] = known[others[row, one]], used[row, one]
            for column in range(width):
                gaps[one, column] = (other[column] - own[column]) * mix[one]
                reach = max(reach, abs(gaps[one, column]))
        for one in range(count):
            for column in range(width):
                gaps[one, column] /= reach
            for two in range(one + 1):
                product = 0.0
                for column in range(width):
                    product += gaps[one, column] * gaps[two, column]
                gram[two, one] = product
            trace += gram[one, one]
        for one in range(count):
            gram[one, one] += _RIDGE * max(trace, 1)
            for two in range(one + 1, count):
                factor = gram[one, two] / gram[one, one]
                mix[two] -= factor * mix[one]
                for later in range(two, count):
                    gram[two, later] -= factor * gram[one, later]
        total = 0.0
        for one in range(count - 1, -1, -1):
            for two in range(one + 1, count):
                mix[one] -= gram[one, two] * mix[two]
            mix[one] /= gram[one, one]
            total += mix[one]
        for one in range(count):
            mix[one] /= total


def closed_pieces(others: Array) -> tuple[Indices, Mask]:
    """A piece for each group whose neighbours all lie within it, and which nodes are in those.

    Each such group can move freely, even where stray rows link it to another. A stray row goes
    with the group that it reaches in the fewest steps.
    """
    from scipy.sparse.csgraph import connected_components, dijkstra

    links = lines_matrix(others, np.ones(others.shape))
    groups = connected_components(links, connection="strong")[1]
    closed = ~np.isin(groups, groups[(groups[others] != groups[:, None]).any(axis=1)])
    cores = np.flatnonzero(closed)
    reached = dijkstra(links.T, indices=cores, min_only=True, return_predecessors=True)[2]
    return np.unique(groups[reached], return_inverse=True)[1], closed


def flattest(weights: Sparse, closed: Mask, dimensions: int) -> Matrix:
    """The lowest eigenvectors of AᵀA besides the constant one, for A = I - `weights`.

    A is far sparser than AᵀA and far better conditioned, so it is A that is factorised. Pinning
    one node of the `closed` group makes it invertible, and projections undo the pin.
    """
    from scipy.sparse import diags_array
    from scipy.sparse.linalg import LinearOperator, eigsh, splu

    nodes = weights.shape[0]
    if nodes <= _DENSE_NODES:
        vectors = np.linalg.svd(np.eye(nodes) - weights.toarray()).Vh[-2::-1][:dimensions].T
        return np.asarray(vectors * np.sqrt(nodes))
    pin = np.zeros(nodes)
    pin[np.where(closed, weights.sum(axis=0), -np.inf).argmax()] = 1
    pinned = (diags_array(1 + pin) - weights).tocsc()
    factors = splu(pinned, "MMD_AT_PLUS_A", 0.01, options={"SymmetricMode": True})
    unreached = factors.solve(pin, "T")
    unreached /= np.linalg.norm(unreached)

    def inverse(vector: Vector) -> Vector:
        half = factors.solve(vector - vector.mean(), "T")
        whole: Vector = factors.solve(half - unreached * (unreached @ half))
        return np.asarray(whole - whole.mean())

    operator = LinearOperator((nodes, nodes), inverse, dtype=float)
    start = np.random.default_rng(0).normal(size=nodes)
    vectors = eigsh(operator, dimensions, v0=start, tol=1e-9)[1]
    return np.asarray(vectors[:, ::-1] * np.sqrt(nodes))

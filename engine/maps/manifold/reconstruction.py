"""Each row as a weighted mean of its neighbours, and the points that keep those weights best."""

import numpy as np

from clusterdeck.engine.arrays import Array, Indices, Mask, Matrix, Vector
from clusterdeck.engine.graphs.similarity import Sparse
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.running.parallel import blocks, in_waves

# Roweis and Saul's share of the trace, which settles the weights of more neighbours than columns.
_RIDGE = 1e-3
_CELLS_PER_TASK = 2**18
_DENSE_NODES = 120


def mixing_weights(job: Job, own: Matrix, known: Matrix, others: Array, used: Mask) -> Matrix:
    """The weights by which the `used` of `known[others]` add up closest to each row of `own`."""
    weights, count = np.empty(others.shape), others.shape[1]

    def work(span: tuple[int, int]) -> None:
        part = slice(*span)
        gaps = (known[others[part]] - own[part, None]) * used[part, :, None]
        gaps /= np.maximum(np.abs(gaps).max(axis=(1, 2), keepdims=True), 1e-300)
        gram = gaps @ gaps.swapaxes(1, 2)
        diagonal = np.einsum("ijj->ij", gram)
        diagonal += _RIDGE * np.maximum(diagonal.sum(axis=1, keepdims=True), 1)
        weights[part] = np.linalg.solve(gram, used[part, :, None].astype(float))[:, :, 0]

    tasks = blocks(len(own), 1 + _CELLS_PER_TASK // (count * max(count, own.shape[1])))
    in_waves(job, "Weighing the neighbours", work, tasks)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def lines_matrix(others: Array, weights: Array) -> Sparse:
    from scipy.sparse import csr_array

    starts = np.arange(len(others) + 1) * others.shape[1]
    return csr_array((weights.flatten(), others.flatten(), starts), (len(others),) * 2)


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

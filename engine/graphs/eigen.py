"""The lowest eigenpairs of a connected graph's Laplacian, from coarse to fine.

A small or thin graph is factorised. In any other, strongly linked nodes are joined until it is
small enough for a dense solver. On the way back, each level polishes the vectors of the coarser one
with a Chebyshev polynomial that damps the rest of the spectrum.
"""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from clusterdeck.engine.arrays import Array, Codes, Matrix, Vector
from clusterdeck.engine.graphs.banded import factoring_work, lowest_vectors
from clusterdeck.engine.graphs.regrouping import laplacian_of, regrouped
from clusterdeck.engine.graphs.similarity import FULL_NODES, Sparse
from clusterdeck.engine.running.blas import one_blas_thread
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.running.parallel import blocks, spread

# Graphs with up to so many links are polished until rounding stops it.
_THOROUGH_LINKS = 100_000
_MOST_ROUNDS = 40
# The lowest vector may outgrow the highest by e to this power, and they still stay independent.
_GROWTH = 7.0
# Factors pay for a few vectors, between so many nodes.
_FACTORED_VECTORS, _FACTORED_NODES = 6, range(150, 20_000)
# And up to so much `factoring_work`: some tens of milliseconds, or a few where rough will do.
_FACTORED_WORK, _ROUGH_WORK = 5e8, 1e8
# Links per node from which a dense solver is the quicker.
_DENSE_DEGREE = 150
_LINKS_PER_TASK = 50_000


@dataclass(frozen=True, slots=True)
class _Polish:
    # Vectors beyond those asked for, which speed up the last of them.
    spare: int
    degree: int
    # Polishing ends when a round changes the eigenvalues by less than this share of the highest.
    tolerance: float
    rounds: int = _MOST_ROUNDS
    # A level with up to so many nodes is the coarsest.
    dense_nodes: int = 400


_THOROUGH, _QUICK = _Polish(11, 100, 1e-8), _Polish(3, 10, 0.05)
_ROUGH = replace(_QUICK, dense_nodes=200)


@dataclass(frozen=True, slots=True, eq=False)
class Eigenpairs:
    """Solutions of `L v = value * masses * v`, ascending, with `sum(masses * v**2) == 1`."""

    values: Vector
    vectors: Matrix
    exact: bool = True


def lowest_eigenpairs(
    job: Job, links: Sparse, masses: Vector, count: int, rough: bool = False
) -> Eigenpairs:
    """Fewer than `count` if there are fewer nodes. `rough` ones are polished only briefly."""
    from scipy.sparse.csgraph import reverse_cuthill_mckee

    # Linked nodes then lie close in memory, and their links in a band.
    order = reverse_cuthill_mckee(links, symmetric_mode=True)
    polish = _ROUGH if rough else _QUICK if links.nnz > _THOROUGH_LINKS else _THOROUGH
    links, masses = regrouped(links, np.argsort(order)), masses[order]
    with one_blas_thread():
        found = _factored(links, masses, count, _ROUGH_WORK if rough else _FACTORED_WORK)
        found = found or _solve(job, links, masses, count, polish)
    vectors = np.empty((len(order), min(count, len(order))))
    vectors[order] = found.vectors[:, :count]
    return Eigenpairs(np.maximum(found.values[:count], 0), vectors, found.exact)


def _factored(links: Sparse, masses: Vector, count: int, most_work: float) -> Eigenpairs | None:
    if count > _FACTORED_VECTORS or len(masses) not in _FACTORED_NODES:
        return None
    if factoring_work(links) > most_work:
        return None
    laplacian = laplacian_of(links, masses)
    if (vectors := lowest_vectors(laplacian, count)) is None:
        return None
    values, turn = np.linalg.eigh(vectors.T @ (laplacian @ vectors))
    return Eigenpairs(values, vectors @ turn / np.sqrt(masses)[:, None])


def _solve(job: Job, links: Sparse, masses: Vector, count: int, polish: _Polish) -> Eigenpairs:
    from scipy.linalg import eigh

    job.report("Finding eigenvectors")
    nodes, roots, laplacian = len(masses), np.sqrt(masses), laplacian_of(links, masses)
    width = min(count + max(polish.spare, count // 8), nodes)
    crowded = nodes <= FULL_NODES and links.nnz > _DENSE_DEGREE * nodes
    if crowded or nodes <= max(polish.dense_nodes, 4 * width):
        values, vectors = eigh(laplacian.toarray(), subset_by_index=(0, width - 1))
        return Eigenpairs(values, vectors / roots[:, None])

    groups = _strongly_linked(links, masses)
    # A coarser level is cheaper, so it can afford a higher degree.
    once = replace(polish, degree=min(2 * polish.degree, _THOROUGH.degree), rounds=1)
    joined_masses = np.bincount(groups, masses).astype(float)
    coarse = _solve(job, regrouped(links, groups), joined_masses, count, once)
    start = coarse.vectors[groups] * roots[:, None]
    if lacking := width - start.shape[1]:
        # Hubs can gather a graph into fewer groups than there are vectors.
        start = np.linalg.qr(
            np.hstack([start, np.random.default_rng(0).random((nodes, lacking))])
        ).Q
    found = _polished(job, laplacian, start, count, polish)
    return Eigenpairs(found.values, found.vectors / roots[:, None], found.exact)


def _strongly_linked(links: Sparse, masses: Vector) -> Codes:
    """Each node joins the neighbour that pulls it most, so the nodes are at least halved."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    starts, targets, degrees = links.indptr, links.indices, np.diff(links.indptr)
    # A little chance breaks ties, which would otherwise chain a whole grid into one group.
    ease = np.random.default_rng(0).uniform(1, 1.05, len(masses)) / masses
    pulls = links.data * (np.repeat(ease, degrees) + ease[targets])
    strongest = np.flatnonzero(pulls == np.repeat(np.maximum.reduceat(pulls, starts[:-1]), degrees))
    chosen = targets[strongest[np.searchsorted(strongest, starts[:-1])]]
    pointers = csr_array((np.ones(len(chosen)), chosen, np.arange(len(starts))), links.shape)
    groups: Codes = connected_components(pointers, directed=False)[1]
    return groups


def _polished(
    job: Job, laplacian: Sparse, vectors: Matrix, count: int, polish: _Polish
) -> Eigenpairs:
    from scipy.linalg import eigh

    nodes = len(vectors)
    arrays = laplacian.indptr.astype(np.uint32), laplacian.indices.astype(np.uint32), laplacian.data
    tasks = blocks(nodes, 1 + _LINKS_PER_TASK * nodes // laplacian.nnz)

    def step(source: Matrix, target: Matrix, scale: float, shift: float) -> None:
        job.report("Finding eigenvectors")
        spread(partial(_step, *arrays, source, target, scale, shift), tasks)

    def product(source: Matrix, scale: float, shift: float) -> Matrix:
        target = np.zeros(source.shape)
        step(source, target, scale, shift)
        return target

    vectors = np.ascontiguousarray(vectors)
    values = np.einsum("ij,ij->j", vectors, product(vectors, 1.0, 0.0))
    # No eigenvalue lies above this.
    ceiling = 2 * laplacian.diagonal().max()
    for _ in range(polish.rounds):
        floor = np.clip(values.max(), 1e-12 * ceiling, 0.9 * ceiling)
        scale, shift = -2 / (ceiling - floor), (ceiling + floor) / (ceiling - floor)
        degree = math.ceil(min(_GROWTH / math.acosh(shift), polish.degree))
        # This start gives the fourth kind, which damps rough vectors even at a low degree.
        before, vectors = vectors, product(vectors, 2 * scale, 2 * shift + 1)
        for _ in range(degree - 1):
            step(vectors, before, 2 * scale, 2 * shift)
            before, vectors = vectors, before
        earlier = values
        values, turn = eigh(vectors.T @ product(vectors, 1.0, 0.0), vectors.T @ vectors)
        vectors = vectors @ turn
        change = np.abs(earlier - values)[:count].max() / max(values[count - 1], 1e-6 * ceiling)
        if change <= polish.tolerance:
            break
    return Eigenpairs(values, vectors, change <= _THOROUGH.tolerance)


@kernel(fastmath=True)
def _step(
    starts: Array,
    columns: Array,
    entries: Vector,
    source: Matrix,
    target: Matrix,
    scale: float,
    shift: float,
    span: tuple[int, int],
) -> None:
    """`target = (scale * matrix + shift) @ source - target`, for a span of the rows."""
    width = source.shape[1]
    for row in range(span[0], span[1]):
        line, own = target[row], source[row]
        for lane in range(width):
            line[lane] = shift * own[lane] - line[lane]
        entry, end = np.int64(starts[row]), np.int64(starts[row + 1])
        # Four entries a pass quarter the stores.
        while entry + 4 <= end:
            a, b = source[columns[entry]], source[columns[entry + 1]]
            c, d = source[columns[entry + 2]], source[columns[entry + 3]]
            p, q = scale * entries[entry], scale * entries[entry + 1]
            r, s = scale * entries[entry + 2], scale * entries[entry + 3]
            for lane in range(width):
                line[lane] += p * a[lane] + q * b[lane] + r * c[lane] + s * d[lane]
            entry += 4
        for rest in range(entry, end):
            a, p = source[columns[rest]], scale * entries[rest]
            for lane in range(width):
                line[lane] += p * a[lane]

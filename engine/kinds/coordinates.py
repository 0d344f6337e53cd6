"""Coordinates that mimic a distance matrix or a graph, for maps and methods that need points."""

from collections.abc import Callable
from typing import Any

import numpy as np

from clusterdeck.engine.arrays import Array, Indices, Matrix, Vector
from clusterdeck.engine.running.blas import one_blas_thread

_MOST_AXES = 30
_ENOUGH = 0.999
_DENSE_ROWS = 500

_EXTRA_LINKS = 0.5
_WALK_AXES = 16
_SPARE_AXES = 8
_PART_AXES = 8
_DEGREE = 12
_MOST_ROUNDS = 30
_SETTLED = 1e-3
# Links times products with the matrix: beyond this, rough axes must do.
_MOST_WORK = 1.5e8
# The last axis weighs exp(-_FADE) of one that a random walk never forgets.
_FADE = 3.0


def classical_scaling(distances: Matrix, axes: int | None = None) -> Matrix:
    """Torgerson's: the main axes of points with these distances, as far as such points exist.

    Without a number of `axes`, as many as hold nearly all of the spread.
    """
    from scipy.sparse.linalg import eigsh  # Deferred to keep start-up fast.

    rows, unit, most = len(distances), distances.max(), axes or _MOST_AXES
    if not unit:
        return np.zeros((rows, 1))
    inner = distances / unit
    inner *= inner
    inner -= inner.mean(axis=0)
    inner -= inner.mean(axis=1, keepdims=True)
    inner *= -0.5
    with one_blas_thread():
        if rows <= _DENSE_ROWS:
            values, vectors = np.linalg.eigh(inner)
        else:
            start = np.random.default_rng(0).normal(size=rows)
            values, vectors = eigsh(inner, most, which="LA", v0=start, tol=1e-6)
    values, vectors = values[::-1][:most].clip(0), vectors[:, ::-1]
    count = axes or int(np.searchsorted(np.cumsum(values), _ENOUGH * values.sum())) + 1
    count = min(max(count, 2), int(np.count_nonzero(values > 1e-10 * values[0])))
    return np.ascontiguousarray(_oriented(vectors[:, :count]) * np.sqrt(values[:count]) * unit)


def walk_coordinates(links: Any, parts: Indices) -> Matrix:
    """Unit vectors that are close for nodes between which a random walk moves easily.

    `links` is a symmetric sparse matrix, and `parts` numbers its connected parts by falling size.
    The axes are the slowest modes of the walk, each faded by how soon the walk forgets it.
    """
    from scipy import sparse

    nodes, count = len(parts), int(parts.max()) + 1
    links = links / links.max()
    # Without it, the slowest modes of a sparse graph are those of its dangling chains.
    degree = links.sum(axis=1) + _EXTRA_LINKS * np.median(links.data)
    scale = sparse.diags_array(degree**-0.5)
    # In each part, the one mode that never fades.
    level = np.sqrt(degree / np.bincount(parts, degree)[parts])
    still = sparse.csr_array((level, (np.arange(nodes), parts)))
    walk = (scale @ links @ scale).tocsr()
    with one_blas_thread():
        values, modes = _slowest_modes(walk, still)
    rates = np.maximum(values.max(initial=(still.T @ (walk @ level)).max()) - values, 1e-9)
    modes = _oriented(modes) * np.exp(-_FADE * rates / rates.max(initial=1e-9))
    directions = np.eye(count, min(count, _PART_AXES))
    if count > _PART_AXES:
        spread = np.random.default_rng(0).normal(size=(count - 1, _PART_AXES - 1))
        directions[1:, 1:] = spread / np.linalg.norm(spread, axis=1, keepdims=True)
    points = np.column_stack([modes, level[:, None] * directions[parts]])
    return np.ascontiguousarray(points / np.linalg.norm(points, axis=1, keepdims=True))


def _slowest_modes(walk: Any, still: Any) -> tuple[Vector, Matrix]:
    """The largest eigenpairs of `walk` besides the columns of `still`."""
    nodes, parts = still.shape
    wanted = min(_WALK_AXES, nodes - parts)

    def moving(block: Array) -> Array:
        block -= still @ (still.T @ block)
        return block

    if nodes <= _DENSE_ROWS:
        values, vectors = np.linalg.eigh(moving(moving(walk.toarray()).T) - 3 * (still @ still.T))
        return values[::-1][:wanted], vectors[:, ::-1][:, :wanted]
    if not wanted:
        return np.zeros(0), np.zeros((nodes, 0))
    walk, still = walk.astype(np.float32), still.astype(np.float32)

    def step(block: Array) -> Array:
        return moving(walk @ block)

    # Subspace iteration with a Chebyshev filter: its cost is known beforehand, and unlike
    # Lanczos it finds repeated eigenvalues, which the symmetries of a graph bring.
    width = min(wanted + _SPARE_AXES, nodes - parts)
    block = moving(np.random.default_rng(0).standard_normal((nodes, width), dtype=np.float32))
    cutoff = 0.0
    for _ in range(int(np.clip(_MOST_WORK / (_DEGREE * (walk.nnz + 10 * nodes)), 4, _MOST_ROUNDS))):
        block = _orthonormal(moving(_filtered(step, block, cutoff)))
        image = step(block)
        values, turn = np.linalg.eigh(block.T @ image)
        block, image, cutoff = block @ turn, image @ turn, max(float(values[0]), -0.5)
        errors = np.linalg.norm(image - block * values, axis=0)
        if (errors < _SETTLED * max(values[-1] - values[0], 0.01))[-wanted:].all():
            break
    return values[::-1][:wanted].astype(float), block[:, ::-1][:, :wanted].astype(float)


def _filtered(step: Callable[[Array], Array], block: Array, cutoff: float) -> Array:
    """Keeps modes from -1 to `cutoff` small, while those above grow."""
    middle, half = (cutoff - 1) / 2, (cutoff + 1) / 2
    # No mode may outgrow the others by more than float32 can tell apart.
    degree = int(np.clip(np.arccosh(1e4) / np.arccosh(max((1 - middle) / half, 1.001)), 2, _DEGREE))
    before, block = block, (step(block) - middle * block) / half
    for _ in range(degree - 1):
        after = step(block)
        after -= middle * block
        after *= 2 / half
        after -= before
        before, block = block, after
    return np.asarray(block)


def _orthonormal(block: Array) -> Array:
    wide = block.astype(float)
    values, turn = np.linalg.eigh(wide.T @ wide)
    kept = values > 1e-13 * values[-1]
    return np.asarray(wide @ (turn[:, kept] / np.sqrt(values[kept])), dtype=np.float32)


def _oriented(vectors: Matrix) -> Matrix:
    """An eigenvector's sign is arbitrary, so its largest entry is made positive."""
    largest = vectors[np.abs(vectors).argmax(axis=0), np.arange(vectors.shape[1])]
    return np.asarray(vectors * np.where(largest < 0, -1, 1))

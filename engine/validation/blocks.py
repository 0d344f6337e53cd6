"""Distances in blocks of bounded size."""

import numpy as np

from clusterdeck.engine.arrays import Indices, Matrix
from clusterdeck.engine.running.blas import one_blas_thread

_DISTANCES_PER_BLOCK = 250_000


def row_blocks(rows: Indices, width: int) -> list[Indices]:
    """`rows` in parts that can each be measured against `width` others."""
    height = max(_DISTANCES_PER_BLOCK // width, 1)
    return np.split(rows, range(height, len(rows), height))


def distances_to_all(rows: Matrix, block: Indices) -> Matrix:
    """Euclidean, from the rows numbered in `block`. The rows must lie around the origin."""
    norms = np.einsum("ij,ij->i", rows, rows)
    # On busy cores, threads wait for each other far longer than so small a product takes.
    with one_blas_thread():
        squares: Matrix = (-2 * rows[block]) @ rows.T
    squares += norms
    squares += norms[block, None]
    squares[np.arange(len(block)), block] = 0
    np.sqrt(np.maximum(squares, 0, out=squares), out=squares)
    return squares

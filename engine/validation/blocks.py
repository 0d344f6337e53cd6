"""Distances in blocks of bounded size."""

import numpy as np

from clusterdeck.engine.arrays import Indices, Matrix
from clusterdeck.engine.distances.gauges import Lines
from clusterdeck.engine.running.blas import one_blas_thread

_DISTANCES_PER_BLOCK = 250_000


def row_blocks(rows: Indices, width: int) -> list[Indices]:
    """`rows` in parts that can each be measured against `width` others."""
    height = max(_DISTANCES_PER_BLOCK // width, 1)
    return np.split(rows, range(height, len(rows), height))


def squares_to_all(rows: Matrix) -> Lines:
    """Squared Euclidean distances from the rows numbered in a block. Some may be just below 0."""
    centred = rows - rows.mean(axis=0)
    norms, ones = np.einsum("ij,ij->i", centred, centred), np.ones(len(rows))
    # With the norms as two more columns, one product gives the whole sum.
    left, right = np.column_stack([-2 * centred, norms, ones]), np.vstack([centred.T, ones, norms])

    def squares(block: Indices) -> Matrix:
        # On busy cores, threads wait for each other far longer than so small a product takes.
        with one_blas_thread():
            found: Matrix = left[block] @ right
        found[np.arange(len(block)), block] = 0
        return found

    return squares

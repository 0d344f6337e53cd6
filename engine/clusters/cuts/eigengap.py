"""The number of clusters that a Laplacian's eigenvalues suggest."""

from collections.abc import Callable

import numpy as np

from clusterdeck.engine.arrays import Vector

# The ratio of two eigenvalues that makes a gap. Differences grow even inside one cluster.
_GAP = 1.75
# Halving an even strip leaves 0.19 of its eigenvector unexplained, and a round cloud more.
_CRISP = 0.11
# As a share of the highest eigenvalue.
_ROUNDING = 1e-9


def last_clear_gap(values: Vector, pieces: int, blur: Callable[[int], float]) -> int:
    """The count of eigenvalues before the last gap between clusters, or else `pieces`.

    Long, thin clusters have gaps too, but their eigenvectors are waves and not steps. `blur(k)`
    tells them apart: the largest share of an eigenvector that k clusters leave unexplained.
    """
    gaps = np.flatnonzero(_rises(values) >= _GAP) + 1
    return next((k for k in gaps[::-1].tolist() if k > pieces and blur(k) <= _CRISP), pieces)


def likeliest_gap(values: Vector, blur: Callable[[int], float]) -> int:
    """For a graph in one piece with no clear gap. At least 2, if there are two values."""
    rises = dict(enumerate(_rises(values)[1:].tolist(), start=2))
    gaps = {k: rise / max(blur(k), _CRISP) for k, rise in rises.items() if rise >= _GAP} or rises
    return max(gaps, key=gaps.__getitem__, default=len(values))


def _rises(values: Vector) -> Vector:
    floored = np.maximum(values, _ROUNDING * values[-1] or 1.0)
    return floored[1:] / floored[:-1]

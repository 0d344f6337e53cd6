"""Median waits of many groups at once, from one sorted list."""

import numpy as np

from clusterdeck.engine.arrays import Indices, Vector


def unsorted_medians(groups: Indices, waits: Vector, count: int) -> Vector:
    order = np.argsort(waits)
    return medians(groups[order], waits[order], count)


def medians(groups: Indices, rising: Vector, count: int) -> Vector:
    """The median of `rising` in each of `count` groups, and NaN for an empty one."""
    sizes = np.bincount(groups, minlength=count)
    # Small whole numbers sort in linear time.
    order = np.argsort(groups.astype(np.min_scalar_type(count)), kind="stable")
    present = np.flatnonzero(sizes)
    first, size = (np.cumsum(sizes) - sizes)[present], sizes[present]
    middle = np.full(count, np.nan)
    middle[present] = (
        rising[order[first + (size - 1) // 2]] + rising[order[first + size // 2]]
    ) / 2
    return middle

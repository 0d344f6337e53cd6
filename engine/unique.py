"""The distinct values of a long array."""

import numpy as np

from clusterdeck.engine.arrays import Array


def sorted_set(values: Array) -> Array:
    """As `np.unique`, which hashes whole numbers and takes thirty times as long if many differ."""
    return np.unique(values, return_counts=True)[0]

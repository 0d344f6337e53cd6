"""Names for the array types that pass between modules, and their distinct values."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float64]
Vector = NDArray[np.float64]
Floats32 = NDArray[np.float32]
Codes = NDArray[np.int32]
Indices = NDArray[np.int64]
Mask = NDArray[np.bool_]
Array = NDArray[Any]


def sorted_set(values: Array) -> Array:
    """As `np.unique`, which hashes whole numbers and takes thirty times as long if many differ."""
    return np.unique(values, return_counts=True)[0]

"""The least and greatest value of each column."""

import numpy as np

from clusterdeck.engine.arrays import Matrix, Vector

_FOLDED_ROWS = 64


def column_ranges(values: Matrix) -> tuple[Vector, Vector]:
    """numpy is slow down a narrow table, so many rows are laid side by side first."""
    rows, width = values.shape
    whole = rows - rows % _FOLDED_ROWS
    if not whole or not values.flags.c_contiguous:
        return values.min(axis=0), values.max(axis=0)
    folded = values[:whole].reshape(-1, _FOLDED_ROWS * width)
    ends = np.append(folded.min(axis=0), folded.max(axis=0)).reshape(-1, width)
    ends = np.concatenate([ends, values[whole:]])
    return ends.min(axis=0), ends.max(axis=0)

"""Copies of a row are no further evidence of a cluster, so defaults discount them."""

import numpy as np

from clusterdeck.engine.arrays import Indices

# The few largest piles, such as a row of zeros, say nothing of the other rows.
_ORDINARY = 0.98


def typical_copies(counts: Indices) -> int:
    """How often the average row occurs, given that of each distinct one: Kish's design effect."""
    small = counts[counts <= np.quantile(counts, _ORDINARY)]
    return round(float(small @ small / small.sum()))

"""Where a number column is cut into ranges, and what those are called."""

from itertools import pairwise

import numpy as np

from clusterdeck.engine.arrays import Indices, Vector
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading.numbers import number_names
from clusterdeck.engine.running.jobs import Job

TOO_FINE = Problem(
    "Natural breaks of {distinct:,} different numbers into {bins} ranges take too much memory. "
    "Lower bins to {most}, or set bin_by to count."
)

# The highest value of each range but the last, and the name of each.
Ranges = tuple[tuple[float, ...], tuple[str, ...]]


def learned_ranges(ordered: Vector, bins: int, bin_by: str) -> Ranges:
    """Of sorted values. Edges are values that occur, so equal values always share a range."""
    ends = _range_ends(ordered, bins, bin_by)
    highs = np.unique(ordered[np.append(ends[ends > 0], len(ordered)) - 1])
    if len(highs) == 1:
        highs = np.unique(ordered)[-2:]
    lows = ordered[np.append(0, np.searchsorted(ordered, highs[:-1], side="right"))]
    spans = zip(number_names(lows).to_pylist(), number_names(highs).to_pylist(), strict=True)
    names = tuple(low if low == high else f"{low} to {high}" for low, high in spans)
    return tuple(highs[:-1].tolist()), names


def own_ranges(cuts: tuple[float, ...]) -> Ranges:
    """A cut is the first number of its range."""
    texts = [number_names(np.array([cut]))[0].as_py() for cut in cuts]
    between = (f"{low} to under {high}" for low, high in pairwise(texts))
    names = f"under {texts[0]}", *between, f"{texts[-1]} and over"
    return tuple(np.nextafter(cuts, -np.inf).tolist()), names


def _range_ends(ordered: Vector, bins: int, bin_by: str) -> Indices:
    """How many of the sorted values there are up to the end of each range but the last."""
    if bin_by == "count":
        return np.arange(1, bins) * len(ordered) // bins
    finite = ordered[np.isfinite(ordered)]
    if bin_by == "kmeans":
        from clusterdeck.engine.features.line import MOST_CELLS, Line  # Deferred: it loads numba.

        if (distinct := np.count_nonzero(finite[1:] != finite[:-1]) + 1) * bins > MOST_CELLS:
            raise TOO_FINE.error(distinct=distinct, bins=bins, most=MOST_CELLS // distinct)
        # Halved, so that the span of the largest numbers is still one.
        breaks = Line.of(Job(), finite / 2, bins).breaks(Job(), bins)
        return np.searchsorted(ordered / 2, breaks)
    low, high = finite[[0, -1]]
    edges = low + (high / bins - low / bins) * np.arange(1, bins)
    ends: Indices = np.searchsorted(ordered, edges, side="right")
    return ends

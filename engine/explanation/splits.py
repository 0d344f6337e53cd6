"""The split of some rows' bins that lowers Gini's impurity most.

`counts` has the group's rows and then the others', by attribute and bin. One of the others stands
for `weight` rows.
"""

import numpy as np

from clusterdeck.engine.arrays import Array, Indices
from clusterdeck.engine.explanation.bins import BINS, MISSING, OTHER
from clusterdeck.engine.running.compiling import kernel

MOST_LEVELS = 4


@kernel()
def best_range(counts: Array, weight: float, columns: Indices) -> tuple[float, int, int, bool]:
    """Its gain, its attribute, the last bin of the low side, and whether gaps go with that."""
    all_hits, all_rows = _totals(counts, weight)
    best = 0.0, 0, 0, False
    for with_low in (False, True):
        for at in columns:
            hits, misses = counts[0, at, MISSING] * with_low, counts[1, at, MISSING] * with_low
            if with_low and not hits + misses:
                continue
            for last in range(MISSING):
                if last and not counts[0, at, last] + counts[1, at, last]:
                    continue
                hits, misses = hits + counts[0, at, last], misses + counts[1, at, last]
                gain = _gain(hits, hits + misses * weight, all_hits, all_rows)
                if gain > best[0]:
                    best = gain, at, last, with_low
    return best


@kernel()
def best_choice(
    counts: Array, weight: float, columns: Indices, listed: Array
) -> tuple[float, int, int]:
    """Its gain, its attribute and the number of its levels, which are written to `listed`.

    They are those in which the group is most above its share, or most below it.
    """
    all_hits, all_rows = _totals(counts, weight)
    best, taken, leads = (0.0, 0, 0), np.empty(MOST_LEVELS, np.int64), np.empty(BINS)
    for sign in (1, -1):
        for at in columns:
            for code in range(len(leads)):
                rows = counts[0, at, code] + counts[1, at, code] * weight
                leads[code] = -np.inf
                if rows and code != OTHER:
                    # Dividing by the root keeps a level with a row or two from coming first.
                    leads[code] = sign * (counts[0, at, code] - rows * (all_hits / all_rows))
                    leads[code] /= np.sqrt(rows)
            hits = misses = 0
            for length in range(1, MOST_LEVELS + 1):
                top = 0
                for code in range(len(leads)):
                    top = code if leads[code] > leads[top] else top
                if leads[top] == -np.inf:
                    break
                taken[length - 1], leads[top] = top, -np.inf
                hits, misses = hits + counts[0, at, top], misses + counts[1, at, top]
                gain = _gain(hits, hits + misses * weight, all_hits, all_rows)
                if gain > best[0]:
                    best = gain, at, length
                    for place in range(length):
                        listed[place] = taken[place]
    return best


@kernel(inline=True)
def _totals(counts: Array, weight: float) -> tuple[int, float]:
    hits = misses = 0
    for code in range(counts.shape[2]):
        hits, misses = hits + counts[0, 0, code], misses + counts[1, 0, code]
    return hits, hits + misses * weight


@kernel(inline=True)
def _gain(hits: int, rows: float, all_hits: int, all_rows: float) -> float:
    """Of putting `rows` rows, with `hits` of the group among them, on one side."""
    room = rows * (all_rows - rows)
    return (hits - rows * (all_hits / all_rows)) ** 2 / room if room > 1e-4 else 0.0

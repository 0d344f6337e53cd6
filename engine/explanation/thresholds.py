"""How well a rule fits its group, and the threshold at which it fits best."""

import numpy as np

from clusterdeck.engine.arrays import Vector
from clusterdeck.engine.running.compiling import kernel

# The rows in the group, the rows outside it, and how many rows one of those stands for.
Sizes = tuple[int, int, float]


@kernel()
def correlation(hits: int, false_hits: int, sizes: Sizes) -> float:
    """Matthews', by which a rule for everyone is worth nothing to any group."""
    inside, outside, wrong = sizes[0], sizes[1] * sizes[2], false_hits * sizes[2]
    spread = (hits + wrong) * (inside + outside - hits - wrong) * inside * outside
    return float((hits * outside - wrong * inside) / np.sqrt(abs(spread) + 1e-9))


@kernel()
def best_threshold(
    own: Vector, rest: Vector, is_upper: bool, sure: tuple[int, int], sizes: Sizes, slack: float
) -> tuple[float, float, float]:
    """The value that starts the high side, and the range in which one scores within `slack`.

    `own` and `rest` ascend. `sure` are the hits and false hits that come with any threshold.
    All three are NaN if the values are all alike.
    """
    values, scores = np.empty(len(own) + len(rest)), np.empty(len(own) + len(rest))
    hits = misses = count = best = 0
    while hits < len(own) or misses < len(rest):
        is_own = misses == len(rest) or (hits < len(own) and own[hits] < rest[misses])
        values[count] = own[hits] if is_own else rest[misses]
        while hits < len(own) and own[hits] == values[count]:
            hits += 1
        while misses < len(rest) and rest[misses] == values[count]:
            misses += 1
        taken = (hits, misses) if is_upper else (len(own) - hits, len(rest) - misses)
        scores[count] = correlation(sure[0] + taken[0], sure[1] + taken[1], sizes)
        count += 1
    if count < 2:
        return np.nan, np.nan, np.nan
    for at in range(count - 1):
        best = at if scores[at] > scores[best] else best
    first, last = best, best + 1
    while first and scores[first - 1] >= scores[best] - slack:
        first -= 1
    while last < count - 1 and scores[last] >= scores[best] - slack:
        last += 1
    return values[best + 1], values[first], values[last]

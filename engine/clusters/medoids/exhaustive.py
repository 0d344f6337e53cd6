"""The best medoids of a small table, by trying every set."""

import math

import numpy as np

from clusterdeck.engine.arrays import Indices, Matrix
from clusterdeck.engine.running.compiling import kernel

# Partial sets times points: about a tenth of a second.
_WORK = 3 * 10**8


def is_small(points: int, k: int) -> bool:
    return math.comb(points + 1, k) * max(points, 32) <= _WORK


def best_of_all(costs: Matrix, k: int) -> Indices:
    """`costs[candidate, point]` is the weighted distance."""
    best, nearest = np.arange(k), np.full((k, costs.shape[1]), costs.max())
    _try_all(np.ascontiguousarray(costs), nearest, np.full(k, -1), best)
    return best


@kernel(fastmath=True)
def _try_all(costs: Matrix, nearest: Matrix, chosen: Indices, best: Indices) -> None:
    """In ascending order. `nearest[d]` has each point's cost with the first `d` of the chosen."""
    k, depth, least = len(chosen), 0, 1e308
    while depth >= 0:
        chosen[depth] += 1
        if chosen[depth] > len(costs) - k + depth:
            depth -= 1
            continue
        total, newest = 0.0, chosen[depth]
        if depth < k - 1:
            for point in range(costs.shape[1]):
                nearest[depth + 1, point] = min(nearest[depth, point], costs[newest, point])
            depth += 1
            chosen[depth] = newest
            continue
        for point in range(costs.shape[1]):
            total += min(nearest[depth, point], costs[newest, point])
        if total < least:
            least = total
            for place in range(k):
                best[place] = chosen[place]

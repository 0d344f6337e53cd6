"""Which rules beat chance. Bounds settle most of them without the sum of Fisher's test."""

import math
from functools import lru_cache

import numpy as np

from clusterdeck.engine.arrays import Array, Codes, Mask, Vector
from clusterdeck.engine.contract.measures import RuleMeasures
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.parallel import blocks, spread

_NO, _YES, _OPEN = range(3)
_BLOCK = 2**16
# In logarithms: far more than rounding can move a bound.
_MARGIN = 0.02


def beating_chance(rules: RuleMeasures, level: float) -> Mask:
    """The same as `rules["p_adjusted"] <= level`, for a level under one half."""
    if "p_adjusted" in rules.extra:
        return rules["p_adjusted"] <= level
    counts, lengths = rules.counts, int(rules.length.max(initial=0)) + 1
    tried = rules.tried if np.ndim(rules.tried) else np.full(lengths, rules.tried, float)
    both, left, right, length = (
        np.ascontiguousarray(each, np.int32)
        for each in (counts.both, counts.left, counts.right, rules.length)
    )
    logs, log_levels = _log_factorials(counts.rows), math.log(level) - np.log(tried)
    given = both, left, right, length, counts.rows, logs, log_levels
    found = np.empty(len(counts), np.int8)
    spread(lambda task: _settle(*given, *task, found), blocks(len(found), _BLOCK))
    sure, close = found == _YES, np.flatnonzero(found == _OPEN)
    sure[close] = rules.take(close)["p_adjusted"] <= level
    return np.asarray(sure)


@lru_cache(maxsize=2)
def _log_factorials(largest: int) -> Vector:
    return np.cumsum(np.log(np.maximum(np.arange(largest + 1), 1)))


@kernel()
def _settle(
    both: Codes,
    left: Codes,
    right: Codes,
    length: Codes,
    rows: int,
    logs: Vector,
    log_levels: Vector,
    first: int,
    stop: int,
    found: Array,
) -> None:
    """The tail lies between its first term and the geometric series that starts like it."""
    for rule in range(first, stop):
        a = np.int64(both[rule])
        b, c = left[rule] - a, right[rule] - a
        d = rows - a - b - c
        # With no more meetings than expected, the tail is at least one half.
        if a * d <= b * c:
            found[rule] = _NO
            continue
        term = logs[a + b] + logs[c + d] + logs[a + c] + logs[b + d] - logs[rows]
        excess = term - logs[a] - logs[b] - logs[c] - logs[d] - log_levels[length[rule]]
        if excess > _MARGIN:
            found[rule] = _NO
        elif math.exp(excess + _MARGIN) < 1 - (b * c) / ((a + 1) * (d + 1)):
            found[rule] = _YES
        else:
            found[rule] = _OPEN

"""Telling a split from a crash, by that day's returns and the ones before it."""

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Indices, Matrix, Vector

# New shares for one old. Falls of 20% and 25% are far more often news than splits of 5:4 or 4:3.
_FORWARD = np.array([1.5, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 25, 30, 40, 50, 100, 1000])
_FACTORS = np.concatenate([1 / _FORWARD[:0:-1], _FORWARD])
_SMALLEST_JUMP = 0.3
# A median of fewer series is no market.
_FEWEST_FOR_A_MARKET = 5
_MEMORY, _FEWEST_REMEMBERED, _ASSUMED_DEVIATION = 60, 10, 0.02
_DEVIATION_PER_MEDIAN = 1.4826
# In deviations: how far a jump must stand out, and how far from the ratio it may land.
_SUDDEN, _NEAR = 5, 4
# Bounds for the latter, as a logarithm and as a share of the jump.
_LEAST_SLACK, _MOST_SLACK, _MOST_SHARE = 0.08, 0.12, 0.12


def splits_in(returns: Matrix) -> tuple[Indices, Indices, Vector]:
    """Among logarithmic returns: each split's series and time, and the new shares for one old."""
    jumping = ((returns > _SMALLEST_JUMP) | (returns < -_SMALLEST_JUMP)).any(axis=0)
    if not jumping.any():
        return np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0)
    # Only the times of jumps matter, and those that are remembered then.
    jumps = np.append(0, jumping.cumsum())
    times = np.flatnonzero(jumps.take(np.arange(1, len(jumps)) + _MEMORY, mode="clip") > jumps[:-1])
    returns = returns[:, times]
    frame = pd.DataFrame(returns)
    market = frame.median().where(frame.count() >= _FEWEST_FOR_A_MARKET, 0).to_numpy()
    own = returns - market
    which, when = np.nonzero((np.abs(own) > _SMALLEST_JUMP) & (np.abs(returns) > _SMALLEST_JUMP))
    jumpy, column = np.unique(which, return_inverse=True)
    recent = pd.DataFrame(np.abs(own[jumpy]).T).rolling(_MEMORY, _FEWEST_REMEMBERED)
    usual = recent.median().shift().to_numpy()[when, column] * _DEVIATION_PER_MEDIAN
    deviation = np.nan_to_num(usual, nan=_ASSUMED_DEVIATION)
    fall, sizes = -own[which, when], np.log(_FACTORS)
    nearest = np.searchsorted((sizes[1:] + sizes[:-1]) / 2, fall)
    slack = np.clip(_NEAR * deviation, _LEAST_SLACK, _MOST_SLACK)
    near = np.abs(fall - sizes[nearest]) < np.minimum(slack, _MOST_SHARE * np.abs(sizes[nearest]))
    is_split = near & (np.abs(fall) > _SUDDEN * deviation)
    return which[is_split], times[when[is_split]], _FACTORS[nearest[is_split]]

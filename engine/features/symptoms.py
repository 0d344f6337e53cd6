"""Signs of trouble in columns of numbers. Well-separated clusters must show none of them."""

from itertools import combinations

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Codes, Matrix, Vector

# Fewer rows have no shape to speak of.
_FEWEST_ROWS = 20
_FEWEST_VALUES = 11
_ALIKE = 0.98


def is_skewed(values: Vector) -> bool:
    """Both by its moments and by its deciles: outliers, or one small cluster, fool the first."""
    if len(values) < _FEWEST_ROWS or len(np.unique(values)) < _FEWEST_VALUES:
        return False
    least, low, middle, high, most = np.quantile(values, (0.005, 0.1, 0.5, 0.9, 0.995))
    gaps = (values.clip(least, most) - middle) / (most - least)
    gaps -= gaps.mean()
    skew = np.mean(gaps * gaps * gaps) / gaps.std() ** 3
    lean = (high + low - 2 * middle) / (high - low) * np.sign(skew)
    # An empty stretch just above the bulk is the way to a cluster, not a tail.
    side = np.sort(values * np.sign(skew))[len(values) // 2 : int(0.9 * len(values))]
    return bool(abs(skew) > 1.5 and lean > 0.3 and np.diff(side).max() < 0.6 * np.ptp(side))


def far_outliers(sample: Vector, values: Vector) -> int:
    """How many values lie twice the range of the middle 95% outside it."""
    if len(sample) < _FEWEST_ROWS:
        return 0
    low = np.quantile(sample, 0.025, method="higher")
    high = np.quantile(sample, 0.975, method="lower")
    reach = 2 * (high - low)
    return int(((values < low - reach) | (values > high + reach)).sum()) if reach else 0


def dominant(variances: Vector) -> int | None:
    """The column with much of all the variance, and three times the spread of a typical one."""
    varying = np.sort(variances[variances > 0])
    if len(varying) < 2 or not np.isfinite(varying.sum()):
        return None
    large = varying[-1] > max(0.4 * varying.sum(), 8.9 * varying[(len(varying) - 2) // 2])
    return int(variances.argmax()) if large else None


def near_duplicates(columns: Matrix) -> list[tuple[int, int]]:
    """Pairs (kept, repeat). Ranks must agree too, or two far clusters would pass for a line."""
    if columns.shape[1] < _FEWEST_ROWS:
        return []
    alike = np.triu(np.abs(np.corrcoef(columns)) >= _ALIKE, 1)
    repeats: dict[int, int] = {}
    suspects = np.flatnonzero(alike.any(axis=0) | alike.any(axis=1))
    if len(suspects):
        ranks = pd.DataFrame(columns[suspects].T).rank().to_numpy()
        alike[np.ix_(suspects, suspects)] &= np.abs(np.corrcoef(ranks.T)) >= _ALIKE
    for kept, repeat in np.argwhere(alike).tolist():
        if kept not in repeats:
            repeats.setdefault(repeat, kept)
    return [(kept, repeat) for repeat, kept in repeats.items()]


def same_groups(columns: list[Codes]) -> list[tuple[int, int]]:
    """Pairs (kept, repeat) of categories that are one another under other names."""
    # Numbered by first appearance, equal groupings have equal codes.
    plain = [pd.factorize(codes)[0] for codes in columns]
    repeats: dict[int, int] = {}
    for (kept, first), (repeat, second) in combinations(enumerate(plain), 2):
        if len(first) >= _FEWEST_ROWS and first.any() and np.array_equal(first, second):
            repeats.setdefault(repeat, kept)
    return [(kept, repeat) for repeat, kept in repeats.items()]

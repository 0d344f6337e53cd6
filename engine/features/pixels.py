"""Recognising rows that are small square images, such as handwritten digits."""

import math
from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Array, Matrix
from clusterdeck.engine.features.prepared import Dataset
from clusterdeck.engine.running.jobs import Job, stage

_LEAST_SIDE = 8
_LOOKED_AT = 300
_LEAST_LIKENESS = 0.25


@dataclass(frozen=True, slots=True)
class Pixels:
    # Line by line. None at all where rows are not images.
    columns: tuple[str, ...] = ()
    low: float = 0
    high: float = 1

    def image(self, data: Dataset, row: int) -> Array:
        """The row as a square of levels from 0 to 255."""
        shares = (_values(data, self.columns, slice(row, row + 1)) - self.low) / (
            self.high - self.low
        )
        levels: Array = np.rint(255 * np.nan_to_num(shares).clip(0, 1)).astype(np.uint8)
        return levels.reshape(math.isqrt(len(self.columns)), -1)


@stage
def pixels_of(job: Job, data: Dataset) -> Pixels:
    """A square number of columns in one range, each like its neighbours beside and below it."""
    unnamed = [c for c in data.columns if c.role not in ("id", "label")]
    names = tuple(c.name for c in unnamed if data.cells(c.name).numbers is not None)
    side = math.isqrt(len(names))
    if side < _LEAST_SIDE or side**2 != len(names):
        return Pixels()
    values = _values(data, names, slice(None, None, 1 + len(data) // _LOOKED_AT))
    if not np.isfinite(values).all() or not (reach := np.ptp(values)):
        return Pixels()
    if np.mean(np.ptp(values, axis=0) >= reach / 2) < 0.5:
        return Pixels()
    gaps = (values - values.mean(axis=0)) / reach
    beside, far, below = (
        np.sum(gaps[:, lag:] * gaps[:, :-lag]) / np.sum(gaps**2) for lag in (1, side // 2, side)
    )
    # Along a curve or a spectrum likeness only fades; in an image it returns a line further on.
    if min(beside, below - max(far, 0) / 2) < _LEAST_LIKENESS or below <= far:
        return Pixels()
    return Pixels(names, float(values.min()), float(values.max()))


def _values(data: Dataset, names: tuple[str, ...], rows: slice) -> Matrix:
    columns = (data.cells(name).numbers for name in names)
    return np.array([each[rows] for each in columns if each is not None], float).T

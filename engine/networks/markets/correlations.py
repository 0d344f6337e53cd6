"""Weighted correlations, each over the times that both series have."""

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Matrix, Vector
from clusterdeck.engine.kinds.series import without_jumps
from clusterdeck.engine.running.blas import one_blas_thread

# Over fewer common times, chance alone gives correlations that would outrank the real ones.
_FEWEST_COMMON = 20
# Rounding errors must not decide between equal correlations.
_DECIMALS = 12
_NO_VARIANCE = 1e-10


def tamed(changes: Matrix) -> tuple[Matrix, list[str]]:
    frame, notices = without_jumps(pd.DataFrame(changes.T, copy=False))
    return frame.to_numpy().T, notices


def correlations(changes: Matrix, weights: Vector) -> Matrix:
    """NaN for a pair with too few common times, or of which one stands still in them."""
    known = np.isfinite(changes)
    # Where all series have the same times, one stands for all.
    present = (known[:1] if (known == known[0]).all() else known).astype(float)
    values, counts = np.where(known, changes, 0), present.sum(axis=1, keepdims=True)
    values /= _largest(values).clip(np.finfo(float).tiny)[:, None]
    np.subtract(values, values.sum(axis=1, keepdims=True) / counts.clip(1), values, where=known)
    values[_largest(values) < _NO_VARIANCE] = 0
    weighted = values * weights
    with one_blas_thread(), np.errstate(invalid="ignore", divide="ignore"):
        # Row i, column j: the mean and variance of i over the times that it shares with j.
        mass = present * weights @ present.T
        mean = weighted @ present.T / mass
        products = weighted @ values.T / mass
        squares = np.multiply(weighted, values, out=weighted) @ present.T / mass
        variance = squares - mean**2
        variance[variance <= _NO_VARIANCE * squares] = np.nan
        found = (products - mean * mean.T) / np.sqrt(variance * variance.T)
        common = present @ present.T
    found = np.where(common < min(_FEWEST_COMMON, np.median(counts) / 2), np.nan, found)
    return np.asarray(((found + found.T) / 2).round(_DECIMALS).clip(-1, 1))


def _largest(values: Matrix) -> Vector:
    return np.asarray(np.maximum(values.max(axis=1), -values.min(axis=1)))


def window_weights(length: int) -> Vector:
    """Those of Pozzi, Di Matteo and Aste (2013), who average exponentially weighted half windows.

    Within a half, the weight falls by a factor e from the newest time to the oldest.
    """
    half = (length + 1) // 2
    return np.convolve(np.exp(np.arange(half) / half), np.ones(length - half + 1))


def shrunk(found: Matrix) -> Matrix:
    """Halfway towards the mean correlation. The order of the pairs stays."""
    others = found[np.triu(np.isfinite(found), 1)]
    return (found + float(others.sum()) / max(len(others), 1)) / 2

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
    frame, notices = without_jumps(pd.DataFrame(changes.T))
    return frame.to_numpy().T, notices


def correlations(changes: Matrix, weights: Vector) -> Matrix:
    """NaN for a pair with too few common times, or of which one stands still in them."""
    known = np.isfinite(changes)
    values, counts = np.where(known, changes, 0), known.sum(axis=1, keepdims=True)
    values /= np.abs(values).max(axis=1, keepdims=True).clip(np.finfo(float).tiny)
    values -= known * (values.sum(axis=1, keepdims=True) / counts.clip(1))
    values[np.abs(values).max(axis=1) < _NO_VARIANCE] = 0
    present, weighted = known.astype(float), values * weights
    with one_blas_thread(), np.errstate(invalid="ignore", divide="ignore"):
        # Row i, column j: the mean and variance of i over the times that it shares with j.
        mass = present * weights @ present.T
        mean = weighted @ present.T / mass
        squares = weighted * values @ present.T / mass
        variance = squares - mean**2
        variance[variance <= _NO_VARIANCE * squares] = np.nan
        found = (weighted @ values.T / mass - mean * mean.T) / np.sqrt(variance * variance.T)
        found[present @ present.T < min(_FEWEST_COMMON, np.median(counts) / 2)] = np.nan
    return np.asarray(((found + found.T) / 2).round(_DECIMALS).clip(-1, 1))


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

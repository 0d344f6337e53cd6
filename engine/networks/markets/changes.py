"""How each series moves from one time to the next, with its splits taken out."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Matrix
from clusterdeck.engine.contract.inputs import Series
from clusterdeck.engine.networks.markets.splits import splits_in
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.running.cache import content_key
from clusterdeck.engine.running.jobs import Job, stage

READINGS = {
    "prices": "Prices: correlate their returns",
    "returns": "Returns already, 0.01 for 1%",
    "levels": "Levels: correlate their differences",
    "values": "Values to correlate as they are",
}
SPLIT_COLUMNS = ["node", "time", "new_per_old", "return_as_given", "return_used"]
# The usual step of noise is 1.13 deviations, and that of a walk 2 / √times.
_NOISY, _SHORT_WALK = 0.85, 5


@dataclass(frozen=True, slots=True, eq=False)
class Changes:
    key: str
    # Shaped as the series, with NaN where unknown. Returns are logarithmic.
    values: Matrix
    tames_jumps: bool
    splits: pd.DataFrame
    notices: tuple[str, ...]


@stage
def likely_reading(job: Job, series: Series) -> str:
    values = series.values
    low, high = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
    signed, least = np.zeros(len(values), bool), low
    if (low <= 0).any():
        signed = (values < 0).sum(axis=1) > 0.01 * np.isfinite(values).sum(axis=1)
        least = values.min(axis=1, where=values > 0, initial=np.inf)
    priced = (~signed & (high > least)).mean() >= 0.9
    shares = values / np.maximum(-low, high)[:, None]
    mean, std = (np.nanmean, np.nanstd) if np.isnan(values).any() else (np.mean, np.std)
    steps = mean(np.abs(_steps(shares)[:, 1:]), axis=1)
    roughness = (pd.Series(steps) / std(shares, axis=1, ddof=1)).median()
    if roughness < max(_NOISY, _SHORT_WALK / values.shape[1] ** 0.5 if priced else 0):
        return "prices" if priced else "levels"
    small = np.nanmedian(np.abs(values), axis=1).max() < 0.15 and low.min() >= -1
    return "returns" if signed.mean() > 0.5 and small else "values"


def _steps(values: Matrix) -> Matrix:
    """From each series' last known value."""
    known = pd.DataFrame(values.T).ffill().to_numpy().T if np.isnan(values).any() else values
    steps = np.empty(values.shape)
    steps[:, 0] = np.nan
    np.subtract(values[:, 1:], known[:, :-1], out=steps[:, 1:])
    return steps


@stage
def changes(job: Job, series: Series, reading: str, tames_jumps: bool) -> Changes:
    """A change depends on nothing that comes after it."""
    job.report("Taking returns")
    values = series.values
    notices = [f"Read as {READINGS[reading].lower()}. Set values_are if they are something else."]
    if reading in ("prices", "returns"):
        values = values + (reading == "returns")
        if void := int(np.count_nonzero(values <= 0)):
            values[values <= 0] = np.nan
            notices.append(f"Taken as missing, as nothing is left: {counted(void, 'value')}.")
        np.log(values, out=values)
    if reading in ("prices", "levels"):
        values = _steps(values)
    which, when, factors = np.zeros((3, 0), int)
    if tames_jumps and reading in ("prices", "returns"):
        which, when, factors = splits_in(values)
    given = values[which, when]
    if len(factors):
        values[which, when] += np.log(factors)
    cells = factors.astype(float), np.expm1(given), np.expm1(values[which, when])
    columns = series.names[which], series.times.array[when], *cells
    splits = pd.DataFrame(dict(zip(SPLIT_COLUMNS, columns, strict=True)))
    if len(splits):
        notices.append(
            f"Adjusted for {counted(len(splits), 'likely split')} in {len(set(which)):,} series, "
            "which the table splits lists. Set jumps to keep if the prices are adjusted already."
        )
    key = content_key(series, reading, tames_jumps)
    return Changes(key, values, tames_jumps, splits, tuple(notices))

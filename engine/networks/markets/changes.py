"""How each series moves from one time to the next, with its splits taken out."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Matrix
from clusterdeck.engine.contract.inputs import Series
from clusterdeck.engine.networks.markets.splits import split_factors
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
    values = pd.DataFrame(series.values.T)
    positive = values.where(values > 0)
    signed = (values < 0).sum() > 0.01 * values.count()
    priced = (~signed & (positive.max() > positive.min())).mean() >= 0.9
    shares = values / values.abs().max()
    roughness = ((shares - shares.ffill().shift()).abs().mean() / shares.std()).median()
    if roughness < max(_NOISY, _SHORT_WALK / len(values) ** 0.5 if priced else 0):
        return "prices" if priced else "levels"
    small = values.abs().median().max() < 0.15 and values.min().min() >= -1
    return "returns" if signed.mean() > 0.5 and small else "values"


@stage
def changes(job: Job, series: Series, reading: str, tames_jumps: bool) -> Changes:
    """A change depends on nothing that comes after it."""
    job.report("Taking returns")
    values = series.values
    notices = [f"Read as {READINGS[reading].lower()}. Set values_are if they are something else."]
    if reading in ("prices", "returns"):
        grown = values + (reading == "returns")
        if void := int((grown <= 0).sum()):
            notices.append(f"Taken as missing, as nothing is left: {counted(void, 'value')}.")
        values = np.log(np.where(grown > 0, grown, np.nan))
    if reading in ("prices", "levels"):
        values = values - pd.DataFrame(values.T).ffill().shift().to_numpy().T
    factors = np.ones_like(values)
    if tames_jumps and reading in ("prices", "returns"):
        factors = split_factors(values)
    which, when = np.nonzero(factors != 1)
    adjusted = values + np.log(factors)
    cells = factors[which, when], np.expm1(values[which, when]), np.expm1(adjusted[which, when])
    columns = series.names[which], series.times.array[when], *cells
    splits = pd.DataFrame(dict(zip(SPLIT_COLUMNS, columns, strict=True)))
    if len(splits):
        notices.append(
            f"Adjusted for {counted(len(splits), 'likely split')} in {len(set(which)):,} series, "
            "which the table splits lists. Set jumps to keep if the prices are adjusted already."
        )
    key = content_key(series, reading, tames_jumps)
    return Changes(key, adjusted, tames_jumps, splits, tuple(notices))

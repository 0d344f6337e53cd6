"""Portfolios chosen from one window of returns, and judged on the period after it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Indices, Matrix
from clusterdeck.engine.contract.inputs import Series
from clusterdeck.engine.networks.markets import correlations
from clusterdeck.engine.networks.markets.changes import Changes
from clusterdeck.engine.networks.markets.hybrid import hybrid_ranks, linked
from clusterdeck.engine.running.jobs import Job, stage

PORTFOLIOS = ("peripheral", "central", "random", "market")
MEASURES = ("return", "risk", "ratio")
COLUMNS = ["bought", "sold", "portfolio", *MEASURES, "members", "cumulative"]
_COMPARED = (
    ("peripheral", "central"),
    ("peripheral", "random"),
    ("peripheral", "market"),
    ("central", "random"),
)
_DRAWS = 200
# The share of a window that a series must cover to be chosen from it.
_COVERED = 0.8
_LEVEL = 0.95


@dataclass(frozen=True, slots=True)
class Plan:
    filter: str
    size: int
    window: int
    hold: int
    seed: int
    # The last time of each window: portfolios are bought at its prices.
    days: range


@stage
def windows(job: Job, series: Series, changes: Changes, plan: Plan) -> pd.DataFrame:
    """A row for each period and portfolio. A period with too few series to choose from has none."""
    rows = []
    for done, day in enumerate(plan.days):
        job.report(f"Choosing portfolios in {len(plan.days):,} windows", done / len(plan.days))
        ranked = _ranked(job, changes, plan.filter, plan.window, day)
        if len(ranked) < 2 * plan.size:
            continue
        # A series without a new price keeps its last one.
        later = np.nan_to_num(changes.values[:, day + 1 : day + 1 + plan.hold])
        worth = np.exp(np.pad(later, ((0, 0), (1, 0))).cumsum(axis=1))
        random, market = np.random.default_rng([plan.seed, day]), np.sort(ranked)
        draws = np.array([random.choice(market, plan.size, replace=False) for _ in range(_DRAWS)])
        chosen = ranked[None, ::-1][:, : plan.size], ranked[None, : plan.size], draws, market[None]
        span = series.times.iloc[day], series.times.iloc[day + plan.hold]
        for name, members in zip(PORTFOLIOS, chosen, strict=True):
            listed = series.names[members[0]] if name in PORTFOLIOS[:2] else ()
            rows.append((*span, name, *_held(worth, members), "; ".join(map(str, listed))))
    table = pd.DataFrame(rows, columns=COLUMNS[:-1])
    growth = (1 + table["return"].astype(float)).groupby(table["portfolio"]).cumprod()
    return table.assign(cumulative=growth - 1)


def summary(periods: pd.DataFrame) -> pd.DataFrame:
    """Means over the periods, and of the differences within them, with Student's intervals."""
    from scipy.special import stdtrit

    each = {
        name: rows[list(MEASURES)].reset_index(drop=True)
        for name, rows in periods.groupby("portfolio", sort=False)
    }
    if each:
        each |= {f"{one} - {other}": each[one] - each[other] for one, other in _COMPARED}
    lines = []
    for name, rows in each.items():
        mean, reach = rows.mean(), rows.sem() * stdtrit(len(rows) - 1, (1 + _LEVEL) / 2)
        lines.append([name, len(rows), *np.ravel([mean, mean - reach, mean + reach], "F")])
    measures = [measure + end for measure in MEASURES for end in ("", "_low", "_high")]
    return pd.DataFrame(lines, columns=["portfolio", "periods", *measures])


def _held(worth: Matrix, members: Indices) -> tuple[float, float, float]:
    """Bought in equal parts and left alone. The mean over the portfolios in `members`."""
    value = np.array([worth[each].mean(axis=0) for each in members])
    returns = value[:, 1:] / value[:, :-1] - 1
    risk = returns.std(axis=1, ddof=1)
    ratio = np.divide(returns.mean(axis=1), risk, out=np.zeros(len(risk)), where=risk > 0)
    return value[:, -1].mean() - 1, risk.mean(), ratio.mean()


@stage
def _ranked(job: Job, changes: Changes, name: str, window: int, day: int) -> Indices:
    """The series that can be bought on `day`, from centre to periphery."""
    past = changes.values[:, day + 1 - window : day + 1]
    known = np.isfinite(past)
    moving = np.fmax.reduce(past, axis=1) > np.fmin.reduce(past, axis=1)
    usable = np.flatnonzero(known[:, -1] & (known.mean(axis=1) >= _COVERED) & moving)
    if len(usable) < 2:
        return usable
    past = correlations.tamed(past[usable])[0] if changes.tames_jumps else past[usable]
    found = correlations.correlations(past, correlations.window_weights(window))
    # A job of its own keeps a window's graph out of the cache, and its steps off the progress bar.
    quiet = Job(on_progress=lambda _: job.check())
    x, y = hybrid_ranks(quiet, linked(quiet, correlations.shrunk(found), name))
    return usable[np.argsort(x + y, kind="stable")]

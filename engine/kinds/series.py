"""Time series as a table, of their values or their returns, with a row per series or per time."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Matrix
from clusterdeck.engine.features.filters import filtered
from clusterdeck.engine.features.names import says_label
from clusterdeck.engine.features.prepared import Builders, Dataset
from clusterdeck.engine.kinds.curves import level_events
from clusterdeck.engine.kinds.derived import joined, prepared_view, view_table
from clusterdeck.engine.kinds.form import Form, fields_of, filled
from clusterdeck.engine.kinds.long_form import count_ids
from clusterdeck.engine.kinds.panel import Panel, read_panel, series_columns, with_layout
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading.table import Table
from clusterdeck.engine.reading.threads import each_column
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.recipe import Recipe

NO_RETURNS = Problem("No series of {name} has two prices above 0, so there are no returns.")
HALF_LONG = Problem("A row per measurement needs both series and value. Name the other column too.")

# Fewer series are more likely the measurements of one thing; without a time column, more so.
_FEWEST_SERIES = {True: 3, False: 10}
_MOST_TIMES = 5000
# In robust deviations. Returns have heavy tails, but a split lies far beyond them.
_JUMP = 8
_DEVIATION_PER_QUARTILES = 1 / 1.349
_SCALES = {
    "standard": "its own mean and deviation",
    "robust": "its own median and quartiles",
    "minmax": "its own range",
}


def _infer(table: Table, recipe: Recipe) -> Recipe:
    recipe = with_layout(table, recipe)
    if recipe.steps or recipe.row_per:
        return filled(recipe, row_per="series")
    if recipe.series:
        count = count_ids(fields_of(table)[recipe.series])
    else:
        count = len(series_columns(table, recipe))
    many = count >= _FEWEST_SERIES[bool(recipe.time or recipe.series)]
    return filled(recipe, row_per="series" if many else "time")


def _build(key: str, source: Table, recipe: Recipe) -> Dataset:
    if bool(recipe.series) != bool(recipe.value):
        raise HALF_LONG.error()
    table = filtered(source, recipe)
    panel = read_panel(table, recipe)
    if recipe.view == "returns":
        panel = _returns(panel, table.name)
    build = _row_per_series if recipe.row_per == "series" else _row_per_time
    data = build(key, source, table, panel, recipe)
    own_rows = recipe.row_per == "series" and len(data) == len(panel.values)
    builders: Builders = {what: partial(data.take, what) for what in data.offers}
    levels = partial(level_events, f"{key}:sequences", table, panel, recipe, own_rows)
    notices = (*table.notices, *panel.notices)
    data = data.offering(
        {**builders, "sequences": levels}, {**data._notices_as, "sequences": notices}
    )
    return replace(data, kind="series")


def _returns(panel: Panel, name: str) -> Panel:
    void = panel.values <= 0
    logs = np.log(np.where(void, np.nan, panel.values) if void.any() else panel.values)
    gaps = np.isnan(logs)
    last = pd.DataFrame(logs.T, copy=False).ffill().to_numpy().T if gaps.any() else logs
    values = logs[:, 1:] - last[:, :-1]
    known = ~np.isnan(values)
    if not known.any():
        raise NO_RETURNS.error(name=name)
    notices = [
        *panel.notices,
        "Each value is a return: the logarithm of a price over the one before.",
    ]
    if count := int(np.count_nonzero(void)):
        notices.append(f"Taken as missing, being 0 or less: {counted(count, 'price')}.")
    if count := int(np.count_nonzero(known & gaps[:, :-1])):
        notices.append(
            f"Measured across a gap, from the last known price: {counted(count, 'return')}."
        )
    time_of = None if panel.time_of is None else np.maximum(panel.time_of - 1, -1)
    times = panel.times.iloc[1:].reset_index(drop=True)
    return replace(panel, values=values, times=times, time_of=time_of, notices=notices)


def _row_per_time(key: str, source: Table, table: Table, panel: Panel, recipe: Recipe) -> Dataset:
    names = panel.series.iloc[:, 0] if panel.series.shape[1] else panel.series.index + 1
    measures, about = (
        pd.DataFrame(panel.values.T, columns=list(map(str, names))),
        panel.times.to_frame(),
    )
    if panel.series_of is None:
        # What a wide table says besides, such as a label, still belongs to its time.
        rows = pd.Series(panel.time_of).drop_duplicates().sort_values()
        others = table.frame.drop(columns=[recipe.time, *measures], errors="ignore")
        about = joined(about, others.iloc[rows.index[rows >= 0]].reset_index(drop=True))
    notice = "Each row is one time. Set row_per to series to compare the series with each other."
    view = view_table(
        key, table, about, {about.columns[0]: "id"}, measures, [*panel.notices, notice]
    )
    return prepared_view(view, source, recipe, panel.time_of)


def _row_per_series(key: str, source: Table, table: Table, panel: Panel, recipe: Recipe) -> Dataset:
    scale, returns = recipe.scale or "standard", recipe.view == "returns"
    series = pd.DataFrame(panel.values.T, copy=False)
    notices = [*panel.notices, "Each row is one series. Set row_per to time to compare the times."]
    if returns:
        series, jumps = without_jumps(series)
        notices += jumps
    centre, spread = _centre_and_spread(series, scale)
    values, gaps = _gaps_filled((series - centre) / spread, smooth=not returns)
    values, times, blocks = _shortened(values, panel.times)
    about = panel.series
    if scale != "none":
        about = joined(about, centre.rename("centre"), spread.rename("spread"))
        notices.append(
            f"Each series is scaled by {_SCALES[scale]}, so shapes are compared and not levels: a "
            "value × spread + centre is in its own units. Set scale to none to compare levels."
        )
    marks = dict.fromkeys(about.columns, "ignored") | series_marks(panel.series)
    measures = pd.DataFrame(values, columns=times.astype(str), copy=False)
    view = view_table(key, table, about, marks, measures, [*notices, *gaps, *blocks])
    # In a wide table, `columns` has chosen the series.
    columns = recipe.columns if set(recipe.columns or ()) <= set(view.frame.columns) else None
    data = prepared_view(
        view, source, replace(recipe, scale="none", columns=columns), panel.series_of
    )
    return replace(data, recipe=replace(data.recipe, scale=scale, columns=recipe.columns))


def series_marks(about: pd.DataFrame) -> dict[str, str]:
    """The roles of what a table says of its series. The first column names them."""
    return {
        name: "label" if says_label(name) else "ignored" if at else "id"
        for at, name in enumerate(about.columns)
    }


def without_jumps(returns: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """One unadjusted split would outweigh years of a stock's ordinary moves."""
    values = returns.to_numpy()
    # A pegged rate stands still on most days, which says nothing about the size of its moves.
    moves = np.where(values.T == 0, np.nan, values.T)
    each_column(np.ndarray.sort, list(moves), len(values))
    last = np.count_nonzero(~np.isnan(moves), axis=1) - 1
    quartiles = (moves[np.arange(len(moves)), (last * n + 2) // 4] for n in range(5))
    least, low, middle, high, most = quartiles
    reach = np.where(high > low, _JUMP * _DEVIATION_PER_QUARTILES * (high - low), np.inf)
    if not ((least < middle - reach) | (most > middle + reach)).any():
        return returns, []
    far = ((values < middle - reach) | (values > middle + reach)) & (values != 0)
    notice = (
        f"Pulled in to {_JUMP} robust deviations, as a split or a slip would outweigh all else: "
        f"{counted(int(far.sum()), 'return')} of {far.any(axis=0).sum():,} series."
    )
    pulled = np.where(far, values.clip(middle - reach, middle + reach), values)
    return pd.DataFrame(pulled, copy=False), [notice]


def _centre_and_spread(series: pd.DataFrame, scale: str) -> tuple[pd.Series, pd.Series]:
    width = series.max() - series.min()
    if scale == "none":
        return pd.Series(0.0, series.columns), pd.Series(1.0, series.columns)
    if scale == "minmax":
        centre, spread = series.min(), width
    elif scale == "robust":
        spread = series.quantile(0.75) - series.quantile(0.25)
        centre, spread = series.median(), spread.where(spread > 0, series.std())
    else:
        centre, spread = series.mean(), series.std()
    return centre, spread.where((width > 0) & (spread > 0), 1)


def _gaps_filled(series: pd.DataFrame, *, smooth: bool) -> tuple[Matrix, list[str]]:
    """With a row for each series. A level runs on through a gap; a return does not."""
    notices, gaps = [], int(np.count_nonzero(np.isnan(series.to_numpy())))
    if not gaps:
        return series.to_numpy().T, []
    if smooth:
        series = series.interpolate(limit_area="inside")
    if outside := int(series.isna().to_numpy().sum()):
        short = int(series.isna().any().sum())
        filled_in = counted(outside, "missing value")
        notices.append(f"Filled with the mean of their series: {filled_in} in {short:,} series.")
    if gaps > outside:
        notices.append(f"Filled from their neighbours in time: {counted(gaps - outside, 'gap')}.")
    values = series.to_numpy()
    return np.where(np.isnan(values), series.mean().fillna(0).to_numpy(), values).T, notices


def _shortened(values: Matrix, times: pd.Series) -> tuple[Matrix, pd.Series, list[str]]:
    if (step := -(-len(times) // _MOST_TIMES)) == 1:
        return values, times, []
    starts = np.arange(0, len(times), step)
    means = np.add.reduceat(values, starts, axis=1) / np.diff(starts, append=len(times))
    return means, times.iloc[starts], [f"Each column is the mean of {step:,} times in a row."]


SERIES = Form("series", ("time", "series", "value", "steps", "row_per"), _build, _infer)

"""A table's series as they were given, with a row for each, for methods that correlate them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from clusterdeck.engine.contract.inputs import Features, Series
from clusterdeck.engine.features.filters import filtered
from clusterdeck.engine.features.prepared import Dataset
from clusterdeck.engine.kinds.checks import check_settings
from clusterdeck.engine.kinds.derived import prepared_view, view_table
from clusterdeck.engine.kinds.form import fields_of
from clusterdeck.engine.kinds.panel import read_panel, series_columns
from clusterdeck.engine.kinds.resolve import resolved
from clusterdeck.engine.kinds.roles import could_name, repeats
from clusterdeck.engine.kinds.series import HALF_LONG, series_marks
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading.table import Table
from clusterdeck.engine.reading.wording import listed
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.running.cache import content_key

SOME_ROWS = Problem(
    "Series are compared in the whole file, so only_rows does not apply. Go back to all rows, "
    "or choose some with where."
)
TOO_FEW_SERIES = Problem(
    "Correlations need two series that vary over three times or more, and {name} has {count}. "
    "Use a column for each series and a row for each time, or set series, value and time."
)


def compared_series(source: Table, recipe: Recipe) -> Dataset:
    if recipe.only_rows:
        raise SOME_ROWS.error()
    recipe = _with_layout(source, recipe)
    table, key = filtered(source, recipe), content_key(source, recipe, "compared")
    panel = read_panel(table, recipe)
    counts = np.isfinite(panel.values).sum(axis=1)
    varied = np.fmax.reduce(panel.values, axis=1) > np.fmin.reduce(panel.values, axis=1)
    usable = varied & (counts >= 3)
    if usable.sum() < 2:
        raise TOO_FEW_SERIES.error(name=table.name, count=usable.sum())
    about = panel.series
    names = about.iloc[:, 0] if about.shape[1] else pd.Series(np.arange(len(about)))
    notices = list(panel.notices)
    if not usable.all():
        idle = listed(map(str, names[~usable]))
        notices.append(f"Left out, as they never change or have under three values: {idle}.")
    about, measures = about[usable].reset_index(drop=True), pd.DataFrame({"values": counts[usable]})
    view = view_table(key, table, about, series_marks(about), measures, notices)
    place = np.append(np.where(usable, np.cumsum(usable) - 1, -1), -1)
    rows = None if panel.series_of is None else place[panel.series_of]
    data = prepared_view(view, source, Recipe(kind="series", where=recipe.where), rows)
    kept = np.flatnonzero(usable)[data.frame.index]
    if len(kept) < 2:
        raise TOO_FEW_SERIES.error(name=table.name, count=len(kept))
    series = Series(key, panel.values[kept], names.iloc[kept].to_numpy(), panel.times)
    features = replace(Features.of(key, counts[kept, None].astype(float)), series=series)
    data = replace(data, kind="series", unit="series", recipe=recipe, notices=view.notices)
    return data.offering({"features": lambda: features})


def _with_layout(table: Table, recipe: Recipe) -> Recipe:
    form, recipe = resolved(table, replace(recipe, kind="series", row_per="series"))
    recipe = check_settings(table, form, recipe)
    if bool(recipe.series) != bool(recipe.value):
        raise HALF_LONG.error()
    if recipe.series or recipe.steps or len(numbers := series_columns(table, recipe)) != 1:
        return recipe
    # One number beside repeated names is a row per measurement, even without a time.
    fields = fields_of(table, (*recipe.ignore, numbers[0].name, recipe.time or ""))
    name = next((name for name, it in fields.items() if could_name(it) and repeats(it)), None)
    return replace(recipe, series=name, value=name and numbers[0].name)

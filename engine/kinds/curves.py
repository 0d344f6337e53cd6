"""A panel of series as curves on one clock, whose levels can be mined like events."""

from contextlib import suppress
from functools import partial

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Vector
from clusterdeck.engine.contract.inputs import Sequences
from clusterdeck.engine.contract.traits import Trait, Traits
from clusterdeck.engine.contract.underlying import Curves
from clusterdeck.engine.features.binning import binned
from clusterdeck.engine.kinds.clock import measured
from clusterdeck.engine.kinds.form import fields_of
from clusterdeck.engine.kinds.panel import Panel
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.reading.dates import MICROSECONDS
from clusterdeck.engine.reading.table import Table
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.recipe.reshaping import Binning


def level_events(key: str, table: Table, panel: Panel, recipe: Recipe, own_rows: bool) -> Sequences:
    """With the default levels. `own_rows` says that each series is a row of the data set."""
    about = (
        panel.series if panel.series.shape[1] else pd.DataFrame({"series": panel.series.index + 1})
    )
    builders = {str(name): partial(_trait, str(name), cells) for name, cells in about.items()}
    traits = Traits(
        builders, str(about.columns[0]), rows=np.arange(len(about)) if own_rows else None
    )
    times, dated, time_name = _clock(table, panel, recipe)
    names = tuple(map(str, about.iloc[:, 0]))
    layout = "long" if recipe.series else "across" if recipe.steps else "wide"
    return binned(
        key, Curves(panel.values, names, traits, times, dated, time_name, layout), Binning()
    )


def _trait(name: str, cells: pd.Series) -> Trait:
    codes, levels = pd.factorize(cells)
    return Trait(name, codes.astype(np.int32), tuple(map(str, levels)))


def _clock(table: Table, panel: Panel, recipe: Recipe) -> tuple[Vector, bool, str]:
    """Times that can only be put in order, such as "Q1 2020", are counted instead."""
    fields, count = fields_of(table), panel.values.shape[1]
    if (
        recipe.time
        and panel.time_of is not None
        and fields[recipe.time].type in ("date", "numeric")
    ):
        with suppress(InputError):
            clock, dated = measured(fields, recipe)
            times = np.full(count + 1, np.nan)
            times[panel.time_of] = clock / MICROSECONDS if dated else clock
            if np.isfinite(times[:-1]).all() and (np.diff(times[:-1]) > 0).all():
                return times[:-1], dated, recipe.time
    return np.arange(1.0, count + 1), False, "Step"

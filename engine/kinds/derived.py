"""A view's own table, such as a row per customer, prepared like any other."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, cast

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Indices
from clusterdeck.engine.contract.inputs import Features, Sequences
from clusterdeck.engine.features.filters import places
from clusterdeck.engine.features.journeys import with_journeys
from clusterdeck.engine.features.names import squeezed
from clusterdeck.engine.features.prepared import Builders, Dataset, Input
from clusterdeck.engine.features.rows import from_rows
from clusterdeck.engine.kinds.facts import with_lists
from clusterdeck.engine.reading import limits
from clusterdeck.engine.reading.fields import number_fields
from clusterdeck.engine.reading.frames import read_frame
from clusterdeck.engine.reading.table import LazyFrame, Table, unique_names
from clusterdeck.engine.reading.threads import each_run
from clusterdeck.engine.reading.wording import listed
from clusterdeck.engine.recipe import Recipe

# Columns that lean further to the right than this are logged, unless the user chooses.
_SKEWED = 1


def view_table(
    key: str,
    source: Table,
    about: pd.DataFrame,
    marks: Mapping[str, str],
    measures: pd.DataFrame,
    notices: Iterable[str],
) -> Table:
    """The first column of `about`, then the `measures`, then the rest of `about`.

    `marks` gives columns of `about` their roles, before those that the source had for them.
    A measure is a feature whatever it is called, be it an item named "class" or "Show ID".
    """
    width = measures.shape[1]
    limits.check_shape(len(about), about.shape[1] + width)
    names = unique_names([*measures.columns, *about.columns])
    marks = {**dict(source.marked), **marks}
    marked = {
        new: marks[old] for new, old in zip(names[width:], about, strict=True) if old in marks
    }
    about, measures = (
        about.set_axis(names[width:], axis=1),
        measures.set_axis(names[:width], axis=1),
    )
    described = read_frame(about, source.name, key).fields if about.shape[1] else ()
    lines = measures.to_numpy().T
    numbers = each_run(
        lambda run: number_fields([names[at] for at in run], [lines[at] for at in run]),
        range(width),
        len(about),
    )
    return Table(
        key,
        source.name,
        LazyFrame.of(pd.concat([about.iloc[:, :1], measures, about.iloc[:, 1:]], axis="columns")),
        (*described[:1], *numbers, *described[1:]),
        notices=(*source.notices, *notices),
        guesses=source.guesses,
        marked=tuple((marked | dict.fromkeys(names[:width], "feature")).items()),
    )


def prepared_view(
    view: Table, source: Table, recipe: Recipe, rows: Indices | None, lists: Builders | None = None
) -> Dataset:
    """`rows` gives the view's row, or -1, for each line of the source that passes the filters.

    `lists` are the baskets or cases behind the view's rows.
    """
    # The user may also leave out a column of the source, to keep it from getting a role.
    left = {field.name for field in source.fields} - {field.name for field in view.fields}
    ignore = tuple(name for name in recipe.ignore if name not in left)
    data = from_rows(view.key, view, replace(recipe, kind="table", ignore=ignore), source)
    ignore = (*data.recipe.ignore, *(name for name in recipe.ignore if name in left))
    data = replace(data, recipe=replace(data.recipe, kind=recipe.kind, ignore=ignore))
    data = with_lists(data, data.source_rows, lists) if lists else data
    return data if rows is None else _traced(data, source, rows)


def using_rows(data: Dataset, source: Table, rows: Indices) -> Dataset:
    """For data whose frame is the filtered source, of which only `rows` count."""
    used = np.full(data.shown.rows, -1)
    used[rows] = rows
    return _traced(data, source, used)


def _traced(data: Dataset, source: Table, rows: Indices) -> Dataset:
    if data.recipe.where:
        rows = np.append(rows, -1)[places(source, data.recipe)]
    return data.traced(source.shown, rows)


def with_edit_distance(data: Dataset) -> Dataset:
    """For data with a row for each case. Whoever chooses columns wants those compared."""

    def compared(build: Callable[[], Input]) -> Input:
        found = build()
        if not isinstance(found, Features):
            return found
        return with_journeys(found, cast("Sequences", data.take("sequences")))

    return data.changing(compared) if data.recipe.columns is None else data


def with_skew_logged(
    recipe: Recipe, measures: pd.DataFrame, possible: set[str]
) -> tuple[Recipe, list[str]]:
    """Without it, a few large customers or long cases would be all that any method sees.

    A measure in `possible` was logged by an earlier default, and may since have gone.
    """
    if recipe.log is None:
        skewed = measures.columns[(measures.skew() > _SKEWED) & (measures.nunique() > 2)]
        ranked = set(map(squeezed, recipe.quantile))
        log = tuple(name for name in skewed if squeezed(name) not in ranked)
    else:
        log = tuple(name for name in recipe.log if name in measures or name not in possible)
    notice = f"Compared by their logarithm: {listed(log)}. Set log to choose others."
    return replace(recipe, log=log), [notice] * bool(log)


def joined(*parts: "pd.DataFrame | pd.Series[Any]") -> pd.DataFrame:
    """Side by side. Of two columns with one name, the later is numbered."""
    frame = pd.concat(parts, axis="columns")
    return frame.set_axis(unique_names(frame.columns), axis="columns")

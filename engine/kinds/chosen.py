"""`only_rows` on a view, whose rows a condition on the file's columns would otherwise renumber."""

from dataclasses import replace

import numpy as np

from clusterdeck.engine.arrays import Indices
from clusterdeck.engine.features import filters
from clusterdeck.engine.features.prepared import Dataset
from clusterdeck.engine.kinds.form import Form
from clusterdeck.engine.kinds.resolve import resolved
from clusterdeck.engine.reading.table import Table
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.recipe.preparing import Preparing
from clusterdeck.engine.recipe.setting import declared
from clusterdeck.engine.running.cache import content_key


def build_chosen(form: Form, table: Table, recipe: Recipe) -> Dataset:
    """The form's data, where `only_rows` counts the rows that it has without any condition."""
    key = content_key(table, recipe.values)
    if not (recipe.only_rows and _renumbers(table, recipe)):
        return form.build(key, table, recipe)
    whole = _unprepared(form, table, recipe, ())
    part = _unprepared(form, table, recipe, filters.conditions_on(table, recipe))
    named = filters.among_chosen(np.ones(len(whole), bool), recipe)[0]
    chosen = np.append(named, False)[_places(part, whole, table)]
    if not chosen.any():
        raise filters.NO_ROWS_LEFT.error(cause="only_rows")
    data = form.build(key, table, recipe.changed(only_rows=chosen))
    return replace(data, recipe=replace(data.recipe, only_rows=recipe.only_rows))


def row_numbers(table: Table, data: Dataset) -> Indices:
    """The number by which `only_rows` names each row of data that was made from `table`."""
    if _renumbers(table, data.recipe):
        return _places(
            data, _unprepared(resolved(table, data.recipe)[0], table, data.recipe, ()), table
        )
    before = data.cells(data.columns[0].name).whole
    return before[1] if before else np.arange(len(data))


def _renumbers(table: Table, recipe: Recipe) -> bool:
    is_view = recipe.view or recipe.kind == "series"
    return bool(is_view and filters.conditions_on(table, recipe))


def _unprepared(form: Form, table: Table, recipe: Recipe, where: tuple[str, ...]) -> Dataset:
    """With every row that the view has under these conditions."""
    plain = recipe.changed(**dict.fromkeys(declared(Preparing)), fitted="")
    if recipe.kind == "series":
        # In a wide table, these choose the series.
        own = {name: getattr(recipe, name) or () for name in ("columns", "ignore")}
        plain = plain.changed(
            **{name: [c for c in its if c in table.frame] or None for name, its in own.items()}
        )
    plain = replace(plain, where=where)
    return form.build(content_key(table, plain.values), table, plain)


def _places(part: Dataset, whole: Dataset, table: Table) -> Indices:
    """For each row of `part`, its row in `whole` or -1."""
    if list(whole.source_frame) != [name for name in table.frame if name not in whole.from_index]:
        # A wide table's series are its columns, so they go by name and not by their lines.
        at = {name: row for row, name in enumerate(whole.frame.iloc[:, 0])}
        return np.array([at.get(name, -1) for name in part.frame.iloc[:, 0]])
    places, lines = np.full(len(part), -1), (part.source_rows >= 0) & (whole.source_rows >= 0)
    places[part.source_rows[lines]] = whole.source_rows[lines]
    return places

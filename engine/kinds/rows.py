"""Forms that keep the table's own rows: a plain table, pixels, and rows as baskets."""

from dataclasses import replace
from functools import partial

import numpy as np

from clusterdeck.engine.contract.method import Takes
from clusterdeck.engine.features.items import are_ticks, ticks_of
from clusterdeck.engine.features.names import says_id, says_label
from clusterdeck.engine.features.prepared import Builders, Dataset
from clusterdeck.engine.features.rows import from_rows
from clusterdeck.engine.kinds.form import Fields, Form, fields_of, filled
from clusterdeck.engine.kinds.role_names import says
from clusterdeck.engine.kinds.roles import repeats
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading.fields import Field
from clusterdeck.engine.reading.numbers import is_whole
from clusterdeck.engine.reading.table import Table
from clusterdeck.engine.recipe import Recipe

NOT_AN_IMAGE = Problem("{name} is not an image. Load a PNG or JPEG file, or set kind to table.")

_FEWEST_TICK_COLUMNS = 3
_WAYS_OUT: dict[Takes, str] = {
    "features": "Set view to ticks for a column per item, or kind to table.",
    "sequences": "Set kind to events and name the case, event and time columns; or, if each row "
    "lists events in order, set kind to sequences; or, for numbers over time, to series.",
}


def only_names_rows(field: Field) -> bool:
    """An id, a name or a date, which says which row this is and nothing about it."""
    if says_id(field.name) or says("basket", field.name) or field.type == "date":
        return True
    # Distinct whole numbers may as well be incomes, unless they count the rows.
    if (numbers := field.numbers) is not None:
        spans_rows = numbers[-1] == numbers[0] + len(numbers) - 1
        return bool(spans_rows and (numbers[1:] == numbers[:-1] + 1).all())
    return not repeats(field)


def is_one_hot(fields: Fields) -> bool:
    """Columns of ticks, most of them unticked, and nothing else but the rows' names."""
    shares = []
    for field in fields.values():
        if (ticks := ticks_of(field)) is not None and not says_label(field.name):
            shares.append(ticks.mean())
        elif not only_names_rows(field):
            return False
    return len(shares) >= _FEWEST_TICK_COLUMNS and bool(0 < np.mean(shares) < 1 / 2)


def is_tick_pair(fields: Fields) -> bool:
    """Two columns of ticks, which are two items and not a basket beside its item."""
    if len(fields) != 2 or any(says_id(n) or says("basket", n) or says("item", n) for n in fields):
        return False
    return all(ticks_of(field) is not None for field in fields.values())


def _infer_baskets(table: Table, recipe: Recipe) -> Recipe:
    fields = [
        field
        for field in fields_of(table, (*recipe.ignore, *recipe.labels, *recipe.ids)).values()
        if recipe.columns is None or field.name in recipe.columns
    ]
    fields = [
        field for field in fields if ticks_of(field) is not None or not only_names_rows(field)
    ]
    ticks = bool(fields) and (are_ticks(fields, asked=True) or _are_quantities(fields))
    return filled(recipe, items_from="ticks" if ticks else "values")


def _are_quantities(fields: list[Field]) -> bool:
    """Till lines pivoted to a column per item: counts that are mostly 0, and then no item."""
    columns = [field.numbers for field in fields if field.numbers is not None]
    if len(columns) < max(len(fields), _FEWEST_TICK_COLUMNS) or not all(map(is_whole, columns)):
        return False
    return bool(np.mean([np.mean(np.nan_to_num(column) == 0) for column in columns]) > 1 / 2)


def _as_baskets(key: str, table: Table, recipe: Recipe) -> Dataset:
    """The rows are still the user's, so they can be clustered as those of any table."""
    baskets = from_rows(key, table, recipe)
    rows = from_rows(f"{key}:table", table, replace(recipe, kind="table"))
    if (
        "features" not in rows.offers
        or "baskets" not in baskets.offers
        or len(rows) != len(baskets)
    ):
        return baskets
    summary = "Read as a basket in each row. Set kind to table if the rows are something else."
    data = replace(rows, key=key, kind="baskets", recipe=replace(rows.recipe, kind="baskets"))
    data = replace(data, notices=(summary, *baskets.notices), item_columns=baskets.item_columns)
    builders: Builders = {
        "baskets": partial(baskets.take, "baskets"),
        "features": partial(rows.take, "features"),
    }
    return data.offering(builders, {"features": rows.notices})


def _as_pixels(key: str, table: Table, recipe: Recipe) -> Dataset:
    if table.image is None:
        raise NOT_AN_IMAGE.error(name=table.name)
    return from_rows(key, table, recipe)


TABLE = Form("row", ("items_from",), from_rows, ways_out=_WAYS_OUT)
IMAGE = Form("pixel", (), _as_pixels)
ROW_BASKETS = Form("basket", TABLE.settings, _as_baskets, _infer_baskets, ways_out=_WAYS_OUT)

"""A basket or a sequence in each row: a line of a list file, or a list inside a cell."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from clusterdeck.engine.contract.inputs import Baskets, Sequences
from clusterdeck.engine.contract.method import Takes
from clusterdeck.engine.features.columns import Column, Role
from clusterdeck.engine.features.filters import filtered
from clusterdeck.engine.features.items import case_baskets
from clusterdeck.engine.features.prepared import Dataset, Input, assemble
from clusterdeck.engine.kinds.cell_lists import BRACKETS, list_columns, listed_items, separator_of
from clusterdeck.engine.kinds.elements import elements, packed
from clusterdeck.engine.kinds.form import Form, columns_in_roles, fields_of, filled
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading.groups import baskets_of, owners
from clusterdeck.engine.reading.levels import TEXT, Levels
from clusterdeck.engine.reading.table import Table
from clusterdeck.engine.reading.wording import counted, listed
from clusterdeck.engine.recipe import Recipe

NO_ITEMS = Problem("{name} has no items in it. Check that the export finished.")

BASKET_WAYS: dict[Takes, str] = {
    "features": "Set view to ticks for a row per basket and a column per item.",
    "sequences": "If the items are listed in the order in which they happened, set kind to "
    "sequences.",
}
_SEQUENCE_WAYS: dict[Takes, str] = {
    "features": "Set view to cases for a row per sequence, with a count of each event."
}


def _from_lines(key: str, table: Table, recipe: Recipe) -> Dataset:
    lists = table.lists
    assert lists is not None
    if not lists.names:
        raise NO_ITEMS.error(name=table.name)
    builders: dict[Takes, Callable[[], Input]] = {}
    if isinstance(lists, Baskets):
        builders["baskets"] = partial(replace, lists)
    else:
        if recipe.kind == "sequences":
            builders["sequences"] = partial(_per_step, f"{key}:sequences", lists, recipe)
        builders["baskets"] = partial(case_baskets, f"{key}:baskets", lists)
    role: Role = "item" if isinstance(lists, Baskets) else "event"
    column = Column(table.frame.columns[0], "text", role, 0, "")
    return assemble(key, table, recipe, (column,), [], len(lists), builders)


def _per_step(key: str, sequences: Sequences, recipe: Recipe) -> Sequences:
    if recipe.per_step == "all":
        return sequences
    items = Levels(sequences.items, pa.array(sequences.names, TEXT))
    placed = owners(sequences.element_starts), owners(sequences.case_starts)
    return packed(key, placed, len(sequences), items, recipe, times=sequences.times)


def _infer_cells(role: str, table: Table, recipe: Recipe) -> Recipe:
    if getattr(recipe, role) is None:
        found = list_columns(fields_of(table, recipe.ignore), "list" if role == "item" else "path")
        recipe = filled(recipe, **{role: next(iter(found), None)})
    if (name := getattr(recipe, role)) is None:
        return recipe
    return filled(recipe, item_separator=separator_of(fields_of(table)[name], asked=True))


def _from_cells(role: Role, key: str, table: Table, recipe: Recipe) -> Dataset:
    table = filtered(table, recipe)
    fields, name, count = fields_of(table), getattr(recipe, role), table.rows
    found = listed_items(fields[name], recipe.item_separator)
    holding = np.count_nonzero(np.diff(found.rows[found.items.codes >= 0], prepend=-1))
    if not holding:
        raise NO_ITEMS.error(name=name)
    unit = "basket" if role == "item" else "sequence"
    split = "" if recipe.item_separator == BRACKETS else f", split at {recipe.item_separator!r}"
    notices = [f"Read as a {unit} in each row: the list in {name}{split}.", *found.notices]
    if empty := count - int(holding):
        notices.append(f"Empty, but counted towards support: {counted(empty, unit)}.")
    if others := [other for other in list_columns(fields) if other != name]:
        notices.append(f"Set {role} to use another column of lists: {listed(others)}.")

    def sequences() -> Sequences:
        placed = elements(found.rows, found.places)
        return packed(f"{key}:sequences", placed, count, found.items, recipe)

    builders: dict[Takes, Callable[[], Input]] = {"sequences": sequences} if role == "event" else {}
    builders["baskets"] = partial(baskets_of, f"{key}:baskets", found.rows, count, found.items)
    columns = columns_in_roles(table, recipe, [role])
    return assemble(key, table, recipe, columns, notices, count, builders)


BASKET_LINES = Form("basket", (), _from_lines, ways_out=BASKET_WAYS)
SEQUENCE_LINES = Form("case", ("per_step",), _from_lines, ways_out=_SEQUENCE_WAYS)
BASKET_CELLS = Form(
    "basket",
    ("item", "item_separator"),
    partial(_from_cells, "item"),
    partial(_infer_cells, "item"),
    needed=1,
    ways_out=BASKET_WAYS,
)
SEQUENCE_CELLS = Form(
    "case",
    ("event", "item_separator", "per_step"),
    partial(_from_cells, "event"),
    partial(_infer_cells, "event"),
    needed=1,
    ways_out=_SEQUENCE_WAYS,
)

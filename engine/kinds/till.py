"""Till lines: a row for each item of a basket."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from clusterdeck.engine.arrays import Indices
from clusterdeck.engine.contract.inputs import Baskets, Sequences
from clusterdeck.engine.contract.method import Takes
from clusterdeck.engine.features.columns import Role
from clusterdeck.engine.features.filters import filtered
from clusterdeck.engine.features.prepared import Dataset, Input, assemble
from clusterdeck.engine.features.ranks import run_starts
from clusterdeck.engine.kinds import events
from clusterdeck.engine.kinds.cancellations import cancelled
from clusterdeck.engine.kinds.cell_lists import listed_items
from clusterdeck.engine.kinds.derived import using_rows
from clusterdeck.engine.kinds.facts import group_traits
from clusterdeck.engine.kinds.form import Form, columns_in_roles, fields_of
from clusterdeck.engine.kinds.long_form import NOTHING_USABLE, Groups, grouped, kept_of
from clusterdeck.engine.kinds.roles import MONEY, with_roles
from clusterdeck.engine.reading.groups import baskets_of
from clusterdeck.engine.reading.levels import Levels
from clusterdeck.engine.reading.table import Table
from clusterdeck.engine.reading.wording import skipped
from clusterdeck.engine.recipe import Recipe

_ROLES: tuple[Role, ...] = ("basket", "item", "customer", "time", "quantity", "price", "amount")


def till_baskets(key: str, table: Table, recipe: Recipe) -> tuple[Groups, Baskets, Indices]:
    """With the rows that gave an item."""
    assert recipe.basket
    assert recipe.item
    fields = fields_of(table)
    groups = grouped(fields[recipe.basket], cancelled(fields, recipe))
    found = listed_items(fields[recipe.item], recipe.item_separator)
    basket = found.spread(groups.places(table.rows))
    kept = kept_of((basket >= 0) & (found.items.codes >= 0))
    rows = found.rows[kept]
    filled = np.count_nonzero(run_starts(rows)) if found.is_split and len(rows) else len(rows)
    bare = len(groups.rows) - filled
    notices = [*groups.notices, *skipped(int(bare), "row", f"with no {recipe.item}")]
    if not len(rows):
        raise NOTHING_USABLE.error(reasons=" ".join(notices))
    items = Levels(found.items.codes[kept], found.items.names)
    baskets = baskets_of(f"{key}:baskets", basket[kept], groups.count, items)
    baskets = replace(baskets, traits=group_traits(fields, groups, recipe.basket, recipe))
    return replace(groups, notices=(*notices, *found.notices)), baskets, rows


def till_journeys(key: str, table: Table, recipe: Recipe) -> tuple[Groups, Sequences]:
    """Each customer's purchases in order."""
    fields, as_log = fields_of(table), replace(recipe, case=recipe.customer, event=recipe.item)
    log = events.read_log(table, as_log)
    found = events.log_sequences(f"{key}:sequences", log, fields, as_log)
    traits = group_traits(fields, log.cases, str(recipe.customer), as_log)
    notices = events.summary(as_log), *log.notices, *found.notices
    return log.cases, replace(found, notices=notices, traits=traits)


def _infer(table: Table, recipe: Recipe) -> Recipe:
    recipe = with_roles(table, recipe, ("basket", "item"), ("customer", "time", *MONEY))
    return events.with_bracketed_lists(table, recipe, recipe.item)


def _build(key: str, source: Table, recipe: Recipe) -> Dataset:
    table = filtered(source, recipe)
    groups, baskets, used = till_baskets(key, table, recipe)
    summary = f"Read as till lines: a basket for each {recipe.basket}, of {recipe.item}."

    def journeys() -> Sequences:
        customers, found = till_journeys(key, table, recipe)
        # The data's rows are baskets, and a customer spans several.
        holders = np.full(groups.count, -1)
        np.maximum.at(holders, groups.group, customers.places(table.rows)[groups.rows])
        return replace(found, traits=replace(found.traits, rows=None, holders=holders))

    builders: dict[Takes, Callable[[], Input]] = {"baskets": lambda: baskets}
    if recipe.customer and recipe.time:
        builders["sequences"] = journeys
    columns = columns_in_roles(table, recipe, _ROLES)
    data = assemble(key, table, recipe, columns, [summary, *groups.notices], len(baskets), builders)
    if "sequences" in builders:
        data = data.offering(builders, {"sequences": table.notices})
    return using_rows(data, source, used)


TILL = Form(
    "basket",
    (*_ROLES, "cancellations", "item_separator", "per_step", "top_by"),
    _build,
    _infer,
    needed=2,
    ways_out={
        "features": "Set view to customers for a row per customer, view to ticks for a row per "
        "basket, or kind to table for a row per line.",
        "sequences": "Name the customer and time columns, or set view to journeys.",
    },
)

"""Baskets as a table with a column of 0 and 1 for each item."""

from dataclasses import replace
from functools import partial

from clusterdeck.engine.features.filters import filtered
from clusterdeck.engine.features.fitted import saved_measures
from clusterdeck.engine.features.prepared import Dataset
from clusterdeck.engine.kinds.events import EVENTS, read_log
from clusterdeck.engine.kinds.form import TO_JOURNEYS, Form
from clusterdeck.engine.kinds.tallies import Holders, Members
from clusterdeck.engine.kinds.till import TILL, till_baskets
from clusterdeck.engine.reading.table import Table
from clusterdeck.engine.recipe import Recipe

_MOST_ITEMS = 500


def as_ticks(base: Form) -> Form:
    return replace(base, unit="basket", build=partial(_build, base), ways_out=TO_JOURNEYS)


def _build(base: Form, key: str, source: Table, recipe: Recipe) -> Dataset:
    if base is TILL:
        table = filtered(source, recipe)
        groups, lists, _ = till_baskets(key, table, recipe)
        baskets = Holders.of_groups(table, recipe, groups, Members.of(lists))
    elif base is EVENTS:
        table = filtered(source, recipe)
        baskets = Holders.of_log(table, recipe, read_log(table, recipe))
    else:
        baskets = Holders.of_rows(key, source, recipe, base, "baskets")
    counts, rare = baskets.tally(_MOST_ITEMS, saved_measures(recipe), once=True)
    summary = (
        f"Read as a row for each {recipe.case or recipe.basket or 'basket'}, with a 1 for each "
        "item that it holds. The Jaccard distance suits such a table."
    )
    # Scaled, a rare item would count for far more than a common one.
    recipe = replace(recipe, scale=recipe.scale or "none")
    return baskets.view(key, source, recipe, counts, [summary, *rare])

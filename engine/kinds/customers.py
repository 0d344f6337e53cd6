"""Till lines or orders as a row per customer, with recency, frequency and spend."""

from dataclasses import replace

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Array, Mask, Vector
from clusterdeck.engine.features.filters import filtered
from clusterdeck.engine.features.prepared import Dataset
from clusterdeck.engine.kinds.cancellations import cancelled
from clusterdeck.engine.kinds.clock import measured
from clusterdeck.engine.kinds.derived import joined, prepared_view, view_table, with_skew_logged
from clusterdeck.engine.kinds.form import TO_JOURNEYS, Fields, Form, fields_of, filled, numbers_in
from clusterdeck.engine.kinds.long_form import (
    Groups,
    group_facts,
    group_names,
    grouped,
    ids_of,
    run_starts,
)
from clusterdeck.engine.kinds.roles import MONEY, with_roles
from clusterdeck.engine.reading.dates import DAY
from clusterdeck.engine.reading.table import Table
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.recipe import Recipe

_ROLES = ("customer", "basket", "time", *MONEY)
# A sum that is this small beside its terms is a purchase and its refund, but for rounding.
_ROUNDING = 1e-12


def _infer(table: Table, recipe: Recipe) -> Recipe:
    recipe = filled(recipe, customer=recipe.case)
    recipe = with_roles(table, recipe, (), _ROLES)
    return with_roles(table, recipe, _ROLES[:1], _ROLES[1:])


def _build(key: str, source: Table, recipe: Recipe) -> Dataset:
    assert recipe.customer
    table = filtered(source, recipe)
    fields = fields_of(table)
    why, refund = next(
        iter(cancelled(fields, recipe).items()), ("", np.zeros(len(table.frame), bool))
    )
    owner = fields[recipe.customer]
    codes = ids_of(owner)[0].codes
    buys = np.bincount(codes[~refund] + 1, minlength=codes.max() + 2) > 0
    customers = grouped(owner, {"of customers who only cancelled": ~buys[codes + 1]})
    bought = ~refund[customers.rows]
    purchases = replace(customers, rows=customers.rows[bought], group=customers.group[bought])

    measures, meanings, notices = _measures(fields, recipe, customers, purchases)
    if refunds := np.count_nonzero(~bought):
        netted = " are taken off spend, and" * ("spend" in measures)
        notices.append(f"The {counted(int(refunds), 'row')} {why}{netted} count as no orders.")
    facts = group_facts(table, customers, (getattr(recipe, role) for role in _ROLES))
    names = group_names(table, owner, customers).rename(owner.name)
    frame = joined(measures, names, facts)
    own, name, others = np.split(frame.columns, [measures.shape[1], measures.shape[1] + 1])
    recipe, logged = with_skew_logged(recipe, measures, {"recency", "spend"})
    summary = f"Read as a row for each {owner.name}: {'; '.join(meanings)}."
    marks = {name[0]: "id"} | dict.fromkeys(own, "feature") | dict.fromkeys(others, "ignored")
    notices = [summary, *customers.notices, *notices, *logged]
    view = view_table(key, table, frame[[*name, *own, *others]], marks, notices)
    return prepared_view(view, source, recipe, customers.places(len(table.frame)))


def _measures(
    fields: Fields, recipe: Recipe, customers: Groups, purchases: Groups
) -> tuple[pd.DataFrame, list[str], list[str]]:
    """The columns, what each means, and notices."""
    measures: dict[str, Array] = {}
    meanings, notices = [], []
    order: Array | None = None
    if recipe.time:
        order, dated = measured(fields, recipe)
        since = np.fmax.reduce(order) - purchases.extreme(np.fmax, order)
        measures["recency"] = since // DAY if dated else since
        span = "the whole days" if dated else "the time"
        meanings.append(f"recency is {span} from the last order to the latest {recipe.time}")
        notices += _unknown(np.isnan(order[purchases.rows]), recipe.time, "recency")
    if recipe.basket:
        codes = ids_of(fields[recipe.basket])[0].codes
        order = np.where(codes < 0, np.nan, codes)
    counter = recipe.basket or recipe.time
    if order is None:
        measures["frequency"] = np.bincount(purchases.group)
    else:
        measures["frequency"] = _distinct(purchases, order)
        notices += _unknown(np.isnan(order[purchases.rows]), counter, "frequency")
    meanings.append(f"frequency counts the {f'values of {counter}' if counter else 'rows'}")
    formula, cost = _costs(fields, recipe)
    if cost is None:
        notices.append("There is no spend, since no amount or price column was found. Name one.")
    else:
        unknown = ~np.isfinite(cost[customers.rows])
        measures["spend"] = _sums(customers, np.where(unknown, 0, cost[customers.rows]), purchases)
        meanings.append(f"spend is the sum of {formula}")
        notices += _unknown(unknown, formula, "spend")
    return pd.DataFrame(measures), meanings, notices


def _unknown(gaps: Mask, name: str | None, measure: str) -> list[str]:
    count = int(np.count_nonzero(gaps))
    return [f"Without a {name}, {counted(count, 'row')} cannot count towards {measure}."] * bool(
        count
    )


def _distinct(groups: Groups, values: Array) -> Array:
    """How many different known values each group has."""
    group, values = groups.group, values[groups.rows]
    starts = run_starts(group, values) & ~np.isnan(values)
    codes, distinct = pd.factorize(values[starts])
    width = max(len(distinct), 1)
    return np.bincount(pd.unique(group[starts] * width + codes) // width, minlength=groups.count)


def _costs(fields: Fields, recipe: Recipe) -> tuple[str, Vector | None]:
    quantity, price, amount = (numbers_in(fields, recipe, role) for role in MONEY)
    if amount is not None:
        return str(recipe.amount), amount
    if price is None or quantity is None:
        return str(recipe.price), price
    with np.errstate(over="ignore", invalid="ignore"):
        return f"{recipe.quantity} × {recipe.price}", quantity * price


def _sums(customers: Groups, cost: Vector, purchases: Groups) -> Vector:
    """A cancelled line is taken off, whichever sign the file gives it."""
    bought = np.zeros(customers.rows[-1] + 1, dtype=bool)
    bought[purchases.rows] = True
    cost = np.where(bought[customers.rows], cost, -np.abs(cost))
    sums = np.bincount(customers.group, cost)
    return np.where(np.abs(sums) > _ROUNDING * np.bincount(customers.group, np.abs(cost)), sums, 0)


CUSTOMERS = Form(
    "customer",
    (*_ROLES, "cancellations"),
    _build,
    _infer,
    needed=1,
    ways_out=TO_JOURNEYS,
)

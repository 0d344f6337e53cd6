"""Till lines or orders as a row per customer, with recency, frequency and spend."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Array, Indices, Mask, Vector
from clusterdeck.engine.contract.inputs import Baskets, Sequences
from clusterdeck.engine.features.filters import filtered
from clusterdeck.engine.features.prepared import Builders, Dataset
from clusterdeck.engine.features.ranks import run_starts
from clusterdeck.engine.kinds.cancellations import cancelled
from clusterdeck.engine.kinds.clock import measured
from clusterdeck.engine.kinds.derived import joined, prepared_view, view_table, with_skew_logged
from clusterdeck.engine.kinds.form import TO_JOURNEYS, Fields, Form, fields_of, filled, numbers_in
from clusterdeck.engine.kinds.long_form import (
    Groups,
    group_facts,
    group_names,
    grouped_codes,
    id_codes,
)
from clusterdeck.engine.kinds.roles import MONEY, with_roles
from clusterdeck.engine.kinds.till import till_baskets, till_journeys
from clusterdeck.engine.reading.dates import DAY
from clusterdeck.engine.reading.table import Table
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.recipe import Recipe

_ROLES = ("customer", "basket", "time", *MONEY)
# Amounts of money have no more.
_DECIMALS = 6


@dataclass(frozen=True, slots=True, eq=False)
class _Measure:
    name: str
    values: Array
    meaning: str
    notices: list[str]


def _infer(table: Table, recipe: Recipe) -> Recipe:
    recipe = filled(recipe, customer=recipe.case)
    recipe = with_roles(table, recipe, (), _ROLES)
    return with_roles(table, recipe, _ROLES[:1], (*_ROLES[1:], "item"))


def _build(key: str, source: Table, recipe: Recipe) -> Dataset:
    table = filtered(source, recipe)
    fields, length = fields_of(table), table.rows
    why, refund = next(iter(cancelled(fields, recipe).items()), ("", np.zeros(length, bool)))
    owner = fields[str(recipe.customer)]
    codes, remarks = id_codes(owner)
    buys = np.zeros(codes.max() + 2, dtype=bool)
    buys[codes[~refund]] = True
    gaps = {"of customers who only cancelled": (~buys).take(codes)}
    customers = grouped_codes(owner.name, codes, remarks, gaps)
    places = customers.places(length)

    measures = [
        *_orders(fields, recipe, np.where(refund, -1, places), customers.count),
        *_spend(fields, recipe, places, refund),
    ]
    numbers = pd.DataFrame({each.name: each.values for each in measures})
    summary = f"Read as a row for each {owner.name}: {'; '.join(m.meaning for m in measures)}."
    notices = [summary, *customers.notices, *(notice for m in measures for notice in m.notices)]
    if "spend" not in numbers:
        notices.append("There is no spend, since no amount or price column was found. Name one.")
    if refunds := int(np.count_nonzero(refund & (places >= 0))):
        netted = ", but taken off spend" * ("spend" in numbers)
        notices.append(f"Not counted as orders{netted}: {counted(refunds, 'row')} {why}.")
    recipe, logged = with_skew_logged(recipe, numbers, {"recency", "spend"})

    facts = group_facts(table, customers, (getattr(recipe, role) for role in _ROLES))
    about = joined(group_names(table, owner, customers).rename(owner.name), facts)
    marks = dict.fromkeys(about.columns, "ignored") | {owner.name: "id"}
    view = view_table(key, table, about, marks, numbers, [*notices, *logged])
    return prepared_view(view, source, recipe, places, _purchases(key, table, recipe, places))


def _purchases(key: str, table: Table, recipe: Recipe, customer: Indices) -> Builders:
    """The customers' baskets and journeys, where the lines name an item."""

    def baskets() -> Baskets:
        orders = replace(recipe, basket=recipe.basket or recipe.customer)
        groups, found, _ = till_baskets(key, table, orders)
        about = f"A basket for each {orders.basket} of these customers, of {recipe.item}."
        traits = replace(found.traits, rows=customer[groups.firsts()])
        return replace(found, notices=(about, *groups.notices), traits=traits)

    def journeys() -> Sequences:
        groups, found = till_journeys(key, table, recipe)
        return replace(found, traits=replace(found.traits, rows=customer[groups.firsts()]))

    if not recipe.item:
        return {}
    return {"baskets": baskets, "sequences": journeys} if recipe.time else {"baskets": baskets}


def _orders(fields: Fields, recipe: Recipe, buyer: Indices, count: int) -> Iterator[_Measure]:
    """Recency and frequency. `buyer` is the customer of each line that is a purchase, else -1."""
    times, dated = measured(fields, recipe) if recipe.time else (None, False)
    baskets = id_codes(fields[recipe.basket])[0] if recipe.basket else None
    order_columns = [column for column in (baskets, times) if column is not None]
    # The lines of an order tend to stand together, and its first then speaks for the rest.
    rows = np.flatnonzero((buyer >= 0) & (run_starts(buyer, *order_columns) | (not order_columns)))
    orders = Groups(rows, buyer[rows], count, ())
    if times is not None:
        since = np.fmax.reduce(times) - orders.extreme(np.fmax, times)
        span = "the whole days" if dated else "the time"
        meaning = f"recency is {span} from the last order to the latest {recipe.time}"
        notices = _unknown(np.isnan(times) & (buyer >= 0), recipe.time, "recency")
        yield _Measure("recency", since // DAY if dated else since, meaning, notices)
    if baskets is not None:
        counter, order, gaps = recipe.basket, baskets[rows], baskets < 0
    elif times is not None:
        counter, order, gaps = recipe.time, pd.factorize(times[rows])[0], np.isnan(times)
    else:
        yield _Measure("frequency", np.bincount(orders.group), "frequency counts the rows", [])
        return
    pairs = pd.unique((order.astype(np.int64) * count + orders.group)[order >= 0])
    meaning = f"frequency counts the different values of {counter}"
    notices = _unknown(gaps & (buyer >= 0), counter, "frequency")
    yield _Measure("frequency", np.bincount(pairs % count, minlength=count), meaning, notices)


def _spend(fields: Fields, recipe: Recipe, customer: Indices, refund: Mask) -> Iterator[_Measure]:
    quantity, price, amount = (numbers_in(fields, recipe, role) for role in MONEY)
    if amount is None and price is None:
        return
    if amount is None and quantity is not None:
        with np.errstate(over="ignore", invalid="ignore"):
            formula, cost = f"{recipe.quantity} × {recipe.price}", quantity * price
    else:
        formula, cost = (
            recipe.amount or str(recipe.price),
            (price if amount is None else amount).copy(),
        )
    unknown = ~np.isfinite(cost)
    cost[unknown] = 0
    # A cancelled line is taken off, whichever sign the file gives it.
    cost[refund] = -np.abs(cost[refund])
    sums = _sums(customer + 1, cost)[1:]
    notices = _unknown(unknown & (customer >= 0), formula, "spend")
    yield _Measure("spend", sums, f"spend is the sum of {formula}", notices)


@np.errstate(over="ignore", invalid="ignore")
def _sums(group: Indices, amounts: Vector) -> Vector:
    """4310 and not 4310.000000000001, where the two differ by no more than adding floats can."""
    sums, sizes = np.bincount(group, amounts), np.bincount(group, np.abs(amounts))
    error = (np.bincount(group) + 3) * sizes * 2.0**-53
    rounded = sums.round(_DECIMALS) + 0.0
    return np.where(np.abs(rounded - sums) < error, rounded, sums)


def _unknown(gaps: Mask, name: str | None, measure: str) -> list[str]:
    count = int(np.count_nonzero(gaps))
    rows = counted(count, "row")
    return [f"Without a {name}, {rows} cannot count towards {measure}."] * bool(count)


CUSTOMERS = Form(
    "customer",
    (*_ROLES, "item", "cancellations", "per_step", "top_by"),
    _build,
    _infer,
    needed=1,
    ways_out=TO_JOURNEYS,
)

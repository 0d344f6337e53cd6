"""An event log: a row for each event of a case. Till lines are one too, of purchases."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from clusterdeck.engine.arrays import Indices, Vector
from clusterdeck.engine.contract.inputs import Baskets, Sequences
from clusterdeck.engine.contract.traits import Traits
from clusterdeck.engine.features.columns import Role
from clusterdeck.engine.features.filters import filtered
from clusterdeck.engine.features.prepared import Builders, Dataset, assemble
from clusterdeck.engine.kinds.cancellations import cancelled
from clusterdeck.engine.kinds.cell_lists import BRACKETS, listed_items, separator_of
from clusterdeck.engine.kinds.clock import DAY_OR_MONTH, measured, times_of
from clusterdeck.engine.kinds.derived import using_rows
from clusterdeck.engine.kinds.elements import elements, packed
from clusterdeck.engine.kinds.facts import group_traits
from clusterdeck.engine.kinds.form import Fields, Form, columns_in_roles, fields_of, numbers_in
from clusterdeck.engine.kinds.long_form import Groups, grouped, grouped_codes, kept_of
from clusterdeck.engine.kinds.role_names import named_like, says
from clusterdeck.engine.kinds.roles import MONEY, with_roles
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.reading.dates import MICROSECONDS, Instants
from clusterdeck.engine.reading.groups import baskets_of
from clusterdeck.engine.reading.levels import Levels
from clusterdeck.engine.reading.table import Table
from clusterdeck.engine.recipe import Recipe

_ROLES: tuple[Role, ...] = ("case", "event", "time", "basket", "quantity", "price", "amount")


@dataclass(frozen=True, slots=True, eq=False)
class Log:
    """Event `i` stands in row `rows[i]` of the table, and belongs to `case[i]`."""

    cases: Groups
    rows: Indices
    case: Indices
    events: Levels
    # One for each row of the table.
    times: Instants
    notices: tuple[str, ...]


def read_log(table: Table, recipe: Recipe) -> Log:
    assert recipe.event
    fields, length = fields_of(table), table.rows
    found = listed_items(fields[recipe.event], recipe.item_separator)
    remarks = list(found.notices)
    if recipe.time is None:
        times = Instants(np.arange(length, dtype=float))
        remarks.append("There is no time column, so events are in the order of the rows.")
    else:
        times, partner = times_of(fields, recipe.time, recipe.date_order)
        remarks += [f"The time of an event is {recipe.time} with {partner}."] * bool(partner)
    named = found.items.codes >= 0
    empty = np.ones(length, dtype=bool)
    empty[found.rows[kept_of(named)]] = False
    gaps = {f"with no {recipe.event}": empty}
    gaps[f"with no readable {recipe.time}"] = np.isnan(times.values)
    gaps = cancelled(fields, recipe) | gaps
    if recipe.case:
        cases = grouped(fields[recipe.case], gaps)
    else:
        cases = grouped_codes("case", np.zeros(length, np.int64), [], gaps)
    case = found.spread(cases.places(length))
    kept = kept_of(named & (case >= 0))
    events = Levels(found.items.codes[kept], found.items.names)
    return Log(cases, found.rows[kept], case[kept], events, times, (*cases.notices, *remarks))


def log_sequences(key: str, log: Log, fields: Fields, recipe: Recipe) -> Sequences:
    placed = elements(log.case, log.times.values[log.rows])
    swapped = log.times.swapped
    if swapped is not None and (placed[0] != elements(log.case, swapped[log.rows])[0]).any():
        raise DAY_OR_MONTH.error(example=log.times.example, name=recipe.time)
    ranks = numbers_in(fields, recipe, "top_by") if recipe.per_step == "top" else None
    ranks = None if ranks is None else ranks[log.rows]
    clock, dated, notices = _clock(fields, recipe)
    times = None
    if clock is not None:
        times = np.empty(len(placed[1]))
        times[placed[0]] = clock[log.rows]
        times = times if np.isfinite(times).all() else None
    found = packed(key, placed, log.cases.count, log.events, recipe, ranks, times)
    return replace(
        found,
        dated=dated and times is not None,
        notices=(*found.notices, *notices),
        traits=_traits(fields, log, recipe),
    )


def _traits(fields: Fields, log: Log, recipe: Recipe) -> Traits:
    return group_traits(fields, log.cases, recipe.case, recipe) if recipe.case else Traits()


def _clock(fields: Fields, recipe: Recipe) -> tuple[Vector | None, bool, tuple[str, ...]]:
    """Times to subtract for each row, whether they are dates in seconds, and why there are none."""
    if recipe.time is None or fields[recipe.time].type not in ("date", "numeric"):
        return None, False, ()
    try:
        clock, dated = measured(fields, recipe)
    except InputError as error:
        # The order of events is the same either way, or the log would have been refused.
        return None, False, (f"The times between events are unknown. {error}",)
    return clock / MICROSECONDS if dated else clock, dated, ()


def summary(recipe: Recipe) -> str:
    order = f", ordered by {recipe.time}" if recipe.time else ""
    if recipe.case is None:
        return f"Read as one stream of {recipe.event}{order}. Set case if it holds several."
    return f"Read as an event log: a case for each {recipe.case}, of {recipe.event}{order}."


def with_bracketed_lists(table: Table, recipe: Recipe, name: str | None) -> Recipe:
    """A comma in a product's name separates nothing, so only brackets count unasked."""
    if name and recipe.item_separator is None and separator_of(fields_of(table)[name]) == BRACKETS:
        return replace(recipe, item_separator=BRACKETS)
    return recipe


def _infer(roles: tuple[str, ...], table: Table, recipe: Recipe) -> Recipe:
    recipe = with_roles(table, recipe, roles)
    # Only purchases can be cancelled: a withdrawal in a bank's log is an event like any other.
    orders = set(named_like("basket", fields_of(table))) - {recipe.time}
    if recipe.event and (
        says("item", recipe.event) or (orders and not says("event", recipe.event))
    ):
        recipe = with_roles(table, recipe, ("event", "time"), ("basket", *MONEY))
    return with_bracketed_lists(table, recipe, recipe.event)


def _build(key: str, source: Table, recipe: Recipe) -> Dataset:
    table = filtered(source, recipe)
    fields = fields_of(table)
    log = read_log(table, recipe)
    if recipe.per_step == "top":
        numbers_in(fields, recipe, "top_by")

    def baskets() -> Baskets:
        found = baskets_of(f"{key}:baskets", log.case, log.cases.count, log.events)
        return replace(found, traits=_traits(fields, log, recipe))

    builders: Builders = {
        "sequences": partial(log_sequences, f"{key}:sequences", log, fields, recipe),
        "baskets": baskets,
    }
    columns, notices = columns_in_roles(table, recipe, _ROLES), [summary(recipe), *log.notices]
    data = assemble(key, table, recipe, columns, notices, log.cases.count, builders)
    return using_rows(data, source, log.rows)


EVENTS = Form(
    "case",
    (*_ROLES, "per_step", "top_by", "cancellations", "item_separator"),
    _build,
    partial(_infer, ("case", "event", "time")),
    needed=2,
    ways_out={
        "features": "Set view to cases for a row per case, or kind to table for a row per event."
    },
)
STREAM = Form(
    "case",
    ("event", *(name for name in EVENTS.settings if name != "event")),
    _build,
    partial(_infer, ("event", "time")),
    needed=1,
    ways_out={"features": "Set kind to table for a row per event."},
)

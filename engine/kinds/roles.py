"""Whether a table is really till lines or an event log, and which column plays which part."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from clusterdeck.engine.features.names import named_like, says_amount, says_counter, says_id
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading.fields import Field
from clusterdeck.engine.reading.numbers import is_whole
from clusterdeck.engine.reading.table import Table
from clusterdeck.engine.reading.wording import listed
from clusterdeck.engine.recipe import Recipe

ROLE_NEEDED = Problem("Cannot tell which column holds the {role}. Set {role} to one of {names}.")
SAME_COLUMN = Problem("{name} cannot be both the {first} and the {second}. Choose another column.")

ROLES = {"table": (), "baskets": ("basket", "item"), "events": ("case", "event", "time")}


def with_roles(table: Table, recipe: Recipe) -> Recipe:
    """The recipe with its kind and that kind's roles filled in, and the other roles cleared."""
    fields = {f.name: f for f in table.fields if f.name not in recipe.ignore}
    kind = "events" if recipe.kind == "sequences" else recipe.kind or _kind(fields, recipe)
    roles = {role: getattr(recipe, role) for role in ROLES[kind]}
    for role in roles:
        if roles[role] is None:
            free = {name: field for name, field in fields.items() if name not in roles.values()}
            if role == "time" and roles["case"] in fields:
                free = _without_case_facts(free, fields[roles["case"]])
            roles[role] = _by_name(role, free) or _by_cells(role, free, len(fields))
    # Without a pair of such columns, each row is a basket.
    if kind == "baskets" and recipe.basket is None and recipe.item is None:
        pair = all(roles.values()) and _repeats(fields[roles["basket"]])
        roles = roles if pair else {}
    holder: dict[str, str] = {}
    for role, name in roles.items():
        if name is None and role != "time":
            raise ROLE_NEEDED.error(role=role, names=listed(field.name for field in table.fields))
        if name is not None and holder.setdefault(name, role) != role:
            raise SAME_COLUMN.error(name=name, first=holder[name], second=role)
    cleared: dict[str, Any] = dict.fromkeys(role for each in ROLES.values() for role in each)
    return replace(recipe, kind=kind, **(cleared | roles))


def _kind(fields: dict[str, Field], recipe: Recipe) -> str:
    if recipe.case or recipe.event or recipe.time:
        return "events"
    if recipe.basket or recipe.item:
        return "baskets"
    if recipe.columns is not None or recipe.log:
        return "table"

    def groups_rows(role: str) -> bool:
        name = _by_name(role, fields)
        return name is not None and _repeats(fields[name])

    item = [name for name in named_like("item", fields) if not _measures(fields[name])]
    timed = _by_name("time", fields) or _by_cells("time", fields, len(fields))
    if named_like("event", fields) and (timed or len(fields) == 2) and groups_rows("case"):
        event = fields[named_like("event", fields)[0]]
        # A number column called "event" beside measurements is an outcome, as in survival data.
        if event.type != "numeric" or len(fields) <= 3:
            return "events"
    if item and groups_rows("basket"):
        return "baskets"
    return "events" if item and timed and groups_rows("case") else "table"


def _repeats(field: Field) -> bool:
    levels = field.levels or field.as_written()
    return len(levels.names) < int((levels.codes >= 0).sum())


def _measures(field: Field) -> bool:
    return field.type == "numeric" and says_amount(field.name)


def _clocks(fields: dict[str, Field]) -> list[str]:
    """The columns that could put events in order, the likeliest first."""
    named = [name for name in named_like("time", fields) if not _measures(fields[name])]
    dates = [name for name, field in fields.items() if field.type == "date"]
    readable = [name for name in named if fields[name].type in ("date", "numeric")]
    telling = [name for name in readable if not says_counter(name)]
    return list(dict.fromkeys([*telling, *dates, *readable, *named]))


def _without_case_facts(fields: dict[str, Field], case: Field) -> dict[str, Field]:
    """A date that never changes within a case, as of signing up, gives way to one that does."""
    clocks = _clocks(fields)
    if len(clocks) < 2:
        return fields
    cases = case.as_written().codes.astype(np.int64) << 32
    count = len(pd.unique(cases))
    still = [n for n in clocks if len(pd.unique(cases + fields[n].as_written().codes)) == count]
    return fields if still == clocks else {n: f for n, f in fields.items() if n not in still}


def _by_name(role: str, fields: dict[str, Field]) -> str | None:
    names = named_like(role, fields)
    if role == "time":
        return next(iter(_clocks(fields)), None)
    # A customer's purchases are events too, and an order can be a case.
    spare = {"event": "item", "item": "event", "case": "basket", "basket": "case"}[role]
    if role != "basket" or len(fields) <= 3:
        names = names or named_like(spare, fields)
    return next((name for name in names if _could_name(fields[name])), None)


def _could_name(field: Field) -> bool:
    return field.type != "date" and (field.numbers is None or is_whole(field.numbers))


def _by_cells(role: str, free: dict[str, Field], width: int) -> str | None:
    """In a table with no room for anything else, the columns come in their usual order."""
    if role == "time":
        only = list(free.values()) if len(free) == 1 else []
        return next(
            (field.name for field in only if field.type == "numeric" and not _measures(field)), None
        )
    names = [name for name, field in free.items() if _could_name(field)]
    if role in ("case", "basket"):
        ids = [name for name in names if says_id(name)]
        if role == "basket":
            ids = ids or [name for name in names[:1] if free[name].type == "numeric"]
            return ids[0] if ids and width == 2 else None
        return next(iter(ids or (names if width <= 3 else [])), None)
    words = [name for name in names if free[name].type != "numeric"]
    return (words or names)[0] if len(words) == 1 or (names and width <= 3) else None

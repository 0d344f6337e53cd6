"""Which column plays which part in till lines and event logs."""

import numpy as np

from clusterdeck.engine.arrays import Array
from clusterdeck.engine.features.columns import counts_rows
from clusterdeck.engine.features.names import says_id
from clusterdeck.engine.features.ranks import order_codes, ranks
from clusterdeck.engine.kinds.form import Fields, fields_of
from clusterdeck.engine.kinds.long_form import varies_within
from clusterdeck.engine.kinds.role_names import named_like, says
from clusterdeck.engine.reading.fields import Field
from clusterdeck.engine.reading.levels import Levels
from clusterdeck.engine.reading.table import Table
from clusterdeck.engine.recipe import Recipe

MONEY = ("quantity", "price", "amount")
# A customer's purchases are events too, and an order can be a case.
_STAND_INS = {"event": "item", "item": "event", "case": "basket", "basket": "case"}
# So few columns have no room for anything but a case, an event and a time.
_NARROW = 3
_PROBE = 5000
# A table of customers with a few of them entered twice is still no log.
_LEAST_REPEATS = 0.1


def with_roles(
    table: Table, recipe: Recipe, main: tuple[str, ...], extra: tuple[str, ...] = ()
) -> Recipe:
    """The `main` roles are found by any means, and the `extra` ones only by their names."""
    fields = fields_of(table, recipe.ignore)
    roles = {role: getattr(recipe, role) for role in (*main, *extra)}
    for role in [role for role, name in roles.items() if name is None]:
        free = {name: field for name, field in fields.items() if name not in roles.values()}
        if not free:
            break
        # A price is best beside a quantity, since a total may be that of the whole order.
        if role == "price" and (
            roles["amount"] or (not roles["quantity"] and _by_name("amount", free))
        ):
            continue
        if role == "amount" and roles["price"]:
            continue
        if role == "time" and (owner := roles.get("case") or roles.get("customer")) in fields:
            free = _without_case_facts(free, fields[owner])
        roles[role] = _by_name(role, free)
        if role in main:
            roles[role] = roles[role] or _stand_in(role, free) or _by_cells(role, free, len(fields))
    return recipe.having(**roles)


def long_kind(fields: Fields) -> str | None:
    """Baskets or events, if the names of the columns say so and the rows come in groups."""

    def groups_rows(role: str) -> bool:
        name = _by_name(role, fields) or _stand_in(role, fields)
        return name is not None and repeats(fields[name], _LEAST_REPEATS)

    item = [name for name in named_like("item", fields) if not _measures(fields[name])]
    event = named_like("event", fields)
    if not (item or event):
        return None
    timed = _by_name("time", fields) or _by_cells("time", fields, len(fields))
    # A number column called "event" beside measurements is an outcome, as in survival data.
    happens = event and (fields[event[0]].type != "numeric" or len(fields) <= _NARROW)
    if happens and (timed or len(fields) == 2) and groups_rows("case"):
        return "events"
    # A customer stands in for a basket only where no time sets the purchases apart.
    if item and groups_rows("basket") and (_by_name("basket", fields) or not clocks(fields)):
        return "baskets"
    return "events" if item and timed and groups_rows("case") else None


def repeats(field: Field, share: float = 0) -> bool:
    """Whether more than this share of the filled cells repeat an earlier one."""
    if field.levels is not None:
        return len(field.levels.names) < (1 - share) * (len(field.levels.codes) - field.missing)
    # The first rows usually tell.
    return any(_repeat(field, stop, share) for stop in (_PROBE, None))


def _repeat(field: Field, stop: int | None, share: float) -> bool:
    codes: Array
    if (cells := field.written) is None:
        assert field.numbers is not None
        numbers = field.numbers[:stop]
        # The lines of one group tend to stand together.
        if np.count_nonzero(numbers[1:] == numbers[:-1]) > share * len(numbers):
            return True
        codes = order_codes(numbers)
    else:
        codes = cells.codes[:stop] if isinstance(cells, Levels) else Levels.of(cells[:stop]).codes
    return bool(ranks(codes)[1] < (1 - share) * np.count_nonzero(codes >= 0))


def is_aside(field: Field) -> bool:
    """Free text, a date, an id, a row number or one value throughout: nothing to cluster on."""
    if field.type in ("text", "date") or says_id(field.name):
        return True
    if field.levels is not None:
        return len(field.levels.names) == 1
    assert field.numbers is not None
    return counts_rows(field.numbers) or (not field.missing and len({*field.extent}) == 1)


def could_name(field: Field) -> bool:
    return field.type != "date" and (field.numbers is None or field.is_integral)


def _measures(field: Field) -> bool:
    return field.type == "numeric" and says("measure", field.name)


def clocks(fields: Fields) -> list[str]:
    """The columns that could put events in order, the likeliest first."""
    named = [name for name in named_like("time", fields) if not _measures(fields[name])]
    dates = [name for name, field in fields.items() if field.type == "date"]
    readable = [name for name in named if fields[name].type in ("date", "numeric")]
    telling = [name for name in readable if not says("counter", name)]
    return list(dict.fromkeys([*telling, *dates, *readable, *named]))


def _without_case_facts(fields: Fields, case: Field) -> Fields:
    """A date that never changes within a case, as of signing up, gives way to one that does."""
    names = clocks(fields)
    if len(names) < 2:
        return fields
    cases = case.as_written().codes
    still = [name for name in names if not varies_within(cases, fields[name])]
    return fields if still == names else {n: f for n, f in fields.items() if n not in still}


def _by_name(role: str, fields: Fields) -> str | None:
    if role == "time":
        return next(iter(clocks(fields)), None)
    found = (fields[name] for name in named_like(role, fields))
    if role in MONEY:
        return next((field.name for field in found if field.type == "numeric"), None)
    return next((field.name for field in found if could_name(field)), None)


def _stand_in(role: str, fields: Fields) -> str | None:
    if role not in _STAND_INS or (role == "basket" and len(fields) > _NARROW):
        return None
    return _by_name(_STAND_INS[role], fields)


def _by_cells(role: str, free: Fields, width: int) -> str | None:
    """In a table with no room for anything else, the columns come in their usual order."""
    if role == "time":
        only = list(free.values()) if len(free) == 1 else []
        return next(
            (field.name for field in only if field.type == "numeric" and not _measures(field)), None
        )
    names = [name for name, field in free.items() if could_name(field)]
    if role in ("case", "basket", "customer"):
        ids = [name for name in names if says_id(name)]
        if role == "basket":
            ids = ids or [name for name in names[:1] if free[name].type == "numeric"]
            return ids[0] if ids and width == 2 else None
        return next(iter(ids or (names if width <= _NARROW else [])), None)
    words = [name for name in names if free[name].type != "numeric"]
    words = (role == "event" and named_like("state", words)) or words
    return (words or names)[0] if len(words) == 1 or (names and width <= _NARROW) else None

"""An event log without a case column: one long stream."""

from clusterdeck.engine.features.names import says_id
from clusterdeck.engine.kinds.form import Fields, fields_of
from clusterdeck.engine.kinds.long_form import count_ids
from clusterdeck.engine.kinds.role_names import named_like, says
from clusterdeck.engine.kinds.roles import clocks, is_aside, repeats, with_roles
from clusterdeck.engine.reading.table import Table
from clusterdeck.engine.recipe import Recipe


def looks_like_stream(fields: Fields) -> bool:
    """A time and an event that recurs, with little beside them that could be clustered."""
    times = [name for name in clocks(fields) if fields[name].type in ("date", "numeric")]
    if not times or named_like("case", fields):
        return False
    dated, others = fields[times[0]].type == "date", [n for n in fields if n not in times]
    lone = [n for n in others if len(fields) == 2 and dated and fields[n].type == "category"]
    event = next(iter([*named_like("event", others), *lone]), None)
    if event is None or not repeats(fields[event], 0.1):
        return False
    # In survival data, a time and an event say how long each row lasted, and whether it ended.
    if not dated and count_ids(fields[event]) <= 2 and (len(fields) > 2 or _is_code(fields, event)):
        return False
    measures = [n for n in others if fields[n].type == "numeric" and not is_aside(fields[n])]
    return len(measures) <= 1 and (len(fields) <= 3 or not _is_code(fields, event))


def has_no_cases(table: Table, recipe: Recipe) -> bool:
    fields = fields_of(table, recipe.ignore)
    if recipe.case or named_like("case", fields):
        return False
    alone = with_roles(table, recipe, ("event", "time"))
    if not (recipe.time or clocks(fields)) and len(fields) > 1 + bool(recipe.event):
        return False
    # A number without a name for it is the case, before it is the time.
    named = recipe.time or alone.time in clocks(fields)
    taken = alone if named else recipe
    guessed = with_roles(table, taken, ("case", "event")).case
    if guessed is None:
        return alone.event is not None
    if says("basket", guessed):
        return False
    trails = alone.event in fields and list(fields).index(guessed) > list(fields).index(alone.event)
    is_detail = says("detail", guessed) or (trails and _is_code(fields, guessed))
    return (is_detail and not says_id(guessed)) or not repeats(fields[guessed])


def _is_code(fields: Fields, name: str) -> bool:
    return fields[name].type == "numeric"

"""What the cells leave open: the order of day and month, and numbers that mean something else."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace

import numpy as np

from clusterdeck.engine.arrays import Vector
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.reading.dates import DateSigns, date_signs, instants
from clusterdeck.engine.reading.fields import Field
from clusterdeck.engine.reading.levels import NO_NUMBER, without
from clusterdeck.engine.reading.numbers import is_number
from clusterdeck.engine.reading.retyping import retyped
from clusterdeck.engine.reading.table import Guess, Table
from clusterdeck.engine.reading.wording import counted, listed, quoted

# -1, -200, -9999, 999, 99.9 and the like.
_CODE = re.compile(r"-[19]|-[1-9]00+|-?99+[78]?(?:\.9+)?").fullmatch
_NAMED_AS_DATE = re.compile(
    r"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))(?i:date|datetime|timestamp|datum|fecha)$"
    r"|^(?i:date|datum|fecha)[ _]"
).search
# Excel's days from 1954 to 2064; and year, month and day run together.
_COUNTED_DATES = (20_000, 60_000), (19_000_101, 21_001_231)
_LEAST_CELLS = 3
_LEAST_SHARE = 0.005
_STEPS_APART = 5
_PROBED_ROWS = 50_000
_PROBED_LEVELS = 30


def with_counted_dates(table: Table) -> Table:
    """Under a name such as "order date", Excel's day numbers and 20240131 are dates."""

    def dated(field: Field) -> Field:
        if field.type != "numeric" or field.numbers is None or field.declared or field.strays:
            return field
        if not _NAMED_AS_DATE(field.name):
            return field
        least, most = field.extent
        if any(low <= least and most <= high for low, high in _COUNTED_DATES):
            with suppress(InputError):
                if (found := retyped(field, "date")).missing == field.missing:
                    notices.append(f"{field.name} holds dates, {found.remark}.")
                    return replace(found, declared=False, remark="")
        return field

    notices: list[str] = []
    fields = tuple(map(dated, table.fields))
    return replace(table, fields=fields, notices=(*table.notices, *notices)) if notices else table


def with_date_order(table: Table, given: str | None) -> Table:
    dated = (each for each in table.fields if each.type == "date" and each.numbers is None)
    signs = {each.name: found for each in dated if (found := date_signs(each.text))}
    if not signs:
        return table
    orders = {found.order for found in signs.values() if found.order}
    unsettled = {name: found for name, found in signs.items() if found.is_open}
    # One file has one way to write dates, so a column that leaves no doubt settles the others.
    order = given or (next(iter(orders)) if len(orders) == 1 else None)
    doubt = "" if order else _date_doubt(unsettled)
    notices = [f"{doubt} They are read day first; set date_order to dmy or mdy."] * bool(doubt)
    if given and (against := listed(name for name, s in signs.items() if s.contradicts(given))):
        notices.append(f"The dates of {against} cannot be {given}, so they are read the other way.")

    def settled(field: Field) -> Field:
        if field.name not in unsettled or not order:
            return field
        numbers = instants(without(field.text, NO_NUMBER), field.name, order).values
        return replace(field, numbers=numbers)

    return replace(
        table,
        fields=tuple(map(settled, table.fields)),
        notices=(*table.notices, *notices),
        guesses=(*table.guesses, Guess("date_order", order or "dmy", doubt=doubt)),
    )


def _date_doubt(unsettled: dict[str, DateSigns]) -> str:
    examples = {name: found.either_way for name, found in unsettled.items() if found.either_way}
    if not examples:
        return ""
    example = quoted(next(iter(examples.values())))
    return f"The dates of {listed(examples)}, such as {example}, can have the day or month first."


def with_marked_numbers(table: Table) -> Table:
    """Says why a column of mostly decimals is none of numbers."""
    found = {}
    for field in table.fields:
        if field.levels is not None and not field.declared:
            names = field.levels.names
            probe = names[:: len(names) // _PROBED_LEVELS + 1].to_pylist()
            words = [cell for cell in probe if not is_number(cell)]
            decimals = sum(is_number(cell) and not cell.isdigit() for cell in probe)
            if words and decimals > len(probe) / 2:
                found[field.name] = words[0]
    if not found:
        return table
    name, example = next(iter(found.items()))
    notice = (
        f"Not read as numbers, since too many cells are like {quoted(example)}: "
        f"{listed(found)}. To read such cells as missing, set types to {name}=numeric."
    )
    return replace(table, notices=(*table.notices, notice))


def with_suspected_codes(table: Table, given: tuple[str, ...]) -> Table:
    suspects = defaultdict(list)
    for field in table.fields if table.image is None else ():
        if code := _suspected_code(field):
            suspects[code].append(field.name)
    options, notices = [], []
    for code, names in suspects.items():
        numeric = (f for f in table.fields if f.type == "numeric" and f.numbers is not None)
        counts = {f.name: int(np.count_nonzero(f.numbers == float(code))) for f in numeric}
        # Where other columns have it as an ordinary value, it is offered column by column.
        ordinary = any(_is_ordinary(f, float(code)) for f in table.fields if counts.get(f.name))
        offered = [f"{name}={code}" for name in names] if ordinary else [code]
        cells = counted(sum(counts[name] for name in names), "cell")
        notices.append(
            f"{code} fills {cells} of {listed(names)}, apart from the other values. If it means "
            f"no value, set missing to {listed(offered)}."
        )
        options += offered
    guess = Guess("missing", ", ".join(given) or None, tuple(options))
    return replace(table, notices=(*table.notices, *notices), guesses=(*table.guesses, guess))


def _is_ordinary(field: Field, value: float) -> bool:
    return field.numbers is not None and not _stands_apart(field.numbers, value)


def _suspected_code(field: Field) -> str | None:
    if field.type != "numeric" or field.numbers is None:
        return None
    numbers = field.numbers
    for value in field.extent:
        # Codes up to 99 are whole.
        if (abs(value) > 99 or value % 1 == 0) and _CODE(code := f"{value:.7g}"):
            count = np.count_nonzero(numbers == value)
            frequent = count >= max(_LEAST_CELLS, _LEAST_SHARE * len(numbers))
            if frequent and _stands_apart(numbers, value):
                return code
    return None


def _stands_apart(numbers: Vector, value: float) -> bool:
    rest = numbers[np.isfinite(numbers) & (numbers != value)]
    if not len(rest):
        return False
    low, high = float(rest.min()), float(rest.max())
    if value == -1:
        # It is often just the next step down, as in -1, 0, 1; a code leaves several steps out.
        steps = np.diff(np.unique(rest[:_PROBED_ROWS]))
        return low >= 0 and len(steps) > 1 and low + 1 > _STEPS_APART * float(np.median(steps))
    return value < 0 <= low or max(low - value, value - high) > (high - low) / 2 > 0

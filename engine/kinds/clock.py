"""The time column of a log or a series: as an order of rows, and as lengths of time."""

from contextlib import suppress

import numpy as np
import pyarrow.compute as pc

from clusterdeck.engine.arrays import Vector
from clusterdeck.engine.kinds.form import Fields
from clusterdeck.engine.problems import InputError, Problem
from clusterdeck.engine.reading.dates import DAY, Instants, instants
from clusterdeck.engine.reading.fields import Field
from clusterdeck.engine.reading.levels import NO_NUMBER, Levels, matches, without
from clusterdeck.engine.reading.retyping import retyped
from clusterdeck.engine.reading.wording import quoted
from clusterdeck.engine.recipe import Recipe

NOT_A_TIME = Problem(
    "{name} holds neither dates nor numbers, but values like {example}. Choose another time "
    "column, or write its dates like 2024-01-31 09:30."
)
DAY_OR_MONTH = Problem(
    "Dates like {example} in {name} could have the day or the month first, and the result "
    "depends on it. Set date_order to dmy or mdy."
)

# Whole numbers in this range may be dates without separators, such as 20240131.
_PACKED_DATES = (19_000_101, 21_001_231)


def times_of(fields: Fields, name: str, date_order: str | None) -> tuple[Instants, str]:
    """The times, and the name of a second column if the date and the time of day are apart."""
    times = _own_times(fields[name], date_order)
    others = [field for field in fields.values() if field.type == "date" and field.name != name]
    if fields[name].type == "date":
        own_clock = _is_clock(fields[name])
        # Of "date" and "signup date", the plainer name goes with the time of day.
        others = sorted((f for f in others if _is_clock(f) != own_clock), key=lambda f: len(f.name))
        if others:
            other = _own_times(others[0], date_order)
            days, clock = (other, times) if own_clock else (times, other)
            if not np.nansum(days.values % DAY):
                swapped = None if days.swapped is None else days.swapped + clock.values
                return Instants(days.values + clock.values, swapped, days.example), others[0].name
    return times, ""


def measured(fields: Fields, recipe: Recipe) -> tuple[Vector, bool]:
    """Times to subtract, and whether they are in microseconds or in the column's own units."""
    assert recipe.time
    field = fields[recipe.time]
    if field.type == "numeric":
        assert field.numbers is not None
        numbers = np.where(np.isinf(field.numbers), np.nan, field.numbers)
        low, high = np.fmin.reduce(numbers), np.fmax.reduce(numbers)
        if _PACKED_DATES[0] <= low and high <= _PACKED_DATES[1]:
            with suppress(InputError):
                dates = retyped(field, "date")
                if dates.missing == field.missing:
                    return _own_times(dates, None).values, True
        return numbers, False
    times, _ = times_of(fields, recipe.time, recipe.date_order)
    if times.swapped is not None and not np.array_equal(times.values, times.swapped, True):
        raise DAY_OR_MONTH.error(example=times.example, name=recipe.time)
    return times.values, field.type == "date"


def _is_clock(field: Field) -> bool:
    return field.text is not None and bool(matches(field.text.drop_null()[:9], r"^\s*\d\d?:").any())


def _own_times(field: Field, date_order: str | None) -> Instants:
    if field.numbers is not None and (
        field.written is None or field.strays or field.type == "date"
    ):
        return Instants(field.numbers)
    cells = without(field.text, NO_NUMBER)
    if field.type == "date":
        return instants(cells, field.name, date_order)
    if not matches(cells.drop_null(), r"^\d+$").all():
        if field.numbers is not None:
            return Instants(field.numbers)
        raise NOT_A_TIME.error(name=field.name, example=quoted(cells.drop_null()[0].as_py()))
    # Digits sort as text once padded, which keeps nanoseconds apart where floats would not.
    codes = Levels.of(pc.utf8_lpad(cells, 32, "0")).sorted().codes
    return Instants(np.where(codes < 0, np.nan, codes))

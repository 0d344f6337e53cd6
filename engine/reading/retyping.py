"""A column read as the type that the user or the file declares."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clusterdeck.engine.arrays import Vector
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading.dates import DAY, MICROSECONDS, instants
from clusterdeck.engine.reading.fields import Field, Type, category_field, stray_remark
from clusterdeck.engine.reading.levels import NO_NUMBER, TEXT, Text, without
from clusterdeck.engine.reading.numbers import POINT, Mark, number_names, written_numbers
from clusterdeck.engine.reading.wording import quoted

NOT_OF_TYPE = Problem(
    "No cell of {name} is a {what}; the first is {example}. Give it another type in types."
)

# Excel counts days from 30 December 1899.
_EXCEL_1970 = 25_569
_LAST_EXCEL_DAY = 100_000
_YEARS = range(1500, 2300)
_LAST_SECOND = 1e11


def retyped(field: Field, type: Type, text: Text | None = None, mark: Mark = POINT) -> Field:
    """`text` is the cells as written, where the field has not kept them."""
    if field.type != type:
        text = written(field) if text is None else text
        if type in ("category", "text"):
            field = replace(category_field(field.name, text), type=type)
        elif type == "numeric":
            field = _numeric(field.name, text, mark)
        else:
            field = _dated(field, text)
    return replace(field, declared=True)


def written(field: Field) -> Text:
    if field.written is not None:
        return field.text
    assert field.numbers is not None
    if field.type != "date":
        return number_names(field.numbers)
    moments = pa.array(field.numbers, from_pandas=True).cast(pa.int64(), safe=False)
    midnights = not (field.numbers % DAY > 0).any()
    moments = moments.cast(pa.timestamp("us"))
    return (moments.cast(pa.date32()) if midnights else moments).cast(TEXT)


def _numeric(name: str, text: Text, mark: Mark) -> Field:
    cells = without(text, NO_NUMBER)
    numbers = written_numbers(cells, mark).values
    strays = _strays(name, cells, numbers, "number")
    remark = stray_remark(strays, "number")
    missing = int(np.isnan(numbers).sum())
    return Field(name, "numeric", missing, numbers, text, strays=len(strays), remark=remark)


def _dated(field: Field, text: Text) -> Field:
    name, numbers = field.name, field.numbers
    if numbers is not None and np.isfinite(numbers).any():
        moments, remark = _counted_moments(np.where(np.isfinite(numbers), numbers, np.nan))
        _strays(name, without(text, NO_NUMBER), moments, "date")
        return Field(name, "date", int(np.isnan(moments).sum()), moments, text, remark=remark)
    cells = without(text, NO_NUMBER)
    moments = instants(cells, name, None).values
    remark = stray_remark(_strays(name, cells, moments, "date"), "date")
    return Field(name, "date", int(np.isnan(moments).sum()), written=text, remark=remark)


def _counted_moments(numbers: Vector) -> tuple[Vector, str]:
    low, high = np.nanmin(numbers), np.nanmax(numbers)
    for scale, how, pattern in ((1, "years", r"\1-01-01"), (10**4, "yyyymmdd", r"\1-\2-\3")):
        if _YEARS.start * scale <= low and high < _YEARS.stop * scale:
            digits = number_names(numbers)
            spelled = pc.replace_substring_regex(digits, r"^(\d{4})(\d\d)?(\d\d)?$", pattern)
            return instants(spelled, "", None).values, f"read as {how}"
    if low > 0 and high < _LAST_EXCEL_DAY:
        # A day's fraction is good to the millisecond.
        return np.round((numbers - _EXCEL_1970) * DAY, -3), "read as Excel's day numbers"
    for unit in ("seconds", "milliseconds", "microseconds", "nanoseconds"):
        if np.nanmax(np.abs(numbers)) < _LAST_SECOND:
            return np.round(numbers * MICROSECONDS), f"read as {unit} since 1970"
        numbers = numbers / 1000
    return np.full(len(numbers), np.nan), ""


def _strays(name: str, cells: Text, values: Vector, what: str) -> Text:
    strays = cells.filter(np.isnan(values)).drop_null()
    if len(strays) and np.isnan(values).all():
        raise NOT_OF_TYPE.error(name=name, what=what, example=quoted(strays[0].as_py()))
    return strays

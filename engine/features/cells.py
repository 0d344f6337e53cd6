"""A column's cells in the form that a step needs, whatever type they showed on their own."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from clusterdeck.engine.arrays import Codes, Indices, Mask, Vector
from clusterdeck.engine.features.ranks import order_codes, ranks
from clusterdeck.engine.problems import InputError, Problem
from clusterdeck.engine.reading.dates import DAY, instants
from clusterdeck.engine.reading.fields import Field, Type, number_field
from clusterdeck.engine.reading.levels import (
    NO_CATEGORY,
    NO_NUMBER,
    TEXT,
    Levels,
    tidied,
    without,
)
from clusterdeck.engine.reading.numbers import written_numbers
from clusterdeck.engine.reading.retyping import retyped, written
from clusterdeck.engine.reading.wording import quoted

OTHER_TYPE = Problem(
    "{name} held {what} when the recipe was made, but here it has {example}. Correct the "
    "column, or load the data without the recipe."
)

# So many cells that cannot be read are slips, even among few rows.
_SLIPS = 2


def numbers_of(field: Field, date_order: str | None) -> Vector:
    """Of a number column, or of a date column in days since 1970. NaN is missing."""
    values = field.numbers
    if values is None:
        values = instants(without(field.text, NO_NUMBER), field.name, date_order).values
    return values / DAY if field.type == "date" else values


def levels_of(field: Field) -> Levels:
    """The distinct values of a column of any type, with markers as missing."""
    if field.levels is not None:
        return field.levels
    levels = field.as_written()
    return levels if field.written is None else tidied(levels, NO_CATEGORY)[0]


def codes_of(field: Field) -> Codes:
    """A code per distinct value, and -1 for missing. Spares the naming of a million numbers."""
    if field.numbers is None:
        return levels_of(field).codes
    return ranks(order_codes(field.numbers))[0].astype(np.int32)


def strings_of(field: Field) -> "pd.Series[str]":
    """With an empty string for a missing cell."""
    cells = (
        levels_of(field).spelled() if field.written is None else without(field.text, NO_CATEGORY)
    )
    return pd.Series(cells.fill_null(""), dtype="str")


def is_missing(field: Field) -> Mask:
    return levels_of(field).codes < 0 if field.numbers is None else np.isnan(field.numbers)


def positions(levels: Levels, known: Sequence[str]) -> Codes:
    """Each level's place among `known`, or -1. Spellings that reading would merge are equal."""
    wanted = pa.array(known, TEXT)
    found = np.array(pc.index_in(levels.names, wanted).fill_null(-1), dtype=np.int32)
    if (others := found < 0).any():
        both = pa.concat_arrays([wanted, levels.names.filter(others)])
        merged = tidied(Levels.of(both), ())[0].codes
        place = np.full(len(both), -1, dtype=np.int32)
        place[merged[: len(known)]] = np.arange(len(known))
        found[others] = place[merged[len(known) :]]
    if (others := found < 0).any():
        # A short code in another case, unless that is ambiguous, as where both mW and MW occur.
        folded = pc.utf8_lower(wanted)
        codes = Levels.of(folded).codes
        free = (np.bincount(codes)[codes] == 1) & ~np.isin(np.arange(len(known)), found)
        names = pc.utf8_lower(levels.names.filter(others))
        found[others] = pc.index_in(names, pc.if_else(free, folded, None)).fill_null(-1)
    return found


def at_rows(field: Field, rows: Indices, date_order: str | None) -> Field:
    numbers, levels = field.numbers, field.levels
    if field.type == "date" and numbers is None:
        # The rows that go may be the ones that show whether the day comes first.
        with suppress(InputError):
            read = instants(without(field.text, NO_NUMBER), field.name, date_order)
            numbers = read.values if read.swapped is None else None
    numbers = None if numbers is None else numbers[rows]
    levels = None if levels is None else Levels(levels.codes[rows], levels.names).used()
    text = None if field.written is None else field.text_at(rows)
    spelled = None if field.spelled is None else field.spelled.take(rows)
    part = replace(
        field, numbers=numbers, written=text, levels=levels, spelled=spelled, whole=(field, rows)
    )
    missing = int(is_missing(part).sum())
    strays = missing - without(text, NO_NUMBER).null_count if field.strays else 0
    return replace(part, missing=missing, strays=min(strays, field.strays))


def as_type(field: Field, wanted: Type, known: Sequence[str]) -> Field:
    """New rows' column as the type of the first rows', which had the levels `known`."""
    if wanted == field.type:
        return field
    if wanted in ("category", "text"):
        typed = retyped(field, wanted)
        respell = field.type == "numeric" and field.text is None
        return replace(typed, levels=_respelled(levels_of(typed), known)) if respell else typed
    rows = field.rows
    typed = replace(number_field(field.name, np.full(rows, np.nan)), type=wanted)
    if field.levels is not None:
        with suppress(InputError):  # No cell fits, which among very few may be a slip.
            typed = retyped(field, wanted)
    filled = rows - field.missing
    if typed.missing - field.missing > (0 if field.levels is None else max(_SLIPS, filled / 2)):
        row = int(np.argmax(np.isnan(numbers_of(typed, None)) & ~is_missing(field)))
        what = "dates" if wanted == "date" else "numbers"
        example = quoted(written(field)[row].as_py())
        raise OTHER_TYPE.error(name=field.name, what=what, example=example)
    return typed


def _respelled(levels: Levels, known: Sequence[str]) -> Levels:
    """A 7 that was read as a number is the level that was written as 007 or 7.0."""
    spelled = written_numbers(pa.array(known, TEXT), ".").values.tolist()
    by_number, exact = dict(zip(spelled, known, strict=True)), set(known)
    names = [n if n in exact else by_number.get(float(n), n) for n in levels.names.to_pylist()]
    return levels.renamed(pa.array(names, TEXT))

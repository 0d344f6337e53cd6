"""Baskets and sequences given as Python lists. Items are taken exactly as they are."""

from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any, TypeGuard

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from clusterdeck.engine.arrays import Indices
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading import limits
from clusterdeck.engine.reading.frames import read_array, read_frame
from clusterdeck.engine.reading.groups import baskets_of, owners, sequences_of
from clusterdeck.engine.reading.levels import TEXT, Levels, Text
from clusterdeck.engine.reading.lines import list_table
from clusterdeck.engine.reading.table import NO_ROWS, Table
from clusterdeck.engine.running.cache import content_key

NOT_A_LIST = Problem(
    "Entry {position} is {value!r}, not a list. Give a list of items for each basket or sequence."
)
TOO_DEEP = Problem(
    "{value!r} is a list where an item should be. Baskets are lists of items; for lists of "
    "lists of items, set kind to sequences."
)
BAD_TEXT = Problem("An item is not valid text ({reason}). Decode the items again.")
UNEVEN_ROWS = Problem("The rows differ in length. Pad them, or set kind to baskets.")


def read_lists(source: Iterable[Any], kind: str | None, name: str) -> Table:
    rows = list(source)
    if not rows:
        raise NO_ROWS.error()
    limits.check_shape(len(rows))
    if all(isinstance(row, Mapping) for row in rows):
        return read_frame(pd.DataFrame(rows), name)
    if kind in (None, "table") and all(isinstance(row, Real) for row in rows):
        return read_array(np.array(rows), name)
    for position, row in enumerate(rows):
        if not _is_list(row):
            raise NOT_A_LIST.error(position=position, value=row)
    sets = any(isinstance(row, set | frozenset) for row in rows)
    rows = [list(row) for row in rows]
    members = [member for row in rows for member in row]
    types = set(map(type, members))
    even = len(set(map(len, rows))) == 1 and not sets
    numeric = all(issubclass(each, Real | None) for each in types)
    if kind in ("table", "events") or (kind is None and even and numeric):
        if not even:
            raise UNEVEN_ROWS.error()
        return read_array(pd.DataFrame(rows).to_numpy(), name)
    starts = _starts(rows)
    if kind == "sequences" or (kind is None and any(map(_is_list_type, types))):
        elements = [list(member) if _is_list(member) else [member] for member in members]
        text = _names([item for element in elements for item in element])
        inner, items = _starts(elements), _sorted(text)
        key = content_key(starts, inner, items.codes, items.names.to_pylist())
        sequences = sequences_of(key, owners(starts), len(rows), owners(inner), items)
        return list_table(name, joined(starts, joined(inner, text, ", "), " → "), sequences, [])
    text = _names(members)
    items = _sorted(text)
    key = content_key(starts, items.codes, items.names.to_pylist())
    baskets = baskets_of(key, owners(starts), len(rows), items)
    return list_table(name, joined(starts, text, ", "), baskets, [])


def _is_list_type(kind: type) -> bool:
    return issubclass(kind, Iterable) and not issubclass(kind, str | bytes)


def _is_list(value: object) -> TypeGuard[Iterable[Any]]:
    return isinstance(value, list) or _is_list_type(type(value))


def _starts(lists: list[list[Any]]) -> Indices:
    return np.cumsum([0, *map(len, lists)], dtype=np.int64)


def _names(items: list[Any]) -> Text:
    """None and NaN are no items. 1.0 is the item 1: a gap turns a column's numbers to floats."""
    types = set(map(type, items))
    if any(map(_is_list_type, types)):
        raise TOO_DEEP.error(value=next(filter(_is_list, items)))
    if not types <= {str, int}:
        items = [None if pd.isna(item) else _name(item) for item in items]
    elif int in types:
        items = list(map(str, items))
    try:
        return pa.array(items, TEXT)
    except UnicodeError as error:
        raise BAD_TEXT.error(reason=error) from error


def _name(item: object) -> str:
    if isinstance(item, float | np.floating) and item.is_integer() and abs(float(item)) <= 2**53:
        return str(int(item))
    return str(item)


def _sorted(text: Text) -> Levels:
    levels = Levels.of(text)
    return levels.renamed(pc.if_else(pc.equal(levels.names, ""), None, levels.names))


def joined(starts: Indices, text: Text, separator: str) -> Text:
    lists = pa.LargeListArray.from_arrays(starts, text.fill_null(""))
    return pc.binary_join(lists, pa.scalar(separator, TEXT))

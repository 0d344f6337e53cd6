"""Parsed JSON values, as columns."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import pyarrow as pa

from clusterdeck.engine.reading import limits
from clusterdeck.engine.reading.columnar import Cells
from clusterdeck.engine.reading.levels import TEXT

Columns = Iterator[tuple[str, Cells]]


def record_columns(records: Sequence[dict[str, Any]], prefix: str = "") -> Columns:
    keys = dict.fromkeys(chain.from_iterable(records))
    limits.check_shape(len(records), len(keys))
    for key in keys:
        yield from value_columns(prefix + key, [record.get(key) for record in records])


def value_columns(name: str, values: Sequence[Any]) -> Columns:
    """One column; and for objects, one for each of their members, named as in "address.town"."""
    types = set(map(type, values)) - {type(None)}
    if dict in types:
        yield from record_columns([v if type(v) is dict else {} for v in values], f"{name}.")
        if not (types := types - {dict}):
            return
        values = [None if type(value) is dict else value for value in values]
    yield name, _cells(values, types)


def _cells(values: Sequence[Any], types: set[type]) -> Cells:
    if types <= {int, float} or types == {bool} or (types == {list} and _are_vectors(values)):
        # What 64 bits cannot hold is kept as text.
        with suppress(pa.ArrowException, OverflowError):
            return pa.array(values)
    if list in types:
        return list(values)
    if types != {str}:
        values = [None if value is None else str(value) for value in values]
    return pa.array(values, TEXT)


def _are_vectors(values: Sequence[Any]) -> bool:
    even = all(values) and len(set(map(len, values))) == 1
    return even and set(map(type, chain.from_iterable(values))) in ({float}, {int, float})

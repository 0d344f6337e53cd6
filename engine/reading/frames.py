"""Data that already has typed columns: data frames and arrays."""

import json
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from clusterdeck.engine.arrays import Array
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading import limits
from clusterdeck.engine.reading.fields import (
    EXACT_BELOW,
    Field,
    category_field,
    number_field,
    text_field,
)
from clusterdeck.engine.reading.levels import TEXT, Levels, Text, in_one_piece
from clusterdeck.engine.reading.table import NO_ROWS, LazyFrame, Table, unique_names
from clusterdeck.engine.reading.threads import each_column
from clusterdeck.engine.running.cache import content_key

BAD_ARRAY = Problem("An array needs rows and columns, but this one has shape {shape}. Reshape it.")
BAD_CELLS = Problem("The cells of {name} cannot be read ({reason}). Convert or drop them.")

_TRUTHS = pa.array(["False", "True"], TEXT)
_LISTS = (list, tuple, set, frozenset, np.ndarray)


def read_frame(frame: pd.DataFrame, name: str, key: str | None = None) -> Table:
    if frame.empty:
        raise NO_ROWS.error()
    limits.check_shape(*frame.shape)
    levels = _meaningful_levels(frame)
    # The columns are named first, so that they keep their names whatever the index is called.
    own = unique_names(frame.columns)
    added = unique_names([*own, *map(_index_name, range(len(levels)), levels)])[len(own) :]
    frame = frame.set_axis(own, axis="columns")
    if levels:
        # `insert` would warn about a frame with over a hundred columns.
        cells = {label: level.array for label, level in zip(added, levels, strict=True)}
        frame = pd.concat([pd.DataFrame(cells, frame.index), frame], axis="columns")
    columns = [(str(label), column) for label, column in frame.items()]
    fields = tuple(each_column(lambda pair: series_field(*pair), columns, len(frame)))
    if key is None:
        counting = isinstance(frame.index, pd.RangeIndex)
        index = frame.index if counting else _bytes(_text(frame.index))
        parts = [(f.name, f.type, f.order, f.numbers, *_content(f.written)) for f in fields]
        key = content_key(index, list(frame.dtypes), *(part for each in parts for part in each))
    marked = row_names(fields[: len(added)])
    return Table(key, name, LazyFrame.of(frame), fields, marked=marked, from_index=tuple(added))


def row_names(index: tuple[Field, ...]) -> tuple[tuple[str, str], ...]:
    """What `Table.marked` says of the columns that come from an index."""
    return tuple((field.name, "id") for field in index if field.type != "date")


def _meaningful_levels(frame: pd.DataFrame) -> list[pd.Index]:
    """Unnamed numbers only say where a row once stood, and a column may repeat the index."""
    levels = map(frame.index.get_level_values, range(frame.index.nlevels))
    names = set(frame.columns)
    return [
        level
        for level in levels
        if (level.dtype.kind not in "iuf" if level.name is None else level.name not in names)
    ]


def _index_name(position: int, level: pd.Index) -> str:
    return f"column {position + 1}" if level.name is None else str(level.name)


def read_array(array: Array, name: str) -> Table:
    named = array.dtype.names or ()
    if not named and (array.ndim not in (1, 2) or array.dtype.kind == "V"):
        raise BAD_ARRAY.error(shape=array.shape)
    try:
        if named:
            frame = pd.DataFrame({label: _cells(array[label], array.size) for label in named})
        else:
            frame = pd.DataFrame(array.astype(float) if array.dtype == bool else _decoded(array))
    except (ValueError, TypeError) as error:
        raise BAD_CELLS.error(name="the array", reason=error) from error
    table = read_frame(frame, name)
    return table if named else replace(table, key=content_key(table.key, "bare"), bare=True)


def _cells(array: Array, rows: int) -> Array | list[Any]:
    array = array.ravel() if array.size == rows else array.reshape(rows, -1)
    return _decoded(array) if array.ndim == 1 and array.dtype.kind != "V" else array.tolist()


def _decoded(array: Array) -> Array:
    if array.dtype.kind == "S":
        return np.strings.decode(array, "utf-8", "backslashreplace")
    return array


def series_field(name: str, column: pd.Series) -> Field:
    try:
        return _typed_field(name, column)
    except (ValueError, OverflowError, RecursionError) as error:
        raise BAD_CELLS.error(name=name, reason=error) from error


def _typed_field(name: str, column: pd.Series) -> Field:
    kind = column.dtype.kind
    if kind in "iuf":
        with np.errstate(invalid="ignore", over="ignore"):
            numbers = column.to_numpy(dtype=float, na_value=np.nan, copy=True)
        return with_long_ids(number_field(name, numbers), column)
    if column.dtype == bool:
        return category_field(name, Levels(column.to_numpy(np.int32), _TRUTHS).used())
    if kind == "m":
        return number_field(name, column.dt.total_seconds().to_numpy(float, na_value=np.nan))
    if kind == "M":
        zoned = not isinstance(column.dtype, np.dtype)
        plain = pd.to_datetime(column, utc=True).dt.tz_localize(None) if zoned else column
        moments = np.asarray(pd.DatetimeIndex(plain).as_unit("us"))
        numbers = moments.view(np.int64).astype(float)
        numbers[np.isnat(moments)] = np.nan
        return replace(number_field(name, numbers), type="date")
    if isinstance(column.dtype, pd.CategoricalDtype):
        levels = Levels(column.cat.codes.to_numpy().astype(np.int32), _text(column.cat.categories))
        return categorical_field(name, levels, bool(column.cat.ordered))
    if kind == "O" and not isinstance(column.dtype, pd.StringDtype):
        cells = column.tolist()
        if any(issubclass(each, _LISTS) for each in set(map(type, cells))):
            return _list_field(name, cells, column.isna().tolist())
    return text_field(name, _text(column))


def with_long_ids(field: Field, column: "pd.Series | Array") -> Field:
    """`field` has `column` in floats, which would lose the last digits of long ids."""
    inexact = column.dtype.kind != "f" and max(map(abs, field.extent)) >= EXACT_BELOW
    return replace(field, written=_text(column)) if inexact else field


def categorical_field(name: str, declared: Levels, ordered: bool) -> Field:
    order = tuple(declared.names.to_pylist()) if ordered else ()
    return replace(category_field(name, declared.used()), declared=True, order=order)


def _list_field(name: str, cells: list[object], absent: list[bool]) -> Field:
    """Each list as JSON, which loses nothing. A lone value among lists is a list of one."""
    encode = json.JSONEncoder(
        ensure_ascii=False, separators=(",", ":"), default=_plain, skipkeys=True
    ).encode
    written = [
        None if gap else encode(cell if isinstance(cell, _LISTS) else [cell])
        for cell, gap in zip(cells, absent, strict=True)
    ]
    text = pa.array(written, TEXT)
    levels = Levels.of(text)
    return Field(
        name, "text", text.null_count, None, text, levels.renamed(levels.names), lists=True
    )


def _plain(value: object) -> object:
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    if isinstance(value, np.ndarray | np.integer | np.bool_):
        return value.tolist()
    return None if value is pd.NA or value is pd.NaT else str(value)


def _text(values: Any) -> Text:
    if isinstance(values, pd.MultiIndex):
        values = values.to_flat_index()
    try:
        text = pa.array(values if values.dtype.kind in "iu" else values.astype("str")).cast(TEXT)
    except UnicodeError:  # Binary cells, such as hashes or shapes.
        text = pa.array(values.map(ascii, na_action="ignore"), TEXT)
    return in_one_piece(text)


def _content(cells: Text | Levels | None) -> tuple[Array, ...]:
    if isinstance(cells, Levels):
        return cells.codes, _bytes(cells.names)
    return () if cells is None else (_bytes(cells),)


def _bytes(text: Text) -> Array:
    return np.frombuffer(pa.record_batch([text], names=["text"]).serialize(), np.uint8)

"""Columns in Arrow's types, as Parquet and JSON give them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from clusterdeck.engine.reading import limits
from clusterdeck.engine.reading.fields import Field, coded_field, number_fields
from clusterdeck.engine.reading.frames import (
    categorical_field,
    row_names,
    series_field,
    with_long_ids,
)
from clusterdeck.engine.reading.levels import TEXT, Levels, as_column, in_one_piece, writable
from clusterdeck.engine.reading.table import NO_ROWS, LazyFrame, Table, unique_names
from clusterdeck.engine.reading.threads import each_run

# An Arrow array, the `Levels` of a column of text, or a Python list whose cells are lists.
Cells = Any

_PLAIN_NUMBERS = {kind.id for kind in (pa.float64(), pa.float32(), pa.int64(), pa.int32())}
_LISTS = pa.ListType, pa.LargeListType, pa.FixedSizeListType


def read_columns(key: str, name: str, named: Iterable[tuple[str, Cells]], index: int = 0) -> Table:
    """The first `index` columns name the rows."""
    pairs, rows = [], 0
    for label, cells in _flattened(named):
        pairs.append((label, cells))
        rows = len(cells.codes if isinstance(cells, Levels) else cells)
        limits.check_shape(rows, len(pairs))
    if not rows:
        raise NO_ROWS.error()
    labels = unique_names(label for label, _ in pairs)
    named = [(label, cells) for label, (_, cells) in zip(labels, pairs, strict=True)]
    columns = each_run(_columns, named, rows)
    shown = LazyFrame(rows, {field.name: values for field, values in columns})
    fields = tuple(field for field, _ in columns)
    return Table(key, name, shown, fields, marked=row_names(fields[:index]))


def _columns(run: Sequence[tuple[str, Cells]]) -> list[tuple[Field, object]]:
    """With their values for the frame. The usual types go round pandas, which is slow to ask."""
    plain = {name: writable(in_one_piece(cells)) for name, cells in run if _is_plain(cells)}
    numbers = number_fields(list(plain), list(plain.values())) if plain else []
    done = {f.name: (with_long_ids(f, plain[f.name]), plain[f.name]) for f in numbers}
    return [done.get(name) or _column(name, cells) for name, cells in run]


def _is_plain(cells: Cells) -> bool:
    is_arrow = isinstance(cells, (pa.Array, pa.ChunkedArray))
    return is_arrow and cells.type.id in _PLAIN_NUMBERS and not cells.null_count


def _column(name: str, cells: Cells) -> tuple[Field, object]:
    if isinstance(cells, Levels):
        field = coded_field(name, cells.used())
        is_spelled = isinstance(field.written, pa.Array)
        return field, as_column(field.written) if is_spelled else _Texts(cells)
    if isinstance(cells, list) or _is_list(cells.type):
        series = pd.Series(cells if isinstance(cells, list) else cells.to_pylist(), dtype=object)
    elif pa.types.is_dictionary(cells.type) and cells.type.value_type in (pa.string(), TEXT):
        levels, ordered = Levels.of(cells), cells.type.ordered
        return categorical_field(name, levels, ordered), partial(_categorical, levels, ordered)
    else:
        # Whole numbers with gaps would become floats, and long ids lose their last digits.
        gapped = pa.types.is_integer(cells.type) and cells.null_count
        series = cells.to_pandas(types_mapper=pd.ArrowDtype if gapped else None)
    field = series_field(name, series)
    return field, as_column(field.text) if field.lists else series


@dataclass(frozen=True, slots=True, eq=False)
class _Texts:
    """Spelled out for each row when the frame is shown. A cache must reckon with that size."""

    levels: Levels

    def __call__(self) -> object:
        return as_column(self.levels.spelled())

    @property
    def nbytes(self) -> int:
        lengths = np.asarray(pc.binary_length(self.levels.names))
        return int(self.levels.counts() @ lengths) + 8 * len(self.levels.codes)


def _categorical(levels: Levels, ordered: bool) -> pd.Categorical:
    categories = pd.CategoricalDtype(pd.Index(as_column(levels.names)), ordered)
    return pd.Categorical.from_codes(levels.codes, dtype=categories, validate=False)


def _flattened(named: Iterable[tuple[str, Cells]]) -> Iterator[tuple[str, Cells]]:
    """The members of an object, and the places of a vector, become columns."""
    for name, column in named:
        if isinstance(column, list | Levels) or column.type.id in _PLAIN_NUMBERS:
            yield name, column
        elif pa.types.is_struct(column.type):
            names = (f"{name}.{member.name}" for member in column.type)
            yield from _flattened(zip(names, column.flatten(), strict=True))
        elif width := _vector_width(column):
            limits.check_shape(len(column), width)
            places = np.asarray(pc.list_flatten(column)).reshape(-1, width).T
            yield from ((f"{name}.{at}", pa.array(v)) for at, v in enumerate(places))
        else:
            yield name, column


def _is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, _LISTS)


def _vector_width(column: Cells) -> int:
    """The length of lists of decimals, such as embeddings, if all have the same; else 0."""
    if not (_is_list(column.type) and pa.types.is_floating(column.type.value_type)):
        return 0
    lengths = pc.list_value_length(column).unique().to_pylist()
    return (lengths[0] or 0) if len(lengths) == 1 else 0

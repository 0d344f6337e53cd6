"""Parquet, and any other Arrow table."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from clusterdeck.engine.arrays import Array
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.reading import limits
from clusterdeck.engine.reading.frames import read_frame, row_names
from clusterdeck.engine.reading.levels import as_column
from clusterdeck.engine.reading.table import Table, unique_names
from clusterdeck.engine.reading.unpack import DAMAGED

# An Arrow array, or a Python list whose cells are lists.
Cells = Any

_BATCH_ROWS = 2**16
# Their way through a Series would take most of the time that a small file needs.
_PLAIN_NUMBERS = pa.float64(), pa.float32(), pa.int64(), pa.int32()
_FAULTS = (
    pa.ArrowException,
    OSError,
    ValueError,
    OverflowError,
    LookupError,
    TypeError,
    AttributeError,
)


def read_parquet(key: str, name: str, raw: bytes) -> Table:
    try:
        cells, saved = _as_pandas_saved(_parquet_cells(raw))
        names = cells.column_names
        index = [at for at, label in enumerate(names) if label in saved]
        names = ["" if label.startswith("__index_level_") else label for label in names]
        order = [*index, *(at for at in range(len(names)) if at not in index)]
        return read_columns(key, name, ((names[at], cells[at]) for at in order), len(index))
    except InputError:
        raise
    except _FAULTS as error:
        raise DAMAGED.error(format="Parquet", reason=str(error).strip()) from error


def _as_pandas_saved(cells: pa.Table) -> tuple[pa.Table, list[str]]:
    """With what pandas keeps only in the metadata; and the names of the index's columns."""
    about = cells.schema.pandas_metadata or {}
    # Parquet remembers categories of text, but not of numbers.
    coded = {
        c.get("field_name") for c in about.get("columns", []) if c["pandas_type"] == "categorical"
    }
    for at, column in enumerate(cells.schema):
        if column.name in coded and pa.types.is_primitive(column.type):
            cells = cells.set_column(
                at, column.name, cells[at].combine_chunks().dictionary_encode()
            )
    index = about.get("index_columns", [])
    # An index that counts evenly, as customer numbers often do, is saved as its ends and step.
    for span in [each for each in index if isinstance(each, dict) and each["name"] is not None]:
        numbers, label = range(span["start"], span["stop"], span["step"]), str(span["name"])
        if len(numbers) == len(cells) and label not in cells.column_names:
            ids = pa.array(np.arange(numbers.start, numbers.stop, numbers.step))
            cells, index = cells.append_column(label, ids), [label]
    return cells, index


def _parquet_cells(raw: bytes) -> pa.Table:
    import pyarrow.parquet  # Deferred to keep start-up fast.

    plain = pyarrow.parquet.ParquetFile(pa.BufferReader(raw))
    about = plain.metadata
    groups = [about.row_group(at) for at in range(about.num_row_groups)]
    limits.check_shape(max(about.num_rows, sum(g.num_rows for g in groups)), about.num_columns)
    limits.check_bytes(sum(group.total_byte_size for group in groups), "unpacks to")
    # A repeated text is stored once, so it is counted before it is spelled out for every row.
    texts = [at for at in range(about.num_columns) if _is_text(about.schema.column(at))]
    file = pyarrow.parquet.ParquetFile(pa.BufferReader(raw), metadata=about, read_dictionary=texts)
    batches, size = [], 0
    for batch in file.iter_batches(batch_size=_BATCH_ROWS):
        batch.validate(full=True)
        limits.check_bytes(size := size + sum(map(_spelled_size, batch.columns)), "unpacks to")
        batches.append(batch.cast(plain.schema_arrow))
    return pa.Table.from_batches(batches, plain.schema_arrow)


def _is_text(column: "pa.parquet.ColumnSchema") -> bool:
    plain = column.logical_type.type in ("STRING", "NONE") and column.path == column.name
    return bool(plain and column.physical_type == "BYTE_ARRAY")


def _spelled_size(column: pa.Array) -> int:
    if pa.types.is_dictionary(column.type):
        return int(pc.sum(pc.binary_length(column.dictionary).take(column.indices)).as_py() or 0)
    return int(column.nbytes)


def read_columns(key: str, name: str, named: Iterable[tuple[str, Cells]], index: int = 0) -> Table:
    """The first `index` columns name the rows."""
    pairs = []
    for label, cells in _flattened(named):
        pairs.append((label, cells))
        limits.check_shape(len(cells), len(pairs))
    labels = unique_names(label for label, _ in pairs)
    columns = {label: _series(column) for label, (_, column) in zip(labels, pairs, strict=True)}
    table = read_frame(pd.DataFrame(columns, copy=False), name, key)
    lists = {field.name: as_column(field.text) for field in table.fields if field.lists}
    frame = pd.DataFrame(columns | lists, copy=False) if lists else table.frame
    return replace(table, frame=frame, marked=row_names(table.fields[:index]))


def _flattened(named: Iterable[tuple[str, Cells]]) -> Iterator[tuple[str, Cells]]:
    """The members of an object, and the places of a vector, become columns."""
    for name, column in named:
        if isinstance(column, list):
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
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def _vector_width(column: Cells) -> int:
    """The length of lists of decimals, such as embeddings, if all have the same; else 0."""
    if not (_is_list(column.type) and pa.types.is_floating(column.type.value_type)):
        return 0
    lengths = pc.list_value_length(column).unique().to_pylist()
    return (lengths[0] or 0) if len(lengths) == 1 else 0


def _series(column: Cells) -> pd.Series | Array:
    if isinstance(column, list) or _is_list(column.type):
        return pd.Series(column if isinstance(column, list) else column.to_pylist(), dtype=object)
    if column.type in _PLAIN_NUMBERS and not column.null_count:
        return np.asarray(np.require(column.to_numpy(), requirements="W"))
    # Whole numbers with gaps would become floats, and long ids lose their last digits.
    gapped = pa.types.is_integer(column.type) and column.null_count
    series: pd.Series = column.to_pandas(types_mapper=pd.ArrowDtype if gapped else None)
    return series

"""Data that already has typed columns: data frames, arrays and Parquet."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from clusterdeck.engine.arrays import Array
from clusterdeck.engine.cache import content_key
from clusterdeck.engine.problems import InputError, Problem
from clusterdeck.engine.reading import limits
from clusterdeck.engine.reading.dates import MICROSECONDS
from clusterdeck.engine.reading.fields import (
    EXACT_BELOW,
    Field,
    category_field,
    number_field,
    text_field,
)
from clusterdeck.engine.reading.levels import TEXT, Text
from clusterdeck.engine.reading.table import NO_ROWS, Table, unique_names
from clusterdeck.engine.reading.unpack import DAMAGED

BAD_ARRAY = Problem("An array needs rows and columns, but this one has shape {shape}. Reshape it.")


def read_frame(frame: pd.DataFrame, name: str, key: str | None = None) -> Table:
    if frame.empty:
        raise NO_ROWS.error()
    limits.check_shape(*frame.shape)
    frame = frame.set_axis(unique_names(frame.columns), axis="columns")
    fields = tuple(_field(str(label), column) for label, column in frame.items())
    if key is None:
        index = (
            frame.index if isinstance(frame.index, pd.RangeIndex) else _bytes(_text(frame.index))
        )
        parts = [(f.name, f.type, f.numbers, _bytes(f.text)) for f in fields]
        key = content_key(index, list(frame.dtypes), *(part for each in parts for part in each))
    return Table(key, name, frame, fields)


def read_array(array: Array, name: str) -> Table:
    if array.dtype.names:
        return read_frame(pd.DataFrame(array.ravel()), name)
    if array.ndim not in (1, 2):
        raise BAD_ARRAY.error(shape=array.shape)
    limits.check_shape(*array.shape)
    table = read_frame(pd.DataFrame(array.astype(float) if array.dtype == bool else array), name)
    return replace(table, key=content_key(table.key, "bare"), bare=True)


def read_parquet(key: str, name: str, raw: bytes) -> Table:
    import pyarrow.parquet  # Deferred to keep start-up fast.

    try:
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(raw))
        about = file.metadata
        limits.check_shape(about.num_rows, about.num_columns)
        batches, size = [], 0
        # Counted as it comes, since repeated values unpack to far more than the file declares.
        for batch in file.iter_batches(batch_size=2**14):
            limits.check_bytes(size := size + batch.nbytes, "unpacks to")
            batches.append(batch)
        cells = pa.Table.from_batches(batches, file.schema_arrow)
        cells = cells.rename_columns(unique_names(cells.column_names))
        cells.validate(full=True)
        # Whole numbers with gaps would become floats, and long ids lose their last digits.
        gapped = {c.type: pd.ArrowDtype(c.type) for c in cells.columns if _is_gapped_whole(c)}
        frame = cells.to_pandas(ignore_metadata=True, types_mapper=gapped.get)
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        raise DAMAGED.error(format="Parquet", reason=str(error).strip()) from error
    return read_frame(frame, name, key)


def _is_gapped_whole(column: pa.ChunkedArray) -> bool:
    return bool(pa.types.is_integer(column.type) and column.null_count)


def _field(name: str, column: pd.Series) -> Field:
    kind = column.dtype.kind
    if kind in "iuf":
        numbers = column.to_numpy(dtype=float, na_value=np.nan, copy=True)
        inexact = kind != "f" and (np.abs(numbers) >= EXACT_BELOW).any()
        return number_field(name, numbers, _text(column) if inexact else None)
    if kind == "m":
        return number_field(name, column.dt.total_seconds().to_numpy(float, na_value=np.nan))
    if kind == "M":
        since = pd.to_datetime(column, utc=True).dt.tz_localize(None) - pd.Timestamp(0, unit="s")
        numbers = np.round(since.dt.total_seconds().to_numpy(float, na_value=np.nan) * MICROSECONDS)
        return replace(number_field(name, numbers), type="date")
    text = _text(column)
    if isinstance(column.dtype, pd.CategoricalDtype):
        return category_field(name, text)
    return text_field(name, text)


def _text(values: "pd.Series | pd.Index") -> Text:
    if isinstance(values, pd.MultiIndex):
        values = values.to_flat_index()
    try:
        text = pa.array(values if values.dtype.kind in "iu" else values.astype("str")).cast(TEXT)
    except UnicodeError:  # Binary cells, such as hashes or shapes.
        text = pa.array(values.map(ascii, na_action="ignore"), TEXT)
    return text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text


def _bytes(text: Text | None) -> Array | None:
    if text is None:
        return None
    return np.frombuffer(pa.record_batch([text], names=["text"]).serialize(), np.uint8)

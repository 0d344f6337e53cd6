"""Parquet files."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clusterdeck.engine.arrays import Array
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.reading import limits
from clusterdeck.engine.reading.columnar import Cells, read_columns
from clusterdeck.engine.reading.levels import TEXT, Levels, in_one_piece
from clusterdeck.engine.reading.table import NO_ROWS, Table
from clusterdeck.engine.reading.unpack import DAMAGED

_BATCH_ROWS = 2**16
# Below this, handing the columns to threads takes longer than decoding them.
_CELLS_FOR_THREADS = 200_000
_FAULTS = (
    pa.ArrowException,
    OSError,
    ValueError,
    OverflowError,
    LookupError,
    TypeError,
    AttributeError,
)


def is_parquet(raw: bytes) -> bool:
    """A CSV file's first column may be called PAR1, too."""
    return raw.startswith(b"PAR1") and b"\0" in raw


def read_parquet(key: str, name: str, raw: bytes | Array) -> Table:
    try:
        index, others = _as_pandas_saved(*_parquet_cells(pa.py_buffer(raw)))
        return read_columns(key, name, [*index, *others], len(index))
    except InputError:
        raise
    except _FAULTS as error:
        raise DAMAGED.error(format="Parquet", reason=str(error).strip()) from error


def _as_pandas_saved(
    columns: list[Cells], schema: pa.Schema, rows: int
) -> tuple[list[tuple[str, Cells]], ...]:
    """The columns of the index, and the others, with what pandas keeps only in the metadata."""
    about = schema.pandas_metadata or {}
    coded = {
        c.get("field_name") for c in about.get("columns", []) if c["pandas_type"] == "categorical"
    }
    saved = about.get("index_columns", [])
    index, others = list[tuple[str, Cells]](), list[tuple[str, Cells]]()
    for at, (name, column) in enumerate(zip(schema.names, columns, strict=True)):
        typed = column
        if isinstance(column.type, pa.DictionaryType):
            typed = _as_declared(column, schema.field(at).type)
        # Parquet remembers categories of text, but not of numbers.
        elif name in coded and pa.types.is_primitive(column.type):
            typed = in_one_piece(column).dictionary_encode()
        label = "" if name.startswith("__index_level_") else name
        (index if name in saved else others).append((label, typed))
    # An index that counts evenly, as customer numbers often do, is saved as its ends and step.
    for span in [each for each in saved if isinstance(each, dict) and each["name"] is not None]:
        numbers, label = range(span["start"], span["stop"], span["step"]), str(span["name"])
        if len(numbers) == rows and label not in schema.names:
            index = [(label, pa.array(np.arange(numbers.start, numbers.stop, numbers.step)))]
    return index, others


def _as_declared(column: Cells, declared: pa.DataType) -> Cells:
    """Texts were read as codes. They stay so, which spares finding their levels again."""
    read = column.type
    if isinstance(declared, pa.DictionaryType):
        if declared.ordered == read.ordered:
            return column
        return column.cast(pa.dictionary(read.index_type, read.value_type, declared.ordered))
    if declared in (pa.string(), pa.string_view(), TEXT):
        return Levels.of(column)
    return column.cast(read.value_type)


def _parquet_cells(raw: pa.Buffer) -> tuple[list[Cells], pa.Schema, int]:
    import pyarrow.parquet  # Deferred to keep start-up fast.

    # The bytes are in memory already.
    opened = partial(pyarrow.parquet.ParquetFile, pa.BufferReader(raw), pre_buffer=False)
    about = (file := opened()).metadata
    groups = [about.row_group(at) for at in range(about.num_row_groups)]
    rows = max(about.num_rows, sum(group.num_rows for group in groups))
    limits.check_shape(rows, about.num_columns)
    limits.check_bytes(sum(group.total_byte_size for group in groups), "unpacks to")
    coded, batch_rows = _plan(file.schema, groups, rows)
    reader = opened(metadata=about, read_dictionary=coded) if coded else file
    threads = rows * about.num_columns > _CELLS_FOR_THREADS
    if not (batches := _within_limit(reader.iter_batches(batch_rows, use_threads=threads))):
        raise NO_ROWS.error()
    cells = pa.Table.from_batches(batches) if batches[1:] else batches[0]
    return cells.columns, file.schema_arrow if coded else cells.schema, len(cells)


def _within_limit(coming: Iterable[pa.RecordBatch]) -> list[pa.RecordBatch]:
    """No text has more bytes than its batch's buffers, so a small file need not be measured."""
    batches, at_most, measured, size = [], 0, 0, 0
    for batch in coming:
        batch.validate(full=True)
        batches.append(batch)
        at_most += len(batch) * batch.get_total_buffer_size()
        if at_most > limits.MAX_BYTES:
            size += sum(_spelled_size(cells) for it in batches[measured:] for cells in it.columns)
            measured = len(batches)
            limits.check_bytes(size, "unpacks to")
    return batches


def _plan(schema: Any, groups: list[Any], rows: int) -> tuple[list[int], int]:
    """The columns to read as codes, and how many rows can be read at once within the limits.

    A file stores a repeated text once, so it must be counted before it is spelled out for each row.
    """
    coded, at_once = [], max(rows, 1)
    for at, column in enumerate(schema):
        is_text = (stored := column.physical_type) == "BYTE_ARRAY"
        # A list has any number of cells, and a text within an object cannot be read as codes.
        is_unbounded = column.max_repetition_level > 0 or (is_text and column.path != column.name)
        if is_unbounded or stored == "FIXED_LEN_BYTE_ARRAY":
            at_once = min(at_once, _BATCH_ROWS)
        elif is_text:
            chunks = [group.column(at) for group in groups]
            encodings = {name for chunk in chunks for name in chunk.encodings}
            # Arrow cannot read the delta encodings as codes.
            deltas = encodings & {"DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"}
            if not deltas and column.logical_type.type in ("STRING", "NONE"):
                coded.append(at)
            elif encodings - {"RLE", "BIT_PACKED", "DELTA_LENGTH_BYTE_ARRAY"}:
                longest = max(1, *(chunk.total_uncompressed_size for chunk in chunks))
                at_once = min(at_once, limits.MAX_BYTES // longest + 1)
    return coded, at_once


def _spelled_size(column: pa.Array) -> int:
    if isinstance(column, pa.DictionaryArray):
        return int(pc.sum(pc.binary_length(column.dictionary).take(column.indices)).as_py() or 0)
    return int(column.get_total_buffer_size())

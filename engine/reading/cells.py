"""The body of a delimited file, split into columns of cells."""

import re
from itertools import islice
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from clusterdeck.engine.reading.levels import TEXT, mask
from clusterdeck.engine.reading.sample import BAD_QUOTES, Dialect
from clusterdeck.engine.reading.unpack import line_start

# For a row's position, its line in the file and its number of cells.
LongRows = dict[int, tuple[int, int]]

# What the first cells of a column look like. One of whole numbers may yet be ids.
Hope = Literal["text", "whole", "decimal"]

_BATCH_CELLS = 500_000
# In bytes. A smaller file does not repay loading the compiled code.
_SCANNED_FROM = 2**22


def split_cells(
    data: bytes, dialect: Dialect, first_line: int, mark: str, hopes: list[Hope]
) -> tuple[pa.Table, LongRows]:
    """Text columns with null for empty; or floats, if numbers are hoped for and nothing is lost."""
    offset = line_start(data, first_line)
    body = memoryview(data)[offset:]
    if len(body) > _SCANNED_FROM and not dialect.escape and dialect.delimiter in ",;\t| ":
        from clusterdeck.engine.reading.scan import scanned_cells  # Deferred: it needs numba.

        numeric = [hope != "text" for hope in hopes]
        if columns := scanned_cells(data, offset, dialect.delimiter, dialect.quote, mark, numeric):
            return pa.table(columns, names=list(map(str, range(len(hopes))))), {}
    quoted = bool(dialect.quote) and dialect.quote.encode() in data
    # Arrow sees a quote only straight after the separator.
    if not (quoted and f"{dialect.delimiter} {dialect.quote}".encode() in data[: offset + 2**14]):
        hoped = tuple(pa.float64() if hope == "decimal" else TEXT for hope in hopes)
        for types in dict.fromkeys([hoped, (TEXT,) * len(hopes)]):
            if (cells := _regular_cells(body, dialect, types, mark, quoted)) is not None:
                return cells, {}
    return _irregular_cells(bytes(body), dialect, len(hopes), first_line)


def _regular_cells(
    body: memoryview, dialect: Dialect, types: tuple[pa.DataType, ...], mark: str, quoted: bool
) -> pa.Table | None:
    """The fast path, if every row has a cell of each type."""
    names = list(map(str, range(len(types))))
    try:
        return pyarrow.csv.read_csv(
            pa.BufferReader(body),
            pyarrow.csv.ReadOptions(column_names=names, block_size=2**20),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.delimiter or "\x1f",
                quote_char=dialect.quote if quoted else False,
                escape_char=dialect.escape or False,
                newlines_in_values=quoted or bool(dialect.escape),
                ignore_empty_lines=False,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict(zip(names, types, strict=True)),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
                decimal_point=mark,
            ),
        )
    except pa.ArrowInvalid:
        return None


def _irregular_cells(
    body: bytes, dialect: Dialect, width: int, first_line: int
) -> tuple[pa.Table, LongRows]:
    """Short rows are padded. A long one becomes one cell, and its line and length are noted."""
    rows, long_rows = enumerate(dialect.rows(body, first_line)), {}
    batches = []
    while batch := list(islice(rows, max(1, _BATCH_CELLS // width))):
        cells = []
        for position, (line, row) in batch:
            if len(row) > width and "".join(row[width:]).strip():
                long_rows[position] = line, len(row)
                row = [f"{dialect.delimiter} ".join(row)]
            cells += row if len(row) == width else (row + [""] * width)[:width]
        text = pa.array(cells, TEXT)
        text = pc.if_else(pc.equal(text, ""), None, text)
        columns = [text.take(np.arange(at, len(text), width)) for at in range(width)]
        batches.append(pa.record_batch(columns, names=list(map(str, range(width)))))
    return pa.Table.from_batches(batches), long_rows


def check_quotes(cells: pa.Table, dialect: Dialect, first_line: int) -> None:
    """Refuse a cell that has swallowed whole rows."""
    breaks = np.zeros(cells.num_rows, dtype=np.int64)
    swallowed = np.zeros(cells.num_rows, dtype=bool)
    mark = re.escape(dialect.delimiter or "\x1f")
    gaps = min(cells.num_columns - 1, 500)
    row = rf"\n(?:[^\n{mark}]*{mark}[^ \n]??){{{gaps}}}[^\n{mark}]*\n"
    for column in (column for column in cells.columns if column.type == TEXT):
        counts = np.asarray(pc.count_substring(column, "\n").fill_null(0))
        breaks += counts
        if (several := counts > 1).any():
            suspects = column.filter(several)
            prose = mask(pc.match_substring(suspects, f"{dialect.delimiter} "))
            swallowed[several] |= mask(pc.match_substring_regex(suspects, row)) & ~prose
    if swallowed.any():
        position = int(swallowed.argmax())
        raise BAD_QUOTES.error(line=first_line + position + int(breaks[:position].sum()))

"""CSV and its relatives, as a table."""

import re
from itertools import islice, zip_longest

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from clusterdeck.engine.arrays import Array, Mask
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading import limits
from clusterdeck.engine.reading.fields import EXACT_BELOW, Field, text_field
from clusterdeck.engine.reading.header import find_header
from clusterdeck.engine.reading.levels import TEXT, Text, mask
from clusterdeck.engine.reading.numbers import is_number, is_whole, usual_decimal_mark
from clusterdeck.engine.reading.sample import BAD_QUOTES, Dialect, Row, filled
from clusterdeck.engine.reading.table import NO_ROWS, Table, unique_names
from clusterdeck.engine.reading.wording import quoted, skipped

LONG_ROW = Problem(
    "Line {line} has {cells} cells, but the table has {width} columns. Put quotes around cells "
    "that contain the separator, or set kind to baskets if each line is a list of items."
)

_BATCH_CELLS = 500_000
_LONGEST_FOOTER = 60
_TOTAL = re.compile(r"(?i)(?:grand )?totals?:?|sum|summe|gesamt|insgesamt").fullmatch
_NOTE = re.compile(r"^[#*(©]|:(?: |$)|\S+ \S+ \S+ ").search


def read_delimited(key: str, name: str, data: bytes, dialect: Dialect, sample: list[Row]) -> Table:
    header = find_header(sample)
    width = len(header.names)
    first_line = next(islice(dialect.rows(data), header.body, None), (0, []))[0]
    if not first_line:
        raise NO_ROWS.error()
    lines = data.count(b"\n") + (not data.endswith(b"\n")) - (first_line - 1)
    limits.check_shape(lines, width)
    offset = 0
    for _ in range(first_line - 1):
        offset = data.index(b"\n", offset) + 1

    long_rows: dict[int, tuple[int, int]] = {}
    cells = _regular_cells(memoryview(data)[offset:], dialect, width, data[: 2**14])
    if cells is None:
        cells, long_rows = _irregular_cells(data[offset:], dialect, width, first_line)
    if cells.num_rows < lines:
        _check_quotes(cells, dialect, first_line)

    blank = _blank_rows(cells)
    end, footer = _table_end(cells, blank)
    for position, (line, count) in long_rows.items():
        if position < end:
            raise LONG_ROW.error(line=line, cells=count, width=width)
    cells = cells[:end].filter(~blank[:end]) if blank[:end].any() else cells[:end]
    if not cells.num_rows:
        raise NO_ROWS.error()

    labels = [" ".join(label.split()) for label in header.names]
    used = [at for at in range(width) if labels[at] or _has_text(cells.column(at))]
    mark = usual_decimal_mark(
        list(zip_longest(*sample[header.body :], fillvalue="")), dialect.delimiter
    )
    fields = tuple(
        text_field(label, cells.column(at).combine_chunks(), mark)
        for label, at in zip(unique_names(labels[at] for at in used), used, strict=True)
    )
    notices = [
        *_aside(header.titles, "above the data"),
        *([] if any(labels) else ["The file has no header row, so the columns are numbered."]),
        *skipped(int(blank.sum()), "empty row"),
        *skipped(width - len(used), "empty column"),
        *_aside(footer, "below the data"),
    ]
    if len(blank) < lines:
        notices.append(f"Line breaks inside quoted cells: {lines - len(blank):,}.")
    frame = pd.DataFrame({field.name: _shown(field) for field in fields}, copy=False)
    return Table(key, name, frame, fields, notices=tuple(notices))


def _aside(rows: list[Row], where: str) -> list[str]:
    example = quoted(next(filter(None, rows[0]), "")) if rows else ""
    return skipped(len(rows), "line", f"{where}, from {example}")


def _regular_cells(body: memoryview, dialect: Dialect, width: int, head: bytes) -> pa.Table | None:
    """The fast path, if every row has `width` cells."""
    if f"{dialect.delimiter} {dialect.quote}".encode() in head and dialect.quote:
        return None  # Arrow sees a quote only straight after the separator.
    names = list(map(str, range(width)))
    try:
        return pyarrow.csv.read_csv(
            pa.BufferReader(body),
            pyarrow.csv.ReadOptions(column_names=names, block_size=2**22),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.delimiter or "\x1f",
                quote_char=dialect.quote or False,
                escape_char=dialect.escape or False,
                newlines_in_values=True,
                ignore_empty_lines=False,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, TEXT),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None


def _irregular_cells(
    body: bytes, dialect: Dialect, width: int, first_line: int
) -> tuple[pa.Table, dict[int, tuple[int, int]]]:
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


def _check_quotes(cells: pa.Table, dialect: Dialect, first_line: int) -> None:
    """Refuse a cell that has swallowed whole rows."""
    breaks = np.zeros(cells.num_rows, dtype=np.int64)
    swallowed = np.zeros(cells.num_rows, dtype=bool)
    mark = re.escape(dialect.delimiter or "\x1f")
    gaps = min(cells.num_columns - 1, 500)
    row = rf"\n(?:[^\n{mark}]*{mark}[^ \n]??){{{gaps}}}[^\n{mark}]*\n"
    for column in cells.columns:
        counts = np.asarray(pc.count_substring(column, "\n").fill_null(0))
        breaks += counts
        if (several := counts > 1).any():
            suspects = column.filter(several)
            prose = mask(pc.match_substring(suspects, f"{dialect.delimiter} "))
            swallowed[several] |= mask(pc.match_substring_regex(suspects, row)) & ~prose
    if swallowed.any():
        position = int(swallowed.argmax())
        raise BAD_QUOTES.error(line=first_line + position + int(breaks[:position].sum()))


def _is_blank(text: Text) -> Mask:
    return np.asarray(pc.utf8_is_space(text).fill_null(True), dtype=bool)


def _has_text(text: Text) -> bool:
    return not (_is_blank(text[:20]).all() and _is_blank(text).all())


def _blank_rows(cells: pa.Table) -> Mask:
    blank = np.ones(cells.num_rows, dtype=bool)
    for column in cells.columns:
        blank &= _is_blank(column)
        if not blank.any():
            break
    return blank


def _table_end(cells: pa.Table, blank: Mask) -> tuple[int, list[Row]]:
    """Where the notes and totals below the table start, and those rows."""
    positions = np.flatnonzero(~blank)[-_LONGEST_FOOTER:]
    rows: list[Row] = []
    # Notes have a cell or two. `rows` runs upwards, and ends with the last row that has more.
    for position in positions[::-1]:
        rows.append([(column[position].as_py() or "").strip() for column in cells.columns])
        if filled(rows[-1]) > min(2, cells.num_columns - 1, cells.num_columns // 2):
            break
    else:
        return len(blank), []
    last, *tail = rows[::-1]
    positions = positions[len(positions) - len(rows) :]
    if _TOTAL(last[0]) and not tail and len(positions) and _is_only_total(cells, positions[0]):
        return int(positions[0]), [last]
    for at, row in enumerate(tail, start=1):
        text = next(filter(None, row))
        apart = positions[at] > positions[at - 1] + 1
        if not is_number(text) and (apart or _NOTE(text) or (row[0] and is_number(last[0]))):
            if at == 1 and _TOTAL(last[0]) and _is_only_total(cells, positions[0]):
                return int(positions[0]), [last, *tail]
            return int(positions[at]), tail[at - 1 :]
    return len(blank), []


def _is_only_total(cells: pa.Table, position: int) -> bool:
    first = cells.column(0)
    return position > 1 and pc.index(first, first[position]).as_py() == position


def _shown(field: Field) -> "Array | pd.api.extensions.ExtensionArray":
    """Numbers as numbers, unless that would lose something."""
    numbers = field.numbers
    if numbers is None or field.strays:
        return as_column(field.text)
    if not is_whole(numbers):
        return numbers
    if (np.abs(numbers) >= EXACT_BELOW).any():
        return as_column(field.text)
    if not field.missing:
        return numbers.astype(np.int64)
    return pd.arrays.IntegerArray(np.nan_to_num(numbers).astype(np.int64), np.isnan(numbers))


def as_column(text: Text) -> pd.api.extensions.ExtensionArray:
    return pd.array(text, dtype="str")

"""CSV and its relatives, as a table."""

import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice, zip_longest

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from clusterdeck.engine.arrays import Array, Mask
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading import limits
from clusterdeck.engine.reading.cells import check_quotes, split_cells
from clusterdeck.engine.reading.fields import EXACT_BELOW, Field, number_field, text_field
from clusterdeck.engine.reading.header import find_header
from clusterdeck.engine.reading.levels import TEXT, Text
from clusterdeck.engine.reading.numbers import is_number, is_whole, usual_decimal_mark
from clusterdeck.engine.reading.sample import Dialect, Row, filled
from clusterdeck.engine.reading.table import NO_ROWS, Guess, Table, unique_names
from clusterdeck.engine.reading.unpack import count_lines
from clusterdeck.engine.reading.wording import quoted, skipped
from clusterdeck.engine.recipe.reading import DECIMAL_MARKS, SEPARATORS, name_of

LONG_ROW = Problem(
    "Line {line} has {cells} cells, but the table has {width} columns. Put quotes around cells "
    "that contain the separator, or set kind to baskets if each line is a list of items."
)

_PLAIN = re.compile(r"(?:-?[\d.]+(?:[eE][-+]?\d+)?)?").fullmatch
_FRACTION = re.compile(r"\.\d*[1-9]").search
# A unit, a phone number, or an article code such as 2E5.
_MORE_THAN_A_NUMBER = r"[%\p{Sc}]|^\s*\+|^\d+E\d+$|\d [°\pL]"
_LONGEST_FOOTER = 60
_TOTAL = re.compile(r"(?i)(?:grand )?totals?:?|sum|summe|gesamt|insgesamt").fullmatch
_NOTE = re.compile(r"^[#*(©]|:(?: |$)|\S+ \S+ \S+ ").search


def read_delimited(key: str, name: str, data: bytes, dialect: Dialect, sample: list[Row]) -> Table:
    header = find_header(sample)
    width = len(header.names)
    first_line = next(islice(dialect.rows(data), header.body, None), (0, []))[0]
    if not first_line:
        raise NO_ROWS.error()
    lines = count_lines(data) - (first_line - 1)
    limits.check_shape(lines, width)
    probes = list(zip_longest([""] * width, *sample[header.body :], fillvalue=""))[:width]
    mark = usual_decimal_mark(probes, dialect.delimiter)
    decimal = [mark == "." and _is_decimal(probe) for probe in probes]
    cells, long_rows = split_cells(data, dialect, first_line, decimal)
    if cells.num_rows < lines:
        check_quotes(cells, dialect, first_line)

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
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        names = unique_names(labels[at] for at in used)
        fields = tuple(pool.map(partial(_field, mark=mark), names, cells.select(used).columns))
    notices = [
        *_aside(header.titles, "above the data"),
        *([] if any(labels) else ["The file has no header row, so the columns are numbered."]),
        *skipped(int(blank.sum()), "empty row"),
        *skipped(width - len(used), "empty column"),
        *_aside(footer, "below the data"),
    ]
    if len(blank) < lines:
        notices.append(f"Line breaks inside quoted cells: {lines - len(blank):,}.")
    written = zip(fields, cells.select(used).columns, strict=True)
    frame = pd.DataFrame({field.name: _shown(field, text) for field, text in written}, copy=False)
    guesses = (
        Guess("separator", name_of(dialect.delimiter, SEPARATORS), tuple(SEPARATORS)),
        Guess("decimal", name_of(mark, DECIMAL_MARKS), tuple(DECIMAL_MARKS)),
        Guess("header", str(first_line - 1 if any(labels) else 0)),
        Guess("footer", str(len(footer))),
        Guess("missing", None),
    )
    return Table(key, name, frame, fields, notices=tuple(notices), guesses=guesses)


def _is_decimal(cells: tuple[str, ...]) -> bool:
    """Such a column is no id, so its text need not be kept."""
    return any(map(_FRACTION, cells)) and all(map(_PLAIN, cells[:50]))


def _field(name: str, column: pa.ChunkedArray, mark: str) -> Field:
    if column.type == TEXT:
        return text_field(name, column.combine_chunks(), mark)
    return number_field(name, column.to_numpy())


def _aside(rows: list[Row], where: str) -> list[str]:
    example = quoted(next(filter(None, rows[0]), "")) if rows else ""
    return skipped(len(rows), "line", f"{where}, from {example}")


def _is_blank(text: Text) -> Mask:
    blank = pc.utf8_is_space(text).fill_null(True) if text.type == TEXT else text.is_null()
    return np.asarray(blank, dtype=bool)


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
        values = (column[position].as_py() for column in cells.columns)
        rows.append(["" if value is None else str(value).strip() for value in values])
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


def _shown(field: Field, written: pa.ChunkedArray) -> "Array | pd.api.extensions.ExtensionArray":
    """Numbers as numbers, unless that would lose something."""
    numbers = field.numbers
    if numbers is None or field.strays:
        return as_column(field.text)
    if (
        written.type == TEXT
        and pc.any(pc.match_substring_regex(written, _MORE_THAN_A_NUMBER)).as_py()
    ):
        return as_column(written)
    if not is_whole(numbers) or np.isinf(numbers).any():
        return numbers
    if (np.abs(numbers) >= EXACT_BELOW).any():
        return numbers if field.text is None else as_column(field.text)
    if not field.missing:
        return numbers.astype(np.int64)
    return pd.arrays.IntegerArray(np.nan_to_num(numbers).astype(np.int64), np.isnan(numbers))


def as_column(text: Text) -> pd.api.extensions.ExtensionArray:
    return pd.array(text, dtype="str")

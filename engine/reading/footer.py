"""Where a table ends: above its notes and totals, or where the user says."""

import re
from collections.abc import Callable
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clusterdeck.engine.arrays import Mask
from clusterdeck.engine.reading.levels import NO_NUMBER
from clusterdeck.engine.reading.numbers import Mark, is_number
from clusterdeck.engine.reading.sample import Row, filled
from clusterdeck.engine.reading.totals import numbers_of

_LONGEST_FOOTER = 60
_FEWEST_SUMMED = 3
_TOTAL = re.compile(r"(?i)(?:grand )?totals?:?|sum|summe|gesamt|insgesamt").fullmatch
_NOTE = re.compile(r"^[#*(©]|:(?: |$)|\S+ \S+ \S+ ").search
_SAYS_SOMETHING = re.compile(rb'[^\s,;|"]').search


def filled_lines(data: bytes) -> list[bytes]:
    """Those with more than separators."""
    return list(filter(_SAYS_SOMETHING, data.split(b"\n")))


def footer_start(data: bytes, count: int) -> int:
    """The offset of the last `count` filled lines."""
    end = len(data)
    while count and end:
        start = data.rfind(b"\n", 0, end - 1) + 1
        count -= bool(_SAYS_SOMETHING(data, start, end))
        end = start
    return end


def table_end(cells: pa.Table, blank: Mask, names: Row, mark: Mark) -> tuple[int, list[Row]]:
    """Where the notes and totals below the table start, and those rows."""
    # However the blank rows lie, this stretch holds enough others.
    first = max(len(blank) - _LONGEST_FOOTER - int(np.count_nonzero(blank)), 0)
    positions = first + np.flatnonzero(~blank[first:])[-_LONGEST_FOOTER:]
    if not len(positions):
        return len(blank), []

    @cache
    def row(at: int) -> Row:
        values = (column[positions[at]].as_py() for column in cells.columns)
        return ["" if value is None else str(value).strip() for value in values]

    apart = np.append(False, np.diff(positions) > 1)
    end = min(_sparse_notes(row, apart), _wordy_notes(row, apart, names))
    if end > 2 and _is_total(cells, int(positions[end - 1]), row(end - 1), row(end - 2), mark):
        end -= 1
    if end == len(positions):
        return len(blank), []
    return int(positions[end]), [row(at) for at in range(end, len(positions))]


def _sparse_notes(row: Callable[[int], Row], apart: Mask) -> int:
    """Where notes of a cell or two start, below the last row that has more."""
    count = len(apart)
    most = min(2, len(row(0)) - 1, len(row(0)) // 2)
    last = next((at for at in reversed(range(count)) if filled(row(at)) > most), count)
    for at in range(last + 1, count):
        text = next(filter(None, row(at)), "")
        if not is_number(text) and (
            apart[at] or _NOTE(text) or (row(at)[0] and is_number(row(last)[0]))
        ):
            return at
    return count


def _wordy_notes(row: Callable[[int], Row], apart: Mask, names: Row) -> int:
    """Where, after an empty row, the columns that had numbers have words, or a new header."""
    count = len(apart)
    for start in (at for at in range(2, count) if apart[at]):
        above = zip(row(start - 1), row(start - 2), strict=True)
        numeric = [at for at, pair in enumerate(above) if all(map(is_number, pair))]
        below = [row(at)[column].lower() for at in range(start, count) for column in numeric]
        if set(below) - set(NO_NUMBER) and not any(map(is_number, below)):
            return start
        top = next((row(at) for at in range(start, count) if filled(row(at)) > 1), names)
        if top != names:
            headings = {top[at].lower() for at in numeric} - set(NO_NUMBER)
            if len(headings) > 1 and not any(map(str.isdigit, "".join(headings))):
                return start
    return count


def _is_total(cells: pa.Table, position: int, row: Row, above: Row, mark: Mark) -> bool:
    """The only row that is called a total; or one without a name that holds the sums."""
    at = next((at for at, cell in enumerate(row) if cell), 0)
    if _TOTAL(row[at]):
        return bool(pc.index(cells[at], cells[at][position]).as_py() == position)
    if at == 0 or not above[0] or position < _FEWEST_SUMMED:
        return False
    return all(_is_sum(cells[at][: position + 1], mark) for at, cell in enumerate(row) if cell)


def _is_sum(column: pa.ChunkedArray, mark: Mark) -> bool:
    numbers = numbers_of(column, mark)
    if numbers is None or np.count_nonzero(np.nan_to_num(numbers)) <= _FEWEST_SUMMED:
        return False
    with np.errstate(all="ignore"):
        return bool(np.isclose(np.nansum(numbers[:-1]), numbers[-1], rtol=1e-9, atol=0))

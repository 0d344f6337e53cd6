"""Where a table ends: above its notes and totals, or where the user says."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clusterdeck.engine.arrays import Mask
from clusterdeck.engine.reading.numbers import is_number
from clusterdeck.engine.reading.sample import Row, filled

_LONGEST_FOOTER = 60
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


def table_end(cells: pa.Table, blank: Mask) -> tuple[int, list[Row]]:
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

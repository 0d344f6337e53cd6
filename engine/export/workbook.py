"""Rows as an Excel workbook, in which text stays text and no digit is lost."""

import datetime
import math
import tempfile
from collections.abc import Callable, Iterable
from typing import IO, Any

import numpy as np
import pandas as pd

from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading.wording import quoted

TOO_WIDE = Problem(
    "Excel takes {limit:,} columns, and this table has {count:,}. Write it as CSV or Parquet."
)
LONG_CELL = Problem(
    "An Excel cell takes {limit:,} characters, and one in the column {column} has {count:,}. "
    "Write the table as CSV or Parquet."
)

# Below the header. Further rows go on further sheets.
SHEET_ROWS = 2**20 - 1
_COLUMNS, _CHARACTERS = 2**14, 2**15 - 1
# Excel keeps 15 digits, and shows a whole number of 12 or more as 1.23457E+11 unless told not to.
_EXACT, _SHOWN_WHOLE = 10**15, 10**11
# Excel has no earlier dates, and counts a 29 February 1900.
_FIRST_DAY = datetime.datetime(1900, 3, 1)
_WIDTHS, _MEASURED_ROWS = (9, 50), 100
_FORMATS = {"whole": "0", "day": "yyyy-mm-dd", "time": "yyyy-mm-dd hh:mm:ss"}


def write_workbook(chunks: Iterable[pd.DataFrame], out: IO[bytes]) -> None:
    from xlsxwriter.exceptions import FileCreateError  # Deferred to keep start-up fast.

    try:
        _write(chunks, out)
    except FileCreateError as error:
        # The system's own error, such as a full disk, which callers know what to do with.
        raise error.args[0] from None


def _write(chunks: Iterable[pd.DataFrame], out: IO[bytes]) -> None:
    import xlsxwriter

    with tempfile.TemporaryDirectory() as scratch:
        options = {"constant_memory": True, "use_zip64": True, "tmpdir": scratch}
        # Closed after a refusal too, or its scratch files would stay open.
        with xlsxwriter.Workbook(out, options) as book:
            formats = {name: book.add_format({"num_format": it}) for name, it in _FORMATS.items()}
            sheet = None
            for frame in chunks:
                _check(frame)
                sheet = sheet or _Sheet(book, formats, frame)
                for cells in zip(*(_values(cells) for _, cells in frame.items()), strict=True):
                    if sheet.rows == SHEET_ROWS:
                        sheet = _Sheet(book, formats, frame)
                    sheet.add(cells)


class _Sheet:
    def __init__(self, book: Any, formats: dict[str, Any], frame: pd.DataFrame) -> None:
        self._sheet, self._formats, self.rows = book.add_worksheet(), formats, 0
        self._writers: dict[type, Callable[[int, int, Any], None]] = {
            str: self._text,
            int: self._number,
            float: self._number,
            bool: self._sheet.write_boolean,
            datetime.datetime: self._date,
            pd.Timestamp: self._date,
        }
        self._sheet.freeze_panes(1, 0)
        self._sheet.set_row(0, None, book.add_format({"bold": True}))
        for at, (name, cells) in enumerate(frame.head(_MEASURED_ROWS).items()):
            width = max(len(str(cell)) for cell in (name, *cells.tolist())) + 2
            self._sheet.set_column(at, at, int(np.clip(width, *_WIDTHS)))
            self._text(0, at, name)

    def add(self, cells: Iterable[Any]) -> None:
        self.rows += 1
        row, writers, other = self.rows, self._writers, self._text
        for column, cell in enumerate(cells):
            if cell is not None:
                writers.get(type(cell), other)(row, column, cell)

    def _text(self, row: int, column: int, cell: object) -> None:
        text = str(cell)
        if text.startswith("<r>") and text.endswith("</r>"):
            # xlsxwriter would copy such a text into the file as its own markup.
            self._sheet.write_rich_string(row, column, text[0], text[1], text[2:])
        else:
            self._sheet.write_string(row, column, text)

    def _number(self, row: int, column: int, cell: float) -> None:
        if -_SHOWN_WHOLE < cell < _SHOWN_WHOLE:
            self._sheet.write_number(row, column, cell)
        elif abs(cell) < _EXACT:
            self._sheet.write_number(
                row, column, cell, None if cell % 1 else self._formats["whole"]
            )
        elif isinstance(cell, int) or math.isinf(cell):
            self._text(row, column, cell)
        else:
            self._sheet.write_number(row, column, cell)

    def _date(self, row: int, column: int, cell: datetime.datetime) -> None:
        if cell.tzinfo or cell < _FIRST_DAY:
            self._text(row, column, cell)
        else:
            shown = "day" if cell.time() == datetime.time() else "time"
            self._sheet.write_datetime(row, column, cell, self._formats[shown])


def _values(cells: "pd.Series[Any]") -> list[Any]:
    """As Python's own types, with None for a gap."""
    values = cells.to_numpy(object, copy=True)
    values[cells.isna().to_numpy()] = None
    if cells.dtype != object:
        return list(values)
    return [cell.item() if isinstance(cell, np.number | np.bool_) else cell for cell in values]


def _check(frame: pd.DataFrame) -> None:
    if frame.shape[1] > _COLUMNS:
        raise TOO_WIDE.error(limit=_COLUMNS, count=frame.shape[1])
    for name, cells in frame.items():
        lengths: Any = cells.astype("str").str.len().dropna() if cells.dtype.kind in "OU" else []
        if (longest := int(np.max(np.asarray(lengths), initial=len(str(name))))) > _CHARACTERS:
            raise LONG_CELL.error(limit=_CHARACTERS, column=quoted(str(name)), count=longest)

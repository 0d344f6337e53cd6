"""Run as a script: a workbook on standard input, and one sheet of it on standard output.

The output is a line of JSON about the sheet, then its rows with tabs between the cells. This is
a process of its own because calamine lays out a sheet's whole rectangle at once, gigabytes for a
stray cell, and aborts when that fails. For a quick start, it imports nothing of clusterdeck.
"""

import io
import json
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta

from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotLoaded,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

# With these, a row is always one line. The vertical tab becomes a line break again.
_ONE_LINE = str.maketrans({"\t": " ", "\n": "\v", "\r": None, "\0": None})
# Excel keeps 15 digits.
_LONGEST_WHOLE = 1e16


def _cap(memory: int, seconds: int) -> None:
    if sys.platform != "win32":
        import resource

        caps = {resource.RLIMIT_AS: memory, resource.RLIMIT_CPU: seconds, resource.RLIMIT_CORE: 0}
        for what, most in caps.items():
            # It fails where the cap is lower already.
            with suppress(ValueError, OSError):
                resource.setrlimit(what, (most, most))


def _sheet(book: CalamineWorkbook, name: str, merged: bool) -> CalamineSheet:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=merged)
    except MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _first_table(book: CalamineWorkbook, names: list[str], merged: bool) -> CalamineSheet:
    """Cover sheets, and empty and hidden ones, give way."""
    hidden = {s.name for s in book.sheets_metadata if s.visible != SheetVisibleEnum.Visible}
    tallest = None
    for name in [name for name in names if name not in hidden] or names:
        sheet = _sheet(book, name, merged)
        if sheet.height > 1 and sheet.width > 1:
            return sheet
        if tallest is None or sheet.height > tallest.height:
            tallest = sheet
    if tallest is None:
        raise ValueError("it has no sheet with cells")
    return tallest


def _text(cell: object, mark: str) -> str:
    if type(cell) is float:
        whole = cell.is_integer() and abs(cell) < _LONGEST_WHOLE
        return str(int(cell)) if whole else repr(cell).replace(".", mark)
    if type(cell) is str:
        return cell if cell.isprintable() else cell.translate(_ONE_LINE)
    return _text(cell.total_seconds(), mark) if isinstance(cell, timedelta) else str(cell)


def _rows(sheet: CalamineSheet, mark: str) -> Iterator[list[str]]:
    """A cell that is merged downwards counts in each of its rows that has cells of its own."""
    if sheet.start is None:
        return
    # The rows are handed over from the sheet's top, but the columns from the first that is used.
    margin, opening = sheet.start[1], defaultdict(list)
    with suppress(MergedCellsNotLoaded, MergedCellsNotSupported):
        for (top, left), (bottom, _) in sheet.merged_cell_ranges:
            if bottom > top and 0 <= left - margin < sheet.width:
                opening[top].append((left - margin, bottom))
    merged: list[tuple[int, int, str]] = []
    for at, cells in enumerate(sheet.iter_rows()):
        row = [_text(cell, mark) for cell in cells]
        if merged and (merged := [each for each in merged if each[1] >= at]) and any(row):
            for column, _, text in merged:
                row[column] = text
        if at in opening:
            merged += [(column, bottom, row[column]) for column, bottom in opening[at]]
        yield row


def main() -> None:
    wanted, mark, merged, memory, seconds = json.loads(sys.stdin.buffer.readline())
    _cap(memory, seconds)
    with io.TextIOWrapper(sys.stdout.buffer, "utf-8", newline="\n") as out:
        try:
            book = CalamineWorkbook.from_filelike(io.BytesIO(sys.stdin.buffer.read()))
            names = [s.name for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
            if wanted is not None and wanted not in names:
                print(json.dumps({"names": names}), file=out)
                return
            sheet = _first_table(book, names if wanted is None else [wanted], merged)
        except BaseException as error:  # A panic in Rust is no Exception.
            print(json.dumps({"error": str(error)}), file=out)
            return
        about = {"names": names, "name": sheet.name, "shape": [sheet.height, sheet.width]}
        print(json.dumps(about), file=out, flush=True)
        out.writelines("\t".join(row) + "\n" for row in _rows(sheet, mark))


if __name__ == "__main__":
    main()

"""Measure the full table into a CSV file, and print its summary as Markdown.

Cells that the file has already are not measured again, so a run can be stopped and resumed.
"""

import argparse
import tempfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from playwright.sync_api import Browser

from benchmarks.table import browser, figures, processes
from benchmarks.table.cases import METHODS, OTHER_PAGES, case_of
from benchmarks.table.figures import Cell, Figure
from benchmarks.table.inputs import ROWS, SHAPES, Input
from benchmarks.table.summary import summary
from clusterdeck.engine.warm import is_warm, warm
from tests.browser.driver import chromium

DOORS = "python", "command", "browser"


def _measure(cell: Cell, folder: Path, window: Browser, with_peer: bool) -> Iterator[Figure]:
    case = case_of(cell.method)
    file, small = (Input(case.kind, rows, cell.shape).path(folder) for rows in (cell.rows, ROWS[0]))
    if cell.door == "browser":
        return browser.figures(window, case, file)
    if cell.door == "command":
        return processes.command(case, file)
    return processes.python(case, small, file, with_peer)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.table", description=__doc__)
    parser.add_argument("out", type=Path, help="the CSV file")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--rows", nargs="+", type=int, default=ROWS)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=SHAPES)
    parser.add_argument("--doors", nargs="+", choices=DOORS, default=DOORS)
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--again", action="store_true", help="replace cells that the file has")
    asked = parser.parse_args()
    if not is_warm():
        warm()
    cells = figures.read(asked.out) if asked.out.exists() else {}
    with tempfile.TemporaryDirectory() as folder, chromium() as window:
        for rows, shape, name, door in product(
            asked.rows, asked.shapes, asked.methods, asked.doors
        ):
            cell = Cell(name, door, rows, shape)
            if (asked.again or cell not in cells) and (
                door == "browser" or name not in OTHER_PAGES
            ):
                cells[cell] = list(_measure(cell, Path(folder), window, not asked.no_peers))
                figures.write(asked.out, sorted(cells.items()))
    # From the file, whose figures are rounded, as the docs' summary is.
    print(summary(figures.read(asked.out)))


if __name__ == "__main__":
    main()

"""The table's figures, and the CSV file that keeps them."""

import csv
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import astuple, dataclass, fields
from pathlib import Path
from typing import NamedTuple

OURS = "clusterdeck"
# Given what its peer must be told, such as epsilon, where `OURS` chooses that from the data.
TOLD = "clusterdeck, told"
# The quality of a run that was ended after its `seconds`.
STOPPED = "stopped"


class Cell(NamedTuple):
    method: str
    door: str
    rows: int
    shape: str


@dataclass(frozen=True)
class Figure:
    what: str
    seconds: float | None
    megabytes: int | None = None
    quality: str = ""


def read(path: Path) -> dict[Cell, list[Figure]]:
    cells = defaultdict(list)
    _, *lines = csv.reader(path.read_text("utf-8").splitlines())
    for method, door, rows, shape, what, seconds, megabytes, quality in lines:
        numbers = float(seconds) if seconds else None, int(megabytes) if megabytes else None
        cells[Cell(method, door, int(rows), shape)].append(Figure(what, *numbers, quality))
    return dict(cells)


def write(path: Path, cells: Iterable[tuple[Cell, list[Figure]]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        lines = csv.writer(file, lineterminator="\n")
        lines.writerow([*Cell._fields, *(field.name for field in fields(Figure))])
        for cell, figures in cells:
            for what, seconds, *rest in map(astuple, figures):
                lines.writerow([*cell, what, seconds and f"{seconds:.3g}", *rest])

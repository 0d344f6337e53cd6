"""The grouped matrix: a balloon for the rules from each group of left sides to each right side."""

from collections.abc import Sequence
from dataclasses import dataclass

from clusterdeck.components.figure import Figure, figure
from clusterdeck.components.rule_plots import marks
from clusterdeck.components.rule_plots.marks import Item

_CELL_PIXELS = 21
_LABELS_BELOW = 96


@dataclass(frozen=True)
class Cell:
    column: int
    row: int
    color: str
    support: float
    lines: Sequence[str]
    pick: str
    marked: bool = False


def room(size: tuple[int, int]) -> tuple[int, int]:
    """How many columns and rows stay readable."""
    return max((size[0] - 200) // 26, 3), max((size[1] - _LABELS_BELOW) // _CELL_PIXELS, 3)


def grouped_matrix(columns: Sequence[Item], rows: Sequence[Item], cells: Sequence[Cell]) -> Figure:
    sizes = marks.diameters([cell.support for cell in cells], 6, _CELL_PIXELS - 1)
    balloons = marks.pickable(
        [cell.column for cell in cells],
        [cell.row for cell in cells],
        [cell.lines for cell in cells],
        [cell.pick for cell in cells],
        size=sizes,
        color=[cell.color for cell in cells],
    )
    rings = [marks.ring(cell.column, cell.row, _CELL_PIXELS + 2) for cell in cells if cell.marked]
    below = round(0.5 * marks.label_room(columns)) + 16
    return figure(
        [balloons, *rings],
        xaxis=marks.item_axis(columns, range=[-0.5, len(columns) - 0.5], tickangle=-30),
        yaxis=marks.item_axis(rows),
        margin={"l": max(marks.label_room(rows), 110), "r": 14, "t": 4, "b": below},
        meta=marks.PICKS,
    )

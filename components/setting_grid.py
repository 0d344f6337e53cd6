"""A heat map of a score over two parameters. A click on a cell picks its setting."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from clusterdeck.components import palette
from clusterdeck.components.figure import Figure, Trace, axis, figure, plain
from clusterdeck.components.readouts import number_text
from clusterdeck.components.strip import value_text
from clusterdeck.engine.arrays import Matrix

# Translucent, so that more is stronger in both themes, and one colour of text reads on every cell.
_SCALE = [[end, palette.translucent(palette.ACCENT, 0.05 + 0.75 * end)] for end in (0, 1)]
_MOST_TICKS = 11
_ROOMY_LETTERS = 56
_MOST_LABELLED = 260


@dataclass(frozen=True)
class Side:
    """The URL parameter along one side, its title, its values, and its value on screen."""

    name: str
    title: str
    values: Sequence[Any]
    here: Any = None

    def setting(self, at: int) -> str:
        return f"{self.name} {value_text(self.values[at])}"

    def ticks(self, most: int = _MOST_TICKS, **settings: Any) -> dict[str, Any]:
        """An axis on which the values lie at 0, 1, 2 and so on, as they do on a slider."""
        is_text = any(isinstance(value, str) for value in self.values)
        at = list(range(0, len(self.values), 1 if is_text else math.ceil(len(self.values) / most)))
        text = [plain(value_text(self.values[each]), 16) for each in at]
        placed = {"range": [-0.5, len(self.values) - 0.5], "type": "linear", "fixedrange": True}
        return axis(self.title, tickvals=at, ticktext=text, showgrid=False, **placed | settings)

    @property
    def place(self) -> float | None:
        """Where `here` lies along `ticks`."""
        if self.here in self.values:
            return self.values.index(self.here)
        numbers = all(isinstance(value, int | float) for value in (self.here, *self.values))
        if not numbers or not self.values[0] <= self.here <= self.values[-1]:
            return None
        return float(np.interp(self.here, self.values, range(len(self.values))))


def setting_grid(
    across: Side,
    up: Side,
    scores: Matrix,
    title: str,
    is_count: bool = False,
    notes: Sequence[Sequence[str]] | None = None,
) -> Figure:
    """`scores[up, across]` is NaN for a gap. A cell's note is plain lines for its tooltip.

    Counts are coloured by their logarithm.
    """

    def about(row: int, column: int) -> str:
        lines = [
            f"{across.setting(column)}, {up.setting(row)}",
            *[f"{title}: {labels[row][column]}"] * bool(labels[row][column]),
            *(notes[row][column].splitlines() if notes else ()),
        ]
        return "<br>".join(plain(line, 120) for line in lines)

    labels = [[_label(value, is_count) for value in line] for line in scores.tolist()]
    cells = [
        [(row, column) for column in range(len(across.values))] for row in range(len(up.values))
    ]
    shades = np.log10(1 + scores) if is_count else scores
    grid = {
        "type": "heatmap",
        "name": "settings",
        "z": [[z if math.isfinite(z) else None for z in line] for line in shades.tolist()],
        "hovertext": [[about(*cell) for cell in line] for line in cells],
        "hoverinfo": "text",
        "customdata": [[[across.values[c], up.values[r]] for r, c in line] for line in cells],
        "colorscale": _SCALE,
        "colorbar": _key(title, scores, is_count),
        "xgap": 1,
        "ygap": 1,
    }
    if scores.size <= _MOST_LABELLED:
        short = [[_short(value, is_count) for value in line] for line in scores.tolist()]
        letters = len(across.values) * max(len(text) for line in short for text in line)
        font = {"size": 12 if letters <= _ROOMY_LETTERS else 10}
        grid |= {"text": short, "texttemplate": "%{text}", "textfont": font}
    return figure(
        [grid, *_here(across.place, up.place)],
        xaxis=across.ticks(),
        yaxis=up.ticks(16, automargin=True),
        meta={"pick": [across.name, up.name]},
    )


def _label(value: float, is_count: bool) -> str:
    return "" if math.isnan(value) else number_text(round(value) if is_count else value)


def _short(value: float, is_count: bool) -> str:
    if not math.isfinite(value):
        return ""
    for size, letter in (1e9, "G"), (1e6, "M"), (1e3, "k"):
        if abs(value) >= size:
            return f"{float(f'{value / size:.2g}'):g}{letter}"
    return f"{value:.0f}" if is_count or abs(value) >= 10 else f"{value:.2f}".replace("0.", ".")


def _key(title: str, scores: Matrix, is_count: bool) -> dict[str, Any]:
    font = {"size": 11, "color": palette.GREY}
    key = {"title": {"text": plain(title), "side": "right", "font": font}, "tickfont": font}
    key |= {"thickness": 10, "outlinewidth": 0, "xpad": 4}
    if not is_count:
        return key
    steps = (1, 2, 5) if np.nanmax(scores, initial=0) < 1_000 else (1,)
    counts = [0, *(step * 10**power for power in range(8) for step in steps)]
    return key | {
        "tickvals": np.log10(np.add(counts, 1)).tolist(),
        "ticktext": [f"{n:,}" for n in counts],
    }


def _here(x: float | None, y: float | None) -> list[Trace]:
    ring = {"size": 27, "symbol": "circle-open", "color": palette.MARK, "line": {"width": 2.5}}
    mark = {"type": "scatter", "name": "here", "x": [x], "y": [y], "hoverinfo": "skip"}
    return [] if x is None or y is None else [mark | {"mode": "markers", "marker": ring}]

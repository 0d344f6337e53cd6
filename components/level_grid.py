"""Grids with a column per cluster: level probabilities as bars, and prototypes as shaded cells."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from clusterdeck.components.figure import Figure, Trace, cut, figure, plain
from clusterdeck.components.palette import ACCENT, GREY, MARK, translucent
from clusterdeck.engine.arrays import Matrix, Vector

# In the side card, and enlarged: lines of the grid, characters of a line's name, and pixels.
LINES = (15, 38)
_NAME_LENGTHS = (24, 44)
_WIDTHS = (350, 660)
_CHARACTER_PIXELS = 5.6
_BAR = 0.9
# The largest clusters that have a column.
CLUSTERS = 16


def probability_grid(
    names: Sequence[tuple[str, str]],
    chances: Matrix,
    overall: Vector,
    colors: Sequence[str],
    enlarged: bool,
    note: str,
) -> Figure:
    """A bar for `chances[line, cluster]`. Each line is named by a column and one of its levels."""
    lines = list(range(len(names)))
    full = [plain(f"{column}: {level}", 120) for column, level in names]
    traces: list[Trace] = []
    for cluster, color in enumerate(colors):
        bar = {
            "type": "bar",
            "orientation": "h",
            "y": lines,
            "base": cluster - _BAR / 2,
            "width": 0.75,
        }
        hover = f"%{{customdata[0]}}<br>%{{customdata[1]:.0%}} in class {cluster}, "
        track = {
            "x": [_BAR] * len(lines),
            "marker": {"color": translucent(GREY, 0.14), "line": {"width": 0}},
            "customdata": list(
                zip(full, chances[:, cluster].tolist(), overall.tolist(), strict=True)
            ),
            "hovertemplate": hover + "%{customdata[2]:.0%} overall<extra></extra>",
        }
        filled = {
            "name": "probability",
            "x": (chances[:, cluster] * _BAR).tolist(),
            "marker": {"color": color, "line": {"width": 0}},
            "hoverinfo": "skip",
        }
        traces += [bar | track, bar | filled]
    longest = _NAME_LENGTHS[enlarged]
    short = [
        cut(column, max(longest // 2, longest - len(level) - 2)) + f": {level}"
        for column, level in names
    ]
    starts = [line for line in lines[1:] if names[line][0] != names[line - 1][0]]
    rules = [_rule(line - 0.5) for line in starts]
    return figure(traces, barmode="overlay", shapes=rules, **_frame(short, colors, enlarged, note))


def prototype_grid(
    names: Sequence[str],
    cells: Sequence[Sequence[str]],
    details: Sequence[Sequence[str]],
    contrasts: Matrix,
    colors: Sequence[str],
    enlarged: bool,
    note: str,
) -> Figure:
    """`cells[line][cluster]`, shaded by `contrasts` from -1 to 1. `details` show on hover."""
    frame = _frame(names, colors, enlarged, note)
    room = int((_WIDTHS[enlarged] - frame["margin"]["l"]) / len(colors) / _CHARACTER_PIXELS) - 1
    shades = [translucent(ACCENT, 0.6), translucent(GREY, 0.08), translucent(MARK, 0.6)]
    shading = {
        "type": "heatmap",
        "z": contrasts.tolist(),
        "zmin": -1,
        "zmax": 1,
        "colorscale": list(zip((0, 0.5, 1), shades, strict=True)),
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
        "text": [[plain(text, 160) for text in line] for line in details],
        "hovertemplate": "%{text}<extra></extra>",
    }
    down, across = np.indices(contrasts.shape).reshape(2, -1).tolist()
    words = {
        "type": "scatter",
        # The style sheet finds them by this, to give them the theme's colour.
        "uid": "cells",
        "mode": "text",
        "x": across,
        "y": down,
        "text": [plain(cell, room) if room > 2 else "" for line in cells for cell in line],
        "textfont": {"size": 10},
        "hoverinfo": "skip",
    }
    return figure([shading, words], **frame)


def _frame(
    names: Sequence[str], colors: Sequence[str], enlarged: bool, note: str
) -> dict[str, Any]:
    longest = min(max(map(len, names)), _NAME_LENGTHS[enlarged])
    bare = {
        "showgrid": False,
        "zeroline": False,
        "fixedrange": True,
        "tickangle": 0,
        "ticks": "",
        "type": "linear",
    }
    heads = [f'<span style="color:{color}">●</span>{at}' for at, color in enumerate(colors)]
    below = {"xref": "paper", "yref": "paper", "x": 1, "y": 0, "xanchor": "right", "yanchor": "top"}
    # A few lines keep to a readable height, instead of filling the card.
    lowest = max(len(names), LINES[enlarged] // 2) - 0.5
    return {
        "margin": {"l": int(14 + longest * _CHARACTER_PIXELS), "r": 10, "t": 24, "b": 20},
        "xaxis": bare
        | {"side": "top", "range": [-0.5, len(colors) - 0.5], "tickfont": {"size": 11}}
        | {"tickvals": list(range(len(colors))), "ticktext": heads},
        "yaxis": bare
        | {"range": [lowest, -0.5], "tickfont": {"size": 10}}
        | {"tickvals": list(range(len(names))), "ticktext": [plain(n, longest) for n in names]},
        "annotations": [{"text": note, "showarrow": False, "font": {"size": 10}, **below}],
    }


def _rule(height: float) -> dict[str, Any]:
    across = {"xref": "paper", "x0": 0, "x1": 1, "y0": height, "y1": height}
    return {"type": "line", **across, "line": {"color": translucent(GREY, 0.6), "width": 1}}

"""Groups side by side: a heat map, distributions and parallel coordinates."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from clusterdeck.components import palette
from clusterdeck.components.figure import Figure, Trace, axis, figure, pick_sets, plain
from clusterdeck.engine.arrays import Matrix, Vector

_SCALE = [
    [0, "rgba(28,126,214,0.75)"],
    [0.5, "rgba(150,155,165,0.08)"],
    [1, "rgba(232,100,20,0.75)"],
]
_SHADING = {"zmin": -1, "zmax": 1, "colorscale": _SCALE, "showscale": False, "xgap": 1, "ygap": 1}
_WORD_STARTS = re.compile(r"(?<=[ _-])|(?<=[a-z])(?=[A-Z])")
_LETTER_PIXELS = 6.8
_SIDE_LETTERS = 28
_ROOMY_PIXELS, _TALLEST_ROW = 40, 120
# Long titles beside a heat map take only the room that cells of this width leave.
_CELL_PIXELS = 110


@dataclass(frozen=True, slots=True)
class Group:
    # What a click puts into the URL's `group`. Empty for the whole.
    value: str
    short: str
    name: str
    color: str
    chosen: bool = False

    @property
    def title(self) -> str:
        return f"{self.short} · {self.name}" if self.short else self.name

    def label(self, letters: int) -> str:
        text = plain(self.title, letters)
        return f'<span style="color:{self.color}">●</span> ' + (
            f"<b>{text}</b>" if self.chosen else text
        )


def heat_map(
    groups: Sequence[Group],
    titles: Sequence[str],
    leans: Matrix,
    texts: Sequence[Sequence[str]],
    size: tuple[int, int],
) -> Figure:
    """A row per title and a column per group. `leans` run from -1 to 1."""
    width, height = size
    side_letters = max(int((width - _CELL_PIXELS * len(groups)) / _LETTER_PIXELS), _SIDE_LETTERS)
    left = _margin(titles, side_letters)
    letters = int((width - left) / len(groups) / _LETTER_PIXELS)
    spare = letters - max(len(text) for row in texts for text in row)
    is_roomy = spare >= 4 and height / len(titles) >= _ROOMY_PIXELS
    cells = {
        "type": "heatmap",
        "z": leans.round(3).tolist(),
        "text": [[plain(text) for text in row] for row in texts],
        "hovertext": [[f"{plain(g.name)}<br>{plain(t)}" for g in groups] for t in titles],
        "customdata": [[group.value or None for group in groups]] * len(titles),
        "hovertemplate": "%{hovertext}: %{text}<extra></extra>",
        "texttemplate": "%{text}" * (spare >= -1),
        "textfont": {"size": 14 if is_roomy else 11},
        **_SHADING,
    }
    heads = [_head(group, letters) for group in groups]
    frame = {"type": "rect", "yref": "paper", "y0": 0, "y1": 1, "line": {"width": 2}}
    frames = [
        frame | {"x0": at - 0.5, "x1": at + 0.5, "line": {"width": 2, "color": group.color}}
        for at, group in enumerate(groups)
        if group.chosen
    ]
    top = 12 + 14 * (max(head.count("<br>") for head in heads) + 1)
    bottom = max(height - top - _TALLEST_ROW * len(titles), 8)
    return figure(
        [cells],
        margin={"l": left, "r": 10, "t": top, "b": bottom},
        xaxis=_listed(heads, side="top", tickfont={"size": 11 if letters > 2 else 8}),
        yaxis=_listed([plain(title, side_letters) for title in titles], autorange="reversed"),
        shapes=frames,
        meta=pick_sets("group"),
    )


def ridges(
    groups: Sequence[Group], title: str, edges: Vector, shares: Matrix, medians: Vector, scale: str
) -> Figure:
    """A histogram for each group, with a mark at its median. `scale` is Plotly's type of axis."""
    across = np.repeat(edges * (1000 if scale == "date" else 1), 2).tolist()
    medians = medians * (1000 if scale == "date" else 1)
    traces: list[Trace] = []
    for at, (group, own) in enumerate(zip(groups, shares, strict=True)):
        heights = np.pad(np.repeat(own / (own.max() or 1), 2), 1)
        outline = {
            "x": across,
            "y": (at + 0.4 - 0.85 * heights).round(3).tolist(),
            "fill": "toself",
        }
        fill = palette.translucent(group.color, 0.8 if group.chosen else 0.4)
        traces.append({**outline, "mode": "none", "fillcolor": fill, "hoverinfo": "skip"})
    marks = {
        "x": [None if np.isnan(median) else float(median) for median in medians],
        "y": [at + 0.4 for at in range(len(groups))],
        "mode": "markers",
        "marker": {"symbol": "triangle-up", "size": 9, "color": [g.color for g in groups]},
        "hovertext": [plain(group.name) for group in groups],
        "customdata": [group.value or None for group in groups],
        "hovertemplate": "%{hovertext}<br>median %{x}<extra></extra>",
    }
    ends = np.log10(edges[[0, -1]]).tolist() if scale == "log" else [across[0], across[-1]]
    ticks = (
        {"dtick": "D2" if ends[1] - ends[0] < 3 else 1, "tickformat": ",~r"}
        if scale == "log"
        else {}
    )
    return _by_group([*traces, marks], groups, axis(title, type=scale, range=ends, **ticks))


def level_bars(
    groups: Sequence[Group], title: str, levels: Sequence[str], shares: Matrix
) -> Figure:
    """A bar for each group, cut into the shares of its levels."""
    bars = [
        {
            "type": "bar",
            "orientation": "h",
            "x": column.round(4).tolist(),
            "name": plain(level, 24),
            "marker": {"color": palette.translucent(color, 0.55)},
            "text": [f"{share:.0%}" * bool(share >= 0.06) for share in column],
            "textposition": "inside",
            "insidetextanchor": "middle",
            "textangle": 0,
            "hovertext": [f"{plain(group.name)}<br>{plain(level)}" for group in groups],
            "customdata": [group.value or None for group in groups],
            "hovertemplate": "%{hovertext}: %{x:.1%}<extra></extra>",
        }
        for level, column, color in zip(levels, shares.T, palette.GROUPS[::-1], strict=False)
    ]
    drawn = _by_group(bars, groups, axis(title, range=[0, 1], tickformat=".0%"))
    key = {
        "orientation": "h",
        "traceorder": "normal",
        "y": 1,
        "yanchor": "bottom",
        "itemclick": False,
    }
    drawn["layout"] |= {"barmode": "stack", "bargap": 0.2, "showlegend": True, "legend": key}
    return drawn


def parallel(
    groups: Sequence[Group],
    titles: Sequence[str],
    marks: Sequence[Sequence[tuple[float, str]]],
    middles: Matrix,
    rows: Matrix,
    width: int,
) -> Figure:
    """A line per group through its `middles`, and faint ones for some `rows` of the chosen one."""
    places, letters = list(range(len(titles))), int(width / len(titles) / _LETTER_PIXELS) - 1
    chosen = next(group for group in groups if group.chosen)
    faint = {
        "x": [*places, None] * len(rows),
        "y": _gapped(np.pad(rows, ((0, 0), (0, 1)), constant_values=np.nan).ravel()),
        "mode": "lines",
        "line": {"color": palette.translucent(chosen.color, 0.13), "width": 1},
        "hoverinfo": "skip",
    }
    lines = [
        {
            "x": places,
            "y": _gapped(middle),
            "mode": "lines+markers",
            "line": {"color": group.color, "width": 4 if group.chosen else 1.5},
            "opacity": 1 if group.chosen or len(groups) < 12 else 0.45,
            "customdata": [group.value] * len(places),
            "hovertemplate": f"{plain(group.name)}<extra></extra>",
        }
        for group, middle in sorted(zip(groups, middles, strict=True), key=lambda it: it[0].chosen)
    ]
    note = {"showarrow": False, "xanchor": "left", "xshift": 3, "font": {"size": 10}}
    notes = [
        {**note, "x": at, "y": height, "text": plain(text, letters)}
        for at, its in enumerate(marks)
        for height, text in its
    ]
    heads = [_wrapped(title, letters, 2) for title in titles]
    return figure(
        [faint, *lines],
        margin={"l": 10, "r": 10, "t": 10, "b": 40},
        xaxis=_listed(
            heads, range=[-0.5, len(titles) - 0.3], showgrid=True, gridcolor=palette.GREY
        ),
        yaxis={"visible": False, "range": [-0.03, 1.03]},
        annotations=notes,
        meta=pick_sets("group"),
    )


def _by_group(traces: list[Trace], groups: Sequence[Group], across: dict[str, Any]) -> Figure:
    left = _margin([f"● {group.title}" for group in groups], _SIDE_LETTERS + 2)
    labels = [group.label(_SIDE_LETTERS) for group in groups]
    font = {"size": 12 if len(groups) < 24 else 9}
    return figure(
        traces,
        margin={"l": left, "r": 20, "t": 10, "b": 42},
        xaxis=across,
        yaxis=_listed(labels, range=[len(groups) - 0.4, -0.6], tickfont=font),
        meta=pick_sets("group"),
    )


def _head(group: Group, letters: int) -> str:
    dot = f'<span style="color:{group.color}">●</span>'
    if letters < 8:
        return f"{dot}<br>{plain(group.short or group.name, max(letters, 3))}"
    return f"{dot} {group.short}<br>{_wrapped(group.name, letters, 3)}"


def _wrapped(text: str, letters: int, lines: int) -> str:
    parts = [""]
    for word in _WORD_STARTS.split(text):
        if parts[-1] and len(parts) < lines and len((parts[-1] + word).strip()) > letters:
            parts.append("")
        parts[-1] += word
    return "<br>".join(plain(part.strip(), max(letters, 2)) for part in parts)


def _listed(labels: Sequence[str], **settings: Any) -> dict[str, Any]:
    ticks = {"tickvals": list(range(len(labels))), "ticktext": list(labels), "ticks": ""}
    return axis("", **{**ticks, "showgrid": False, "ticklabelstandoff": 4, **settings})


def _margin(labels: Sequence[str], most: int) -> int:
    return int(_LETTER_PIXELS * min(max(map(len, labels)), most)) + 20


def _gapped(values: Vector) -> list[float | None]:
    return [None if np.isnan(value) else value for value in values.round(3).tolist()]

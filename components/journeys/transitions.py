"""The transition matrix: a row for each step, and in it the shares of what comes next."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from clusterdeck.components import palette
from clusterdeck.components.figure import Figure, Trace, figure, pick_sets
from clusterdeck.components.journeys.panels import panel_titles, panels
from clusterdeck.components.journeys.style import SPOT, Style, dot, named, slug
from clusterdeck.components.readouts import share_text
from clusterdeck.engine.patterns.journeys.labels import Label
from clusterdeck.engine.patterns.journeys.transitions import Transitions

_SHADES = [
    [at, palette.translucent(palette.ACCENT, 0.06 + 0.74 * at**0.6)] for at in (0, 0.1, 0.4, 1)
]
_LETTERS = 24
_PIXELS_FOR_TEXT = 26, 11


def transition_id(group: int, source: Label, target: Label) -> str:
    return f"{group}_{slug(source)}_{slug(target)}"


def transition_plot(
    groups: Sequence[tuple[str, Transitions]], style: Style, size: tuple[int, int], spot: str = ""
) -> Figure:
    """All groups have the same rows, columns and shades."""
    labels = groups[0][1].labels
    sources = np.unique(np.concatenate([each.source for _, each in groups])).tolist()
    sources.sort(key=lambda at: labels[at].kind != "not begun")
    targets = np.unique(np.concatenate([each.target for _, each in groups])).tolist()
    longest = min(max(len(label.text) for label in labels), _LETTERS)
    margin = {
        "l": 34 + 6.6 * longest,
        "r": 12,
        "t": 24 if groups[0][0] else 6,
        "b": 26 + 3.3 * longest,
    }
    across = (size[0] - margin["l"] - margin["r"]) / len(groups) / len(targets)
    down = (size[1] - margin["t"] - margin["b"]) / len(sources)
    roomy = across >= _PIXELS_FOR_TEXT[0] and down >= _PIXELS_FOR_TEXT[1]

    def ticks(places: list[int]) -> dict[str, Any]:
        texts = [f"{_name(labels[at], _LETTERS)} {dot(labels[at], style)}" for at in places]
        return {
            "tickvals": list(range(len(places))),
            "ticktext": texts,
            "tickfont": {"size": min(11, max(down - 1, 7))},
            "ticks": "",
            **dict.fromkeys(("showgrid", "zeroline"), False),
            "fixedrange": True,
        }

    traces, shapes, layout = [], [], {}
    for group, (axis, domain) in enumerate(panels(len(groups))):
        trace, cell = _matrix(group, groups[group][1], sources, targets, style, spot)
        traces.append(trace | {"xaxis": f"x{axis}", "texttemplate": "%{text}" if roomy else ""})
        layout[f"xaxis{axis}"] = ticks(targets) | {"domain": domain, "tickangle": -30}
        if cell:
            box = {
                "x0": cell[1] - 0.5,
                "x1": cell[1] + 0.5,
                "y0": cell[0] - 0.5,
                "y1": cell[0] + 0.5,
            }
            shapes.append({"xref": f"x{axis}", "line": {"color": palette.MARK, "width": 2}, **box})
    return figure(
        traces,
        yaxis=ticks(sources) | {"range": [len(sources) - 0.5, -0.5]},
        margin=margin,
        shapes=shapes,
        annotations=panel_titles([title for title, _ in groups]),
        meta=pick_sets(SPOT),
        **layout,
    )


def _name(label: Label, letters: int) -> str:
    return {"not begun": "(start)", "ended": "(end)"}.get(label.kind) or named(label, letters)


def _matrix(
    group: int, found: Transitions, rows: list[int], columns: list[int], style: Style, spot: str
) -> tuple[Trace, tuple[int, int] | None]:
    """The heat map, and the cell of `spot` if it is in this one."""
    shares, texts, hovers, picks = np.full((4, len(rows), len(columns)), None, dtype=object)
    texts[:], picked = "", None
    names = [_name(label, 50) for label in found.labels]
    entries = found.source, found.target, found.count, found.share, found.wait
    for source, target, count, share, wait in zip(*(e.tolist() for e in entries), strict=True):
        cell = rows.index(source), columns.index(target)
        shares[cell], texts[cell] = share, f"{share:.0%}" if share >= 0.005 else "·"
        hovers[cell] = (
            f"<b>{names[source]} → {names[target]}</b><br>{count:,} times, {share_text(share)} of "
            f"what follows {names[source]}{style.wait_line('median wait', wait)}"
        )
        picks[cell] = transition_id(group, found.labels[source], found.labels[target])
        picked = cell if picks[cell] == spot else picked
    trace = {
        "type": "heatmap",
        "z": shares.tolist(),
        "zmin": 0,
        "zmax": 1,
        "colorscale": _SHADES,
        "showscale": False,
        "xgap": 1,
        "ygap": 1,
        "text": texts.tolist(),
        "textfont": {"size": 10},
        "hovertext": hovers.tolist(),
        "hoverinfo": "text",
        "hoverongaps": False,
        "customdata": picks.tolist(),
    }
    return trace, picked

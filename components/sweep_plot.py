"""Scores along one parameter, in panels above each other. A click picks a setting."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from clusterdeck.components import palette
from clusterdeck.components.figure import (
    LIGHT_HOVER,
    Figure,
    Trace,
    axis,
    figure,
    plain,
    upright_line,
)
from clusterdeck.components.readouts import number_text
from clusterdeck.components.setting_grid import Side
from clusterdeck.engine.sensitivity.course import Stretch

_STABLE = "#0b8a63"
_GAP = 0.075
_MARKED_POINTS = 40


@dataclass(frozen=True)
class Panel:
    name: str
    # How to read it.
    hint: str
    # One per setting, as far as they are computed. NaN leaves a gap.
    values: Sequence[float]
    is_count: bool = False
    # A share from 0 to 1 to shade behind the line, with its name.
    behind: tuple[str, Sequence[float]] | None = None


def sweep_plot(
    side: Side,
    panels: Sequence[Panel],
    stretches: Sequence[Stretch],
    failures: Mapping[int, str],
    is_ordered: bool,
) -> Figure:
    traces: list[Trace] = []
    layout: dict[str, Any] = {}
    titles, domains = [], []
    share = (1 + _GAP) / len(panels)
    for at, panel in enumerate(panels):
        number, top = str(at + 1) * bool(at), 1 - at * share
        domains.append(domain := [max(top - share + _GAP, 0), top])
        layout[f"yaxis{number}"] = _scale(panel) | {"domain": domain}
        traces.append(_line(side, panel, is_ordered) | {"yaxis": f"y{number}"})
        title = f"{panel.name} {panel.hint}".strip()
        if panel.behind:
            shaded = {"fill": "tozeroy", "fillcolor": "rgba(134,142,150,0.2)", "line": {"width": 0}}
            hover = f"{panel.behind[0]} %{{y:.1%}}<extra></extra>"
            traces.append(
                _points(side, panel.behind[1])
                | shaded
                | {"mode": "lines", "yaxis": "y9", "hovertemplate": hover}
            )
            over = {"overlaying": f"y{number}", "side": "right", "range": [0, 1.05], "dtick": 0.5}
            layout["yaxis9"] = axis("", tickformat=".0%", showgrid=False, fixedrange=True, **over)
            layout["yaxis9"]["tickfont"] = {"color": palette.MUTED}
            title += f", and in grey the share of {panel.behind[0].lower()}"
        placed = {"xref": "paper", "yref": "paper", "x": 0, "y": top, "xanchor": "left"}
        titles.append(
            {"text": plain(title, 110), "yanchor": "bottom", "showarrow": False, **placed}
        )
    # Unseen and along the whole range, so that a gap can be pointed at and picked too.
    heads = [
        plain(side.setting(at)) + f"<br>{plain(failures.get(at, ''), 90)}" * (at in failures)
        for at in range(len(side.values))
    ]
    marks = {
        "symbol": "x",
        "color": palette.MARK,
        "size": 7,
        "opacity": [int(at in failures) for at in range(len(heads))],
    }
    traces.insert(
        0,
        _points(side, [0.5] * len(heads))
        | {
            "name": "settings",
            "mode": "markers",
            "marker": marks,
            "yaxis": "y8",
            "text": heads,
            "hovertemplate": "<b>%{text}</b><extra></extra>",
        },
    )
    layout["yaxis8"] = {"visible": False, "overlaying": "y", "range": [0, 1], "fixedrange": True}

    tall = {"yref": "paper", "y0": 0, "y1": 1}
    band = {"type": "rect", "layer": "below", "line": {"width": 0}, **tall}
    place, shapes = side.place, []
    for each in stretches:
        # Seen from close by, the stretches fill the plot, and the slider's own must stand out.
        is_here = place is not None and each.first <= place <= each.last
        fill = palette.translucent(_STABLE, 0.34 if is_here else 0.17)
        ends = {"x0": each.first - 0.4, "x1": each.last + 0.4}
        shapes.append(band | ends | {"name": "stable", "fillcolor": fill})
    if place is not None:
        # Panel by panel, or it would strike through their titles.
        line = upright_line(place, palette.MARK) | {"name": "here"}
        shapes += [line | {"y0": low, "y1": high} for low, high in domains]
    spike: dict[str, Any] = {"spikethickness": 1, "spikecolor": palette.GREY, "spikedash": "solid"}
    return figure(
        traces,
        xaxis=side.ticks(anchor="free", position=0, unifiedhovertitle={"text": " "}, **spike),
        margin={"l": 56, "r": 42, "t": 24, "b": 42},
        annotations=titles,
        shapes=shapes,
        hovermode="x unified",
        hoversubplots="axis",
        hoverdistance=-1,
        hoverlabel=LIGHT_HOVER,
        meta={"pick": side.name},
        **layout,
    )


def _points(side: Side, values: Sequence[float]) -> Trace:
    return {
        "type": "scatter",
        "x": list(range(len(values))),
        "y": [value if math.isfinite(value) else None for value in values],
        "customdata": list(side.values[: len(values)]),
    }


def _line(side: Side, panel: Panel, is_ordered: bool) -> Trace:
    mode = "lines+markers" if is_ordered else "markers"
    size = 10 if not is_ordered else 5 if len(side.values) <= _MARKED_POINTS else 2.5
    line = {"color": palette.ACCENT, "width": 2, "shape": "hvh" if panel.is_count else "linear"}
    name = plain(panel.name)
    return _points(side, panel.values) | {
        "name": name,
        "mode": mode,
        "line": line,
        "marker": {"size": size, "color": palette.ACCENT},
        "text": [number_text(round(v) if panel.is_count and v == v else v) for v in panel.values],
        "hovertemplate": f"{name} %{{text}}<extra></extra>",
    }


def _scale(panel: Panel) -> dict[str, Any]:
    finite = [value for value in panel.values if math.isfinite(value)]
    top = max(finite, default=0)
    if panel.is_count and top > 20 * max(min(finite, default=1), 1):
        ticks = [1, 2, 5, 10, 20, 50, 100, 200] if top < 300 else [10**power for power in range(8)]
        return axis("", type="log", tickvals=ticks, tickformat="~s", fixedrange=True)
    whole = {"rangemode": "tozero", "dtick": 1 if top < 6 else None} if panel.is_count else {}
    return axis("", type="linear", nticks=5, fixedrange=True, **whole)

"""An episode's matches along a stream: on the curves that it came from, or among its events.

Only what lies in view is drawn, and of that no more than the pixels can show.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import numpy as np

from clusterdeck.components import palette, readouts
from clusterdeck.components.figure import Figure, Trace, axis, figure, plain
from clusterdeck.components.sankey import shortened
from clusterdeck.engine.arrays import Array, Indices, Mask, Matrix, Vector

MARGIN = {"l": 150, "r": 14, "t": 6, "b": 40}
# Up to so many matches in view, each of their events is marked.
_MOST_MARKED = 60
_CURVE = "#7d8590"
_COLD, _WARM = palette.GROUPS[0], palette.GROUPS[1]
# The share of its lane that a curve takes.
_FILL = 0.86
_DAY = 86_400
_SECONDS = (
    0.001,
    0.01,
    0.1,
    1,
    5,
    15,
    60,
    300,
    900,
    3600,
    10_800,
    21_600,
    _DAY,
    2 * _DAY,
    7 * _DAY,
)
_MONTHS = (1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200, 12_000, 120_000)
_TICKS, _MARK = 9, 14


@dataclass(frozen=True, slots=True)
class Span:
    """The part of the time axis that is in view."""

    low: float
    high: float
    pixels: int
    title: str
    dated: bool

    def within(self, rising: Vector, spare: int = 0) -> slice:
        first = int(np.searchsorted(rising, self.low)) - spare
        return slice(max(first, 0), int(np.searchsorted(rising, self.high, "right")) + spare)

    def columns(self, times: Array, width: int = 1) -> Indices:
        share = np.clip((times - self.low) / (self.high - self.low), -1, 2)
        return np.floor(share * self.pixels / width).astype(np.int64)


@dataclass(frozen=True, slots=True, eq=False)
class Curve:
    """The known values of one series."""

    name: str
    times: Vector
    values: Vector
    resumes: Mask
    # The name of each level, and the value at which it begins or else NaN.
    levels: Sequence[str]
    floors: Vector
    # Which of the episode's events are levels of this series.
    events: Sequence[int]


def curve_plot(curves: Sequence[Curve], matches: Matrix, span: Span) -> Figure:
    """`matches` has a row for each, with the time of each of its events."""
    seen, traces, shapes, notes = _in_view(matches, span), [], [], []
    ticks: dict[float, str] = {}
    for lane, curve in zip(range(len(curves))[::-1], curves, strict=True):
        low, high = curve.values.min(), curve.values.max()

        def height(values: Any, lane: int = lane, low: Any = low, high: Any = high) -> Any:
            share = (values - low) / (high - low) if high > low else values * 0 + 0.5
            return lane + 0.03 + _FILL * np.clip(share, 0, 1)

        part = span.within(curve.times, spare=1)
        times, heights, resumes = curve.times[part], height(curve.values[part]), curve.resumes[part]
        held = _covered(times, seen) & bool(curve.events)
        traces.append(_line(times, heights, resumes, span, "curve", _CURVE, 2))
        parted = (resumes | ~np.roll(held, 1))[held]
        traces.append(_line(times[held], heights[held], parted, span, "matched", palette.MARK, 3))
        if len(seen) <= _MOST_MARKED and curve.events:
            at = seen[:, list(curve.events)]
            numbers = np.tile(np.array(curve.events) + 1, len(seen))
            tops = height(np.interp(at.ravel(), curve.times, curve.values))
            traces.append(_marks(at.ravel(), tops, numbers, _has_room(seen, span)))
        known = np.flatnonzero(~np.isnan(curve.floors))
        edges = height(np.append(curve.floors[known], high))
        for level, bottom, top in zip(known.tolist(), edges, edges[1:], strict=False):
            shapes.append(_band(bottom, top, level / (len(curve.levels) - 1)))
            if top - bottom > 0.035 * len(curves):
                notes.append(_note(curve.levels[level], (bottom + top) / 2, -46))
        for value in (low, high, *curve.floors[known]):
            if all(abs(height(value) - other) > 0.03 * len(curves) for other in ticks):
                ticks[float(height(value))] = readouts.number_text(float(value))
        notes.append(_note(curve.name, lane + 0.95, 0, is_title=True))
    lanes = {"range": [0, len(curves)], "tickvals": list(ticks), "ticktext": list(ticks.values())}
    traces.insert(0, _shading(seen, span, len(curves)))
    return _zoomable(traces, span, lanes, shapes=shapes, annotations=notes, left=104)


def event_plot(
    lanes: Sequence[tuple[str, str, Vector]], lane_of: Sequence[int], matches: Matrix, span: Span
) -> Figure:
    """A lane of ticks for each (name, colour, times), under a count of the matches."""
    seen, traces, count = _in_view(matches, span), [], len(lanes)
    for at, (_, color, times) in enumerate(lanes):
        times = times[span.within(times)]
        times = times[np.diff(span.columns(times), prepend=-2) != 0]
        x, y = np.repeat(times, 3), np.tile([-0.28, 0.28, np.nan], len(times)) + count - at - 0.5
        look = {"line": {"color": color, "width": 1.5}, "opacity": 0.8 if at in lane_of else 0.35}
        traces.append(_trace(x, y, name="events", mode="lines", **look))
    heights = np.tile(count - np.array(lane_of, float) - 0.5, (len(seen), 1))
    if 0 < len(seen) <= _MOST_MARKED:
        order = np.argsort(seen, axis=1, kind="stable")
        x, y = (
            np.pad(np.take_along_axis(each, order, 1), ((0, 0), (0, 1)), constant_values=np.nan)
            for each in (seen, heights)
        )
        line = {"color": palette.MARK, "width": 1.5}
        traces.append(_trace(x.ravel(), y.ravel(), name="matched", mode="lines", line=line))
        traces.append(
            _marks(seen.ravel(), heights.ravel(), np.tile(np.arange(len(lane_of)) + 1, len(seen)))
        )
    edges, tall = np.linspace(span.low, span.high, max(span.pixels // 8, 2)), max(count / 3, 1)
    counts = np.histogram(seen.min(axis=1, initial=np.inf), edges)[0]
    bars = {"type": "bar", "base": count + 0.2, "marker": {"color": palette.MARK}, "name": "counts"}
    traces.append(
        _trace((edges[1:] + edges[:-1]) / 2, counts * tall / max(counts.max(), 1), **bars)
    )
    names = [
        f"Matches, up to {counts.max():,}",
        *(plain(shortened(name, 22)) for name, _, _ in lanes),
    ]
    places = [count + 0.2 + tall / 2, *(count - at - 0.5 for at in range(count))]
    scale = {"range": [0, count + 0.3 + tall], "tickvals": places, "ticktext": names}
    return _zoomable(traces, span, scale, left=MARGIN["l"], bargap=0.1)


def _in_view(matches: Matrix, span: Span) -> Matrix:
    ends = matches.min(axis=1, initial=np.inf), matches.max(axis=1, initial=-np.inf)
    seen: Matrix = matches[(ends[1] >= span.low) & (ends[0] <= span.high)]
    return seen


def _covered(times: Vector, matches: Matrix) -> Mask:
    """Minimal occurrences begin and end in the same order."""
    begun = np.searchsorted(matches.min(axis=1, initial=np.inf), times, "right")
    return begun > np.searchsorted(matches.max(axis=1, initial=-np.inf), times)


def _trace(x: Array, y: Array, **look: Any) -> Trace:
    across, up = (np.where(np.isnan(each), None, each).tolist() for each in (x, y.round(4)))  # type: ignore[call-overload]
    return {"type": "scatter", "x": across, "y": up, "hoverinfo": "skip", **look}


def _line(
    times: Vector, heights: Vector, parted: Mask, span: Span, name: str, color: str, width: int
) -> Trace:
    """The lowest and the highest value in each column of pixels, with no line over a gap."""
    width = 1 if len(times) > span.pixels / 2 else width
    if len(times) > 2 * span.pixels:
        firsts = np.flatnonzero(np.diff(span.columns(times), prepend=-(2**40)))
        ends = np.minimum.reduceat(heights, firsts), np.maximum.reduceat(heights, firsts)
        parted = np.column_stack([parted[firsts], np.zeros(len(firsts), bool)]).ravel()
        times, heights = np.repeat(times[firsts], 2), np.column_stack(ends).ravel()
    x, y = (np.insert(each, np.flatnonzero(parted), np.nan) for each in (times, heights))
    return _trace(x, y, name=name, mode="lines", line={"color": color, "width": width})


def _has_room(matches: Matrix, span: Span) -> bool:
    """Whether the numbers of a match's events could be read."""
    apart = np.diff(np.unique(matches)) * span.pixels / (span.high - span.low)
    return not len(apart) or bool(np.median(apart) >= 0.7 * _MARK)


def _marks(times: Vector, heights: Vector, numbers: Indices, numbered: bool = True) -> Trace:
    marker, font = (
        {"color": palette.MARK, "size": _MARK if numbered else 5},
        {"color": "#fff", "size": 10, "weight": 700},
    )
    texts = [str(number) * numbered for number in numbers.tolist()]
    return _trace(
        times, heights, name="marks", mode="markers+text", marker=marker, text=texts, textfont=font
    )


def _shading(matches: Matrix, span: Span, top: int) -> Trace:
    """A stripe behind each match while they are few."""
    few = matches if len(matches) <= _MOST_MARKED else matches[:0]
    begins, ends = few.min(axis=1, initial=np.inf), few.max(axis=1, initial=-np.inf)
    ends = np.maximum(ends, begins + (span.high - span.low) / span.pixels)
    x = np.column_stack([begins, begins, ends, ends, begins * np.nan]).ravel()
    look = {"fill": "toself", "fillcolor": palette.translucent(palette.MARK, 0.1), "mode": "none"}
    return _trace(x, np.tile([0, top, top, 0, np.nan], len(few)), name="stripes", **look)


def _band(bottom: float, top: float, rank: float) -> dict[str, Any]:
    color = palette.translucent(
        _WARM if rank > 0.5 else _COLD, round(0.02 + abs(rank - 0.5) / 3, 2)
    )
    across = {"xref": "paper", "x0": 0, "x1": 1, "y0": float(bottom), "y1": float(top)}
    return {"type": "rect", "layer": "below", **across, "fillcolor": color, "line": {"width": 0}}


def _note(text: str, height: float, shift: int, is_title: bool = False) -> dict[str, Any]:
    place = {"xref": "paper", "x": 0, "y": float(height), "xshift": shift, "showarrow": False}
    words = f"<b>{plain(text)}</b>" if is_title else plain(text, 9)
    return place | {"text": words, "xanchor": "left" if is_title else "right", "font": {"size": 11}}


def _zoomable(traces: list[Trace], span: Span, lanes: Figure, left: int, **layout: Any) -> Figure:
    ticks = _date_ticks(span) if span.dated else {"tickformat": ",~r", "exponentformat": "none"}
    return figure(
        traces,
        xaxis=axis(span.title, type="linear", range=[span.low, span.high], **ticks),
        yaxis=axis("", fixedrange=True, showgrid=False, tickfont={"size": 11}, **lanes),
        margin=MARGIN | {"l": left},
        dragmode="zoom",
        meta={"hover": True},
        **layout,
    )


def _date_ticks(span: Span) -> dict[str, Any]:
    """The axis counts seconds, as the zoom in the URL does."""
    least = (span.high - span.low) / _TICKS
    if step := next((each for each in _SECONDS if each >= least), None):
        times = np.arange(np.ceil(span.low / step), span.high / step) * step
        shown = "%Y-%m-%d" if step >= _DAY else "%b %d %H:%M" if step >= 60 else "%H:%M:%S"
        shown += ".%f" * (step < 1)
    else:
        months = next((each for each in _MONTHS if each * 30.5 * _DAY >= least), _MONTHS[-1])
        first, last = np.array([span.low, span.high]).astype("M8[s]").astype("M8[M]").astype(int)
        starts = np.arange(first // months + 1, last // months + 1) * months
        times, shown = starts.astype("M8[M]").astype("M8[s]").astype(float), "%b %Y"
        shown = "%Y" if months >= 12 else shown
    texts = [datetime.fromtimestamp(time, UTC).strftime(shown) for time in times.tolist()]
    return {"tickvals": times.tolist(), "ticktext": texts}

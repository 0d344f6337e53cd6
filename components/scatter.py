"""A scatter plot of any number of points: markers for a few, a raster for many."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from clusterdeck.components.figure import MARGIN, Figure, Trace, axis, figure, log_axis
from clusterdeck.components.raster import FAINTEST, raster
from clusterdeck.engine.arrays import Array, Codes, Indices, Mask, Vector
from clusterdeck.engine.graphs.landmarks import shuffled_rows
from clusterdeck.engine.running.parallel import blocks

MARKERS_UP_TO = 2_000
_PADDING = 0.04
_HOVER_PIXELS = 12
_SHADES = 4
# So many stay in the processor's cache.
_CACHED_POINTS = 2**14

Window = tuple[float, float, float, float]


@dataclass(frozen=True, eq=False)
class Points:
    x: Vector
    y: Vector
    titles: tuple[str, str]
    # Both axes are in one unit, so that a circle stays round.
    same_unit: bool = False
    # `x` holds the base-10 logarithms of shares.
    log_share: bool = False
    # A d3 format for the ticks of `y`.
    y_format: str = ""


@dataclass(frozen=True)
class Viewport:
    """The plot area in pixels, and the (left, right, bottom, top) that it shows."""

    width: int
    height: int
    window: Window

    @classmethod
    def of(cls, points: Points, size: tuple[int, int], zoom: str) -> "Viewport":
        width = max(size[0] - MARGIN["l"] - MARGIN["r"], 50)
        height = max(size[1] - MARGIN["t"] - MARGIN["b"], 50)
        return cls(width, height, _parse_window(zoom) or _fitted(points, width, height))

    def pixels(self, x: Any, y: Any) -> tuple[Array, Array]:
        left, right, bottom, top = self.window
        across, down = self.width / (right - left), self.height / (top - bottom)
        return (x - left) * across, (top - y) * down

    def holds(self, across: Array, down: Array) -> Mask:
        return (across >= 0) & (across < self.width) & (down >= 0) & (down < self.height)

    @np.errstate(invalid="ignore")
    def spots(self, points: Points) -> Codes:
        """Each point's pixel, counted line by line, or -1 if it is out of sight."""
        spots = np.empty(len(points.x), np.int32)
        for start, stop in blocks(len(spots), _CACHED_POINTS):
            across, down = self.pixels(points.x[start:stop], points.y[start:stop])
            counted = down.astype(np.int32) * self.width + across.astype(np.int32)
            spots[start:stop] = np.where(self.holds(across, down), counted, -1)
        return spots

    def backdrop(self, source: str) -> dict[str, Any]:
        """An image that fills the window, behind the traces."""
        left, right, bottom, top = self.window
        box = {"x": left, "y": top, "sizex": right - left, "sizey": top - bottom}
        placed = {"xref": "x", "yref": "y", "sizing": "stretch", "layer": "below"}
        return {"source": source, **box, **placed}

    def nearest(self, points: Points, at: tuple[float, float]) -> int | None:
        """The point next to `at`, which is a share of the plot's width and height."""
        across, down = self.pixels(points.x, points.y)
        gaps = (across - at[0] * self.width) ** 2 + (down - at[1] * self.height) ** 2
        return int(gaps.argmin()) if len(gaps) and gaps.min() <= _HOVER_PIXELS**2 else None


def scatter(
    points: Points,
    slots: Array,
    colors: Sequence[str],
    viewport: Viewport,
    overlay: Sequence[Trace] = (),
    strength: Vector | None = None,
) -> Figure:
    """Point `i` is drawn in `colors[slots[i]]`, from faint at `strength` 0 to solid at 1."""
    spots = viewport.spots(points)
    shown = _in_sight(spots, strength)
    strength = None if strength is None else strength[shown]
    left, right, bottom, top = viewport.window

    traces, images = [], []
    if len(shown) <= MARKERS_UP_TO:
        traces = _markers(points, shown, slots[shown], colors, strength)
    else:
        images = [viewport.backdrop(_image(spots, shown, slots, colors, viewport, strength))]
    x_axis = axis(points.titles[0], range=[left, right], type="linear")
    return figure(
        [*traces, *overlay],
        images=images,
        xaxis=log_axis(points.titles[0], left, right, ".4~p") if points.log_share else x_axis,
        yaxis=axis(
            points.titles[1], range=[bottom, top], type="linear", tickformat=points.y_format
        ),
        dragmode="zoom",
        hovermode=False,
        meta={"hover": True},
    )


def dots_image(points: Points, slots: Array, colors: Sequence[str], viewport: Viewport) -> str:
    """The points alone, as a data URL."""
    spots = viewport.spots(points)
    return _image(spots, _in_sight(spots, None), slots, colors, viewport, None)


def center_marks(x: Vector, y: Vector, colors: Sequence[str]) -> Trace:
    """A numbered ring for each cluster's centre or mode."""
    return {
        "type": "scatter",
        "name": "centers",
        "mode": "markers+text",
        "x": x.tolist(),
        "y": y.tolist(),
        "text": [str(number) for number in range(len(x))],
        "textfont": {"size": 11, "color": "#212529", "weight": 600},
        "marker": {"size": 20, "color": "#fff", "line": {"color": list(colors), "width": 2.5}},
    }


def _in_sight(spots: Codes, strength: Vector | None) -> Indices:
    """In the order of drawing: the faintest first, and shuffled so that no group lies on top."""
    inside, order = spots >= 0, shuffled_rows(len(spots))
    shown = order if inside.all() else order[inside[order]]
    if strength is not None:
        shown = shown[np.argsort((strength[shown] * _SHADES).astype(np.uint8), kind="stable")]
    return shown


def _image(
    spots: Codes,
    shown: Indices,
    slots: Array,
    colors: Sequence[str],
    viewport: Viewport,
    strength: Vector | None,
) -> str:
    size = viewport.width, viewport.height
    return raster(spots.take(shown), slots.take(shown), colors, size, strength)


def _markers(
    points: Points, shown: Indices, slots: Array, colors: Sequence[str], strength: Vector | None
) -> list[Trace]:
    # A trace for each look: Plotly is slow to style points one by one.
    shades = _SHADES if strength is None else np.rint(strength * _SHADES).astype(int)
    looks = (_SHADES - shades) * len(colors) + slots.astype(int)
    opacities = np.linspace(0.8 if strength is None else 0.95, FAINTEST, _SHADES + 1).tolist()
    x = 10 ** points.x[shown] if points.log_share else points.x[shown]
    y = points.y[shown]
    size = 8 if len(shown) <= 500 else 5.5
    # The solid lie on the faint, and a rare colour on a common one.
    used, counts = np.unique(looks, return_counts=True)
    in_order = used[np.lexsort((counts, used // len(colors)))][::-1]
    return [
        {
            "type": "scatter",
            "name": "points",
            "mode": "markers",
            "x": x[looks == look].tolist(),
            "y": y[looks == look].tolist(),
            "marker": {
                "color": colors[look % len(colors)],
                "size": size,
                "opacity": opacities[look // len(colors)],
            },
        }
        for look in in_order
    ]


def _fitted(points: Points, width: int, height: int) -> Window:
    (x, half_x), (y, half_y) = _middle_and_reach(points.x), _middle_and_reach(points.y)
    if points.same_unit:
        per_pixel = max(half_x / width, half_y / height)
        half_x, half_y = per_pixel * width, per_pixel * height
    return x - half_x, x + half_x, y - half_y, y + half_y


def _middle_and_reach(values: Vector) -> tuple[float, float]:
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 0.0)
    reach = (high - low) * (0.5 + _PADDING) or 0.1
    return (low + high) / 2, max(reach, abs(high) * 1e-14)


def _parse_window(text: str) -> Window | None:
    try:
        left, right, bottom, top = map(float, text.split("_"))
    except ValueError:
        return None
    usable = 1e-300 < right - left < math.inf and 1e-300 < top - bottom < math.inf
    return (left, right, bottom, top) if usable else None

"""Mean shift's density as contour lines, and the paths that climb it."""

from collections.abc import Sequence

import numpy as np

from clusterdeck.components.figure import Trace, broken
from clusterdeck.engine.arrays import Matrix, Vector
from clusterdeck.engine.clusters.modes.surface import Surface

# Mid grey reads on both themes.
_INK = "#6c757d"
_LINES = 8
_MOST_ACROSS = 100


def contours(density: Surface) -> Trace:
    """Evenly spaced in the root of the density, so that a low peak has rings beside a high one."""
    stride = -(-max(density.heights.shape) // _MOST_ACROSS)
    heights = density.heights[::stride, ::stride]
    # In a window without rows there is only rounding error, which must not be magnified.
    levels = np.sqrt(heights / max(heights.max(), 0.01)) * (_LINES + 0.3)
    return {
        "type": "contour",
        "name": "density",
        "x": density.x[::stride].tolist(),
        "y": density.y[::stride].tolist(),
        "z": np.rint(levels * 1000).astype(int).tolist(),
        "contours": {"coloring": "none", "start": 1000, "end": 1000 * _LINES, "size": 1000},
        "line": {"color": _INK, "width": 1},
        "hoverinfo": "skip",
    }


def paths(x: Matrix, y: Matrix, colors: Sequence[str]) -> list[Trace]:
    """A line of `x` and `y` per path, with a dot where it starts. One trace holds a colour."""
    shades = np.array(colors)
    traces: list[Trace] = [
        {
            "type": "scatter",
            "name": "paths",
            "mode": "lines",
            "x": broken(x[shades == shade]),
            "y": broken(y[shades == shade]),
            "line": {"color": shade, "width": 2},
        }
        for shade in dict.fromkeys(colors)
    ]
    return [*traces, _starts(x[:, 0], y[:, 0], colors)]


def _starts(x: Vector, y: Vector, colors: Sequence[str]) -> Trace:
    marker = {"size": 8, "color": list(colors), "line": {"color": "#fff", "width": 1}}
    look = {"name": "starts", "mode": "markers", "marker": marker}
    return {"type": "scatter", "x": x.tolist(), "y": y.tolist(), **look}

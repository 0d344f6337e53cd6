"""A graph's links, its Laplacian, and its eigenvectors as colours and as places."""

import numpy as np
from markupsafe import Markup
from PIL import Image

from clusterdeck.components.cells import square_figure
from clusterdeck.components.figure import MARGIN, Figure, Trace, axis, figure
from clusterdeck.components.learn.pen import dots, paths
from clusterdeck.components.palette import ACCENT, GREY, MARK, translucent
from clusterdeck.components.raster import png_url
from clusterdeck.components.readouts import key
from clusterdeck.components.spectrum import eigenvalue_plot
from clusterdeck.engine.arrays import Matrix, Vector
from clusterdeck.engine.lessons.laplacian import Cutting

_BELOW, _ABOVE = "#785ef0", "#d55e00"
_STACKS = 70


def link_marks(points: Matrix, course: Cutting) -> list[Trace]:
    """The stronger half of the links is drawn darker."""
    lines, strong = points[course.links], course.weights >= np.median(course.weights)
    return [
        paths("links", lines[~strong], translucent(GREY, 0.5), 1),
        paths("links", lines[strong], translucent(GREY, 0.75), 1.3),
    ]


def laplacian_plot(points: Matrix, course: Cutting, marked: int | None) -> Figure:
    """With the nodes from left to right, and a frame around the row of the node `marked`."""
    places = np.argsort(np.argsort(points[course.nodes, 0], kind="stable"))
    side, rows, columns = len(places), places[course.sources], places[course.targets]
    entries = np.zeros((side, side), np.uint8)
    full = np.quantile(course.shares, 0.9)
    entries[rows, columns] = 1 + np.minimum(course.shares / full, 1) * 6
    np.fill_diagonal(entries, 8)
    below = (bytes.fromhex(ACCENT[1:]) + bytes([level]) for level in range(45, 256, 35))
    image = Image.fromarray(entries)
    image.putpalette(b"".join([bytes(4), *below, bytes.fromhex(MARK[1:] + "ff")]), rawmode="RGBA")
    reach, framed = (-0.5, side - 0.5), [] if marked is None else [float(places[marked])]
    frame = {"type": "rect", "x0": reach[0], "x1": reach[1], "line": {"color": MARK, "width": 1}}
    edge = {"showline": True, "mirror": True, "linecolor": translucent(GREY, 0.5)}
    return square_figure(
        [{"type": "image", "source": png_url(image), "hoverinfo": "skip"}],
        reach,
        reach[::-1],
        xaxis=edge | {"title": axis("Points, from left to right")["title"]},
        yaxis=edge | {"title": axis("The same points")["title"]},
        shapes=[frame | {"y0": row - 0.7, "y1": row + 0.7} for row in framed],
        margin={"l": 30, "r": 8, "t": 6, "b": 30},
    )


def row_bars(shares: Vector) -> Figure:
    """A row of the Laplacian: the point itself, and then its links from the strongest down."""
    entries = [1.0, *np.sort(-shares).round(3).tolist()]
    look = {
        "marker": {"color": [MARK] + [ACCENT] * len(shares)},
        "hovertemplate": "%{y}<extra></extra>",
    }
    ticks = {"tickvals": [0, (len(shares) + 1) / 2], "ticktext": ["itself", "its linked points"]}
    return figure(
        [{"type": "bar", "y": entries, **look}],
        xaxis=axis("", showgrid=False, **ticks),
        yaxis=axis("Entry", zeroline=True, zerolinecolor=GREY),
        margin=MARGIN | {"b": 26},
    )


def laplacian_key() -> Markup:
    return key("", [("1", MARK), ("below 0", ACCENT)]) + Markup("<span>blank: 0</span>")


def eigenvalue_bars(values: Vector, k: int, marked: int | None = None) -> Figure:
    """On a plain scale, where the first k lie flat if the graph has k parts."""
    drawn = eigenvalue_plot(values, k, k)
    layout, top = drawn["layout"], values.max() or 1.0
    note = {"x": marked, "text": "", "ax": 0, "ay": -34, "arrowcolor": MARK, "standoff": 5}
    return drawn | {
        "layout": layout
        | {
            "xaxis": layout["xaxis"] | {"title": axis("Eigenvector")["title"]},
            "yaxis": axis("Eigenvalue", range=[0, 1.25 * top], fixedrange=True, tickformat=".2~g"),
            "annotations": [note | {"y": values[marked - 1]}] if marked else [],
            "meta": {},
        }
    }


def shaded(places: Matrix, vector: Vector, size: float = 11) -> Trace:
    reach = float(np.abs(vector).max())
    scale = {"colorscale": [[0, _BELOW], [0.5, GREY], [1, _ABOVE]], "cmin": -reach, "cmax": reach}
    return dots("eigenvector", places, vector.round(3).tolist(), size, **scale)


def shade_key(number: int) -> Markup:
    return key(f"Eigenvector {number}", [("below 0", _BELOW), ("0", GREY), ("above 0", _ABOVE)])


def stacked(values: Vector) -> Matrix:
    """Places on a line, piled up where they would hide each other."""
    stacks = np.rint((values - values.min()) / np.ptp(values) * _STACKS)
    order, heights = np.argsort(stacks, kind="stable"), np.empty(len(values))
    heights[order] = 1 + np.arange(len(values)) - np.searchsorted(stacks[order], stacks[order])
    return np.column_stack([values, heights])

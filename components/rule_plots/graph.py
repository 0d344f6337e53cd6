"""The item graph: arrows run from a rule's left items to its dot, and on to its right items."""

from collections.abc import Sequence

import numpy as np

from clusterdeck.components import palette
from clusterdeck.components.figure import Figure, Trace, figure
from clusterdeck.components.rule_plots import marks
from clusterdeck.components.rule_plots.marks import Item, Rule
from clusterdeck.engine.arrays import Matrix

_LINE_PIXELS = 15
_DOT_PIXELS = 16
_PARTING_STEPS = 150


def item_graph(
    items: Sequence[Item], rules: Sequence[Rule], places: Matrix, size: tuple[int, int]
) -> Figure:
    """`places` has a point for each item, and then for each rule."""
    widths = [marks.label_room([item]) - 8 for item in items] + [_DOT_PIXELS] * len(rules)
    heights = [2 * _LINE_PIXELS + 2] * len(items) + [_DOT_PIXELS] * len(rules)
    x, y = _parted(places, np.column_stack([widths, heights]) / 2, np.array(size, float)).T
    # A name stands above its square.
    y[: len(items)] -= _LINE_PIXELS / 2
    own = slice(len(items), None)
    sizes = marks.diameters([rule.support for rule in rules], 7, _DOT_PIXELS)
    dots = marks.pickable(
        x[own],
        y[own],
        [rule.lines for rule in rules],
        [rule.pick for rule in rules],
        size=sizes,
        color=[rule.color for rule in rules],
    )
    names = marks.pickable(
        x[: len(items)],
        y[: len(items)],
        [[item.name] for item in items],
        [item.pick for item in items],
        size=8,
        symbol="square",
        color=[palette.MARK if item.marked else "#6c757d" for item in items],
    )
    names |= {"mode": "markers+text", "text": [item.label for item in items]}
    names |= {"textposition": "top center", "textfont": {"size": 11}}
    traces = []
    for marked in (False, True):
        nodes = [(len(items) + at, rule) for at, rule in enumerate(rules) if rule.marked == marked]
        links = [(item, node) for node, rule in nodes for item in rule.left]
        links += [(node, item) for node, rule in nodes for item in rule.right]
        traces.append(_links(x, y, links, marked, pointed=any(rule.right for rule in rules)))
    rings = [marks.ring(x[own][at], y[own][at], 22) for at, rule in enumerate(rules) if rule.marked]
    hidden = {"visible": False, "fixedrange": True}
    return figure(
        [*traces, dots, names, *rings],
        xaxis=hidden | {"range": [0, size[0]]},
        yaxis=hidden | {"range": [0, size[1]]},
        margin={"l": 4, "r": 4, "t": 4, "b": 4},
        meta=marks.PICKS,
    )


def _links(
    x: Matrix, y: Matrix, links: Sequence[tuple[int, int]], marked: bool, pointed: bool
) -> Trace:
    color = palette.MARK if marked else palette.translucent(palette.GREY, 0.7)
    heads = {"symbol": "arrow", "angleref": "previous", "standoff": 7, "color": color}
    return {
        "type": "scatter",
        "mode": "lines+markers" if pointed else "lines",
        "x": [value for start, end in links for value in (x[start], x[end], None)],
        "y": [value for start, end in links for value in (y[start], y[end], None)],
        "line": {"color": color, "width": 2 if marked else 1},
        "marker": heads | {"size": [0, 8, 0] * len(links), "opacity": 1, "line": {"width": 0}},
        "hoverinfo": "skip",
    }


def _parted(places: Matrix, reach: Matrix, size: Matrix) -> Matrix:
    """In pixels, stretched over `size`, with boxes of half-size `reach` pushed off each other."""
    centered = places - places.mean(axis=0)
    # The longer axis of the drawing goes along the wider side of the picture.
    turned = centered @ np.linalg.svd(centered, full_matrices=False)[2].T
    shares = (turned - turned.min(axis=0)) / np.maximum(np.ptp(turned, axis=0), 1e-12)
    # Halfway to an even spread, or a dense core would leave the corners empty.
    shares = (shares + shares.argsort(axis=0).argsort(axis=0) / (len(shares) - 1)) / 2
    at: Matrix = reach + shares * (size - 2 * reach)
    first, second = np.triu_indices(len(at), 1)
    needed = reach[first] + reach[second]
    for _ in range(_PARTING_STEPS):
        gaps = at[first] - at[second]
        overlaps = needed - np.abs(gaps)
        clash = np.flatnonzero((overlaps[:, 0] > 1) & (overlaps[:, 1] > 1))
        if not len(clash):
            break
        axis = overlaps[clash].argmin(axis=1)
        push = np.copysign(overlaps[clash, axis] / 2, gaps[clash, axis])
        np.add.at(at, (first[clash], axis), push)
        np.add.at(at, (second[clash], axis), -push)
        at = np.clip(at, reach, size - reach)
    return at

"""Parallel coordinates: each rule is a line through its left items that ends at its right ones."""

from collections.abc import Sequence

from clusterdeck.components import palette
from clusterdeck.components.figure import Figure, Trace, axis, figure
from clusterdeck.components.rule_plots import marks
from clusterdeck.components.rule_plots.marks import Item, Rule

_LINE_PIXELS = 13
_GOLDEN_RATIO = (5**0.5 - 1) / 2


def room(size: tuple[int, int]) -> int:
    """How many items stay readable."""
    return max((size[1] - 36) // _LINE_PIXELS, 4)


def parallel_coordinates(items: Sequence[Item], rules: Sequence[Rule]) -> Figure:
    # Left sides end at -1 and right sides start at 0, so that all rules cross the same gap.
    paths = [
        (list(range(-len(rule.left), len(rule.right))), [*rule.left[::-1], *rule.right])
        for rule in rules
    ]
    widths = marks.diameters([rule.support for rule in rules], 1, 3.5)
    faint = any(rule.marked for rule in rules)
    lines = [_line(*each, faint) for each in zip(rules, paths, widths, strict=True)]
    handles = [
        _handle(*path, len(rule.left), 0.15 + 0.7 * (at * _GOLDEN_RATIO % 1))
        for at, (rule, path) in enumerate(zip(rules, paths, strict=True))
    ]
    dots = marks.pickable(
        [x for x, _ in handles],
        [y for _, y in handles],
        [rule.lines for rule in rules],
        [rule.pick for rule in rules],
        size=8,
        color=[rule.color for rule in rules],
    )
    stops = sorted({stop for path in paths for stop in zip(*path, strict=True)})
    knots = marks.pickable(
        [x for x, _ in stops],
        [y for _, y in stops],
        [[items[y].name] for _, y in stops],
        [items[y].pick for _, y in stops],
        size=6,
        symbol="square",
        color="#6c757d",
    )
    rings = [marks.ring(*handles[at]) for at, rule in enumerate(rules) if rule.marked]
    places = list(range(stops[0][0], stops[-1][0] + 1))
    first = "If" if places[-1] >= 0 else "Item"
    titles = [first if x == places[0] else "then" if x == 0 else "and" for x in places]
    across = [places[0] - 0.1, places[-1] + 0.1]
    return figure(
        [*lines, knots, dots, *rings],
        xaxis=axis("", tickvals=places, ticktext=titles, range=across, fixedrange=True),
        yaxis=marks.item_axis(items),
        margin={"l": marks.label_room(items), "r": 20, "t": 4, "b": 26},
        meta=marks.PICKS,
    )


def _line(rule: Rule, path: tuple[list[int], list[int]], width: float, faint: bool) -> Trace:
    color = palette.translucent(rule.color, 1 if rule.marked else 0.25 if faint else 0.65)
    line = {"color": color, "width": width + 1.5 * rule.marked}
    place = {"x": path[0], "y": path[1], "hoverinfo": "skip"}
    return {"type": "scatter", "mode": "lines", "line": line, **place}


def _handle(x: list[int], y: list[int], left: int, share: float) -> tuple[float, float]:
    """A point on the step to the right side, or on an itemset's last step."""
    end = min(left, len(x) - 1)
    start = max(end - 1, 0)
    return x[start] + share * (x[end] - x[start]), y[start] + share * (y[end] - y[start])

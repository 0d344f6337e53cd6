"""Item frequencies: how many baskets hold each item, beside how many of the rules do."""

from collections.abc import Mapping, Sequence

from clusterdeck.components import palette
from clusterdeck.components.figure import Figure, Trace, axis, figure, plain
from clusterdeck.components.rule_plots import marks
from clusterdeck.components.rule_plots.marks import Item
from clusterdeck.engine.arrays import Array

SIDE_COLORS = (palette.GROUPS[4], palette.GROUPS[1])
_LINE_PIXELS = 14


def room(size: tuple[int, int]) -> int:
    return max((size[1] - 46) // _LINE_PIXELS, 4)


def item_frequencies(
    items: Sequence[Item],
    shares: Array,
    uses: Mapping[str, tuple[Array, Sequence[str]]],
    title: str,
) -> Figure:
    """`uses` has, for each side of the rules, every item's count there and what a click picks."""
    colors = [palette.MARK if item.marked else palette.ACCENT for item in items]
    bars = [_bars(items, shares, [item.pick for item in items], colors, "%{x:.2%} of baskets")]
    bars += [
        _bars(items, counts, picks, color, f"%{{x:,}} {side}") | {"xaxis": "x2"}
        for (side, (counts, picks)), color in zip(uses.items(), SIDE_COLORS, strict=False)
    ]
    shared = {"fixedrange": True, "rangemode": "tozero", "nticks": 5}
    return figure(
        bars,
        xaxis=axis("Share of baskets", domain=[0, 0.47], tickformat=".3~p", **shared),
        xaxis2=axis(title, domain=[0.53, 1], tickformat=",~r", **shared),
        yaxis=marks.item_axis(items, showgrid=False),
        barmode="stack",
        margin={"l": marks.label_room(items), "r": 20, "t": 4, "b": 42},
        meta=marks.PICKS,
    )


def _bars(
    items: Sequence[Item], lengths: Array, picks: Sequence[str], color: object, amount: str
) -> Trace:
    return {
        "type": "bar",
        "orientation": "h",
        "x": lengths.tolist(),
        "y": list(range(len(items))),
        "customdata": list(picks),
        "hovertext": [plain(item.name) for item in items],
        "hovertemplate": f"%{{hovertext}}<br>{amount}<extra></extra>",
        "marker": {"color": color},
    }

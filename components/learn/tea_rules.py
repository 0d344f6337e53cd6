"""A hundred baskets as squares, and rules by their confidence and by chance."""

from collections.abc import Sequence

import numpy as np
from markupsafe import Markup

from clusterdeck.components.figure import Figure, axis, figure
from clusterdeck.components.learn.pen import curve, dots, note, polygons
from clusterdeck.components.palette import GREY, GROUPS
from clusterdeck.engine.lessons.tea_rules import WITH_TEA, WITHOUT_TEA, TeaRule

COLORS = {"bread": GROUPS[0], "honey": GROUPS[1]}
_ROWS = 10


def squares(rule: TeaRule, shown: int, chance: bool) -> Markup:
    """The baskets with tea and those without, equally high, so that a height is a share.

    The first `shown` of the two blocks are filled in. `chance` draws the share among all baskets.
    """
    blocks = ("with tea", WITH_TEA, rule.both), ("without tea", WITHOUT_TEA, rule.without_tea)
    block = Markup(
        "<p><b>{size} {name}</b>{said}</p>"
        '<div class="{look}" style="--across:{across}">{cells}</div>'
    )
    filled = Markup('<i style="background:{}"></i>').format(COLORS[rule.item])
    drawn = Markup()
    for at, (name, size, holding) in enumerate(blocks):
        said = f"{holding} with {rule.item}: {holding / size:.0%}" * (at < shown)
        held = holding * (at < shown)
        cells = Markup("<i></i>") * (size - held) + filled * held
        look = "unseen" * (at >= shown)
        drawn += block.format(
            size=size, name=name, look=look, said=said, across=size // _ROWS, cells=cells
        )
    line = Markup('<span><span style="bottom:{0:.0%}"><b>all baskets {0:.0%}</b></span></span>')
    return Markup('<div class="squares">{}{}</div>').format(
        drawn, line.format(rule.overall) * chance
    )


def chance_plot(rules: Sequence[TeaRule]) -> Figure:
    """A rule above the diagonal does better than chance."""
    ends = np.array([0, 1])
    marks = [
        dots("rule", np.array([[rule.overall, rule.confidence]]), COLORS[rule.item], 13)
        for rule in rules
    ]
    names = [note(rule.overall, rule.confidence, rule.item, yshift=-16) for rule in rules]
    sides = [note(0.17, 0.93, "lift above 1"), note(0.82, 0.08, "lift below 1")]
    shares = {
        "range": [0, 1],
        "tickformat": ".0%",
        "dtick": 0.25,
        "tick0": 0,
        "ticklabelstandoff": 4,
    }
    drawn = figure(
        [curve(ends, ends, GREY, 1.5, dash="dash"), *marks],
        xaxis=axis("The item's share of all baskets", **shares),
        yaxis=axis("Confidence", **shares),
        hovermode=False,
        shapes=[polygons(np.array([[(0, 0), (1, 1), (0, 1)]]), GROUPS[2], 0.1)],
        annotations=[*sides, *names],
    )
    drawn["layout"]["margin"] = drawn["layout"]["margin"] | {"l": 64, "r": 24}
    return drawn

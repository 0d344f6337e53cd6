"""Outliers: rings on the map, their number by radius, and their ranking."""

from collections.abc import Mapping, Sequence

import numpy as np
from markupsafe import Markup

from clusterdeck.components.figure import Figure, Trace, click_sets, figure, here_mark, log_axis
from clusterdeck.components.palette import ACCENT, GREY, MARK
from clusterdeck.components.readouts import number_text
from clusterdeck.engine.arrays import Indices, Vector

_NUMBERED = 5
# Where a count of 0 is drawn on the logarithmic axis.
_NONE = 0.5


def outlier_rings(x: Vector, y: Vector, scores: Vector) -> Trace:
    """Rings whose area grows with `scores`, which descend. The first few carry their rank."""
    return {
        "type": "scatter",
        "name": "outliers",
        "mode": "markers+text",
        "x": x.tolist(),
        "y": y.tolist(),
        "text": [str(rank + 1) for rank in range(min(len(x), _NUMBERED))],
        "textposition": "middle right",
        "textfont": {"size": 12, "color": MARK, "weight": 600},
        "cliponaxis": True,
        "marker": {
            "symbol": "circle-open",
            "color": MARK,
            "line": {"width": 1.5},
            "size": (7 + 17 * np.sqrt(scores / (scores.max(initial=0) or 1))).round(1).tolist(),
        },
    }


def outlier_curves(
    radii: Vector, counts: Mapping[float, Indices], radius: float, share: float
) -> Figure:
    """The `counts` of outliers at `radii`, which include `radius`, for `share` and some others."""

    def curve(its_share: float) -> Trace:
        name, ours = f"share {its_share * 100:.2g}%".replace("1e+02", "100"), its_share == share
        dotted = {"color": GREY, "width": 1.5, "dash": "dot" if its_share < share else "dash"}
        return {
            "type": "scatter",
            "name": name,
            "mode": "lines",
            "x": radii.tolist(),
            "y": np.maximum(counts[its_share], _NONE).tolist(),
            "text": [f"{count:,}" for count in counts[its_share].tolist()],
            "line": {"color": ACCENT, "width": 2.5} if ours else dotted,
            "hovertemplate": f"radius %{{x:.3~r}}, {name}<br>outliers: %{{text}}<extra></extra>",
        }

    now = max(int(counts[share][radii.searchsorted(radius)]), _NONE)
    here = here_mark(radius, now) | {"showlegend": False}
    top = np.log10(max(max(each.max() for each in counts.values()), 1)) + 0.1
    ticks = [10**power for power in range(int(top) + 1)]
    marks = {"tickvals": [_NONE, *ticks], "ticktext": ["0", *(f"{tick:,}" for tick in ticks)]}
    ends = np.log10(radii[[0, -1]])
    return figure(
        [*map(curve, sorted(counts, reverse=True)), here],
        xaxis=log_axis("Radius", ends[0] - 0.02, ends[1] + 0.02, ".3~g", fixedrange=True),
        yaxis=log_axis("Outliers", np.log10(_NONE) - 0.15, top, ",", fixedrange=True) | marks,
        showlegend=True,
        legend={
            "x": 0.01,
            "y": 0.03,
            "yanchor": "bottom",
            "itemclick": False,
            "font": {"size": 11},
        },
        meta=click_sets("radius", "x"),
    )


def ranking(names: Sequence[str], scores: Sequence[float], more: int) -> Markup:
    """A bar for each outlier, the farthest first, and a line for `more` that are not listed."""
    if not names:
        return Markup("<p>There are no outliers at this radius and share.</p>")
    row = Markup(
        '<tr><th scope="row" title="{1}">{0}. {1}</th>'
        '<td class="bar"><b style="background:{2};width:{3:.1f}%"></b></td><td>{4}</td></tr>'
    )
    rows = [
        row.format(rank, name, MARK, 100 * score / (scores[0] or 1), number_text(score))
        for rank, (name, score) in enumerate(zip(names, scores, strict=True), start=1)
    ]
    if more:
        rows.append(Markup('<tr><td colspan="3">and {:,} nearer ones</td></tr>').format(more))
    return Markup('<table class="legend">{}</table>').format(Markup().join(rows))

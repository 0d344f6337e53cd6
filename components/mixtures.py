"""A mixture's pictures: BIC and AIC over k, and its outlines and new rows on the map."""

from clusterdeck.components.figure import (
    Figure,
    Trace,
    axis,
    click_sets,
    counting_axis,
    figure,
    here_mark,
)
from clusterdeck.components.palette import ACCENT, GREY, MUTED, translucent
from clusterdeck.engine.arrays import Array, Vector
from clusterdeck.engine.clusters.mixtures.criteria import LARGEST_K, Criteria


def criteria_plot(criteria: Criteria, k: int, suggested: int) -> Figure:
    ks, bic = criteria.ks.tolist(), criteria.bic

    def curve(name: str, values: Vector, color: str, dash: str) -> Trace:
        return {
            "type": "scatter",
            "name": name,
            "mode": "lines+markers",
            "x": ks,
            "y": values.tolist(),
            "line": {"color": color, "width": 2, "dash": dash},
            "marker": {"size": 5},
            "hovertemplate": f"k = %{{x}}: {name} %{{y:,.1f}}<extra></extra>",
        }

    traces = [curve("AIC", criteria.aic, GREY, "dot"), curve("BIC", bic, ACCENT, "solid")]
    if k in ks:
        traces.append(here_mark(k, float(bic[k - 1])))
    still_falling = criteria.best == suggested == ks[-1] == LARGEST_K
    height = (bic[suggested - 1] - criteria.aic.min()) / (bic.max() - criteria.aic.min() or 1)
    suggestion = {
        "x": suggested,
        "y": float(bic[suggested - 1]),
        "text": f"suggested: {suggested}" + "<br>(BIC still falls)" * still_falling,
        "xanchor": "left" if suggested <= 0.6 * len(ks) else "right",
        "ax": 4 if suggested <= 0.6 * len(ks) else -8,
        "ay": -70 if height < 0.55 else 36,
        "standoff": 8,
        "arrowwidth": 1,
        "arrowcolor": MUTED,
    }
    names = f'<span style="color:{ACCENT}">━ BIC</span>   <span style="color:{GREY}">┅ AIC</span>'
    corner = {"xref": "paper", "yref": "paper", "x": 0.5, "y": 1, "showarrow": False}
    return figure(
        traces,
        xaxis=counting_axis("k", len(ks)),
        yaxis=axis("lower is better", fixedrange=True),
        annotations=[suggestion, {"text": names, **corner}],
        meta=click_sets("k", "x", whole=True),
    )


def outline(corners: Array, color: str, dashed: bool) -> list[Trace]:
    """`corners` is (x, y) of a closed line. A white edge shows it on a cloud of its own colour."""
    line = {"type": "scatter", "mode": "lines", "x": corners[0].tolist(), "y": corners[1].tolist()}
    dash = "8px,6px" if dashed else "solid"
    edge = {"line": {"color": translucent("#ffffff", 0.7), "width": 4, "dash": dash}}
    inner = {"line": {"color": color, "width": 2, "dash": dash}, "name": "outline"}
    return [line | edge, line | inner | {"fill": "toself", "fillcolor": translucent(color, 0.06)}]


def new_rows(x: Vector, y: Vector, color: str) -> Trace:
    marker = {"symbol": "x-thin-open", "size": 6, "color": color, "line": {"width": 1.4}}
    places = {"x": x.tolist(), "y": y.tolist()}
    return {"type": "scatter", "name": "samples", "mode": "markers", "marker": marker, **places}

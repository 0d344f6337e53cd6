"""How a t-SNE layout's divergence fell, step by step."""

import pandas as pd

from clusterdeck.components.figure import Figure, axis, figure
from clusterdeck.components.palette import ACCENT


def descent_plot(curve: pd.DataFrame) -> Figure:
    """`curve` has `step`, `kl` and `exaggeration`. The exaggerated steps are shaded."""
    steps, values = curve["step"].tolist(), curve["kl"].tolist()
    line = {
        "type": "scatter",
        "mode": "lines+markers",
        "x": steps,
        "y": values,
        "line": {"color": ACCENT, "width": 2},
        "marker": {"size": 5},
        "hovertemplate": "step %{x}: KL %{y:.3f}<extra></extra>",
    }
    last = {"x": steps[-1], "y": values[-1], "text": f"{values[-1]:.3f}", "yshift": 14}
    notes, shapes = [last | {"xanchor": "right"}], []
    if len(early := curve[curve["exaggeration"] > 1]):
        end, factor = int(early["step"].max()), early["exaggeration"].max()
        band = {"x0": 0, "x1": end, "yref": "paper", "y0": 0, "y1": 1, "line": {"width": 0}}
        shapes.append({"type": "rect", "fillcolor": "rgba(134,142,150,0.14)", **band})
        # Beside the band, which a small figure makes narrower than these words.
        beside = {"x": end, "xanchor": "left", "y": 1, "yref": "paper", "yanchor": "top"}
        notes.append({"text": f"← exaggerated {factor:g} times", "font": {"size": 11}, **beside})
    return figure(
        [line],
        xaxis=axis("Step", fixedrange=True),
        yaxis=axis("KL divergence", rangemode="tozero", fixedrange=True),
        shapes=shapes,
        annotations=[note | {"showarrow": False} for note in notes],
    )

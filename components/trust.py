"""The evidence for a verdict: stability, consensus, gaps and the columns that matter."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from markupsafe import Markup

from clusterdeck.components.figure import MARGIN, Figure, Trace, axis, figure, level_line, plain
from clusterdeck.components.palette import ACCENT, GREY, MARK, MUTED, translucent
from clusterdeck.engine.arrays import Codes, Matrix, Vector
from clusterdeck.engine.trust.stability import STABLE
from clusterdeck.engine.trust.valleys import EDGES, Valley
from clusterdeck.engine.trust.verdict import Verdict

_LABELLED = 20
_NAME_LETTERS = 22
_PANEL_COLUMNS, _PANEL_GAP = 3, 0.04


def verdict_card(found: Verdict) -> Markup:
    lines = Markup().join(Markup("<li>{}</li>").format(text) for text in found.reasons)
    notes = Markup().join(Markup('<p class="help">{}</p>').format(text) for text in found.notices)
    card = Markup('<div class="verdict" data-level="{}"><p>{}</p><ul>{}</ul>{}</div>')
    return card.format(found.level, _title(found), lines, notes)


def verdict_line(found: Verdict) -> Markup:
    link = Markup(
        '<a class="verdict" data-level="{}" href="sensitivity" data-page="sensitivity" '
        'title="{}">{}</a>'
    )
    return link.format(found.level, found.text, _title(found))


def _title(found: Verdict) -> Markup:
    return Markup("<b>{}</b> {}").format(found.level.capitalize(), found.headline)


def jaccard_plot(jaccard: Vector, sizes: Sequence[int], colors: Sequence[str]) -> Figure:
    bars = {
        "type": "bar",
        "x": list(range(len(jaccard))),
        "y": jaccard.tolist(),
        "customdata": list(sizes),
        "marker": {"color": list(colors)},
        "hovertemplate": "Cluster %{x}, %{customdata:,} rows: Jaccard %{y:.2f}<extra></extra>",
    }
    label = {"xref": "paper", "x": 1, "xanchor": "left", "y": STABLE, "showarrow": False}
    return figure(
        [bars],
        xaxis=axis("Cluster", dtick=1 + len(jaccard) // _LABELLED, fixedrange=True),
        yaxis=axis("Jaccard", range=[0, 1.02], dtick=0.25, fixedrange=True),
        shapes=[level_line(STABLE, MARK)],
        annotations=[label | {"text": "stable"}],
        margin=MARGIN | {"r": 46},
        bargap=0.3,
    )


def consensus_plot(shares: Matrix, rows: Sequence[int], labels: Codes) -> Figure:
    """`rows` are the positions of the rows shown, which come in order of their `labels`."""
    starts = np.flatnonzero(np.diff(labels, prepend=labels[0] - 1))
    ends = np.append(starts[1:], len(labels))
    wide = ends - starts >= len(labels) / (2 * _LABELLED)
    ticks = {
        "tickvals": [f"row {rows[at] + 1:,}" for at in (starts + ends - 1)[wide] // 2],
        "ticktext": ["noise" if label < 0 else str(label) for label in labels[starts][wide]],
        "type": "category",
        "showgrid": False,
        "fixedrange": True,
    }
    names = [f"row {row + 1:,}" for row in rows]
    cells = {
        "type": "heatmap",
        "x": names,
        "y": names,
        "z": np.rint(100 * shares).astype(int).tolist(),
        "zmin": 0,
        "zmax": 100,
        "colorscale": [(0, translucent(ACCENT, 0.03)), (1, translucent(ACCENT, 1))],
        "colorbar": {"thickness": 8, "outlinewidth": 0, "ticksuffix": "%", "xpad": 4}
        | {"tickfont": {"color": MUTED}},
        "hovertemplate": "Together in %{z}% of resamples<extra></extra>",
    }
    return figure(
        [cells],
        xaxis=axis("Rows, by cluster", **ticks),
        yaxis=axis("", autorange="reversed", **ticks),
    )


def valleys_plot(valleys: Sequence[Valley], colors: Sequence[str], said: Sequence[str]) -> Figure:
    """A panel for each pair: its rows along the line between the centres, and the reference's."""
    columns = min(len(valleys), 2 if len(valleys) == 4 else _PANEL_COLUMNS)
    lines = -(-len(valleys) // columns)
    # Pairs of bins, since single ones are noisy on a short table.
    middles = EDGES[1::2]
    traces: list[Trace] = []
    layout, titles = {}, []
    for place, (valley, text) in enumerate(zip(valleys, said, strict=True)):
        line, column = divmod(place, columns)
        number = str(place + 1) * (place > 0)
        on = {"xaxis": f"x{number}", "yaxis": f"y{number}", "x": middles.tolist()}
        own, usual = (each.reshape(-1, 2).sum(axis=1) for each in (valley.counts, valley.reference))
        sides = [colors[valley.one if middle < 0.5 else valley.other] for middle in middles]
        # The reference is judged by its shape, so it is drawn with as many rows.
        usual *= own.sum() / (usual.sum() or 1)
        named = {"showlegend": place == 0, "hovertemplate": "%{y:,.0f} rows"}
        traces += [
            {"type": "bar", "name": "rows", "y": own.tolist(), "marker": {"color": sides}}
            | on
            | named
            | {"showlegend": False},
            {"type": "scatter", "mode": "lines", "name": "reference without clusters"}
            | {"y": usual.tolist(), "line": {"color": GREY, "width": 2, "shape": "spline"}}
            | on
            | named,
        ]
        left, top = column / columns, 1 - line / lines
        across = [left + _PANEL_GAP / 2, left + 1 / columns - _PANEL_GAP / 2]
        ends = {"tickvals": [0, 1], "ticktext": [str(valley.one), str(valley.other)]}
        layout[f"xaxis{number}"] = axis(
            "", domain=across, anchor=f"y{number}", showgrid=False, fixedrange=True, **ends
        )
        up = [max(top - 1 / lines + 0.2 / lines, 0), top - 0.17 / lines]
        layout[f"yaxis{number}"] = {
            "domain": up,
            "visible": False,
            "fixedrange": True,
            "rangemode": "tozero",
        }
        titles.append(
            {"text": plain(text), "x": sum(across) / 2, "y": up[1], "showarrow": False}
            | {"xref": "paper", "yref": "paper", "xanchor": "center", "yanchor": "bottom"}
        )
    legend = {"orientation": "h", "x": 0.5, "xanchor": "center", "y": 0, "yanchor": "top"}
    return figure(
        traces,
        **layout,
        annotations=titles,
        bargap=0.08,
        showlegend=True,
        legend=legend | {"font": {"color": MUTED}, "itemclick": False},
        margin={"l": 8, "r": 8, "t": 4, "b": 26},
    )


def dependence_plot(table: pd.DataFrame) -> Figure:
    """A bar for each column: the share of rows that move when it is left out."""
    about = [
        f"Without {plain(name)}: {moved:.0%} of the rows move<br>adjusted Rand {rand:.2f}; "
        f"cluster {weakest} suffers most (Jaccard {jaccard:.2f})"
        for name, rand, moved, weakest, jaccard in table.itertuples(index=False)
    ]
    places = list(range(len(table)))
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": table["moved"].tolist(),
        "y": places,
        "hovertext": about,
        "hoverinfo": "text",
        "marker": {"color": ACCENT},
    }
    names = [plain(name, _NAME_LETTERS) for name in table["column"]]
    reach = max(1.05 * table["moved"].max(), 0.1)
    return figure(
        [bars],
        xaxis=axis(
            "Rows that move without it", tickformat=".0%", range=[0, reach], fixedrange=True
        ),
        yaxis=axis("", tickvals=places, ticktext=names, autorange="reversed", fixedrange=True)
        | {"showgrid": False, "automargin": True, "ticklabelstandoff": 6},
        bargap=0.3,
    )

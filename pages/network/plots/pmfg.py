"""Portfolios from the centre and the periphery, and the splits that were undone."""

from collections.abc import Callable
from functools import partial

import pandas as pd
from markupsafe import Markup

from clusterdeck.components.figure import Figure
from clusterdeck.components.portfolios import growth_plot, risk_plot
from clusterdeck.components.small_table import small_table
from clusterdeck.engine.networks.markets.portfolios import MEASURES
from clusterdeck.engine.networks.pmfg import why_no_portfolios
from clusterdeck.pages.network.plots.scene import NetworkScene
from clusterdeck.pages.shared.pictures import Plot, show_plot
from clusterdeck.pages.shared.row_map import cell_text

CENTRALITIES = {"hybrid": "The mean of ten centrality ranks: 1 at the centre, 0 at the periphery."}

_LISTED = 200
_NOTE = Markup('<p class="help">{}</p>')


def _of_table(
    name: str, draw: Callable[[pd.DataFrame], Figure | Markup], scene: NetworkScene
) -> Figure | Markup:
    found = scene.found
    if reason := why_no_portfolios(found.input, found.settings):
        return _NOTE.format(reason)
    show_plot(scene.view, _NOTE.format("Choosing portfolios in each window…"))
    scene.view.screen.pause()
    table = found.table(name)
    return (
        draw(table) if len(table) else _NOTE.format("No window has enough series to choose from.")
    )


def _differences(summary: pd.DataFrame) -> Markup:
    rows = summary[summary["portfolio"].str.contains(" - ")].to_dict("records")
    lines, clear = [], set()
    for row, cells in enumerate(rows):
        lines.append([cells["portfolio"].replace(" - ", " − ")])
        for at, name in enumerate(MEASURES):
            mean, reach = cells[name], cells[f"{name}_high"] - cells[name]
            style = ".3f" if name == "ratio" else ".2%"
            lines[-1].append(Markup("{}<br>±{}").format(f"{mean:+{style}}", f"{reach:{style}}"))
            clear |= {(row, at)} if abs(mean) > reach else set()
    caption = (
        f"Means of {rows[0]['periods']:,} periods, with 95% intervals. Marked where the interval "
        "leaves out 0. The ratio is return over risk, per step."
    )
    return small_table(["", *map(str.capitalize, MEASURES)], lines, clear, caption)


def _splits(scene: NetworkScene) -> Markup:
    splits = scene.found.table("splits")
    lines = (
        [node, cell_text(time), f"{new:g}:1" if new > 1 else f"1:{1 / new:g}", f"{given:+.0%}"]
        for node, time, new, given, _ in splits.head(_LISTED).itertuples(index=False)
    )
    caption = f"The first {_LISTED} of {len(splits):,}." * (len(splits) > _LISTED)
    heads = ["Series", "Time", "Split", "Jump"]
    return small_table(heads, lines, caption=caption if len(splits) else "None were found.")


PLOTS = (
    Plot(
        "growth",
        "Portfolios over time",
        "each is chosen from the past, then held",
        partial(_of_table, "windows", growth_plot),
    ),
    Plot(
        "risk",
        "Risk and return",
        "means over the periods, with 95% intervals",
        partial(_of_table, "portfolios", risk_plot),
    ),
    Plot(
        "differences",
        "Portfolio differences",
        "compared within each period",
        partial(_of_table, "portfolios", _differences),
    ),
    Plot("splits", "Splits", "jumps that were taken for splits, and undone", _splits),
)

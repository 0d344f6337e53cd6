"""The Rules page: what goes together?"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from dash import html
from markupsafe import Markup

from clusterdeck.components import cards, readouts
from clusterdeck.components.figure import blank, graph
from clusterdeck.engine.export.tables import Table, Text, table_of
from clusterdeck.engine.patterns.sifting.listing import Spelling
from clusterdeck.engine.patterns.sifting.sieve import Sieve
from clusterdeck.engine.results.shortlist import Shortlist
from clusterdeck.pages.rules import detail, findings, item_lists
from clusterdeck.pages.rules.mining import DEMO, Mining
from clusterdeck.pages.rules.scene import Drawn, Scene
from clusterdeck.pages.rules.views import VIEWS, recommender, scatter
from clusterdeck.pages.shared import grouping, pattern_picks, pattern_table, pattern_uses, strips
from clusterdeck.pages.shared.pattern_tools import suggest_items
from clusterdeck.pages.view import Facts, Page, View

# Beyond so many patterns, the summary of their items waits until the hand rests.
_SUMMED_AT_ONCE = 30_000


@dataclass(frozen=True)
class Shown:
    """What the page lists, and of all that were mined the starred ones, in the same order."""

    sifted: Shortlist
    starred: Shortlist
    # Starred patterns that these settings do not give.
    missing: tuple[Spelling, ...]


def layout() -> list[Any]:
    body = html.Div(
        [graph("main-graph", zoomable=True), html.Div(id="main-text")], className="graph"
    )
    tools = html.Span(id="view-choice"), cards.download("Download table"), html.Span(id="tables")
    return [
        cards.side_panel(
            "What goes together?", html.Div(id="item-picking"), html.Div(id="item-lists")
        ),
        cards.main_card(*tools, html.Span(id="view-tools"), cards.reset_zoom(), body=body),
        cards.card([html.Div(id="rule-head")], html.Div(id="rule", tabIndex=0), "side"),
        pattern_table.layout(),
    ]


def draw(view: View) -> None:
    view = pattern_picks.after_pick(grouping.after_renaming(view))
    view = recommender.prepared(item_lists.after_naming(view))
    mining = Mining(view)
    mining.show_controls()
    item_lists.show(mining)
    mining.show_values()
    scene = detail.after_select(scatter.after_gesture(_scene(mining)))
    view, shortlist, found = scene.view, scene.shortlist, scene.shortlist.result

    views = {each.name: each for each in VIEWS if each.suits(scene)}
    chosen = views[view.option("plot", list(views))]
    titles = {name: each.title for name, each in views.items()}
    is_large = view.query.get("large") == "1"
    resize = readouts.button("Shrink" if is_large else "Enlarge", "large", "" if is_large else "1")
    view.write("view-choice", readouts.chooser("plot", "View", titles, chosen.name) + resize)
    is_empty = chosen.needs_patterns and not len(shortlist)
    drawn = Drawn(blank(findings.why_none(scene))) if is_empty else chosen.draw(scene)
    view.plot("main-graph", blank() if isinstance(drawn.picture, Markup) else drawn.picture)
    view.write("main-text", drawn.picture if isinstance(drawn.picture, Markup) else "", kind="live")
    view.write("view-tools", drawn.tools, kind="live")
    view.write("key", drawn.key)
    view.write("headline", findings.headline(scene))
    view.write("tables", readouts.table_menu([*_downloads(scene), *found.tables]))
    more = [*findings.redundancy(scene), *scatter.chips(scene), *detail.chips(scene)]
    pattern_table.show_table(view, shortlist, more)
    is_picked = pattern_picks.PATTERN in view.query
    if is_picked:
        detail.show(scene)
    view.painted_result(found)
    if not is_picked:
        if len(found) > _SUMMED_AT_ONCE:
            view.screen.pause()
        findings.show_summary(scene)
    suggest_items(view, shortlist)
    chosen.afterwards(scene)
    strips.finish(view, (found, mining.settings))


def result(view: View) -> Shown:
    sifted = _scene(Mining(view)).shortlist
    starred = pattern_picks.entries(view, pattern_picks.STARRED)
    rows, within = sifted.listing.find(starred), np.zeros(len(sifted.result), bool)
    within[list(rows.values())] = True
    only = replace(sifted, sieve=Sieve(), within=within)
    return Shown(sifted, only, tuple(each for each in starred if each not in rows))


def table(view: View) -> Table | Text:
    scene, name = _scene(Mining(view)), view.query.get("table")
    if name is None:
        return table_of(scene.shortlist)
    if name in detail.TABLES:
        return detail.baskets_table(scene, name)
    own = _downloads(scene).get(name)
    return own() if own else scene.shortlist.result.table(name)


def rows(view: View, start: int, stop: int) -> pd.DataFrame:
    return pattern_table.table_rows(view, _scene(Mining(view)).shortlist, start, stop)


def hover(view: View, at: tuple[float, float]) -> Facts:
    scene = _scene(Mining(view))
    row = scatter.nearest(scene, at)
    if row is None:
        return []
    cells = pattern_table.rows_text(scene.shortlist, np.array([row])).iloc[0]
    return [(scene.noun.capitalize(), ""), *zip(cells.index, cells, strict=True)]


def _downloads(scene: Scene) -> pattern_uses.Downloads:
    return recommender.downloads(scene) | pattern_uses.downloads(scene.shortlist)


def _scene(mining: Mining) -> Scene:
    return scatter.within_region(Scene.of(mining))


PAGE = Page("rules", "Rules", DEMO, layout, draw, table, rows, hover)

"""The Segments page: who is in each group, and what do I hand over?"""

import contextlib
from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import urlencode

from dash import html
from markupsafe import Markup

from clusterdeck.components import cards, export_menu, palette, readouts
from clusterdeck.components.figure import blank, graph
from clusterdeck.components.forms import tag
from clusterdeck.engine import registry
from clusterdeck.engine.clusters.choosing import suggestions
from clusterdeck.engine.contract.outcomes import NOISE
from clusterdeck.engine.explanation.profiles import explain_rows
from clusterdeck.engine.explanation.segments import Segments
from clusterdeck.engine.export.tables import Table
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.results import MapResult
from clusterdeck.pages import cluster
from clusterdeck.pages import map as map_page
from clusterdeck.pages.cluster import constraints
from clusterdeck.pages.segments import detail, names, plots
from clusterdeck.pages.segments.scene import SELECTION, Scene
from clusterdeck.pages.shared import notices, selection, strips, trust
from clusterdeck.pages.shared.carried import carried
from clusterdeck.pages.shared.cluster_map import ClusterMap
from clusterdeck.pages.shared.color_matching import group_slots
from clusterdeck.pages.view import Page, Settings, View, method_choice

_SOURCE_ROWS = "source_rows"


def layout() -> list[Any]:
    body = html.Div([graph("main-graph"), html.Div(id="main-text", tabIndex=0)], id="segment-view")
    parts = [html.Div(id=f"segment-{part}") for part in ("actions", "note", "rule", "profile")]
    more = (html.Div(id=name) for name in (trust.LINE, "selection", "hand-over", "saving"))
    head = [html.H2(id="groups-title"), cards.download("Download rows"), html.Span(id="tables")]
    return [
        cards.side_panel("Who is in each group, and what do I hand over?", *more),
        cards.card(head, html.Div(id="groups"), "groups"),
        cards.main_card(body=body),
        cards.card([html.Div(id="segment-name")], html.Div(parts, id="segment"), "detail"),
    ]


def segments(view: View) -> Segments:
    """The clustering that the URL names, with the user's names, merges and notes for it."""
    return names.named(view, cluster.result(view))


def draw(view: View) -> None:
    view, refusal = names.after_edits(selection.after_narrowing(view))
    settings = _show_controls(view)
    view.write("selection", selection.way_back(view))
    found = segments(view)
    result = found.result
    view.show_settled(settings, result)
    view = _after_selecting(view, found)
    _show_groups(view, found, refusal)
    view.painted_result(result)
    verdict = partial(trust.show_line, view, result)
    strips.finish(view, (result, settings), then=verdict, ahead=_describe)


def _describe(view: View) -> None:
    """Only the cache gains by it."""
    _show_groups(view, segments(view), "")


def _show_groups(view: View, found: Segments, refusal: str) -> None:
    result = found.result
    slots = group_slots(view, result, cluster.result)
    colors = {n: palette.GREY if n == NOISE else palette.GROUPS[slots[n]] for n in found.sizes}
    asked = view.option("group", list(map(str, found.sizes)))
    clusters, selected = Scene(view, found, colors, int(asked)), _selected(view)
    scene = selected if selected and view.query.get("group") == SELECTION else clusters
    view.write("groups-title", _title(found))
    lines = [_SOURCE_ROWS] * (view.data.is_derived and scene is clusters)
    view.write("tables", readouts.table_menu([*scene.found.tables, *lines]))
    notices.show(view, result, names.elsewhere(view, found) + found.notices)
    trust.show_known_line(view, result)
    view.write("hand-over", export_menu.shortcuts())
    view.write("saving", _saving(view))
    forms = {
        "groups": detail.group_list(clusters, selected, scene),
        "segment-name": detail.name_box(scene),
        "segment-actions": detail.actions(scene, refusal),
        "segment-note": detail.note_box(scene),
        "segment-rule": detail.rule_card(scene),
        "segment-profile": detail.profile_card(scene),
    }
    for element, markup in forms.items():
        view.write(element, markup, kind="segment")
    _show_plot(scene)


def _show_controls(view: View) -> Settings:
    suited = [each.method for each in suggestions(view.take("features", PAGE.demo))]
    method, chooser = method_choice(view, registry.names("clusters"), ("epsilon",), suited)
    chooser = replace(chooser, clears=(*chooser.clears, *method.held))
    row_map = ClusterMap(view)
    own = view.settings(method.params, row_map.stand_in()).controls()
    view.show_controls([chooser, *(each for each in own if each.name not in constraints.PARAMS)])
    settings = view.settings(method.params, row_map.clustered())
    view.show_values(settings)
    return settings


def _after_selecting(view: View, found: Segments) -> View:
    """`select` names a group whose rows become the selection."""
    if (asked := view.query.get("select", "")) not in list(map(str, found.sizes)):
        return view.changed(select=None) if asked else view
    view = view.changed(select=None, group=SELECTION)
    return selection.selecting(view, found.rows(int(asked)))


def _selected(view: View) -> Scene | None:
    if not 0 < len(rows := selection.selected(view)) < len(view.data):
        return None
    return Scene(
        view, explain_rows(view.job, view.data, rows), {0: palette.MARK, 1: palette.GREY}, 0
    )


def _title(found: Segments) -> str:
    title = counted(len(found.sizes) - (NOISE in found.sizes), "group")
    return title + f", merged from {found.result.count:,} clusters" * bool(found.naming.merges)


def _show_plot(scene: Scene) -> None:
    view, every = scene.view, {plot.name: plot for plot in plots.PLOTS}
    plot = every[view.option("plot", list(every))]
    titles = {name: each.title for name, each in every.items()}
    view.write("headline", readouts.chooser("plot", "Plot", titles, plot.name))
    view.write("key", plots.column_choice(scene) if plot.name == "distribution" else plot.hint)
    drawn = plot.draw(scene)
    view.plot("main-graph", blank() if isinstance(drawn, Markup) else drawn)
    view.write("main-text", drawn if isinstance(drawn, Markup) else "")


def table(view: View) -> Table:
    selected = _selected(view) if view.query.get("group") == SELECTION else None
    found, name = selected.found if selected else segments(view), view.query.get("table")
    if isinstance(found, Segments) and name in (None, _SOURCE_ROWS):
        from clusterdeck.engine.export.rows import full_rows  # Deferred: it imports every method.

        return full_rows(found, shown_map(view), source_rows=name is not None)
    return found.to_frame() if name is None else found.table(name)


def shown_map(view: View) -> MapResult | None:
    """The one chosen on the Cluster page, or else what the Map page last showed, if either."""
    if "map" in view.query and (chosen := ClusterMap(view).mapped()):
        return chosen[0][0]
    with contextlib.suppress(InputError):
        if other := carried(view, "map"):
            return map_page.result(other)
    return None


def _saving(view: View) -> Markup:
    """Nothing is computed until the link is followed."""
    query = urlencode({"data": view.data_id, "saving": urlencode(view.query)})
    about = tag("p", "A saved analysis labels other files with these groups.", class_="help")
    link = {"href": f"analysis?{query}", "data_action": "saveAnalysis"}
    return tag("a", "Save analysis…", class_="quiet", **link) + about


PAGE = Page("segments", "Segments", "penguins", layout, draw, table=table)

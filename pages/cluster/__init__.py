"""The Cluster page: which groups are there?"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, cast

import numpy as np
from dash import html

from clusterdeck.components import cards, palette, readouts
from clusterdeck.components.scatter import Points, center_marks, scatter
from clusterdeck.engine import registry
from clusterdeck.engine.arrays import Array, Matrix
from clusterdeck.engine.clusters.choosing import suggestions
from clusterdeck.engine.contract.outcomes import NOISE
from clusterdeck.engine.contract.params import Context
from clusterdeck.engine.export.tables import Table, table_of
from clusterdeck.engine.graphs import landmarks
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.results import ClusterResult
from clusterdeck.engine.sweep import lengths_in
from clusterdeck.pages.cluster import constraints
from clusterdeck.pages.cluster.plots import any_method
from clusterdeck.pages.cluster.plots.scene import Scene
from clusterdeck.pages.shared import notices, pictures, selection, strips, trust
from clusterdeck.pages.shared.cluster_map import ClusterMap
from clusterdeck.pages.shared.color_matching import COLORS, group_slots, row_slots
from clusterdeck.pages.shared.pictures import Layer, Paint
from clusterdeck.pages.shared.row_map import row_facts, viewport_of
from clusterdeck.pages.view import Facts, Page, View, method_choice

# These mean nothing to another method, or something else: DBSCAN's epsilon is not a graph's.
_OF_ONE_METHOD = ("plot", "layer", "branch", "planes", "epsilon")
_MARKED_CENTERS = 100


def layout() -> list[Any]:
    tools = cards.reset_zoom(), cards.download("Download labelled rows"), html.Span(id="tables")
    return [
        cards.side_panel(
            "Which groups are there?", html.Div(id="selection"), below=html.Div(id="advice")
        ),
        cards.main_card(*tools),
        pictures.side_card(),
        cards.card([html.H2("Cluster sizes")], html.Div(id="legend", tabIndex=0), "sizes"),
        cards.card(
            [html.H2("Scores"), html.Span(id=trust.LINE)],
            html.Div(id="scores", tabIndex=0),
            "quality",
        ),
    ]


def draw(view: View) -> None:
    suited = suggestions(view.take("features", PAGE.demo))
    names = registry.names("clusters")
    method, chooser = method_choice(view, names, _OF_ONE_METHOD, [each.method for each in suited])
    chooser = replace(chooser, clears=(*chooser.clears, *method.held))
    view = selection.after_lasso(view, ClusterMap(view).points)
    steered = constraints.PARAMS.keys() <= method.params.keys()
    view = constraints.after_action(view) if steered else view
    row_map = ClusterMap(view)
    layers = *_declared(method.name, "LAYERS"), *any_method.LAYERS
    layer, layer_control = pictures.choose_layer(view, layers)
    own = view.settings(method.params, row_map.stand_in()).controls()
    own = [control for control in own if control.name not in constraints.PARAMS]
    lengths = lengths_in(method.params)
    view.show_controls([chooser, *own, *layer_control, *row_map.controls(lengths)])
    row_map.show_values()
    view.write("selection", constraints.panel(view) if steered else selection.panel(view))
    others = [(s.method, registry.find(s.method).title, s.reason) for s in suited]
    view.write("advice", readouts.advice(each for each in others if each[0] != method.name))

    def unclustered(frame: Matrix) -> None:
        points, grey = row_map.frame_points(frame), np.zeros(len(frame), np.uint8)
        view.plot("main-graph", scatter(points, grey, [palette.GREY], viewport_of(view, points)))

    with view.frames(unclustered):
        settings = view.settings(method.params, row_map.clustered())
    view.show_values(settings)
    found = result(view)
    view.show_settled(settings, found)
    scene = _draw_map(view, found, settings.context, row_map, layer, steered)

    notices.show(view, found, found.notices + row_map.notices(), bool(found.outcome.notices))
    trust.show_known_line(view, found)
    view.write("tables", readouts.table_menu(found.tables))
    plots = *any_method.LEADING_PLOTS, *_declared(method.name, "PLOTS"), *any_method.PLOTS
    side = pictures.choose_plot(view, plots)
    view.painted_result(found)
    pictures.show_plot(view, side.draw(scene))

    view.screen.pause()
    view.write("scores", readouts.score_table(found.scores))
    strips.finish(
        view, (found, settings), *row_map.mapped(), then=partial(trust.show_line, view, found)
    )


def _draw_map(
    view: View,
    found: ClusterResult,
    context: Context[Any],
    row_map: ClusterMap,
    layer: Layer[Scene],
    steered: bool,
) -> Scene:
    slots, shades = _coloring(view, found)
    colors = [shades[slot] for slot in slots[: max(_MARKED_CENTERS, readouts.LEGEND_ROWS)]]
    by_cluster = row_slots(slots, found.outcome.labels), shades

    def plot(points: Points, paint: Paint) -> None:
        viewport = viewport_of(view, points)
        drawn = scatter(points, *paint.colors or by_cluster, viewport, paint.marks, paint.strength)
        view.plot("main-graph", selection.lassoable(view, drawn))
        view.write("key", paint.key)
        _summarize(view, found, colors)

    def passing(frame: Matrix) -> None:
        shown = by_cluster[0][landmarks.drawn(len(by_cluster[0]), len(frame))]
        plot(row_map.frame_points(frame), Paint(colors=(shown, shades)))

    with view.frames(passing):
        points = row_map.points()
    scene = Scene(view, found, context, slots, row_map, points, viewport_of(view, points), shades)
    paint, centers = layer.paint(scene), found.outcome.centers
    if centers is not None and 0 < len(centers) <= _MARKED_CENTERS:
        paint = replace(paint, marks=[*paint.marks, center_marks(*row_map.place(centers), colors)])
    paint = selection.standing_out(paint, selection.selected(view), len(found.input))
    plot(points, constraints.shown_on(paint, view, points) if steered else paint)
    return scene


def _declared(method: str, name: str) -> Any:
    return pictures.declared_by(f"{__name__}.plots", method, name)


def result(view: View) -> ClusterResult:
    method = method_choice(view, registry.names("clusters"))[0]
    if (mapped := ClusterMap(view).basis()) is None:
        return cast("ClusterResult", view.result(method.name))
    return mapped.cluster(method.name, **view.settings(method.params, mapped.features).given)


def table(view: View) -> Table:
    found = result(view)
    name = view.query.get("table")
    return table_of(found) if name is None else found.table(name)


def hover(view: View, at: tuple[float, float]) -> Facts:
    points = ClusterMap(view).points()
    row = viewport_of(view, points).nearest(points, at)
    if row is None:
        return []
    found = result(view)
    label = found.outcome.labels[row]
    group = (
        registry.find(found.method).strays.capitalize() if label == NOISE else f"Cluster {label}"
    )
    return [(group, f"row {row + 1:,}"), *row_facts(view.data, row)]


def _coloring(view: View, found: ClusterResult) -> tuple[Array, Sequence[str]]:
    """Each cluster's position in a list of colours, and that list."""
    if "palette" in found.tables and found.count < len(COLORS):
        return np.arange(found.count), [*found.table("palette")["color"], *COLORS[found.count :]]
    return group_slots(view, found, result), COLORS


def _summarize(view: View, found: ClusterResult, colors: list[str]) -> None:
    sizes, rows = found.outcome.sizes, len(found.outcome.labels)
    listed = sizes[: readouts.LEGEND_ROWS].tolist()
    groups = [(str(number), colors[number], size) for number, size in enumerate(listed)]
    headline = counted(len(sizes), "cluster")
    if found.noise:
        strays = registry.find(found.method).strays
        groups.insert(0, (strays, palette.GREY, found.noise))
        headline += f", {readouts.share_text(found.noise / rows)} {strays}"
    view.write("headline", headline)
    view.write("legend", readouts.legend(groups, rows, len(sizes) - len(listed)))


PAGE = Page("cluster", "Cluster", "penguins", layout, draw, table=table, hover=hover)

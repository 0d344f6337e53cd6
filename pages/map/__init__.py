"""The Map page: what does the data look like?"""

import contextlib
from dataclasses import replace
from typing import Any, cast

import numpy as np
import pandas as pd
from dash import html

from clusterdeck.components import cards, map_marks, palette, readouts
from clusterdeck.components.scatter import Points, scatter
from clusterdeck.engine import registry
from clusterdeck.engine.arrays import Matrix
from clusterdeck.engine.export.tables import Table
from clusterdeck.engine.features.pixels import pixels_of
from clusterdeck.engine.graphs.landmarks import drawn
from clusterdeck.engine.maps import umap
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.results import MapResult
from clusterdeck.engine.running.jobs import CancelledError
from clusterdeck.pages.map import pointing, tools
from clusterdeck.pages.map.angle import Angle
from clusterdeck.pages.map.colors import Colors
from clusterdeck.pages.map.plots import any_map
from clusterdeck.pages.map.plots.scene import MapScene
from clusterdeck.pages.shared import coloring, notices, pictures, selection, strips
from clusterdeck.pages.shared.coloring import Coloring
from clusterdeck.pages.shared.pictures import Layer, Paint
from clusterdeck.pages.shared.row_map import (
    cell_text,
    frame_points,
    pictured_facts,
    row_facts,
    viewport_of,
)
from clusterdeck.pages.view import Facts, Page, View, method_choice

_METHODS = list(dict.fromkeys(["tsne", *registry.names("maps")]))
_ZOOM = ("zoom",)
_HOVER_COLUMNS = 10
# Judging a longer map fills every core for seconds, which would hold up the next step.
_QUICKLY_JUDGED_ROWS = 200_000


def layout() -> list[Any]:
    head = cards.reset_zoom(), cards.download("Download coordinates"), html.Span(id="tables")
    quality = [html.H2("Faithfulness"), html.Span(id="noise")]
    own = html.Div(id="selection"), html.Div(id="map-tools")
    return [
        cards.side_panel("What does the data look like?", *own),
        cards.main_card(*head),
        pictures.side_card(),
        cards.card([html.H2(id="side-title")], html.Div(id="legend", tabIndex=0), "sizes"),
        cards.card(quality, html.Div(id="scores", tabIndex=0), "quality"),
    ]


def draw(view: View) -> None:
    method, chooser = method_choice(view, _METHODS, (*_ZOOM, "plot", "layer"))
    settings = view.settings(method.params, view.take("features", PAGE.demo))
    colors = Colors(view, method.name, PAGE.demo)
    angle = Angle(view, settings.context["dimensions"] if "dimensions" in method.params else 2)
    layers = *_declared(method.name, "LAYERS"), *any_map.LAYERS
    layer, layer_control = pictures.choose_layer(view, layers)
    own = *settings.controls(_ZOOM), *angle.controls(_ZOOM), *colors.controls(), *layer_control
    view.show_controls([chooser, *own, pointing.search_box(view)])
    view.show_values(settings)
    angle.show_values()
    if _is_shuffled(view):  # A way back, even if there is no map of them.
        view.write("noise", readouts.button("Back to the data", "shuffled", ""))

    at_hand = _coloring_at_hand(view, colors)
    shades = at_hand or coloring.plain(len(view.data), "waiting", palette.GREY)

    def passing(frame: Matrix) -> None:
        fits = frame.shape[1] == len(angle.basis)
        names = [f"{method.title} {n + 1}" for n in range(frame.shape[1])]
        points = angle.points(frame, names) if fits else frame_points(frame, method.title)
        shown = shades.slots[drawn(len(shades.slots), len(frame))], shades.colors
        _plot(view, points, shades, Paint(colors=shown))

    with view.frames(passing):
        found = _shown(view)
    view, points = _take_gestures(view, found)
    angle, mapped = _points(view, found, None)
    context = method.context(view.job, found.input, found.params)
    scene = MapScene(view, found, context, mapped, viewport_of(view, points), angle, shades)
    _draw_map(scene, layer, points)
    notices.show(view, found, found.notices)
    view.write("tables", readouts.table_menu(found.tables))
    common = any_map.plots(list(settings.shown))
    side = pictures.choose_plot(view, (*_declared(method.name, "PLOTS"), *common))
    view.painted(
        {"method": method.name, **found.params, "shuffled": int(_is_shuffled(view)) or None}
    )
    if view.query.get("action") == "store":
        tools.open_as_data(view.changed(action=None), result(view))
        return
    if side not in common:
        pictures.show_plot(view, side.draw(scene))

    view.screen.pause()
    pixels_of(view.job, view.data)  # Hover only reads the cache.
    colors.show_values()
    if at_hand is None:
        scene = replace(scene, coloring=colors.coloring(view))
        _draw_map(scene, layer, points)
        view.screen.ready()
    if found.count > _QUICKLY_JUDGED_ROWS:
        view.screen.linger()
    if _is_shuffled(view):
        view.write("scores", map_marks.scores_beside(result(view).scores, found.scores))
    else:
        view.write("scores", readouts.score_table(found.scores))
    if side in common:
        pictures.show_plot(view, side.draw(scene))
    umap.warm_up()
    strips.finish(view, (result(view), settings))


def _take_gestures(view: View, found: MapResult) -> tuple[View, Points]:
    """The view after any upload, lasso or click, and its points with the placed rows last."""
    if _is_shuffled(view):
        view.write("selection", "")
        view.write("map-tools", "")
        return view, _points(view, found, None)[1]
    view, problem = tools.after_upload(view)
    try:
        new = tools.placed(view, found)
    except InputError as error:
        new, problem = None, str(error)
    points = _points(view, found, new)[1]
    view = pointing.after_gestures(view, points, found.count)
    view.write("selection", pointing.panel(view))
    view.write("map-tools", tools.panel(view, found, new, problem))
    return view, points


def _coloring_at_hand(view: View, colors: Colors) -> Coloring | None:
    """None if the colours would keep the map waiting."""
    if _is_shuffled(view):
        return coloring.plain(len(view.data), "shuffled rows", palette.GREY)
    if not colors.is_slow:
        return colors.coloring(view)
    with contextlib.suppress(CancelledError, InputError):
        return colors.coloring(view.from_cache(view.query))
    return None


def _draw_map(scene: MapScene, layer: Layer[MapScene], points: Points) -> None:
    """`points` are those of the scene, and then any placed rows."""
    view, shades, paint = scene.view, scene.coloring, layer.paint(scene)
    if _is_shuffled(view):
        paint = replace(
            paint, key="Not your data: any shape comes from the method or from single columns."
        )
    else:
        paint = pointing.pointed_out(paint, view, scene.found, points)
    if scene.angle.is_turned:
        axes = list(scene.angle.axes)
        names = [scene.found.outcome.axes[axis] for axis in axes]
        mark = map_marks.tripod(scene.angle.basis[axes], names, scene.viewport)
        paint = replace(paint, marks=[*paint.marks, mark])
    if added := len(points.x) - scene.found.count:
        slots, colors = paint.colors or (shades.slots, shades.colors)
        slots = np.append(slots, np.full(added, len(colors), slots.dtype))
        faint = np.full(scene.found.count, 0.25) if paint.strength is None else paint.strength
        paint = replace(
            paint,
            colors=(slots, [*colors, palette.MARK]),
            strength=np.append(faint, np.ones(added)),
            key=paint.key or readouts.key("", [("placed rows", palette.MARK)]),
        )
    key = paint.key or notices.approximation(scene.found.outcome.notices)
    _plot(view, points, shades, replace(paint, key=key))


def _plot(view: View, points: Points, shades: Coloring, paint: Paint) -> None:
    """The headline changes with the picture, so that it never stands over the other map."""
    colors, viewport = paint.colors or (shades.slots, shades.colors), viewport_of(view, points)
    figure = scatter(points, *colors, viewport, paint.marks, paint.strength)
    method = registry.find(view.option("method", _METHODS))
    title = f"{method.title} of {counted(len(view.data), view.data.unit)}"
    if _is_shuffled(view):
        view.write("headline", f"Shuffled columns: {title}")
    else:
        view.write("headline", title)
        view.write("noise", readouts.button("Shuffle columns", "shuffled", "1"))
        figure["layout"]["meta"]["pointed"] = pointing.CLICK
        figure = selection.lassoable(view, figure)
    view.plot("main-graph", figure)
    view.write("key", paint.key)
    view.write("side-title", readouts.title(shades.title, shades.hint))
    view.write("legend", readouts.legend(shades.groups, len(shades.slots)))


def _declared(method: str, name: str) -> Any:
    return pictures.declared_by(f"{__name__}.plots", method, name)


def _is_shuffled(view: View) -> bool:
    return view.query.get("shuffled") == "1"


def _shown(view: View) -> MapResult:
    if not _is_shuffled(view):
        return result(view)
    # The frames of the real map must not pass under the headline of the shuffled one.
    with view.frames(lambda _: None):
        real = result(view)
    return real.shuffled()


def _points(view: View, found: MapResult, new: pd.DataFrame | None) -> tuple[Angle, Points]:
    coordinates = found.outcome.coordinates
    if new is not None:
        coordinates = np.vstack([coordinates, new[list(found.features.names)]])
    angle = Angle(view, coordinates.shape[1])
    return angle, angle.points(coordinates, found.outcome.axes)


def result(view: View) -> MapResult:
    return cast("MapResult", view.result(method_choice(view, _METHODS)[0].name))


def table(view: View) -> Table:
    found, name = result(view), view.query.get("table")
    if name == "selected":
        return found.to_frame().iloc[selection.selected(view)]
    if name == "placed" and (new := tools.placed(view, found)) is not None:
        return new
    return found.to_frame() if name is None else found.table(name)


def hover(view: View, at: tuple[float, float]) -> Facts:
    found = _shown(view)
    new = None if _is_shuffled(view) else tools.placed(view, found)
    points = _points(view, found, new)[1]
    if (row := viewport_of(view, points).nearest(points, at)) is None:
        return []
    if _is_shuffled(view):
        return [("Shuffled row", ""), *row_facts(found.data, row)]
    if new is None or row < found.count:
        return [(f"Row {row + 1:,}", ""), *pictured_facts(view, row)]
    row -= found.count
    cells = [(str(name), cell_text(new[name].iloc[row])) for name in new.columns[:_HOVER_COLUMNS]]
    return [(f"Placed row {row + 1:,}", ""), *cells]


PAGE = Page("map", "Map", "digits", layout, draw, table=table, hover=hover)

"""The Network page: what is central, and what is at the edge?"""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from dash import html

from clusterdeck.components import cards, controls, palette, readouts
from clusterdeck.components.controls import Control
from clusterdeck.components.network import Nodes, network, network_viewport
from clusterdeck.components.scatter import Points, Viewport
from clusterdeck.engine import registry
from clusterdeck.engine.arrays import Array, Matrix
from clusterdeck.engine.contract.inputs import Edges
from clusterdeck.engine.export.tables import Table, table_of
from clusterdeck.engine.networks.drawing.ink import visible_links
from clusterdeck.engine.networks.structure.centrality import CENTRALITIES
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.results import NetworkResult
from clusterdeck.engine.results.networks import importance
from clusterdeck.pages.network.plots import any_method
from clusterdeck.pages.network.plots.any_method import node_name
from clusterdeck.pages.network.plots.scene import NetworkScene
from clusterdeck.pages.shared import notices, pictures, selection, strips
from clusterdeck.pages.shared.color_matching import group_slots
from clusterdeck.pages.shared.coloring import by_column
from clusterdeck.pages.shared.pictures import Paint
from clusterdeck.pages.shared.row_map import row_facts
from clusterdeck.pages.view import Facts, Page, View, method_choice

# View options that mean nothing to another method.
_OF_ONE_METHOD = ("plot", "layer", "size", "zoom")
_DERIVED = ("graph", "series", "distances")
_COMMUNITY, _COMPONENT = "(community)", "(component)"
# How solid the neighbours of selected nodes are.
_NEIGHBOR_STRENGTH = 0.6


def layout() -> list[Any]:
    tools = cards.reset_zoom(), cards.download("Download nodes"), html.Span(id="tables")
    return [
        cards.side_panel("What is central?", html.Div(id="selection")),
        cards.main_card(*tools),
        pictures.side_card(),
        cards.card([html.H2(id="side-title")], html.Div(id="legend", tabIndex=0), "sizes"),
        cards.card([html.H2("Scores")], html.Div(id="scores", tabIndex=0), "quality"),
    ]


def draw(view: View) -> None:
    method, chooser = method_choice(view, _methods(view), _OF_ONE_METHOD)
    view = replace(view, by_series=method.compares_series)
    try:
        features = view.take("features", PAGE.demo)
    except InputError:
        view.show_controls([chooser])
        raise
    settings = view.settings(method.params, features)
    layers = *_declared(method.name, "LAYERS"), *any_method.LAYERS
    layer, layer_control = pictures.choose_layer(view, layers)
    color, color_control = _color_choice(view)
    # A file's own links are measured by no distance.
    unused = "metric" if "graph" in method.params and settings.context["graph"] == "given" else ""
    own = [control for control in settings.controls() if control.name != unused]
    size, size_control = _size_choice(view, method.name)
    view.show_controls([chooser, *own, *layer_control, color_control, size_control])
    view.show_values(settings)
    found = result(view)
    view = _after_selecting(view)
    view.write("selection", selection.panel(view))
    _summarize(view, found)
    slots, colors = _coloring_of(view, found, color)
    links = visible_links(view.job, found.outcome.links)

    def passing(frame: Matrix) -> None:
        points = _points(frame)
        nodes = Nodes(points, slots, colors)
        view.plot("main-graph", network(nodes, links, _viewport(view, points)))

    with view.frames(passing):
        points = _points(found.coordinates)
    viewport = _viewport(view, points)
    scene = NetworkScene(view, found, settings.context, points, viewport, slots, colors, size)
    _draw_graph(scene, layer.paint(scene), links)
    side = pictures.choose_plot(view, (*_declared(method.name, "PLOTS"), *any_method.PLOTS))
    view.painted({"method": method.name, **found.params})
    pictures.show_plot(view, side.draw(scene))

    view.screen.pause()
    view.write("scores", readouts.score_table(found.scores))
    view.screen.ready()
    for name in found.centralities:
        found.centrality(name)  # A hover shows only what is already computed.
    strips.finish(view, (found, settings))


def result(view: View) -> NetworkResult:
    method = method_choice(view, _methods(view))[0]
    found: NetworkResult = replace(view, by_series=method.compares_series).result(method.name)
    return found


def table(view: View) -> Table:
    found, name = result(view), view.query.get("table")
    return table_of(found) if name is None else found.table(name)


def hover(view: View, at: tuple[float, float]) -> Facts:
    found = result(view)
    points, outcome = _points(found.coordinates), found.outcome
    node = _viewport(view, points).nearest(points, at)
    if node is None:
        return []
    values = {name: found.centrality(name) for name in CENTRALITIES} | dict(outcome.node_values)
    # Of a graph, a series or a distance matrix, only a label says anything at a glance.
    listed = {
        c.name for c in view.data.columns if c.role == "label" or view.data.kind not in _DERIVED
    }
    cells = row_facts(found.data, outcome.rows[node])
    return [
        (node_name(found, node), f"community {outcome.communities.labels[node]}"),
        *((name, readouts.number_text(each.item(node))) for name, each in values.items()),
        *(cell for cell in cells if cell[0] in listed and cell[0] != found.id_column),
    ]


def _methods(view: View) -> list[str]:
    is_series = view.store.prepare(view.job, view.entry).kind == "series"
    first = "pmfg" if is_series else "communities"
    return sorted(registry.names("networks"), key=lambda name: name != first)


def _declared(method: str, name: str) -> Any:
    return pictures.declared_by(f"{__name__}.plots", method, name)


def _points(coordinates: Matrix) -> Points:
    return Points(coordinates[:, 0], coordinates[:, 1], ("", ""), same_unit=True)


def _viewport(view: View, points: Points) -> Viewport:
    return network_viewport(points, view.size, view.query.get("zoom", ""))


def _color_choice(view: View) -> tuple[str, Control]:
    columns = [c.name for c in view.data.columns if c.type in ("category", "numeric")]
    options = {_COMMUNITY: "Community", _COMPONENT: "Component"} | {name: name for name in columns}
    color = view.option("color", list(options))
    return color, controls.choice("color", "Colour by", options, color)


def _size_choice(view: View, method: str) -> tuple[str, Control]:
    helps = dict(_declared(method, "CENTRALITIES")) | CENTRALITIES
    size = view.option("size", list(helps))
    titles = {name: name.replace("_", " ").capitalize() for name in helps}
    return size, controls.choice("size", "Size by", titles, size, helps[size])


def _after_selecting(view: View) -> View:
    """The view with a lasso or a click on a name turned into selected rows."""

    def of_rows() -> Points:
        found = result(view)
        return _points(found.outcome.per_row(found.coordinates))

    if "node" in view.query:
        rows = selection.rows_of(view, view.query["node"])
        return selection.selecting(view.changed(node=None), rows)
    return selection.after_lasso(view, of_rows)


def _summarize(view: View, found: NetworkResult) -> None:
    groups = f"{found.count:,} communities" if found.count != 1 else "1 community"
    facts = counted(len(found.outcome.links.parts.sizes), "component")
    if (modularity := found.scores["modularity"]) is not None:
        facts += f", modularity {modularity:.2f}"
    view.write("headline", readouts.title(groups, facts))
    notices.show(view, found, found.notices)
    view.write("tables", readouts.table_menu(found.tables))


def _coloring_of(view: View, found: NetworkResult, color: str) -> tuple[Array, list[str]]:
    """Each node's position in a list of colours, and that list. Also writes the legend."""
    outcome, matched = found.outcome, group_slots(view, found, result)
    if color not in (_COMMUNITY, _COMPONENT):
        by_row = by_column(view.job, view.data, color)
        view.write("side-title", color)
        view.write("legend", readouts.legend(by_row.groups, len(view.data)))
        return by_row.slots[outcome.rows], [shade for _, shade, _ in by_row.groups]
    groups = outcome.communities if color == _COMMUNITY else outcome.links.parts
    slots = matched if color == _COMMUNITY else palette.slots_from("", len(groups.sizes))
    # A node by itself is no group.
    slots = np.where(groups.sizes > 1, slots, len(palette.GROUPS)).astype(np.uint8)
    colors, alone = [*palette.GROUPS, palette.GREY], int(np.count_nonzero(groups.sizes == 1))
    sizes = groups.sizes[groups.sizes > 1].tolist()
    listed = [
        (str(number), colors[slots[number]], size)
        for number, size in enumerate(sizes[: readouts.LEGEND_ROWS])
    ]
    more = len(sizes) - len(listed)
    listed[:0] = [("alone", palette.GREY, alone)] * bool(alone)
    view.write("side-title", f"Nodes by {color.strip('()')}")
    view.write("legend", readouts.legend(listed, len(outcome.links), more))
    return slots[groups.labels], colors


def _draw_graph(scene: NetworkScene, paint: Paint, links: Edges) -> None:
    view, found, stressed = scene.view, scene.found, None
    if len(chosen := found.outcome.nodes_of(selection.selected(view))):
        paint = selection.standing_out(paint, chosen, len(scene.slots))
        assert paint.strength is not None
        touching = paint.strength[links.sources] + paint.strength[links.targets] > 0
        strength = np.zeros(len(scene.slots))
        strength[links.sources[touching]] = strength[links.targets[touching]] = _NEIGHBOR_STRENGTH
        paint = replace(paint, strength=np.maximum(strength, paint.strength))
        stressed = touching
    slots, colors = paint.colors or (scene.slots, scene.colors)
    central, name = importance(found, scene.centrality), partial(node_name, found)
    nodes = Nodes(scene.points, slots, colors, paint.strength, central, name)
    drawn = network(nodes, links, scene.viewport, paint.marks, stressed)
    view.plot("main-graph", selection.lassoable(view, drawn))
    view.write("key", paint.key or notices.approximation(found.outcome.notices))


PAGE = Page("network", "Network", "friends", layout, draw, table=table, hover=hover)

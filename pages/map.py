"""The Map page: what does the data look like?"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from dash import html

from clusterdeck.components import cards, controls, palette, readouts
from clusterdeck.components.scatter import Points, scatter
from clusterdeck.engine import registry
from clusterdeck.engine.arrays import Array
from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.export.tables import frame_csv, result_csv
from clusterdeck.engine.jobs import Job, stage
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.results import MapResult, known_classes
from clusterdeck.pages import map_plots, pictures
from clusterdeck.pages.map_plots import any_map
from clusterdeck.pages.map_plots.scene import MapScene
from clusterdeck.pages.pictures import Paint
from clusterdeck.pages.row_map import cell_text, frame_points, points_of, row_facts, viewport_of
from clusterdeck.pages.view import Facts, Page, View, method_choice

_METHODS = list(dict.fromkeys(["tsne", *registry.names("maps")]))
_ONE_COLOR = "(none)"
_ZOOM = ("zoom",)


@dataclass(frozen=True, eq=False)
class _Coloring:
    slots: Array
    # Name, colour and size of each group, in the order of the slots.
    groups: list[tuple[str, str, int]]


def layout() -> list[Any]:
    return [
        cards.side_panel("What does the data look like?"),
        cards.main_card(
            cards.reset_zoom(), cards.download("Download coordinates"), html.Span(id="tables")
        ),
        pictures.side_card(),
        cards.card([html.H2(id="side-title")], html.Div(id="legend", tabIndex=0), "sizes"),
        cards.card([html.H2("How faithful is the map?")], html.Div(id="scores"), "quality"),
    ]


def draw(view: View) -> None:
    method, method_control = method_choice(view, _METHODS, (*_ZOOM, "plot", "layer"))
    features = view.take("features", PAGE.demo)
    settings = view.settings(method.params, features)
    columns = [c.name for c in view.data.columns if c.type in ("category", "numeric")]
    color = view.option("color", [known_classes(view.data) or _ONE_COLOR, _ONE_COLOR, *columns])
    options = {name: name for name in [_ONE_COLOR, color, *columns]}
    color_control = controls.choice("color", "Colour by", options, color)
    layers = *_declared(method.name, "LAYERS"), *any_map.LAYERS
    layer, layer_control = pictures.choose_layer(view, layers)
    view.show_controls([method_control, *settings.controls(_ZOOM), color_control, *layer_control])
    view.show_values(settings)
    coloring = _coloring(view.job, view.data, color)

    def plot(points: Points, paint: Paint) -> None:
        colors = [color for _, color, _ in coloring.groups]
        shades, viewport = paint.colors or (coloring.slots, colors), viewport_of(view, points)
        view.plot("main-graph", scatter(points, *shades, viewport, paint.marks, paint.strength))
        view.write("key", paint.key)
        view.write("headline", f"{method.title} of {counted(len(features), 'row')}")
        view.write("side-title", "Colour" if color == _ONE_COLOR else color)
        view.write("legend", readouts.legend(coloring.groups, len(features)))

    with view.frames(lambda frame: plot(frame_points(frame, method.title), Paint())):
        found = result(view)
    points = points_of(found.outcome.coordinates, found.outcome.axes)
    scene = MapScene(view, found, settings.context, points, viewport_of(view, points))
    plot(points, layer.paint(scene))
    view.write("tables", readouts.table_menu(found.tables))
    side = pictures.choose_plot(view, (*_declared(method.name, "PLOTS"), *any_map.PLOTS))
    view.write("notices", readouts.notice_list(found.notices))
    view.painted({"method": method.name, **found.params})
    pictures.show_plot(view, side.draw(scene))

    view.screen.pause()
    view.write("scores", readouts.score_table(found.scores))


def _declared(method: str, name: str) -> Any:
    return pictures.declared_by(map_plots.__name__, method, name)


def result(view: View) -> MapResult:
    found: MapResult = view.result(method_choice(view, _METHODS)[0].name)
    return found


def csv(view: View) -> Iterator[str]:
    found, name = result(view), view.query.get("table")
    return result_csv(found) if name is None else frame_csv(found.table(name))


def hover(view: View, at: tuple[float, float]) -> Facts:
    embedding = result(view).outcome
    points = points_of(embedding.coordinates, embedding.axes)
    row = viewport_of(view, points).nearest(points, at)
    return [] if row is None else [(f"Row {row + 1:,}", ""), *row_facts(view.data, row)]


@stage
def _coloring(job: Job, data: Dataset, name: str) -> _Coloring:
    """A colour for each common value, or for each fifth of a number column with many values."""
    if name == _ONE_COLOR:
        return _Coloring(np.zeros(len(data), np.uint8), [("all rows", palette.ACCENT, len(data))])
    cells = data.cleaned(name)
    counts = cells.value_counts()
    colors: tuple[str, ...] = palette.GROUPS
    if pd.api.types.is_numeric_dtype(cells) and len(counts) > len(colors):
        colors = palette.BANDS
        finite = cells.where(np.isfinite(cells))
        codes = pd.qcut(finite, len(colors), duplicates="drop").cat.codes.to_numpy()
        spans = finite.groupby(codes).agg(["min", "max"]).reindex(range(codes.max() + 1))
        names = [f"{low:,.6g} to {high:,.6g}" for low, high in spans.to_numpy()]
    else:
        common = pd.Index(sorted(counts.index[: len(colors)]))
        codes, names = common.get_indexer(pd.Index(cells)), list(map(cell_text, common))
    slots = np.where(codes < 0, len(names), codes).astype(np.uint8)
    sizes = np.bincount(slots, minlength=len(names)).tolist()
    rest = "missing" if cells.isna().sum() == (codes < 0).sum() else "other"
    shades = [*colors[: len(names)], palette.GREY]
    return _Coloring(slots, list(zip([*names, rest], shades, sizes, strict=False)))


PAGE = Page("map", "Map", "digits", layout, draw, csv=csv, hover=hover)

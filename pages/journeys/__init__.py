"""The Journeys page: what follows what?"""

import contextlib
from collections.abc import Collection, Iterator
from dataclasses import asdict, replace
from typing import Any

import dash_mantine_components as dmc
import pandas as pd
from dash import html

from clusterdeck.components import cards, readouts
from clusterdeck.components.controls import Control
from clusterdeck.components.figure import Figure
from clusterdeck.components.journeys.flows import flow_plot
from clusterdeck.components.journeys.style import SPOT
from clusterdeck.engine import registry
from clusterdeck.engine.export.tables import frame_csv
from clusterdeck.engine.jobs import CancelledError
from clusterdeck.engine.params import Context, declared
from clusterdeck.engine.patterns.journeys.anchors import common_events
from clusterdeck.engine.patterns.journeys.drawing import Drawing, shape_of
from clusterdeck.engine.patterns.journeys.flows import step_flows
from clusterdeck.engine.patterns.journeys.labels import everyone
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.results import PatternResult
from clusterdeck.pages import pattern_picks, pattern_table, strips
from clusterdeck.pages.journeys import details, events, listing, methods, pictures
from clusterdeck.pages.journeys.scene import Picture, Scene, style_of
from clusterdeck.pages.pictures import declared_by
from clusterdeck.pages.view import Facts, Page, Settings, View, method_choice

# For every method. Its own, from its file under `methods`, come before these.
PICTURES = (
    pictures.FLOWS,
    listing.PATTERNS,
    pictures.TRANSITIONS,
    pictures.INDEX,
    pictures.STATES,
)

_OF_ONE_METHOD = ("plot", "sort", "minsup", "filter", "columns", pattern_picks.PATTERN)
_EVENTS_IN_SIGHT = 100


def layout() -> list[Any]:
    tools = html.Div(id="plot-choice"), cards.download("Download table"), html.Span(id="tables")
    return [
        cards.side_panel(
            "What follows what?", html.P(id="selected", className="chips"), *events.layout()
        ),
        cards.main_card(*tools),
        pattern_table.layout(),
        details.card(),
    ]


def draw(view: View) -> None:
    view.take("sequences", PAGE.demo)
    view = events.shortened(pattern_picks.after_pick(view))
    if details.SELECT in view.query:
        view = details.after_select(scene_of(view))
    events.show_reshaping(view)
    details.show_selection(view)
    scene = scene_of(view)
    picture = _picture(scene)
    own = picture.settings(scene)
    view = scene.view
    view.show_controls(_controls(scene, picture))
    events.show_narrowing(view, scene.method, scene.mining)
    for settings in (_drawing(scene, set(picture.uses) - {"anchor_event"}), *own):
        view.show_values(settings)
    # The controls leave out an illegal value, and this names it.
    Context(view.job, scene.sequences, scene.drawing.params, scene.drawing.given)

    # The first picture waits for no mining, not even for the search for a default minsup.
    if not picture.needs_patterns and not _has_defaults(scene):
        _show(replace(scene, is_early=True), picture)
        view.painted(None)
    try:
        params = _params(scene)
        _show(scene, picture)
    except InputError:
        view.show_values(scene.mining)
        raise
    shown = _drawing(scene, picture.uses), *own
    drawn = {s.prefix + name: s.context[name] for s in shown for name in s.shown}
    view.painted({"method": scene.method.name, **params, "plot": picture.name, **drawn})

    view.show_values(scene.mining)
    view.write("tables", readouts.table_menu(_tables(scene, picture)))
    listing.show(scene)
    strips.finish(view, (scene.found, scene.mining))


def scene_of(view: View) -> Scene:
    return Scene(events.reshaped(view), _method(view)[0])


def result(view: View) -> PatternResult:
    return scene_of(view).found


def sankey(found: PatternResult, size: tuple[int, int] = (900, 480), **drawing: object) -> Figure:
    """The flows of the cases that were mined. `drawing` has parameters of `Drawing`."""
    job, sequences = found.job, found.input
    context = Context(job, sequences, declared(Drawing), drawing)
    shape = shape_of(context, getattr(found.settings, "minsup", 0) or 0)
    style = style_of(job, sequences, found.data.unshaped.take("sequences"))
    return flow_plot([("", step_flows(job, sequences, everyone(sequences), shape))], style, size)


def csv(view: View) -> Iterator[str]:
    scene, name = scene_of(view), view.query.get("table")
    if name is None:
        return pattern_table.table_csv(scene.view, listing.shortlist(scene))
    picture = _picture(scene)
    if name == picture.name and picture.table:
        return frame_csv(picture.table(scene))
    is_detail = name in details.tables(scene)
    return frame_csv(details.table(scene, name) if is_detail else scene.found.table(name))


def rows(view: View, start: int, stop: int) -> pd.DataFrame:
    return listing.rows(scene_of(view), start, stop)


def hover(view: View, at: tuple[float, float]) -> Facts:
    scene = scene_of(view)
    facts = _picture(scene).hover
    return facts(scene, at) if facts else []


def _method(view: View) -> tuple[Any, Control]:
    names = [n for n in registry.names("patterns") if registry.find(n).takes == "sequences"]
    return method_choice(view, names, _OF_ONE_METHOD)


def _pictures(scene: Scene) -> dict[str, Picture]:
    every = *declared_by(methods.__name__, scene.method.name, "PICTURES"), *PICTURES
    return {picture.name: picture for picture in every if picture.suits(scene)}


def _picture(scene: Scene) -> Picture:
    offered = _pictures(scene)
    return offered[scene.view.option("plot", list(offered))]


def _drawing(scene: Scene, names: Collection[str]) -> Settings:
    params = {name: spec for name, spec in scene.drawing.params.items() if name in names}
    return replace(scene.drawing, params=params)


def _controls(scene: Scene, picture: Picture) -> list[Control]:
    mining = [c for c in scene.mining.controls() if c.name not in events.picked(scene.method)]
    drawing = [
        _event_list(scene) if c.name == "anchor_event" else replace(c, folded=c.name == "width")
        for c in _drawing(scene, picture.uses).controls()
    ]
    own = [control for settings in picture.settings(scene) for control in settings.controls()]
    comparing = [replace(c, clears=(*c.clears, SPOT)) for c in scene.comparison.controls]
    shown = [_method(scene.view)[1], *mining, *drawing, *own, *picture.controls(scene), *comparing]
    # A parameter whose control goes leaves the URL, but these must outlast a look at another view.
    unseen = scene.drawing.shown.keys() - {c.name for c in shown}
    # The picture's rare settings come before the miner's many.
    shown.sort(key=lambda control: control.folded and control in mining)
    return [*shown, *(Control(name, None) for name in sorted(unseen))]


def _event_list(scene: Scene) -> Control:
    select = dmc.Select(
        id={"control": "choice", "name": "anchor_event"},
        label="Event, where it first occurs",
        data=list(common_events(scene.job, scene.sequences)),
        searchable=True,
        limit=_EVENTS_IN_SIGHT,
        allowDeselect=False,
        size="xs",
        className="control",
    )
    return Control(
        "anchor_event", select, {"choice": scene.drawing.context["anchor_event"]}, (SPOT,)
    )


def _params(scene: Scene) -> dict[str, Any]:
    context = scene.method.context(scene.job, scene.mining.context.data, scene.mining.given)
    return asdict(scene.method.resolve(context))


def _has_defaults(scene: Scene) -> bool:
    """Whether the method's parameters are known without a search."""
    quick = scene.view.from_cache(scene.view.query)
    quick.data = scene.view.data
    with contextlib.suppress(CancelledError):
        with contextlib.suppress(InputError):
            _params(Scene(quick, scene.method))
        return True
    return False


def _show(scene: Scene, picture: Picture) -> None:
    view, drawn = scene.view, picture.draw(scene)
    titles = {name: each.title for name, each in _pictures(scene).items()}
    view.plot("main-graph", drawn.figure)
    view.write("key", drawn.key)
    view.write("plot-choice", readouts.chooser("plot", "Plot", titles, picture.name) + drawn.tools)
    details.show(scene)


def _tables(scene: Scene, picture: Picture) -> list[str]:
    own = [picture.name] * bool(picture.table)
    others = [name for name in scene.found.tables if name not in _pictures(scene)]
    return list(dict.fromkeys([*own, *details.tables(scene), *others]))


PAGE = Page("journeys", "Journeys", "retail-journeys", layout, draw, csv, rows, hover)

"""The Journeys page: what follows what?"""

import contextlib
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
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
from clusterdeck.engine.contract.params import Context, declared
from clusterdeck.engine.export.tables import Table, Text, table_of
from clusterdeck.engine.patterns.journeys.anchors import common_events
from clusterdeck.engine.patterns.journeys.drawing import Drawing, shape_of
from clusterdeck.engine.patterns.journeys.flows import step_flows
from clusterdeck.engine.patterns.journeys.labels import Cohort, everyone
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.results import PatternResult
from clusterdeck.engine.results.shortlist import Shortlist
from clusterdeck.engine.running.jobs import CancelledError, Progress
from clusterdeck.pages.journeys import (
    clusters,
    curve,
    details,
    events,
    listing,
    methods,
    next_step,
    pictures,
)
from clusterdeck.pages.journeys.scene import Picture, Scene, style_of
from clusterdeck.pages.shared import grouping, pattern_picks, pattern_table, pattern_uses, strips
from clusterdeck.pages.shared.pattern_tools import suggest_items
from clusterdeck.pages.shared.pictures import declared_by
from clusterdeck.pages.view import Facts, Page, Settings, View, method_choice

# For every method. Its own, from its file under `methods`, come before these.
PICTURES = (
    curve.CURVE,
    pictures.FLOWS,
    listing.PATTERNS,
    pictures.TRANSITIONS,
    pictures.INDEX,
    pictures.STATES,
    next_step.NEXT,
    clusters.SIDE_BY_SIDE,
)

_OF_ONE_METHOD = ("plot", "sort", "minsup", "filter", "columns", "zoom", pattern_picks.PATTERN)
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
    view = events.shortened(pattern_picks.after_pick(grouping.after_renaming(view)))
    events.show_reshaping(view)
    view = clusters.prepared(view)
    if details.SELECT in view.query:
        view = details.after_select(scene_of(view))
    details.show_selection(view)
    scene = scene_of(view)
    picture = _picture(scene)
    own = picture.settings(scene)
    view = scene.view
    view.show_controls(_controls(scene, picture))
    events.show_narrowing(view, scene.method, scene.mining)
    for settings in (_only(scene.drawing, set(picture.uses) - {"anchor_event"}), *own):
        view.show_values(settings)
    _refuse_illegal(scene, own)

    # The search for the floor of minsup's slider takes several times as long as the result.
    has_floor = _is_at_hand(scene, lambda it: [*map(it.mining.context.stops, it.method.params)])
    if picture.needs_patterns:
        found = _mine(scene, has_floor)
        _show(scene, picture)
    else:
        # It waits for no mining, not even for the search for a default minsup.
        has_minsup = _is_at_hand(scene, lambda quick: quick.shape)
        first = scene if has_minsup else replace(scene, is_early=True)
        _show(first, picture)
        with _shown_meanwhile(view):
            found = _mine(scene, has_floor)
        if first.is_early:
            _show(scene, picture)
    shown = _only(scene.drawing, picture.uses), *own
    drawn = {s.prefix + name: s.context[name] for s in shown for name in s.shown}
    # Counting within groups or at a spot can take long, so then the headline follows.
    if scene.spot is None and len(scene.groups) == 1:
        listing.show_headline(scene, listing.shortlist(scene))
    view.painted({"method": scene.method.name, **found.params, "plot": picture.name, **drawn})

    view.write("tables", readouts.table_menu(_tables(scene, picture)))
    listing.show(scene)
    suggest_items(view, Shortlist(scene.found))
    if not has_floor:
        view.screen.pause()
        view.show_values(_usual(scene))
    strips.finish(view, (scene.found, scene.mining))


def scene_of(view: View) -> Scene:
    method = _method(view)[0]
    adjusted = declared_by(methods.__name__, method.name, "adjusted")
    view = clusters.prepared(adjusted(view) if adjusted else view)
    return Scene(events.reshaped(view), method)


def result(view: View) -> PatternResult:
    return scene_of(view).found


def sankey(
    found: PatternResult,
    size: tuple[int, int] = (900, 480),
    cases: Cohort | None = None,
    **drawing: object,
) -> Figure:
    """The flows of `cases`, or of all that were mined. `drawing` has parameters of `Drawing`."""
    job, sequences = found.job, found.input
    context = Context(job, sequences, declared(Drawing), drawing)
    shape = shape_of(context, getattr(found.settings, "minsup", 0) or 0)
    style = style_of(job, found.data)
    flows = step_flows(job, sequences, cases or everyone(sequences), shape)
    return flow_plot([("", flows)], style, size)


def table(view: View) -> Table | Text:
    scene, name = scene_of(view), view.query.get("table")
    if name is None:
        return table_of(listing.shortlist(scene))
    picture = _picture(scene)
    if name == picture.name and picture.table:
        return picture.table(scene)
    if use := pattern_uses.downloads(listing.shortlist(scene)).get(name):
        return use()
    is_detail = name in details.tables(scene)
    return details.table(scene, name) if is_detail else scene.found.table(name)


def rows(view: View, start: int, stop: int) -> pd.DataFrame:
    return listing.rows(scene_of(view), start, stop)


def hover(view: View, at: tuple[float, float]) -> Facts:
    scene = scene_of(view)
    facts = _picture(scene).hover
    return facts(scene, at) if facts else []


def _method(view: View) -> tuple[Any, Control]:
    names = [n for n in registry.names("patterns") if registry.find(n).takes == "sequences"]
    is_stream = view.data.kind == "series" or len(view.data) == 1
    first = "subgraphs" if view.data.kind == "graphs" else "episodes" if is_stream else names[0]
    names.sort(key=lambda name: name != first)
    return method_choice(view, names, _OF_ONE_METHOD)


def _pictures(scene: Scene) -> dict[str, Picture]:
    usual = (picture for picture in PICTURES if picture.name not in scene.own("LACKS"))
    every = *scene.own("PICTURES"), *usual
    return {picture.name: picture for picture in every if picture.suits(scene)}


def _picture(scene: Scene) -> Picture:
    offered = _pictures(scene)
    return offered[scene.view.option("plot", list(offered))]


def _only(settings: Settings, names: Collection[str]) -> Settings:
    params = {name: spec for name, spec in settings.params.items() if name in names}
    return replace(settings, params=params)


def _replaced(scene: Scene) -> dict[str, Control | None]:
    own = scene.own("controls")
    return dict(own(scene)) if own else {}


def _usual(scene: Scene, *without: str) -> Settings:
    """The method's parameters that have the usual controls."""
    return _only(scene.mining, scene.mining.params.keys() - {*_replaced(scene), *without})


def _controls(scene: Scene, picture: Picture) -> list[Control]:
    mining = [c for c in _usual(scene).controls() if c.name not in events.picked(scene.method)]
    mining = [*filter(None, _replaced(scene).values()), *mining]
    drawing = [
        _event_list(scene) if c.name == "anchor_event" else replace(c, folded=c.name == "width")
        for c in _only(scene.drawing, picture.uses).controls()
    ]
    own = [control for settings in picture.settings(scene) for control in settings.controls()]
    comparing = [replace(c, clears=(*c.clears, SPOT)) for c in scene.comparison.controls]
    comparing *= len(scene.sequences) > 1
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
        openOnFocus=False,
        limit=_EVENTS_IN_SIGHT,
        allowDeselect=False,
        size="xs",
        className="control",
    )
    return Control(
        "anchor_event", select, {"choice": scene.drawing.context["anchor_event"]}, (SPOT,)
    )


def _refuse_illegal(scene: Scene, own: Sequence[Settings]) -> None:
    """Settings pass over an illegal value so that controls can be shown. No picture may."""
    try:
        for settings in (scene.mining, scene.drawing, *own):
            Context(scene.job, settings.context.data, settings.params, settings.given)
    except InputError:
        scene.view.show_values(_usual(scene))
        raise


def _is_at_hand(scene: Scene, look_up: Callable[[Scene], object]) -> bool:
    """Whether it is known without a search."""
    quick = scene.view.from_cache(scene.view.query)
    quick.data = scene.view.data
    with contextlib.suppress(CancelledError):
        look_up(Scene(quick, scene.method))
        return True
    return False


@contextlib.contextmanager
def _shown_meanwhile(view: View) -> Iterator[None]:
    """Work that is slow enough to report its progress sends the picture ahead."""
    report = view.job.on_progress

    def first_report(progress: Progress) -> None:
        view.job.on_progress = report
        report(progress)
        view.painted(None)

    view.job.on_progress = first_report
    try:
        yield
    finally:
        view.job.on_progress = report


def _mine(scene: Scene, has_floor: bool) -> PatternResult:
    scene.view.show_values(_usual(scene, *["minsup"] * (not has_floor)))
    return scene.found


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
    uses = pattern_uses.downloads(listing.shortlist(scene))
    return list(dict.fromkeys([*own, *details.tables(scene), *others, *uses]))


PAGE = Page("journeys", "Journeys", "retail-journeys", layout, draw, table, rows, hover)

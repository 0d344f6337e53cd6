"""The right-hand column: the verdict on the result on screen, its map, and its evidence."""

from collections.abc import Callable

import numpy as np
from markupsafe import Markup

from clusterdeck.components import export_menu, palette, readouts
from clusterdeck.components.figure import Figure
from clusterdeck.components.scatter import Viewport, scatter
from clusterdeck.components.small_table import small_table
from clusterdeck.engine.export.tables import pattern_table
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.results import ClusterResult, MapResult, PatternResult
from clusterdeck.engine.running.jobs import CancelledError
from clusterdeck.pages.sensitivity.results import points_of
from clusterdeck.pages.sensitivity.scene import Scene
from clusterdeck.pages.shared import pictures, row_map, trust
from clusterdeck.pages.shared.color_matching import COLORS, row_slots
from clusterdeck.pages.shared.pictures import Plot
from clusterdeck.pages.view import View

_LISTED_PATTERNS = 30
_JUDGING = Markup('<p class="help">Judging this result…</p>')


def draw(scene: Scene) -> Callable[[], None]:
    """Show what is quick or known. The rest is what this gives back, for when the hand rests."""
    view, found = scene.view, scene.found
    evidence = [Plot(plot.name, plot.title, plot.hint, _on_scene(plot)) for plot in trust.PLOTS]
    own = _PATTERNS if isinstance(found, PatternResult) else _MAP
    side = pictures.choose_plot(view, [own, *evidence * isinstance(found, ClusterResult), _SCORES])
    if side is own:
        pictures.show_plot(view, side.draw(scene))
    try:
        view.write("verdict", _verdict(view.from_cache(view.query), found))
    except CancelledError:
        view.write("verdict", _JUDGING)

    def finish() -> None:
        view.write("verdict", _verdict(view, found))
        if side is not own:
            view.screen.ready()
            pictures.show_plot(view, side.draw(scene))

    return finish


def _verdict(view: View, found: object) -> str:
    try:
        return trust.verdict_card(view, found) if isinstance(found, ClusterResult) else ""
    except InputError as error:
        return f"There is no verdict: {error}"


def _on_scene(plot: Plot[trust.Shown]) -> Callable[[Scene], Figure | Markup]:
    def drawn(scene: Scene) -> Figure | Markup:
        assert isinstance(scene.found, ClusterResult)
        return plot.draw(trust.Shown(scene.view, scene.found, scene.group_slots))

    return drawn


def _map(scene: Scene) -> Figure:
    found, meta = scene.found, {}
    if isinstance(found, MapResult):
        points = row_map.points_of(found.outcome.coordinates, found.outcome.axes)
        slots, colors = np.zeros(found.count, np.uint8), [palette.ACCENT]
    else:
        points = points_of(scene.view, scene.grouped)
        slots, colors = row_slots(scene.group_slots, scene.grouped.labels), list(COLORS)
        meta = export_menu.legend(scene.grouped.labels, scene.group_slots)
    drawn = scatter(points, slots, colors, Viewport.of(points, scene.view.side_size, ""))
    drawn["layout"] |= {"dragmode": False, "meta": meta}
    return drawn


def _patterns(scene: Scene) -> Markup:
    found = scene.found
    assert isinstance(found, PatternResult)
    rows = np.arange(min(len(found), _LISTED_PATTERNS))
    table = pattern_table(found, rows)
    names = [name for name in table if name not in found.outcome.measures]
    lines = [
        [" ⇒ ".join(cells), f"{count:,}"]
        for *cells, count in table[[*names, "count"]].to_numpy().tolist()
    ]
    return small_table([counted(len(found), "pattern"), "Count"], lines)


_MAP = Plot("map", "Map", "the result at the sliders’ setting", _map)
_PATTERNS = Plot("patterns", "Patterns", "the first, at the sliders’ setting", _patterns)
_SCORES = Plot[Scene](
    "scores",
    "Scores",
    "at the sliders’ setting",
    lambda scene: readouts.score_table(scene.found.scores),
)

"""A pinned result beside the one on screen, and the rows that moved between them."""

from dataclasses import replace
from urllib.parse import parse_qsl, urlencode

import numpy as np
from markupsafe import Markup

from clusterdeck.components import palette, readouts
from clusterdeck.components.figure import MARGIN, plain
from clusterdeck.components.scatter import Points, Viewport, scatter
from clusterdeck.components.strip import value_text
from clusterdeck.engine import registry
from clusterdeck.engine.arrays import Array, Indices
from clusterdeck.engine.export.tables import Table
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.recipe.setting import declared
from clusterdeck.engine.sensitivity.comparison import Comparison, Grouped, compare
from clusterdeck.engine.sweep import lengths_in
from clusterdeck.pages.sensitivity.moves import details, group_name
from clusterdeck.pages.sensitivity.results import points_of, result
from clusterdeck.pages.sensitivity.scene import Mode, Scene
from clusterdeck.pages.shared import selection
from clusterdeck.pages.shared.carried import sharing
from clusterdeck.pages.shared.color_matching import COLORS, row_slots
from clusterdeck.pages.shared.row_map import row_facts
from clusterdeck.pages.view import Facts, View

PIN = "pin"

_AS_LOADED = "loaded"
# The room between the two maps, as a share of one's width.
_APART = 0.12
_STAYED_STRENGTH = 0.2
# The titles take the room that axes have in other plots.
_MARGIN = {"l": 12, "r": 12, "t": MARGIN["b"], "b": MARGIN["t"]}


def pin_of(view: View, found: Grouped) -> str:
    """The result on screen, as the value of `pin`."""
    names = {*sharing()["options"], *registry.find(found.method).params} - {"colors", "naming"}
    given = {name: text for name, text in sorted(view.query.items()) if name in names}
    return urlencode(given | {"method": found.method})


def _draw(scene: Scene) -> None:
    view = scene.view
    if PIN not in view.query:
        view = view.changed(**{PIN: pin_of(view, scene.grouped)})
    scene = replace(scene, view=view)
    view.write("toolbar", _toolbar(scene))
    found = _comparison(scene)
    slots = _pinned_slots(scene, found), scene.group_slots
    rows, points = _listed(view, found), _side_by_side(scene)
    if view.query.get("action") == "select":
        view = selection.selecting(view.changed(action=None), rows)
    view.write("selection", selection.panel(view) if "selection" in view.query else "")

    labels = found.before.labels, found.after.labels
    colored = np.concatenate([row_slots(*side) for side in zip(slots, labels, strict=True)])
    strength = None
    if len(rows) and view.query.get("stress") != "none":
        of_rows = np.full(len(found.moved), _STAYED_STRENGTH)
        of_rows[rows] = 1
        strength = np.tile(of_rows, 2)
    drawn = scatter(points, colored, COLORS, _viewport(view, points), strength=strength)
    for side in "xaxis", "yaxis":
        drawn["layout"][side]["visible"] = False
    drawn["layout"] |= {
        "margin": _MARGIN,
        "annotations": _titles(view, found),
        "shapes": [_divider(points)],
    }
    view.plot("main-graph", drawn)

    moved = int(found.moved.sum())
    headline = f"{moved:,} of {counted(len(found.moved), view.data.unit)} moved"
    view.write("headline", readouts.title(headline, f"agreement {found.agreement:.2f}"))
    view.write("details", details(found, slots, rows))
    view.write("tables", readouts.table_menu(["cross_table", "all_rows"]))
    scene.painted(pin=view.query[PIN], pin_scale=view.query.get("pin_scale"))


def _download(scene: Scene) -> Table:
    found, table = _comparison(scene), scene.view.query.get("table")
    if table == "cross_table":
        return found.moves
    frame = found.to_frame()
    return frame if table == "all_rows" else frame.iloc[_listed(scene.view, found)]


def _hover(scene: Scene, at: tuple[float, float]) -> Facts:
    found, points = _comparison(scene), _side_by_side(scene)
    if (row := _viewport(scene.view, points).nearest(points, at)) is None:
        return []
    row %= len(found.moved)
    ends = " → ".join(group_name(side.labels[row]) for side in (found.before, found.after))
    moved = "Moved" if found.moved[row] else "Stayed"
    return [(f"Row {row + 1:,}", ""), (moved, ends), *row_facts(found.after.data, row)]


def _comparison(scene: Scene) -> Comparison:
    view = scene.view
    query = dict(parse_qsl(view.query.get(PIN) or pin_of(view, scene.grouped)))
    pinned = view.aside(query)
    if (scale := view.option("pin_scale", list(_scalings(view)))) != _AS_LOADED:
        # A radius or a height is in the units of the scaling that it was chosen for.
        lengths = lengths_in(registry.find(query.get("method", scene.found.method)).params)
        pinned.query = {name: text for name, text in query.items() if name not in lengths}
        pinned.entry = replace(view.entry, recipe=view.entry.recipe.changed(scale=scale))
    return compare(result(pinned), scene.found)


def _scalings(view: View) -> dict[str, str]:
    others = declared(Recipe)["scale"].choices if view.data.preparer else {}
    return {
        _AS_LOADED: "As loaded",
        **{name: text.partition(":")[0] for name, text in others.items()},
    }


def _toolbar(scene: Scene) -> Markup:
    view, tools = scene.view, []
    if len(scalings := _scalings(view)) > 1:
        chosen = view.option("pin_scale", list(scalings))
        listed = readouts.chooser("pin_scale", "Scaling of the pinned", scalings, chosen)
        tools.append(Markup("<span>Scaling of the pinned {}</span>").format(listed))
    options = {"moved": "Who moved", "none": "Nobody"}
    listed = readouts.chooser("stress", "Stress", options, view.option("stress", list(options)))
    return Markup().join([*tools, Markup("<span>Stress {}</span>").format(listed)])


def _listed(view: View, found: Comparison) -> Indices:
    """The rows of the chosen cell of the cross table, or else all that moved."""
    before, _, after = view.query.get("cell", "").partition("_")
    if all(text.removeprefix("-").isdecimal() and len(text) < 10 for text in (before, after)):
        within = (found.before.labels == int(before)) & (found.after.labels == int(after))
        if within.any():
            return np.flatnonzero(within)
    return np.flatnonzero(found.moved)


def _pinned_slots(scene: Scene, found: Comparison) -> Array:
    """A pinned group has the colour of the group that continues it, or else one of its own."""
    own, slots = scene.group_slots, np.full(found.before.count, -1)
    slots[list(found.matches.values())] = own[list(found.matches)]
    free = np.argsort(np.bincount(own, minlength=len(palette.GROUPS)), kind="stable")
    slots[slots < 0] = np.resize(free, np.count_nonzero(slots < 0))
    return slots


def _side_by_side(scene: Scene) -> Points:
    """Every row twice on one plane, so that zoom and hover serve both maps."""
    points = points_of(scene.view, scene.grouped)
    shift = (1 + _APART) * (np.ptp(points.x) or 1)
    x = np.concatenate([points.x, points.x + shift])
    return replace(points, x=x, y=np.tile(points.y, 2))


def _viewport(view: View, points: Points) -> Viewport:
    gained = sum(MARGIN[side] - _MARGIN[side] for side in "lr")
    return Viewport.of(points, (view.size[0] + gained, view.size[1]), view.query.get("zoom", ""))


def _divider(points: Points) -> dict[str, object]:
    middle = float(points.x.min() + points.x.max()) / 2
    ends = {"x0": middle, "x1": middle, "yref": "paper", "y0": 0, "y1": 1}
    return {"type": "line", **ends, "line": {"color": palette.GREY, "width": 1}}


def _titles(view: View, found: Comparison) -> list[dict[str, object]]:
    def title(lead: str, own: Grouped, other: Grouped, x: float) -> dict[str, object]:
        params, shown = registry.find(own.method).params, []
        for name, value in own.params.items():
            differs = own.method == other.method and value != other.params[name]
            if value is not None and (differs or (params[name].slider and not params[name].folded)):
                shown.append(f"{name} {value_text(value)}")
        method = plain(registry.find(own.method).title, 24)
        head = f"<b>{lead}</b>: {method}, {counted(own.count, 'group')}"
        placed = {
            "xref": "paper",
            "yref": "paper",
            "x": x,
            "y": 1,
            "xanchor": "center",
            "yanchor": "bottom",
        }
        return {"text": f"{head}<br>{plain(', '.join(shown), 50)}", "showarrow": False, **placed}

    scale = view.option("pin_scale", list(_scalings(view)))
    pinned = "Pinned" + f", scaling {scale}" * (scale != _AS_LOADED)
    return [
        title(pinned, found.before, found.after, 0.25),
        title("Now", found.after, found.before, 0.75),
    ]


COMPARE = Mode("compare", "Compare", _draw, _download, _hover, suits=Scene.has_groups)

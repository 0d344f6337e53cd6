"""The points on the sheet: a generated shape, and whatever the learner drew on it."""

from dataclasses import asdict, dataclass, replace
from urllib.parse import parse_qsl, urlencode

import numpy as np
import pandas as pd
from dash import html
from markupsafe import Markup

from clusterdeck.components.controls import Control
from clusterdeck.components.forms import joined, tag
from clusterdeck.engine.arrays import Codes, Matrix
from clusterdeck.engine.contract.params import declared, param
from clusterdeck.engine.lessons import drawing
from clusterdeck.engine.lessons.shapes import EMPTY, NO_GROUP, SHAPES, generate
from clusterdeck.engine.problems import InputError, Problem
from clusterdeck.engine.store import NO_SUCH_TEXT, Entry
from clusterdeck.pages.learn.lesson import COLUMNS, Panel, Sheet, recipe_for
from clusterdeck.pages.view import Settings, View

TOO_FEW = Problem(
    "This lesson needs at least {fewest} different points, and the sheet has {count}. "
    "Draw some more, or choose a shape."
)
NOT_STORED = Problem("The drawing in this link is not stored here. Press Reset to start afresh.")

HOW_TO_DRAW = Panel(
    "Making your own points",
    Markup(
        "<p>With <b>Draw</b> on, a click or a tap makes one point, and a drag sprays many. "
        "<b>Clear</b> empties the sheet, and <b>Undo</b> takes back that or a stroke.</p>"
        "<p>A sheet holds up to {} drawn points. They are part of this page’s link.</p>"
    ).format(drawing.MOST_DRAWN),
)
STORED_NAME = "points.csv"
# The URL parameters in which the shape and the drawing wait after Clear, for Undo.
CLEARED = "cleared_shape", "cleared"
_SMALLEST = 10
_TITLES = {name: title for name, (title, _) in SHAPES.items()}
_GENERATED = "shape", tuple(name for name in SHAPES if name != EMPTY)
_NOISY = "shape", tuple(name for name in _GENERATED[1] if name != "uniform")


@dataclass(frozen=True, slots=True)
class Shape:
    shape: str = param(None, choices=_TITLES, label="Points", help="")
    size: int = param(None, only_if=_GENERATED, label="Size", help="")
    noise: float = param(None, legal=(0, 1), slider=(0, 1), only_if=_NOISY, label="Noise", help="")
    sample: int = param(0, legal=(0, None), only_if=_GENERATED, label="Sample", help="")


def shaping(view: View, sheet: Sheet) -> Settings:
    """With the lesson's own defaults. A drawing that names no shape is on an empty sheet."""
    params, sizes = declared(Shape), (min(_SMALLEST, sheet.size), sheet.largest)
    own = {
        "shape": replace(params["shape"], default=EMPTY if "drawn" in view.query else sheet.shape),
        "size": replace(params["size"], default=sheet.size, legal=sizes, slider=sizes),
        "noise": replace(params["noise"], default=sheet.noise),
    }
    return view.settings(params | own, None)


def shape_controls(settings: Settings) -> list[Control]:
    shape, *others = (each for each in settings.controls() if each.name != "sample")
    apart = html.Div(shape.component, className="points")
    return [replace(shape, component=apart, clears=("drawn", "ink", *CLEARED)), *others]


def after_ink(view: View, sheet: Sheet) -> View:
    """The view with the strokes that have just been made added to its drawing."""
    if "ink" not in view.query:
        return view
    view.remember(ink=None)
    shape, drawn = shaping(view, sheet).context["shape"], _drawn(view)
    for stroke in view.query["ink"].split("~")[: 2 * drawing.MOST_DRAWN]:
        if stroke == drawing.UNDO and not drawn and CLEARED[0] in view.query:
            before, drawn = dict(parse_qsl(view.query[CLEARED[0]])), _drawn(view, CLEARED[1])
            restored = {name: before.get(name) for name in declared(Shape)}
            view = view.changed(**restored, **dict.fromkeys(CLEARED))
            shape = shaping(view, sheet).context["shape"]
        else:
            drawn = drawing.extended(drawn, stroke)
    return view.changed(ink=None, drawn=view.short(drawn) or None, shape=shape)


def points_of(view: View, shape: Shape) -> tuple[Matrix, Codes]:
    points, groups = generate(shape.shape, shape.size or 0, shape.noise or 0, shape.sample or 0)
    drawn = drawing.read(_drawn(view))
    view.write("sheet-tools", _tools(view, shape, len(drawn), len(points) + len(drawn)))
    return np.vstack([points, drawn]), np.pad(groups, (0, len(drawn)), constant_values=NO_GROUP)


def require_enough(points: Matrix, sheet: Sheet) -> None:
    if (count := len(np.unique(points, axis=0))) < sheet.fewest:
        raise TOO_FEW.error(fewest=sheet.fewest, count=count or "none")


def is_drawing(view: View) -> bool:
    return view.query.get("tool") == "draw"


def stored(view: View, points: Matrix) -> str:
    """Keep the points as a data set, unscaled as in the lessons, and give its id."""
    text = pd.DataFrame(points, columns=COLUMNS).to_csv(index=False)
    file = view.store.receive_bytes(text.encode())
    return view.store.save(view.job, Entry(STORED_NAME, recipe_for(), file))


def _drawn(view: View, name: str = "drawn") -> str:
    try:
        return view.long(name)
    except InputError as error:
        raise NOT_STORED.error() if error.problem is NO_SUCH_TEXT else error from None


def _tools(view: View, shape: Shape, drawn: int, total: int) -> Markup:
    def button(text: str, name: str, value: object, **more: object) -> Markup:
        return tag("button", text, class_="quiet", data_sets=name, value=value, **more)

    on, can_undo = is_drawing(view), drawn or CLEARED[0] in view.query
    settings = urlencode(
        {name: value for name, value in asdict(shape).items() if value is not None}
    )
    kept = zip(CLEARED, (settings, view.query.get("drawn", "")), strict=True)
    clear = urlencode([("shape", EMPTY), ("tool", "draw"), *kept])
    buttons = [
        button("Draw", "tool", "" if on else "draw", aria_pressed=str(on).lower()),
        # Each press joins the strokes that are still under way, so the script answers it.
        tag("button", "Undo", class_="quiet", data_action="undoStroke", disabled=not can_undo),
        tag("button", "Clear", class_="quiet", data_sets_all=clear, disabled=not total),
        button("New sample", "sample", (shape.sample or 0) + 1, disabled=shape.shape == EMPTY),
        button("Open these points on the Cluster page", "keep", 1, disabled=total < 2),
    ]
    how = "Undo or Clear makes room" if drawn == drawing.MOST_DRAWN else "Click, or drag to spray"
    note = f"{how}. {drawn} of {drawing.MOST_DRAWN} drawn."
    return joined([*buttons, tag("p", note * on, class_="help")])

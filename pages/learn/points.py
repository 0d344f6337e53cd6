"""The points on the sheet: a generated shape, and whatever the learner drew on it."""

import io
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Codes, Matrix
from clusterdeck.engine.lessons import drawing
from clusterdeck.engine.lessons.shapes import EMPTY, NO_GROUP, SHAPES, generate
from clusterdeck.engine.params import Param, declared, param
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.store import Entry
from clusterdeck.pages.learn.lesson import COLUMNS, Sheet, recipe_for
from clusterdeck.pages.view import View

TOO_FEW = Problem(
    "This lesson needs at least {fewest} different points, and the sheet has {count}. "
    "Draw some more, or choose a shape."
)

_SMALLEST = 10
_GENERATED = "shape", tuple(name for name in SHAPES if name != EMPTY)
_NOISY = "shape", tuple(name for name in _GENERATED[1] if name != "uniform")


@dataclass(frozen=True, slots=True)
class Shape:
    shape: str = param(
        None, choices={name: title for name, (title, _) in SHAPES.items()}, label="Shape", help=""
    )
    size: int = param(None, only_if=_GENERATED, label="Size", help="")
    noise: float = param(None, legal=(0, 1), slider=(0, 1), only_if=_NOISY, label="Noise", help="")
    sample: int = param(0, legal=(0, None), label="Sample", help="")


def shape_params(sheet: Sheet) -> dict[str, Param]:
    """With the lesson's own defaults."""
    params, sizes = declared(Shape), (_SMALLEST, sheet.largest)
    return {
        "shape": replace(params["shape"], default=sheet.shape),
        "size": replace(params["size"], default=sheet.size, legal=sizes, slider=sizes),
        "noise": replace(params["noise"], default=sheet.noise),
    }


def after_ink(view: View) -> View:
    """The view with the strokes that have just been made added to its drawing."""
    if "ink" not in view.query:
        return view
    view.remember(ink=None)
    drawn = drawing.extended(view.long("drawn"), view.query["ink"])
    return view.changed(ink=None, drawn=view.short(drawn) or None)


def points_of(
    view: View, shape: str, size: int | None, noise: float | None
) -> tuple[Matrix, Codes]:
    seed = declared(Shape)["sample"].parse(view.query.get("sample", 0))
    points, groups = generate(shape, size or 0, noise or 0, int(seed or 0))
    drawn = drawing.read(view.long("drawn"))
    return np.vstack([points, drawn]), np.pad(groups, (0, len(drawn)), constant_values=NO_GROUP)


def require_enough(points: Matrix, sheet: Sheet) -> None:
    if (count := len(np.unique(points, axis=0))) < sheet.fewest:
        raise TOO_FEW.error(fewest=sheet.fewest, count=count or "none")


def stored(view: View, points: Matrix) -> str:
    """Keep the points as a data set, unscaled as in the lessons, and give its id."""
    text = pd.DataFrame(points, columns=COLUMNS).to_csv(index=False)
    file = view.store.receive(io.BytesIO(text.encode()))
    return view.store.save(view.job, Entry("points.csv", recipe_for(), file))

"""Points that a learner drew or clicked, as they travel in a link.

A stroke is `x_y_x_y...` in the sheet's units, and `~` stands between strokes.
"""

import numpy as np

from clusterdeck.engine.arrays import Matrix
from clusterdeck.engine.problems import Problem

MOST_DRAWN = 500
UNDO = "undo"

DAMAGED = Problem("The points in this link are damaged. Press Reset to start afresh.")
TOO_MANY = Problem("This link holds more than {most} points. Press Reset to start afresh.")

_FARTHEST = 1e6


def read(text: str) -> Matrix:
    """The points of all strokes."""
    numbers = text.replace("~", "_").split("_", 2 * MOST_DRAWN) if text else []
    if len(numbers) > 2 * MOST_DRAWN:
        raise TOO_MANY.error(most=MOST_DRAWN)
    try:
        points = np.array(numbers, dtype=float).reshape(-1, 2)
    except ValueError:
        raise DAMAGED.error() from None
    if not (np.abs(points) <= _FARTHEST).all():
        raise DAMAGED.error()
    return points


def spell(points: Matrix) -> str:
    return "_".join(f"{value:g}" for value in points.ravel())


def extended(drawn: str, ink: str) -> str:
    """`drawn` after each stroke or undo in `ink`. What goes past the limit is left out."""
    strokes = drawn.split("~") if drawn else []
    room = MOST_DRAWN - len(read(drawn))
    for stroke in ink.split("~"):
        if stroke == UNDO:
            room += len(read(strokes.pop())) if strokes else 0
        elif len(points := read(stroke)[:room]):
            strokes.append(spell(points))
            room -= len(points)
    return "~".join(strokes)

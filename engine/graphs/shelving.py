"""Boxes laid out on shelves, for the pieces of a graph that are drawn one by one."""

import numpy as np

from clusterdeck.engine.arrays import Array, Vector


def shelved(widths: Vector, heights: Vector, room: float) -> Array:
    """Each box's top left corner, as a complex number, on shelves as wide as `room`.

    The tallest comes first, and small boxes stack up beside a tall one.
    """
    corners = np.empty(len(widths), complex)
    top = shelf = left = column = filled = 0.0
    for box in np.argsort(-heights, kind="stable"):
        width, height = widths[box], heights[box]
        if filled + height > shelf or left + width > room:
            left, column, filled = left + column, 0, 0
        if left + width > room or not shelf:
            top, shelf, left = top + shelf, height, 0
        corners[box] = complex(left, -top - filled)
        column, filled = max(column, width), filled + height
    return corners

"""What several lessons need to tell a step: sizes in words, and the point that was clicked."""

from typing import Any

import numpy as np

from clusterdeck.components.palette import MARK
from clusterdeck.components.readouts import key
from clusterdeck.engine.arrays import Array
from clusterdeck.engine.reading.wording import counted
from clusterdeck.pages.learn.lesson import Scene

PICKED_KEY = key("", [("picked point", MARK)])


def sizes_of(groups: Array) -> str:
    """Of two or more groups, such as "12, 7 and 5 points"."""
    *larger, smallest = sorted(np.bincount(groups).tolist(), reverse=True)
    return f"{', '.join(map(str, larger))} and {counted(smallest, 'point')}"


def clicked_point(scene: Scene[Any], otherwise: int) -> int:
    if not len(scene.clicks):
        return otherwise
    return int(np.linalg.norm(scene.points - scene.clicks[-1], axis=1).argmin())

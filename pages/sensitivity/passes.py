"""A pass over many settings, as the sweep and the heat map share it."""

import math
import time
from collections.abc import Callable, Sequence
from itertools import islice, takewhile

from clusterdeck.engine.running.cache import content_key
from clusterdeck.engine.sensitivity.course import (
    Course,
    sparing,
)
from clusterdeck.engine.sweep import Axes, Reading, Trial, readings, rows_of
from clusterdeck.pages.sensitivity import tables
from clusterdeck.pages.sensitivity.scene import Scene
from clusterdeck.pages.sensitivity.tables import Rows

COUNT_SCORES = {"clusters": "clusters", "networks": "communities", "maps": "neighbor_recall"}
AGREEMENTS = {
    "clusters": "adjusted Rand index",
    "networks": "adjusted Rand index",
    "maps": "share of neighbours in common",
    "patterns": "share of patterns in common",
}

_REDRAW_SECONDS = 0.5


def gather(
    scene: Scene,
    trial: Trial,
    axes: Axes,
    scores: tuple[str, ...],
    show: Callable[[Rows], None] | None = None,
) -> list[Reading]:
    """Every setting's reading. While that takes time, `show` draws the rows so far."""
    job, found = sparing(scene.view.job, trial, *axes), list[Reading]()
    # The rows follow the list as it grows, so that no two settings are compared twice.
    coming, shown_at = rows_of(axes, found), time.monotonic()
    rows: Rows = []
    for reading in readings(job, trial, axes, scores, gaps=True):
        found.append(reading)
        if show and time.monotonic() - shown_at > _REDRAW_SECONDS:
            rows = [*rows, *islice(coming, len(found) - len(rows))]
            show(rows)
            scene.view.screen.ready()
            shown_at = time.monotonic()
    return found


def cached(scene: Scene, trial: Trial, axes: Axes, scores: tuple[str, ...]) -> list[Reading]:
    """The leading readings that need no work."""
    ((name, values),) = axes.items()
    found = Course(trial, name, values).known(scene.view.job, scores)
    return [found[at] for at in takewhile(found.__contains__, range(len(values)))]


def tabulated(scene: Scene, trial: Trial, axes: Axes, found: Sequence[Reading]) -> Rows:
    """Cached, or each step of a drag would compare all neighbours again."""
    key = content_key("rows", trial, axes, [each.failure or list(each.scores) for each in found])
    return scene.view.job.cached(key, lambda: list(rows_of(axes, found)))


def column(rows: Rows, score: str) -> list[float]:
    return [math.nan if tables.gap(row) else float(row.get(score, math.nan)) for row in rows]

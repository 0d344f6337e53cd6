"""Mean shift: one point's climb up the density, and then everyone's."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from clusterdeck.components.figure import Figure, Trace
from clusterdeck.components.learn import mean_shift as marks
from clusterdeck.components.learn.counts import count_curve
from clusterdeck.engine.arrays import Array
from clusterdeck.engine.clusters import meanshift
from clusterdeck.engine.clusters.modes.surface import surface
from clusterdeck.engine.contract.params import param
from clusterdeck.engine.lessons.climbing import Climbing, climbing, pulls
from clusterdeck.engine.lessons.counts import cluster_counts
from clusterdeck.engine.reading.wording import counted
from clusterdeck.pages.learn.lesson import Lesson, OwnData, Panel, Scene, Sheet, Step, Story
from clusterdeck.pages.learn.telling import clicked_point

_BANDWIDTHS = 0.2, 0.25, 0.3, 0.35, 0.4, 0.5, 0.6, 0.7, 0.85, 1.0, 1.2, 1.4, 1.7, 2.0, 2.5, 3.0
_SINGLE_MOVES = 2
_NEAR = 0.25

Shown = tuple[str, Figure]


@dataclass(frozen=True, slots=True)
class Params:
    bandwidth: float = param(
        0.8,
        legal=(0.1, 5),
        slider=(_BANDWIDTHS[0], _BANDWIDTHS[-1]),
        label="Bandwidth",
        help="How far around it a point looks.",
    )


def tell(scene: Scene[Params]) -> Story:
    bandwidth = scene.params.bandwidth
    course = climbing(scene.job, scene.features, bandwidth)
    point, stops = clicked_point(scene, course.scout), range(1, len(course.moves))
    steps = [
        partial(_density),
        *(partial(_move, point=point, move=m) for m in stops[:_SINGLE_MOVES]),
    ]
    steps += [partial(_arrival, point=point), *(partial(_all, stop=stop) for stop in stops)]
    steps.append(partial(_end))

    def show(step: int) -> Step:
        peaks = cluster_counts(
            scene.job, meanshift.METHOD, scene.features, "bandwidth", _BANDWIDTHS
        )
        plot = count_curve("bandwidth", peaks, bandwidth, len(course.clustering.sizes))
        return Step(*steps[step](scene, course), [Panel("Clusters at each bandwidth", plot)])

    return Story(len(steps), show, OwnData("cluster", {"method": "meanshift", "layer": "paths"}))


def _on_hills(
    scene: Scene[Params],
    over: Sequence[Trace] = (),
    under: Sequence[Trace] = (),
    groups: Array | None = None,
) -> Figure:
    drawn, (x, y) = scene.sheet(groups, over, under), scene.points.T.copy()
    (left, right), (bottom, top) = (drawn["layout"][axis]["range"] for axis in ("xaxis", "yaxis"))
    density = surface((x, y), (left, right, bottom, top), np.eye(2), scene.params.bandwidth, True)
    for name in "xaxis", "yaxis":
        drawn["layout"][name] |= {"ticks": "", "showgrid": False}
    return drawn | {"data": [marks.hills(density), *drawn["data"]]}


def _density(scene: Scene[Params], course: Climbing) -> Shown:
    return (
        f"Put a small bell-shaped hill on each of the {len(scene.points)} points, as wide as the "
        f"bandwidth of {scene.params.bandwidth:g}, and add them up. That landscape is the density, "
        "drawn here like a hiking map: it is high where points crowd. Mean shift finds its peaks "
        "by walking uphill."
    ), _on_hills(scene)


def _move(scene: Scene[Params], course: Climbing, point: int, move: int) -> Shown:
    bandwidth, stops = scene.params.bandwidth, course.trails[point, : move + 1]
    before, after = (pulls(scene.points, place, bandwidth) for place in stops[-2:])
    length = np.linalg.norm(stops[-1] - stops[-2])
    caption = (
        "A climber starts on one point and looks around. The nearer a point, the more it counts "
        "(larger dots); the circle shows one bandwidth. The climber shifts to their weighted mean"
        if move == 1
        else "From its new place the climber sees other points, and shifts to their weighted mean"
    )
    caption += f", {length:.2f} away. "
    caption += (
        f"That is uphill: the density goes from {before.sum():.1f} to {after.sum():.1f}."
        if length >= 0.005
        else "It stands on a peak already."
    )
    over = [*marks.pulling(scene.points, before, stops[-2], bandwidth), *marks.climb(stops)]
    return caption, _on_hills(scene, over)


def _arrival(scene: Scene[Params], course: Climbing, point: int) -> Shown:
    bandwidth, stops = scene.params.bandwidth, course.trails[point]
    felt = pulls(scene.points, stops[-1], bandwidth)
    over = [*marks.pulling(scene.points, felt, stops[-1], bandwidth), *marks.climb(stops)]
    return (
        f"After {counted(int(course.needed[point]), 'move')} the pulls from all sides cancel, and "
        "the mean is where the climber already stands. It has reached a peak, where the density "
        f"is {felt.sum():.1f}. Click any point to follow its climb."
    ), _on_hills(scene, over)


def _all(scene: Scene[Params], course: Climbing, stop: int) -> Shown:
    stops, moves = course.trails[:, : stop + 1], course.moves[stop]
    length = np.linalg.norm(stops[:, -1] - stops[:, -2], axis=1).mean()
    count, near = len(stops), np.linalg.norm(stops[:, -1] - course.trails[:, -1], axis=1) < _NEAR
    if stop == 1:
        caption = (
            f"Now a climber (red) starts from each of the {count} points. The points themselves "
            f"(grey) stay put, so the landscape never changes. The first move is {length:.2f} long "
            "on average."
        )
    elif moves == course.moves[-1]:
        caption = (
            f"After {moves:,} moves even the slowest climber has stopped. The trails on each hill "
            "meet at its peak."
        )
    else:
        caption = (
            f"After {moves} moves, {near.sum()} of the {count} climbers are within {_NEAR} of "
            "their peak. Every move goes uphill, across the contours: far on a steep slope, and "
            "ever less as the ground levels out."
        )
    return caption, _on_hills(scene, marks.climbers(stops))


def _end(scene: Scene[Params], course: Climbing) -> Shown:
    found = course.clustering
    assert found.centers is not None
    caption = (
        "Points whose climbers reach the same peak form a cluster. At a bandwidth of "
        f"{scene.params.bandwidth:g} that gives {counted(len(found.sizes), 'cluster')}. You never "
        "choose k, but the bandwidth chooses it for you: trust a count that holds over a wide "
        "range of bandwidths, which is a flat stretch in the curve."
    )
    trails = marks.trails(course.trails, found.labels)
    return caption, _on_hills(scene, [marks.peak_marks(found.centers)], trails, found.labels)


LESSON = Lesson(
    "Mean shift climbs the density",
    "Play to the end. Then move Bandwidth: at 0.3 every little clump is a peak, and at 2.5 a "
    "single hill is left.",
    Params,
    tell,
    Sheet("blobs", 150, 0.4, largest=400),
    clicks=1,
    seconds=1.4,
)

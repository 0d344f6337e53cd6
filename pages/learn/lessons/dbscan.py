"""DBSCAN: the ball, the core points, and clusters that grow through them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from clusterdeck.components.figure import Trace
from clusterdeck.components.learn.counts import count_curve
from clusterdeck.components.learn.dbscan import (
    count_plot,
    covered,
    kind_key,
    kind_marks,
    pixels_per_unit,
)
from clusterdeck.components.learn.pen import discs, dots, picked
from clusterdeck.components.learn.sheet import color_of
from clusterdeck.components.palette import ACCENT, GREY, MARK
from clusterdeck.engine.arrays import Mask
from clusterdeck.engine.clusters import dbscan
from clusterdeck.engine.contract.params import param
from clusterdeck.engine.lessons.counts import cluster_counts
from clusterdeck.engine.lessons.growth import Growth, Spurt, growth
from clusterdeck.engine.reading.wording import counted
from clusterdeck.pages.learn.lesson import Lesson, OwnData, Panel, Scene, Sheet, Step, Story
from clusterdeck.pages.learn.telling import PICKED_KEY, clicked_point

_EPSILONS = 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0, 1.2, 1.5, 2.0
_MOST_BALLS = 60


@dataclass(frozen=True, slots=True)
class Params:
    epsilon: float = param(
        0.6,
        legal=(0.05, 5),
        slider=(_EPSILONS[0], _EPSILONS[-1]),
        label="Epsilon",
        help="The radius of every ball.",
    )
    min_samples: int = param(
        5,
        legal=(1, 100),
        slider=(1, 20),
        label="Min samples",
        help="Points in its ball that make a point core.",
    )


def tell(scene: Scene[Params]) -> Story:
    course = growth(scene.job, scene.features, scene.params.epsilon, scene.params.min_samples)
    counts = course.counts
    examples = [clicked_point(scene, int(counts.argmax()))]
    if course.core.any() and not course.core.all():
        examples.append(int((counts * ~course.core).argmax()))
    steps = [partial(_ball, point=point, first=not at) for at, point in enumerate(examples)]
    steps += [partial(_cores), *(partial(_spurt, spurt=spurt) for spurt in course.spurts)]
    steps.append(partial(_end))
    own = OwnData("cluster", {"method": "dbscan", "min_samples": scene.params.min_samples})
    return Story(len(steps), lambda step: steps[step](scene, course), own)


def _beside(scene: Scene[Params], course: Growth, marked: int | None = None) -> list[Panel]:
    epsilon, least = scene.params.epsilon, scene.params.min_samples
    counts = cluster_counts(
        scene.job, dbscan.METHOD, scene.features, "epsilon", _EPSILONS, min_samples=least
    )
    return [
        Panel("How full the balls are", count_plot(course.counts, least, marked)),
        Panel(
            "Clusters at each epsilon", count_curve("epsilon", counts, epsilon, len(course.seeds))
        ),
    ]


def _ball(scene: Scene[Params], course: Growth, point: int, first: bool) -> Step:
    params, points, count = scene.params, scene.points, int(course.counts[point])
    opening = (
        f"DBSCAN draws a ball of radius epsilon = {params.epsilon:g} around the picked point, "
        "and counts."
        if first
        else "Now a point at a thinner spot."
    )
    verdict = (
        f"That reaches min samples = {params.min_samples}, so this is a core point."
        if course.core[point]
        else f"That falls short of min samples = {params.min_samples}, so this is not a core point."
    )
    caption = f"{opening} This ball holds {counted(count, 'point')}, its own included. {verdict}"
    over = [dots("counted", points[course.within[point]], ACCENT, 8), picked(points[point])]
    drawn = scene.sheet(None, over, [discs(points[[point]], params.epsilon, MARK)])
    hint = " Click another point to see its ball." * first
    return Step(caption + hint, drawn, _beside(scene, course, count), PICKED_KEY)


def _sorted_out(
    scene: Scene[Params],
    course: Growth,
    caption: str,
    members: Mask,
    searched: Mask,
    under: Sequence[Trace] = (),
    finished: bool = False,
) -> Step:
    groups = np.where(members, course.labels, -1)
    over = kind_marks(scene.points, groups, course.core, ~members & finished)
    drawn = scene.sheet()
    ball = 2 * scene.params.epsilon * pixels_per_unit(drawn, scene.view.size)
    drawn["data"] = [*covered(scene.points[searched], groups[searched], ball), *under, *over]
    return Step(caption, drawn, _beside(scene, course), kind_key(finished))


def _cores(scene: Scene[Params], course: Growth) -> Step:
    cores, count = int(course.core.sum()), len(course.core)
    caption = (
        f"Every point gets the same test, and {cores} of the {count} pass. These core points "
        "(solid) mark where the data is dense. Only a core point can start a cluster or pass it on."
    )
    return _sorted_out(scene, course, caption, *np.zeros((2, count), bool))


def _spurt(scene: Scene[Params], course: Growth, spurt: Spurt) -> Step:
    first, searched = spurt.clusters[0], scene.points[spurt.searched]
    color = color_of(first) if len(spurt.clusters) == 1 else GREY
    shown = searched[:: 1 + len(searched) // _MOST_BALLS]
    under = [discs(shown, scene.params.epsilon, color, strong=len(searched) <= 8)]
    return _sorted_out(scene, course, _spread(course, spurt), spurt.members, spurt.covering, under)


def _spread(course: Growth, spurt: Spurt) -> str:
    first, waves, joined = spurt.clusters[0], spurt.waves, int(spurt.joined.sum())
    if len(spurt.clusters) > 1:
        return (
            f"{len(spurt.clusters)} more clusters grow in the same way from the core points that "
            f"are left. Together they take {joined} points."
        )
    if waves.start == 1:
        said = (
            "A core point that is still free starts the next cluster. "
            if first
            else "A cluster starts at any core point. "
        )
        how = "all that lies in its ball" if len(waves) == 1 else f"{len(waves)} waves of points"
        said += f"It takes in {how}, and so has {counted(joined, 'point')}."
    else:
        when = "The next wave" if len(waves) == 1 else f"{len(waves)} more waves"
        size = np.count_nonzero(spurt.members & (course.labels == first))
        said = (
            f"{when}: each core point that has just joined takes in all that lies in its own "
            f"ball. That adds {counted(joined, 'point')}, and makes {size}."
        )
    if borders := np.count_nonzero(spurt.joined & course.border):
        said += (
            f" Of the new ones, {borders} {'is' if borders == 1 else 'are'} not core (hollow): a "
            "border point joins, but passes nothing on."
        )
    return said + " The cluster is now complete." * spurt.completes


def _end(scene: Scene[Params], course: Growth) -> Step:
    members, clusters = course.labels >= 0, len(course.seeds)
    cores, borders, noise = (int(kind.sum()) for kind in (course.core, course.border, ~members))
    caption = (
        f"No core point is free any more, so DBSCAN ends with {counted(clusters, 'cluster')}, made "
        f"of {cores} core and {counted(borders, 'border point')}. What lies in no core "
        f"point’s ball is noise: {counted(noise, 'point')}. Nobody chose the number of "
        "clusters, or their shape."
        if clusters
        else f"Without a core point no cluster can start, so all {noise} points are noise. Raise "
        "Epsilon, or lower Min samples."
    )
    return _sorted_out(scene, course, caption, members, course.core, finished=True)


LESSON = Lesson(
    "DBSCAN grows a cluster",
    "Play to the end. Then move Epsilon: at 0.4 the moons crumble, and at 1.2 they fuse into one.",
    Params,
    tell,
    Sheet("strays", 180, 0.35),
    clicks=1,
    seconds=1.6,
)

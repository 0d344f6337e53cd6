"""k-means step by step, from centres that the learner places."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from markupsafe import Markup

from clusterdeck.components.learn import centers, pen
from clusterdeck.components.learn.sheet import color_of
from clusterdeck.components.small_table import small_table, swatch
from clusterdeck.engine.arrays import Mask, Matrix
from clusterdeck.engine.clusters.centers.search import RANDOM
from clusterdeck.engine.lessons import kmeans
from clusterdeck.engine.lessons.kmeans import State
from clusterdeck.engine.reading.wording import counted
from clusterdeck.pages.learn.clustered import k_param, start_param
from clusterdeck.pages.learn.lesson import Lesson, OwnData, Panel, Scene, Sheet, Step, Story


@dataclass(frozen=True, slots=True)
class Params:
    k: int = k_param()
    start: int = start_param()


def tell(scene: Scene[Params]) -> Story:
    k = scene.params.k
    kmeans.require_points(scene.job, scene.features, k)
    first = kmeans.start(scene.job, scene.features, k, RANDOM, scene.params.start)
    for number, click in enumerate(scene.clicks):
        first[number % k] = click
    states = kmeans.lloyd(scene.job, scene.features, first)
    steps, sse = range(1, len(states) + 1), [state.sse for state in states]

    def show(step: int) -> Step:
        past = states[:step]
        beside = [
            Panel("The SSE never rises", centers.score_curve(steps, sse, step, ("Step", "SSE"))),
            Panel("Centres", _table(past[-1].centers if past else first, past)),
        ]
        turn = f"A click places centre {len(scene.clicks) % k}."
        if not past:
            return Step(
                _opening(scene), scene.sheet(None, [centers.centers_mark(first)]), beside, turn
            )
        now, assigned = past[-1], past[(step - 1) // 2 * 2]
        under = centers.region_fills(assigned.centers)
        under += centers.spokes(scene.points, now.labels, now.centers)
        over = centers.trails([first, *(state.centers for state in past[1::2])])
        over += [pen.rings(scene.points, _changed(past)), centers.centers_mark(now.centers)]
        caption = _caption(past, is_last=step == len(states))
        return Step(caption, scene.sheet(now.labels, over, under), beside, turn)

    return Story(len(states) + 1, show, OwnData("cluster", {"method": "kmeans", "k": k}))


def _changed(past: Sequence[State]) -> Mask:
    changed: Mask = past[-1].labels != past[-2:][0].labels
    return changed


def _opening(scene: Scene[Params]) -> str:
    k, placed = scene.params.k, min(len(scene.clicks), scene.params.k)
    where = f"You placed {placed} of them." if placed else "They stand on points picked at random."
    return (
        f"k-means splits these {len(scene.points):,} points into k = {k} clusters, each around a "
        f"centre. It starts with a guess for the centres. {where} Then it repeats two moves: "
        "assign the points, and move the centres."
    )


def _caption(past: Sequence[State], is_last: bool) -> str:
    now, before = past[-1], past[-2:][0]
    falls = f"The SSE falls from {before.sse:,.1f} to {now.sse:,.1f}."
    empty = np.setdiff1d(np.arange(len(now.centers)), now.labels)
    idle = f" Centre {empty[0]} has no points, so it stays where it is." if len(empty) else ""
    if len(past) == 1:
        return (
            "Assign: each point joins its nearest centre. Square the length of every thin line "
            f"and add them up: that is the sum of squared errors, or SSE, now {now.sse:,.1f}. "
            "k-means tries to make it small."
        )
    if is_last:
        idle += " The Cluster page would give it a new place." * bool(idle)
        return (
            "Assign: no point has a nearer centre, so no centre would move. k-means has finished "
            f"after {counted(len(past) // 2, 'round')}, with an SSE of {now.sse:,.1f}. "
            f"Another start may end somewhere else.{idle}"
        )
    if len(past) % 2:
        return (
            "Assign: the borders are redrawn halfway between the centres. They put "
            f"{counted(int(_changed(past).sum()), 'point')}, ringed, in another cluster. {falls}"
        )
    furthest = np.linalg.norm(now.centers - before.centers, axis=1).max()
    return (
        "Move: each centre goes to the mean of its points, the place with the smallest SSE for "
        f"them. The longest move is {furthest:.2f}. {falls if furthest else ''}{idle}"
    )


def _table(places: Matrix, past: Sequence[State]) -> Markup:
    sizes = np.bincount(past[-1].labels if past else np.empty(0, int), minlength=len(places))
    rows = (
        [swatch(color_of(number), number), f"{x:.2f}", f"{y:.2f}", sizes[number]]
        for number, (x, y) in enumerate(places)
    )
    return small_table(["Centre", "x", "y", "Points"], rows)


LESSON = Lesson(
    "k-means, step by step",
    "Click to place all centres in one corner. Then step, and watch them spread.",
    Params,
    tell,
    Sheet("blobs", noise=0.4),
    clicks=60,
)

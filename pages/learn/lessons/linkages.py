"""Hierarchical clustering merge by merge, and what each linkage measures."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from markupsafe import Markup

from clusterdeck.components.learn import linkages as marks
from clusterdeck.components.learn.pen import paths
from clusterdeck.components.palette import GREY
from clusterdeck.engine.arrays import Indices
from clusterdeck.engine.contract.params import param
from clusterdeck.engine.lessons.merges import LINKAGES, MOST_PAIRS, Merge, Merging, merging
from clusterdeck.engine.reading.wording import counted
from clusterdeck.pages.learn.clustered import k_param
from clusterdeck.pages.learn.lesson import Lesson, OwnData, Panel, Scene, Sheet, Step, Story
from clusterdeck.pages.learn.telling import sizes_of

_RULES = {
    "single": "Single linkage measures two groups by their closest pair of points.",
    "complete": "Complete linkage measures two groups by their furthest pair of points.",
    "average": "Average linkage measures two groups by the average over all pairs between them.",
    "ward": "Ward linkage measures two groups from mean to mean, and counts large groups as "
    "further apart.",
}
_HABITS = {
    "single": "One close pair is enough for single linkage, so it follows any chain of points, "
    "however long: this is called chaining.",
    "complete": "Complete linkage looks at the furthest pair, so it keeps every group narrow.",
    "average": "Average linkage asks every pair, so a single close pair is not enough.",
    "ward": "Ward linkage puts off merging large groups, so it favours round ones of like size.",
}
_SPELLED = 5


@dataclass(frozen=True, slots=True)
class Params:
    linkage: str = param(
        "single", choices=LINKAGES, label="Linkage", help="How to measure between two groups."
    )
    k: int = k_param("For the cut in the last step.")


def tell(scene: Scene[Params]) -> Story:
    course = merging(scene.job, scene.features, scene.params.linkage)
    names = marks.letters(scene.points)

    def show(step: int) -> Step:
        if step == 0:
            return _start(scene, course, names)
        if step > len(course.steps):
            return _cut(scene, course, names)
        before = course.steps[step - 2].number if step > 1 else 0
        return _merge(scene, course, names, course.steps[step - 1], before)

    query = {"method": "hierarchical", "linkage": scene.params.linkage, "k": scene.params.k}
    return Story(len(course.steps) + 2, show, OwnData("cluster", query))


def _start(scene: Scene[Params], course: Merging, names: Sequence[str]) -> Step:
    alone = np.full(len(scene.points), -1)
    return Step(
        f"Each of the {len(alone)} points starts as a group of its own. Then the two closest "
        "groups merge, again and again, until one is left. But what does closest mean for groups? "
        + _RULES[scene.params.linkage],
        scene.sheet(alone, [marks.name_tags(scene.points, names)]),
        [Panel("The tree so far", marks.growing_tree(course, 0, alone, names, None))],
        "This line will show each merge as all four linkages measure it.",
    )


def _merge(
    scene: Scene[Params], course: Merging, names: Sequence[str], merge: Merge, before: int
) -> Step:
    linkage, points = scene.params.linkage, scene.points
    groups = course.groups(merge.number - 1)
    groups = np.where(np.bincount(groups)[groups] > 1, groups, -1)
    sides = sorted((merge.one, merge.other), key=lambda side: points[side, 0].min())
    under = [marks.fence(points[side], groups[side[0]]) for side in sides]
    under.append(paths("chain", course.links[: merge.number - 1], GREY, 1.5))
    over = [*marks.measured(merge.lines, linkage == "ward"), marks.name_tags(points, names)]
    skipped, left = merge.number - before - 1, len(points) - merge.number
    caption = (
        f"{counted(skipped, 'merge')} went by. "
        * bool(skipped)
        + f"Merge {merge.number} of {len(points) - 1} joins {_called(sides[0], names)} with "
        f"{_called(sides[1], names)}. {_measure(merge, linkage)} "
        + ("No other two groups are closer. " if left > 1 else "")
        + "The tree links them at that height. "
        + (f"{left} groups are left." if left > 1 else "All points are now one group.")
    )
    tree = marks.growing_tree(course, merge.number, groups, names, merge)
    beside = [Panel("The tree so far", tree)]
    return Step(caption, scene.sheet(groups, over, under), beside, _compared(merge, linkage))


def _called(rows: Indices, names: Sequence[str]) -> str:
    if names and len(rows) <= _SPELLED:
        spelled = ", ".join(sorted(names[row] for row in rows))
        return f"({spelled})" if len(rows) > 1 else spelled
    return f"a group of {len(rows)}" if len(rows) > 1 else "a single point"


def _measure(merge: Merge, linkage: str) -> str:
    pairs, height = len(merge.one) * len(merge.other), f"{merge.height:.2f}"
    if pairs == 1:
        return f"They are {height} apart (red line); between two points, all linkages agree."
    if linkage == "average":
        drawn = "red lines" if pairs <= MOST_PAIRS else f"{MOST_PAIRS} are drawn in red"
        return f"The {pairs:,} pairs between them ({drawn}) are {height} apart on average."
    if linkage == "ward":
        gap = np.linalg.norm(np.diff(merge.lines[0], axis=0))
        return f"Their means are {gap:.2f} apart (red line), which their sizes raise to {height}."
    which = "closest" if linkage == "single" else "furthest"
    return f"Of the {pairs:,} pairs between them, the {which} is {height} apart (red line)."


def _compared(merge: Merge, chosen: str) -> Markup:
    entries = (
        Markup(
            "<span><b>{} {:.2f}</b></span>" if name == chosen else "<span>{} {:.2f}</span>"
        ).format(name.capitalize(), distance)
        for name, distance in merge.distances.items()
    )
    return Markup().join(entries)


def _cut(scene: Scene[Params], course: Merging, names: Sequence[str]) -> Step:
    linkage, points = scene.params.linkage, scene.points
    k = min(scene.params.k, course.tree.finest)
    groups, height = course.groups(len(points) - k), sum(map(course.tree.level, (k, k - 1))) / 2
    under = [marks.fence(points[groups == group], group) for group in range(k)]
    under.append(paths("chain", course.links[: len(points) - k], GREY, 1.5))
    undone = "merge" if k == 2 else f"{k - 1} merges"
    return Step(
        f"Cutting the tree at the dashed line undoes the last {undone}. That leaves {k} clusters, "
        f"of {sizes_of(groups)}. {_HABITS[linkage]}",
        scene.sheet(groups, [marks.name_tags(points, names)], under),
        [Panel("The whole tree, cut", marks.cut_tree(course, groups, names, height))],
    )


LESSON = Lesson(
    "Linkages, merge by merge",
    "Play to the end: single linkage chains across the bridge. Then choose another Linkage.",
    Params,
    tell,
    Sheet("bridge", 24, 0.35, largest=200),
    seconds=1.0,
)

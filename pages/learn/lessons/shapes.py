"""Shapes that k-means cannot find, and methods that can."""

from dataclasses import dataclass

from clusterdeck.components.figure import blank
from clusterdeck.components.learn import centers, pen
from clusterdeck.components.learn.sheet import thumbnail
from clusterdeck.engine.arrays import Codes, Mask
from clusterdeck.engine.lessons import kmeans
from clusterdeck.engine.reading.wording import counted
from clusterdeck.pages.learn.clustered import k_param, partition
from clusterdeck.pages.learn.lesson import Lesson, OwnData, Panel, Scene, Sheet, Step, Story

# Each method's title, and what it takes a cluster to be.
_METHODS = {
    "kmeans": (
        "k-means",
        "k-means gives each point to its nearest centre, so the border between two clusters is "
        "always a straight line, halfway between their centres.",
    ),
    "gmm": (
        "Mixture",
        "A Gaussian mixture takes a cluster to be an ellipse of any size and tilt. That suits "
        "stretched and unequal groups, but not bent ones.",
    ),
    "spectral": (
        "Spectral",
        "Spectral clustering takes a cluster to be a chain of close neighbours. That follows any "
        "bend, but it needs a gap between the groups.",
    ),
}
_METHOD_AT = {1: "kmeans", 3: "gmm", 4: "spectral"}


@dataclass(frozen=True, slots=True)
class Params:
    k: int = k_param(usual=2)


def tell(scene: Scene[Params]) -> Story:
    k, made = scene.params.k, int(scene.groups.max()) + 1
    kmeans.require_points(scene.job, scene.features, k)

    def found(method: str) -> tuple[Codes, Mask, str]:
        """The labels, the points that are not with their own group, and how many those are."""
        labels, wrong = kmeans.matched(scene.groups, scene.run(method, k=k).labels)
        wrong &= made > 1
        return labels, wrong, counted(int(wrong.sum()), "point") if wrong.any() else "no point"

    def panel(method: str, at: int, step: int) -> Panel:
        title = _METHODS[method][0]
        if step < at:
            return Panel(title, blank(f"At step {at}"))
        labels, _, count = found(method)
        return Panel(title + f": {count} misplaced" * (made > 1), thumbnail(scene.points, labels))

    def show(step: int) -> Step:
        beside = [panel(method, at, step) for at, method in _METHOD_AT.items()]
        if step == 0:
            return Step(_opening(scene, made), scene.sheet(scene.groups), beside)
        if step == 2:
            return _reason(scene, made, beside)
        method = _METHOD_AT[step]
        labels, wrong, count = found(method)
        caption = _METHODS[method][1] + f" It misplaces {count}." * (made > 1)
        rings = pen.rings(scene.points, wrong)
        main = partition(scene, labels, rings) if step == 1 else scene.sheet(labels, [rings])
        key = "Ringed points are not with their own group." * bool(wrong.any())
        return Step(caption, main, beside, key)

    return Story(5, show, OwnData("cluster", {"method": "kmeans", "k": k}))


def _opening(scene: Scene[Params], made: int) -> str:
    if made < 2:
        return f"Which groups do you see in these {len(scene.points):,} points? Decide, then step."
    return (
        f"These {len(scene.points):,} points were made in {made} groups, shown by colour. "
        "k-means is told only where the points are, and how many clusters to make."
    )


def _reason(scene: Scene[Params], made: int, beside: list[Panel]) -> Step:
    """Whether the method or its search is to blame: the SSE of the true groups says."""
    k, found = scene.params.k, scene.run("kmeans", k=scene.params.k)
    ours = found.scores["sse"]
    if made != k or scene.groups.min() < 0:
        spokes = centers.spokes(scene.points, found.labels, found.outcome.centers)
        caption = (
            f"k-means wants these lines short: their squares add up to an SSE of {ours:,.1f}. "
            "So it prefers round clusters of a like width, and it cuts a long or bent group in "
            "pieces, whatever gaps there are."
        )
        marks = [centers.centers_mark(found.outcome.centers)]
        return Step(caption, scene.sheet(found.labels, marks, spokes), beside)
    true = kmeans.grouped(scene.points, scene.groups, k)
    caption = f"The true groups have an SSE of {true.sse:,.1f}, and k-means reached {ours:,.1f}. "
    if true.sse > ours * (1 + 1e-9):
        caption += (
            "By its own measure, its answer is the better one. So more starts would not help: "
            "it prefers short lines to whole groups."
        )
    else:
        caption += "So here a small SSE is the right thing to look for."
    spokes = centers.spokes(scene.points, true.labels, true.centers)
    main = scene.sheet(true.labels, [centers.centers_mark(true.centers)], spokes)
    return Step(caption, main, beside, "The true groups, each point joined to its mean.")


LESSON = Lesson(
    "Shapes k-means cannot find",
    "At step 1, choose other Points: rings, stretched blobs, blobs of unequal size. Which does "
    "k-means get right?",
    Params,
    tell,
    Sheet("moons", size=240, fewest=12),
    seconds=4,
)

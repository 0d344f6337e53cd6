"""Where k-means gets stuck, and how k-means++ and restarts get it out."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.components.figure import Figure
from clusterdeck.components.learn import centers
from clusterdeck.engine.arrays import Matrix
from clusterdeck.engine.clusters.centers.search import RANDOM, SPREAD_OUT, Effort, trials_for
from clusterdeck.engine.clusters.centers.single_starts import single_start_sse
from clusterdeck.engine.lessons import kmeans
from clusterdeck.pages.learn.clustered import STARTS, k_param, partition, start_param
from clusterdeck.pages.learn.lesson import Lesson, OwnData, Panel, Scene, Sheet, Step, Story

# A start within this share of the best SSE has found the same clusters, but for a point or two.
_CLOSE = 0.01


@dataclass(frozen=True, slots=True)
class Params:
    k: int = k_param()
    start: int = start_param()


def tell(scene: Scene[Params]) -> Story:
    job, features, k = scene.job, scene.features, scene.params.k
    kmeans.require_points(job, features, k)
    inits = RANDOM, SPREAD_OUT
    first = {init: kmeans.start(job, features, k, init, scene.params.start) for init in inits}
    reached = {init: single_start_sse(job, features, k, Effort(STARTS, 0, init)) for init in inits}
    kept = scene.run("kmeans", k=k)
    best = min(kept.scores["sse"], *(sse.min() for sse in reached.values()))

    def is_good(sse: float) -> bool:
        return bool(sse <= best * (1 + _CLOSE) + 1e-9)

    def ending(init: str) -> tuple[str, Figure, float]:
        states = kmeans.lloyd(job, features, first[init])
        end = states[-1]
        over = centers.trails([first[init], *(state.centers for state in states[1::2])])
        over.append(centers.centers_mark(end.centers))
        said = f"k-means stops at an SSE of {end.sse:,.1f}, "
        if is_good(end.sse):
            said += "as good as any start does here."
        else:
            said += (
                f"where the best start reaches {best:,.1f}. No point has a nearer centre and each "
                "centre is at its mean, so it is stuck: a local optimum."
            )
        return said, scene.sheet(end.labels, over, centers.region_fills(end.centers)), end.sse

    def show(step: int) -> Step:
        sse = None
        if step == 0:
            main = scene.sheet(None, [centers.centers_mark(first[RANDOM])])
            caption = (
                f"A random start: {k} points are picked as centres, each as likely as any other. "
                "So a group may well get two centres, and another none."
            )
        elif step in (1, k + 2):
            said, main, sse = ending(inits[step > 1])
            caption = f"From the {inits[step > 1]} start, {said}"
        elif step < k + 2:
            caption, main = _seeding(scene, first[SPREAD_OUT], step - 1)
        else:
            good = {init: sum(map(is_good, each)) for init, each in reached.items()}
            main, sse = partition(scene, kept.labels), kept.scores["sse"]
            caption = (
                f"Of {STARTS} random starts, {good[RANDOM]} end within {_CLOSE:.0%} of the best "
                f"SSE. Of {STARTS} by k-means++, {good[SPREAD_OUT]} do. Neither is sure to, so "
                "the Cluster page tries several k-means++ starts, improves them and keeps the "
                f"best. That is shown here: an SSE of {sse:,.1f}."
            )
        shown = {init: reached[init] for init in inits[: 1 + (step >= k + 2)]}
        dots = centers.endings(shown, best, sse)
        return Step(caption, main, [Panel(f"Where {STARTS} starts end, a dot for each", dots)])

    own = OwnData("cluster", {"method": "kmeans", "k": k, "plot": "restarts"})
    return Story(k + 4, show, own)


def _seeding(scene: Scene[Params], first: Matrix, count: int) -> tuple[str, Figure]:
    k, marks = len(first), [centers.centers_mark(first[:count])]
    if count == k:
        caption = f"All {k} centres are placed, and chance has favoured places far apart."
        return f"{caption} From here, k-means runs as before.", scene.sheet(None, marks)
    chances = kmeans.chances(scene.points, first[:count])
    far = f"{np.sort(chances)[len(chances) // 2 :].sum():.0%}"
    if count == 1:
        caption = (
            "k-means++ places the centres one by one, the first at random. A point’s chance to "
            "be next (its disc) grows with its squared distance from the nearest centre. The "
            f"further half of the points holds {far} of the chance."
        )
    else:
        caption = (
            f"Centre {count - 1} is placed: {trials_for(k)} points were drawn by those chances, "
            "and the one that lowers the SSE most was kept. The discs near it shrink, and the "
            f"further half of the points now holds {far} of the chance."
        )
    return caption, scene.sheet(None, marks, [centers.halos(scene.points, chances)])


LESSON = Lesson(
    "Local optima and k-means++",
    "At step 1, move Start. How often does a random start find all six blobs?",
    Params,
    tell,
    Sheet("many", size=180),
    seconds=2,
)

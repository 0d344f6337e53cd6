"""Choosing k by the elbow and the silhouette, and asking whether there are clusters at all."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from markupsafe import Markup

from clusterdeck.components.learn import centers
from clusterdeck.engine.clusters.centers.search import Effort
from clusterdeck.engine.clusters.centers.solution import suggested_k
from clusterdeck.engine.contract.chance import RESTARTS
from clusterdeck.engine.lessons import kmeans
from clusterdeck.engine.lessons.shapes import generate
from clusterdeck.engine.trust.verdict import verdict
from clusterdeck.pages.learn.clustered import LARGEST_K, partition
from clusterdeck.pages.learn.lesson import Lesson, OwnData, Panel, Scene, Sheet, Step, Story
from clusterdeck.pages.learn.points import is_drawing

_KS = range(1, LARGEST_K + 1)


@dataclass(frozen=True, slots=True)
class Params:
    """The steps go through k."""


class _Tried:
    """k-means on a scene's points at each k."""

    def __init__(self, scene: Scene[Params]) -> None:
        self.scene = scene
        self.found: dict[int, Any] = {k: scene.run("kmeans", k=k) for k in _KS}
        self.sse = {k: found.scores["sse"] for k, found in self.found.items()}
        self.widths = {k: self.found[k].scores["silhouette"] for k in _KS[1:]}
        self.best = max(self.widths, key=self.widths.__getitem__)

    def step(self, caption: str, k: int, whole: bool) -> Step:
        """The clusters at `k`, beside the curves: up to `k`, or `whole`."""
        here = None if whole else k
        sse = centers.score_curve(_KS, list(self.sse.values()), here, ("k", "SSE"))
        widths = [np.nan, *self.widths.values()]
        apart = centers.score_curve(_KS, widths, here, ("k", "Silhouette"), range=[0, 1])
        if whole:
            apart = centers.with_note(apart, self.best, self.widths[self.best], "highest")
            if 1 < self.elbow <= LARGEST_K:
                sse = centers.with_note(sse, self.elbow, self.sse[self.elbow], "elbow")
        beside = [Panel("SSE: look for a bend", sse), Panel("Silhouette: look for a peak", apart)]
        labels = kmeans.matched(self.scene.groups, self.found[k].labels)[0]
        return Step(caption, partition(self.scene, labels), beside)

    @property
    def elbow(self) -> int:
        return suggested_k(self.scene.job, self.scene.features, Effort(RESTARTS, 0))


def tell(scene: Scene[Params]) -> Story:
    def show(step: int) -> Step:
        if step < len(_KS):
            tried = _Tried(scene)
            return tried.step(_at(tried, _KS[step]), _KS[step], whole=False)
        on_noise, judged = divmod(step - len(_KS), 2)
        # What is drawn must show, so the noise waits until Draw is off.
        on_noise &= not is_drawing(scene.view)
        tried = _Tried(_noise_like(scene) if on_noise else scene)
        caption = (_judgement if judged else _choice)(tried, bool(on_noise))
        shown = tried.step(caption, tried.best, whole=True)
        # The class guesses first, so only the verdict's step says what these points are.
        points = "Uniform noise" if judged else "New points"
        return replace(shown, key=f"{points}, in place of the chosen ones" * on_noise)

    return Story(len(_KS) + 4, show, OwnData("cluster", {"method": "kmeans", "plot": "elbow"}))


def _noise_like(scene: Scene[Params]) -> Scene[Params]:
    points, groups = generate("uniform", len(scene.points), 0, 0)
    return replace(scene, points=points, groups=groups)


def _at(tried: _Tried, k: int) -> str:
    sse = tried.sse
    if k == 1:
        return (
            "k-means makes as many clusters as you ask for, so try each k in turn. With k = 1 the "
            f"centre is the mean of all points, and the SSE is {sse[1]:,.1f}."
        )
    said = f"k = {k}: the SSE falls by {sse[k - 1] - sse[k]:,.1f}, to {sse[k]:,.1f}. "
    if k == 2:
        return said + (
            "The silhouette compares each point’s mean distance to its own cluster with that to "
            "the next one: near 1 it is well inside, near 0 on a border. "
            f"Its mean is {tried.widths[2]:.2f}."
        )
    said += f"The silhouette goes from {tried.widths[k - 1]:.2f} to {tried.widths[k]:.2f}."
    last = " Another centre can always lower the SSE, so the lowest SSE cannot choose k."
    return said + last * (k == LARGEST_K)


def _choice(tried: _Tried, on_noise: bool) -> str:
    peak = f"k = {tried.best}, with {tried.widths[tried.best]:.2f}"
    if on_noise:
        return (
            f"Now the same on {len(tried.scene.points):,} new points. k-means returns tidy "
            f"clusters, the SSE falls, and the silhouette is highest at {peak}. "
            "How many groups do you see? Guess, then step."
        )
    bend = f"puts it at k = {tried.elbow}" if tried.elbow > 1 else "finds none here"
    return (
        "The elbow is the k after which another centre gains little, and the Cluster page "
        f"{bend}. The silhouette is highest at {peak}, which is shown. When the two disagree, "
        "look at both clusterings."
    )


def _judgement(tried: _Tried, on_noise: bool) -> str:
    found = verdict(tried.scene.job, tried.found[tried.best])
    said = Markup('<span class="verdict" data-level="{}"><b>{}</b> {}.</span>').format(
        found.level, found.level.capitalize(), found.headline
    )
    if on_noise:
        text = (
            "These points were scattered at random: a best k does not show that there are "
            "clusters. The verdict at k = {}: {} Read the verdict before you name any cluster."
        )
    else:
        text = (
            "Are these {} clusters real? The verdict asks whether they come back when the points "
            "are resampled, and whether the points thin out between them. It says: {}"
        )
    return Markup(text).format(tried.best, said)


LESSON = Lesson(
    "Choosing k",
    "Step through k and watch the two curves. At step 9, raise Noise until the verdict "
    "changes. Does the elbow warn you?",
    Params,
    tell,
    Sheet("blobs", size=200, fewest=2 * LARGEST_K),
    seconds=2.5,
)

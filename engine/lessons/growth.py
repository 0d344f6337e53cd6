"""DBSCAN's clusters as they grow, each from one core point and wave by wave."""

import itertools
from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Codes, Indices, Mask
from clusterdeck.engine.clusters import dbscan
from clusterdeck.engine.clusters.density.reach import ROUNDING
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.distances.ruler import ruler
from clusterdeck.engine.running.jobs import Job, stage

# The most steps that the first clusters get. All further clusters share one.
_STEPS = (7, 3, 1, 1)


@dataclass(frozen=True, slots=True, eq=False)
class Spurt:
    """One or more waves. In a wave, the newest core points take in all within their balls."""

    clusters: range
    waves: range
    # Whose balls were searched and who joined by that: in this spurt, and then in all so far.
    searched: Mask
    joined: Mask
    covering: Mask
    members: Mask
    completes: bool


@dataclass(frozen=True, slots=True, eq=False)
class Growth:
    labels: Codes
    core: Mask
    # `within[point, other]`: the other lies in the point's ball, as the point itself does.
    within: Mask
    # The core point that each cluster grows from: the one with the fullest ball.
    seeds: Indices
    spurts: tuple[Spurt, ...]

    @property
    def counts(self) -> Indices:
        return np.asarray(self.within.sum(axis=1))

    @property
    def border(self) -> Mask:
        return (self.labels >= 0) & ~self.core


@stage
def growth(job: Job, points: Features, epsilon: float, min_samples: int) -> Growth:
    # A point on the rim is inside, whichever way its distance was rounded.
    radius, rows = epsilon * (1 + ROUNDING), np.arange(len(points))
    found = dbscan.METHOD.run(job, points, epsilon=radius, min_samples=min_samples)
    within = ruler(job, points, "euclidean").between(rows, rows) <= radius
    labels, core = found.labels, np.asarray(found.row_values["row_type"] == "core")
    counts = within.sum(axis=1)
    seeds = np.array([(counts * (labels == c)).argmax() for c in range(len(found.sizes))], int)
    waves = _waves(within & (labels[:, None] == labels), core, seeds)
    return Growth(labels, core, within, seeds, tuple(_spurts(labels, core, waves)))


def _waves(within: Mask, core: Mask, seeds: Indices) -> Indices:
    """The wave in which each point joins its cluster: 0 for a seed, and -1 for noise."""
    waves = np.full(len(core), -1)
    waves[seeds] = wave = 0
    while (newest := core & (waves == wave)).any():
        wave += 1
        waves[within[newest].any(axis=0) & (waves < 0)] = wave
    return waves


def _spurts(labels: Codes, core: Mask, waves: Indices) -> list[Spurt]:
    count, spurts = int(labels.max()) + 1, []
    covering = members = np.zeros(len(labels), bool)
    for first in range(min(count, len(_STEPS) + 1)):
        clusters = range(first, first + 1 if first < len(_STEPS) else count)
        own = (labels >= first) & (labels < clusters.stop)
        last = max(int(waves[own].max()), 1)
        ends = _ends(last, _STEPS[min(first, len(_STEPS) - 1)])
        for before, end in itertools.pairwise([0, *ends]):
            # A cluster is complete only once its last core points have found nobody new.
            searched = own & core & (waves >= before) & (waves < end + (end == last))
            joined = own & (waves <= end) & ~members
            covering, members = covering | searched, members | joined
            span = range(before + 1, end + 1)
            spurts.append(Spurt(clusters, span, searched, joined, covering, members, end == last))
    return spurts


def _ends(last: int, steps: int) -> list[int]:
    """The last wave of each step. Early waves are shown alone, and later ones together."""
    if last <= steps:
        return list(range(1, last + 1))
    alone = steps // 2
    together = np.linspace(alone, last, steps - alone + 1).round().astype(int).tolist()
    return [*range(1, alone + 1), *together[1:]]

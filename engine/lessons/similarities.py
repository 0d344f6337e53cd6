"""What t-SNE compares: a point's neighbours in the data (p) and on the forming map (q)."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Codes, Matrix, Vector
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.maps import tsne
from clusterdeck.engine.maps.stochastic.affinities import Affinities, conditional
from clusterdeck.engine.maps.stochastic.layout import EXAGGERATED_STEPS, STEPS
from clusterdeck.engine.running.jobs import Job, stage

# The steps after which the map is kept. The layout reads its divergence at each of them.
KEPT_STEPS = (0, 25, 50, EXAGGERATED_STEPS, 150, 175, 250, STEPS)
# Below this, a weight has lost the digits that tell the width of its bell.
_LEAST_WEIGHT = 1e-12


@dataclass(frozen=True, slots=True, eq=False)
class Bells:
    """A row for each point: its Gaussian's width, and its neighbours, the nearest first."""

    sigmas: Vector
    neighbors: Codes
    distances: Matrix
    # Each row adds up to 1.
    weights: Matrix

    def holding(self, point: int, share: float) -> int:
        """How many of the nearest neighbours it takes to have this share of the weight."""
        return int(np.searchsorted(self.weights[point].cumsum(), share)) + 1


@dataclass(frozen=True, slots=True, eq=False)
class Frame:
    step: int
    points: Matrix
    # The sum of the heavy-tailed closeness over all ordered pairs, which turns it into q.
    total: float

    def q(self, point: int) -> Vector:
        closeness = heavy_tail(np.linalg.norm(self.points - self.points[point], axis=1))
        closeness[point] = 0
        return closeness / self.total


@dataclass(frozen=True, slots=True, eq=False)
class Descent:
    affinities: Affinities
    frames: tuple[Frame, ...]
    # As the method's table `kl_curve`.
    curve: pd.DataFrame

    def p(self, point: int) -> Vector:
        """The weight of the pair that `point` makes with each other. All pairs' add up to 1."""
        starts, others, weights = self.affinities
        own = slice(starts[point], starts[point + 1])
        return np.bincount(others[own], weights[own], len(starts) - 1).astype(float)


def bell(distances: Vector, sigma: float) -> Vector:
    return gaussian(distances / max(math.sqrt(2) * sigma, 1e-9))


def gaussian(distances: Vector) -> Vector:
    return np.exp(-(distances**2))


def heavy_tail(distances: Vector) -> Vector:
    return 1 / (1 + distances**2)


def distances_at(closeness: float) -> tuple[float, float]:
    """Where `gaussian` and `heavy_tail` have fallen to `closeness`."""
    return math.sqrt(-math.log(closeness)), math.sqrt(1 / closeness - 1)


@stage
def bells(job: Job, features: Features, perplexity: float) -> Bells:
    """For the distinct rows, which must be more than `perplexity`."""
    near = tsne.attracting(job, features, "euclidean", perplexity)
    weights = conditional(near.distances, perplexity).astype(float)
    distances = near.distances.astype(float) * near.unit
    last = np.arange(len(weights)), (weights > _LEAST_WEIGHT).sum(axis=1) - 1
    fall = np.log(weights[:, 0] / weights[last])
    # Where the nearest neighbours tie and take all the weight, the bell has no width left.
    squares = (distances[last] ** 2 - distances[:, 0] ** 2) / np.where(fall > 0, 2 * fall, np.inf)
    return Bells(np.sqrt(squares), near.rows.copy(), distances, weights)


@stage
def descent(job: Job, features: Features, perplexity: float) -> Descent:
    """From a random start, where the map has everything still to learn. Rows as for `bells`."""
    from scipy.spatial.distance import pdist

    given = {"perplexity": perplexity, "start": "random"}
    params = tsne.METHOD.resolve(tsne.METHOD.context(job, features, given))
    layout, steps = tsne.begin(job, features, params)

    def frame(step: int) -> Frame:
        job.report("Laying out t-SNE", step / STEPS)
        points = layout.points.astype(float)
        return Frame(step, points, 2 * float(heavy_tail(pdist(points)).sum()))

    frames = [frame(0)]
    frames += [frame(step) for step, _ in enumerate(steps, 1) if step in KEPT_STEPS]
    return Descent(layout.affinities, tuple(frames), tsne.curve_table(layout.curve, params))

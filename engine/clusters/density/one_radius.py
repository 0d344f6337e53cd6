"""DBSCAN at a single epsilon, which takes far less than the index that serves them all."""

import math

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Array, Codes, Indices, Mask, Matrix, Vector
from clusterdeck.engine.clusters.density.reach import exact_points, reach
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.contract.outcomes import NOISE
from clusterdeck.engine.distances.ruler import Ruler
from clusterdeck.engine.neighbors.nearest import search_nearest
from clusterdeck.engine.neighbors.space import Space
from clusterdeck.engine.neighbors.spanning_tree import space_of
from clusterdeck.engine.neighbors.walk import Index
from clusterdeck.engine.neighbors.within import SEVERAL, crowded, linked_groups
from clusterdeck.engine.running.jobs import Job, stage_key

# Contested rows times their neighbours.
_MOST_LISTED = 10**7


def at_first_radius(
    job: Job, measure: Ruler, radius: float, min_samples: int
) -> tuple[Indices, Mask] | None:
    """`at_radius`, or None if there is an index, or a second radius shows that one will pay."""
    if measure.metric != "euclidean" or job.cache.get(stage_key(reach, measure, min_samples)):
        return None
    first = job.cached(stage_key(at_first_radius, measure, min_samples), lambda: radius)
    points = exact_points(job, measure) if first == radius else None
    return None if points is None else at_radius(job, points, radius, min_samples)


def by_first_rows(groups: Array) -> Indices:
    """Numbered as they appear, so that clusters of one size rank alike however they were found."""
    return np.where(groups < 0, NOISE, pd.factorize(groups)[0])


def at_radius(
    job: Job, features: Features, radius: float, min_samples: int
) -> tuple[Indices, Mask] | None:
    """Each row's group, negative for noise, and the core rows, just as the index would give them.

    None where the index has to decide.
    """
    space = space_of(job, features)
    if not isinstance(space.points, Index):
        return None
    length = min(radius / space.unit, 1e100)
    limit = math.nextafter(length * length, math.inf)
    core = crowded(job, space.points, limit, min_samples, len(space))
    groups = linked_groups(job, space.points, limit, core)
    contested = np.flatnonzero(groups == SEVERAL)
    if len(contested) * min_samples > _MOST_LISTED:
        return None
    if len(contested):
        costs, others = _reaches(job, space, contested, limit, min_samples)
        cheapest = costs == costs.min(axis=1, keepdims=True)
        groups[contested] = groups[others[np.arange(len(costs)), cheapest.argmax(axis=1)]]
        if (cheapest & (groups[others] != groups[contested, None])).any():
            return None
    positions = space.positions()
    return groups[positions], core[positions]


def _reaches(
    job: Job, space: Space, border: Indices, limit: float, min_samples: int
) -> tuple[Matrix, Codes]:
    """The squared radii from which their nearest points reach these as core rows, and the points.

    A border row has fewer than `min_samples` within the limit, so all of those are listed.
    """
    shape = len(border), min_samples - 1
    squares, others = np.empty(shape), np.empty(shape, np.int32)

    def keep_lists(part: slice, costs: Matrix, found: Codes) -> None:
        squares[part], others[part] = costs, found

    search_nearest(job, space, border, min_samples - 1, keep_lists)
    close = np.unique(others[squares < limit]).astype(np.int64)
    cores: Vector = np.full(len(space), np.inf)

    def keep_cores(part: slice, costs: Matrix, _: Codes) -> None:
        cores[close[part]] = costs[:, -1]

    search_nearest(job, space, close, min_samples - 1, keep_cores)
    return np.maximum(squares, cores[others]), others

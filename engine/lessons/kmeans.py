"""k-means one half-step at a time, on the kernels of the product's own."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Codes, Mask, Matrix, Vector
from clusterdeck.engine.clusters.centers.lloyd import assign, measure_groups
from clusterdeck.engine.clusters.centers.search import all_rows, first_centers
from clusterdeck.engine.clusters.packing.tiles import frame_of
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.neighbors.distinct import count_distinct
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.running.jobs import Job, stage
from clusterdeck.engine.validation.agreement import Agreement, misplaced

TOO_FEW = Problem(
    "{k} clusters need {k} different points, and the sheet has {count}. Lower k, or draw more."
)


@dataclass(frozen=True, slots=True, eq=False)
class State:
    centers: Matrix
    labels: Codes
    sse: float


def require_points(job: Job, features: Features, k: int) -> None:
    if (count := count_distinct(job, features, k)) < k:
        raise TOO_FEW.error(k=k, count=count)


def start(job: Job, features: Features, k: int, init: str, number: int) -> Matrix:
    """The first centres, in the order drawn, of the product's single start `number`, from 1."""
    random = np.random.default_rng([0, k, number])
    centers = first_centers(job, all_rows(job, features, "float64"), k, init, random)
    return frame_of(job, features).leave(centers)


def lloyd(job: Job, features: Features, centers: Matrix) -> tuple[State, ...]:
    """The state after each assignment and each move, up to an assignment that gains nothing.

    A centre without points stays where it is.
    """
    return _lloyd(job, features, tuple(centers.ravel().tolist()))


@stage
def _lloyd(job: Job, features: Features, first: tuple[float, ...]) -> tuple[State, ...]:
    cloud, frame = all_rows(job, features, "float64"), frame_of(job, features)
    points, centers = features.values, np.reshape(first, (-1, features.values.shape[1]))
    states: list[State] = []

    def note(centers: Matrix, labels: Codes) -> None:
        states.append(State(centers, labels, float(np.square(points - centers[labels]).sum())))

    while True:
        labels = assign(job, cloud, frame.enter(centers)).labels
        note(centers, labels)
        # Not "no label changed": rounding can pass a point to and fro between two equally near.
        if len(states) > 1 and states[-1].sse >= states[-2].sse:
            return tuple(states)
        means = grouped(points, labels, len(centers)).centers
        centers = np.where(np.bincount(labels, minlength=len(means))[:, None], means, centers)
        note(centers, labels)


def grouped(points: Matrix, labels: Codes, k: int) -> State:
    """Given groups, with their means for centres."""
    means = np.empty((k, points.shape[1]))
    return State(means, labels, measure_groups(points, labels, means))


def chances(points: Matrix, centers: Matrix) -> Vector:
    """Of each point to be drawn next by k-means++."""
    squares = np.square(points[:, None] - centers).sum(axis=2).min(axis=1)
    return np.asarray(squares / squares.sum())


def regions(centers: Matrix, stretch: Vector, reach: float) -> list[Matrix]:
    """The corners of each centre's region, where distances are of coordinates times `stretch`.

    They end `reach` from the origin. Of equal centres, the first has the region.
    """
    found, scaled = [], centers * stretch
    for at, own in enumerate(scaled):
        corners = reach * np.array([(-1.0, -1), (1, -1), (1, 1), (-1, 1)])
        for other in np.delete(scaled, at, axis=0):
            corners = _clipped(corners, (corners * stretch - (own + other) / 2) @ (other - own))
        found.append(corners[:0] if (scaled[:at] == own).all(axis=1).any() else corners)
    return found


def _clipped(corners: Matrix, beyond: Vector) -> Matrix:
    """The part of a convex polygon where a linear function, given at its corners, is at most 0."""
    kept = []
    for at, after in enumerate(np.roll(np.arange(len(corners)), -1)):
        if beyond[at] <= 0:
            kept.append(corners[at])
        if beyond[at] * beyond[after] < 0:
            share = beyond[at] / (beyond[at] - beyond[after])
            kept.append(corners[at] + share * (corners[after] - corners[at]))
    return np.reshape(kept, (-1, 2))


def matched(groups: Codes, labels: Codes) -> tuple[Codes, Mask]:
    """The labels renumbered after the groups that they match best, and the points that do not."""
    if groups.max() < 0:
        return labels, np.zeros(len(labels), bool)
    matches = Agreement.of(groups, labels).matches()
    count = int(labels.max()) + 1
    spare = iter(n for n in range(count + len(matches)) if n not in matches.values())
    numbers = np.array([matches[n] if n in matches else next(spare) for n in range(count)], "i")
    return numbers[labels], misplaced(groups, labels, matches)

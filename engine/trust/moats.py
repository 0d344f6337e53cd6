"""Is there an empty band where two clusters come closest?

It needs no centres and no common density, so it serves rings, arcs and a thin group beside a dense
one. Between two rows that face each other lies a ball, and a ball as large lies behind each. In
one cloud the middle ones hold at least as many rows as those on the thinner side. As with valleys,
the balls are laid by a resample, and only rows that it did not see are counted.
"""

import numpy as np

from clusterdeck.engine.arrays import Codes, Indices, Mask, Matrix, Vector
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.trust.resamples import FOLDS, LEFT_OUT, Resamples
from clusterdeck.engine.trust.stability import STABLE
from clusterdeck.engine.trust.valleys import deviations

# Of the way between two facing rows: a ball's radius, and the centres of the three.
_RADIUS, _CENTERS = 0.25, (-0.1, 0.5, 1.1)
# Rows face each other up to so many times the closest approach. Clusters that touch have no moat.
_FRONT, _MOST_BALLS = 4.0, 200
# A moat holds at most this share of the rows on its thinner side.
_EMPTY = 0.4
# In distances to this neighbour: from a bent cluster's centre to its rows, and a break in a thread.
_NEIGHBOR, _HOLLOW, _CHANCE_BREAK = 5, 1.5, 4.0


def moat(
    job: Job, points: Matrix, labels: Codes, again: Resamples, pair: Indices, least: float
) -> float:
    """The evidence in standard deviations, or 0 below `least`.

    `points` and `labels` are those of the rows that `again` has labels for.
    """
    # The result's own rows flatter it, so few pairs get further than this.
    if _evidence(_counts(points, labels, pair, np.ones(len(points), np.bool_))) < least:
        return 0.0
    counts = np.zeros(3)
    for own, matches, jaccard in zip(again.labels, again.matches, again.jaccard, strict=True):
        job.check()
        if jaccard[pair].min() >= STABLE and np.ptp(matches[pair]):
            counts += _counts(points, own, matches[pair], own == LEFT_OUT)
    # Each row then counts once at most.
    evidence = _evidence(counts * FOLDS / len(again.labels))
    return evidence if evidence >= least else 0.0


def one_thread(one: Matrix, other: Matrix) -> bool:
    """Do they touch, with one bent round its centre? Then the line between the centres runs
    through empty space, whether or not anything parts them."""
    from scipy.spatial import KDTree

    if min(len(one), len(other)) <= _NEIGHBOR:
        return False
    trees, spacings, is_bent = (KDTree(one), KDTree(other)), [], False
    for tree, rows in zip(trees, (one, other), strict=True):
        probes = rows[:: 1 + len(rows) // _MOST_BALLS]
        spacings.append(np.median(tree.query(probes, [_NEIGHBOR + 1])[0]))
        is_bent |= tree.query(rows.mean(axis=0))[0] > _HOLLOW * spacings[-1]
    return bool(is_bent and trees[0].query(other)[0].min() < _CHANCE_BREAK * max(spacings))


def _evidence(counts: Vector) -> float:
    middle, side = counts[1], counts[::2].min()
    return float(deviations(middle, side, np.array(1.0))) if middle < _EMPTY * side else 0.0


def _counts(points: Matrix, labels: Codes, pair: Indices, counted: Mask) -> Vector:
    """The `counted` rows in the balls on one side, in the middle, and on the other side."""
    from scipy.spatial.distance import cdist

    starts, ends = _facing(points[labels == pair[0]], points[labels == pair[1]])
    if not len(starts):
        return np.zeros(3)
    radii = _RADIUS * np.linalg.norm(ends - starts, axis=1, keepdims=True)
    centers = starts + np.multiply.outer(_CENTERS, ends - starts)
    low, high = (centers - radii).min(axis=(0, 1)), (centers + radii).max(axis=(0, 1))
    near = ((low <= points) & (points <= high)).all(axis=1)
    # Rows with others between them do not face each other.
    clear = (cdist(centers[1], points[near & (labels >= 0)]) >= radii).all(axis=1)
    inside = (cdist(each[clear], points[near & counted]) < radii[clear] for each in centers)
    return np.array([each.any(axis=0).sum() for each in inside], float)


def _facing(one: Matrix, other: Matrix) -> tuple[Matrix, Matrix]:
    """Rows along the closest approach, each with its nearest row of the other cluster."""
    from scipy.spatial import KDTree

    if not len(one) or not len(other):
        return one[:0], other[:0]
    (there, theirs), (back, ours) = KDTree(other).query(one), KDTree(one).query(other)
    starts, ends = np.vstack([one, one[ours]]), np.vstack([other[theirs], other])
    front = np.flatnonzero(np.append(there, back) <= _FRONT * there.min())
    front = front[:: 1 + len(front) // _MOST_BALLS]
    return starts[front], ends[front]

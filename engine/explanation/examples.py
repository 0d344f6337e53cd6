"""A group's most typical rows, and those nearest to another group."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Codes, Indices, Matrix, Vector

COUNT = 5
# Other groups stand in with about so many rows, or fewer where the group is large.
_MOST_PAIRS, _FEWEST_RIVALS = 2e7, 200
_BLOCK = 2_000


@dataclass(frozen=True, slots=True, eq=False)
class Examples:
    # Rows, the most typical and the most borderline first.
    typical: Indices
    borderline: Indices
    # For each borderline row, the cluster that it is close to.
    rivals: Indices


def examples(
    values: Matrix, labels: Codes, members: tuple[int, ...], centers: Matrix | None
) -> Examples:
    """For the group of the clusters `members`, by straight distances in the features."""
    inside = np.isin(labels, members)
    rows = np.flatnonzero(inside)
    own, points = labels[rows], values[rows]
    to_center = np.zeros(len(rows))
    for cluster in members:
        part = points[own == cluster]
        center = part.mean(axis=0) if centers is None or cluster < 0 else centers[cluster]
        to_center[own == cluster] = np.linalg.norm(part - center, axis=1)
    if centers is None:
        # Without centres a group can have any shape, so its border is where others come close.
        others = np.flatnonzero(~inside & (labels >= 0))
        most = max(int(_MOST_PAIRS / len(rows)), _FEWEST_RIVALS)
        others = np.random.default_rng(0).permutation(others)[:most]
        targets, owners = values[others], labels[others].astype(np.int64)
    else:
        owners = np.setdiff1d(np.arange(len(centers)), members)
        targets = centers[owners]
    typical = rows[_least(to_center)]
    if not len(owners):
        return Examples(typical, rows[:0], rows[:0])
    gaps, nearest = _nearest(points, targets)
    edge = _least(gaps if centers is None else gaps / np.maximum(to_center, 1e-300))
    return Examples(typical, rows[edge], owners[nearest[edge]])


def _least(values: Vector) -> Indices:
    low = np.flatnonzero(values <= np.partition(values, min(COUNT, len(values)) - 1)[:COUNT].max())
    return low[np.argsort(values[low], kind="stable")[:COUNT]]


def _nearest(points: Matrix, targets: Matrix) -> tuple[Vector, Indices]:
    points, targets = points - points[0], targets - points[0]
    halves = np.einsum("ij,ij->i", targets, targets) / 2
    blocks = (points[start : start + _BLOCK] for start in range(0, len(points), _BLOCK))
    nearest = np.concatenate([(halves - block @ targets.T).argmin(axis=1) for block in blocks])
    return np.linalg.norm(points - targets[nearest], axis=1), nearest

"""The weighted sample on which starts are tried, and rough groups to start from."""

import numpy as np

from clusterdeck.engine.arrays import Codes, Indices, Matrix, Vector
from clusterdeck.engine.clusters.centers.lloyd import Cloud, add_centers, descend
from clusterdeck.engine.neighbors.axes import main_axes
from clusterdeck.engine.running.jobs import Job

MAIN_AXES = 32

_MOST_COLUMNS, _AXIS_ROWS, _LEAST_LENGTH = 128, 10_000, 1e-4
# The last axes that are sought are the least accurate, so some more are.
_SPARE_AXES = 10
_FAR_SHARE = 0.25
_TOLERANCE = 1e-3


def draw_sample(squares: Vector, weights: Vector, size: int, seed: int) -> tuple[Indices, Vector]:
    """Rows, and weights that add up to about `size`.

    Rows with high `squares` of their distance from the middle are favoured, so none is missed.
    """
    if len(weights) <= 1.5 * size:
        return np.arange(len(weights)), weights
    random = np.random.default_rng(seed)
    chances, far = weights / weights.sum(), weights * squares
    if far.sum() > 0:
        chances = (1 - _FAR_SHARE) * chances + _FAR_SHARE * far / far.sum()
    order = random.permutation(len(weights))
    marks = (np.arange(size) + 0.5) / size
    rows, hits = np.unique(
        order[np.searchsorted(chances[order].cumsum(), marks)], return_counts=True
    )
    return rows, hits * weights[rows] / weights.sum() / chances[rows]


def cloud_of(places: Matrix, weights: Vector) -> Cloud:
    """Wide rows are grouped along their main axes."""
    places = places / (np.abs(places).max() or 1.0)
    if min(places.shape) > _MOST_COLUMNS:
        places = on_main_axes(places - places.mean(axis=0))[0]
    return Cloud.of(places, weights, "float32")


def on_main_axes(centered: Matrix) -> tuple[Matrix, Matrix]:
    """The rows along the axes, and the axes. Those that hold only rounding error are left out."""
    spaced = centered[:: 1 + len(centered) // _AXIS_ROWS]
    axes = main_axes(spaced, MAIN_AXES + _SPARE_AXES)[:, :MAIN_AXES]
    lengths = np.linalg.norm(spaced @ axes, axis=0)
    axes = axes[:, lengths >= lengths[0] * _LEAST_LENGTH]
    return centered @ axes, axes.T.copy()


def rough_groups(job: Job, cloud: Cloud, k: int, random: np.random.Generator, steps: int) -> Codes:
    """Labels from a k-means++ start, after at most so many of Lloyd's steps."""
    start = add_centers(job, cloud, None, random.random((k, 2 + int(np.log(k)))))
    return descend(job, cloud, start, _TOLERANCE, steps).labels

"""The weighted sample on which starts are tried, and rough groups to start from."""

from typing import Any

import numpy as np

from clusterdeck.engine.arrays import Codes, Indices, Matrix, Vector
from clusterdeck.engine.clusters.centers.lloyd import Cloud, add_centers, descend
from clusterdeck.engine.jobs import Job
from clusterdeck.engine.params import param

_FAR_SHARE = 0.25
_TOLERANCE = 1e-3


def draw_sample(numbers: Matrix, weights: Vector, size: int, seed: int) -> tuple[Indices, Vector]:
    """Rows, and weights that add up to about `size`. Far rows are favoured, so none is missed."""
    if len(weights) <= 1.5 * size:
        return np.arange(len(weights)), weights
    random = np.random.default_rng(seed)
    chances, far = weights / weights.sum(), weights * np.einsum("ij,ij->i", numbers, numbers)
    if far.sum() > 0:
        chances = (1 - _FAR_SHARE) * chances + _FAR_SHARE * far / far.sum()
    order = random.permutation(len(weights))
    marks = (np.arange(size) + 0.5) / size
    rows, hits = np.unique(
        order[np.searchsorted(chances[order].cumsum(), marks)], return_counts=True
    )
    return rows, hits * weights[rows] / weights.sum() / chances[rows]


def cloud_of(places: Matrix, weights: Vector) -> Cloud:
    return Cloud.of(places / (np.abs(places).max() or 1.0), weights, "float32")


def rough_groups(job: Job, cloud: Cloud, k: int, random: np.random.Generator, steps: int) -> Codes:
    """Labels from a k-means++ start, after at most so many of Lloyd's steps."""
    start = add_centers(job, cloud, None, random.random((k, 2 + int(np.log(k)))))
    return descend(job, cloud, start, _TOLERANCE, steps).labels


def restarts_param() -> Any:
    help = "Fresh starts to try. The best result is kept."
    return param(10, legal=(1, 1000), folded=True, label="Restarts", help=help)


def seed_param() -> Any:
    help = "Another seed gives other starts."
    return param(0, legal=(0, None), folded=True, label="Seed", help=help)

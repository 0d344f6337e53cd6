"""The gap statistic (Tibshirani, Walther and Hastie, 2001), against references of the data's shape.

Their uniform box makes any skewed or heavy-tailed cloud look like clusters.
"""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Indices, Matrix, Vector
from clusterdeck.engine.clusters.centers.lloyd import Cloud
from clusterdeck.engine.clusters.centers.search import good_fit
from clusterdeck.engine.clusters.centers.solution import LARGEST_K
from clusterdeck.engine.clusters.references import Shape
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.running.batches import aside
from clusterdeck.engine.running.jobs import Job, stage

_ROWS, _REFERENCES = 1500, 8
_ROWS_PER_CLUSTER = 3
# The SSE of a heavy tail is that of its few furthest rows, so these are left out everywhere.
_TRIMMED = 0.02
# The gap must rise above that of one cluster by so many errors, and by this much more.
_ERRORS, _LEAST_RISE = 3.0, 0.02
# A pause in the rise counts from this share of the highest gap.
_NEAR_THE_TOP = 0.7


@dataclass(frozen=True, slots=True, eq=False)
class Gap:
    """For each k: how far log SSE falls below the references', and the standard error of that."""

    ks: Indices
    gaps: Vector
    errors: Vector
    suggested: int


@stage
def gap_statistic(job: Job, features: Features, seed: int) -> Gap:
    job.report("Drawing references")
    rows = np.random.default_rng(seed).permutation(len(features))[:_ROWS]
    shape = Shape.of(job, features, rows)
    drawn = (shape.reference(len(rows), number) for number in range(_REFERENCES))
    clouds = [*map(_trimmed, [shape.points, *drawn])]
    largest = int(np.clip(len(rows) // _ROWS_PER_CLUSTER, 1, LARGEST_K))
    # The dearest first, so that the threads end together.
    ks = range(largest, 0, -1)
    sse = np.array(aside(job, "Computing the gap statistic", _sse, ks, clouds, seed)[::-1])
    # As shares of the whole, since a reference's spread is not exactly the data's.
    logs = np.log(np.maximum(sse / np.maximum(sse[0], np.finfo(float).tiny), 1e-12))
    gaps = logs[:, 1:].mean(axis=1) - logs[:, 0]
    errors = logs[:, 1:].std(axis=1) * np.sqrt(1 + 1 / _REFERENCES)
    return Gap(np.arange(1, largest + 1), gaps, errors, _suggested(gaps, errors))


def _sse(job: Job, k: int, clouds: list[Cloud], seed: int) -> list[float]:
    return [good_fit(job, each, k, seed).sse for each in clouds]


def _trimmed(points: Matrix) -> Cloud:
    points = points - np.median(points, axis=0)
    nearest = np.argsort(np.square(points).sum(axis=1), kind="stable")
    kept = points[np.sort(nearest[: len(points) - int(_TRIMMED * len(points))])]
    return Cloud.of(kept / (np.abs(kept).max() or 1), np.ones(len(kept)), "float32")


def _suggested(gaps: Vector, errors: Vector) -> int:
    """The first k that clearly beats one cluster, and that the next does not beat; or else 1."""
    clear = gaps > _ERRORS * errors + _LEAST_RISE
    high = clear & (gaps >= _NEAR_THE_TOP * gaps[clear].max(initial=0))
    unbeaten = np.append((gaps[:-1] >= (gaps - errors)[1:]) | ~high[1:], True)
    return 1 + int(np.argmax(high & unbeaten))

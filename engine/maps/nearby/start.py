"""What t-SNE and UMAP lay out, the distinct rows or landmarks, and where those start.

Copies of a row would use up each other's neighbours and drift off as false islands. So a row is
laid out once, and its copies share the point.
"""

import numpy as np

from clusterdeck.engine.arrays import Array, Matrix
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.contract.params import Context
from clusterdeck.engine.distances.ruler import distinct_under, ruler
from clusterdeck.engine.features.principal import principal_components
from clusterdeck.engine.graphs.landmarks import Landmarks, landmarks_of
from clusterdeck.engine.maps.nearby.anchors import landmarks_notice
from clusterdeck.engine.maps.nearby.search import search_notices
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.running.jobs import Job, stage

MOST_LAID_OUT = 100_000


def laid_out(job: Job, features: Features, metric: str, most: int = MOST_LAID_OUT) -> Landmarks:
    return landmarks_of(job, ruler(job, features, metric), most)


def count_laid_out(context: Context[Features]) -> int:
    return len(laid_out(context.job, context.data, context["metric"], context["landmarks"]))


def frame_of(marks: Landmarks, points: Array) -> Matrix:
    """A point for each of the rows that were `drawn`."""
    return points.take(marks.of_drawn, axis=0).astype(np.float64)


def layout_notices(job: Job, features: Features, metric: str, marks: Landmarks) -> tuple[str, ...]:
    measure = ruler(job, features, metric)
    notices = landmarks_notice(marks, measure) + search_notices(measure, len(marks))
    if (distinct := len(distinct_under(job, measure))) == len(features):
        return notices
    points = counted(distinct, "point")
    return f"Equal rows lie on each other: {points} for {len(features):,} rows.", *notices


@stage
def pca_start(job: Job, features: Features, metric: str, marks: Landmarks, axes: int) -> Matrix:
    """`marks` on the PCA map, with a spread of 1 along the first axis."""
    values, rows = (ruler(job, features, metric).euclidean or features).values, marks.rows
    if marks.is_sample:
        values, rows = values[rows], np.arange(len(rows))
    kept = min(axes, values.shape[1])
    points = principal_components(values, kept).coordinates
    points = points[rows] / (np.abs(points).max() or 1)
    points -= points.mean(axis=0)
    return np.pad(points / (points[:, 0].std() or 1), ((0, 0), (0, axes - kept)))

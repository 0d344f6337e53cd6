"""What t-SNE and UMAP start from: the distinct rows, their neighbours and their PCA.

Copies of a row would use up each other's neighbours and drift off as false islands. So a row is
laid out once, and its copies share the point.
"""

import numpy as np

from clusterdeck.engine.arrays import Array, Matrix
from clusterdeck.engine.features.principal import principal_components
from clusterdeck.engine.inputs import Features
from clusterdeck.engine.jobs import Job, stage
from clusterdeck.engine.neighbors.distinct import Distinct, distinct_rows
from clusterdeck.engine.neighbors.nearest import Neighbors, nearest_rows

# Rows times neighbours. Beyond this, a map needs several gigabytes.
MOST_LINKS = 10**8


def for_all_rows(distinct: Distinct, points: Array) -> Matrix:
    return points.take(distinct.groups, axis=0).astype(np.float64)


def sharing_notices(distinct: Distinct) -> tuple[str, ...]:
    if len(distinct) == len(distinct.groups):
        return ()
    return (f"Equal rows share a point: {len(distinct):,} for {len(distinct.groups):,} rows.",)


@stage
def distinct_neighbors(job: Job, features: Features, count: int) -> Neighbors:
    return nearest_rows(job, features.values[distinct_rows(job, features).firsts], count)


@stage
def pca_start(job: Job, features: Features, dimensions: int) -> Matrix:
    """The distinct rows on the PCA map, with a spread of 1 along the first axis."""
    kept = min(dimensions, features.values.shape[1])
    points = principal_components(features.values, kept).coordinates
    points = points[distinct_rows(job, features).firsts] / (np.abs(points).max() or 1)
    points -= points.mean(axis=0)
    return np.pad(points / (points[:, 0].std() or 1), ((0, 0), (0, dimensions - kept)))

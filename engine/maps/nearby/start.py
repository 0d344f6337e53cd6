"""What t-SNE and UMAP start from: the distinct rows and their PCA.

Copies of a row would use up each other's neighbours and drift off as false islands. So a row is
laid out once, and its copies share the point.
"""

import numpy as np

from clusterdeck.engine.arrays import Array, Matrix
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.contract.params import Context
from clusterdeck.engine.distances.ruler import distinct_under, ruler
from clusterdeck.engine.features.principal import principal_components
from clusterdeck.engine.neighbors.distinct import Distinct
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.running.jobs import Job, stage


def laid_out(job: Job, features: Features, metric: str) -> Distinct:
    return distinct_under(job, ruler(job, features, metric))


def count_laid_out(context: Context[Features]) -> int:
    return len(laid_out(context.job, context.data, context["metric"]))


def for_all_rows(distinct: Distinct, points: Array) -> Matrix:
    return points.take(distinct.groups, axis=0).astype(np.float64)


def sharing_notices(distinct: Distinct) -> tuple[str, ...]:
    if len(distinct) == len(distinct.groups):
        return ()
    points = counted(len(distinct), "point")
    return (f"Equal rows lie on each other: {points} for {len(distinct.groups):,} rows.",)


@stage
def pca_start(job: Job, features: Features, metric: str, dimensions: int) -> Matrix:
    """The distinct rows on the PCA map, with a spread of 1 along the first axis."""
    values = (ruler(job, features, metric).euclidean or features).values
    kept = min(dimensions, values.shape[1])
    points = principal_components(values, kept).coordinates
    points = points[laid_out(job, features, metric).firsts] / (np.abs(points).max() or 1)
    points -= points.mean(axis=0)
    return np.pad(points / (points[:, 0].std() or 1), ((0, 0), (0, dimensions - kept)))

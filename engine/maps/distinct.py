"""What t-SNE and UMAP start from: the distinct rows, their neighbours and their PCA.

Copies of a row would use up each other's neighbours and drift off as false islands. So a row is
laid out once, and its copies share the point.
"""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Array, Indices, Matrix
from clusterdeck.engine.inputs import Features
from clusterdeck.engine.jobs import Job, stage
from clusterdeck.engine.maps.pca import principal_components
from clusterdeck.engine.neighbors.nearest import Neighbors, nearest_rows

# Rows times neighbours. Beyond this, a map needs several gigabytes.
MOST_LINKS = 10**8


@dataclass(frozen=True, slots=True, eq=False)
class Distinct:
    # An input row for each distinct row, and the distinct row of each input row.
    rows: Indices
    inverse: Indices

    def __len__(self) -> int:
        return len(self.rows)

    def for_all_rows(self, points: Array) -> Matrix:
        return points.take(self.inverse, axis=0).astype(np.float64)

    @property
    def notices(self) -> tuple[str, ...]:
        if len(self) == len(self.inverse):
            return ()
        return (f"Equal rows share a point: {len(self):,} for {len(self.inverse):,} rows.",)


@stage
def distinct_rows(job: Job, features: Features) -> Distinct:
    # Adding zero turns -0.0 into 0.0, so that equal rows have equal bytes.
    values = features.values + 0.0
    records = values.view(f"V{values.shape[1] * values.itemsize}").ravel()
    _, rows, inverse = np.unique(records, return_index=True, return_inverse=True)
    return Distinct(rows, inverse)


@stage
def distinct_neighbors(job: Job, features: Features, count: int) -> Neighbors:
    return nearest_rows(job, features.values[distinct_rows(job, features).rows], count)


@stage
def pca_start(job: Job, features: Features, dimensions: int) -> Matrix:
    """The distinct rows on the PCA map, with a spread of 1 along the first axis."""
    kept = min(dimensions, features.values.shape[1])
    points = principal_components(features.values, kept).coordinates
    points = points[distinct_rows(job, features).rows] / (np.abs(points).max() or 1)
    points -= points.mean(axis=0)
    return np.pad(points / (points[:, 0].std() or 1), ((0, 0), (0, dimensions - kept)))

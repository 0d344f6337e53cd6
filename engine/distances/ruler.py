"""Measuring between any rows, in any of the distances."""

from dataclasses import dataclass

from clusterdeck.engine.arrays import Array, Indices, Matrix
from clusterdeck.engine.inputs import Features
from clusterdeck.engine.jobs import Job, stage

_SCIPY_NAMES = {"manhattan": "cityblock", "maximum": "chebyshev"}


@dataclass(frozen=True, slots=True, eq=False)
class Ruler:
    key: str
    metric: str
    features: Features
    # Coordinates whose Euclidean distances rise and fall with this one, so that spatial indexes
    # apply: for Euclidean, squared Euclidean, cosine and correlation distances.
    euclidean: Features | None
    notices: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.features)

    def between(self, rows: Indices, others: Indices) -> Matrix:
        """A line for each of `rows`: finite, and exactly 0 between equal rows."""
        from scipy.spatial.distance import cdist

        values, name = self.features.values, _SCIPY_NAMES.get(self.metric, self.metric)
        distances: Matrix = cdist(values[rows], values[others], name)
        return distances

    def from_euclidean(self, lengths: Array) -> Array:
        """Distances in `euclidean`, as this metric measures them."""
        return lengths**2 if self.metric == "sqeuclidean" else lengths

    def to_euclidean(self, distance: float) -> float:
        return float(distance**0.5) if self.metric == "sqeuclidean" else distance


@stage
def ruler(job: Job, features: Features, metric: str) -> Ruler:
    same = features if metric in ("euclidean", "sqeuclidean") else None
    return Ruler(f"{features.key}:{metric}", metric, features, same)

"""All that it takes to give new rows the clusters of a result, and to say which fit none."""

from typing import Self

import numpy as np
import pandas as pd
from pydantic import model_validator

from clusterdeck.engine.analysis import limits
from clusterdeck.engine.analysis.checksums import row_checksums
from clusterdeck.engine.analysis.fitting import model_of, stored_rows
from clusterdeck.engine.analysis.models import Model, StoredRows
from clusterdeck.engine.analysis.parts import Checksums, Grid, Numbers, Part, Wholes, require
from clusterdeck.engine.arrays import Codes, Mask, Matrix, Vector
from clusterdeck.engine.clusters.centers.lloyd import measure_groups
from clusterdeck.engine.clusters.kmedoids import medoid_rows
from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.distances.ruler import ruler
from clusterdeck.engine.inputs import Features
from clusterdeck.engine.jobs import Job
from clusterdeck.engine.maps.pca import projected
from clusterdeck.engine.outcomes import NOISE
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.results import ClusterResult

OTHER_FEATURES = Problem(
    "The new rows give other features than those that the groups were found in, so the saved "
    "preparation does not suit the saved model. Save the analysis again from its first data."
)

# These distances take no notice of how large a value is.
_SCALE_FREE = ("cosine", "correlation", "jaccard", "levenshtein")
# As a share of a feature's range: what rounding may add to a distance.
_SLACK = 1e-7


class Plane(Part):
    """A linear map whose coordinates were clustered: `(features - origin) @ basis`."""

    origin: Numbers
    basis: Grid
    # How far from the plane a row may lie.
    limit: float = 0.0

    def enter(self, values: Matrix) -> Matrix:
        return projected((self.origin, self.basis), values)

    def heights(self, values: Matrix, coordinates: Matrix) -> Vector:
        return np.asarray(np.linalg.norm(values - self.origin - coordinates @ self.basis.T, axis=1))


class Exceptions(Part):
    """Fitted rows that the model alone would put elsewhere, as it would some that were linked.

    The checksums ascend. One that repeats gives equal rows their clusters in turn.
    """

    checksums: Checksums
    clusters: Wholes

    @classmethod
    def of(cls, values: Matrix, labels: Codes, wrong: Mask) -> "Exceptions":
        if not wrong.any():
            return cls(checksums=np.zeros(0), clusters=np.zeros(0))
        rows = pd.DataFrame({"sum": row_checksums(values), "label": labels})
        rows = rows[rows["sum"].isin(rows["sum"][wrong])]
        mixed = rows.groupby("sum")["label"].transform("nunique") > 1
        rows = rows[mixed | ~rows["sum"].duplicated()].sort_values("sum", kind="stable")
        return cls(checksums=rows["sum"].to_numpy(), clusters=rows["label"].to_numpy())

    def apply(self, values: Matrix, labels: Codes) -> None:
        if not len(self.checksums):
            return
        sums = pd.Series(row_checksums(values))
        sums = sums[sums.isin(self.checksums)]
        first, end = (self.checksums.searchsorted(sums, side) for side in ("left", "right"))
        turn = sums.groupby(sums).cumcount().to_numpy()
        labels[sums.index] = self.clusters[np.minimum(first + turn, end - 1)]


class Assigner(Part):
    plane: Plane | None
    model: Model
    exceptions: Exceptions
    # A point for each cluster. Where the model holds the medoids, they are the centres.
    centers: Grid | None
    # How far from its entry a row may lie: for each cluster, and last for noise.
    limits: Numbers
    # The lowest and highest value in each feature at which a row still fits.
    box: Grid
    # The largest share of its columns that a row may leave empty or fill with unseen levels.
    most_unknown: float

    @model_validator(mode="after")
    def _check(self) -> Self:
        width, plane, exceptions = self.box.shape[1], self.plane, self.exceptions
        require(len(self.box) == 2 and width and len(self.model.clusters), "the sizes")
        if plane:
            require(len(plane.origin) == len(plane.basis) == width, "the map and the features")
            require(width := plane.basis.shape[1], "the map's axes")
        self.model.check(width)
        require(len(exceptions.checksums) == len(exceptions.clusters), "the exceptions")
        require((exceptions.checksums[1:] >= exceptions.checksums[:-1]).all(), "the checksums")
        numbers = np.append(self.model.clusters, exceptions.clusters)
        require(numbers.min() >= NOISE and numbers.max() < self.count, "the clusters' numbers")
        if self.centers is None:
            medoids = sorted(self.model.clusters) if isinstance(self.model, StoredRows) else None
            require(medoids == list(range(self.count)), "the medoids and the clusters")
        else:
            require(self.centers.shape == (self.count, width), "the centres and the clusters")
        return self

    @property
    def count(self) -> int:
        return len(self.limits) - 1

    @classmethod
    def of(cls, result: ClusterResult) -> "Assigner":
        job, labels, features = result.job, result.outcome.labels, result.original or result.input
        projection = result.on.outcome.projection if result.on else None
        plane = _plane(result, *projection) if projection else None
        space = result.input if plane else features
        model: Model
        if result.on and not plane:
            # Such a map would put even a strange row among the others, so it is left out.
            metric = getattr(result.on.settings, "metric", None) or "euclidean"
            model = stored_rows(features, labels, metric)
        else:
            model = model_of(result)
        found, distances = model.locate(job, space)
        by_medoids = result.method == "kmedoids" and space is result.input
        if isinstance(model, StoredRows) and not by_medoids:
            bounds = _neighbor_limits(job, model, space, labels, result.count)
        else:
            distances = np.where(found < 0, np.nan, model.as_if_new(found, distances))
            bounds = limits.limits_of(distances, labels, result.count)
        wrong = _clusters(model, found) != labels
        return cls(
            plane=plane,
            model=model,
            exceptions=Exceptions.of(features.values, labels, wrong),
            centers=None if by_medoids else _centers(result, space),
            limits=bounds + _SLACK * np.ptp(space.values, axis=0).max(),
            box=_box(features.values, getattr(model, "metric", None) in _SCALE_FREE),
            most_unknown=limits.unknown_limit(result.data),
        )

    def label(self, job: Job, data: Dataset, features: Features) -> tuple[Codes, Mask]:
        """Each row's cluster, and whether it fits none. Noise fits none."""
        values, space = features.values, self._space(features)
        found, distances = self.model.locate(job, space)
        labels = _clusters(self.model, found)
        strays = (distances > self.limits[labels]) | (
            (values < self.box[0]) | (values > self.box[1])
        ).any(axis=1)
        strays |= limits.unknown_shares(data) > self.most_unknown
        if self.plane:
            strays |= self.plane.heights(values, space.values) > self.plane.limit
        self.exceptions.apply(values, labels)
        return labels, strays | (labels == NOISE)

    def center_distances(self, features: Features) -> Matrix:
        """A column for each cluster."""
        space = self._space(features)
        if self.centers is not None:
            return _euclidean(space.values, self.centers)
        assert isinstance(self.model, StoredRows)
        return self.model.distances_from(space)[:, np.argsort(self.model.clusters)]

    def _space(self, features: Features) -> Features:
        if features.values.shape[1] != self.box.shape[1] or (
            getattr(self.model, "texts", None) and features.texts is None
        ):
            raise OTHER_FEATURES.error()
        return Features.of("", self.plane.enter(features.values)) if self.plane else features


def center_distances(result: ClusterResult) -> Matrix:
    """From each row to each cluster's centre, in what was clustered.

    A medoid is measured in its method's distance. A method without centres has its clusters' means.
    """
    if result.method != "kmedoids":
        return _euclidean(result.input.values, _centers(result, result.input))
    measure = ruler(result.job, result.input, result.metric)
    return measure.between(np.arange(len(measure)), medoid_rows(result.outcome))


def _euclidean(values: Matrix, centers: Matrix) -> Matrix:
    from scipy.spatial.distance import cdist  # Deferred to keep start-up fast.

    return np.asarray(cdist(values, centers))


def _centers(result: ClusterResult, space: Features) -> Matrix:
    if space is result.input and result.outcome.centers is not None:
        return result.outcome.centers
    means = np.zeros((result.count + 1, space.values.shape[1]))
    measure_groups(space.values, result.outcome.labels % np.int32(result.count + 1), means)
    return means[:-1]


def _clusters(model: Model, found: Codes) -> Codes:
    return np.append(model.clusters, np.int32(NOISE)).take(found)


def _plane(result: ClusterResult, origin: Vector, basis: Matrix) -> Plane:
    assert result.original
    values = result.original.values
    heights = Plane(origin=origin, basis=basis).heights(values, result.input.values)
    limit = limits.limits_of(heights, np.zeros(len(values), np.int32), 1)[0]
    return Plane(origin=origin, basis=basis, limit=limit + _SLACK * np.ptp(values, axis=0).max())


def _neighbor_limits(
    job: Job, model: StoredRows, space: Features, labels: Codes, count: int
) -> Vector:
    if model.reach is not None:
        return np.full(count + 1, model.reach)
    rows, gaps = limits.neighbor_gaps(job, ruler(job, space, model.metric), labels)
    return limits.limits_of(gaps, labels[rows], count)


def _box(values: Matrix, endless: bool) -> Matrix:
    """The features' ranges, widened by their own length on both sides."""
    low, high = values.min(axis=0), values.max(axis=0)
    margin = np.where(endless | (low == high), 1e300, high - low)
    return np.array([low - margin, high + margin])

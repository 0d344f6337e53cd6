"""All that it takes to give new rows the clusters of a result, and to say which fit none."""

from typing import Self

import numpy as np
import pandas as pd
from pydantic import model_validator

from clusterdeck.engine.analysis import limits
from clusterdeck.engine.analysis.checksums import row_checksums
from clusterdeck.engine.analysis.extent import Extent, cluster_means
from clusterdeck.engine.analysis.fitting import model_of, stored_rows
from clusterdeck.engine.analysis.models import Model, StoredRows
from clusterdeck.engine.analysis.parts import Checksums, Grid, Numbers, Part, Wholes, require
from clusterdeck.engine.arrays import Codes, Indices, Mask, Matrix, Vector
from clusterdeck.engine.clusters.kmedoids import medoid_rows
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.contract.outcomes import NOISE
from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.distances.ruler import ruler
from clusterdeck.engine.features.principal import projected
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.results import ClusterResult
from clusterdeck.engine.running.jobs import Job

OTHER_FEATURES = Problem(
    "The new rows give other features than those that the groups were found in, so the saved "
    "preparation does not suit the saved model. Save the analysis again from its first data."
)

# These distances take no notice of how large a value is.
_SCALE_FREE = ("cosine", "correlation", "jaccard", "levenshtein")


class Plane(Part):
    """A linear map whose coordinates were clustered: `(features - origin) @ basis`."""

    origin: Numbers
    basis: Grid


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
    # How many features the recipe gives.
    width: int
    plane: Plane | None
    model: Model
    exceptions: Exceptions
    # A point for each cluster. Where the model holds the medoids, they are the centres.
    centers: Grid | None
    # How far from its entry a row may lie: for each cluster, and last for noise.
    limits: Numbers
    extent: Extent | None
    # The largest share of its columns that a row may leave empty or fill with unseen levels.
    most_unknown: float

    @model_validator(mode="after")
    def _check(self) -> Self:
        width, plane, exceptions = self.width, self.plane, self.exceptions
        require(width > 0 and len(self.model.clusters) and len(self.limits), "the sizes")
        if self.extent:
            self.extent.check(width, self.count)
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
        plane = Plane(origin=projection[0], basis=projection[1]) if projection else None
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
        # These say by themselves which rows belong, however large their values are.
        has_own_say = isinstance(model, StoredRows) and (model.reach or model.metric in _SCALE_FREE)
        return cls(
            width=features.values.shape[1],
            plane=plane,
            model=model,
            exceptions=Exceptions.of(features.values, labels, wrong),
            centers=None if by_medoids else _centers(result, space),
            limits=bounds + limits.SLACK * np.ptp(space.values, axis=0).max(),
            extent=None if has_own_say and not plane else Extent.of(features, labels, result.count),
            most_unknown=limits.unknown_limit(result.data),
        )

    def label(self, job: Job, data: Dataset, features: Features) -> tuple[Codes, Mask]:
        """Each row's cluster, and whether it fits none. Noise fits none."""
        values, space = features.values, self._space(features)
        found, distances = self.model.locate(job, space)
        labels = _clusters(self.model, found)
        strays = distances > self.limits[labels]
        strays |= limits.unknown_shares(data) > self.most_unknown
        self.exceptions.apply(values, labels)
        if self.extent:
            strays |= self.extent.excludes(values, labels)
        return labels, strays | (labels == NOISE)

    def center_distances(self, features: Features) -> Matrix:
        """A column for each cluster."""
        space = self._space(features)
        if self.centers is not None:
            return _euclidean(space.values, self.centers)
        assert isinstance(self.model, StoredRows)
        return self.model.distances_from(space)[:, np.argsort(self.model.clusters)]

    def _space(self, features: Features) -> Features:
        if features.values.shape[1] != self.width or (
            getattr(self.model, "texts", None) and features.texts is None
        ):
            raise OTHER_FEATURES.error()
        if self.plane is None:
            return features
        return Features.of("", projected((self.plane.origin, self.plane.basis), features.values))


def center_distances(result: ClusterResult) -> Matrix:
    """From each row to each cluster's centre, in what was clustered.

    A medoid is measured in its method's distance. A method without centres has its clusters' means.
    """
    if result.method != "kmedoids":
        return _euclidean(result.input.values, _centers(result, result.input))
    measure = ruler(result.job, result.input, result.metric)
    return measure.between(np.arange(len(measure)), medoid_rows(result.outcome))


def own_center_distances(result: ClusterResult) -> Vector:
    """From each row to the centre of its cluster, however many there are. Noise has NaN."""
    labels, lengths = result.outcome.labels, np.full(len(result.input), np.nan)
    rows = np.flatnonzero(labels != NOISE)
    if result.method == "kmedoids":
        lengths[rows] = center_distances(result)[rows, labels[rows]]
    elif len(rows):
        gaps = result.input.values[rows] - _centers(result, result.input)[labels[rows]]
        lengths[rows] = np.linalg.norm(gaps, axis=1)
    return lengths


def _euclidean(values: Matrix, centers: Matrix) -> Matrix:
    from scipy.spatial.distance import cdist  # Deferred to keep start-up fast.

    return np.asarray(cdist(values, centers))


def _centers(result: ClusterResult, space: Features) -> Matrix:
    if space is result.input and result.outcome.centers is not None:
        return result.outcome.centers
    return cluster_means(space.values, result.outcome.labels, result.count)


def _clusters(model: Model, found: Indices) -> Codes:
    return np.append(model.clusters, np.int32(NOISE)).take(found)


def _neighbor_limits(
    job: Job, model: StoredRows, space: Features, labels: Codes, count: int
) -> Vector:
    if model.reach is not None:
        return np.full(count + 1, model.reach)
    rows, gaps = limits.neighbor_gaps(job, ruler(job, space, model.metric), labels)
    return limits.limits_of(gaps, labels[rows], count)

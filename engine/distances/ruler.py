"""Measuring between any rows, in any of the distances."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Array, Indices, Matrix
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.contract.params import NOT_OFFERED, significant
from clusterdeck.engine.distances import forms, gauges
from clusterdeck.engine.distances.gauges import Coordinates, Gauge, Lines
from clusterdeck.engine.distances.metrics import objection
from clusterdeck.engine.features.journeys import lettered
from clusterdeck.engine.neighbors.distinct import Distinct, distinct_rows
from clusterdeck.engine.neighbors.ranges import column_ranges
from clusterdeck.engine.running.jobs import Job, stage

# Rows squared times `Gauge.cost`: some seconds.
_AFFORDABLE = 4e10
# The distance is this multiple of the squared distance in `Ruler.euclidean`.
_OF_SQUARE = {"sqeuclidean": 1.0, "cosine": 0.5, "correlation": 0.5}
# The distances that take the features as they are.
_PLAIN = {
    "euclidean": gauges.ROOT_OF_SQUARES,
    "sqeuclidean": gauges.SQUARES,
    "manhattan": gauges.CAPPED_SUM,
    "maximum": gauges.LARGEST,
}
_BY_EVENTS = (
    "Journeys are as far apart as the events that must be added, dropped or replaced to make them "
    "equal. The columns play no part."
)


@dataclass(frozen=True, slots=True, eq=False)
class Ruler:
    key: str
    metric: str
    gauge: Gauge
    # Coordinates whose Euclidean distances rise and fall with this one, so that spatial indexes
    # apply: for Euclidean, squared Euclidean, cosine and correlation distances.
    euclidean: Features | None
    notices: tuple[str, ...]
    _count: int

    def __len__(self) -> int:
        return self._count

    @property
    def exact_rows(self) -> int:
        """The most rows whose pairs can all be measured in some seconds."""
        return max(50, int(significant(math.sqrt(_AFFORDABLE / self.gauge.cost), 2)))

    @property
    def is_squared(self) -> bool:
        return self.metric in _OF_SQUARE

    def between(self, rows: Indices, others: Indices) -> Matrix:
        """A line for each of `rows`: finite, and exactly 0 between equal rows."""
        return self.gauge.against(others)(rows)

    def against(self, others: Indices) -> Lines:
        """`between` for many calls with the same `others`, which are packed only once."""
        return self.gauge.against(others)

    def from_euclidean(self, lengths: Array) -> Array:
        """Distances in `euclidean`, as this metric measures them."""
        return _OF_SQUARE[self.metric] * lengths**2 if self.is_squared else lengths

    def to_euclidean(self, distance: float) -> float:
        if self.is_squared:
            return math.sqrt(distance / _OF_SQUARE[self.metric])
        return distance


def ruler(job: Job, features: Features, metric: str) -> Ruler:
    if reason := objection(job, features, metric):
        raise NOT_OFFERED.error(name="metric", value=metric, reason=reason)
    # A plain ruler holds only the features, for which the cache must not be charged again.
    make = _plain_ruler if metric in _PLAIN else _made_ruler
    return make(job, features, metric)


def _plain_ruler(job: Job, features: Features, metric: str) -> Ruler:
    extreme = metric == "euclidean" and not 1e-100 < _widest_range(job, features) < 1e100
    gauge = _rescaled(job, features) if extreme else Coordinates(features.values, _PLAIN[metric])
    same = features if metric in ("euclidean", "sqeuclidean") else None
    return Ruler(f"{features.key}:{metric}", metric, gauge, same, (), len(features))


@stage
def _widest_range(job: Job, features: Features) -> float:
    low, high = column_ranges(features.values)
    return float((high - low).max())


@stage
def _rescaled(job: Job, features: Features) -> Coordinates:
    """Scaling by a power of two rounds nothing, and keeps the squares of tiny gaps above 0."""
    values, unit = features.values, math.ldexp(1.0, math.frexp(_widest_range(job, features))[1])
    return Coordinates((values - values[0]) / unit, gauges.ROOT_OF_SQUARES, unit)


@stage
def _made_ruler(job: Job, features: Features, metric: str) -> Ruler:
    key = f"{features.key}:{metric}"
    if metric in ("cosine", "correlation"):
        points, flat = forms.directions(features, centred=metric == "correlation")
        gauge = Coordinates(points, gauges.SQUARES, _OF_SQUARE[metric])
        notices = _direction_notices(features, metric, flat)
        return Ruler(key, metric, gauge, Features.of(key, points), notices, len(features))
    notices = (_BY_EVENTS,) * (metric == "levenshtein" and features.by_events)
    return Ruler(key, metric, _gauge(features, metric), None, notices, len(features))


def distinct_under(job: Job, ruler: Ruler) -> Distinct:
    """The rows that this distance can tell apart."""
    return distinct_rows(job, ruler.euclidean) if ruler.euclidean else _distinct(job, ruler)


@stage
def _distinct(job: Job, ruler: Ruler) -> Distinct:
    return distinct_rows(job, Features.of(ruler.key, ruler.gauge.identity))


def text_gauge(texts: "pd.Series[str]", by_events: bool) -> Gauge:
    codes, distinct = pd.factorize(texts.fillna(""))
    spelled = lettered(distinct) if by_events else distinct.to_numpy(dtype=object)
    length = sum(map(len, spelled)) / len(spelled)
    cost = 100 + 20 * length * math.ceil(length / 64)
    return gauges.Texts(spelled, codes.astype(np.int64), cost)


def _gauge(features: Features, metric: str) -> Gauge:
    if metric == "precomputed":
        assert features.distances is not None
        return gauges.Given(np.ascontiguousarray(features.distances, dtype=float))
    if metric == "levenshtein":
        assert features.texts is not None
        return text_gauge(features.texts, features.by_events)
    if metric == "jaccard":
        has = forms.presence(features)
        padded = np.pad(has, ((0, 0), (0, 64 - has.shape[1] % 64)))
        return gauges.Sets(np.ascontiguousarray(np.packbits(padded, axis=1)).view(np.uint64))
    points, caps = forms.gower_shares(features)
    return Coordinates(points, gauges.CAPPED_SUM, caps=caps)


def _direction_notices(features: Features, metric: str, flat: int) -> tuple[str, ...]:
    notices = []
    if features.offset.any():
        notices.append(
            f"{metric.capitalize()} distance compares the scaled features. "
            "To compare the rows as they are in the file, set scale to none."
        )
    if flat:
        rows = "1 row is" if flat == 1 else f"{flat:,} rows are"
        what = "0" if metric == "cosine" else "the same"
        notices.append(
            f"{rows} {what} in every feature, which leaves the {metric} undefined. Such a row "
            "counts as 0 away from another of its kind, and 1 away from all other rows."
        )
    return tuple(notices)

"""A mapping from rows to points, learned from a finished map, by which new rows are placed.

It is a robust kernel regression on a row's nearest mapped rows. They pull as neighbours do in
t-SNE, so a row whose neighbours lie on two islands joins one, and does not fall between them.
"""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from clusterdeck.engine.arrays import Array, Matrix
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.distances.ruler import Ruler, ruler
from clusterdeck.engine.maps.nearby.search import nearest_known
from clusterdeck.engine.maps.nearby.start import laid_out
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.running.cache import content_key
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.running.parallel import blocks

NO_COLUMNS = Problem(
    "This map was made from given distances or links, which say nothing of how far a new row is "
    "from the others. Add the new rows to that file and map it again."
)
NO_TEXTS = Problem(
    "New rows are placed by their features, and the Levenshtein distance needs the texts "
    "themselves. Map with metric set to cosine, or add the new rows to the data and map it again."
)

_NEIGHBORS = 12
_LEARNED_FROM = 500
_POWERS = 2, 4, 8, 16, 32
# In multiples of the usual gap on the map between a row and its nearest.
_REACHES = 1, 4, 16
_ROUNDS = 8
_ROWS_AT_ONCE = 1024


@dataclass(frozen=True, slots=True)
class _Mapping:
    # A neighbour weighs the inverse of its distance to this power, so an equal row takes all.
    power: float
    # Beyond this distance on the map, a neighbour's pull fades.
    reach: float

    def __call__(self, anchors: Array, distances: Matrix) -> Matrix:
        """`anchors[row]` are the points of a row's neighbours, the nearest first."""
        ratios = np.divide(
            distances[:, :1], distances, out=np.ones_like(distances), where=distances > 0
        )
        weights = ratios**self.power

        def strain(points: Matrix) -> Matrix:
            squares: Matrix = np.square(anchors - points[:, None]).sum(axis=2)
            return 1 + squares / self.reach**2

        costs = [(weights * np.log(strain(one))).sum(axis=1) for one in anchors.swapaxes(0, 1)]
        points: Matrix = anchors[np.arange(len(anchors)), np.argmin(costs, axis=0)]
        for _ in range(_ROUNDS):
            pulls = weights / strain(points)
            points = np.einsum("ij,ijk->ik", pulls / pulls.sum(axis=1, keepdims=True), anchors)
        return points


def with_new_rows(features: Features, metric: str, new: Matrix) -> Ruler:
    """Measures between the rows of `features`, followed by the `new` ones."""
    if features.distances is not None or features.edges is not None:
        raise NO_COLUMNS.error()
    if metric == "levenshtein":
        raise NO_TEXTS.error()
    if metric == "gower":
        # It measures in shares of each column's range, which new rows must not widen.
        new = new.clip(features.values.min(axis=0), features.values.max(axis=0))
    values = np.vstack([features.values, new])
    return ruler(Job(), replace(features, key=content_key(values), values=values), metric)


def place_among(
    job: Job, features: Features, metric: str, coordinates: Matrix, new: Matrix
) -> Matrix:
    """Where `new` rows lie on the map that has `features` at `coordinates`."""
    firsts = laid_out(job, features, metric).firsts
    known, points = features.values[firsts], coordinates[firsts]
    # The mapped rows to learn from are searched for as if they were new. Each finds itself first.
    taught = np.random.default_rng(0).permutation(len(known))[:_LEARNED_FROM]
    together = with_new_rows(
        replace(features, values=known), metric, np.vstack([known[taught], new])
    )
    if len(known) == 1:
        return points.repeat(len(new), axis=0)

    mapped, asked = np.split(np.arange(len(together)), [len(known)])
    found, distances = nearest_known(job, together, asked, mapped, min(_NEIGHBORS, len(known)))
    mapping = _learn(points[taught], points[found[: len(taught), 1:]], distances[: len(taught), 1:])

    found, distances = found[len(taught) :], distances[len(taught) :]
    placed = np.empty((len(new), points.shape[1]))
    for start, stop in blocks(len(new), _ROWS_AT_ONCE):
        job.report("Placing the new rows", start / len(new))
        placed[start:stop] = mapping(points[found[start:stop]], distances[start:stop])
    return placed


def _learn(truth: Matrix, anchors: Array, distances: Matrix) -> _Mapping:
    """The mapping that best finds the `truth` of mapped rows from their neighbours alone."""
    gap = float(np.median(np.linalg.norm(truth - anchors[:, 0], axis=1))) or 1.0

    def loss(mapping: _Mapping) -> float:
        misses = np.linalg.norm(mapping(anchors, distances) - truth, axis=1)
        return float(np.log1p(misses / gap).sum())

    tried = (_Mapping(power, reach * gap) for power, reach in product(_POWERS, _REACHES))
    return min(tried, key=loss)

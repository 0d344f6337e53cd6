"""k-means without constraints: search on a sample, then settle the best centres on all rows."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Array, Codes
from clusterdeck.engine.clusters.centers.each_k import for_each_k
from clusterdeck.engine.clusters.centers.knee import LOOK_AHEAD, suggest_k, whole_clouds
from clusterdeck.engine.clusters.centers.lloyd import (
    Cloud,
    Fit,
    add_centers,
    descend,
    measure_groups,
    move_single_rows,
)
from clusterdeck.engine.clusters.centers.search import (
    SPREAD_OUT,
    Effort,
    all_rows,
    leading_fits,
    search,
)
from clusterdeck.engine.clusters.packing.tiles import frame_of
from clusterdeck.engine.clusters.shortfall import shortfall_notice
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.contract.outcomes import Clustering
from clusterdeck.engine.features.line import MOST_CELLS, Line
from clusterdeck.engine.neighbors.distinct import count_distinct, distinct_rows
from clusterdeck.engine.running.jobs import Job, stage

LARGEST_K = 20
_FULLY_SETTLED_ROWS = 10_000
_TOLERANCE = 1e-6
# Steps on all rows that decide between the search's finalists.
_HEAT_STEPS = 5
# On a larger table they first settle roughly on so many of its cells.
_HEAT_CELLS, _ROUGH = 2**21, 1e-5
# Rows times columns times k up to which single rows are moved too. Only there does one row matter.
_SINGLE_MOVES_WORK = 20_000
# With less than this share of the centres' squared lengths left as SSE, float32 is too coarse.
_FLOAT32_FLOOR = 1e-9


@dataclass(frozen=True, slots=True, eq=False)
class Solution:
    clustering: Clustering
    sse: float

    @classmethod
    def of(
        cls, features: Features, labels: Codes, k: int, notices: tuple[str, ...] = ()
    ) -> "Solution":
        centers = np.empty((k, features.values.shape[1]))
        sse = measure_groups(features.values, labels, centers)
        return cls(Clustering.from_groups(labels, centers, notices), sse)


@stage
def suggested_k(job: Job, features: Features, effort: Effort) -> int:
    distinct = count_distinct(job, features, LARGEST_K + LOOK_AHEAD + 1)

    def sample_sse(part: Job, k: int) -> float:
        return 0.0 if k == distinct else search(part, features, k, effort, "float32").sse

    sse = for_each_k(job, "Choosing k", min(distinct, LARGEST_K + LOOK_AHEAD), sample_sse)
    k = min(LARGEST_K, suggest_k(sse, len(features)))
    return whole_clouds(features.values, solution(job, features, k, effort).clustering)


@stage
def solution(job: Job, features: Features, k: int, effort: Effort) -> Solution:
    rows, width = features.values.shape
    distinct = count_distinct(job, features, k + 1)
    notices: tuple[str, ...] = ()
    if distinct <= k:
        labels = distinct_rows(job, features).groups.astype(np.int32)
    elif width > 1 or effort.init != SPREAD_OUT:
        labels = _searched(job, features, k, effort)
    elif rows * k <= MOST_CELLS or len(distinct_rows(job, features)) * k <= MOST_CELLS:
        breaks = _line(job, features, max(k, min(LARGEST_K, MOST_CELLS // rows))).breaks(job, k)
        labels = np.searchsorted(breaks, features.values[:, 0], "right").astype(np.int32)
    else:
        labels = _searched(job, features, k, effort)
        notices = ("With so many values and clusters, the result is searched for and not exact.",)
    if (found := int(np.count_nonzero(np.bincount(labels)))) < k:
        notices += (shortfall_notice(k, found),)
    return Solution.of(features, labels, k, notices)


def tolerance_for(cloud: Cloud) -> float:
    return 0.0 if cloud.rows <= _FULLY_SETTLED_ROWS else _TOLERANCE


def settle(job: Job, cloud: Cloud, starts: list[Array], seed: int, plain: bool = False) -> Fit:
    """Run the most promising start to its end, and give any centre left empty a new place."""
    tolerance, steps = tolerance_for(cloud), _HEAT_STEPS
    if not plain and (some := cloud.thinned(_HEAT_CELLS)) is not cloud:
        # All rows still judge, since these may lack a small group.
        fits = leading_fits([descend(job, some, each, _ROUGH) for each in starts], np.inf)
        starts, steps = [fit.centers for fit in fits], 1
    start = starts[0]
    if len(starts) > 1:
        heats = (descend(job, cloud, each, tolerance, steps, plain) for each in starts)
        start = min(heats, key=lambda heat: heat.sse).centers
    fit = descend(job, cloud, start, tolerance, plain=plain)
    random = np.random.default_rng(seed)
    for _ in range(len(start)):
        empty = np.flatnonzero(fit.masses <= 0)
        if not len(empty) or fit.sse == 0:
            break
        grown = add_centers(job, cloud, fit, random.random((len(empty), 1)))
        fit = descend(job, cloud, np.delete(grown, empty, axis=0), tolerance, plain=plain)
    return fit


@stage
def _line(job: Job, features: Features, largest: int) -> Line:
    return Line.of(job, features.values[:, 0], largest)


def _searched(job: Job, features: Features, k: int, effort: Effort) -> Codes:
    for precision in ("float32", "float64"):
        starts = search(job, features, k, effort, precision).centers
        fit = settle(job, all_rows(job, features, precision), starts, effort.seed)
        if fit.sse > _FLOAT32_FLOOR * (fit.masses @ np.square(fit.centers).sum(axis=1)):
            break
    if effort.init == SPREAD_OUT and features.values.size * k <= _SINGLE_MOVES_WORK:
        return move_single_rows(frame_of(job, features).enter(features.values), fit.labels)
    return fit.labels

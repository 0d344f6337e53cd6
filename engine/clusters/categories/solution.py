"""What k-modes and k-prototypes give: clusters, their cost over k, and the prototypes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from clusterdeck.engine.clusters.categories.levels import (
    Cut,
    count_patterns,
    parted,
    patterns,
    shortfall_notices,
)
from clusterdeck.engine.clusters.categories.search import Search, best_fit, finalists, rows_of
from clusterdeck.engine.clusters.centers.each_k import for_each_k
from clusterdeck.engine.clusters.centers.knee import LOOK_AHEAD, Elbow, suggest_k
from clusterdeck.engine.clusters.centers.lloyd import measure_groups
from clusterdeck.engine.clusters.shortfall import require_rows
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.contract.outcomes import Clustering
from clusterdeck.engine.contract.params import Context, param
from clusterdeck.engine.running.jobs import Job, stage

LARGEST_K = 12
MOST_CLUSTERS = 500
# Mismatches run out once every common pattern has a mode. With this share of the whole cost
# added, the last few make no knee.
_CUSHION = 0.3
_TRIFLE = 0.03
# Modes stick easily, so luck moves the cost as it would move the SSE of so few rows.
_LUCK_ROWS = 100


@dataclass(frozen=True, slots=True, eq=False)
class Solution:
    clustering: Clustering
    cost: float


@stage
def solution(job: Job, features: Features, search: Search, k: int) -> Solution:
    require_rows(features, k)
    if count_patterns(job, features, search.cut, k + 1) <= k:
        labels, cost = patterns(job, features, search.cut).groups.astype(np.int32), 0.0
    else:
        rows = rows_of(job, features, search.cut, search.gamma)
        fit = best_fit(job, features, search, k)
        labels, cost = fit.labels[rows.point_of], fit.cost * rows.unit**2
    centers = np.empty((labels.max() + 1, features.values.shape[1]))
    measure_groups(features.values, labels, centers)
    notices = (
        shortfall_notices(job, features, search.cut, k) + parted(job, features, search.cut).notices
    )
    return Solution(Clustering.from_groups(labels, centers, notices), cost)


def k_param(default: Callable[[Context[Features]], int], cut: Cut) -> Any:
    return param(
        default,
        legal=(1, MOST_CLUSTERS),
        slider=lambda context: (1, count_patterns(context.job, context.data, cut, LARGEST_K)),
        label="k (clusters)",
        help="How many groups to split the rows into.",
    )


@stage
def suggested_k(job: Job, features: Features, search: Search) -> int:
    distinct = count_patterns(job, features, search.cut, LARGEST_K + LOOK_AHEAD + 1)

    def sample_cost(part: Job, k: int) -> float:
        return 0.0 if k == distinct else finalists(part, features, search, k)[0].cost

    costs = for_each_k(job, "Choosing k", min(distinct, LARGEST_K + LOOK_AHEAD), sample_cost)
    if len(costs) < 2 or costs[-2] > _TRIFLE * costs[0]:
        # No pattern is rare, so a cluster for each can be the knee.
        costs = np.pad(costs, (0, LARGEST_K + LOOK_AHEAD - len(costs)))
    costs += _CUSHION * costs[0]
    return min(LARGEST_K, distinct, suggest_k(costs, min(len(features), _LUCK_ROWS)))


def elbow(job: Job, features: Features, search: Search) -> Elbow:
    costs = for_each_k(
        job,
        "Drawing the elbow",
        count_patterns(job, features, search.cut, LARGEST_K),
        lambda part, k: solution(part, features, search, k).cost,
    )
    return Elbow(np.arange(1, len(costs) + 1), costs, suggested_k(job, features, search))

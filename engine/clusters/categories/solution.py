"""What k-modes and k-prototypes give: clusters, their cost over k, and the prototypes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Codes, Indices, Matrix
from clusterdeck.engine.clusters.categories.levels import (
    Cut,
    count_patterns,
    level_names,
    parted,
    patterns,
    shortfall_notices,
)
from clusterdeck.engine.clusters.categories.naming import led_by
from clusterdeck.engine.clusters.categories.search import Search, best_fit, finalists, rows_of
from clusterdeck.engine.clusters.centers.each_k import for_each_k
from clusterdeck.engine.clusters.centers.knee import LOOK_AHEAD, suggest_k
from clusterdeck.engine.clusters.centers.lloyd import measure_groups
from clusterdeck.engine.clusters.kmeans import Elbow
from clusterdeck.engine.clusters.shortfall import require_rows
from clusterdeck.engine.inputs import Features
from clusterdeck.engine.jobs import Job, stage
from clusterdeck.engine.outcomes import Clustering

LARGEST_K = 12
MOST_CLUSTERS = 500
# Mismatches run out once every common pattern has a mode. With this share of the whole cost
# added, the last few make no knee.
_CUSHION = 0.3
# Modes stick easily, so luck moves the cost as it would move the SSE of so few rows.
_LUCK_ROWS = 100


@dataclass(frozen=True, slots=True, eq=False)
class Solution:
    clustering: Clustering
    cost: float


@dataclass(frozen=True, slots=True, eq=False)
class Profile:
    """Each cluster's prototype, with `[cluster, column]` figures of how typical it is."""

    # In the user's own units and level names.
    cells: pd.DataFrame
    # For a level, the share of the cluster's rows that have it, and else NaN.
    shares: Matrix
    # How far it is from all rows: in deviations, or as the rise in its level's share.
    contrasts: Matrix


@stage
def solution(job: Job, features: Features, search: Search, k: int) -> Solution:
    require_rows(features, k)
    if count_patterns(job, features, search.cut, k + 1) <= k:
        labels, cost = patterns(job, features, search.cut).groups.astype(np.int32), 0.0
    else:
        rows, fit = (
            rows_of(job, features, search.cut, search.gamma),
            best_fit(job, features, search, k),
        )
        labels, cost = fit.labels[rows.point_of], fit.cost * rows.unit**2
    centers = np.empty((labels.max() + 1, features.values.shape[1]))
    measure_groups(features.values, labels, centers)
    notices = (
        shortfall_notices(job, features, search.cut, k) + parted(job, features, search.cut).notices
    )
    return Solution(Clustering.from_groups(labels, centers, notices), cost)


@stage
def suggested_k(job: Job, features: Features, search: Search) -> int:
    distinct = count_patterns(job, features, search.cut, LARGEST_K + LOOK_AHEAD + 1)

    def sample_cost(part: Job, k: int) -> float:
        return 0.0 if k == distinct else finalists(part, features, search, k)[0].cost

    costs = for_each_k(job, "Choosing k", min(distinct, LARGEST_K + LOOK_AHEAD), sample_cost)
    costs = np.pad(costs, (0, LARGEST_K + LOOK_AHEAD - len(costs))) + _CUSHION * costs[0]
    return min(LARGEST_K, distinct, suggest_k(costs, min(len(features), _LUCK_ROWS)))


def elbow(job: Job, features: Features, search: Search) -> Elbow:
    costs = for_each_k(
        job,
        "Drawing the elbow",
        count_patterns(job, features, search.cut, LARGEST_K),
        lambda part, k: solution(part, features, search, k).cost,
    )
    return Elbow(np.arange(1, len(costs) + 1), costs, suggested_k(job, features, search))


def profile(job: Job, features: Features, cut: Cut, clustering: Clustering) -> Profile:
    parts, sizes = parted(job, features, cut), clustering.sizes
    assert clustering.centers is not None
    cells = dict(features.units.restore(clustering.centers).items())
    shares, contrasts = {}, {}
    means, spreads = _overall(job, features)
    for source in features.sources:
        if source.type == "number" and spreads[at := source.start] > 0:
            contrasts[source.name] = (clustering.centers[:, at] - means[at]) / spreads[at]
    for each, names, codes in zip(
        parts.variables, level_names(job, features, cut), parts.codes.T, strict=True
    ):
        counts = _level_counts(clustering.labels, codes, len(sizes), len(each))
        modes = counts.argmax(axis=1)
        cells[each.name] = pd.Series([names[mode] for mode in modes])
        shares[each.name] = counts.max(axis=1) / sizes
        contrasts[each.name] = shares[each.name] - counts.sum(axis=0)[modes] / len(features)
    table = pd.DataFrame(cells)
    figures = (
        pd.DataFrame(found, table.index, table.columns, float) for found in (shares, contrasts)
    )
    return Profile(table, *(found.to_numpy() for found in figures))


def prototype_table(job: Job, features: Features, cut: Cut, clustering: Clustering) -> pd.DataFrame:
    leading = {"cluster": np.arange(len(clustering.sizes)), "rows": clustering.sizes}
    return led_by(leading, profile(job, features, cut, clustering).cells)


def _level_counts(labels: Codes, codes: Codes, clusters: int, levels: int) -> Indices:
    return np.bincount(labels * levels + codes, minlength=clusters * levels).reshape(-1, levels)


@stage
def _overall(job: Job, features: Features) -> Matrix:
    return np.array([features.values.mean(axis=0), features.values.std(axis=0)])

"""Self-organising map: fit a grid of units to the rows once, then group its units at any k."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Codes
from clusterdeck.engine.clusters.centers.lloyd import Cloud, assign, measure_groups
from clusterdeck.engine.clusters.centers.search import Effort, best_fits
from clusterdeck.engine.clusters.centers.solution import LARGEST_K, settle, suggested_k
from clusterdeck.engine.clusters.lattice.training import Grid, topographic_error, trained
from clusterdeck.engine.clusters.shortfall import require_rows, shortfall_notice
from clusterdeck.engine.contract.chance import RESTARTS, seed_param
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.contract.method import Method, OwnScore
from clusterdeck.engine.contract.outcomes import Clustering
from clusterdeck.engine.contract.params import Context, param
from clusterdeck.engine.features.own_columns import led_by
from clusterdeck.engine.neighbors.distinct import count_distinct
from clusterdeck.engine.running.jobs import Job, stage

_DEFAULT_SIDES = 4, 20
_SLIDER_SIDES = 2, 30
_LARGEST_SIDE = 60


def _default_k(context: Context[Features]) -> int:
    job, features = context.job, context.data
    filled = np.count_nonzero(trained(job, features, context["grid"]).hits)
    return min(suggested_k(job, features, Effort(RESTARTS, context["seed"])), int(filled))


def _default_side(context: Context[Features]) -> int:
    """The usual rule of five units for each root of the row count."""
    return int(np.clip(round(math.sqrt(5 * math.sqrt(len(context.data)))), *_DEFAULT_SIDES))


@dataclass(frozen=True, slots=True)
class Params:
    k: int = param(
        _default_k,
        legal=(1, None),
        slider=lambda context: (1, count_distinct(context.job, context.data, LARGEST_K)),
        label="k (clusters)",
        help="How many groups to split the units into.",
    )
    grid: int = param(
        _default_side,
        legal=(2, _LARGEST_SIDE),
        slider=_SLIDER_SIDES,
        label="Grid size",
        help="Units along each side of the map.",
    )
    seed: int = seed_param("For k-means on the units.")


def grid_of(job: Job, features: Features, params: Params) -> Grid:
    return trained(job, features, params.grid)


def answer(job: Job, features: Features, params: Params) -> Clustering:
    require_rows(features, params.k)
    k, grid = params.k, grid_of(job, features, params)
    groups = _unit_groups(job, features, params)[grid.units]
    centers = np.empty((groups.max() + 1, features.values.shape[1]))
    measure_groups(features.values, groups, centers)
    found = Clustering.from_groups(groups, centers)
    notices: tuple[str, ...] = ()
    if (count := len(found.sizes)) < k:
        few_units = f"The rows fill only {count:,} units, too few for {k:,} clusters. Raise grid."
        few_rows = count_distinct(job, features, k) == count
        notices = (shortfall_notice(k, count) if few_rows else few_units,)
    return replace(found, notices=notices, row_values={"unit": grid.units})


def unit_clusters(job: Job, features: Features, params: Params) -> Codes:
    """The cluster of each unit. One without rows goes with the nearest centre."""
    order = METHOD.solve(job, features, params).groups
    assert order is not None
    clusters: Codes = np.argsort(order).astype(np.int32)[_unit_groups(job, features, params)]
    return clusters


def planes(job: Job, features: Features, params: Params) -> pd.DataFrame:
    """A row per unit, in the user's own columns."""
    grid = grid_of(job, features, params)
    return features.units.restore(grid.frame.leave(grid.places))


@stage
def _unit_groups(job: Job, features: Features, params: Params) -> Codes:
    """k-means on the means of the units' rows, which lowers the SSE of the rows themselves."""
    grid = grid_of(job, features, params)
    filled = grid.hits > 0
    centers = means = grid.means[filled]
    labels = np.arange(len(means))
    if params.k < len(means):
        cloud = Cloud.of(means, grid.hits[filled], np.float64)
        best = best_fits(job, cloud, params.k, Effort(RESTARTS, params.seed))[0]
        fit = settle(job, cloud, [best.centers], params.seed)
        used, labels = np.unique(fit.labels, return_inverse=True)
        centers = fit.centers[used]
    groups = assign(job, Cloud.of(grid.places, np.ones(len(filled)), np.float64), centers).labels
    groups[filled] = labels
    return groups


def _units_table(job: Job, features: Features, params: Params) -> pd.DataFrame:
    grid, numbers = grid_of(job, features, params), np.arange(params.grid**2)
    facts = {
        "unit": numbers,
        "grid_x": numbers % grid.side,
        "grid_y": numbers // grid.side,
        "cluster": unit_clusters(job, features, params),
        "hits": grid.hits,
        "u_distance": grid.u_matrix().ravel(),
    }
    return led_by(facts, planes(job, features, params))


def _quantization_error(job: Job, features: Features, params: Params) -> float:
    return grid_of(job, features, params).quantization_error


@stage
def _topographic_error(job: Job, features: Features, side: int) -> float:
    return topographic_error(job, features, trained(job, features, side))


METHOD: Method[Features, Params, Clustering] = Method(
    name="som",
    title="Self-organising map",
    summary="Lays the rows out on a grid, with alike rows side by side, and groups its units.",
    takes="features",
    params_type=Params,
    answer=answer,
    prefetch="grid",
    tables={"units": _units_table},
    scores={
        "quantization_error": OwnScore(
            "Quantisation error", "mean distance to the unit; lower is better", _quantization_error
        ),
        "topographic_error": OwnScore(
            "Topographic error",
            "share of rows at a fold; lower is better",
            lambda job, features, params: _topographic_error(job, features, params.grid),
        ),
    },
)

"""DBSCAN: build the spanning tree of mutual reachability once, then cut it at any epsilon."""

from dataclasses import dataclass, replace
from typing import cast

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Array, Vector
from clusterdeck.engine.clusters.density.dbcv import dbcv_score
from clusterdeck.engine.clusters.density.defaults import Suggestion, suggest, suggested_min_samples
from clusterdeck.engine.clusters.density.line_up import line
from clusterdeck.engine.clusters.density.one_radius import at_first_radius, by_first_rows
from clusterdeck.engine.clusters.density.reach import ROUNDING, reach
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.contract.method import Method
from clusterdeck.engine.contract.outcomes import NOISE, Clustering
from clusterdeck.engine.contract.params import Context, Range, param
from clusterdeck.engine.distances.metrics import metric_param
from clusterdeck.engine.distances.ruler import Ruler, ruler
from clusterdeck.engine.running.jobs import Job, stage

ROW_TYPES = pd.CategoricalDtype(["core", "border", "noise"])

_MOST_SLIDER_SAMPLES = 100


def default_min_samples(context: Context[Features]) -> int:
    return suggested_min_samples(context.job, ruler(context.job, context.data, context["metric"]))


def min_samples_range(context: Context[Features]) -> Range:
    return 1, min(len(context.data), _MOST_SLIDER_SAMPLES)


def suggested(context: Context[Features]) -> Suggestion:
    measure = ruler(context.job, context.data, context["metric"])
    return suggest(context.job, measure, min(context["min_samples"], len(measure)))


@dataclass(frozen=True, slots=True)
class Params:
    epsilon: float = param(
        lambda context: suggested(context).epsilon,
        positive=True,
        slider=lambda context: suggested(context).slider,
        log=True,
        length=True,
        label="Epsilon",
        help="Rows within this distance are neighbours.",
    )
    min_samples: int = param(
        default_min_samples,
        legal=(1, None),
        slider=min_samples_range,
        label="Min samples",
        help="Rows within epsilon, itself included, that make a row a cluster's core.",
    )
    metric: str = metric_param()


@stage
def k_distances(job: Job, measure: Ruler, min_samples: int) -> Vector:
    """The epsilons from which the rows are core rows, ascending."""
    return np.sort(reach(job, measure, min_samples).cores)


def answer(job: Job, features: Features, params: Params) -> Clustering:
    rows, measure = len(features), ruler(job, features, params.metric)
    if params.min_samples > rows:
        notice = f"Every row is noise: min_samples is above the {rows:,} rows. Lower it."
        return _typed(np.full(rows, NOISE), np.full(rows, 2, np.int8), (notice,))
    if found := at_first_radius(job, measure, params.epsilon, params.min_samples):
        linked, core = found
        return _typed(linked, (~core).view(np.int8) + (linked < 0).view(np.int8), measure.notices)
    tree, order = reach(job, measure, params.min_samples), line(job, measure, params.min_samples)
    radius = params.epsilon
    if measure.euclidean is not None and measure.metric != "euclidean":
        # These distances have been through a square root and back.
        radius = min(radius, 1e308) * (1 + ROUNDING)
    groups, noise = order.runs(radius).take(order.anchors), tree.reaches > radius
    groups[noise] = NOISE
    types = (tree.cores > radius).view(np.int8) + noise.view(np.int8)
    return _typed(groups, types, (*tree.notices, *measure.notices))


def _typed(groups: Array, types: Array, notices: tuple[str, ...]) -> Clustering:
    row_type = cast("Array", pd.Categorical.from_codes(types, dtype=ROW_TYPES, validate=False))
    found = Clustering.from_groups(by_first_rows(groups), notices=notices)
    return replace(found, row_values={"row_type": row_type})


METHOD: Method[Features, Params, Clustering] = Method(
    name="dbscan",
    title="DBSCAN",
    summary="Dense regions of any shape. Rows in thin regions are noise.",
    takes="features",
    params_type=Params,
    answer=answer,
    indexed=("epsilon",),
    scores={"dbcv": dbcv_score(lambda *asked: METHOD.solve(*asked))},
)

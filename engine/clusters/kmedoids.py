"""k-medoids: the k rows to which all others are closest, under any distance."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Indices
from clusterdeck.engine.clusters.centers.knee import LOOK_AHEAD, Elbow, suggest_k, whole_clouds
from clusterdeck.engine.clusters.medoids.search import best_medoids, search
from clusterdeck.engine.clusters.shortfall import require_rows, shortfall_notice
from clusterdeck.engine.contract.chance import seed_param
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.contract.method import Method, OwnScore
from clusterdeck.engine.contract.outcomes import Clustering
from clusterdeck.engine.contract.params import Context, Range, param
from clusterdeck.engine.distances.links import nearest
from clusterdeck.engine.distances.metrics import metric_param, objection
from clusterdeck.engine.distances.ruler import Ruler, distinct_under, ruler
from clusterdeck.engine.running.jobs import Job, stage

_LARGEST_K = 20
_TICKS_FOR_A_SET = 5


def _ruler(context: Context[Features]) -> Ruler:
    return ruler(context.job, context.data, context["metric"])


def _default_k(context: Context[Features]) -> int:
    return elbow(context.job, _ruler(context), context["seed"]).suggested


def _k_range(context: Context[Features]) -> Range:
    return 1, min(_LARGEST_K, len(distinct_under(context.job, _ruler(context))))


def _suited_metric(context: Context[Features]) -> str | None:
    if context.data.by_events and not objection(context.job, context.data, "levenshtein"):
        return "levenshtein"
    types = {source.type for source in context.data.sources}
    if types == {"number"}:
        all_ticks = not objection(context.job, context.data, "jaccard")
        return "jaccard" if all_ticks and len(context.data.sources) >= _TICKS_FOR_A_SET else None
    return "gower" if "category" in types and "text" not in types else None


@dataclass(frozen=True, slots=True)
class Params:
    k: int = param(
        _default_k,
        legal=(1, 500),
        slider=_k_range,
        label="k (clusters)",
        help="How many rows to pick as the typical members of their groups.",
    )
    metric: str = metric_param(prefer=_suited_metric)
    seed: int = seed_param()


def answer(job: Job, features: Features, params: Params) -> Clustering:
    require_rows(features, params.k)
    measure = ruler(job, features, params.metric)
    distinct, notices = distinct_under(job, measure), list(measure.notices)
    if len(distinct) <= params.k:
        medoids = distinct.firsts
    else:
        medoids, all_tried = best_medoids(job, measure, params.k, params.seed)
        if not all_tried:
            notices.append(
                "Approximate: the medoids were sought in a sample, and then refined with the "
                f"rows around them. Each of the {len(features):,} rows joins its nearest medoid."
            )
    medoids = np.unique(medoids)
    if len(medoids) < params.k:
        notices.append(shortfall_notice(params.k, len(medoids)))
    owners, distances = (part[:, 0] for part in nearest(job, measure, distinct.firsts, medoids, 1))
    # A file can put two different rows 0 apart. Each medoid still leads its own cluster.
    owners[distinct.groups[medoids]] = np.arange(len(medoids))
    found = Clustering.from_groups(
        owners[distinct.groups], features.values[medoids], tuple(notices)
    )
    is_medoid = np.zeros(len(features), np.bool_)
    is_medoid[medoids] = True
    row_values = {"medoid": is_medoid, "distance_to_medoid": distances[distinct.groups]}
    return replace(found, row_values=row_values)


def medoid_rows(found: Clustering) -> Indices:
    """The row that leads each cluster."""
    rows = np.flatnonzero(found.row_values["medoid"])
    return rows[np.argsort(found.labels[rows])]


@stage
def elbow(job: Job, measure: Ruler, seed: int) -> Elbow:
    """The cost at each k of the slider. On long tables it is estimated from the sample."""
    distinct = len(distinct_under(job, measure))
    ks = np.arange(1, min(distinct, _LARGEST_K + LOOK_AHEAD) + 1)
    costs = np.zeros(len(ks))
    for k in ks[: distinct - 1].tolist():
        job.report("Choosing k", k / len(ks))
        costs[k - 1] = search(job, measure, k, seed).cost
    # The knee is judged on squares, which some distances are already.
    shares = costs / (costs[0] or 1)
    k = min(_LARGEST_K, suggest_k(shares if measure.is_squared else shares**2, len(measure)))
    if measure.euclidean is not None and k < distinct:
        medoids = search(job, measure, k, seed).medoids[0]
        owners = nearest(job, measure, np.arange(len(measure)), medoids, 1)[0][:, 0]
        k = whole_clouds(measure.euclidean.values, Clustering.from_groups(owners))
    return Elbow(ks[:_LARGEST_K], costs[:_LARGEST_K], k)


def _cost(job: Job, features: Features, params: Params) -> float:
    return float(METHOD.solve(job, features, params).row_values["distance_to_medoid"].sum())


def _medoid_table(job: Job, features: Features, params: Params) -> pd.DataFrame:
    found = METHOD.solve(job, features, params)
    sums = np.bincount(found.labels, found.row_values["distance_to_medoid"])
    columns = {"size": found.sizes, "mean_distance": sums / found.sizes}
    return pd.DataFrame(
        {"cluster": range(len(sums)), **columns}, index=pd.Index(medoid_rows(found), name="row")
    )


METHOD: Method[Features, Params, Clustering] = Method(
    name="kmedoids",
    title="k-medoids",
    summary="Picks k real rows as typical members, under any distance. Each row joins the nearest.",
    takes="features",
    params_type=Params,
    answer=answer,
    prefetch="k",
    tables={"medoids": _medoid_table},
    scores={"cost": OwnScore("Cost", "lower is better, at one k", _cost)},
)

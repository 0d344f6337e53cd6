"""Hierarchical clustering: build the merge tree once, then cut it anywhere."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from clusterdeck.engine.clusters.centers.knee import whole_clouds
from clusterdeck.engine.clusters.shortfall import require_rows, shortfall_notice
from clusterdeck.engine.clusters.trees.findings import (
    LARGEST_K,
    cophenetic,
    late_outliers,
    suggested_k,
)
from clusterdeck.engine.clusters.trees.linkages import GEOMETRIC, LINKAGES
from clusterdeck.engine.clusters.trees.merge_tree import MergeTree, merge_tree
from clusterdeck.engine.contract.chance import seed_param
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.contract.method import Method, OwnScore, Sampled
from clusterdeck.engine.contract.outcomes import Clustering
from clusterdeck.engine.contract.params import Context, Range, param, significant
from clusterdeck.engine.distances.metrics import metric_param
from clusterdeck.engine.distances.ruler import ruler
from clusterdeck.engine.running.jobs import Job, stage

_HEADROOM = 1.05


def _tree(context: Context[Features]) -> MergeTree:
    measure = ruler(context.job, context.data, context["metric"])
    return merge_tree(context.job, measure, context["linkage"], context["seed"])


def _default_k(context: Context[Features]) -> int:
    k = suggested_k(context.job, _tree(context), context["linkage"])
    if context["linkage"] != "ward":
        return k
    return _unhalved(
        context.job, context.data, Params(k, None, "ward", "euclidean", context["seed"])
    )


@stage
def _unhalved(job: Job, features: Features, params: "Params") -> int:
    return whole_clouds(features.values, METHOD.solve(job, features, params))


def _k_range(context: Context[Features]) -> Range:
    finest = _tree(context).finest
    return min(2, finest), min(LARGEST_K, finest)


def _height_range(context: Context[Features]) -> Range:
    tree = _tree(context)
    return _height_of(tree, min(LARGEST_K, tree.finest)), _height_of(tree, 1)


def _needed_metric(context: Context[Features]) -> str | None:
    return "euclidean" if context.is_given("linkage") and context["linkage"] in GEOMETRIC else None


def _linkage_objection(context: Context[Features], linkage: str) -> str | None:
    if linkage in GEOMETRIC and context["metric"] != "euclidean":
        return (
            f"it works on the means of clusters, which {context['metric']} distance lacks. "
            "Set metric to euclidean, or linkage to average, complete, weighted or single."
        )
    return None


@dataclass(frozen=True, slots=True)
class Params:
    k: int | None = param(
        _default_k,
        legal=(1, None),
        slider=_k_range,
        label="k (clusters)",
        help="How many groups to cut the tree into.",
    )
    height: float | None = param(
        None,
        legal=(0, None),
        slider=_height_range,
        instead_of="k",
        label="Height of the cut",
        help="Groups that join at or below this distance stay together.",
    )
    linkage: str = param(
        lambda context: "ward" if context["metric"] == "euclidean" else "average",
        choices=LINKAGES,
        objection=_linkage_objection,
        label="Linkage",
        help="How far apart two groups count. Ward gives compact groups; single follows chains.",
    )
    metric: str = metric_param(prefer=_needed_metric)
    seed: int = seed_param(
        "For the starts of bisecting k-means, and for the sample of a long table."
    )


def tree_of(job: Job, features: Features, params: Params) -> MergeTree:
    return merge_tree(job, ruler(job, features, params.metric), params.linkage, params.seed)


def answer(job: Job, features: Features, params: Params) -> Clustering:
    require_rows(features, params.k or 1)
    tree = tree_of(job, features, params)
    if params.height is None:
        k = min(params.k or suggested_k(job, tree, params.linkage), tree.finest)
        implied = {"height": _height_of(tree, k)}
    else:
        k = tree.count_at(params.height)
        implied = {"k": k}
    notices = [*tree.notices, *ruler(job, features, params.metric).notices]
    if params.k is not None and k < params.k:
        few = f"The approximate tree allows only {k:,} clusters."
        notices.append(few if tree.notices else shortfall_notice(params.k, k))
    elif params.height is None and 1 < k < tree.finest and tree.level(k) == tree.level(k - 1):
        notices.append(f"No height gives exactly {k:,} clusters: the cut follows merge order.")
    groups = np.repeat(np.arange(k, dtype=np.int32), np.diff(tree.bounds(k)))[tree.places]
    found = Clustering.from_groups(groups, notices=tuple(notices), implied=implied)
    return replace(found, row_values={"late_outlier": late_outliers(job, tree)})


def _height_of(tree: MergeTree, k: int) -> float:
    """A round height midway between the last merge made and the next."""
    low = tree.level(k)
    if k == 1:
        return significant(low * _HEADROOM) or 1.0
    high = tree.level(k - 1)
    rounded = (significant(low / 2 + high / 2, digits) for digits in range(3, 17))
    return next((height for height in rounded if low <= height < high), low)


def _linkage_table(job: Job, features: Features, params: Params) -> pd.DataFrame:
    """As an array of floats, this is a linkage matrix for scipy."""
    tree = tree_of(job, features, params)
    left, right = np.sort(tree.children, axis=1).T
    sizes = tree.sizes[len(features) :]
    return pd.DataFrame({"left": left, "right": right, "height": tree.heights, "size": sizes})


def _cophenetic(job: Job, features: Features, params: Params) -> float | Sampled | None:
    tree = tree_of(job, features, params)
    value, rows = cophenetic(job, tree, ruler(job, features, params.metric))
    return value if value is None or rows == len(features) else Sampled(value, rows)


METHOD: Method[Features, Params, Clustering] = Method(
    name="hierarchical",
    title="Hierarchical",
    summary="Joins the closest groups step by step into a tree, which is cut at a height.",
    takes="features",
    params_type=Params,
    answer=answer,
    indexed=("height",),
    tables={"linkage": _linkage_table},
    scores={"cophenetic": OwnScore("Cophenetic", "higher is better, up to 1", _cophenetic)},
)

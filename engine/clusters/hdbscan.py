"""HDBSCAN: the clusters that last longest as epsilon shrinks, on the index that DBSCAN uses."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Indices, Vector
from clusterdeck.engine.clusters import dbscan
from clusterdeck.engine.clusters.density.condense import Condensed, condensed
from clusterdeck.engine.clusters.density.dbcv import dbcv_score
from clusterdeck.engine.clusters.density.defaults import usual_min_samples
from clusterdeck.engine.clusters.density.reach import reach
from clusterdeck.engine.clusters.density.scan import MOST_LISTED
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.contract.method import Method
from clusterdeck.engine.contract.outcomes import NOISE, Clustering
from clusterdeck.engine.contract.params import Context, param
from clusterdeck.engine.distances.metrics import metric_param
from clusterdeck.engine.distances.ruler import Ruler, ruler
from clusterdeck.engine.running.jobs import Job


def _default_min_samples(context: Context[Features]) -> int:
    """A size that is asked for sets it, as in scikit-learn, as far as that is affordable."""
    job, measure = context.job, ruler(context.job, context.data, context["metric"])
    if context.is_given("min_cluster_size"):
        size: int = context["min_cluster_size"]
        return min(size, _most_followed(job, measure))
    # More than usual helps DBSCAN to cut bridges, but here only adds noise.
    return min(dbscan.default_min_samples(context), usual_min_samples(job, measure))


def _most_followed(job: Job, measure: Ruler) -> int:
    rows = len(measure)
    return min(rows, max(MOST_LISTED // rows, usual_min_samples(job, measure)))


@dataclass(frozen=True, slots=True)
class Params:
    min_cluster_size: int = param(
        lambda context: dbscan.suggested(context).min_cluster_size,
        legal=(2, None),
        slider=lambda context: (2, max(len(context.data) // 2, 3)),
        log=True,
        label="Smallest cluster",
        help="Fewer rows than this are not a cluster.",
    )
    min_samples: int = param(
        _default_min_samples,
        legal=(1, None),
        slider=dbscan.min_samples_range,
        label="Min samples",
        help="Rows over which density is measured. More give smoother clusters and more noise.",
    )
    selection: str = param(
        "eom",
        choices={"eom": "Most stable (excess of mass)", "leaf": "Finest (leaves)"},
        label="Selection",
        help="Which branches of the tree become clusters.",
    )
    metric: str = metric_param()


def _tree(job: Job, features: Features, params: Params) -> Condensed:
    measure = ruler(job, features, params.metric)
    return condensed(job, measure, params.min_samples, params.min_cluster_size)


def answer(job: Job, features: Features, params: Params) -> Clustering:
    measure, tree = ruler(job, features, params.metric), _tree(job, features, params)
    index = reach(job, measure, params.min_samples)
    groups = tree.chosen(params.selection == "leaf")[tree.branches]
    notices = [*index.notices, *measure.notices]
    if len(tree.parents) == 1:
        notices.append(
            "Every row is noise: at no density do the rows part into two groups of "
            f"{params.min_cluster_size:,}. They may be one group; or lower min_cluster_size."
        )
    if params.min_cluster_size > params.min_samples == _most_followed(job, measure):
        notices.append(
            f"On this many rows, min_samples follows min_cluster_size only up to "
            f"{params.min_samples:,}. Set it to go higher."
        )
    # Against a pile of copies, whose density is infinite, every other row would be an outlier.
    closest = index.weights[index.weights.searchsorted(0, "right") :][:1].sum()
    row_values = {
        "probability": _density_share(tree.exits, tree.ends[groups]) * (groups != NOISE),
        "outlier_score": 1 - _density_share(tree.exits, tree.peaks.clip(closest)[tree.branches]),
    }
    return replace(Clustering.from_groups(groups, notices=tuple(notices)), row_values=row_values)


def _density_share(exits: Vector, densest: Vector) -> Vector:
    return np.divide(densest, exits, out=np.ones(len(exits)), where=exits > densest)


def labelled_tree(job: Job, features: Features, params: Params) -> tuple[Condensed, Indices]:
    """The condensed tree, and per branch the cluster that it is or lies in, or else `NOISE`."""
    tree, groups = _tree(job, features, params), METHOD.solve(job, features, params).groups
    assert groups is not None
    labels = np.full(len(tree.parents) + 1, NOISE)
    labels[groups] = np.arange(len(groups))
    return tree, labels[tree.chosen(params.selection == "leaf")]


def _tree_table(job: Job, features: Features, params: Params) -> pd.DataFrame:
    tree, labels = labelled_tree(job, features, params)
    return pd.DataFrame(
        {
            "branch": np.arange(len(labels)),
            "parent": np.append(-1, tree.parents[1:]),
            "rows": tree.sizes,
            "start_distance": tree.starts,
            "end_distance": tree.ends,
            "stability": tree.stabilities,
            "selected": labels != labels[tree.parents],
            "cluster": labels,
        }
    )


METHOD: Method[Features, Params, Clustering] = Method(
    name="hdbscan",
    title="HDBSCAN",
    summary="Dense regions of any shape and of differing density. The rest is noise.",
    takes="features",
    params_type=Params,
    answer=answer,
    indexed=("min_cluster_size",),
    held=("min_samples",),
    tables={"condensed_tree": _tree_table},
    scores={"dbcv": dbcv_score(lambda *asked: METHOD.solve(*asked))},
)

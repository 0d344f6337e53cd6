"""Topological anomaly detection: link close rows, and call the small components outliers."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Indices, Mask, Vector
from clusterdeck.engine.clusters.density.dbcv import dbcv_score
from clusterdeck.engine.clusters.density.line_up import line
from clusterdeck.engine.clusters.density.one_radius import at_first_radius, by_first_rows
from clusterdeck.engine.clusters.density.reach import ROUNDING, exact_points, reach
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.contract.method import Method
from clusterdeck.engine.contract.outcomes import NOISE, Clustering
from clusterdeck.engine.contract.params import Context, Range, param, significant
from clusterdeck.engine.distances.links import nearest
from clusterdeck.engine.distances.metrics import metric_param
from clusterdeck.engine.distances.ruler import Ruler, ruler
from clusterdeck.engine.neighbors.nearest import nearest_among
from clusterdeck.engine.neighbors.spanning_tree import space_of
from clusterdeck.engine.running.jobs import Job, stage

# The default share is the first of these that leaves no more than `_RARE` of the rows out.
_SHARES = (0.05, 0.02, 0.01, 0.005)
_RARE = 0.1
_FEWEST_SAMPLED = 1000


@dataclass(frozen=True, slots=True)
class _Suggestion:
    radius: float
    share: float
    slider: Range


def _suggested(context: Context[Features]) -> _Suggestion:
    return _suggestion(context.job, ruler(context.job, context.data, context["metric"]))


@dataclass(frozen=True, slots=True)
class Params:
    radius: float = param(
        lambda context: _suggested(context).radius,
        positive=True,
        slider=lambda context: _suggested(context).slider,
        log=True,
        length=True,
        label="Radius",
        help="Rows closer than this are linked. A wider one leaves fewer outliers.",
    )
    share: float = param(
        lambda context: _suggested(context).share,
        positive=True,
        legal=(None, 1),
        slider=lambda context: (significant(min(1.5 / len(context.data), 0.005), 2), 0.5),
        log=True,
        label="Share",
        help="Linked groups with less than this share of the rows are outliers.",
    )
    metric: str = metric_param()


def least_rows(share: float, rows: int) -> int:
    """The size from which a component is background."""
    return max(math.ceil(share * rows * (1 - ROUNDING)), 1)


def outlier_counts(job: Job, measure: Ruler, share: float, radii: Vector) -> Indices:
    """How many outliers there are at each of `radii`."""
    links = reach(job, measure, 1).weights.searchsorted(radii * (1 - ROUNDING))
    counts: Indices = _outliers_by_links(job, measure, least_rows(share, len(measure)))[links]
    return counts


@stage
def _outliers_by_links(job: Job, measure: Ruler, least: int) -> Indices:
    background = np.append(0, line(job, measure, 1).rows_in_groups_of(least))
    counts: Indices = (len(measure) - background) * (least > 1)
    return counts


@stage
def _suggestion(job: Job, measure: Ruler) -> _Suggestion:
    """A link is unusual beyond Tukey's fence on the logarithms of the tree's edges."""
    weights, rows = reach(job, measure, 1).weights, len(measure)
    # On a short table, lone rows and pairs must still be too small.
    shares = [max(share, min(significant(2.5 / rows, 2), 0.5)) for share in _SHARES]
    positive = weights[weights > 0]
    if not len(positive):
        return _Suggestion(1.0, shares[0], (0.1, 10.0))
    lower, median, upper = np.quantile(positive, [0.25, 0.5, 0.75], method="lower")
    # Near copies stretch the lower half of the box, which says nothing of far rows.
    box = min(upper / lower, (upper / median) ** 2)
    # Where nearly all rows are copies, being linked to none is already unusual.
    fence = min(upper * box**1.5, positive[-1]) if len(positive) > _RARE * rows else 0.0
    counts = [_outliers_by_links(job, measure, least_rows(share, rows)) for share in shares]
    enough = int(np.argmax(counts[-1] <= _RARE * rows))
    fence = max(fence, weights[enough - 1] if enough else 0.0) * (1 + 4 * ROUNDING)
    links = int(weights.searchsorted(fence, "right"))
    share = next(s for s, left in zip(shares, counts, strict=True) if left[links] <= _RARE * rows)

    following = weights[links] if links < len(weights) else 1.5 * fence
    middle = math.sqrt(fence) * math.sqrt(min(following, 1.5 * fence)) if fence else following / 2
    radius = significant(middle, 2)
    if not fence < radius < following:
        radius = significant(middle * 1.006)
    ends = min(lower, radius / 2), max(positive[-1], radius) * 1.2
    return _Suggestion(radius, share, (significant(ends[0], 2), significant(ends[1], 2)))


def _components(job: Job, measure: Ruler, radius: float) -> tuple[Indices, tuple[str, ...]]:
    """A number that linked rows share, and a notice if the links are approximate."""
    longest = math.nextafter(radius * (1 - ROUNDING), 0)
    if found := at_first_radius(job, measure, longest, 1):
        return found[0], ()
    order = line(job, measure, 1)
    groups = np.cumsum(order.gaps > longest, dtype=np.int64).take(order.places)
    return groups, reach(job, measure, 1).notices


def answer(job: Job, features: Features, params: Params) -> Clustering:
    measure = ruler(job, features, params.metric)
    groups, notices = _components(job, measure, params.radius)
    least = least_rows(params.share, len(features))
    outlying = (np.bincount(groups) < least).take(groups)
    notices += measure.notices
    if outlying.all():
        notices = (
            f"Every row is an outlier: no linked group has {least:,} rows, so the scores are "
            "distances to the nearest other row. Raise radius, or lower share.",
            *notices,
        )
        tree, scores = reach(job, measure, 1), np.full(len(features), np.inf)
        for ends in tree.sources, tree.targets:
            np.minimum.at(scores, ends, tree.weights)
    else:
        scores = np.zeros(len(features))
        scores[outlying], estimated = _to_background(job, measure, outlying)
        notices += estimated
    groups[outlying] = NOISE
    found = Clustering.from_groups(by_first_rows(groups), notices=notices)
    return replace(found, row_values={"outlier_score": scores})


def _to_background(job: Job, measure: Ruler, outlying: Mask) -> tuple[Vector, tuple[str, ...]]:
    """Each outlier's distance to the nearest other row, and a notice if that is an estimate."""
    outliers = np.flatnonzero(outlying)
    if (points := exact_points(job, measure)) is not None:
        space = space_of(job, points)
        return measure.from_euclidean(nearest_among(job, space, outliers, ~outlying)[1]), ()
    background, notices = np.flatnonzero(~outlying), []
    most = max(measure.exact_rows**2 // (16 * len(outliers) or 1), _FEWEST_SAMPLED)
    if len(background) > most:
        background = np.random.default_rng(0).choice(background, most, replace=False)
        notices.append(f"With this many outliers, scores use a sample of {most:,} other rows.")
    return nearest(job, measure, outliers, background, 1)[1][:, 0], tuple(notices)


def ranked_outliers(job: Job, features: Features, params: Params) -> Indices:
    """The rows that are outliers, the farthest first."""
    found = METHOD.solve(job, features, params)
    rows = np.flatnonzero(found.labels == NOISE)
    return rows[np.argsort(-found.row_values["outlier_score"][rows], kind="stable")]


def _outlier_table(job: Job, features: Features, params: Params) -> pd.DataFrame:
    rows = ranked_outliers(job, features, params)
    groups, _ = _components(job, ruler(job, features, params.metric), params.radius)
    ranking = {
        "rank": np.arange(1, len(rows) + 1),
        "row": rows + 1,
        "outlier_score": METHOD.solve(job, features, params).row_values["outlier_score"][rows],
        "group": pd.factorize(groups[rows])[0] + 1,
        "group_rows": np.bincount(groups)[groups[rows]],
    }
    return pd.DataFrame(ranking, index=pd.Index(rows, name="row"))


METHOD: Method[Features, Params, Clustering] = Method(
    name="anomalies",
    title="Anomalies",
    summary="Rows and small groups that lie apart from the rest, scored by how far.",
    takes="features",
    params_type=Params,
    answer=answer,
    indexed=("radius", "share"),
    # The groups are a cut, but the scores take a search.
    prefetch="radius",
    strays="outliers",
    tables={"outliers": _outlier_table},
    scores={"dbcv": dbcv_score(lambda *asked: METHOD.solve(*asked))},
)

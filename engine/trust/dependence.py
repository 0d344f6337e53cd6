"""Which columns a clustering depends on: it is done again without each of them in turn."""

from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Codes, Indices
from clusterdeck.engine.clusters.centers.constraints import write_groups
from clusterdeck.engine.clusters.density.reach import reach
from clusterdeck.engine.distances.ruler import ruler
from clusterdeck.engine.inputs import Features, Source
from clusterdeck.engine.jobs import Job, stage
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.results import ClusterResult
from clusterdeck.engine.trust.refits import (
    Fit,
    aside,
    best_matches,
    counterparts,
    pool_of,
    some_rows,
)
from clusterdeck.engine.trust.rescaling import linked_share, radius_name, rescaled
from clusterdeck.engine.validation.agreement import Agreement

MOST_COLUMNS = 30
_COLUMNS = ["column", "adjusted_rand", "moved", "weakest_cluster", "weakest_jaccard"]
_MEASURED_ROWS = 200
# The radius follows the link at this rank at most: the longest ones are the gaps.
_TYPICAL_LINK = 0.9


def dependence(job: Job, result: ClusterResult) -> pd.DataFrame:
    """A row per column left out, the most missed first. Empty where none can be left out."""
    return _dependence(job, Fit.of(result)).copy()


@stage
def _dependence(job: Job, fit: Fit) -> pd.DataFrame:
    features = fit.features
    is_plain = features.distances is None and features.edges is None
    if not is_plain or len(features.sources) < 2 or fit.metric == "levenshtein":
        return pd.DataFrame(columns=_COLUMNS)
    pool, linked = pool_of(job, fit), linked_share(job, fit)
    own, part = Job(is_cancelled=job.is_cancelled), some_rows(features, pool)
    settings = rescaled(own, fit, linked, part, pool)
    # Compared with the same rows' own clustering, so that sampling is not blamed on a column.
    found = fit.found if part is features else fit.method.solve(own, part, settings)
    base = replace(fit, key=part.key, settings=settings, features=part, found=found)
    sources = _most_telling(part, found.labels)
    work = partial(_labels_without, base, min(linked, _TYPICAL_LINK), own)
    outcomes = zip(sources, aside(job, "Leaving out each column", work, sources), strict=True)
    lines = [
        (source.name, *_change(found.labels, fit.found.labels[pool], labels))
        for source, labels in outcomes
        if labels is not None and len(found.sizes) and len(fit.found.sizes)
    ]
    table = pd.DataFrame(lines, columns=_COLUMNS)
    return table.sort_values("adjusted_rand", kind="stable", ignore_index=True)


def _most_telling(features: Features, labels: Codes) -> list[Source]:
    """On a wide table, the columns in which the clusters' means lie furthest apart."""
    if len(features.sources) <= MOST_COLUMNS:
        return list(features.sources)
    centered = features.values - features.values.mean(axis=0)
    sums = np.zeros((labels.max() + 2, centered.shape[1]))
    np.add.at(sums, labels + 1, centered / (np.abs(centered).max() or 1))
    between = (np.square(sums) / np.bincount(labels + 1).clip(1)[:, None]).sum(axis=0)
    ranked = sorted(features.sources, key=lambda each: -between[each.start : each.stop].sum())
    return ranked[:MOST_COLUMNS]


def _without(features: Features, gone: Source) -> Features:
    width, kept = gone.stop - gone.start, np.ones(len(features.names), np.bool_)
    kept[gone.start : gone.stop] = False
    sources = tuple(
        replace(each, start=each.start - width, stop=each.stop - width)
        if each.start > gone.start
        else each
        for each in features.sources
        if each is not gone
    )
    names = tuple(name for name, keep in zip(features.names, kept, strict=True) if keep)
    values = np.ascontiguousarray(features.values[:, kept])
    return replace(
        Features.of(f"{features.key}:without:{gone.start}", values, names),
        factor=features.factor[kept],
        offset=features.offset[kept],
        sources=sources,
        classes=features.classes,
    )


def _labels_without(fit: Fit, linked: float, shared: Job, job: Job, gone: Source) -> Codes | None:
    """None if the method or its distance cannot do without that column."""
    narrow = _without(fit.features, gone)
    try:
        changes = _shortened(
            Job(shared.cache, is_cancelled=job.is_cancelled), job, fit, narrow, linked
        )
        return fit.method.solve(job, narrow, replace(fit.settings, **changes)).labels
    except InputError:
        return None


def _shortened(wide: Job, job: Job, fit: Fit, narrow: Features, linked: float) -> dict[str, Any]:
    """Distances shrink with a column gone, so settings that are lengths must shrink with them."""
    given = asdict(fit.settings)
    if given.get("centers"):
        assert fit.found.centers is not None
        squares = (np.square(fit.features.values - each).sum(axis=1) for each in fit.found.centers)
        return {"centers": None, "start_rows": write_groups(int(each.argmin()) for each in squares)}
    rulers = (wide, fit.ruler(wide)), (job, ruler(job, narrow, fit.metric))
    if name := radius_name(given):
        count = min(given.get("min_samples", 1), len(narrow))
        before, after = (np.quantile(reach(*each, count).weights, linked) for each in rulers)
    elif name := next((n for n in ("bandwidth", "sigma", "height") if given.get(n)), None):
        rows: Indices = np.arange(0, len(narrow), 1 + len(narrow) // _MEASURED_ROWS)
        before, after = (measure.between(rows, rows).mean() for _, measure in rulers)
    return {name: float(given[name] * after / before)} if name and before and after else {}


def _change(before: Codes, shown: Codes, after: Codes) -> tuple[float, float, int, float]:
    """`shown` numbers the clusters of `before` as the result does."""
    count = int(before.max()) + 1
    matches, jaccard = best_matches(before, after, count)
    agreement = Agreement.of(before + 1, after).adjusted_rand()
    stayed = after == counterparts(matches, jaccard)[before]
    weakest = int(jaccard.argmin())
    number = int(best_matches(before, shown, count)[0][weakest])
    return agreement or 0.0, 1 - float(stayed.mean()), number, float(jaccard[weakest])

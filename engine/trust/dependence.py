"""Which columns a clustering depends on: it is done again without each of them in turn."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from clusterdeck.engine import registry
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
_MEASURED_ROWS, _MAPPED_ROWS = 200, 1000
# The radius follows the link at this rank at most: the longest ones are the gaps.
_TYPICAL_LINK = 0.9


def dependence(job: Job, result: ClusterResult) -> pd.DataFrame:
    """A row per column left out, the most missed first. Empty where none can be left out."""
    fit, on = Fit.of(result), result.on
    drawing = None if on is None else _Map(on.method, on.settings)
    return _dependence(job, fit, result.original or fit.features, drawing).copy()


@dataclass(frozen=True, slots=True)
class _Map:
    """Where a map's coordinates are clustered, that map is drawn again too."""

    method: str
    settings: Any

    def of(self, job: Job, features: Features) -> Features:
        drawn = registry.find(self.method).solve(job, features, self.settings).coordinates
        plain = Features.of(f"{features.key}:map", np.ascontiguousarray(drawn))
        return replace(plain, classes=features.classes)


@stage
def _dependence(job: Job, fit: Fit, whole: Features, drawing: _Map | None) -> pd.DataFrame:
    is_plain = whole.distances is None and whole.edges is None and fit.metric != "levenshtein"
    if not is_plain or len(whole.sources) < 2 or not len(fit.found.sizes):
        return pd.DataFrame(columns=_COLUMNS)
    pool, linked = pool_of(job, fit), linked_share(job, fit)
    if drawing:
        pool = np.sort(np.random.default_rng(0).permutation(pool)[:_MAPPED_ROWS])
    own, part = Job(is_cancelled=job.is_cancelled), some_rows(fit.features, pool)
    base = replace(fit, features=part, settings=rescaled(own, fit, linked, part, pool))
    table, shown = some_rows(whole, pool), fit.found.labels[pool]

    def labels_without(its: Job, gone: Source | None) -> Codes | None:
        """None if the method, its map or its distance cannot do without that column."""
        try:
            narrow = table if gone is None else _without(table, gone)
            narrow = drawing.of(its, narrow) if drawing else narrow
            changes = _shortened(
                Job(own.cache, is_cancelled=job.is_cancelled), its, base, narrow, linked
            )
            return fit.method.solve(its, narrow, replace(base.settings, **changes)).labels
        except InputError:
            return None

    # Compared with the same rows' own clustering, so that sampling is not blamed on a column.
    before = shown if table is whole else labels_without(own, None)
    if before is None or before.max() < 0:
        return pd.DataFrame(columns=_COLUMNS)
    sources = _most_telling(table, before)
    outcomes = aside(job, "Leaving out each column", labels_without, sources)
    lines = [
        (source.name, *_change(before, shown, after))
        for source, after in zip(sources, outcomes, strict=True)
        if after is not None
    ]
    found = pd.DataFrame(lines, columns=_COLUMNS)
    return found.sort_values("moved", ascending=False, kind="stable", ignore_index=True)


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


def _shortened(wide: Job, job: Job, fit: Fit, narrow: Features, linked: float) -> dict[str, Any]:
    """Distances shrink with a column gone, so settings that are lengths must shrink with them."""
    given = asdict(fit.settings)
    if given.get("centers"):
        assert fit.found.centers is not None
        squares = (np.square(fit.features.values - each).sum(axis=1) for each in fit.found.centers)
        return {"centers": None, "start_rows": write_groups(int(each.argmin()) for each in squares)}
    rulers = (wide, fit.ruler(wide)), (job, ruler(job, narrow, fit.metric))
    if name := radius_name(given):
        rank = min(linked, _TYPICAL_LINK)
        count = min(given.get("min_samples", 1), len(narrow))
        before, after = (np.quantile(reach(*each, count).weights, rank) for each in rulers)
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

"""Which columns a clustering depends on: it is done again without each of them in turn."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from clusterdeck.engine import registry
from clusterdeck.engine.arrays import Codes, Indices
from clusterdeck.engine.clusters.centers.constraints import write_groups
from clusterdeck.engine.clusters.density.reach import reach
from clusterdeck.engine.contract.inputs import Features, Source
from clusterdeck.engine.distances.ruler import ruler
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.results import ClusterResult
from clusterdeck.engine.running.batches import aside
from clusterdeck.engine.running.jobs import Job, stage
from clusterdeck.engine.trust.refits import (
    Fit,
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


@dataclass(frozen=True, slots=True, eq=False)
class _Again:
    """How the fit is done again on the `pool` of the `whole` features."""

    fit: Fit
    whole: Features
    pool: Indices
    drawing: _Map | None
    settings: Any
    linked: float
    length: float


@stage
def _dependence(job: Job, fit: Fit, whole: Features, drawing: _Map | None) -> pd.DataFrame:
    is_plain = whole.distances is None and whole.edges is None and fit.metric != "levenshtein"
    if not is_plain or len(whole.sources) < 2 or not len(fit.found.sizes):
        return pd.DataFrame(columns=_COLUMNS)
    pool, linked = pool_of(job, fit), linked_share(job, fit)
    if drawing:
        pool = np.sort(np.random.default_rng(0).permutation(pool)[:_MAPPED_ROWS])
    own, part = Job(is_cancelled=job.is_cancelled), some_rows(fit.features, pool)
    table, shown = some_rows(whole, pool), fit.found.labels[pool]
    settings = rescaled(own, fit, linked, part, pool)
    try:
        settings, length = _portable(own, fit, part, settings, linked)
    except InputError:
        return pd.DataFrame(columns=_COLUMNS)
    again = _Again(fit, whole, pool, drawing, settings, linked, length)
    # Compared with the same rows' own clustering, so that sampling is not blamed on a column.
    before = shown if table is whole else _labels_without(own, None, again)
    if before is None or before.max() < 0:
        return pd.DataFrame(columns=_COLUMNS)
    sources = _most_telling(table, before)
    outcomes = aside(job, "Leaving out each column", _labels_without, sources, again)
    lines = [
        (source.name, *_change(before, shown, after))
        for source, after in zip(sources, outcomes, strict=True)
        if after is not None
    ]
    found = pd.DataFrame(lines, columns=_COLUMNS)
    return found.sort_values("moved", ascending=False, kind="stable", ignore_index=True)


def _labels_without(job: Job, gone: Source | None, again: _Again) -> Codes | None:
    """None if the method, its map or its distance cannot do without that column."""
    fit, settings, given = again.fit, again.settings, asdict(again.settings)
    try:
        narrow = some_rows(again.whole, again.pool)
        narrow = narrow if gone is None else _without(narrow, gone)
        narrow = again.drawing.of(job, narrow) if again.drawing else narrow
        name, length = _length(job, narrow, fit.metric, given, again.linked)
        # Distances shrink with a column gone, so settings that are lengths must shrink with them.
        if length and again.length:
            settings = replace(settings, **{name: given[name] * length / again.length})
        return fit.method.solve(job, narrow, settings).labels
    except InputError:
        return None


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
        if each != gone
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


def _portable(
    job: Job, fit: Fit, part: Features, settings: Any, linked: float
) -> tuple[Any, float]:
    """Settings that hold with any columns, and the `_length` of the rows with all of them."""
    if getattr(settings, "centers", None):
        assert fit.found.centers is not None
        squares = (np.square(part.values - each).sum(axis=1) for each in fit.found.centers)
        rows = write_groups(int(each.argmin()) for each in squares)
        return replace(settings, centers=None, start_rows=rows), 0.0
    return settings, _length(job, part, fit.metric, asdict(settings), linked)[1]


def _length(
    job: Job, features: Features, metric: str, given: dict[str, Any], linked: float
) -> tuple[str, float]:
    """The setting that is a length, if any, and a distance among the rows that it goes with."""
    measure = ruler(job, features, metric)
    if name := radius_name(given):
        tree = reach(job, measure, min(given.get("min_samples", 1), len(features)))
        return name, float(np.quantile(tree.weights, min(linked, _TYPICAL_LINK)))
    if name := next((n for n in ("bandwidth", "sigma", "height") if given.get(n)), None):
        rows: Indices = np.arange(0, len(features), 1 + len(features) // _MEASURED_ROWS)
        return name, float(measure.between(rows, rows).mean())
    return "", 0.0


def _change(before: Codes, shown: Codes, after: Codes) -> tuple[float, float, int, float]:
    """`shown` numbers the clusters of `before` as the result does."""
    count = int(before.max()) + 1
    matches, jaccard = best_matches(before, after, count)
    agreement = Agreement.of(before + 1, after).adjusted_rand()
    stayed = after == counterparts(matches, jaccard)[before]
    weakest = int(jaccard.argmin())
    number = int(best_matches(before, shown, count)[0][weakest])
    return agreement or 0.0, 1 - float(stayed.mean()), number, float(jaccard[weakest])

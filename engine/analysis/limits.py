"""How far from its group a row may lie and still fit, learned from the rows that were fitted."""

import numpy as np

from clusterdeck.engine.arrays import Codes, Indices, Vector
from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.distances import links
from clusterdeck.engine.distances.ruler import Ruler, distinct_under
from clusterdeck.engine.features.categories import CategoryStep
from clusterdeck.engine.features.cells import is_missing, levels_of
from clusterdeck.engine.neighbors.nearest import nearest_rows
from clusterdeck.engine.running.jobs import Job

# As a share of the widest feature's range: what rounding may add to a distance.
SLACK = 1e-7

_USUAL = 0.99
# The limit lies beyond that quantile by this share of its lead over the median. Few rows leave
# the tail unseen, so they get more.
_MARGIN, _MARGIN_ROWS = 0.25, 20
# A group's spread leans on that of all groups as if it had so many of their rows.
_BORROWED_ROWS = 5
_JUDGED_ROWS, _FEWEST_JUDGED = 3000, 20


def limits_of(distances: Vector, labels: Codes, count: int) -> Vector:
    """One for each of `count` clusters, and a last one for noise. A distance may be NaN."""
    known = np.isfinite(distances)
    distances, groups = distances[known], labels[known] % (count + 1)
    if not distances.any():
        return np.zeros(count + 1)
    clustered = distances[groups < count]
    typical = clustered.mean() if clustered.any() else distances.mean()
    sums = np.bincount(groups, distances, count + 1) + _BORROWED_ROWS * typical
    spreads = sums / (np.bincount(groups, minlength=count + 1) + _BORROWED_ROWS)
    middle, high = np.quantile(distances / spreads[groups], [0.5, _USUAL], method="higher")
    margin = (high - middle) * _MARGIN + high * min(_MARGIN_ROWS / len(distances), 1) / 2
    return np.asarray(spreads * (high + margin))


def neighbor_gaps(job: Job, measure: Ruler, labels: Codes) -> tuple[Indices, Vector]:
    """Some rows of every cluster, and how far each is from the nearest row that differs."""
    distinct = distinct_under(job, measure).firsts
    if len(distinct) < 2:
        return distinct, np.zeros(1)
    order = np.random.default_rng(0).permutation(len(distinct))
    order = order[np.argsort(labels[distinct[order]], kind="stable")]
    ranked = labels[distinct[order]]
    share = max(_JUDGED_ROWS // (int(ranked[-1]) + 2), _FEWEST_JUDGED)
    asked = order[np.arange(len(order)) - ranked.searchsorted(ranked) < share]
    asked = asked[:: 1 + len(asked) // (2 * _JUDGED_ROWS)]
    if measure.euclidean is None:
        return distinct[asked], links.nearest(job, measure, distinct[asked], distinct, 2)[1][:, 1]
    near = nearest_rows(job, measure.euclidean.values[distinct], 1, asked)
    return distinct[asked], measure.from_euclidean(near.distances[:, 0].astype(float) * near.unit)


def unknown_shares(data: Dataset) -> Vector:
    """For each row, the share of its feature columns that are empty or hold an unseen level.

    It is 1 for a row with an infinity, which the preparation turns into a usual value.
    """
    assert data.preparer
    counts, fields = np.zeros(len(data)), data.preparer.fields
    for field, step in zip(fields, data.preparer.preparation.steps, strict=True):
        if isinstance(step, CategoryStep):
            counts += is_missing(field) | (step.codes(levels_of(field)) < 0)
        elif field.missing:
            counts += is_missing(field)
        if field.numbers is not None:
            counts[np.isinf(field.numbers)] = np.inf
    return np.minimum(counts / len(fields), 1)


def unknown_limit(data: Dataset) -> float:
    return max(0.5, float(np.quantile(unknown_shares(data), _USUAL, method="higher")))

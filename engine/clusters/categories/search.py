"""The search for the cheapest prototypes: many starts on a sample, and the best on all rows."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from clusterdeck.engine.arrays import Indices
from clusterdeck.engine.clusters.categories.levels import (
    Cut,
    level_starts,
    one_hot,
    parted,
    patterns,
)
from clusterdeck.engine.clusters.categories.prototypes import Fit, Table, descend, prototypes_of
from clusterdeck.engine.clusters.categories.starts import cloud_of, draw_sample, rough_groups
from clusterdeck.engine.clusters.centers.lloyd import Cloud
from clusterdeck.engine.clusters.packing.tiles import frame_of
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.running.jobs import Job, stage

_SAMPLE_ROWS, _ROWS_PER_PROTOTYPE = 4096, 128
_LLOYD_STEPS = (20, 1)
# A table with more columns gets fewer swaps, in proportion.
_SWAPS_PER_RESTART, _SWAPPED_COLUMNS = 4, 32
_FEW_ROWS, _MOVED_ROWS = 100, 2
_FINALISTS = 3
_ROUGH, _SETTLED = 1e-3, 1e-6
_FULLY_SETTLED_ROWS = 10_000
# On a long table a larger sample chooses among the finalists, and one is settled on all rows.
_LONG_ROWS, _JUDGING_ROWS = 200_000, 50_000
_LEAST_SPREAD = 1e-140


class Search(NamedTuple):
    cut: Cut
    gamma: float
    restarts: int
    seed: int


@dataclass(frozen=True, slots=True, eq=False)
class Rows:
    """Numbers are centred and in units of `unit`, the deviation of a typical one."""

    table: Table
    unit: float
    # Each input row's point. Equal rows are one point where there are no numbers.
    point_of: Indices | slice


@stage
def rows_of(job: Job, features: Features, cut: Cut, gamma: float) -> Rows:
    parts = parted(job, features, cut)
    numbers, weights = features.values.take(parts.numbers, axis=1), np.ones(len(features))
    unit, codes = 1.0, parts.codes
    point_of: Indices | slice = slice(None)
    if len(parts.numbers):
        numbers -= frame_of(job, features).origin[parts.numbers]
        unit = _typical_spread(
            features, dict(zip(parts.numbers, numbers.var(axis=0, ddof=1), strict=True))
        )
    else:
        gamma, distinct = 1.0, patterns(job, features, cut)
        numbers, codes, point_of = numbers[distinct.firsts], codes[distinct.firsts], distinct.groups
        weights = np.bincount(point_of).astype(float)
    costs = gamma * np.array([each.weight**2 for each in parts.variables], float)
    starts = len(parts.numbers) + level_starts(parts.variables)
    points = np.ascontiguousarray(np.hstack([numbers / unit, codes]))
    return Rows(Table.of(points, weights, costs, starts), unit, point_of)


def _typical_spread(features: Features, variances: dict[int, float]) -> float:
    """Before the user's weights, so that those count against the categories too."""
    spreads = sorted(
        sum(variances.get(at, 0.0) for at in range(source.start, source.stop)) ** 0.5
        / source.weight
        for source in features.sources
        if any(at in variances for at in range(source.start, source.stop))
    )
    return max(float(spreads[(len(spreads) - 1) // 2]), spreads[-1] * 1e-60, _LEAST_SPREAD)


def best_fit(job: Job, features: Features, search: Search, k: int) -> Fit:
    """There must be more than `k` rows that differ."""
    table = rows_of(job, features, search.cut, search.gamma).table
    tolerance = 0.0 if len(table.points) <= _FULLY_SETTLED_ROWS else _SETTLED
    starts = [fit.prototypes for fit in finalists(job, features, search, k)]

    def cheapest(on: Table) -> Fit:
        return min((descend(job, on, start, tolerance) for start in starts), key=lambda f: f.cost)

    if len(table.points) <= _LONG_ROWS:
        return cheapest(table)
    judges, _ = _sample(job, features, search.cut, search.gamma, _JUDGING_ROWS, search.seed)
    return descend(job, table, cheapest(judges).prototypes, 10 * tolerance)


@stage
def finalists(job: Job, features: Features, search: Search, k: int) -> list[Fit]:
    """The few cheapest fits to the sample, the best first."""
    size = _SAMPLE_ROWS
    while size < k * _ROWS_PER_PROTOTYPE:
        size *= 2
    table, cloud = _sample(job, features, search.cut, search.gamma, size, search.seed)
    random = np.random.default_rng([search.seed, k])
    fits: list[Fit] = []

    def cheapest(*tried: Fit) -> list[Fit]:
        unlike = {fit.cost: fit for fit in tried}
        return [unlike[cost] for cost in sorted(unlike)[:_FINALISTS]]

    # k-means on one-hot levels moves smoothly, where modes would stick at the first tie.
    for restart in range(search.restarts if k > 1 else 1):
        labels = rough_groups(job, cloud, k, random, _LLOYD_STEPS[restart % len(_LLOYD_STEPS)])
        fits = cheapest(*fits, descend(job, table, prototypes_of(table, labels, k), _ROUGH))
    swaps = search.restarts * _SWAPS_PER_RESTART * min(_SWAPPED_COLUMNS / table.tiles.shape[1], 1)
    for _ in range(int(swaps) if k > 1 else 0):
        start, ends = fits[0].prototypes.copy(), np.cumsum(fits[0].errors * table.weights)
        start[random.integers(k)] = table.points[np.searchsorted(ends, random.random() * ends[-1])]
        fits = cheapest(*fits, descend(job, table, start, _ROUGH))
        if len(table.points) <= _FEW_ROWS:
            # Here one row can turn a mode, and so gain by a move that looks like a loss.
            labels = fits[0].labels.copy()
            labels[random.integers(len(labels), size=_MOVED_ROWS)] = random.integers(k)
            fits = cheapest(*fits, descend(job, table, prototypes_of(table, labels, k), _ROUGH))
    return fits


@stage
def _sample(
    job: Job, features: Features, cut: Cut, gamma: float, size: int, seed: int
) -> tuple[Table, Cloud]:
    table = rows_of(job, features, cut, gamma).table
    numbers, variables = table.starts[0], parted(job, features, cut).variables
    squares = np.einsum("ij,ij->i", table.points[:, :numbers], table.points[:, :numbers])
    chosen, weights = draw_sample(squares, table.weights, size, seed)
    points = table.points[chosen]
    heights = np.repeat(np.sqrt(table.costs / 2), np.diff(table.starts))
    places = np.hstack([points[:, :numbers], one_hot(points[:, numbers:], variables) * heights])
    return Table.of(points, weights, table.costs, table.starts), cloud_of(places, weights)

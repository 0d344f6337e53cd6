"""The search for good k-means centres, on a weighted sample so that it can be thorough."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Array, Indices, Matrix, Vector
from clusterdeck.engine.clusters.centers.lloyd import (
    Cloud,
    Fit,
    add_centers,
    assign,
    descend,
    merged,
)
from clusterdeck.engine.clusters.packing.tiles import frame_of
from clusterdeck.engine.contract.chance import RESTARTS
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.neighbors.axes import main_axes
from clusterdeck.engine.running.jobs import Job, stage

SPREAD_OUT, RANDOM, MERGE = "k-means++", "random", "merge"
# The main axes that stand in for a wide table.
SEARCH_COLUMNS = 48

_SAMPLE_ROWS = 4096
_ROWS_PER_CENTER = 128
# Each stratum takes a pass over the rows, of which so many cells are enough.
_STRATA, _STRATA_CELLS = 32, 2**22
_FEW_ROWS = 100
_TOLERANCE = 1e-4
# A fit that this share of the starts reach is not worth improving.
_AGREEING = 0.5
_IMPROVED = 2
_FINALISTS = 6
# Shares of the SSE: fits closer than the first are one fit; those beyond the second cannot win.
_DIFFERENT = 3e-4
SAMPLING_ERROR = 0.03
# Centres added by a breath. Each number is used until it fails.
_BREATHS = (5, 4, 3, 2, 1)
_MOST_BREATHS = 40
# Centres that are each tried in a new place, for changes that a breath would merge away again.
_SWAPS = 10
_LARGEST_BREATHING_K = 500
_MOST_MERGED = 100


@dataclass(frozen=True, slots=True)
class Effort:
    restarts: int
    seed: int
    init: str = SPREAD_OUT


@dataclass(frozen=True, slots=True, eq=False)
class Sample:
    cloud: Cloud
    # Wide tables are searched along their main axes: (origin, axes), and the squares off them.
    projection: tuple[Vector, Matrix] | None = None
    residual: float = 0.0


@dataclass(frozen=True, slots=True, eq=False)
class Candidates:
    """Sets of centres, the best on the sample first, and the SSE that it has there."""

    centers: list[Array]
    sse: float


@stage
def all_rows(job: Job, features: Features, precision: str) -> Cloud:
    return Cloud.entered(frame_of(job, features), features.values, precision)


@stage
def search(job: Job, features: Features, k: int, effort: Effort, precision: str) -> Candidates:
    sample = _sample(job, features, sample_size(len(features), k), effort.seed, precision)
    fits = best_fits(job, sample.cloud, k, effort)
    centers = [fit.centers for fit in fits]
    if sample.projection is not None:
        origin, axes = sample.projection
        centers = [found @ axes + origin for found in centers]
    return Candidates(centers, fits[0].sse + sample.residual)


def sample_size(rows: int, k: int) -> int:
    size = _SAMPLE_ROWS
    while size < min(k * _ROWS_PER_CENTER, rows):
        size *= 2
    return size


@stage
def weighted_rows(
    job: Job, features: Features, size: int, seed: int, precision: str
) -> tuple[Indices, Vector]:
    """The rows that stand for the table, which are all of a short one, and their weights."""
    if len(features) <= 2 * size:
        return np.arange(len(features)), np.ones(len(features))
    return _draw(job, all_rows(job, features, precision), size, np.random.default_rng(seed))


def best_fits(job: Job, cloud: Cloud, k: int, effort: Effort) -> list[Fit]:
    """The best fit to `cloud`, and then the few that come close to it."""
    random = np.random.default_rng([effort.seed, k])
    fits: list[Fit] = []
    reached = []
    for restart in range(effort.restarts if k > 1 else 1):
        # Among few rows, greedy starts would all be alike.
        greedy = restart % 2 == 0 or cloud.rows > _FEW_ROWS
        start = first_centers(job, cloud, k, effort.init, random, greedy)
        fit = descend(job, cloud, start, _TOLERANCE)
        fits = leading_fits([*fits, fit], np.inf)
        reached.append(fit.sse)
    alike = sum(sse <= fits[0].sse * (1 + _DIFFERENT) for sse in reached)
    agreed = cloud.rows > _FEW_ROWS and alike >= _AGREEING * max(len(reached), RESTARTS)
    if effort.init == SPREAD_OUT and 1 < k <= _LARGEST_BREATHING_K and not agreed:
        # The runner-up often lies in another valley, so it is improved too.
        for fit in fits[:_IMPROVED]:
            breaths = _breaths(job, cloud, fit, random)
            fits += [*breaths, *_swaps(job, cloud, _least([fit, *breaths]), random)]
    return leading_fits(fits, SAMPLING_ERROR)


def first_centers(
    job: Job, cloud: Cloud, k: int, init: str, random: np.random.Generator, greedy: bool = True
) -> Array:
    if init == RANDOM:
        weights = cloud.weights.ravel()[: cloud.rows].astype(float)
        rows = random.choice(cloud.rows, k, replace=k > cloud.rows, p=weights / weights.sum())
        tiles, lanes = np.divmod(rows, cloud.tiles.shape[2])
        return cloud.tiles[tiles, :, lanes]
    count = k + min(2 * k, _MOST_MERGED) if init == MERGE else k
    start = add_centers(job, cloud, None, random.random((count, trials_for(k) if greedy else 1)))
    return merged(descend(job, cloud, start, 10 * _TOLERANCE), k) if init == MERGE else start


def trials_for(k: int) -> int:
    """How many candidates greedy k-means++ weighs for each centre."""
    return 2 + int(np.log(k))


def leading_fits(fits: list[Fit], margin: float) -> list[Fit]:
    """The few best fits that differ, and whose SSE is within the share `margin` of the best."""
    best, *others = sorted(fits, key=lambda fit: fit.sse)
    kept = [best]
    for fit in others:
        if kept[-1].sse * (1 + _DIFFERENT) < fit.sse < best.sse * (1 + margin):
            kept.append(fit)
    return kept[:_FINALISTS]


def good_fit(job: Job, cloud: Cloud, k: int, seed: int) -> Fit:
    """One start and its breaths: a third of the work of the least `best_fits`."""
    random = np.random.default_rng([seed, k])
    fit = descend(job, cloud, first_centers(job, cloud, k, SPREAD_OUT, random), _TOLERANCE)
    return _least([fit, *_breaths(job, cloud, fit, random)]) if k > 1 else fit


def _least(fits: list[Fit]) -> Fit:
    return min(fits, key=lambda fit: fit.sse)


def _breaths(job: Job, cloud: Cloud, best: Fit, random: np.random.Generator) -> list[Fit]:
    """Carry centres across the gaps that Lloyd's algorithm cannot cross, and give all fits tried.

    A breath, after Fritzke's breathing k-means, adds centres, settles, merges as many and
    settles again.
    """
    k = len(best.centers)
    depths = [min(k, depth) for depth in _BREATHS]
    fits: list[Fit] = []
    while depths and len(fits) < _MOST_BREATHS:
        more = add_centers(job, cloud, best, random.random((depths[0], trials_for(k))))
        grown = descend(job, cloud, more, 10 * _TOLERANCE)
        fits.append(descend(job, cloud, merged(grown, k), _TOLERANCE))
        if fits[-1].sse < best.sse * (1 - _TOLERANCE):
            best = fits[-1]
        else:
            depths.pop(0)
    return fits


def _swaps(job: Job, cloud: Cloud, best: Fit, random: np.random.Generator) -> list[Fit]:
    """Move one centre after another to a new place, and give all fits tried."""
    k, fits = len(best.centers), list[Fit]()
    for center in random.permutation(k)[:_SWAPS]:
        more = add_centers(job, cloud, best, random.random((1, trials_for(k))))
        fits.append(descend(job, cloud, np.delete(more, center, axis=0), _TOLERANCE))
        best = _least([best, fits[-1]])
    return fits


@stage
def _sample(job: Job, features: Features, size: int, seed: int, precision: str) -> Sample:
    rows, weights = weighted_rows(job, features, size, seed, precision)
    points = frame_of(job, features).enter(features.values[rows])
    if min(points.shape) <= 2 * SEARCH_COLUMNS:
        return Sample(Cloud.of(points, weights, precision))
    center = np.average(points, axis=0, weights=weights)
    points -= center
    weighted = points * np.sqrt(weights)[:, None]
    job.report("Finding the main axes")
    basis = main_axes(weighted, SEARCH_COLUMNS)
    residual = float(np.square(weighted - weighted @ basis @ basis.T).sum())
    return Sample(Cloud.of(points @ basis, weights, precision), (center, basis.T), residual)


def _draw(job: Job, cloud: Cloud, size: int, random: np.random.Generator) -> tuple[Indices, Vector]:
    """Rows and their weights. Small groups and far rows are favoured, so none is missed."""
    start = add_centers(job, cloud.thinned(_STRATA_CELLS), None, random.random((_STRATA, 1)))
    rough = assign(job, cloud, start)
    strata, sizes = rough.labels, rough.masses
    chances = 1 / cloud.rows + 0.5 / (_STRATA * sizes[strata])
    if rough.sse > 0:
        chances += rough.errors.astype(float) / rough.sse
    # Evenly spaced draws, stratum by stratum, vary less than independent ones.
    shuffled = random.permutation(cloud.rows)
    order = shuffled[np.argsort(strata[shuffled].astype(np.uint8), kind="stable")]
    ends = np.cumsum(chances[order])
    marks = (np.arange(size) + 0.5) * ends[-1] / size
    rows, hits = np.unique(order[np.searchsorted(ends, marks)], return_counts=True)
    weights = hits / chances[rows]
    drawn = np.bincount(strata[rows], weights, _STRATA)
    return rows, weights * sizes[strata[rows]] / drawn[strata[rows]]

"""Mean shift: rows climb the density, and those that reach the same peak form a cluster."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Indices, Matrix, Vector
from clusterdeck.engine.clusters.boxes import Boxes, boxed, spatial_order
from clusterdeck.engine.clusters.climb import KERNELS, climb, nearest_peaks
from clusterdeck.engine.clusters.summary import Summary, summary
from clusterdeck.engine.clusters.tiles import frame_of
from clusterdeck.engine.inputs import Features
from clusterdeck.engine.jobs import Job, stage
from clusterdeck.engine.method import Method
from clusterdeck.engine.outcomes import Clustering
from clusterdeck.engine.params import Context, Range, param, significant

_CELLS = 4096
# Up to this many columns, far tiles are skipped so well that finer summaries are affordable.
_FEW_COLUMNS = 3
_MOST_CELLS = 65_536
# A summary is fine enough if its blur is at most this share of the bandwidth.
_BLUR = 0.3

_PILOT_CELLS = 512
_RUNG = 2**-0.25
_MOST_RUNGS = 160
_SHATTERED = 60
_STEADY_RUNGS = 3
_LONG_RUNGS = 5


def _default_bandwidth(context: Context[Features]) -> float:
    return _scan(context.job, context.data, context["kernel"]).default


def _bandwidth_range(context: Context[Features]) -> Range:
    scan = _scan(context.job, context.data, context["kernel"])
    return scan.low, scan.high


@dataclass(frozen=True, slots=True)
class Params:
    bandwidth: float = param(
        _default_bandwidth,
        positive=True,
        slider=_bandwidth_range,
        log=True,
        label="Bandwidth",
        help="How far around it a row looks. A wider one gives fewer, larger groups.",
    )
    kernel: str = param(
        "gaussian",
        choices=tuple(KERNELS),
        label="Kernel",
        help="Gaussian lets near rows count more; flat counts all within the bandwidth alike.",
    )


@dataclass(frozen=True, slots=True, eq=False)
class _Density:
    """A summary's points in spatial order, and the place of each cell in that order."""

    cells: Summary
    points: Matrix
    weights: Vector
    boxes: Boxes
    places: Indices


@dataclass(frozen=True, slots=True)
class _Scan:
    default: float
    low: float
    high: float


def answer(job: Job, features: Features, params: Params) -> Clustering:
    frame, shape = frame_of(job, features), KERNELS[params.kernel]
    # Beyond these bounds the result no longer changes, but squares would overflow.
    bandwidth = min(max(params.bandwidth / frame.unit, 1e-150), 1e10)
    few_columns = features.values.shape[1] <= _FEW_COLUMNS
    size = _CELLS
    cells = summary(job, features, size)

    if cells.blur and few_columns and not shape.gaussian:
        seeds = _grid_seeds(features.values, params.bandwidth)
        if seeds is not None:
            density = _density(job, features, len(features))
            peaks, _ = climb(job, density.boxes, frame.enter(seeds), bandwidth, shape)
            groups = nearest_peaks(job, peaks, density.points)[density.places][density.cells.cells]
            notice = f"Approximate: climbs started from {len(seeds):,} grid points, not every row."
            return Clustering.from_groups(groups, frame.leave(peaks), (notice,))

    while few_columns and cells.blur > _BLUR * bandwidth and size < _MOST_CELLS:
        size *= 4
        cells = summary(job, features, size)
    density = _density(job, features, size)
    peaks, groups = _cluster(job, density, bandwidth, params.kernel)
    notices = cells.notices
    if cells.blur > bandwidth:
        notices = (*notices, "The bandwidth is narrower than those groups. Raise it.")
    return Clustering.from_groups(groups[density.places][cells.cells], frame.leave(peaks), notices)


def _cluster(job: Job, density: _Density, bandwidth: float, kernel: str) -> tuple[Matrix, Indices]:
    """The peaks, and one for each of the density's points."""
    shape = KERNELS[kernel]
    peaks, reached = climb(job, density.boxes, density.points, bandwidth, shape)
    # A flat kernel's climbs stall on ledges, so there the nearest peak is the better guide.
    return peaks, reached if shape.gaussian else nearest_peaks(job, peaks, density.points)


@stage
def _density(job: Job, features: Features, size: int) -> _Density:
    cells = summary(job, features, size)
    order = spatial_order(cells.points)
    points, weights = cells.points[order], cells.weights[order]
    return _Density(cells, points, weights, boxed(points, weights), np.argsort(order))


def _grid_seeds(values: Matrix, spacing: float) -> Matrix | None:
    """The grid points that are nearest to some row, or None if there are too many."""
    with np.errstate(over="ignore", invalid="ignore"):
        steps = np.round(np.ascontiguousarray(values.T) / spacing)
        corner = steps.min(axis=1, keepdims=True)
        steps -= corner
    extent = steps.max(axis=1) + 1
    if not (extent < 2**20).all():
        return None
    shape = tuple(extent.astype(int))
    taken = np.unique(np.ravel_multi_index(tuple(steps.astype(np.int64)), shape))
    if len(taken) > _MOST_CELLS:
        return None
    seeds: Matrix = (np.array(np.unravel_index(taken, shape)) + corner).T * spacing
    return np.ascontiguousarray(seeds)


@stage
def _scan(job: Job, features: Features, kernel: str) -> _Scan:
    """Narrow the bandwidth on a coarse summary, and pick one around which the groups hold still."""
    unit = frame_of(job, features).unit
    density = _density(job, features, _PILOT_CELLS)
    if len(density.points) == 1:
        return _Scan(1.0, 0.1, 10.0)
    ladder, counts = _ladder(job, density, kernel)
    default = ladder[_steadiest(counts)]
    widest = ladder[max(0, int(np.argmax(np.array(counts) != 1)) - 2)]
    low, high = min(ladder[-1], default / 2), max(widest, default * 1.5)
    return _Scan(*(significant(value * unit, 2) for value in (default, low, high)))


def _ladder(job: Job, density: _Density, kernel: str) -> tuple[list[float], list[int]]:
    """Falling bandwidths, and at each the number of sizeable clusters, or 0 if many rows stray."""
    rows = density.weights.sum()
    center = density.weights @ density.points / rows
    radius = np.sqrt(density.weights @ np.square(density.points - center).sum(axis=1) / rows)
    top = float(radius) * (1.5 if KERNELS[kernel].gaussian else 3.0)
    ladder, counts = [], []
    for rung in range(_MOST_RUNGS):
        job.report("Choosing the bandwidth")
        ladder.append(max(top * _RUNG**rung, 1e-150))
        peaks, groups = _cluster(job, density, ladder[-1], kernel)
        sizes = np.bincount(groups, density.weights)
        sizeable = sizes >= max(2, 0.01 * rows)
        count = int(sizeable.sum())
        tidy = sizes[~sizeable].sum() <= 0.05 * rows and len(peaks) <= 2 * count + 4
        counts.append(count if tidy else 0)
        if len(peaks) >= min(_SHATTERED, len(density.points)):
            break
    return ladder, counts


def _steadiest(counts: list[int]) -> int:
    """The middle of the finest long run of one count, or else of the longest."""
    starts = np.flatnonzero(np.diff(counts, prepend=-1))
    lengths = np.diff(starts, append=len(counts))
    values = np.array(counts)[starts]
    grouped = np.flatnonzero(values > 1)
    if not len(grouped):
        return int(max(np.flatnonzero(counts), default=0))
    long = grouped[lengths[grouped] >= _LONG_RUNGS]
    run = long[-1] if len(long) else grouped[np.argmax(lengths[grouped])]
    return int(starts[run] + (lengths[run] - 1) // 2)


METHOD = Method(
    name="meanshift",
    title="Mean shift",
    summary="Finds the peaks of the density, and groups the rows by the peak that they lie under.",
    takes="features",
    params_type=Params,
    answer=answer,
    prefetch="bandwidth",
)

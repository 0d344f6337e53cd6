"""Mean shift: rows climb the density, and those that reach the same peak form a cluster."""

import itertools
from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Array, Indices, Matrix
from clusterdeck.engine.clusters.modes.bandwidth import RUNG, scan, sizeable_clusters
from clusterdeck.engine.clusters.modes.climb import KERNELS, Field, climb, nearest_peaks
from clusterdeck.engine.clusters.packing.boxes import spatial_order
from clusterdeck.engine.clusters.packing.summary import Summary, summary
from clusterdeck.engine.clusters.packing.tiles import frame_of
from clusterdeck.engine.inputs import Features
from clusterdeck.engine.jobs import Job, stage
from clusterdeck.engine.method import Method
from clusterdeck.engine.neighbors.distinct import count_distinct
from clusterdeck.engine.outcomes import Clustering
from clusterdeck.engine.params import Context, Range, param, significant

_CELLS = 4096
# Wider tables get fewer cells, to keep a step within this many multiplications.
_WORK_PER_STEP = _CELLS**2 * 128
# Up to this many columns, far tiles are skipped so well that finer summaries are affordable.
_FEW_COLUMNS = 3
_MOST_CELLS = 65_536
# A summary is fine enough if its blur is at most this share of the bandwidth.
_BLUR = 0.5

_PILOT_CELLS = 512


def _default_bandwidth(context: Context[Features]) -> float:
    return _suggested(context.job, context.data, context["kernel"])


def _bandwidth_range(context: Context[Features]) -> Range:
    narrowest, steadiest, widest = _pilot(context.job, context.data, context["kernel"])
    widest = max(widest, _default_bandwidth(context))
    return significant(min(narrowest, steadiest / 2), 2), significant(widest * RUNG**2, 2)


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
    field: Field
    places: Indices


def answer(job: Job, features: Features, params: Params) -> Clustering:
    frame, shape = frame_of(job, features), KERNELS[params.kernel]
    # Beyond these bounds the result no longer changes, but squares would overflow.
    bandwidth = min(max(params.bandwidth / frame.unit, 1e-150), 1e10)
    columns = features.values.shape[1]
    few_columns = columns <= _FEW_COLUMNS
    size = _CELLS
    while size > _PILOT_CELLS and size**2 * columns > _WORK_PER_STEP:
        size //= 2

    if few_columns and not shape.gaussian and count_distinct(job, features, size + 1) > size:
        seeds = _grid_seeds(features.values, params.bandwidth)
        if seeds is not None:
            density = _density(job, features, len(features))
            peaks, _ = climb(job, density.field, frame.enter(seeds), bandwidth, shape)
            groups = nearest_peaks(job, peaks, density.field.points)[density.places][
                density.cells.cells
            ]
            notice = f"Approximate: climbs started from {len(seeds):,} grid points, not every row."
            return Clustering.from_groups(groups, frame.leave(peaks), (notice,))

    cells = summary(job, features, size)
    while few_columns and cells.blur > _BLUR * bandwidth and size < _MOST_CELLS:
        size *= 2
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
    peaks, reached = climb(job, density.field, density.field.points, bandwidth, shape)
    # A flat kernel's climbs stall on ledges, so there the nearest peak is the better guide.
    return peaks, reached if shape.gaussian else nearest_peaks(job, peaks, density.field.points)


@stage
def _density(job: Job, features: Features, size: int) -> _Density:
    cells = summary(job, features, size)
    order = spatial_order(cells.points)
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    return _Density(cells, Field.of(cells.points.take(order, axis=0), cells.weights[order]), places)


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
def _pilot(job: Job, features: Features, kernel: str) -> tuple[float, ...]:
    """The narrowest, steadiest and widest useful bandwidth, judged on a coarse summary."""
    density = _density(job, features, _PILOT_CELLS)
    points, weights = density.field.points, density.field.weights
    if len(points) == 1:
        return 0.1, 1.0, 10.0
    center = np.average(points, axis=0, weights=weights)
    radius = np.sqrt(np.average(np.square(points - center).sum(axis=1), weights=weights))

    def sizes_at(bandwidth: float) -> Array:
        job.report("Choosing the bandwidth")
        return np.bincount(_cluster(job, density, bandwidth, kernel)[1], weights)

    found = scan(sizes_at, float(radius) * KERNELS[kernel].one_peak, len(points))
    return tuple(bandwidth * frame_of(job, features).unit for bandwidth in found)


@stage
def _suggested(job: Job, features: Features, kernel: str) -> float:
    """A coarse summary is smoother than the rows, so widen its choice until few rows stray."""
    steadiest = _pilot(job, features, kernel)[1]
    for rung in itertools.count():
        bandwidth = significant(steadiest * RUNG**rung, 2)
        sizes = METHOD.solve(job, features, Params(bandwidth, kernel)).sizes
        if len(sizes) == 1 or sizeable_clusters(sizes):
            break
    return bandwidth


METHOD: Method[Features, Params, Clustering] = Method(
    name="meanshift",
    title="Mean shift",
    summary="Finds the peaks of the density, and groups the rows by the peak that they lie under.",
    takes="features",
    params_type=Params,
    answer=answer,
    prefetch="bandwidth",
)

"""Mean shift: rows climb the density, and those that reach the same peak form a cluster."""

import itertools
from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Array, Indices, Matrix, Vector
from clusterdeck.engine.clusters.density.dbcv import dbcv_score
from clusterdeck.engine.clusters.modes.assign import nearest_peaks
from clusterdeck.engine.clusters.modes.bandwidth import RUNG, Ladder, scan, sizeable_clusters
from clusterdeck.engine.clusters.modes.climb import KERNELS, Field, climb
from clusterdeck.engine.clusters.modes.trails import heights_at_points, spread_of_rows, trails
from clusterdeck.engine.clusters.packing.boxes import spatial_order
from clusterdeck.engine.clusters.packing.summary import Summary, summary
from clusterdeck.engine.clusters.packing.tiles import frame_of
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.contract.method import Method
from clusterdeck.engine.contract.outcomes import Clustering
from clusterdeck.engine.contract.params import Context, Range, param, significant
from clusterdeck.engine.neighbors.distinct import count_distinct
from clusterdeck.engine.running.jobs import Job, stage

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
    ladder = _pilot(context.job, context.data, context["kernel"])
    narrowest = min(ladder.narrowest, ladder.steadiest / 2)
    widest = max(ladder.widest, _default_bandwidth(context))
    return significant(narrowest, 2), significant(widest * RUNG**2, 2)


@dataclass(frozen=True, slots=True)
class Params:
    bandwidth: float = param(
        _default_bandwidth,
        positive=True,
        slider=_bandwidth_range,
        log=True,
        length=True,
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

    def per_row(self, per_point: Array) -> Array:
        return per_point.take(self.places).take(self.cells.cells)


def answer(job: Job, features: Features, params: Params) -> Clustering:
    frame, bandwidth = frame_of(job, features), _in_frame(job, features, params)
    seeds = _seeds(job, features, params)
    density = _climbed(job, features, params, seeded=seeds is not None)
    notices = density.cells.notices
    if seeds is None:
        peaks, groups = _cluster(job, density, bandwidth, params.kernel)
    else:
        peaks, _ = climb(job, density.field, frame.enter(seeds), bandwidth, KERNELS[params.kernel])
        groups = nearest_peaks(job, peaks, density.field.points)
        notices = (f"Approximate: climbs started from {len(seeds):,} grid points, not every row.",)
    if density.cells.blur > bandwidth:
        notices = (*notices, "The bandwidth is narrower than those groups. Raise it.")
    return Clustering.from_groups(density.per_row(groups), frame.leave(peaks), notices)


@stage
def paths_uphill(job: Job, features: Features, params: Params) -> tuple[Indices, Array]:
    """A spread of rows, and the climbs that they follow as [row, stop, column]."""
    density = _climbed(job, features, params, seeded=_seeds(job, features, params) is not None)
    rows, bandwidth = spread_of_rows(job, features), _in_frame(job, features, params)
    starts = density.cells.points[density.cells.cells[rows]]
    stops = trails(job, density.field, starts, bandwidth, KERNELS[params.kernel])
    return rows, frame_of(job, features).leave(stops)


def row_densities(job: Job, features: Features, params: Params) -> Vector:
    """The weight of the rows that each row sees, as a share of the most."""
    density, bandwidth = _climbed(job, features, params, False), _in_frame(job, features, params)
    heights = heights_at_points(job, density.field, bandwidth, KERNELS[params.kernel])
    return density.per_row(heights / heights.max())


def _in_frame(job: Job, features: Features, params: Params) -> float:
    """The bandwidth. Beyond these bounds the result no longer changes, but squares overflow."""
    return min(max(params.bandwidth / frame_of(job, features).unit, 1e-150), 1e10)


def _seeds(job: Job, features: Features, params: Params) -> Matrix | None:
    """Where the flat kernel starts from on a long, narrow table."""
    suits = features.values.shape[1] <= _FEW_COLUMNS and not KERNELS[params.kernel].gaussian
    if suits and count_distinct(job, features, _CELLS + 1) > _CELLS:
        return _grid_seeds(features.values, params.bandwidth)
    return None


def _climbed(job: Job, features: Features, params: Params, seeded: bool) -> _Density:
    """Grid seeds are few enough to climb on all rows. Otherwise a summary climbs on itself."""
    if seeded:
        return _density(job, features, len(features))
    columns, size, blur = features.values.shape[1], _CELLS, _BLUR * _in_frame(job, features, params)
    while size > _PILOT_CELLS and size**2 * columns > _WORK_PER_STEP:
        size //= 2
    while (
        columns <= _FEW_COLUMNS and size < _MOST_CELLS and summary(job, features, size).blur > blur
    ):
        size *= 2
    return _density(job, features, size)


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
def _pilot(job: Job, features: Features, kernel: str) -> Ladder:
    """The narrowest, steadiest and widest useful bandwidth, judged on a coarse summary."""
    density = _density(job, features, _PILOT_CELLS)
    points, weights = density.field.points, density.field.weights
    if len(points) == 1:
        return Ladder(0.1, 1.0, 10.0, sizeable_clusters)
    unit = frame_of(job, features).unit
    center = np.average(points, axis=0, weights=weights)
    radius = np.sqrt(np.average(np.square(points - center).sum(axis=1), weights=weights))

    def sizes_at(bandwidth: float) -> Array:
        job.report("Choosing the bandwidth")
        return np.bincount(_cluster(job, density, bandwidth / unit, kernel)[1], weights)

    return scan(sizes_at, float(radius) * KERNELS[kernel].one_peak * unit, len(points))


@stage
def _suggested(job: Job, features: Features, kernel: str) -> float:
    """A coarse summary is smoother than the rows, so widen its choice until few rows stray."""
    ladder = _pilot(job, features, kernel)
    for rung in itertools.count():
        bandwidth = significant(ladder.steadiest * RUNG**rung, 2)
        sizes = METHOD.solve(job, features, Params(bandwidth, kernel)).sizes
        if len(sizes) == 1 or ladder.judge(sizes):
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
    scores={"dbcv": dbcv_score(lambda *asked: METHOD.solve(*asked))},
)

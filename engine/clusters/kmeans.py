"""k-means: search for centres on a sample, then settle the best of them on all rows."""

import threading
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Array, Codes, Indices, Vector
from clusterdeck.engine.clusters.centers.knee import LOOK_AHEAD, suggest_k, whole_clouds
from clusterdeck.engine.clusters.centers.lloyd import (
    Cloud,
    Fit,
    add_centers,
    descend,
    measure_groups,
    move_single_rows,
)
from clusterdeck.engine.clusters.centers.search import all_rows, search
from clusterdeck.engine.clusters.packing.tiles import frame_of
from clusterdeck.engine.clusters.shortfall import require_rows, shortfall_notice
from clusterdeck.engine.inputs import Features
from clusterdeck.engine.jobs import Job, Progress, stage
from clusterdeck.engine.method import Method
from clusterdeck.engine.neighbors.distinct import count_distinct, distinct_rows
from clusterdeck.engine.outcomes import Clustering
from clusterdeck.engine.parallel import spread
from clusterdeck.engine.params import Context, Range, param

_LARGEST_K = 20
_FULLY_SETTLED_ROWS = 10_000
_TOLERANCE = 1e-6
# Steps on all rows that decide between the search's finalists.
_HEAT_STEPS = 5
# Rows times columns times k up to which single rows are moved too. Only there does one row matter.
_SINGLE_MOVES_WORK = 20_000
# With less than this share of the centres' squared lengths left as SSE, float32 is too coarse.
_FLOAT32_FLOOR = 1e-9


def _default_k(context: Context[Features]) -> int:
    return _suggested(context.job, context.data, context["restarts"], context["seed"])


def _k_range(context: Context[Features]) -> Range:
    return 1, count_distinct(context.job, context.data, _LARGEST_K)


@dataclass(frozen=True, slots=True)
class Params:
    k: int = param(
        _default_k,
        legal=(1, None),
        slider=_k_range,
        label="k (clusters)",
        help="How many groups to split the rows into.",
    )
    restarts: int = param(
        10,
        legal=(1, 1000),
        folded=True,
        label="Restarts",
        help="Fresh starts to try. The tightest result is kept.",
    )
    seed: int = param(
        0, legal=(0, None), folded=True, label="Seed", help="Another seed gives other starts."
    )


@dataclass(frozen=True, slots=True, eq=False)
class Elbow:
    """The SSE of the result for each of the slider's values, and the default among them."""

    ks: Indices
    sse: Vector
    suggested: int


@dataclass(frozen=True, slots=True, eq=False)
class _Solution:
    clustering: Clustering
    sse: float


def answer(job: Job, features: Features, params: Params) -> Clustering:
    require_rows(features, params.k)
    return _solution(job, features, params.k, params.restarts, params.seed).clustering


def elbow(job: Job, features: Features, restarts: int, seed: int) -> Elbow:
    suggested = _suggested(job, features, restarts, seed)
    sse = _for_each_k(
        job,
        "Drawing the elbow",
        count_distinct(job, features, _LARGEST_K),
        lambda part, k: _solution(part, features, k, restarts, seed).sse,
    )
    return Elbow(np.arange(1, len(sse) + 1), sse, suggested)


@stage
def _suggested(job: Job, features: Features, restarts: int, seed: int) -> int:
    distinct = count_distinct(job, features, _LARGEST_K + LOOK_AHEAD + 1)

    def sample_sse(part: Job, k: int) -> float:
        return 0.0 if k == distinct else search(part, features, k, restarts, seed, "float32").sse

    sse = _for_each_k(job, "Choosing k", min(distinct, _LARGEST_K + LOOK_AHEAD), sample_sse)
    k = min(_LARGEST_K, suggest_k(sse, len(features)))
    return whole_clouds(features.values, _solution(job, features, k, restarts, seed).clustering)


def _for_each_k(job: Job, text: str, largest: int, work: Callable[[Job, int], float]) -> Vector:
    """`work` for k from 1 to `largest`, on all cores. A job serves one thread: each k gets one."""
    own_thread = threading.get_ident()
    finished: list[int] = []
    stopped = threading.Event()

    def relay(_: Progress) -> None:
        if threading.get_ident() == own_thread:
            job.report(text, len(finished) / largest)

    def run(k: int) -> float:
        value = work(Job(job.cache, on_progress=relay, is_cancelled=stopped.is_set), k)
        finished.append(k)
        return value

    # The dearest first, so that the threads end together.
    return np.array(spread(run, range(largest, 0, -1))[::-1])


@stage
def _solution(job: Job, features: Features, k: int, restarts: int, seed: int) -> _Solution:
    distinct = count_distinct(job, features, k + 1)
    if distinct <= k:
        labels = distinct_rows(job, features).groups.astype(np.int32)
    else:
        labels = _labels(job, features, k, restarts, seed)
    centers = np.empty((k, features.values.shape[1]))
    sse = measure_groups(features.values, labels, centers)
    found = np.count_nonzero(np.bincount(labels))
    notices = (shortfall_notice(k, int(found)),) if found < k else ()
    return _Solution(Clustering.from_groups(labels, centers, notices), sse)


def _labels(job: Job, features: Features, k: int, restarts: int, seed: int) -> Codes:
    for precision in ("float32", "float64"):
        cloud = all_rows(job, features, precision)
        fit = _settle(job, cloud, search(job, features, k, restarts, seed, precision).centers, seed)
        if fit.sse > _FLOAT32_FLOOR * (fit.masses @ np.square(fit.centers).sum(axis=1)):
            break
    if features.values.size * k <= _SINGLE_MOVES_WORK:
        return move_single_rows(frame_of(job, features).enter(features.values), fit.labels)
    return fit.labels


def _settle(job: Job, cloud: Cloud, starts: list[Array], seed: int) -> Fit:
    """Run the most promising start to its end, and give any centre left empty a new place."""
    tolerance = 0.0 if cloud.rows <= _FULLY_SETTLED_ROWS else _TOLERANCE
    start = starts[0]
    if len(starts) > 1:
        heats = (descend(job, cloud, centers, tolerance, _HEAT_STEPS) for centers in starts)
        start = min(heats, key=lambda heat: heat.sse).centers
    fit = descend(job, cloud, start, tolerance)
    random = np.random.default_rng(seed)
    for _ in range(len(start)):
        filled = fit.masses > 0
        if filled.all() or fit.sse == 0:
            break
        grown = add_centers(job, cloud, fit, random.random((np.count_nonzero(~filled), 1)))
        fit = descend(job, cloud, np.delete(grown, np.flatnonzero(~filled), axis=0), tolerance)
    return fit


METHOD = Method(
    name="kmeans",
    title="k-means",
    summary="Splits the rows into k compact groups, each around its mean.",
    takes="features",
    params_type=Params,
    answer=answer,
)

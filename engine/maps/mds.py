"""Multidimensional scaling: points whose distances match those of the rows."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Indices, Matrix
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.contract.method import Method, OwnScore, Sampled
from clusterdeck.engine.contract.outcomes import Embedding
from clusterdeck.engine.contract.params import Context, param
from clusterdeck.engine.distances.links import line_tasks
from clusterdeck.engine.distances.metrics import metric_param
from clusterdeck.engine.distances.ruler import Ruler, ruler
from clusterdeck.engine.graphs.landmarks import drawn, sample_of
from clusterdeck.engine.maps.axes import dimensions_param
from clusterdeck.engine.maps.manifold.classical import Classical
from clusterdeck.engine.maps.manifold.fit import MOST_DIMENSIONS, Fit
from clusterdeck.engine.maps.manifold.majorization import majorized, settled
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.running.parallel import in_waves

EXACT_ROWS = 2000
_FEWEST_LANDMARKS = 300
# Placing a row takes many steps against each landmark.
_MOST_PLACED_PAIRS = 2 * 10**8
_NUDGE = 1e-6


def _own_distances(context: Context[Features]) -> str:
    """A graph's too: its coordinates put nodes with the same links on one point."""
    return "euclidean" if context.data.distances is None else "precomputed"


@dataclass(frozen=True, slots=True)
class Params:
    scaling: str = param(
        "metric",
        choices={"metric": "Metric, least stress", "classical": "Classical"},
        label="Scaling",
        help="Metric scaling starts from the classical map and fits the distances closer.",
    )
    metric: str = metric_param(prefer=_own_distances)
    dimensions: int = dimensions_param(MOST_DIMENSIONS)


def answer(job: Job, features: Features, params: Params) -> Embedding:
    return _fit(job, features, params).embedding(job, features, "MDS", params.dimensions)


def place(job: Job, features: Features, params: Params, new: Matrix) -> Matrix:
    return _fit(job, features, params).place(job, features, new, params.dimensions)


def stress(job: Job, features: Features, params: Params) -> float | Sampled | None:
    """The root of the squared misfit of the distances, as a share of their squares."""
    measure = ruler(job, features, params.metric)
    # Another sample than the landmarks, which would flatter the map.
    rows = np.random.default_rng(1).permutation(len(features))
    rows = rows[: min(EXACT_ROWS, measure.exact_rows)]
    wanted = measure.between(rows, rows)
    if not (unit := wanted.max()):
        return None
    points = METHOD.solve(job, features, params).coordinates[rows] / unit
    every = np.arange(len(rows))
    shown = ruler(Job(), Features.of("map", points), "euclidean").between(every, every)
    value = float(np.linalg.norm(shown - wanted / unit) / np.linalg.norm(wanted / unit))
    return value if len(rows) == len(features) else Sampled(value, len(rows))


def _fit(job: Job, features: Features, params: Params) -> Fit:
    job.report("Measuring the distances")
    measure = ruler(job, features, params.metric)
    marks = sample_of(job, measure, _count_landmarks(measure))
    # Copies are laid out too, so that they weigh.
    rows = drawn(len(features), len(marks.of_drawn))
    firsts = np.unique(marks.of_drawn, return_index=True)[1]
    distances = measure.between(rows, rows)
    classical = Classical.of(distances, params.dimensions)
    points = classical.points
    if params.scaling == "metric":
        # Majorisation parts rows only if they start apart. Different rows must, and equal ones not.
        nudges = np.random.default_rng(0).normal(0, _NUDGE * distances.max(), points.shape)
        points = majorized(job, distances, (points + nudges)[firsts[marks.of_drawn]])

    def extend(together: Ruler, others: Indices) -> Matrix:
        placed, lines = np.empty((len(others), points.shape[1])), together.against(rows)

        def work(span: tuple[int, int]) -> None:
            wanted, by_stress = lines(others[slice(*span)]), params.scaling == "metric"
            found = settled(wanted, points) if by_stress else classical.triangulate(wanted)
            placed[slice(*span)] = found

        in_waves(job, "Placing the rows", work, line_tasks(together, len(others), len(rows)))
        return placed

    return Fit(measure, marks, points[firsts], extend=extend)


def _count_landmarks(measure: Ruler) -> int:
    """All rows, or as many as all can be measured against in some seconds."""
    if len(measure) <= min(EXACT_ROWS, measure.exact_rows):
        return len(measure)
    pairs = min(measure.exact_rows**2 // 2, _MOST_PLACED_PAIRS)
    return min(EXACT_ROWS, max(pairs // len(measure), _FEWEST_LANDMARKS))


METHOD: Method[Features, Params, Embedding] = Method(
    name="mds",
    title="MDS",
    summary="Keeps all distances as well as a flat map can, the long ones best.",
    takes="features",
    params_type=Params,
    answer=answer,
    place=place,
    scores={"stress": OwnScore("Stress", "misfit of the distances, 0 is none", stress)},
)

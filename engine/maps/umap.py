"""UMAP by umap-learn, on our own neighbour graph, turned to lie like the PCA map."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Floats32, Matrix
from clusterdeck.engine.inputs import Features
from clusterdeck.engine.jobs import Job
from clusterdeck.engine.maps import umap_process, umap_worker
from clusterdeck.engine.maps.start import (
    MOST_LINKS,
    distinct_neighbors,
    for_all_rows,
    pca_start,
    sharing_notices,
)
from clusterdeck.engine.method import Method
from clusterdeck.engine.neighbors.distinct import distinct_rows
from clusterdeck.engine.outcomes import Embedding
from clusterdeck.engine.params import param
from clusterdeck.engine.problems import Problem

TOO_FEW_ROWS = Problem(
    "UMAP needs at least {needed} distinct rows, and this data has {rows}. Use PCA instead."
)
TOO_MANY_LINKS = Problem(
    "{neighbors:,} neighbours on {rows:,} rows need too much memory. "
    "Lower Neighbours to {fitting:,} or less, or map fewer rows."
)

_FEWEST_ROWS = 4
_USUAL_NEIGHBORS = 15


def _most_neighbors(job: Job, features: Features) -> int:
    """The slider's top end, which is also how many neighbours are kept per row."""
    rows = len(distinct_rows(job, features))
    return max(min(rows - 1, 100 if rows <= 100_000 else 30), 2)


@dataclass(frozen=True, slots=True)
class Params:
    neighbors: int = param(
        lambda context: min(_most_neighbors(context.job, context.data), _USUAL_NEIGHBORS),
        legal=(2, None),
        slider=lambda context: (2, _most_neighbors(context.job, context.data)),
        label="Neighbours",
        help="Few show fine detail; many show the overall shape.",
    )
    min_dist: float = param(
        0.1,
        legal=(0, 1),
        slider=(0, 1),
        label="Min distance",
        help="How tightly similar rows may be packed.",
    )
    dimensions: int = param(
        2, legal=(1, 100), folded=True, label="Dimensions", help="Axes of the map."
    )
    seed: int = param(
        0, legal=(0, None), folded=True, label="Seed", help="Another seed gives another layout."
    )


def answer(job: Job, features: Features, params: Params) -> Embedding:
    distinct = distinct_rows(job, features)
    rows, notices = len(distinct), sharing_notices(distinct)
    if rows < _FEWEST_ROWS:
        raise TOO_FEW_ROWS.error(needed=_FEWEST_ROWS, rows=rows)
    neighbors = min(params.neighbors, rows - 1)
    if neighbors < params.neighbors:
        notices += (f"Neighbours was lowered to {neighbors:,} to suit {rows:,} distinct rows.",)
    if neighbors * rows > MOST_LINKS:
        raise TOO_MANY_LINKS.error(neighbors=neighbors, rows=rows, fitting=MOST_LINKS // rows)

    umap_process.started()  # It compiles while the neighbours are searched.
    # As in umap-learn, a row counts as one of its own neighbours.
    near = distinct_neighbors(job, features, max(neighbors, _most_neighbors(job, features)) - 1)
    graph = near.rows[:, : neighbors - 1], near.distances[:, : neighbors - 1]
    start = pca_start(job, features, params.dimensions)
    # An axis that PCA leaves flat would stay flat.
    nudged = start + np.random.default_rng(params.seed).normal(0, 1e-3, start.shape)
    points = umap_process.run(
        job, umap_worker.lay_out, *graph, nudged, params.min_dist, params.seed
    )
    axes = tuple(f"UMAP {axis + 1}" for axis in range(params.dimensions))
    return Embedding(for_all_rows(distinct, _turned(points, start)), axes, notices=notices)


def _turned(points: Floats32, target: Matrix) -> Matrix:
    """`points` centred, and rotated or mirrored to lie as near `target` as they can."""
    centered = points - points.mean(axis=0)
    left, _, right = np.linalg.svd(centered.T @ target)
    turned: Matrix = centered @ (left @ right)
    return turned


METHOD = Method(
    name="umap",
    title="UMAP",
    summary="Keeps neighbours together and packs groups tightly. Distances on it mean little.",
    takes="features",
    params_type=Params,
    answer=answer,
)

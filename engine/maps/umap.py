"""UMAP by umap-learn, on our own neighbour graph, turned to lie like the PCA map."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Codes, Floats32, Matrix
from clusterdeck.engine.contract.chance import seed_param
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.contract.method import Method
from clusterdeck.engine.contract.outcomes import Embedding
from clusterdeck.engine.contract.params import Context, param
from clusterdeck.engine.distances.metrics import metric_param
from clusterdeck.engine.distances.ruler import ruler
from clusterdeck.engine.graphs.landmarks import Landmarks, drawn, landmarks_param
from clusterdeck.engine.maps.axes import axis_names
from clusterdeck.engine.maps.fuzzy import process, worker
from clusterdeck.engine.maps.nearby.placing import for_all_rows, place_among
from clusterdeck.engine.maps.nearby.search import MOST_LINKS, neighbors_of
from clusterdeck.engine.maps.nearby.start import (
    MOST_LAID_OUT,
    count_laid_out,
    frame_of,
    laid_out,
    layout_notices,
    pca_start,
)
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.running.jobs import Job

TOO_FEW_ROWS = Problem(
    "UMAP needs at least {needed} distinct rows, and this data has {rows}. Use PCA instead."
)
TOO_MANY_LINKS = Problem(
    "{neighbors:,} neighbours on {rows:,} rows need too much memory. "
    "Lower Neighbours to {fitting:,} or less, or map fewer rows."
)

SUPERVISED = (
    "The label column shaped this map. It shows the labels, and is no evidence for them: "
    "random labels would be pulled apart too."
)

_FEWEST_ROWS = 4
_USUAL_NEIGHBORS = 15
# Neighbours are searched up to this, or else up to the slider's top end.
_FIRST_REACH = 30
# Of more rows the layout takes seconds, in which the page shows its start.
_SLOW_ROWS = 10_000


def _most_neighbors(distinct: int) -> int:
    """The slider's top end."""
    return max(min(distinct - 1, 100 if distinct <= MOST_LAID_OUT else _FIRST_REACH), 2)


def _no_labels(context: Context[Features], supervision: str) -> str | None:
    classes = context.data.classes
    if supervision == "labels" and (classes is None or classes.max() < 0):
        return "the data has no label column. Name one in labels."
    return None


@dataclass(frozen=True, slots=True)
class Params:
    neighbors: int = param(
        lambda context: min(_most_neighbors(count_laid_out(context)), _USUAL_NEIGHBORS),
        legal=(2, None),
        slider=lambda context: (2, _most_neighbors(count_laid_out(context))),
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
    metric: str = metric_param(folded=True)
    supervision: str = param(
        "off",
        choices={"off": "Off", "labels": "By the label column"},
        objection=_no_labels,
        folded=True,
        label="Supervision",
        help="Loosens the links between rows with different labels.",
    )
    dimensions: int = param(
        2, legal=(1, 100), folded=True, label="Dimensions", help="Axes of the map."
    )
    landmarks: int = landmarks_param(MOST_LAID_OUT)
    seed: int = seed_param("Another seed gives another layout.")


def answer(job: Job, features: Features, params: Params) -> Embedding:
    marks = laid_out(job, features, params.metric, params.landmarks)
    rows, notices = len(marks), layout_notices(job, features, params.metric, marks)
    if rows < _FEWEST_ROWS:
        raise TOO_FEW_ROWS.error(needed=_FEWEST_ROWS, rows=rows)
    neighbors = min(params.neighbors, rows - 1)
    if neighbors < params.neighbors:
        notices += (f"Neighbours was lowered to {neighbors:,} to suit {rows:,} distinct rows.",)
    if neighbors * rows > MOST_LINKS:
        raise TOO_MANY_LINKS.error(neighbors=neighbors, rows=rows, fitting=MOST_LINKS // rows)

    classes = None
    if params.supervision == "labels" and features.classes is not None:
        classes, notices = _agreed(features.classes, marks), (SUPERVISED, *notices)

    start = pca_start(job, features, params.metric, marks, params.dimensions)
    if rows > _SLOW_ROWS:
        job.preview(frame_of(marks, start))
    process.started()  # It compiles while the neighbours are searched.
    measure = ruler(job, features, params.metric)
    reach = _FIRST_REACH if neighbors <= _FIRST_REACH else max(neighbors, _most_neighbors(rows))
    # As in umap-learn, a row counts as one of its own neighbours.
    near = neighbors_of(job, measure, marks, min(reach, rows) - 1)
    graph = near.rows[:, : neighbors - 1], near.distances[:, : neighbors - 1]
    # An axis that PCA leaves flat would stay flat.
    nudged = start + np.random.default_rng(params.seed).normal(0, 1e-3, start.shape)
    points = process.run(job, worker.lay_out, *graph, nudged, classes, params.min_dist, params.seed)
    coordinates = for_all_rows(job, measure, marks, _turned(points, start))
    return Embedding(coordinates, axis_names("UMAP", params.dimensions), notices=notices)


def place(job: Job, features: Features, params: Params, new: Matrix) -> Matrix:
    coordinates = METHOD.solve(job, features, params).coordinates
    marks = laid_out(job, features, params.metric, params.landmarks)
    return place_among(job, features, params.metric, marks, coordinates, new)


def warm_up() -> None:
    """Have umap-learn loaded and compiled in the background. This returns at once."""
    process.started(unasked=True)


def _agreed(classes: Codes, marks: Landmarks) -> Codes:
    """The class of each of `marks`: unknown where its copies disagree, or none has one."""
    classes, agreed = (
        classes[drawn(len(classes), len(marks.of_drawn))],
        np.full(len(marks), -1, np.int32),
    )
    np.maximum.at(agreed, marks.of_drawn, classes)
    agreed[marks.of_drawn[(classes >= 0) & (classes != agreed[marks.of_drawn])]] = -1
    return agreed


def _turned(points: Floats32, target: Matrix) -> Matrix:
    """`points` centred, and rotated or mirrored to lie as near `target` as they can."""
    centered = points - points.mean(axis=0)
    left, _, right = np.linalg.svd(centered.T @ target)
    turned: Matrix = centered @ (left @ right)
    return turned


METHOD: Method[Features, Params, Embedding] = Method(
    name="umap",
    title="UMAP",
    summary="Keeps neighbours together and packs groups tightly. Distances on it mean little.",
    takes="features",
    params_type=Params,
    answer=answer,
    place=place,
)

"""t-SNE, streamed as frames while it converges."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Matrix
from clusterdeck.engine.contract.chance import seed_param
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.contract.method import Method
from clusterdeck.engine.contract.outcomes import Embedding
from clusterdeck.engine.contract.params import Range, param, significant
from clusterdeck.engine.distances.metrics import metric_param
from clusterdeck.engine.distances.ruler import Ruler, ruler
from clusterdeck.engine.graphs.landmarks import Landmarks, landmarks_param
from clusterdeck.engine.maps.axes import axis_names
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
from clusterdeck.engine.maps.stochastic.affinities import affinities
from clusterdeck.engine.maps.stochastic.layout import EXAGGERATED_STEPS, STEPS, Layout
from clusterdeck.engine.neighbors.nearest import Neighbors
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.running.batches import whole
from clusterdeck.engine.running.jobs import Job, stage

TOO_FEW_ROWS = Problem("t-SNE needs at least 3 rows, and this data has {rows}. Use PCA instead.")
PERPLEXITY_TOO_LARGE = Problem(
    "Perplexity {perplexity:g} needs at least {needed:,.10g} rows, but there are {rows:,}. "
    "Lower Perplexity: {fitting:g} suits this data."
)
TOO_MANY_LINKS = Problem(
    "Perplexity {perplexity:g} on {rows:,} rows needs too much memory. "
    "Lower Perplexity to {fitting:,} or less, or map fewer rows."
)

_NEIGHBORS_PER_PERPLEXITY = 3
_USUAL_PERPLEXITY = 30
_START_SPREAD = 1e-4
_FRAME_SECONDS = 0.1


def _default(distinct: int) -> float:
    return float(min(max((distinct - 1) // _NEIGHBORS_PER_PERPLEXITY, 1), _USUAL_PERPLEXITY))


def _slider(distinct: int) -> Range:
    """Its top end decides how many neighbours are kept per row, so it falls on long tables."""
    affordable = min(max(significant(5e6 / distinct, 1), _USUAL_PERPLEXITY), 100)
    high = min(max((distinct - 1) // 2, 2), affordable)
    return (2 if high > 5 else 1), high


@dataclass(frozen=True, slots=True)
class Params:
    perplexity: float = param(
        lambda context: _default(count_laid_out(context)),
        legal=(1, None),
        slider=lambda context: _slider(count_laid_out(context)),
        log=True,
        label="Perplexity",
        help="About how many neighbours each row keeps close.",
    )
    metric: str = metric_param(folded=True)
    dimensions: int = param(
        2, legal=(2, 3), folded=True, label="Dimensions", help="Axes of the map, 2 or 3."
    )
    start: str = param(
        "pca",
        choices={"pca": "PCA", "random": "Random"},
        folded=True,
        label="Start",
        help="PCA keeps the broad layout. Random shows what is down to chance.",
    )
    exaggeration: float = param(
        12.0,
        legal=(1, 100),
        folded=True,
        label="Exaggeration",
        help="How much harder neighbours pull at first, while the islands form.",
    )
    learning_rate: float | None = param(
        None,
        legal=(None, 10**9),
        positive=True,
        folded=True,
        label="Learning rate",
        help="The size of a step. With none, it follows the number of rows.",
    )
    landmarks: int = landmarks_param(MOST_LAID_OUT)
    seed: int = seed_param("Another seed gives another start.")


def answer(job: Job, features: Features, params: Params) -> Embedding:
    return whole(job, _descent, features, params)[0]


def kl_curve(job: Job, features: Features, params: Params) -> pd.DataFrame:
    return curve_table(_descent(job, features, params)[1], params)


def curve_table(curve: dict[int, float], params: Params) -> pd.DataFrame:
    factors = [params.exaggeration if 0 < step <= EXAGGERATED_STEPS else 1.0 for step in curve]
    return pd.DataFrame({"step": list(curve), "kl": list(curve.values()), "exaggeration": factors})


def place(job: Job, features: Features, params: Params, new: Matrix) -> Matrix:
    coordinates = METHOD.solve(job, features, params).coordinates
    marks = laid_out(job, features, params.metric, params.landmarks)
    return place_among(job, features, params.metric, marks, coordinates, new)


@stage
def _descent(job: Job, features: Features, params: Params) -> tuple[Embedding, dict[int, float]]:
    """The map, and its divergence after so many steps."""
    marks = laid_out(job, features, params.metric, params.landmarks)
    rows, axes = len(marks), axis_names("t-SNE", params.dimensions)
    _check(len(marks.of_drawn), rows, params.perplexity)
    notices = layout_notices(job, features, params.metric, marks)
    if rows == 1:
        return Embedding(np.zeros((len(features), len(axes))), axes, {"kl": 0.0}, notices), {0: 0.0}
    if params.perplexity > rows - 1:
        params = replace(params, perplexity=_default(rows))
        notices += (f"Perplexity was lowered to {params.perplexity:g} to suit the distinct rows.",)

    layout, steps = begin(job, features, params)
    shown = -math.inf
    for step, _ in enumerate(steps):
        job.check()
        if time.monotonic() - shown >= _FRAME_SECONDS:
            shown = time.monotonic()
            job.report("Laying out t-SNE", step / STEPS)
            job.preview(frame_of(marks, layout.points))
    coordinates = for_all_rows(job, ruler(job, features, params.metric), marks, layout.points)
    return Embedding(coordinates, axes, {"kl": layout.curve[STEPS]}, notices), layout.curve


def begin(job: Job, features: Features, params: Params) -> tuple[Layout, Iterator[None]]:
    """The rows that are laid out at their start, and the steps that will move them."""
    marks = laid_out(job, features, params.metric, params.landmarks)
    random = np.random.default_rng(params.seed)
    if params.start == "pca":
        first = pca_start(job, features, params.metric, marks, params.dimensions)
    else:
        first = random.normal(size=(len(marks), params.dimensions))
    points = (first * _START_SPREAD).astype(np.float32, order="C")
    job.preview(frame_of(marks, points))

    near = _nearest(job, ruler(job, features, params.metric), marks, params.perplexity)
    layout = Layout(points, affinities(job, near.rows, near.distances, params.perplexity))
    return layout, layout.steps(random, params.exaggeration, params.learning_rate)


def attracting(job: Job, features: Features, metric: str, perplexity: float) -> Neighbors:
    """The neighbours that pull on each distinct row."""
    return _nearest(job, ruler(job, features, metric), laid_out(job, features, metric), perplexity)


def _nearest(job: Job, measure: Ruler, marks: Landmarks, perplexity: float) -> Neighbors:
    """One search serves the slider up to the usual perplexity, and another the rest of it."""
    ahead = _USUAL_PERPLEXITY if perplexity <= _USUAL_PERPLEXITY else _slider(len(marks))[1]
    used, searched = (
        min(math.ceil(value * _NEIGHBORS_PER_PERPLEXITY), len(marks) - 1)
        for value in (perplexity, max(perplexity, ahead))
    )
    near = neighbors_of(job, measure, marks, searched)
    return Neighbors(near.rows[:, :used], near.distances[:, :used], near.unit)


def _check(rows: int, distinct: int, perplexity: float) -> None:
    if rows < 3:
        raise TOO_FEW_ROWS.error(rows=rows)
    if perplexity > rows - 1:
        needed, fitting = math.ceil(perplexity) + 1, _default(distinct)
        raise PERPLEXITY_TOO_LARGE.error(
            perplexity=perplexity, needed=needed, rows=rows, fitting=fitting
        )
    fitting = MOST_LINKS // (distinct * _NEIGHBORS_PER_PERPLEXITY)
    if perplexity > fitting:
        raise TOO_MANY_LINKS.error(perplexity=perplexity, rows=rows, fitting=fitting)


METHOD: Method[Features, Params, Embedding] = Method(
    name="tsne",
    title="t-SNE",
    summary="Keeps neighbours together. Island sizes and the gaps between them mean little.",
    takes="features",
    params_type=Params,
    answer=answer,
    place=place,
    tables={"kl_curve": kl_curve},
)

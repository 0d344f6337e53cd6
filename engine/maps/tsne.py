"""t-SNE from a PCA start, streamed as frames while it converges."""

import math
import time
from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.inputs import Features
from clusterdeck.engine.jobs import Job
from clusterdeck.engine.maps.start import (
    MOST_LINKS,
    distinct_neighbors,
    for_all_rows,
    pca_start,
    sharing_notices,
)
from clusterdeck.engine.maps.tsne_affinities import affinities
from clusterdeck.engine.maps.tsne_layout import STEPS, Layout
from clusterdeck.engine.method import Method
from clusterdeck.engine.neighbors.distinct import distinct_rows
from clusterdeck.engine.outcomes import Embedding
from clusterdeck.engine.params import Range, param, significant
from clusterdeck.engine.problems import Problem

TOO_FEW_ROWS = Problem("t-SNE needs at least 3 rows, and this data has {rows}. Use PCA instead.")
PERPLEXITY_TOO_LARGE = Problem(
    "Perplexity {perplexity:g} needs at least {needed:,.10g} rows, but there are {rows:,}. "
    "Lower Perplexity: {fitting:g} suits this data."
)
TOO_MANY_LINKS = Problem(
    "Perplexity {perplexity:g} on {rows:,} rows needs too much memory. "
    "Lower Perplexity to {fitting:,} or less, or map fewer rows."
)

AXES = "t-SNE 1", "t-SNE 2"
_NEIGHBORS_PER_PERPLEXITY = 3
_USUAL_PERPLEXITY = 30
_START_SPREAD = 1e-4
_FRAME_SECONDS = 0.1


def _default(job: Job, features: Features) -> float:
    others = len(distinct_rows(job, features)) - 1
    return float(min(max(others // _NEIGHBORS_PER_PERPLEXITY, 1), _USUAL_PERPLEXITY))


def _slider(job: Job, features: Features) -> Range:
    """Its top end decides how many neighbours are kept per row, so it falls on long tables."""
    rows = len(distinct_rows(job, features))
    affordable = min(max(significant(5e6 / rows, 1), _USUAL_PERPLEXITY), 100)
    high = min(max((rows - 1) // 2, 2), affordable)
    return (2 if high > 5 else 1), high


@dataclass(frozen=True, slots=True)
class Params:
    perplexity: float = param(
        lambda context: _default(context.job, context.data),
        legal=(1, None),
        slider=lambda context: _slider(context.job, context.data),
        log=True,
        label="Perplexity",
        help="About how many neighbours each row keeps close.",
    )
    seed: int = param(
        0, legal=(0, None), folded=True, label="Seed", help="Another seed nudges the start."
    )


def answer(job: Job, features: Features, params: Params) -> Embedding:
    _check(job, features, params.perplexity)
    distinct = distinct_rows(job, features)
    others, notices = len(distinct) - 1, sharing_notices(distinct)
    points = (pca_start(job, features, 2) * _START_SPREAD).astype(np.float32, order="C")
    if not others:
        return Embedding(for_all_rows(distinct, points), AXES, {"kl": 0.0}, notices)
    job.preview(for_all_rows(distinct, points))

    perplexity = params.perplexity
    if perplexity > others:
        perplexity = _default(job, features)
        notices += (f"Perplexity was lowered to {perplexity:g} to suit the distinct rows.",)
    used, searched = (
        min(math.ceil(value * _NEIGHBORS_PER_PERPLEXITY), others)
        for value in (perplexity, max(perplexity, _slider(job, features)[1]))
    )
    near = distinct_neighbors(job, features, searched)
    links = affinities(job, near.rows[:, :used], near.distances[:, :used], perplexity)

    layout = Layout(points, links)
    shown = -math.inf
    for step, _ in enumerate(layout.steps(np.random.default_rng(params.seed))):
        job.check()
        if time.monotonic() - shown >= _FRAME_SECONDS:
            shown = time.monotonic()
            job.report("Laying out t-SNE", step / STEPS)
            job.preview(for_all_rows(distinct, points))
    return Embedding(for_all_rows(distinct, points), AXES, {"kl": layout.divergence()}, notices)


def _check(job: Job, features: Features, perplexity: float) -> None:
    rows = len(features)
    if rows < 3:
        raise TOO_FEW_ROWS.error(rows=rows)
    if perplexity > rows - 1:
        needed, fitting = math.ceil(perplexity) + 1, _default(job, features)
        raise PERPLEXITY_TOO_LARGE.error(
            perplexity=perplexity, needed=needed, rows=rows, fitting=fitting
        )
    fitting = MOST_LINKS // (len(distinct_rows(job, features)) * _NEIGHBORS_PER_PERPLEXITY)
    if perplexity > fitting:
        raise TOO_MANY_LINKS.error(perplexity=perplexity, rows=rows, fitting=fitting)


METHOD = Method(
    name="tsne",
    title="t-SNE",
    summary="Keeps neighbours together. Island sizes and the gaps between them mean little.",
    takes="features",
    params_type=Params,
    answer=answer,
)

"""DBSCAN: build the spanning tree of mutual reachability once, then cut it at any epsilon."""

import math
from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Codes, Indices, Vector
from clusterdeck.engine.clusters.density.default_epsilon import (
    Suggestion,
    intrinsic_dimension,
    suggest,
)
from clusterdeck.engine.clusters.density.line_up import line_up
from clusterdeck.engine.inputs import Features
from clusterdeck.engine.jobs import Job, stage
from clusterdeck.engine.method import Method
from clusterdeck.engine.neighbors.spanning_tree import spanning_tree
from clusterdeck.engine.outcomes import NOISE, Clustering
from clusterdeck.engine.params import Context, param

_SHORT_TABLE = 1000
_FEWEST_DEFAULT_SAMPLES = 4
_MOST_DEFAULT_SAMPLES = 50
_MOST_SLIDER_SAMPLES = 100


def _suggested(context: Context[Features]) -> Suggestion:
    return _suggestion(context.job, context.data, min(context["min_samples"], len(context.data)))


def _default_min_samples(context: Context[Features]) -> int:
    """More rows hold more chance clumps, so they need a smoother measure of density."""
    job, features, rows = context.job, context.data, len(context.data)
    usual = max(round(math.cbrt(rows)), min(rows // 20, 10), _FEWEST_DEFAULT_SAMPLES)
    usual = min(usual, _MOST_DEFAULT_SAMPLES, rows)
    # On a short table, that much smoothing can blur thin clusters into one.
    fewer = usual * 2 // 3
    if rows <= _SHORT_TABLE and fewer >= _FEWEST_DEFAULT_SAMPLES:
        return next((n for n in (usual, fewer) if _suggestion(job, features, n).parts), usual)
    return usual


@dataclass(frozen=True, slots=True)
class Params:
    epsilon: float = param(
        lambda context: _suggested(context).epsilon,
        positive=True,
        slider=lambda context: _suggested(context).slider,
        log=True,
        label="Epsilon",
        help="Rows within this distance are neighbours.",
    )
    min_samples: int = param(
        _default_min_samples,
        legal=(1, None),
        slider=lambda context: (1, min(len(context.data), _MOST_SLIDER_SAMPLES)),
        label="Min samples",
        help="Rows within epsilon, itself included, that make a row a cluster's core.",
    )


@dataclass(frozen=True, slots=True, eq=False)
class _Line:
    """The rows in an order in which every cluster's core rows are a run. Radii are squared."""

    unit: float
    # Per place: the radius at which it is a core row, and at which it joins the place before.
    cores: Vector
    gaps: Vector
    # Per row: the radius at which it stops being noise, and the place of its core row.
    reaches: Vector
    anchors: Indices
    # Per edge of the tree: the sizes that it joins.
    sides: Indices


@stage
def _line(job: Job, features: Features, min_samples: int) -> _Line:
    tree, rows = spanning_tree(job, features, min_samples), len(features)
    places, joins = np.empty((2, rows), np.int64)
    sides = np.empty((rows - 1, 2), np.int64)
    line_up(tree.sources, tree.targets, places, joins, sides)
    cores = np.empty(rows)
    cores[places] = tree.squared_cores
    gaps = np.append(tree.squared_weights, np.inf)[joins]
    return _Line(tree.unit, cores, gaps, tree.squared_reaches, places[tree.anchors], sides)


def core_distances(job: Job, features: Features, min_samples: int) -> Vector:
    """Per row, the epsilon from which it is a core row: infinite if there are too few rows."""
    if min_samples > len(features):
        return np.full(len(features), np.inf)
    tree = spanning_tree(job, features, min_samples)
    return np.sqrt(tree.squared_cores) * tree.unit


@stage
def k_distances(job: Job, features: Features, min_samples: int) -> Vector:
    """The core distances, ascending."""
    return np.sort(core_distances(job, features, min_samples))


@stage
def _suggestion(job: Job, features: Features, min_samples: int) -> Suggestion:
    return suggest(
        spanning_tree(job, features, min_samples),
        _line(job, features, min_samples).sides,
        k_distances(job, features, min_samples),
        min_samples,
        intrinsic_dimension(job, features.values),
    )


def answer(job: Job, features: Features, params: Params) -> Clustering:
    rows = len(features)
    if params.min_samples > rows:
        notice = f"Every row is noise: min_samples is above the {rows:,} rows. Lower it."
        return Clustering.from_groups(np.full(rows, NOISE), notices=(notice,))
    line = _line(job, features, params.min_samples)
    radius = params.epsilon / line.unit
    square = radius * radius
    runs: Codes = np.cumsum((line.gaps > square) & (line.cores <= square), dtype=np.int32)
    groups = runs.take(line.anchors)
    groups[line.reaches > square] = NOISE
    return Clustering.from_groups(groups)


METHOD = Method(
    name="dbscan",
    title="DBSCAN",
    summary="Dense regions of any shape. Rows in thin regions are noise.",
    takes="features",
    params_type=Params,
    answer=answer,
)

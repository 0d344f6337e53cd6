"""The linkages, how many rows each merges one by one, and what stands in for more."""

import math

import numpy as np

from clusterdeck.engine.arrays import Indices, Matrix, Vector
from clusterdeck.engine.clusters.packing.summary import summary
from clusterdeck.engine.clusters.packing.tiles import frame_of
from clusterdeck.engine.clusters.trees.agglomerate import columns_read, merge_centers
from clusterdeck.engine.clusters.trees.bisect import bisect
from clusterdeck.engine.clusters.trees.chain import DEAR, merge_chain
from clusterdeck.engine.clusters.trees.merges import Merges
from clusterdeck.engine.clusters.trees.wide_ward import merge_wide
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.contract.params import significant
from clusterdeck.engine.distances.links import nearest, spanning_edges
from clusterdeck.engine.distances.ruler import Ruler, distinct_under, ruler
from clusterdeck.engine.neighbors.axes import axes_of
from clusterdeck.engine.neighbors.spanning_tree import spanning_tree
from clusterdeck.engine.running.jobs import Job

LINKAGES = {
    "ward": "Ward",
    "single": "Single",
    "complete": "Complete",
    "average": "Average",
    "weighted": "Weighted",
    "centroid": "Centroid",
    "median": "Median",
    "bisecting": "Bisecting k-means",
}
# These work on the means of clusters, which only Euclidean distance has.
GEOMETRIC = ("ward", "centroid", "median", "bisecting")

# Memory sets the first two: the lines of 20,000 rows take 1 GB at worst.
_CHAIN_ROWS, _STAND_INS = 20_000, 10_000
_BOXED_ROWS, _PRODUCT_ROWS = 100_000, 60_000
# Rows squared times columns: some seconds at worst, with boxes and with matrix products.
_BOXED_WORK, _PRODUCT_WORK = 50_000**2 * 20, 50_000**2 * 200
# Boxes beat products on up to so many columns, if a search reads few or the table is short.
_BOXED_COLUMNS, _COLUMNS_READ, _SHORT_ROWS = 100, 10, 1500
# The share of leaders that are not drawn, but are the rows furthest from those that are.
_FAR_SHARE = 0.1

# The merges of cells, each row's cell, and a notice if a cell holds rows that differ.
_Cells = tuple[Merges, Indices, tuple[str, ...]]


def merges_of_rows(
    job: Job, measure: Ruler, linkage: str, seed: int
) -> tuple[Merges, tuple[str, ...]]:
    if measure.euclidean is not None and linkage == "single":
        edges = spanning_tree(job, measure.euclidean, 1)
        pairs = np.column_stack([edges.sources, edges.targets])
        return Merges(pairs, measure.from_euclidean(edges.weights)), ()
    merge = _by_leaders if measure.euclidean is None else _by_means
    merges, cells, notices = merge(job, measure, linkage, seed)
    # The rows of a cell join one of them first, at height 0.
    rows = np.arange(len(cells))
    firsts = np.full(len(merges.heights) + 1, len(rows))
    np.minimum.at(firsts, cells, rows)
    within = np.column_stack([firsts[cells], rows])[firsts[cells] != rows]
    pairs = np.concatenate([within, firsts[merges.pairs]])
    return Merges(pairs, np.concatenate([np.zeros(len(within)), merges.heights])), notices


def exact_size(measure: Ruler, linkage: str) -> int:
    """The most distinct rows that are merged one by one."""
    if linkage == "single":
        return measure.exact_rows
    if linkage not in GEOMETRIC:
        if measure.metric == "precomputed":
            return len(measure)
        affordable = min(_STAND_INS, 2 * measure.exact_rows)
        return _CHAIN_ROWS if measure.gauge.cost < DEAR else affordable
    if linkage == "bisecting":
        return len(measure)
    columns = measure.gauge.identity.shape[1]
    size = min(_BOXED_ROWS, math.sqrt(_BOXED_WORK / columns))
    if linkage == "ward":
        size = max(size, min(_PRODUCT_ROWS, math.sqrt(_PRODUCT_WORK / columns)))
    return max(_STAND_INS, int(significant(size, 2)))


def _merge_means(job: Job, points: Matrix, weights: Vector, linkage: str) -> Merges:
    """By boxes, in principal axes where those help, or for Ward by products if nothing does."""
    width, share = points.shape[1], 1.0
    if width <= _BOXED_COLUMNS and (axes := axes_of(points)) and axes.read_if_near < width / 2:
        points, share = axes.completed().turned(points), axes.read_if_near / width
    doubtful = width > _COLUMNS_READ and len(points) > _SHORT_ROWS
    if linkage == "ward" and (
        width > _BOXED_COLUMNS or (doubtful and share * columns_read(points) > _COLUMNS_READ)
    ):
        return merge_wide(job, points, weights)
    return merge_centers(job, points, weights, linkage)


def _by_means(job: Job, measure: Ruler, linkage: str, seed: int) -> _Cells:
    features, size = measure.euclidean, exact_size(measure, linkage)
    assert features is not None
    if linkage not in GEOMETRIC and len(distinct_under(job, measure)) > size:
        size = min(size, _STAND_INS)
    cells = summary(job, features, size)
    points, weights = cells.points, cells.weights
    if linkage == "bisecting":
        merges = bisect(job, points, weights, seed)
    elif linkage in GEOMETRIC:
        merges = _merge_means(job, points, weights, linkage)
    else:
        means = Features.of(f"{features.key}:{size} means", points)
        between = ruler(job, means, "euclidean" if measure.metric == "euclidean" else "sqeuclidean")
        merges = merge_chain(job, between, np.arange(len(points)), weights, linkage)
    unit = measure.from_euclidean(np.array(frame_of(job, features).unit))
    return Merges(merges.pairs, merges.heights * unit), cells.cells, cells.notices


def _by_leaders(job: Job, measure: Ruler, linkage: str, seed: int) -> _Cells:
    distinct = distinct_under(job, measure)
    rows, cells, size = distinct.firsts, distinct.groups, exact_size(measure, linkage)
    notices: tuple[str, ...] = ()
    if len(rows) > size:
        # Finding each row's leader must be affordable too.
        size = min(size, _STAND_INS, max(size // 10, measure.exact_rows**2 // len(rows)))
        rows, led = _leaders(job, measure, rows, size, seed)
        cells = led[cells]
        notices = (
            f"Approximate: the tree joins a sample of {size:,} of the {len(cells):,} rows. "
            "Each other row takes the cluster of the nearest in the sample.",
        )
    if linkage == "single":
        sources, targets, heights = spanning_edges(job, measure, rows)
        return Merges(np.column_stack([sources, targets]), heights), cells, notices
    weights = np.bincount(cells).astype(float)
    return merge_chain(job, measure, rows, weights, linkage), cells, notices


def _leaders(
    job: Job, measure: Ruler, rows: Indices, size: int, seed: int
) -> tuple[Indices, Indices]:
    """So many of `rows`, outliers among them, and for each of `rows` the nearest of those."""
    far = max(1, int(size * _FAR_SHARE))
    drawn = np.random.default_rng(seed).choice(len(rows), size - far, replace=False)
    to_drawn, near = nearest(job, measure, rows, rows[drawn], 1)
    near[drawn] = -1
    furthest = np.argsort(-near[:, 0], kind="stable")[:far]
    to_furthest, nearer = nearest(job, measure, rows, rows[furthest], 1)
    led = np.where(nearer < near, len(drawn) + to_furthest, to_drawn)[:, 0]
    chosen = np.concatenate([drawn, furthest])
    led[chosen] = np.arange(size)
    return rows[chosen], led

"""Ward's linkage for wide tables, where no box prunes a search but matrix products are quick.

Each round finds the nearest for a batch of clusters, and merges all that are each other's nearest.
Merging brings no cluster closer to a third, so an outdated cost is still a lower bound.
"""

from typing import NamedTuple

import numpy as np

from clusterdeck.engine.arrays import Floats32, Indices, Matrix, Vector
from clusterdeck.engine.clusters.trees.merges import MERGING, Merges
from clusterdeck.engine.running.blas import one_blas_thread
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.running.parallel import blocks, spread

# Searches per round. Few where merges are few: in wide data, many rows share one nearest.
_FEWEST, _MOST, _PER_MERGE = 32, 512, 16
_TASKS, _BLOCK = 4, 2048
_STRETCH = 64
_REPACK_AT = 0.85
_UNKNOWN, _GONE = -1, -2


class _Clusters(NamedTuple):
    centers: Matrix
    members: Indices
    # The cost of a pair is its squared distance over the sum of its leeways.
    leeways: Vector
    partners: Indices
    costs: Vector
    # The centres in single precision, and their squared lengths less what a product can err by.
    rough: Floats32
    squares: Vector


def merge_wide(job: Job, points: Matrix, weights: Vector) -> Merges:
    total, merges = len(points), Merges.among(len(points))
    unknown, (costs, squares) = np.full(total, _UNKNOWN), np.zeros((2, total))
    rough = np.empty(points.shape, np.float32)
    clusters = _Clusters(
        points.copy(), np.arange(total), 0.5 / weights, unknown, costs, rough, squares
    )
    _roughen_all(clusters)
    done, batch = 0, _MOST
    while done < total - 1:
        job.report(MERGING, 1 - (1 - done / total) ** 2)
        if total - done < _REPACK_AT * len(clusters.members):
            live = clusters.partners != _GONE
            clusters = _Clusters(*(part[live] for part in clusters))
            known = clusters.partners >= 0
            clusters.partners[known] = (np.cumsum(live) - 1)[clusters.partners[known]]
        queries = np.flatnonzero(clusters.partners == _UNKNOWN)
        if len(queries) > batch:
            queries = queries[np.argpartition(clusters.costs[queries], batch)[:batch]]
        _seek(clusters, queries)
        before, done = done, _join(clusters, merges, done)
        batch = _MOST if not done else min(max(_PER_MERGE * (done - before), _FEWEST), _MOST)
    return merges.ascending()


def _seek(clusters: _Clusters, queries: Indices) -> None:
    def work(part: Indices) -> None:
        asked = -2 * clusters.rough[part]
        for first, end in blocks(len(clusters.members), _BLOCK):
            _scan(clusters, part, asked @ clusters.rough[first:end].T, first)

    bounds, clusters.costs[queries] = clusters.costs[queries], 1e200
    with one_blas_thread():
        spread(work, np.array_split(queries, _TASKS))
    # Rounding must not put a merge below one of its parts.
    clusters.costs[queries] = np.maximum(clusters.costs[queries], bounds)


@kernel(fastmath=True)
def _scan(clusters: _Clusters, queries: Indices, products: Floats32, first: int) -> None:
    """The products rule most pairs out. The others are measured in full."""
    centers, _, leeways, partners, costs, _, squares = clusters
    for line, query in enumerate(queries):
        for start in range(0, products.shape[1], _STRETCH):
            near = products[line, start : start + _STRETCH]
            their_squares, their_leeways = squares[first + start :], leeways[first + start :]
            bound, hits = costs[query], 0
            room = bound * leeways[query] - squares[query]
            for lane in range(len(near)):
                hits += near[lane] + their_squares[lane] - bound * their_leeways[lane] < room
            for lane in range(len(near) if hits else 0):
                other, leeway = first + start + lane, leeways[query] + their_leeways[lane]
                least = near[lane] + their_squares[lane] + squares[query]
                if least < costs[query] * leeway and other != query:
                    square = 0.0
                    for column in range(centers.shape[1]):
                        gap = centers[query, column] - centers[other, column]
                        square += gap * gap
                    if square < costs[query] * leeway:
                        partners[query], costs[query] = other, square / leeway


@kernel()
def _join(clusters: _Clusters, merges: Merges, done: int) -> int:
    centers, members, leeways, partners, costs, _, squares = clusters
    changed = np.zeros(len(members), np.bool_)
    for kept in range(len(members)):
        gone = partners[kept]
        if gone < 0 or changed[gone] or costs[kept] > costs[gone]:
            continue
        # The partner has none nearer. Its bound is no lower than the height that it formed at.
        costs[kept] = costs[gone]
        merges.pairs[done, 0], merges.pairs[done, 1] = members[kept], members[gone]
        merges.heights[done] = np.sqrt(costs[kept])
        done += 1
        share = leeways[kept] / (leeways[kept] + leeways[gone])
        for column in range(centers.shape[1]):
            centers[kept, column] += share * (centers[gone, column] - centers[kept, column])
        _roughen(clusters, kept)
        leeways[kept], squares[gone] = share * leeways[gone], 1e300
        partners[kept], partners[gone], changed[kept], changed[gone] = _UNKNOWN, _GONE, True, True
    for slot in range(len(members)):
        if partners[slot] >= 0 and changed[partners[slot]]:
            partners[slot] = _UNKNOWN
    return done


@kernel()
def _roughen(clusters: _Clusters, slot: int) -> None:
    width, square = clusters.centers.shape[1], 0.0
    for column in range(width):
        clusters.rough[slot, column] = x = clusters.centers[slot, column]
        square += x * x
    clusters.squares[slot] = square * (1 - (width + 8) * 2.0**-22) - 1e-30


@kernel()
def _roughen_all(clusters: _Clusters) -> None:
    for slot in range(len(clusters.members)):
        _roughen(clusters, slot)

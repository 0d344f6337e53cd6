"""Merge the closest pair of weighted centres again and again.

Each cluster keeps a cost. Of any two clusters, one has a cost that is no more than their
distance. So the lowest cost marks a closest pair, unless the partner has changed since, and only
then is another sought. This holds with ties and with centroid inversions.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from clusterdeck.engine.arrays import Indices, Matrix, Vector
from clusterdeck.engine.clusters.packing.boxes import (
    ABSENT,
    LANES,
    Boxes,
    box_distances,
    boxed,
    list_cheapest,
    spatial_order,
)
from clusterdeck.engine.clusters.trees.merges import MERGING, Merges
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.running.parallel import blocks, in_waves

# Multiplications between two chances to cancel.
_WORK_PER_CALL = 2 * 10**8
# Tiles are packed afresh when this share of their clusters is left, if they are many.
_REPACK_AT, _LEAST_REPACKED = 0.75, 8 * LANES
# Partners listed by one search. Those in reserve spare most of the repeated searches.
_LISTED = 4
# The most rows of one task, so that a small table takes all cores too.
_SOUGHT = 512
_PROBES = 8
_NEVER = 2**62


class _Queue(NamedTuple):
    """A tournament: `winners[1]` is the slot of least cost, and slot `i` enters at `size + i`."""

    costs: Vector
    winners: Indices


class _Clusters(NamedTuple):
    """Per slot. Times count merges."""

    centers: Matrix
    members: Indices
    changed_at: Indices
    sought_at: Indices
    partners: Indices
    partner_costs: Matrix
    # The cost of a pair is its squared distance over the sum of its leeways.
    leeways: Matrix
    tile_leeways: Vector


def merge_centers(job: Job, points: Matrix, weights: Vector, linkage: str) -> Merges:
    """Ward's, centroid or median linkage, in linear memory."""
    total, ward, midway = len(points), linkage == "ward", linkage == "median"
    merges = Merges.among(total)
    members, (changed_at, sought_at) = np.arange(total), np.zeros((2, total), np.int64)
    partners, costs = np.full((total, _LISTED), -1), np.zeros((total, _LISTED))
    live, done = np.arange(total), 0
    while done < total - 1:
        live = live[spatial_order(points[live])]
        slots = np.zeros(len(points), np.int64)
        slots[live] = np.arange(len(live))
        unchanged = (partners >= 0) & (changed_at[partners] <= sought_at[:, None])
        partners, costs = np.where(unchanged, slots[partners], -1)[live], costs[live]
        points, members = points[live], members[live]
        changed_at, sought_at = changed_at[live], sought_at[live]
        boxes = boxed(points, weights[live])
        leeways = np.full_like(boxes.weights, ABSENT)
        leeways.ravel()[: len(live)] = 0.5 / weights[live] if ward else 0.5
        clusters = _Clusters(
            points, members, changed_at, sought_at, partners, costs, leeways, leeways.max(axis=1)
        )
        per_call = 1 + _WORK_PER_CALL // points.size
        if done == 0:
            seek = partial(_seek_all, boxes, clusters)
            in_waves(job, "Finding the closest rows", seek, blocks(total, min(per_call, _SOUGHT)))
        queue = _queue(costs[:, 0].copy())
        stop = total - (int(len(live) * _REPACK_AT) if len(live) > _LEAST_REPACKED else 1)
        while done < stop:
            job.report(MERGING, done / total)
            done = _join_centers(boxes, clusters, queue, merges, ward, midway, done, stop, per_call)
        weights = boxes.weights.ravel()
        live = np.flatnonzero(weights)
    return merges


def columns_read(points: Matrix) -> float:
    """What a search costs for each point, in columns, given the boxes that it can skip."""
    points = points[spatial_order(points)]
    boxes = boxed(points, np.ones(len(points)))
    gaps, shares = np.empty(len(boxes.tiles)), []
    for probe in range(0, len(points), 1 + len(points) // _PROBES):
        squares = np.square(points - points[probe]).sum(axis=1)
        box_distances(boxes, points, probe, gaps)
        shares.append(np.mean(gaps <= np.sort(squares)[: _LISTED + 1][-1]))
    return float(np.mean(shares) * points.shape[1])


def _queue(costs: Vector) -> _Queue:
    queue = _Queue(costs, np.tile(np.arange(len(costs)), 2))
    _play_all(queue)
    return queue


@kernel(inline=True)
def _play(costs: Vector, winners: Indices, match: int) -> None:
    one, other = winners[2 * match], winners[2 * match + 1]
    winners[match] = one if costs[one] <= costs[other] else other


@kernel()
def _play_all(queue: _Queue) -> None:
    for match in range(len(queue.costs) - 1, 0, -1):
        _play(queue.costs, queue.winners, match)


@kernel()
def _enter(queue: _Queue, slot: int, cost: float) -> None:
    costs, winners = queue
    costs[slot] = cost
    match = (len(costs) + slot) // 2
    while match:
        _play(costs, winners, match)
        match //= 2


@kernel(inline=True)
def _seek(boxes: Boxes, clusters: _Clusters, slot: int, gaps: Vector, distances: Vector) -> None:
    centers, _, _, _, partners, costs, leeways, widest = clusters
    own = leeways[slot // LANES, slot % LANES]
    list_cheapest(
        boxes, leeways, widest, centers, slot, slot, own, partners, costs, gaps, distances
    )


@kernel()
def _seek_all(boxes: Boxes, clusters: _Clusters, span: tuple[int, int]) -> None:
    gaps, distances = np.empty(len(boxes.tiles)), np.empty(LANES)
    for slot in range(span[0], span[1]):
        _seek(boxes, clusters, slot, gaps, distances)


@kernel()
def _join_centers(
    boxes: Boxes,
    clusters: _Clusters,
    queue: _Queue,
    merges: Merges,
    ward: bool,
    midway: bool,
    done: int,
    stop: int,
    searches: int,
) -> int:
    """Go on until `stop` merges are done or the searches are used up. Gives the merges done."""
    tiles, weights, low, high = boxes
    centers, members, changed_at, sought_at, partners, costs, leeways, _ = clusters
    gaps, distances = np.empty(len(tiles)), np.empty(LANES)
    while done < stop and searches:
        kept = queue.winners[1]
        gone, cost = -1, 0.0
        for rank in range(_LISTED):
            partner, cost = partners[kept, rank], costs[kept, rank]
            if partner >= 0 and changed_at[partner] <= sought_at[kept]:
                gone = partner
                break
        # With no partner left, the last one's cost is still a bound for all that were not listed.
        if cost > queue.costs[kept]:
            _enter(queue, kept, cost)
            continue
        if gone >= 0:
            merges.pairs[done, 0], merges.pairs[done, 1] = members[kept], members[gone]
            merges.heights[done] = np.sqrt(cost)
            done += 1
            # The heavier one stays, because it moves less and so stretches its box less.
            if weights[kept // LANES, kept % LANES] < weights[gone // LANES, gone % LANES]:
                kept, gone = gone, kept
            tile, lane, gone_tile, gone_lane = (
                kept // LANES,
                kept % LANES,
                gone // LANES,
                gone % LANES,
            )
            weights[tile, lane] += weights[gone_tile, gone_lane]
            share = 0.5 if midway else weights[gone_tile, gone_lane] / weights[tile, lane]
            for column in range(centers.shape[1]):
                x = centers[kept, column] + share * (centers[gone, column] - centers[kept, column])
                centers[kept, column] = tiles[tile, column, lane] = x
                low[column, tile] = min(low[column, tile], x)
                high[column, tile] = max(high[column, tile], x)
            if ward:
                leeways[tile, lane] = 0.5 / weights[tile, lane]
            weights[gone_tile, gone_lane], leeways[gone_tile, gone_lane] = 0.0, ABSENT
            changed_at[kept], changed_at[gone] = done, _NEVER
            _enter(queue, gone, np.inf)
        _seek(boxes, clusters, kept, gaps, distances)
        _enter(queue, kept, costs[kept, 0])
        sought_at[kept] = done
        searches -= 1
    return done

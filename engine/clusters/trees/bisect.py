"""Bisecting k-means: split every cluster in two, down to single points.

A cluster's height is the root of twice its SSE, which for two rows is their distance. So going
down the tree splits the loosest cluster first.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from clusterdeck.engine.arrays import Indices, Mask, Matrix, Vector
from clusterdeck.engine.clusters.trees.merges import Merges
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.running.parallel import blocks, in_waves

# Clusters near the top, which a cut is likely to show, get many starts.
_TOP_SHARE, _TOP_ROWS, _MANY_STARTS, _FEW_STARTS = 1 / 128, 8, 16, 2
_TRIAL_POINTS = 1024
_MOST_STEPS = 50
_TASKS = 16


class _Line(NamedTuple):
    """The points, rearranged so that every cluster is one stretch."""

    points: Matrix
    weights: Vector
    members: Indices
    sides: Mask


def bisect(job: Job, points: Matrix, weights: Vector, seed: int) -> Merges:
    total, random = len(points), np.random.default_rng(seed)
    # Shuffled, so that the first points of any stretch are a fair sample of it.
    order = random.permutation(total)
    line = _Line(points[order], weights[order], order, np.zeros(total, np.bool_))
    draws, top = random.random((_MANY_STARTS, 2)), max(int(total * _TOP_SHARE), _TOP_ROWS)
    merges, left = Merges.among(total), total - 1
    spans, ceilings = np.array([[0, 0, total]]), np.array([np.inf])
    while left:
        sse = np.empty(len(spans))
        split = partial(_split_all, line, spans, sse, draws, top)
        in_waves(job, "Splitting clusters", split, blocks(len(spans), 1 + len(spans) // _TASKS))
        # Rounding must not put a cluster above the one that it came from.
        heights = np.minimum(np.sqrt(2 * sse), ceilings)
        level = slice(left - len(spans), left)
        merges.pairs[level], merges.heights[level] = line.members[spans[:, :2]], heights
        left -= len(spans)
        halves = np.concatenate([spans[:, [0, 0, 1]], spans[:, [1, 1, 2]]])
        several = halves[:, 2] - halves[:, 0] > 1
        spans, ceilings = np.ascontiguousarray(halves[several]), np.tile(heights, 2)[several]
    return merges.ascending()


@kernel()
def _split_all(
    line: _Line, spans: Indices, sse: Vector, draws: Matrix, top: int, task: tuple[int, int]
) -> None:
    """For each (start, middle, stop) of the task, find the middle and the SSE before the split."""
    width = line.points.shape[1]
    centers, best, sums = np.empty((2, width)), np.empty((2, width)), np.empty((2, width))
    for span in range(task[0], task[1]):
        start, stop = spans[span, 0], spans[span, 2]
        sse[span] = _centre(line, start, stop, sums)
        tried, most = min(stop, start + _TRIAL_POINTS), -1.0
        for attempt in range(_MANY_STARTS if stop - start >= top else _FEW_STARTS):
            _seed(line, start, tried, draws[attempt, 0], draws[attempt, 1], centers)
            gain = _settle(line, start, tried, centers, sums)
            if gain > most:
                most, centers, best = gain, best, centers
        _settle(line, start, stop, best, sums)
        middle = _part(line, start, stop)
        # Points that only rounding tells apart may be split anywhere.
        spans[span, 1] = middle if start < middle < stop else (start + stop) // 2


@kernel(fastmath=True)
def _centre(line: _Line, start: int, stop: int, sums: Matrix) -> float:
    """Move the stretch's mean to 0, so that no offset costs digits, and give its SSE."""
    points, weights, _, _ = line
    mass = sse = 0.0
    for column in range(points.shape[1]):
        sums[0, column] = 0.0
    for point in range(start, stop):
        mass += weights[point]
        for column in range(points.shape[1]):
            sums[0, column] += weights[point] * points[point, column]
    for point in range(start, stop):
        for column in range(points.shape[1]):
            points[point, column] -= sums[0, column] / mass
            sse += weights[point] * points[point, column] ** 2
    return sse


@kernel(fastmath=True)
def _seed(line: _Line, start: int, stop: int, one: float, two: float, centers: Matrix) -> None:
    """As k-means++ does: any point, and then one drawn by its squared distance from that."""
    points, first = line.points, start + int(one * (stop - start))
    reached, goal, second = 0.0, np.inf, first
    for _ in range(2):
        for second in range(start, stop):
            for column in range(points.shape[1]):
                reached += (points[second, column] - points[first, column]) ** 2
            if reached > goal:
                break
        reached, goal = 0.0, two * reached
    for column in range(points.shape[1]):
        centers[0, column], centers[1, column] = points[first, column], points[second, column]


@kernel(fastmath=True)
def _settle(line: _Line, start: int, stop: int, centers: Matrix, sums: Matrix) -> float:
    """Lloyd's algorithm for two centres. Writes the sides, and gives what they take off the SSE."""
    points, weights, _, sides = line
    width, masses, gain = points.shape[1], np.zeros(2), 0.0
    for column in range(width):
        sums[0, column] = sums[1, column] = 0.0
    for step in range(_MOST_STEPS):
        border, moved = 0.0, False
        for column in range(width):
            border += (centers[1, column] ** 2 - centers[0, column] ** 2) / 2
        for point in range(start, stop):
            along = 0.0
            for column in range(width):
                along += points[point, column] * (centers[1, column] - centers[0, column])
            side = int(along > border)
            if step == 0 or side != sides[point]:
                joins, leaves = weights[point], weights[point] if step else 0.0
                sides[point], moved = side, True
                masses[side] += joins
                masses[1 - side] -= leaves
                for column in range(width):
                    sums[side, column] += joins * points[point, column]
                    sums[1 - side, column] -= leaves * points[point, column]
        if not (moved and masses[0] and masses[1]):
            break
        gain = 0.0
        for side in range(2):
            for column in range(width):
                centers[side, column] = sums[side, column] / masses[side]
                gain += sums[side, column] * centers[side, column]
    return gain


@kernel()
def _part(line: _Line, start: int, stop: int) -> int:
    """Bring the first side to the front, and give where the second starts."""
    points, weights, members, sides = line
    middle = start
    for point in range(start, stop):
        if not sides[point]:
            weights[point], weights[middle] = weights[middle], weights[point]
            members[point], members[middle] = members[middle], members[point]
            for column in range(points.shape[1]):
                kept = points[point, column]
                points[point, column] = points[middle, column]
                points[middle, column] = kept
            middle += 1
    return middle

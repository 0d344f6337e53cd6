"""One search, by kd-tree or by matrix products: each query's cheapest points in other groups.

A pair costs the largest of its squared distance, the point's floor and the query's own floor.
With a group per point and floors of zero, that is a search for nearest neighbours.
"""

from typing import NamedTuple

import numpy as np

from clusterdeck.engine.arrays import Codes, Floats32, Indices, Matrix, Vector
from clusterdeck.engine.compiling import kernel
from clusterdeck.engine.neighbors.kdtree import LEAF, KdTree

_DEEPEST = 128
_STRIDE = 64


class Search(NamedTuple):
    queries: Indices
    # Per point.
    groups: Indices
    floors: Vector
    own_floors: Vector
    # Per group: only cheaper pairs are wanted. It falls whenever a query's heap is full.
    bounds: Vector
    # Per query: a max-heap of costs, infinite at first, and the points that go with them.
    costs: Matrix
    found: Codes


@kernel()
def _sink(costs: Matrix, found: Codes, heap: int, size: int, cost: float, point: int) -> None:
    """Replace the top of a heap."""
    slot, child = 0, 1
    while child < size:
        child += costs[heap, min(child + 1, size - 1)] > costs[heap, child]
        if costs[heap, child] <= cost:
            break
        costs[heap, slot], found[heap, slot] = costs[heap, child], found[heap, child]
        slot, child = child, 2 * child + 1
    costs[heap, slot], found[heap, slot] = cost, point


@kernel()
def search_tree(tree: KdTree, node_groups: Indices, node_floors: Vector, search: Search) -> None:
    """Queries ascend, and those of one leaf walk the tree together, starting from that leaf.

    Squares are summed column by column without fused operations, as scikit-learn's trees do,
    so that a distance on the very edge of a radius falls on the same side of it.
    """
    queries, groups, floors, own_floors, bounds, costs, found = search
    leaves, start, right, axis, low, high = tree
    _, width, lanes = leaves.shape
    gaps, squares = np.empty(lanes), np.empty(lanes)
    stack = np.empty(_DEEPEST, np.int64)
    end = 0
    while end < len(queries):
        first, home = end, queries[end] // LEAF
        shared = groups[queries[first]]
        while end < len(queries) and queries[end] // LEAF == home:
            shared = shared if groups[queries[end]] == shared else -2
            end += 1

        node = depth = 0
        while right[node]:
            goes_right = home * LEAF >= start[right[node]]
            stack[depth] = node + 1 if goes_right else right[node]
            node = right[node] if goes_right else node + 1
            depth += 1
        stack[depth] = home_node = node

        while depth >= 0:
            node = stack[depth]
            depth -= 1
            if node_groups[node] == shared:
                continue
            for lane in range(lanes):
                gaps[lane] = 0.0
            for column in range(width):
                least, most = low[node, column], high[node, column]
                for lane in range(lanes):
                    value = leaves[home, column, lane]
                    gap = value - min(max(value, least), most)
                    gaps[lane] += gap * gap

            for heap in range(first, end):
                query = queries[heap]
                own_lane, group = query % LEAF, groups[query]
                bound = bounds[group]
                lowest = max(gaps[own_lane], node_floors[node], own_floors[query])
                if lowest >= bound or node_groups[node] == group:
                    continue
                if right[node]:
                    column = axis[node]
                    center = (low[home_node, column] + high[home_node, column]) / 2
                    left_first = center < high[node + 1, column]
                    stack[depth + 1] = right[node] if left_first else node + 1
                    stack[depth + 2] = node + 1 if left_first else right[node]
                    depth += 2
                    break

                leaf = start[node] // LEAF
                for lane in range(lanes):
                    squares[lane] = 0.0
                for column in range(width):
                    value = leaves[home, column, own_lane]
                    for lane in range(lanes):
                        gap = leaves[leaf, column, lane] - value
                        squares[lane] += gap * gap
                close = 0
                for lane in range(lanes):
                    close += squares[lane] < bound
                if not close:
                    continue
                for lane in range(lanes):
                    point = leaf * LEAF + lane
                    if squares[lane] < bound and groups[point] != group:
                        cost = max(squares[lane], floors[point], own_floors[query])
                        if cost < bound:
                            _sink(costs, found, heap, costs.shape[1], cost, point)
                            bound = min(bound, costs[heap, 0])
                bounds[group] = bound


@kernel(fastmath=True)
def _squared_distance(values: Matrix, one: int, other: int) -> float:
    total = 0.0
    for column in range(values.shape[1]):
        gap = values[one, column] - values[other, column]
        total += gap * gap
    return total


@kernel()
def search_block(values: Matrix, at_least: Floats32, offset: int, search: Search) -> None:
    """`at_least[query, j]` is a lower bound on the squared distance to point `offset + j`."""
    queries, groups, floors, own_floors, bounds, costs, found = search
    for heap in range(len(queries)):
        query = queries[heap]
        group, own_floor = groups[query], own_floors[query]
        bound = bounds[group]
        for first in range(0, at_least.shape[1], _STRIDE):
            stretch = at_least[heap, first : first + _STRIDE]
            close = 0
            for step in range(len(stretch)):
                close += stretch[step] < bound
            if not close or own_floor >= bound:
                continue
            for step in range(len(stretch)):
                point = offset + first + step
                floor = max(floors[point], own_floor)
                if stretch[step] < bound and floor < bound and groups[point] != group:
                    cost = max(_squared_distance(values, query, point), floor)
                    if cost < bound:
                        _sink(costs, found, heap, costs.shape[1], cost, point)
                        bound = min(bound, costs[heap, 0])
        bounds[group] = bound


@kernel()
def sort_heaps(costs: Matrix, found: Codes) -> None:
    for heap in range(len(costs)):
        for last in range(costs.shape[1] - 1, 0, -1):
            cost, point = costs[heap, last], found[heap, last]
            costs[heap, last], found[heap, last] = costs[heap, 0], found[heap, 0]
            _sink(costs, found, heap, last, cost, point)

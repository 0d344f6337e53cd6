"""One search, by kd-tree or by matrix products: each query's cheapest points in other groups.

A pair costs the largest of its squared distance, the point's floor and the query's own floor.
With a group per point and floors of zero, that is a search for nearest neighbours.
"""

from typing import NamedTuple

import numpy as np

from clusterdeck.engine.arrays import Codes, Floats32, Indices, Matrix, Vector
from clusterdeck.engine.neighbors.kdtree import LEAF
from clusterdeck.engine.neighbors.lanes import (
    RUN,
    below,
    filled,
    first_lane,
    load,
    shift_run,
    store,
)
from clusterdeck.engine.neighbors.walk import (
    DEEPEST,
    Index,
    box_squares,
    leaf_squares,
    stack_children,
    stack_home,
)
from clusterdeck.engine.running.compiling import kernel

_STRIDE = 64
_LONGEST_SORTED = 1024
_LIMITS, _SQUARES = range(2)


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


@kernel(inline=True)
def _admit(costs: Matrix, found: Codes, heap: int, cost: float, point: int) -> None:
    """Replace the top of a heap. A short one is kept in falling order, which takes no branches."""
    size = costs.shape[1]
    if size == 1 or size > _LONGEST_SORTED:
        _sink(costs, found, heap, size, cost, point)
        return
    for first in range(0, size - RUN, RUN):
        after = costs[heap, first + RUN], found[heap, first + RUN]
        shift_run(costs, found, (heap, first), cost, point, after)
    shift_run(costs, found, (heap, size - RUN), cost, point, (-1.0, np.int32(0)))


@kernel()
def search_tree(index: Index, node_groups: Indices, node_floors: Vector, search: Search) -> None:
    """Queries ascend, and those of one leaf walk the tree together, starting from that leaf."""
    queries, groups, floors, own_floors, bounds, costs, found = search
    (leaves, start, right, axis, low, high), full, slack = index
    # Per lane of the home leaf: its query's heap, and the square from which a box is of no use.
    heaps, scratch = np.empty(LEAF, np.int64), np.empty((2, LEAF))
    stack = np.empty(DEEPEST, np.int64)
    end = 0
    while end < len(queries):
        home, shared, asking = queries[end] // LEAF, groups[queries[end]], 0
        while end < len(queries) and queries[end] // LEAF == home:
            query = queries[end]
            shared = shared if groups[query] == shared else -2
            heaps[query % LEAF], scratch[_LIMITS, query % LEAF] = end, np.inf
            asking |= 1 << query % LEAF
            end += 1

        depth = stack_home(start, right, home, stack)
        home_node = stack[depth]
        while depth >= 0 and asking:
            node = stack[depth]
            depth -= 1
            if node_groups[node] == shared:
                continue
            gaps = box_squares(leaves, home, low, high, node)
            near = asking & below(gaps, load(scratch, (_LIMITS, 0)))
            leaf, node_group, node_floor = start[node] // LEAF, node_groups[node], node_floors[node]

            while near:
                lane = first_lane(near)
                near &= near - 1
                query = home * LEAF + lane
                group, own_floor = groups[query], own_floors[query]
                bound = bounds[group]
                scratch[_LIMITS, lane] = bound + slack
                if own_floor >= bound:
                    asking &= ~(1 << lane)
                    continue
                if node_floor >= bound or node_group == group:
                    continue
                if right[node]:
                    depth = stack_children(right, axis, low, high, home_node, node, stack, depth)
                    break

                squares = leaf_squares(leaves, leaf, home, lane)
                close = below(squares, filled(bound + slack))
                if not close:
                    continue
                if slack:
                    squares = leaf_squares(full, leaf, home, lane)
                    close = below(squares, filled(bound))
                store(scratch, (_SQUARES, 0), squares)
                heap = heaps[lane]
                while close:
                    other = first_lane(close)
                    close &= close - 1
                    point = leaf * LEAF + other
                    cost = max(scratch[_SQUARES, other], floors[point], own_floor)
                    if cost < bound and groups[point] != group:
                        _admit(costs, found, heap, cost, point)
                        bound = min(bound, costs[heap, 0])
                bounds[group], scratch[_LIMITS, lane] = bound, bound + slack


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
                        _admit(costs, found, heap, cost, point)
                        bound = min(bound, costs[heap, 0])
        bounds[group] = bound


def empty_heaps(queries: int, count: int) -> tuple[Matrix, Codes]:
    """Costs and points for a `Search`. Short heaps are padded with costs that nothing beats."""
    padding = -count % RUN if 1 < count <= _LONGEST_SORTED else 0
    costs = np.full((queries, count + padding), np.inf)
    costs[:, count:] = -1
    return costs, np.zeros(costs.shape, np.int32)


def ascending(costs: Matrix, found: Codes, count: int) -> tuple[Matrix, Codes]:
    if count <= _LONGEST_SORTED:
        return costs[:, count - 1 :: -1], found[:, count - 1 :: -1]
    _sort_heaps(costs, found)
    return costs, found


@kernel()
def _sort_heaps(costs: Matrix, found: Codes) -> None:
    for heap in range(len(costs)):
        for last in range(costs.shape[1] - 1, 0, -1):
            cost, point = costs[heap, last], found[heap, last]
            costs[heap, last], found[heap, last] = costs[heap, 0], found[heap, 0]
            _sink(costs, found, heap, last, cost, point)

"""The steps by which the points of one leaf, their home, walk a kd-tree together."""

from typing import Any, NamedTuple

from clusterdeck.engine.arrays import Array, Indices, Matrix
from clusterdeck.engine.neighbors.kdtree import LEAF, KdTree
from clusterdeck.engine.neighbors.lanes import filled, higher, load, lower, plus, squared_gap
from clusterdeck.engine.running.compiling import kernel

DEEPEST = 128


class Index(NamedTuple):
    """A tree over the columns, or over a few axes that never overstate a distance."""

    tree: KdTree
    # The columns, laid out like the tree's leaves.
    full: Array
    # What rounding can add to a squared distance along the axes; 0 for a tree over the columns.
    slack: float


@kernel(inline=True)
def stack_home(start: Indices, right: Indices, home: int, stack: Indices) -> int:
    """Stack the nodes beside the way down to the home leaf, and then that. Gives its depth."""
    node = depth = 0
    while right[node]:
        goes_right = home * LEAF >= start[right[node]]
        stack[depth] = node + 1 if goes_right else right[node]
        node = right[node] if goes_right else node + 1
        depth += 1
    stack[depth] = node
    return depth


@kernel(inline=True)
def stack_children(
    right: Indices,
    axis: Indices,
    low: Matrix,
    high: Matrix,
    home_node: int,
    node: int,
    stack: Indices,
    depth: int,
) -> int:
    """The one nearer to home goes on top. Gives its depth."""
    column = axis[node]
    left_first = (low[home_node, column] + high[home_node, column]) / 2 < high[node + 1, column]
    stack[depth + 1] = right[node] if left_first else node + 1
    stack[depth + 2] = node + 1 if left_first else right[node]
    return depth + 2


@kernel(inline=True)
def box_squares(leaves: Array, home: int, low: Matrix, high: Matrix, node: int) -> Any:
    """From each point of the home leaf to a node's box."""
    total = filled(0.0)
    for column in range(leaves.shape[1]):
        values = load(leaves, (home, column, 0))
        inside = lower(higher(values, filled(low[node, column])), filled(high[node, column]))
        total = plus(total, squared_gap(values, inside))
    return total


@kernel(inline=True)
def leaf_squares(leaves: Array, leaf: int, home: int, lane: int) -> Any:
    """From one point of the home leaf to all of `leaf`.

    Squares are summed column by column without fused operations, as scikit-learn's trees do,
    so that a distance on the very edge of a radius falls on the same side of it.
    """
    total = filled(0.0)
    for column in range(leaves.shape[1]):
        own = filled(leaves[home, column, lane])
        total = plus(total, squared_gap(load(leaves, (leaf, column, 0)), own))
    return total

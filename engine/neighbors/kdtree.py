"""A kd-tree whose leaves are blocks that vector instructions can scan."""

from typing import NamedTuple

import numpy as np

from clusterdeck.engine.arrays import Array, Indices, Matrix, Vector
from clusterdeck.engine.neighbors.lanes import LANES, aligned
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.parallel import blocks, spread

LEAF = LANES

# Subtrees of up to so many nodes are one task.
_NODES_PER_TASK = 2**10
_LEAVES_AT_ONCE = 2**8


class KdTree(NamedTuple):
    """Nodes are in preorder, so the left child of a node is the next one.

    Points go by their position: leaf `j` holds the `LEAF` positions from `j * LEAF`.
    """

    # [leaf, column, lane]. The last leaf is filled up with infinities.
    leaves: Array
    # Per node: its first position, its right child (0 for a leaf), its split column, its box.
    start: Indices
    right: Indices
    axis: Indices
    low: Matrix
    high: Matrix


def build(values: Array, at_steps: bool = False) -> tuple[KdTree, Indices]:
    """The tree, and the row at each position. Without `at_steps` it is balanced."""
    rows, width = values.shape
    count = -(-rows // LEAF)
    nodes = 2 * count - 1
    columns = np.empty((width, rows))
    for first, end in blocks(rows, _LEAVES_AT_ONCE * LEAF):
        columns[:, first:end] = values[first:end].T
    order = np.arange(rows)
    start, right, axis = np.zeros((3, nodes), np.int64)
    low, high = np.empty((2, nodes, width))
    stop = np.full(nodes, rows)

    def split(span: tuple[int, int]) -> list[tuple[int, int]]:
        """Split all nodes of a small subtree, or the top of a large one. Gives what is left."""
        top, end = span
        whole = end - top <= _NODES_PER_TASK
        last = end if whole else top + 1
        _split(columns, order, start, stop, right, axis, low, high, at_steps, top, last)
        return [] if whole else [(top + 1, int(right[top])), (int(right[top]), end)]

    spans = [(0, nodes)]
    while spans:
        spans = [span for left in spread(split, spans) for span in left]
    return KdTree(leaves_of(values, order), start, right, axis, low, high), order


def leaves_of(values: Matrix, order: Indices) -> Array:
    """The rows in this order, as `KdTree.leaves`."""
    count, width = -(-len(order) // LEAF), values.shape[1]
    leaves, values = aligned((count, width, LEAF)), np.ascontiguousarray(values)
    rows = np.append(order, np.zeros(count * LEAF - len(order), np.int64)).reshape(count, LEAF)

    def fill(span: tuple[int, int]) -> None:
        leaves[slice(*span)] = values.take(rows[slice(*span)], axis=0).transpose(0, 2, 1)

    spread(fill, blocks(count, _LEAVES_AT_ONCE))
    leaves[-1:, :, len(order) - (count - 1) * LEAF :] = np.inf
    return leaves


@kernel()
def _split(
    columns: Matrix,
    order: Indices,
    start: Indices,
    stop: Indices,
    right: Indices,
    axis: Indices,
    low: Matrix,
    high: Matrix,
    at_steps: bool,
    first_node: int,
    end_node: int,
) -> None:
    """Halve each node along its widest column, by count, so that duplicates cannot skew it."""
    for node in range(first_node, end_node):
        first, end = start[node], stop[node]
        widest = -1.0
        for column in range(len(columns)):
            least, most = np.inf, -np.inf
            for position in range(first, end):
                least = min(least, columns[column, position])
                most = max(most, columns[column, position])
            low[node, column], high[node, column] = least, most
            if most - least > widest:
                widest, axis[node] = most - least, column
        if end - first > LEAF:
            left_leaves = (end - first + LEAF - 1) // LEAF // 2
            if at_steps:
                left_leaves = _step(columns, low, high, axis, node, first, end) or left_leaves
            middle = first + left_leaves * LEAF
            _select(columns, order, axis[node], first, end - 1, middle)
            right[node] = node + 2 * left_leaves
            start[node + 1], stop[node + 1] = first, middle
            start[right[node]], stop[right[node]] = middle, end


@kernel()
def _step(
    columns: Matrix, low: Matrix, high: Matrix, axis: Indices, node: int, first: int, end: int
) -> int:
    """Turn `axis` to a column with two values far apart, and give the leaves below; or else 0.

    Halving would leave both values of a tick or a category's level on one side, again and again.
    """
    keys, size, total = columns[axis[node]], end - first, 0.0
    for step in range(size // 2):
        total += abs(keys[first + step] - keys[end - 1 - step])
    # Half the usual gap between two rows along the widest column.
    best, leaves = total / size, 0
    for column in range(len(columns)):
        least, most = low[node, column], high[node, column]
        below = above = 0
        for position in range(first, end if most > least else first):
            below += columns[column, position] == least
            above += columns[column, position] == most
            if below + above <= position - first:
                break
        worth = (most - least) * (1 + min(below, above) / size)
        if below + above == size and worth > best:
            # The side of the commoner value gets none of the other.
            leaves = below // LEAF if below > above else -(-below // LEAF)
            best, axis[node], leaves = worth, column, min(max(leaves, 1), (size - 1) // LEAF)
    return leaves


@kernel()
def _select(columns: Matrix, order: Indices, axis: int, first: int, last: int, rank: int) -> None:
    """Quickselect: afterwards no point before `rank` lies above one from `rank` on."""
    keys = columns[axis]
    while first < last:
        # A scrambled choice of pivot, because sorted and mirrored columns are common.
        pivot = keys[first + (first * 7919 + last * 104729) % 1000003 % (last - first + 1)]
        up, down = first, last
        while up <= down:
            while keys[up] < pivot:
                up += 1
            while keys[down] > pivot:
                down -= 1
            if up <= down:
                order[up], order[down] = order[down], order[up]
                for column in range(len(columns)):
                    kept = columns[column, up]
                    columns[column, up] = columns[column, down]
                    columns[column, down] = kept
                up += 1
                down -= 1
        if down < rank:
            first = up
        if rank < up:
            last = down


@kernel()
def summarize(
    tree: KdTree, groups: Indices, floors: Vector, node_groups: Indices, node_floors: Vector
) -> None:
    """Fill in each node's lowest floor, and the group of all its points, or -1 if they differ."""
    for node in range(len(tree.start) - 1, -1, -1):
        first, right = tree.start[node], tree.right[node]
        if right:
            group = node_groups[right] if node_groups[right] == node_groups[node + 1] else -1
            floor = min(node_floors[right], node_floors[node + 1])
        else:
            group, floor = groups[first], np.inf
            for position in range(first, min(first + LEAF, len(groups))):
                group = group if groups[position] == group else -1
                floor = min(floor, floors[position])
        node_groups[node], node_floors[node] = group, floor

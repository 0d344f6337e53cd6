"""Whether a graph can be drawn without crossings: the left-right test (Brandes, 2009).

A graph is a chain of arcs for each node: `first[node]`, then `after[arc]` until -1. An arc leads
to `ends[arc]`, and `arc ^ 1` is the same link the other way.
"""

import numpy as np

from clusterdeck.engine.arrays import Codes
from clusterdeck.engine.running.compiling import kernel

# A side is a chain of back arcs, kept as its lowest and its highest. A pair is two sides that
# cannot lie on the same side of the search tree.
_LOW, _HIGH = 0, 1


@kernel()
def is_planar(first: Codes, after: Codes, ends: Codes) -> bool:
    size, arcs = len(first), len(ends)
    height, parent = np.empty(size, np.int32), np.empty(size, np.int32)
    leading, cursor = np.empty(size, np.int32), np.empty(size, np.int32)
    low, following = np.empty(arcs, np.int32), np.empty(arcs, np.int32)
    _orient(first, after, ends, height, parent, low, leading, following)
    below, floor = np.empty(arcs, np.int32), np.empty(arcs, np.int32)
    pairs = np.empty((arcs + 1, 2, 2), np.int32)
    for node in range(size):
        cursor[node] = leading[node]
    for root in range(size):
        node, top = root, 0
        while height[root] == 0:
            arc = cursor[node]
            if arc >= 0:
                cursor[node], floor[arc] = following[arc], top
                if parent[ends[arc]] == arc:
                    node = ends[arc]
                    continue
                pairs[top, 0, _LOW] = pairs[top, 0, _HIGH] = below[arc] = -1
                pairs[top, 1, _LOW] = pairs[top, 1, _HIGH] = arc
                top += 1
            elif node == root:
                break
            else:
                arc = parent[node]
                node = ends[arc ^ 1]
                top = _close(pairs, top, below, low, height[node])
            if low[arc] < height[node] and arc != leading[node]:
                top = _constrain(pairs, top, floor[arc], below, low, low[arc], low[parent[node]])
                if top < 0:
                    return False
    return True


@kernel()
def _orient(
    first: Codes,
    after: Codes,
    ends: Codes,
    height: Codes,
    parent: Codes,
    low: Codes,
    leading: Codes,
    following: Codes,
) -> None:
    """Search depth first, and chain each node's outgoing arcs by how low they lead back."""
    size = len(first)
    cursor, by_depth = np.empty(size, np.int32), np.empty(2 * size, np.int32)
    second = np.empty(len(ends), np.int32)
    for node in range(size):
        height[node] = parent[node] = leading[node] = -1
        by_depth[node] = by_depth[size + node] = -1
        cursor[node] = first[node]
    for root in range(size):
        if height[root] >= 0:
            continue
        node, height[root] = root, 0
        while node != root or cursor[node] >= 0:
            arc = cursor[node]
            if arc < 0:
                arc = parent[node]
                node = ends[arc ^ 1]
            else:
                other, cursor[node] = ends[arc], after[arc]
                if height[other] > height[node] or arc ^ 1 == parent[node]:
                    continue
                low[arc] = second[arc] = height[node]
                if height[other] < 0:
                    parent[other], height[other] = arc, height[node] + 1
                    node = other
                    continue
                low[arc] = height[other]
            depth = 2 * low[arc] + (second[arc] < height[node])
            following[arc], by_depth[depth] = by_depth[depth], arc
            above = parent[node]
            if above >= 0:
                if low[arc] != low[above]:
                    second[above] = min(second[above], max(low[arc], low[above]))
                second[above] = min(second[above], second[arc])
                low[above] = min(low[above], low[arc])
    for depth in range(2 * size - 1, -1, -1):
        arc = by_depth[depth]
        while arc >= 0:
            node, rest = ends[arc ^ 1], following[arc]
            following[arc], leading[node] = leading[node], arc
            arc = rest


@kernel(inline=True)
def _close(pairs: Codes, top: int, below: Codes, low: Codes, height: int) -> int:
    """Drop the back arcs that end at this height. Gives the number of pairs left."""
    while top:
        for side in range(2):
            arc = pairs[top - 1, side, _HIGH]
            while arc >= 0 and low[arc] == height:
                arc = below[arc]
            pairs[top - 1, side, _HIGH] = arc
        if pairs[top - 1, 0, _HIGH] >= 0 or pairs[top - 1, 1, _HIGH] >= 0:
            break
        top -= 1
    return top


@kernel()
def _constrain(
    pairs: Codes, top: int, floor: int, below: Codes, low: Codes, reach: int, lowest: int
) -> int:
    """Merge an arc's pairs, from `floor` up, with the earlier ones that end above its `reach`.

    Gives the number of pairs left, or -1 if arcs must cross.
    """
    merged = len(pairs) - 1
    pairs[merged, 0, _HIGH] = pairs[merged, 1, _HIGH] = -1
    while top > floor:
        top -= 1
        side = 1 if pairs[top, 1, _HIGH] >= 0 else 0
        if pairs[top, 1 - side, _HIGH] >= 0:
            return -1
        if low[pairs[top, side, _LOW]] > lowest:
            _append(pairs, below, 1, top, side)
    while top:
        left, right = pairs[top - 1, 0, _HIGH], pairs[top - 1, 1, _HIGH]
        left_clashes = left >= 0 and low[left] > reach
        right_clashes = right >= 0 and low[right] > reach
        if left_clashes and right_clashes:
            return -1
        if not (left_clashes or right_clashes):
            break
        top, side = top - 1, 1 if right_clashes else 0
        for into in range(2):
            _append(pairs, below, into, top, side ^ into)
    for side in range(2):
        for end in range(2):
            pairs[top, side, end] = pairs[merged, side, end]
    return top + 1 if max(pairs[top, 0, _HIGH], pairs[top, 1, _HIGH]) >= 0 else top


@kernel(inline=True)
def _append(pairs: Codes, below: Codes, into: int, pair: int, side: int) -> None:
    """Hang one side of a pair under the side `into` of the last pair."""
    merged = len(pairs) - 1
    if pairs[pair, side, _HIGH] >= 0:
        if pairs[merged, into, _HIGH] < 0:
            pairs[merged, into, _HIGH] = pairs[pair, side, _HIGH]
        else:
            below[pairs[merged, into, _LOW]] = pairs[pair, side, _HIGH]
        pairs[merged, into, _LOW] = pairs[pair, side, _LOW]

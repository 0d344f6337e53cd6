"""Count and link the points whose squared distance is below a limit, without listing the pairs.

Points go by their position in the tree. A set of them is a number per leaf, with a bit per lane.
"""

from functools import partial

import numpy as np

from clusterdeck.engine.arrays import Array, Indices, Mask
from clusterdeck.engine.neighbors.kdtree import LEAF
from clusterdeck.engine.neighbors.lanes import below, filled, first_lane
from clusterdeck.engine.neighbors.spanning_tree import find_root
from clusterdeck.engine.neighbors.walk import (
    DEEPEST,
    Index,
    box_squares,
    leaf_squares,
    stack_children,
    stack_home,
)
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.running.parallel import blocks, in_waves

# In place of a group: there is none, or there may be several.
NO_GROUP, SEVERAL = -1, -2
_CELLS_PER_TASK = 2**15


def crowded(job: Job, index: Index, limit: float, enough: int, count: int) -> Mask:
    """Which of the `count` points have `enough` within the limit, themselves included."""
    if enough == 1:
        return np.ones(count, np.bool_)
    everyone, tallies = _bits(np.ones(count, np.bool_)), np.zeros(count, np.int64)
    tally = partial(_tally, index, limit, enough, everyone, everyone, tallies[:0], tallies)
    in_waves(job, "Counting neighbours", tally, _tasks(index))
    return tallies >= enough


def linked_groups(job: Job, index: Index, limit: float, members: Mask) -> Indices:
    """Per member, a number that it shares with all that a chain of members links it to.

    Any other point gets the group of the members within the limit of it.
    """
    parents, bits = np.arange(len(members)), _bits(members)
    delegates = np.full(len(index.tree.start), SEVERAL)
    for span in _tasks(index):
        job.report("Linking the rows", span[0] / len(bits))
        _link(index, limit, bits, parents, delegates, span)
    while not np.array_equal(higher := parents[parents], parents):
        parents = higher
    groups = np.where(members, parents, NO_GROUP)
    tally = partial(_tally, index, limit, len(members), _bits(~members), bits, parents, groups)
    in_waves(job, "Placing the other rows", tally, _tasks(index))
    return groups


def _bits(chosen: Mask) -> Indices:
    padded = np.append(chosen, np.zeros(-len(chosen) % LEAF, np.bool_))
    return np.packbits(padded, bitorder="little").view(f"<u{LEAF // 8}").astype(np.int64)


def _tasks(index: Index) -> list[tuple[int, int]]:
    return blocks(len(index.full), 1 + _CELLS_PER_TASK // index.full[0].size)


@kernel(inline=True)
def _within(
    leaves: Array, full: Array, slack: float, limit: float, leaf: int, home: int, lane: int
) -> int:
    close: int = below(leaf_squares(leaves, leaf, home, lane), filled(limit + slack))
    if close and slack:
        close = below(leaf_squares(full, leaf, home, lane), filled(limit))
    return close


@kernel()
def _tally(
    index: Index,
    limit: float,
    enough: int,
    asked: Indices,
    among: Indices,
    groups: Indices,
    out: Indices,
    span: tuple[int, int],
) -> None:
    """Note the `groups` around each asked point, or without any, count points up to `enough`."""
    (leaves, start, right, axis, low, high), full, slack = index
    stack = np.empty(DEEPEST, np.int64)
    for home in range(span[0], span[1]):
        depth = stack_home(start, right, home, stack)
        home_node, asking = stack[depth], asked[home]
        while depth >= 0 and asking:
            node = stack[depth]
            depth -= 1
            near = asking & below(box_squares(leaves, home, low, high, node), filled(limit + slack))
            if near and right[node]:
                depth = stack_children(right, axis, low, high, home_node, node, stack, depth)
                continue
            leaf = start[node] // LEAF
            while near and among[leaf]:
                lane = first_lane(near)
                near &= near - 1
                close = among[leaf] & _within(leaves, full, slack, limit, leaf, home, lane)
                found = out[home * LEAF + lane]
                if len(groups):
                    while close:
                        group = groups[leaf * LEAF + first_lane(close)]
                        close &= close - 1
                        found = group if found in (NO_GROUP, group) else SEVERAL
                else:
                    while close:
                        close &= close - 1
                        found += 1
                    asking &= ~((found >= enough) << lane)
                out[home * LEAF + lane] = found


@kernel(inline=True)
def _either(parents: Indices, one: int, other: int) -> int:
    """A delegate for the members of two delegates."""
    if one == NO_GROUP or other == NO_GROUP:
        return other if one == NO_GROUP else one
    if one == SEVERAL or other == SEVERAL or find_root(parents, one) != find_root(parents, other):
        return SEVERAL
    return one


@kernel()
def _delegate(parents: Indices, leaf: int, lanes: int) -> int:
    found = NO_GROUP
    while lanes and found != SEVERAL:
        found = _either(parents, found, leaf * LEAF + first_lane(lanes))
        lanes &= lanes - 1
    return found


@kernel()
def _link(
    index: Index,
    limit: float,
    members: Indices,
    parents: Indices,
    delegates: Indices,
    span: tuple[int, int],
) -> None:
    """Join the members of each home leaf to those of the leaves up to it.

    A node whose members are known to be joined has one as its delegate, and is soon passed over.
    """
    (leaves, start, right, axis, low, high), full, slack = index
    stack = np.empty(DEEPEST, np.int64)
    for home in range(span[0], span[1]):
        depth = stack_home(start, right, home, stack)
        home_node = stack[depth]
        while depth >= 0 and members[home]:
            node = stack[depth]
            depth -= 1
            leaf = start[node] // LEAF
            if leaf > home:
                continue
            if delegates[node] == SEVERAL:
                delegates[node] = (
                    _either(parents, delegates[node + 1], delegates[right[node]])
                    if right[node]
                    else _delegate(parents, leaf, members[leaf])
                )
            delegate = delegates[node]
            if delegate == NO_GROUP or _either(parents, delegate, delegates[home_node]) >= 0:
                continue
            gaps = box_squares(leaves, home, low, high, node)
            near, joined = members[home] & below(gaps, filled(limit + slack)), False
            while near:
                lane = first_lane(near)
                near &= near - 1
                own = find_root(parents, home * LEAF + lane)
                if delegate >= 0 and find_root(parents, delegate) == own:
                    continue
                if right[node]:
                    depth = stack_children(right, axis, low, high, home_node, node, stack, depth)
                    break
                close = members[leaf] & _within(leaves, full, slack, limit, leaf, home, lane)
                while close:
                    other = find_root(parents, leaf * LEAF + first_lane(close))
                    close = 0 if delegate >= 0 else close & (close - 1)
                    joined |= other != own
                    parents[max(own, other)] = own = min(own, other)
            if joined and delegates[home_node] == SEVERAL:
                delegates[home_node] = _delegate(parents, home, members[home])

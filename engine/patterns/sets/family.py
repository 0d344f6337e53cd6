"""The itemsets of a scope at one minsup, picked from indexes that do not depend on it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Array, Codes, Indices, Mask
from clusterdeck.engine.contract.inputs import Baskets
from clusterdeck.engine.contract.outcomes import Coded
from clusterdeck.engine.patterns.mining.index import Index
from clusterdeck.engine.patterns.mining.search import NEVER
from clusterdeck.engine.patterns.sets.containment import largest_held, largest_in_each, packed
from clusterdeck.engine.patterns.sets.counting import count_sets
from clusterdeck.engine.patterns.sets.reach import reach, reach_maximal
from clusterdeck.engine.patterns.sets.scope import Scope, miner_of
from clusterdeck.engine.running.cache import content_key
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.jobs import Job, stage

_GROWTH = 4


@dataclass(frozen=True, slots=True, eq=False)
class Family:
    """Trees of itemsets laid end to end: that of minsup, then the groups', then the allowed."""

    key: str
    parent: Codes
    last: Codes
    count: Codes
    length: Codes
    # The nodes that are in scope, by falling count and rising length.
    members: Codes
    # Where the first tree ends, and where the last begins.
    groups_from: int
    allowed_from: int
    # For maximal sets: a member is one where minsup's count is above the first, up to the second.
    window: tuple[Array, Array] | None

    @property
    def nested(self) -> bool:
        """Whether every minsup gives a head of `members`."""
        return self.window is None and self.groups_from == len(self.count)

    def arrival(self, nodes: Codes) -> Codes:
        """A node is in reach once more than so many of the first tree's are."""
        return np.where(nodes < self.groups_from, nodes, -1)


@dataclass(frozen=True, slots=True, eq=False)
class Chosen:
    family: Family
    nodes: Codes
    # How many nodes of the first tree are frequent enough.
    reached: int
    # The count of the first set that the search did not reach, or 0.
    first_lost: int
    # The count that was asked for, or for maximal sets the lowest that could be met.
    least: int


def deepening(
    job: Job, baskets: Baskets, scope: Scope, least: int, start: int, most: int
) -> Iterator[Chosen]:
    """Ever larger choices, from a search of `start` sets up to one of `most`, or of all."""
    size = most if scope.keep == "maximal" else min(start, most)
    while True:
        chosen = _choose(job, baskets, scope, least, size, most)
        yield chosen
        if size == most or not chosen.first_lost:
            return
        size = min(size * _GROWTH, most)


def _choose(job: Job, baskets: Baskets, scope: Scope, least: int, size: int, most: int) -> Chosen:
    if scope.keep == "maximal":
        main = reach_maximal(job, baskets, scope, least, size)
        least = max(least, main.first_lost + 1)
    else:
        main = reach(job, baskets, miner_of(job, baskets, scope), scope.keep != "all", least, size)
    groups, group_lost = _group_indexes(job, baskets, scope, most) if scope.thresholds else ([], 0)
    family = gather(job, baskets, scope, main.index, *groups)
    nodes = family.members
    if family.nested:
        nodes = nodes[: nodes.searchsorted(np.int32(main.nodes))]
    else:
        shown = family.arrival(nodes) < main.nodes
        if family.window:
            shown &= (family.window[0] < least) & (least <= family.window[1])
        nodes = nodes[shown]
    return Chosen(family, nodes, main.nodes, max(main.first_lost, group_lost), least)


@stage
def _group_indexes(job: Job, baskets: Baskets, scope: Scope, size: int) -> tuple[list[Index], int]:
    """One for each threshold of a group, which share `size`, and the highest count lost."""
    thresholds, indexes, lost = scope.thresholds, [], 0
    for least in thresholds:
        miner = miner_of(job, baskets, scope, scope.own_least == least)
        found = reach(job, baskets, miner, scope.keep != "all", least, size // len(thresholds) + 1)
        indexes.append(found.index.head(found.nodes))
        lost = max(lost, found.first_lost)
    return indexes, lost


@stage
def gather(job: Job, baskets: Baskets, scope: Scope, main: Index, *groups: Index) -> Family:
    trees, picks = [main, *groups], [_pick(scope, main, None)]
    picks += [_pick(scope, *pair) for pair in zip(groups, scope.thresholds, strict=True)]
    allowed_from = sum(map(len, trees))
    if scope.allowed:
        tree, ends = _allowed_tree(job, baskets, scope)
        trees.append(tree)
        picks.append(
            (ends & _fits(scope, tree), np.zeros(len(tree), int), np.full(len(tree), NEVER))
        )
    if len(trees) == 1:
        parent, last, count, length = main.parent, main.last, main.count, main.length
    else:
        offsets = np.cumsum([0, *map(len, trees)]).tolist()
        moved = zip(trees, offsets, strict=False)
        parent = np.concatenate([np.where(t.parent < 0, -1, t.parent + at) for t, at in moved])
        last, count, length = np.hstack([(t.last, t.count, t.length) for t in trees])
    shown = np.concatenate([pick[0] for pick in picks])
    members = np.arange(len(shown), dtype=np.int32)
    members = members if shown.all() else members[shown]
    if len(trees) > 1:
        order = length[members] - (count[members].astype(np.int64) << 32)
        members = members[np.argsort(order, kind="stable")]
    window = None
    if scope.keep == "maximal":
        low, high = (np.concatenate([pick[end] for pick in picks])[members] for end in (1, 2))
        window = low, high
    key = content_key(scope, *trees)
    return Family(key, parent, last, count, length, members, len(main), allowed_from, window)


def _pick(scope: Scope, index: Index, group_least: int | None) -> tuple[Mask, Array, Array]:
    """The nodes that this tree answers for, and the window of each if it is to be maximal.

    A set's threshold is the lowest among its items. The tree of a group answers for the sets that
    reach its threshold, and that of minsup for the others.
    """
    shown, best = _fits(scope, index), index.count if index.best is None else index.best
    if index.best is not None:
        shown &= best < index.count
    if scope.allowed:
        shown &= _largest(packed(scope.allowed, len(scope.barred)), index) < index.length
    if not scope.thresholds:
        return shown, best, index.count
    own, all_grouped = np.empty((2, len(index)), np.int64)
    _lowest(scope.own_least, index.parent, index.last, own)
    _lowest((scope.own_least < NEVER).astype(np.int64), index.parent, index.last, all_grouped)
    maximal = scope.keep == "maximal"
    if group_least is None:
        return shown & (all_grouped == 0) & (maximal | (index.count < own)), best, own
    shown &= (own == group_least) & ((best < own) | (not maximal))
    return shown, np.where(all_grouped, 0, own), np.full(len(own), NEVER)


def _fits(scope: Scope, index: Index) -> Mask:
    fits = index.length >= scope.shortest
    for sets in scope.required:
        fits &= _largest(sets, index) > 0
    return fits


def _largest(sets: Codes, index: Index) -> Codes:
    found = np.empty(len(index), np.int32)
    largest_in_each(sets, index.parent, index.last, index.length, found)
    return found


def _allowed_tree(job: Job, baskets: Baskets, scope: Scope) -> tuple[Index, Mask]:
    """A chain of nodes for each allowed set that is not ruled out, and where the chains end."""
    sets = [
        members
        for members in scope.allowed
        if len(members) <= scope.longest
        and not scope.barred[list(members)].any()
        and not largest_held(scope.blocked, np.array(members, np.int32), len(members))
    ]
    whole = Coded.of(sets)
    beginnings = Coded.of([one[: size + 1] for one in sets for size in range(len(one))])
    length, count = beginnings.lengths.astype(np.int32), count_sets(job, baskets, beginnings)
    parent = np.where(length > 1, np.arange(len(length), dtype=np.int32) - 1, -1)
    ends = np.zeros(len(length), bool)
    ends[whole.starts[1:] - 1] = True
    return Index("allowed", parent, whole.items, count.astype(np.int32), length, 0), ends


@kernel()
def _lowest(values: Indices, parent: Codes, last: Codes, lowest: Indices) -> None:
    """The lowest of the values of each node's items."""
    for node in range(len(parent)):
        lowest[node] = values[last[node]]
        if parent[node] >= 0:
            lowest[node] = min(lowest[node], lowest[parent[node]])

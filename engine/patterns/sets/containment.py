"""Whether an itemset holds one of a list of others, in a form that kernels can ask."""

from itertools import chain

import numpy as np

from clusterdeck.engine.arrays import Codes
from clusterdeck.engine.running.compiling import kernel


def packed(sets: tuple[tuple[int, ...], ...], items: int) -> Codes:
    """One array, which is empty for no sets.

    The sets with item `i` lie from `array[i]` up to `array[i + 1]`, each as its size and its items.
    """
    if not sets:
        return np.empty(0, np.int32)
    by_item: list[list[int]] = [[] for _ in range(items)]
    for members in sets:
        for item in members:
            by_item[item] += len(members), *members
    starts = np.cumsum([items + 1, *map(len, by_item)])
    return np.fromiter(chain(starts, *by_item), np.int32)


@kernel()
def _largest_with(sets: Codes, item: int, held: Codes, length: int) -> int:
    at, largest = sets[item], 0
    while at < sets[item + 1]:
        size, found = sets[at], 0
        for member in range(at + 1, at + 1 + size):
            for other in range(length):
                found += held[other] == sets[member]
        if found == size:
            largest = max(largest, size)
        at += size + 1
    return largest


@kernel()
def largest_held(sets: Codes, held: Codes, length: int) -> int:
    """The size of the largest of the `sets` within `held[:length]`, or 0 if none is."""
    largest = 0
    for at in range(length if len(sets) else 0):
        largest = max(largest, _largest_with(sets, held[at], held, length))
    return largest


@kernel(inline=True)
def is_listed(sets: Codes, item: int) -> bool:
    return len(sets) > 0 and sets[item] < sets[item + 1]


@kernel()
def completes(sets: Codes, path: Codes, length: int, item: int) -> bool:
    """Whether `item` and the last of `path[:length]` complete a set that neither does alone."""
    last, path[length] = path[length - 1], item
    if sets[last + 1] - sets[last] < sets[item + 1] - sets[item]:
        item = last
    return _largest_with(sets, item, path, length + 1) > 0


@kernel()
def largest_in_each(sets: Codes, parent: Codes, last: Codes, length: Codes, found: Codes) -> None:
    """`largest_held` for every node of a tree in which parents come first."""
    path = np.empty(len(sets), np.int32)
    for node in range(len(parent)):
        found[node] = found[parent[node]] if parent[node] >= 0 else 0
        if is_listed(sets, last[node]):
            above = node
            for at in range(length[node]):
                path[at], above = last[above], parent[above]
            found[node] = max(found[node], _largest_with(sets, last[node], path, length[node]))

"""Spellers: they turn rows of a pattern tree into item codes, or into tuples of item names."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from clusterdeck.engine.arrays import Array, Codes, Indices
from clusterdeck.engine.contract.outcomes import Coded
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.parallel import blocks, spread

Spelled = dict[str, list[tuple[Any, ...]]]

_BLOCK = 2**16


def paths(parent: Codes, last: Codes, rows: Array, ascending: bool = True) -> Coded:
    """The `last` values on the way from the root to each of `rows`, or else sorted."""
    nodes = np.array(rows, np.int64)
    starts = np.zeros(len(nodes) + 1, np.int64)
    tasks = blocks(len(nodes), _BLOCK)
    spread(lambda task: _depths(parent, nodes, *task, starts), tasks)
    np.cumsum(starts, out=starts)
    items = np.empty(starts[-1], np.int32)
    spread(lambda task: _unfold(parent, last, nodes, *task, ascending, starts, items), tasks)
    return Coded(starts, items)


@kernel()
def _depths(parent: Codes, nodes: Indices, first: int, stop: int, depths: Indices) -> None:
    for row in range(first, stop):
        node = nodes[row]
        while node >= 0:
            depths[row + 1] += 1
            node = parent[node]


@kernel()
def _unfold(
    parent: Codes,
    last: Codes,
    nodes: Indices,
    first: int,
    stop: int,
    ascending: bool,
    starts: Indices,
    items: Codes,
) -> None:
    for row in range(first, stop):
        node, end = nodes[row], starts[row + 1]
        for free in range(end - 1, starts[row] - 1, -1):
            at, item = free, last[node]
            while ascending and at + 1 < end and items[at + 1] < item:
                items[at] = items[at + 1]
                at += 1
            items[at] = item
            node = parent[node]


def named(names: tuple[str, ...], sides: Mapping[str, Coded]) -> Spelled:
    """Each list of codes as a tuple of names. Lists of one length are done together."""
    texts = np.array(names, dtype=object)
    spelled = {}
    for side, coded in sides.items():
        tuples, lengths = np.empty(len(coded), dtype=object), coded.lengths
        tuples.fill(())
        for length in np.flatnonzero(np.bincount(lengths)[1:]) + 1:
            rows = np.flatnonzero(lengths == length)
            columns = texts[coded.items[coded.starts[rows] + np.arange(length)[:, None]]]
            tuples[rows] = np.fromiter(zip(*columns.tolist(), strict=True), object)
        spelled[side] = tuples.tolist()
    return spelled


@dataclass(frozen=True, slots=True, eq=False)
class ListedSpeller:
    """For patterns whose items are written out, side by side."""

    names: tuple[str, ...]
    sides: Mapping[str, Coded]

    def codes(self, rows: Indices) -> dict[str, Coded]:
        return {side: coded.take(rows) for side, coded in self.sides.items()}

    def __call__(self, rows: Indices) -> Spelled:
        return named(self.names, self.codes(rows))


@dataclass(frozen=True, slots=True, eq=False)
class ItemsetSpeller:
    names: tuple[str, ...]
    parent: Codes
    last: Codes
    # Each pattern's node in the tree.
    nodes: Codes

    def codes(self, rows: Indices) -> dict[str, Coded]:
        return {"items": paths(self.parent, self.last, self.nodes[rows])}

    def __call__(self, rows: Indices) -> Spelled:
        return named(self.names, self.codes(rows))

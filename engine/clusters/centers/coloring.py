"""Whether cannot-link constraints fit into k clusters at all, which is graph colouring.

Units on the same sides of the same pairs are alike, so they share one node: selections of any
size make a graph of a few nodes. Sets of nodes are the bits of an integer.
"""

import functools
import operator
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Codes, Indices
from clusterdeck.engine.clusters.centers.links import Links
from clusterdeck.engine.running.jobs import Job, stage

_MOST_NODES = 20_000
# Nodes times sides.
_MOST_BITS = 2 * 10**9
# Colourings of one node, beyond the one that each needs, after which a search gives up.
_SPARE_STEPS = 20_000
_SHRINKING_STEPS = 50_000


@dataclass(frozen=True, slots=True, eq=False)
class Verdict:
    """A cluster for each unit, or else pairs that need more than k clusters, or else neither."""

    colors: Codes | None = None
    conflict: Indices | None = None


@stage
def coloring(job: Job, links: Links, k: int) -> Verdict:
    marks = np.random.default_rng(0).integers(2**64, size=2 * len(links.pairs), dtype=np.uint64)
    signatures = np.add.reduceat(marks[links.sides], links.starts[:-1])
    _, examples, nodes = np.unique(signatures, return_index=True, return_inverse=True)
    if len(examples) > min(_MOST_NODES, _MOST_BITS // len(marks)):
        return Verdict()
    sides_of = [links.sides[links.starts[u] : links.starts[u + 1]].tolist() for u in examples]
    members = [0] * len(marks)
    for node, sides in enumerate(sides_of):
        for side in sides:
            members[side] |= 1 << node
    neighbors = [_union(members[side ^ 1] for side in sides) for sides in sides_of]

    search = _Search(job, neighbors, k, len(neighbors) + _SPARE_STEPS)
    if (stuck := search.run((1 << len(neighbors)) - 1)) is None:
        return Verdict()
    if not stuck:
        return Verdict(np.array(search.colors, np.int32)[nodes])
    stuck = _shrunk(_Search(job, neighbors, k, _SHRINKING_STEPS), stuck)
    inside = np.array([bool(side & stuck) for side in members])
    return Verdict(conflict=np.flatnonzero(inside[::2] & inside[1::2]))


def _shrunk(search: "_Search", stuck: int) -> int:
    """Leave out nodes, in ever smaller lots, as long as the rest still cannot be coloured."""
    lot = stuck.bit_count()
    while lot > 1:
        lot, nodes = (lot + 1) // 2, list(_bits(stuck))
        for first in range(0, len(nodes), lot):
            if search.steps <= 0:
                return stuck
            rest = stuck & ~_union(1 << node for node in nodes[first : first + lot])
            stuck = search.run(rest) or stuck
    return stuck


class _Search:
    """Backtracking that takes the node with the fewest colours left, after Brélaz's DSATUR."""

    def __init__(self, job: Job, neighbors: list[int], k: int, steps: int) -> None:
        self.job, self.neighbors, self.k, self.steps = job, neighbors, k, steps
        self.colors = [0] * len(neighbors)

    def run(self, nodes: int) -> int | None:
        """0 once all are coloured; else some of them that cannot be; None if the steps run out."""
        core, easy = self._peel(nodes)
        # Per colour, the nodes that have a neighbour of that colour.
        barred = [0] * min(self.k, len(self.neighbors))
        trail: list[tuple[int, int, int, int]] = []
        seen = used = 0
        while core:
            node, touched = _most_barred(core, barred)
            if not touched:
                # A new part of the graph, which no earlier choice can help or harm.
                trail, seen, used = [], 0, 0
            seen, lowest = seen | 1 << node, 0
            # Unused colours are all alike, so only one of them is tried.
            while (color := _free(barred[: used + 1], node, lowest)) is None:
                if not trail:
                    return seen
                node, color, before, used = trail.pop()
                barred[color], core, lowest = before, core | 1 << node, color + 1
            trail.append((node, color, barred[color], used))
            barred[color] |= self.neighbors[node]
            self.colors[node], core, used = color, core ^ 1 << node, max(used, color + 1)
            self.steps -= 1
            if self.steps < 0:
                return None
            if self.steps % 1000 == 0:
                self.job.report("Checking the constraints")
        for node in reversed(easy):
            self.colors[node] = color = _free(barred, node, 0) or 0
            barred[color] |= self.neighbors[node]
        return 0

    def _peel(self, nodes: int) -> tuple[int, list[int]]:
        """Set aside each node with fewer than k neighbours left: it will always find a colour."""
        waiting, easy = list(_bits(nodes)), []
        while waiting:
            node = waiting.pop()
            around = self.neighbors[node] & nodes
            if nodes >> node & 1 and around.bit_count() < self.k:
                nodes ^= 1 << node
                easy.append(node)
                waiting += _bits(around)
        self.steps -= len(easy)
        return nodes, easy


def _most_barred(nodes: int, barred: list[int]) -> tuple[int, bool]:
    """The node that most colours are barred from, and whether any is."""
    # Binary counters for all nodes at once: `digits[d]` has the nodes whose digit d is 1.
    digits = [0] * len(barred).bit_length()
    for carry in barred:
        for place, digit in enumerate(digits):
            digits[place], carry = digit ^ carry, digit & carry
    touched = any(digit & nodes for digit in digits)
    for digit in reversed(digits):
        nodes = nodes & digit or nodes
    return nodes.bit_length() - 1, touched


def _free(barred: list[int], node: int, lowest: int) -> int | None:
    return next((c for c in range(lowest, len(barred)) if not barred[c] >> node & 1), None)


def _union(sets: Iterable[int]) -> int:
    return functools.reduce(operator.or_, sets, 0)


def _bits(nodes: int) -> Iterator[int]:
    while nodes:
        yield (node := nodes.bit_length() - 1)
        nodes ^= 1 << node

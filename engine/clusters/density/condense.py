"""The condensed tree of Campello, Moulavi and Sander, read off the spanning tree.

Edges of equal weight break together, so the tree does not depend on the order of the rows.
"""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Array, Indices, Vector
from clusterdeck.engine.clusters.density.line_up import line
from clusterdeck.engine.clusters.density.reach import ROUNDING, reach
from clusterdeck.engine.distances.ruler import Ruler
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.jobs import Job, stage


@dataclass(frozen=True, slots=True, eq=False)
class Condensed:
    """Branch 0 holds all rows and is its own parent. Parents come before their children."""

    parents: Indices
    sizes: Indices
    # The distances at which a branch parts from its siblings, and at which it splits or ends.
    starts: Vector
    ends: Vector
    # The sum over its rows of the rise in 1 / distance while they stay in it.
    stabilities: Vector
    # The least end among a branch and those below it.
    peaks: Vector
    # Per row: the last branch that holds it, and the distance at which it falls out.
    branches: Indices
    exits: Vector

    def outdone(self, values: Array) -> Indices:
        """All branches but the root and, of each split, the child with the highest value."""
        order = np.lexsort((values[1:], self.parents[1:])) + 1
        return order[np.flatnonzero(np.diff(self.parents[order]) == 0)]

    def chosen(self, leaves: bool) -> Indices:
        """Per branch, the selected branch that it is or lies in, or else -1."""
        worth = np.full(len(self.parents), -1.0) if leaves else self.stabilities
        owners = np.empty_like(self.parents)
        _choose(self.parents, worth, owners)
        return owners


@dataclass(frozen=True, slots=True, eq=False)
class _Components:
    """Every component of two or more rows at any radius, the widest first."""

    parents: Indices
    sizes: Indices
    # The radius below which it falls apart.
    levels: Vector
    # Per row: the smallest one that holds it.
    homes: Indices
    # A row that links two components falls out just as they part, and goes with its core row.
    # Per row: the component that it so joins, or else its home. Per component: its size with them.
    heirs: Indices
    first_sizes: Indices


@stage
def _components(job: Job, ruler: Ruler, min_samples: int) -> _Components:
    rows = len(ruler)
    if rows == 1:
        zero, one = np.array([[0], [1]], np.int64)
        return _Components(zero, one, np.zeros(1), zero, zero, one)
    weights, order = reach(job, ruler, min_samples).weights, line(job, ruler, min_samples)
    edges, above = np.arange(rows - 1), order.above[rows:]
    tops = np.where(weights >= weights[above] * (1 - ROUNDING), above, edges)
    while not np.array_equal(higher := tops[tops], tops):
        tops = higher
    kept = np.flatnonzero(tops == edges)[::-1]
    numbers = np.empty_like(tops)
    numbers[kept] = np.arange(len(kept))
    numbers = numbers[tops]
    sizes = order.sides[kept, 0] + order.sides[kept, 1]
    parents, homes = numbers[above[kept]], numbers[order.above[:rows]]

    # The children of a component are runs of the line. Find the one that holds the core row.
    forks = np.bincount(parents[1:], minlength=len(kept)) > 1
    children, links = np.flatnonzero(forks[parents[1:]]) + 1, np.flatnonzero(forks[homes])
    starts = parents * rows + order.firsts[kept]
    children = children[np.argsort(starts[children])]
    sought = homes[links] * rows + order.anchors[links]
    near = children[starts[children].searchsorted(sought, "right") - 1]
    inside = (starts[near] <= sought) & (sought < starts[near] + sizes[near])
    heirs = homes.copy()
    heirs[links[inside]] = near[inside]
    first_sizes = sizes + np.bincount(near[inside], minlength=len(kept))
    return _Components(parents, sizes, weights[kept], homes, heirs, first_sizes)


@stage
def condensed(job: Job, ruler: Ruler, min_samples: int, min_cluster_size: int) -> Condensed:
    parts = _components(job, ruler, min_samples)
    big = parts.first_sizes >= min_cluster_size
    big[0] = False
    splits = np.bincount(parts.parents[big], minlength=len(big)) > 1
    heads = np.append(0, np.flatnonzero(big & splits[parts.parents]))
    owners, lasts = descend(parts.parents, parts.sizes, min_cluster_size, heads)
    parents, starts = owners[parts.parents[heads]], parts.levels[parts.parents[heads]]

    branches, exits = owners[parts.heirs], parts.levels[lasts[parts.homes]]
    sizes = np.bincount(branches, minlength=len(heads))
    ends = starts.copy()
    np.minimum.at(ends, branches, exits)
    np.minimum.at(ends, parents[1:], starts[1:])
    peaks = ends.copy()
    own = sizes.copy()
    _gather(parents, sizes, peaks)

    # Copies of a row never part, so they are infinitely stable.
    with np.errstate(divide="ignore", over="ignore", invalid="ignore"):
        born = np.append(0, 1 / starts[1:])
        stabilities = np.where(sizes > own, (sizes - own) * (1 / ends - born), 0.0)
        stabilities += np.bincount(branches, 1 / exits - born[branches], len(heads))
    return Condensed(parents, sizes, starts, ends, stabilities, peaks, branches, exits)


def descend(
    parents: Indices, sizes: Indices, least: int, heads: Indices
) -> tuple[Indices, Indices]:
    """Per node, on the way down to it: the last of `heads`, and the last node of `least` rows."""
    owners, lasts = np.full((2, len(parents)), -1)
    owners[heads], lasts[0] = np.arange(len(heads)), 0
    _descend(parents, sizes, least, owners, lasts)
    return owners, lasts


@kernel()
def _descend(parents: Indices, sizes: Indices, least: int, owners: Indices, lasts: Indices) -> None:
    for part in range(1, len(parents)):
        if owners[part] < 0:
            owners[part] = owners[parents[part]]
        lasts[part] = part if sizes[part] >= least else lasts[parents[part]]


@kernel()
def _gather(parents: Indices, sizes: Indices, peaks: Vector) -> None:
    for branch in range(len(parents) - 1, 0, -1):
        sizes[parents[branch]] += sizes[branch]
        peaks[parents[branch]] = min(peaks[parents[branch]], peaks[branch])


@kernel()
def _choose(parents: Indices, worth: Vector, owners: Indices) -> None:
    """Excess of mass: a branch is taken unless those below it are worth more. The root never is."""
    below = np.empty(len(parents))
    for branch in range(len(parents)):
        below[branch], owners[branch] = 0.0, branch
    for branch in range(len(parents) - 1, 0, -1):
        parent = parents[branch]
        below[parent] += max(below[branch], worth[branch])
        if below[parent] > worth[parent]:
            owners[parent] = -1
    owners[0] = -1
    for branch in range(1, len(parents)):
        if owners[parents[branch]] >= 0:
            owners[branch] = owners[parents[branch]]

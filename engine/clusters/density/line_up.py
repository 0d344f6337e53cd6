"""One pass over the spanning tree that makes every later cut a running count."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Codes, Indices, Vector
from clusterdeck.engine.clusters.density.reach import reach
from clusterdeck.engine.distances.ruler import Ruler
from clusterdeck.engine.neighbors.spanning_tree import find_root
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.jobs import Job, stage


@dataclass(frozen=True, slots=True, eq=False)
class Line:
    """The rows in an order in which the components at any radius are unbroken runs."""

    places: Indices
    # Per place: the radius at which it is a core row, and at which it joins the place before.
    cores: Vector
    gaps: Vector
    # Per row: the place of its core row.
    anchors: Indices
    # Per edge: the sizes that it joins, the larger first.
    sides: Indices
    # Per edge: the first place of the run that it makes.
    firsts: Indices
    # Per row and then per edge: the next edge that adds to its component. The last has itself.
    above: Indices

    def runs(self, radius: float) -> Codes:
        """Per place, a number that linked core rows share."""
        return np.cumsum((self.gaps > radius) & (self.cores <= radius), dtype=np.int32)

    def rows_in_groups_of(self, least: float) -> Indices:
        """After each edge, how many rows lie in components of at least this size, above 1."""
        larger, smaller = self.sides.T
        gained = larger * (larger < least) + smaller * (smaller < least)
        return np.cumsum(gained * (larger + smaller >= least))


@stage
def line(job: Job, ruler: Ruler, min_samples: int) -> Line:
    tree, rows = reach(job, ruler, min_samples), len(ruler)
    places, joins = np.empty((2, rows), np.int64)
    sides, above = np.empty((rows - 1, 2), np.int64), np.full(2 * rows - 1, rows - 2)
    fronts = np.empty(rows - 1, np.int64)
    _line_up(tree.sources, tree.targets, places, joins, sides, fronts, above)
    cores = np.empty(rows)
    cores[places] = tree.cores
    gaps = np.append(tree.weights, np.inf)[joins]
    return Line(places, cores, gaps, places[tree.anchors], sides, places[fronts], above)


@kernel()
def _line_up(
    sources: Indices,
    targets: Indices,
    places: Indices,
    joins: Indices,
    sides: Indices,
    fronts: Indices,
    above: Indices,
) -> None:
    """`joins[place]` is the edge that links it to the place before, or one past the last edge."""
    rows = len(places)
    parents, lasts = np.empty(rows, np.int64), np.empty(rows, np.int64)
    sizes, nexts = np.empty(rows, np.int64), np.empty(rows, np.int64)
    links, tops = np.empty(rows, np.int64), np.empty(rows, np.int64)
    for row in range(rows):
        parents[row], lasts[row], sizes[row], links[row], tops[row] = row, row, 1, rows - 1, row
    # A run's root is its first row.
    for edge in range(rows - 1):
        front, back = find_root(parents, sources[edge]), find_root(parents, targets[edge])
        if sizes[front] < sizes[back]:
            front, back = back, front
        sides[edge, 0], sides[edge, 1] = sizes[front], sizes[back]
        nexts[lasts[front]], lasts[front], links[back] = back, lasts[back], edge
        above[tops[front]] = above[tops[back]] = edge
        parents[back], fronts[edge], tops[front] = front, front, rows + edge
        sizes[front] += sizes[back]
    row = find_root(parents, rows - 1)
    for place in range(rows):
        places[row], joins[place] = place, links[row]
        row = nexts[row]

"""One pass over the spanning tree that makes every later cut a running count."""

import numpy as np

from clusterdeck.engine.arrays import Indices
from clusterdeck.engine.neighbors.spanning_tree import find_root
from clusterdeck.engine.parallel import kernel


@kernel()
def line_up(
    sources: Indices, targets: Indices, places: Indices, joins: Indices, sides: Indices
) -> None:
    """Put the rows in a line along which the components at any radius are unbroken runs.

    Fills `places[row]`; `joins[place]`, the edge that links it to the place before, or the
    number of edges at place 0; and `sides[edge]`, the sizes of the two runs that it links.
    """
    rows = len(places)
    parents, lasts = np.empty(rows, np.int64), np.empty(rows, np.int64)
    sizes, nexts = np.empty(rows, np.int64), np.empty(rows, np.int64)
    links = np.empty(rows, np.int64)
    for row in range(rows):
        parents[row], lasts[row], sizes[row], links[row] = row, row, 1, rows - 1
    # A run's root is its first row.
    for edge in range(rows - 1):
        front, back = find_root(parents, sources[edge]), find_root(parents, targets[edge])
        if sizes[front] < sizes[back]:
            front, back = back, front
        sides[edge, 0], sides[edge, 1] = sizes[front], sizes[back]
        nexts[lasts[front]], lasts[front], links[back] = back, lasts[back], edge
        parents[back] = front
        sizes[front] += sizes[back]
    row = find_root(parents, rows - 1)
    for place in range(rows):
        places[row], joins[place] = place, links[row]
        row = nexts[row]

"""The forces of a layout. Positions are complex numbers.

Links pull with the square of their length, as in Fruchterman and Reingold (1991). Nodes repel by
their masses over their squared distance, which keeps long chains thick. A far cell of a tree
repels as one node (Barnes and Hut, 1986).
"""

import numpy as np

from clusterdeck.engine.arrays import Array, Indices, Matrix, Vector
from clusterdeck.engine.networks.structure.leiden import Level
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.parallel import blocks, spread

_LEAF = 16
# A cell counts as one node from so many times its radius.
_FAR = 1.4
_CELLS_PER_TASK = 512
_X, _Y, _MASS, _RADIUS = range(4)
# A cell's nodes, and the nodes of its group, run from the first position up to the second.
_START, _STOP, _GROUP_START, _GROUP_STOP = range(4)


def pulls(graph: Level, places: Array) -> tuple[Array, Vector, Vector]:
    """Per node: the pull of its links, and their weighted lengths and cubed lengths."""
    force, sums = np.empty_like(places), np.empty((2, len(places)))
    _pull(graph, places, force, sums)
    return force, sums[0], sums[1]


class Repulsion:
    """Between the nodes of each group. It keeps their order, which the next tree finds ready."""

    def __init__(self, groups: Array, masses: Vector) -> None:
        self._masses, self._order = masses, np.argsort(groups, kind="stable")
        self._bounds = np.append(0, np.cumsum(np.bincount(groups)))
        self._cells = np.empty((2 * len(groups), 4))
        self._spans = np.empty((2 * len(groups), 4), np.int64)

    def field(self, places: Array) -> Array:
        """The push on a mass of 1 at each node."""
        order, placed = self._order, places[self._order]
        nodes = np.array([placed.real, placed.imag, self._masses[order]])
        tree = nodes, order, self._cells, self._spans, np.full(len(order) + 1, -1)
        count, found = _plant(*tree, self._bounds), np.empty_like(places)
        spread(lambda task: _push(*tree, *task, found), blocks(count, _CELLS_PER_TASK))
        return found


@kernel(fastmath=True)
def _pull(graph: Level, places: Array, force: Array, sums: Matrix) -> None:
    for node in range(len(places)):
        x = y = lengths = cubes = 0.0
        for link in range(graph.starts[node], graph.starts[node + 1]):
            gap = places[graph.targets[link]] - places[node]
            square = gap.real**2 + gap.imag**2
            pull = graph.weights[link] * np.sqrt(square)
            x, y = x + pull * gap.real, y + pull * gap.imag
            lengths, cubes = lengths + pull, cubes + pull * square
        force[node], sums[0, node], sums[1, node] = complex(x, y), lengths, cubes


@kernel()
def _plant(
    nodes: Matrix, order: Indices, cells: Matrix, spans: Indices, first: Indices, bounds: Indices
) -> int:
    """Halve cells across their longer side. The halves follow a cell: `first[stop]` skips them."""
    stops, count = np.empty(len(order) + 1, np.int64), 0
    for group in range(len(bounds) - 1):
        start, stops[0], depth = bounds[group], bounds[group + 1], 0
        while depth >= 0:
            stop = stops[depth]
            left = bottom = np.inf
            right = top = -np.inf
            x = y = mass = 0.0
            for at in range(start, stop):
                left, right = min(left, nodes[_X, at]), max(right, nodes[_X, at])
                bottom, top = min(bottom, nodes[_Y, at]), max(top, nodes[_Y, at])
                x, y = x + nodes[_X, at] * nodes[_MASS, at], y + nodes[_Y, at] * nodes[_MASS, at]
                mass += nodes[_MASS, at]
            cells[count, _X], cells[count, _Y], cells[count, _MASS] = x / mass, y / mass, mass
            cells[count, _RADIUS] = np.sqrt((right - left) ** 2 + (top - bottom) ** 2) / 2
            spans[count, _START], spans[count, _STOP] = start, stop
            spans[count, _GROUP_START], spans[count, _GROUP_STOP] = bounds[group], bounds[group + 1]
            if first[start] < 0:
                first[start] = count
            count += 1
            if stop - start <= _LEAF:
                start, depth = stop, depth - 1
                continue
            side = _X if right - left > top - bottom else _Y
            middle, cut = (left + right if side == _X else bottom + top) / 2, start
            for at in range(start, stop):
                if nodes[side, at] < middle:
                    for line in range(3):
                        nodes[line, at], nodes[line, cut] = nodes[line, cut], nodes[line, at]
                    order[at], order[cut] = order[cut], order[at]
                    cut += 1
            depth += 1
            stops[depth] = cut if start < cut < stop else (start + stop) // 2
    first[len(order)] = count
    return count


@kernel(fastmath=True)
def _push(
    nodes: Matrix,
    order: Indices,
    cells: Matrix,
    spans: Indices,
    first: Indices,
    start: int,
    stop: int,
    found: Array,
) -> None:
    """The nodes of a leaf share one list of what pushes them."""
    xs, ys, masses = np.empty(len(order)), np.empty(len(order)), np.empty(len(order))
    for leaf in range(start, stop):
        if spans[leaf, _STOP] - spans[leaf, _START] > _LEAF:
            continue
        cell, end, count = first[spans[leaf, _GROUP_START]], first[spans[leaf, _GROUP_STOP]], 0
        while cell < end:
            x, y = cells[cell, _X], cells[cell, _Y]
            square = (x - cells[leaf, _X]) ** 2 + (y - cells[leaf, _Y]) ** 2
            holds_leaf = spans[cell, _START] <= spans[leaf, _START] < spans[cell, _STOP]
            if (
                not holds_leaf
                and square > (_FAR * cells[cell, _RADIUS] + cells[leaf, _RADIUS]) ** 2
            ):
                xs[count], ys[count], masses[count] = x, y, cells[cell, _MASS]
                cell, count = first[spans[cell, _STOP]], count + 1
                continue
            if spans[cell, _STOP] - spans[cell, _START] <= _LEAF:
                for at in range(spans[cell, _START], spans[cell, _STOP]):
                    xs[count], ys[count] = nodes[_X, at], nodes[_Y, at]
                    masses[count] = nodes[_MASS, at]
                    count += 1
            cell += 1
        for at in range(spans[leaf, _START], spans[leaf, _STOP]):
            x = y = 0.0
            for other in range(count):
                across, up = nodes[_X, at] - xs[other], nodes[_Y, at] - ys[other]
                square = across * across + up * up + 1e-18
                push = masses[other] / (square * np.sqrt(square))
                x, y = x + push * across, y + push * up
            found[order[at]] = complex(x, y)

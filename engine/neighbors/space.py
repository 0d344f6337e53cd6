"""Rows arranged for exact searches: in a kd-tree over the columns or over a few principal axes.

Where neither rules out much, matrix products are faster.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from clusterdeck.engine.arrays import Floats32, Indices, Matrix, Vector
from clusterdeck.engine.neighbors import kdtree
from clusterdeck.engine.neighbors.axes import axes_of
from clusterdeck.engine.neighbors.ranges import column_ranges
from clusterdeck.engine.neighbors.search_kernels import Search, search_block, search_tree
from clusterdeck.engine.neighbors.walk import Index
from clusterdeck.engine.running.blas import one_blas_thread
from clusterdeck.engine.running.parallel import blocks, spread

T = TypeVar("T")
Searcher = Callable[[Search], None]

# On a short table, a tree that rules out little costs no more than the products' many passes.
_WIDEST_TREE, _WIDEST_SHORT_TREE, _SHORT_ROWS = 32, 100, 4000
_GLANCED_ROWS = 256
_TASKS_PER_WAVE = 8
_BLOCK = 2048


@dataclass(frozen=True, slots=True, eq=False)
class Space:
    """Searches name rows by their position, and measure in multiples of `unit`."""

    # The row at each position.
    order: Indices
    # A power of two, so that dividing by it rounds nothing and squares stay in range.
    unit: float
    points: "Index | _Wide"
    task_size: int
    # The columns that a search is expected to read for each row; 0 where it reads next to none.
    read: float

    @classmethod
    def of(cls, values: Matrix) -> "Space":
        low, high = column_ranges(values)
        varying = low < high
        low, high = low[varying], high[varying]
        if not varying.all():
            values = values.compress(varying, axis=1) if len(low) else np.zeros((len(values), 1))
        unit = math.ldexp(0.5, math.frexp(np.maximum(-low, high).max(initial=0))[1])
        rows, width = values.shape
        narrow = width <= (_WIDEST_SHORT_TREE if rows <= _SHORT_ROWS else _WIDEST_TREE)
        spaced = values[:: 1 + rows // _GLANCED_ROWS]
        # A tree over the columns parts ticks and levels cleanly, and any other axes blur them.
        ticks = np.count_nonzero(((spaced == low) | (spaced == high)).all(axis=0))
        values = np.ascontiguousarray(values / unit)
        axes = None if narrow and ticks > width / 3 else axes_of(values)
        if narrow and not (axes and axes.read_if_near < width):
            tree, order = kdtree.build(values, at_steps=True)
            index, read = Index(tree, tree.leaves, 0.0), axes.read if axes else 0.0
            return cls(order, unit, index, 2048 if width <= 3 else 512, read)
        # Products read a column about twice as fast, and a tree does worse between far groups.
        by_products = (width + 20) / 4
        if axes and axes.read < by_products:
            tree, order = kdtree.build(axes.turned(values))
            slack = axes.slack(low / unit, high / unit)
            index = Index(tree, kdtree.leaves_of(values, order), slack)
            return cls(order, unit, index, 512, axes.read)
        task_size = int(np.clip(4e9 // (rows * (width + 100)), 32, 256))
        return cls(np.arange(rows), unit, _Wide.of(values), task_size, by_products)

    def __len__(self) -> int:
        return len(self.order)

    def positions(self) -> Indices:
        """The position of each row."""
        positions = np.empty_like(self.order)
        positions[self.order] = np.arange(len(self))
        return positions

    def searcher(self, groups: Indices, floors: Vector) -> Searcher:
        """Runs searches that have these groups and floors."""
        points = self.points
        if isinstance(points, _Wide):
            return points.search
        nodes = len(points.tree.start)
        node_groups, node_floors = np.empty(nodes, np.int64), np.empty(nodes)
        kdtree.summarize(points.tree, groups, floors, node_groups, node_floors)
        return lambda search: search_tree(points, node_groups, node_floors, search)

    def waves(self, queries: int, per_query: int = 1) -> Iterator[list[tuple[int, int]]]:
        """Tasks to `spread`, in lots that are short enough to report progress between them."""
        tasks = blocks(queries, max(min(self.task_size, 2**16 // per_query), 1))
        for first, end in blocks(len(tasks), _TASKS_PER_WAVE):
            yield tasks[first:end]

    def spread(self, work: Callable[[tuple[int, int]], T], wave: list[tuple[int, int]]) -> list[T]:
        if not isinstance(self.points, _Wide):
            return spread(work, wave)
        # Idle BLAS threads spin, and would take half the time of ours.
        with one_blas_thread():
            return spread(work, wave)


@dataclass(frozen=True, slots=True, eq=False)
class _Wide:
    """Single-precision products rule most pairs out. The others are measured in full."""

    values: Matrix
    # Rows of (x, |x|², 1), with the squares lowered by more than a product can err.
    lifted: Floats32

    @classmethod
    def of(cls, values: Matrix) -> "_Wide":
        rows, width = values.shape
        centered = values - values.mean(axis=0)
        squares = np.einsum("ij,ij->i", centered, centered)
        lifted = np.ones((rows, width + 2), np.float32)
        lifted[:, :width] = centered
        lifted[:, width] = squares * (1 - (width + 8) * 2.0**-22) - 1e-30
        return cls(values, lifted)

    def search(self, search: Search) -> None:
        # (-2q, 1, |q|²) times (x, |x|², 1) is the squared distance.
        queries = self.lifted[search.queries]
        queries[:, :-2] *= -2
        queries[:, -2:] = queries[:, :-3:-1].copy()
        for first, end in blocks(len(self.values), _BLOCK):
            search_block(self.values, queries @ self.lifted[first:end].T, first, search)

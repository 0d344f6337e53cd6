"""The merge tree, kept in the form that makes cutting and drawing cheap."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Codes, Indices, Vector
from clusterdeck.engine.clusters.trees.linkages import merges_of_rows
from clusterdeck.engine.distances.ruler import Ruler
from clusterdeck.engine.neighbors.spanning_tree import find_root
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.jobs import Job, stage


@dataclass(frozen=True, slots=True, eq=False)
class MergeTree:
    """The rows stand in a line, in which every cluster is one stretch.

    Merge `m` closes the gap just before place `gaps[m]`. To cut the tree is to reopen the gaps
    of the last merges. Nodes are numbered as in scipy: first the rows, and then the merges.
    """

    key: str
    # The row at each place, and the place of each row.
    rows: Indices
    places: Codes
    # Per merge: its gap, and the nodes before and after that.
    gaps: Indices
    children: Indices
    # Centroid and median linkage can merge lower than before; `levels` is the running maximum.
    heights: Vector
    levels: Vector
    # Per node: its first place, and its number of rows.
    starts: Indices
    sizes: Indices
    # The most clusters that a cut can give: equal rows, or one micro-cluster, never part.
    finest: int
    # Says so if the tree is approximate.
    notices: tuple[str, ...]

    @property
    def root(self) -> int:
        return len(self.sizes) - 1

    def bounds(self, k: int) -> Indices:
        """Where each of `k` clusters starts in the line, and where the last one ends."""
        return np.sort(np.concatenate([[0, len(self.rows)], self.gaps[len(self.rows) - k :]]))

    def count_at(self, height: float) -> int:
        """The number of clusters once all merges up to `height` are made."""
        return len(self.rows) - int(np.searchsorted(self.levels, height, side="right"))

    def level(self, k: int) -> float:
        """The height from which there are at most `k` clusters."""
        return float(self.levels[-k]) if k < len(self.rows) else 0.0

    def rows_of(self, node: int) -> Indices:
        return self.rows[self.starts[node] : self.starts[node] + self.sizes[node]]

    def parent(self, node: int) -> int:
        """Of any node but the root."""
        return len(self.rows) + int(np.argmax(self.children.ravel() == node)) // 2


@stage
def merge_tree(job: Job, measure: Ruler, linkage: str, seed: int) -> MergeTree:
    (pairs, heights), notices = merges_of_rows(job, measure, linkage, seed)
    count = len(measure)
    rows, places = np.empty(count, np.int64), np.empty(count, np.int32)
    children = np.empty((count - 1, 2), np.int64)
    starts, sizes = np.zeros(2 * count - 1, np.int64), np.ones(2 * count - 1, np.int64)
    _line_up(pairs, children, starts, sizes)
    places[:], rows[starts[:count]] = starts[:count], np.arange(count)
    gaps, levels = starts[children[:, 1]], np.maximum.accumulate(heights)
    finest, key = 1 + int(np.count_nonzero(levels)), f"{measure.key}:{linkage}:{seed}"
    return MergeTree(
        key, rows, places, gaps, children, heights, levels, starts, sizes, finest, notices
    )


@kernel()
def _line_up(pairs: Indices, children: Indices, starts: Indices, sizes: Indices) -> None:
    """Of two children, the larger comes first, and of equals the one with the earlier row."""
    count = len(pairs) + 1
    parents, firsts = np.empty(len(sizes), np.int64), np.empty(len(sizes), np.int64)
    for node in range(len(sizes)):
        parents[node] = firsts[node] = node
    for merge in range(count - 1):
        one, other = find_root(parents, pairs[merge, 0]), find_root(parents, pairs[merge, 1])
        if sizes[one] < sizes[other] or (
            sizes[one] == sizes[other] and firsts[one] > firsts[other]
        ):
            one, other = other, one
        node = parents[one] = parents[other] = count + merge
        children[merge, 0], children[merge, 1] = one, other
        sizes[node], firsts[node] = sizes[one] + sizes[other], min(firsts[one], firsts[other])
    for merge in range(count - 2, -1, -1):
        one, other = children[merge, 0], children[merge, 1]
        starts[one], starts[other] = starts[count + merge], starts[count + merge] + sizes[one]

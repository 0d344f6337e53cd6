"""The merge tree, kept in the form that makes cutting and drawing cheap."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Codes, Indices, Vector
from clusterdeck.engine.clusters.packing.summary import summary
from clusterdeck.engine.clusters.packing.tiles import frame_of
from clusterdeck.engine.clusters.trees.agglomerate import Merges, merge_centers, merge_distances
from clusterdeck.engine.inputs import Features
from clusterdeck.engine.jobs import Job, stage
from clusterdeck.engine.neighbors.spanning_tree import find_root, spanning_tree
from clusterdeck.engine.parallel import kernel

LINKAGES = ("ward", "single", "complete", "average", "centroid")

# The triangle of distances takes 400 MB at this size.
_MATRIX_ROWS = 10_000
_CENTER_ROWS = 100_000
# Rows squared times columns, for Ward's and centroid linkage: some seconds at worst.
_CENTER_WORK = 50_000**2 * 20
# From this many columns on, it pays to keep distances instead of measuring them again.
_WIDE = 40


@dataclass(frozen=True, slots=True, eq=False)
class MergeTree:
    """The rows stand in a line, in which every cluster is one stretch.

    Merge `m` closes the gap just before place `gaps[m]`. To cut the tree is to reopen the gaps
    of the last merges.
    """

    # The row at each place, and the place of each row.
    rows: Indices
    places: Codes
    gaps: Indices
    # Per merge. Centroid linkage can merge lower than before; `levels` is the running maximum.
    heights: Vector
    levels: Vector
    # The most clusters that a cut can give: equal rows, or one micro-cluster, never part.
    finest: int
    notices: tuple[str, ...]

    def bounds(self, k: int) -> Indices:
        """Where each of `k` clusters starts in the line, and where the last one ends."""
        return np.sort(np.concatenate([[0, len(self.rows)], self.gaps[len(self.rows) - k :]]))

    def count_at(self, height: float) -> int:
        """The number of clusters once all merges up to `height` are made."""
        return len(self.rows) - int(np.searchsorted(self.levels, height, side="right"))

    def level(self, k: int) -> float:
        """The height from which there are at most `k` clusters."""
        return float(self.levels[-k]) if k < len(self.rows) else 0.0


def exact_size(linkage: str, columns: int) -> int:
    """The most distinct rows that are merged one by one. Single linkage has no such limit."""
    if linkage in ("complete", "average"):
        return _MATRIX_ROWS
    affordable = round(int(np.sqrt(_CENTER_WORK / columns)), -3)
    return _CENTER_ROWS if columns <= 5 else max(_MATRIX_ROWS, affordable)


@stage
def merge_tree(job: Job, features: Features, linkage: str) -> MergeTree:
    notices: tuple[str, ...] = ()
    if linkage == "single":
        edges = spanning_tree(job, features, 1)
        pairs, heights = np.column_stack([edges.sources, edges.targets]), edges.weights
    else:
        (pairs, heights), notices = _merges_of_rows(job, features, linkage)
    rows, gaps = np.empty(len(features), np.int64), np.empty(len(heights), np.int64)
    places = np.empty(len(features), np.int32)
    _line_up(pairs, rows, places, gaps)
    levels = np.maximum.accumulate(heights)
    finest = 1 + int(np.count_nonzero(levels))
    return MergeTree(rows, places, gaps, heights, levels, finest, notices)


def _merges_of_rows(job: Job, features: Features, linkage: str) -> tuple[Merges, tuple[str, ...]]:
    cells = summary(job, features, exact_size(linkage, features.values.shape[1]))
    count, columns = cells.points.shape
    if linkage in ("ward", "centroid") and (columns < _WIDE or count > _MATRIX_ROWS):
        merges = merge_centers(job, cells.points, cells.weights, linkage == "ward")
    else:
        merges = merge_distances(job, cells.points, cells.weights, linkage)
    # The rows of a cell join one of them first, at height 0.
    rows = np.arange(len(features))
    leaders = np.full(len(cells.points), len(rows))
    np.minimum.at(leaders, cells.cells, rows)
    within = np.column_stack([leaders[cells.cells], rows])[leaders[cells.cells] != rows]
    pairs = np.concatenate([within, leaders[merges.pairs]])
    heights = np.concatenate([np.zeros(len(within)), merges.heights * frame_of(job, features).unit])
    return Merges(pairs, heights), cells.notices


@kernel()
def _line_up(pairs: Indices, rows: Indices, places: Codes, gaps: Indices) -> None:
    """Chain the clusters of each pair, the larger first. A cluster's root is its first row."""
    count = len(rows)
    parents, lasts = np.empty(count, np.int64), np.empty(count, np.int64)
    sizes, following = np.empty(count, np.int64), np.empty(count, np.int64)
    for row in range(count):
        parents[row], lasts[row], following[row], sizes[row] = row, row, row, 1
    row = 0
    for merge in range(count - 1):
        row, other = find_root(parents, pairs[merge, 0]), find_root(parents, pairs[merge, 1])
        if sizes[row] < sizes[other] or (sizes[row] == sizes[other] and row > other):
            row, other = other, row
        following[lasts[row]], gaps[merge] = other, other
        parents[other], lasts[row] = row, lasts[other]
        sizes[row] += sizes[other]
    for place in range(count):
        rows[place], places[row] = row, place
        row = following[row]
    for merge in range(count - 1):
        gaps[merge] = places[gaps[merge]]

"""Scores from each cluster's mean and its spread around it. Noise rows are left out.

A score is None where it is not defined, as most are for a single cluster.
"""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Codes, Indices, Matrix
from clusterdeck.engine.contract.method import Sampled
from clusterdeck.engine.contract.outcomes import NOISE, Clustering
from clusterdeck.engine.validation.blocks import distances_to_all, row_blocks

# S_Dbw counts rows between every two clusters.
S_DBW_CLUSTERS = 1_000
_S_DBW_DISTANCES = 10_000_000


@dataclass(frozen=True, slots=True, eq=False)
class _Spread:
    labels: Codes
    sizes: Indices
    # The means around that of all clustered rows, and each row around its own.
    means: Matrix
    deviations: Matrix

    @classmethod
    def of(cls, values: Matrix, clustering: Clustering) -> "_Spread":
        labels, sizes = clustering.labels, clustering.sizes
        if sizes.sum() < len(values):
            values, labels = values[labels != NOISE], labels[labels != NOISE]
        rows = values - values[0]
        means = _means(rows, labels, sizes)
        rows -= means.take(labels, axis=0)
        return cls(labels, sizes, means - sizes @ means / len(rows), rows)

    @property
    def within(self) -> float:
        return float(np.einsum("ij,ij->", self.deviations, self.deviations))


def comparable(clustering: Clustering) -> bool:
    """There are two clusters or more, and not every row is one of its own."""
    return bool(1 < len(clustering.sizes) < clustering.sizes.sum())


def sse(values: Matrix, clustering: Clustering) -> float | None:
    """The sum of squared distances from each row to the mean of its cluster."""
    return _Spread.of(values, clustering).within if len(clustering.sizes) else None


def calinski_harabasz(values: Matrix, clustering: Clustering) -> float | None:
    """The variance between clusters over that within them."""
    if not comparable(clustering):
        return None
    spread = _Spread.of(values, clustering)
    rows, count = len(spread.labels), len(spread.sizes)
    between, within = float(spread.sizes @ np.square(spread.means).sum(axis=1)), spread.within
    # What rounding leaves of clusters of equal rows is no spread to divide by.
    return between / (count - 1) / (within / (rows - count)) if within > 1e-26 * between else None


def davies_bouldin(values: Matrix, clustering: Clustering) -> float | None:
    """Each cluster's spread against its distance to the most similar other, averaged."""
    if not comparable(clustering):
        return None
    spread, count = _Spread.of(values, clustering), len(clustering.sizes)
    radii = np.bincount(spread.labels, np.linalg.norm(spread.deviations, axis=1)) / spread.sizes
    worst = np.empty(count)
    for block in row_blocks(np.arange(count), count):
        gaps = distances_to_all(spread.means, block)
        gaps[gaps == 0] = np.inf
        worst[block] = ((radii[block, None] + radii) / gaps).max(axis=1)
    return float(worst.mean())


def s_dbw(values: Matrix, clustering: Clustering) -> float | Sampled | None:
    """Scatter within clusters plus density midway between them (Halkidi and Vazirgiannis, 2001).

    Where no row is near either of two means, their density counts as that of one row.
    """
    count = len(clustering.sizes)
    if not comparable(clustering) or count > S_DBW_CLUSTERS:
        return None
    spread = _Spread.of(values, clustering)
    variances = _means(np.square(spread.deviations), spread.labels, spread.sizes)
    overall = spread.sizes @ (variances + np.square(spread.means)) / len(spread.labels)
    if not (unit := overall.max()):
        return None
    scatters = np.linalg.norm(variances / unit, axis=1)
    squared_radius = unit * scatters.sum() / count**2

    # Rows of cluster i that are near the mean of j, and near the middle between the two means.
    at_mean, midway, counted = np.empty((count, count)), np.empty((count, count)), 0
    stride = -(-len(spread.labels) * count // _S_DBW_DISTANCES)
    grouped = np.split(np.argsort(spread.labels, kind="stable"), np.cumsum(spread.sizes)[:-1])
    for own, members in enumerate(grouped):
        rows, gaps = spread.deviations[members[::stride]], spread.means - spread.means[own]
        room = squared_radius - np.einsum("ij,ij->i", rows, rows)[:, None]
        along, squares = rows @ gaps.T, np.einsum("ij,ij->i", gaps, gaps)
        at_mean[own] = (squares - 2 * along <= room).mean(axis=0) * len(members)
        midway[own] = (squares / 4 - along <= room).mean(axis=0) * len(members)
        counted += len(rows)
    peaks = at_mean + at_mean.diagonal()
    ratios = (midway + midway.T) / np.maximum(peaks, peaks.T).clip(1)
    density = (ratios.sum() - ratios.trace()) / (count * (count - 1))
    score = float(scatters.mean() / np.linalg.norm(overall / unit) + density)
    return score if stride == 1 else Sampled(score, counted)


def _means(rows: Matrix, labels: Codes, sizes: Indices) -> Matrix:
    bins = labels.astype(np.intp)
    means: Matrix = np.column_stack([np.bincount(bins, column) / sizes for column in rows.T])
    return means

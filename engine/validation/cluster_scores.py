"""Scores of a clustering. Noise rows are left out of all but the comparison with known classes.

A score is None where it is not defined, as the silhouette is for a single cluster.
"""

import numpy as np

from clusterdeck.engine.arrays import Array, Codes, Indices, Matrix
from clusterdeck.engine.outcomes import NOISE, Clustering

EXACT_SILHOUETTE_ROWS = 5_000
_LEAST_SAMPLED_PER_CLUSTER = 10
_DISTANCES_PER_BLOCK = 250_000


def sse(values: Matrix, clustering: Clustering) -> float | None:
    """The sum of squared distances from each row to the mean of its cluster."""
    if not len(clustering.sizes):
        return None
    rows, labels = _clustered(values, clustering)
    rows -= _means(rows, labels, clustering.sizes).take(labels, axis=0)
    return float(np.einsum("ij,ij->", rows, rows))


def davies_bouldin(values: Matrix, clustering: Clustering) -> float | None:
    """Each cluster's spread against its distance to the most similar other, averaged."""
    sizes = clustering.sizes
    if not _comparable(sizes):
        return None
    rows, labels = _clustered(values, clustering)
    means = _means(rows, labels, sizes)
    spreads = np.bincount(labels, np.linalg.norm(rows - means[labels], axis=1)) / sizes
    worst = np.empty(len(sizes))
    for block in _blocks(np.arange(len(sizes)), len(sizes)):
        gaps = _distances(means, block)
        gaps[gaps == 0] = np.inf
        worst[block] = ((spreads[block, None] + spreads) / gaps).max(axis=1)
    return float(worst.mean())


def silhouette(values: Matrix, clustering: Clustering) -> float | None:
    """The mean silhouette: exact up to `EXACT_SILHOUETTE_ROWS`, then from a seeded sample."""
    if not _comparable(clustering.sizes):
        return None
    random = np.random.default_rng(0)
    sample, counts = _sample_every_cluster(clustering, random)
    rows, labels = values[sample] - values[sample].mean(axis=0), clustering.labels[sample]
    starts = np.cumsum(counts) - counts
    # With very many clusters the sample is large too, so only a part of it is scored.
    scored = random.permutation(len(rows))[: max(EXACT_SILHOUETTE_ROWS**2 // len(rows), 100)]
    widths = []
    for block in _blocks(scored, len(rows)):
        totals = np.add.reduceat(_distances(rows, block), starts, axis=1)
        own = np.arange(len(block)), labels[block]
        peers = counts[labels[block]] - 1
        inside = totals[own] / np.maximum(peers, 1)
        totals[own] = np.inf
        outside = (totals / counts).min(axis=1)
        larger = np.maximum(np.maximum(inside, outside), np.finfo(float).tiny)
        widths.append(np.where(peers > 0, (outside - inside) / larger, 0))
    weights = (clustering.sizes / counts)[labels[scored]]
    return float(np.average(np.concatenate(widths), weights=weights))


def adjusted_rand(classes: Array, clustering: Clustering) -> float | None:
    """Agreement with class codes, with noise as one more group. Negative codes are unknown."""
    known = classes >= 0
    ours, theirs = clustering.labels[known].astype(np.int64) - NOISE, classes[known]
    if len(ours) < 2:
        return None
    both = _pairs(ours * (theirs.max() + 1) + theirs)
    in_ours, in_theirs = _pairs(ours), _pairs(theirs)
    chance = in_ours * in_theirs / (len(ours) * (len(ours) - 1) / 2)
    best = (in_ours + in_theirs) / 2
    return 1.0 if best == chance else (both - chance) / (best - chance)


def _pairs(groups: Array) -> float:
    counts = np.unique(groups, return_counts=True)[1].astype(float)
    return float(counts @ (counts - 1) / 2)


def _comparable(sizes: Indices) -> bool:
    return bool(1 < len(sizes) < sizes.sum())


def _clustered(values: Matrix, clustering: Clustering) -> tuple[Matrix, Codes]:
    """A copy of the rows that are not noise, moved next to the origin, and their labels."""
    if clustering.sizes.sum() == len(values):
        return values - values[0], clustering.labels
    kept = clustering.labels != NOISE
    return values[kept] - values[kept.argmax()], clustering.labels[kept]


def _means(rows: Matrix, labels: Codes, sizes: Indices) -> Matrix:
    bins = labels.astype(np.intp)
    means: Matrix = np.column_stack([np.bincount(bins, column) / sizes for column in rows.T])
    return means


def _sample_every_cluster(
    clustering: Clustering, random: np.random.Generator
) -> tuple[Indices, Indices]:
    """Row numbers grouped by cluster, and how many each cluster has."""
    sizes, labels = clustering.sizes, clustering.labels
    shares = np.ceil(sizes * (EXACT_SILHOUETTE_ROWS / sizes.sum())).astype(np.int64)
    counts = np.minimum(sizes, np.maximum(shares, _LEAST_SAMPLED_PER_CLUSTER))
    shuffled = random.permutation(np.flatnonzero(labels != NOISE))
    grouped = shuffled[np.argsort(labels[shuffled], kind="stable")]
    rank = np.arange(len(grouped)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return grouped[rank < np.repeat(counts, sizes)], counts


def _blocks(rows: Indices, width: int) -> list[Indices]:
    height = max(_DISTANCES_PER_BLOCK // width, 1)
    return np.split(rows, range(height, len(rows), height))


def _distances(rows: Matrix, block: Indices) -> Matrix:
    """From the rows numbered in `block` to all rows."""
    norms = np.einsum("ij,ij->i", rows, rows)
    squares: Matrix = (-2 * rows[block]) @ rows.T
    squares += norms
    squares += norms[block, None]
    squares[np.arange(len(block)), block] = 0
    np.sqrt(np.maximum(squares, 0, out=squares), out=squares)
    return squares

"""What a merge tree says apart from any cut: a default k, its outliers, and how faithful it is."""

import math

import numpy as np

from clusterdeck.engine.arrays import Mask
from clusterdeck.engine.clusters.centers.knee import LOOK_AHEAD, suggest_k
from clusterdeck.engine.clusters.trees.merge_tree import MergeTree
from clusterdeck.engine.distances.ruler import Ruler
from clusterdeck.engine.running.jobs import Job, stage

LARGEST_K = 30
# A cut stands out if the next merge is this many times as high as the last.
_CLEAR_JUMP = 1.6
# A branch is tiny up to this share of the rows, and up to so many.
_TINY_SHARE, _TINY_ROWS = 0.02, 10
# Tukey's fence for values that are far out, in interquartile ranges above the upper quartile.
_FENCE = 3
_COPHENETIC_ROWS = 2_000


@stage
def suggested_k(job: Job, tree: MergeTree, linkage: str) -> int:
    """The knee of the SSE where heights give it, and otherwise the last clear jump in height."""
    if tree.finest <= 2:
        return tree.finest
    count = len(tree.rows)
    # Entry `i` is the merge that leaves `i + 1` clusters.
    levels = np.append(tree.levels[::-1] / tree.levels[-1], 0.0)[: tree.finest]
    if linkage in ("ward", "bisecting"):
        gains = np.square(levels)
        if linkage == "bisecting":
            parts = np.square(np.append(np.zeros(count), tree.levels / tree.levels[-1]))
            gains[:-1] -= parts[tree.children[::-1][: len(gains) - 1]].sum(axis=1)
            # The loosest cluster need not gain most, and such steps would pass for knees.
            gains[: 2 * LARGEST_K] = np.sort(gains[: 2 * LARGEST_K])[::-1]
        sse = np.cumsum(gains.clip(0)[::-1])[::-1]
        return min(LARGEST_K, suggest_k(sse[: LARGEST_K + LOOK_AHEAD], count))
    most = min(LARGEST_K, tree.finest - 1, max(2, count // 3))
    jumps = levels[: most - 1] / levels[1:most]
    # A cut that only takes strays off one cluster is the last resort.
    smaller = tree.sizes[tree.children[::-1][: most - 1, 1]]
    divides = np.logical_or.accumulate(smaller > max(1, count * _TINY_SHARE))
    clear = np.flatnonzero((jumps >= _CLEAR_JUMP) & divides)
    return 2 + int(clear[-1] if len(clear) else np.argmax(jumps * (divides | ~divides[-1])))


@stage
def late_outliers(job: Job, tree: MergeTree) -> Mask:
    """The rows of tiny branches that join the rest far higher than is usual, and near the top."""
    count = len(tree.rows)
    tiny = min(max(1, int(count * _TINY_SHARE)), _TINY_ROWS)
    if count <= 2:
        return np.zeros(count, np.bool_)
    # Every row is in just one tiny branch whose parent is not tiny.
    merges, sides = np.nonzero(
        (tree.sizes[tree.children] <= tiny) & (tree.sizes[count:, None] > tiny)
    )
    branches = tree.children[merges, sides]
    order = np.argsort(tree.starts[branches])
    joins = np.repeat(merges[order], tree.sizes[branches[order]])[tree.places]
    lower, upper = np.quantile(tree.levels[joins], (0.25, 0.75))
    # In even data the quartiles lie so close that an ordinary gap would count as far.
    high = tree.levels[joins] > upper + _FENCE * max(upper - lower, upper / 2)
    late: Mask = high & (joins >= count - 1 - math.isqrt(count))
    return late


@stage
def cophenetic(job: Job, tree: MergeTree, measure: Ruler) -> tuple[float | None, int]:
    """The correlation of two rows' distance with the height they join at, and the rows used."""
    count = len(tree.rows)
    size = min(count, _COPHENETIC_ROWS, measure.exact_rows // 2)
    if size < 3:
        return None, size
    places = np.sort(np.random.default_rng(0).choice(count, size, replace=False))
    closing = np.zeros(count, np.int64)
    closing[tree.gaps - 1] = np.arange(count - 1)
    # Two places join at the last of the merges that close the gaps between them.
    seams = np.maximum.reduceat(closing[: places[-1]], places[:-1])
    joins = np.concatenate([np.maximum.accumulate(seams[first:]) for first in range(size - 1)])
    rows = tree.rows[places]
    pairs = tree.heights[joins], measure.between(rows, rows)[~np.tri(size, dtype=bool)]
    if any(np.ptp(values) <= 1e-12 * values.max() for values in pairs):
        return None, size
    return float(np.corrcoef(*(values / values.max() for values in pairs))[0, 1]), size

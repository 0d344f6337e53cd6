"""The number of clusters that a falling SSE curve suggests."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Array, Indices, Matrix, Vector
from clusterdeck.engine.contract.outcomes import Clustering

# A knee is judged against so many further values of k.
LOOK_AHEAD = 2
# Ratios of the slope before a knee to the slope after it.
_SLIGHT, _SHARP, _BEYOND_DOUBT = 1.8, 2.5, 5.0
_ROWS_PER_CLUSTER = 3
_LUCKY_ROWS = 3
_GENTLE_RANGE = 10
_JUDGED_ROWS = 5_000
# Around two centres and midway between them, along the line from the one (0) to the other (1).
_WINDOWS = (-0.25, 0.25, 0.75, 1.25)
_GAP = 0.25


@dataclass(frozen=True, slots=True, eq=False)
class Elbow:
    """The SSE or cost of the result for each of the slider's values, and the default among them."""

    ks: Indices
    sse: Vector
    suggested: int


def suggest_k(sse: Vector, rows: int) -> int:
    """`sse[i]` is the SSE of `i + 1` clusters. It should run `LOOK_AHEAD` past the largest k.

    Within one cloud, log SSE falls on a straight line over log k. The answer is the last k after
    which that slope flattens sharply. Failing that it is a slight knee, and
    failing that the bend of the plain curve.
    """
    ks = np.arange(1, len(sse) + 1)
    most = min(len(sse), max(2, rows // _ROWS_PER_CLUSTER))
    if sse[most - 1] <= 0:
        return int(ks[np.argmax(sse <= 0)])
    log_sse = np.log(np.minimum.accumulate(np.maximum(sse, sse[most - 1] * 1e-30)))
    log_k = np.log(ks)
    inner = np.arange(1, min(most, len(sse) - LOOK_AHEAD))
    before = (log_sse[inner - 1] - log_sse[inner]) / (log_k[inner] - log_k[inner - 1])
    ahead = inner + LOOK_AHEAD
    # On few rows, luck in the search moves the SSE by the share of a few rows.
    after = (log_sse[inner] - log_sse[ahead] + _LUCKY_ROWS / rows) / (log_k[ahead] - log_k[inner])
    sharpness = before / after
    sharpest = sharpness.max(initial=0)
    # A knee after a much sharper one is only the halving of long clusters.
    sharp = inner[sharpness > np.clip(sharpest / 2, _SHARP, _BEYOND_DOUBT)]
    if len(sharp):
        return int(ks[sharp[-1]])
    if sharpest > _SLIGHT:
        return int(ks[inner[np.argmax(sharpness)]])
    head = sse[:_GENTLE_RANGE]
    below_chord = np.linspace(head[0], head[-1], len(head)) - head
    return min(most, max(2, int(ks[np.argmax(below_chord)])))


def whole_clouds(values: Matrix, clustering: Clustering) -> int:
    """The number of clusters, less those that only halve a cloud, where clear gaps part the rest.

    Scaling can stretch clouds so much that halving each one makes the sharpest knee. But halves
    are at their densest where they meet, while two clouds are thinnest there.
    """
    k, stride = len(clustering.sizes), max(len(values) // _JUDGED_ROWS, 1)
    rows, labels = values[::stride], clustering.labels[::stride]
    cloud = np.arange(k)
    for one, other, (at_one, between, at_other) in _profiles(rows, labels):
        if 2 * between > at_one + at_other:
            cloud[cloud == cloud[other]] = cloud[one]
    count = len(set(cloud))
    if not 1 < count < k:
        return k
    profiles = (profile for _, _, profile in _profiles(rows, cloud[labels]))
    return count if all(between <= _GAP * min(a, b) for a, between, b in profiles) else k


def _profiles(rows: Matrix, labels: Array) -> Iterator[tuple[int, int, Array]]:
    """For each pair of groups, how many of its rows lie in each of `_WINDOWS`."""
    groups = {label: rows[labels == label] for label in np.unique(labels).tolist()}
    for one, other in itertools.combinations(groups, 2):
        both = np.vstack([groups[one], groups[other]]) - groups[one].mean(axis=0)
        both /= np.abs(both).max()  # Or the squares could overflow.
        first, second = np.split(both, [len(groups[one])])
        line = second.mean(axis=0)
        # Each column counts in units of its spread within the groups, which undoes any scaling.
        across = line / (first.var(axis=0) + second.var(axis=0) + 1e-12)
        yield one, other, np.histogram(both @ across / (line @ across), _WINDOWS)[0]

"""The number of clusters that a falling SSE curve suggests."""

import numpy as np

from clusterdeck.engine.arrays import Vector

# A knee is judged against so many further values of k.
LOOK_AHEAD = 2
# Ratios of the slope before a knee to the slope after it.
_SLIGHT, _SHARP, _BEYOND_DOUBT = 1.8, 2.5, 5.0
_ROWS_PER_CLUSTER = 3
_LUCKY_ROWS = 3
_GENTLE_RANGE = 10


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

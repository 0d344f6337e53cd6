"""A default epsilon: from the stretch over which the big clusters stay as they are.

The knee of the k-distance curve knows nothing of gaps, and often shatters long clusters.
"""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Vector
from clusterdeck.engine.clusters.density.line_up import line
from clusterdeck.engine.clusters.density.reach import reach
from clusterdeck.engine.distances.links import nearest
from clusterdeck.engine.distances.ruler import Ruler, distinct_under
from clusterdeck.engine.jobs import Job, stage
from clusterdeck.engine.params import Range, significant

# Strengths of a stretch: what noise seldom reaches, and what a chance split of a real cluster
# seldom reaches.
_ABOVE_CHANCE = 0.3
_CLEAR = 1.0
_BIG_SHARE = 1 / 200
_SAMPLE = 1000
_MOST_DIMENSIONS = 30


@dataclass(frozen=True, slots=True)
class Suggestion:
    epsilon: float
    slider: Range
    # Whether it parts the rows into clusters, by more than chance would.
    parts: bool


@stage
def suggest(job: Job, measure: Ruler, min_samples: int) -> Suggestion:
    tree, order = reach(job, measure, min_samples), line(job, measure, min_samples)
    sides, cores, dimension = order.sides, np.sort(tree.cores), intrinsic_dimension(job, measure)
    positive = tree.weights[tree.weights > 0]
    if not len(positive):
        return Suggestion(1.0, (0.1, 10.0), parts=False)
    radii = np.maximum(tree.weights, positive[0])
    rows = len(cores)
    big = max(min_samples, rows * _BIG_SHARE, 2)
    were_big, joined = sides >= big, sides[:, 0] + sides[:, 1]
    counts = np.cumsum((joined >= big) * 1 - were_big[:, 0] - were_big[:, 1])
    gained = joined * (joined >= big) - (sides * were_big) @ [1, 1]
    starts = np.flatnonzero(np.diff(counts, prepend=-1))

    # A stretch's length is the fall in log density along it, against that density's sampling
    # error, and weighs by the rows in big clusters.
    falls = np.diff(np.log(radii), append=np.log(radii[-1])) * dimension / 2
    lengths = np.add.reduceat(falls * (np.cumsum(gained) / rows) ** 2, starts) * min_samples**0.5
    # Chance seldom keeps many clusters apart, except along a line, which any gap cuts in two.
    room = min(dimension / 2, 1)
    counts = counts[starts]
    strengths = lengths * (counts > 1) * room * (counts.clip(1) / 2) ** (room - 0.5)

    # The finest of the clear stretches, or else the strongest.
    best = np.lexsort((strengths, counts * (strengths >= _CLEAR)))[-1]
    united = radii[starts[-1]]
    parts = bool(strengths[best] >= _ABOVE_CHANCE)
    if parts:
        low, high = radii[starts[best]], radii[starts[best + 1]]
    else:
        low = max(united, cores[rows * 9 // 10])
        high = low * 1.1
    epsilon = _tidiest(tree.weights, cores, low, high)
    least = min(positive[len(positive) // 200], epsilon / 1.5)
    most = max(united * 1.2, positive[len(positive) * 199 // 200], epsilon * 1.5)
    return Suggestion(epsilon, (significant(least, 2), significant(most, 2)), parts)


def _tidiest(weights: Vector, cores: Vector, low: float, high: float) -> float:
    """A round radius with the fewest stray clusters, high in the stretch for little noise."""
    digits = 3 if high > 1.1 * low else 4
    spaced = np.geomspace(low, high, 21)[17:5:-1]
    radii = [significant(radius, digits) for radius in spaced]
    clusters = cores.searchsorted(radii, "right") - weights.searchsorted(radii, "right")
    return radii[clusters.argmin()]


@stage
def intrinsic_dimension(job: Job, measure: Ruler) -> float:
    """The power of the radius that neighbourhoods grow with: the estimate of Levina and Bickel."""
    firsts = distinct_under(job, measure).firsts
    size = min(len(firsts), _SAMPLE, measure.exact_rows // 8)
    sample = np.random.default_rng(0).choice(firsts, size, replace=False)
    distances = nearest(job, measure, sample, sample, min(11, size))[1][:, 1:]
    logs = np.log(np.maximum(distances, np.finfo(float).tiny))
    growth = logs[:, -1:] - logs[:, :-1]
    return float(np.clip(growth.size / (growth.sum() or np.inf), 0.5, _MOST_DIMENSIONS))

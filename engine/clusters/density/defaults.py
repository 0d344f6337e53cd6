"""Defaults for DBSCAN and HDBSCAN, from the condensed tree's splits that chance would not make.

The knee of the k-distance curve knows nothing of gaps, and often shatters long clusters.
"""

import math
from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Array, Codes, Indices, Mask, Vector
from clusterdeck.engine.clusters.copies import typical_copies
from clusterdeck.engine.clusters.density.condense import Condensed, condensed, descend
from clusterdeck.engine.clusters.density.line_up import line
from clusterdeck.engine.clusters.density.reach import reach
from clusterdeck.engine.clusters.density.scan import MOST_LISTED
from clusterdeck.engine.contract.params import Range, significant
from clusterdeck.engine.distances.links import nearest
from clusterdeck.engine.distances.ruler import Ruler, distinct_under
from clusterdeck.engine.running.jobs import Job, stage

# The strength that a chance gap in a long, thin cluster seldom reaches.
_CLEAR = 2.5
_WORTH_A_CHANGE = 0.75
_BIG_SHARE = 1 / 200
_SAMPLE = 1000
_MOST_DIMENSIONS = 30
_MOST_TRIED = 40
_FEW_PILES = 10
_FEWEST_SAMPLES, _MOST_SAMPLES = 4, 50
# Rows times `Gauge.cost` up to which several indexes are built in no time.
_SMALL_TABLE = 10**5


@dataclass(frozen=True, slots=True)
class Suggestion:
    epsilon: float
    slider: Range
    min_cluster_size: int
    # The summed strength of the splits that `epsilon` makes, discounted for noise.
    evidence: float = 0.0


def usual_min_samples(job: Job, measure: Ruler) -> int:
    """More rows hold more chance clumps, so they need a smoother measure of density."""
    copies = copies_of_a_row(job, measure)
    rows = len(measure) // copies
    usual = max(round(math.cbrt(rows)), min(rows // 20, 10), _FEWEST_SAMPLES)
    return copies * min(usual, _MOST_SAMPLES, rows)


@stage
def copies_of_a_row(job: Job, measure: Ruler) -> int:
    """How often the typical row occurs, unless rounding is the cause."""
    counts = np.bincount(distinct_under(job, measure).groups)
    copies = min(typical_copies(counts), MOST_LISTED // (_MOST_SAMPLES * len(counts)))
    if copies <= 1 or len(counts) < 2 * _FEW_PILES:
        return 1
    weights = reach(job, measure, 1).weights
    on_a_grid = _count_lengths(weights[weights > 0]) < len(counts) / 2
    return 1 if on_a_grid else copies


def _count_lengths(ascending: Vector) -> int:
    return int(np.count_nonzero(np.diff(ascending) > 1e-6 * ascending[1:]))


@stage
def suggested_min_samples(job: Job, measure: Ruler) -> int:
    """Less smoothing keeps thin clusters apart, and more cuts the bridges between thick ones."""
    rows, usual = len(measure), usual_min_samples(job, measure)
    fewest = _FEWEST_SAMPLES * copies_of_a_row(job, measure)
    if rows * measure.gauge.cost > _SMALL_TABLE or rows < 10 * fewest:
        return usual
    others = max(usual * 2 // 3, fewest), usual * 3 // 2
    best = max(others, key=lambda count: suggest(job, measure, count).evidence)
    gain = suggest(job, measure, best).evidence - suggest(job, measure, usual).evidence
    return best if gain > _WORTH_A_CHANGE else usual


@stage
def suggest(job: Job, measure: Ruler, min_samples: int) -> Suggestion:
    index, rows = reach(job, measure, min_samples), len(measure)
    positive, copies = index.weights[index.weights > 0], copies_of_a_row(job, measure)
    size = max(min(math.isqrt(rows * copies), rows // 5), 2)
    if not len(positive):
        return Suggestion(1.0, (0.1, 10.0), size)
    big = max(min_samples, math.ceil(rows * _BIG_SHARE), min(size, 5 * copies))
    tree, cores = condensed(job, measure, min_samples, big), np.sort(index.cores)
    strengths = _strengths(job, measure, tree, min_samples, positive)
    # A split is as strong as its second strongest side.
    splits = _runners_up(tree, strengths)
    needed = _needed(splits, rows // copies)
    real = (strengths >= needed) & (splits >= needed)[tree.parents]
    united = max(tree.starts[1:].max(initial=0), np.quantile(tree.exits, 0.5), positive[0])

    if real.any():
        epsilon = _parting(job, measure, min_samples, tree, real, cores, positive[0])
    else:
        low = max(united, cores[rows * 9 // 10])
        epsilon = _tidiest(index.weights, cores, low, low * 1.1)
    made = real & (tree.starts > epsilon) & (tree.peaks <= epsilon)
    evidence = _runners_up(tree, strengths * made).clip(0, _CLEAR).sum()
    evidence *= np.mean(index.reaches <= epsilon) ** 2

    # Too large for the smaller side of a chance split, and small enough for the real ones.
    beyond_chance = max(size, int(_runners_up(tree, tree.sizes)[splits < needed].max()) + 1)
    fitting = tree.sizes[real].min(initial=rows) // 2, tree.sizes[made].min(initial=rows) // 2
    size = int(min(beyond_chance, max(fitting[0], min(fitting[1], size), big)))

    least = min(positive[len(positive) // 200], epsilon / 1.5)
    most = max(united * 1.2, positive[len(positive) * 199 // 200], epsilon * 1.5)
    return Suggestion(epsilon, (significant(least, 2), significant(most, 2)), size, float(evidence))


def _needed(splits: Vector, rows: int) -> float:
    """The strength from which a split is taken for real. It is never one that noise shows."""
    noise = np.interp(math.log10(rows), [2, 3.5], [1.15, 1.6])
    # Without a clear split the strongest will do. Clusters far apart are parted with more caution.
    beside = np.interp(splits.max() / _CLEAR, [0, 1.4, 2, 6], [0, 1, 1, 1.25]) * _CLEAR
    # Among many clear splits, a weaker one is more likely to be of their kind.
    company = np.interp(np.count_nonzero(splits >= _CLEAR), [2, 8], [1, 0.7])
    return float(max(noise, beside * company))


def _runners_up(tree: Condensed, values: Array) -> Array:
    """Per branch, the second highest value among its children, or 0."""
    outdone, seconds = tree.outdone(values), np.zeros_like(values)
    np.maximum.at(seconds, tree.parents[outdone], values[outdone])
    return seconds


def _strengths(
    job: Job, measure: Ruler, tree: Condensed, min_samples: int, edges: Vector
) -> Vector:
    """How far each branch's mean log density lies above that at its split, in sampling errors.

    `edges` are the spanning tree's weights above 0, ascending.
    """
    # Copies are mostly rounded values, as dense as the finest step. A few piles are clusters.
    least = edges[0] / (100 if len(edges) < _FEW_PILES else 1)
    # Among rounded values, a gap can seem wider than it is by part of a step.
    copies = copies_of_a_row(job, measure)
    starts = tree.starts - least / 2 * (_count_lengths(edges) * copies < len(edges) / 10)
    sums = np.bincount(tree.branches, np.log(tree.exits.clip(least)), len(tree.parents))
    for branch in range(len(sums) - 1, 0, -1):
        sums[tree.parents[branch]] += sums[branch]
    dimension = intrinsic_dimension(job, measure)
    rises = dimension * (np.log(starts.clip(least)) - sums / tree.sizes)
    rises[0] = 0
    # Along a line, any gap cuts the rows in two. A squared distance halves the dimension.
    power = math.log2(measure.to_euclidean(2) / measure.to_euclidean(1))
    room = np.interp(dimension / power, [1.1, 1.3], [0.5, 1])
    # Noise has been seen to fall a little faster than with the root of `min_samples`.
    strengths: Vector = rises * room * (min_samples / copies) ** 0.8 / 2
    return strengths


def _parting(
    job: Job,
    measure: Ruler,
    min_samples: int,
    tree: Condensed,
    real: Mask,
    cores: Vector,
    least: float,
) -> float:
    """Of the radii just below the real splits, the one that best recovers the finest branches."""
    index, order = reach(job, measure, min_samples), line(job, measure, min_samples)
    heads = np.append(0, np.flatnonzero(real))
    owners, _ = descend(tree.parents, tree.sizes, 0, heads)
    finest = ~np.isin(np.arange(len(heads)), owners[tree.parents[heads]])
    rows = np.flatnonzero(finest[owners[tree.branches]])
    modes, anchors, reaches = owners[tree.branches[rows]], order.anchors[rows], index.reaches[rows]

    def recovered(radius: float) -> int:
        inside = reaches <= radius
        return _matched(modes[inside], order.runs(radius)[anchors[inside]])

    highs, changes = np.unique(tree.starts[real]), np.unique(tree.ends)
    highs = highs[:: -(-len(highs) // _MOST_TRIED)]
    lows = np.append(0, changes)[changes.searchsorted(highs)]
    lows = np.where(lows > 0, lows, np.minimum(least, highs / 2))
    radii = [_tidiest(index.weights, cores, *ends) for ends in zip(lows, highs, strict=True)]
    return max(reversed(radii), key=recovered)


def _matched(modes: Indices, groups: Codes) -> int:
    """The rows that the modes and groups have in common, if each may keep one of the other."""
    pairs, counts = np.unique(modes << 32 | groups, return_counts=True)
    falling = np.argsort(-counts, kind="stable")
    for side in pairs >> 32, pairs & (2**32 - 1):
        falling = falling[np.sort(np.unique(side[falling], return_index=True)[1])]
    return int(counts[falling].sum())


def _tidiest(weights: Vector, cores: Vector, low: float, high: float) -> float:
    """A round radius with the fewest stray clusters, high in the stretch for little noise."""
    digits = 3 + math.ceil(max(-1 - math.log10(high / low - 1), 0))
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
    # Among few rows, the far neighbours lie in other clusters.
    count = min(int(np.clip(size // 5, 4, 11)), size)
    distances = nearest(job, measure, sample, sample, count)[1][:, 1:]
    logs = np.log(np.maximum(distances, np.finfo(float).tiny))
    growth = logs[:, -1:] - logs[:, :-1]
    return float(np.clip(growth.size / (growth.sum() or np.inf), 0.5, _MOST_DIMENSIONS))

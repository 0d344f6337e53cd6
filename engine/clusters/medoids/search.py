"""The search for medoids: thorough on a sample, and then refined on all rows."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Indices, Mask, Vector
from clusterdeck.engine.clusters.medoids.exhaustive import best_of_all, is_small
from clusterdeck.engine.clusters.medoids.swaps import LANES, Choice, Table, descend
from clusterdeck.engine.distances.links import nearest
from clusterdeck.engine.distances.ruler import Ruler, distinct_under
from clusterdeck.engine.running.jobs import Job, stage
from clusterdeck.engine.running.parallel import spread

_SAMPLE_ROWS = 1024
_ROWS_PER_MEDOID = 4
# A walk on the sample takes as many steps as this many cells allow.
_WALKS, _WALK_CELLS, _MOST_STEPS = 2, 2**23, 200
_FINALISTS = 4
# Up to so many distinct rows, each is tried as a medoid against all others.
_FULL_ROWS, _FULL_STEPS = 4096, 1
# Beyond, a round of refinement measures about so many pairs. These are each round's steps.
_ROUND_CELLS = 2**23
_ROUNDS, _LONG_ROUNDS, _LONG_ROWS = (2, 1, 1, 0, 0, 0, 0, 0), (0, 0, 0), 30_000
# It ends when so many rounds in a row have changed nothing.
_IDLE_ROUNDS = 3
# Candidates come from so many rows. On a long table, fewer are enough to price them.
_REFINED_ROWS, _JUDGES = 200_000, 40_000


@dataclass(frozen=True, slots=True, eq=False)
class Found:
    # Sets of rows, the best first, and its cost, which is an estimate if the rows were sampled.
    medoids: list[Indices]
    cost: float
    sampled: bool


def best_medoids(job: Job, ruler: Ruler, k: int, seed: int) -> tuple[Indices, bool]:
    """The rows, and whether every row was tried as one. There must be `k` distinct rows."""
    found, random = search(job, ruler, k, seed), np.random.default_rng([seed, k])
    if not found.sampled:
        return found.medoids[0], True
    if len(distinct_under(job, ruler)) <= min(_FULL_ROWS, ruler.exact_rows):
        table = _square(job, ruler, _FULL_ROWS, seed)
        return _explore(job, table, found.medoids, _FULL_STEPS, random)[0][0], True
    points, weights = _draw(job, ruler, min(_REFINED_ROWS, 4 * _ROUND_CELLS // k), seed)
    judges = _draw(job, ruler, _JUDGES, seed) if len(points) > 3 * _JUDGES else (points, weights)
    size = max(LANES, 2 * k, min(_ROUND_CELLS, ruler.exact_rows**2 // 4) // len(points))
    starts, tried, idle = found.medoids, np.zeros(len(points), np.bool_), 0
    for steps in _ROUNDS if len(points) <= _LONG_ROWS else _LONG_ROUNDS:
        fresh = _promising(job, ruler, points, starts[0], tried, size, random)
        tried[fresh] = True
        candidates = np.unique(np.concatenate([points[fresh], *starts]))
        table = Table.of(job, ruler, *judges, candidates)
        before, starts = starts[0], _explore(job, table, starts, steps, random)[0][:_WALKS]
        idle = idle + 1 if set(before) == set(starts[0]) else 0
        if idle == _IDLE_ROUNDS:
            break
    return starts[0], False


@stage
def search(job: Job, ruler: Ruler, k: int, seed: int) -> Found:
    size = min(_SAMPLE_ROWS, ruler.exact_rows)
    while size < _ROWS_PER_MEDOID * k:
        size *= 2
    table = _square(job, ruler, size, seed)
    rows, sampled = table.candidates, len(distinct_under(job, ruler)) > size
    if not sampled and is_small(len(rows), k):
        costs = ruler.between(rows, rows) * table.weights
        best = best_of_all(costs, k)
        return Found([rows[best]], float(costs[best].min(axis=0).sum()), sampled)
    random = np.random.default_rng([seed, k])
    starts = [random.choice(rows, k, replace=False) for _ in range(_WALKS)]
    steps = min(max(_WALK_CELLS // len(rows) ** 2, 1), _MOST_STEPS)
    return Found(*_explore(job, table, starts, steps, random), sampled)


def _explore(
    job: Job, table: Table, starts: list[Indices], steps: int, random: np.random.Generator
) -> tuple[list[Indices], float]:
    """The best few sets of rows that walks from `starts` reach, and the cost of the first.

    A walk descends, and then for so many steps draws some medoids afresh and descends again.
    """

    def walk(task: tuple[Indices, np.random.Generator]) -> list[Choice]:
        start, own = task
        reached = [descend(job, table, np.searchsorted(table.candidates, start))]
        best, shape = reached[0], (steps, len(start))
        keeps = own.random(shape).argsort() < own.integers(len(start), size=(steps, 1))
        for kept, drawn in zip(keeps, own.integers(len(table.candidates), size=shape), strict=True):
            reached.append(descend(job, table, np.where(kept, best.medoids, drawn)))
            best = reached[-1] if reached[-1].cost < best.cost else best
        return reached

    job.report("Swapping medoids")
    walks = spread(walk, list(zip(starts, random.spawn(len(starts)), strict=True)))
    by_cost = {choice.cost: choice.medoids for reached in walks for choice in reached}
    costs = sorted(by_cost)[:_FINALISTS]
    return [table.candidates[by_cost[cost]] for cost in costs], costs[0]


def _promising(
    job: Job,
    ruler: Ruler,
    points: Indices,
    medoids: Indices,
    tried: Mask,
    size: int,
    random: np.random.Generator,
) -> Indices:
    """Untried points: mostly those close to each medoid, and some far off that a sample misses."""
    owners, distances = (part[:, 0] for part in nearest(job, ruler, points, medoids, 1))
    untried = np.flatnonzero(~tried)
    order = untried[np.argsort(distances[untried], kind="stable")]
    if len(order) <= size:
        return order
    by_medoid = order[np.argsort(owners[order].astype(np.int16), kind="stable")]
    ranks = np.arange(len(order)) - np.searchsorted(owners[by_medoid], owners[by_medoid])
    # Rank `r` has a chance that falls with it, so that steps of every length are on offer.
    luck = (ranks + 1) * random.random(len(order))
    close = by_medoid[np.argpartition(luck, size)[:size]]
    reach = np.cumsum(np.square(distances / (distances.max() or 1)))
    far = np.searchsorted(reach, random.random(size // 3) * reach[-1])
    return np.concatenate([close, far, order[-size // 16 :]])


@stage
def _square(job: Job, ruler: Ruler, size: int, seed: int) -> Table:
    rows, weights = _draw(job, ruler, size, seed)
    return Table.of(job, ruler, rows, weights, rows)


@stage
def _draw(job: Job, ruler: Ruler, size: int, seed: int) -> tuple[Indices, Vector]:
    """At most `size` distinct rows, ascending, and how many rows each stands for."""
    distinct = distinct_under(job, ruler)
    weights, chosen = np.bincount(distinct.groups).astype(float), np.arange(len(distinct))
    if len(distinct) > size:
        # Priority sampling: a row with many copies is sure to be in, with its true weight.
        # A stream of its own, because made-up rows often draw their groups from the plain seed.
        random = np.random.default_rng([seed, size])
        priorities = weights / (1 - random.random(len(weights)))
        order = np.argpartition(-priorities, size)
        chosen, weights = order[:size], np.maximum(weights, priorities[order[size]])
        weights *= len(ruler) / weights[chosen].sum()
    chosen = chosen[np.argsort(distinct.firsts[chosen])]
    return distinct.firsts[chosen], weights[chosen]

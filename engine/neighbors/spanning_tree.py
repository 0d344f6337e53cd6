"""The minimum spanning tree of mutual reachability, by Borůvka's rounds.

A row's core distance is the radius that holds `min_samples` rows, itself included. The mutual
reachability of two rows is the largest of their distance and their two core distances.
"""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Codes, Indices, Mask, Matrix, Vector
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.neighbors.nearest import search_nearest
from clusterdeck.engine.neighbors.search_kernels import Search, empty_heaps
from clusterdeck.engine.neighbors.space import Space
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.jobs import Job, stage

TOO_FEW_ROWS = Problem("min_samples is {min_samples}, but there are only {rows} rows. Lower it.")

# Neighbours kept per row. They settle most of the early rounds without a search.
_LISTED = 8


@dataclass(frozen=True, slots=True, eq=False)
class SpanningTree:
    """Edges between rows, ascending by weight.

    Squares are in multiples of `unit` squared. Unlike roots, they compare exactly with a radius.
    """

    sources: Indices
    targets: Indices
    weights: Vector
    unit: float
    squared_weights: Vector
    # Per row: its core distance, the least radius at which it is within reach of a core row,
    # and that core row, which may be itself.
    squared_cores: Vector
    squared_reaches: Vector
    anchors: Indices


@dataclass(frozen=True, slots=True, eq=False)
class _Surroundings:
    """Per position: the squared core distance, and the few nearest points."""

    space: Space
    cores: Vector
    squares: Matrix
    points: Codes


@stage
def space_of(job: Job, features: Features) -> Space:
    job.report("Indexing the rows")
    return Space.of(features.values)


@stage
def spanning_tree(job: Job, features: Features, min_samples: int) -> SpanningTree:
    """With `min_samples` 1, this is the plain Euclidean tree."""
    rows = len(features)
    if min_samples > rows:
        raise TOO_FEW_ROWS.error(min_samples=min_samples, rows=rows)
    space = space_of(job, features)
    near = _surroundings(job, space, min_samples)

    groups, reaches = np.arange(rows), near.cores.copy()
    # A point that is not on a row's list is at least as far away as the last that is.
    unlisted = near.squares[:, -1] if rows > 1 else near.cores
    _, anchors = _cheapest_pairs(job, near, groups, np.zeros(rows), unlisted.copy(), reaches, 0)
    anchors = np.where(anchors < 0, groups, anchors)

    edges = [(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))]
    count, unlisted = rows, np.maximum(unlisted, near.cores)
    while count > 1:
        costs = np.full(count, np.inf)
        done = 1 - np.log(count) / np.log(rows)
        # The largest group has the most rows to ask, and the others will find it.
        costs[np.bincount(groups).argmax()] = 0
        sources, targets = _cheapest_pairs(job, near, groups, near.cores, unlisted, costs, done)
        merged = np.arange(count)
        used = np.zeros(count, np.bool_)
        # A cycle has equal weights, so any of its edges may go.
        join_pairs(groups[sources], groups[targets], merged, used)
        edges.append((sources[used], targets[used], costs[used]))
        groups = (np.cumsum(merged == np.arange(count)) - 1)[merged][groups]
        count -= int(used.sum())

    sources, targets, costs = map(np.concatenate, zip(*edges, strict=True))
    ascending, positions = np.argsort(costs, kind="stable"), space.positions()
    return SpanningTree(
        sources=space.order[sources[ascending]],
        targets=space.order[targets[ascending]],
        weights=np.sqrt(costs[ascending]) * space.unit,
        unit=space.unit,
        squared_weights=costs[ascending],
        squared_cores=near.cores[positions],
        squared_reaches=reaches[positions],
        anchors=space.order[anchors[positions]],
    )


def _surroundings(job: Job, space: Space, min_samples: int) -> _Surroundings:
    rows = len(space)
    count = min(max(min_samples - 1, _LISTED), rows - 1)
    listed = min(count, 2 * _LISTED)
    near = _Surroundings(
        space, np.zeros(rows), np.empty((rows, listed)), np.empty((rows, listed), np.int32)
    )

    def keep(part: slice, squares: Matrix, found: Codes) -> None:
        near.squares[part], near.points[part] = squares[:, :listed], found[:, :listed]
        if min_samples > 1:
            near.cores[part] = squares[:, min_samples - 2]

    search_nearest(job, space, np.arange(rows), count, keep)
    return near


def _cheapest_pairs(
    job: Job,
    near: _Surroundings,
    groups: Indices,
    own_floors: Vector,
    unlisted: Vector,
    costs: Vector,
    done: float,
) -> tuple[Indices, Indices]:
    """Lower `costs` to each group's cheapest way out, and give its two ends, or -1 if none.

    `unlisted` is the least that a way out of a point can cost if it is not on the point's list.
    It is raised to what the searches show, which holds for the later rounds too.
    """
    space, cores = near.space, near.cores
    sources, targets = np.full((2, len(costs)), -1)
    best = groups, cores, own_floors, costs, sources, targets
    _offer(np.arange(len(space)), near.squares, near.points, *best)
    queries = np.flatnonzero(unlisted < costs[groups])
    run = space.searcher(groups, cores)

    def work(task: tuple[int, int]) -> Search:
        part = queries[slice(*task)]
        part = part[unlisted[part] < costs[groups[part]]]
        # Were tasks to share the bound of a group, their timing would decide between ties.
        bounds = costs.copy() if len(costs) < len(space) else alone
        search = Search(part, groups, cores, own_floors, bounds, *empty_heaps(len(part), 1))
        run(search)
        unlisted[part] = np.maximum(unlisted[part], bounds[groups[part]])
        return search

    alone = costs.copy()
    for wave in space.waves(len(queries)):
        job.report("Linking the rows", done)
        for search in space.spread(work, wave):
            _offer(search.queries, search.costs, search.found, *best)
    return sources, targets


@kernel()
def _offer(
    queries: Indices,
    squares: Matrix,
    points: Codes,
    groups: Indices,
    floors: Vector,
    own_floors: Vector,
    costs: Vector,
    sources: Indices,
    targets: Indices,
) -> None:
    """Keep, per group, the cheapest pair of a query and one of its points, which ascend."""
    for line in range(len(queries)):
        query = queries[line]
        group = groups[query]
        for rank in range(points.shape[1]):
            point, cost = points[line, rank], max(squares[line, rank], own_floors[query])
            if cost >= costs[group]:
                break
            if groups[point] != group and floors[point] < costs[group]:
                costs[group] = max(cost, floors[point])
                sources[group], targets[group] = query, point


@kernel()
def find_root(parents: Indices, member: int) -> int:
    while parents[member] != member:
        parents[member] = parents[parents[member]]
        member = parents[member]
    return member


@kernel()
def join_pairs(sources: Indices, targets: Indices, parents: Indices, used: Mask) -> None:
    """Join the pairs in turn, and mark those that were still apart. `parents` end up as roots."""
    for pair in range(len(sources)):
        one, other = find_root(parents, sources[pair]), find_root(parents, targets[pair])
        used[pair] = one != other
        parents[max(one, other)] = min(one, other)
    for group in range(len(parents)):
        parents[group] = find_root(parents, group)

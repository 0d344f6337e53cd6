"""Communities of high modularity, by the Leiden method of Traag, Waltman and van Eck (2019).

Nodes move to the community that gains most. Each community is then rebuilt from connected groups,
which become the nodes of a smaller graph. So every community is connected.
"""

from typing import Any, NamedTuple

import numpy as np

from clusterdeck.engine.arrays import Codes, Indices, Vector
from clusterdeck.engine.contract.inputs import Edges
from clusterdeck.engine.contract.outcomes import Clustering
from clusterdeck.engine.contract.params import param
from clusterdeck.engine.networks.network import Links, sums_by
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.jobs import Job, stage

# Small graphs get more starts and more passes: as many as visit so many links, between two bounds.
_STARTS, _PASSES = (20_000, 1, 6), (600_000, 2, 10)
_WORTH_A_PASS = 1e-4
# A gain below this share of a node's strength is rounding, and could make it move for ever.
_ROUNDING = 1e-12


class Level(NamedTuple):
    """A graph of groups of nodes. `totals` include the links inside a group."""

    starts: Indices
    targets: Codes
    weights: Vector
    totals: Vector

    def merged(self, groups: Codes) -> "Level":
        """The graph between `groups`, which are numbered from 0 without gaps."""
        totals = sums_by(groups, self.totals)
        starts = np.zeros(len(totals) + 1, np.int64)
        targets, weights = np.empty_like(self.targets), np.empty_like(self.weights)
        _merge(self, groups, starts, targets, weights)
        return Level(starts, targets[: starts[-1]], weights[: starts[-1]], totals)


def resolution_param(folded: bool = False) -> Any:
    return param(
        1.0,
        positive=True,
        legal=(None, 1000),
        slider=(0.01, 10),
        log=True,
        folded=folded,
        label="Resolution",
        help="Higher gives more and smaller communities.",
    )


@stage
def communities(job: Job, links: Links, resolution: float, seed: int) -> Clustering:
    if not len(links.targets):
        return links.parts
    graph, random = _level(links), np.random.default_rng(seed)
    starts, passes = (
        min(max(work // len(graph.targets), fewest), most)
        for work, fewest, most in (_STARTS, _PASSES)
    )
    tried = []
    for _ in range(starts):
        labels, quality = np.arange(len(links), dtype=np.int32), -np.inf
        for _ in range(passes):
            labels, before = _improved(job, graph, labels, resolution, random), quality
            quality = _quality(graph, labels, resolution)
            if quality - before < _WORTH_A_PASS:
                break
        tried.append((quality, labels))
    return Clustering.from_groups(max(tried, key=lambda each: each[0])[1])


def modularity(links: Links, labels: Codes, resolution: float) -> float | None:
    """The share of strength inside communities, less `resolution` times the share by chance."""
    if not len(links.targets):
        return None
    # One community has exactly 0, which rounding would show as -0.00.
    return round(_quality(_level(links), labels, resolution), 12) + 0.0


def shuffled_modularity(job: Job, links: Links, resolution: float, seed: int) -> float | None:
    """What the same search reaches once the ends of about equally strong links are swapped."""
    shuffled = Links.of(_rewired(links, seed), len(links))
    return modularity(shuffled, communities(job, shuffled, resolution, seed).labels, resolution)


def _rewired(links: Links, seed: int) -> Edges:
    size, random = len(links), np.random.default_rng(seed)
    dealt = np.argsort(np.frexp(links.shares)[1] + random.random(len(links.targets)))
    low, high = np.sort(links.sources.astype(np.int32)[dealt].reshape(-1, 2), axis=1).T
    shares = links.shares[dealt].reshape(-1, 2).mean(axis=1)[low < high]
    pairs, pair = np.unique((low * np.int64(size) + high)[low < high], return_inverse=True)
    return Edges(pairs // size, pairs % size, sums_by(pair, shares))


def _renumbered(groups: Codes) -> Codes:
    numbers: Codes = np.cumsum(np.bincount(groups) > 0, dtype=np.int32) - 1
    return numbers[groups]


def _level(links: Links) -> Level:
    weights = links.shares
    weights /= weights.sum()
    totals = sums_by(links.sources, weights, len(links))
    return Level(links.starts, links.targets, weights, totals)


def _quality(graph: Level, labels: Codes, resolution: float) -> float:
    inside = np.repeat(labels, np.diff(graph.starts)) == labels.take(graph.targets)
    by_chance = np.square(np.bincount(labels, graph.totals)).sum()
    return float(graph.weights.sum(where=inside) - resolution * by_chance)


def _improved(
    job: Job, graph: Level, labels: Codes, resolution: float, random: np.random.Generator
) -> Codes:
    labels, node_of = labels.copy(), np.arange(len(labels), dtype=np.int32)
    while True:
        job.report("Finding communities")
        order = random.permutation(len(labels))
        _move(graph, labels, order.copy(), resolution)
        groups = _renumbered(_refine(graph, labels, order, resolution))
        count = int(groups.max()) + 1
        if count == len(labels):
            return node_of
        inherited = np.empty(count, np.int32)
        inherited[groups] = _renumbered(labels)
        graph, labels, node_of = graph.merged(groups), inherited, groups[node_of]


@kernel(inline=True)
def _tally(ties: Vector, met: Codes, count: int, group: int, weight: float) -> int:
    """Add to the tie with `group`. The first `count` of `met` are the groups that have one."""
    met[count] = group
    count += ties[group] == 0 and weight > 0
    ties[group] += weight
    return count


@kernel()
def _move(graph: Level, labels: Codes, queue: Indices, resolution: float) -> None:
    """Move single nodes while that gains. A move puts the neighbours left behind in the queue."""
    starts, targets, weights, totals = graph
    size = len(labels)
    sums, ties, met = np.zeros(size), np.zeros(size), np.zeros(size + 1, np.int32)
    members, vacant = np.zeros(size, np.int32), np.zeros(size, np.int32)
    rested, vacancies = np.zeros(size, np.int32), 0
    for node in range(size):
        sums[labels[node]] += totals[node]
        members[labels[node]] += 1
    for label in range(size):
        vacant[vacancies] = label
        vacancies += members[label] == 0
    head, tail = 0, size
    while head < tail:
        node = queue[head % size]
        head += 1
        rested[node] = 1
        own, count, cost = labels[node], 0, resolution * totals[node]
        for link in range(starts[node], starts[node + 1]):
            count = _tally(ties, met, count, labels[targets[link]], weights[link])
        best = own
        most = ties[own] - cost * (sums[own] - totals[node]) + _ROUNDING * (totals[node] + cost)
        for at in range(count):
            gain = ties[met[at]] - cost * sums[met[at]]
            ties[met[at]] = 0
            if gain > most:
                best, most = met[at], gain
        if most < 0 and members[own] > 1:
            vacancies -= 1
            best = vacant[vacancies]
        if best == own:
            continue
        labels[node] = best
        sums[own] -= totals[node]
        sums[best] += totals[node]
        members[own] -= 1
        members[best] += 1
        if members[own] == 0:
            vacant[vacancies] = own
            vacancies += 1
        for link in range(starts[node], starts[node + 1]):
            other = targets[link]
            if rested[other] and labels[other] != best:
                rested[other] = 0
                queue[tail % size] = other
                tail += 1


@kernel()
def _refine(graph: Level, labels: Codes, order: Indices, resolution: float) -> Codes:
    """Each node that is still alone joins the linked group of its community that gains most."""
    starts, targets, weights, totals = graph
    size = len(labels)
    sums, ties, met = np.zeros(size), np.zeros(size), np.zeros(size + 1, np.int32)
    groups, joined = np.zeros(size, np.int32), np.zeros(size, np.int32)
    for node in range(size):
        groups[node], sums[node] = node, totals[node]
    for node in order:
        if joined[node]:
            continue
        count, best, most = 0, node, 0.0
        for link in range(starts[node], starts[node + 1]):
            if labels[targets[link]] == labels[node]:
                count = _tally(ties, met, count, groups[targets[link]], weights[link])
        for at in range(count):
            gain = ties[met[at]] - resolution * totals[node] * sums[met[at]]
            ties[met[at]] = 0
            if gain >= most:
                best, most = met[at], gain
        if best != node:
            groups[node], joined[best] = best, 1
            sums[best] += totals[node]
    return groups


@kernel()
def _merge(graph: Level, groups: Codes, starts: Indices, targets: Codes, weights: Vector) -> None:
    size = len(starts) - 1
    ties, met = np.zeros(size), np.zeros(size + 1, np.int32)
    # Each group's nodes as a chain, counted from 1.
    last, earlier = np.zeros(size, np.int32), np.zeros(len(groups), np.int32)
    for node in range(len(groups)):
        earlier[node], last[groups[node]] = last[groups[node]], node + 1
    for group in range(size):
        count, node = 0, last[group] - 1
        while node >= 0:
            for link in range(graph.starts[node], graph.starts[node + 1]):
                if groups[graph.targets[link]] != group:
                    other = groups[graph.targets[link]]
                    count = _tally(ties, met, count, other, graph.weights[link])
            node = earlier[node] - 1
        for at in range(count):
            targets[starts[group] + at], weights[starts[group] + at] = met[at], ties[met[at]]
            ties[met[at]] = 0
        starts[group + 1] = starts[group] + count

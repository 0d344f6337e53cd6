"""Betweenness, closeness and eccentricity, from one shortest-path search per node or pivot.

Betweenness is summed as by Brandes (2001), and estimated from pivots as by Brandes and Pich (2007).
"""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Codes, Indices, Matrix, Vector
from clusterdeck.engine.contract.params import significant
from clusterdeck.engine.graphs.heap import pop, push
from clusterdeck.engine.networks.network import Links
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.jobs import Job, stage
from clusterdeck.engine.running.parallel import CORES, blocks, spread

# Links visited by all searches, and by one task. A node costs as much as so many links.
_AFFORDABLE, _PER_TASK = 1e9, 1e7
_NODE_COST, _NODE_COST_IN_HEAP = 8, 40
_FEWEST_PIVOTS = 100
# Searches from the nodes that lie farthest from the pivots, where the longest paths end.
_OUTPOSTS = 16
# The same lengths, added in another order, can round to sums that differ by this factor.
_TIED = 1 + 1e-12


@dataclass(frozen=True, slots=True, eq=False)
class Paths:
    betweenness: Vector
    closeness: Vector
    eccentricity: Vector


def pivots(links: Links) -> int:
    """The most nodes of one connected part that are searched from."""
    return max(int(significant(_AFFORDABLE / _search_cost(links), 2)), _FEWEST_PIVOTS)


@stage
def paths(job: Job, links: Links, most: int) -> Paths:
    size, part = len(links), links.parts.labels
    order = np.lexsort((np.random.default_rng(0).random(size), part))
    is_pivot = np.empty(size, bool)
    is_pivot[order] = np.arange(size) - np.searchsorted(part[order], part[order]) < most
    (through, total, longest), farthest = _searched(job, links, np.flatnonzero(is_pivot))
    outposts = np.unique(farthest[~is_pivot[farthest]])
    if len(outposts):
        outposts = outposts[np.argsort(-longest[outposts], kind="stable")[:_OUTPOSTS]]
        longest = np.maximum(longest, _searched(job, links, outposts)[0][2])
    # For each node: the others that it can reach, and those of them that were searched from.
    others = links.parts.sizes[part] - 1
    asked = np.minimum(others + 1, most) - is_pivot
    betweenness = through * (others / np.maximum(asked, 1)) / max((size - 1) * (size - 2), 1)
    closeness = np.divide(asked, total, out=np.zeros(size), where=total > 0)
    return Paths(betweenness, closeness * others / max(size - 1, 1), longest)


def _is_even(links: Links) -> bool:
    return bool((links.lengths == links.lengths[:1]).all())


def _search_cost(links: Links) -> int:
    return len(links.targets) + len(links) * (_NODE_COST if _is_even(links) else _NODE_COST_IN_HEAP)


def _searched(job: Job, links: Links, sources: Indices) -> tuple[Matrix, Indices]:
    """Per node the paths through it, their summed length and the longest; per source its end."""
    even, found, farthest = _is_even(links), np.zeros((3, len(links))), np.empty_like(sources)
    reached = links.parts.sizes[links.parts.labels[sources]] / len(links)
    task_of = np.cumsum(reached) * _search_cost(links) // _PER_TASK
    tasks = np.split(np.arange(len(sources)), np.flatnonzero(np.diff(task_of)) + 1)

    def work(task: Indices) -> Matrix:
        own, span = np.zeros_like(found), slice(task[0], task[-1] + 1)
        graph = links.starts, links.targets, links.lengths
        _search(*graph, even, sources[span], farthest[span], own)
        return own

    for start, stop in blocks(len(tasks), 2 * CORES):
        job.report("Following shortest paths", start / len(tasks))
        for own in spread(work, tasks[start:stop]):
            found[:2] += own[:2]
            np.maximum(found[2], own[2], out=found[2])
    return found, farthest


@kernel()
def _search(
    starts: Indices,
    targets: Codes,
    lengths: Vector,
    even: bool,
    sources: Indices,
    farthest: Indices,
    found: Matrix,
) -> None:
    """Breadth first where all links are equally long, and else with a heap."""
    size = len(starts) - 1
    distance, owed = np.full(size, np.inf), np.zeros(size)
    # The number of shortest paths is `ways` times 2 ** (500 * `power`): a lattice has over 1e308.
    ways, power = np.zeros(size), np.zeros(size, np.int32)
    order, settled = np.zeros(size, np.int32), np.zeros(size, np.int32)
    keys, waiting = np.empty(len(targets) + 1), np.empty(len(targets) + 2, np.int32)
    # The links that lie on shortest paths, in the order of the nodes that they lead to.
    steps, step_starts = np.empty(len(targets) + 1, np.int32), np.zeros(size + 1, np.int32)
    for turn in range(len(sources)):
        source = sources[turn]
        distance[source], keys[0], waiting[0] = 0, 0, source
        count, left, stepped = 0, 1, 0
        while left:
            left -= 1
            node = waiting[count if even else 0]
            if not even:
                pop(keys, waiting, left)
            if settled[node]:
                continue
            here, highest, total = distance[node], 0, 1.0 if node == source else 0.0
            # Unsigned indices spare numba its test for negative ones.
            first, stop = np.uint64(starts[node]), np.uint64(starts[node + 1])
            if even:
                further = here + lengths[0] if first < stop else here
                for link in range(first, stop):
                    other = np.uint32(targets[link])
                    known = distance[other]
                    steps[np.uint64(stepped)] = waiting[np.uint64(count + 1 + left)] = other
                    stepped, left = stepped + (known < here), left + (known > further)
                    distance[other] = min(known, further)
            else:
                for link in range(first, stop):
                    other, length = np.uint32(targets[link]), lengths[link]
                    steps[stepped] = other
                    stepped += (distance[other] + length <= here * _TIED) & (settled[other] > 0)
                    if here + length < distance[other]:
                        distance[other] = here + length
                        push(keys, waiting, left, here + length, other)
                        left += 1
            for step in range(step_starts[count], stepped):
                other = np.uint32(steps[step])
                if power[other] > highest:
                    total, highest = total * _scale(power[other] - highest), power[other]
                total += ways[other] * _scale(highest - power[other])
            large = total > 2.0**500
            ways[node], power[node] = total * _scale(large), highest + large
            order[count], settled[node], step_starts[count + 1] = node, 1, stepped
            count += 1
        farthest[turn] = order[count - 1]
        longest = distance[order[count - 1]]
        for at in range(count - 1, -1, -1):
            node = order[at]
            share = (1 + owed[node]) / ways[node]
            for step in range(step_starts[at], step_starts[at + 1]):
                other = np.uint32(steps[step])
                owed[other] += share * ways[other] * _scale(power[node] - power[other])
            found[0, node] += owed[node] if at else 0.0
            found[1, node] += distance[node]
            found[2, node] = max(found[2, node], distance[node] if at else longest)
            distance[node], owed[node], settled[node] = np.inf, 0, 0


@kernel(inline=True)
def _scale(powers: int) -> float:
    return 1.0 if powers == 0 else 2.0**-500 if powers == 1 else 0.0

"""Complete, average and weighted linkage under any distance, by a chain of nearest neighbours.

Two clusters that are each other's nearest may merge at any time, so the work can stay in one
neighbourhood. Only merged clusters and the end of the chain are open, that is, have a line of the
distance matrix. A single point's line is measured when the chain reaches it.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from clusterdeck.engine.arrays import Indices, Mask, Matrix, Vector
from clusterdeck.engine.clusters.trees.merges import MERGING, Merges
from clusterdeck.engine.distances.links import first_least
from clusterdeck.engine.distances.ruler import Ruler
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.running.parallel import blocks, in_waves

# From this `Gauge.cost` on, lines are far cheaper in bulk, so all are measured first.
DEAR = 110

_COMPLETE, _AVERAGE, _WEIGHTED = range(3)
_RULES = {"complete": _COMPLETE, "average": _AVERAGE, "weighted": _WEIGHTED}
# Single points further back in the chain give up their lines.
_OPEN_LINKS = 32
# The slots are packed afresh when this share of their clusters is left.
_REPACK_AT = 0.8
_LINES_PER_REPORT = 256

# For some points, a function from one point to its distances from them.
_Measure = Callable[[Indices], Callable[[int], Vector]]


class _Pool(NamedTuple):
    # [line, slot], and the slot that each line belongs to, or -1.
    lines: Matrix
    owners: Indices
    # Per slot: its line or -1, a point of it, and its rows, which are 0 once it is gone.
    line_of: Indices
    members: Indices
    weights: Vector
    merged: Mask
    # Each slot here is the nearest to the one before it.
    chain: Indices


def merge_chain(job: Job, ruler: Ruler, rows: Indices, weights: Vector, linkage: str) -> Merges:
    """The pairs are positions in `rows`."""
    total, merges = len(rows), Merges.among(len(rows))
    against = _remembering(job, ruler, rows) if ruler.gauge.cost >= DEAR else _afresh(ruler, rows)
    # Enough for the worst case. Memory that is never reached is never taken from the system.
    room = np.empty(int(total**2 / 4 / _REPACK_AT) + (_OPEN_LINKS + 4) * total)
    closed, chain = np.full(total, -1), np.zeros(total, np.int64)
    slots = closed, np.arange(total), weights, np.zeros(total, np.bool_)
    pool = _Pool(np.empty((0, total)), closed[:0], *slots, chain)
    done, length, opened = 0, 1, 0
    while done < total - 1:
        pool, wanted = _repacked(pool, room, length), -1
        # A plain tuple enters a kernel many times faster than a named one.
        measure, parts = against(pool.members), (*pool, *merges)
        stop = total - max(1, int(len(pool.members) * _REPACK_AT))
        while done < stop:
            if (opened := opened + 1) % _LINES_PER_REPORT == 1:
                job.report(MERGING, 1 - (1 - done / total) ** 2)
            line = measure(pool.members[wanted]) if wanted >= 0 else pool.weights
            done, length, wanted = _walk(parts, wanted, line, _RULES[linkage], done, stop, length)
    return merges.ascending()


def _afresh(ruler: Ruler, rows: Indices) -> _Measure:
    def against(points: Indices) -> Callable[[int], Vector]:
        lines = ruler.against(rows[points])
        return lambda point: lines(rows[point : point + 1])[0]

    return against


def _remembering(job: Job, ruler: Ruler, rows: Indices) -> _Measure:
    """Keeps the lower triangle, diagonal included."""
    starts = np.cumsum(np.arange(len(rows) + 1))
    triangle = np.empty(starts[-1])

    def fill(span: tuple[int, int]) -> None:
        # The long side is asked, because only the other is packed.
        block = ruler.between(rows[: span[1]], rows[slice(*span)])
        for point, line in enumerate(block.T, span[0]):
            triangle[starts[point] : starts[point + 1]] = line[: point + 1]

    in_waves(job, "Measuring distances", fill, blocks(len(rows), 64))
    return lambda points: (
        lambda point: triangle[starts[np.maximum(points, point)] + np.minimum(points, point)]
    )


def _repacked(pool: _Pool, room: Vector, length: int) -> _Pool:
    """Without the slots that are gone. Lines move forward within `room`."""
    live, slots = np.flatnonzero(pool.weights), np.cumsum(pool.weights > 0) - 1
    used = np.flatnonzero(pool.owners >= 0)
    owners, line_of = np.full(min(len(live), len(room) // len(live)), -1), np.full(len(live), -1)
    owners[: len(used)] = slots[pool.owners[used]]
    line_of[owners[: len(used)]] = np.arange(len(used))
    lines = room[: len(owners) * len(live)].reshape(len(owners), -1)
    for new, old in enumerate(used):
        lines[new] = pool.lines[old].take(live)
    pool.chain[:length] = slots[pool.chain[:length]]
    kept = pool.members[live], pool.weights[live], pool.merged[live]
    return _Pool(lines, owners, line_of, *kept, pool.chain)


@kernel()
def _walk(
    parts: Any, wanted: int, measured: Vector, rule: int, done: int, stop: int, length: int
) -> tuple[int, int, int]:
    """Open `wanted`, if any, and go on until `stop` merges are done or a closed slot is reached.

    Gives the merges done, the length of the chain, and that slot.
    """
    lines, owners, line_of, members, weights, merged, chain, pairs, heights = parts
    if wanted >= 0:
        _open(lines, owners, line_of, wanted, measured)
    reachable = np.empty(len(weights))
    while done < stop:
        gone, kept = chain[length - 1], chain[max(length - 2, 0)]
        if min(line_of[gone], line_of[kept]) < 0:
            return done, length, gone if line_of[gone] < 0 else kept
        theirs, ours = lines[line_of[gone]], lines[line_of[kept]]
        for slot in range(len(theirs)):
            distance = theirs[slot]
            reachable[slot] = distance if weights[slot] else np.inf
        closest = first_least(reachable)
        # Only a shorter step extends the chain, so ties cannot lead it in a circle.
        if theirs[closest] < theirs[kept]:
            chain[length], behind = closest, chain[max(length - _OPEN_LINKS, 0)]
            if length >= _OPEN_LINKS and not merged[behind] and line_of[behind] >= 0:
                owners[line_of[behind]] = -1
                line_of[behind] = -1
            length += 1
            continue
        pairs[done, 0], pairs[done, 1], heights[done] = members[kept], members[gone], ours[gone]
        done, length = done + 1, max(length - 2, 1)
        weights[kept] += weights[gone]
        share = 0.5 if rule == _WEIGHTED else weights[gone] / weights[kept]
        # Lance and Williams' updates. Rounding must not bring the pair nearer than either part.
        for slot in range(len(ours)):
            one, two = ours[slot], theirs[slot]
            mean = max(one + share * (two - one), min(one, two))
            ours[slot] = max(one, two) if rule == _COMPLETE else mean
        ours[kept], weights[gone], merged[kept], owners[line_of[gone]] = np.inf, 0.0, True, -1
        for line, owner in enumerate(owners):
            if owner >= 0:
                lines[line, kept] = ours[owner]
    return done, length, -1


@kernel()
def _open(lines: Matrix, owners: Indices, line_of: Indices, slot: int, measured: Vector) -> None:
    """A merged cluster is always open, so its own line knows how far away this point is."""
    free = 0
    while owners[free] >= 0:
        free += 1
    own = lines[free]
    for other in range(len(own)):
        own[other] = measured[other]
    for line, owner in enumerate(owners):
        if owner >= 0:
            own[owner] = lines[line, slot]
    own[slot], owners[free], line_of[slot] = np.inf, slot, free

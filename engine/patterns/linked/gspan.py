"""The depth-first search for frequent connected subgraphs, and for the graphs that hold one."""

from functools import partial

import numpy as np

from clusterdeck.engine.arrays import Codes, Indices
from clusterdeck.engine.patterns.linked.arcs import KIND_BITS, Arcs, Linked
from clusterdeck.engine.patterns.linked.codes import (
    BEFORE,
    MOST_NODES,
    MOVE,
    NODE,
    extend,
    opening_move,
    smallest,
)
from clusterdeck.engine.patterns.mining.effort import enlarged
from clusterdeck.engine.patterns.mining.index import BEST, COUNT, LAST, LENGTH, PARENT
from clusterdeck.engine.patterns.mining.search import SLICE_PATTERNS, SLICE_STEPS, Miner, Slices
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.jobs import Job, stage

# A waiting subgraph has the columns of an emitted row, then its embeddings, then the first free.
_FROM, _TO, _FREE = range(BEST, BEST + 3)
# Columns of the candidates that make one move. `_NEXT` is another such group of the same kind.
_MOVE, _NEXT, _GRAPHS, _LAST_GRAPH, _SIZE, _PLACE = range(6)
_STEPS_AN_ARC = 10
# Many equal labels around one node have a factorial number of embeddings. Beyond this many, and
# a few for each arc, a pass gives up as if it had taken too long.
_MOST_EMBEDDINGS = 2**23
_ENDLESS = 2**60
_ANY_MOVE = 2**31


@stage
def subgraph_miner(job: Job, linked: Linked) -> Miner:
    by_kind = np.argsort(linked.arcs.kind, kind="stable").astype(np.int32)
    starts = np.searchsorted(linked.arcs.kind[by_kind], np.arange(len(linked.arcs.twin) + 1))
    top, longest = int(linked.counts.max(initial=0)), min(linked.most_links, MOST_NODES - 1)
    grow = partial(_grow, linked, by_kind, starts)
    return Miner(linked.key, len(linked.stand_in), linked.counts, top, longest, grow)


@stage
def holders(job: Job, linked: Linked, code: Codes) -> Indices:
    """The cases whose graph holds the subgraph with this code."""
    arcs, kind = linked.arcs, code[0] % 2**KIND_BITS
    embeddings, start = _rooted(linked, np.flatnonzero(arcs.kind == kind), kind >> 1)
    places, found = np.zeros(len(linked.graph), np.int32), np.empty((len(embeddings), 3), np.int32)
    for at in range(1, len(code)):
        given = arcs, code, at, embeddings, start, len(embeddings), arcs.twin, 0, int(code[at])
        while (made := extend(*given, places, found)[0]) > len(found):
            found = enlarged(found, made)
        fresh = found[:made][found[:made, MOVE] == code[at], BEFORE:]
        start, embeddings = len(embeddings), np.append(embeddings, fresh, axis=0)
    return np.flatnonzero(np.isin(linked.stand_in, linked.graph[embeddings[start:, 1]]))


def _rooted(linked: Linked, arcs: Indices | Codes, its_type: int) -> tuple[Codes, int]:
    """The chains for one link at these arcs, and the row from which they end."""
    firsts = np.column_stack([np.full(len(arcs), -1), linked.source[arcs]])
    if linked.types[its_type, 3]:
        return firsts.astype(np.int32), 0
    seconds = np.column_stack([np.arange(len(arcs)), linked.arcs.target[arcs]])
    return np.append(firsts, seconds, axis=0).astype(np.int32), len(arcs)


def _grow(
    linked: Linked, by_kind: Codes, starts: Indices, first: int, stop: int, needed: Indices
) -> Slices:
    arcs, counts = linked.arcs, linked.counts.astype(np.int32)
    places, heads = np.zeros(len(linked.graph), np.int32), np.zeros(len(arcs.twin), np.int32)
    code, rows = np.zeros(MOST_NODES, np.int32), np.empty((SLICE_PATTERNS, BEST), np.int32)
    found, groups = np.empty((1, 3), np.int32), np.empty((2, 6), np.int32)
    waiting, emitted = np.empty((1, BEST + 3), np.int64), 0
    for root in (first + np.flatnonzero(counts[first:stop] >= needed[1])).tolist():
        embeddings, start = _rooted(linked, by_kind[starts[2 * root] : starts[2 * root + 1]], root)
        move, depth = opening_move(2 * root, bool(linked.types[root, 3])), 1
        waiting[0] = -1, move, counts[root], 1, start, len(embeddings), len(embeddings)
        while depth:
            tables = code, waiting, embeddings, found, groups, places, heads, rows
            depth, made, steps, room, candidates = _advance(
                arcs, linked.graph, linked.weight, counts, needed, *tables, depth, emitted
            )
            emitted += made
            if room > _MOST_EMBEDDINGS + 4 * len(arcs.kind):
                yield rows[:0], _ENDLESS
                return
            if room:
                embeddings, found = enlarged(embeddings, room), enlarged(found, candidates)
                most_moves = min(candidates, 2 * MOST_NODES * len(heads))
                groups = enlarged(groups, most_moves + 1)
                waiting = enlarged(waiting, depth + most_moves)
            yield rows[:made], steps


@kernel()
def _advance(
    arcs: Arcs,
    graph: Codes,
    weight: Codes,
    counts: Codes,
    needed: Indices,
    code: Codes,
    waiting: Indices,
    embeddings: Codes,
    found: Codes,
    groups: Codes,
    places: Codes,
    heads: Codes,
    rows: Codes,
    depth: int,
    emitted: int,
) -> tuple[int, int, int, int, int]:
    """How many still wait, the rows made, their steps, and if room lacks, how much is needed."""
    made = steps = 0
    while depth and made < len(rows) and steps < SLICE_STEPS:
        at = depth - 1
        count, length, free = waiting[at, COUNT], waiting[at, LENGTH], waiting[at, _FREE]
        if count < needed[length]:
            depth -= 1
            continue
        code[length - 1] = waiting[at, LAST]
        least, candidates, visited = needed[length + 1], 0, 0
        if count >= least:
            start, stop = waiting[at, _FROM], waiting[at, _TO]
            candidates, visited = extend(
                arcs, code, length, embeddings, start, stop, counts, least, _ANY_MOVE, places, found
            )
        most_moves = min(candidates, 2 * MOST_NODES * len(heads))
        # The limit is checked here too, so that it does not depend on how the tables have grown.
        if (
            free + candidates > min(len(embeddings), _MOST_EMBEDDINGS + 4 * len(arcs.kind))
            or candidates > len(found)
            or most_moves >= len(groups)
            or depth + most_moves > len(waiting)
        ):
            return depth, made, steps, free + candidates, candidates
        for column in range(BEST):
            rows[made, column] = waiting[at, column]

        depth = at
        for group in range(_group(found, candidates, graph, weight, heads, groups), 0, -1):
            heads[groups[group, _MOVE] % 2**KIND_BITS] = 0
            if groups[group, _GRAPHS] < least:
                continue
            code[length] = groups[group, _MOVE]
            is_new, checked = smallest(code, length + 1, arcs.twin)
            visited += checked
            if is_new:
                waiting[depth, PARENT], waiting[depth, LAST] = emitted + made, code[length]
                waiting[depth, COUNT], waiting[depth, LENGTH] = groups[group, _GRAPHS], length + 1
                waiting[depth, _FROM] = groups[group, _PLACE] = free
                free += groups[group, _SIZE]
                waiting[depth, _TO] = free
                depth += 1
        for child in range(at, depth):
            waiting[child, _FREE] = free
        for row in range(candidates):
            place = groups[found[row, MOVE], _PLACE]
            if place:
                embeddings[place, 0], embeddings[place, 1] = found[row, BEFORE], found[row, NODE]
                groups[found[row, MOVE], _PLACE] += 1
        made += 1
        steps += _STEPS_AN_ARC * (visited + candidates + 1)
    return depth, made, steps, 0, 0


@kernel()
def _group(
    found: Codes, candidates: int, graph: Codes, weight: Codes, heads: Codes, groups: Codes
) -> int:
    """Replace each move by the number of its group, counted from 1, and give the last number."""
    count = 0
    for row in range(candidates):
        move, node = found[row, MOVE], found[row, NODE]
        kind = move % 2**KIND_BITS
        group = heads[kind]
        while group and groups[group, _MOVE] != move:
            group = groups[group, _NEXT]
        if not group:
            count += 1
            group = count
            groups[group, _MOVE], groups[group, _NEXT], heads[kind] = move, heads[kind], group
            groups[group, _GRAPHS] = groups[group, _SIZE] = groups[group, _PLACE] = 0
            groups[group, _LAST_GRAPH] = -1
        if groups[group, _LAST_GRAPH] != graph[node]:
            groups[group, _LAST_GRAPH] = graph[node]
            groups[group, _GRAPHS] += weight[node]
        groups[group, _SIZE] += 1
        found[row, MOVE] = group
    return count

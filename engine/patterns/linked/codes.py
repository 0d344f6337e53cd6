"""Subgraphs as depth-first codes, after gSpan (Yan and Han, 2002), with directions and loops.

A code is a list of moves. A move adds an arc: back from the newest node to one on the path from
the first, or forward from a node on that path to a new one. Moves compare as numbers, and of all
codes of a graph the smallest is its canonical form.

An embedding is a row (the embedding of the code before, its newest node). The first of a chain has
-1 and the first node, so a chain has a row for each node: a move back keeps the row as it is.
"""

import numpy as np

from clusterdeck.engine.arrays import Codes
from clusterdeck.engine.patterns.linked.arcs import KIND_BITS, Arcs
from clusterdeck.engine.running.compiling import kernel

MOST_NODES = 32
_FORWARD = 2 * MOST_NODES - 1
_KIND = 2**KIND_BITS - 1
_STEPS_A_CALL = 20
# Columns of a candidate: a move, and the embedding that it gives.
MOVE, BEFORE, NODE = range(3)


@kernel(inline=True)
def parts(move: int, nodes: int) -> tuple[int, int, int]:
    """From which node to which, and by what kind of arc, after a code of so many nodes."""
    place = move >> KIND_BITS
    if place < MOST_NODES:
        return nodes - 1, place, move & _KIND
    return _FORWARD - place, nodes, move & _KIND


@kernel(inline=True)
def opening_move(kind: int, is_loop: bool) -> int:
    return kind if is_loop else _FORWARD << KIND_BITS | kind


@kernel()
def extend(
    arcs: Arcs,
    code: Codes,
    length: int,
    embeddings: Codes,
    start: int,
    stop: int,
    allowed: Codes,
    least: int,
    highest: int,
    places: Codes,
    found: Codes,
) -> tuple[int, int]:
    """The moves up to `highest` that can follow `code[:length]` in these embeddings.

    Only types of link whose `allowed` count reaches `least` are used, and none before the code's
    first. Gives the number of candidates, also if `found` is too short for them, and the steps.
    `places` has a 0 for each node.
    """
    above, mapped = np.full(MOST_NODES + 1, -1, np.int32), np.empty(MOST_NODES + 1, np.int32)
    nodes, on_path, tree_move, last_back = 1, 1, -1, -1
    for at in range(length):
        origin, end, kind = parts(code[at], nodes)
        last_back = code[at] if end < nodes else -1
        if end == nodes:
            above[end], tree_move = origin, origin << KIND_BITS | arcs.twin[kind]
            on_path = on_path & ((2 << origin) - 1) | 1 << end
            nodes += 1
    lowest = code[0] & _KIND & ~1 if length else 0
    made = steps = 0
    for row in range(start, stop):
        link = row
        for at in range(nodes - 1, -1, -1):
            mapped[at], link = embeddings[link, 1], embeddings[link, 0]
            places[mapped[at]] = at + 1
        origin = nodes - 1
        while origin >= 0:
            for arc in range(arcs.starts[mapped[origin]], arcs.starts[mapped[origin] + 1]):
                kind, target = arcs.kind[arc], arcs.target[arc]
                if kind < lowest:
                    break
                steps += 1
                end = places[target] - 1
                if end < 0:
                    move, before = (_FORWARD - origin) << KIND_BITS | kind, row
                else:
                    move, before = end << KIND_BITS | kind, embeddings[row, 0]
                    target, is_used = mapped[origin], move <= last_back or move == tree_move
                    if origin < nodes - 1 or is_used or not on_path >> end & 1:
                        continue
                if move <= highest and allowed[kind >> 1] >= least:
                    if made < len(found):
                        found[made, MOVE], found[made, BEFORE] = move, before
                        found[made, NODE] = target
                    made += 1
            origin = above[origin]
        for at in range(nodes):
            places[mapped[at]] = 0
        steps += nodes
    return made, steps


@kernel()
def smallest(code: Codes, length: int, twin: Codes) -> tuple[bool, int]:
    """Whether no other walk through the code's own graph has a smaller code, and the steps."""
    ends = np.empty((2 * length, 3), np.int32)
    nodes, count = 1, 0
    for at in range(length):
        origin, end, kind = parts(code[at], nodes)
        nodes += end == nodes
        ends[count, 0], ends[count, 1], ends[count, 2] = origin, end, kind
        ends[count + 1, 0], ends[count + 1, 1], ends[count + 1, 2] = end, origin, twin[kind]
        count += 1 + (origin != end)
    starts = np.zeros(nodes + 2, np.int32)
    for arc in range(count):
        starts[ends[arc, 0] + 2] += 1
    for node in range(nodes):
        starts[node + 2] += starts[node + 1]
    targets, kinds = np.empty(count, np.int32), np.empty(count, np.int32)
    for arc in range(count):
        place = starts[ends[arc, 0] + 1]
        targets[place], kinds[place] = ends[arc, 1], ends[arc, 2]
        starts[ends[arc, 0] + 1] += 1

    # No kind here comes before the code's first, so the arcs need no order.
    own, places = Arcs(starts, targets, kinds, twin), np.zeros(nodes, np.int32)
    embeddings, found = np.empty((8 * MOST_NODES, 2), np.int32), np.empty((MOST_NODES, 3), np.int32)
    for node in range(nodes):
        embeddings[node, 0], embeddings[node, 1] = -1, node
    start, stop, at, total = 0, nodes, 0, 0
    while at < length:
        # Widened, so that `extend` is compiled only once.
        wide = code[at] + 0
        made, steps = extend(own, code, at, embeddings, start, stop, twin, 0, wide, places, found)
        if made > len(found):
            found = np.empty((2 * made, 3), np.int32)
            continue
        total += steps + _STEPS_A_CALL
        if stop + made > len(embeddings):
            known, embeddings = embeddings, np.empty((2 * (stop + made), 2), np.int32)
            for row in range(stop):
                embeddings[row, 0], embeddings[row, 1] = known[row, 0], known[row, 1]
        for row in range(made):
            if found[row, MOVE] < code[at]:
                return False, total
            embeddings[stop + row, 0] = found[row, BEFORE]
            embeddings[stop + row, 1] = found[row, NODE]
        start, stop, at = stop, stop + made, at + 1
    return True, total

"""Association rules, read off a family of itemsets."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from clusterdeck.engine.arrays import Array, Codes, Indices, Vector
from clusterdeck.engine.contract.inputs import Baskets
from clusterdeck.engine.contract.outcomes import Coded
from clusterdeck.engine.patterns.mining.spelling import Spelled, named, paths
from clusterdeck.engine.patterns.sets.containment import largest_held
from clusterdeck.engine.patterns.sets.counting import Holdings, count_one, holdings, no_holdings
from clusterdeck.engine.patterns.sets.family import Family
from clusterdeck.engine.patterns.sets.hashing import FREE, empty_table, item_keys, place
from clusterdeck.engine.patterns.sets.ranking import item_counts
from clusterdeck.engine.patterns.sets.scope import LONGEST, Scope
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.jobs import Job, stage
from clusterdeck.engine.running.parallel import CORES, blocks, spread

# Columns of a rule: its itemset's node, a bit for each of that one's items that is on the right,
# the counts of both sides, of the left and of the right, and its length.
NODE, MOVED, BOTH, LEFT, RIGHT, SIZE = range(6)

_BLOCK = 2**13


@dataclass(frozen=True, slots=True, eq=False)
class Shape:
    """The itemsets to split, and which ways to split one make a rule."""

    key: str
    scope: Scope
    max_consequent: int
    # The fewest items on the left: 0 or 1.
    min_antecedent: int
    # Packed lists: what the left side must hold, must not hold, and the same for the right.
    sides: tuple[Codes, Codes, Codes, Codes]
    # By length, what a p-value is multiplied by.
    tried: Vector


@dataclass(frozen=True, slots=True, eq=False)
class RuleSpeller:
    names: tuple[str, ...]
    parent: Codes
    last: Codes
    node: Codes
    moved: Codes

    def codes(self, rows: Indices) -> dict[str, Coded]:
        whole, moved = paths(self.parent, self.last, self.node[rows]), self.moved[rows]
        starts = np.append(0, np.cumsum(np.bitwise_count(moved), dtype=np.int64))
        right = Coded(starts, np.empty(starts[-1], np.int32))
        left = Coded(whole.starts - starts, np.empty(len(whole.items) - starts[-1], np.int32))
        _split(whole.starts, whole.items, moved, left.items, right.items)
        return {"antecedent": left, "consequent": right}

    def __call__(self, rows: Indices) -> Spelled:
        return named(self.names, self.codes(rows))


def find_rules(
    job: Job,
    baskets: Baskets,
    shape: Shape,
    family: Family,
    nodes: Codes,
    minconf: float,
    most: int,
    tries: int,
) -> tuple[Codes, int]:
    """A column for each rule of these itemsets, in their order, up to `most` rules or `tries`.

    Also gives how many of the itemsets were finished.
    """
    if not len(nodes):
        return np.empty((SIZE + 1, 0), np.int32), 0
    # The parts of a set come before it, so the nodes after the last one need not be looked up.
    extent = min(rounded_up(int(nodes.max()) + 1), len(family.count))
    held = no_holdings() if shape.scope.plain else holdings(job, baskets)
    lookups = (
        item_counts(job, baskets),
        *_count_table(job, family, extent, len(baskets.names)),
        held,
    )
    tree = family.parent, family.last, family.count, family.length
    settings = len(baskets), minconf, shape.max_consequent, shape.min_antecedent, shape.sides

    def derive(block: tuple[int, int]) -> tuple[Codes, int, int]:
        some = nodes[slice(*block)]
        room = len(some) * LONGEST if shape.max_consequent == 1 else most
        out = np.empty((min(room + 1, most), SIZE + 1), np.int32)
        arguments: list[Any] = [some, *tree, *lookups, *settings, tries, out]
        used, done, tried = _derive(*arguments)
        return out[:used], done, tried

    found, finished, tasks = [], 0, blocks(len(nodes), _BLOCK)
    for first, stop in blocks(len(tasks), 2 * CORES):
        job.report("Deriving rules", first / len(tasks))
        for task, (rules, done, tried) in zip(
            tasks[first:stop], spread(derive, tasks[first:stop]), strict=True
        ):
            if len(rules) >= most or tried >= tries:
                # It ran beside the blocks before it, and so did not know what they would leave.
                rules, done, tried = derive(task)
            found.append(rules.T)
            most, tries, finished = most - len(rules), tries - tried, finished + done
            if finished < task[1]:
                return _joined(found), finished
    return _joined(found), finished


def rounded_up(size: int) -> int:
    """Few distinct sizes, so that what is cached for one serves many slider positions."""
    return max(1 << 2 * ((size.bit_length() + 1) // 2), 2**16)


def _joined(parts: list[Codes]) -> Codes:
    out = np.empty((SIZE + 1, sum(part.shape[1] for part in parts)), np.int32)
    return np.concatenate(parts, axis=1, out=out)


@stage
def _count_table(job: Job, family: Family, extent: int, items: int) -> tuple[Indices, Indices]:
    keys, table = item_keys(items), empty_table(extent)
    _fill(family.parent, family.last, family.count, keys, np.empty((extent, 2), np.int64), table)
    return keys, table


@kernel()
def _fill(
    parent: Codes, last: Codes, count: Codes, keys: Indices, sums: Indices, table: Indices
) -> None:
    for node in range(len(sums)):
        for half in range(2):
            sums[node, half] = keys[last[node], half]
            if parent[node] >= 0:
                sums[node, half] += sums[parent[node], half]
    for node in range(len(sums)):
        row = place(table, sums[node, 0], sums[node, 1])
        table[row, 0], table[row, 1] = sums[node, 1], count[node]


@kernel()
def _derive(
    nodes: Codes,
    parent: Codes,
    last: Codes,
    count: Codes,
    lengths: Codes,
    singles: Indices,
    keys: Indices,
    table: Indices,
    held: Holdings,
    rows: int,
    minconf: float,
    max_consequent: int,
    min_antecedent: int,
    sides: tuple[Codes, Codes, Codes, Codes],
    tries: int,
    out: Codes,
) -> tuple[int, int, int]:
    """Move items to the right one by one, and back off once confidence is too low.

    Gives the number of rules in `out`, of itemsets finished, and of splits tried.
    """
    items, side = np.empty(LONGEST, np.int32), np.empty(LONGEST, np.int32)
    common = np.empty(held[4].shape[1], np.uint64)
    # By the number of items moved: which they are, the next to try, and the key of the moved.
    path = np.zeros((LONGEST + 1, 4), np.int64)
    on_left, off_left, on_right, off_right = sides
    demanding = len(on_left) + len(off_left) + len(on_right) + len(off_right) > 0
    used = tried = 0
    for done in range(len(nodes)):
        above, both, length = nodes[done], count[nodes[done]], lengths[nodes[done]]
        spot = check = 0
        for filled in range(length):
            at, item = filled, last[above]
            while at and items[at - 1] > item:
                items[at] = items[at - 1]
                at -= 1
            items[at], above = item, parent[above]
            spot, check = spot + keys[item, 0], check + keys[item, 1]
        deepest, everything = min(max_consequent, length - min_antecedent), (1 << length) - 1
        size, path[0, 1] = 0 if deepest and both else -1, 0
        while size >= 0:
            at = path[size, 1]
            if at == length:
                size -= 1
                continue
            path[size, 1] += 1
            tried += 1
            if tried >= tries:
                return used, done, tried
            moved, item, fits = path[size, 0] | 1 << at, items[at], True
            if demanding:
                right_size = _gather(items, moved, side)
                fits = not len(on_right) or largest_held(on_right, side, right_size) > 0
                if largest_held(off_right, side, right_size) or not (fits or size + 1 < deepest):
                    continue
                left_size = _gather(items, everything - moved, side)
                if len(on_left) and not largest_held(on_left, side, left_size):
                    continue
                fits = fits and not largest_held(off_left, side, left_size)
            right_spot, right_check = path[size, 2] + keys[item, 0], path[size, 3] + keys[item, 1]
            left = table[place(table, spot - right_spot, check - right_check), 1]
            if left == FREE:
                left_size = _gather(items, everything - moved, side)
                left = count_one(held, side[:left_size], common) if left_size else rows
            if both < minconf * left:
                continue
            if fits:
                right = table[place(table, right_spot, right_check), 1] if size else singles[item]
                if right == FREE:
                    right = count_one(held, side[: _gather(items, moved, side)], common)
                out[used, NODE], out[used, MOVED], out[used, SIZE] = nodes[done], moved, length
                out[used, BOTH], out[used, LEFT], out[used, RIGHT] = both, left, right
                used += 1
                if used == len(out):
                    return used, done, tried
            if size + 1 < deepest:
                size += 1
                path[size, 0], path[size, 1] = moved, at + 1
                path[size, 2], path[size, 3] = right_spot, right_check
    return used, len(nodes), tried


@kernel()
def _gather(items: Codes, chosen: int, side: Codes) -> int:
    size = at = 0
    while chosen >> at:
        side[size] = items[at]
        size += chosen >> at & 1
        at += 1
    return size


@kernel()
def _split(starts: Indices, items: Codes, moved: Array, left: Codes, right: Codes) -> None:
    lefts = 0
    for rule in range(len(moved)):
        for at in range(starts[rule], starts[rule + 1]):
            if moved[rule] >> (at - starts[rule]) & 1:
                right[at - lefts] = items[at]
            else:
                left[lefts] = items[at]
                lefts += 1

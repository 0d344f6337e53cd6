"""Redundant rules: a more general one with the same right side is at least as confident."""

import numpy as np

from clusterdeck.engine.arrays import Codes, Indices, Mask
from clusterdeck.engine.contract.outcomes import Patterns
from clusterdeck.engine.patterns.sets.hashing import FREE, empty_table, item_keys, place
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.running.parallel import blocks

_BLOCK = 2**14
_NEVER = 2**31 - 1


def redundant(job: Job, rules: Patterns) -> Mask:
    """Which of the rules another of them makes redundant. General ones must be listed first.

    That is so in the usual order: by falling count, then by rising length.
    """
    return earliest_general(job, rules, np.zeros(len(rules), np.int32)) < _NEVER


def earliest_general(job: Job, rules: Patterns, arrival: Codes) -> Codes:
    """For rules that join a list one after another, the `arrival` from which each is redundant.

    Of the times before a rule's own, any may be given.
    """
    keys = item_keys(2 * len(rules.spell.names))
    # The bits of numbers that are not negative compare as the numbers do.
    grades = rules.measures["confidence"].view(np.int64) + 1
    since = np.full(len(rules), _NEVER, np.int32)
    # Under each right side, the left sides of the rules that stay, with their grades, and the
    # beginnings of those, with 0. Then come the other half of the key, and the arrival.
    table, used = empty_table(0, 4), 0
    for first, stop in blocks(len(rules), _BLOCK):
        job.report("Looking for redundant rules", first / len(rules))
        sides = rules.spell.codes(np.arange(first, stop))
        left, right = sides["antecedent"], sides["consequent"]
        if 3 * (room := used + len(left.items) + len(left)) > 2 * len(table):
            table, old = empty_table(room + used, 4), table
            _move(old, table)
        lists = left.starts, left.items, right.starts, right.items
        used += _judge(
            *lists, grades[first:stop], arrival[first:stop], keys, table, since[first:stop]
        )
    return since


@kernel()
def _move(old: Indices, table: Indices) -> None:
    for source in range(len(old)):
        if old[source, 1] != FREE:
            row = place(table, old[source, 2], old[source, 0])
            for column in range(4):
                table[row, column] = old[source, column]


@kernel()
def _judge(
    left_starts: Indices,
    left: Codes,
    right_starts: Indices,
    right: Codes,
    grades: Indices,
    arrival: Codes,
    keys: Indices,
    table: Indices,
    since: Codes,
) -> int:
    """Search each left side's subsets among the known beginnings. Gives the rows newly used."""
    # By the size of the subset: its key, and the next item to add.
    path = np.empty((len(left) + 2, 3), np.int64)
    added = 0
    for rule in range(len(grades)):
        first, stop = left_starts[rule], left_starts[rule + 1]
        spot = check = 0
        for at in range(right_starts[rule], right_starts[rule + 1]):
            spot += keys[len(keys) // 2 + right[at], 0]
            check += keys[len(keys) // 2 + right[at], 1]
        path[0, 0], path[0, 1], path[0, 2] = spot, check, first
        size, row = 0, place(table, spot, check)
        while size >= 0:
            if table[row, 1] >= grades[rule]:
                since[rule] = min(since[rule], table[row, 3])
                if since[rule] <= arrival[rule]:
                    break
            at = path[size, 2]
            if at == stop:
                size -= 1
                continue
            path[size, 2] += 1
            spot, check = path[size, 0] + keys[left[at], 0], path[size, 1] + keys[left[at], 1]
            row = place(table, spot, check)
            if table[row, 1] != FREE:
                size += 1
                path[size, 0], path[size, 1], path[size, 2] = spot, check, at + 1
        if since[rule] <= arrival[rule]:
            continue
        spot, check = path[0, 0], path[0, 1]
        for at in range(first, stop + 1):
            row = place(table, spot, check)
            if table[row, 1] == FREE:
                table[row, 0], table[row, 1], table[row, 2] = check, 0, spot
                added += 1
            if at == stop:
                table[row, 1], table[row, 3] = grades[rule], arrival[rule]
            else:
                spot, check = spot + keys[left[at], 0], check + keys[left[at], 1]
    return added

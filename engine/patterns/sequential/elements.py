"""Which elements of a set of sequences are equal, and which whole cases."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Array, Indices
from clusterdeck.engine.contract.inputs import Sequences
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.jobs import Job, stage


@dataclass(frozen=True, slots=True, eq=False)
class Elements:
    # By element: its case, its kind, and the last element of that kind in the case, or -1.
    case: Indices
    kind: Indices
    previous: Indices
    # By kind: one element of it. Kinds are numbered by their first item, whatever the row order.
    example: Indices


@stage
def elements(job: Job, sequences: Sequences) -> Elements:
    firsts = sequences.element_starts[:-1]
    # Equal sets of items have equal sums of 64 random bits, and in practice no others do.
    weights = np.random.default_rng(0).integers(2**64, size=len(sequences.names), dtype=np.uint64)
    seen_as, sums = pd.factorize(np.add.reduceat(weights[sequences.items], firsts))
    example = _examples(seen_as, len(sums))
    sizes = sequences.element_starts[example + 1] - firsts[example]
    order = np.lexsort((sums, sizes, sequences.items[firsts[example]]))
    kind = np.argsort(order)[seen_as]
    case = np.repeat(np.arange(len(sequences)), np.diff(sequences.case_starts))
    previous = np.full(len(kind), -1)
    _link_repeats(kind, case, np.full(len(sums), -1), previous)
    return Elements(case, kind, previous, example[order])


def case_weights(sequences: Sequences, found: Elements, limits: Array | None = None) -> Indices:
    """For one case of each group of equal ones the group's size, and 0 for the others.

    `limits` has columns of elements for each element, in which equal cases must agree too.
    """
    hashes = np.zeros(len(sequences), np.uint64)
    _add_hashes(found.kind, sequences.case_starts, 0, hashes)
    for at, column in enumerate(() if limits is None else limits.T, start=1):
        steps = column - sequences.case_starts[found.case]
        _add_hashes(steps, sequences.case_starts, at, hashes)
    group, sums = pd.factorize(hashes)
    weights = np.zeros(len(sequences), np.int64)
    weights[_examples(group, len(sums))] = np.bincount(group)
    return weights


def cases_with(values: Array, case: Indices, kinds: int) -> Indices:
    """For each of the `kinds` of value, how many cases have it. `case` must rise."""
    previous = np.full(len(values), -1)
    _link_repeats(values.astype(np.int64, copy=False), case, np.full(kinds, -1), previous)
    return np.bincount(values[previous < 0], minlength=kinds)


def _examples(groups: Indices, count: int) -> Indices:
    example = np.empty(count, np.int64)
    example[groups] = np.arange(len(groups))
    return example


@kernel()
def _link_repeats(values: Indices, case: Indices, latest: Indices, previous: Indices) -> None:
    """Point `previous` at the last equal value of the same case. Both outputs start as -1."""
    for at in range(len(values)):
        before = latest[values[at]]
        if before >= 0 and case[before] == case[at]:
            previous[at] = before
        latest[values[at]] = at


@kernel()
def scrambled(place: Any, value: Any) -> Any:
    """The finaliser of SplitMix64, of two numbers of 32 bits. Only two zeros give 0."""
    word = np.uint64((np.int64(place) << 32) + value)
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@kernel()
def _add_hashes(values: Indices, case_starts: Indices, column: int, hashes: Array) -> None:
    """Each value counts with its step in the case, and with which of five columns it is from."""
    for case in range(len(hashes)):
        for at in range(case_starts[case], case_starts[case + 1]):
            hashes[case] += scrambled(5 * (at - case_starts[case]) + column + 1, values[at])

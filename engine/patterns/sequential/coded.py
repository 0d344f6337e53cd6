"""Sequential patterns as arrays of moves, and as names.

A move is twice an item's code, plus 1 if the item starts a step and 0 if it joins the last one.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from clusterdeck.engine.arrays import Array, Codes, Indices
from clusterdeck.engine.contract import outcomes
from clusterdeck.engine.contract.inputs import Sequences
from clusterdeck.engine.patterns.mining.spelling import Spelled, paths
from clusterdeck.engine.running.cache import content_key


@dataclass(frozen=True, slots=True, eq=False)
class Moves:
    """Pattern `p` is `moves[starts[p]:starts[p + 1]]`."""

    starts: Indices
    moves: Codes

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, pattern: int) -> Codes:
        return self.moves[self.starts[pattern] : self.starts[pattern + 1]]

    @property
    def key(self) -> str:
        return content_key(self.starts, self.moves)

    def take(self, rows: Indices) -> "Moves":
        taken = outcomes.Coded(self.starts, self.moves).take(rows)
        return Moves(taken.starts, taken.items)

    @classmethod
    def of(cls, names: Sequence[str], patterns: Iterable[Iterable[Iterable[str]]]) -> "Moves":
        """From steps of names. One that is not in `names` gets a code that nothing matches."""
        codes = {name: code for code, name in enumerate(names)}
        starts, moves = [0], []
        for pattern in patterns:
            for step in pattern:
                items = sorted({codes.get(name, len(names)) for name in step})
                moves += [2 * item + (at == 0) for at, item in enumerate(items)]
            starts.append(len(moves))
        return cls(np.array(starts, np.int64), np.array(moves, np.int32))


def as_cases(names: tuple[str, ...], patterns: Moves) -> Sequences:
    """So that patterns can be searched for others."""
    opening = np.append(np.flatnonzero(patterns.moves & 1), len(patterns.moves))
    firsts = np.searchsorted(opening, patterns.starts)
    return Sequences(patterns.key, firsts, opening, patterns.moves >> 1, names)


@dataclass(frozen=True, slots=True, eq=False)
class SequenceSpeller:
    """Pattern `p` is the node `nodes[p]` of a tree of moves."""

    names: tuple[str, ...]
    parent: Codes
    move: Codes
    nodes: Indices
    # As in `Sequences`.
    tallies: Codes | None

    def moves(self, rows: Indices) -> Moves:
        found = paths(self.parent, self.move, self.nodes[rows], ascending=False)
        return Moves(found.starts, found.items)

    def codes(self, rows: Indices) -> dict[str, outcomes.Coded]:
        """The events in their order, whichever of them share a step."""
        found = self.moves(rows)
        return {"items": outcomes.Coded(found.starts, found.moves >> 1)}

    def __call__(self, rows: Indices) -> Spelled:
        # The spare last entry stands for -1, the empty pattern.
        wanted = np.zeros(len(self.parent) + 1, bool)
        wanted[-1] = True
        fresh: Array = self.nodes[rows]
        while len(fresh):
            wanted[fresh] = True
            fresh = self.parent[fresh]
            fresh = fresh[~wanted[fresh]]
        nodes = np.flatnonzero(wanted[:-1])
        place = np.cumsum(wanted)
        place[-1] = 0
        alone = [((name,),) for name in self.names]
        # "a ×2" takes the place of "a".
        stays: list[int | None] = [None] * len(alone)
        if self.tallies is not None:
            stays = [-1 if times > 1 else None for times in self.tallies.tolist()]
        spelled: list[tuple[Any, ...]] = [()]
        parents = place[self.parent[nodes]].tolist()
        for parent, move in zip(parents, self.move[nodes].tolist(), strict=True):
            start, added = spelled[parent], alone[move >> 1]
            if move & 1:
                spelled.append(start + added)
            else:
                spelled.append((*start[:-1], start[-1][: stays[move >> 1]] + added[0]))
        return {"items": [spelled[at] for at in place[self.nodes[rows]].tolist()]}


def coded_patterns(found: outcomes.Patterns, rows: Indices | None = None) -> Moves:
    """The patterns of the method `sequences`, or just those numbered in `rows`."""
    assert isinstance(found.spell, SequenceSpeller)
    return found.spell.moves(np.arange(len(found)) if rows is None else np.asarray(rows, np.int64))

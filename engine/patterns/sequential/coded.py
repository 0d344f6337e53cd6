"""Sequential patterns as arrays of moves.

A move is twice an item's code, plus 1 if the item starts a step and 0 if it joins the last one.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from clusterdeck.engine.arrays import Codes, Indices
from clusterdeck.engine.cache import content_key
from clusterdeck.engine.outcomes import Patterns


@dataclass(frozen=True, slots=True, eq=False)
class Coded:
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

    @classmethod
    def of(cls, names: Sequence[str], patterns: Iterable[Iterable[Iterable[str]]]) -> "Coded":
        """From steps of names. One that is not in `names` gets a code that nothing matches."""
        codes = {name: code for code, name in enumerate(names)}
        starts, moves = [0], []
        for pattern in patterns:
            for step in pattern:
                items = sorted({codes.get(name, len(names)) for name in step})
                moves += [2 * item + (at == 0) for at, item in enumerate(items)]
            starts.append(len(moves))
        return cls(np.array(starts, np.int64), np.array(moves, np.int32))


def coded_patterns(found: Patterns, rows: Indices | None = None) -> Coded:
    """The patterns of the method `sequences`, or just those numbered in `rows`."""
    speller: Any = found.spell
    rows = np.arange(len(found)) if rows is None else np.asarray(rows)
    starts = np.append(0, np.cumsum(found.measures["length"][rows], dtype=np.int64))
    moves = np.empty(starts[-1], np.int32)
    nodes, places = rows, starts[1:] - 1
    while len(nodes):
        moves[places] = speller.move[nodes]
        nodes = speller.parent[nodes]
        nodes, places = nodes[nodes >= 0], places[nodes >= 0] - 1
    return Coded(starts, moves)

"""Spellers: they turn rows of a pattern tree into tuples of item names."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from clusterdeck.engine.arrays import Array, Codes, Indices

Spelled = dict[str, list[tuple[Any, ...]]]


@dataclass(frozen=True, slots=True, eq=False)
class ItemsetSpeller:
    names: tuple[str, ...]
    parent: Codes
    last: Codes

    def __call__(self, rows: Indices) -> Spelled:
        return {"items": self.tuples(rows).tolist()}

    def tuples(self, rows: Array) -> Array:
        """An object array with each set's names in order. Sets of one length go together."""
        names = np.array(self.names, dtype=object)
        spelled = np.empty(len(rows), dtype=object)
        waiting = np.arange(len(rows))
        codes = np.empty((0, len(rows)), np.int32)
        while len(rows):
            codes = np.vstack([codes, self.last[rows]])
            rows = self.parent[rows]
            done = rows < 0
            columns = names[np.sort(codes[:, done], axis=0)].tolist()
            spelled[waiting[done]] = np.fromiter(zip(*columns, strict=True), object)
            rows, waiting, codes = rows[~done], waiting[~done], codes[:, ~done]
        return spelled


@dataclass(frozen=True, slots=True, eq=False)
class RuleSpeller:
    itemsets: ItemsetSpeller
    antecedent: Codes
    consequent: Codes

    def __call__(self, rows: Indices) -> Spelled:
        # Rules share their sides, so each is spelled once.
        sides = {"antecedent": self.antecedent[rows], "consequent": self.consequent[rows]}
        wanted = np.zeros(len(self.itemsets.parent), bool)
        for side in sides.values():
            wanted[side] = True
        spelled = self.itemsets.tuples(np.flatnonzero(wanted))
        place = np.cumsum(wanted) - 1
        return {name: spelled[place[side]].tolist() for name, side in sides.items()}


@dataclass(frozen=True, slots=True, eq=False)
class SequenceSpeller:
    names: tuple[str, ...]
    parent: Codes
    move: Codes

    def __call__(self, rows: Indices) -> Spelled:
        # The spare last entry stands for -1, the empty pattern.
        wanted = np.zeros(len(self.parent) + 1, bool)
        wanted[-1] = True
        fresh: Array = np.asarray(rows)
        while len(fresh):
            wanted[fresh] = True
            fresh = self.parent[fresh]
            fresh = fresh[~wanted[fresh]]
        nodes = np.flatnonzero(wanted[:-1])
        place = np.cumsum(wanted)
        place[-1] = 0
        alone = [((name,),) for name in self.names]
        spelled: list[tuple[Any, ...]] = [()]
        parents = place[self.parent[nodes]].tolist()
        for parent, move in zip(parents, self.move[nodes].tolist(), strict=True):
            start, added = spelled[parent], alone[move >> 1]
            spelled.append(start + added if move & 1 else (*start[:-1], start[-1] + added[0]))
        return {"items": [spelled[at] for at in place[rows].tolist()]}

"""Sequential patterns as rules: all steps but the last, and then the last."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Codes, Indices
from clusterdeck.engine.contract import outcomes
from clusterdeck.engine.contract.measures import Contingency
from clusterdeck.engine.patterns.mining.index import Index
from clusterdeck.engine.patterns.mining.spelling import Spelled
from clusterdeck.engine.patterns.sequential.coded import SequenceSpeller
from clusterdeck.engine.running.jobs import Job, stage


@dataclass(frozen=True, slots=True, eq=False)
class Splits:
    """The patterns of an index that have several steps, and the two sides of each, as its rows."""

    whole: Indices
    left: Indices
    right: Indices

    def take(self, rules: Indices) -> "Splits":
        return Splits(self.whole[rules], self.left[rules], self.right[rules])

    def counts(self, count: Codes, cases: int) -> Contingency:
        """Good for confidence and lift, but no two-by-two table: `both` also needs the order."""
        return Contingency(count[self.whole], count[self.left], count[self.right], cases)


@dataclass(frozen=True, slots=True, eq=False)
class RuleSpeller(SequenceSpeller):
    """Its moves are those of the whole pattern."""

    splits: Splits

    def codes(self, rows: Indices) -> dict[str, outcomes.Coded]:
        return {name: side.codes(rows)["items"] for name, side in self._sides().items()}

    def __call__(self, rows: Indices) -> Spelled:
        return {name: side(rows)["items"] for name, side in self._sides().items()}

    def _sides(self) -> dict[str, SequenceSpeller]:
        return {
            name: SequenceSpeller(self.names, self.parent, self.move, nodes, self.tallies)
            for name, nodes in (("antecedent", self.splits.left), ("consequent", self.splits.right))
        }


@stage
def splits_of(job: Job, index: Index) -> Splits:
    """Both sides are in the index: each is shorter, and in every case that holds the whole."""
    parent, move = index.parent.astype(np.int64), index.last.astype(np.int64)
    left, right = parent.copy(), np.full(len(index), -1)
    width = int(move.max(initial=0)) + 1
    # A round for the first event of every last step, then one for the second, and so on.
    rows = np.flatnonzero(move & 1)
    fresh = np.zeros(len(index), bool)
    while len(rows):
        joins = move[rows] & 1 == 0
        left[rows[joins]] = left[parent[rows[joins]]]
        steps = np.where(joins, right[parent[rows]] + 1, 0) * width + move[rows]
        alone = np.flatnonzero(left[rows] < 0)
        alone = alone[np.argsort(steps[alone])]
        right[rows] = rows[alone[np.searchsorted(steps[alone], steps)]]
        fresh[:] = False
        fresh[rows] = True
        rows = np.flatnonzero(fresh[parent] & (move & 1 == 0))
    whole = np.flatnonzero(left >= 0)
    return Splits(whole, left[whole], right[whole])

"""Two groupings of the same rows: how far they agree, and who moved."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Array, Mask
from clusterdeck.engine.contract.outcomes import NOISE
from clusterdeck.engine.features.own_columns import beside
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.results import ClusterResult, NetworkResult
from clusterdeck.engine.running.lazy import cached_property
from clusterdeck.engine.validation.agreement import Agreement

NO_GROUPS = Problem("{what} gives no groups of rows. Use a clustering or a network's communities.")
OTHER_ROWS = Problem(
    "The two results are not of the same rows ({before:,} and {after:,}). Load the same file with "
    "the same filters for both."
)

Grouped = ClusterResult | NetworkResult


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    before: Grouped
    after: Grouped

    @cached_property
    def agreement(self) -> float:
        """The adjusted Rand index, with noise as one more group: 1 is the same, 0 is chance."""
        value = self._cells.adjusted_rand()
        return 1.0 if value is None else value

    @cached_property
    def matches(self) -> dict[int, int]:
        """For a group after, the one before that it continues, paired so that most rows stay."""
        before, after = self.before.labels, self.after.labels
        return Agreement.of(np.where(after == NOISE, NOISE, before), after).matches()

    @cached_property
    def moved(self) -> Mask:
        """The rows whose group does not continue their earlier one. Noise continues noise."""
        return self._has_moved(self.before.labels, self.after.labels)

    @property
    def moves(self) -> pd.DataFrame:
        """A row for each pair of groups that shares any rows, the largest first."""
        before, after = self._cells.classes + NOISE, self._cells.labels
        table = {"before": before, "after": after, "rows": self._cells.counts}
        frame = pd.DataFrame(table | {"moved": self._has_moved(before, after)})
        return frame.sort_values("rows", ascending=False, kind="stable", ignore_index=True)

    def cross_table(self, largest: int = 1_000) -> pd.DataFrame:
        """Rows by their group before (down) and after (across), for so many groups of each."""
        moves = self.moves
        moves = moves[(moves["before"] < largest) & (moves["after"] < largest)]
        return moves.pivot_table("rows", "before", "after", "sum", fill_value=0)

    def to_frame(self) -> pd.DataFrame:
        """The user's own rows, with `before`, `after` and `moved`."""
        added = {"before": self.before.labels, "after": self.after.labels, "moved": self.moved}
        return beside(self.after.data.own_frame, added)

    def describe(self) -> dict[str, Any]:
        sides = {
            side: {"method": result.method, "params": result.params, "count": result.count}
            for side, result in (("before", self.before), ("after", self.after))
        }
        counts = {"rows": len(self.moved), "moved": int(self.moved.sum())}
        return {**sides, "agreement": self.agreement, **counts}

    def __repr__(self) -> str:
        moved = f"{self.moved.sum():,} of {len(self.moved):,} rows moved"
        return f"<Comparison: agreement {self.agreement:.3f}, {moved}>"

    @cached_property
    def _cells(self) -> Agreement:
        return Agreement.of(self.before.labels - NOISE, self.after.labels)

    def _has_moved(self, before: Array, after: Array) -> Mask:
        # The last place is the one that noise, as -1, looks up.
        expected = np.append(np.full(self.after.count, NOISE - 1), NOISE)
        expected[list(self.matches)] = list(self.matches.values())
        moved: Mask = expected[after] != before
        return moved


def grouped(result: object) -> Grouped:
    if not isinstance(result, Grouped):
        raise NO_GROUPS.error(what=getattr(result, "method", f"A {type(result).__name__}"))
    return result


def compare(before: object, after: object) -> Comparison:
    """Two results of the same rows, by any settings, methods or preparations."""
    one, other = grouped(before), grouped(after)
    is_alike = len(one.labels) == len(other.labels)
    if is_alike and one.data.is_derived and other.data.is_derived:
        # Two filters may keep as many rows and yet not the same ones.
        is_alike = one.data.frame.index.equals(other.data.frame.index)
    if not is_alike:
        raise OTHER_ROWS.error(before=len(one.labels), after=len(other.labels))
    return Comparison(one, other)

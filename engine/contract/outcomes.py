"""What methods give. Outcomes are shared through the cache, so nothing may write to them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from clusterdeck.engine.arrays import Array, Codes, Indices, Matrix, Vector
from clusterdeck.engine.contract.inputs import chosen_runs

if TYPE_CHECKING:
    from clusterdeck.engine.contract.measures import Contingency, RuleMeasures

NOISE = -1


@dataclass(frozen=True, slots=True, eq=False)
class Clustering:
    """One label per row: 0 is the largest cluster, and `NOISE` is none."""

    labels: Codes
    sizes: Indices
    # A centre or mode per cluster, in the scaled features, where the method has them.
    centers: Matrix | None = None
    notices: tuple[str, ...] = ()
    # Values for parameters that were left unset, such as the height of a cut at k.
    implied: Mapping[str, float] = field(default_factory=dict)
    # What else it says of each row, such as an outlier score. These join the exported rows.
    row_values: Mapping[str, Array] = field(default_factory=dict)
    # For each cluster, the group that it was given to `from_groups` as.
    groups: Indices | None = None

    @classmethod
    def from_groups(
        cls,
        groups: Array,
        centers: Matrix | None = None,
        notices: tuple[str, ...] = (),
        implied: Mapping[str, float] | None = None,
    ) -> "Clustering":
        """Number the groups by falling size. Negative ones are noise; empty ones vanish."""
        shifted = np.maximum(groups, NOISE) + 1
        sizes = np.bincount(shifted, minlength=1)[1:]
        order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
        numbers = np.full(len(sizes) + 1, NOISE, dtype=np.int32)
        numbers[order + 1] = np.arange(len(order))
        ordered_centers = None if centers is None else centers[order]
        labels = numbers[shifted]
        return cls(labels, sizes[order], ordered_centers, notices, implied or {}, groups=order)


@dataclass(frozen=True, slots=True, eq=False)
class Embedding:
    """One point per row."""

    coordinates: Matrix
    axes: tuple[str, ...]
    scores: Mapping[str, float | list[float]] = field(default_factory=dict)
    notices: tuple[str, ...] = ()
    # For a linear map, (origin, basis) with `(features - origin) @ basis == coordinates`.
    projection: tuple[Vector, Matrix] | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Coded:
    """Lists of item codes, end to end: list `n` is `items[starts[n]:starts[n + 1]]`."""

    starts: Indices
    items: Codes

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> Indices:
        return np.diff(self.starts)

    @classmethod
    def of(cls, lists: Sequence[Sequence[int]]) -> "Coded":
        starts = np.cumsum([0, *map(len, lists)], dtype=np.int64)
        return cls(starts, np.fromiter(chain.from_iterable(lists), np.int32))

    def take(self, rows: Indices) -> "Coded":
        starts, places = chosen_runs(self.starts, rows)
        return Coded(starts, self.items[places])


class Speller(Protocol):
    """Gives the items of patterns, only on demand: there can be millions."""

    @property
    def names(self) -> tuple[str, ...]:
        """The text of each item code."""

    def codes(self, rows: Indices) -> Mapping[str, Coded]:
        """`items`, or `antecedent` and `consequent`, for each of `rows`. Sets are ascending."""

    def __call__(self, rows: Indices) -> Mapping[str, list[tuple[Any, ...]]]:
        """The same as tuples of names."""


@dataclass(frozen=True, slots=True, eq=False)
class Patterns:
    """Itemsets, rules or sequential patterns, the most frequent first."""

    # Number columns with one value per pattern: `count`, `support`, `length` and more. Those of
    # rules are worked out at each look-up, so ask `measured` for a few rows.
    measures: Mapping[str, Array]
    spell: Speller
    complete: bool = True
    notices: tuple[str, ...] = ()
    # Where the limit cut in, the lowest support from which nothing is missing, if there is one.
    complete_from: float | None = None
    # How many redundant rules were left out.
    redundant: int = 0

    def __len__(self) -> int:
        return len(self.measures["count"] if self.contingency is None else self.contingency)

    @property
    def contingency(self) -> "Contingency | None":
        """The two-by-two table of each rule."""
        return None if (measures := self._of_rules) is None else measures.counts

    def measured(self, rows: Indices) -> Mapping[str, Array]:
        """The measures of just these patterns."""
        if (measures := self._of_rules) is not None:
            return measures.take(rows)
        return {name: values[rows] for name, values in self.measures.items()}

    @property
    def _of_rules(self) -> "RuleMeasures | None":
        # Deferred: it loads numba, which reading a file does without.
        from clusterdeck.engine.contract.measures import RuleMeasures

        return self.measures if isinstance(self.measures, RuleMeasures) else None

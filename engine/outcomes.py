"""What methods give. Outcomes are shared through the cache, so nothing may write to them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from clusterdeck.engine.arrays import Array, Codes, Indices, Matrix, Vector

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


class Speller(Protocol):
    """Turns patterns into item names, only on demand: there can be millions."""

    def __call__(self, rows: Indices) -> Mapping[str, list[tuple[Any, ...]]]:
        """`items`, or `antecedent` and `consequent`, for each of `rows`."""


@dataclass(frozen=True, slots=True, eq=False)
class Patterns:
    """Itemsets, rules or sequential patterns, the most frequent first."""

    # Number columns with one value per pattern: `count`, `support`, `length` and more.
    measures: Mapping[str, Array]
    spell: Speller
    complete: bool = True
    notices: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.measures["count"])

"""What methods take. Each has a `key` that changes whenever its content does."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, Protocol

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Array, Codes, Indices, Matrix, Vector
from clusterdeck.engine.contract.traits import Traits
from clusterdeck.engine.contract.underlying import Binned, Graphs
from clusterdeck.engine.running.cache import content_key


@dataclass(frozen=True, slots=True)
class Source:
    """One of the user's columns, and the feature columns `start` up to `stop` that it became.

    A category has a column per level, which is above 0 in that level's rows and else 0. Of two
    levels, only the second has one. Ordered categories and principal components are numbers.
    """

    name: str
    type: Literal["number", "category", "text"]
    start: int
    stop: int
    levels: tuple[str, ...] = ()
    # The user's weight, by which the values have already been multiplied.
    weight: float = 1.0


class Units(Protocol):
    """Between points of the feature space and the user's own columns."""

    def restore(self, points: Matrix) -> pd.DataFrame:
        """A row per point: numbers in their own units, and a category as its nearest level."""

    def enter(self, rows: pd.DataFrame) -> Matrix:
        """Prepare new rows exactly as the data's own were."""


@dataclass(frozen=True, slots=True, eq=False)
class Edges:
    """Undirected links between rows, each listed once. A larger weight means more alike."""

    sources: Indices
    targets: Indices
    weights: Vector


@dataclass(frozen=True, slots=True, eq=False)
class Series:
    """A row for each series and a column for each time, as given. NaN where there is no value."""

    key: str
    values: Matrix
    names: Array
    times: pd.Series


@dataclass(frozen=True, slots=True, eq=False)
class Features:
    """A finite, C-ordered matrix with one row per input row, in input order."""

    key: str
    values: Matrix
    names: tuple[str, ...]
    # `values * factor + offset` undoes the scaling, column by column.
    factor: Vector
    offset: Vector
    sources: tuple[Source, ...]
    units: Units
    notices: tuple[str, ...] = ()
    # The first label column, where there is one: a code per row, and -1 for unknown.
    classes: Codes | None = None
    # The cells of the first text column among the features, for edit distances.
    texts: "pd.Series[str] | None" = None
    # The texts are journeys, and an edit is of a whole event: see `features.journeys`.
    by_events: bool = False
    # Where the data is a distance matrix or a graph, `values` are coordinates that mimic it.
    distances: Matrix | None = None
    edges: Edges | None = None
    # Height and width of the image whose pixels the rows are, line by line.
    image: tuple[int, int] | None = None
    # For a method that compares series, the one that each row stands for.
    series: Series | None = None

    def __len__(self) -> int:
        return len(self.values)

    @property
    def has_words(self) -> bool:
        return self.texts is not None and not self.by_events

    @classmethod
    def of(cls, key: str, values: Matrix, names: tuple[str, ...] = ()) -> "Features":
        """Numbers as they are."""
        width = values.shape[1]
        names = names or tuple(f"x{column}" for column in range(width))
        sources = tuple(Source(name, "number", at, at + 1) for at, name in enumerate(names))
        return cls(key, values, names, np.ones(width), np.zeros(width), sources, SameUnits(names))


@dataclass(frozen=True, slots=True)
class SameUnits:
    names: tuple[str, ...]

    def restore(self, points: Matrix) -> pd.DataFrame:
        return pd.DataFrame(points, columns=list(self.names))

    def enter(self, rows: pd.DataFrame) -> Matrix:
        return np.ascontiguousarray(rows[list(self.names)], dtype=float)


@dataclass(frozen=True, slots=True, eq=False)
class Baskets:
    """Basket `b` holds `items[starts[b]:starts[b + 1]]`, ascending and without repeats."""

    key: str
    starts: Indices
    items: Codes
    # `names[code]` is the item's text. Codes follow the names' order, not the file's.
    names: tuple[str, ...]
    notices: tuple[str, ...] = ()
    traits: Traits = field(default_factory=Traits)
    # These go by name, so they hold under any codes, and may list items that no basket has: the
    # items of each column of a table, and the items and narrower groups in each group.
    columns: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    groups: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # The levels of that hierarchy, from the widest down.
    levels: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.starts) - 1

    def subset(self, rows: Indices) -> "Baskets":
        """The baskets numbered in `rows`, in that order. Item codes keep their meaning."""
        starts, items = chosen_runs(self.starts, rows)
        key, traits = content_key(self, rows), self.traits.subset(rows)
        return replace(self, key=key, starts=starts, items=self.items[items], traits=traits)


@dataclass(frozen=True, slots=True, eq=False)
class Sequences:
    """Case `c` is the elements `case_starts[c]` up to `case_starts[c + 1]`, in time order.

    Element `e` holds `items[element_starts[e]:element_starts[e + 1]]`: at least one item,
    ascending and without repeats.
    """

    key: str
    case_starts: Indices
    element_starts: Indices
    items: Codes
    names: tuple[str, ...]
    notices: tuple[str, ...] = ()
    # When each element happened, if the data says: in seconds if `dated`, else in its own unit.
    times: Vector | None = None
    dated: bool = False
    traits: Traits = field(default_factory=Traits)
    # Where cases are bags, by item: 2 for "a ×2", which follows "a" and never occurs without it.
    tallies: Codes | None = None
    # Where the events are the levels of series, or each case is one step with a graph's labels.
    binned: Binned | None = None
    graphs: Graphs | None = None

    def __len__(self) -> int:
        return len(self.case_starts) - 1

    def subset(self, rows: Indices) -> "Sequences":
        """The cases numbered in `rows`, in that order. Item codes keep their meaning."""
        case_starts, elements = chosen_runs(self.case_starts, rows)
        element_starts, items = chosen_runs(self.element_starts, elements)
        return replace(
            self,
            key=content_key(self, rows),
            case_starts=case_starts,
            element_starts=element_starts,
            items=self.items[items],
            times=None if self.times is None else self.times[elements],
            traits=self.traits.subset(rows),
            binned=self.binned and self.binned.subset(rows),
            graphs=self.graphs and self.graphs.subset(rows),
        )


def chosen_runs(starts: Indices, chosen: Indices) -> tuple[Indices, Indices]:
    """The starts of the `chosen` runs when laid end to end, and the old place of each member."""
    lengths = starts[chosen + 1] - starts[chosen]
    packed = np.append(0, np.cumsum(lengths))
    return packed, np.arange(packed[-1]) + np.repeat(starts[chosen] - packed[:-1], lengths)

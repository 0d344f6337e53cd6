"""What else is known of each basket or case: its id, an outcome, a date, its cluster."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from clusterdeck.engine.arrays import Codes, Indices, Vector, sorted_set
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.running.cache import content_key

NO_SUCH_TRAIT = Problem(
    "No column called {name!r} has one value for each basket or case. {way_out}"
)


@dataclass(frozen=True, slots=True, eq=False)
class Trait:
    """One value for each basket or case: a position in `levels`, or -1 where it is unknown."""

    name: str
    codes: Codes
    levels: tuple[str, ...]
    # For a column of numbers, or of dates in seconds. NaN where it is unknown.
    numbers: Vector | None = None
    dated: bool = False
    # Groups that were added to the data, and are no column of its file.
    is_added: bool = False

    @property
    def key(self) -> str:
        return content_key(self.name, self.codes, self.levels)

    def subset(self, rows: Indices) -> "Trait":
        numbers = None if self.numbers is None else self.numbers[rows]
        return replace(self, codes=self.codes[rows], numbers=numbers)


@dataclass(frozen=True, slots=True, eq=False)
class Traits:
    """By the name of their column. Each is built when it is first asked for."""

    builders: Mapping[str, Callable[[], Trait]] = field(default_factory=dict)
    # The names of the traits that identify a basket or case, and that say when it began.
    id: str | None = None
    time: str | None = None
    # The row of the data set that each belongs to, such as an order's customer. Labels and the
    # selection are about those rows. None where the data set has no such rows.
    rows: Indices | None = None
    # Or else, where one spans several rows as a customer does baskets: each row's, or -1.
    holders: Indices | None = None
    _built: dict[str, Trait] = field(default_factory=dict)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.builders)

    def __getitem__(self, name: str) -> Trait:
        if name not in self._built:
            self._built[name] = self.builders[self._spelled(name)]()
        return self._built[name]

    @property
    def has_rows(self) -> bool:
        return self.rows is not None or self.holders is not None

    def rows_of(self, chosen: Indices) -> Indices:
        """The data set's rows that these baskets or cases belong to or span, ascending."""
        if self.holders is not None:
            return np.flatnonzero(np.isin(self.holders, chosen))
        assert self.rows is not None
        return sorted_set(self.rows[chosen])

    def from_rows(self, trait: Trait, count: int) -> Trait:
        """A trait of the data set's rows, for `count` of these. Of several levels, the first."""
        if self.holders is None:
            assert self.rows is not None
            return trait.subset(self.rows)
        codes, known = np.full(count, len(trait.levels), np.int32), trait.codes >= 0
        known &= self.holders >= 0
        np.minimum.at(codes, self.holders[known], trait.codes[known])
        codes[codes == len(trait.levels)] = -1
        return Trait(trait.name, codes, trait.levels, is_added=trait.is_added)

    def to_rows(self, name: str, count: int) -> Indices:
        """The reverse: a trait's code for each of the data set's `count` rows, or -1."""
        if self.holders is not None:
            return np.append(self[name].codes, -1)[self.holders]
        codes = np.full(count, -1)
        codes[self.rows] = self[name].codes
        return codes

    def subset(self, chosen: Indices) -> "Traits":
        def part(name: str) -> Trait:
            return self[name].subset(chosen)

        builders = {name: partial(part, name) for name in self.names}
        rows, holders = None if self.rows is None else self.rows[chosen], self.holders
        if holders is not None:
            places = np.full(max(holders.max(), chosen.max(initial=0)) + 2, -1)
            places[chosen] = np.arange(len(chosen))
            holders = places[holders]
        return Traits(builders, self.id, self.time, rows, holders)

    def adding(self, trait: Trait) -> "Traits":
        """A column of the same name stays, marked as the file's."""
        own = {
            f"{name} (in the file)" if name == trait.name else name: partial(self.__getitem__, name)
            for name in self.names
        }
        return replace(self, builders={**own, trait.name: lambda: trait}, _built={})

    def _spelled(self, name: str) -> str:
        if name in self.builders:
            return name
        alike = [known for known in self.names if known.casefold() == name.strip().casefold()]
        if len(alike) == 1:
            return alike[0]
        way_out = f"Use {', '.join(self.names)}." if self.names else "The data has only items."
        raise NO_SUCH_TRAIT.error(name=name, way_out=way_out)


def labelled(name: str, labels: Indices | Codes, levels: tuple[str, ...] = ()) -> Trait:
    """Cluster numbers as a trait. Noise is in no group."""
    levels = levels or tuple(map(str, range(int(labels.max(initial=-1)) + 1)))
    return Trait(name, labels.astype(np.int32), levels, is_added=True)

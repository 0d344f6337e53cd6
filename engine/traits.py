"""What else is known of each basket or case: its id, an outcome, a date, its cluster."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from clusterdeck.engine.arrays import Codes, Indices, Vector
from clusterdeck.engine.cache import content_key
from clusterdeck.engine.problems import Problem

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
    _built: dict[str, Trait] = field(default_factory=dict)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.builders)

    def __getitem__(self, name: str) -> Trait:
        if name not in self._built:
            self._built[name] = self.builders[self._spelled(name)]()
        return self._built[name]

    def subset(self, chosen: Indices) -> "Traits":
        def part(name: str) -> Trait:
            return self[name].subset(chosen)

        builders = {name: partial(part, name) for name in self.names}
        return Traits(
            builders, self.id, self.time, None if self.rows is None else self.rows[chosen]
        )

    def adding(self, trait: Trait) -> "Traits":
        """A column of the same name stays, marked as the file's."""
        own = {
            f"{name} (in the file)" if name == trait.name else name: partial(self.__getitem__, name)
            for name in self.names
        }
        return Traits({**own, trait.name: lambda: trait}, self.id, self.time, self.rows)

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
    return Trait(name, labels.astype(np.int32), levels)

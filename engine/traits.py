"""What else is known of each basket or case: its id, an outcome, a date, its cluster."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

from clusterdeck.engine.arrays import Codes, Indices, Vector
from clusterdeck.engine.problems import Problem

NO_SUCH_TRAIT = Problem("There is no column called {name!r} here. {way_out}")


@dataclass(frozen=True, slots=True, eq=False)
class Trait:
    """One value for each basket or case: a position in `levels`, or -1 where it is unknown."""

    name: str
    codes: Codes
    levels: tuple[str, ...]
    # For a column of numbers, or of dates in seconds. NaN where it is unknown.
    numbers: Vector | None = None
    dated: bool = False

    def subset(self, rows: Indices) -> "Trait":
        numbers = None if self.numbers is None else self.numbers[rows]
        return Trait(self.name, self.codes[rows], self.levels, numbers, self.dated)


@dataclass(frozen=True, slots=True, eq=False)
class Traits:
    """By the name of their column. Each is built when it is first asked for."""

    builders: Mapping[str, Callable[[], Trait]] = field(default_factory=dict)
    # The names of the traits that identify a basket or case, and that say when it began.
    id: str | None = None
    time: str | None = None
    _built: dict[str, Trait] = field(default_factory=dict)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.builders)

    def __getitem__(self, name: str) -> Trait:
        if name not in self.builders:
            way_out = f"Use {', '.join(self.names)}." if self.names else "The data has only items."
            raise NO_SUCH_TRAIT.error(name=name, way_out=way_out)
        if name not in self._built:
            self._built[name] = self.builders[name]()
        return self._built[name]

    def subset(self, rows: Indices) -> "Traits":
        def of_rows(name: str) -> Trait:
            return self[name].subset(rows)

        return Traits({name: partial(of_rows, name) for name in self.names}, self.id, self.time)

    def adding(self, trait: Trait) -> "Traits":
        own = {name: partial(self.__getitem__, name) for name in self.names}
        return Traits({**own, trait.name: lambda: trait}, self.id, self.time)

"""What methods take. Each has a `key` that changes whenever its content does."""

from dataclasses import dataclass

from clusterdeck.engine.arrays import Codes, Indices, Matrix, Vector


@dataclass(frozen=True, slots=True, eq=False)
class Features:
    """A finite, C-ordered matrix with one row per input row, in input order."""

    key: str
    values: Matrix
    names: tuple[str, ...]
    # `values * factor + offset` undoes the scaling, column by column.
    factor: Vector
    offset: Vector
    notices: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.values)


@dataclass(frozen=True, slots=True, eq=False)
class Baskets:
    """Basket `b` holds `items[starts[b]:starts[b + 1]]`, ascending and without repeats."""

    key: str
    starts: Indices
    items: Codes
    # `names[code]` is the item's text. Codes follow the names' order, not the file's.
    names: tuple[str, ...]
    notices: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.starts) - 1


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

    def __len__(self) -> int:
        return len(self.case_starts) - 1

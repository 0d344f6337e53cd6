"""Work on each column of a table, on all cores if the columns are long."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from clusterdeck.engine.running.parallel import spread

Column = TypeVar("Column")
T = TypeVar("T")

# Work on shorter columns is mostly Python's, in which threads only hinder each other.
_ROWS_FOR_THREADS = 16_000


def each_column(work: Callable[[Column], T], columns: Sequence[Column], rows: int) -> list[T]:
    return spread(work, columns) if rows > _ROWS_FOR_THREADS else list(map(work, columns))

"""Work on each column of a table, on all cores if the columns are long."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from clusterdeck.engine.running.parallel import blocks, spread

Column = TypeVar("Column")
T = TypeVar("T")

# Work on shorter columns is mostly Python's, in which threads only hinder each other.
_ROWS_FOR_THREADS = 16_000
# So many numbers stay in the processor's cache.
_RUN_CELLS = 2**16


def each_run(
    work: Callable[[Sequence[Column]], list[T]], columns: Sequence[Column], rows: int
) -> list[T]:
    """As `each_column`, for work that takes several short columns at once."""
    size = 1 if rows > _ROWS_FOR_THREADS else _RUN_CELLS // max(rows, 1)
    runs = [columns[start:stop] for start, stop in blocks(len(columns), size)]
    return [done for run in each_column(work, runs, rows) for done in run]


def each_column(work: Callable[[Column], T], columns: Sequence[Column], rows: int) -> list[T]:
    return spread(work, columns) if rows > _ROWS_FOR_THREADS else list(map(work, columns))

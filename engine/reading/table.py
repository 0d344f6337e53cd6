"""What reading gives: the user's rows, before any choice of columns or scaling."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from clusterdeck.engine.contract.inputs import Baskets, Sequences
from clusterdeck.engine.problems import InputError, Problem
from clusterdeck.engine.reading.fields import Field
from clusterdeck.engine.running.lazy import cached_property

NO_ROWS = Problem("The data has no rows. Check that the export finished, and load it again.")


@dataclass(frozen=True, slots=True)
class Guess:
    """The value that a setting of the recipe has here, whether it was inferred or given."""

    setting: str
    value: str | None
    # What this data allows, where the setting's declaration cannot know: sheets, columns.
    options: tuple[str, ...] = ()
    # Why the data cannot settle it, so that the user should.
    doubt: str = ""


class PartError(InputError):
    """One part of a file cannot be read. `guesses` names the others, which may be."""

    def __init__(
        self, message: str, problem: Problem | None = None, guesses: tuple[Guess, ...] = ()
    ) -> None:
        super().__init__(message, problem)
        self.guesses = guesses


@dataclass(frozen=True, eq=False)
class LazyFrame:
    """The cells as the user gets them back. pandas is slow to build this, and a run needs none."""

    rows: int
    # A frame, or by name each column's values or a function that gives them.
    cells: pd.DataFrame | Mapping[str, Any]

    @classmethod
    def of(cls, frame: pd.DataFrame) -> "LazyFrame":
        return cls(len(frame), frame)

    @cached_property
    def frame(self) -> pd.DataFrame:
        if isinstance(self.cells, pd.DataFrame):
            return self.cells
        columns = {name: its() if callable(its) else its for name, its in self.cells.items()}
        return pd.DataFrame(columns, copy=False)


@dataclass(frozen=True, slots=True, eq=False)
class Table:
    """Has a field for each column of `frame`; or `lists`, which `frame` shows one to a row."""

    key: str
    name: str
    shown: LazyFrame
    fields: tuple[Field, ...] = ()
    lists: Baskets | Sequences | None = None
    notices: tuple[str, ...] = ()
    # The columns came without names, as an array's do: all of them are features.
    bare: bool = False
    guesses: tuple[Guess, ...] = ()
    # Height and width of the image whose pixels the rows are, line by line.
    image: tuple[int, int] | None = None
    # Columns that the file itself marks as "label", "id" or "ignored".
    marked: tuple[tuple[str, str], ...] = ()
    # The first columns, where they repeat the index of a DataFrame.
    from_index: tuple[str, ...] = ()

    @property
    def rows(self) -> int:
        return self.shown.rows

    @property
    def frame(self) -> pd.DataFrame:
        return self.shown.frame

    def guess(self, setting: str) -> Guess | None:
        return next((each for each in self.guesses if each.setting == setting), None)


def unique_names(labels: Iterable[object]) -> list[str]:
    """A blank name becomes "column 3", and a repeated one "price (2)"."""
    wanted = [str(label) for label in labels]
    written, names = set(wanted), dict[str, None]()
    if len(written) == len(wanted) and all(map(str.strip, wanted)):
        return wanted
    copies: dict[str, int] = {}
    for position, label in enumerate(wanted, start=1):
        name = stem = label if label.strip() else f"column {position}"
        while name in names or (name != label and name in written):
            copies[stem] = copies.get(stem, 1) + 1
            name = f"{stem} ({copies[stem]})"
        names[name] = None
    return list(names)

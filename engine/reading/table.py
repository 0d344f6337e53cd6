"""What reading gives: the user's rows, before any choice of columns or scaling."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from clusterdeck.engine.contract.inputs import Baskets, Sequences
from clusterdeck.engine.problems import InputError, Problem
from clusterdeck.engine.reading.fields import Field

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


@dataclass(frozen=True, slots=True, eq=False)
class Table:
    """Has a field for each column of `frame`; or `lists`, which `frame` shows one to a row."""

    key: str
    name: str
    frame: pd.DataFrame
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

    def guess(self, setting: str) -> Guess | None:
        return next((each for each in self.guesses if each.setting == setting), None)


def unique_names(labels: Iterable[object]) -> list[str]:
    """A blank name becomes "column 3", and a repeated one "price (2)"."""
    wanted = [str(label) for label in labels]
    written, names = set(wanted), dict[str, None]()
    copies: dict[str, int] = {}
    for position, label in enumerate(wanted, start=1):
        name = stem = label if label.strip() else f"column {position}"
        while name in names or (name != label and name in written):
            copies[stem] = copies.get(stem, 1) + 1
            name = f"{stem} ({copies[stem]})"
        names[name] = None
    return list(names)

"""The choice of one part of a file: a sheet, a member of an archive, a list in a document."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from clusterdeck.engine.problems import InputError, Problem
from clusterdeck.engine.reading.table import Guess, PartError, Table
from clusterdeck.engine.reading.wording import listed

NO_SUCH_PART = Problem("The file has no {noun} called {sheet!r}. Set sheet to one of: {known}.")


def named_part(sheet: str, names: Sequence[str], noun: str) -> str:
    alike = (name for name in names if name.strip().casefold() == sheet.strip().casefold())
    if (found := sheet if sheet in names else next(alike, None)) is None:
        message = str(NO_SUCH_PART.error(noun=noun, sheet=sheet, known=listed(names)))
        raise PartError(message, NO_SUCH_PART, (Guess("sheet", None, tuple(names)),))
    return found


def read_part(
    read: Callable[[], Table], part: str, names: Sequence[str], noun: str, sheet: str | None
) -> Table:
    """What `read` gives, saying which part it is. A part of a part is named "book.xlsx/Sales"."""
    guess, others = Guess("sheet", part, tuple(names)), listed(n for n in names if n != part)
    choice = f"the {noun} {part!r}. Set sheet to read another: {others}."
    try:
        table = read()
    except InputError as error:
        if not others:
            raise
        raise PartError(f"{error} This is {choice}", error.problem, (guess,)) from error
    notices = [f"Read {choice}"] * bool(others and sheet is None)
    if inner := table.guess("sheet"):
        within = (f"{part}/{name}" for name in inner.options)
        options = (*within, *(name for name in names if name != part))
        guess = Guess("sheet", f"{part}/{inner.value}", options) if len(names) > 1 else inner
    rest = tuple(each for each in table.guesses if each is not inner)
    return replace(table, notices=(*notices, *table.notices), guesses=(guess, *rest))

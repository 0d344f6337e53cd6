"""Finding the square in a table: which columns are the matrix, and what its rows are called."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Matrix
from clusterdeck.engine.kinds.form import fields_of
from clusterdeck.engine.reading.fields import Field
from clusterdeck.engine.reading.table import Table
from clusterdeck.engine.recipe import Recipe

_FEWEST_NAMED, _FEWEST_UNNAMED = 3, 4


@dataclass(frozen=True, slots=True, eq=False)
class Square:
    """NaN where the table gives nothing. In the order of the table's rows, if it has them all."""

    values: Matrix
    names: list[str]
    columns: list[str]
    name_column: str | None
    # The rows and the columns go by the same names.
    matched: bool


def square_in(table: Table, recipe: Recipe) -> Square | None:
    fields = list(fields_of(table, (*recipe.ignore, *recipe.labels)).values())
    count = len(table.frame)
    numeric = [field for field in fields if field.type == "numeric" or field.missing == count]
    if abs(len(numeric) - count) > 2 or not numeric:
        return None
    naming = next((f for f in fields if f.type != "numeric" and f.missing < count), None)
    if naming is None and (len(numeric) > count or fields[0].name in dict(table.marked)):
        naming = numeric.pop(0)
    columns = [field.name for field in numeric]
    names = _row_names(naming) if naming else columns
    every = list(dict.fromkeys([*columns, *names]))
    # R prints a triangle without its first row and its last column.
    matched = bool(naming) and len(set(names)) == count > 1
    matched = matched and len(every) <= min(count, len(columns)) + 1
    if not (matched or len(numeric) == count):
        return None
    if not matched or len(every) == count:
        every = names
    place = {name: at for at, name in enumerate(every)}
    rows = np.array([place[name] for name in names]) if matched else np.arange(count)
    values = np.full((len(every), len(every)), np.nan)
    for at, field in enumerate(numeric):
        if field.numbers is not None:
            # Filled as its mirror image, in which a column lies in one piece.
            values[place[field.name] if matched else at, rows] = field.numbers
    if naming is None and _lacks_diagonal(values.T):
        values = np.pad(values, ((0, 1), (1, 0)), constant_values=np.nan)
        every = [str(number) for number in range(1, count + 2)]
    return Square(values.T, every, columns, naming.name if naming else None, matched)


def is_matrix(table: Table, square: Square) -> bool:
    """Square is not enough: an ordinary table can be. Its mirror image must match it, too."""
    values, size = square.values, len(square.values)
    if size < (_FEWEST_NAMED if square.matched else _FEWEST_UNNAMED):
        return False
    if square.matched:
        return True
    if len(square.columns) + bool(square.name_column) < len(table.fields):
        return False
    # Without names to go by, only the diagonal of a distance or of a correlation is proof.
    diagonal, above = np.diagonal(values), np.triu(values, 1)
    if not ((diagonal == 0).all() or ((diagonal == 1).all() and (np.abs(values) % 1 > 0).any())):
        return False
    with np.errstate(invalid="ignore"):
        mirrored = not (np.abs(values - values.T) > 1e-6 * np.abs(values)).any()
    halved = not np.nan_to_num(above).any() or not np.nan_to_num(np.tril(values, -1)).any()
    given = np.count_nonzero(np.nan_to_num(values)) / (size * (size - 1))
    return bool((mirrored and given > 0.8) or (halved and given > 0.45))


def _lacks_diagonal(values: Matrix) -> bool:
    """A lower triangle whose edge is neither one value throughout nor that of a covariance."""
    edge = np.diagonal(values)
    if not np.isnan(values[0, 1:]).all() or len(set(edge)) < 2 or not (edge > 0).all():
        return False
    root = np.sqrt(edge)
    return bool((np.abs(values) > 1.001 * root[:, None] * root).any())


def _row_names(field: Field) -> list[str]:
    levels = field.as_written()
    names = [*levels.names.to_pylist(), ""]
    return [names[code].strip() for code in levels.codes]

"""Finding the square in a table: which columns are the matrix, and what its rows are called."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Matrix
from clusterdeck.engine.features.names import squeezed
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

    def is_symmetric(self) -> bool:
        """As far as both triangles are given."""
        with np.errstate(invalid="ignore", over="ignore"):
            return not (np.abs(self.values - self.values.T) > 1e-6 * np.abs(self.values)).any()


def square_in(table: Table, recipe: Recipe) -> Square | None:
    fields = list(fields_of(table, (*recipe.ignore, *recipe.labels)).values())
    count = table.rows
    numeric = [field for field in fields if field.type == "numeric" or field.missing == count]
    if recipe.kind == "distances" and table.bare and len(fields) == len(numeric) == 1:
        return _condensed(numeric[0], count)
    if abs(len(numeric) - count) > 2 or not numeric:
        return None
    naming = next((f for f in fields if f.type != "numeric" and f.missing < count), None)
    if naming is None and (len(numeric) > count or fields[0].name in dict(table.marked)):
        naming = numeric.pop(0)
    columns = [field.name for field in numeric]
    names = _row_names(naming) if naming else columns
    if naming is None:
        values = _stacked(numeric, count) if len(numeric) == count else None
        if values is not None and _lacks_diagonal(values):
            values = np.pad(values, ((1, 0), (0, 1)), constant_values=np.nan)
            names = [str(number) for number in range(1, count + 2)]
        return None if values is None else Square(values, names, columns, None, matched=False)
    if len(numeric) != count:
        return None
    values = _stacked(numeric, count)
    across, down = ([squeezed(name) or name for name in each] for each in (columns, names))
    # R prints a triangle without its first row and its last column, or the other way round.
    if count > 1 and across[1:] == down[:-1] and across[0] != down[-1]:
        values = np.pad(values, ((1, 0), (0, 1)), constant_values=np.nan)
        return Square(values, [columns[0], *names], columns, naming.name, matched=True)
    if count > 1 and across[:-1] == down[1:] and across[-1] != down[0]:
        values = np.pad(values, ((0, 1), (1, 0)), constant_values=np.nan)
        return Square(values, [*names, columns[-1]], columns, naming.name, matched=True)
    for one, other in ((columns, names), (across, down)):
        if one != other and len(set(one)) == count and set(one) == set(other):
            values = values[:, pd.Index(one).get_indexer(pd.Index(other))]
            return Square(values, names, columns, naming.name, matched=True)
    agreeing = sum(one == other for one, other in zip(across, down, strict=True))
    return Square(values, names, columns, naming.name, matched=agreeing > count / 2)


def _condensed(field: Field, count: int) -> Square | None:
    """The upper triangle in one column, row by row, as scipy's `pdist` gives it."""
    size = math.isqrt(2 * count) + 1
    if size * (size - 1) != 2 * count or field.numbers is None:
        return None
    values = np.full((size, size), np.nan)
    values[np.triu_indices(size, 1)] = field.numbers
    return Square(values, list(map(str, range(size))), [field.name], None, matched=False)


def _stacked(fields: list[Field], count: int) -> Matrix:
    blank = np.full(count, np.nan)
    return np.array([blank if field.numbers is None else field.numbers for field in fields]).T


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
    halved = not np.nan_to_num(above).any() or not np.nan_to_num(np.tril(values, -1)).any()
    given = np.count_nonzero(np.nan_to_num(values)) / (size * (size - 1))
    return bool((given > 0.8 and square.is_symmetric()) or (halved and given > 0.45))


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

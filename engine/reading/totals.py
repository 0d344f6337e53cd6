"""Rows of a report that only sum up other rows: subtotals, a total on top, an average below."""

import re
from itertools import pairwise

import numpy as np
import pyarrow as pa

from clusterdeck.engine.arrays import Mask, Vector
from clusterdeck.engine.reading.fields import text_field
from clusterdeck.engine.reading.levels import TEXT, Levels, matches
from clusterdeck.engine.reading.numbers import Mark

_SUM = r"(?i)\btota(?:l|ls|le|al)\b|\bsum(?:me)?\b|gesamt|ergebnis|^\s*(?:all|overall)\s*$"
_SUBTOTAL = r"(?i)sub-?total|sous-total|zwischensumme"
_MEAN = r"(?i)^\s*(?:average|avg|mean|mittelwert|durchschnitt|moyenne|promedio)\W*$"
_NAMING_COLUMNS = 3
# A longer table is no report, and is spared the search.
_LONGEST_REPORT = 100_000
# A report rounds what it shows, and so its sums are a little off.
_ROUNDING = 2e-3


def summing_rows(cells: pa.Table, mark: Mark) -> tuple[Mask, str]:
    """Those that are named so and whose numbers bear it out, and the name of the first."""
    found = np.zeros(cells.num_rows, dtype=bool)
    names = _summing_names(cells) if cells.num_rows <= _LONGEST_REPORT else {}
    if not names:
        return found, ""
    columns = [each for column in cells.columns if (each := numbers_of(column, mark)) is not None]
    if not columns:
        return found, ""
    values, named = np.column_stack(columns), sorted(names)
    plain = np.delete(values, named, axis=0)
    runs = [values[start + 1 : end] for start, end in pairwise([-1, *named, len(values)])]
    with np.errstate(all="ignore"):
        whole = np.nansum(plain, axis=0)
        mean = whole / np.count_nonzero(~np.isnan(plain), axis=0)
        for at, beside in zip(named, pairwise(runs), strict=True):
            if re.search(_MEAN, names[at]):
                found[at] = _agrees(values[at], mean)
                continue
            sums = [whole, *(np.nansum(run, axis=0) for run in beside if len(run) > 1)]
            # The total of one row repeats it. A lone such row may be a film called Total Recall.
            repeats = (
                len(named) > 1 and len(beside[0]) == 1 and _agrees(values[at], beside[0][0], 1)
            )
            found[at] = repeats or any(_agrees(values[at], each) for each in sums)
    found &= len(plain) > 1
    return found, names.get(int(found.argmax()), "")


def numbers_of(column: pa.ChunkedArray, mark: Mark) -> Vector | None:
    if column.type != TEXT:
        return np.asarray(column)
    return text_field("", column.combine_chunks(), mark).numbers


def _summing_names(cells: pa.Table) -> dict[int, str]:
    """A Total that recurs, as beside Male and Female, is a level that the user may be after."""
    found: dict[int, str] = {}
    for column in (each for each in cells.columns[:_NAMING_COLUMNS] if each.type == TEXT):
        levels = Levels.of(column)
        if (once := levels.counts() == 1).any():
            once &= matches(levels.names, f"{_SUM}|{_MEAN}")
        telling = np.append(once | matches(levels.names, _SUBTOTAL), False)
        found |= {int(at): column[at].as_py() for at in np.flatnonzero(telling[levels.codes])}
    return found


def _agrees(row: Vector, expected: Vector, share: float = 0.6) -> bool:
    """In this share of its numbers: the others may be prices, which do not add up."""
    given = np.nan_to_num(row) != 0
    close = np.isclose(row[given], expected[given], rtol=_ROUNDING, atol=0)
    return bool(given.any() and close.mean() >= share)

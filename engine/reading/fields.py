"""One column, and the type that its cells show."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from clusterdeck.engine.arrays import Vector
from clusterdeck.engine.reading.dates import is_date
from clusterdeck.engine.reading.levels import (
    NO_CATEGORY,
    NO_NUMBER,
    Levels,
    Text,
    matches,
    tidied,
    without,
)
from clusterdeck.engine.reading.numbers import (
    is_number,
    is_whole,
    number_names,
    plain_numbers,
    shared_unit,
    written_numbers,
)
from clusterdeck.engine.reading.wording import counted, quoted

Type = Literal["numeric", "category", "text", "date"]

# From here on, a float cannot tell neighbouring whole numbers apart.
EXACT_BELOW = 2**53
# The share of filled cells that must be numbers, or dates, for the column to be so.
_MOSTLY = 0.9
_PROBE = 60
_FEW_LEVELS = 20


@dataclass(frozen=True, slots=True, eq=False)
class Field:
    name: str
    type: Type
    missing: int
    # Numbers, or dates that came as such (in microseconds). NaN is missing.
    numbers: Vector | None = None
    # The cells as written, unless `numbers` says all that they say.
    text: Text | None = None
    # Of category and text columns.
    levels: Levels | None = None
    # Cells of a number column that hold something else; they count as missing too.
    strays: int = 0
    remark: str = ""

    def as_written(self) -> Levels:
        """The distinct values, with nothing taken for a marker or merged."""
        if self.text is not None:
            return Levels.of(self.text)
        assert self.numbers is not None
        codes, distinct = pd.factorize(self.numbers, sort=True)
        return Levels(codes.astype(np.int32), number_names(distinct))


def number_field(name: str, numbers: Vector, text: Text | None = None) -> Field:
    return Field(name, "numeric", int(np.isnan(numbers).sum()), numbers, text)


def category_field(name: str, text: Text, *, maybe_text: bool = False) -> Field:
    levels, remark = tidied(Levels.of(text), NO_CATEGORY)
    missing = int((levels.codes < 0).sum())
    distinct, filled = len(levels.names), len(text) - missing
    free = maybe_text and (distinct > max(_FEW_LEVELS, filled / 2) or distinct == filled > 3)
    return Field(name, "text" if free else "category", missing, None, text, levels, remark=remark)


def text_field(name: str, text: Text, decimal_mark: str = ".") -> Field:
    """The field that these cells spell. An empty cell is null."""
    numbers = plain_numbers(text) if decimal_mark == "." else None
    if numbers is not None:
        return _numbers_or_codes(name, text, text, numbers)
    cells = without(text, NO_NUMBER)
    filled = cells.drop_null()
    probe = filled[:: max(1, len(filled) // _PROBE)].to_pylist()
    if probe and sum(map(is_date, probe)) >= _MOSTLY * len(probe):
        return Field(name, "date", cells.null_count, text=text)
    if unit := shared_unit(probe):
        cells = pc.replace_substring_regex(cells, rf" \Q{unit}\E$", "")
        probe = [cell.removesuffix(f" {unit}") for cell in probe]
    if probe and sum(map(is_number, probe)) > len(probe) / 2:
        numbers = plain_numbers(cells) if decimal_mark == "." else None
        if numbers is not None:
            return _numbers_or_codes(name, text, cells, numbers)
        written = written_numbers(cells, decimal_mark)
        strays = cells.filter(np.isnan(written.values)).drop_null()
        # Among a few values, one that recurs is a level, as in 1, 2, 3+. A lone slip never is.
        few = len(strays) > 1 and len(filled.unique()) <= _FEW_LEVELS
        if not few and len(strays) <= max((1 - _MOSTLY) * len(filled), len(filled) >= 5):
            return _numbers_or_codes(name, text, cells, written.values, strays, written.remark)
    return category_field(name, text, maybe_text=True)


def _numbers_or_codes(
    name: str, text: Text, cells: Text, numbers: Vector, strays: Text = (), remark: str = ""
) -> Field:
    missing = int(np.isnan(numbers).sum())
    keep_text = bool(len(strays))
    if is_whole(numbers):
        if matches(cells.filter(pc.starts_with(cells, "0")), r"^0\d+$").any():
            return category_field(name, text, maybe_text=True)
        # It may be an id, and then a marker such as NA, and the last digit, both matter.
        keep_text |= missing > text.null_count or bool((np.abs(numbers) >= EXACT_BELOW).any())
    if len(strays):
        example = quoted(strays[0].as_py())
        remark = f"{counted(len(strays), 'cell')} without a number, such as {example}, as missing"
        remark = f"read {remark}"
    kept = text if keep_text else None
    return Field(name, "numeric", missing, numbers, kept, strays=len(strays), remark=remark)

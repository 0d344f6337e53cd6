"""One column, and the type that its cells show."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from clusterdeck.engine.arrays import Array, Indices, Matrix, Vector
from clusterdeck.engine.reading.dates import is_date
from clusterdeck.engine.reading.levels import (
    NO_CATEGORY,
    NO_NUMBER,
    Levels,
    Text,
    as_column,
    matches,
    tidied,
    without,
)
from clusterdeck.engine.reading.numbers import (
    POINT,
    Mark,
    is_number,
    is_whole,
    number_names,
    plain_numbers,
    shared_unit,
    written_numbers,
)
from clusterdeck.engine.reading.wording import counted, quoted
from clusterdeck.engine.running.lazy import cached_property

Type = Literal["numeric", "category", "text", "date"]

# From here on, a float cannot tell neighbouring whole numbers apart.
EXACT_BELOW = 2**53
# The share of filled cells that must be numbers, or dates, for the column to be so.
_MOSTLY = 0.9
_PROBE = 60
_FEW_LEVELS = 20
# A unit, a phone number, or an article code such as 2E5.
_MORE_THAN_A_NUMBER = r"[%\p{Sc}]|^\s*\+|^[A-Z]\w+\.? |^\d+E\d+$|\d [°\pL]|\d[°\pL/]+\s*$"


@dataclass(frozen=True, eq=False)
class Field:
    """`number_fields` goes round `__init__`, so defaults must be plain values."""

    name: str
    type: Type
    missing: int
    # Numbers, or dates that came as such (in microseconds). NaN is missing.
    numbers: Vector | None = None
    # The cells as written, unless `numbers` says all that they say. As codes, where known.
    written: Text | Levels | None = None
    # Of category and text columns.
    levels: Levels | None = None
    # Cells of a number column that hold something else; they count as missing too.
    strays: int = 0
    remark: str = ""
    # The type was given by the user or the file, and not inferred.
    declared: bool = False
    # Each cell is a list, written as JSON.
    lists: bool = False
    # The levels from lowest to highest, where the data says so.
    order: tuple[str, ...] = ()
    # For a query on the user's own table: the name and the cells as the file has them, if
    # reading may change them, and the column before a filter with the rows that it kept.
    heading: str = ""
    spelled: Text | None = None
    whole: "tuple[Field, Indices] | None" = None

    @property
    def text(self) -> Text | None:
        """`written`, spelled out for each row."""
        return self.written.spelled() if isinstance(self.written, Levels) else self.written

    @property
    def rows(self) -> int:
        cells: Any = self.written if self.numbers is None else self.numbers
        return len(cells.codes if isinstance(cells, Levels) else cells)

    def text_at(self, rows: Indices) -> Text:
        assert self.written is not None
        cells = self.written
        return cells.spelled(rows) if isinstance(cells, Levels) else cells.take(rows)

    @cached_property
    def extent(self) -> tuple[float, float]:
        """The lowest and the highest of `numbers`, or NaN if all are missing."""
        assert self.numbers is not None
        return float(np.fmin.reduce(self.numbers)), float(np.fmax.reduce(self.numbers))

    @cached_property
    def is_integral(self) -> bool:
        if self.numbers is None or any(end % 1 > 0 for end in self.extent):
            return False
        return is_whole(self.numbers)

    @property
    def infinite(self) -> int:
        """How many cells are infinite."""
        if self.numbers is None or math.isfinite(sum(self.extent)):
            return 0
        return int(np.count_nonzero(np.isinf(self.numbers)))

    def states(self) -> Levels:
        """The levels of a category or a text, and of any other column its values as written."""
        return self.levels or self.as_written()

    def as_written(self) -> Levels:
        """The distinct values, with nothing taken for a marker or merged."""
        if self.written is not None:
            return self.written if isinstance(self.written, Levels) else Levels.of(self.written)
        assert self.numbers is not None
        codes, distinct = pd.factorize(self.numbers, sort=True)
        return Levels(codes.astype(np.int32), number_names(distinct))


@np.errstate(invalid="ignore")
def as_floats(columns: Sequence[Array]) -> Matrix:
    """A line for each column."""
    first = columns[0]
    if len(columns) == 1 and first.dtype == float and first.flags.c_contiguous:
        return first[None]
    # Arrow's allocator has memory at hand, where NumPy would first have to touch fresh pages.
    lines = np.frombuffer(pa.allocate_buffer(8 * len(columns) * len(first)))
    return np.concatenate(columns, out=lines, casting="unsafe").reshape(len(columns), -1)


def number_fields(names: Sequence[str], columns: Sequence[Array]) -> list[Field]:
    """Short columns are measured together in a fraction of the time."""
    lines, fields = as_floats(columns), []
    extents = zip(lines.min(axis=1).tolist(), lines.max(axis=1).tolist(), strict=True)
    for name, numbers, extent in zip(names, lines, extents, strict=True):
        if math.isnan(extent[0]):
            fields.append(number_field(name, numbers))
        else:
            # The class has the other defaults, and setting them takes longer than the measuring.
            fields.append(field := object.__new__(Field))
            vars(field).update(name=name, type="numeric", missing=0, numbers=numbers, extent=extent)
    return fields


def number_field(name: str, numbers: Vector, text: Text | None = None) -> Field:
    return Field(name, "numeric", int(np.count_nonzero(np.isnan(numbers))), numbers, text)


def category_field(name: str, cells: Text | Levels, *, maybe_text: bool = False) -> Field:
    written = cells if isinstance(cells, Levels) else Levels.of(cells)
    levels, remark = tidied(written, NO_CATEGORY)
    missing = int(np.count_nonzero(levels.codes < 0))
    distinct, filled = len(levels.names), len(levels.codes) - missing
    if maybe_text and (distinct > max(_FEW_LEVELS, filled / 2) or distinct == filled > 3):
        return Field(name, "text", missing, None, cells, levels, remark=remark)
    return Field(name, "category", missing, None, written, levels, remark=remark)


def text_field(name: str, text: Text, mark: Mark = POINT, coded: Levels | None = None) -> Field:
    """The field that these cells spell, with null for empty. `coded` are their levels, if known."""
    numbers = plain_numbers(text, mark)
    if numbers is not None:
        return _numbers_or_codes(name, text, text, numbers)
    probe = _probe(text)
    if not probe and without(text, NO_CATEGORY).null_count == len(text):
        return number_field(name, np.full(len(text), np.nan), text)
    dated = bool(probe) and sum(map(is_date, probe)) >= _MOSTLY * len(probe)
    unit = shared_unit(probe)
    if not (dated or unit or sum(map(is_number, probe)) > len(probe) / 2):
        return category_field(name, coded or text, maybe_text=True)
    if dated:
        return Field(name, "date", without(text, NO_NUMBER).null_count, written=text)

    def bare(cells: Text) -> Text:
        cells = without(cells, NO_NUMBER)
        return pc.replace_substring_regex(cells, rf"\Q{unit}\E$", "") if unit else cells

    numbers = plain_numbers(cells := bare(text), mark)
    if numbers is not None:
        return replace(_numbers_or_codes(name, text, cells, numbers), spelled=text)
    coded = coded or Levels.of(text)
    found = written_numbers(names := bare(coded.names), mark)
    numbers = np.append(found.values, np.nan).take(coded.codes)
    strays, filled = cells.filter(np.isnan(numbers)).drop_null(), len(cells) - cells.null_count
    # Among a few values, one that recurs is a level, as in 1, 2, 3+. A lone slip never is.
    few = len(strays) > 1 and len(names.drop_null().unique()) <= _FEW_LEVELS
    if not few and len(strays) <= max((1 - _MOSTLY) * filled, filled >= 5):
        field = _numbers_or_codes(name, text, cells, numbers, strays, found.remark)
        return replace(field, written=None if field.written is None else coded, spelled=text)
    return category_field(name, coded, maybe_text=True)


def coded_field(name: str, coded: Levels) -> Field:
    """As `text_field`. A few words show that they are no numbers without being spelled out."""
    words = _probe(coded.names) if len(coded.names) <= _PROBE else []
    measures = (is_number(it) or is_date(it) or shared_unit([it]) for it in words)
    if words and not any(measures) and plain_numbers(coded.names, POINT) is None:
        return category_field(name, coded, maybe_text=True)
    return text_field(name, coded.spelled(), coded=coded)


def _probe(text: Text) -> list[str]:
    """Filled cells from all over the column."""
    for step in (len(text) // (4 * _PROBE) + 1, 1):
        filled = without(text[::step], NO_NUMBER).drop_null()
        if len(filled) >= _PROBE:
            break
    probe: list[str] = filled[:: max(1, len(filled) // _PROBE)].to_pylist()
    return probe


def stray_remark(strays: Text, what: str) -> str:
    if not len(strays):
        return ""
    example = quoted(strays[0].as_py())
    return f"read {counted(len(strays), 'cell')} without a {what}, such as {example}, as missing"


def _numbers_or_codes(
    name: str, text: Text, cells: Text, numbers: Vector, strays: Text = (), remark: str = ""
) -> Field:
    missing = int(np.isnan(numbers).sum())
    keep_text = bool(len(strays))
    if is_whole(numbers):
        if _has_leading_zeros(cells):
            return category_field(name, text, maybe_text=True)
        # It may be an id, and then a marker such as NA, and the last digit, both matter.
        keep_text |= missing > text.null_count or bool((np.abs(numbers) >= EXACT_BELOW).any())
    remark = stray_remark(strays, "number") or remark
    kept = text if keep_text else None
    return Field(name, "numeric", missing, numbers, kept, strays=len(strays), remark=remark)


def _has_leading_zeros(cells: Text) -> bool:
    offsets = np.frombuffer(cells.buffers()[1], np.int64)[cells.offset :][: len(cells) + 1]
    if offsets[0] == offsets[-1]:
        return False
    zero = np.frombuffer(cells.buffers()[2], np.uint8).take(offsets[:-1], mode="clip") == ord("0")
    suspects = np.flatnonzero(zero)
    suspects = suspects[offsets[suspects + 1] - offsets[suspects] > 1]
    return bool(len(suspects) and matches(cells.take(suspects), r"^0\d+$").any())


def shown(field: Field, written: Text | None) -> "Array | pd.api.extensions.ExtensionArray":
    """The column for a frame: numbers as numbers, unless that would lose something."""
    numbers = field.numbers
    if numbers is None or field.strays or field.type == "date":
        return as_column(field.text if written is None else written)
    if written is not None and _says_more(written):
        return as_column(written)
    if not field.is_integral:
        return numbers
    largest = max(map(abs, field.extent))
    if largest >= EXACT_BELOW:
        return numbers if field.written is None or np.isinf(largest) else as_column(field.text)
    if not field.missing:
        return numbers.astype(np.int64)
    return pd.arrays.IntegerArray(np.nan_to_num(numbers).astype(np.int64), np.isnan(numbers))


def _says_more(written: Text) -> bool:
    signs = np.frombuffer(written.buffers()[2] or pa.py_buffer(b""), np.uint8)
    # From "," to "9" lie only the digits, the minus, the slash and the two decimal marks.
    if not len(signs) or (signs.min() >= ord(",") and signs.max() <= ord("9")):
        return False
    return bool(matches(written, _MORE_THAN_A_NUMBER).any())

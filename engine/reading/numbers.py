"""Numbers as people write them: decimal commas, thousands separators, currency and percent."""

import re
import string
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clusterdeck.engine.arrays import Vector
from clusterdeck.engine.reading.levels import TEXT, Levels, Text, matches
from clusterdeck.engine.reading.wording import quoted

_SPACES = " \u00a0\u202f"
_UNIT = f"[{_SPACES}]?(?:[$€£¥₹%][{_SPACES}]*)?"
# A spreadsheet's accounting format writes zero as a dash beside the currency sign.
_NOTHING = f"[$€£¥₹][{_SPACES}]*-|-[{_SPACES}]*[$€£¥₹]"
_CURRENCY = rf"[A-Z]{{1,2}}\$[{_SPACES}]?|(?:EUR|USD|GBP|CHF|JPY|INR|CAD|AUD|Rs\.?)[{_SPACES}]"
# Without a space only a known unit counts, since 12A is a seat and 4th a rank.
_JOINED_UNIT = "[kcm]?m|[km]?g|ml|lbs?|ms|min|[KMGT]B|[kMG]?Hz|kWh?|hp|cc|mph|km/h|°[CF]?"
_UNIT_WORD = re.compile(rf"(?: °?[^\W\d]+(?:/\w+)?|(?<=\d)(?:{_JOINED_UNIT}))$").search
_LONGEST_UNIT = 40


def _grammar(decimal: str, thousands: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:(?:,\d\d)*[{thousands}{_SPACES}'’]\d{{3}})+"
    digits = rf"(?:(?:\d+|{grouped})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?"
    if decimal == ",":
        digits = digits.replace(r"(?:,\d\d)*", "")  # Lakh grouping goes with a decimal point.
    amount = rf"(?:{_UNIT}|{_CURRENCY})(?:{digits}|(?i:inf|infinity)){_UNIT}"
    # Accounts write a negative amount in brackets, or with the sign last.
    signed = rf"(?:[+]|(?:{_UNIT}|{_CURRENCY})[-−])?{amount}"
    return rf"^(?:{signed}|{_UNIT}\({amount}\)|{amount}-|{_NOTHING})$"


_GRAMMARS = {".": _grammar(".", ","), ",": _grammar(",", ".")}
_POINT, _COMMA = (re.compile(grammar, re.ASCII).match for grammar in _GRAMMARS.values())
# A footnote's "1." says nothing about decimals.
_MARKED = re.compile(r"[.,]\d").search
# No number starts and ends with one of these, which spares most words the grammars.
_LETTERS = frozenset(string.ascii_letters) - set("iI")
_CACHED_VALUES = 2**15
_MARK_NAMES = {".": "point", ",": "comma"}


@dataclass(frozen=True, slots=True)
class Mark:
    """The decimal mark that settles a cell like 1.234."""

    sign: str
    # By the user. If not, a column whose cells point to the other mark is read with that.
    given: bool = False
    # A cell that reads both ways, if no cell of the file settles it.
    doubtful: str = ""


POINT = Mark(".")


@dataclass(frozen=True, slots=True, eq=False)
class Numbers:
    """NaN where a cell is empty or is no number."""

    values: Vector
    remark: str = ""


def is_number(cell: str) -> bool:
    return not (cell[:1] in _LETTERS and cell[-1] in _LETTERS) and bool(
        _POINT(cell) or _COMMA(cell)
    )


def shared_unit(cells: Sequence[str]) -> str | None:
    """The unit with any space before it, if each cell is a number and that, as in "39.1 mm"."""
    if not cells or not (found := _UNIT_WORD(cells[0][-_LONGEST_UNIT:])):
        return None
    unit = found[0]
    return (
        unit if all(c.endswith(unit) and is_number(c.removesuffix(unit)) for c in cells) else None
    )


def usual_decimal_mark(columns: Sequence[Sequence[str]], delimiter: str) -> Mark:
    """From the cells of a sample that leave no doubt."""
    cells = set(filter(_MARKED, set().union(*columns)))
    # Where each has one point and no comma, a number that cannot have thousands settles it.
    joined = "".join(cells)
    plain = "," not in joined and joined.count(".") == len(cells)
    if plain and any(_POINT(cell) and not _COMMA(cell) for cell in cells):
        return POINT
    if lead := sum(bool(_COMMA(cell)) - bool(_POINT(cell)) for cell in cells):
        return Mark("," if lead > 0 else ".")
    either = sorted(cell for cell in cells if _POINT(cell) and _COMMA(cell))
    # Three decimals in each number of a column are no sign of thousands; 980 beside 1.200 is.
    dotted = [
        column for column in columns if any("." in c and c in cells and _POINT(c) for c in column)
    ]
    thousands = any(cell.isdigit() for column in dotted for cell in column)
    doubtful = (c for c in either if "," in c or (thousands and delimiter in (";", "\t")))
    # Semicolons come with decimal commas.
    comma = delimiter == ";" and (thousands or not dotted)
    return Mark("," if comma else ".", doubtful=next(doubtful, ""))


def plain_numbers(text: Text, mark: Mark) -> Vector | None:
    """The fast path: every cell is null or a number as a program writes it."""
    if mark.sign == ",":
        if mark.doubtful or pc.any(pc.match_substring(text, ".")).as_py():
            return None
        text = pc.replace_substring(text, ",", ".")
    try:
        # A cast that fails still visits every cell, so try a few first.
        text[:50].cast(pa.float64())
        return np.asarray(text.cast(pa.float64()))
    except pa.ArrowInvalid:
        return None


def written_numbers(text: Text, usual: Mark | str) -> Numbers:
    """Reads each cell with the decimal mark that is given, or that fits most of the column."""
    usual = Mark(usual) if isinstance(usual, str) else usual
    levels = Levels.of(text)
    if not pc.all(pc.string_is_ascii(levels.names)).as_py():
        levels = Levels(levels.codes, pc.utf8_normalize(levels.names, "NFKC"))  # Full-width digits.
    fits = {mark: matches(levels.names, grammar) for mark, grammar in _GRAMMARS.items()}
    votes = {mark: 0 if usual.given else fit.sum() for mark, fit in fits.items()}
    other, mark = sorted(fits, key=lambda mark: (votes[mark], mark == usual.sign))
    values = np.full(len(levels.names) + 1, np.nan)
    for each, chosen in ((mark, fits[mark]), (other, fits[other] & ~fits[mark])):
        values[:-1][chosen] = _converted(levels.names.filter(chosen), each)
    remark = ""
    if not usual.given and np.array_equal(fits[mark], fits[other]):
        doubtful = np.flatnonzero(fits[mark] & matches(levels.names, "[.,]"))
        if len(doubtful):
            cell = quoted(levels.names[doubtful[0]].as_py())
            remark = (
                f"read with a decimal {_MARK_NAMES[mark]}, so {cell} is {values[doubtful[0]]:.15g};"
                f" if that is wrong, set decimal to {_MARK_NAMES[other]}"
            )
    return Numbers(values.take(levels.codes), remark)


def _converted(text: Text, mark: str) -> Vector:
    text = pc.replace_substring_regex(text, f"^(?:{_NOTHING})$", "0")
    text = pc.replace_substring_regex(text, _CURRENCY, "")
    text = pc.replace_substring_regex(text, r"^(.*)[-)]$", r"-\1")
    text = pc.replace_substring(text, "−", "-")
    text = pc.replace_substring_regex(text, rf"[^-0-9a-zA-Z{mark}]", "")
    return np.asarray(pc.replace_substring(text, ",", ".").cast(pa.float64()))


def number_names(values: Vector) -> Text:
    """Numbers as names, whole ones without a point."""
    if is_whole(values) and not (np.abs(values) >= 2**63).any():
        return pa.array(values, from_pandas=True).cast(pa.int64()).cast(TEXT)
    return pa.array(values + 0.0, from_pandas=True).cast(TEXT)


def is_whole(values: Vector) -> bool:
    """Missing values aside."""
    for at in range(0, len(values), _CACHED_VALUES):
        part = values[at : at + _CACHED_VALUES]
        if np.count_nonzero(np.floor(part) < part):
            return False
    return True

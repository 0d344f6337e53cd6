"""Dates and times of day in their usual spellings, as microseconds since 1970."""

import re
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clusterdeck.engine.arrays import Vector
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading.levels import Levels, Text, matches

MIXED_DATE_ORDER = Problem(
    "{column} has dates with the day first ({day_first}) and with the month first "
    "({month_first}). Write them all one way, such as 2024-01-31."
)

_MONTH_NAMES = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?:{'|'.join(_MONTH_NAMES)})[a-z]*\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATES = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?",
    r"\d{4}-\d\d",
    r"\d\d?[-/.]\d\d?[-/.]\d\d(?:\d\d)?",
    rf"{_DAY}[-/. ]*{_MONTH}[-/, ]*\d\d(?:\d\d)?",
    rf"{_MONTH}[-/ ]{_DAY}[-/, ]+\d{{4}}",
    rf"{_MONTH}[- ]\d{{4}}",
)
_PATTERN = (
    rf"(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?P<date>{'|'.join(_DATES)})?"
    r"(?:(?:^|[T ,:]+)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?"
    r"[ \xa0" "\u202f" r"]?(?P<half>[ap]m)? ?(?:Z|UTC|GMT)?"
    r"(?:(?P<zone_sign>[-+])(?P<zone_hour>\d\d?):?(?P<zone_minute>\d\d)?)?)?$"
)  # fmt: skip
_MATCH = re.compile(_PATTERN, re.ASCII).match
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)[-/.]\d+$").match
_YEAR_LAST_FIRST = r"^(?:[A-Za-z]+,? )?(?P<date>\d\d?[-/.]\d\d?[-/.]\d+)"
_DOTTED_TIME = r"^([01]\d|2[0-3])\.([0-5]\d)\.([0-5]\d)$"
_EPOCH = datetime(1970, 1, 1)
_MONTHS = len(_MONTH_NAMES)
# As in POSIX: 69 is 1969, and 68 is 2068.
_FIRST_SHORT_YEAR = 69
MICROSECONDS = 1e6
DAY = 86_400 * MICROSECONDS


@dataclass(frozen=True, slots=True, eq=False)
class Instants:
    """NaN where there is none. `swapped` is the month-first reading, if that is just as valid."""

    values: Vector
    swapped: Vector | None = None
    example: str = ""


@dataclass(frozen=True, slots=True)
class DateSigns:
    """What dates with the year last show of their order: an example of each sort, if any."""

    day_first: str
    month_first: str
    either_way: str
    dotted: bool

    @property
    def is_open(self) -> bool:
        return not (self.day_first or self.month_first or self.dotted)

    @property
    def order(self) -> str | None:
        if self.is_open or (self.day_first and self.month_first):
            return None
        return "mdy" if self.month_first else "dmy"

    def contradicts(self, order: str) -> bool:
        return bool(self.month_first if order == "dmy" else self.day_first)


def date_signs(text: Text) -> DateSigns | None:
    """None if no date has the year last."""
    if pc.all(pc.equal(pc.find_substring(text, "-"), 4)).as_py():
        return None
    parts = pc.extract_regex(pc.utf8_trim_whitespace(text.unique()), _YEAR_LAST_FIRST)
    return _signs(pc.struct_field(parts, "date").drop_null().unique().to_pylist())


def _signs(dates: list[str]) -> DateSigns | None:
    if not (found := [match for date in dates if (match := _YEAR_LAST(date))]):
        return None
    return DateSigns(
        next((each[0] for each in found if int(each[1]) > _MONTHS), ""),
        next((each[0] for each in found if int(each[3]) > _MONTHS), ""),
        next((each[0] for each in found if int(each[1]) != int(each[3])), ""),
        # Nobody writes the month first with dots.
        all(each[2] == "." for each in found),
    )


def is_date(cell: str) -> bool:
    return bool(cell and _MATCH(cell))


def instants(text: Text, column: str, date_order: str | None) -> Instants:
    """A time without a zone counts as UTC, and one without a date as the first day."""
    try:
        text[:50].cast(pa.timestamp("us"))
        return Instants(np.asarray(text.cast(pa.timestamp("us")).cast(pa.int64()), dtype=float))
    except pa.ArrowInvalid:
        levels = Levels.of(text)
    # 18.00.00 has no month, so it and its neighbours are times of day.
    if matches(levels.names, r"^\d\d\.00\.\d\d$").any():
        timed = pc.replace_substring_regex(levels.names, _DOTTED_TIME, r"\1:\2:\3")
        levels = Levels(levels.codes, timed)
    parts = pc.extract_regex(levels.names, _PATTERN)
    clock = np.append(_clock(parts), np.nan)
    days = Levels.of(pc.struct_field(parts, "date"))
    dates = days.names.to_pylist()

    def reading(day_first: bool) -> Vector:
        midnights = np.array([*(_midnight(date, day_first) for date in dates), np.nan])
        return np.asarray(midnights[np.append(days.codes, -1)] + clock).take(levels.codes)

    if (signs := _signs(dates)) is None:
        return Instants(reading(True))
    if signs.day_first and signs.month_first:
        raise MIXED_DATE_ORDER.error(
            column=column, day_first=signs.day_first, month_first=signs.month_first
        )
    if signs.day_first or signs.month_first:
        return Instants(reading(bool(signs.day_first)))
    if date_order or signs.dotted or not signs.either_way:
        return Instants(reading(date_order != "mdy"))
    return Instants(reading(True), reading(False), signs.either_way)


def _midnight(date: str, day_first: bool) -> float:
    if not date:
        return 0.0
    parts = re.findall(r"\d+", date)
    named = [str(at) for at, name in enumerate(_MONTH_NAMES, start=1) if name in date.lower()]
    if named:
        year, month, day = parts[-1], named[0], ["1", *parts][-2]
    elif len(parts[0]) == 4:
        year, month, day = [*parts, "1"][:3]
    else:
        year, month, day = parts[2], parts[day_first], parts[not day_first]
    century = 0 if len(year) == 4 else 2000 if int(year) < _FIRST_SHORT_YEAR else 1900
    try:
        return (datetime(century + int(year), int(month), int(day)) - _EPOCH).days * DAY
    except ValueError:
        return np.nan


def _clock(parts: Text) -> Vector:
    def part(name: str) -> Text:
        return pc.ascii_lower(pc.struct_field(parts, name).fill_null(""))

    def number(name: str) -> Vector:
        digits = pc.utf8_lpad(pc.replace_substring(part(name), ",", "."), 1, "0")
        return np.asarray(digits.cast(pa.float64()))

    def equals(name: str, value: str) -> Vector:
        return np.asarray(pc.equal(part(name), value), dtype=float)

    hour = np.where(equals("half", ""), number("hour"), number("hour") % 12)
    hour += 12 * equals("half", "pm")
    zone = (60 * number("zone_hour") + number("zone_minute")) * (1 - 2 * equals("zone_sign", "-"))
    seconds: Vector = (60 * hour + number("minute") - zone) * 60 + number("second")
    return np.round(seconds * MICROSECONDS)

"""Where a table starts, and whether its first row holds names."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise, takewhile, zip_longest

from clusterdeck.engine.reading import stacked
from clusterdeck.engine.reading.dates import is_date
from clusterdeck.engine.reading.fields import Type
from clusterdeck.engine.reading.levels import NO_NUMBER
from clusterdeck.engine.reading.numbers import is_number
from clusterdeck.engine.reading.sample import Row, filled

_JUDGED_ROWS = 30
_HEADER_ROWS = 4
_LIST_ITEMS = re.compile("[,;|]").split
_YEARS = range(1800, 2101)


@dataclass(frozen=True, slots=True)
class Header:
    # One for each column; blank where the file gives none.
    names: Row
    # Position in the sample of the first row of data.
    body: int
    # Rows above the data that are neither blank nor the names.
    titles: list[Row]
    # Position in the sample of the names, if there are any.
    position: int | None = None
    # What the header declares of the columns, by their positions.
    types: dict[int, Type] = field(default_factory=dict)
    roles: dict[int, str] = field(default_factory=dict)


def _usual_width(rows: list[Row]) -> int:
    widths = Counter(len(row) for row in rows if any(row))
    return max(widths, key=lambda width: (widths[width] * width, width))


def given_header(rows: list[Row], line: int) -> Header:
    """The first filled row, or for line 0 none. Then only a title that stands apart is skipped."""
    width = _usual_width(rows)
    if not line:
        above = range(_first_table_row(rows, width))
        apart = (at + 1 for at in above if not any(rows[at]) or rows[at][0].startswith("#"))
        body = max(apart, default=0)
        return Header([""] * width, body, list(filter(any, rows[:body])))
    top = next(at for at, row in enumerate(rows) if any(row))
    names = _full_width(rows[top], list(filter(any, rows[top + 1 :])), width)
    return Header(names, top + 1, [], top)


def _full_width(names: Row, body: list[Row], width: int) -> Row:
    if names and len(names) == width - 1 and _has_row_names(body, width):
        return ["", *names]
    return names + [""] * (width - len(names))


def find_header(rows: list[Row]) -> Header:
    width = _usual_width(rows)
    start = _first_table_row(rows, width)
    block = [at for at in range(start, len(rows)) if any(rows[at])][:_JUDGED_ROWS]
    named = block[: _count_name_rows([rows[at] for at in block])]
    if not named:
        return Header([""] * width, start, list(filter(any, rows[:start])))
    stack = [rows[at] for at in named]
    if stacked.needs_joining(stack):
        names, used = stacked.joined_names(stack), named
    else:
        names, used = stacked.chosen_names(stack), [named[stacked.fullest_row(stack)]]
    names, body = _full_width(names, [rows[at] for at in block[1:]], width), named[-1] + 1
    # A row of dashes rules the header off, or says that the columns have no units.
    while body < len(rows) - 1 and set("".join(rows[body])) == {"-"}:
        body += 1
    # Below stacked names, pandas gives the name of the index a row of its own.
    if len(named) > 1 and body < len(rows) - 1 and _names_index(names, *rows[body : body + 2]):
        names, body = [rows[body][0], *names[1:]], body + 1
    titles = [row for at, row in enumerate(rows[:body]) if any(row) and at not in used]
    return Header(names, body, titles, used[-1])


def _names_index(names: Row, row: Row, below: Row) -> bool:
    lone = filled(row) == 1 and bool(row[0]) and any(below)
    return lone and not _is_value(row[0]) and (_is_value(below[0]) or not names[0])


def _has_row_names(body: list[Row], width: int) -> bool:
    """R writes no name for its first column."""
    full = all(len(row) == width for row in body) and any(row[-1] for row in body)
    return full and len({row[0] for row in body}) == len(body)


def _first_table_row(rows: list[Row], width: int) -> int:
    fullest = max(filled(row) for row in rows if len(row) == width)

    def is_title(at: int) -> bool:
        row = rows[at]
        if not any(row) or (row[0].endswith(":") and filled(row) <= 2):
            return True
        if row[0].startswith("# ") and at + 1 < len(rows):
            # Of comment lines, only the last can be the header.
            below = rows[at + 1]
            if len(row) != width or (any(below) and below[0].startswith("# ")):
                return True
        if _is_value(row[0]) or filled(row) >= fullest:
            return False
        # A narrow block that a blank row ends is a title, unless only the index lacks a name.
        block = list(takewhile(any, rows[at : at + _JUDGED_ROWS]))
        ended = len(block) < len(rows[at : at + _JUDGED_ROWS])
        indexed = len(block) > 1 and len(block[-1]) == width > 2 and all(block[-1][1:])
        if ended and max(map(filled, block)) < fullest and not indexed:
            return True
        lone = filled(row) == 1 and (bool(row[0]) or fullest > 2)
        return lone or len(row) < width - 1 or row[0].startswith("#")

    return next((at for at in range(len(rows)) if not is_title(at)), 0)


def _is_value(cell: str) -> bool:
    return is_number(cell) or is_date(cell)


def _count_name_rows(rows: list[Row]) -> int:
    """How many rows at the top have words where the rest of the column has values."""
    top, *rest = rows
    columns = list(zip_longest(*rows, fillvalue=""))
    below = min(_HEADER_ROWS, max(1, len(rows) // 2))
    valued = [column for column in columns if _mostly_values(column[below:])]
    if not rest:
        return int(not all(map(_is_value, filter(None, top))))
    if len(columns) == 1 and _is_one_of_the_lists(columns[0]):
        return 0
    if not valued and _are_ticked_by_name(columns):
        return 1
    if not valued:
        recurring = sum(bool(column[0]) and column[0] in column[1:] for column in columns)
        in_body = any(column[0] and column[0] in column[2:] for column in columns)
        if filled(top) < len(top) / 2 < filled(rest[0]) and not in_body:
            return 2
        return int(recurring < filled(top) / 2)

    def words_and_values(at: int) -> tuple[int, int]:
        given = [column for column in valued if column[at].lower() not in NO_NUMBER]
        values = sum(_is_value(c[at]) and not _dates_numbers(c[at], c[below:]) for c in given)
        return len(given) - values, values

    words, values = words_and_values(0)
    if not (words or _counts_columns(valued) or (not values and _is_new(columns))):
        return 0
    count = 1
    while count < below and (cells := words_and_values(count))[0] and not cells[1]:
        # One word in one number column is more likely a slip than a row of names.
        if cells[0] == 1 and filled(rows[count]) <= filled(top) and len(columns) > 1:
            break
        count += 1
    return count + _are_years_of_groups(valued, count)


def _are_years_of_groups(columns: list[tuple[str, ...]], at: int) -> bool:
    """Whether this row has years that tell apart columns which the rows above name alike."""
    above = [column[:at] for column in columns]
    if len(set(filter(any, above))) == len(above) or len(columns[0]) < at + 2:
        return False
    own = [column[at:] for column in columns if column[at] not in ("", column[at - 1])]
    return len(own) > 1 and _are_years(own)


def _is_one_of_the_lists(column: tuple[str, ...]) -> bool:
    """Whether the top cell is a list, such as "tea,jam", whose items come up again below."""
    top, *rest = ({item.strip() for item in _LIST_ITEMS(cell)} - {""} for cell in column)
    return len(top) > 1 and 2 * len(top & set().union(*rest)) > len(top)


def _are_ticked_by_name(columns: list[tuple[str, ...]]) -> bool:
    """Each cell repeats the name of its column, or is empty."""
    return len(columns) > 2 and all(c[0] and "" in c and set(c) <= {c[0], ""} for c in columns)


def _dates_numbers(cell: str, below: tuple[str, ...]) -> bool:
    """A date names a column of numbers, as in a series with a column for each day."""
    return is_date(cell) and not any(map(is_date, below[:8]))


def _is_new(columns: list[tuple[str, ...]]) -> bool:
    named = [column for column in columns if column[0].lower() not in NO_NUMBER]
    return len(named) > 0 and not any(column[0] in column[1:] for column in named)


def _mostly_values(cells: tuple[str, ...]) -> bool:
    given = [cell for cell in cells if cell.lower() not in NO_NUMBER][:8]
    return sum(map(_is_value, given)) > len(given) / 2


def _counts_columns(columns: list[tuple[str, ...]]) -> bool:
    """Whether the top cells are years, or count upwards, above values of another sort."""
    tops, body = _whole_numbers(columns)
    if len(tops) < 2:
        return False
    if tops == list(range(len(tops))):
        return len(tops) > 4 or body.count(-1) > len(body) / 2
    rising = all(0 <= a < b for a, b in pairwise(tops))
    if rising and len(tops) > 4 and body.count(-1) > len(body) / 2:
        return True
    return rising and _are_years(columns)


def _are_years(columns: list[tuple[str, ...]]) -> bool:
    """The top cells, and few of those below."""
    tops, body = _whole_numbers(columns)
    return all(top in _YEARS for top in tops) and sum(n in _YEARS for n in body) < len(body) / 5


def _whole_numbers(columns: list[tuple[str, ...]]) -> tuple[list[int], list[int]]:
    """The filled cells at the top, and those below. Any that is no whole number is -1."""

    def whole(cell: str) -> int:
        return int(cell) if cell.isascii() and cell.isdigit() and len(cell) < 9 else -1

    tops = [whole(column[0]) for column in columns if column[0]]
    return tops, [whole(cell) for column in columns for cell in column[1:] if cell]

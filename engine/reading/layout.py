"""Whether the lines of a text file are the rows of a table, baskets or SPMF sequences."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import accumulate, chain, islice, pairwise

from clusterdeck.engine.reading.dates import is_date
from clusterdeck.engine.reading.header import find_header
from clusterdeck.engine.reading.levels import NO_VALUE
from clusterdeck.engine.reading.numbers import is_number
from clusterdeck.engine.reading.sample import Row, filled

COMMENT_MARKS = "#%@"
_SPMF_ITEM = r"[^-\s.,;][^\s.,;]*"
_SPMF_LINE = re.compile(rf"(?:(?:{_SPMF_ITEM}|-1|-2)\s+)*(?:-1|-2)").fullmatch
_ITEM_HEADING = re.compile(r"(?i)(?:item|product|article|step|event)[ _]?\d+").fullmatch
_MEASUREMENT = re.compile(r"-\d+|-?\d*[.,]\d+(?:[eE].*)?").fullmatch
_TITLE_ROWS = 8
_JUDGED_ROWS = 30
_JUDGED_CELLS = 2000


def word_rows(head: bytes) -> list[Row]:
    """The words of each line that is no comment."""
    rows = [words for line in head.decode().split("\n") if (words := line.split())]
    return [row for row in rows if row[0][0] not in COMMENT_MARKS] or rows


def is_spmf(rows: list[Row]) -> bool:
    ended = [row for row in rows if row[-1] in ("-1", "-2") and _SPMF_LINE(" ".join(row))]
    closed = any(row[-1] == "-2" and "-1" in row for row in ended)
    ragged = len(set(map(len, ended))) > 1
    return len(ended) >= len(rows) / 2 and (closed or ragged)


def numbered_rows(rows: list[Row]) -> list[Row]:
    """The rows of whole numbers alone, if that is most of them."""
    numbered = [row for row in rows if "".join(row).isdecimal()]
    return numbered if len(numbered) > len(rows) / 2 else []


def are_spaced_lists(rows: list[Row]) -> bool:
    """For lines that have only spaces between their words."""
    if numbered := numbered_rows(rows):
        if len(set(map(len, numbered))) > 1:
            return True
        headed = rows[0] is not numbered[0] and len(rows[0]) == len(numbered[0])
        return not headed and len(numbered[0]) > 1 and all(map(_ascends, numbered[:40]))
    ragged = _usual_share(list(map(len, rows[1:]))) < 1
    return not is_spaced_table(rows) and (ragged or share_items(rows))


def is_spaced_table(rows: list[Row]) -> bool:
    """Columns of numbers with spaces between, and not one column of phrases."""
    rows = rows[1:] or rows  # A header's names may have spaces, or leave one column out.
    width = Counter(map(len, rows)).most_common(1)[0][0]
    regular = [row for row in rows if len(row) == width]
    numbers = sum(map(is_number, regular[-1]))
    return width > 1 and len(regular) >= 0.7 * len(rows) and numbers >= width / 2


def are_lined_up(rows: list[Row]) -> bool:
    """Whether the tabs between these cells only line up numbers, as spaces would."""
    rows = list(filter(any, rows))
    if all(len(words := row[0].split("  ")) > 2 and is_number(words[0]) for row in rows):
        return True
    doubled = len(set(map(len, rows))) > 1 and len(set(map(filled, rows))) == 1
    return (
        doubled and any(map(_MEASUREMENT, rows[-1])) and all(map(is_number, filter(None, rows[-1])))
    )


def are_delimited_lists(rows: list[Row], asked: bool, headless: bool) -> bool:
    """Lists differ in length, are filled from the left, and have no header over typed columns.

    `asked` says that the user expects baskets or sequences, which a table can also give, and
    `headless` that no row holds names.
    """
    rows = list(filter(any, rows))
    blank = {cell for cell in set(chain(*rows)) if cell.lower() in NO_VALUE}
    lists = [[cell for cell in row if cell not in blank] for row in rows] if blank else rows
    cells = Counter(islice(chain(*lists), _JUDGED_CELLS))
    ragged = _usual_share(list(map(len, rows))) < 0.9
    # Codes can look like measurements, as a diagnosis 401.9 does, so the user's word counts.
    measured = _fill_a_tenth(cells, _MEASUREMENT)
    if not cells or (measured and not (asked and _usual_share(list(map(len, lists))) < 0.7)):
        return False
    packed = sum(row[: len(items)] == items for row, items in zip(rows, lists, strict=True))
    if packed < 0.9 * len(rows) and not ragged:
        return False
    numbers = _fill_a_tenth(cells, is_number)
    named, lengths = not headless and _has_names(rows), list(map(len, lists))
    if not ragged and _has_typed_column(rows[1:], named):
        return False
    # The longest list can pass for a header, but few rows of a table would fall short of it.
    if packed == len(rows) and lengths.count(max(lengths)) < len(rows) / 2:
        # Lengths that differ only by a last column are a table's with few notes in it.
        varied = min(lengths) == 1 or len(set(lengths[1:])) > 2
        signs = lengths.count(1) > len(rows) / 5 or (varied and share_items(lists))
        if not named or (not numbers and (signs or (asked and len(set(lengths)) > 2))):
            return True
    if named or ragged:
        return not named
    if _usual_share(lengths) < 0.9:
        return asked or share_items(lists)
    if not asked:
        return share_items(lists) and not numbers
    # Two unrelated columns are till lines: a basket's number and an item.
    words = headless and not any(map(str.isdigit, "".join(row[0] for row in rows)))
    return len(rows[0]) != 2 or words or share_items(lists)


def _fill_a_tenth(cells: Counter[str], fits: Callable[[str], object]) -> bool:
    sums = accumulate(count for cell, count in cells.items() if fits(cell))
    tenth = cells.total() / 10
    return any(count > tenth for count in sums)


def _has_typed_column(body: list[Row], named: bool) -> bool:
    """One of dates throughout; or under a header, one of numbers beside one of words."""
    columns = list(zip(*body[:_JUDGED_ROWS], strict=False))
    if any(all(map(is_date, column)) for column in columns):
        return True
    numeric = {all(map(is_number, column)) for column in columns if all(column)}
    return named and len(numeric) > 1


def has_no_times(rows: list[Row]) -> bool:
    """Wide lines without a digit are no event log, whatever the first one looks like."""
    return len(rows[0]) > 2 and not any(map(str.isdigit, "".join(map("".join, rows))))


def list_start(rows: list[Row], headless: bool) -> int:
    """The position of the first list, below a title or a header such as "item 1, item 2"."""
    start = 0
    blanks = [at for at, row in enumerate(rows[:_TITLE_ROWS]) if not any(row)]
    if blanks and any(map(any, rows[blanks[0] :])):
        title, below = rows[: blanks[0]], {cell for row in rows[blanks[0] :] for cell in row}
        if all(filled(row) <= 2 and not set(row) & below - {""} for row in title):
            start = blanks[0] + 1
    while start < len(rows) - 1 and "".join(rows[start]).startswith(("# ", "sep=")):
        start += 1
    top = [cell for cell in rows[start] if cell]
    counting, titled = top == list(map(str, range(len(top)))), all(map(_ITEM_HEADING, top))
    if headless or len(top) < 2 or not (counting or titled):
        return start
    rest = [[cell for cell in row if cell] for row in rows[start + 1 :]]
    # Items can be called item1 and item2 too, but then they turn up again.
    recur = numbered_rows(rest) if counting else any(map(_ITEM_HEADING, chain(*rest)))
    distinct = all(len(set(row)) == len(row) for row in rest)
    uneven = len(set(map(len, rest))) > 1
    return start + (not recur and distinct and uneven and share_items(rest))


def _has_names(rows: list[Row]) -> bool:
    """A header's cells come up nowhere else, and most rows below are as wide as it is."""
    header = find_header(rows)
    body = rows[header.body :]
    names = set(header.names) - {""}
    as_wide = sum(len(row) == len(header.names) for row in body)
    recurring = [cell for cell in names.intersection(chain(*body)) if not is_number(cell)]
    return len(recurring) <= len(names) // 5 and len(names) > 0 and as_wide >= len(body) / 2


def share_items(lists: list[Row]) -> bool:
    """Whether the same values turn up in different positions."""
    positions = defaultdict(set)
    for items in lists:
        for position, item in enumerate(items):
            positions[item].add(position)
    repeats = sum(len(set(items)) < len(items) for items in lists)
    roaming = sum(len(found) > 1 for found in positions.values())
    return roaming > len(positions) / 20 and repeats <= len(lists) / 4


def _usual_share(lengths: list[int]) -> float:
    return max(Counter(lengths).values(), default=1) / max(len(lengths), 1)


def _ascends(row: Row) -> bool:
    return all((len(a), a) < (len(b), b) for a, b in pairwise(row))

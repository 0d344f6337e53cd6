"""The first lines of a text file, split into cells: what its layout is judged from."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass

from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading import limits
from clusterdeck.engine.reading.numbers import is_number
from clusterdeck.engine.reading.unpack import EMPTY_FILE

BAD_QUOTES = Problem(
    "A cell on line {line} runs on and on, as after a quote that is never closed. "
    "Close or remove that quote, or shorten the cell."
)
NO_DIALECT = Problem("The separator between cells is unclear. Set separator, or save as plain CSV.")

Row = list[str]

_DELIMITERS = ",;\t|"
# Inside a cell, as in "Bob's", it would compete with the real quotes.
_APOSTROPHE = re.compile(r"(?<=[^,;\t|\n ])'(?=[^,;\t|\n])")
_QUOTED_CELL = re.compile(r'(?<![^,;\t|\n])"(?:[^"]++|"")*+"(?![^,;\t|\n])')
_OPENING = re.compile(r"(?m)(?:^|[,;\t|]) *'").search
_SAMPLE_BYTES = 2**14
_SAMPLE_LINES = (12, 200)
_LONGEST_SAMPLE = 2**21
_TAIL_BYTES = 2**10
# Detection is far slower than parsing, so it sees less.
_DIALECT_CHARACTERS = 2**13


@dataclass(frozen=True, slots=True)
class Dialect:
    # Empty if the lines have none.
    delimiter: str
    quote: str = '"'
    escape: str = ""
    # What stands for a line break inside a cell, if that is not a line break.
    line_break: str = ""

    def rows(self, data: bytes, first_line: int = 1) -> Iterator[tuple[int, Row]]:
        """Each row with the number of the line on which it starts."""
        reader = csv.reader(
            io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="\n"),
            delimiter=self.delimiter or "\x1f",
            quotechar=self.quote or None,
            escapechar=self.escape or None,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            skipinitialspace=True,
        )
        line = first_line
        try:
            for row in reader:
                yield line, row
                line = first_line + reader.line_num
        except csv.Error as error:
            raise BAD_QUOTES.error(line=line) from error


# A sheet of a workbook, as text.
SHEET = Dialect("\t", quote="", line_break="\v")


def head_of(data: bytes) -> bytes:
    """Whole lines from the top, from the first that is not blank."""
    fewest, most = _SAMPLE_LINES
    last = min(len(data), _LONGEST_SAMPLE)
    end = lines = 0
    while end < last and lines < most and (end < _SAMPLE_BYTES or lines < fewest):
        start, end = end, data.find(b"\n", end, last) + 1 or last
        lines += bool(data[start:end].decode(errors="ignore").strip())
    if not lines:
        raise EMPTY_FILE.error()
    return data[:end].decode(errors="ignore").encode()


def tail_of(data: bytes, head: bytes) -> bytes:
    """A few whole lines from the bottom of a long file: lists are often sorted by length."""
    tail = data[-_TAIL_BYTES:].partition(b"\n")[2]
    return tail if len(head) + _TAIL_BYTES < len(data) and b'"' not in tail else b""


def dialect_of(head: bytes, tail: bytes) -> Dialect:
    text, below = head.decode(), tail.decode()
    if not _has_delimiter(text) and sum(map(_has_delimiter, below.split("\n"))) > 5:
        text = below
    undelimited = Dialect("", '"' if text.startswith('"') else "")
    if not _has_delimiter(text) or _is_number_column(text):
        return undelimited
    if sole := _sole_delimiter(text):
        return Dialect(sole)
    import clevercsv  # Deferred: plain files do not need it.

    if len(text) > _DIALECT_CHARACTERS:
        text = text[:_DIALECT_CHARACTERS].rpartition("\n")[0] or text[:_DIALECT_CHARACTERS]
    text = _APOSTROPHE.sub("", text)
    try:
        found = clevercsv.Detector().detect(text, delimiters=_DELIMITERS)
    except clevercsv.Error as error:
        raise NO_DIALECT.error() from error
    if found is None:
        raise NO_DIALECT.error()
    if not found.delimiter and not found.quotechar:
        return undelimited
    # Quotes may first appear below the sample, and one inside a cell does no harm.
    quote = found.quotechar or '"'
    return Dialect(found.delimiter, quote, "\\" if found.escapechar == "\\" else "")


def _sole_delimiter(text: str) -> str | None:
    """Where quotes are plain, and most lines have the one candidate that stands outside them."""
    if "\\" in text:
        return None
    text = _QUOTED_CELL.sub("", text) if '"' in text else text
    marks = [mark for mark in _DELIMITERS if mark in text]
    if len(marks) != 1 or '"' in text or ("'" in text and _OPENING(text)):
        return None
    lines = text.split("\n")
    return marks[0] if sum(marks[0] in line for line in lines) > len(lines) / 2 else None


def _has_delimiter(text: str) -> bool:
    return any(mark in text for mark in _DELIMITERS)


def _is_number_column(text: str) -> bool:
    """One name above numbers, whose commas are then no separators."""
    name, *lines = text.strip().split("\n")
    if _has_delimiter(name) or is_number(name) or not lines:
        return False
    return all(map(is_number, filter(None, map(str.strip, lines))))


def sample_rows(head: bytes, dialect: Dialect) -> list[Row]:
    rows = [list(map(str.strip, row)) for _, row in dialect.rows(head)]
    if not any(map(any, rows)):
        raise EMPTY_FILE.error()
    limits.check_shape(1, min(len(row) for row in rows if any(row)))
    return rows


def filled(row: Row) -> int:
    return len(row) - row.count("")

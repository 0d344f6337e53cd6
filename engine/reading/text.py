"""Plain text, to the reader that suits its lines: a table, baskets or sequences."""

import re
from dataclasses import replace
from itertools import pairwise

from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading import layout, limits, orange
from clusterdeck.engine.reading.delimited import read_delimited
from clusterdeck.engine.reading.footer import filled_lines, footer_start
from clusterdeck.engine.reading.header import find_header, given_header
from clusterdeck.engine.reading.lines import (
    read_separated,
    read_spaced,
    read_spmf,
    without_utilities,
)
from clusterdeck.engine.reading.numbers import is_number
from clusterdeck.engine.reading.sample import (
    Dialect,
    Row,
    dialect_of,
    filled,
    head_of,
    sample_rows,
    tail_of,
)
from clusterdeck.engine.reading.spade import is_spade, read_spade
from clusterdeck.engine.reading.table import Guess, Table
from clusterdeck.engine.reading.unpack import count_lines, line_start
from clusterdeck.engine.reading.wording import quoted, skipped
from clusterdeck.engine.reading.wrapped import unwrapped
from clusterdeck.engine.recipe.reading import SEPARATORS, Reading, name_of

NO_HEADER = Problem("Line {line} is empty or past the end, so it has no names. Set header anew.")
ALL_FOOTER = Problem("No rows are left without the last {count:,} lines. Lower footer.")

_SEPARATED_NUMBER = re.compile(rb"(?m)^[\d ]*+[,;|\t]").search
_COMMENTS = re.compile(rb"(?:[#%].*+\n|\n)*+").match
_CELL = re.compile(r'[^ \t\n\r\f\v,;|"][^\t,;|"]*').findall
_SHORTEST_TRIANGLE = 4


def read_text(
    key: str, name: str, data: bytes, kind: str | None, how: Reading, dialect: Dialect | None = None
) -> Table:
    """`dialect` is given where the form of the text is known, as for a sheet."""
    above: list[str] = []
    below: list[str] = []
    if how.header or how.footer:
        limits.check_shape(count_lines(data))
    if how.footer:
        end = footer_start(data, how.footer)
        data, below = data[:end], _aside(data[end:], "below the data")
        if not data.strip():
            raise ALL_FOOTER.error(count=how.footer)
    if how.header:
        start = line_start(data, how.header)
        if not filled_lines(data[start : line_start(data, how.header + 1)]):
            raise NO_HEADER.error(line=how.header)
        data, above = _without_top(data, start)
    head = head_of(data)
    if dialect is None and how.separator != "none" and (plain := unwrapped(data, head)):
        data, head = plain, head_of(plain)
        above.append("Took off the quotes around whole rows. Set separator to none to keep them.")
    if dialect is None and kind != "table" and (plain := without_utilities(data, head)):
        data, head = plain, head_of(plain)
        above.append("Left out the utilities of the items.")
    if dialect is None and how.separator is not None:
        dialect = Dialect(SEPARATORS.get(how.separator, how.separator))
    table = _read_lines(key, name, data, head, kind, how, dialect)
    guesses = {guess.setting: guess for guess in table.guesses}
    for setting, given in (("header", how.header), ("footer", how.footer)):
        if given is not None:
            guesses[setting] = Guess(setting, str(given))
    notices = (*above, *table.notices, *below)
    return replace(table, notices=notices, guesses=tuple(guesses.values()))


def _aside(data: bytes, where: str) -> list[str]:
    lines = filled_lines(data)
    example = quoted(_CELL(lines[0].decode())[0].strip()) if lines else ""
    return skipped(len(lines), "line", f"{where}, from {example}")


def _without_top(data: bytes, offset: int) -> tuple[bytes, list[str]]:
    """The lines above `offset` are emptied, so that the others keep their numbers."""
    top = data[:offset]
    return b"\n" * top.count(b"\n") + data[offset:], _aside(top, "above the data")


def _without_comments(data: bytes, width: int) -> tuple[bytes, list[str]]:
    """For columns with spaces between. A last comment with a word for each is their header."""
    end = comments.end() if (comments := _COMMENTS(data)) and comments.end() < len(data) else 0
    last = data.rfind(b"\n", 0, max(end - 1, 0)) + 1
    if end and len(data[last + 1 : end].split()) == width:
        return _without_top(data[:last] + data[last + 1 :], last)
    return _without_top(data, end)


def _single_spaced(data: bytes) -> bytes:
    data = data.replace(b"\t", b" ")
    while b"  " in data:
        data = data.replace(b"  ", b" ")
    return data.replace(b"\n ", b"\n").replace(b" \n", b"\n").strip(b" ")


def _read_lines(
    key: str,
    name: str,
    data: bytes,
    head: bytes,
    kind: str | None,
    how: Reading,
    dialect: Dialect | None,
) -> Table:
    tail = tail_of(data, head)
    words = layout.word_rows(head + tail)
    asked, ordered = kind in ("baskets", "sequences"), kind == "sequences"
    may_be_lists = kind not in ("table", "events")
    spaced = dialect is not None and dialect.delimiter == " "
    if dialect is None or spaced:
        if kind != "table" and layout.is_spmf(words):
            return read_spmf(key, name, data)
        if kind != "table" and is_spade(words, ordered):
            return read_spade(key, name, data)
    valued = dialect is None and not how.header and orange.has_valued_items(head)
    if valued and (table := orange.read_valued_items(key, name, data, kind)):
        return table
    numbered = bool(layout.numbered_rows(words)) and not _SEPARATED_NUMBER(head + tail)
    if dialect is None:
        dialect = Dialect("", "") if numbered else dialect_of(head, tail)
        if dialect.delimiter == "\t" and layout.are_lined_up(sample_rows(head, dialect)):
            dialect, may_be_lists = Dialect(" "), False
        spaced = dialect.delimiter in ("", " ")
    notices: list[str] = []
    if spaced:
        triangle = _is_triangle(layout.word_rows(head), kind)
        quoted_lines = bool(dialect.quote) and head.lstrip().startswith(b'"')
        lists = not how.header and not triangle and layout.are_spaced_lists(words)
        if may_be_lists and not quoted_lines and (asked or lists):
            if how.header:
                data = data[line_start(data, how.header + 1) :]
            table = read_spaced(key, name, data, ordered, numbered)
            return _with_separator(table, " ", Guess("header", "0"), Guess("footer", "0"))
        if dialect.delimiter or triangle or layout.is_spaced_table(words):
            if not how.header:
                data, notices = _without_comments(data, len(words[-1 if triangle else 0]))
            data = _single_spaced(data)
            head, dialect, may_be_lists = head_of(data), Dialect(" "), False
    table = _read_cells(key, name, data, head, kind if may_be_lists else "table", how, dialect)
    return _with_separator(replace(table, notices=(*notices, *table.notices)), dialect.delimiter)


def _with_separator(table: Table, delimiter: str, *more: Guess) -> Table:
    name = name_of(delimiter, SEPARATORS)
    guess = Guess("separator", name, tuple(dict.fromkeys([*SEPARATORS, name])))
    return replace(table, guesses=(guess, *table.guesses, *more))


def _read_cells(
    key: str, name: str, data: bytes, head: bytes, kind: str | None, how: Reading, dialect: Dialect
) -> Table:
    tail = tail_of(data, head)
    sample = sample_rows(head, dialect)
    if not how.header and dialect.delimiter and _is_triangle(sample, kind):
        data, how = _squared(data, dialect.delimiter.encode()), replace(how, header=0)
        sample, kind = sample_rows(head_of(data), dialect), "table"
    header = None if how.header == 0 else orange.declared_header(sample)
    if header and how.header and header.titles:
        header = None
    # Where each line is one quoted cell, any lists are inside the cells.
    if header is None and kind != "table" and dialect.delimiter and not _only_quoted(sample, head):
        ends = sample + sample_rows(tail, dialect) if filled_lines(tail) else sample
        start = _list_start(ends, kind, how.header)
        if start is not None:
            table = read_separated(key, name, data, kind == "sequences", dialect, sample, start)
            return replace(table, guesses=(Guess("header", "0"), Guess("footer", "0")))
    header = header or (
        find_header(sample) if how.header is None else given_header(sample, how.header)
    )
    return read_delimited(key, name, data, dialect, sample, header, how)


def _only_quoted(rows: list[Row], head: bytes) -> bool:
    return b'"' in head and all(len(row) <= 1 for row in rows)


def _list_start(rows: list[Row], kind: str | None, header: int | None) -> int | None:
    """The position of the first list, if the rows are baskets or sequences."""
    asked = kind in ("baskets", "sequences")
    if header:
        top = next(at for at, row in enumerate(rows) if any(row))
        body = [row for row in rows[top + 1 :] if any(row)]
        uneven = len(set(map(filled, body))) > 1 and (asked or filled(rows[top]) == 1)
        return top + 1 if uneven and layout.are_delimited_lists(body, asked, True) else None
    start = layout.list_start(rows, header == 0)
    paths = kind == "sequences" and layout.has_no_times(rows)
    return start if paths or layout.are_delimited_lists(rows[start:], asked, header == 0) else None


def _is_triangle(rows: list[Row], kind: str | None) -> bool:
    """The lower half of a matrix: each line has one number more than the last."""
    rows = [row for row in rows if any(row)]
    if len(rows) < _SHORTEST_TRIANGLE - (kind == "table") or kind in ("baskets", "sequences"):
        return False
    if not all(len(b) == len(a) + 1 for a, b in pairwise(rows)):
        return False
    numbers = all(map(is_number, rows[-1][1:]))
    return numbers and (kind == "table" or rows[-1][-1] == "0" or "." in "".join(rows[-1]))


def _squared(data: bytes, delimiter: bytes) -> bytes:
    lines = data.split(b"\n")
    most = max(line.count(delimiter) for line in lines)
    limits.check_shape(len(lines), most + 1)
    return b"\n".join(line and line + delimiter * (most - line.count(delimiter)) for line in lines)

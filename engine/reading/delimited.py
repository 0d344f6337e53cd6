"""CSV and its relatives, as a table."""

import re
from dataclasses import replace
from itertools import islice, zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clusterdeck.engine.arrays import Mask
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading import limits
from clusterdeck.engine.reading.cells import Hope, check_quotes, split_cells
from clusterdeck.engine.reading.fields import Field, number_field, shown, text_field
from clusterdeck.engine.reading.footer import filled_lines, table_end
from clusterdeck.engine.reading.header import Header
from clusterdeck.engine.reading.levels import TEXT, Text, in_one_piece, mask
from clusterdeck.engine.reading.numbers import Mark, usual_decimal_mark
from clusterdeck.engine.reading.retyping import retyped
from clusterdeck.engine.reading.sample import Dialect, Row
from clusterdeck.engine.reading.table import NO_ROWS, Guess, LazyFrame, Table, unique_names
from clusterdeck.engine.reading.threads import each_column
from clusterdeck.engine.reading.totals import summing_rows
from clusterdeck.engine.reading.unpack import count_lines, line_start
from clusterdeck.engine.reading.wording import quoted, skipped
from clusterdeck.engine.recipe.reading import DECIMAL_MARKS, Reading, name_of

LONG_ROW = Problem(
    "Line {line} has {cells} cells, but the table has {width} columns. Put quotes around cells "
    "that contain the separator, or set kind to baskets if each line is a list of items."
)

_PLAIN = re.compile(r"(?:-?[\d.]+(?:[eE][-+]?\d+)?)?").fullmatch
_FRACTION = re.compile(r"\.\d*[1-9]").search
_DECIMAL_COMMA = re.compile(r",(?!\d{3}$)\d").search
# NumPy and others write their header as a comment.
_COMMENTED = re.compile(r"# \S+$").match


def read_delimited(
    key: str,
    name: str,
    data: bytes,
    dialect: Dialect,
    sample: list[Row],
    header: Header,
    how: Reading,
) -> Table:
    width = len(header.names)
    starts = [line for line, _ in islice(dialect.rows(data), header.body + 1)]
    if len(starts) <= header.body:
        raise NO_ROWS.error()
    lines = count_lines(data) - (starts[-1] - 1)
    limits.check_shape(lines, width)
    probes = list(zip_longest([""] * width, *sample[header.body :], fillvalue=""))[:width]
    mark = (
        Mark(DECIMAL_MARKS[how.decimal], given=True)
        if how.decimal
        else usual_decimal_mark(probes, dialect.delimiter)
    )
    # 1.10 and 1.1 are two codes, so a column that may be given another type keeps its text.
    retyping = any(type in ("category", "text") for _, type in how.types)
    hopes = [
        "text" if retyping or header.types.get(at, "numeric") != "numeric" else _hope(probe, mark)
        for at, probe in enumerate(probes)
    ]
    cells, long_rows = split_cells(data, dialect, starts[-1], mark.sign, hopes)
    if cells.num_rows < lines:
        check_quotes(cells, dialect, starts[-1])

    blank = _blank_rows(cells)
    guessed = how.footer is None and not header.types
    end, footer = table_end(cells, blank, header.names, mark) if guessed else (len(blank), [])
    for position, (line, count) in long_rows.items():
        if position < end:
            raise LONG_ROW.error(line=line, cells=count, width=width)
    repeats = _repeated_headers(cells[:end], header.names)
    dropped = blank[:end] | repeats
    cells = cells[:end].filter(~dropped) if dropped.any() else cells[:end]
    totals, first_total = summing_rows(cells, mark) if guessed else (np.zeros(0, bool), "")
    cells = cells.filter(~totals) if totals.any() else cells
    if not cells.num_rows:
        raise NO_ROWS.error()

    labels = [" ".join(label.split()) for label in header.names]
    if header.position is not None and _COMMENTED(labels[0]):
        labels[0] = labels[0][2:]
    used = [at for at in range(width) if labels[at] or _has_text(cells.column(at))]
    names = dict(zip(used, unique_names(labels[at] for at in used), strict=True))
    headings = {} if header.position is None else _headings(data, starts[header.position], dialect)
    typed = {label.strip().casefold() for label, _ in how.types}

    def column(at: int) -> tuple[Field, object]:
        if cells[at].type != TEXT:
            field, text = number_field(names[at], cells[at].to_numpy()), None
        else:
            text = _cell_text(cells[at], dialect)
            field = text_field(names[at], text, mark)
        if at in header.types:
            field = retyped(field, header.types[at], text, mark)
        if names[at].casefold() in typed:
            field = replace(field, written=text)
        return replace(field, heading=headings.get(names[at], "")), shown(field, text)

    columns = each_column(column, used, lines)
    notices = [
        *_aside(header.titles, "above the data"),
        *([] if any(labels) else ["The file has no header row, so the columns are numbered."]),
        *skipped(int(blank.sum()), "empty row"),
        *skipped(int(repeats.sum()), "repetition", "of the header"),
        *skipped(int(totals.sum()), "row", f"of totals or averages, from {quoted(first_total)}"),
        *skipped(width - len(used), "empty column"),
        *_aside(footer, "below the data"),
    ]
    if len(blank) < lines:
        notices.append(f"Line breaks inside quoted cells: {lines - len(blank):,}.")
    decimal_guess = _decimal_guess(mark)
    if decimal_guess.doubt:
        notices.append(f"{decimal_guess.doubt} Set decimal to point or comma to settle it.")
    guesses = (
        decimal_guess,
        Guess("header", str(0 if header.position is None else starts[header.position])),
        Guess("footer", str(len(filled_lines("\n".join(map("".join, footer)).encode())))),
    )
    fields = tuple(field for field, _ in columns)
    marked = tuple((names[at], role) for at, role in header.roles.items() if at in names)
    cells = LazyFrame(fields[0].rows, {field.name: values for field, values in columns})
    return Table(key, name, cells, fields, notices=tuple(notices), guesses=guesses, marked=marked)


def _headings(data: bytes, line: int, dialect: Dialect) -> dict[str, str]:
    """The cells of the header's line with all their spaces, by the names that they become."""
    text = data[line_start(data, line) : line_start(data, line + 1)].decode(errors="replace")
    cells = (c.strip(dialect.quote) for c in text.rstrip("\r\n").split(dialect.delimiter or "\x1f"))
    return {" ".join(cell.split()): cell for cell in reversed(list(cells))}


def _cell_text(column: pa.ChunkedArray, dialect: Dialect) -> Text:
    text = in_one_piece(column)
    if dialect.line_break:
        return pc.replace_substring(text, dialect.line_break, "\n")
    # ="007" is how an export keeps Excel from dropping the zeros.
    if (text[0].as_py() or "").startswith('="'):
        return pc.replace_substring_regex(text, '^="(.*)"$', r"\1")
    return text


def _decimal_guess(mark: Mark) -> Guess:
    doubt = ""
    if mark.doubtful:
        taken = "decimals" if mark.sign in mark.doubtful else "thousands"
        doubt = f"{quoted(mark.doubtful)} can have decimals or thousands, and is read with {taken}."
    return Guess("decimal", name_of(mark.sign, DECIMAL_MARKS), tuple(DECIMAL_MARKS), doubt)


def _hope(cells: tuple[str, ...], mark: Mark) -> Hope:
    cells = tuple(filter(None, cells))
    if mark.sign == ",":
        # Where only 1,234 and its like occur, the column's own cells must be weighed.
        if any("." in cell for cell in cells) or not any(map(_DECIMAL_COMMA, cells)):
            return "whole" if all(map(str.isdigit, cells[:50])) else "text"
        cells = tuple(cell.replace(",", ".") for cell in cells)
    if not all(map(_PLAIN, cells[:50])):
        return "text"
    return "decimal" if any(map(_FRACTION, cells)) else "whole"


def _aside(rows: list[Row], where: str) -> list[str]:
    example = quoted(next(filter(None, rows[0]), "")) if rows else ""
    return skipped(len(rows), "line", f"{where}, from {example}")


def _is_blank(text: Text) -> Mask:
    blank = pc.utf8_is_space(text).fill_null(True) if text.type == TEXT else text.is_null()
    return np.asarray(blank, dtype=bool)


def _has_text(text: Text) -> bool:
    return not (_is_blank(text[:20]).all() and _is_blank(text).all())


def _repeated_headers(cells: pa.Table, names: Row) -> Mask:
    """As where several exports were joined."""
    named = [(column, name) for column, name in zip(cells.columns, names, strict=True) if name]
    possible = len(named) > 1 and all(column.type == TEXT for column, _ in named)
    same = np.full(cells.num_rows, possible)
    for column, name in named:
        if not same.any():
            break
        same &= mask(pc.equal(column, name))
    return same


def _blank_rows(cells: pa.Table) -> Mask:
    blank = np.ones(cells.num_rows, dtype=bool)
    for column in cells.columns:
        blank &= _is_blank(column)
        if not blank.any():
            break
    return blank

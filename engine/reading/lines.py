"""Files with one basket or one sequence a line."""

import re
import string
from itertools import islice, takewhile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from clusterdeck.engine.arrays import Array, Indices, Mask, Vector
from clusterdeck.engine.contract.inputs import Baskets, Sequences
from clusterdeck.engine.reading import limits
from clusterdeck.engine.reading.dates import is_date
from clusterdeck.engine.reading.groups import baskets_of, owners, sequences_of
from clusterdeck.engine.reading.layout import COMMENT_MARKS
from clusterdeck.engine.reading.levels import (
    NO_VALUE,
    TEXT,
    Levels,
    Text,
    as_column,
    mask,
    matches,
    tidied,
)
from clusterdeck.engine.reading.sample import BAD_QUOTES, Dialect, Row
from clusterdeck.engine.reading.table import NO_ROWS, LazyFrame, Table
from clusterdeck.engine.reading.unpack import count_byte, count_lines
from clusterdeck.engine.reading.wording import skipped
from clusterdeck.engine.running.cache import content_key

_ITEM_NAME = re.compile(rb"^@ITEM=(\d+)=(.+)$", re.MULTILINE)
_DECLARATIONS = re.compile(rb"(?:[@#%].*+|\s)*+").match
# SPMF's lines with utilities: "3 5:8:2 6" for a basket, perhaps with a season after it, and
# "3[2] -1 5[6] -1 -2 SUtility:8" for a case.
_BASKET_UTILITIES = re.compile(
    rb"(?m)^(\d++(?: \d++)*+):-?\d++:(-?\d++(?: -?\d++)*+)(?::\d++)? *+$"
)
_CASE_UTILITIES = re.compile(rb"\[\d++\]| ++SUtility:\d++")
_NUMBERED = re.compile(r"[A-Za-z]{0,3}(\d{1,15})").fullmatch


def without_utilities(data: bytes, head: bytes) -> bytes | None:
    """The plain form of an SPMF file that gives each item a utility, if this is one."""
    if b" SUtility:" in head:
        return _CASE_UTILITIES.sub(b"", data)
    found = _BASKET_UTILITIES.findall(head) if b":" in head else []
    paired = all(items.count(b" ") == utilities.count(b" ") for items, utilities in found)
    # With one item on every line, they are times of day.
    if (
        paired
        and len(found) == len(re.findall(rb":.*+", head))
        and any(b" " in items for items, _ in found)
    ):
        return _BASKET_UTILITIES.sub(rb"\1", data)
    return None


def read_spmf(key: str, name: str, data: bytes) -> Table:
    """-1 ends an element, and -2 or the end of the line a sequence. <5> is an element's time."""
    # A line may hold several sequences. The name of an item may hold -2 as well.
    top = declared.end() if (declared := _DECLARATIONS(data)) else 0
    apart = data[:top] + re.sub(rb"-2[ \t]+(?=\S)", b"-2\n", data[top:])
    lines, notices = _content_lines(apart, numbered=False)
    spmf = matches(lines, r"^\d|(?:^|\s)-[12]$")
    notices += skipped(int((~spmf).sum()), "line", "of comments or notes")
    lines = lines.filter(spmf)
    starts, words = _flat(pc.ascii_split_whitespace(lines))
    ends = np.append(matches(words.names, "^-[12]$"), False).take(words.codes)
    ends[starts[1:] - 1] = True
    element = np.cumsum(ends) - ends
    case_of = owners(np.append(element[starts[:-1]], ends.sum()))
    names = pc.if_else(matches(words.names, r"^(?:-[12]|<\d+>)$"), None, words.names)
    items = words.renamed(_declared(names, data))
    key = content_key(key, "sequences")
    times = _stamps(words, element, len(case_of))
    if times is not None:
        # An element is a time, wherever the line puts it and however often.
        stamped = ~np.isnan(times[element])
        if stamped[items.codes >= 0].all():
            kept = Levels(items.codes[stamped], items.names)
            pairs = np.column_stack([case_of, times])[element[stamped]]
            pairs, element = np.unique(pairs, axis=0, return_inverse=True)
            case_of, times, items = pairs[:, 0].astype(np.int64), pairs[:, 1], kept
        else:
            times = None
            notices.append("Only some elements have a time, so the times are left out.")
    found = sequences_of(key, case_of, len(lines), element, items, times)
    return list_table(name, lines, found, notices)


def _stamps(words: Levels, element: Indices, count: int) -> Vector | None:
    """The time of each element or NaN, if any has one."""
    stamp = matches(words.names, r"^<\d{1,300}>$")
    if not stamp.any():
        return None
    numbers = pc.if_else(stamp, pc.utf8_trim(words.names, "<>"), "0").cast(pa.float64())
    times, given = np.full(count, np.nan), stamp[words.codes]
    times[element[given]] = np.asarray(numbers)[words.codes[given]]
    return times


def read_spaced(key: str, name: str, data: bytes, ordered: bool, numbered: bool) -> Table:
    lines, notices = _content_lines(data, numbered)
    starts, words = _flat(pc.ascii_split_whitespace(lines))
    if not numbered and len(words.codes) > len(lines):
        notices.append("Spaces separate the items. If each line is one value, set kind to table.")
    words = Levels(words.codes, _declared(words.names, data))
    return item_lists(key, name, lines, starts, words, ordered, notices)


def read_separated(
    key: str, name: str, data: bytes, ordered: bool, dialect: Dialect, sample: list[Row], start: int
) -> Table:
    """The lists from position `start` of the sample on."""
    _check_items(data, dialect.delimiter)
    limits.check_shape(count_lines(data))
    if dialect.quote and dialect.quote.encode() in data:
        rows = []
        for line, row in islice(dialect.rows(data), start, None):
            if any(cell.count("\n") > 1 for cell in row):
                raise BAD_QUOTES.error(line=line)
            rows.append(row)
        cells = pa.array(rows, pa.large_list(TEXT))
        lines = pc.binary_join(cells, pa.scalar(dialect.delimiter, TEXT))
    else:
        lines, cells = (each[start:] for each in _split(data, dialect.delimiter))
    lines = pc.utf8_trim(lines, f"{string.whitespace}\xa0{dialect.delimiter}")
    kept = np.asarray(pc.binary_length(lines)) > 0
    notices = [
        *skipped(sum(map(any, sample[:start])), "line", "above the data"),
        *skipped(int((~kept).sum()), "empty line"),
    ]
    if _start_with_names(list(filter(any, sample[start:]))):
        cells = pc.list_slice(cells, 1)
        notices.append("The first cell of each line is its number or date, and is not an item.")
    if not kept.all():
        lines, cells = lines.filter(kept), cells.filter(kept)
    return item_lists(key, name, lines, *_flat(cells), ordered, notices)


def _split(data: bytes, delimiter: str) -> tuple[Text, pa.Array]:
    """The lines, and their cells with a line break after each. Arrow's own split is slower."""
    codes = np.frombuffer(data if data.endswith(b"\n") else data + b"\n", np.uint8)
    ends = np.flatnonzero((codes == ord("\n")) | (codes == ord(delimiter)))
    lasts, alike = np.flatnonzero(codes[ends] == ord("\n")), codes.copy()
    alike[ends] = ord("\n")
    cells = pa.LargeListArray.from_arrays(np.append(0, lasts + 1), _pieces(alike, ends))
    return _pieces(codes, ends[lasts]), cells


def _pieces(codes: Array, ends: Indices) -> Text:
    """Each up to and with the byte at its end."""
    offsets = pa.py_buffer(np.append(0, ends + 1))
    return pa.Array.from_buffers(TEXT, len(ends), [None, offsets, pa.py_buffer(codes)])


def _start_with_names(rows: list[Row]) -> bool:
    """Whether each list starts with a date or a running number, such as T17, before its words."""
    firsts = [row[0] for row in rows]
    numbers = [int(found[1]) for found in takewhile(bool, map(_NUMBERED, firsts)) if found]
    counting = len(numbers) == len(rows) and set(np.diff(numbers)) == {1}
    if len(rows) < 3 or not (counting or all(map(is_date, firsts))):
        return False
    rest = {cell for row in rows for cell in row[1:] if cell}
    return bool(rest) and not any(_NUMBERED(cell) or is_date(cell) for cell in rest)


def _check_items(data: bytes, delimiter: str) -> None:
    if len(data) > limits.MAX_CELLS:
        limits.check_count(count_byte(data, delimiter), "items", limits.MAX_CELLS)


def text_lines(data: bytes) -> Text:
    limits.check_shape(count_lines(data))
    codes = np.frombuffer(data, np.uint8)
    ends = np.append(np.flatnonzero(codes[:-1] == ord("\n")), len(codes) - 1)
    return pc.ascii_trim_whitespace(_pieces(codes, ends))


def _content_lines(data: bytes, numbered: bool) -> tuple[Text, list[str]]:
    """Among numbered items, comments and the words above and below them are left out."""
    _check_items(data, " ")
    lines = text_lines(data)
    kept = mask(pc.not_equal(lines, ""))
    notices = skipped(int((~kept).sum()), "empty line")
    if numbered:
        initial = pc.utf8_slice_codeunits(lines, 0, 1)
        digit = mask(pc.utf8_is_decimal(initial))
        comment = mask(pc.is_in(initial, pa.array(list(COMMENT_MARKS), TEXT)))
        notes = kept & (comment | ~first_to_last(digit))
        notices += skipped(int(notes.sum()), "line", "of comments or notes")
        kept &= ~notes
    return lines if kept.all() else lines.filter(kept), notices


def first_to_last(flags: Mask) -> Mask:
    """True from the first that is true to the last."""
    return np.maximum.accumulate(flags) & np.maximum.accumulate(flags[::-1])[::-1]


def _flat(cells: pa.Array) -> tuple[Indices, Levels]:
    if not len(cells):
        raise NO_ROWS.error()
    starts = np.asarray(cells.offsets, dtype=np.int64)
    return starts - starts[0], Levels.of(cells.flatten())


def _declared(names: Text, data: bytes) -> Text:
    """SPMF files may name their items in lines like @ITEM=1=apple."""
    if b"@" not in data:
        return names
    given = {code.decode(): text.decode().strip() for code, text in _ITEM_NAME.findall(data)}
    return pa.array([given.get(name, name) for name in names.to_pylist()], TEXT)


def item_lists(
    key: str,
    name: str,
    lines: Text,
    starts: Indices,
    words: Levels,
    ordered: bool,
    notices: list[str],
) -> Table:
    items, remark = tidied(words, NO_VALUE)
    if remark:
        notices.append(f"Items: {remark}.")
    if (lost := items.codes < 0).any():
        marked = matches(words.names, r"\S").take(words.codes[lost])
        notices += skipped(int(marked.sum()), "cell", "marked as missing")
    line, count, key = owners(starts), len(lines), content_key(key, ordered)
    if ordered:
        sequences = sequences_of(key, line, count, np.arange(len(line)), items)
        return list_table(name, lines, sequences, notices)
    return list_table(name, lines, baskets_of(key, line, count, items), notices)


def list_table(name: str, lines: Text, lists: Baskets | Sequences, notices: list[str]) -> Table:
    heading = "items" if isinstance(lists, Baskets) else "events"
    frame = pd.DataFrame({heading: as_column(lines)}, copy=False)
    return Table(lists.key, name, LazyFrame.of(frame), lists=lists, notices=tuple(notices))

"""Lists inside cells: tea;jam, ['tea', 'jam'] and JSON."""

import ast
import json
import re
import warnings
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clusterdeck.engine.arrays import Array, Indices
from clusterdeck.engine.features.cells import is_missing
from clusterdeck.engine.kinds.form import Fields
from clusterdeck.engine.kinds.long_form import items_of
from clusterdeck.engine.kinds.role_names import named_like, says
from clusterdeck.engine.reading.fields import Field
from clusterdeck.engine.reading.groups import owners
from clusterdeck.engine.reading.levels import NO_VALUE, TEXT, Levels, Text, matches, without

# As `item_separator`: the cells are lists as a program prints them.
BRACKETS = "[]"
SEPARATORS = (BRACKETS, ";", "|", "→", "->", ">", "\n", ",")

_SAMPLE = 300
# So many distinct cells are quicker to look through than a sample is to draw.
_FEW_NAMES = 1000
_TELLING = re.compile("|".join(map(re.escape, [*"[({", *SEPARATORS]))).search
_BRACKETED = r"(?s)^(?:frozenset\(\{|c\(|[\[({])(.*?)(?:\}\)|[\])}])$"
_RECORD = r"""^\[?\s*\{\s*["'][^"']*["']\s*:"""
_TOKENS = re.compile(
    r""""(?:[^"\\\0]|\\[^\0])*+"|'(?:[^'\\\0]|\\[^\0])*+'|[\[\]\0]|[^\s,\[\]\0][^,\[\]\0]*"""
).findall
# More words than an item has, on average, make prose.
_MOST_WORDS = 6


@dataclass(frozen=True, slots=True, eq=False)
class Listed:
    """Item `i` is in row `rows[i]` of the table. Rows ascend, and so do a row's `places`."""

    rows: Indices
    # Items that share a place stood in one inner list.
    places: Indices
    items: Levels
    notices: list[str]
    # If not, item `i` is the cell of row `i`.
    is_split: bool = False

    def spread(self, values: Array) -> Array:
        """From a value for each row of the table to one for each item."""
        return values[self.rows] if self.is_split else values


def listed_items(field: Field, separator: str | None) -> Listed:
    """Without a separator, each cell is one item."""
    if not separator:
        rows, places = np.arange(field.rows), np.zeros(field.rows, np.int64)
        if field.levels and field.levels.is_plain:
            return Listed(rows, places, field.levels, [])
        return Listed(rows, places, *items_of(field.name, field.as_written()))
    cells = field.as_written()
    starts, places, written = _split(without(cells.names, NO_VALUE).fill_null(""), separator)
    items, notices = items_of(field.name, written)
    # Each distinct cell was split once, and each row now takes the items of its own.
    lengths = np.append(np.diff(starts), 0)[cells.codes]
    row_starts = np.append(0, np.cumsum(lengths))
    rows = owners(row_starts)
    at = np.arange(len(rows)) + (starts[cells.codes] - row_starts[:-1])[rows]
    return Listed(rows, places[at], Levels(items.codes[at], items.names), notices, is_split=True)


def separator_of(field: Field, *, asked: bool = False) -> str | None:
    """What separates the items, if the cells are lists. `asked`: the user says that they are."""
    if field.written is None or field.type in ("numeric", "date"):
        return None
    few = field.written.names if isinstance(field.written, Levels) else None
    if few is not None and len(few) <= _FEW_NAMES and not _TELLING("".join(few.to_pylist())):
        return None
    cells = _sample(field)
    if not _TELLING("".join(cells.to_pylist())):
        return None
    if matches(cells, _BRACKETED).mean() > 0.9:
        return None if matches(cells, _RECORD).any() else BRACKETS
    named = asked or says("list", field.name) or says("path", field.name)
    for separator in SEPARATORS[1:]:
        holding = np.count_nonzero(np.asarray(pc.match_substring(cells, separator)))
        if holding > len(cells) * (0.05 if named else 0.25):
            return separator if named or _recurrence(cells, separator) else None
    return None


def list_columns(fields: Fields, role: str = "list") -> list[str]:
    """Those that are named for `role` come first, then those whose items recur the most."""
    found = {
        name: _recurrence(_sample(field), separator)
        for name, field in fields.items()
        if (separator := separator_of(field))
    }
    ranked = sorted(found, key=lambda name: -found[name])
    return list(dict.fromkeys([*named_like(role, ranked), *ranked]))


def _sample(field: Field) -> Text:
    # The filled cells of a sparse column may all lie between those of an even sample.
    sparse = field.missing > field.rows / 2
    filled = np.flatnonzero(~is_missing(field)) if sparse else range(field.rows)
    cells = field.text_at(np.asarray(filled[:: max(1, len(filled) // _SAMPLE)], np.int64))
    return pc.utf8_slice_codeunits(without(cells, NO_VALUE).drop_null(), 0, 10_000)


def _recurrence(cells: Text, separator: str) -> float:
    """The share of items that also turn up at another place of a list, as a town never does."""
    starts, places, items = _split(cells, separator)
    words = pc.list_value_length(pc.utf8_split_whitespace(items.names))
    if not len(places) or pc.mean(words).as_py() > _MOST_WORDS:
        return 0.0
    from_end = np.repeat(starts[1:], np.diff(starts)) - np.arange(len(places))
    spots = [
        Counter(item for item, _ in set(zip(items.codes, each, strict=True)))
        for each in (places, from_end)
    ]
    share = min(sum(count > 1 for count in each.values()) for each in spots) / len(items.names)
    return share if share > 0.02 else 0.0


def _split(cells: Text, separator: str) -> tuple[Indices, Indices, Levels]:
    """Where each cell's items start, the place of each item in its cell, and the items."""
    if separator == BRACKETS:
        return _split_brackets(cells)
    lists = pc.split_pattern(cells, separator)
    starts = np.asarray(lists.offsets, dtype=np.int64)
    items = Levels.of(pc.utf8_trim_whitespace(lists.flatten()))
    return starts, np.arange(starts[-1]) - starts[owners(starts)], items


def _split_brackets(cells: Text) -> tuple[Indices, Indices, Levels]:
    inner = pc.replace_substring_regex(pc.replace_substring(cells, "\0", ""), _BRACKETED, r"\1")
    tokens = Levels.of(pa.array(_TOKENS("\0".join(inner.to_pylist()) + "\0"), TEXT))
    names = tokens.names.to_pylist()

    def where(token: str) -> Indices:
        return np.asarray(tokens.codes == (names.index(token) if token in names else -1), np.int64)

    def within_cell(marks: Indices) -> Indices:
        before = np.cumsum(marks) - marks
        return np.asarray(before - before[cell_starts][cell], np.int64)

    ends, opens, closes = where("\0"), where("["), where("]")
    cell = np.cumsum(ends) - ends
    cell_starts = np.append(0, np.flatnonzero(ends)[:-1] + 1)
    is_item = (ends + opens + closes) == 0
    # A place is over after an item outside any inner list, or at the end of such a list.
    outside = within_cell(opens - closes) - closes <= 0
    places = within_cell((outside & (is_item | (closes > 0))).astype(np.int64))
    starts = np.append(0, np.cumsum(np.bincount(cell[is_item], minlength=len(cells))))
    items = Levels(tokens.codes[is_item], tokens.names)
    return starts, places[is_item], items.renamed(pa.array(map(_unquoted, names), TEXT))


def _unquoted(token: str) -> str:
    if len(token) < 2 or token[0] not in "\"'" or token[-1] != token[0]:
        return "" if token.strip() in ("None", "set()", "[", "]", "\0") else token.strip()
    if "\\" not in token:
        return token[1:-1]
    try:
        with warnings.catch_warnings(action="ignore"):
            text = json.loads(token) if token[0] == '"' else ast.literal_eval(token)
        return str(text).encode().decode()
    except (ValueError, SyntaxError):
        return token[1:-1]

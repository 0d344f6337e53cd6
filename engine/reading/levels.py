"""Text as codes into its distinct values, so that each value is cleaned only once."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from clusterdeck.engine.arrays import Array, Codes, Indices, Mask
from clusterdeck.engine.reading.wording import counted, quoted

# An Arrow array of `TEXT`.
Text = Any
TEXT = pa.large_string()

# Lower case. The first group is never a name; the second can be one, but never a number.
NO_VALUE = ("", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "nat", "null", "\\n")
NO_CATEGORY = (*NO_VALUE, "?", "~", ":", "-", "--", "–", "—", ".", "..", "...", "(blank)")
_FORMULA_ERRORS = ("#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!", "#nv", "#wert!")
NO_NUMBER = (*NO_CATEGORY, *_FORMULA_ERRORS, "none", "nil", "missing", "unknown", "k.a.", "n.d.")

# Shorter values are codes, in which case can matter: "a" and "A", "mW" and "MW".
_SHORTEST_WORD = pa.scalar(3)
# Answers are words however short: these, and the letters of a column that has only one such pair.
_ANSWERS = pa.array(["no", "ok", "ja", "si", "si\u0301"], TEXT)
_LETTER_PAIRS = {"y", "n"}, {"j", "n"}, {"t", "f"}, {"m", "f"}, {"m", "w"}
_PROBE = 4096
_NO_CODE = np.array([-1], np.int32)
# Up to so many, calling Arrow takes longer than the work.
_FEW_CODES, _FEW_NAMES = 4096, 500
_ENDS = "." + "".join(filter(str.isspace, map(chr, range(128))))
_DENSE = pc.RankOptions(tiebreaker="dense")
_STRINGS = pd.StringDtype(na_value=np.nan)


@dataclass(frozen=True, slots=True, eq=False)
class Levels:
    """Row `r` holds `names[codes[r]]`, or nothing where the code is -1."""

    codes: Codes
    names: Text
    # These come from `tidied`, which met no marker and merged no spelling.
    is_plain: bool = False

    @classmethod
    def of(cls, text: Text) -> "Levels":
        """Of text, or of an Arrow dictionary array, whose names need not all be in use."""
        encoded = in_one_piece(text).dictionary_encode()
        names = encoded.dictionary
        return cls(_codes(encoded.indices), names if names.type == TEXT else names.cast(TEXT))

    @classmethod
    def chained(cls, columns: Sequence["Levels"]) -> "Levels":
        """One below the other. A name that several have is there several times."""
        firsts = np.cumsum([0, *(len(each.names) for each in columns[:-1])], dtype=np.int32)
        pairs = zip(columns, firsts, strict=True)
        codes = np.concatenate([np.where(c.codes < 0, -1, c.codes + first) for c, first in pairs])
        return cls(codes, pa.concat_arrays([each.names for each in columns]))

    def sorted(self) -> "Levels":
        return self.renamed(self.names)

    def counts(self) -> Indices:
        return level_sizes(self.codes, len(self.names))

    def spelled(self, rows: Array | slice = slice(None)) -> Text:
        codes = self.codes[rows]
        return self.names.take(pa.array(codes, mask=codes < 0))

    def used(self) -> "Levels":
        """Without the names that no row has."""
        # Few names tend to show in the first rows.
        for codes in self.codes[:_PROBE], self.codes:
            if np.count_nonzero(sizes := level_sizes(codes, len(self.names))) == len(sizes):
                return self
        occurs = sizes > 0
        return Levels(self._moved(np.cumsum(occurs, dtype=np.int32) - 1), self.names.filter(occurs))

    def renamed(self, names: Text) -> "Levels":
        """With a new name for each old one, sorted. Equal names merge, and a null is missing."""
        places = np.asarray(pc.rank(names, options=_DENSE), np.int32) - np.int32(1)
        if names.null_count:
            places[places == places.max()] = -1  # Nulls rank last.
        elif (places[1:] > places[:-1]).all():
            return Levels(self.codes, names)
        holders = np.empty(places.max() + 2, np.int64)
        holders[places] = np.arange(len(places))
        return Levels(self._moved(places), names.take(holders[:-1]))

    def _moved(self, moves: Codes) -> Codes:
        if len(self.codes) <= _FEW_CODES:
            return np.concatenate([moves, _NO_CODE]).take(self.codes)
        # Arrow takes by 32-bit codes as they are, where NumPy would first widen them.
        return _codes(pa.array(np.concatenate([_NO_CODE, moves])).take(self.codes + np.int32(1)))


def level_sizes(codes: Array, count: int) -> Indices:
    """How many rows have each of `count` levels. Those with -1 have none."""
    return np.bincount(np.add(codes, 1, dtype=np.int64), minlength=count + 1)[1:]


def _codes(places: pa.Array) -> Codes:
    places = places if places.type == pa.int32() else places.cast(pa.int32())
    return writable(places.fill_null(-1) if places.null_count else places)


def writable(numbers: pa.Array) -> Array:
    """Without a copy if possible. Arrow's own view is read-only, which kernels do not take."""
    kind, start = numbers.type.to_pandas_dtype(), numbers.offset
    values = np.frombuffer(numbers.buffers()[1] or b"", kind, start + len(numbers))[start:]
    return values if values.flags.writeable else values.copy()


def in_one_piece(cells: pa.Array | pa.ChunkedArray) -> pa.Array:
    if not isinstance(cells, pa.ChunkedArray):
        return cells
    return cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks()


def as_column(text: Text) -> pd.api.extensions.ExtensionArray:
    return pd.array(text, dtype=_STRINGS)


def mask(flags: Any) -> Mask:
    return np.asarray(flags.fill_null(False) if flags.null_count else flags, dtype=bool)


def matches(text: Text, pattern: str) -> Mask:
    return mask(pc.match_substring_regex(text, pattern))


def without(text: Text, markers: tuple[str, ...]) -> Text:
    """Trimmed, and null where it is one of the lower-case `markers`."""
    text = pc.utf8_trim_whitespace(text)
    marked = pc.is_in(pc.ascii_lower(text), options=_among(markers))
    return pc.if_else(marked, None, text) if marked.true_count else text


@functools.cache
def _among(markers: tuple[str, ...]) -> pc.SetLookupOptions:
    return pc.SetLookupOptions(pa.array(markers, TEXT))


def _if_plain(levels: Levels, markers: tuple[str, ...]) -> Levels | None:
    """Sorted, if the names are few and surely need no tidying. That is the usual category."""
    if len(levels.names) > _FEW_NAMES:
        return None
    names = levels.names.to_pylist()
    stems = {it.lower() for it in names if it and it.isascii() and it == it.strip(_ENDS)}
    if len(stems) < len(names) or not stems.isdisjoint(markers):
        return None
    if (ordered := sorted(names)) == names:
        return Levels(levels.codes, levels.names, is_plain=True)
    place_of = dict(zip(ordered, range(len(names)), strict=True))
    places = np.fromiter(map(place_of.__getitem__, names), np.int32)
    return Levels(levels._moved(places), pa.array(ordered, TEXT), is_plain=True)


def tidied(levels: Levels, markers: tuple[str, ...]) -> tuple[Levels, str]:
    """Sorted levels, each word in its most frequent spelling, and a remark if any changed."""
    if plain := _if_plain(levels, markers):
        return plain, ""
    names = without(levels.names, markers)
    is_ascii = pc.string_is_ascii(names).false_count == 0
    folded = pc.ascii_lower(names) if is_ascii else pc.utf8_lower(pc.utf8_normalize(names, "NFKD"))
    stems = pc.utf8_rtrim(folded, ".")
    distinct = stems.drop_null().unique()
    if len(distinct) == len(names) - names.null_count:
        found = levels.renamed(names)
        return Levels(found.codes, found.names, is_plain=not names.null_count), ""
    long = pc.greater_equal(pc.utf8_length(names), _SHORTEST_WORD)
    paired = len(distinct) == 2 and set(distinct.to_pylist()) in _LETTER_PAIRS
    answers = pc.is_in(stems, distinct if paired else _ANSWERS)
    words = pc.or_(pc.and_not(long, pc.utf8_is_digit(names)), answers)
    keys = Levels.of(pc.if_else(words, stems, names))
    ranking = pa.table({"count": levels.counts(), "name": names})
    ranking = ranking.append_column("plain", pc.equal(names, folded))
    keys_in_turn = [("count", "descending"), ("plain", "descending"), ("name", "ascending")]
    order = np.asarray(pc.sort_indices(ranking, keys_in_turn))
    kept, first = np.unique(keys.codes[order], return_index=True)
    usual = names.take(order[first][np.searchsorted(kept, keys.codes)])
    changed = np.flatnonzero(mask(pc.not_equal(usual, names)))
    if not len(changed):
        return levels.renamed(names), ""
    old, new = (quoted(text[changed[0]].as_py()) for text in (names, usual))
    remark = f"{counted(len(changed), 'spelling')} merged with the usual one ({old} is {new})"
    return levels.renamed(usual), remark

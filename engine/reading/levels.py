"""Text as codes into its distinct values, so that each value is cleaned only once."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from clusterdeck.engine.arrays import Codes, Indices, Mask
from clusterdeck.engine.reading.wording import counted, quoted

# An Arrow array of `TEXT`.
Text = Any
TEXT = pa.large_string()

# Lower case. The first group is never a name; the second can be one, but never a number.
NO_VALUE = ("", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "nat", "null", "\\n")
NO_CATEGORY = (*NO_VALUE, "?", ":", "-", "--", "–", "—", ".", "..", "...", "(blank)")
_FORMULA_ERRORS = ("#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!", "#nv", "#wert!")
NO_NUMBER = (*NO_CATEGORY, *_FORMULA_ERRORS, "none", "nil", "missing", "unknown", "k.a.", "n.d.")

# Shorter values are codes, in which case can matter: "a" and "A", "mW" and "MW".
_SHORTEST_WORD = 3


@dataclass(frozen=True, slots=True, eq=False)
class Levels:
    """Row `r` holds `names[codes[r]]`, or nothing where the code is -1."""

    codes: Codes
    names: Text

    @classmethod
    def of(cls, text: Text) -> "Levels":
        encoded = text.dictionary_encode()
        codes = encoded.indices.fill_null(-1) if text.null_count else encoded.indices
        return cls(codes.to_numpy(), encoded.dictionary)

    def counts(self) -> Indices:
        return np.bincount(self.codes + 1, minlength=len(self.names) + 1)[1:]

    def renamed(self, names: Text) -> "Levels":
        """With a new name for each old one, sorted. Equal names merge, and a null is missing."""
        distinct = names.drop_null().unique().sort()
        moves = pc.index_in(names, distinct).fill_null(-1).to_numpy()
        # Arrow takes by 32-bit codes as they are, where NumPy would first widen them.
        codes = pa.array(np.append(np.int32(-1), moves)).take(self.codes + np.int32(1))
        return Levels(codes.to_numpy(zero_copy_only=False, writable=True), distinct)


def as_column(text: Text) -> pd.api.extensions.ExtensionArray:
    return pd.array(text, dtype="str")


def mask(flags: Any) -> Mask:
    return np.asarray(flags.fill_null(False), dtype=bool)


def matches(text: Text, pattern: str) -> Mask:
    return mask(pc.match_substring_regex(text, pattern))


def without(text: Text, markers: tuple[str, ...]) -> Text:
    """Trimmed, and null where it is one of the lower-case `markers`."""
    text = pc.utf8_trim_whitespace(text)
    marked = pc.is_in(pc.ascii_lower(text), pa.array(markers, TEXT))
    return pc.if_else(marked, None, text) if marked.true_count else text


def tidied(levels: Levels, markers: tuple[str, ...]) -> tuple[Levels, str]:
    """Sorted levels, each word in its most frequent spelling, and a remark if any changed."""
    names = without(levels.names, markers)
    folded = pc.utf8_lower(pc.utf8_normalize(names, "NFKD"))
    words = pc.and_(
        pc.greater_equal(pc.utf8_length(names), _SHORTEST_WORD), pc.invert(pc.utf8_is_digit(names))
    )
    keys = Levels.of(pc.if_else(words, pc.utf8_rtrim(folded, "."), names))
    if len(keys.names) == len(names) - names.null_count:
        return levels.renamed(names), ""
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

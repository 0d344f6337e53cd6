"""Free text as counts of its words, or of its runs of letters."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clusterdeck.engine.arrays import Indices
from clusterdeck.engine.reading.levels import TEXT, Levels, Text, mask

# A scipy CSR array.
Sparse = Any

BLOCK_CELLS = 20_000
_MOST_ROWS = 30_000
_MOST_BYTES = 10_000_000
_MOST_TERMS = 5000
_MOST_LETTERS = 200
_RUNS = (2, 3)
# Negations stay, since they carry the meaning of a complaint.
_FILLERS = (
    "about after all also am an and any are as at be because been before being but by can could "
    "did do does for from had has have he her here him his how if in into is it its just ll me "
    "my of on or our re she should so some such than that the their them then there these they "
    "this those to too us ve very was we were what when where which while who will with would "
    "you your"
)


@dataclass(frozen=True, slots=True, eq=False)
class Terms:
    """Every occurrence of a term, and the cell that it is in."""

    cells: int
    owners: Indices
    terms: Text

    def counts(self, vocabulary: Text) -> Sparse:
        """A row per cell and a column per entry of `vocabulary`."""
        from scipy.sparse import csr_array  # Deferred to keep start-up fast.

        columns = np.asarray(pc.index_in(self.terms, vocabulary).fill_null(-1))
        known = columns >= 0
        entries = np.ones(int(known.sum())), (self.owners[known], columns[known])
        return csr_array(entries, shape=(self.cells, len(vocabulary)))

    def common(self, least: int) -> Text:
        """The most widespread terms that are in at least so many cells, sorted."""
        every = self.terms.unique().sort()
        cells = np.bincount(self.counts(every).indices, minlength=len(every))
        best = np.argsort(-cells, kind="stable")[:_MOST_TERMS]
        return every.take(np.sort(best[cells[best] >= least]))


@dataclass(frozen=True, slots=True, eq=False)
class Wording:
    """Which of the most widespread words each row has, in any of some columns."""

    words: list[str]
    # A row per row and a column per word, of ones.
    present: Sparse

    @classmethod
    def of(cls, columns: list[Levels]) -> "Wording":
        from scipy.sparse import vstack  # Deferred to keep start-up fast.

        words = words_in(pa.concat_arrays([sample_of(levels) for levels in columns])).common(1)
        counts: Sparse = 0
        for levels in columns:
            # The last row stands for a missing cell.
            cells = pa.concat_arrays([levels.names, pa.array([""], TEXT)])
            starts = range(0, len(cells), BLOCK_CELLS)
            blocks = [words_in(cells[at : at + BLOCK_CELLS]).counts(words) for at in starts]
            counts = vstack(blocks, format="csr")[levels.codes] + counts
        return cls(words.to_pylist(), counts.sign())


def sample_of(levels: Levels) -> Text:
    """The filled cells, or as many as are quick to learn from. Their order does not matter."""
    codes = np.sort(levels.codes[levels.codes >= 0])
    most = min(_MOST_ROWS, 2 + _MOST_BYTES * len(levels.names) // (1 + levels.names.nbytes))
    if len(codes) > most:
        codes = np.random.default_rng(0).choice(codes, most, replace=False)
    return levels.names.take(codes)


def words_in(cells: Text) -> Terms:
    """In lower case, without single letters and English filler words."""
    pieces = pc.split_pattern_regex(_folded(cells), r"[^\pL\pN\pM]+")
    words = pc.list_flatten(pieces)
    filler = pc.is_in(words, pa.array(_FILLERS.split(), TEXT))
    kept = mask(pc.and_not(pc.greater(pc.utf8_length(words), 1), filler))
    return Terms(len(cells), np.asarray(pc.list_parent_indices(pieces))[kept], words.filter(kept))


def letters_in(cells: Text) -> Terms:
    """For names, codes and scripts without spaces, where whole words seldom recur."""
    rest = pc.replace_substring_regex(_folded(cells), r"(?s)^(.+)$", r" \1 ")
    rest, owners = pc.utf8_slice_codeunits(rest, 0, _MOST_LETTERS), np.arange(len(cells))
    found_owners, found = [owners[:0]], [rest[:0]]
    while len(rest):
        lengths = np.asarray(pc.utf8_length(rest).fill_null(0))
        for run in _RUNS:
            found_owners.append(owners[lengths >= run])
            found.append(pc.utf8_slice_codeunits(rest.filter(lengths >= run), 0, run))
        longer = lengths > _RUNS[0]
        rest, owners = pc.utf8_slice_codeunits(rest.filter(longer), 1), owners[longer]
    return Terms(len(cells), np.concatenate(found_owners), pa.concat_arrays(found))


def _folded(cells: Text) -> Text:
    return pc.utf8_lower(pc.utf8_normalize(cells, "NFKC"))

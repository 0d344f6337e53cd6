"""A column of free text: TF-IDF, then a truncated SVD."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from clusterdeck.engine.arrays import Matrix, Vector
from clusterdeck.engine.features.terms import BLOCK_CELLS, Sparse, letters_in, sample_of, words_in
from clusterdeck.engine.reading.levels import TEXT, Levels

_DECIMALS = 6
# A shorter row lies outside the directions kept, and lengthening it would magnify rounding.
_SHORTEST = 1e-3
_WORDS_SHOWN = 3


@dataclass(frozen=True, slots=True)
class TextStep:
    name: str
    # Whether the terms are runs of letters rather than words.
    letters: bool
    terms: tuple[str, ...]
    idf: tuple[float, ...]
    # A direction per feature, with an entry per term.
    components: tuple[tuple[float, ...], ...]
    # The root of the features' summed variances, before they are scaled.
    spread: float = 1.0
    # The deviation of a typical number column.
    size: float = 1.0
    weight: float = 1.0

    def __post_init__(self) -> None:
        lengths = {len(self.terms), len(self.idf), *map(len, self.components)}
        if not self.components or len(lengths) > 1 or min(self.spread, self.size, self.weight) <= 0:
            raise ValueError(f"the terms of {self.name} do not match their weights")

    @property
    def names(self) -> list[str]:
        return [f"{self.name} text {number + 1}" for number in range(len(self.components))]

    @property
    def height(self) -> float:
        """All the features together vary as much as one number column."""
        return self.size * self.weight / self.spread

    def forward(self, levels: Levels) -> Matrix:
        """A row per level, and a last one of zeros for a missing cell."""
        split, terms = letters_in if self.letters else words_in, pa.array(self.terms, TEXT)
        idf, basis = np.array(self.idf), np.array(self.components).T
        points = np.zeros((len(levels.names) + 1, basis.shape[1]))
        for start in range(0, len(levels.names), BLOCK_CELLS):
            counts = split(levels.names[start : start + BLOCK_CELLS]).counts(terms)
            block = _unit_length(_tf_idf(counts, idf) @ basis)
            points[start : start + len(block)] = block * self.height
        return points

    def restore(self, block: Matrix) -> list[str]:
        """The terms that weigh most at each point."""
        basis, shown = np.array(self.components), []
        for point in block:
            weights = point @ basis
            best = np.argsort(-weights, kind="stable")[:_WORDS_SHOWN]
            shown.append(", ".join(self.terms[at].strip() for at in best if weights[at] > 0))
        return shown


def fit_text(name: str, levels: Levels, dimensions: int) -> TextStep:
    from sklearn.utils.extmath import randomized_svd  # Deferred to keep start-up fast.

    cells = sample_of(levels)
    found = words_in(cells)
    counts = found.counts(terms := found.common(2))
    # Most cells must share a word with another, and not the same words with all.
    telling = counts[:, np.bincount(counts.indices, minlength=len(terms)) < len(cells)]
    if letters := bool(np.count_nonzero(np.diff(telling.indptr)) < len(cells) / 2):
        found = letters_in(cells)
        counts = found.counts(terms := found.common(1))
    idf = np.log((1 + len(cells)) / (1 + np.bincount(counts.indices))) + 1
    weighted = _tf_idf(counts, idf)
    _, sizes, basis = randomized_svd(weighted, min(dimensions, *weighted.shape), random_state=0)
    basis = basis[sizes > sizes[0] * 10.0**-_DECIMALS].round(_DECIMALS)
    spread = float(np.sqrt(_unit_length(weighted @ basis.T).var(axis=0).sum()))
    components = tuple(map(tuple, basis.tolist()))
    step = TextStep(name, letters, tuple(terms.to_pylist()), tuple(idf.tolist()), components)
    return replace(step, spread=spread) if spread > _SHORTEST else step


def _tf_idf(counts: Sparse, idf: Vector) -> Sparse:
    """Rows of length 1, in which a repeated term counts by its logarithm."""
    weighted = counts.copy()
    weighted.data = (1 + np.log(counts.data)) * idf[counts.indices]
    lengths = np.sqrt(weighted.power(2).sum(axis=1))
    weighted.data /= np.repeat(lengths, np.diff(weighted.indptr))
    return weighted


def _unit_length(points: Matrix) -> Matrix:
    lengths: Matrix = np.linalg.norm(points, axis=1, keepdims=True)
    return points / np.maximum(lengths, _SHORTEST)

"""A clustering against known classes. Noise is one more group; a negative class is unknown."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Array, Codes, Indices, Mask
from clusterdeck.engine.contract.outcomes import NOISE

# Only this many of the largest classes and groups are paired off.
_MATCHED = 1_000


@dataclass(frozen=True, slots=True, eq=False)
class Agreement:
    """The cells of the table of classes against groups that hold any rows."""

    classes: Indices
    labels: Indices
    counts: Indices

    @classmethod
    def of(cls, classes: Array, labels: Codes) -> "Agreement":
        known, width = classes >= 0, int(labels.max()) + 2
        pairs = classes[known].astype(np.int64) * width + labels[known] - NOISE
        cells, counts = np.unique(pairs, return_counts=True)
        return cls(cells // width, cells % width + NOISE, counts)

    @property
    def rows(self) -> int:
        return int(self.counts.sum())

    def adjusted_rand(self) -> float | None:
        if self.rows < 2:
            return None
        theirs, ours = map(_pairs, self._margins())
        chance, best = ours * theirs / (self.rows * (self.rows - 1) / 2), (ours + theirs) / 2
        return 1.0 if best == chance else (_pairs(self.counts) - chance) / (best - chance)

    def mutual_information(self) -> float | None:
        """Adjusted for chance, over the mean of the two entropies (Vinh, Epps and Bailey, 2010)."""
        if self.rows < 2:
            return None
        theirs, ours = self._margins()
        if len(theirs) == len(ours) == len(self.counts):
            return 1.0
        best = (_entropy(theirs) + _entropy(ours)) / 2
        chance = _chance_information(theirs, ours)
        return (2 * best - _entropy(self.counts) - chance) / (best - chance)

    def matches(self) -> dict[int, int]:
        """The class of each label, paired one to one so that the most rows agree.

        Noise stands for a class only if it is mostly that class, and some rows are clustered.
        """
        from scipy.optimize import linear_sum_assignment

        sides = self.classes, self.labels - NOISE
        largest = [
            np.argsort(-np.bincount(s, self.counts), kind="stable")[:_MATCHED] for s in sides
        ]
        kept = np.isin(sides[0], largest[0]) & np.isin(sides[1], largest[1])
        noise = self.labels == NOISE
        kept &= ~noise | ((2 * self.counts > self.counts[noise].sum()) & ~noise.all())
        classes, across = np.unique(self.classes[kept], return_inverse=True)
        labels, down = np.unique(self.labels[kept], return_inverse=True)
        table = np.zeros((len(labels), len(classes)))
        table[down, across] = self.counts[kept]
        pairs = zip(*linear_sum_assignment(table, maximize=True), strict=True)
        return {int(labels[one]): int(classes[other]) for one, other in pairs if table[one, other]}

    def _margins(self) -> tuple[Indices, Indices]:
        theirs, ours = (np.bincount(s, self.counts) for s in (self.classes, self.labels - NOISE))
        return theirs[theirs > 0].astype(np.int64), ours[ours > 0].astype(np.int64)


def misplaced(classes: Array, labels: Codes, matches: dict[int, int]) -> Mask:
    """The rows whose class is known, and is not the one that their group is paired with."""
    expected = np.full(labels.max() + 2, -1)
    expected[list(matches)] = list(matches.values())
    wrong: Mask = (classes >= 0) & (classes != expected[labels])
    return wrong


def _pairs(sizes: Indices) -> float:
    return float(sizes.astype(float) @ (sizes - 1) / 2)


def _entropy(sizes: Indices) -> float:
    shares = sizes / sizes.sum()
    return float(-shares @ np.log(shares))


def _chance_information(theirs: Indices, ours: Indices) -> float:
    """The mean mutual information of shuffled labels: each cell's count is hypergeometric."""
    rows = int(ours.sum())
    log_factorial = np.append(0, np.cumsum(np.log(np.arange(1, rows + 1))))
    sizes, copies = np.unique(ours, return_counts=True)
    total = 0.0
    for size, times in zip(*np.unique(theirs, return_counts=True), strict=True):
        # Counts beyond ten standard deviations add nothing that a float can hold.
        middle = size * sizes / rows
        reach = 10 * np.sqrt(middle) + 20
        low = np.maximum((middle - reach).astype(int), size + sizes - rows).clip(1)
        spans = np.minimum((middle + reach).astype(int), np.minimum(size, sizes)) - low + 1
        count = np.arange(spans.sum()) + np.repeat(low - (np.cumsum(spans) - spans), spans)
        other = np.repeat(sizes, spans)
        above = sum(log_factorial[n] for n in (size, other, rows - size, rows - other))
        cells = rows, count, size - count, other - count, rows - size - other + count
        chances = np.exp(above - sum(log_factorial[n] for n in cells))
        information = count / rows * np.log(rows * count / (size * other))
        total += times * (np.repeat(copies, spans) * chances) @ information
    return float(total)

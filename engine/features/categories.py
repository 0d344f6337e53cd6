"""A column of unordered levels, as one-hot columns."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from clusterdeck.engine.arrays import Codes, Matrix
from clusterdeck.engine.features.cells import positions
from clusterdeck.engine.reading.levels import TEXT, Levels


@dataclass(frozen=True, slots=True)
class CategoryStep:
    name: str
    levels: tuple[str, ...]
    # Whether all other levels share a column, and whether missing cells have one.
    other: bool
    missing: bool
    # The deviation of a typical number column.
    size: float = 1.0
    weight: float = 1.0

    def __post_init__(self) -> None:
        if not self.every_level or min(self.size, self.weight) <= 0:
            raise ValueError(f"the levels of {self.name} are impossible")

    @property
    def every_level(self) -> tuple[str, ...]:
        return (*self.levels, *["(other)"] * self.other, *["(missing)"] * self.missing)

    @property
    def is_pair(self) -> bool:
        """Of two levels, the second one's column says it all."""
        return len(self.levels) + self.other + self.missing == 2

    @property
    def names(self) -> list[str]:
        return [f"{self.name}={level}" for level in self.every_level[self.is_pair :]]

    @property
    def height(self) -> float:
        """Rows that differ in a category are as far apart as two typical rows in a number."""
        return self.size * self.weight * (2**0.5 if self.is_pair else 1)

    def codes(self, levels: Levels) -> Codes:
        """Each row's place in `every_level`, or -1 if it has none."""
        if not self.missing and levels.names.equals(pa.array(self.levels, TEXT)):
            return levels.codes
        places = positions(levels, self.every_level)
        if self.other:
            places[places < 0] = len(self.levels)
        of_missing = len(self.levels) + self.other if self.missing else -1
        return np.append(places, np.int32(of_missing)).take(levels.codes)

    def write(self, codes: Codes, block: Matrix) -> None:
        """Into zeros. A row without a level is equally far from every level."""
        if self.is_pair:
            block[:, 0] = np.array([0, self.height, self.height / 2]).take(codes)
        else:
            rows = np.flatnonzero(codes >= 0)
            block[rows, codes[rows]] = self.height

    def restore(self, block: Matrix) -> list[str]:
        nearest = block[:, 0] > self.height / 2 if self.is_pair else block.argmax(axis=1)
        return list(np.array(self.every_level, dtype=object).take(nearest))


def fit_category(name: str, levels: Levels, max_levels: int) -> CategoryStep:
    kept = levels.names
    if len(kept) > max_levels:
        kept = kept.take(np.sort(np.argsort(-levels.counts(), kind="stable")[:max_levels]))
    names = tuple(kept.to_pylist())
    return CategoryStep(name, names, len(kept) < len(levels.names), bool(levels.codes.min() < 0))

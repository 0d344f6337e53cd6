"""Rows in colour groups: by a column, by bands of a score, or all alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from clusterdeck.components import palette
from clusterdeck.engine.arrays import Array, Vector
from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.running.jobs import Job, stage
from clusterdeck.pages.shared.row_map import cell_text


@dataclass(frozen=True, eq=False)
class Coloring:
    title: str
    # Each row's position in `colors`.
    slots: Array
    colors: Sequence[str]
    # Name, colour and size of each line of the legend.
    groups: list[tuple[str, str, int]]
    hint: str = ""

    @classmethod
    def of(
        cls, title: str, codes: Array, names: list[str], colors: Sequence[str], rest: str = ""
    ) -> "Coloring":
        """Rows with a negative code are grey, and are called `rest`."""
        slots = np.where(codes < 0, len(names), codes).astype(np.uint8)
        sizes = np.bincount(slots, minlength=len(names)).tolist()
        shades = [*colors[: len(names)], palette.GREY]
        return cls(title, slots, shades, list(zip([*names, rest], shades, sizes, strict=False)))


def plain(rows: int, name: str = "all rows", color: str = palette.ACCENT) -> Coloring:
    return Coloring.of("Colour", np.zeros(rows, int), [name], [color])


@stage
def by_column(job: Job, data: Dataset, name: str) -> Coloring:
    """A colour for each common value, or for each fifth of a number column with many values."""
    cells = data.cleaned(name)
    counts = cells.value_counts()
    if pd.api.types.is_numeric_dtype(cells) and len(counts) > len(palette.GROUPS):
        return by_fifths(name, cells.to_numpy())
    common = pd.Index(sorted(counts.index[: len(palette.GROUPS)]))
    codes = common.get_indexer(pd.Index(cells))
    rest = "missing" if cells.isna().sum() == (codes < 0).sum() else "other"
    return Coloring.of(name, codes, list(map(cell_text, common)), palette.GROUPS, rest)


def by_fifths(title: str, values: Vector) -> Coloring:
    """A value that fills more than its fifth, as zeros often do, leaves the others their bands."""
    known = np.isfinite(values)
    ascending, names = np.sort(values[known]), []
    tops: list[float] = []
    while len(ascending):
        tops.append(ascending[(len(ascending) - 1) // (len(palette.BANDS) - len(tops))])
        ends = (f"{end:,.6g}" for end in (ascending[0], tops[-1]))
        names.append(" to ".join(dict.fromkeys(ends)))
        ascending = ascending[np.searchsorted(ascending, tops[-1], "right") :]
    codes = np.where(known, np.searchsorted(tops, values), -1)
    return Coloring.of(title, codes, names, palette.BANDS, "missing")


def by_bands(title: str, values: Vector, edges: Sequence[float], colors: Sequence[str]) -> Coloring:
    """Fixed bands, so that a colour means the same on every map."""
    inner = (f"{low:g} to {high:g}" for low, high in pairwise(edges))
    names = [f"below {edges[0]:g}", *inner, f"from {edges[-1]:g}"]
    codes = np.where(np.isnan(values), -1, np.searchsorted(edges, values, "right"))
    return Coloring.of(title, codes, names, colors, "not scored")

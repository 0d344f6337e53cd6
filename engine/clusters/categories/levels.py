"""The features, parted into numbers and into variables that have levels."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from clusterdeck.engine.arrays import Array, Codes, Indices, Mask, Matrix, Vector
from clusterdeck.engine.clusters.shortfall import shortfall_notice
from clusterdeck.engine.contract.inputs import Features, Source
from clusterdeck.engine.neighbors.distinct import Distinct, count_distinct, distinct_rows
from clusterdeck.engine.neighbors.ranges import column_ranges
from clusterdeck.engine.reading.wording import listed
from clusterdeck.engine.running.jobs import Job, stage

# Which number columns are given levels: those of two values in a table with categories, those
# with very few values, or all.
Cut = Literal["flags", "coarse", "all"]

_QUARTILES = (0.25, 0.5, 0.75)
# A column with so few values has a level for each, if they repeat.
_OWN_LEVELS, _ROWS_PER_LEVEL = 10, 3
_COARSE_VALUES, _ROWS_PER_COARSE_VALUE, _FIRST_ROWS = 7, 20, 200
# A clear gap is this share of the column's range, and more than so many even spacings.
_GAP, _GAP_SPACINGS = 0.12, 8
_GAP_QUANTILES = 200
# Shares of the rows: no gap cuts off less, and no range between gaps is left with more.
_LEAST_RANGE, _LARGEST_RANGE = 0.04, 0.75


@dataclass(frozen=True, slots=True, eq=False)
class Variable:
    """A column with at least two levels, which lies in the feature columns `span`."""

    name: str
    span: slice
    weight: float
    # For each level, what the feature columns hold: for a range, its lowest and highest value.
    lows: Matrix
    highs: Matrix
    # A number column's levels are named only on demand, by `level_names`.
    names: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.lows)


@dataclass(frozen=True, slots=True, eq=False)
class Parted:
    """Constant columns are in neither part."""

    numbers: Indices
    variables: tuple[Variable, ...]
    # `codes[row, variable]` is a level.
    codes: Codes

    @property
    def notices(self) -> tuple[str, ...]:
        cut = [each.name for each in self.variables if (each.lows != each.highs).any()]
        if not cut:
            return ()
        return (
            "This method compares levels, so number columns were cut into ranges, at clear gaps "
            f"or else at quartiles: {listed(cut)}.",
        )


@stage
def parted(job: Job, features: Features, cut: Cut) -> Parted:
    values, sources = features.values, features.sources
    found = [_category(features, source) for source in sources if source.type == "category"]
    varied = np.less(*column_ranges(values))
    numbers = {
        at: source
        for source in sources
        for at in range(source.start, source.stop)
        if source.type != "category" and varied[at]
    }
    counted = cut == "coarse" or (cut == "flags" and found)
    counts = {at: _count_if_few(values[:, at]) for at in numbers if counted}
    for span in _dummy_runs(values, [at for at in counts if counts[at] == 2 and cut == "coarse"]):
        block = values[:, span] > values[:, span].min(axis=0)
        name = listed(features.names[span])
        found.append(_levels(name, span, 1.0, values, block @ np.arange(1, block.shape[1] + 1)))
        for at in range(span.start, span.stop):
            del numbers[at], counts[at]
    # Where there are hardly any finer columns, as in a survey, the coarse ones are the numbers.
    most = _COARSE_VALUES if cut == "coarse" and [*counts.values()].count(None) > 1 else 2
    for at in list(numbers):
        if cut == "all" or (counts.get(at) or np.inf) <= most:
            job.check()
            source = numbers.pop(at)
            name = source.name if source.type == "number" else features.names[at]
            found.append(_ranges(values[:, at].copy(), name, slice(at, at + 1), source.weight))
    found = sorted(
        (pair for pair in found if len(pair[0]) > 1), key=lambda pair: pair[0].span.start
    )
    codes = np.array([codes for _, codes in found], np.int32).reshape(len(found), len(features))
    return Parted(np.array([*numbers], np.int64), tuple(variable for variable, _ in found), codes.T)


@stage
def patterns(job: Job, features: Features, cut: Cut) -> Distinct:
    """The rows that can be told apart once the numbers are cut."""
    parts = parted(job, features, cut)
    if len(parts.numbers) or not parts.variables:
        return distinct_rows(job, features)
    keys, bound = np.zeros(len(features), np.int64), 1
    for variable, codes in zip(parts.variables, parts.codes.T, strict=True):
        if bound * len(variable) >= 2**62:
            keys, bound = np.unique(keys, return_inverse=True)[1], len(features)
        keys, bound = keys * len(variable) + codes, bound * len(variable)
    _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
    return Distinct(firsts, groups)


def count_patterns(job: Job, features: Features, cut: Cut, enough: int) -> int:
    """How many rows can be told apart, up to `enough`."""
    if cut == "all":
        return min(len(patterns(job, features, cut)), enough)
    return count_distinct(job, features, enough)


def shortfall_notices(job: Job, features: Features, cut: Cut, k: int) -> tuple[str, ...]:
    found = count_patterns(job, features, cut, k)
    if found == k:
        return ()
    if found == count_distinct(job, features, k):
        return (shortfall_notice(k, found),)
    return (
        f"With the numbers cut into ranges, only {found:,} kinds of row are left, so {k:,} "
        "clusters cannot be formed. Use a method for numbers to split them further.",
    )


def one_hot(codes: Array, variables: tuple[Variable, ...]) -> Matrix:
    """A column for each level of each variable."""
    starts = level_starts(variables)
    hot = np.zeros((len(codes), starts[-1]))
    np.put_along_axis(hot, codes.astype(np.int64) + starts[:-1], 1.0, axis=1)
    return hot


def level_starts(variables: tuple[Variable, ...]) -> Indices:
    """Where each variable's levels start in a list of all levels, and where the last ones end."""
    return np.cumsum([0, *map(len, variables)], dtype=np.int64)


def _count_if_few(column: Vector) -> int | None:
    """How many values there are, if they are two, or few and each in many rows."""
    most = max(2, min(_COARSE_VALUES, len(column) // _ROWS_PER_COARSE_VALUE))
    if len(np.unique(column[:_FIRST_ROWS])) > most:
        return None
    count = len(np.unique(column))
    return count if count <= most else None


def _dummy_runs(values: Matrix, two_valued: list[int]) -> Iterator[slice]:
    """Neighbouring columns that are one category, already one-hot: no row has two of them set."""
    runs: list[tuple[slice, Mask]] = []
    for at in two_valued:
        high = values[:, at] > values[:, at].min()
        if runs and runs[-1][0].stop == at and not (runs[-1][1] & high).any():
            runs[-1] = slice(runs[-1][0].start, at + 1), runs[-1][1] | high
        else:
            runs.append((slice(at, at + 1), high))
    return (span for span, _ in runs if span.stop - span.start > 1)


def _category(features: Features, source: Source) -> tuple[Variable, Array]:
    span = slice(source.start, source.stop)
    block = features.values[:, span]
    levels = (block[:, 0] > 0).astype(np.int64) if len(source.levels) == 2 else block.argmax(axis=1)
    variable, codes = _levels(source.name, span, source.weight, features.values, levels)
    names = tuple(source.levels[level] for level in np.flatnonzero(np.bincount(levels)))
    return replace(variable, names=names), codes


def _levels(
    name: str, span: slice, weight: float, values: Matrix, levels: Array
) -> tuple[Variable, Array]:
    """Numbered without those that no row has."""
    present = np.bincount(levels) > 0
    codes = (present.cumsum(dtype=np.int32) - 1)[levels]
    examples = np.empty(present.sum(), np.int64)
    examples[codes] = np.arange(len(codes))
    return Variable(name, span, weight, values[examples, span], values[examples, span]), codes


def _ranges(column: Vector, name: str, span: slice, weight: float) -> tuple[Variable, Array]:
    ordered = np.sort(column)
    lows = _range_starts(ordered)
    highs = np.append(ordered[np.searchsorted(ordered, lows[1:]) - 1], ordered[-1])
    codes = (column >= lows[1:, None]).sum(axis=0, dtype=np.int32)
    return Variable(name, span, weight, lows[:, None], highs[:, None]), codes


def _range_starts(ordered: Vector) -> Vector:
    rows = len(ordered)
    # The places where a range can start: equal values stay together.
    steps = np.flatnonzero(ordered[1:] != ordered[:-1]) + 1
    if len(steps) < max(2, min(_OWN_LEVELS, rows // _ROWS_PER_LEVEL)):
        return ordered[[0, *steps]]
    cuts = _gaps(ordered)
    if np.diff([0, *cuts, rows]).max() > _LARGEST_RANGE * rows:
        cuts += [steps[np.abs(steps - share * rows).argmin()] for share in _QUARTILES]
    return np.unique(ordered[[0, *cuts]])


def _gaps(ordered: Vector) -> list[int]:
    """The rows that follow a stretch with next to no values in it."""
    rows = len(ordered)
    marks = np.linspace(0, rows - 1, min(rows, _GAP_QUANTILES)).astype(int)
    marks = marks[len(marks) // 100 : len(marks) - len(marks) // 100]
    spaced = ordered[marks]
    least = (spaced[-1] - spaced[0]) * max(_GAP, min(_GAP_SPACINGS / len(np.unique(spaced)), 0.5))
    wide = np.flatnonzero(np.diff(spaced) > least)
    widest = (
        marks[at] + 1 + np.diff(ordered[marks[at] : marks[at + 1] + 1]).argmax() for at in wide
    )
    return [int(cut) for cut in widest if _LEAST_RANGE < cut / rows < 1 - _LEAST_RANGE]

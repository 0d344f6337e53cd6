"""Columns become a finite, scaled matrix."""

from dataclasses import dataclass, replace

import numpy as np

from clusterdeck.engine.arrays import Codes, Vector
from clusterdeck.engine.inputs import Features, Source
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading import limits
from clusterdeck.engine.reading.dates import DAY, instants
from clusterdeck.engine.reading.fields import Field
from clusterdeck.engine.reading.levels import NO_NUMBER, Levels, without
from clusterdeck.engine.recipe import Recipe

CANNOT_LOG = Problem("{name} has {what}, so it has no logarithm. Take it out of log.")
TOO_LARGE_UNSCALED = Problem(
    "{name} has values too large to measure distances with. Choose a scale other than none."
)
MATRIX_TOO_LARGE = Problem(
    "{rows:,} rows of {width:,} features, one-hot columns included, are more than the limit of "
    "{limit:,} values. Leave out some columns, first the categories with many levels."
)

# Rarer levels share one column.
MAX_LEVELS = 20
# Sums of squared differences stay finite below this.
_LARGEST = 1e140
_BLOCK_CELLS = 2**16


@dataclass(frozen=True, slots=True, eq=False)
class _Scaled:
    name: str
    values: Vector
    factor: float
    offset: float


@dataclass(frozen=True, slots=True, eq=False)
class _OneHot:
    names: list[str]
    # The column that is set in each row, or -1 for none.
    hot: Codes
    levels: tuple[str, ...]


def build_features(key: str, fields: list[Field], rows: int, recipe: Recipe) -> Features:
    for field in fields:
        if field.name in recipe.log and field.levels is not None:
            raise CANNOT_LOG.error(name=field.name, what="no numbers")
    hots = {f.name: _one_hot(f.name, f.levels) for f in fields if f.levels is not None}
    width = len(fields) + sum(len(hot.names) - 1 for hot in hots.values())
    if rows * width > limits.MAX_CELLS:
        raise MATRIX_TOO_LARGE.error(rows=rows, width=width, limit=limits.MAX_CELLS)
    scaled = {f.name: _scaled(f, recipe) for f in fields if f.name not in hots}
    weight = _typical_spread(list(scaled.values())) if hots else 1.0

    values, factor, offset = np.zeros((rows, width)), np.ones(width), np.zeros(width)
    names: list[str] = []
    positions, sources = [], []
    for field in fields:
        at = len(names)
        if hot := hots.get(field.name):
            # Rows that differ in a category are as far apart as two typical rows in a number.
            height = weight * (np.sqrt(2) if len(hot.names) == 1 else 1)
            set_rows = np.flatnonzero(hot.hot >= 0)
            values[set_rows, at + hot.hot[set_rows]] = height
            factor[at : at + len(hot.names)] = 1 / height
            names += hot.names
            sources.append(Source(field.name, "category", at, len(names), hot.levels))
        else:
            column = scaled[field.name]
            factor[at], offset[at] = column.factor, column.offset
            names.append(column.name)
            positions.append(at)
            sources.append(Source(field.name, "number", at, at + 1))
    # In blocks of rows, since a whole column of a C-ordered matrix misses the cache at each row.
    step = max(1024, _BLOCK_CELLS // width)
    for start in range(0, rows, step):
        block = values[start : start + step]
        for at, column in zip(positions, scaled.values(), strict=True):
            block[:, at] = column.values[start : start + step]
    plain = Features.of(key, values, tuple(names))
    return replace(plain, factor=factor, offset=offset, sources=tuple(sources))


def _one_hot(name: str, levels: Levels) -> _OneHot:
    kept = np.sort(np.argsort(-levels.counts(), kind="stable")[:MAX_LEVELS])
    names = levels.names.take(kept).to_pylist()
    column_of = np.full(len(levels.names) + 1, len(kept), dtype=np.int32)
    column_of[kept] = np.arange(len(kept))
    if len(kept) < len(levels.names):
        names.append("(other)")
    if (levels.codes < 0).any():
        column_of[-1] = len(names)
        names.append("(missing)")
    every = tuple(names)
    if len(names) == 2:  # The second column says it all.
        names, column_of = names[1:], column_of - np.int32(1)
    return _OneHot([f"{name}={level}" for level in names], column_of.take(levels.codes), every)


def _typical_spread(columns: list[_Scaled]) -> float:
    spreads = sorted(
        spread for column in columns if (spread := float(column.values.std())) > 1e-140
    )
    return spreads[(len(spreads) - 1) // 2] if spreads else 1.0


def _finite(field: Field, recipe: Recipe) -> Vector:
    values = field.numbers
    if values is None:
        values = instants(without(field.text, NO_NUMBER), field.name, recipe.date_order).values
    if field.type == "date":
        values = values / DAY
    finite = np.isfinite(values)
    if finite.all():
        return values
    known = values[finite] if finite.any() else np.zeros(1)
    # Halved first, so that the mean of the middle two cannot overflow.
    median = 2 * np.median(known / 2)
    return np.nan_to_num(values, nan=median, posinf=known.max(), neginf=known.min())


def _scaled(field: Field, recipe: Recipe) -> _Scaled:
    name, values = field.name, _finite(field, recipe)
    if name in recipe.log:
        if (least := values.min()) < 0:
            raise CANNOT_LOG.error(name=name, what="negative values")
        name, values = (
            (f"log({name})", np.log(values)) if least else (f"log(1 + {name})", np.log1p(values))
        )
    low, high = float(values.min()), float(values.max())
    if recipe.scale == "none":
        if max(-low, high) > _LARGEST:
            raise TOO_LARGE_UNSCALED.error(name=name)
        return _Scaled(name, values, 1.0, 0.0)
    if low == high:
        return _Scaled(name, np.zeros(len(values)), 1.0, low)
    # Dividing by a power of two is exact, and keeps squares from overflowing or vanishing.
    unit = float(np.ldexp(0.5, np.frexp(max(-low, high))[1]))
    values = values / unit
    if recipe.scale == "minmax":
        centre, spread = low / unit, high / unit - low / unit
    elif recipe.scale == "robust":
        lower, centre, upper = np.quantile(values, (0.25, 0.5, 0.75))
        spread = upper - lower if upper - lower > 1 / _LARGEST else values.std()
    else:
        centre = values.mean()
    values -= centre
    if recipe.scale == "standard":
        spread = np.sqrt(np.einsum("i,i", values, values) / (len(values) - 1))
    values /= spread
    return _Scaled(name, values, float(spread) * unit, float(centre) * unit)

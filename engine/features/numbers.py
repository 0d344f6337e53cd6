"""A column of numbers, dates or ordered levels: filled, clipped, transformed and scaled."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Array, Matrix, Vector
from clusterdeck.engine.features.cells import levels_of, numbers_of, positions
from clusterdeck.engine.features.principal import MODERATE
from clusterdeck.engine.reading.dates import DAY
from clusterdeck.engine.reading.fields import Field, as_floats
from clusterdeck.engine.recipe import Recipe

_KNOTS = 1000
_SCALING = np.divide, np.subtract, np.divide, np.multiply
# So many numbers stay in the processor's cache.
_CACHED = 2**16
_DAYS_OF_DATES = (-719_162, 2_932_896)


@dataclass(frozen=True, slots=True)
class NumberStep:
    """The fields apply in the order in which they stand."""

    name: str
    kind: Literal["number", "date", "ordered"]
    # Of an ordered column, which counts 0, 1, 2 and so on.
    levels: tuple[str, ...]
    # For a missing value. A median takes time, so it is None until it is needed.
    fill: float | None
    # The finite extremes, which stand in for infinities.
    low: float
    high: float
    clip: tuple[float, float] | None = None
    # "signed" is log(1 + x), mirrored for negative values.
    log: Literal["plain", "signed"] | None = None
    # Ascending values, and the rank of each from 0 to 1.
    knots: tuple[float, ...] = ()
    ranks: tuple[float, ...] = ()
    # (x / unit - center) / spread * weight
    unit: float = 1.0
    center: float = 0.0
    spread: float = 1.0
    weight: float = 1.0

    def __post_init__(self) -> None:
        if len(self.knots) != len(self.ranks) or min(self.unit, self.spread, self.weight) <= 0:
            raise ValueError(f"the scale of {self.name} is impossible")

    @property
    def names(self) -> list[str]:
        """Says what the feature holds once the scaling is undone."""
        name = f"order({self.name})" if self.levels else self.name
        if self.clip:
            name = f"clip({name})"
        if self.log == "plain":
            name = f"log({name})"
        elif self.log:
            name = f"signed log({name})" if self.low < 0 else f"log(1 + {name})"
        return [f"quantile({name})" if self.knots else name]

    @property
    def factor(self) -> float:
        return self.spread * self.unit / self.weight

    @property
    def offset(self) -> float:
        return self.center * self.unit

    @property
    def transforms(self) -> bool:
        return bool(self.clip or self.log or self.knots)

    def scaling(self, unit: float, center: float, spread: float) -> "NumberStep":
        """As `replace`, which takes as long as measuring a short column."""
        own = self.name, self.kind, self.levels, self.fill, self.low, self.high, self.clip, self.log
        return NumberStep(*own, self.knots, self.ranks, unit, center, spread, self.weight)

    def shaped(self, raw: Vector) -> Vector:
        """All but the scaling."""
        values = raw
        if not np.isfinite(raw).all():
            fill = np.nan if self.fill is None else self.fill
            values = np.nan_to_num(raw, nan=fill, posinf=self.high, neginf=self.low)
        if self.clip:
            values = np.clip(values, *self.clip)
        if self.log == "plain":
            # A new row may have a zero where the first rows had none.
            values = np.log(np.where(values > 0, values, self.low))
        elif self.log:
            values = np.sign(values) * np.log1p(np.abs(values))
        return np.interp(values, self.knots, self.ranks).clip(0, 1) if self.knots else values

    def forward(self, raw: Vector) -> Vector:
        return rescaled(np.array([self.shaped(raw)]), scales_of([self])).ravel()

    def restore(self, block: Array) -> Any:
        values = (block[:, 0] / self.weight * self.spread + self.center) * self.unit
        if self.knots:
            values = np.interp(values, self.ranks, self.knots)
        if self.log:
            plain = self.log == "plain"
            values = np.exp(values) if plain else np.sign(values) * np.expm1(np.abs(values))
        if self.levels:
            nearest = np.rint(values).clip(0, len(self.levels) - 1).astype(int)
            return pd.Categorical.from_codes(nearest, pd.Index(self.levels), ordered=True)
        if self.kind == "date":
            milliseconds = np.rint(values.clip(*_DAYS_OF_DATES) * (DAY / 1000))
            return milliseconds.astype("datetime64[ms]")
        return values


def scales_of(steps: Sequence[NumberStep]) -> Array:
    """Their units, centres, spreads and weights, each as a column."""
    each = [(step.unit, step.center, step.spread, step.weight) for step in steps]
    return np.array(each).reshape(-1, 4).T[..., None]


def rescaled(lines: Matrix, scales: Array) -> Matrix:
    """In place. There is a line of shaped values for each step."""
    for apply, by, idle in zip(_SCALING, scales, (1, 0, 1, 1), strict=True):
        if np.count_nonzero(by != idle):
            apply(lines, by, out=lines)
    return lines


def raw_numbers(field: Field, order: tuple[str, ...], date_order: str | None) -> Vector:
    """What a step starts from. A level outside `order` is missing."""
    if not order:
        return numbers_of(field, date_order)
    levels = levels_of(field)
    places = np.append(positions(levels, order), -1)
    return np.where(places < 0, np.nan, places).take(levels.codes)


def fill_value(raw: Vector, impute: str) -> float:
    known = raw[np.isfinite(raw)]
    if impute == "zero" or not len(known):
        return 0.0
    if impute == "mean":
        unit = _unit(known.min(), known.max())
        return float(np.clip((known / unit).mean() * unit, known.min(), known.max()))
    # Halved first, so that the mean of the middle two cannot overflow.
    return float(2 * np.median(known / 2))


def fit_number(
    field: Field, raw: Vector, order: tuple[str, ...], transforms: Sequence[str], recipe: Recipe
) -> NumberStep:
    """All but the scale."""
    complete = raw is field.numbers and not field.missing
    (low, high), fill = field.extent if complete else (float(raw.min()), float(raw.max())), None
    if not math.isfinite(high - low):
        fill, known = fill_value(raw, recipe.impute), raw[np.isfinite(raw)]
        low, high = (float(known.min()), float(known.max())) if len(known) else (0.0, 0.0)
    kind: Any = "ordered" if order else "date" if field.type == "date" else "number"
    step = NumberStep(field.name, kind, order, fill, low, high)
    if "clip" in transforms:
        # Values that occur, so that at least one row at each end is pulled in.
        filled, share = step.shaped(raw), recipe.clip_share
        lowest = float(np.quantile(filled, share, method="higher"))
        highest = float(np.quantile(filled, 1 - share, method="lower"))
        step = replace(step, clip=(lowest, highest) if lowest <= highest else (low, high))
    if "log" in transforms:
        positive = step.shaped(raw).min() > 0
        step = replace(step, log="plain" if positive else "signed")
    if "quantile" in transforms:
        ordered = np.sort(step.shaped(raw))
        knots = np.unique(ordered[np.linspace(0, len(raw) - 1, _KNOTS).round().astype(int)])
        # Equal values share the mean of their ranks.
        ends = np.searchsorted(ordered, knots) + np.searchsorted(ordered, knots, "right")
        ranks = (ends - 1) / (2 * len(raw) - 2)
        step = replace(step, knots=tuple(knots.tolist()), ranks=tuple(ranks.tolist()))
    return step


def scaled(
    steps: Sequence[NumberStep], raws: Sequence[Vector], scale: str | None
) -> list[NumberStep]:
    """Each with the scale of its own column. Short columns are quicker to measure together."""
    if scale == "none" or not steps:
        return list(steps)
    columns, ends = zip(*map(_shaped_with_ends, steps, raws), strict=True)
    lines, (low, high) = as_floats(columns), np.array(ends).T
    units = np.array([1.0 if least == most else _unit(least, most) for least, most in ends])
    lines = lines if (units == 1).all() else lines / units[:, None]
    # Only a constant column can overflow here, and its measures are not used.
    with np.errstate(all="ignore"):
        if scale == "minmax":
            centers, spreads = low / units, high / units - low / units
        elif scale == "robust":
            lower, centers, upper = np.quantile(lines, (0.25, 0.5, 0.75), axis=1)
            spreads = upper - lower
            narrow = spreads <= np.maximum(-low, high) / units / MODERATE
            spreads[narrow] = lines[narrow].std(axis=1)
        else:
            centers = np.add.reduce(lines, axis=1) / lines.shape[1]
            spreads = np.sqrt(_squares(lines, centers) / (lines.shape[1] - 1))
    found = units, np.where(low == high, low, centers), np.where(low == high, 1, spreads)
    return list(map(NumberStep.scaling, steps, *(each.tolist() for each in found)))


def _shaped_with_ends(step: NumberStep, raw: Vector) -> tuple[Vector, tuple[float, float]]:
    if step.fill is None and not step.transforms:
        return raw, (step.low, step.high)
    values = step.shaped(raw)
    return values, (float(values.min()), float(values.max()))


def _squares(lines: Matrix, centers: Vector) -> Vector:
    totals = np.zeros(len(lines))
    for at in range(0, lines.shape[1], _CACHED):
        gaps = lines[:, at : at + _CACHED] - centers[:, None]
        totals += np.add.reduce(np.square(gaps, out=gaps), axis=1)
    return totals


def _unit(low: float, high: float) -> float:
    """Dividing by a power of two is exact."""
    size = max(-low, high)
    return 1.0 if 1 / MODERATE < size < MODERATE else float(np.ldexp(0.5, np.frexp(size)[1]))

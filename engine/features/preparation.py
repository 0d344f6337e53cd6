"""All that is learned from a table's columns, and how it turns any rows into a matrix."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, pairwise

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Matrix, Vector
from clusterdeck.engine.features.categories import CategoryStep, fit_category
from clusterdeck.engine.features.cells import levels_of
from clusterdeck.engine.features.handling import Handling
from clusterdeck.engine.features.numbers import (
    NumberStep,
    fit_number,
    raw_numbers,
    rescaled,
    scaled,
    scales_of,
)
from clusterdeck.engine.features.principal import LARGEST, Projection
from clusterdeck.engine.features.text import TextStep, fit_text
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading import limits
from clusterdeck.engine.reading.fields import Field
from clusterdeck.engine.reading.levels import Levels
from clusterdeck.engine.reading.threads import each_run
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.running.parallel import blocks, spread

TOO_LARGE_UNSCALED = Problem(
    "{name} has values too large to measure distances with. Choose a scale other than none, or "
    "clip the column."
)
MATRIX_TOO_LARGE = Problem(
    "{rows:,} rows of {width:,} features, one-hot columns included, are more than the limit of "
    "{limit:,} values. Leave out some columns, first the categories with many levels."
)

Step = NumberStep | CategoryStep | TextStep

_BLOCK_CELLS = 2**17
_LEAST_BLOCK_ROWS = 512


@dataclass(frozen=True, slots=True)
class Preparation:
    steps: tuple[Step, ...]
    projection: Projection | None = None

    def __post_init__(self) -> None:
        if self.projection and len(self.projection.origin) != self.width:
            raise ValueError("the principal components do not match the columns")

    @property
    def width(self) -> int:
        """Before any projection."""
        return sum(map(_width, self.steps))

    def spans(self) -> Iterator[tuple[Step, slice]]:
        start = 0
        for step in self.steps:
            yield step, slice(start, start := start + _width(step))

    def matrix(self, fields: Sequence[Field], rows: int, date_order: str | None) -> Matrix:
        """`fields` has one for each step, of the type that the step was fitted on."""
        width = self.width
        if rows * width > limits.MAX_CELLS:
            raise MATRIX_TOO_LARGE.error(rows=rows, width=width, limit=limits.MAX_CELLS)
        numbers, columns, others = [], [], []
        for (step, span), field in zip(self.spans(), fields, strict=True):
            if isinstance(step, NumberStep):
                raw = raw_numbers(field, step.levels, date_order)
                finite = raw is field.numbers and not (field.missing or field.infinite)
                numbers.append((step, raw, finite and not step.transforms))
                columns.append(span.start)
            else:
                others.append((_writer(step, levels_of(field)), span))
        scales, runs = scales_of([step for step, _, _ in numbers]), _runs(columns)
        values = np.zeros((rows, width)) if others else np.empty((rows, width))

        # A whole column of a C-ordered matrix would miss the cache in each row.
        @np.errstate(all="ignore")
        def fill(part: slice) -> None:
            block = values[part]
            shaped = [raw[part] if so else step.shaped(raw[part]) for step, raw, so in numbers]
            lines = rescaled(np.array(shaped).reshape(-1, len(block)), scales)
            for among, span in runs:
                block[:, span] = lines[among].T
            for write, span in others:
                write(part, block[:, span])
            if not max(block.max(), -block.min()) <= LARGEST:
                raise TOO_LARGE_UNSCALED.error(name=self._largest(block))

        size = max(_LEAST_BLOCK_ROWS, _BLOCK_CELLS // width) | 1
        spread(fill, [slice(*span) for span in blocks(rows, size)])
        return self.projection.forward(values) if self.projection else values

    def restore(self, points: Matrix) -> pd.DataFrame:
        points = np.atleast_2d(np.asarray(points, dtype=float))
        if self.projection:
            points = self.projection.restore(points)
        with np.errstate(over="ignore"):
            return pd.DataFrame({s.name: s.restore(points[:, span]) for s, span in self.spans()})

    def _largest(self, block: Matrix) -> str:
        # The numbers come first, since the size of the others follows from theirs.
        spans = sorted(self.spans(), key=lambda pair: not isinstance(pair[0], NumberStep))
        return next(s.name for s, span in spans if not np.abs(block[:, span]).max() <= LARGEST)


def _width(step: Step) -> int:
    return 1 if isinstance(step, NumberStep) else len(step.names)


def _runs(columns: list[int]) -> list[tuple[slice, slice]]:
    """Each run of neighbours: where it stands in the list, and the columns that it spans."""
    starts = [at for at, column in enumerate(columns) if not at or column > columns[at - 1] + 1]
    ends = pairwise([*starts, len(columns)])
    return [(slice(a, b), slice(columns[a], columns[a] + b - a)) for a, b in ends]


def _writer(step: CategoryStep | TextStep, levels: Levels) -> Callable[[slice, Matrix], None]:
    """Writes the features of some rows into a block of zeros."""
    if isinstance(step, CategoryStep):
        codes = step.codes(levels)
        return lambda part, block: step.write(codes[part], block)
    features = step.forward(levels)
    return lambda part, block: np.copyto(block, features.take(levels.codes[part], axis=0))


def fit(fields: Sequence[Field], rows: int, recipe: Recipe, common_scale: bool) -> Preparation:
    """Without the projection, which is fitted on the matrix that this gives."""
    handling = Handling(recipe)

    def raw_of(field: Field) -> Vector:
        return raw_numbers(field, handling.orders.get(field.name, ()), recipe.date_order)

    def level_step(field: Field) -> Step:
        if handling.way(field) == "text":
            return fit_text(field.name, levels_of(field), recipe.text_dimensions)
        return fit_category(field.name, levels_of(field), recipe.max_levels)

    def number_step(field: Field, raw: Vector) -> NumberStep:
        order = handling.orders.get(field.name, ())
        return fit_number(field, raw, order, handling.transforms(field.name), recipe)

    def plain_steps(run: Sequence[Field]) -> list[Step]:
        numeric = [field for field in run if handling.way(field) == "number"]
        raws, scale = list(map(raw_of, numeric)), "none" if common_scale else recipe.scale
        done = {s.name: s for s in scaled(list(map(number_step, numeric, raws)), raws, scale)}
        return [done.get(field.name) or level_step(field) for field in run]

    def numbers() -> Iterator[tuple[NumberStep, Vector]]:
        pairs = zip(steps, fields, strict=True)
        return ((step, raw_of(field)) for step, field in pairs if isinstance(step, NumberStep))

    steps = each_run(plain_steps, fields, rows)
    if common_scale and (shaped := [step.shaped(raw) for step, raw in numbers()]):
        pooled = np.concatenate(shaped)
        bounds = NumberStep("", "number", (), None, float(pooled.min()), float(pooled.max()))
        (one,) = scaled([bounds], [pooled], recipe.scale)
        scale = one.unit, one.center, one.spread
        steps = [s.scaling(*scale) if isinstance(s, NumberStep) else s for s in steps]
    if not all(isinstance(step, NumberStep) for step in steps):
        alike = recipe.scale in (None, "standard") and not common_scale
        size = _typical_spread(numbers(), alike)
        steps = [s if isinstance(s, NumberStep) else replace(s, size=size) for s in steps]
    weights = handling.weights
    return Preparation(
        tuple(replace(s, weight=weights[s.name]) if s.name in weights else s for s in steps)
    )


@np.errstate(all="ignore")
def _typical_spread(numbers: Iterable[tuple[NumberStep, Vector]], alike: bool) -> float:
    """`alike` says that all have the same, unless they are constant."""
    every = (float(step.forward(raw).std()) for step, raw in numbers)
    spreads = sorted(islice((s for s in every if 1 / LARGEST < s < LARGEST), 1 if alike else None))
    return spreads[(len(spreads) - 1) // 2] if spreads else 1.0

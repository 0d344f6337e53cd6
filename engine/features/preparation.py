"""All that is learned from a table's columns, and how it turns any rows into a matrix."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Array, Matrix, Vector
from clusterdeck.engine.features.categories import CategoryStep, fit_category
from clusterdeck.engine.features.cells import levels_of
from clusterdeck.engine.features.handling import Handling
from clusterdeck.engine.features.numbers import NumberStep, fit_number, raw_numbers, scaled
from clusterdeck.engine.features.principal import Projection
from clusterdeck.engine.features.text import TextStep, fit_text
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading import limits
from clusterdeck.engine.reading.fields import Field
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

# Sums of squared differences stay finite below this.
_LARGEST = 1e140
_BLOCK_CELLS = 2**17
_LEAST_BLOCK_ROWS = 4096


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
        return sum(len(step.names) for step in self.steps)

    def spans(self) -> Iterator[tuple[Step, slice]]:
        start = 0
        for step in self.steps:
            yield step, slice(start, start := start + len(step.names))

    def matrix(self, fields: Sequence[Field], rows: int, date_order: str | None) -> Matrix:
        """`fields` has one for each step, of the type that the step was fitted on."""
        width = self.width
        if rows * width > limits.MAX_CELLS:
            raise MATRIX_TOO_LARGE.error(rows=rows, width=width, limit=limits.MAX_CELLS)
        sources = [_source(*pair, date_order) for pair in zip(self.steps, fields, strict=True)]
        values, spans = np.empty((rows, width)), list(self.spans())

        # A whole column of a C-ordered matrix would miss the cache in each row.
        @np.errstate(all="ignore")
        def fill(part: slice) -> None:
            block = np.zeros((part.stop - part.start, width), order="F")
            for (step, span), source in zip(spans, sources, strict=True):
                if isinstance(step, NumberStep):
                    block[:, span.start] = step.forward(source[0][part])
                elif isinstance(step, CategoryStep):
                    step.write(source[0][part], block[:, span])
                else:
                    block[:, span] = source[1].take(source[0][part], axis=0)
            if not max(block.max(), -block.min()) <= _LARGEST:
                raise TOO_LARGE_UNSCALED.error(name=self._largest(block))
            values[part] = block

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
        return next(s.name for s, span in spans if not np.abs(block[:, span]).max() <= _LARGEST)


def _source(step: Step, field: Field, date_order: str | None) -> tuple[Array, ...]:
    """An entry for each row; and for text, the features that those entries number."""
    if isinstance(step, NumberStep):
        return (raw_numbers(field, step.levels, date_order),)
    levels = levels_of(field)
    if isinstance(step, CategoryStep):
        return (step.codes(levels),)
    return levels.codes, step.forward(levels)


def fit(fields: Sequence[Field], recipe: Recipe, common_scale: bool = False) -> Preparation:
    """Without the projection, which is fitted on the matrix that this gives."""
    handling = Handling(recipe)
    steps: list[Step] = []
    numbers: dict[int, tuple[NumberStep, Vector]] = {}
    for at, field in enumerate(fields):
        if (way := handling.way(field)) == "text":
            steps.append(fit_text(field.name, levels_of(field), recipe.text_dimensions))
        elif way == "category":
            steps.append(fit_category(field.name, levels_of(field), recipe.max_levels))
        else:
            order = handling.orders.get(field.name, ())
            raw = raw_numbers(field, order, recipe.date_order)
            step = fit_number(field, raw, order, handling.transforms(field.name), recipe)
            numbers[at] = step if common_scale else scaled(step, raw, recipe.scale), raw
            steps.append(step)
    if common_scale and numbers:
        pooled = np.concatenate([step.shaped(raw) for step, raw in numbers.values()])
        bounds = NumberStep("", "number", (), None, float(pooled.min()), float(pooled.max()))
        one = scaled(bounds, pooled, recipe.scale)
        for at, (step, raw) in numbers.items():
            numbers[at] = replace(step, unit=one.unit, center=one.center, spread=one.spread), raw
    size = _typical_spread(list(numbers.values())) if len(numbers) < len(steps) else 1.0
    for at, each in enumerate(steps):
        each = numbers[at][0] if isinstance(each, NumberStep) else replace(each, size=size)
        weight = handling.weights.get(each.name)
        steps[at] = replace(each, weight=weight) if weight else each
    return Preparation(tuple(steps))


def _typical_spread(numbers: list[tuple[NumberStep, Vector]]) -> float:
    with np.errstate(all="ignore"):
        every = [float(step.forward(raw).std()) for step, raw in numbers]
    spreads = sorted(each for each in every if 1 / _LARGEST < each < _LARGEST)
    return spreads[(len(spreads) - 1) // 2] if spreads else 1.0

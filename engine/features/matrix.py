"""A table's feature columns become `Features`, by a preparation fitted on them or a saved one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Matrix
from clusterdeck.engine.contract.inputs import Features, SameUnits, Source
from clusterdeck.engine.features.categories import CategoryStep
from clusterdeck.engine.features.cells import as_type, codes_of, levels_of, strings_of
from clusterdeck.engine.features.columns import Column
from clusterdeck.engine.features.names import spelled_as
from clusterdeck.engine.features.numbers import NumberStep, fill_value, raw_numbers
from clusterdeck.engine.features.preparation import Preparation, Step, fit
from clusterdeck.engine.features.principal import Projection
from clusterdeck.engine.features.terms import Wording
from clusterdeck.engine.features.text import TextStep
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading.fields import Field, Type
from clusterdeck.engine.reading.sources import read
from clusterdeck.engine.reading.table import Table, unique_names
from clusterdeck.engine.reading.wording import counted, listed
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.running.lazy import cached_property

MISSING_COLUMNS = Problem(
    "The new rows lack {missing}, which the recipe needs. Their columns are {names}. Add or "
    "rename what is missing, or ignore it in the first data and save again."
)


class Preparer:
    """Works on first use. It is also the `Units` of the features that it gives."""

    def __init__(
        self,
        key: str,
        table: Table,
        columns: Sequence[Column],
        fields: Sequence[Field],
        recipe: Recipe,
        saved: Preparation | None,
    ) -> None:
        """`columns` describes all of the table's columns, of which `fields` are the features."""
        self.columns, self.fields, self.recipe, self.saved = columns, fields, recipe, saved
        self.rows, self.image, self._key = table.rows, table.image, key
        self.measures = {name for name, role in table.marked if role == "feature"}
        labels = [f for f, c in zip(table.fields, columns, strict=True) if c.role == "label"]
        self._label = labels[0] if labels else None

    @cached_property
    def _fitted(self) -> Preparation:
        if self.saved:
            return self.saved
        found = fit(self.fields, self.rows, self.recipe, common_scale=self.image is not None)
        if not self.recipe.pca:
            return found
        values = found.matrix(self.fields, self.rows, self.recipe.date_order)
        return replace(found, projection=Projection.of(values, self.recipe.pca))

    @cached_property
    def preparation(self) -> Preparation:
        """Ready for new rows, which may have gaps where these have none."""
        steps = list(self._fitted.steps)
        for at, (step, field) in enumerate(zip(steps, self.fields, strict=True)):
            if isinstance(step, NumberStep) and step.fill is None:
                raw = raw_numbers(field, step.levels, self.recipe.date_order)
                steps[at] = replace(step, fill=fill_value(raw, self.recipe.impute))
        return replace(self._fitted, steps=tuple(steps))

    @cached_property
    def texts(self) -> list[Field]:
        # The levels of a lone category are words to compare, too.
        if len(self.fields) == 1 and self.fields[0].levels:
            return [self.fields[0]]
        pairs = zip(self.fields, self._fitted.steps, strict=True)
        return [field for field, step in pairs if isinstance(step, TextStep)]

    @cached_property
    def wording(self) -> Wording:
        return Wording.of([levels_of(field) for field in self.texts])

    def features(self) -> Features:
        fitted = self._fitted
        values = fitted.matrix(self.fields, self.rows, self.recipe.date_order)
        notices = self._unseen() if self.saved else []
        if fitted.projection:
            notices.append(
                f"Reduced {counted(fitted.width, 'feature')} to "
                f"{counted(values.shape[1], 'principal component')}, with "
                f"{fitted.projection.explained:.0%} of the variance."
            )
        return replace(
            described(fitted, self._key, values),
            units=self,
            notices=tuple(notices),
            classes=codes_of(self._label) if self._label else None,
            texts=strings_of(self.texts[0]) if self.texts else None,
            image=self.image,
        )

    def restore(self, points: Matrix) -> pd.DataFrame:
        return self._fitted.restore(points)

    def enter(self, rows: pd.DataFrame) -> Matrix:
        if not len(rows):
            return np.zeros((0, len(self.features().names)))
        table = read(rows, "table", how=self.recipe.about_content)
        types = [field.type for field in self.fields]
        fields = matched(table.fields, self.preparation, types)
        return self.preparation.matrix(fields, len(rows), self.recipe.date_order)

    def _unseen(self) -> list[str]:
        found = []
        for field, step in zip(self.fields, self._fitted.steps, strict=True):
            count = 0
            if isinstance(step, CategoryStep):
                count = int((step.codes(levels_of(field)) < 0).sum())
            elif isinstance(step, NumberStep) and step.levels:
                count = int(np.isnan(raw_numbers(field, step.levels, None)).sum()) - field.missing
            found += [f"{field.name} ({count:,})"] * (count > 0)
        unseen = f"Levels that the recipe has not seen count as unknown: {listed(found)}."
        return [unseen] if found else []


def described(preparation: Preparation, key: str, values: Matrix) -> Features:
    """A matrix that this preparation gave, with the columns that its features stand for."""
    width = values.shape[1]
    if preparation.projection:
        return Features.of(key, values, tuple(f"PC{n + 1}" for n in range(width)))
    factor, offset = np.ones(width), np.zeros(width)
    names, sources = [], []
    for step, span in preparation.spans():
        names += step.names
        place = span.start, span.stop
        if isinstance(step, NumberStep):
            factor[span.start], offset[span.start] = step.factor, step.offset
            sources.append(Source(step.name, "number", *place, weight=step.weight))
        elif isinstance(step, CategoryStep):
            factor[span] = 1 / step.height
            sources.append(Source(step.name, "category", *place, step.every_level, step.weight))
        else:
            factor[span] = 1 / step.height
            sources.append(Source(step.name, "text", *place, weight=step.weight))
    named = tuple(unique_names(names))
    return Features(key, values, named, factor, offset, tuple(sources), SameUnits(named))


def matched(
    fields: Sequence[Field], preparation: Preparation, types: Sequence[Type]
) -> list[Field]:
    """For each step, its column among the `fields` of new rows, as the type it was fitted on."""
    by_name = {field.name: field for field in fields}
    names = spelled_as([step.name for step in preparation.steps], list(by_name))
    if missing := [s.name for s in preparation.steps if s.name not in names]:
        raise MISSING_COLUMNS.error(missing=listed(missing), names=listed(by_name))
    return [
        as_type(by_name[names[step.name]], wanted, _levels(step))
        for step, wanted in zip(preparation.steps, types, strict=True)
    ]


def _levels(step: Step) -> tuple[str, ...]:
    return () if isinstance(step, TextStep) else step.levels

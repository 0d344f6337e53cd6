"""What is done to each feature column: whether it can be, and how that is told."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

from clusterdeck.engine.features.cells import levels_of, positions
from clusterdeck.engine.features.columns import ASKED_FOR, Column
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading.fields import Field
from clusterdeck.engine.reading.numbers import is_whole
from clusterdeck.engine.reading.wording import counted, listed, quoted
from clusterdeck.engine.recipe import Recipe

NO_NUMBERS = Problem(
    "{name} has no numbers, so {setting} does not apply. Take it out of {setting}, or give its "
    "levels an order with ordered."
)
UNORDERED_LEVELS = Problem("The order of {name} leaves out {levels}. List all its levels.")

MOST_CODES = 10
TRANSFORMS = ("clip", "log", "quantile")
_FILLS = {"median": "the median", "mean": "the mean", "zero": "zero", "drop": "the median"}
_BY_LEVEL = "Categories are compared by whether their levels match"
_PROBE = 40
_MOST_REMARKS = 3


class Handling:
    """A recipe's settings by column, as sets: there may be thousands of columns in each."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        self.orders, self.weights = dict(recipe.ordered), dict(recipe.weights)
        self._texts, self._typed = set(recipe.text), dict(recipe.types)
        self._transforms: dict[str, tuple[str, ...]] = {}
        for setting in TRANSFORMS:
            for name in getattr(recipe, setting) or ():
                self._transforms[name] = *self.transforms(name), setting

    def way(self, field: Field) -> Literal["number", "category", "text"]:
        if field.name in self._texts:
            return "text"
        if field.levels is None or self.orders.get(field.name):
            return "number"
        return "text" if field.type == "text" else "category"

    def transforms(self, name: str) -> tuple[str, ...]:
        return self._transforms.get(name, ())

    def check(self, field: Field) -> None:
        if self.way(field) != "number":
            for setting in self.transforms(field.name):
                raise NO_NUMBERS.error(name=field.name, setting=setting)
        elif order := self.orders.get(field.name):
            levels = levels_of(field)
            if len(rest := levels.names.filter(positions(levels, order) < 0)):
                shown = listed(map(quoted, rest.to_pylist()))
                raise UNORDERED_LEVELS.error(name=field.name, levels=shown)

    def code_count(self, field: Field) -> int:
        """How many values a column of few whole numbers has, unless its type was settled."""
        numbers = field.numbers
        # The numbers of a view are counts and sums.
        if numbers is None or field.type != "numeric" or self.recipe.view:
            return 0
        low, high = field.extent
        if low % 1 > 0 or high % 1 > 0:
            return 0
        if field.name in self._typed or field.name in self.orders or field.name in self._texts:
            return 0
        if len(set(filter(math.isfinite, numbers[:_PROBE].tolist()))) > MOST_CODES:
            return 0
        distinct = pd.unique(numbers[np.isfinite(numbers)])
        if len(distinct) > MOST_CODES:
            return 0
        repeats = 3 * len(distinct) <= len(numbers) - field.missing
        return len(distinct) if len(distinct) > 1 and repeats and is_whole(distinct) else 0

    def note(self, field: Field) -> str:
        way, recipe, steps = self.way(field), self.recipe, []
        if way == "text":
            steps.append("as text, by TF-IDF and SVD")
        elif way == "category":
            count, most = len(levels_of(field).names), recipe.max_levels
            grouped = f", all but the {most} most frequent grouped" if count > most else ""
            steps.append(f"one-hot, {counted(count, 'level')}{grouped}")
        else:
            transforms, codes = self.transforms(field.name), self.code_count(field)
            order = self.orders.get(field.name, ())
            told = (
                codes and f"possibly a code: {codes} whole values",
                order and f"ordered, {counted(len(order), 'level')}",
                field.type == "date" and "as days",
                field.missing and f"{field.missing:,} missing filled with {_FILLS[recipe.impute]}",
                "clip" in transforms and f"clipped by {100 * recipe.clip_share:g}% at each end",
                "log" in transforms and "logged",
                "quantile" in transforms and "as quantiles",
            )
            steps += map(str, filter(None, told))
        if (weight := self.weights.get(field.name, 1)) != 1:
            steps.append(f"weight {weight:g}")
        return "; ".join(filter(None, [field.remark, *steps]))

    def notices(self, fields: Sequence[Field], columns: Sequence[Column]) -> list[str]:
        """What was left out unasked, and what is done to the features."""
        found: defaultdict[str, list[str]] = defaultdict(list)
        remarks = []
        for field, column in zip(fields, columns, strict=True):
            if column.role != "feature":
                if column.note not in ASKED_FOR and self.recipe.columns is None:
                    found[f"Not clustered ({column.note})"].append(column.name)
                continue
            if field.remark:
                remarks.append(f"{column.name}: {field.remark}.")
            if (way := self.way(field)) != "number":
                how = "Text is clustered by its wording" if way == "text" else _BY_LEVEL
                found[how].append(column.name)
            elif not (field.missing or field.infinite):
                continue
            for heading, count in self._counts(field).items():
                if count > 0:
                    found[heading].append(f"{column.name} ({count:,})")
        if len(remarks) > _MOST_REMARKS:
            rest = counted(len(remarks) - _MOST_REMARKS, "more column")
            remarks[_MOST_REMARKS:] = [
                f"See the notes on the columns for remarks like these on {rest}."
            ]
        return [*(f"{heading}: {listed(entries)}." for heading, entries in found.items()), *remarks]

    def _counts(self, field: Field) -> dict[str, int]:
        if (way := self.way(field)) == "text":
            return {"Missing texts count as having no words": field.missing}
        if way == "category":
            rare = len(levels_of(field).names) - self.recipe.max_levels
            return {
                "Missing categories are clustered as a level of their own": field.missing,
                "Rare levels are clustered as one": rare,
            }
        return {
            f"Missing numbers are filled with {_FILLS[self.recipe.impute]}": field.missing,
            "Infinite values are set to the column's finite extremes": field.infinite,
        }

"""What may spoil the clustering of a table, and the settings that mend it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from clusterdeck.engine.arrays import Matrix, Vector
from clusterdeck.engine.features import symptoms
from clusterdeck.engine.features.cells import levels_of
from clusterdeck.engine.features.handling import TRANSFORMS, Handling
from clusterdeck.engine.features.matrix import Preparer
from clusterdeck.engine.features.names import squeezed
from clusterdeck.engine.features.numbers import fit_number, raw_numbers, scaled
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.reading.fields import Field
from clusterdeck.engine.reading.wording import counted, listed

if TYPE_CHECKING:
    from clusterdeck.engine.features.prepared import Dataset

# Shapes and correlations are judged on so many rows, and on the number columns of widest range.
_MOST_ROWS = 10_000
_MOST_COLUMNS = 300
_MOST_CATEGORIES = 40
# More columns than this with one fault get one piece of advice between them.
_ONE_BY_ONE = 3
# Their columns are steps in time or coordinates, alike by nature.
_UNADVISED = ("series", "image", "distances", "graph", "graphs")
_OUTCOME = re.compile(
    "(?:is|has|did)?(?:churn(?:ed)?|attrition|exited|survived|died|defaulted|fraud|converted"
    "|responded|response|readmitted|outcome)(?:flag)?"
).fullmatch


@dataclass(frozen=True, slots=True)
class Advice:
    text: str
    # The label of a button.
    action: str
    # The column that it is about; of several, the first.
    column: str
    # Merged over the recipe's settings, these are the whole fix.
    changes: dict[str, Any]


def advice(data: "Dataset") -> list[Advice]:
    """The weightiest first. None for data that a saved recipe prepares."""
    preparer = data.preparer
    if not preparer or preparer.saved or "features" not in data.offers or data.kind in _UNADVISED:
        return []
    try:
        with np.errstate(all="ignore"):
            return list(_Adviser(data, preparer).everything())
    except InputError:  # The same refusal meets whoever asks for the features.
        return []


class _Adviser:
    def __init__(self, data: "Dataset", preparer: Preparer) -> None:
        self.recipe, self.handling = preparer.recipe, Handling(preparer.recipe)
        self.fields = preparer.fields
        self.suspects = [
            o for each in data.guesses if each.setting == "missing" for o in each.options
        ]
        rows = np.random.default_rng(0).choice(preparer.rows, min(preparer.rows, _MOST_ROWS), False)
        self.rows = np.sort(rows)
        numbers = [field for field in self.fields if self.handling.way(field) == "number"]
        self.raw = {field.name: self._raw(field) for field in numbers}
        weights = self.handling.weights
        ranges = [
            (weights.get(name, 1), np.nan_to_num(np.fmax.reduce(raw) - np.fmin.reduce(raw)))
            for name, raw in (self.raw.items() if len(numbers) > _MOST_COLUMNS else ())
        ]
        if ranges:
            widest = sorted(range(len(numbers)), key=ranges.__getitem__)[-_MOST_COLUMNS:]
            numbers = [numbers[at] for at in sorted(widest)]
        self.numbers = numbers

    def everything(self) -> Iterator[Advice]:
        coded = list(self._missing_codes())
        yield from (found for found, _ in coded)
        # A column with a code for missing in it has no shape worth judging yet.
        spoiled = {name for _, names in coded for name in names}
        sound = [field for field in self.numbers if field.name not in spoiled]
        shaped = {f.name: self._shaped(f, self.handling.transforms(f.name)) for f in sound}
        yield from self._outcomes()
        yield from self._dominant(sound)
        yield from self._codes()
        yield from self._shapes(sound, shaped)
        yield from self._twins(shaped)

    def _raw(self, field: Field) -> Vector:
        return raw_numbers(field, self.handling.orders.get(field.name, ()), self.recipe.date_order)

    def _shaped(
        self, field: Field, transforms: Sequence[str], scale: str | None = "none"
    ) -> Vector:
        raw = self.raw[field.name][self.rows]
        (step,) = scaled([fit_number(field, raw, (), transforms, self.recipe)], [raw], scale)
        return step.forward(raw)

    def _missing_codes(self) -> Iterator[tuple[Advice, list[str]]]:
        """Reading suspects them, as "-200" or for one column as "age=-9"."""
        by_code = defaultdict(list)
        for entry in self.suspects:
            by_code[entry.rpartition("=")[2]].append(entry)
        for code, entries in by_code.items():
            names = [
                name
                for name, raw in self.raw.items()
                if {code, f"{name}={code}"} & set(entries) and np.isclose(raw, float(code)).any()
            ]
            if names:
                text = f"{code} lies apart from the other values of {listed(names)}."
                text += " It probably stands for a missing value."
                changes = {"missing": [*self.recipe.missing, *entries]}
                yield Advice(text, f"Read {code} as missing", names[0], changes), names

    def _outcomes(self) -> Iterator[Advice]:
        for name in (field.name for field in self.fields if _OUTCOME(squeezed(field.name))):
            yield Advice(
                f"{name} is named like an outcome. Left out, it can be compared between the "
                "groups, and new rows can be labelled before it is known.",
                f"Leave out {name}",
                name,
                {"ignore": [*self.recipe.ignore, name]},
            )

    def _dominant(self, fields: list[Field]) -> Iterator[Advice]:
        weights, scale = self.handling.weights, self.recipe.scale
        if len(fields) < 2 or (scale in (None, "standard") and not weights):
            return
        plain = np.array(
            [self._shaped(f, self.handling.transforms(f.name), scale).var() for f in fields]
        )
        variances = plain * np.array([weights.get(field.name, 1) for field in fields]) ** 2
        if (at := symptoms.dominant(variances)) is None:
            return
        name = fields[at].name
        text = f"{name} makes up {variances[at] / variances.sum():.0%} of the squared distances."
        changes: dict[str, Any] = {}
        if weights.get(name, 1) > 1 or symptoms.dominant(plain) is None:
            light = {each: weight for each, weight in weights.items() if each != name}
            changes["weights"] = light if name in weights and weights[name] > 1 else {}
        if symptoms.dominant(plain) is not None:
            changes["scale"] = "standard"
        action = "Use the standard scale" if "scale" in changes else "Even out the weights"
        yield Advice(text, action, name, changes)

    def _codes(self) -> Iterator[Advice]:
        coded = [field.name for field in self.fields if self.handling.code_count(field)]
        for names in _batches(coded):
            changes: dict[str, Any] = {
                "types": dict(self.recipe.types) | dict.fromkeys(names, "category")
            }
            for setting in TRANSFORMS:
                if set(held := getattr(self.recipe, setting) or ()) & set(names):
                    changes[setting] = sorted(set(held) - set(names))
            yield Advice(
                f"Only a few whole numbers occur in {listed(names)}. If they are codes, their "
                "order and size mean nothing.",
                "Treat as categories",
                names[0],
                changes,
            )

    def _shapes(self, fields: list[Field], shaped: dict[str, Vector]) -> Iterator[Advice]:
        skewed, far = defaultdict(list), {}
        for field in fields:
            name, done = field.name, self.handling.transforms(field.name)
            if "quantile" in done or field.type != "numeric":
                continue
            if symptoms.is_skewed(shaped[name]):
                tried = (fix for fix in ("log", "quantile") if fix not in done)
                cures = (
                    f for f in tried if not symptoms.is_skewed(self._shaped(field, [*done, f]))
                )
                if cure := next(cures, None):
                    skewed[cure].append(name)
            elif "clip" not in done:
                # In all rows, since a sample would miss a lone outlier.
                raw = self.raw[name]
                whole = fit_number(field, raw, (), done, self.recipe).shaped(raw)
                if count := symptoms.far_outliers(shaped[name], whole):
                    far[name] = count
        for cure, every in skewed.items():
            for names in _batches(every):
                yield Advice(
                    f"Strongly skewed: {listed(names)}. A few extreme rows decide the distances, "
                    "and the rest are squeezed together.",
                    "Take the logarithm" if cure == "log" else "Use quantiles",
                    names[0],
                    {cure: [*(getattr(self.recipe, cure) or ()), *names]},
                )
        for names in _batches(list(far)):
            changes: dict[str, Any] = {"clip": [*self.recipe.clip, *names]}
            share = max(far[name] / len(self.raw[name]) for name in names)
            if share > self.recipe.clip_share:
                changes["clip_share"] = float(np.ceil(100 * share) / 100)
            where = listed(f"{name} ({counted(far[name], 'row')})" for name in names)
            text = f"Far outliers in {where} squeeze the other rows, and tend to become clusters."
            yield Advice(text, "Clip the extremes", names[0], changes)

    def _twins(self, shaped: dict[str, Vector]) -> Iterator[Advice]:
        names, twin_of = list(shaped), {}
        if len(names) > 1:
            columns: Matrix = np.array(list(shaped.values()))
            twin_of = {names[b]: names[a] for a, b in symptoms.near_duplicates(columns)}
        categories = [f for f in self.fields if self.handling.way(f) == "category"]
        codes = [levels_of(field).codes[self.rows] for field in categories[:_MOST_CATEGORIES]]
        twin_of |= {categories[b].name: categories[a].name for a, b in symptoms.same_groups(codes)}
        for batch in _batches(list(twin_of)):
            pairs = listed(f"{name} nearly repeats {twin_of[name]}" for name in batch)
            yield Advice(
                f"{pairs}, so the same thing counts twice.",
                f"Leave out {batch[0]}" if len(batch) == 1 else "Leave out the repeats",
                batch[0],
                {"ignore": [*self.recipe.ignore, *batch]},
            )


def _batches(names: list[str]) -> list[list[str]]:
    return [names] if len(names) > _ONE_BY_ONE else [[name] for name in names]

"""A small picture of each column's values, ready for JSON."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from clusterdeck.engine.arrays import Array, Vector
from clusterdeck.engine.features.cells import levels_of, numbers_of
from clusterdeck.engine.features.prepared import Dataset
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.reading.dates import DAY
from clusterdeck.engine.reading.fields import Field
from clusterdeck.engine.reading.levels import Levels
from clusterdeck.engine.reading.numbers import is_whole

_BARS = 20
_LEVELS = 8
_LONGEST_LEVEL = 80


def column_summaries(
    data: Dataset, names: Iterable[str] | None = None
) -> dict[str, dict[str, Any]]:
    """For each column, or each of `names`: `distinct`, `low`, `high`, `counts` and `other`.

    The counts are those of a histogram with `edges`, or of the most frequent `levels`. `other`
    counts the filled cells outside them. The edges of dates are in days since 1970.
    """
    types = {column.name: column.type for column in data.columns}
    found = {}
    for name in types if names is None else names:
        try:
            field = data.cells(name)
        except KeyError:  # A file of lists has no columns of its own.
            continue
        if types[name] in ("numeric", "date"):
            found[name] = _of_numbers(field, data.recipe.date_order)
        else:
            found[name] = _of_levels(levels_of(field))
    return found


def _of_levels(levels: Levels) -> dict[str, Any]:
    counts = levels.counts()
    top = np.argsort(-counts, kind="stable")[:_LEVELS]
    return {
        "distinct": len(counts),
        "low": None,
        "high": None,
        "levels": [name[:_LONGEST_LEVEL] for name in levels.names.take(top).to_pylist()],
        "counts": counts[top].tolist(),
        "other": int(counts.sum() - counts[top].sum()),
    }


def _of_numbers(field: Field, date_order: str | None) -> dict[str, Any]:
    try:
        values = numbers_of(field, date_order)
    except InputError:  # Dates in two orders matter only once they are used.
        return _of_levels(levels_of(field))
    values = np.sort(values[np.isfinite(values)])
    if not len(values):
        return _of_levels(levels_of(field))
    distinct = 1 + int(np.count_nonzero(values[1:] != values[:-1]))
    edges = _edges(values)
    ends: Array = values[[0, -1]]
    if field.type == "date":
        moments = np.rint(ends * (DAY / 1000)).astype("datetime64[ms]")
        ends = np.datetime_as_string(moments, "m" if (ends % 1).any() else "D")
    return {
        "distinct": distinct,
        "low": ends[0].item(),
        "high": ends[1].item(),
        "edges": edges.tolist(),
        "counts": np.diff([0, *np.searchsorted(values, edges[1:-1]), len(values)]).tolist(),
        "other": field.infinite,
    }


def _edges(ascending: Vector) -> Vector:
    """Whole numbers get bars of whole width: else some bars would hold more values than others."""
    low, high = float(ascending[0]), float(ascending[-1])
    if high - low < _BARS**2 and max(-low, high) < 2**50 and is_whole(ascending):
        width = (high - low) // _BARS + 1
        return low - 0.5 + width * np.arange((high - low) // width + 2)
    shares = np.arange(_BARS + 1) / _BARS if low < high else np.array([0.0, 1.0])
    return np.maximum.accumulate((low * (1 - shares) + high * shares).clip(low, high))

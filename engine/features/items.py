"""A table's rows, or a log's cases, as baskets."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from clusterdeck.engine.arrays import Codes, Mask
from clusterdeck.engine.inputs import Baskets, Sequences
from clusterdeck.engine.reading.fields import Field
from clusterdeck.engine.reading.groups import baskets_of, owners
from clusterdeck.engine.reading.levels import TEXT, Levels
from clusterdeck.engine.reading.numbers import number_names
from clusterdeck.engine.reading.wording import listed

_BINS = 4
_MOST_UNBINNED = 10


def case_baskets(key: str, sequences: Sequences) -> Baskets:
    case = owners(sequences.element_starts[sequences.case_starts])
    items = Levels(sequences.items, pa.array(sequences.names, TEXT))
    baskets = baskets_of(key, case, len(sequences), items)
    return replace(baskets, notices=("Each basket holds all the events of one case.",))


def row_baskets(key: str, fields: list[Field], rows: int) -> Baskets:
    """Items are column=value; in a table of nothing but ticks, the names of the ticked columns."""
    ticked = all_ticks(fields)
    names: list[str] = []
    row_parts, code_parts, binned = [], [], []
    for field in fields:
        if ticked:
            codes, labels = np.where(np.asarray(_ticks(field)), 0, -1), [field.name]
        else:
            codes, values, cut = _values(field)
            labels = [f"{field.name}={value}" for value in values]
            binned += [field.name] * cut
        present = np.flatnonzero(codes >= 0)
        row_parts.append(present)
        code_parts.append(codes[present].astype(np.int32) + len(names))
        names += labels
    items = Levels(np.concatenate(code_parts), pa.array(names, TEXT))
    baskets = baskets_of(key, np.concatenate(row_parts), rows, items.renamed(items.names))
    notices = [
        "Each row is a basket of the columns that are 1 or true in it."
        if ticked
        else "Each row is a basket of column=value items; missing values give none."
    ]
    if binned:
        notices.append(f"Cut into up to {_BINS} ranges of about equal count: {listed(binned)}.")
    return replace(baskets, notices=tuple(notices))


def all_ticks(fields: list[Field]) -> bool:
    return all(_ticks(field) is not None for field in fields)


def _ticks(field: Field) -> Mask | None:
    if field.levels is not None:
        names = [name.lower() for name in field.levels.names[:3].to_pylist()]
        if not set(names) <= {"true", "false"}:
            return None
        return np.array([*(name == "true" for name in names), False]).take(field.levels.codes)
    if field.numbers is None or not np.isin(np.nan_to_num(field.numbers), (0, 1)).all():
        return None
    return np.equal(field.numbers, 1)


def _values(field: Field) -> tuple[Codes, list[str], bool]:
    """Codes, their names, and whether those are ranges."""
    if field.type != "numeric":
        levels = field.levels or field.as_written()
        return levels.codes, levels.names.to_pylist(), False
    assert field.numbers is not None
    numbers, known = field.numbers, ~np.isnan(field.numbers)
    ordered = np.sort(numbers[known])
    lows = highs = np.unique(ordered)
    if cut := len(lows) > _MOST_UNBINNED:
        # Edges are values that occur, so equal values always share a range.
        highs = np.unique(ordered[np.arange(1, _BINS + 1) * len(ordered) // _BINS - 1])
        if len(highs) == 1:
            highs = lows[-2:]
        lows = ordered[np.append(0, np.searchsorted(ordered, highs[:-1], side="right"))]
    ends = zip(number_names(lows).to_pylist(), number_names(highs).to_pylist(), strict=True)
    names = [low if low == high else f"{low} to {high}" for low, high in ends]
    return np.where(known, np.searchsorted(highs, numbers), -1).astype(np.int32), names, cut

"""A table's rows, or a log's cases, as baskets."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from clusterdeck.engine.arrays import Codes, Indices, Mask, Vector
from clusterdeck.engine.inputs import Baskets, Sequences
from clusterdeck.engine.reading.fields import Field
from clusterdeck.engine.reading.groups import baskets_of, owners
from clusterdeck.engine.reading.levels import TEXT, Levels
from clusterdeck.engine.reading.numbers import number_names
from clusterdeck.engine.reading.wording import listed
from clusterdeck.engine.recipe import Recipe

_YES, _NO = {"yes", "y", "ja", "oui", "sí", "si"}, {"no", "n", "nein", "non"}
# A spreadsheet saves true and false in its own language.
TICKS = {"true", "t", "wahr", "vrai", "verdadero", "vero", "x", "1", "✓", "✔", *_YES}
CROSSES = {"false", "f", "falsch", "faux", "falso", "0", *_NO}
_MOST_UNBINNED = 10


def case_baskets(key: str, sequences: Sequences) -> Baskets:
    case = owners(sequences.element_starts[sequences.case_starts])
    items = Levels(sequences.items, pa.array(sequences.names, TEXT))
    baskets = baskets_of(key, case, len(sequences), items)
    return replace(baskets, notices=("Each basket holds all the events of one case.",))


def row_baskets(key: str, fields: list[Field], rows: int, recipe: Recipe) -> Baskets:
    """Items are column=value; in a table of ticks, the names of the ticked columns."""
    ticked = recipe.items_from == "ticks" if recipe.items_from else are_ticks(fields)
    names: list[str] = []
    row_parts, code_parts, binned = [], [], []
    for field in fields:
        if ticked and (ticks := ticks_of(field, counts=True)) is not None:
            present, labels = np.flatnonzero(ticks), [field.name]
            codes = np.zeros(len(present), dtype=np.int32)
        else:
            codes, values, cut = _values(field, recipe)
            labels = [f"{field.name}={value}" for value in values]
            binned += [field.name] * cut
            present = np.flatnonzero(codes >= 0)
            codes = codes[present]
        row_parts.append(present)
        code_parts.append(codes + np.int32(len(names)))
        names += labels
    items = Levels(np.concatenate(code_parts), pa.array(names, TEXT))
    baskets = baskets_of(key, np.concatenate(row_parts), rows, items.renamed(items.names))
    notices = [
        "Each row is a basket of the columns that are ticked in it. To count a no as an item too, "
        "set items_from to values."
        if ticked
        else "Each row is a basket of column=value items; missing values give none."
    ]
    if binned:
        ranges = "about equal count" if recipe.bin_by == "count" else "equal width"
        notices.append(f"Cut into up to {recipe.bins} ranges of {ranges}: {listed(binned)}.")
    return replace(baskets, notices=tuple(notices))


def all_ticks(fields: list[Field]) -> bool:
    return all(ticks_of(field) is not None for field in fields)


def are_ticks(fields: list[Field], *, asked: bool = False) -> bool:
    """Whether only the ticks are items. In answers, a no that is as rare as a yes says as much."""
    if not all_ticks(fields):
        return False
    answers = [field for field in fields if _words(field) & _NO]
    if not answers or (asked and len(fields) > 2):
        return True
    return bool(np.mean([np.asarray(ticks_of(field)) for field in answers]) < 1 / 2)


def ticks_of(field: Field, *, counts: bool = False) -> Mask | None:
    """The rows that are ticked, if the column holds nothing else. `counts` lets 2 be a tick."""
    if field.levels is not None:
        if _words(field) == {field.name.lower()}:
            return field.levels.codes >= 0
        if not _words(field) <= TICKS | CROSSES:
            return None
        names = [name.lower() in TICKS for name in field.levels.names.to_pylist()]
        return np.array([*names, False]).take(field.levels.codes)
    if field.numbers is None or field.type != "numeric":
        return None
    parts = () if counts else (field.numbers[:100], field.numbers)
    if any(((part != 0) & (part != 1) & ~np.isnan(part)).any() for part in parts):
        return None
    return field.numbers > 0


def _words(field: Field) -> set[str]:
    names = [] if field.levels is None else field.levels.names[: len(TICKS)].to_pylist()
    return {name.lower() for name in names}


def _values(field: Field, recipe: Recipe) -> tuple[Codes, list[str], bool]:
    """Codes, their names, and whether those are ranges."""
    if field.type != "numeric":
        levels = field.levels or field.as_written()
        return levels.codes, levels.names.to_pylist(), False
    assert field.numbers is not None
    numbers, known = field.numbers, ~np.isnan(field.numbers)
    ordered = np.sort(numbers[known])
    lows = highs = np.unique(ordered)
    if cut := len(lows) > max(_MOST_UNBINNED, recipe.bins):
        # Edges are values that occur, so equal values always share a range.
        highs = np.unique(ordered[_range_ends(ordered, recipe) - 1])
        if len(highs) == 1:
            highs = lows[-2:]
        lows = ordered[np.append(0, np.searchsorted(ordered, highs[:-1], side="right"))]
    ends = zip(number_names(lows).to_pylist(), number_names(highs).to_pylist(), strict=True)
    names = [low if low == high else f"{low} to {high}" for low, high in ends]
    return np.where(known, np.searchsorted(highs, numbers), -1).astype(np.int32), names, cut


def _range_ends(ordered: Vector, recipe: Recipe) -> Indices:
    """How many of the sorted values there are up to the end of each range."""
    cuts = np.arange(1, recipe.bins)
    if recipe.bin_by == "count":
        return np.append(cuts * len(ordered) // recipe.bins, len(ordered))
    low, high = ordered[np.isfinite(ordered)][[0, -1]]
    edges = low + (high / recipe.bins - low / recipe.bins) * cuts
    return np.append(np.searchsorted(ordered, edges, side="right"), len(ordered))

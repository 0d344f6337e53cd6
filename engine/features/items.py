"""A table's rows, or a log's cases, as baskets."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pyarrow as pa

from clusterdeck.engine.arrays import Codes, Mask
from clusterdeck.engine.contract.inputs import Baskets, Sequences
from clusterdeck.engine.features.bins import learned_ranges, own_ranges
from clusterdeck.engine.features.cells import as_type
from clusterdeck.engine.features.names import spelled_as, unknown_column
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading.fields import Field
from clusterdeck.engine.reading.groups import baskets_of, owners
from clusterdeck.engine.reading.levels import TEXT, Levels
from clusterdeck.engine.reading.wording import listed
from clusterdeck.engine.recipe import Recipe

NOT_NUMBERS = Problem("cuts needs a number column, and {name} is not one. Leave it out.")
NOT_TICKS = Problem(
    "{name} held ticks in the recipe's first data, but holds other values here. Write it alike."
)

_YES, _NO = {"yes", "y", "ja", "oui", "sí", "si"}, {"no", "n", "nein", "non"}
# A spreadsheet saves true and false in its own language.
TICKS = {"true", "t", "wahr", "vrai", "verdadero", "vero", "x", "1", "✓", "✔", *_YES}
CROSSES = {"false", "f", "falsch", "faux", "falso", "0", *_NO}
_MOST_UNBINNED = 10
# A column with more levels is not worth their room in a recipe.
_MOST_SPELLINGS = 50
_OTHER = "(other)"
_CUT_BY = {"count": "of about equal count", "width": "of equal width", "kmeans": "by k-means"}


@dataclass(frozen=True)
class ColumnItems:
    """How one column gives items, in the rows that this was learned from and in any others."""

    name: str
    way: Literal["ticks", "levels", "ranges"]
    # The levels as they are spelled, or the ranges and the highest value of each but the last.
    values: tuple[str, ...] = ()
    highs: tuple[float, ...] = ()
    # All the levels that are not among `values` are one item.
    grouped: bool = False

    def __post_init__(self) -> None:
        if self.way == "ranges" and len(self.values) != len(self.highs) + 1:
            raise ValueError("its ranges do not match their names")

    def items(self, field: Field) -> tuple[Codes, list[str]]:
        """Each row's item, or -1, and their names."""
        if self.way == "ticks":
            if (ticks := ticks_of(field, counts=True)) is None:
                raise NOT_TICKS.error(name=field.name)
            return ticks.astype(np.int32) - np.int32(1), [self.name]
        if self.way == "ranges":
            numbers = as_type(field, "numeric", ()).numbers
            assert numbers is not None
            codes = np.where(np.isnan(numbers), -1, np.searchsorted(self.highs, numbers))
            return codes.astype(np.int32), [f"{self.name}={value}" for value in self.values]
        levels, known = _levels(field), set(self.values)
        loose = {value.casefold(): value for value in self.values if len(value) > 2}
        values = (
            name if name in known else loose.get(name.casefold(), _OTHER if self.grouped else name)
            for name in levels.names.to_pylist()
        )
        return levels.codes, [f"{self.name}={value}" for value in values]


def case_baskets(key: str, sequences: Sequences) -> Baskets:
    case = owners(sequences.element_starts[sequences.case_starts])
    items = Levels(sequences.items, pa.array(sequences.names, TEXT))
    baskets = baskets_of(key, case, len(sequences), items)
    return replace(baskets, notices=("Each basket holds all the events of one case.",))


def column_items(fields: list[Field], recipe: Recipe) -> tuple[ColumnItems, ...]:
    """Items are column=value; in a table of ticks, the names of the ticked columns."""
    ticked = recipe.items_from == "ticks" if recipe.items_from else are_ticks(fields)
    names, given = [field.name for field in fields], dict(recipe.cuts)
    exact = spelled_as(given, names)
    for name in given:
        if name not in exact:
            raise unknown_column(name, "cuts", names)
    cuts = {exact[name]: given[name] for name in given}
    return tuple(_learned(field, ticked, cuts.get(field.name), recipe) for field in fields)


def row_baskets(
    key: str,
    fields: list[Field],
    rows: int,
    recipe: Recipe,
    saved: tuple[ColumnItems, ...] | None = None,
) -> Baskets:
    plans = column_items(fields, recipe) if saved is None else saved
    by_name = {field.name: field for field in fields}
    exact = spelled_as((plan.name for plan in plans), list(by_name))
    given = {exact[p.name]: p.items(by_name[exact[p.name]]) for p in plans if p.name in exact}
    names = pa.array([label for _, labels in given.values() for label in labels], TEXT)
    ordered = Levels(np.arange(len(names), dtype=np.int32), names).sorted()
    lines, first = np.empty((len(given), rows), np.int32), 0
    for line, (codes, labels) in zip(lines, given.values(), strict=True):
        line[:] = np.append(ordered.codes[first : (first := first + len(labels))], -1).take(codes)
    present = np.ascontiguousarray(lines.T >= 0)
    owner = np.arange(rows).repeat(present.sum(axis=1))
    baskets = baskets_of(key, owner, rows, Levels(lines.T[present], ordered.names))
    columns = {name: tuple(dict.fromkeys(labels)) for name, (_, labels) in given.items()}
    return replace(baskets, notices=_notices(plans, recipe), columns=columns)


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
    only_ticks = field.missing == field.rows or (set(field.extent) <= {0, 1} and field.is_integral)
    return field.numbers > 0 if counts or only_ticks else None


def _words(field: Field) -> set[str]:
    names = [] if field.levels is None else field.levels.names[: len(TICKS)].to_pylist()
    return {name.lower() for name in names}


def _levels(field: Field) -> Levels:
    # A number column keeps its text where some cells are no numbers, and those give no item.
    plain = replace(field, written=None) if field.type == "numeric" else field
    return plain.states()


def _learned(
    field: Field, ticked: bool, cuts: tuple[float, ...] | None, recipe: Recipe
) -> ColumnItems:
    if cuts:
        if field.type != "numeric":
            raise NOT_NUMBERS.error(name=field.name)
        highs, names = own_ranges(cuts)
        return ColumnItems(field.name, "ranges", names, highs)
    if ticked and ticks_of(field, counts=True) is not None:
        return ColumnItems(field.name, "ticks")
    if field.type == "numeric":
        assert field.numbers is not None
        ordered = np.sort(field.numbers[~np.isnan(field.numbers)])
        if np.count_nonzero(ordered[1:] != ordered[:-1]) >= max(_MOST_UNBINNED, recipe.bins):
            highs, names = learned_ranges(ordered, recipe.bins, recipe.bin_by)
            return ColumnItems(field.name, "ranges", names, highs)
    levels = _levels(field)
    rare = levels.counts() / len(levels.codes) < recipe.rare_below
    if np.count_nonzero(rare) > 1:
        kept = levels.names.filter(~rare).to_pylist()
        return ColumnItems(field.name, "levels", tuple(kept), grouped=True)
    few = field.levels is not None and len(levels.names) <= _MOST_SPELLINGS
    return ColumnItems(field.name, "levels", tuple(levels.names.to_pylist() if few else ()))


def _notices(plans: tuple[ColumnItems, ...], recipe: Recipe) -> tuple[str, ...]:
    notices = [
        "Each row is a basket of the columns that are ticked in it. To count a no as an item too, "
        "set items_from to values."
        if any(plan.way == "ticks" for plan in plans)
        else "Each row is a basket of column=value items; missing values give none."
    ]
    ranged = [plan.name for plan in plans if plan.way == "ranges"]
    own = set(spelled_as(dict(recipe.cuts), ranged).values())
    if binned := [name for name in ranged if name not in own]:
        how = _CUT_BY[recipe.bin_by]
        notices.append(f"Cut into up to {recipe.bins} ranges {how}: {listed(binned)}.")
    if grouped := [plan.name for plan in plans if plan.grouped]:
        notices.append(f"Rare levels are grouped as {_OTHER} in {listed(grouped)}.")
    return tuple(notices)

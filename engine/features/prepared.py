"""A prepared data set: the user's rows, the role of each column, and what methods take."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

import pandas as pd

from clusterdeck.engine.features.columns import (
    Column,
)
from clusterdeck.engine.inputs import Baskets, Features, Sequences
from clusterdeck.engine.method import Takes
from clusterdeck.engine.problems import InputError, Problem
from clusterdeck.engine.reading.delimited import as_column
from clusterdeck.engine.reading.fields import Field
from clusterdeck.engine.reading.table import Table
from clusterdeck.engine.reading.wording import listed
from clusterdeck.engine.recipe import Recipe

NOT_OFFERED = Problem("{name} is read as {kind}, which gives no {what}. {way_out}")
ONE_ROW = Problem("{name} has only one row, so there is nothing to compare. Load more rows.")
NO_FEATURES = Problem("No column of {name} is in use: {reasons}. Choose some with columns.")

Input = Features | Baskets | Sequences
Builders = Mapping[Takes, Callable[[], Input]]

_WAYS_OUT = {
    "features": "Use a table with a row for each thing to cluster, or set kind to table.",
    "baskets": "Use a basket file, till lines or a table.",
    "sequences": "Use an SPMF file, or set kind to events and name the case, event and time "
    "columns; if each line lists events in order, set kind to sequences.",
}


@dataclass(frozen=True, slots=True, eq=False)
class Dataset:
    key: str
    name: str
    kind: str
    # As resolved: the kind and the column roles are filled in.
    recipe: Recipe
    # The user's own rows.
    frame: pd.DataFrame = field(repr=False)
    columns: tuple[Column, ...] = field(repr=False)
    notices: tuple[str, ...]
    _count: int = field(repr=False)
    # A look-up, so that the cache does not count the table's arrays a second time.
    _field: Callable[[str], Field] = field(repr=False)
    _builders: Builders = field(repr=False)
    # What is said about clustering a table does not hold for its rows as baskets.
    _notices_as: Mapping[Takes, tuple[str, ...]] = field(default_factory=dict, repr=False)
    _taken: dict[Takes, Input] = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        """Rows, baskets or cases."""
        return self._count

    @property
    def offers(self) -> tuple[Takes, ...]:
        """What `take` can give, the most natural first."""
        return tuple(self._builders)

    def take(self, what: Takes) -> Input:
        if what not in self._builders:
            raise self._refusal(what)
        if what not in self._taken:
            self._taken.setdefault(what, self._builders[what]())
        return self._taken[what]

    def notices_on(self, what: Takes) -> tuple[str, ...]:
        """All that was done to the data on the way to `take(what)`."""
        return (*self._notices_as.get(what, self.notices), *self.take(what).notices)

    def cleaned(self, column: str) -> "pd.Series[Any]":
        """A column as the methods see it: markers are missing, and spellings are merged."""
        cells = self._field(column)
        if cells.numbers is not None:
            return pd.Series(cells.numbers)
        levels = cells.levels or cells.as_written()
        return pd.Series(pd.Categorical.from_codes(levels.codes, levels.names.to_pandas()))

    def describe(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "kind": self.kind,
            "rows": len(self),
            "columns": [asdict(column) for column in self.columns],
            "notices": list(self.notices),
        }

    def _refusal(self, what: Takes) -> InputError:
        row_by_row = self.kind == "table" or (self.kind == "baskets" and not self.offers)
        if what == "sequences" or not row_by_row:
            kind = "a table" if self.kind == "table" else self.kind
            return NOT_OFFERED.error(name=self.name, kind=kind, what=what, way_out=_WAYS_OUT[what])
        if len(self) == 1:
            return ONE_ROW.error(name=self.name)
        reasons = listed(f"{column.name} ({column.note})" for column in self.columns)
        return NO_FEATURES.error(name=self.name, reasons=reasons)


def assemble(
    key: str,
    table: Table,
    recipe: Recipe,
    columns: tuple[Column, ...],
    notices: list[str],
    count: int,
    builders: Builders,
) -> Dataset:
    assert recipe.kind
    frame = table.frame.copy(deep=False)
    for each, column in zip(table.fields, columns, strict=False):
        # As a number, the id NA would show as missing.
        if column.role in ("id", "basket", "case") and each.text is not None and each.missing:
            frame[each.name] = as_column(each.text)
    notices = [*table.notices, *notices]
    by_name = {each.name: each for each in table.fields}.__getitem__
    return Dataset(
        key,
        table.name,
        recipe.kind,
        recipe,
        frame,
        columns,
        tuple(notices),
        count,
        by_name,
        builders,
    )

"""A prepared data set: the user's rows, the role of each column, and what methods take."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Codes, Indices
from clusterdeck.engine.contract.inputs import Baskets, Features, Sequences
from clusterdeck.engine.contract.method import Method, Takes
from clusterdeck.engine.contract.traits import labelled
from clusterdeck.engine.features.advice import advice
from clusterdeck.engine.features.columns import Column
from clusterdeck.engine.features.itemizing import Origins, itemized
from clusterdeck.engine.features.matrix import Preparer
from clusterdeck.engine.features.reshaping import reshaped_inputs
from clusterdeck.engine.problems import InputError, Problem
from clusterdeck.engine.reading.fields import Field
from clusterdeck.engine.reading.levels import as_column
from clusterdeck.engine.reading.origin import Origin
from clusterdeck.engine.reading.table import Guess, LazyFrame, Table
from clusterdeck.engine.reading.wording import listed
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.running.cache import content_key

NOT_OFFERED = Problem("{name} is read as {kind}, which gives no {what}. {way_out}")
ONE_ROW = Problem("{name} has only one row, so there is nothing to compare. Load more rows.")
OTHER_ROWS = Problem(
    "There are {labels:,} labels, but {name} has {rows:,} rows. Give one for each, such as a "
    "clustering of this data."
)
NO_FEATURES = Problem(
    "No column of {name} is in use: {reasons}. Choose some with columns, or with text to compare "
    "their wording."
)

Input = Features | Baskets | Sequences
Builders = Mapping[Takes, Callable[[], Input]]

_WAYS_OUT = {
    "features": "Use a table with a row for each thing to cluster, or set kind to table.",
    "baskets": "Use a basket file, till lines or a table.",
    "sequences": "Use an SPMF file, or set kind to events and name the case, event and time "
    "columns; if each line lists events in order, set kind to sequences; for numbers over time, "
    "set kind to series.",
}


@dataclass(frozen=True, slots=True, eq=False)
class Dataset:
    key: str
    name: str
    kind: str
    # As resolved: the kind and the column roles are filled in.
    recipe: Recipe
    shown: LazyFrame = field(repr=False)
    columns: tuple[Column, ...] = field(repr=False)
    notices: tuple[str, ...]
    _count: int = field(repr=False)
    # A look-up, so that the cache does not count the table's arrays a second time.
    cells: Callable[[str], Field] = field(repr=False)
    _builders: Builders = field(repr=False)
    # What is said about clustering a table does not hold for its rows as baskets.
    _notices_as: Mapping[Takes, tuple[str, ...]] = field(default_factory=dict, repr=False)
    _taken: dict[Takes, Input] = field(default_factory=dict, repr=False)
    guesses: tuple[Guess, ...] = field(default=(), repr=False)
    # What `len` counts.
    unit: str = "row"
    # For what is not offered, how to get it from this data.
    ways_out: Mapping[Takes, str] = field(default_factory=dict, repr=False)
    # Where the rows have feature columns.
    preparer: Preparer | None = field(default=None, repr=False)
    # The columns of the file as read that only repeat a DataFrame's index.
    from_index: tuple[str, ...] = field(default=(), repr=False)
    # The same file with a row for each of its series, where it can be read so.
    by_series: Callable[[], "Dataset"] | None = field(default=None, repr=False)
    # The same file as levels over time, which is None unless its numbers move like curves.
    as_levels: Callable[[], "Dataset | None"] | None = field(default=None, repr=False)
    origin: Origin = field(default_factory=Origin, repr=False)
    # The columns that give items, where the rows are the baskets.
    item_columns: tuple[str, ...] = field(default=(), repr=False)
    # None where `frame` is the file as read.
    _source: tuple[LazyFrame, Indices] | None = field(default=None, repr=False)
    _unshaped: "Dataset | None" = field(default=None, repr=False)

    def __len__(self) -> int:
        """Rows, baskets or cases."""
        return self._count

    @property
    def offers(self) -> tuple[Takes, ...]:
        """What `take` can give, the most natural first."""
        return tuple(self._builders)

    @property
    def is_derived(self) -> bool:
        """A filter or a view stands between the file's rows and `frame`."""
        return self._source is not None

    @property
    def frame(self) -> pd.DataFrame:
        """The rows in use, under the index that they had in `source_frame`; or a view's rows."""
        return self.shown.frame

    @property
    def own_frame(self) -> pd.DataFrame:
        """`frame`, without the columns that only repeat its index."""
        numbered = self.is_derived and isinstance(self.frame.index, pd.RangeIndex)
        return self.frame.drop(columns=[] if numbered else list(self.from_index), errors="ignore")

    @property
    def source_frame(self) -> pd.DataFrame:
        """The file as read, before any filter or view."""
        frame = self.frame if self._source is None else self._source[0].frame
        repeats = [name for name in self.from_index if name in frame]
        return frame.drop(columns=repeats) if repeats else frame

    @property
    def source_rows(self) -> Indices:
        """For each row of `source_frame`, its row in `frame`, or -1 if it was left out."""
        return np.arange(self.shown.rows) if self._source is None else self._source[1]

    def seen_by(self, method: Method[Any, Any, Any]) -> "Dataset":
        """A table becomes series for a method that has no other use for it."""
        if method.compares_series and self.by_series:
            return replace(self.by_series(), origin=self.origin)
        if method.takes == "sequences" and self.as_levels and (levels := self.as_levels()):
            return replace(levels, origin=self.origin)
        return self

    def traced(self, source: LazyFrame, rows: Indices) -> "Dataset":
        """With another source. `rows` leads from it to the present source, or is -1."""
        rows = rows if self._source is None else np.append(self._source[1], -1).take(rows)
        return replace(self, _source=(source, rows))

    def offering(
        self, builders: Builders, notices_as: Mapping[Takes, tuple[str, ...]] | None = None
    ) -> "Dataset":
        return replace(self, _builders=builders, _notices_as=notices_as or {}, _taken={})

    def changing(self, change: Callable[[Callable[[], Input]], Input]) -> "Dataset":
        """With each input as `change` makes it, given the way to the present one."""
        builders = {what: partial(change, partial(self.take, what)) for what in self.offers}
        return self.offering(builders, self._notices_as)

    def with_groups(
        self, name: str, labels: Indices | Codes, levels: tuple[str, ...] = ()
    ) -> "Dataset":
        """With a label for each row, such as its cluster, as a trait of the baskets and cases."""
        if len(labels) != len(self):
            raise OTHER_ROWS.error(labels=len(labels), name=self.name, rows=len(self))
        trait = labelled(name, labels, levels)

        def grouped(build: Callable[[], Input]) -> Input:
            lists = build()
            if isinstance(lists, Features) or not lists.traits.has_rows:
                return lists
            traits = lists.traits.adding(lists.traits.from_rows(trait, len(lists)))
            return replace(lists, key=content_key(lists, trait), traits=traits)

        unshaped = (
            None if self._unshaped is None else self._unshaped.with_groups(name, labels, levels)
        )
        return replace(self.changing(grouped), key=content_key(self, trait), _unshaped=unshaped)

    @property
    def unshaped(self) -> "Dataset":
        """With the events of its cases as the file has them."""
        return self if self._unshaped is None else self._unshaped

    def reshaped(self, **settings: object) -> "Dataset":
        """With some settings of `RESHAPED_BY` given anew. Nothing is read again."""
        plain = self if self._unshaped is None else replace(self._unshaped, origin=self.origin)
        recipe = self.recipe.changed(**settings)
        if recipe == plain.recipe:
            return plain
        inputs: Builders = {what: partial(plain.take, what) for what in plain.offers}
        if recipe.reshaping != plain.recipe.reshaping:
            inputs = reshaped_inputs(inputs, recipe, self.name)
        if recipe.itemizing != plain.recipe.itemizing and (baskets := inputs.get("baskets")):
            inputs = {**inputs, "baskets": partial(itemized, baskets, plain.origins, recipe)}
        changed = plain.offering(inputs, plain._notices_as)
        changed = replace(changed, key=content_key(plain, recipe), recipe=recipe, _unshaped=plain)
        if recipe.cuts or recipe.hierarchy or recipe.hierarchy_columns or recipe.item_level:
            changed.take("baskets")  # These may not fit the data, which is best said at once.
        return changed

    @property
    def origins(self) -> Origins:
        fields = [self.cells(name) for name in self.item_columns]
        return Origins(fields, [column.name for column in self.columns], self.cells)

    def feature_frame(self) -> pd.DataFrame:
        """The prepared matrix, under the rows' own index. By a saved recipe, one row will do."""
        lone = self.preparer if len(self) == 1 and self.recipe.fitted else None
        features = lone.features() if lone and lone.saved else self.take("features")
        assert isinstance(features, Features)
        return pd.DataFrame(features.values, self.frame.index, list(features.names), copy=True)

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
        cells = self.cells(column)
        if cells.numbers is not None:
            return pd.Series(cells.numbers)
        levels = cells.states()
        return pd.Series(pd.Categorical.from_codes(levels.codes, levels.names.to_pandas()))

    def describe(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "kind": self.kind,
            "rows": len(self),
            "unit": self.unit,
            "columns": [asdict(column) for column in self.columns],
            "notices": list(self.notices),
            "advice": [asdict(each) for each in advice(self)],
            "guesses": [asdict(each) | {"options": list(each.options)} for each in self.guesses],
            "recipe": ({"scale": "standard"} if self.preparer else {}) | self.recipe.settings,
        }

    def _refusal(self, what: Takes) -> InputError:
        row_by_row = self.kind == "table" or (self.kind == "baskets" and not self.offers)
        if what == "sequences" or not row_by_row:
            kind = "a table" if self.kind == "table" else self.kind
            way_out = self.ways_out.get(what, _WAYS_OUT[what])
            return NOT_OFFERED.error(name=self.name, kind=kind, what=what, way_out=way_out)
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
    notices = [*table.notices, *notices]
    by_name = {each.name: each for each in table.fields}.__getitem__
    return Dataset(
        key,
        table.name,
        recipe.kind,
        recipe,
        own_rows(table, columns),
        columns,
        tuple(notices),
        count,
        by_name,
        builders,
        guesses=table.guesses,
        from_index=table.from_index,
    )


def own_rows(table: Table, columns: tuple[Column, ...]) -> LazyFrame:
    shown = table.shown
    for each, column in zip(table.fields, columns, strict=False):
        # As a number, the id NA would show as missing.
        if column.role in ("id", "basket", "case") and each.missing and each.written is not None:
            frame = shown.frame.copy(deep=False)
            frame[each.name] = as_column(each.text)
            shown = LazyFrame.of(frame)
    return shown

"""A table's columns as the traits of its baskets or cases."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, cast

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Indices, Vector
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.contract.method import Takes
from clusterdeck.engine.contract.traits import Trait, Traits
from clusterdeck.engine.features.prepared import Dataset, Input
from clusterdeck.engine.kinds.clock import measured
from clusterdeck.engine.kinds.form import Fields
from clusterdeck.engine.kinds.long_form import Groups, telling_rows
from clusterdeck.engine.reading.fields import Field
from clusterdeck.engine.reading.numbers import number_names
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.running.cache import content_key
from clusterdeck.engine.running.lazy import cached_property

Builders = Mapping[str, Callable[[], Trait]]

_MICROSECONDS = 1e6
_FEW_NUMBERS = 1000


def group_traits(fields: Fields, groups: Groups, name: str, recipe: Recipe) -> Traits:
    """Of the lines that share a value of the column `name`, such as the events of a case."""
    facts = _GroupFacts(fields, groups, name, recipe)
    return Traits(facts, name, recipe.time, np.arange(groups.count))


def with_row_traits(data: Dataset) -> Dataset:
    """Baskets and cases that have no traits yet are the data's rows, and get its columns."""

    def described(build: Callable[[], Input]) -> Input:
        lists = build()
        if isinstance(lists, Features) or lists.traits.id or len(lists) != data.shown.rows:
            return lists
        ids = (column.name for column in data.columns if column.role == "id")
        dates = (column.name for column in data.columns if column.type == "date")
        own = Traits(_of_rows(data), next(ids, None), next(dates, None), np.arange(len(lists)))
        return replace(lists, traits=own)

    return data.changing(described)


def with_lists(
    data: Dataset, rows: Indices, builders: Mapping[Takes, Callable[[], Input]]
) -> Dataset:
    """A view that also gives the baskets or cases behind its rows.

    Their `traits.rows` count the rows that the view was made with, and `rows` says which of the
    data's each of those became, or -1.
    """

    def kept(build: Callable[[], Input]) -> Input:
        lists = build()
        assert not isinstance(lists, Features)
        assert lists.traits.rows is not None
        owners = np.append(rows, -1)[lists.traits.rows]
        lists = replace(lists, traits=replace(lists.traits, rows=owners))
        if (owners < 0).any():
            lists, owners = lists.subset(np.flatnonzero(owners >= 0)), owners[owners >= 0]
        of_owner = Traits(_of_rows(data)).subset(owners).builders
        return replace(
            lists, traits=replace(lists.traits, builders={**of_owner, **lists.traits.builders})
        )

    own = {what: partial(data.take, what) for what in data.offers}
    offered = own | {what: partial(kept, build) for what, build in builders.items()}
    if "baskets" in builders:
        data = replace(data, item_columns=())
    return data.offering(offered, dict.fromkeys(builders, ()))


def _of_rows(data: Dataset) -> Builders:
    lists = {*(data.recipe.steps or ()), data.recipe.item, data.recipe.event}
    # A file of lines has one column, and no field for it.
    lines = len(data.columns) == 1 and data.columns[0].role in ("item", "event")
    names = [] if lines else [c.name for c in data.columns if c.name not in lists]
    ids = {column.name for column in data.columns if column.role == "id"}

    def trait(name: str) -> Trait:
        field = data.cells(name)
        every = np.arange(data.shown.rows)
        return _trait({name: field}, field, every, data.recipe, is_id=name in ids)

    return {name: partial(trait, name) for name in names}


class _GroupFacts(Builders):
    """Telling which columns never vary within a group takes a pass over each, so it waits."""

    def __init__(self, fields: Fields, groups: Groups, name: str, recipe: Recipe) -> None:
        self._fields, self._groups, self._name, self._recipe = fields, groups, name, recipe

    @cached_property
    def _builders(self) -> Builders:
        fields, groups, recipe = self._fields, self._groups, self._recipe
        ids = self._name, recipe.customer
        builders: dict[str, Callable[[], Trait]] = {}
        for name, field in fields.items():
            if name == recipe.time:
                builders[name] = self._start
            elif name == self._name:
                builders[name] = lambda: _trait(
                    fields, fields[self._name], groups.firsts(), recipe, is_id=True
                )
            elif name not in (recipe.item, recipe.event):
                rows = telling_rows(field, groups)
                if rows is not None and (rows >= 0).any():
                    builders[name] = partial(_trait, fields, field, rows, recipe, is_id=name in ids)
        return builders

    def _start(self) -> Trait:
        times, dated = measured(self._fields, self._recipe)
        return _of_numbers(str(self._recipe.time), self._groups.extreme(np.fmin, times), dated)

    def __getitem__(self, name: str) -> Callable[[], Trait]:
        return self._builders[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._builders)

    def __len__(self) -> int:
        return len(self._builders)


def _trait(fields: Fields, field: Field, rows: Indices, recipe: Recipe, *, is_id: bool) -> Trait:
    """The cells at `rows`, where -1 stands for an unknown one."""
    if field.type == "date":
        times, dated = measured(fields, replace(recipe, time=field.name))
        return _of_numbers(field.name, np.append(times, np.nan)[rows], dated)
    # An id is as written: 007 is not 7.
    if field.numbers is not None and not (is_id and field.written is not None):
        return _of_numbers(field.name, np.append(field.numbers, np.nan)[rows], dated=False)
    levels = field.as_written() if is_id else field.states()
    codes, used = pd.factorize(np.append(levels.codes, -1)[rows], sort=True)
    unknown = int(len(used) and used[0] < 0)
    names = levels.names.take(used[unknown:]).to_pylist()
    return Trait(field.name, (codes - unknown).astype(np.int32), tuple(names))


class _NumberNames(Sequence[str]):
    """Spelled when first read. A column of measurements is mostly just counted or compared."""

    def __init__(self, numbers: Vector) -> None:
        self._numbers = numbers

    @cached_property
    def _names(self) -> tuple[str, ...]:
        return tuple(number_names(self._numbers).to_pylist())

    def __len__(self) -> int:
        return len(self._numbers)

    def __getitem__(self, at: Any) -> Any:
        return self._names[at]

    def __repr__(self) -> str:
        return content_key(self._numbers)


def _of_numbers(name: str, numbers: Vector, dated: bool) -> Trait:
    # Sorting is several times as fast as hashing, where most numbers differ.
    distinct, codes = np.unique(numbers, return_inverse=True)
    distinct = distinct[~np.isnan(distinct)]
    codes[codes == len(distinct)] = -1
    if not dated:
        names = _NumberNames(distinct)
        held = tuple(names) if len(names) <= _FEW_NUMBERS else cast("tuple[str, ...]", names)
        return Trait(name, codes.astype(np.int32), held, numbers)
    levels = pd.to_datetime(distinct.astype(np.int64), unit="us").astype(str)
    return Trait(name, codes.astype(np.int32), tuple(levels), numbers / _MICROSECONDS, dated)

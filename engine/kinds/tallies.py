"""What the views with a column for each item share: cases, and baskets as ticks."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Codes, Indices
from clusterdeck.engine.contract.inputs import Baskets, Sequences
from clusterdeck.engine.contract.method import Takes
from clusterdeck.engine.features.filters import conditions_on
from clusterdeck.engine.features.prepared import Builders, Dataset
from clusterdeck.engine.kinds.derived import joined, prepared_view, view_table
from clusterdeck.engine.kinds.events import Log
from clusterdeck.engine.kinds.form import Form, fields_of
from clusterdeck.engine.kinds.long_form import Groups, group_facts, group_names
from clusterdeck.engine.reading.groups import owners
from clusterdeck.engine.reading.table import Table
from clusterdeck.engine.reading.wording import counted, listed
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.recipe.preparing import Preparing
from clusterdeck.engine.recipe.setting import declared

# Fewer items get a column where there are so many baskets that they would pass this.
_MOST_CELLS = 20_000_000
_FEWEST_COLUMNS = 20


@dataclass(frozen=True, slots=True, eq=False)
class Members:
    """Item `names[codes[i]]` is in basket or case `owner[i]`."""

    owner: Indices
    codes: Codes
    names: list[str]

    @classmethod
    def of(cls, lists: Baskets | Sequences) -> "Members":
        if isinstance(lists, Baskets):
            return cls(owners(lists.starts), lists.items, list(lists.names))
        return cls(owners(lists.element_starts[lists.case_starts]), lists.items, list(lists.names))


@dataclass(frozen=True, slots=True, eq=False)
class Holders:
    """The baskets or cases of a table, before their items are counted."""

    members: Members
    # A row for each, with the columns that name and describe it, and the roles of those.
    about: pd.DataFrame
    marks: dict[str, str]
    # For each row of the filtered table, the one that it belongs to.
    places: Indices
    notices: tuple[str, ...]
    # Where each row is a basket or a case already.
    lists: Baskets | Sequences | None = None

    @classmethod
    def of_groups(cls, table: Table, recipe: Recipe, groups: Groups, members: Members) -> "Holders":
        name = str(recipe.case or recipe.basket)
        used = {name, recipe.item, recipe.event, recipe.time}
        names = group_names(table, fields_of(table)[name], groups).rename(name)
        about = joined(names, group_facts(table, groups, used))
        notices = (*table.notices, *groups.notices)
        if varying := [f.name for f in table.fields if f.name not in {*used, *about.columns}]:
            notices += (f"Dropped, as empty or varying within one {name}: {listed(varying)}.",)
        marks = dict.fromkeys(about.columns, "ignored") | {name: "id"}
        return cls(members, about, marks, groups.places(table.rows), notices)

    @classmethod
    def of_log(cls, table: Table, recipe: Recipe, log: Log) -> "Holders":
        members = Members(log.case, log.events.codes, log.events.names.to_pylist())
        return cls.of_groups(table, recipe, replace(log.cases, notices=log.notices), members)

    @classmethod
    def of_rows(cls, key: str, source: Table, recipe: Recipe, base: Form, what: Takes) -> "Holders":
        """Each row is a basket or a case already. The choice of columns is about the view's."""
        own = {name: spec.default for name, spec in declared(Preparing).items()}
        own["ignore"] = tuple(name for name in recipe.ignore if name in source.frame)
        own["where"] = conditions_on(source, recipe)
        data = base.build(f"{key}:base", source, replace(recipe, fitted="", **own))
        lists = data.take(what)
        assert isinstance(lists, Baskets | Sequences)
        turned = list(recipe.steps or ())
        if recipe.items_from == "ticks":
            turned = [name for name in lists.names if name in data.frame]
        about = data.frame.drop(columns=turned).reset_index(drop=True)
        marks = dict.fromkeys(about.columns, "ignored")
        marks |= {each.name: each.role for each in data.columns if each.role in ("id", "label")}
        return cls(
            Members.of(lists), about, marks, np.arange(len(about)), data.notices_on(what), lists
        )

    def tally(
        self, most: int, saved: list[str], *, once: bool = False
    ) -> tuple[pd.DataFrame, list[str]]:
        """A count of each of the `most` commonest items, or of those that a saved recipe has."""
        codes, names, count = self.members.codes, self.members.names, len(self.about)
        totals = np.bincount(codes, minlength=len(names))
        occurring = int(np.count_nonzero(totals))
        most = min(most, occurring, max(_MOST_CELLS // count, _FEWEST_COLUMNS))
        chosen = saved or [names[c] for c in np.sort(np.argsort(-totals, kind="stable")[:most])]
        width, place = len(chosen), {name: at for at, name in enumerate(chosen)}
        column = np.array([place.get(name, width) for name in names])
        cells = np.zeros((width + 1) * count, dtype=np.int8 if once else np.int32)
        at = column[codes] * count + self.members.owner
        if once:
            cells[at] = 1
        else:
            np.add.at(cells, at, np.int32(1))
        counts = pd.DataFrame(cells.reshape(-1, count)[:width].T, columns=chosen, copy=False)
        if not (rest := totals[column == width]).any():
            return counts, []
        rare = counted(int(np.count_nonzero(rest)), "rarer item")
        share = rest.sum() / len(codes)
        return counts, [f"No column is made for {rare}, which make up {share:.0%} of all."]

    def view(
        self,
        key: str,
        source: Table,
        recipe: Recipe,
        measures: pd.DataFrame,
        notices: list[str],
        lists: Builders | None = None,
    ) -> Dataset:
        """The first of `notices` says what the view is."""
        notices = [notices[0], *self.notices, *notices[1:]]
        view = view_table(
            key, replace(source, notices=()), self.about, self.marks, measures, notices
        )
        return prepared_view(view, source, recipe, self.places, lists)

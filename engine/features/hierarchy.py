"""Baskets with the groups of their items: beside the items, or in their place."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter
from itertools import chain

import numpy as np
import pyarrow as pa

from clusterdeck.engine.contract.inputs import Baskets
from clusterdeck.engine.contract.outcomes import Coded
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading.groups import baskets_of, owners
from clusterdeck.engine.reading.hierarchy import MOST_LEVELS, Lineage
from clusterdeck.engine.reading.levels import TEXT, Levels
from clusterdeck.engine.reading.wording import counted, listed

CYCLE = Problem("The hierarchy goes round in a circle: {names}. Take one of those links out.")
TOO_DEEP = Problem(f"The hierarchy has over {MOST_LEVELS} levels. Check which columns it has.")
NO_ITEM_LISTED = Problem(
    "The hierarchy lists none of the items: it has {theirs}, and the baskets have {ours}. Write "
    "the items alike in both."
)
NO_SUCH_LEVEL = Problem("item_level cannot be {level!r}. Use {known}.")

ALL, ITEMS = "all", "items"

# Its level, from 0 for the widest, and its name.
Group = tuple[int, str]


@dataclass(frozen=True, slots=True)
class Hierarchy:
    # From the widest level down.
    titles: tuple[str, ...]
    # By the code of each listed item, all the groups that it is in.
    above: dict[int, set[Group]]

    @classmethod
    def of(cls, lineage: Lineage, items: tuple[str, ...], strict: bool = True) -> "Hierarchy":
        """The items' column is found by what it holds, and the levels by their sizes."""
        codes = defaultdict(list)
        for code, item in enumerate(items):
            codes[item.strip().casefold()].append(code)

        def find(title: str, name: str) -> list[int]:
            return codes.get(name.casefold()) or codes.get(f"{title}={name}".casefold(), [])

        sides = list(zip(lineage.titles, lineage.columns, strict=True))
        hits = [sum(bool(find(title, name)) for name in set(names)) for title, names in sides]
        if strict and not max(hits):
            theirs = listed(dict.fromkeys(lineage.columns[0]))
            raise NO_ITEM_LISTED.error(theirs=theirs, ours=listed(items))
        sizes = [len(set(names) - {""}) for _, names in sides]
        likely = (at for at, count in enumerate(hits) if 2 * count >= max(hits))
        own = max(likely, key=lambda at: (sizes[at], hits[at]))
        # A file without headings has lent its first row to them.
        if find("", sides[own][0]):
            sides = [("", (title, *names)) for title, names in sides]
        heading, names = sides[own]
        levels = [sides[at] for at in sorted(range(len(sides)), key=lambda at: (sizes[at], -at))]
        levels = [each for each in levels if each is not sides[own]]
        columns = [column for _, column in levels]
        listing = _by_links(names, columns[0]) if len(columns) == 1 else _by_columns(names, columns)
        above: dict[int, set[Group]] = defaultdict(set)
        for name, groups in listing.items():
            for code in find(heading, name):
                above[code] |= groups
        depth = max((level + 1 for groups in listing.values() for level, _ in groups), default=1)
        titles = tuple(title for title, _ in levels)
        if depth > len(titles) or not all(titles):
            titles = tuple(f"level{at + 1}" for at in range(depth)) if depth > 1 else ("group",)
        return cls(titles, {code: groups for code, groups in above.items() if groups})

    def name(self, group: Group) -> str:
        """With its level, since an item or another group may be called the same."""
        return f"{self.titles[group[0]]}={group[1]}"

    def at_level(self, item: int, level: int) -> list[str]:
        """The item's groups there, which need no level's name; or else its next narrower ones."""
        groups = sorted(group for group in self.above.get(item, ()) if group[0] >= level)
        nearest = [group for group in groups if group[0] == groups[0][0]]
        return [group[1] if group[0] == level else self.name(group) for group in nearest]


def with_hierarchy(baskets: Baskets, hierarchy: Hierarchy, level: str | None) -> Baskets:
    """At one level, an item without a group there gives its next narrower one, or itself."""
    known = [*hierarchy.titles, ITEMS, ALL]
    loose = [name.casefold() for name in known]
    if (asked := (level or ALL).strip().casefold()) not in loose:
        raise NO_SUCH_LEVEL.error(level=level, known=", ".join(known))
    depth, is_across = loose.index(asked), asked == ALL
    given = [
        [name, *map(hierarchy.name, sorted(hierarchy.above.get(code, ())))]
        if is_across
        else hierarchy.at_level(code, depth) or [name]
        for code, name in enumerate(baskets.names)
    ]
    names = {name: code for code, name in enumerate(dict.fromkeys(chain(*given)))}
    held = Coded.of([[names[name] for name in each] for each in given]).take(
        baskets.items.astype(np.int64)
    )
    items = Levels(held.items, pa.array(list(names), TEXT))
    rows = np.repeat(owners(baskets.starts), held.lengths)
    found = baskets_of(baskets.key, rows, len(baskets), items.sorted())
    said = {
        ALL: f"Baskets hold their items and those items' groups ({listed(hierarchy.titles)}). No "
        "pattern has an item together with its own group.",
        ITEMS: "The hierarchy only names groups of items.",
    }
    notices = [said.get(known[depth], f"Each item is replaced by its {known[depth]}.")]
    if unknown := [name for code, name in enumerate(baskets.names) if code not in hierarchy.above]:
        notices.append(f"In no group: {counted(len(unknown), 'item')} ({listed(unknown)}).")
    return replace(
        found,
        notices=(*baskets.notices, *notices),
        traits=baskets.traits,
        columns=_columns(baskets, given),
        groups=_members(hierarchy, baskets.names)
        if is_across
        else _stand_ins(hierarchy, given, depth),
        levels=hierarchy.titles,
    )


def _columns(baskets: Baskets, given: list[list[str]]) -> dict[str, tuple[str, ...]]:
    """A group of one column's levels is an item of that column too."""
    column_of = {item: name for name, own in baskets.columns.items() for item in own}
    homes: dict[str, set[str]] = defaultdict(set)
    for item, names in zip(baskets.names, given, strict=True):
        for name in names if item in column_of else ():
            homes[name].add(column_of[item])
    columns = {name: list(own) for name, own in baskets.columns.items()}
    for name, (column, *others) in homes.items():
        if not others and name not in column_of and columns[column] != [column]:
            columns[column].append(name)
    return {name: tuple(own) for name, own in columns.items()}


def _stand_ins(
    hierarchy: Hierarchy, given: list[list[str]], level: int
) -> dict[str, tuple[str, ...]]:
    """Under each group of that level or a wider one, what its items have become."""
    members: dict[str, set[str]] = defaultdict(set)
    for code, groups in hierarchy.above.items():
        for group in groups:
            if group[0] <= level:
                members[hierarchy.name(group)].update(
                    [group[1]] if group[0] == level else given[code]
                )
    return {group: tuple(sorted(members[group])) for group in sorted(members)}


def _members(hierarchy: Hierarchy, items: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
    """Under each group its items, and the narrower groups whose items are all among those."""
    members: dict[Group, list[str]] = defaultdict(list)
    around: dict[Group, set[Group]] = {}
    for code, groups in sorted(hierarchy.above.items()):
        for group in groups:
            members[group].append(items[code])
            around[group] = around.get(group, groups) & groups
    sizes = {group: len(names) for group, names in members.items()}
    for group, wider in sorted(around.items()):
        for other in wider:
            if (-sizes[other], other) < (-sizes[group], group):
                members[other].append(hierarchy.name(group))
    return {hierarchy.name(group): tuple(members[group]) for group in sorted(members)}


def _by_links(children: tuple[str, ...], parents: tuple[str, ...]) -> dict[str, set[Group]]:
    """A parent may be a child in another row. An item that is called like a group is in it."""
    links: dict[str, set[str]] = defaultdict(set)
    for child, parent in zip(children, parents, strict=True):
        if child and parent and child != parent:
            links[child].add(parent)
    groups = set(parents) - {""}
    above: dict[str, set[Group]] = {name: {(0, name)} for name in groups}
    try:
        for name in TopologicalSorter(links).static_order():
            above[name] = set().union(*(above[parent] for parent in links.get(name, ())))
            if name in groups:
                level = max((level + 1 for level, _ in above[name]), default=0)
                if level >= MOST_LEVELS:
                    raise TOO_DEEP.error()
                above[name].add((level, name))
    except CycleError as error:
        raise CYCLE.error(names=" > ".join(error.args[1][:MOST_LEVELS])) from None
    return above


def _by_columns(items: tuple[str, ...], columns: list[tuple[str, ...]]) -> dict[str, set[Group]]:
    """Where levels nest, a name under several parents, such as Other, is a group under each."""
    above: dict[str, set[Group]] = defaultdict(set)
    parents = ("",) * len(items)
    for level, column in enumerate(columns):
        rows = list(zip(column, parents, strict=True))
        homes = Counter(name for name, parent in set(rows) if name and parent)
        shared = {name for name, count in homes.items() if count > 1}
        # Otherwise the columns cut across each other, as brands and categories do.
        if 2 * len(shared) > len(homes):
            shared = set()
        parents = tuple(f"{n} ({parent})" if n in shared and parent else n for n, parent in rows)
        for item, name in zip(items, parents, strict=True):
            if item and name:
                above[item].add((level, name))
    return above

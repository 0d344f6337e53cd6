"""The outcomes that rules are to predict: the levels of a column, clusters, or items."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from clusterdeck.engine.arrays import Mask
from clusterdeck.engine.contract.inputs import Baskets
from clusterdeck.engine.contract.outcomes import Coded
from clusterdeck.engine.contract.params import Context, param
from clusterdeck.engine.contract.traits import Trait
from clusterdeck.engine.features.names import says_id, says_label, squeezed
from clusterdeck.engine.patterns.sets.naming import read_sets, sets_in
from clusterdeck.engine.patterns.sets.ranking import item_counts
from clusterdeck.engine.patterns.sifting.names import present_levels
from clusterdeck.engine.patterns.sifting.parting import level_called
from clusterdeck.engine.patterns.variants.derived import AtLevel, Condition, Having
from clusterdeck.engine.problems import InputError, Problem
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.running.cache import content_key
from clusterdeck.engine.running.jobs import Job, stage

MOST_OUTCOMES = 100
_FEW_LEVELS = 10
_OUTCOME = re.compile(
    "(?:is|has)?(?:outcome|result|response|churn|attrition|exit|surviv|default|fraud|convert)"
    "(?:e?d|al)?"
).fullmatch

BAD_SETTING = Problem("{name} does not fit: {reason}")
NEEDS_BY = Problem("{name} names a level of the column by. Give by too, in place of right.")
TOO_MANY_OUTCOMES = Problem(
    f"{{what}} stands for {{count:,}} outcomes, and at most {MOST_OUTCOMES} are taken. Name some "
    "with group, or give ranges of a number as right, like Age=*."
)
SAME_GROUP = Problem("group and versus are both {level}. Choose two levels.")


@dataclass(frozen=True, slots=True, eq=False)
class Outcome:
    # As it is written on the right side, and the baskets that have it.
    items: tuple[str, ...]
    inside: Mask
    # What would give it away: the columns that it comes from, their items, and its kin.
    columns: frozenset[str]
    own: frozenset[str]


@dataclass(frozen=True, slots=True, eq=False)
class Targets:
    key: str
    outcomes: tuple[Outcome, ...]
    # The names on the right that are no items, and the baskets that count, unless all do.
    derived: dict[str, Condition]
    among: Condition | None
    compared: Mask
    notices: tuple[str, ...]

    def names(self, before: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*before, *(n for each in self.outcomes for n in each.items)]))

    def coded(self, names: tuple[str, ...]) -> tuple[Coded, dict[int, Condition]]:
        """Each outcome's items under these names, and which of them are derived."""
        rights = Coded.of([sorted(map(names.index, each.items)) for each in self.outcomes])
        return rights, {names.index(name): it for name, it in self.derived.items()}


def _read_name(value: object) -> str | None:
    return str(value).strip() or None


def by_param() -> Any:
    return param(
        lambda context: None if context.is_given("right") else _likely(context.job, context.data),
        label="Outcome column",
        help="The column whose levels are the outcomes, or cluster for the data's added groups.",
        read=_read_name,
    )


def level_param(label: str, help: str, folded: bool = False) -> Any:
    return param(None, label=label, help=help, read=_read_name, folded=folded)


def right_param() -> Any:
    return param(
        None,
        label="Outcome items",
        help="In place of a column, each of these is an outcome, like: milk, bread & butter.",
        read=read_sets,
        folded=True,
        instead_of="by",
    )


def targets_in(context: Context[Baskets]) -> Targets:
    return targets(
        context.job, context.data, *map(context.__getitem__, ("by", "group", "versus", "right"))
    )


@stage
def targets(
    job: Job,
    baskets: Baskets,
    by: str | None,
    group: str | None,
    versus: str | None,
    right: str | None,
) -> Targets:
    derived: dict[str, Condition] = {}
    among: Condition | None = None
    if by is None:
        if group or versus:
            raise NEEDS_BY.error(name="group" if group else "versus")
        outcomes, notices = _of_items(job, baskets, right)
        # Where a table's cell is empty, the outcome is not known to be absent.
        if len(columns := {name for each in outcomes for name in each.columns}) == 1:
            column = columns.pop()
            if column in baskets.traits.names and baskets.columns[column] != (column,):
                among = AtLevel(column, None)
    else:
        trait, levels = _levels(baskets, by, group, versus)
        among = AtLevel(trait.name, levels if versus else None)
        derived = {f"{trait.name}={level}": AtLevel(trait.name, (level,)) for level in levels}
        own = _with_kin(baskets, {*baskets.columns.get(trait.name, ()), *derived})
        outcomes = [
            Outcome((name,), it.holds(baskets), frozenset([trait.name]), own)
            for name, it in derived.items()
        ]
        notices = [f"The outcome column is {trait.name}."]
    compared = np.ones(len(baskets), bool) if among is None else among.holds(baskets)
    if left_out := np.count_nonzero(~compared):
        why = "in neither group" if versus else "whose outcome is not known"
        notices.append(f"Left out {counted(int(left_out), 'basket')} {why}.")
    telling = tuple(each for each in outcomes if 0 < each.inside.sum() < compared.sum())
    if len(telling) < max(len(outcomes), 1):
        notices.append("An outcome that all baskets have, or none, has nothing to compare with.")
    key = content_key(baskets, by, group, versus, right)
    derived = {name: derived[name] for each in telling for name in each.items if name in derived}
    return Targets(key, telling, derived, among, compared, tuple(notices))


def _levels(
    baskets: Baskets, by: str, group: str | None, versus: str | None
) -> tuple[Trait, tuple[str, ...]]:
    name = "by"
    try:
        trait = baskets.traits[by]
        name = "group"
        levels = [level_called(trait, group)] if group else list(present_levels(trait))
        name = "versus"
        other = versus and level_called(trait, versus)
    except InputError as error:
        raise BAD_SETTING.error(name=name, reason=error) from error
    if other:
        if not (levels := [level for level in levels if level != other]):
            raise SAME_GROUP.error(level=other)
        levels = [levels[0], other]
    if len(levels) > MOST_OUTCOMES:
        raise TOO_MANY_OUTCOMES.error(what=trait.name, count=len(levels))
    return trait, tuple(levels)


def _of_items(job: Job, baskets: Baskets, right: str | None) -> tuple[list[Outcome], list[str]]:
    sets, notices = sets_in(right, baskets, "right"), []
    if not sets and len(baskets.items):
        counts = item_counts(job, baskets)
        sets = ((int(np.argmax(counts * (counts < len(baskets)))),),)
        notices = [f"The outcome is the commonest item, {baskets.names[sets[0][0]]}. Set right."]
    if len(sets) > MOST_OUTCOMES:
        raise TOO_MANY_OUTCOMES.error(what="right", count=len(sets))
    outcomes = []
    for codes in sets:
        items = tuple(baskets.names[code] for code in codes)
        below = {*items}.union(*(baskets.groups.get(item, ()) for item in items))
        columns = {name for name, own in baskets.columns.items() if not below.isdisjoint(own)}
        own = _with_kin(baskets, below.union(*(baskets.columns[name] for name in columns)))
        outcomes.append(Outcome(items, Having(items).holds(baskets), frozenset(columns), own))
    return outcomes, notices


def _with_kin(baskets: Baskets, items: set[str]) -> frozenset[str]:
    groups = (name for name, members in baskets.groups.items() if not items.isdisjoint(members))
    return frozenset([*items, *groups])


@stage
def _likely(job: Job, baskets: Baskets) -> str | None:
    """Clusters, a column named like an outcome or a label, or else the last with a few levels."""
    traits = baskets.traits

    def claim(name: str) -> tuple[bool, ...]:
        return name == "cluster", bool(_OUTCOME(squeezed(name))), says_label(name)

    names = [name for name in reversed(traits.names) if name != traits.id]
    for name in sorted(names, key=claim, reverse=True):
        most = MOST_OUTCOMES if any(claim(name)) else _FEW_LEVELS
        passed_over = says_id(name) or baskets.columns.get(name) == (name,)
        if (any(claim(name)) or not passed_over) and 1 < len(traits[name].levels) <= most:
            return name
    return None

"""The two groups of cases that stand side by side."""

from dataclasses import dataclass

from clusterdeck.components import controls
from clusterdeck.components.controls import Control
from clusterdeck.engine.contract.inputs import Sequences
from clusterdeck.engine.contract.traits import Trait
from clusterdeck.engine.patterns.journeys.labels import Cohort, cohort_of, everyone
from clusterdeck.engine.patterns.sifting.names import present_levels
from clusterdeck.engine.running.jobs import Job, stage
from clusterdeck.pages.shared import grouping
from clusterdeck.pages.view import View

_OTHERS = "(all others)"


@dataclass(frozen=True, slots=True)
class Comparison:
    groups: tuple[Cohort, ...]
    controls: list[Control]


def chosen(view: View, sequences: Sequences) -> Comparison:
    """The URL's `group` of `by` against its `versus`: at first the other one, or all others."""
    trait, control = grouping.choose(view, "sequences")
    sizes = {} if trait is None else present_levels(trait)
    if trait is None or not (levels := list(sizes)):
        return Comparison((_everyone(view.job, sequences),), [control])
    # The first by name may have so few cases that all its differences are chance.
    usual = levels[0] if len(levels) == 2 or trait.is_added else max(levels, key=sizes.__getitem__)
    group = view.option("group", [usual, *levels])
    rivals = [level for level in levels if level != group]
    rivals = [*rivals, _OTHERS] if len(rivals) == 1 else [_OTHERS, *rivals]
    versus = view.option("versus", rivals)
    lists = [
        controls.choice("group", "On the left", {each: each for each in levels}, group),
        controls.choice("versus", "On the right", {each: each for each in rivals}, versus),
    ]
    # Two levels that hold every case leave nothing to choose.
    is_plain = len(levels) == 2 and sum(sizes.values()) == len(sequences)
    return Comparison(_pair(view.job, trait, group, versus), [control, *lists * (not is_plain)])


@stage
def _everyone(job: Job, sequences: Sequences) -> Cohort:
    """Kept, so that its key is worked out once."""
    return everyone(sequences)


@stage
def _pair(job: Job, trait: Trait, group: str, versus: str) -> tuple[Cohort, Cohort]:
    level, is_rest = trait.levels.index(group), versus not in trait.levels
    rival = level if is_rest else trait.levels.index(versus)
    pair = cohort_of(trait, level), cohort_of(trait, rival, is_rest)
    if trait.is_added and trait.name in (grouping.SELECTION, grouping.CLUSTER):
        # Their levels speak for themselves.
        return Cohort(group, pair[0].rows), Cohort(
            "All others" if is_rest else versus, pair[1].rows
        )
    return pair

"""Which cases have an outcome, and how many of each case's steps came before it."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Indices, Mask
from clusterdeck.engine.contract.inputs import Sequences
from clusterdeck.engine.contract.traits import Trait
from clusterdeck.engine.patterns.sequential.elements import cases_with
from clusterdeck.engine.patterns.sifting.names import present_levels
from clusterdeck.engine.patterns.sifting.parting import level_called
from clusterdeck.engine.reading.groups import owners
from clusterdeck.engine.reading.wording import counted, listed
from clusterdeck.engine.running.jobs import Job, stage

_YES = ("yes", "true", "1", "y")
# Added groups of these names come from the journeys themselves, so no event comes after them.
# Any other may be an outcome, and so may a column of the file, whatever it is called.
_MADE = ("cluster", "selection")
# What marks a set of cases that is this alike, by Jaccard, is the outcome under another name.
_SAME_CASES, _FEWEST_TO_TELL = 0.95, 5
_USUAL_SHARES = 0.05, 0.9


@dataclass(frozen=True, slots=True)
class Question:
    """A `target` event or a `column`. Events are item codes."""

    target: int | None
    column: str | None
    level: str | None
    time: str | None
    giveaways: tuple[int, ...]
    seeks_leaks: bool


@dataclass(frozen=True, slots=True, eq=False)
class Outcome:
    title: str
    # By case. One that is in neither group is left out.
    members: Mask
    others: Mask
    steps: Indices
    is_cut: bool
    notices: tuple[str, ...]


@stage
def likely_target(job: Job, sequences: Sequences) -> str | None:
    """Of the events that some cases have and some lack, the one that most surely ends a case."""
    if not len(sequences.items):
        return None
    cases, case = _cases_with(sequences, np.ones(len(sequences), bool)), _case_of_items(sequences)
    is_last = owners(sequences.element_starts) == sequences.case_starts[case + 1] - 1
    ending = np.bincount(sequences.items[is_last], minlength=len(cases))
    low, high = (share * len(sequences) for share in _USUAL_SHARES)
    merit = ending / (np.bincount(sequences.items, minlength=len(cases)) + 2)
    best = int(np.argmax(merit + ((cases >= low) & (cases <= high))))
    return sequences.names[best]


def likely_level(trait: Trait) -> str | None:
    """Yes, or else the rarer of two, or else the first. A date needs none: to have one is it."""
    if trait.dated or not (sizes := present_levels(trait)):
        return None
    if len(sizes) > 2:
        return next(iter(sizes))
    return min(sizes, key=lambda level: (level.casefold() not in _YES, sizes[level]))


def is_clock(sequences: Sequences, trait: Trait) -> bool:
    """Whether its values can be compared with the times of the events."""
    timed = sequences.times is not None and trait.numbers is not None
    return timed and trait.dated == sequences.dated


@stage
def outcome_of(job: Job, sequences: Sequences, question: Question) -> Outcome:
    events, time, notices = list(question.giveaways), question.time, []
    is_made = False
    if question.target is not None:
        title, events = sequences.names[question.target], [question.target, *events]
        members = _steps_before(sequences, events[:1]) < np.diff(sequences.case_starts)
        others = ~members
    else:
        trait = sequences.traits[str(question.column)]
        is_made = trait.is_added and trait.name in _MADE
        title, members, others = _by_column(trait, question.level)
        if unknown := np.count_nonzero(~members & ~others):
            notices.append(f"Left out {counted(int(unknown), 'case')} with no {trait.name}.")
        if trait.dated and is_clock(sequences, trait):
            time = time or trait.name
        if question.seeks_leaks and not is_made:
            time = time or _telling_time(sequences, members, others)
            if found := [e for e in _telling_events(sequences, members, others) if e not in events]:
                events += found
                notices.append(
                    f"Taken for the outcome itself, as it is in just its cases: "
                    f"{listed(sequences.names[event] for event in found)}. Set leaks to named to "
                    "keep it in the patterns."
                )
    steps = _steps_before(sequences, events)
    stops = [f"its first {listed(sequences.names[event] for event in events)}"] * bool(events)
    if time:
        moments = sequences.traits[time].numbers
        assert moments is not None
        assert sequences.times is not None
        case = owners(sequences.case_starts)
        late = np.bincount(case[sequences.times >= moments[case]], minlength=len(sequences))
        steps = np.minimum(steps, np.diff(sequences.case_starts) - late)
        stops.append(f"its {sequences.traits[time].name}")
        if untimed := np.count_nonzero(members & np.isnan(moments)):
            members = members & ~np.isnan(moments)
            notices.append(f"Left out {counted(int(untimed), 'case')} with {title} but no {time}.")
    if stops:
        notices.insert(0, f"Each case is cut before {' or '.join(stops)}, and all at that time.")
    elif not is_made:
        notices.append(
            "Whole cases are compared. If some of their events come after the outcome, name "
            "outcome_time or giveaways."
        )
    return Outcome(title, members, others, steps, bool(stops), tuple(notices))


def _by_column(trait: Trait, level: str | None) -> tuple[str, Mask, Mask]:
    known = trait.codes >= 0
    if level is None:
        return f"a {trait.name}", known, ~known
    level = level_called(trait, level)
    members = trait.codes == trait.levels.index(level)
    # A column that only ever says one thing is blank for no.
    others = ~members & known if (known & ~members).any() else ~members
    return f"{trait.name} = {level}", members, others


def _telling_time(sequences: Sequences, members: Mask, others: Mask) -> str | None:
    """A date column that is filled in for just the members."""
    for name in sequences.traits.names if sequences.dated else ():
        if name != sequences.traits.id and (trait := sequences.traits[name]).dated:
            known = trait.codes >= 0
            inside, outside = (
                np.bincount(known[group], minlength=2)[1:] for group in (members, others)
            )
            if name != sequences.traits.time and _marks(inside, outside, members)[0]:
                return name
    return None


def _telling_events(sequences: Sequences, members: Mask, others: Mask) -> list[int]:
    inside, outside = (_cases_with(sequences, group) for group in (members, others))
    found: list[int] = np.flatnonzero(_marks(inside, outside, members)).tolist()
    return found if others.any() else []


def _marks(inside: Indices, outside: Indices, members: Mask) -> Mask:
    marks: Mask = inside >= np.maximum(_SAME_CASES * (members.sum() + outside), _FEWEST_TO_TELL)
    return marks


def _cases_with(sequences: Sequences, group: Mask) -> Indices:
    """For each event, how many of the group's cases have it."""
    case = _case_of_items(sequences)
    return cases_with(sequences.items[group[case]], case[group[case]], len(sequences.names))


def _case_of_items(sequences: Sequences) -> Indices:
    return owners(sequences.element_starts[sequences.case_starts])


def _steps_before(sequences: Sequences, events: list[int]) -> Indices:
    """For each case, how many steps it has before the first with one of these events."""
    hits = np.isin(sequences.items, events)
    stops = sequences.case_starts[1:].copy()
    np.minimum.at(stops, _case_of_items(sequences)[hits], owners(sequences.element_starts)[hits])
    steps: Indices = stops - sequences.case_starts[:-1]
    return steps

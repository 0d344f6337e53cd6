"""What came before an outcome, beside equally long beginnings of the other cases.

A cut case is shorter than it was, and a short case holds fewer patterns. So the members fall into
strata by their number of steps, and each other case is as long as one stratum, or is cut to that.
"""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Indices
from clusterdeck.engine.contract.inputs import Sequences
from clusterdeck.engine.patterns.cohorts.outcome import Outcome, Question, outcome_of
from clusterdeck.engine.patterns.sequential.elements import elements
from clusterdeck.engine.patterns.sequential.parts import at_random, cut
from clusterdeck.engine.running.cache import content_key
from clusterdeck.engine.running.jobs import Job, stage


@dataclass(frozen=True, slots=True, eq=False)
class Histories:
    key: str
    # What the members have, such as "plan = paid".
    title: str
    # Every case under its own number, as far as it counts. One that is left out is empty.
    cases: Sequences
    # Case numbers, stratum by stratum, and the size of each stratum. Members without a match
    # come last, and are in none.
    members: Indices
    others: Indices
    member_sizes: Indices
    other_sizes: Indices
    # The cases of `members`.
    mined: Sequences
    notices: tuple[str, ...]


@stage
def histories(job: Job, sequences: Sequences, question: Question, lengths: str) -> Histories:
    outcome = outcome_of(job, sequences, question)
    members, others = np.flatnonzero(outcome.members), np.flatnonzero(outcome.others)
    steps, notices = np.where(outcome.members, outcome.steps, 0), list(outcome.notices)
    if lengths == "matched":
        before = cut(sequences, outcome.steps)
        falling, sizes = np.unique(-steps[members[steps[members] > 0]], return_counts=True)
        equal = others[np.isin(-outcome.steps[others], falling)]
        quotas = np.bincount(np.searchsorted(falling, -outcome.steps[equal]), minlength=len(sizes))
        are_whole = 2 * sizes[quotas > 0].sum() > sizes.sum() and _end_alike(job, before, outcome)
        others = _longest_first(before, equal if are_whole else others)
        quotas = quotas if are_whole else _quotas(-falling, sizes, outcome.steps[others])
        others = others[: quotas.sum()]
        steps[others] = np.repeat(-falling, quotas)
        is_alone = ~np.isin(-steps[members], falling[quotas > 0])
        members = members[np.lexsort((-steps[members], is_alone))]
        strata = sizes[quotas > 0], quotas[quotas > 0]
        unmatched = int(outcome.others.sum()) - len(others), int(sizes[quotas == 0].sum())
        notices += [_matched(are_whole, *unmatched)] * bool(len(others))
    else:
        steps[others] = outcome.steps[others]
        count = int(len(members) > 0 and len(others) > 0)
        strata = np.full(count, len(members)), np.full(count, len(others))
    cases = cut(sequences, steps)
    parts = members, others, *strata
    key = content_key(sequences, question, lengths)
    return Histories(key, outcome.title, cases, *parts, cases.subset(members), tuple(notices))


def _end_alike(job: Job, before: Sequences, outcome: Outcome) -> bool:
    """Whether the outcome mostly comes after a step that ends the other cases, like a discharge.

    Cutting those would take that step from them alone, and make it a precursor.
    """
    found, has_steps = elements(job, before), outcome.steps > 0
    lasts, kinds = before.case_starts[1:] - 1, len(found.example)
    ending = np.bincount(found.kind[lasts[outcome.others & has_steps]], minlength=kinds)
    seen = np.bincount(found.kind[outcome.others[found.case]], minlength=kinds)
    own = found.kind[lasts[outcome.members & has_steps]]
    return bool(np.mean(ending[own] / np.maximum(seen[own], 1)) > 0.5)


def _longest_first(sequences: Sequences, cases: Indices) -> Indices:
    cases = at_random(sequences, cases)
    return cases[np.argsort(-np.diff(sequences.case_starts)[cases], kind="stable")]


def _quotas(lengths: Indices, sizes: Indices, offered: Indices) -> Indices:
    """How many of the `offered` cases each stratum takes. Both kinds of length are falling.

    The longest go to the longest strata, in proportion, so that as little as possible is cut off.
    """
    long_enough = np.searchsorted(-offered, -lengths, side="right")
    due = np.round(np.cumsum(sizes) / max(sizes.sum(), 1) * long_enough.max(initial=0))
    taken = [0]
    for wanted, most in zip(due.tolist(), long_enough.tolist(), strict=True):
        taken.append(min(max(int(wanted), taken[-1] + 1), most))
    return np.diff(taken)


def _matched(are_whole: bool, others: int, members: int) -> str:
    text = "The other cases are cut to the same numbers of steps, and compared length by length."
    if are_whole:
        text = (
            "The outcome comes where other cases end, so whole ones of equal length are compared."
        )
    counts = {"with the outcome": members, "without": others}
    alone = " and ".join(f"{count:,} {which}" for which, count in counts.items() if count)
    return f"{text} Cases that have no match count in no test: {alone}." if alone else text

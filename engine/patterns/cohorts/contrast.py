"""The members' frequent patterns, counted in the other cases and tested."""

from dataclasses import replace

import numpy as np

from clusterdeck.engine.arrays import Array, Indices, Mask, Vector
from clusterdeck.engine.contract.inputs import Sequences
from clusterdeck.engine.patterns.cohorts.histories import Histories
from clusterdeck.engine.patterns.cohorts.significance import excess, patterns_tried
from clusterdeck.engine.patterns.sequential.coded import Moves, as_cases
from clusterdeck.engine.patterns.sequential.matching import holders, match
from clusterdeck.engine.patterns.sequential.timing import Timing
from clusterdeck.engine.running.jobs import Job, stage
from clusterdeck.engine.running.parallel import blocks

# A lower minsup adds patterns at the end, so the earlier blocks are still at hand.
_BLOCK = 32
_ABOUT_AS, _CLEARLY = 0.97, 1.1


def contrasted(job: Job, past: Histories, patterns: Moves, timing: Timing) -> dict[str, Vector]:
    """For each pattern, `others_support`, `p_value`, `p_adjusted` and `z_score`."""
    quiet, parts = replace(job, on_progress=lambda _: None), [np.empty((3, 0))]
    for start, stop in blocks(len(patterns), _BLOCK):
        job.report("Comparing with the other cases", start / len(patterns))
        parts.append(_tested(quiet, past, patterns.take(np.arange(start, stop)), timing))
    others_support, chances, deviations = np.hstack(parts)
    lengths, cases = np.diff(patterns.starts), past.cases
    widest = len(cases.names) if timing.window else np.diff(cases.element_starts).max(initial=1)
    events = np.count_nonzero(np.bincount(cases.items))
    tried = patterns_tried(int(events), int(widest), int(lengths.max(initial=0)))
    return {
        "others_support": others_support,
        "z_score": deviations,
        "p_value": chances,
        "p_adjusted": np.minimum(chances * tried[lengths], 1),
    }


def telling(job: Job, names: tuple[str, ...], patterns: Moves, strength: Vector) -> Mask:
    """Of significant patterns, those that are clearly stronger than the telling ones in them.

    One that is about as strong will do if each of its events is significant by itself: it then
    says that these come together, and in which order.
    """
    cases, kept = as_cases(names, patterns), np.zeros(len(patterns), bool)
    lengths, of_parts = np.diff(patterns.starts), np.zeros(len(patterns))
    events, firsts = patterns.moves >> 1, patterns.starts[:-1]
    is_whole = np.logical_and.reduceat(np.isin(events, events[firsts[lengths == 1]]), firsts)
    margins = np.where(is_whole, _ABOUT_AS, _CLEARLY)
    for done, pattern in enumerate(np.argsort(lengths, kind="stable").tolist()):
        if not done % _BLOCK:
            job.report("Dropping patterns that add little", done / len(patterns))
        kept[pattern] = strength[pattern] > margins[pattern] * of_parts[pattern]
        if kept[pattern] and lengths[pattern] < lengths.max():
            longer = match(job, cases, patterns[pattern], Timing()).holds
            of_parts[longer] = np.maximum(of_parts[longer], strength[pattern])
    return kept


@stage
def _compared(job: Job, past: Histories) -> Sequences:
    return past.cases.subset(np.append(past.others, past.members))


@stage
def _tested(job: Job, past: Histories, patterns: Moves, timing: Timing) -> Array:
    held = holders(job, _compared(job, past), patterns, timing)
    paired = len(past.others) + past.member_sizes.sum()
    sizes = np.append(past.other_sizes, past.member_sizes)
    counts: Indices = np.add.reduceat(held[:, :paired], np.cumsum(sizes) - sizes, 1, np.int32)
    outside, inside = np.split(counts, 2, axis=1)
    # Members in no stratum speak neither for a pattern nor against it.
    expected = (outside * (past.member_sizes / past.other_sizes)).sum(axis=1)
    expected += held[:, paired:].sum(axis=1)
    tests = excess(inside, outside, past.member_sizes, past.other_sizes)
    return np.array([expected / len(past.members), *tests])

"""Further columns for patterns in cases: their weight, and their support in two groups."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

import numpy as np

from clusterdeck.engine import registry
from clusterdeck.engine.arrays import Indices, Vector
from clusterdeck.engine.contract.inputs import Sequences
from clusterdeck.engine.patterns.journeys.funnel import Steps
from clusterdeck.engine.patterns.journeys.labels import Cohort
from clusterdeck.engine.patterns.journeys.supports import counts_among
from clusterdeck.engine.patterns.sequential.coded import Moves, SequenceSpeller, coded_patterns
from clusterdeck.engine.patterns.sequential.timing import Timing
from clusterdeck.engine.patterns.sifting.listing import Column, Spelling
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.running.jobs import Job, stage

if TYPE_CHECKING:
    from clusterdeck.engine.results.patterns import PatternResult

# A case holds a pattern of these by going through its steps.
STEPPED = "sequences", "sequence_rules", "precursors"

_WEIGHT = (
    "Count × (items \N{MINUS SIGN} 1), which is high for patterns that are both long and frequent"
)
_TITLE_LETTERS = 22


def steps_in(spelling: Spelling) -> Steps:
    """A pattern's parts, one after the other."""
    steps = (step for part in spelling for step in part)
    return tuple((step,) if isinstance(step, str) else step for step in steps if step)


@stage
def coded(job: Job, found: "PatternResult") -> Moves:
    if isinstance(found.outcome.spell, SequenceSpeller):
        return coded_patterns(found.outcome)
    parts = found.outcome.spell(np.arange(len(found))).values()
    return Moves.of(found.input.names, map(steps_in, zip(*parts, strict=True)))


def searched(found: "PatternResult") -> Sequences:
    """The cases as far as the patterns were looked for in them: precursors stop at the outcome."""
    cut = registry.find(found.method).searched
    return cast("Sequences", cut(found.job, found.input, found.settings) if cut else found.input)


def weights(found: "PatternResult") -> dict[str, Column]:
    """The most frequent patterns are single events, and the longest are the rarest."""
    measures = found.outcome.measures
    return {"weight": Column("Weight", measures["count"] * (measures["length"] - 1), _WEIGHT)}


def counts(found: "PatternResult", cases: Sequences, cohort: Cohort, rows: Indices) -> Indices:
    """Of the patterns in `rows`, among the cohort's `cases`."""
    patterns = coded(found.job, found).take(rows)
    return counts_among(found.job, cases, cohort, patterns, Timing.of(found.settings))


def supports(found: "PatternResult", cases: Sequences, cohort: Cohort, rows: Indices) -> Vector:
    """The `counts` as shares, with 0 for the other patterns."""
    shares = np.zeros(len(found))
    shares[rows] = counts(found, cases, cohort, rows) / max(len(cohort), 1)
    return shares


def side_by_side(
    found: "PatternResult", cases: Sequences, groups: Sequence[Cohort], rows: Indices
) -> tuple[dict[str, Column], str]:
    """The `supports` in two groups and their difference, and the sort by the widest gap."""
    columns = {}
    for side, group in zip(("left", "right"), groups, strict=True):
        reading = f"Support among the {counted(len(group), 'case')} of the group {group.name}"
        title = f"{side.capitalize()} group" if len(group.name) > _TITLE_LETTERS else group.name
        shares = supports(found, cases, group, rows)
        columns[f"support_{side}"] = Column(title, shares, reading, is_share=True)
    gaps = columns["support_left"].values - columns["support_right"].values
    reading = "Support on the left minus support on the right"
    columns["difference"] = Column("Difference", gaps, reading, is_share=True)
    return columns, "-" * bool(gaps.max(initial=0) >= -gaps.min(initial=0)) + "difference"

"""From the rows of a method's table to the steps that cases are searched for."""

from collections.abc import Callable

import numpy as np

from clusterdeck.engine.patterns.journeys.funnel import Steps
from clusterdeck.engine.patterns.sequential.coded import Moves, SequenceSpeller, coded_patterns
from clusterdeck.engine.patterns.sifting.listing import Spelling
from clusterdeck.engine.results import PatternResult
from clusterdeck.engine.running.jobs import Job, stage
from clusterdeck.pages.journeys import methods
from clusterdeck.pages.shared.pictures import declared_by


def steps_of(method: str, spelling: Spelling | None) -> Steps | None:
    """A pattern's parts one after the other, unless the method's file says otherwise."""
    return (_reader(method)(spelling) or None) if spelling else None


def text_of(steps: Steps) -> str:
    return " → ".join(map(" + ".join, steps))


@stage
def coded(job: Job, found: PatternResult) -> Moves:
    """Every pattern of the result. One that is no sequence of steps is empty."""
    if isinstance(found.outcome.spell, SequenceSpeller):
        return coded_patterns(found.outcome)
    read, parts = _reader(found.method), found.outcome.spell(np.arange(len(found))).values()
    return Moves.of(found.input.names, (read(each) or () for each in zip(*parts, strict=True)))


def _reader(method: str) -> Callable[[Spelling], Steps | None]:
    return declared_by(methods.__name__, method, "steps_of") or _in_order


def _in_order(spelling: Spelling) -> Steps:
    steps = (step for part in spelling for step in part)
    return tuple((step,) if isinstance(step, str) else step for step in steps if step)

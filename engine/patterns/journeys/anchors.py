"""The step at which cases are lined up: their first, their last, or that of an event."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Indices
from clusterdeck.engine.contract.inputs import Sequences
from clusterdeck.engine.features.reshaping import near_names
from clusterdeck.engine.patterns.journeys.labels import labels
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.running.jobs import Job, stage

NO_SUCH_ANCHOR = Problem("No case has an event called {event!r} to line up on. Try {near}.")

SIDES = {
    "start": "From the start",
    "end": "Up to the end",
    "after": "After an event",
    "before": "Before an event",
    "around": "Around an event",
}
AT_AN_EVENT = "after", "before", "around"
# Not -1, which is the step before the very first.
ABSENT = -2


@dataclass(frozen=True, slots=True)
class Anchor:
    side: str = "start"
    event: str | None = None

    @property
    def looks_back(self) -> bool:
        return self.side in ("end", "before", "around")

    @property
    def looks_ahead(self) -> bool:
        return self.side in ("start", "after", "around")

    def offsets(self, depth: int) -> range:
        """The anchor's own step is 0, and counts towards the depth on either side."""
        return range(1 - depth if self.looks_back else 0, depth if self.looks_ahead else 1)

    def step(self, offset: int) -> int:
        """As users count: from the start the first step is 1, and any other anchor is 0."""
        return offset + (self.side == "start")


@stage
def origins(job: Job, sequences: Sequences, anchor: Anchor) -> Indices:
    """Each case's element at the anchor: the first with its event, or `ABSENT`."""
    if anchor.event is None:
        starts = sequences.case_starts
        # A case with no step left has ended at once, or is yet to begin.
        return starts[:-1] if anchor.side == "start" else starts[1:] - 1
    if anchor.event not in (present := common_events(job, sequences)):
        raise NO_SUCH_ANCHOR.error(event=anchor.event, near=near_names(present, anchor.event))
    places = np.flatnonzero(sequences.items == sequences.names.index(anchor.event))
    holding = np.searchsorted(sequences.element_starts, places, side="right") - 1
    cases, first = np.unique(labels(job, sequences).case[holding], return_index=True)
    origin = np.full(len(sequences), ABSENT)
    origin[cases] = holding[first]
    return origin


@stage
def common_events(job: Job, sequences: Sequences) -> tuple[str, ...]:
    """The events that occur, the most common first."""
    counts = np.bincount(sequences.items)
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    return tuple(sequences.names[code] for code in order.tolist())

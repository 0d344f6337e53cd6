"""One pass of a miner over the data: on all cores, within a budget, and open to cancelling."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from clusterdeck.engine.arrays import Codes, Indices
from clusterdeck.engine.patterns.mining.index import COUNT, LENGTH, Index, build
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.running.parallel import CORES, spread

# A miner hands control back after so many patterns or steps. A step takes about a nanosecond.
SLICE_PATTERNS = 2**13
SLICE_STEPS = 2**23
NEVER = 2**31

MOST_TREES = 24
_ROUND_SECONDS = 0.1

Slices = Iterator[tuple[Codes, int]]


@dataclass(frozen=True, slots=True, eq=False)
class Miner:
    """A depth-first search for one kind of pattern in one data set.

    `grow(first, stop, needed)` visits the patterns that begin with the roots `first` to `stop`,
    and keeps those whose count reaches `needed[length]`. It yields the new rows, valid until
    the next slice, and the steps they took. `needed` may rise between slices.
    """

    key: str
    # How many baskets or cases there are, and how many of them hold each root.
    rows: int
    root_counts: Indices
    top_count: int
    longest: int
    grow: Callable[[int, int, Indices], Slices]
    # Into how many runs the roots are cut, for the cores to share.
    trees: int = MOST_TREES


@dataclass(frozen=True, slots=True)
class Budget:
    patterns: float = math.inf
    steps: float = math.inf


class Search:
    """Finds the patterns with a count above `least`, and those at `least` up to `tie_length`."""

    def __init__(self, miner: Miner, least: int, tie_length: int | None = None) -> None:
        self._miner = miner
        self._least = least
        self._tie_length = tie_length
        self._needed = np.full(miner.longest + 3, least, np.int64)
        if tie_length is not None:
            self._needed[tie_length + 1 :] += 1
        self._needed[miner.longest + 1 :] = NEVER
        spans = _spans(miner, least)
        self._trees: list[list[Codes]] = [[] for _ in spans]
        self._waiting = deque(enumerate(miner.grow(*span, self._needed) for span in spans))
        # Totals by tree, so that no two threads add to one number.
        self._patterns = [0] * len(spans)
        self._steps = [0] * len(spans)
        self._ties_wanted: int | None = None

    @property
    def steps(self) -> int:
        return sum(self._steps)

    def run(self, job: Job, budget: Budget, in_order: bool = False) -> Index | None:
        """The patterns, or None if they exceed the budget. Neither depends on thread timing.

        `in_order` uses one thread, so that even the point of giving up is always the same.
        """
        lanes = range(1 if in_order else min(CORES, len(self._trees)))
        try:
            while self._waiting and self._within(budget):
                job.report(
                    f"Mining at support {self._least / self._miner.rows:.3g}: "
                    f"{sum(self._patterns):,} patterns",
                    1 - len(self._waiting) / len(self._trees),
                )
                spread(lambda _: self._advance(budget), lanes)
        finally:
            # numba frees a generator's arrays only when it has run to its end.
            self._needed[:] = NEVER
            for _, slices in self._waiting:
                deque(slices, maxlen=0)
        if not self._within(budget):
            return None
        complete_from = self._least + (self._tie_length is not None)
        return build(self._miner.key, self._trees, self._miner.top_count, complete_from)

    def run_to_quota(self, job: Job, ties: int) -> Index:
        """Like `run`, but of the last class of ties keep only the first `ties` or a few more."""
        self._ties_wanted = ties
        index = self.run(job, Budget(), in_order=True)
        assert index is not None
        return index

    def _within(self, budget: Budget) -> bool:
        return sum(self._patterns) <= budget.patterns and self.steps <= budget.steps

    def _advance(self, budget: Budget) -> None:
        deadline = time.monotonic() + _ROUND_SECONDS
        while True:
            try:
                tree, slices = self._waiting.popleft()
            except IndexError:
                return
            for rows, steps in slices:
                self._trees[tree].append(rows.copy())
                self._patterns[tree] += len(rows)
                self._steps[tree] += steps
                self._count_ties(rows)
                if time.monotonic() > deadline or not self._within(budget):
                    self._waiting.appendleft((tree, slices))
                    return

    def _count_ties(self, rows: Codes) -> None:
        if self._ties_wanted is not None:
            tied = (rows[:, COUNT] == self._least) & (rows[:, LENGTH] == self._tie_length)
            self._ties_wanted -= int(np.count_nonzero(tied))
            if self._ties_wanted <= 0:
                self._needed[self._tie_length] = self._least + 1


def _spans(miner: Miner, least: int) -> list[tuple[int, int]]:
    """Runs of roots, each with about the same total count."""
    frequent = np.flatnonzero(miner.root_counts >= least)
    if not len(frequent):
        return []
    if miner.trees == 1:
        return [(int(frequent[0]), int(frequent[-1]) + 1)]
    totals = miner.root_counts[frequent].cumsum()
    cuts = totals.searchsorted(np.arange(miner.trees) * totals[-1] // miner.trees, "right")
    return list(pairwise([*dict.fromkeys(frequent[cuts].tolist()), int(frequent[-1]) + 1]))

"""The journey that stands for a group of cases."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Indices, Vector
from clusterdeck.engine.contract.inputs import Sequences
from clusterdeck.engine.distances.ruler import text_gauge
from clusterdeck.engine.features.journeys import journey_texts
from clusterdeck.engine.patterns.journeys.labels import Cohort
from clusterdeck.engine.patterns.sequential.parts import cut
from clusterdeck.engine.running.jobs import Job, stage
from clusterdeck.engine.running.parallel import blocks, in_waves

# Pairs times `Gauge.cost`: about half a second.
_AFFORDABLE = 2e9
_FEWEST, _SHORTLIST, _PAIRS_PER_TASK = 20, 20, 2**16
# Later steps are not compared, since the work grows with the square of the length.
_LONGEST = 5000


@dataclass(frozen=True, slots=True)
class Typical:
    # The case from which the others are the fewest edits away, and how many on average.
    case: int
    mean_edits: float
    # How many cases have just these events.
    alike: int
    # Every case was tried in full, and not only the best of a sample.
    is_exact: bool


@stage
def typical(job: Job, sequences: Sequences, cohort: Cohort) -> Typical:
    """The medoid by edit distance, of a cohort that has cases."""
    cases = sequences.subset(cohort.rows)
    steps = np.diff(cases.case_starts)
    codes, texts = pd.factorize(journey_texts(cut(cases, steps.clip(max=_LONGEST))), sort=True)
    gauge = text_gauge(pd.Series(texts), by_events=True)
    weights, tried = np.bincount(codes), np.arange(len(texts))
    most = max(int((_AFFORDABLE / gauge.cost) ** 0.5), _FEWEST)

    def totals(rows: Indices, others: Indices, counts: Indices) -> Vector:
        lines, sums = gauge.against(others), np.empty(len(rows))

        def work(block: tuple[int, int]) -> None:
            sums[slice(*block)] = (lines(rows[slice(*block)]) * counts).sum(axis=1)

        tasks = blocks(len(rows), 1 + _PAIRS_PER_TASK // len(others))
        in_waves(job, "Finding the typical journey", work, tasks)
        return sums

    if len(texts) > most:
        drawn = np.random.default_rng(0).choice(len(texts), most, p=weights / len(codes))
        sample, counts = np.unique(drawn, return_counts=True)
        kept = int(np.clip(most**2 // len(texts), 1, _SHORTLIST))
        tried = sample[np.argsort(totals(sample, sample, counts), kind="stable")[:kept]]
    sums = totals(tried, np.arange(len(texts)), weights)
    best = tried[np.lexsort((-weights[tried], sums))[0]]
    case = int(cohort.rows[np.argmax(codes == best)])
    is_exact = len(texts) <= most and int(steps.max()) <= _LONGEST
    return Typical(case, sums.min() / len(codes), int(weights[best]), is_exact)

"""Expectation-maximisation, sped up by Varadhan and Roland's squared extrapolation."""

import math
from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Matrix
from clusterdeck.engine.clusters.mixtures.model import Model
from clusterdeck.engine.clusters.mixtures.passes import Rows
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.jobs import Job

# The longest leap allowed grows by this factor when it succeeds, and shrinks when one fails.
_GROWTH = 4.0
# A leap leaves a count at least this share of its value, since EM never revives a zero.
_LEAST_KEPT = 0.1


@dataclass(frozen=True, slots=True, eq=False)
class Fit:
    """The sums that give the components, and the log-likelihood that those have."""

    sums: Matrix
    likelihood: float = -np.inf
    # The sums after one more step on the same rows, which measuring the likelihood gives too.
    after: Matrix | None = None
    # Says so if it has not settled on all rows.
    notices: tuple[str, ...] = ()


def climb(job: Job, model: Model, rows: Rows, best: Fit, tolerance: float, rounds: int) -> Fit:
    """Up to so many rounds of two EM steps and a leap, while they gain `tolerance` or more.

    With 0 rounds, there are the two steps alone.
    """

    def step(start: Matrix, leapt: bool = False) -> tuple[float, Matrix]:
        nonlocal best
        if start is best.sums and best.after is not None:
            return best.likelihood, best.after
        components = model.estimate(start)
        if leapt and not components.possible:
            return -np.inf, start
        likelihood, after = rows.expect(components.coefficients)
        if likelihood > best.likelihood:
            best = Fit(start, likelihood, after)
        return likelihood, after

    sums, longest = best.sums, _GROWTH
    for _ in range(max(rounds, 1)):
        job.report("Fitting the mixture")
        before = best.likelihood
        start, once = step(sums)
        plain, twice = step(once)
        # Well-parted components settle in a step or two.
        if not rounds or abs(plain - start) < tolerance * 1e-3:
            break
        leap = np.empty_like(sums)
        length = _leap(sums, once, twice, rows.products, longest, leap)
        reached, sums = step(leap, leapt=True)
        if not reached >= plain:
            sums, longest = twice, max(length / _GROWTH, 1.0)
        elif length == longest:
            longest *= _GROWTH
        if best.likelihood - max(before, start) < tolerance:
            break
    return best


@kernel()
def _leap(
    sums: Matrix, once: Matrix, twice: Matrix, products: int, longest: float, leap: Matrix
) -> float:
    """Write where two steps are heading, and give how many of them that is worth."""
    moves, bends = once - sums, twice - once - (once - sums)
    moved, bent = float(np.square(moves).sum()), float(np.square(bends).sum())
    length = min(max(math.sqrt(moved / bent), 1.0), longest) if bent else 1.0
    for c, term in np.ndindex(sums.shape):
        leap[c, term] = sums[c, term] + 2 * length * moves[c, term] + length**2 * bends[c, term]
        if term == 0 or term >= products:
            leap[c, term] = max(leap[c, term], _LEAST_KEPT * twice[c, term])
    return length

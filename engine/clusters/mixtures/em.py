"""Expectation-maximisation, sped up by Varadhan and Roland's squared extrapolation."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Matrix
from clusterdeck.engine.clusters.mixtures.model import Model
from clusterdeck.engine.clusters.mixtures.passes import Rows
from clusterdeck.engine.running.jobs import Job

# The longest leap allowed grows by this factor when it succeeds, and shrinks when one fails.
_GROWTH = 4.0
# A leap leaves a count at least this share of its value, since EM never revives a zero.
_LEAST_KEPT = 0.1


@dataclass(frozen=True, slots=True, eq=False)
class Fit:
    """The sums that give the components, and the log-likelihood that those have."""

    sums: Matrix
    likelihood: float
    # Says so if it has not settled on all rows.
    notices: tuple[str, ...] = ()


def climb(job: Job, model: Model, rows: Rows, sums: Matrix, tolerance: float, rounds: int) -> Fit:
    """Up to so many rounds of two EM steps and a leap, while they gain `tolerance` or more."""
    best = Fit(sums, -np.inf)

    def step(start: Matrix, leapt: bool = False) -> tuple[float, Matrix]:
        nonlocal best
        components = model.estimate(start)
        if leapt and not components.possible:
            return -np.inf, start
        likelihood, after = rows.expect(components.coefficients)
        if likelihood > best.likelihood:
            best = Fit(start, likelihood)
        return likelihood, after

    counts = np.ones(sums.shape[1], bool)
    counts[1 : rows.products] = False
    longest = _GROWTH
    for _ in range(rounds):
        job.report("Fitting the mixture")
        before = best.likelihood
        start, once = step(sums)
        plain, twice = step(once)
        # Well-parted components settle in a step or two.
        if abs(plain - start) < tolerance * 1e-3:
            break
        move = once - sums
        bend = twice - once - move
        ratio = np.einsum("ij,ij", move, move) / (np.einsum("ij,ij", bend, bend) or np.inf)
        length = min(max(ratio**0.5, 1.0), longest)
        leap = sums + 2 * length * move + length**2 * bend
        np.maximum(leap, _LEAST_KEPT * twice, out=leap, where=counts)
        reached, sums = step(leap, leapt=True)
        if not reached >= plain:
            sums, longest = twice, max(length / _GROWTH, 1.0)
        elif length == longest:
            longest *= _GROWTH
        if best.likelihood - max(before, start) < tolerance:
            break
    return best

"""Plain EM from one rough guess, round by round."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Array, Matrix, Vector
from clusterdeck.engine.clusters import gmm
from clusterdeck.engine.clusters.density.reach import reach
from clusterdeck.engine.clusters.mixtures.mixture import Mixture
from clusterdeck.engine.clusters.mixtures.model import Form, Model, model_of
from clusterdeck.engine.clusters.mixtures.outlines import ellipses
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.distances.ruler import ruler
from clusterdeck.engine.neighbors.distinct import distinct_rows
from clusterdeck.engine.running.jobs import Job, stage

MOST_ROUNDS = 300
# A round that gains less log-likelihood is the last.
SETTLED = 0.001
# So many rounds are shown as an E step and an M step. The others share so many steps.
SPLIT_ROUNDS, _LATER_STEPS = 3, 6
# The guessed clouds' deviation, as a share of all the points'.
_GUESSED_WIDTH = 0.45
_MUCH_DOUBT = 0.25


@dataclass(frozen=True, slots=True, eq=False)
class Round:
    """The clouds after so many rounds, and how they would share the points."""

    number: int
    means: Matrix
    # [cloud, axis, corner], and [cloud, point].
    rings: Array
    shares: Matrix
    # A point that is in much doubt, and easy to see.
    example: int


@dataclass(frozen=True, slots=True, eq=False)
class Fitting:
    # Of the guess, and after every round.
    likelihoods: Vector
    shown: tuple[Round, ...]
    # What the product's search from many starts reaches.
    best: float

    @property
    def settled(self) -> bool:
        return bool(abs(self.likelihoods[-1] - self.likelihoods[-2]) < SETTLED)


def guessed_middles(job: Job, points: Features, k: int, guess: int, placed: Matrix) -> Matrix:
    """Those `placed`, and then points by chance: `k` in all, unless fewer points differ."""
    drawn = np.random.default_rng(guess).permutation(distinct_rows(job, points).firsts)[:k]
    placed = placed[-len(drawn) :]
    return np.vstack([placed, points.values[drawn[len(placed) :]]])


@stage
def fitting(job: Job, points: Features, middles: Matrix, covariance: str) -> Fitting:
    """From a cloud at each of `middles`."""
    model = model_of(job, points, Form("coarse", covariance))
    course, likelihoods = [_guessed(model, points, middles)], list[float]()
    while True:
        job.check()
        likelihood, sums = model.rows.expect(model.estimate(course[-1]).coefficients)
        likelihoods.append(likelihood * model.copies + len(points) * model.numbers.log_density)
        rounds = len(course) - 1
        if rounds == MOST_ROUNDS or (rounds and abs(likelihoods[-1] - likelihoods[-2]) < SETTLED):
            break
        course.append(sums)
    # From each point to the next.
    room = reach(job, ruler(job, points, "euclidean"), 2).cores
    shown = tuple(_round(model, points, at, course[at], room) for at in _shown(likelihoods))
    return Fitting(np.array(likelihoods), shown, _best(job, points, len(middles), covariance))


def _guessed(model: Model, points: Features, middles: Matrix) -> Matrix:
    """The sums of equal, round clouds at those places."""
    rows, numbers = model.rows, model.numbers
    inside = (middles[:, numbers.columns] - numbers.origin) / numbers.units
    middles = np.column_stack([np.ones(len(middles)), inside])
    ones, others = rows.terms[: rows.products].T
    spread = _GUESSED_WIDTH * np.sqrt(points.values.var(axis=0).mean())
    variances = np.append(0, (spread / numbers.units) ** 2)
    sums = rows.sums(np.ones((len(middles), rows.count))) / rows.total
    sums[:, : rows.products] = middles[:, ones] * middles[:, others]
    sums[:, : rows.products] += variances[ones] * (ones == others)
    return sums * rows.total / len(middles)


def _shown(likelihoods: list[float]) -> list[int]:
    """Later steps lie evenly along the curve, so a long plateau takes no more than a short leap."""
    last = len(likelihoods) - 1
    if last <= SPLIT_ROUNDS + _LATER_STEPS:
        return list(range(last + 1))
    gains = np.abs(np.diff(likelihoods[SPLIT_ROUNDS:]))
    along = np.cumsum(2 * gains / gains.sum() + 1 / len(gains))
    later = np.searchsorted(along, np.linspace(0, along[-1], _LATER_STEPS + 1)[1:])
    return [*range(SPLIT_ROUNDS + 1), *np.unique(later + SPLIT_ROUNDS + 1).tolist()]


def _round(model: Model, points: Features, number: int, sums: Matrix, room: Vector) -> Round:
    mixture = Mixture(model, model.estimate(sums), sums[:, 0] / sums[:, 0].sum(), points.values[0])
    rings = ellipses(mixture, np.zeros(2), np.eye(2))
    shares = mixture.shares()
    doubt = 1 - shares.max(axis=0)
    example = np.where(doubt >= min(doubt.max(), _MUCH_DOUBT), room, -1).argmax()
    return Round(number, mixture.means(), rings, shares, int(example))


def _best(job: Job, points: Features, k: int, covariance: str) -> float:
    method = gmm.METHOD
    params = method.resolve(method.context(job, points, {"k": k, "covariance": covariance}))
    likelihood = method.scores["log_likelihood"].compute(job, points, params)
    assert isinstance(likelihood, float)
    return likelihood

"""The search for the most likely mixture: many starts on a sample, and the best on all rows."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from clusterdeck.engine.arrays import Array, Matrix, Vector
from clusterdeck.engine.clusters.categories.levels import count_patterns, one_hot, patterns
from clusterdeck.engine.clusters.categories.starts import cloud_of, draw_sample, rough_groups
from clusterdeck.engine.clusters.centers.lloyd import Cloud
from clusterdeck.engine.clusters.mixtures.em import Fit, climb
from clusterdeck.engine.clusters.mixtures.model import Form, Model, model_of
from clusterdeck.engine.clusters.mixtures.passes import Rows
from clusterdeck.engine.inputs import Features
from clusterdeck.engine.jobs import Job, stage

_SAMPLE_ROWS, _ROWS_PER_COMPONENT, _ROWS_PER_TERM = 2048, 128, 16
_LLOYD_STEPS = (20, 20, 2)
# Rounds of EM: for every start, for the few best, and for the winner.
_HEAT, _FINAL, _MOST_ROUNDS = 2, 10, 500
_FINALISTS = 3
# Gains in log-likelihood per row that are not worth a round: in the search, and on all rows.
_ROUGH, _SETTLED = 1e-4, 1e-5
# Up to so many rows, the fit is taken to this tolerance instead.
_POLISHED_ROWS, _POLISHED = 10_000, 1e-7
# What a start gives to the noise, and to levels that its group lacks.
_SPARE = 0.05


class Search(NamedTuple):
    form: Form
    restarts: int
    seed: int


@dataclass(frozen=True, slots=True, eq=False)
class _Sample:
    rows: Rows
    weights: Vector
    # The rows as k-means sees them, which suggests starts: as scaled, and decorrelated.
    places: Matrix
    clouds: tuple[Cloud, Cloud]


@stage
def fit_of(job: Job, features: Features, search: Search, k: int) -> Fit:
    """With fewer than `k` components if there are fewer rows that differ."""
    model = model_of(job, features, search.form)
    rows = model.rows
    if count_patterns(job, features, search.form.cut, k + 1) <= k:
        labels = np.empty(rows.count, np.int64)
        labels[model.point_of] = patterns(job, features, search.form.cut).groups
        shares = labels == np.arange(labels.max() + 1 + search.form.noise)[:, None]
        sums = rows.sums(shares)
        return Fit(sums, rows.expect(model.estimate(sums).coefficients)[0])
    size = _SAMPLE_ROWS
    while size < max(k * _ROWS_PER_COMPONENT, len(rows.terms) * _ROWS_PER_TERM):
        size *= 2
    sample = _sample(job, features, search.form, size, search.seed)
    sums = _best_start(job, model, sample, search, k).sums * (rows.total / sample.rows.total)
    tolerance = _POLISHED if rows.count <= _POLISHED_ROWS else _SETTLED
    return climb(job, model, rows, sums, tolerance * rows.total, _MOST_ROUNDS)


def _best_start(job: Job, model: Model, sample: _Sample, search: Search, k: int) -> Fit:
    random, rows = np.random.default_rng([search.seed, k]), sample.rows

    def run(sums: Matrix, rounds: int) -> Fit:
        return climb(job, model, rows, sums, _ROUGH * rows.total, rounds)

    def best_of(fits: list[Fit]) -> list[Fit]:
        """Starts that end alike count once."""
        unlike = {round(fit.likelihood / (_ROUGH * rows.total), 1): fit for fit in fits[::-1]}
        return [unlike[key] for key in sorted(unlike, reverse=True)[:_FINALISTS]]

    fits: list[Fit] = []
    for restart in range(search.restarts if k > 1 else 1):
        cloud, steps = sample.clouds[restart % 4 == 1], _LLOYD_STEPS[restart % len(_LLOYD_STEPS)]
        shares = (rough_groups(job, cloud, k, random, steps) == np.arange(k)[:, None]) * 1.0
        if model.form.noise:
            shares = np.vstack([shares * (1 - _SPARE), np.full(rows.count, _SPARE)])
        fits = best_of([*fits, run(_start(model, rows, shares), _HEAT)])
    best = best_of([run(fit.sums, _FINAL) for fit in fits])[0]
    for _ in range(search.restarts // 2 if k > 2 else 0):
        shares = _moved(sample, rows.shares(model.estimate(best.sums).coefficients), k, random)
        tried = run(_start(model, rows, shares), _HEAT)
        if tried.likelihood > best.likelihood:
            best = run(tried.sums, _FINAL)
    return best


def _start(model: Model, rows: Rows, shares: Array) -> Matrix:
    sums = rows.sums(shares)
    if model.variables:
        levels = sums[:, rows.products :]
        levels += _SPARE * (sums[:, :1] * levels.sum(axis=0) / rows.total - levels)
    return sums


def _moved(sample: _Sample, shares: Matrix, k: int, random: np.random.Generator) -> Matrix:
    """Join two components that overlap and split another, which EM by itself cannot do."""
    weighted = shares[:k] * sample.weights
    together = np.einsum("ir,jr->ij", weighted, shares[:k]) + 1e-9
    alone = np.sqrt(together.diagonal())
    overlap = np.triu(together / np.outer(alone, alone), 1) * random.random((k, k))
    kept, freed = np.unravel_index(overlap.argmax(), overlap.shape)
    masses = weighted.sum(axis=1) + 1e-9
    masses[[kept, freed]] = 0
    split = random.choice(k, p=masses / masses.sum())
    chances = weighted[split] + 1e-12
    chances /= chances.sum()
    one, other = sample.places[random.choice(len(chances), 2, p=chances)]
    along = np.einsum("rc,c->r", sample.places, one - other)
    shares[kept] += shares[freed]
    shares[freed] = shares[split] * (along > (along * chances).sum())
    shares[split] -= shares[freed]
    return shares


@stage
def _sample(job: Job, features: Features, form: Form, size: int, seed: int) -> _Sample:
    model = model_of(job, features, form)
    last = len(model.numbers) + 1
    chosen, weights = draw_sample(model.points[:, 1:last], model.weights, size, seed)
    points, rows = model.points[chosen], model.rows
    if len(chosen) < rows.count:
        rows = Rows.of(points, weights, rows.terms, rows.products)
    numbers, levels = points[:, 1:last], one_hot(points[:, last:], model.variables)
    scaled = white = numbers
    if last > 1:
        scaled = numbers * (model.numbers.units / np.median(model.numbers.units))
    if model.block > 1:
        root = model.estimate(rows.sums(np.ones((1 + form.noise, len(chosen))))).roots[0]
        white = np.einsum("rc,wc->rw", numbers, np.linalg.inv(root))
    places = np.hstack([scaled, levels])
    clouds = cloud_of(places, weights), cloud_of(np.hstack([white, levels]), weights)
    return _Sample(rows, weights, places, clouds)

"""The search for the most likely mixture: many starts on a sample, and the best on all rows."""

import functools
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from clusterdeck.engine.arrays import Array, Matrix
from clusterdeck.engine.clusters.categories.levels import count_patterns, patterns
from clusterdeck.engine.clusters.categories.starts import rough_groups
from clusterdeck.engine.clusters.mixtures.em import Fit, climb
from clusterdeck.engine.clusters.mixtures.model import Form, Model, model_of
from clusterdeck.engine.clusters.mixtures.passes import Rows
from clusterdeck.engine.clusters.mixtures.sample import Sample, drawn_rows, sample_of
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.running.jobs import Job, stage

_SAMPLE_ROWS, _ROWS_PER_COMPONENT, _ROWS_PER_TERM = 2048, 128, 3
# A table of over twice so many rows is settled on so many, and has one round on all.
_SETTLING_ROWS = 100_000
_LLOYD_STEPS = (20, 20, 2)
# Rounds of EM: for the few best starts, and for the winner.
_FINAL, _MOST_ROUNDS = 10, 500
# With more terms, a pass is dear and rows hardly leave their start, so the search is shorter.
_WIDE_TERMS = 250
_CHEAP_TERMS = 64
_SPLIT_PAIRS, _JOINED_PAIRS = 3, 20
_ENTROPY_PER_OVERLAP = 3
# Gains in log-likelihood per row that are not worth a round: in the search, and on all rows.
_ROUGH, _SETTLED = 1e-4, 1e-7
# From so many rows up, neither is this gain per Gaussian term. A spare component gains more than
# that by chance, and BIC charges it twenty times as much.
_MANY_ROWS, _CHANCE = 20_000, 0.25
# A level counts for less, since true classes overlap and so settle slowly.
_LEVEL_SHARE = 0.1
# What a start gives to the noise, and to levels that its group lacks.
_SPARE = 0.05


class Search(NamedTuple):
    form: Form
    restarts: int
    seed: int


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
    sample = sample_of(job, features, search.form, size, search.seed)
    best, *others = _finalists(job, model, sample, search, k)
    # A sample can misjudge fits. But those that differ only by chance are not worth a long race.
    least = 0 if k * len(rows.terms) <= _CHEAP_TERMS else rows.products / 2
    rivals = [fit for fit in others if best.likelihood - fit.likelihood > least]
    if rows.count <= 2 * (settling := max(size, _SETTLING_ROWS)):
        return _settled(job, model, rows, sample.rows, [best, *rivals])
    many = drawn_rows(job, features, search.form, settling, search.seed)
    sums = _settled(job, model, many, sample.rows, [best, *rivals]).sums
    fit = climb(job, model, rows, Fit(sums * (rows.total / many.total)), _chance(model), 1)
    notice = (
        f"Approximate: the mixture was fitted to a sample of about {settling:,} rows, and "
        f"then refined in a few steps on all {len(features):,}. Every row is scored by it."
    )
    return replace(fit, notices=(notice,))


def _settled(job: Job, model: Model, rows: Rows, sample: Rows, fits: list[Fit]) -> Fit:
    """The one of these fits to `sample` that does best on `rows`, once it gains no more."""
    tolerance, scale = max(_SETTLED * rows.total, _chance(model)), rows.total / sample.total
    best = fits[0] if sample is rows else Fit(fits[0].sums * scale)
    if len(fits) > 1 and sample is not rows:
        heats = (climb(job, model, rows, Fit(fit.sums * scale), tolerance, 1) for fit in fits)
        best = max(heats, key=lambda fit: fit.likelihood)
    return climb(job, model, rows, best, tolerance, _MOST_ROUNDS)


def _chance(model: Model) -> float:
    rows = model.rows
    # Few terms make a pass so cheap that it is worth going on for less.
    terms = rows.products * min(rows.products / _CHEAP_TERMS, 1)
    terms += _LEVEL_SHARE * (len(rows.terms) - rows.products)
    return _CHANCE * terms * min(rows.count / _MANY_ROWS, 1) ** 4


def _finalists(job: Job, model: Model, sample: Sample, search: Search, k: int) -> list[Fit]:
    """The few most likely fits to the sample, the best first."""
    random, rows = np.random.default_rng([search.seed, k]), sample.rows

    wide = len(rows.terms) > _WIDE_TERMS
    tolerance = max(_ROUGH * rows.total, _chance(model) / 2, wide * _CHANCE * len(rows.terms) / 2)
    heat, kept, moves = (0, 1, search.restarts // 4) if wide else (2, 3, search.restarts // 2)

    def run(start: Fit, rounds: int) -> Fit:
        return climb(job, model, rows, start, tolerance, rounds)

    @functools.lru_cache(1)
    def shares_in(fit: Fit) -> Matrix:
        return rows.shares(model.estimate(fit.sums).coefficients)

    def best_of(fits: list[Fit]) -> list[Fit]:
        """Starts that end alike count once."""
        unlike = {round(fit.likelihood / (_ROUGH * rows.total), 1): fit for fit in fits[::-1]}
        return [unlike[key] for key in sorted(unlike, reverse=True)[:kept]]

    fits: list[Fit] = []
    # The sum of its rows' marks tells a group, whatever its number.
    tried_groups, row_marks = set[bytes](), np.sqrt(np.arange(rows.count) + np.pi)
    for restart in range(search.restarts if k > 1 else 1):
        cloud, steps = sample.clouds[restart % 4 == 1], _LLOYD_STEPS[restart % len(_LLOYD_STEPS)]
        groups = rough_groups(job, cloud, k, random, steps)
        # Clear clusters give the same start again and again.
        if (key := np.sort(np.bincount(groups, row_marks, k)).tobytes()) in tried_groups:
            continue
        tried_groups.add(key)
        shares = (groups == np.arange(k)[:, None]) * 1.0
        if model.form.noise:
            shares = np.vstack([shares * (1 - _SPARE), np.full(rows.count, _SPARE)])
        fits = best_of([*fits, run(_start(model, rows, shares), heat)])
    fits = best_of([run(fit, _FINAL) for fit in fits])
    # Splitting one component and joining two carries rows across gaps that EM cannot cross.
    for _ in range(moves if k > 1 else 0):
        shares, half = _split(sample, shares_in(fits[0]), k, random)
        grown = run(_start(model, rows, shares), min(heat, 1))
        tried = run(Fit(_joined(model, sample, grown.sums, half)), heat)
        if tried.likelihood > fits[0].likelihood:
            fits = best_of([*fits, run(tried, _FINAL)])
    return fits


def _start(model: Model, rows: Rows, shares: Array) -> Fit:
    sums = rows.sums(shares)
    if model.variables:
        levels = sums[:, rows.products :]
        levels += _SPARE * (sums[:, :1] * levels.sum(axis=0) / rows.total - levels)
    return Fit(sums)


def _split(
    sample: Sample, shares: Matrix, k: int, random: np.random.Generator
) -> tuple[Matrix, int]:
    """The shares with half of a component moved to a new first one, and where the other half is."""
    weighted = shares[:k] * sample.weights + 1e-12
    split = random.choice(k, p=weighted.sum(axis=1) / weighted.sum())
    chances = weighted[split] / weighted[split].sum()
    # Of a few pairs of its rows, the furthest apart most likely lie in different clouds.
    ones, others = sample.places[random.choice(len(chances), (2, _SPLIT_PAIRS), p=chances)]
    direction = (ones - others)[np.square(ones - others).sum(axis=1).argmax()]
    along = np.einsum("rc,c->r", sample.places, direction)
    half = shares[split] * (along > (along * chances).sum())
    shares = np.vstack([half, shares])
    shares[split + 1] -= half
    return shares, split + 1


def _joined(model: Model, sample: Sample, sums: Matrix, half: int) -> Matrix:
    """The sums with the pair joined that loses least by it, other than the two halves."""
    count = len(sums) - model.form.noise
    shares = sample.rows.shares(model.estimate(sums).coefficients)[:count]
    overlap = np.einsum("ir,jr->ij", shares * sample.weights, shares)
    overlap[0, half] = -1
    pairs = np.argwhere(~np.tri(count, dtype=bool)).T
    closest = np.argsort(-overlap[*pairs], kind="stable")[: min(_JOINED_PAIRS, pairs.shape[1] - 1)]
    ones, others = pairs[:, closest]
    every = np.vstack([sums[ones] + sums[others], sums])
    likelihoods = (model.estimate(every).coefficients * every).sum(axis=1)
    joined, single = likelihoods[: len(ones)], likelihoods[len(ones) :]
    # Those likelihoods count rows as assigned, which leaves out the entropy of the shared ones.
    loss = single[ones] + single[others] - joined + _ENTROPY_PER_OVERLAP * overlap[ones, others]
    best = loss.argmin()
    return np.vstack([every[best], np.delete(sums, [ones[best], others[best]], axis=0)])

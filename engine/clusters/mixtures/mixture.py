"""A fitted mixture, with its components in the order of the clusters that they make."""

from dataclasses import dataclass, replace

import numpy as np

from clusterdeck.engine.arrays import Array, Indices, Matrix, Vector
from clusterdeck.engine.clusters.categories.levels import (
    count_patterns,
    parted,
    patterns,
    shortfall_notices,
)
from clusterdeck.engine.clusters.mixtures.model import Components, Model, model_of
from clusterdeck.engine.clusters.mixtures.search import Search, fit_of
from clusterdeck.engine.clusters.shortfall import require_rows
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.contract.outcomes import NOISE, Clustering
from clusterdeck.engine.running.jobs import Job, stage

MOST_COMPONENTS = 100


@dataclass(frozen=True, slots=True, eq=False)
class Mixture:
    """Components that are the most likely for no row come after the clusters, and noise last."""

    model: Model
    components: Components
    weights: Vector
    # How many features there are, and what they hold where the model has nothing to say.
    constants: Vector

    def __len__(self) -> int:
        return len(self.components.means)

    def shares(self) -> Matrix:
        """`shares[component, row]`: the probability that the row came from it."""
        return self.model.rows.shares(self.components.coefficients)[:, self.model.point_of]

    def probabilities(self, variable: int) -> Matrix:
        """`[component, level]`, the noise included."""
        start, stop = self.model.starts[variable : variable + 2]
        odds: Matrix = np.exp(self.components.coefficients[:, start:stop])
        odds /= odds.sum(axis=1, keepdims=True)
        return odds

    def means(self) -> Matrix:
        """In the scaled features. A range counts as its middle."""
        means = np.tile(self.constants, (len(self), 1))
        means[:, self.model.numbers.columns] = self.model.numbers.leave(self.components.means)
        for at, each in enumerate(self.model.variables):
            means[:, each.span] = self.probabilities(at)[: len(self)] @ (each.lows + each.highs) / 2
        return means

    def covariances(self, basis: Matrix) -> Array:
        """Each component's covariance of `features @ basis`."""
        numbers, roots = self.model.numbers, self.components.roots
        whole = basis[numbers.columns]
        along = whole if numbers.axes is None else numbers.axes @ whole
        steps = along * numbers.units[:, None]
        steps = roots * steps if self.model.block == 1 else roots.transpose(0, 2, 1) @ steps
        found: Array = steps.transpose(0, 2, 1) @ steps
        found += numbers.residual**2 * (whole.T @ whole - along.T @ along)
        for at, each in enumerate(self.model.variables):
            chances, places = self.probabilities(at)[: len(self)], each.lows @ basis[each.span]
            gaps = places - (chances @ places)[:, None]
            found += np.einsum("kl,kli,klj->kij", chances, gaps, gaps)
        return found

    def deviations(self) -> Matrix:
        """Each component's standard deviation in each of the number columns."""
        numbers, roots = self.model.numbers, self.components.roots
        if numbers.axes is None:
            return np.asarray(np.linalg.norm(roots, axis=2) * numbers.units)
        on = np.square(numbers.stretch(roots.transpose(0, 2, 1))).sum(axis=1)
        return np.asarray(np.sqrt(on + numbers.residual**2 * (1 - np.square(numbers.axes).sum(0))))

    def sample(self, count: int, seed: int) -> tuple[Matrix, Indices]:
        """New rows in the scaled features, and the component of each, which is -1 for noise."""
        random, numbers = np.random.default_rng(seed), self.model.numbers
        origins = random.choice(len(self.weights), count, p=self.weights)
        points = random.standard_normal((count, len(numbers)))
        for c, (mean, root) in enumerate(
            zip(self.components.means, self.components.roots, strict=True)
        ):
            draws = points[origins == c]
            points[origins == c] = mean + (draws * root.T if root.shape[1] == 1 else draws @ root.T)
        noise = origins == len(self)
        points[noise] = random.uniform(self.model.box[0], self.model.box[1], points[noise].shape)
        values = numbers.leave(points)
        if numbers.axes is not None:
            off = random.normal(0, numbers.residual, values.shape)
            values += off - off @ numbers.axes.T @ numbers.axes
        rows = np.tile(self.constants, (count, 1))
        rows[:, numbers.columns] = values
        for at, each in enumerate(self.model.variables):
            below = self.probabilities(at).cumsum(axis=1)[origins, :-1]
            rows[:, each.span] = each.lows[(random.random((count, 1)) > below).sum(axis=1)]
        return rows, np.where(noise, NOISE, origins)


def mixture_of(job: Job, features: Features, search: Search, k: int) -> Mixture:
    model, sums = model_of(job, features, search.form), fit_of(job, features, search, k).sums
    order = _assigned(job, features, search, k)[1]
    return _mixture(features, model, sums[order])


def clustering_of(job: Job, features: Features, search: Search, k: int) -> Clustering:
    require_rows(features, k)
    clustering = _assigned(job, features, search, k)[0]
    mixture = mixture_of(job, features, search, k)
    cut, numbers = search.form.cut, mixture.model.numbers
    notices = [*shortfall_notices(job, features, cut, k), *parted(job, features, cut).notices]
    notices += fit_of(job, features, search, k).notices
    if idle := len(mixture) - len(clustering.sizes):
        notices.append(
            f"Of the {len(mixture)} components, {idle} won no row, because another is more likely "
            "everywhere. A lower k describes the data about as well."
        )
    if search.form.noise:
        notices.append("BIC, AIC and the log-likelihood count noise rows, as a uniform component.")
    if (copies := mixture.model.copies) > 1:
        notices.append(f"Most rows occur {copies:,} times. The default k counts such copies once.")
    if numbers.axes is not None:
        notices.append(
            f"The components differ along the {len(numbers)} main axes of the "
            f"{len(numbers.columns):,} number columns. Diagonal covariances use every column."
        )
    centers = mixture.means()[: len(clustering.sizes)]
    return replace(clustering, centers=centers, notices=tuple(notices))


@stage
def _assigned(job: Job, features: Features, search: Search, k: int) -> tuple[Clustering, Indices]:
    """Each row in its most likely component, and the order of the fit's components."""
    model, sums = model_of(job, features, search.form), fit_of(job, features, search, k).sums
    mixture = _mixture(features, model, sums)
    best, top = model.rows.likeliest(mixture.components.coefficients)
    best[best == len(sums) - search.form.noise] = NOISE
    groups, top = best[model.point_of], top[model.point_of]
    if count_patterns(job, features, search.form.cut, k + 1) <= k:
        # Each kind of row has a component, which a larger neighbour must not take it from.
        groups = patterns(job, features, search.form.cut).groups.astype(np.int32)
        top = mixture.shares()[groups, np.arange(len(groups))]
    clustering = Clustering.from_groups(groups)
    assert clustering.groups is not None
    order = np.append(clustering.groups, np.setdiff1d(np.arange(len(sums)), clustering.groups))
    return replace(clustering, row_values={"probability": np.minimum(top, 1.0)}), order


def _mixture(features: Features, model: Model, sums: Matrix) -> Mixture:
    components = model.estimate(sums)
    return Mixture(model, components, sums[:, 0] / sums[:, 0].sum(), features.values[0])

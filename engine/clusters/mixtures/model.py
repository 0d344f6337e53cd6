"""A mixture's form and rows, without the number of its components."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from clusterdeck.engine.arrays import Array, Indices, Matrix
from clusterdeck.engine.clusters.categories.levels import (
    Cut,
    Variable,
    level_starts,
    parted,
    patterns,
)
from clusterdeck.engine.clusters.copies import typical_copies
from clusterdeck.engine.clusters.mixtures import estimates
from clusterdeck.engine.clusters.mixtures.numbers import Numbers, numbers_of
from clusterdeck.engine.clusters.mixtures.passes import GROUP, Rows
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.neighbors.distinct import distinct_rows
from clusterdeck.engine.running.jobs import Job, stage

# Equal rows are copies if the columns' values could make this many times more distinct ones.
_VARIETY = 20


class Form(NamedTuple):
    """Which columns have levels, how the others vary together, and whether there is noise."""

    cut: Cut
    covariance: str = "diag"
    noise: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class Components:
    """In the model's coordinates. The noise, if any, is the last row of `coefficients` alone."""

    coefficients: Matrix
    means: Matrix
    # Cholesky factors of the covariances, as `estimates` lays them out.
    roots: Array
    # Sums that were extrapolated can give a negative variance.
    possible: bool


@dataclass(frozen=True, slots=True, eq=False)
class Model:
    """Within a component, the variables are independent of each other and of the numbers."""

    form: Form
    numbers: Numbers
    variables: tuple[Variable, ...]
    # Where each variable's terms start, and where the last ones end.
    starts: Indices
    rows: Rows
    # Each input row's point, where equal rows are one point.
    point_of: Indices | slice
    # How often the average row occurs. The weights count copies once: they are no more evidence.
    copies: int
    # The lowest and highest value of each number, between which noise is uniform.
    box: Matrix

    @property
    def block(self) -> int:
        """How many numbers vary together."""
        return _block(self.form, len(self.numbers))

    def parameters(self, k: int) -> int:
        """How many are free, as BIC and AIC count them."""
        width, levels = len(self.numbers), sum(len(each) - 1 for each in self.variables)
        spreads = min(width, 1) if self.form.covariance == "spherical" else width
        spreads = spreads * (self.block + 1) // 2 * (1 if self.form.covariance == "tied" else k)
        # Noise has a weight and a volume.
        count = k - 1 + k * (width + levels) + spreads + 2 * self.form.noise
        if self.numbers.axes is not None:
            columns = len(self.numbers.columns)
            count += (columns - width) * (width + 1) + 1
        return count

    def estimate(self, sums: Matrix) -> Components:
        """The M-step: the most likely components, given their sums."""
        k, width = len(sums) - self.form.noise, len(self.numbers)
        coefficients, means = np.zeros(sums.shape), np.empty((k, width))
        covariances, roots = np.zeros((2, k + 1, width, self.block))
        estimates.counted_terms(sums, self.starts, coefficients)
        possible = True
        if width:
            estimates.moments(sums, self.numbers.grains, self.numbers.spikes, means, covariances)
            if self.form.covariance == "tied":
                covariances[:k] = covariances[k]
            elif self.form.covariance == "spherical":
                covariances[:] = covariances.mean(axis=1, keepdims=True)
            possible = estimates.regularise(sums, self.numbers.floors, means, covariances, roots)
            estimates.normal_terms(means, roots, coefficients)
        if self.form.noise:
            evenly = np.log(self.box[1] - self.box[0]).sum() + np.log(np.diff(self.starts)).sum()
            coefficients[k, 0] -= evenly
            coefficients[k, 1:] = 0
        return Components(coefficients, means, roots[:k], possible)


@stage
def model_of(job: Job, features: Features, form: Form) -> Model:
    parts = parted(job, features, form.cut)
    numbers, placed = numbers_of(job, features, parts.numbers, form.covariance)
    firsts, weights = np.arange(len(features)), np.ones(len(features))
    point_of: Indices | slice = slice(None)
    copies = _copies(job, features, numbers)
    if copies > 1 or not len(numbers):
        distinct = patterns(job, features, form.cut)
        firsts, point_of = distinct.firsts, distinct.groups
        weights = np.bincount(point_of) / copies

    def points(part: slice) -> Matrix:
        chosen = firsts[part]
        return np.column_stack([np.ones(len(chosen)), placed(chosen), parts.codes[chosen]])

    width, block = len(numbers), _block(form, len(numbers))
    terms = [(column, 0) for column in range(width + 1)]
    terms += [(i + 1, j + 1) for i in range(width) for j in range(i - i % block, i + 1)]
    products = len(terms)
    for column, variable in enumerate(parts.variables, start=width + 1):
        terms += [(column, level) for level in range(len(variable))]
    terms += [(0, 0)] * (-len(terms) % GROUP)
    rows = Rows.of(points, weights, np.array(terms, np.int64), products)
    margin = np.sqrt(numbers.grains)
    columns = rows.tiles[:, 1 : width + 1]
    box = np.array([columns.min(axis=(0, 2)) - margin, columns.max(axis=(0, 2)) + margin])
    starts = products + level_starts(parts.variables)
    return Model(form, numbers, parts.variables, starts, rows, point_of, copies, box)


def _copies(job: Job, features: Features, numbers: Numbers) -> int:
    """How often the typical row occurs, where chance cannot be the cause."""
    if len(numbers) < 2:
        return 1
    # Rows whose sums all differ do too, and sums are far quicker to compare.
    mixed = np.einsum(
        "rc,c->r", features.values, np.sqrt(np.arange(features.values.shape[1]) + np.pi)
    )
    counts = np.unique(mixed, return_counts=True)[1]
    if counts.max() == 1 or numbers.variety < np.log(_VARIETY * len(counts)):
        return 1
    return typical_copies(np.bincount(distinct_rows(job, features).groups))


def _block(form: Form, width: int) -> int:
    return max(width, 1) if form.covariance in ("full", "tied") else 1

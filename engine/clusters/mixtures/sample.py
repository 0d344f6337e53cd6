"""The weighted samples of a long table on which a mixture is sought."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Indices, Matrix, Vector
from clusterdeck.engine.clusters.categories.levels import one_hot
from clusterdeck.engine.clusters.categories.starts import cloud_of, draw_sample
from clusterdeck.engine.clusters.centers.lloyd import Cloud
from clusterdeck.engine.clusters.mixtures.model import Components, Form, Model, model_of
from clusterdeck.engine.clusters.mixtures.passes import Rows
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.running.jobs import Job, stage
from clusterdeck.engine.running.parallel import blocks, spread

_ROWS_AT_ONCE = 2**13


@dataclass(frozen=True, slots=True, eq=False)
class Sample:
    rows: Rows
    weights: Vector
    # The rows as k-means sees them, which suggests starts: as scaled, and decorrelated.
    places: Matrix
    clouds: tuple[Cloud, Cloud]


@stage
def sample_of(job: Job, features: Features, form: Form, size: int, seed: int) -> Sample:
    model = model_of(job, features, form)
    chosen, weights = _draw(job, features, form, size, seed)
    points, last = model.rows.points(chosen), len(model.numbers) + 1
    numbers, levels = points[:, 1:last], one_hot(points[:, last:], model.variables)
    white = np.hstack([_whitened(model, _whole(job, features, form), numbers), levels])
    if last > 1:
        numbers = numbers * (model.numbers.units / np.median(model.numbers.units))
    places = np.hstack([numbers, levels])
    scaled = cloud_of(places, weights)
    clouds = scaled, cloud_of(white, weights) if last > 1 else scaled
    return Sample(_rows(model.rows, chosen, weights), weights, places, clouds)


@stage
def drawn_rows(job: Job, features: Features, form: Form, size: int, seed: int) -> Rows:
    return _rows(model_of(job, features, form).rows, *_draw(job, features, form, size, seed))


def _rows(every: Rows, chosen: Indices, weights: Vector) -> Rows:
    if len(chosen) == every.count:
        return every
    return Rows.of(lambda part: every.points(chosen[part]), weights, every.terms, every.products)


def _draw(job: Job, features: Features, form: Form, size: int, seed: int) -> tuple[Indices, Vector]:
    rows = model_of(job, features, form).rows
    return draw_sample(
        _squares(job, features, form), rows.weights.ravel()[: rows.count], size, seed
    )


@stage
def _whole(job: Job, features: Features, form: Form) -> Components:
    """All rows as one component."""
    model = model_of(job, features, form)
    return model.estimate(model.rows.sums(np.ones((1 + form.noise, model.rows.count))))


@stage
def _squares(job: Job, features: Features, form: Form) -> Vector:
    """Each row's squared distance from the middle, in deviations."""
    model, whole = model_of(job, features, form), _whole(job, features, form)

    def measure(span: tuple[int, int]) -> Vector:
        numbers = model.rows.points(np.arange(*span))[:, 1 : len(model.numbers) + 1]
        white = _whitened(model, whole, numbers)
        return np.asarray(np.einsum("ij,ij->i", white, white))

    return np.concatenate(spread(measure, blocks(model.rows.count, _ROWS_AT_ONCE)))


def _whitened(model: Model, whole: Components, numbers: Matrix) -> Matrix:
    gaps, root = numbers - whole.means[0], whole.roots[0]
    return np.asarray(gaps @ np.linalg.inv(root).T if model.block > 1 else gaps / root.T)

"""Each method's model, as plain arrays. A method that is not listed goes by its rows."""

from collections.abc import Callable
from typing import Any

import numpy as np

from clusterdeck.engine.analysis.models import Centers, Components, Model, StoredRows
from clusterdeck.engine.analysis.models.components import Levels
from clusterdeck.engine.arrays import Codes, Mask, Matrix, Vector
from clusterdeck.engine.clusters import gmm, latent_class, som
from clusterdeck.engine.clusters.categories.levels import Variable, count_patterns, parted
from clusterdeck.engine.clusters.categories.prototypes import prototypes_of
from clusterdeck.engine.clusters.categories.search import best_fit, rows_of
from clusterdeck.engine.clusters.density.reach import ROUNDING
from clusterdeck.engine.clusters.kmedoids import medoid_rows
from clusterdeck.engine.clusters.mixtures.mixture import Mixture
from clusterdeck.engine.clusters.packing.tiles import frame_of
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.contract.outcomes import NOISE
from clusterdeck.engine.results import ClusterResult

# The share of the rows that the nearest peak must get right to stand in for their climbs.
_FAITHFUL = 0.99


def model_of(result: ClusterResult) -> Model:
    if result.count and result.method in _MODELS:
        return _MODELS[result.method](result)
    return _every_row(result)


def stored_rows(
    features: Features,
    labels: Codes,
    metric: str,
    joinable: Mask | None = None,
    reach: float | None = None,
    rows: Any = slice(None),
) -> StoredRows:
    values, texts = features.values, features.texts if metric == "levenshtein" else None
    return StoredRows(
        metric=metric,
        points=values[rows],
        texts=None if texts is None else tuple(texts.fillna("").iloc[rows]),
        clusters=labels[rows],
        joinable=np.ones(len(labels), bool)[rows] if joinable is None else joinable,
        reach=reach,
        bounds=np.array([values.min(axis=0), values.max(axis=0)]),
    )


def _every_row(
    result: ClusterResult, joinable: Mask | None = None, reach: float | None = None
) -> StoredRows:
    return stored_rows(result.input, result.outcome.labels, result.metric, joinable, reach)


def _core_rows(result: ClusterResult) -> Model:
    cores = np.asarray(result.outcome.row_values["row_type"] == "core")
    return _every_row(result, cores, min(result.settings.epsilon, 1e308) * (1 + ROUNDING))


def _background(result: ClusterResult) -> Model:
    linked = result.settings.radius * (1 - ROUNDING)
    return _every_row(result, result.outcome.labels != NOISE, linked)


def _medoids(result: ClusterResult) -> Model:
    rows = np.sort(medoid_rows(result.outcome))
    return stored_rows(result.input, result.outcome.labels, result.metric, rows=rows)


def _centers(result: ClusterResult) -> Centers:
    assert result.outcome.centers is not None
    return Centers(points=result.outcome.centers, clusters=np.arange(result.count))


def _peaks(result: ClusterResult) -> Model:
    """Where the peaks' basins have other shapes, only the rows can tell where they end."""
    model = _centers(result)
    agreed = np.mean(model.locate(result.job, result.input)[0] == result.outcome.labels)
    return model if agreed >= _FAITHFUL else _every_row(result)


def _units(result: ClusterResult) -> Model:
    run = result.job, result.input, result.settings
    grid = som.grid_of(*run)
    return Centers(points=grid.frame.leave(grid.places), clusters=som.unit_clusters(*run))


def _prototypes(result: ClusterResult) -> Model:
    job, features, search, k = result.job, result.input, result.settings.search, result.settings.k
    parts = parted(job, features, search.cut)
    if not parts.variables:
        return _centers(result)
    rows, groups = rows_of(job, features, search.cut, search.gamma), result.outcome.groups
    assert groups is not None
    if count_patterns(job, features, search.cut, k + 1) > k:
        # In the order of the fit, so that ties fall as they did there.
        clusters = np.argsort(groups)
        prototypes = best_fit(job, features, search, k).prototypes[groups[clusters]]
    else:
        clusters, labels = np.arange(result.count), np.empty(len(rows.table.points), np.int32)
        labels[rows.point_of] = result.outcome.labels
        prototypes = prototypes_of(rows.table, labels, result.count)
    width = len(parts.numbers)
    mismatches = zip(parts.variables, prototypes[:, width:].T, rows.table.costs, strict=True)
    return Components(
        numbers=parts.numbers,
        origin=frame_of(job, features).origin[parts.numbers],
        means=prototypes[:, :width] * rows.unit,
        whitening=np.full((len(clusters), width, 1), 1 / rows.unit),
        variables=tuple(
            _levels(
                each, cost * (modes[:, None] != np.arange(len(each))), np.full(len(modes), cost)
            )
            for each, modes, cost in mismatches
        ),
        constants=np.zeros(len(clusters)),
        clusters=clusters,
    )


def _mixture(result: ClusterResult, mixture: Mixture) -> Model:
    """A cost is -2 times a log density. Components that won no row are left out."""
    model, count = mixture.model, result.count
    costs, numbers = -2 * mixture.components.coefficients, model.numbers
    means, roots = mixture.components.means[:count], mixture.components.roots[:count]
    if model.block == 1:
        inverses = 1 / roots
        whitened, whitening = means * inverses[:, :, 0], inverses / numbers.units[:, None]
    else:
        inverses = np.linalg.inv(roots)
        whitened, whitening = np.einsum("kij,kj->ki", inverses, means), inverses / numbers.units
    spans = zip(model.variables, model.starts, model.starts[1:], strict=False)
    tables = [(each, costs[:count, start:stop]) for each, start, stop in spans]
    # An unknown level costs every component the same, and about as much as a rare one.
    unknown = [np.full(count, np.median(table.max(axis=1))) for _, table in tables]
    return Components(
        numbers=numbers.columns,
        origin=numbers.origin,
        axes=numbers.axes,
        means=means * numbers.units,
        whitening=whitening,
        variables=tuple(_levels(*pair, cost) for pair, cost in zip(tables, unknown, strict=True)),
        constants=costs[:count, 0] - np.square(whitened).sum(axis=1),
        noise_cost=float(costs[-1, 0]) if model.form.noise else None,
        clusters=np.arange(count),
    )


def _levels(variable: Variable, costs: Matrix, of_unknown: Vector) -> Levels:
    lows, highs = variable.lows, variable.highs
    if lows.shape[1] > 1:
        cuts = (lows.min(axis=0) + lows.max(axis=0)) / 2
    elif variable.names:
        # Of two levels, an unknown one lies midway.
        cuts = lows.max() * np.array([0.25, 0.75])
    else:
        cuts = np.maximum(highs[:-1, 0], np.nextafter((highs[:-1, 0] + lows[1:, 0]) / 2, -np.inf))
    table = np.repeat(of_unknown[:, None], len(cuts) + 1, axis=1)
    blank = Levels(start=variable.span.start, as_ranges=lows.shape[1] == 1, cuts=cuts, costs=table)
    blank.costs[:, blank.codes(lows)] = costs
    return blank


_MODELS: dict[str, Callable[[ClusterResult], Model]] = {
    "kmeans": _centers,
    "meanshift": _peaks,
    "som": _units,
    "kmedoids": _medoids,
    "kmodes": _prototypes,
    "kprototypes": _prototypes,
    "gmm": lambda r: _mixture(r, gmm.mixture(r.job, r.input, r.settings)),
    "latent_class": lambda r: _mixture(r, latent_class.mixture(r.job, r.input, r.settings)),
    "dbscan": _core_rows,
    "anomalies": _background,
}

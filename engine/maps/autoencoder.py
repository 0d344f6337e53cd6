"""An auto-encoder: a small network learns to rebuild each row from its point on the map."""

import time
from dataclasses import dataclass

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Floats32, Matrix, Vector
from clusterdeck.engine.contract.chance import seed_param
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.contract.method import Method, OwnScore
from clusterdeck.engine.contract.outcomes import Embedding
from clusterdeck.engine.contract.params import Context, param, significant
from clusterdeck.engine.features.principal import principal_components
from clusterdeck.engine.graphs.landmarks import drawn
from clusterdeck.engine.maps import pca
from clusterdeck.engine.maps.axes import axis_names, check_columns, dimensions_param, signs
from clusterdeck.engine.maps.neural.network import Network, shuffled_batches, weight_count
from clusterdeck.engine.neighbors.distinct import distinct_rows
from clusterdeck.engine.neighbors.ranges import column_ranges
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.running.batches import whole
from clusterdeck.engine.running.jobs import Job, stage
from clusterdeck.engine.running.parallel import blocks, spread

TOO_MUCH_TRAINING = Problem(
    "{steps:,} steps on a network of {weights:,} weights would take too long. "
    "Lower Steps or Width, or use fewer columns."
)

_MOST_STEPS, _MOST_WEIGHTS, _MOST_WORK = 10**6, 2 * 10**7, 10**11
_CURVE_POINTS = 100
_ROWS_AT_ONCE = 4096
_ORIENTING_ROWS = 2000
_FRAME_SECONDS, _FRAME_ROWS = 0.1, 20_000


def _usual_steps(context: Context[Features]) -> int:
    return int(significant(float(np.clip(2 * len(context.data) / 3, 400, 3000)), 1))


@dataclass(frozen=True, slots=True)
class Params:
    training_steps: int = param(
        _usual_steps,
        legal=(1, None),
        slider=(50, 10_000),
        log=True,
        label="Steps",
        help="Batches of up to 128 rows to learn from.",
    )
    network: str = param(
        "curved",
        choices=("curved", "linear"),
        label="Network",
        help="A linear one has no hidden layers, and can do no better than PCA.",
    )
    width: int | None = param(
        64,
        legal=(2, None),
        only_if=("network", ("curved",)),
        folded=True,
        label="Width",
        help="Units of the outer hidden layers. The inner ones have half as many.",
    )
    dimensions: int = dimensions_param()
    seed: int = seed_param("Another seed gives another start.")


@dataclass(frozen=True, slots=True, eq=False)
class _Scale:
    """The network sees centred rows with a mean square of 1, so its loss is a share."""

    origin: Vector
    # 0 where the rows do not vary.
    unit: float

    def inputs(self, values: Matrix) -> Floats32:
        return ((values - self.origin) / (self.unit or 1)).clip(-1e15, 1e15).astype(np.float32)


@dataclass(frozen=True, slots=True, eq=False)
class _Trained:
    network: Network
    coordinates: Matrix
    losses: Vector


def answer(job: Job, features: Features, params: Params) -> Embedding:
    coordinates = whole(job, _trained, features, params).coordinates
    return Embedding(coordinates, axis_names("Code", params.dimensions))


def place(job: Job, features: Features, params: Params, new: Matrix) -> Matrix:
    pca.check_own_columns(features)
    return _points(job, features, _trained(job, features, params).network, new)


@stage
def _misfit(job: Job, features: Features, params: Params) -> float:
    network, scale = _trained(job, features, params).network, _scale(job, features)

    def squares(span: tuple[int, int]) -> float:
        inputs = scale.inputs(features.values[slice(*span)])
        return float(np.square(network.rebuild(inputs) - inputs).sum(dtype=float))

    return sum(spread(squares, blocks(len(features), _ROWS_AT_ONCE))) / features.values.size


def reconstruction_error(job: Job, features: Features, params: Params) -> float | None:
    return _misfit(job, features, params) if _scale(job, features).unit else None


def pca_error(job: Job, features: Features, params: Params) -> float | None:
    kept = pca.variance(job, features, pca.Params(params.dimensions))["share"]
    return float(kept[params.dimensions :].sum()) if kept.any() else None


def loss_curve(job: Job, features: Features, params: Params) -> pd.DataFrame:
    """The mean loss of the batches up to each `step`, since the one before."""
    parts = np.array_split(
        _trained(job, features, params).losses, min(params.training_steps, _CURVE_POINTS)
    )
    steps = np.cumsum([len(part) for part in parts])
    return pd.DataFrame({"step": steps, "loss": [part.mean() for part in parts]})


def _widths(features: Features, params: Params) -> list[int]:
    check_columns(features, params.dimensions)
    hidden = [params.width, params.width // 2] if params.width else []
    widths = [features.values.shape[1], *(max(n, params.dimensions) for n in hidden)]
    weights = weight_count([*widths, params.dimensions])
    if params.training_steps > _MOST_STEPS or weights > min(
        _MOST_WEIGHTS, _MOST_WORK / params.training_steps
    ):
        raise TOO_MUCH_TRAINING.error(steps=params.training_steps, weights=weights)
    return [*widths, params.dimensions]


@stage
def _scale(job: Job, features: Features) -> _Scale:
    values, spans = features.values, blocks(len(features), _ROWS_AT_ONCE)
    low, high = column_ranges(values)
    # In shares of the widest range, the squares of very large or small numbers stay in range.
    peak = float((high - low).max()) or 1.0

    def gaps(span: tuple[int, int], origin: Vector) -> Matrix:
        return np.asarray((values[slice(*span)] - origin) / peak)

    mean = low + peak * sum(spread(lambda span: gaps(span, low).sum(axis=0), spans)) / len(values)
    squares = sum(spread(lambda span: np.square(gaps(span, mean)).sum(), spans))
    return _Scale(mean, peak * float(np.sqrt(squares / values.size)))


def _points(job: Job, features: Features, network: Network, values: Matrix) -> Matrix:
    """The codes of `values`, turned so that the data's own are widest along the first axis."""
    scale, some = _scale(job, features), features.values[:: 1 + len(features) // _ORIENTING_ROWS]
    turned = principal_components(
        network.encode(scale.inputs(some)).astype(float), network.widths[-1]
    )
    assert turned.projection
    middle, basis = turned.projection
    basis, points = basis * signs(some, turned.coordinates), np.empty((len(values), len(basis)))

    def encode(span: tuple[int, int]) -> None:
        part = slice(*span)
        points[part] = (network.encode(scale.inputs(values[part])) - middle) @ basis

    spread(encode, blocks(len(values), _ROWS_AT_ONCE))
    return points


@stage
def _trained(job: Job, features: Features, params: Params) -> _Trained:
    random = np.random.default_rng(params.seed)
    network = Network.random(_widths(features, params), random)
    scale, shown = _scale(job, features), features.values[drawn(len(features), _FRAME_ROWS)]
    batches = (
        scale.inputs(features.values[rows]) for rows in shuffled_batches(len(features), random)
    )
    losses, due = np.empty(params.training_steps), 0.0
    for step, loss in enumerate(network.train(batches, params.training_steps)):
        losses[step] = loss
        job.check()
        if (now := time.monotonic()) >= due:
            job.preview(_points(job, features, network, shown))
            job.report("Training the auto-encoder", step / params.training_steps)
            # Frames of a wide table must not take most of the time.
            due = now + max(_FRAME_SECONDS, 5 * (time.monotonic() - now))
    # A product's rounding depends on a row's position, and equal rows must stay equal.
    distinct, points = (
        distinct_rows(job, features),
        _points(job, features, network, features.values),
    )
    return _Trained(network, points[distinct.firsts[distinct.groups]], losses)


_LOST = "share of the variance lost"
METHOD = Method(
    name="autoencoder",
    title="Auto-encoder",
    summary="A small neural network learns a curved map from which the rows can be rebuilt.",
    takes="features",
    params_type=Params,
    answer=answer,
    place=place,
    tables={"loss": loss_curve},
    scores={
        "reconstruction_error": OwnScore("Reconstruction error", _LOST, reconstruction_error),
        "pca_error": OwnScore("PCA’s error", "in as many dimensions", pca_error),
    },
)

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
from clusterdeck.engine.maps import pca
from clusterdeck.engine.maps.axes import axis_names, check_columns, dimensions_param, signs
from clusterdeck.engine.maps.neural.network import Network, weight_count
from clusterdeck.engine.neighbors.distinct import distinct_rows
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.running.batches import whole
from clusterdeck.engine.running.jobs import Job, stage
from clusterdeck.engine.running.parallel import blocks

TOO_MUCH_TRAINING = Problem(
    "{steps:,} steps on a network of {weights:,} weights would take too long. "
    "Lower Steps or Width, or use fewer columns."
)

_MOST_STEPS, _MOST_WEIGHTS, _MOST_WORK = 10**6, 2 * 10**7, 10**11
_CURVE_POINTS = 100
_ROWS_AT_ONCE = 4096
_ORIENTING_ROWS = 2000
_FRAME_SECONDS = 0.1


def _usual_steps(context: Context[Features]) -> int:
    return int(significant(float(np.clip(3 * len(context.data), 400, 3000)), 1))


@dataclass(frozen=True, slots=True)
class Params:
    training_steps: int = param(
        _usual_steps,
        legal=(1, None),
        slider=lambda context: (50, 4 * _usual_steps(context)),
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
class _Encoder:
    """The network sees centred rows with a mean square of 1, so its loss is a share."""

    network: Network
    origin: Vector
    unit: float

    def inputs(self, values: Matrix) -> Floats32:
        inputs = np.empty(values.shape, np.float32)
        for start, stop in blocks(len(values), _ROWS_AT_ONCE):
            inputs[start:stop] = ((values[start:stop] - self.origin) / self.unit).clip(-1e15, 1e15)
        return inputs

    def points(self, features: Features, inputs: Floats32) -> Matrix:
        """The codes of `inputs`, turned so that the data's own are widest along the first axis."""
        some = features.values[:: 1 + len(features) // _ORIENTING_ROWS]
        codes = self.network.encode(self.inputs(some)).astype(float)
        turned = principal_components(codes, codes.shape[1])
        assert turned.projection
        middle, basis = turned.projection
        spans = blocks(len(inputs), _ROWS_AT_ONCE)
        codes = np.vstack([self.network.encode(inputs[start:stop]) for start, stop in spans])
        return np.asarray((codes - middle) @ (basis * signs(some, turned.coordinates)))


@dataclass(frozen=True, slots=True, eq=False)
class _Trained:
    encoder: _Encoder
    coordinates: Matrix
    losses: Vector
    # None where the rows do not vary.
    error: float | None


def answer(job: Job, features: Features, params: Params) -> Embedding:
    coordinates = whole(job, _trained, features, params).coordinates
    return Embedding(coordinates, axis_names("Code", params.dimensions))


def place(job: Job, features: Features, params: Params, new: Matrix) -> Matrix:
    pca.check_own_columns(features)
    encoder = _trained(job, features, params).encoder
    return encoder.points(features, encoder.inputs(new))


def reconstruction_error(job: Job, features: Features, params: Params) -> float | None:
    return _trained(job, features, params).error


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


def _center_and_unit(values: Matrix) -> tuple[Vector, float]:
    gaps = values - values[0]
    shift = gaps.mean(axis=0)
    gaps -= shift
    peak = float(max(gaps.max(), -gaps.min())) or 1.0
    gaps /= peak
    return values[0] + shift, peak * float(np.sqrt(np.einsum("ij,ij", gaps, gaps) / gaps.size))


@stage
def _trained(job: Job, features: Features, params: Params) -> _Trained:
    random = np.random.default_rng(params.seed)
    network = Network.random(_widths(features, params), random)
    origin, unit = _center_and_unit(features.values)
    encoder, distinct = _Encoder(network, origin, unit or 1.0), distinct_rows(job, features)
    inputs = encoder.inputs(features.values)

    def frame() -> Matrix:
        return encoder.points(features, inputs)[distinct.firsts[distinct.groups]]

    losses, due = np.empty(params.training_steps), 0.0
    for step, loss in enumerate(network.train(inputs, params.training_steps, random)):
        losses[step] = loss
        job.check()
        if (now := time.monotonic()) >= due:
            job.report("Training the auto-encoder", step / params.training_steps)
            job.preview(frame())
            # Frames of a long table must not take most of the time.
            due = now + max(_FRAME_SECONDS, 5 * (time.monotonic() - now))
    parts = (inputs[start:stop] for start, stop in blocks(len(inputs), _ROWS_AT_ONCE))
    misfit = sum(np.square(network.rebuild(part) - part).sum(dtype=float) for part in parts)
    return _Trained(encoder, frame(), losses, float(misfit / inputs.size) if unit else None)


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

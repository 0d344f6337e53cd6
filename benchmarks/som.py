"""A 20 × 20 map, against MiniSom from the same kind of start."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from minisom import MiniSom
from sklearn.datasets import load_digits, make_blobs
from sklearn.preprocessing import scale

from benchmarks.timing import SHARED_DATA, Row, timed
from clusterdeck.engine.arrays import Matrix
from clusterdeck.engine.clusters.som import METHOD, grid_of
from clusterdeck.engine.running.jobs import Job
from tests.builders import features

SIDE = 20
# MiniSom takes one row a step, so it sees only a part of the larger tables.
STEPS = 40_000
SCORED_ROWS = 10_000


def tables() -> Iterator[tuple[str, Matrix]]:
    yield "digits", scale(load_digits().data)
    yield "blobs", scale(make_blobs(100_000, 10, centers=8, random_state=0)[0])
    if (diamonds := SHARED_DATA / "tables/diamonds.csv.gz").exists():
        yield "diamonds", scale(pd.read_csv(diamonds).select_dtypes("number"))


def peer(points: Matrix) -> MiniSom:
    decays = {
        "decay_function": "linear_decay_to_zero",
        "sigma_decay_function": "linear_decay_to_one",
    }
    net = MiniSom(SIDE, SIDE, points.shape[1], sigma=SIDE / 4, random_seed=0, **decays)
    net.pca_weights_init(points)
    net.train(points, STEPS, random_order=True)
    return net


def errors(net: MiniSom, points: Matrix) -> str:
    rows = points[:: max(1, len(points) // SCORED_ROWS)]
    return f"{net.quantization_error(rows):.3f} and {net.topographic_error(rows):.3f}"


def compare(name: str, points: Matrix) -> Row:
    data, job = features(points), Job()
    seconds, _ = timed(lambda: METHOD.run(Job(), data, k=8, grid=SIDE), repeats=3)
    their_seconds, net = timed(lambda: peer(points))
    theirs = errors(net, points)
    # The peer's own code scores both maps.
    grid = grid_of(job, data, METHOD.params_type(k=8, grid=SIDE, seed=0))
    net.get_weights()[:] = grid.frame.leave(grid.places).reshape(SIDE, SIDE, -1)
    quality = f"quantisation and topographic error {errors(net, points)}, peer {theirs}"
    work = f"self-organising map, {name}, {len(points):,} × {points.shape[1]}"
    return Row(work, seconds, "MiniSom", their_seconds, "≥ 2x", quality)


def measure() -> Iterator[Row]:
    METHOD.run(Job(), features(np.random.default_rng(0).random((9000, 2))), k=2)
    yield from (compare(name, points) for name, points in tables())

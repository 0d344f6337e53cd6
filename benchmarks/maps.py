"""PCA, MDS, Isomap, LLE, eigenmaps and the auto-encoder, against scikit-learn and at scale."""

import warnings
from collections.abc import Iterator
from unittest import mock

import numpy as np
from scipy.spatial import procrustes
from scipy.spatial.distance import pdist
from scipy.stats import spearmanr
from sklearn import manifold
from sklearn.datasets import load_digits, make_blobs, make_swiss_roll
from sklearn.decomposition import PCA
from sklearn.neural_network import MLPRegressor

from benchmarks.timing import Row, timed
from clusterdeck.engine import registry
from clusterdeck.engine.arrays import Matrix
from clusterdeck.engine.maps import autoencoder, isomap, lle, mds
from clusterdeck.engine.running.jobs import Job
from tests.builders import features

NAMES = "pca", "mds", "isomap", "lle", "eigenmaps", "autoencoder"
DIGITS = load_digits().data
TARGET = "≥ 2x"


def ours(name: str, rows: Matrix, repeats: int = 1) -> tuple[float, Matrix]:
    data, method = features(rows), registry.find(name)
    return timed(lambda: method.run(Job(), data).coordinates, repeats)


def agreement(points: Matrix, others: Matrix) -> str:
    """The share of the variance that two maps have in common, once turned and scaled."""
    return f"agreement {1 - procrustes(points, others)[2]:.4f}"


def stress(points: Matrix) -> float:
    return float(np.linalg.norm(pdist(points) - pdist(DIGITS)) / np.linalg.norm(pdist(DIGITS)))


def against_peers() -> Iterator[Row]:
    (roll, short), (large, long) = (make_swiss_roll(n, random_state=0) for n in (3000, 50_000))
    along = {len(roll): short, len(large): long}
    blobs = make_blobs(100_000, 10, random_state=0)[0]
    lle_peer = manifold.LocallyLinearEmbedding(n_neighbors=12, random_state=0, n_jobs=-1)
    spectral = manifold.SpectralEmbedding(n_neighbors=11, random_state=0, n_jobs=-1)

    def unrolled(*maps: Matrix) -> str:
        ranks = (abs(spearmanr(points[:, 0], along[len(points)]).statistic) for points in maps)
        return "rank correlation with the roll {:.4f} against {:.4f}".format(*ranks)

    def stresses(*maps: Matrix) -> str:
        return "stress {:.4f} against {:.4f}".format(*map(stress, maps))

    def trusted(*maps: Matrix) -> str:
        trust = (manifold.trustworthiness(DIGITS, points) for points in maps)
        return "trustworthiness {:.3f} against {:.3f}".format(*trust)

    for name, title, rows, peer, quality in (
        ("pca", "100,000 × 10", blobs, PCA(2), agreement),
        ("mds", "digits", DIGITS, manifold.MDS(init="classical_mds"), stresses),
        ("isomap", "roll of 3,000", roll, manifold.Isomap(n_neighbors=12, n_jobs=-1), agreement),
        ("lle", "roll of 3,000", roll, lle_peer, agreement),
        ("lle", "digits", DIGITS, lle_peer, trusted),
        ("eigenmaps", "roll of 3,000", roll, spectral, unrolled),
        ("eigenmaps", "roll of 50,000", large, spectral, unrolled),
        ("eigenmaps", "digits", DIGITS, spectral, trusted),
    ):
        seconds, points = ours(name, rows, 2)
        repeats = 2 if seconds < 0.2 else 1
        their_seconds, theirs = timed(lambda p=peer, r=rows: p.fit_transform(r), repeats)
        work = f"{registry.find(name).title}, {title}"
        yield Row(work, seconds, "scikit-learn", their_seconds, TARGET, quality(points, theirs))


def network() -> Row:
    """The peer has the same layers, batches and number of steps, in single precision too."""
    data, params = features(DIGITS), autoencoder.Params(3000, "curved", 64, 2, 0)
    seconds, error = timed(lambda: autoencoder.reconstruction_error(Job(), data, params))
    rows = (DIGITS - DIGITS.mean(axis=0)).astype(np.float32)
    rows /= rows.std()
    peer = MLPRegressor(hidden_layer_sizes=(64, 32, 2, 32, 64), activation="tanh", random_state=0)
    peer.set_params(batch_size=128, max_iter=200, n_iter_no_change=200, learning_rate_init=0.005)
    with warnings.catch_warnings(action="ignore"):
        their_seconds, _ = timed(lambda: peer.fit(rows, rows))
    quality = f"variance lost {error:.3f} against {np.square(peer.predict(rows) - rows).mean():.3f}"
    return Row("Auto-encoder, digits", seconds, "scikit-learn", their_seconds, TARGET, quality)


def from_landmarks(shape: str, rows: Matrix) -> Iterator[Row]:
    for name, title, module, limits in (
        ("mds", "2,000 landmarks", mds, {"EXACT_ROWS": 2000}),
        ("isomap", "90 landmarks", isomap, {"MOST_PATHS": 90 * len(rows)}),
        ("lle", "from landmarks", lle, {"EXACT_ROWS": 3000, "EXACT_NARROW_ROWS": 3000}),
    ):
        with mock.patch.multiple(module, **limits):
            seconds, rough = ours(name, rows)
        with mock.patch.multiple(module, **dict.fromkeys(limits, len(rows) ** 2)):
            exact = ours(name, rows)[1]
        work = f"{registry.find(name).title}, {shape}, {title}"
        yield Row(work, seconds, quality=f"{agreement(rough, exact)} with the exact map")


def measure() -> Iterator[Row]:
    for name in NAMES:
        ours(name, DIGITS[:600])
        ours(name, make_swiss_roll(600, random_state=0)[0])
    yield from against_peers()
    yield network()
    yield from from_landmarks("roll of 4,000", make_swiss_roll(4000, random_state=0)[0])
    cloud = make_blobs(4000, 10, centers=1, random_state=0)[0] * np.linspace(3, 0.5, 10)
    yield from from_landmarks("cloud of 4,000 × 10", cloud)
    roll, along = make_swiss_roll(100_000, random_state=0)
    for name in NAMES[1:]:
        seconds, points = ours(name, roll)
        rank = max(abs(spearmanr(axis, along).statistic) for axis in points.T)
        work = f"{registry.find(name).title}, roll of 100,000"
        yield Row(work, seconds, quality=f"rank correlation with the roll {rank:.3f}")

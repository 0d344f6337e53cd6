import numpy as np
import pytest
from scipy.linalg import subspace_angles
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA

import clusterdeck as cd
from clusterdeck.engine.maps import autoencoder
from clusterdeck.engine.maps.neural.network import Network, weight_count
from clusterdeck.engine.running.jobs import Job
from tests import builders

ROWS = np.random.default_rng(0).normal(size=(120, 5)) * [1, 5, 0.5, 3, 1]


@pytest.mark.parametrize("widths", [(5, 2), (5, 6, 3, 2)])
def test_the_gradient_equals_finite_differences(widths):
    weights = np.random.default_rng(1).normal(0, 0.4, weight_count(widths))
    gradient = Network(widths, np.empty_like(weights))
    loss = Network(widths, weights).loss(ROWS, gradient)

    def error(moved):
        return np.square(Network(widths, moved).rebuild(ROWS) - ROWS).mean()

    nudges = 1e-6 * np.eye(len(weights))
    slopes = [(error(weights + nudge) - error(weights - nudge)) / 2e-6 for nudge in nudges]
    assert loss == pytest.approx(error(weights))
    assert np.allclose(gradient.weights, slopes, atol=1e-7)


def test_a_linear_network_finds_the_principal_subspace():
    data, oracle = cd.load(ROWS, scale="none"), PCA(2).fit(ROWS)
    trained, untrained = (
        data.run("autoencoder", network="linear", training_steps=n) for n in (1500, 1)
    )
    assert subspace_angles(trained.coordinates, oracle.transform(ROWS)).max() < 0.01
    assert subspace_angles(untrained.coordinates, oracle.transform(ROWS)).max() > 0.1
    lost = 1 - oracle.explained_variance_ratio_.sum()
    assert trained.scores["pca_error"] == pytest.approx(lost)
    assert trained.scores["reconstruction_error"] == pytest.approx(lost, rel=1e-3)


def test_digits_are_rebuilt_better_than_by_pca():
    result = cd.load(load_digits().data, scale="none").run("autoencoder")
    error, curve = result.scores["reconstruction_error"], result.table("loss")
    assert error < 0.7 * result.scores["pca_error"]
    assert curve["loss"].iloc[-1] == pytest.approx(error, rel=0.05)
    assert curve["step"].iloc[-1] == result.params["training_steps"]


def test_frames_stream_without_changing_the_seeded_result(monkeypatch):
    frames, data, run = [], builders.features(ROWS), autoencoder.METHOD.run
    quiet = run(Job(), data, training_steps=100).coordinates
    monkeypatch.setattr(autoencoder, "_FRAME_SECONDS", 0)
    assert np.array_equal(
        run(Job(on_frame=frames.append), data, training_steps=100).coordinates, quiet
    )
    assert frames[0].shape == quiet.shape
    assert not np.allclose(frames[0], quiet)
    assert not np.allclose(run(Job(), data, training_steps=100, seed=1).coordinates, quiet)


def test_endless_training_is_refused():
    with pytest.raises(cd.InputError) as caught:
        cd.load(ROWS).run("autoencoder", width=10**5)
    assert caught.value.problem is autoencoder.TOO_MUCH_TRAINING

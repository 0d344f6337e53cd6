import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logsumexp
from scipy.stats import multivariate_normal
from sklearn.datasets import load_iris, make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

import clusterdeck as cd
from clusterdeck.engine.clusters import gmm
from clusterdeck.engine.clusters.mixtures import outlines
from clusterdeck.engine.running import parallel
from clusterdeck.engine.running.jobs import Job
from tests.builders import features

COVARIANCES = ("full", "tied", "diag", "spherical")
every_covariance = pytest.mark.parametrize("covariance", COVARIANCES)
BLOBS, CLASSES = make_blobs(900, centers=[(0, 0), (8, 0), (0, 8)], random_state=0)


def tilted(rows=600, columns=3, seed=0):
    random = np.random.default_rng(seed)
    classes = random.choice(3, rows, p=[0.5, 0.3, 0.2])
    shapes = np.eye(columns) + 0.4 * random.normal(size=(3, columns, columns))
    noise = np.einsum("ri,rij->rj", random.normal(size=(rows, columns)), shapes[classes])
    return 3.5 * np.eye(3, columns)[classes] + noise


def mixture_of(result):
    return gmm.mixture(result.job, result.input, result.settings)


def log_densities(result):
    """`[component, row]`, weights included, from scipy and the model's stated parameters."""
    mixture, values = mixture_of(result), result.input.values
    stated = zip(mixture.means(), mixture.covariances(np.eye(values.shape[1])), strict=True)
    densities = [multivariate_normal(*each).logpdf(values) for each in stated]
    return densities + np.log(mixture.weights)[:, None]


@every_covariance
def test_it_agrees_with_a_converged_scikit_learn(covariance):
    values = tilted()
    ours = cd.load(values, scale="none").run("gmm", k=3, covariance=covariance)
    peer = GaussianMixture(3, covariance_type=covariance, tol=1e-9, max_iter=999, random_state=0)
    labels = peer.fit_predict(values)
    assert ours.scores["log_likelihood"] == pytest.approx(peer.score(values) * 600, abs=0.01)
    assert ours.scores["bic"] == pytest.approx(peer.bic(values), abs=0.02)
    assert ours.scores["aic"] == pytest.approx(peer.aic(values), abs=0.02)
    assert adjusted_rand_score(labels, ours.labels) > 0.98


@settings(max_examples=25)
@given(st.integers(0, 999), st.integers(1, 5), st.integers(1, 5), st.sampled_from(COVARIANCES))
def test_scores_and_memberships_are_those_of_the_stated_model(seed, columns, k, covariance):
    values = tilted(150, columns, seed) * 10.0 ** (seed % 7 - 3) + seed
    result = cd.load(values, scale="none").run("gmm", k=k, covariance=covariance, restarts=2)
    densities = log_densities(result)
    totals = logsumexp(densities, axis=0)
    assert result.scores["log_likelihood"] == pytest.approx(totals.sum(), abs=1e-4)
    memberships = result.table("memberships")
    assert list(memberships) == [f"cluster_{number}" for number in range(k)]
    assert np.allclose(memberships, np.exp(densities - totals).T, atol=1e-6)
    assert (memberships.to_numpy().argmax(axis=1) == result.labels).all()
    assert np.allclose(result.to_frame()["probability"], memberships.max(axis=1))


def test_faithful_reaches_the_converged_fit(shared):
    data = cd.load(shared / "tables/faithful.csv", scale="none")
    for seed in range(5):
        result = data.run("gmm", k=3, covariance="tied", seed=seed)
        assert result.scores["log_likelihood"] == pytest.approx(-1126.316, abs=0.002)
        assert result.scores["bic"] == pytest.approx(2314.296, abs=0.004)
        assert list(result.table("components")["weight"].round(3)) == [0.475, 0.356, 0.169]


def test_iris_is_neither_blurred_by_the_floors_nor_won_by_a_few_flat_rows():
    values, species = load_iris(return_X_y=True)
    result = cd.load(values, scale="none").run("gmm", k=3)
    peer = GaussianMixture(3, tol=1e-9, max_iter=999, random_state=0).fit(values)
    assert result.scores["log_likelihood"] == pytest.approx(peer.score(values) * 150, abs=0.01)
    assert adjusted_rand_score(species, result.labels) > 0.9


def test_a_sampled_search_is_as_likely_as_scikit_learn_on_any_number_of_cores(monkeypatch):
    values = tilted(30_000, 4)
    result = cd.load(values, scale="none").run("gmm")
    assert result.params["k"] == 3
    peer = GaussianMixture(3, random_state=0).fit(values)
    assert result.scores["log_likelihood"] >= peer.score(values) * len(values)
    monkeypatch.setattr(parallel, "CORES", 1)
    alone = gmm.METHOD.run(Job(), features(values), k=3)
    assert np.array_equal(alone.row_values["probability"], result.to_frame()["probability"])


def test_the_default_k_has_the_lowest_bic_and_noise_has_one_component():
    result = cd.load(tilted()).run("gmm")
    table = result.table("criteria").set_index("k")
    assert list(table.index) == list(range(1, 11))
    assert result.params["k"] == table["bic"].idxmin() == 3
    assert table.loc[3, "aic"] == result.scores["aic"]
    assert cd.load(np.random.default_rng(0).normal(size=(500, 3))).run("gmm").params["k"] == 1


def test_more_than_ten_clean_clusters_are_found():
    values, _ = make_blobs(1400, centers=12 * np.indices((7, 2)).reshape(2, -1).T, random_state=0)
    assert cd.load(values).run("gmm").params["k"] == 14


@pytest.mark.parametrize(("rows", "columns"), [(60, 4), (150, 30), (90, 120)])
def test_few_rows_for_their_columns_get_a_plainer_covariance(rows, columns):
    values, classes = make_blobs(rows, columns, centers=3, random_state=1)
    result = cd.load(values).run("gmm", restarts=2)
    assert result.params["covariance"] != "full"
    assert adjusted_rand_score(classes, result.labels) == 1


def test_a_wide_table_is_fitted_along_its_main_axes_and_still_has_a_true_density():
    values, classes = make_blobs(400, 70, centers=2, random_state=0)
    result = cd.load(values, scale="none").run("gmm", k=2, covariance="full", restarts=1)
    assert adjusted_rand_score(classes, result.labels) == 1
    assert "32 main axes" in result.notices[0]
    expected = logsumexp(log_densities(result), axis=0).sum()
    assert result.scores["log_likelihood"] == pytest.approx(expected, abs=1e-3)
    spreads = result.table("components").filter(like="(spread)")
    assert np.allclose(
        spreads, np.sqrt(np.einsum("kii->ki", mixture_of(result).covariances(np.eye(70))))
    )


@every_covariance
def test_collinear_columns_give_two_groups_and_finite_scores(covariance):
    x = 1e6 * np.array([1, 2, 3, 11, 12, 13])
    result = cd.load(np.c_[x, 2 * x], scale="none").run("gmm", k=2, covariance=covariance)
    assert adjusted_rand_score([0, 0, 0, 1, 1, 1], result.labels) == 1
    assert np.isfinite([result.scores[name] for name in ("log_likelihood", "bic", "aic")]).all()


RANDOM = np.random.default_rng(0)
TEMPTATIONS = {
    "a sum of columns": np.c_[BLOBS, BLOBS.sum(axis=1)],
    "whole numbers": BLOBS.round(),
    "coarse whole numbers": (BLOBS / 2).round(),
    "a flag": np.c_[BLOBS, RANDOM.integers(2, size=900)],
    "ratings": np.c_[BLOBS, RANDOM.integers(5, size=(900, 2))],
    "one-hot columns": np.c_[BLOBS, np.eye(3)[RANDOM.integers(3, size=900)]],
    "a category": pd.DataFrame(BLOBS, columns=["x", "y"]).assign(
        c=RANDOM.choice(list("abcd"), 900)
    ),
    "filled-in cells": np.c_[
        BLOBS, np.where(RANDOM.random(900) < 0.1, np.nan, RANDOM.normal(size=900))
    ],
}


@pytest.mark.parametrize("name", TEMPTATIONS)
def test_no_component_wins_by_sitting_on_one_value(name):
    assert adjusted_rand_score(CLASSES, cd.load(TEMPTATIONS[name]).run("gmm").labels) > 0.98


def test_copied_rows_are_no_further_evidence_but_count_in_the_likelihood():
    once, copied = (cd.load(np.tile(BLOBS[:120], (n, 1)), scale="none").run("gmm") for n in (1, 9))
    assert once.params["k"] == copied.params["k"] == 3
    assert np.array_equal(copied.labels, np.tile(once.labels, 9))
    assert copied.scores["log_likelihood"] == pytest.approx(9 * once.scores["log_likelihood"])


def test_an_extrapolated_negative_variance_is_never_tried():
    model = mixture_of(cd.load(tilted()).run("gmm", k=1)).model
    sums = model.rows.sums(np.ones((1, 600)))
    assert model.estimate(sums).possible
    sums[0, 5] = 10 * sums[0, 4]
    assert not model.estimate(sums).possible


def test_a_far_row_gets_its_own_component_and_blurs_no_other():
    labels = cd.load(np.r_[BLOBS, [[1e9, -1e9]]]).run("gmm").labels
    assert adjusted_rand_score([*CLASSES, 3], labels) == 1


def test_few_distinct_rows_each_get_a_cluster_and_the_shortfall_is_explained():
    result = cd.load(np.repeat([[4.0], [5], [6]], [500, 2, 30], axis=0)).run("gmm", k=5)
    assert list(np.bincount(result.labels)) == [500, 30, 2]
    assert "only 3 distinct rows" in result.notices[0]


def test_the_noise_component_takes_scattered_rows():
    values = np.r_[BLOBS, np.random.default_rng(0).uniform(-20, 28, (150, 2))]
    data = cd.load(values, scale="none")
    result = data.run("gmm", background="uniform")
    assert result.params["k"] == 3
    assert (result.labels[900:] == -1).mean() > 0.9
    assert (result.labels[:900] == -1).mean() < 0.02
    assert data.run("gmm", k=3).labels.min() == 0
    weights = result.table("components").set_index("cluster")["weight"]
    assert weights[-1] == pytest.approx(1 / 7, abs=0.01)
    # Where the bells have died away, only the noise is left.
    mixture = mixture_of(result)
    stated = zip(weights, mixture.means(), mixture.covariances(np.eye(2)), strict=False)
    bells = sum(weight * multivariate_normal(*each).pdf(values) for weight, *each in stated)
    noise = weights[-1] / np.ptp(values, axis=0).prod()
    assert np.allclose(result.table("memberships")["noise"], noise / (noise + bells), atol=1e-3)


@every_covariance
def test_components_and_samples_are_in_the_users_units(covariance):
    frame = pd.DataFrame(BLOBS * [100, 0.01] + [5000, 3], columns=["price", "weight"])
    frame["shop"] = np.where(CLASSES == 1, "north", RANDOM.choice(["east", "west"], 900))
    result = cd.load(frame).run("gmm", k=3, covariance=covariance, samples=20_000)
    real = result.to_frame().groupby("cluster")["price"]
    components, samples = result.table("components"), result.table("samples")
    assert np.allclose(components["price"], real.mean(), rtol=1e-3)
    assert np.allclose(components["price (spread)"], real.std(), rtol=0.1)
    assert components["weight"].sum() == pytest.approx(1)
    assert list(samples) == ["cluster", "price", "weight", "shop"]
    drawn = samples.groupby("cluster")["price"]
    assert np.allclose(drawn.mean(), components["price"], rtol=2e-3)
    assert np.allclose(drawn.std(), components["price (spread)"], rtol=0.04)
    assert set(samples["shop"][samples["cluster"] == result.labels[CLASSES == 1][0]]) == {"north"}


@every_covariance
def test_an_ellipse_holds_its_share_of_the_components_own_samples(covariance):
    mixture = mixture_of(cd.load(tilted()).run("gmm", k=3, covariance=covariance))
    origin, basis = np.ones(3), np.array([[1e6, 0.3], [-2e6, 1], [0, -0.7]])
    rows, origins = mixture.sample(30_000, 0)
    for component, (x, y) in enumerate(outlines.ellipses(mixture, origin, basis)):
        across, up = ((rows[origins == component] - origin) @ basis).T[:, :, None]
        sides = np.diff(x) * (up - y[:-1]) - np.diff(y) * (across - x[:-1])
        assert (sides > 0).all(axis=1).mean() == pytest.approx(outlines.COVERED, abs=0.01)

"""Shortcuts that start at hundreds of thousands of rows, with their thresholds lowered."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from clusterdeck.engine.clusters import anomalies, dbscan, gmm, hdbscan, kmedoids, spectral
from clusterdeck.engine.clusters.density import reach
from clusterdeck.engine.clusters.medoids import search as medoid_search
from clusterdeck.engine.clusters.mixtures import search as mixture_search
from clusterdeck.engine.distances import ruler
from clusterdeck.engine.graphs import similarity
from clusterdeck.engine.running.jobs import Job
from tests import builders

_RANDOM = np.random.default_rng(0)
GROUPS = _RANDOM.choice(3, 20_000, p=[0.6, 0.37, 0.03])
DATA = builders.features(_RANDOM.normal(size=(20_000, 2)) + 7 * np.eye(3, 2)[GROUPS])


@pytest.mark.parametrize(
    ("method", "module", "threshold", "score"),
    [
        (gmm.METHOD, mixture_search, "_SETTLING_ROWS", "log_likelihood"),
        (kmedoids.METHOD, medoid_search, "_JUDGES", "cost"),
    ],
)
def test_a_sample_costs_next_to_nothing(method, module, threshold, score, monkeypatch):
    def scored():
        job = Job()
        params = method.resolve(method.context(job, DATA, {"k": 3}))
        return method.scores[score].compute(job, DATA, params)

    on_all = scored()
    monkeypatch.setattr(module, threshold, 4000)
    assert scored() == pytest.approx(on_all, rel=2e-3)


def test_landmarks_give_every_row_its_cluster_and_say_so(monkeypatch):
    monkeypatch.setattr(similarity, "_MOST_NEIGHBOR_NODES", 4000)
    found = spectral.METHOD.run(Job(), DATA, k=3)
    assert adjusted_rand_score(GROUPS, found.labels) > 0.99
    assert any("4,000 landmarks" in notice for notice in found.notices)


def test_a_mixture_that_settled_on_a_sample_says_so(monkeypatch):
    assert not gmm.METHOD.run(Job(), DATA, k=3).notices
    monkeypatch.setattr(mixture_search, "_SETTLING_ROWS", 4000)
    assert "sample of about 4,000 rows" in gmm.METHOD.run(Job(), DATA, k=3).notices[0]


@pytest.mark.parametrize(
    ("method", "given"),
    [(hdbscan, {}), (dbscan, {"epsilon": 6.5, "min_samples": 10}), (anomalies, {"radius": 7})],
)
def test_unrelated_columns_go_by_landmarks_and_say_so(method, given, monkeypatch):
    groups = np.arange(4500) % 3
    rows = np.random.default_rng(0).normal(size=(4500, 24)) + 15 * np.eye(3, 24)[groups]
    rows[0] += 40
    data = builders.features(rows)
    exact = method.METHOD.run(Job(), data, **given)
    monkeypatch.setattr(reach, "_MOST_READ", 1e6)
    monkeypatch.setattr(ruler, "_AFFORDABLE", 1e8)
    found = method.METHOD.run(Job(), data, **given)
    assert adjusted_rand_score(groups, exact.labels) > 0.99
    assert adjusted_rand_score(exact.labels, found.labels) > 0.99
    assert not exact.notices
    assert found.notices[0].startswith("Approximate")

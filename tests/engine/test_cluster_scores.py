import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.datasets import make_blobs

from clusterdeck.engine.outcomes import Clustering
from clusterdeck.engine.validation import cluster_scores as scores


@given(st.integers(0, 10**6), st.integers(4, 600), st.integers(1, 5), st.integers(2, 12))
def test_scores_equal_scikit_learns_with_noise_left_out(seed, rows, columns, groups):
    random = np.random.default_rng(seed)
    values = random.normal(size=(rows, columns))
    clustering = Clustering.from_groups(random.integers(-1, groups, rows))
    assume(1 < len(clustering.sizes) < clustering.sizes.sum())
    kept = clustering.labels >= 0
    inside, labels = values[kept], clustering.labels[kept]
    classes = random.integers(0, 3, rows)

    sse = sum(np.var(inside[labels == n], axis=0).sum() * (labels == n).sum() for n in set(labels))
    assert scores.sse(values + 1e6, clustering) == pytest.approx(sse)
    silhouette = metrics.silhouette_score(inside, labels)
    assert scores.silhouette(values + 1e6, clustering) == pytest.approx(silhouette, abs=1e-6)
    davies_bouldin = metrics.davies_bouldin_score(inside, labels)
    assert scores.davies_bouldin(values, clustering) == pytest.approx(davies_bouldin, rel=1e-4)
    rand = metrics.adjusted_rand_score(classes, clustering.labels)
    assert scores.adjusted_rand(classes, clustering) == pytest.approx(rand)


def test_the_sampled_silhouette_is_close_and_sees_tiny_clusters():
    values, groups = make_blobs([9000, 2990, 10], cluster_std=2, random_state=1)
    exact = metrics.silhouette_score(values, groups)
    assert scores.silhouette(values, Clustering.from_groups(groups)) == pytest.approx(
        exact, abs=0.02
    )


@pytest.mark.parametrize("groups", [[0, 0, 0], [0, 1, 2], [-1, -1, -1]])
def test_scores_that_need_two_clusters_are_not_defined_without_them(groups):
    values, clustering = np.eye(3), Clustering.from_groups(np.array(groups))
    assert scores.silhouette(values, clustering) is None
    assert scores.davies_bouldin(values, clustering) is None

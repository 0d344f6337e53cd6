import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from scipy.stats import entropy
from sklearn.datasets import load_digits, load_iris, make_blobs
from sklearn.manifold import TSNE

from clusterdeck.engine import parallel
from clusterdeck.engine.jobs import CancelledError, Job
from clusterdeck.engine.maps import pca, tsne
from clusterdeck.engine.maps.tsne_affinities import _conditional, affinities
from clusterdeck.engine.maps.tsne_layout import Layout
from clusterdeck.engine.neighbors.nearest import nearest_rows
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.validation.map_quality import neighbor_recall
from tests import builders

DIGITS = load_digits().data


def run(rows, job=None, **given):
    return tsne.METHOD.run(job or Job(), builders.features(rows), **given)


@pytest.mark.parametrize("perplexity", [2, 11.5, 30])
def test_each_row_gets_the_perplexity_asked_for(perplexity):
    rows = np.random.default_rng(0).lognormal(0, 3, (400, 3))
    weights = _conditional(nearest_rows(Job(), rows, 90).distances, perplexity)
    assert np.allclose(np.exp(entropy(weights, axis=1)), perplexity, rtol=1e-3)


def test_a_wild_outlier_among_the_neighbours_leaves_the_perplexity_alone():
    rows = np.append(np.random.default_rng(0).normal(size=60), 1e15)[:, None]
    weights = _conditional(nearest_rows(Job(), rows, 60).distances[:-1], 20)
    assert np.allclose(np.exp(entropy(weights, axis=1)), 20, rtol=1e-3)


@pytest.mark.parametrize("spread", [1e-3, 0.3, 3, 30])
def test_gradient_and_divergence_are_close_to_the_exact_ones(spread):
    near = nearest_rows(Job(), DIGITS, 60)
    links = affinities(Job(), near.rows, near.distances, 20)
    joint = csr_array((links.weights, links.others, links.starts)).toarray()
    assert np.allclose(joint, joint.T)
    assert joint.sum() == pytest.approx(1, abs=1e-4)

    points = pca.principal_components(DIGITS, 2).coordinates
    points *= spread / points.std()
    closeness = 1 / (1 + cdist(points, points, "sqeuclidean"))
    np.fill_diagonal(closeness, 0)
    shown = closeness / closeness.sum()
    forces = (joint - shown) * closeness
    exact = forces.sum(axis=1)[:, None] * points - forces @ points

    layout = Layout(points.astype(np.float32), links)
    assert np.linalg.norm(layout.gradient(1) - exact) < 0.03 * np.linalg.norm(exact)
    assert layout.divergence() == pytest.approx(entropy(joint.ravel(), shown.ravel()), abs=0.02)


@pytest.mark.parametrize("rows", [DIGITS[:500], make_blobs(120, 5, random_state=0)[0]])
def test_keeps_neighbours_as_well_as_scikit_learn(rows):
    frames = []
    result = run(rows, Job(on_frame=frames.append), perplexity=20)
    oracle = TSNE(perplexity=20, random_state=0).fit(rows)
    wanted = neighbor_recall(rows, oracle.embedding_) - 0.02
    assert neighbor_recall(rows, frames[0]) < wanted < neighbor_recall(rows, result.coordinates)
    assert result.scores["kl"] == pytest.approx(oracle.kl_divergence_, abs=0.04)


def test_a_perplexity_step_searches_nothing_and_equals_a_fresh_run(monkeypatch):
    seen = []
    job = Job(on_progress=lambda progress: seen.append(progress.text))
    first = run(DIGITS, job, perplexity=10).coordinates
    assert "Finding nearest neighbours" in seen
    seen.clear()
    second = run(DIGITS, job, perplexity=100).coordinates
    assert "Finding nearest neighbours" not in seen
    assert all(np.corrcoef(first[:, axis], second[:, axis])[0, 1] > 0.6 for axis in range(2))

    monkeypatch.setattr(parallel, "CORES", 1)
    assert np.array_equal(run(DIGITS, perplexity=100).coordinates, second)
    assert not np.array_equal(run(DIGITS, job, perplexity=10, seed=1).coordinates, first)


def test_frames_stream_until_it_is_cancelled(monkeypatch):
    monkeypatch.setattr(tsne, "_FRAME_SECONDS", 0)
    frames = []
    with pytest.raises(CancelledError):
        run(load_iris().data, Job(on_frame=frames.append, is_cancelled=lambda: len(frames) == 5))
    assert np.shape(frames) == (5, 150, 2)
    assert len({frame.tobytes() for frame in frames}) == 5


@pytest.mark.parametrize(
    ("rows", "perplexity", "problem"),
    [
        (10, 30, tsne.PERPLEXITY_TOO_LARGE),
        (10, 1e308, tsne.PERPLEXITY_TOO_LARGE),
        (2, 1, tsne.TOO_FEW_ROWS),
        (20_000, 10_000, tsne.TOO_MANY_LINKS),
    ],
)
def test_a_perplexity_that_does_not_fit_is_refused(rows, perplexity, problem):
    with pytest.raises(InputError) as caught:
        run(np.arange(rows), perplexity=perplexity)
    assert caught.value.problem is problem
    assert len(str(caught.value)) < 150


@pytest.mark.parametrize(
    "rows",
    [
        np.ones((50, 3)),
        np.eye(7).repeat(30, axis=0),
        np.eye(40),
        np.array([[0.0]] * 3000 + [[1.0]]),
        np.arange(3.0)[:, None],
        np.arange(60.0)[:, None] + 1e9,
        np.arange(60.0)[:, None] * 1e-200,
    ],
)
def test_odd_tables_give_one_point_per_distinct_row(rows):
    context = tsne.METHOD.context(Job(), builders.features(rows), {})
    stops = context.stops("perplexity")
    assert stops[0] <= context["perplexity"] <= stops[-1]
    for perplexity in stops[0], context["perplexity"]:
        result = run(rows, perplexity=perplexity)
        assert np.isfinite(result.scores["kl"])
        assert np.isfinite(result.coordinates).all()
        assert len(np.unique(result.coordinates, axis=0)) == len(np.unique(rows, axis=0))
    assert np.isfinite(run(rows, perplexity=stops[-1]).coordinates).all()


def test_a_perplexity_above_the_distinct_rows_is_lowered_and_said():
    assert "lowered to 2" in run(np.eye(7).repeat(30, axis=0), perplexity=30).notices[-1]

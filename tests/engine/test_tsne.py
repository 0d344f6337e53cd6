import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist, pdist
from scipy.stats import entropy
from sklearn.datasets import load_digits, load_iris, make_blobs
from sklearn.manifold import TSNE
from sklearn.manifold._t_sne import _joint_probabilities

import clusterdeck as cd
from clusterdeck.engine.features.principal import principal_components
from clusterdeck.engine.maps import tsne
from clusterdeck.engine.maps.stochastic.affinities import affinities, conditional
from clusterdeck.engine.maps.stochastic.layout import Layout
from clusterdeck.engine.neighbors.nearest import nearest_rows
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.running import parallel
from clusterdeck.engine.running.jobs import CancelledError, Job
from clusterdeck.engine.validation.map_quality import neighbor_recall
from tests import builders

DIGITS = load_digits().data


def run(rows, job=None, **given):
    return tsne.METHOD.run(job or Job(), builders.features(rows), **given)


@pytest.mark.parametrize("perplexity", [2, 11.5, 30])
def test_each_row_gets_the_perplexity_asked_for(perplexity):
    rows = np.random.default_rng(0).lognormal(0, 3, (400, 3))
    weights = conditional(nearest_rows(Job(), rows, 90).distances, perplexity)
    assert np.allclose(np.exp(entropy(weights, axis=1)), perplexity, rtol=1e-3)


def test_a_wild_outlier_among_the_neighbours_leaves_the_perplexity_alone():
    rows = np.append(np.random.default_rng(0).normal(size=60), 1e15)[:, None]
    weights = conditional(nearest_rows(Job(), rows, 60).distances[:-1], 20)
    assert np.allclose(np.exp(entropy(weights, axis=1)), 20, rtol=1e-3)


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("spread", [1e-3, 0.3, 3, 30])
def test_gradient_and_divergence_are_close_to_the_exact_ones(spread, dimensions):
    near = nearest_rows(Job(), DIGITS, 60)
    links = affinities(Job(), near.rows, near.distances, 20)
    joint = csr_array((links.weights, links.others, links.starts)).toarray()
    assert np.allclose(joint, joint.T)
    assert joint.sum() == pytest.approx(1, abs=1e-4)

    points = principal_components(DIGITS, dimensions).coordinates
    points *= spread / points.std()
    closeness = 1 / (1 + cdist(points, points, "sqeuclidean"))
    np.fill_diagonal(closeness, 0)
    shown = closeness / closeness.sum()
    forces = (joint - shown) * closeness
    exact = forces.sum(axis=1)[:, None] * points - forces @ points

    layout = Layout(points.astype(np.float32, order="C"), links)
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
    second = run(DIGITS, job, perplexity=30).coordinates
    assert "Finding nearest neighbours" not in seen
    assert all(np.corrcoef(first[:, axis], second[:, axis])[0, 1] > 0.6 for axis in range(2))

    monkeypatch.setattr(parallel, "CORES", 1)
    assert np.array_equal(run(DIGITS, perplexity=30).coordinates, second)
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
        np.tri(7).repeat(30, axis=0),
        np.tri(40),
        np.array([[0.0]] * 3000 + [[1.0]]),
        np.arange(3.0)[:, None],
        np.arange(60.0)[:, None] + 1e9,
        np.arange(60.0)[:, None] * 1e-200,
    ],
)
@pytest.mark.parametrize("given", [{}, {"metric": "manhattan", "dimensions": 3, "start": "random"}])
def test_odd_tables_give_one_point_per_distinct_row(rows, given):
    context = tsne.METHOD.context(Job(), builders.features(rows), given)
    stops = context.stops("perplexity")
    assert stops[0] <= context["perplexity"] <= stops[-1]
    for perplexity in stops[0], context["perplexity"]:
        result = run(rows, perplexity=perplexity, **given)
        assert np.isfinite(result.scores["kl"])
        assert np.isfinite(result.coordinates).all()
        assert len(np.unique(result.coordinates, axis=0)) == len(np.unique(rows, axis=0))
    assert np.isfinite(run(rows, perplexity=stops[-1], **given).coordinates).all()


@pytest.mark.parametrize(("distinct", "copies"), [(7, 30), (40, 1)])
@pytest.mark.parametrize("given", [{}, {"metric": "manhattan", "dimensions": 3, "start": "random"}])
def test_rows_equally_far_apart_are_mapped_without_a_favourite_neighbour(distinct, copies, given):
    """Their best map is one spot, so only rounding decides whether two points differ."""
    rows = np.eye(distinct).repeat(copies, axis=0)
    result = run(rows, **given)
    points = result.coordinates[::copies]
    assert np.array_equal(result.coordinates, points.repeat(copies, axis=0))
    closeness = 1 / (1 + pdist(points, "sqeuclidean"))
    assert entropy(np.ones_like(closeness), closeness) < 0.001
    for perplexity in 1, distinct // 2:
        assert np.isfinite(run(rows, perplexity=perplexity, **given).coordinates).all()


def test_a_perplexity_above_the_distinct_rows_is_lowered_and_said():
    assert "lowered to 2" in run(np.eye(7).repeat(30, axis=0), perplexity=30).notices[-1]


def test_a_third_dimension_is_used_and_fits_better():
    flat, deep = (run(DIGITS[:500], dimensions=count) for count in (2, 3))
    assert deep.axes == ("t-SNE 1", "t-SNE 2", "t-SNE 3")
    assert deep.coordinates.std(axis=0).min() > 0.5 * deep.coordinates.std(axis=0).max()
    assert deep.scores["kl"] < 0.9 * flat.scores["kl"]


def test_a_random_start_knows_nothing_and_ends_as_well():
    rows, frames = DIGITS[:500], []
    result = run(rows, Job(on_frame=frames.append), start="random")
    wanted = neighbor_recall(rows, run(rows).coordinates) - 0.02
    assert neighbor_recall(rows, frames[0]) < 0.05
    assert neighbor_recall(rows, result.coordinates) > wanted


def test_the_kl_curve_shows_what_exaggeration_and_the_learning_rate_do():
    data = cd.load(DIGITS[:400], scale="none")

    def curve(**given):
        result = data.run("tsne", **given)
        table = result.table("kl_curve").set_index("step")
        assert table["kl"][500] == result.scores["kl"]
        return table

    usual, plain, slow = curve(), curve(exaggeration=1), curve(learning_rate=0.001)
    assert usual["exaggeration"][[125, 150]].tolist() == [12, 1]
    assert usual["kl"].loc[150:].is_monotonic_decreasing
    assert usual["kl"][0] > usual["kl"][125] > 2 * usual["kl"][500]
    assert plain["kl"][125] < 0.5 * usual["kl"][125]
    assert slow["kl"][500] > 2 * usual["kl"][500]
    # Without exaggeration, the automatic rate is a quarter of the rows throughout.
    assert curve(exaggeration=1, learning_rate=100).equals(plain)


@pytest.mark.parametrize(("metric", "known_as"), [("manhattan", "cityblock"), ("cosine", "cosine")])
def test_the_divergence_is_that_from_the_chosen_distance(metric, known_as):
    rows = np.random.default_rng(0).lognormal(0, 1, (60, 6))
    result = run(rows, perplexity=20, metric=metric)

    def divergence(name):
        joint = _joint_probabilities(cdist(rows, rows, name) ** 2, 20, 0)
        return entropy(joint, 1 / (1 + pdist(result.coordinates, "sqeuclidean")))

    assert result.scores["kl"] == pytest.approx(divergence(known_as), abs=0.003)
    assert result.scores["kl"] != pytest.approx(divergence("euclidean"), abs=0.02)


@pytest.mark.parametrize("similar", [False, True])
def test_a_matrix_of_distances_or_similarities_is_mapped_as_given(similar):
    rows, classes = make_blobs(90, 8, centers=3, random_state=0)
    matrix = cdist(rows, rows, "cityblock")
    data = cd.load(np.exp(-matrix / 30) if similar else matrix, kind="distances")
    result = data.run("tsne", perplexity=10)
    assert result.params["metric"] == "precomputed"
    nearest = cdist(result.coordinates, result.coordinates).argsort(axis=1)[:, :10]
    assert (classes[nearest] == classes[:, None]).all()
    if not similar:
        measured = run(rows, perplexity=10, metric="manhattan").scores["kl"]
        assert result.scores["kl"] == pytest.approx(measured, abs=0.02)

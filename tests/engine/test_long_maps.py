"""Maps and networks of tables too long to lay out whole, with the sizes lowered."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import spearmanr
from sklearn.datasets import make_blobs, make_swiss_roll
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import KNeighborsClassifier

import clusterdeck as cd
from clusterdeck.engine.distances.ruler import ruler
from clusterdeck.engine.graphs.landmarks import drawn, landmarks_of, nearest_around
from clusterdeck.engine.maps import autoencoder, eigenmaps, isomap, tsne
from clusterdeck.engine.maps.manifold.blending import blended, mixes_of_all
from clusterdeck.engine.running.jobs import Job
from tests import builders

BLOBS, GROUPS = make_blobs(4000, 6, centers=5, random_state=1)
ROLL, ALONG = make_swiss_roll(4000, random_state=0)


def coordinates_of(result, rows):
    return result.place(rows)[list(result.features.names)].to_numpy()


def test_the_rough_search_finds_most_neighbours_whatever_else_is_asked():
    measure = ruler(Job(), builders.features(BLOBS), "euclidean")
    rows, others = np.split(np.arange(4000), [1000])
    found, distances = nearest_around(Job(), measure, rows, others, 5, region=200)
    exact = cdist(BLOBS[rows], BLOBS[others])
    assert np.allclose(np.take_along_axis(exact, found, axis=1), distances)
    assert 0.9 < np.mean(found[:, 0] == exact.argmin(axis=1)) < 1
    assert np.array_equal(nearest_around(Job(), measure, rows[:7], others, 5, 200)[0], found[:7])


@pytest.mark.parametrize(("metric", "miss"), [("euclidean", 0.002), ("manhattan", 0.05)])
def test_blending_follows_a_linear_map(metric, miss):
    rows = np.random.default_rng(0).random((3000, 2))
    measure, points = ruler(Job(), builders.features(rows), metric), rows @ [[1, 0.5], [0, 1]]
    marks = landmarks_of(Job(), measure, 300)
    placed = blended(points[marks.rows], mixes_of_all(Job(), measure, marks))
    assert np.array_equal(placed[marks.rows], points[marks.rows])
    assert np.abs(placed - points).mean() < miss


@pytest.mark.parametrize("method", ["tsne", "umap"])
def test_the_other_rows_join_their_group_as_new_rows_would(method):
    rows = np.vstack([BLOBS, BLOBS[:100]])
    result = cd.load(rows, scale="none").run(method, landmarks=400)
    assert "landmarks, drawn from the 4,100 rows" in result.notices[1]
    points = result.coordinates
    assert np.array_equal(points[:100], points[4000:])
    assert np.allclose(coordinates_of(result, rows[:200]), points[:200])
    judge = KNeighborsClassifier(1).fit(points[:2000], GROUPS[:2000])
    assert judge.score(points[2000:4000], GROUPS[2000:]) > 0.99
    assert judge.score(points[2000:4000], GROUPS[:2000]) < 0.3


@pytest.mark.parametrize(("module", "given"), [(tsne, {"landmarks": 400}), (autoencoder, {})])
def test_frames_show_the_drawn_rows(module, given, monkeypatch):
    monkeypatch.setattr(autoencoder, "_FRAME_ROWS", 400)
    monkeypatch.setattr(module, "_FRAME_SECONDS", 0)
    frames = []
    given = given or {"training_steps": 300}
    result = module.METHOD.run(Job(on_frame=frames.append), builders.features(BLOBS), **given)
    last = result.coordinates[drawn(4000, 400)]
    assert np.corrcoef(frames[-1].ravel(), last.ravel())[0, 1] > 0.95


@pytest.mark.parametrize("module", [isomap, eigenmaps])
def test_a_sheet_is_unrolled_from_landmarks(module):
    result = cd.load(ROLL, scale="none").run(module.METHOD.name, landmarks=1500)
    assert "1,500 landmarks" in result.notices[0]
    assert abs(spearmanr(result.coordinates[:, 0], ALONG).statistic) > 0.99
    assert np.allclose(coordinates_of(result, ROLL[:200]), result.coordinates[:200])


def test_no_row_is_blended_into_the_gap_between_two_pieces():
    rows = np.linspace(0, 1, 1000)[:, None]
    measure = ruler(Job(), builders.features(rows), "euclidean")
    marks = landmarks_of(Job(), measure, 100)
    pieces, mixes = rows[marks.rows, 0] > 0.5, mixes_of_all(Job(), measure, marks)
    points = 100.0 * pieces[:, None]
    assert set(blended(points, mixes, pieces).ravel()) == {0, 100}
    assert len(set(blended(points, mixes).ravel())) > 2


def test_communities_of_landmarks_give_every_row_its_group():
    result = cd.load(BLOBS).run("communities", landmarks=500, resolution=0.1)
    assert result.scores["nodes"] == 500
    assert any("500 landmarks" in notice for notice in result.notices)
    assert adjusted_rand_score(GROUPS, result.labels) > 0.99

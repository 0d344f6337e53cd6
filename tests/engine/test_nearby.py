"""What t-SNE and UMAP share: neighbours under any distance, and the placing of new rows."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits, make_blobs
from sklearn.neighbors import KNeighborsClassifier

import clusterdeck as cd
from clusterdeck.engine.distances import ruler as rulers
from clusterdeck.engine.graphs.landmarks import landmarks_of
from clusterdeck.engine.maps.nearby import anchors, placing, search
from clusterdeck.engine.maps.nearby.start import laid_out
from clusterdeck.engine.running.jobs import Job
from tests import builders

ROWS = np.random.default_rng(0).lognormal(0, 1, (80, 4))
SCIPY_NAMES = {"manhattan": "cityblock", "maximum": "chebyshev"}
METRICS = ["euclidean", "sqeuclidean", "manhattan", "maximum", "cosine", "correlation"]


def neighbors(measure, count):
    return search.neighbors_of(Job(), measure, landmarks_of(Job(), measure, len(measure)), count)


@pytest.mark.parametrize("metric", METRICS)
def test_neighbours_are_those_of_brute_force(metric):
    near = neighbors(rulers.ruler(Job(), builders.features(ROWS), metric), 9)
    distances = cdist(ROWS, ROWS, SCIPY_NAMES.get(metric, metric))
    assert np.array_equal(near.rows, distances.argsort(axis=1)[:, 1:10])
    assert np.allclose(near.distances * near.unit, np.sort(distances)[:, 1:10], rtol=1e-5)


def test_a_long_table_is_searched_by_region_and_says_so(monkeypatch):
    rows = make_blobs(4000, 4, centers=6, random_state=0)[0]
    measure = rulers.ruler(Job(), builders.features(rows), "manhattan")
    exact = neighbors(measure, 10)
    assert not search.search_notices(measure, 4000)
    monkeypatch.setattr(rulers, "_AFFORDABLE", 1e4)
    monkeypatch.setattr(search, "_FEWEST_CANDIDATES", 500)
    near = neighbors(measure, 10)
    assert "may miss some" in search.search_notices(measure, 4000)[-1]
    assert 0.95 < (near.rows[:, :, None] == exact.rows[:, None]).any(axis=2).mean() < 1


@pytest.mark.parametrize(
    ("method", "given"),
    [("tsne", {}), ("tsne", {"metric": "manhattan", "dimensions": 3}), ("umap", {"dimensions": 4})],
)
def test_held_out_digits_land_among_their_class(method, given):
    pixels, digits = load_digits(return_X_y=True)
    new, known = np.split(np.random.default_rng(0).permutation(len(pixels))[:1000], [300])
    result = cd.load(pixels[known], scale="none").run(method, **given)
    axes = slice(-result.coordinates.shape[1], None)
    placed = result.place(pixels[new]).iloc[:, axes].to_numpy()
    judge = KNeighborsClassifier(1).fit(result.coordinates, digits[known])
    own = np.mean(judge.predict(None) == digits[known])
    assert judge.score(placed, digits[new]) > own - 0.02 > 0.9
    assert judge.score(placed[::-1], digits[new]) < 0.2
    # Among the mapped rows, not on top of them and not in the gaps between the islands.
    gaps, own_gaps = judge.kneighbors(placed)[0], judge.kneighbors()[0]
    assert np.median(own_gaps) / 10 < np.median(gaps) <= gaps.max() < 2 * own_gaps.max()
    assert np.allclose(result.place(pixels[known[:50]]).iloc[:, axes], result.coordinates[:50])


@pytest.mark.parametrize("metric", [*METRICS, "gower", "jaccard"])
def test_a_mapped_row_lands_on_itself_and_no_new_row_moves_another(metric):
    rows = np.random.default_rng(0).random((80, 12)).round() if metric == "jaccard" else ROWS
    features, known = builders.features(rows[:70].repeat(2, axis=0)), rows[:70]
    points = (known @ np.random.default_rng(1).normal(size=(rows.shape[1], 2))).repeat(2, axis=0)

    def place(new):
        marks = laid_out(Job(), features, metric)
        return placing.place_among(Job(), features, metric, marks, points, new)

    assert np.allclose(place(known), points[::2])
    wild = np.ones_like(rows[:1]) if metric == "jaccard" else rows[:1] * [1e6, 1, 1, -1e3]
    assert np.allclose(place(np.vstack([rows[70:], wild]))[:-1], place(rows[70:]))


@pytest.mark.parametrize("distinct", [1, 2, 3])
def test_rows_are_placed_on_a_map_of_very_few_points(distinct):
    result = cd.load(ROWS[:distinct].repeat(4, axis=0)).run("tsne")
    placed = result.place(ROWS[:10])[["tsne_1", "tsne_2"]].to_numpy()
    assert np.isfinite(placed).all()
    assert np.allclose(placed[:distinct], result.coordinates[::4])


def test_placing_is_refused_where_new_rows_cannot_be_measured():
    matrix = cdist(ROWS, ROWS)
    with pytest.raises(cd.InputError) as caught:
        cd.load(matrix, kind="distances").run("tsne").place(matrix)
    assert caught.value.problem is anchors.NO_COLUMNS

    names = pd.DataFrame(
        {"name": [f"{a} {b}" for a in ("red", "tan") for b in ("ox", "fox", "cat")]}
    )
    result = cd.load(names, text=["name"]).run("tsne", metric="levenshtein")
    with pytest.raises(cd.InputError) as caught:
        result.place(names)
    assert caught.value.problem is anchors.NO_TEXTS

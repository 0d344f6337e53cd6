import numpy as np
import pandas as pd
import pytest
from scipy.linalg import orthogonal_procrustes
from scipy.spatial.distance import pdist, squareform
from scipy.spatial.transform import Rotation
from scipy.stats import spearmanr
from sklearn.manifold import trustworthiness
from sklearn.neighbors import NearestNeighbors

import clusterdeck as cd
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.distances.ruler import ruler
from clusterdeck.engine.results.maps import CANNOT_ALIGN
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.validation import map_quality
from clusterdeck.engine.validation.map_quality import neighbor_recall

CLOUD = np.random.default_rng(0).normal(size=(300, 5)) * [3, 2, 1.5, 1, 1]


@pytest.mark.parametrize(("rows", "tolerance"), [(400, 1e-12), (6000, 0.015)])
def test_recall_equals_a_count_over_all_rows(rows, tolerance):
    values = np.random.default_rng(0).normal(size=(rows, 3)) * [1, 1, 0.1]
    true, shown = (
        NearestNeighbors(n_neighbors=10).fit(table).kneighbors(return_distance=False)
        for table in (values, values[:, :2])
    )
    expected = np.sum(true[:, :, None] == shown[:, None]) / true.size
    assert neighbor_recall(values, values[:, :2]) == pytest.approx(expected, abs=tolerance)


def test_a_faithful_map_scores_one_despite_ties_and_a_shuffled_one_does_not():
    random = np.random.default_rng(0)
    grid = random.integers(0, 20, (900, 2)).astype(float)
    assert neighbor_recall(grid, -grid[:, ::-1]) == 1
    assert neighbor_recall(grid, random.permutation(grid)) < 0.05


@pytest.mark.parametrize("rows", [1, 2, 11])
def test_rows_that_are_all_equally_far_are_all_neighbours(rows):
    assert neighbor_recall(np.eye(rows), np.zeros((rows, 2))) == 1


def test_an_arbitrary_map_of_few_rows_does_not_keep_their_neighbours():
    assert neighbor_recall(CLOUD[:11], CLOUD[11:22, :2]) < 0.7
    assert neighbor_recall(CLOUD[:11], -CLOUD[:11]) == 1


@pytest.mark.filterwarnings("error")
def test_a_map_of_many_dimensions_exports_without_a_warning():
    wide = np.random.default_rng(0).normal(size=(130, 120))
    assert mapped(wide, dimensions=110).to_frame().shape == (130, 230)


def mapped(values=CLOUD, method="pca", **given):
    return cd.load(values, scale="none").run(method, **given)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
def test_trustworthiness_equals_scikit_learns(metric):
    job, flat = Job(), Features.of("map", CLOUD[:, :2].copy())
    measure = ruler(job, Features.of("rows", CLOUD), metric)
    expected = trustworthiness(CLOUD, flat.values, n_neighbors=10, metric=metric)
    assert 1 - map_quality.every_distortion(job, measure, flat).mean() == pytest.approx(expected)


@pytest.mark.parametrize("rows", [3, 12, 21, 300])
def test_scores_equal_the_libraries_on_any_number_of_rows(rows):
    found = mapped(CLOUD[:rows])
    count = min(10, (rows - 1) // 2)
    expected = trustworthiness(CLOUD[:rows], found.coordinates, n_neighbors=count)
    assert found.scores["trustworthiness"] == pytest.approx(expected)
    correlation = spearmanr(pdist(CLOUD[:rows]), pdist(found.coordinates)).statistic
    assert found.scores["shepard_correlation"] == pytest.approx(correlation)
    assert "sampled" not in found.scores.note("trustworthiness")


def test_a_map_of_a_distance_matrix_is_judged_by_the_files_distances():
    distances = squareform(pdist(CLOUD[:80], "cityblock"))
    found = cd.load(distances, kind="distances").run("pca")
    expected = trustworthiness(distances, found.coordinates, n_neighbors=10, metric="precomputed")
    assert found.scores["trustworthiness"] == pytest.approx(expected)
    assert found.table("shepard")["distance"].to_numpy() == pytest.approx(squareform(distances))


@pytest.mark.parametrize(
    ("method", "said"), [("pca", True), ("mds", False), ("communities", False)]
)
def test_only_what_uses_the_coordinates_of_a_matrix_speaks_of_them(method, said):
    found = cd.load(squareform(pdist(CLOUD[:30])), kind="distances").run(method)
    assert any("classical scaling" in notice for notice in found.notices) == said


def test_estimated_distortions_are_close_to_the_exact_ones_and_scores_say_so(monkeypatch):
    values = np.random.default_rng(1).normal(size=(2500, 4)) * [3, 2, 1, 1]
    exact = mapped(values).distortions
    monkeypatch.setattr(map_quality, "_MOST_RANKED_PAIRS", 2500 * 500)
    found = mapped(values)
    assert 0 < np.abs(found.table("distortion")["distortion"] - exact).mean() < 0.01
    assert found.scores["trustworthiness"] == pytest.approx(1 - exact.mean(), abs=0.005)
    assert "2,000 sampled rows" in found.scores.note("trustworthiness")
    assert "500 sampled rows" in found.scores.note("shepard_correlation")


def test_rows_that_a_map_presses_onto_a_sheet_are_distorted():
    sheet = np.random.default_rng(0).uniform(size=(400, 3)) * [10, 10, 0]
    sheet[:20] = sheet[20] + np.random.default_rng(1).normal(0, 0.01, (20, 3))
    sheet[100:400:10, 2] = 8
    found = mapped(sheet)
    lifted = sheet[:, 2] == 8
    assert found.distortions[:20].max() < 0.01 < found.distortions[lifted].min()


def test_true_neighbours_equal_scikit_learns():
    found = mapped()
    distances, rows = NearestNeighbors(n_neighbors=10).fit(CLOUD).kneighbors()
    table = found.table("neighbors")
    assert table["neighbor"].tolist() == rows.ravel().tolist()
    assert table["distance"].to_numpy() == pytest.approx(distances.ravel(), rel=1e-5)
    assert map_quality.nearest_to(found.measure, 7)[0].tolist() == rows[7].tolist()


def test_shuffling_keeps_each_column_and_each_category_but_not_their_relation():
    x = CLOUD[:, 0]
    frame = pd.DataFrame({"x": x, "y": x + CLOUD[:, 1] / 50, "z": -x, "w": x**3})
    frame["kind"] = np.take(["red", "green", "blue"], np.digitize(x, [-1, 1]))
    real = cd.load(frame).run("pca")
    noise = real.shuffled()
    before, after = real.input.values, noise.input.values
    assert np.array_equal(np.sort(before, axis=0), np.sort(after, axis=0))
    assert ((after[:, 4:] > 0).sum(axis=1) == 1).all()
    assert abs(np.corrcoef(after[:, :2].T)[0, 1]) < 0.2
    assert np.corrcoef(noise.to_frame()["x"], after[:, 0])[0, 1] == pytest.approx(1)
    assert real.to_frame()["x"].tolist() == x.tolist()

    assert np.array_equal(noise.coordinates, cd.load(frame).run("pca").shuffled().coordinates)
    assert not np.array_equal(noise.coordinates, real.shuffled(seed=1).coordinates)
    recall = real.table("shuffled_scores").set_index("score").loc["neighbor_recall"]
    assert recall["data"] > recall["shuffled"] + 0.3


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_alignment_undoes_a_mirror_and_turns_as_scipy_does(scale):
    target = CLOUD[:, :3] - CLOUD[:, :3].mean(axis=0)
    mirrored = target @ Rotation.random(random_state=0).as_matrix() * [1, 1, -1] * scale + scale
    assert map_quality.aligned(mirrored, target) == pytest.approx(target)
    other = CLOUD[:, 1:4] - CLOUD[:, 1:4].mean(axis=0)
    turned = other @ orthogonal_procrustes(other, target)[0]
    expected = turned * np.linalg.norm(target) / np.linalg.norm(other)
    assert map_quality.aligned(other * scale, target) == pytest.approx(expected)


def test_only_maps_of_one_shape_are_aligned():
    found = mapped()
    assert mapped(-CLOUD[:, ::-1]).aligned_to(found) == pytest.approx(found.coordinates)
    with pytest.raises(cd.InputError) as caught:
        found.varied(dimensions=3).aligned_to(found)
    assert caught.value.problem is CANNOT_ALIGN

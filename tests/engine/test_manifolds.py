import numpy as np
import pandas as pd
import pytest
from scipy.linalg import orthogonal_procrustes
from scipy.spatial.distance import pdist, squareform
from scipy.stats import spearmanr
from sklearn import manifold
from sklearn.datasets import make_blobs, make_swiss_roll

import clusterdeck as cd
from clusterdeck.engine import registry
from clusterdeck.engine.graphs import nodes
from clusterdeck.engine.maps import isomap, lle, mds
from clusterdeck.engine.maps.nearby import anchors
from clusterdeck.engine.running.jobs import Job
from tests import builders

MAPS = "pca", "mds", "isomap", "lle", "eigenmaps", "autoencoder"
ROLL, ALONG = make_swiss_roll(1200, random_state=0)
CLOUD = np.random.default_rng(0).normal(size=(560, 4)) * [5, 3, 1, 0.5]


def run(name, rows, **given):
    return cd.load(rows, scale="none").run(name, **given)


def placed(result, rows):
    return result.place(rows)[list(result.features.names)].to_numpy()


def misfit(points, oracle, rescale=False):
    """What turning and mirroring leave of the difference, as a share of the oracle's spread."""
    points, oracle = points - points.mean(axis=0), oracle - oracle.mean(axis=0)
    if rescale:
        points = points * np.linalg.norm(oracle) / np.linalg.norm(points)
    turned = points @ orthogonal_procrustes(points, oracle)[0]
    return np.linalg.norm(turned - oracle) / np.linalg.norm(oracle)


def unrolled(points):
    return max(abs(spearmanr(axis, ALONG).statistic) for axis in points.T)


@pytest.mark.parametrize(("rows", "metric"), [(80, "euclidean"), (560, "manhattan")])
def test_classical_scaling_equals_scikit_learn(rows, metric):
    oracle = manifold.ClassicalMDS(3, metric=metric).fit_transform(CLOUD[:rows])
    result = run("mds", CLOUD[:rows], scaling="classical", metric=metric, dimensions=3)
    assert misfit(result.coordinates, oracle) < 1e-5


def test_metric_scaling_of_a_files_distances_equals_scikit_learn():
    distances = squareform(pdist(CLOUD[:60], "cityblock"))
    model = manifold.MDS(metric="precomputed", init="classical_mds", eps=1e-12, max_iter=3000)
    oracle, data = model.fit_transform(distances), cd.load(distances, kind="distances")
    result = data.run("mds")
    assert misfit(result.coordinates, oracle) < 5e-3
    stress = np.sqrt(model.stress_ / np.square(squareform(distances)).sum())
    assert result.scores["stress"] == pytest.approx(stress, rel=1e-3)
    assert data.run("mds", scaling="classical").scores["stress"] > 1.1 * stress


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_isomap_and_its_new_rows_equal_scikit_learn(metric):
    model = manifold.Isomap(n_neighbors=9, metric=metric).fit(CLOUD[:520])
    result = run("isomap", CLOUD[:520], neighbors=9, metric=metric)
    ours = np.vstack([result.coordinates, placed(result, CLOUD[520:])])
    assert misfit(ours, np.vstack([model.embedding_, model.transform(CLOUD[520:])])) < 1e-5


@pytest.mark.parametrize("rows", [100, 400])
def test_lle_and_its_new_rows_equal_scikit_learn(rows):
    model = manifold.LocallyLinearEmbedding(n_neighbors=12, eigen_solver="dense").fit(ROLL[:rows])
    result = run("lle", ROLL[:rows])
    ours = np.vstack([result.coordinates, placed(result, ROLL[-30:])])
    assert misfit(ours, np.vstack([model.embedding_, model.transform(ROLL[-30:])]), True) < 1e-4


@pytest.mark.parametrize("rows", [40, 300])
def test_eigenmaps_equal_scikit_learn(rows):
    oracle = manifold.SpectralEmbedding(affinity="rbf", gamma=1 / 18, random_state=0)
    result = run("eigenmaps", CLOUD[:rows], sigma=3)
    assert misfit(result.coordinates, oracle.fit_transform(CLOUD[:rows]), True) < 1e-5


def test_the_rings_of_an_edge_list_are_circles_beside_each_other():
    rings = {"a": 70, "b": 12}
    links = [(f"{r}{n}", f"{r}{(n + 1) % size}") for r, size in rings.items() for n in range(size)]
    result = cd.load(pd.DataFrame(links, columns=["source", "target"])).run("eigenmaps")
    ring = result.to_frame()["node"].str[0]
    one, other = (result.coordinates[ring == name] for name in rings)
    for points in one, other:
        radii = np.linalg.norm(points - points.mean(axis=0), axis=1)
        assert np.ptp(radii) < 1e-6 * radii.min()
    assert one[:, 0].max() < other[:, 0].min()
    assert "2 pieces" in result.notices[0]


@pytest.mark.parametrize("dimensions", [1, 2, 3])
def test_pieces_of_unlike_sizes_do_not_overlap(dimensions):
    rings = {"a": 70, "b": 30, "c": 9, "d": 8, "e": 7, "f": 6, "g": 6}
    links = [(f"{r}{n}", f"{r}{(n + 1) % size}") for r, size in rings.items() for n in range(size)]
    data = cd.load(pd.DataFrame(links, columns=["source", "target"]))
    result = data.run("eigenmaps", dimensions=dimensions)
    pieces = pd.DataFrame(result.coordinates).groupby(result.to_frame()["node"].str[0].to_numpy())
    is_before = (pieces.max().to_numpy()[:, None] < pieces.min().to_numpy()).any(axis=2)
    assert (is_before | is_before.T | np.eye(len(rings), dtype=bool)).all()


def test_the_swiss_roll_is_unrolled_but_not_by_pca():
    assert min(unrolled(run(n, ROLL).coordinates) for n in ("isomap", "lle", "eigenmaps")) > 0.97
    assert unrolled(run("pca", ROLL).coordinates) < 0.5


@pytest.mark.parametrize("name", ["isomap", "lle", "eigenmaps"])
def test_separate_groups_stay_apart_and_do_not_collapse(name):
    rows, groups = make_blobs(240, centers=[(0, 0), (30, 0), (0, 30)], random_state=0)
    result = run(name, rows)
    assert "3 pieces" in result.notices[0]
    distances = squareform(pdist(result.coordinates)) + np.diag(np.full(240, np.inf))
    assert (groups[distances.argmin(axis=1)] == groups).all()
    for group in range(3):
        assert pdist(result.coordinates[groups == group]).max() > 0.05 * np.ptp(result.coordinates)


def test_a_stray_row_between_two_groups_does_not_collapse_them_in_lle():
    half = np.random.default_rng(0).normal(size=(150, 2)) + np.array([20, 0])
    points = run("lle", np.vstack([half, -half, [[0, 0]]])).coordinates
    assert min(points[:150].std(axis=0).min(), points[150:].std(axis=0).min()) > 0.02 * points.std()


@pytest.mark.parametrize("name", ["isomap", "lle"])
def test_the_slider_searches_for_neighbours_once(name, monkeypatch):
    searches, search = [], nodes.nearest_rows
    monkeypatch.setattr(nodes, "nearest_rows", lambda *given: searches.append(1) or search(*given))
    job, data, method = Job(), builders.features(CLOUD[:90]), registry.find(name)
    maps = [method.run(job, data, neighbors=count).coordinates for count in (6, 20, 40)]
    assert len(searches) == 1
    assert not np.allclose(maps[0], maps[1])


@pytest.mark.parametrize("name", MAPS)
def test_equal_rows_share_a_point_and_are_placed_on_it(name):
    rows = np.vstack([CLOUD[:101], CLOUD[:30]])
    result = run(name, rows)
    assert np.array_equal(result.coordinates[:30], result.coordinates[101:])
    spread = np.ptp(result.coordinates)
    assert np.allclose(placed(result, rows[:20]), result.coordinates[:20], atol=2e-3 * spread)


@pytest.mark.parametrize("name", MAPS[:5])
def test_signs_do_not_follow_the_order_of_the_rows(name):
    forward, backward = (run(name, CLOUD[:150][::step]).coordinates[::step] for step in (1, -1))
    assert np.allclose(forward, backward, atol=5e-3 * np.ptp(forward))


@pytest.mark.parametrize(
    ("name", "given"), [("mds", {}), ("mds", {"scaling": "classical"}), ("isomap", {})]
)
def test_landmarks_agree_with_the_exact_map_and_are_announced(name, given, monkeypatch):
    rows = ROLL if name == "isomap" else CLOUD
    exact = run(name, rows, **given)
    monkeypatch.setattr(mds, "EXACT_ROWS", 150)
    monkeypatch.setattr(isomap, "MOST_PATHS", 1)
    rough = registry.find(name).run(Job(), builders.features(rows), **given)
    assert not any("Approximate" in notice for notice in exact.notices)
    assert "Approximate" in rough.notices[0]
    assert 0 < misfit(rough.coordinates, exact.coordinates) < 0.1


@pytest.mark.parametrize("name", ["isomap", "eigenmaps"])
def test_the_number_of_landmarks_can_be_set(name):
    rough = run(name, ROLL, landmarks=len(ROLL) // 2)
    assert f"{len(ROLL) // 2:,} landmarks" in rough.notices[0]
    assert np.array_equal(
        run(name, ROLL, landmarks=len(ROLL)).coordinates, run(name, ROLL).coordinates
    )
    assert not np.allclose(rough.coordinates, run(name, ROLL).coordinates)


def test_lle_unrolls_from_landmarks(monkeypatch):
    monkeypatch.setattr(lle, "EXACT_ROWS", 1000)
    monkeypatch.setattr(lle, "EXACT_NARROW_ROWS", 1000)
    rough = lle.METHOD.run(Job(), builders.features(ROLL))
    assert "1,000 landmarks" in rough.notices[0]
    assert lle.LANDMARKS_MATTER in rough.notices
    assert not lle.METHOD.run(Job(), builders.features(ROLL[:500].repeat(3, axis=0))).notices
    assert unrolled(rough.coordinates) > 0.97


def test_metric_scaling_parts_the_twin_leaves_that_classical_scaling_merges():
    links = [(f"n{n}", f"n{(n + 1) % 12}") for n in range(12)] + [("n0", "a"), ("n0", "b")]
    data = cd.load(pd.DataFrame(links, columns=["source", "target"]))
    assert pdist(data.run("mds", scaling="classical").coordinates).min() < 1e-6
    assert pdist(data.run("mds").coordinates).min() > 0.5


@pytest.mark.parametrize("name", MAPS)
def test_a_map_of_given_distances_refuses_new_rows(name):
    distances = squareform(pdist(CLOUD[:20]))
    with pytest.raises(cd.InputError) as caught:
        cd.load(distances, kind="distances").run(name).place(distances)
    assert caught.value.problem is anchors.NO_COLUMNS

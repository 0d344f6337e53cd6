import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA

import clusterdeck as cd
from clusterdeck.engine.maps import axes, pca
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.running.jobs import Job
from tests import builders


def run(rows, **given):
    return pca.METHOD.run(Job(), builders.features(rows), **given)


@pytest.mark.parametrize("shape", [(200, 6), (12, 40), (7, 7)])
def test_equals_scikit_learn_with_signs(shape):
    rows = np.random.default_rng(0).normal(size=shape) * np.arange(1, shape[1] + 1)
    oracle = PCA(svd_solver="full").fit(rows)
    result = run(rows, dimensions=3)
    assert np.allclose(result.coordinates, oracle.transform(rows)[:, :3])
    assert np.allclose(result.scores["eigenvalues"], oracle.explained_variance_)
    assert result.scores["explained"] == pytest.approx(oracle.explained_variance_ratio_[:3].sum())
    origin, basis = result.projection
    assert np.allclose((rows - origin) @ basis, result.coordinates)


def test_usarrests_has_the_published_variances(shared):
    table = pd.read_csv(shared / "tables/usarrests.csv").select_dtypes("number")
    result = run((table - table.mean()) / table.std())
    published = [2.4802416, 0.9897652, 0.3565632, 0.1734301]
    assert result.scores["eigenvalues"] == pytest.approx(published, abs=1e-7)
    assert result.axes == ("PC1 (62%)", "PC2 (25%)")


@pytest.mark.parametrize(("factor", "offset"), [(1, 1e9), (1e-200, 0), (1e200, 0)])
def test_offset_and_scale_do_not_change_the_picture(factor, offset):
    rows = np.random.default_rng(1).integers(0, 50, (40, 3)).astype(float)
    assert np.allclose(run(rows * factor + offset).coordinates / factor, run(rows).coordinates)


@pytest.mark.parametrize("far", [3, 1e3, 1e6])
def test_an_outlying_first_row_costs_no_digits(far):
    rows = np.random.default_rng(2).normal(size=(100_000, 3)) * [3, 2, 1]
    rows[0] = far
    wanted = PCA(svd_solver="full").fit(rows).explained_variance_
    assert run(rows).scores["eigenvalues"] == pytest.approx(wanted, rel=1e-7)


@pytest.mark.parametrize("shape", [(1, 1), (1, 5), (9, 3), (2, 9)])
def test_equal_rows_lie_at_the_origin(shape):
    result = run(np.full(shape, 14.62))
    assert np.array_equal(result.coordinates, np.zeros((shape[0], min(2, shape[1]))))
    assert result.scores["explained"] == 0


def test_more_dimensions_than_columns_is_refused():
    with pytest.raises(InputError) as caught:
        run(np.eye(3), dimensions=4)
    assert caught.value.problem is axes.TOO_MANY_DIMENSIONS


def test_loads_no_slow_library():
    script = "import sys, clusterdeck.engine.maps.pca; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numba", "scipy", "sklearn"} & set(loaded)


def test_tables_and_placed_rows_equal_scikit_learn():
    rows = np.random.default_rng(2).normal(size=(60, 3)) * [1, 5, 2]
    frame = pd.DataFrame(rows, columns=["age", "spend", "visits"])
    result, oracle = cd.load(frame[:50], scale="none").run("pca"), PCA().fit(rows[:50])
    loadings, variance = result.table("loadings"), result.table("variance")
    assert list(loadings["feature"]) == list(frame.columns)
    assert np.allclose(loadings[["PC1", "PC2"]], oracle.components_[:2].T)
    assert np.allclose(variance["variance"], oracle.explained_variance_)
    assert np.allclose(variance["cumulative"], oracle.explained_variance_ratio_.cumsum())
    placed = result.place(frame[50:])[["pca_1", "pca_2"]]
    assert np.allclose(placed, oracle.transform(rows[50:])[:, :2])

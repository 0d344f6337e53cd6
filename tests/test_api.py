import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import clusterdeck as cd
from clusterdeck.engine import sweep
from clusterdeck.engine.export.delimited import csv_text
from clusterdeck.engine.export.tables import chunks_of, table_of
from clusterdeck.engine.results import run
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.store import Store

LINE = pd.DataFrame({"x": [0, 1, 10, 11, 50, 90]}, index=list("abcdef"))


def demo(name, method):
    job = Job()
    return run(job, Store.default().open(job, name), method, {})


def test_importing_loads_nothing_heavy():
    code = "import sys, clusterdeck.cli; print({'dash', 'numba', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_the_pages_load_no_method_before_the_first_picture():
    slow = {"sklearn", "scipy.sparse", "clusterdeck.engine.analysis"}
    code = f"import sys, clusterdeck.pages.catalog; print({slow} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_noise_is_left_out_of_the_silhouette_which_may_be_undefined():
    data = cd.load(LINE, scale="none")
    scores = data.run("dbscan", epsilon=1.5, min_samples=2).scores
    assert (scores["clusters"], scores["noise"]) == (2, 2)
    assert scores["silhouette"] == pytest.approx(0.8997, abs=1e-4)
    assert data.run("dbscan", epsilon=0.1, min_samples=1).scores["silhouette"] is None


def test_labels_stay_on_their_own_rows_beside_an_older_cluster_column():
    frame = LINE.assign(cluster=list("pqpqpq"))
    table = cd.load(frame).run("kmeans", k=2).to_frame()
    expected = frame.rename(columns={"cluster": "cluster_original"}).assign(
        cluster=[0, 0, 0, 0, 1, 1]
    )
    pd.testing.assert_frame_equal(table, expected, check_dtype=False)


def test_changing_a_result_does_not_change_the_next_one():
    data = cd.load(LINE)
    data.run("kmeans", k=2).labels[:] = 7
    data.run("pca").coordinates[:] = 7
    assert set(data.run("kmeans", k=2).labels) == {0, 1}
    assert data.run("pca").coordinates.sum() == pytest.approx(0)


def test_rows_of_unknown_class_do_not_count_against_a_clustering(tmp_path):
    path = tmp_path / "classes.csv"
    path.write_text("x,label\n0.5,low\n1,LOW \n2,NA\n10,high\n11,high\n12,NA\n")
    assert cd.load(path).run("kmeans", k=2).scores["adjusted_rand"] == 1


def test_a_sweep_has_a_row_per_setting_and_agrees_with_run():
    data = cd.load(LINE, scale="none")
    table = data.sweep("kmeans", k=range(1, 5), seed=3, scores=["sse", "silhouette"])
    assert list(table) == ["k", "sse", "silhouette"]
    assert table["sse"].tolist() == pytest.approx([6448, 901, 101, 1])
    assert np.isnan(table["silhouette"][0])
    grid = data.sweep("dbscan", epsilon=np.array([1.5, 9.5]), min_samples=[2, 3])
    assert grid["clusters"].tolist() == [2, 0, 1, 1]
    assert grid["min_samples"].tolist() == [2, 3, 2, 3]


@pytest.mark.parametrize(
    ("given", "problem"),
    [
        ({"k": 3}, sweep.NOTHING_TO_SWEEP),
        ({"k": []}, sweep.NO_VALUES),
        ({"k": range(1, 10**12)}, sweep.TOO_MANY_SETTINGS),
        ({"k": [2], "scores": ["beauty"]}, sweep.UNKNOWN_SCORE),
    ],
)
def test_a_bad_sweep_is_refused(given, problem):
    with pytest.raises(cd.InputError) as caught:
        cd.load(LINE).sweep("kmeans", **given)
    assert caught.value.problem is problem


def test_csv_keeps_text_from_running_as_a_formula():
    cells = ["=1+1", "@SUM(A1)", "-2+3", "\t=x", "-5.5", "-", "a\rb", "plain"]
    frame = pd.DataFrame({"=x": np.arange(8) - 2.5, "note": cells})
    text = "".join(csv_text([cd.load(frame, columns=["=x"]).run("kmeans", k=2).to_frame()]))
    table = pd.read_csv(io.StringIO(text, newline=""))
    assert table["note"].tolist() == ["'" + cell for cell in cells[:4]] + cells[4:]
    assert table["'=x"].tolist() == frame["=x"].tolist()


def test_a_long_pattern_table_is_one_csv():
    result = cd.load([list("abcdefghijklmnop")], kind="baskets").run("itemsets", minsup=1)
    table = pd.read_csv(io.StringIO("".join(csv_text(chunks_of(table_of(result))))))
    assert table["items"].nunique() == len(table) == 2**16 - 1


@pytest.mark.parametrize(
    ("name", "method"), [("moons", "dbscan"), ("blobs", "kmeans"), ("blobs", "meanshift")]
)
def test_defaults_find_the_known_groups_of_the_demos(name, method):
    assert demo(name, method).scores["adjusted_rand"] > 0.98


def test_k_means_does_not_find_the_moons():
    assert demo("moons", "kmeans").scores["adjusted_rand"] < 0.6


@pytest.mark.parametrize(
    ("name", "method"),
    [("retail-baskets", "rules"), ("retail-baskets", "itemsets"), ("retail-journeys", "sequences")],
)
def test_the_retail_demos_open_on_a_readable_result(name, method):
    result = demo(name, method)
    assert result.complete
    assert 0 < len(result) <= 5000


def test_published_values_for_iris(shared):
    scores = cd.load(shared / "tables/iris.csv", scale="none").run("kmeans", k=3).scores
    assert scores["sse"] == pytest.approx(78.85144142614601, rel=1e-12)
    assert scores["silhouette"] == pytest.approx(0.5528190123564095, rel=1e-7)
    assert scores["adjusted_rand"] == pytest.approx(0.7302382722834697, rel=1e-12)


def test_published_variances_for_usarrests(shared):
    eigenvalues = cd.load(shared / "tables/usarrests.csv").run("pca").scores["eigenvalues"]
    assert eigenvalues == pytest.approx([2.4802416, 0.9897652, 0.3565632, 0.1734301], rel=1e-6)

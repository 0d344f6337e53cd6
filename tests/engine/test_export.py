import csv
import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

import clusterdeck as cd
from clusterdeck.cli import main
from clusterdeck.engine.export import files, rows, workbook
from clusterdeck.engine.export.delimited import csv_text

IDS = ["007", "7", "NA", "9007199254740993", "1e5", "2024-01"]


def sheets(path):
    book = CalamineWorkbook.from_path(path)
    return [
        book.get_sheet_by_name(name, load_merged_cells=False).to_python()
        for name in book.sheet_names
    ]


def read(path):
    if path.suffix == ".parquet":
        return pd.read_parquet(path)
    if path.suffix == ".csv":
        return pd.read_csv(path, dtype=str, keep_default_na=False)
    head, *lines = sheets(path)[0]
    return pd.DataFrame(lines, columns=head)


@pytest.fixture(scope="module")
def blobs():
    points = np.random.default_rng(0).normal(size=(90, 3)) + np.repeat([[0], [9], [30]], 30, 0)
    return pd.DataFrame(points, [f"c{row}" for row in range(90)], list("xyz"))


@pytest.mark.parametrize("suffix", files.FORMATS)
def test_ids_and_long_numbers_come_out_as_they_went_in(suffix, tmp_path):
    long = [2**62 + row for row in range(6)]
    source, out = tmp_path / "in.csv", tmp_path / f"out.{suffix.upper()}"
    pd.DataFrame({"id": IDS, "card_id": long, "x": [1, 2, 3, 11, 12, 13]}).to_csv(
        source, index=False
    )
    assert main(["run", "kmeans", str(source), "--k", "2", "--out", str(out)]) == 0
    back = read(out.rename(out.with_suffix(f".{suffix}")))
    assert back["id"].tolist() == IDS
    assert back["card_id"].astype(str).tolist() == list(map(str, long))
    assert back["cluster"].astype(int).tolist() == [0, 0, 0, 1, 1, 1]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.text('a1,;"\r\n\t é'), st.floats(allow_nan=False)), max_size=5))
def test_csv_reads_back_with_the_standard_library(cells):
    frame = pd.DataFrame(cells, columns=["a,b", 'say "x"']).astype({'say "x"': float})
    head, *lines = csv.reader(io.StringIO("".join(csv_text([frame])), newline=""))
    assert head == list(frame.columns)
    assert [(text, float(number)) for text, number in lines] == cells


def test_a_workbook_keeps_types_and_takes_no_text_for_markup(tmp_path):
    texts = ["=1+1", "{=A1}", "https://example.invalid", "<r><t>x</t></r>", "_x0041_", "a\x01b"]
    days = pd.to_datetime(["2024-02-29", "1850-01-01", None, *["2024-01-01"] * 3])
    frame = pd.DataFrame({"text": texts, "n": [1.5, np.inf, None, 1e12, 0, -2], "day": days})
    cd.write(frame, path := tmp_path / "t.xlsx")
    back = read(path)
    assert back["text"].tolist() == texts
    assert back["n"].tolist() == [1.5, "inf", "", 1e12, 0, -2]
    assert list(map(str, back["day"][:3])) == ["2024-02-29", "1850-01-01 00:00:00", ""]
    sheet = zipfile.ZipFile(path).read("xl/worksheets/sheet1.xml")
    assert b"<f>" not in sheet
    assert b"hyperlink" not in sheet


def test_rows_beyond_a_sheet_go_on_the_next(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "SHEET_ROWS", 2)
    cd.write(pd.DataFrame({"n": range(5)}), tmp_path / "t.xlsx")
    assert sheets(tmp_path / "t.xlsx") == [[["n"], [0], [1]], [["n"], [2], [3]], [["n"], [4]]]


@pytest.mark.parametrize(
    ("frame", "name", "problem"),
    [
        (pd.DataFrame({"a": ["x" * 40_000]}), "t.xlsx", workbook.LONG_CELL),
        (pd.DataFrame(np.zeros((1, 2**14 + 1))), "t.xlsx", workbook.TOO_WIDE),
        (pd.DataFrame({"a": [1]}), "t.xls", files.OTHER_FORMAT),
    ],
)
def test_a_refusal_leaves_the_old_file(frame, name, problem, tmp_path):
    (path := tmp_path / name).write_text("old")
    with pytest.raises(cd.InputError) as refusal:
        cd.write(frame, path)
    assert refusal.value.problem is problem
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("suffix", files.FORMATS)
def test_patterns_are_written_in_their_order_and_none_still_has_columns(suffix, tmp_path):
    found = cd.load([["a", "b"]] * 3 + [["a"], ["c"]], kind="baskets").run(
        "rules", minsup=0.3, minconf=0.5
    )
    cd.write(found.sift(sort="confidence"), path := tmp_path / f"t.{suffix}")
    assert read(path)["antecedent"].tolist() == ["a", "b"]
    cd.write(found.sift(min_lift=9), path)
    assert "lift" in read(path)
    assert read(path).empty


def test_full_rows_against_numpy(blobs, tmp_path, monkeypatch):
    data = cd.load(blobs, scale="none")
    result = data.run("kmeans", k=3)
    analysis = cd.Analysis(data.segments(result, names={0: "Both"}, merge=[0, 2]))
    full, centers = analysis.rows(), blobs.groupby(result.labels).mean().to_numpy()
    lengths = np.linalg.norm(blobs.to_numpy()[:, None] - centers, axis=2)
    assert full.index.equals(blobs.index)
    assert (full["cluster_name"] == "Both").tolist() == (result.labels != 1).tolist()
    assert np.allclose(full["distance_to_0"], lengths[:, [0, 2]].min(axis=1))
    assert np.allclose(full["distance_to_own"], lengths.min(axis=1))
    assert np.allclose(full[["pca_1", "pca_2"]], data.run("pca").coordinates)
    assert np.array_equal(full["confidence"], data.verdict(result).confidence)
    cd.write(full, tmp_path / "t.csv")
    assert read(tmp_path / "t.csv")["index"].tolist() == blobs.index.tolist()
    monkeypatch.setattr(rows, "MOST_DISTANCES", 2)
    assert analysis.rows().filter(like="distance").columns.tolist() == ["distance_to_own"]


def test_noise_has_no_centre_and_a_filtered_line_stays(blobs):
    data = cd.load(blobs, where=["x < 20"], scale="none")
    lines = cd.Analysis(data.run("dbscan", epsilon=1.2, min_samples=4)).rows(source_rows=True)
    assert lines["cluster"].isna().tolist() == (blobs["x"] >= 20).tolist()
    noise = (lines["cluster"] == -1).fillna(False)
    assert noise.any()
    assert lines["distance_to_own"].isna().equals((noise | lines["cluster"].isna()).astype(bool))


def test_a_customers_till_lines_carry_their_group():
    analysis = cd.Analysis(cd.load_demo("retail-customers").run("kmeans", k=3))
    customers, lines = analysis.rows().set_index("Customer"), analysis.rows(source_rows=True)
    assert len(lines) > len(customers)
    for column in "cluster_name", "confidence":
        assert lines[column].tolist() == customers[column][lines["Customer"]].tolist()

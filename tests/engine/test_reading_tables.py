import gzip
import pickle

import numpy as np
import pandas as pd
import pytest

from clusterdeck.engine.dataset import read
from clusterdeck.engine.reading import (
    archives,
    delimited,
    frames,
    limits,
    sample,
    sources,
    table,
    unpack,
)
from tests.engine.loading import from_file, loaded, refused, roles, said

CLEAN = pd.DataFrame(
    {
        "town": ["Köln", "Zürich", "Köln", "São Paulo", "Zürich", "Köln"],
        "income": [1200.5, 34000.25, -7.5, 1234567.75, np.nan, 18.0],
        "visits": [3, 1500, 12, 7, 2400, 9],
    }
)
CSV = CLEAN.to_csv(index=False, lineterminator="\n")
HEADER, *ROWS = CSV.splitlines()


def lines(*rows):
    return "\n".join(rows) + "\n"


def written(sep=",", marks=",.", template="{}"):
    def number(value):
        text = f"{value:,}".translate(str.maketrans(",.", marks))
        return "" if pd.isna(value) else template.format(text)

    numbers = {name: CLEAN[name].map(number) for name in ("income", "visits")}
    return CLEAN.assign(**numbers).to_csv(index=False, sep=sep)


SAVINGS = {
    "clean": CSV,
    "gzip": gzip.compress(CSV.encode()),
    "parquet": CLEAN.to_parquet(),
    "gzipped parquet": gzip.compress(CLEAN.to_parquet()),
    **{f"separator {sep!r}": CLEAN.to_csv(index=False, sep=sep) for sep in ";\t|"},
    **{name: CSV.encode(name) for name in ("cp1252", "utf-8-sig", "utf-16")},
    "crlf": CSV.replace("\n", "\r\n"),
    "cr": CSV.replace("\n", "\r"),
    "no last line end": CSV.rstrip(),
    "all quoted": CLEAN.to_csv(index=False, quoting=1),
    "decimal commas": CLEAN.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": CLEAN.to_csv(index=False, decimal=","),
    "thousands commas": written(),
    "thousands points": written(";", ".,"),
    "thousands spaces": written(";", "\u202f,"),
    "currency": written(template="${}"),
    "brackets": CSV.replace("-7.5", "(7.5)"),
    "sign last": CSV.replace("-7.5", "7.5-"),
    **{f"marker {m!r}": CLEAN.to_csv(index=False, na_rep=m) for m in ("NA", "null", "?", " ", "-")},
    "padded": CSV.replace(",", " , "),
    "space before quotes": CLEAN.to_csv(index=False, quoting=1).replace('","', '", "'),
    "letter case": CSV.replace("Köln", "KÖLN", 1),
    "decomposed accent": CSV.replace("Köln", "Ko\u0308ln", 1),
    "padding NUL": CSV.replace("São Paulo", "São Paulo\0"),
    "title": "Sales report\n\n" + CSV,
    "padded title": "Sales report,,\nExported:,2024-01-31,\n,,\n" + CSV,
    "sep line": "sep=,\n" + CSV,
    "group names": ",Money,\n" + CSV,
    "units": lines(HEADER, ",EUR,count", *ROWS),
    "rule": lines(HEADER, "---,---,---", *ROWS),
    "notes": CSV + "\nSource: the till, the ledger, the bank, and memory\n",
    "total": CSV + "Total,1269779,3931\n",
    "total without a name": CSV + ",1269779,3931\n",
    "full notes": CSV + "\nSource,the till,page 3\n",
    "joined exports": lines(HEADER, *ROWS[:2], HEADER, *ROWS[2:]),
    "comments": "# From the till, the bank, and memory\n# Rough\n" + CSV,
    "header as a comment": "# " + CSV,
    "currency code": written(template="EUR {}"),
    "guarded cells": lines(HEADER, *('="{}",{}'.format(*row.split(",", 1)) for row in ROWS)),
    "empty rows": lines(HEADER, *ROWS[:2], "", ",,", "  ", *ROWS[2:], ",,"),
    "empty columns": lines(*(f",{row},," for row in (HEADER, *ROWS))),
    "code fence": f"```csv\n{CSV}```\n",
}


@pytest.mark.parametrize("content", SAVINGS.values(), ids=SAVINGS)
def test_a_table_reads_the_same_however_it_was_saved(content):
    features = from_file(content, scale="none").take("features")
    expected = loaded(CLEAN, scale="none").take("features")
    assert features.names == ("town=Köln", "town=São Paulo", "town=Zürich", "income", "visits")
    np.testing.assert_array_equal(features.values, expected.values)
    assert features.values[:, 3].tolist() == [1200.5, 34000.25, -7.5, 1234567.75, 1200.5, 18]


def test_every_line_that_is_left_out_is_counted():
    notices = said(from_file(lines("Report", "", HEADER, ROWS[0], ",,", *ROWS[1:], "Note: rough")))
    assert "1 line above the data, from 'Report'" in notices
    assert "1 empty row" in notices
    assert "1 line below the data, from 'Note: rough'" in notices


@pytest.mark.parametrize(
    ("content", "names", "rows"),
    [
        ("1.5,2\n3,4\n5,7\n", ["column 1", "column 2"], 3),
        ("5.1,a\n4.9,b\n6.1,a\n", ["column 1", "column 2"], 3),
        ("x,x,\n1,2,3\n4,5,7\n", ["x", "x (2)", "column 3"], 2),
        ("land,2023,2024\nA,5,6\nB,7,9\n", ["land", "2023", "2024"], 2),
        ("0,1\n0.5,2.5\n1.5,3.5\n", ["0", "1"], 2),
        ("who,1/22/20,1/23/20\nA,5,6\nB,7,9\n", ["who", "1/22/20", "1/23/20"], 2),
        ("1,2,4,8,16\n" + "0.5,1.5,1,2.5,3.5\n" * 2, ["1", "2", "4", "8", "16"], 2),
        ("# x y\n1.5 2\n3.5 4\n", ["x", "y"], 2),
        (",2023,2024\nwho,a,b\n" + "A,5,6\n" * 3, ["who", "a", "b"], 3),
        ("who,x\na,1\nb,2\nc,4\n,8\n", ["who", "x"], 4),
        ("who,x\na,1\nb,2\n\nc,NA\n", ["who", "x"], 3),
        ("0,1\n5,2\n1,3\n", ["column 1", "column 2"], 3),
        ("  66  55\n 64   57\n 59 51\n", ["column 1", "column 2"], 3),
        ('"a" "b"\n"r1" 2.5 3\n"r2" 3.5 1\n', ["column 1", "a", "b"], 2),
        ("x\n1,5\n2,5\n3,7\n", ["x"], 3),
        ("x,y,z\n1,2,3\n3,4\n6,7,1\n", ["x", "y", "z"], 3),
        ("a\tb\n\t3\n4\t\n\t1\n", ["a", "b"], 3),
        ("name,town,note\nann,Ulm,\nbob,Ulm,\ncy,Rome,\n", ["name", "town", "note"], 3),
        ("name,x\nann,1\nbob,2\ncy,\n", ["name", "x"], 3),
        ('x,note\n1,"two\nlines"\n2,"a, b"\n', ["x", "note"], 2),
    ],
)
def test_header_and_shape(content, names, rows):
    data = from_file(content)
    assert (data.kind, list(data.frame.columns), len(data)) == ("table", names, rows)


@pytest.mark.parametrize("third", ["2024-01-31 10:00", "7", "x"])
def test_a_sparse_last_column_makes_no_baskets(third):
    pairs = ["a,b", "b,c", "c,a", "d,b"] * 5
    rows = [f"{pair},{third}," + "late" * (at == 3) for at, pair in enumerate(pairs)]
    assert read(lines("from,to,when,note", *rows)).frame.shape == (20, 4)


def test_the_frame_keeps_what_was_written():
    content = "zip,big,n,x\n007,9007199254740993,1,1.5\n010,9007199254740992,,2\n7,1,3,2.5\n"
    exported = from_file(content).frame.to_csv(index=False, lineterminator="\n")
    assert exported == content.replace(",,2\n", ",,2.0\n")


@pytest.mark.parametrize(("late", "missing"), [("NA", 1), ("oops", 1), ('"1,234.5"', 0)])
def test_a_surprise_far_below_the_sample(late, missing):
    data = from_file(lines("x,y", *(f"{n}.5,{n % 7}" for n in range(3000)), f"{late},1", "2.5,3"))
    assert (len(data), data.columns[0].type, data.columns[0].missing) == (3002, "numeric", missing)
    assert ("'oops'" in said(data)) == (late == "oops")


def test_a_doubtful_separator_is_named():
    data = from_file('a,b\n"1,234",1.5\n"2,500",2\n', scale="none")
    assert data.take("features").values[:, 0].tolist() == [1234, 2500]
    assert "'1,234' is 1234" in said(data)


def test_a_recurring_word_among_few_numbers_is_a_level():
    data = from_file(lines("children", *["1", "2"] * 20, "3+", "3+"))
    assert data.take("features").names == ("children=1", "children=2", "children=3+")


def test_a_row_with_too_many_cells_is_named():
    with refused(delimited.LONG_ROW, "Line 3 has 3 cells"):
        from_file("x,y\n1,2\n3,4,5\n6,7\n8,9\n")


@pytest.mark.parametrize("below", [3, 30_000])
def test_an_open_quote_does_not_swallow_rows(below):
    with refused(sample.BAD_QUOTES, "line 402"):
        from_file(lines("x,y,n", *["1,2,a"] * 400, '1,2,"a', *["3,4,b"] * below))


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (b"", unpack.EMPTY_FILE),
        (b" \n\n", unpack.EMPTY_FILE),
        ("\xa0\n".encode(), unpack.EMPTY_FILE),
        (b"x,y\n", table.NO_ROWS),
        (b"x,y\n,\n,\n", table.NO_ROWS),
        (gzip.compress(CSV.encode())[:-12], unpack.DAMAGED),
        (CLEAN.to_parquet()[:-20], unpack.DAMAGED),
        (np.random.default_rng(0).bytes(2000), unpack.NOT_TEXT),
        (pickle.dumps(CLEAN), unpack.OTHER_FORMAT),
        (b"PK\x03\x04\x14\0", unpack.DAMAGED),
        (b"<html><table>", unpack.OTHER_FORMAT),
    ],
    ids=lambda value: "",
)
def test_files_that_cannot_be_read_are_refused_by_name(content, problem):
    with refused(problem):
        from_file(content)


def test_sources_that_cannot_be_read(tmp_path):
    for path in (tmp_path / "absent.csv", tmp_path, "a\0b"):
        with refused(unpack.UNREADABLE):
            read(path)
    for source in (None, {"a": [1]}, 5):
        with refused(sources.BAD_SOURCE):
            read(source)
    with refused(frames.BAD_ARRAY):
        read(np.zeros((2, 2, 2)))


def test_the_content_decides_the_format_and_the_key(tmp_path):
    (tmp_path / "5f3a").write_bytes(gzip.compress(CSV.encode()))
    (tmp_path / "plain.parquet").write_text(CSV, "utf-8")
    stored = read(tmp_path / "5f3a", None, "towns.xlsx")
    assert (stored.name, stored.key) == ("towns.xlsx", read(tmp_path / "plain.parquet").key)
    assert from_file(CSV).key != from_file(CSV.replace("1500", "1501")).key
    assert loaded(CLEAN).key == loaded(CLEAN.copy()).key != loaded(CLEAN.replace("Köln", "Ulm")).key


@pytest.mark.parametrize(
    ("limit", "value", "content", "problem"),
    [
        ("MAX_BYTES", 50, CSV.encode(), limits.TOO_MANY_BYTES),
        ("MAX_BYTES", 10_000, gzip.compress(b"1,2\n" * 10**6), limits.TOO_MANY_BYTES),
        (
            "MAX_BYTES",
            10_000,
            pd.DataFrame({"a": ["x" * 99] * 999}).to_parquet(),
            limits.TOO_MANY_BYTES,
        ),
        ("MAX_ROWS", 5, CSV.encode(), limits.TOO_LARGE),
        ("MAX_ROWS", 5, CLEAN.to_parquet(), limits.TOO_LARGE),
        ("MAX_ROWS", 5, b"1 2\n3\n" * 3, limits.TOO_LARGE),
        ("MAX_COLUMNS", 2, CSV.encode(), limits.TOO_LARGE),
        ("MAX_CELLS", 17, CSV.encode(), limits.TOO_LARGE),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_limits(limit, value, content, problem, monkeypatch, tmp_path):
    monkeypatch.setattr(limits, limit, value)
    (tmp_path / "file").write_bytes(content)
    with refused(problem):
        read(tmp_path / "file")


def test_a_large_file_is_read_whole(monkeypatch, tmp_path):
    monkeypatch.setattr(unpack, "_SHARE_BYTES", 7)
    (tmp_path / "file").write_bytes(CSV.encode())
    assert unpack.file_bytes(tmp_path / "file") == CSV.encode()


def test_a_large_gzip_file_is_unpacked_whole(monkeypatch):
    monkeypatch.setattr(archives, "_UNPACKED_ON_TRUST", 16)
    assert from_file(gzip.compress(CSV.encode())).key == from_file(CSV).key


def test_a_binary_column_does_not_stop_a_parquet_file():
    data = from_file(CLEAN.assign(shape=[bytes([255, n]) for n in range(6)]).to_parquet())
    assert roles(data) == {**dict.fromkeys(CLEAN, "feature"), "shape": "id"}


def test_typed_columns_of_a_frame():
    frame = pd.DataFrame(
        {
            0: pd.array([1, None, 3, 9], "Int64"),
            "flag": [True, False, True, True],
            "code": pd.Categorical([3, 1, 3, 1]),
            "when": pd.to_datetime(["2020-01-01", None, "2021-01-01", "2022-01-01"], utc=True),
            "text": ["1,5", "2,5", "n/a", "4"],
        }
    ).set_axis(list("wxyz"))
    before = frame.copy()
    data = loaded(frame)
    types = ["text", "numeric", "category", "category", "date", "numeric"]
    assert [column.type for column in data.columns] == types
    assert list(data.frame.index) == list("wxyz")
    assert data.take("features").names == ("0", "flag=True", "code=3", "text")
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("messy/web_of_science_utf16_tab.txt", (50, 59)),
        ("baskets/online_retail.csv.gz", (541_909, 8)),
        ("sequences/sepsis_events.csv.gz", (15_214, 34)),
        ("sequences/mvad.csv", (712, 86)),
    ],
)
def test_public_files(shared, name, shape):
    assert read(shared / name).frame.shape == shape


def test_telco(shared):
    data = loaded(shared / "tables/telco_churn.csv")
    charges = next(column for column in data.columns if column.name == "TotalCharges")
    assert (charges.type, charges.missing, roles(data)["customerID"]) == ("numeric", 11, "id")

import io
import json
import sqlite3
from contextlib import closing

import pandas as pd
import pytest
from sklearn.datasets import make_blobs

import clusterdeck as cd
from clusterdeck.cli import main

NAME = "Big, = 'ones' +1"
FLAGS = "--k", "4", "--join", "1,3", "--name", f"3={NAME}", "--note", "0=Call them"


@pytest.fixture
def file(tmp_path):
    values = make_blobs(400, centers=[(0, 0), (9, 0), (0, 9), (9, 9)], random_state=0)[0]
    pd.DataFrame(values, columns=["east", "north"]).to_csv(tmp_path / "shops.csv", index=False)
    return str(tmp_path / "shops.csv")


@pytest.fixture
def segments(file):
    data = cd.load(file)
    said = {"names": {3: NAME}, "merge": [[1, 3]], "notes": {0: "Call them"}}
    return data.segments(data.run("kmeans", k=4), **said)


def printed(capsys, *words):
    assert main(list(words)) == 0
    return capsys.readouterr().out


def test_the_command_says_what_python_does(file, segments, capsys, tmp_path):
    command = "segments", "kmeans", file, *FLAGS
    assert json.loads(printed(capsys, *command, "--json"))["segments"] == segments.describe()
    assert printed(capsys, *command, "--sql").strip() == segments.sql()
    table = pd.read_csv(io.StringIO(printed(capsys, *command, "--table", "segments")))
    assert table["name"].tolist() == list(segments.names.values())
    text = printed(capsys, *command, "--out", str(tmp_path / "out.csv"))
    assert all(part in text for part in (NAME, "Call them", segments.rule(0).text))
    named = pd.read_csv(tmp_path / "out.csv")
    assert (named["cluster_name"] == NAME).tolist() == (segments.labels == 1).tolist()


def test_any_rows_are_explained(file, capsys):
    table = pd.read_csv(file)
    rows = table.index[table["east"] > 4.5]
    assert cd.load(file).explain(rows).rule(0).text == "east ≥ 5"
    sql = printed(capsys, "explain", file, ",".join(map(str, rows)), "--sql", "--sql-table", "my t")
    with closing(sqlite3.connect(":memory:")) as database:
        table.to_sql("my t", database)
        assert pd.read_sql(sql, database)["index"].tolist() == rows.tolist()


@pytest.mark.parametrize(
    "flags", [["--name", "Big"], ["--join", "1"], ["--join", "1,9"], ["--sql", "--group", "7"]]
)
def test_bad_flags_end_with_a_message(file, capsys, flags):
    assert main(["segments", "kmeans", file, "--k", "4", *flags]) == 2
    assert capsys.readouterr().err.startswith("clusterdeck: ")

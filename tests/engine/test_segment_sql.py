"""A rule's SQL, run in SQLite on the user's own file, gives exactly the rule's rows."""

import csv
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clusterdeck.engine import dataset, results
from clusterdeck.engine.explanation.naming import Naming
from clusterdeck.engine.explanation.profiles import explain_rows
from clusterdeck.engine.explanation.segments import Segments
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.running.jobs import Job

ROWS = 240
STEPS = np.arange(ROWS) % 12
HOSTILE = [
    'x"; DROP TABLE t; --',
    "it's ok'); --",
    "<img src=x onerror=alert(1)>",
    "=cmd|' /C calc'!A0",
    "50% *a* [b] ?1 :c",
    "größe 年",
]
DAYS = pd.Timestamp("2023-11-20") + pd.to_timedelta(STEPS * 9, "D")


def by_step(*cells):
    return [cells[step % len(cells)] for step in STEPS]


COLUMNS = {
    "markers": by_step(1.5, " ", 3, "NA", 5, "?", 7.25, "", 9, "n/a", -11, "-"),
    "strays": [
        "12abc" if row == 7 else "#DIV/0!" if row == 9 else s for row, s in enumerate(STEPS)
    ],
    "money": [f"${value:,.2f}" for value in STEPS * 450.5],
    "accounts": [f"({-value:,})" if value < 0 else f"{value:,}" for value in (STEPS - 5) * 700],
    "units": [f"{step / 2} mm" for step in STEPS],
    "float edges": [repr(float(step * 0.1 + 0.7 - 0.4)) for step in STEPS],
    "tiny": [f"{step + 1}e-23" for step in STEPS],
    "huge": [f"{step + 1}e200" for step in STEPS],
    "infinite": by_step("inf", 1.5, 2, 3, "-inf", 5),
    "spellings": by_step(
        "Paris", "paris ", "PARIS", "Rome", "Oslo", " rome", "?", "", "Bern", "NA"
    ),
    "none": by_step("None", "Basic", "Plus"),
    "booleans": by_step("True", "False", "False"),
    "gapped booleans": by_step("TRUE", "false", "", "true"),
    "codes": by_step("007", "008", "012", "100"),
    "hostile": by_step(*HOSTILE, "two\nlines"),
    "iso dates": [
        "" if step == 3 else day for step, day in zip(STEPS, DAYS.astype(str), strict=True)
    ],
    "zoned times": [f"2024-03-01T{2 * step:02}:30:00+05:00" for step in STEPS],
    "day first": [f"{day.day}/{day.month}/{day.year}" for day in DAYS],
    "month first": list(DAYS.strftime("%m/%d/%Y 10:15")),
    "month names": list(DAYS.strftime("%d %b %Y")),
}


def write(path, columns, **dialect):
    with path.open("w", newline="", encoding="utf-8") as out:
        lines = csv.writer(out, **dialect)
        lines.writerow(["row id", *columns])
        lines.writerows(zip((f"r{row}" for row in range(ROWS)), *columns.values(), strict=False))
    return path


def found_by(sql, table, name="people"):
    with closing(sqlite3.connect(":memory:")) as database:
        table.to_sql(name, database, index=False)
        return pd.read_sql(sql, database)


def check(path, chosen, reading=(), **recipe):
    """On the table as pandas types it, and as text alone, which is how SQLite imports a file."""
    data = dataset.load(path, Recipe.of(kind="table", **recipe))
    found = explain_rows(Job(), data, np.asarray(chosen)[data.source_rows >= 0])
    ways = [{}, {"dtype": str, "keep_default_na": False}, *reading]
    separator = recipe.get("separator", ",")
    for number in (0, 1):
        wanted = data.frame["row id"][found.rule_rows(number)].tolist()
        assert 0 < len(wanted) < len(data)
        for way in ways:
            table = pd.read_csv(path, sep=separator, **way)
            sql = found.sql(number, "people")
            assert found_by(sql, table)["row id"].tolist() == wanted, sql
    return found


@pytest.mark.parametrize("kind", COLUMNS)
def test_cells_as_people_write_them(tmp_path, kind):
    path = write(tmp_path / "people.csv", {"cell": COLUMNS[kind]})
    cells = pd.Series(COLUMNS[kind]).astype(str)
    for steps in ([0], [1, 2], [2, 5, 11], [4, 7]):
        check(
            path,
            cells.isin(cells[steps]),
            columns=["cell"],
            types={"cell": "category"} if kind == "hostile" else {},
        )


@pytest.mark.parametrize("kind", ["money", "accounts", "units", "day first", "month first"])
def test_a_format_is_read_by_the_query_and_not_listed_cell_by_cell(tmp_path, kind):
    found = check(write(tmp_path / "p.csv", {"cell": COLUMNS[kind]}), STEPS > 2, columns=["cell"])
    assert found.rule(0).recall == 1
    assert " IN (" not in found.sql(0)


@pytest.mark.parametrize("cells", [STEPS + 0.25, STEPS * 700.5])
def test_decimal_commas(tmp_path, cells):
    written = [f"{value:_.2f}".replace(".", ",").replace("_", ".") for value in cells]
    path = write(tmp_path / "people.csv", {"cell": written}, delimiter=";")
    check(path, STEPS > 4, [{"decimal": ",", "thousands": "."}], separator=";")


def test_codes_that_the_user_declares_missing(tmp_path):
    columns = {"age": by_step(20, -999, 30, 40), "town": by_step("Oslo", "Rome", "other")}
    path = write(tmp_path / "people.csv", columns)
    assert "missing" in check(path, STEPS % 4 == 1, missing=["-999", "other"]).rule(0).text
    check(path, STEPS % 4 == 0, missing=["-999", "other"])
    check(path, STEPS % 3 == 2, missing=["-999", "other"])


@pytest.mark.parametrize("name", [*HOSTILE, " padded  name ", "select", "rowid", "segment"])
def test_hostile_column_names(tmp_path, name):
    path = write(tmp_path / "people.csv", {name: COLUMNS["markers"]})
    assert check(path, STEPS == 0, columns=[name]).rule(0).precision == 1


def test_a_column_that_the_table_lacks_is_an_error_and_not_a_text(tmp_path):
    found = check(write(tmp_path / "people.csv", {"cell": STEPS}), STEPS > 5)
    with pytest.raises(Exception, match="no such column"):
        found_by(found.sql(0), pd.DataFrame({"other": [1]}))


def test_words(tmp_path):
    notes = by_step("Want a REFUND, now", "refunds are slow", "great café!", "", "NA", "no refund")
    notes = [f"{note} #{row}" if len(note) > 2 else note for row, note in enumerate(notes)]
    path = write(tmp_path / "people.csv", {"note": notes})
    found = check(path, np.isin(STEPS % 6, [0, 5]), text=["note"])
    assert found.rule(0).text == "note mentions “refund”"
    check(path, STEPS % 6 == 2, text=["note"])


@pytest.mark.parametrize(
    "recipe",
    [
        {"where": ["gaps > 3"]},
        {"where": ["gaps <= 7.25", "town != Rome"]},
        {"where": ["gaps != 5"]},
        {"where": ["price not in (1, 2.5)"]},
        {"where": ["gaps is missing"]},
        {"where": ["town contains r", "gaps is not missing"]},
        {"where": ["day > 2023-12-08"]},
        {"where": ["day <= 2024-01-13"]},
        {"impute": "drop"},
        {"only_rows": "3-90,200"},
    ],
)
def test_rows_that_the_recipe_leaves_out_stay_out(tmp_path, recipe):
    columns = {
        "gaps": COLUMNS["markers"],
        "price": [f"{step / 2:.2f}" for step in STEPS],
        "town": COLUMNS["spellings"],
        "day": COLUMNS["month first"],
    }
    path = write(tmp_path / "people.csv", columns | {"age": np.arange(ROWS) * 7 % 53})
    assert len(check(path, np.arange(ROWS) * 7 % 53 > 20, **recipe).labels) < ROWS


def test_chosen_rows_without_an_id_go_by_their_place():
    table = pd.DataFrame({"age": np.arange(ROWS) * 7 % 53})
    data = dataset.load(table, Recipe.of(only_rows="10-99"))
    found = explain_rows(Job(), data, data.frame["age"] > 20)
    met = found_by(found.sql(0, "people"), table)["age"]
    assert met.tolist() == data.frame["age"][found.rule_rows(0)].tolist()


def test_the_typed_columns_of_a_data_frame():
    table = pd.DataFrame(
        {
            "when": DAYS + pd.Timedelta("90min"),
            "member": STEPS % 5 == 0,
            "size": pd.Categorical(STEPS % 3),
            "single": (STEPS / 10).astype(np.float32),
        }
    )
    for column in table:
        data = dataset.load(table, Recipe.of(columns=[column]))
        found = explain_rows(Job(), data, table[column].isin(table[column][[0, 10]]))
        met = found_by(found.sql(0, "people"), table.assign(row=range(ROWS)))["row"]
        assert met.tolist() == np.flatnonzero(found.rule_rows(0)).tolist()
        assert found.rule(0).recall == 1


@settings(max_examples=25)
@given(
    st.lists(st.sampled_from(sorted(COLUMNS)), min_size=2, max_size=4, unique=True),
    st.integers(0, 99),
)
def test_any_mix_of_columns(tmp_path_factory, kinds, seed):
    random = np.random.default_rng(seed)
    orders = [random.permutation(ROWS) for _ in kinds]
    columns = {k: np.array(COLUMNS[k], object)[o] for k, o in zip(kinds, orders, strict=True)}
    chosen = sum(np.isin(STEPS[order], random.choice(12, 5)) for order in orders) >= 2
    check(write(tmp_path_factory.mktemp("mix") / "people.csv", columns), chosen, columns=kinds)


def test_one_query_labels_every_row_with_names_that_stay_text(tmp_path):
    path = write(tmp_path / "my people.csv", {"segment": STEPS // 4 * 100 + STEPS})
    result = results.run(
        Job(), dataset.load(path, Recipe.of(columns=["segment"])), "kmeans", {"k": 3}
    )
    found = Segments(result, Naming.of([HOSTILE[0], HOSTILE[1], "two\nlines"]))
    labelled = found_by(found.sql(), pd.read_csv(path), "my_people")
    assert labelled["segment_by_rule"].tolist() == found.to_frame()["cluster_name"].tolist()


@pytest.mark.parametrize("name", ["telco_churn", "penguins", "wholesale_customers"])
def test_public_tables(shared, name):
    path = shared / f"tables/{name}.csv"
    found = Segments(results.run(Job(), dataset.load(path, Recipe()), "kmeans", {"k": 5}))
    table = pd.read_csv(path).reset_index(names="row")
    for number in found.sizes:
        met = found_by(found.sql(number), table, name)["row"]
        assert met.tolist() == np.flatnonzero(found.rule_rows(number)).tolist()

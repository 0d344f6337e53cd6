import contextlib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clusterdeck.engine import dataset
from clusterdeck.engine.features import filters, names
from clusterdeck.engine.features.cells import numbers_of
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.reading.table import LazyFrame
from clusterdeck.engine.recipe import Recipe
from tests.engine.loading import loaded, refused, roles, said, values

SALES = pd.DataFrame(
    {
        "n": [1, 2, 3, 4, 5, 6],
        "price": [2.5, 0, -1, None, 1200, 7],
        "Country": ["France", "Spain", None, "France", "Saudi Arabia", "Korea, South"],
        "name": ["Tea cup", "jam", "green TEA", "rye (x2)", "a = b", None],
        "day": [
            "31/01/2024 09:00",
            "01/02/2024 18:30",
            "01/02/2024 08:00",
            None,
            *["02/03/2024"] * 2,
        ],
        "size": ["low", "high", "mid", "low", "mid", "high"],
        "size in cm": [1, 5, 2, 8, 3, 9],
        "a>b": [0, 1, 0, 1, 1, 1],
        "invoice": ["9007199254740992", "9007199254740993", "7", "8", "9", "C10"],
    }
).set_axis([9, 9, 7, 5, 3, 1])
TABLE = dataset.read(SALES)


def kept(*conditions):
    recipe = Recipe.of(where=conditions, ordered="size=low<mid<high")
    return filters.filtered(TABLE, recipe).frame["n"].tolist()


@pytest.mark.parametrize(
    ("condition", "rows"),
    [
        ("price > 0", [1, 5, 6]),
        ("price>=0", [1, 2, 5, 6]),
        ("PRICE ≤ -1", [3]),
        ("price == 1,200", [5]),
        ("price != 0", [1, 3, 4, 5, 6]),
        ("price in (0, 7)", [2, 6]),
        ("price is missing", [4]),
        ("price is not missing", [1, 2, 3, 5, 6]),
        ("Country = France", [1, 4]),
        ("country is 'france'", [1, 4]),
        ("Country != France", [2, 3, 5, 6]),
        ("Country is not France", [2, 3, 5, 6]),
        ("Country = Korea, South", [6]),
        ('Country in (Spain, "Korea, South")', [2, 6]),
        ("Country not in [Spain, France]", [3, 5, 6]),
        ("Country is missing", [3]),
        ("name contains tea", [1, 3]),
        ("name contains (x2", [4]),
        ("name does not contain tea", [2, 4, 5, 6]),
        ("name ends with tea", [3]),
        ("name = a = b", [5]),
        ("day = 2024-02-01", [2, 3]),
        ("day <= 1 Feb 2024", [1, 2, 3]),
        ("day > 31/01/2024", [2, 3, 5, 6]),
        ("day >= 2024-02-01 18:30", [2, 5, 6]),
        ("day > 08:30", [1, 2]),
        ("size >= mid", [2, 3, 5, 6]),
        ("size in cm > 4", [2, 4, 6]),
        ("a>b = 0", [1, 3]),
        ("`a>b` > 0", [2, 4, 5, 6]),
        ("invoice does not start with C", [1, 2, 3, 4, 5]),
        ("invoice = C10", [6]),
        ("invoice = 9007199254740993", [2]),
    ],
)
def test_conditions(condition, rows):
    assert kept(condition) == rows


@pytest.mark.parametrize(
    ("condition", "problem"),
    [
        ("price", filters.BAD_CONDITION),
        ("price >", filters.BAD_CONDITION),
        ("__import__('os').getcwd()", filters.BAD_CONDITION),
        ("price > 0 and n < 3", filters.BAD_VALUE),
        ("Country > France", filters.BAD_VALUE),
        ("day > 01/02/2024", filters.BAD_VALUE),
        ("day > 2024", filters.BAD_VALUE),
        ("day = 2024-02", filters.BAD_VALUE),
        ("Country = Peru", filters.NO_ROWS_LEFT),
        ("prise > 0", names.UNKNOWN_COLUMN),
    ],
)
def test_refusals(condition, problem):
    with refused(problem):
        loaded(SALES, kind="table", where=condition)


def test_rows_left_out_are_counted_and_traced():
    data = loaded(SALES, kind="table", where=["price >= 0", "Country != Spain"])
    assert "2 rows by the condition 'price >= 0'" in said(data)
    assert "1 row by the condition 'Country != Spain'" in said(data)
    assert data.source_rows.tolist() == [0, -1, -1, -1, 1, 2]
    assert data.frame.index.tolist() == [9, 3, 1]
    pd.testing.assert_frame_equal(data.source_frame, SALES)
    lines = data.traced(LazyFrame(4, {"line": range(4)}), np.array([5, 1, -1, 0]))
    assert lines.source_rows.tolist() == [2, -1, -1, 0]


def test_the_source_keeps_its_index_as_an_index():
    indexed = SALES[["name", "price", "size in cm"]].set_index("name")
    data = loaded(indexed, where="name contains tea")
    pd.testing.assert_frame_equal(data.source_frame, indexed)
    assert data.feature_frame().index.tolist() == ["Tea cup", "green TEA"]


def test_the_kept_rows_are_prepared_as_if_they_were_all():
    chosen = ["price", "Country", "size"]
    found = values(SALES, columns=chosen, where="size != high")
    np.testing.assert_array_equal(found, values(SALES[SALES["size"] != "high"], columns=chosen))


def test_a_filter_makes_no_row_number_a_feature_and_no_date_ambiguous():
    found = roles(loaded(SALES, kind="table", where="Country = France"))
    assert (found["n"], found["Country"]) == ("id", "ignored")
    american = dataset.read(pd.DataFrame({"day": ["01/31/2024", "01/02/2024", "01/03/2024"]}))
    (day,) = filters.filtered(american, Recipe.of(where="day < 2024-01-20")).fields
    assert np.diff(numbers_of(day, None)).tolist() == [1]


def test_a_condition_on_another_table_is_left_for_that_table():
    recipe = Recipe.of(where=["spend > 5", "n < 3"])
    assert filters.conditions_on(TABLE, recipe) == ("n < 3",)
    assert filters.places(TABLE, recipe).tolist() == [0, 1, -1, -1, -1, -1]


PIECES = [
    *SALES.columns,
    *"<>=!(),'\"`\n\0",
    "in",
    "is",
    "not",
    "contains",
    "missing",
    "2024-02-01",
]


@given(
    st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=4),
    st.sampled_from(list(SALES)),
)
def test_any_text_is_a_condition_or_is_refused(pieces, column):
    for sign in ("", "=", "<", "in", "contains"):
        with contextlib.suppress(InputError):
            assert 0 < len(kept(" ".join([column, sign, *pieces]))) <= len(SALES)

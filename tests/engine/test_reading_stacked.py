"""Headers of several rows, merged cells, and formats that could pass for others."""

import io

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

from clusterdeck.engine.reading.unpack import OTHER_FORMAT
from tests.engine.files import cells, table_of
from tests.engine.loading import baskets, from_file, refused, sequences

VALUES = np.random.default_rng(0).normal(size=(8, 4)).round(2)
BODY = "".join(f"row{n},{','.join(map(str, row))}\n" for n, row in enumerate(VALUES))


def workbook(frame, **options):
    out = io.BytesIO()
    frame.to_excel(out, engine="xlsxwriter", **options)
    return out.getvalue()


@pytest.mark.parametrize("save", [workbook, pd.DataFrame.to_csv])
@pytest.mark.parametrize("index_name", [None, "shop"])
@pytest.mark.parametrize(
    "levels",
    [
        [["Sales", "Cost"], ["Q1", "Q2"]],
        [["Sales", "Cost"], [2023, 2024]],
        [["North", "South"], ["Sales"], ["Q1", "Q2"]],
    ],
)
def test_stacked_names_are_joined(save, index_name, levels):
    columns, index = pd.MultiIndex.from_product(levels), pd.Index(list("abcdefgh"), name=index_name)
    read = cells(table_of(save(pd.DataFrame(VALUES, index, columns))))
    names = [" ".join(map(str, path)) for path in columns]
    expected = dict(zip(names, VALUES.T.tolist(), strict=True))
    assert read == {index_name or "column 1": list(index), **expected}


@pytest.mark.parametrize(
    ("head", "names"),
    [
        ("Shop,Sales,,Cost,\n,Q1,Q2,Q1,Q2", "Shop|Sales Q1|Sales Q2|Cost Q1|Cost Q2"),
        ("Shop,Sales,,Cost,\nShop,Q1,Q2,Q1,Q2", "Shop|Sales Q1|Sales Q2|Cost Q1|Cost Q2"),
        ("Shop,Age,Sales,,\n,,2022,2023,2024", "Shop|Age|Sales 2022|Sales 2023|Sales 2024"),
        ("Shop,Money,,Size,\n,sales,cost,staff,area", "Shop|sales|cost|staff|area"),
        ("Shop,sales,cost,staff,area\n,EUR,EUR,,m2", "Shop|sales|cost|staff|area"),
    ],
)
def test_headers_as_people_type_them(head, names):
    read = cells(table_of(f"{head}\n{BODY}"))
    assert "|".join(read) == names
    assert list(read.values())[1:] == VALUES.T.tolist()


def test_a_first_row_like_years_stays_under_names_of_its_own():
    assert len(from_file(f"shop,a,b,c,d\nbig,2001,1999,2020,1850\n{BODY}")) == 9


@pytest.mark.parametrize("corner", [{}, {"startrow": 3, "startcol": 2}])
def test_a_cell_that_is_merged_downwards_counts_in_each_row(corner):
    lines = pd.DataFrame({"invoice": [11, 11, 11, 12, 13, 13], "item": list("abcabd"), "qty": 1})
    saved = workbook(lines.set_index(["invoice", "item"]), **corner)
    assert baskets(from_file(saved)) == [["a", "b", "c"], ["a"], ["b", "d"]]


def test_rows_of_double_height_are_not_doubled():
    out = io.BytesIO()
    with xlsxwriter.Workbook(out) as book:
        sheet = book.add_worksheet()
        for at, row in enumerate([list("abcd"), *VALUES.tolist()]):
            for column, cell in enumerate(row):
                sheet.merge_range(2 * at, column, 2 * at + 1, column, cell)
    assert list(cells(table_of(out.getvalue())).values()) == VALUES.T.tolist()


def test_utilities_are_no_items():
    assert baskets(from_file("1 3:9:4 5\n2:7:7\n1 2 4:6:1 2 3\n")) == baskets(
        from_file("1 3\n2\n1 2 4\n")
    )
    cases = "1[2] 3[4] -1 2[1] -1 -2  SUtility:7\n2[5] -1 -2  SUtility:5\n"
    assert sequences(from_file(cases)) == [[["1", "3"], ["2"]], [["2"]]]


def test_times_of_day_are_not_taken_for_another_format():
    assert from_file("10:30:00\n11:45:10\n12:00:30\n").frame.iloc[0, 0] == "10:30:00"
    assert "12:45" in from_file("1 10:30 11:00\n2 11:45 12:15\n3 12:00 12:45\n").frame.iloc[-1, -1]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("1 1:0.5 3:1.2\n-1 2:1 3:1\n1 1:0.9 2:4e-2 4:2\n", "LIBSVM"),
        ("%%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 1.5\n2 2 4\n", "Matrix Market"),
    ],
)
def test_sparse_matrices_are_refused_by_name(text, name):
    with refused(OTHER_FORMAT, name):
        from_file(text)

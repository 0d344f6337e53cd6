"""Reports, basket layouts and column names as they turn up in practice."""

import numpy as np
import pandas as pd
import pytest

from tests.engine.loading import baskets, from_file, loaded, roles, said, sequences

HEAD = "name,sales,cost\n"
NORTH, SOUTH = "a,10,4\nb,20,7\n", "c,5,1\nd,8,3\n"
BOUGHT = [
    ["tea", "jam"],
    ["milk"],
    ["jam", "egg", "tea"],
    ["egg", "milk"],
    ["tea"],
    ["milk", "tea"],
]
PADDED = [",".join([*items, "", ""][:3]) for items in BOUGHT]
STOCK = ["tea", "jam", "milk", "egg"]


def lines(*rows):
    return "\n".join(rows) + "\n"


def ticked(yes, no):
    rows = (",".join(yes or item if item in each else no for item in STOCK) for each in BOUGHT)
    return lines(",".join(STOCK), *rows)


@pytest.mark.parametrize(
    "body",
    [
        f"{NORTH}North Total,30,11\n{SOUTH}South Total,13,4\nGrand Total,43,15\n",
        f"{NORTH}Subtotal,30,11\nc,5,1\nSubtotal,5,1\nd,8,3\nSubtotal,8,3\n",
        f"Total,43,15\n{NORTH}{SOUTH}",
        f"{NORTH}{SOUTH}Total,43,15\nAverage,10.75,3.75\n",
        f"{NORTH}{SOUTH}Gesamtergebnis,43,15\n",
        f"{NORTH}{SOUTH}TOTAL (all shops),43,\n",
        f"{NORTH}{SOUTH}All,43,15\n",
        f"{NORTH}{SOUTH}\nSummary\nwhat,mean,most\nshops,10.75,20\n",
    ],
)
def test_rows_that_sum_up_others_are_left_out_and_counted(body):
    data = from_file(HEAD + body)
    assert data.frame.equals(from_file(HEAD + NORTH + SOUTH).frame)
    counted = [int(notice.split()[2]) for notice in data.notices if notice.startswith("Left out")]
    assert sum(counted) == body.count("\n") - 4
    assert len(from_file(HEAD + body, footer=0)) > 4


@pytest.mark.parametrize(
    "body",
    [
        f"{NORTH}Total Recall,31,12\n{SOUTH}",
        f"a,10,4\nTotal Recall,10,4\n{SOUTH}",
        f"{NORTH}{SOUTH}mean,9,2\n",
        f"{NORTH}Total,30,11\n{SOUTH}Total,13,4\n",
    ],
)
def test_rows_that_are_only_named_like_totals_stay(body):
    assert len(from_file(HEAD + body)) == body.count("\n")


def test_joined_exports_are_no_second_table():
    assert len(from_file(f"{HEAD}{NORTH}{SOUTH}\n{HEAD}{NORTH}")) == 6


def test_accounting_cells_are_numbers():
    data = from_file('a,b\n" $   1,200.50 ",1\n" $ (300.00)",4\n" $ -   ",2\n" $ -   ",9\n')
    assert data.cleaned("a").tolist() == [1200.5, -300, 0, 0]


def test_a_zone_of_one_digit_counts():
    log = "case,event,time\na,y,2024/01/05 1:30:00 PM GMT+0\na,x,2024/01/05 2:00:00 PM GMT+1\n"
    assert sequences(from_file(log)) == [[["x"], ["y"]]]


def test_the_index_name_below_stacked_headers_is_no_row():
    columns = pd.MultiIndex.from_product([["Close"], ["AA", "BB"]], names=["Price", "Ticker"])
    days = pd.date_range("2024-01-01", periods=9, name="Date")
    data = from_file(pd.DataFrame(np.arange(18).reshape(9, 2) / 4, days, columns).to_csv())
    assert len(data) == 9
    assert list(data.frame) == ["Date", "AA", "BB"]


def test_a_note_in_the_margin_is_no_feature():
    data = from_file("a,b,,\n1.5,4,,\n2.5,7,,check this\n9.5,1,,\n3.5,3,,\n")
    assert roles(data) == {"a": "feature", "b": "feature", "column 3": "ignored"}


@pytest.mark.parametrize(
    "text",
    [
        lines("Order ID,Item 1,Item 2,Item 3", *(f"{7 * n},{r}" for n, r in enumerate(PADDED))),
        lines(
            "Item(s),Item 1,Item 2,Item 3",
            *(f"{len(items)},{row}" for items, row in zip(BOUGHT, PADDED, strict=True)),
        ),
        lines(",0,1,2", *(f"{n},{row}" for n, row in enumerate(PADDED))),
        lines(*(f"T{n + 9},{','.join(items)}" for n, items in enumerate(BOUGHT))),
        lines(*(f"2024-01-0{n // 2 + 1},{','.join(items)}" for n, items in enumerate(BOUGHT))),
        lines(*(f'"{",".join(items)}"' for items in BOUGHT)),
        ticked("", ""),
        ticked("WAHR", "FALSCH"),
    ],
)
@pytest.mark.parametrize("kind", [None, "baskets"])
def test_other_layouts_give_the_same_baskets(text, kind):
    assert list(map(set, baskets(from_file(text, kind=kind)))) == list(map(set, BOUGHT))


def test_a_padded_frame_is_baskets_but_answers_with_gaps_are_a_table():
    padded = pd.DataFrame([[*items, None, None][:3] for items in BOUGHT])
    assert list(map(set, baskets(loaded(padded)))) == list(map(set, BOUGHT))
    assert len(loaded(padded, view="ticks").take("features").names) == len(STOCK)
    assert loaded(padded.iloc[:, ::-1]).kind == "table"
    assert loaded(padded.assign(age=[30, 41, 30, 52, 19, 64])).kind == "table"


@pytest.mark.parametrize(
    "names",
    [
        "Rechnungsnummer,Artikel,Menge,Einzelpreis,Kundennummer,Datum",
        "facture,produit,quantité,prix unitaire,client,date",
        "id_pedido,producto,cantidad,precio,id_cliente,fecha",
    ],
)
def test_till_lines_are_known_in_other_languages(names):
    rows = (f"{n // 2},{STOCK[n % 3]},2,1.5,{n // 4},2024-01-1{n // 2}" for n in range(8))
    found = roles(from_file(lines(names, *rows)))
    assert list(found.values()) == ["basket", "item", "quantity", "price", "customer", "time"]


@pytest.mark.parametrize(
    ("names", "kind"),
    [
        ("Fall,Aktivität,Zeitstempel,x", None),
        ("user_pseudo_id,event_name,event_timestamp,x", None),
        ("CaseID,ActivityID,CompleteTimestamp,x", None),
        ("ticket_id,status,changed_at,agent", "events"),
    ],
)
def test_logs_are_known_under_other_names(names, kind):
    rows = (f"{n // 4},{STOCK[n % 3]},2024-01-1{n},{'pq'[n % 2]}" for n in range(8))
    found = roles(from_file(lines(names, *rows), kind=kind))
    assert list(found.values()) == ["case", "event", "time", "ignored"]


def test_one_customer_entered_twice_makes_no_log():
    rows = (f"{n % 30},{STOCK[n % 3]},2024-01-{n + 1:02},{n * n}" for n in range(31))
    data = from_file(lines("user_id,action,date,income", *rows))
    assert (data.kind, len(data)) == ("table", 31)


def test_a_doubtful_name_is_an_id_only_over_serial_numbers():
    random = np.random.default_rng(0)
    serial, small = random.integers(10**8, 10**9, 60), random.integers(0, 40, 60)
    names = ["phone", "CLIENTNUM", "Nr.", "index", "income"]
    for numbers, role in (serial, "id"), (random.permutation(99)[:60], "id"), (small, "feature"):
        data = loaded(pd.DataFrame(dict.fromkeys(names, numbers)))
        assert list(roles(data).values()) == [role] * 4 + ["feature"]
        assert ("named like an id" in said(data)) == (role == "id")


@pytest.mark.parametrize("every_line", [True, False])
def test_rows_saved_as_one_quoted_cell_are_still_rows(every_line):
    rows = ["x,town,n", '1.5,"Rome, IT",4', "2.5,Oslo,9", "7.5,Bern,1"]
    saved = (
        '"' + row.replace('"', '""') + '"' if every_line or '"' in row else row for row in rows
    )
    assert from_file(lines(*saved)).frame.equals(from_file(lines(*rows)).frame)


@pytest.mark.parametrize("cells", [["1,5", "2,25", "7,5"], ["Rome, IT", "Oslo, NO", "Bern, CH"]])
def test_one_quoted_column_stays_one(cells):
    assert from_file(lines(*(f'"{cell}"' for cell in cells))).frame.shape[1] == 1


def test_numbers_that_tabs_and_spaces_line_up():
    doubled = from_file("1.5\t2.5\t1\n3.5\t\t4.5\t2\n5.5\t6.5\t\t1\n")
    assert doubled.frame.to_numpy().tolist() == [[1.5, 2.5, 1], [3.5, 4.5, 2], [5.5, 6.5, 1]]
    mixed = from_file(
        '18.0   8   307.0\t"big red car"\n15.0   6   350.0\t"van"\n9.0   4   9.5\t"a b"\n'
    )
    assert mixed.frame.iloc[0].tolist() == [18, 8, 307, "big red car"]
    gaps = from_file("1.5\t2.5\t\n\t4.5\t2\n5.5\t\t1\n")
    assert [column.missing for column in gaps.columns] == [1, 1, 1]


def test_a_unit_needs_no_space_but_a_seat_is_no_number():
    data = from_file("weight,seat\n1.37kg,12A\n2kg,14A\n0.9kg,12A\n")
    assert [column.type for column in data.columns] == ["numeric", "category"]
    assert data.cleaned("weight").tolist() == [1.37, 2, 0.9]
    assert data.frame["weight"].tolist() == ["1.37kg", "2kg", "0.9kg"]


def test_decimals_with_many_marks_say_why_they_are_no_numbers():
    text = lines("x,y", *(f"{n * n}.5{' p' * (n % 4 == 0)},{n % 7}" for n in range(24)))
    assert "set types to x=numeric" in said(from_file(text))
    settled = from_file(text, types="x=numeric")
    assert settled.columns[0].missing == 6
    assert "set types" not in said(settled)

"""Till lines as baskets, journeys, customers and ticks, and event logs as cases."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import clusterdeck as cd
from clusterdeck.engine.features.prepared import NOT_OFFERED
from clusterdeck.engine.kinds import checks, clock
from tests.engine.loading import baskets, from_file, loaded, refused, roles, said, sequences

COLUMNS = ["InvoiceNo", "Description", "Quantity", "InvoiceDate", "UnitPrice", "CustomerID"]
TILL = pd.DataFrame(
    [
        ("1", "tea", 2, "2024-01-01", 2.0, "007"),
        ("1", "jam", 1, "2024-01-01", 5.0, "007"),
        ("2", "tea", 1, "2024-01-02", 2.0, "7"),
        ("C3", "jam", 1, "2024-01-20", 5.0, "007"),
        ("4", "egg", 6, "2024-01-11", 0.5, "007"),
        ("5", "tea", -1, "2024-01-12", 2.0, "9"),
        ("6", "egg", 1, "2024-01-21", 0.5, None),
    ],
    columns=COLUMNS,
)


def by_pandas(lines):
    """Recency, frequency and spend, the plain way."""
    lines = lines.assign(InvoiceDate=pd.to_datetime(lines["InvoiceDate"]))
    back = (lines["Quantity"] < 0) | (lines["UnitPrice"] < 0)
    back |= lines["InvoiceNo"].astype(str).str.startswith("C")
    cost = lines["Quantity"] * lines["UnitPrice"]
    orders = lines[~back].groupby("CustomerID")
    recency = (lines["InvoiceDate"].max() - orders["InvoiceDate"].max()).dt.days
    spend = cost.where(~back, -cost.abs()).groupby(lines["CustomerID"]).sum()
    measures = {"recency": recency, "frequency": orders["InvoiceNo"].nunique(), "spend": spend}
    return pd.DataFrame(measures).dropna(subset="frequency"), lines[~back]


def assert_same_customers(data, expected):
    found = data.frame.set_index("CustomerID")
    assert list(found.index) == list(expected.index)
    np.testing.assert_allclose(found[expected.columns], expected, atol=1e-6)


def test_cancellations_are_no_purchases_and_are_counted():
    data = loaded(TILL)
    assert baskets(data) == [["jam", "tea"], ["tea"], ["egg"], ["egg"]]
    assert "2 rows of cancellations" in said(data)
    assert data.source_rows.tolist() == [0, 1, 2, -1, 4, -1, 6]
    journeys = [[["jam", "tea"], ["egg"]], [["tea"]]]
    assert sequences(data) == sequences(loaded(TILL, view="journeys")) == journeys
    notices = " ".join(data.notices_on("sequences"))
    assert "1 row with no CustomerID" in notices
    assert "a basket for each" not in notices
    assert len(loaded(TILL, case="InvoiceNo")) == 4
    assert len(loaded(TILL, cancellations="keep")) == 6


def test_purchases_with_a_customer_and_a_date_but_no_invoice_are_journeys():
    lines = TILL[["CustomerID", "InvoiceDate", "Description"]][:3]
    assert sequences(loaded(lines)) == [[["jam", "tea"]], [["tea"]]]


def test_a_c_or_a_minus_is_not_always_a_cancellation():
    assert len(loaded(TILL.assign(InvoiceNo="C" + TILL["InvoiceNo"].str[-1], Quantity=1))) == 6
    assert len(loaded(TILL.iloc[:3].assign(UnitPrice=-1.0))) == 2
    bank = pd.DataFrame({"user": 1, "action": ["pay", "draw"], "step": [1, 2], "amount": [9, -5]})
    assert sequences(loaded(bank)) == [[["pay"], ["draw"]]]


def test_customers_have_netted_spend_and_every_line_is_accounted_for():
    data = from_file(TILL.to_csv(index=False), view="customers")
    assert data.frame.to_numpy().tolist() == [["007", 10, 2, 7], ["7", 19, 1, 2]]
    assert data.source_rows.tolist() == [0, 0, 1, 0, 0, -1, -1]
    for words in ("1 row with no CustomerID", "1 row of customers who only", "1 row of cancel"):
        assert words in said(data)
    assert (data.unit, roles(data)["CustomerID"]) == ("customer", "id")


LINE = st.tuples(
    st.integers(1, 6),
    st.sampled_from("abc"),
    st.integers(1, 3),
    st.dates(pd.Timestamp("2024-01-01").date(), pd.Timestamp("2024-03-01").date()).map(str),
    st.sampled_from([0.0, 0.1, 2.55]),
    st.integers(1, 4),
)


@given(st.lists(LINE, min_size=2, max_size=20), st.integers(0, 10))
def test_customers_equal_a_group_by(rows, returned):
    lines = pd.DataFrame(rows, columns=COLUMNS)
    lines.loc[: min(returned, len(lines) // 2) - 1, "Quantity"] *= -1
    assert_same_customers(loaded(lines, view="customers"), by_pandas(lines)[0])


def test_orders_need_no_items_and_dates_may_be_packed():
    text = "customer,when,total\na,20240131,5\na,20240201,7\nb,20240125,1\n"
    assert from_file(text, view="customers").frame.to_numpy().tolist() == [
        ["a", 0, 2, 12],
        ["b", 7, 1, 1],
    ]
    with refused(clock.DAY_OR_MONTH):
        from_file("customer,date\na,01/02/2024\nb,03/02/2024\n", view="customers")
    with refused(checks.ROLE_NEEDED, "customer"):
        loaded(pd.DataFrame({name: [0.5, 1.5] for name in "abcd"}), view="customers")


def shoppers():
    random = np.random.default_rng(0)
    customer = (random.pareto(1.0, 3000) * 30).astype(int) % 300
    day = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 300, 3000), unit="D")
    total = random.lognormal(3, 1, 3000)
    return pd.DataFrame({"customer": customer, "date": day, "total": total, "shop": customer % 2})


def test_skewed_measures_are_logged_so_that_segments_are_not_outliers():
    logged = cd.load(shoppers(), view="customers")
    plain = cd.load(shoppers(), view="customers", log=[])
    assert "logarithm: " in " ".join(logged.describe()["notices"])
    smallest = [np.bincount(data.run("kmeans", k=5).labels).min() for data in (logged, plain)]
    assert smallest[0] > 20 > smallest[1]


def test_conditions_and_choices_go_to_the_lines_or_the_view_by_their_column():
    where = ["total > 10", "frequency >= 3"]
    data = loaded(shoppers(), view="customers", where=where, ignore=["spend", "date"])
    assert [source.name for source in data.take("features").sources] == ["frequency"]
    counts = shoppers().query("total > 10").groupby("customer").size()
    assert data.frame["frequency"].tolist() == counts[counts >= 3].tolist()
    kept = data.source_rows >= 0
    assert kept.sum() == counts[counts >= 3].sum()
    owners = data.frame["customer"].to_numpy()[data.source_rows[kept]]
    assert (owners == shoppers()["customer"][kept]).all()


def test_a_refusal_names_the_view_that_gives_what_is_asked():
    with refused(NOT_OFFERED, "view to customers"):
        loaded(TILL).take("features")
    with refused(NOT_OFFERED, "view to journeys"):
        loaded(TILL, view="ticks").take("sequences")
    with refused(NOT_OFFERED, "view to ticks"):
        loaded([["a"], ["a", "b"]], kind="baskets").take("features")
    with refused(NOT_OFFERED, "view to cases"):
        loaded(TILL, view="journeys").take("features")


def test_baskets_as_ticks_are_unscaled_zeros_and_ones():
    data = loaded(TILL, view="ticks")
    ticks = [[0, 1, 1], [0, 0, 1], [1, 0, 0], [1, 0, 0]]
    assert data.take("features").values.tolist() == ticks
    assert data.source_rows.tolist() == [0, 0, 1, -1, 2, -1, 3]
    listed = loaded([["class", "id"], ["id"], ["items"]], view="ticks").take("features")
    assert listed.values.tolist() == [[1, 1, 0], [0, 1, 0], [0, 0, 1]]


EVENT = st.tuples(st.integers(1, 4), st.sampled_from("abc"), st.integers(0, 50))


@given(st.lists(EVENT, min_size=1, max_size=25))
def test_cases_equal_a_group_by(rows):
    log = pd.DataFrame(rows, columns=["case", "activity", "time"])
    cases = loaded(log, view="cases").frame.set_index("case")
    times = log.groupby("case")["time"]
    assert cases["events"].tolist() == times.size().tolist()
    assert cases["duration"].tolist() == (times.max() - times.min()).tolist()
    counts = pd.crosstab(log["case"], log["activity"])
    assert cases[counts.columns].to_numpy().tolist() == counts.to_numpy().tolist()


def test_a_case_keeps_the_columns_that_do_not_change_within_it():
    text = (
        "case,activity,time,age,nurse\nNA,in,2024-01-01 09:00,70,x\nNA,out,2024-01-01 12:00,,y\n"
        "B,in,2024-01-02 09:00,,x\nB,in,2024-01-02 10:30,45,x\n"
    )
    data = from_file(text, view="cases")
    assert list(data.frame) == ["case", "events", "duration in hours", "in", "out", "age"]
    assert data.frame.to_numpy().tolist() == [["B", 2, 1.5, 2, 0, 45], ["NA", 2, 3, 1, 1, 70]]
    assert "nurse" in said(data)
    listed = loaded([["a", "a", "b"], ["b"]], kind="sequences", view="cases")
    assert listed.frame[["events", "a", "b"]].to_numpy().tolist() == [[3, 2, 1], [1, 0, 1]]


def test_new_rows_get_the_columns_and_units_of_the_first_view():
    times = pd.Timestamp("2024-01-01") + pd.to_timedelta([0, 72, 0, 96, 0, 1], unit="h")
    log = pd.DataFrame({"case": [1, 1, 2, 2, 3, 3], "activity": [*"abacaa"], "time": times})
    for view in ("cases", "ticks"):
        data = cd.load(log, view=view)
        new = data.transform(log[4:])
        assert new.to_numpy().tolist() == data.features[2:].to_numpy().tolist()


def test_a_filter_may_take_away_an_event_that_was_logged():
    log = pd.DataFrame({"case": [1, 1, 2, 2], "activity": [*"abac"], "time": range(4)})
    assert loaded(log, view="cases", log=["a", "c"], where="activity != c").recipe.log == ("a",)
    with pytest.raises(cd.InputError, match="typo"):
        loaded(log, view="cases", log=["typo"])


def test_online_retail_agrees_with_pandas(shared):
    path = shared / "baskets/online_retail.csv.gz"
    lines = pd.read_csv(path, dtype={"InvoiceNo": str})
    expected, bought = by_pandas(lines)
    assert_same_customers(loaded(lines, view="customers"), expected)
    data = loaded(path)
    assert len(data) == bought["InvoiceNo"].nunique()
    assert f"{len(lines) - len(bought):,} rows of cancellations" in said(data)
    steps = bought.dropna(subset="CustomerID").drop_duplicates(["CustomerID", "InvoiceDate"])
    assert len(data.take("sequences").element_starts) - 1 == len(steps)


@pytest.mark.parametrize("view", ["customers", "ticks"])
def test_a_view_does_not_depend_on_the_order_of_the_lines(view):
    one, other = (loaded(lines, view=view).frame for lines in (TILL, TILL[::-1]))
    pd.testing.assert_frame_equal(one, other)


def test_spend_is_the_sum_of_the_written_amounts():
    random = np.random.default_rng(0)
    cents, who = random.integers(1, 5000, 3000), random.integers(9, size=3000)
    lines = pd.DataFrame({"customer": who, "quantity": 3, "price": cents / 100})
    spend = loaded(lines, view="customers").frame["spend"]
    assert spend.tolist() == (np.bincount(who, 3 * cents) / 100).tolist()
    assert spend.tolist() != np.bincount(who, 3 * lines["price"]).tolist()
    thirds = pd.DataFrame({"customer": [1, 2], "amount": [1e6 / 3, 1e-9]})
    assert loaded(thirds, view="customers").frame["spend"].tolist() == [1e6 / 3, 1e-9]


@pytest.mark.parametrize(
    ("third", "items"),
    [("jam", {"jam"}), (" jam ", {"jam"}), ("?", {"?"}), ("n/a", set()), ("TEA", set())],
)
def test_an_item_may_be_a_mark_that_no_category_is(third, items):
    lines = pd.DataFrame({"basket": [1, 1, 1, 2, 2], "item": ["tea", "bun", third, "tea", "bun"]})
    found = cd.load(lines, basket="basket", item="item").run("itemsets", minsup=0.5)
    assert set(found.input.names) == {"tea", "bun"} | items

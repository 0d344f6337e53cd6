import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clusterdeck.engine.features import prepared
from clusterdeck.engine.kinds import clock, form, long_form
from clusterdeck.engine.kinds.checks import ROLE_NEEDED, SAME_COLUMN
from clusterdeck.engine.reading import dates
from tests.engine.loading import baskets, from_file, loaded, refused, roles, said, sequences

TIMES = ["2024-02-01 13:05", "2023-12-31 23:00", "2024-02-01 00:30", "2024-01-15 12:10"]
LOG = pd.DataFrame({"user": "u1", "page": list("DACB"), "at": pd.to_datetime(TIMES)})
IN_ORDER = [[["A"], ["B"], ["C"], ["D"]]]
TILL = pd.DataFrame(
    [
        (1, "tea", "ann", "2024-01-01", 2.0),
        (1, "jam", "ann", "2024-01-01", 5.0),
        (2, "tea", "bob", "2024-01-02", 2.0),
        (3, "tea", "ann", "2024-01-03", 3.0),
        (3, "egg", "ann", "2024-01-03", 3.0),
    ],
    columns=["InvoiceNo", "Description", "CustomerID", "InvoiceDate", "Spend"],
)


def log(*rows):
    return "case,event,time\n" + "\n".join(rows)


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d %H:%M:%S",
        "%Y-%m-%dT%H:%M:%S.%fZ",
        "%Y/%m/%d %H:%M",
        "%d/%m/%Y %H:%M",
        "%m/%d/%Y %I:%M %p",
        "%m/%d/%y %H:%M",
        "%d.%m.%Y %H:%M:%S",
        "%d %b %Y %H:%M",
        "%d-%b-%y %H:%M",
        "%A, %B %d, %Y %I:%M%p",
        "%Y%m%d%H%M",
    ],
)
def test_date_spellings_give_one_order(spelling):
    data = from_file(LOG.to_csv(index=False, date_format=spelling))
    assert (data.kind, sequences(data)) == ("events", IN_ORDER)


def test_typed_split_and_zoned_times():
    assert sequences(loaded(LOG)) == sequences(from_file(LOG.to_parquet())) == IN_ORDER
    split = LOG.assign(date=LOG["at"].dt.date, time=LOG["at"].dt.time).drop(columns="at")
    assert sequences(loaded(split)) == IN_ORDER
    zoned = log("1,B,2024-01-01T09:00-05:00", "1,A,2024-01-01T12:00+01:00")
    assert sequences(from_file(zoned)) == [[["A"], ["B"]]]
    nanoseconds = log("1,B,1700000000000000002", "1,A,1700000000000000001")
    assert sequences(from_file(nanoseconds)) == [[["A"], ["B"]]]


def test_day_or_month_first_is_asked_only_if_it_matters():
    doubtful = log("1,A,01/02/2024", "1,B,02/01/2024")
    with refused(clock.DAY_OR_MONTH, "01/02/2024"):
        sequences(from_file(doubtful))
    assert sequences(from_file(doubtful, date_order="mdy")) == [[["A"], ["B"]]]
    assert sequences(from_file(doubtful, date_order="dmy")) == [[["B"], ["A"]]]
    assert sequences(from_file(log("1,B,01/03/2024", "1,A,01/02/2024"))) == [[["A"], ["B"]]]
    with refused(dates.MIXED_DATE_ORDER):
        from_file(log("1,A,31/01/2024", "1,B,01/31/2024"))


def test_events_at_one_time_are_one_element():
    together = [f"e{n:02}" for n in range(20)]
    rows = ["1,C,09:20", "1,A,09:00", "1,B,09:10", *(f"2,{e},10:00" for e in reversed(together))]
    assert sequences(from_file(log(*rows))) == [[["A"], ["B"], ["C"]], [together]]


@pytest.mark.parametrize(
    "ids", [["NA", "007", "7", "9007199254740992", "9007199254740993"], ["NA", "7", "8"]]
)
def test_case_ids_are_kept_as_written(ids):
    data = from_file(log(*(f"{case},{event},{t}" for case in ids for t, event in enumerate("ab"))))
    assert len(data) == len(data.take("sequences")) == len(ids)
    assert data.frame["case"].tolist()[::2] == ids


def test_na_is_no_case_when_it_stands_for_many_missing_numbers():
    data = from_file(log("1,a,1", "1,b,2", "2,a,1", *["NA,a,1"] * 9))
    assert len(data) == 2
    assert "9 rows with no case" in said(data)


def test_unusable_rows_are_counted():
    data = from_file(log("1,a,1", "1,b,2", ",a,1", ",b,2", "2,,1", "3,a,"))
    assert sequences(data) == [[["a"], ["b"]]]
    for words in ("2 rows with no case", "1 row with no event", "1 row with no readable time"):
        assert words in said(data)


def test_without_a_time_the_rows_give_the_order():
    data = from_file("case,activity\n1,b\n2,a\n1,a\n")
    assert sequences(data) == [[["b"], ["a"]], [["a"]]]
    assert "order of the rows" in said(data)


ROW = st.tuples(st.integers(0, 3), st.sampled_from("abc"), st.integers(0, 2), st.integers(0, 2))


@given(st.lists(ROW, min_size=1, max_size=25), st.sampled_from([None, "spend"]))
def test_sequences_equal_a_group_by(rows, top_by):
    frame = pd.DataFrame(rows, columns=["case", "event", "time", "spend"])
    steps = [[step for _, step in case.groupby("time")] for _, case in frame.groupby("case")]
    overall = frame.drop_duplicates(["case", "event", "time"])["event"].value_counts()

    def top(step):
        spend = step.groupby("event")["spend"].sum() * bool(top_by)
        return [min(spend.index, key=lambda event: (-spend[event], -overall[event], event))]

    every = [[sorted(set(step["event"])) for step in case] for case in steps]
    assert sequences(loaded(frame, kind="events")) == every
    tops = sequences(loaded(frame, kind="events", per_step="top", top_by=top_by))
    assert tops == [list(map(top, case)) for case in steps]


def test_the_top_event_of_listed_sequences_is_the_most_frequent():
    assert sequences(loaded([[["a", "b"], "c"], ["b"]], per_step="top")) == [
        [["b"], ["c"]],
        [["b"]],
    ]


def test_till_lines_can_be_baskets_journeys_or_a_table():
    data = loaded(TILL)
    assert (data.kind, data.offers) == ("baskets", ("baskets", "sequences"))
    assert baskets(data) == [["jam", "tea"], ["tea"], ["egg", "tea"]]
    with refused(prepared.NOT_OFFERED, "kind to table"):
        data.take("features")
    journeys = loaded(TILL, kind="events", per_step="top", top_by="Spend")
    assert list(roles(journeys).values()) == ["basket", "event", "case", "time", "amount"]
    assert sequences(journeys) == [[["jam"], ["tea"]], [["tea"]]]
    assert baskets(journeys) == baskets(loaded(TILL, basket="CustomerID"))
    assert loaded(TILL, kind="table").offers == ("features", "baskets")
    assert baskets(from_file("1,tea\n1,jam\n2,tea\n", kind="baskets")) == [["jam", "tea"], ["tea"]]


def test_a_table_with_one_row_a_customer_is_no_log():
    assert loaded(TILL.drop_duplicates("CustomerID")).kind == "table"


def test_roles_that_cannot_work():
    with refused(ROLE_NEEDED):
        loaded(pd.DataFrame({name: [0.5, 1.5] for name in "abcd"}), kind="events")
    with refused(SAME_COLUMN):
        loaded(LOG, case="user", event="user")
    with refused(clock.NOT_A_TIME, "soon"):
        from_file(log("1,a,soon", "1,b,later"))
    with refused(long_form.NOTHING_USABLE):
        from_file(log("1,,1", "1,,2"), kind="events")
    with refused(form.NOT_NUMBERS):
        loaded(TILL, kind="events", per_step="top", top_by="Description")


def test_online_retail_as_journeys(shared):
    data = loaded(shared / "baskets/online_retail.csv.gz", kind="events", cancellations="keep")
    found = data.recipe.case, data.recipe.event, data.recipe.time
    assert found == ("CustomerID", "Description", "InvoiceDate")
    assert len(data.take("sequences")) == data.frame["CustomerID"].nunique()
    assert f"{data.frame['CustomerID'].isna().sum():,} rows with no CustomerID" in said(data)

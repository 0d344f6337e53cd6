"""Files that could be taken two ways, from the path to the result."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs

import clusterdeck as cd


@pytest.fixture
def saved(tmp_path):
    def save(lines):
        path = tmp_path / "file.csv"
        path.write_text(lines.replace(" / ", "\n") + "\n", encoding="utf-8")
        return path

    return save


DAY, EARLY, LATE = "2024-03-01", "2024-03-01 09:00", "2024-03-01 09:30"


@pytest.mark.parametrize(
    ("header", "first", "second", "clock"),
    [
        ("date,datetime", f"{DAY},{EARLY}", f"{DAY},{LATE}", "datetime"),
        ("signup_time,seen", f"{DAY},{EARLY}", f"{DAY},{LATE}", "seen"),
        ("date,timestamp", f"{DAY},1709283600", f"{DAY},1709285400", "timestamp"),
        ("date,step", f"{DAY},1", f"{DAY},2", "step"),
        ("step,dwell_time", "1,32", "2,11", "step"),
        ("order,created", f"2,{EARLY}", f"1,{LATE}", "created"),
        ("signup_date,date,time", f"{DAY},{DAY},23:00", f"{DAY},2024-03-02,01:00", "time"),
    ],
)
def test_events_are_ordered_by_the_column_that_is_their_clock(saved, header, first, second, clock):
    rows = [f"{user},b,{second} / {user},a,{first}" for user in ("u1", "u2")]
    result = cd.load(saved(" / ".join([f"user,page,{header}", *rows]))).run("sequences", minsup=1)
    assert result.to_frame()["items"].iloc[-1] == (("a",), ("b",))
    assert f"ordered by {clock}." in " ".join(result.notices)


@pytest.mark.parametrize(
    "lines",
    [
        "session_id,page,load_time / 1,a,32 / 1,b,11 / 2,a,25 / 2,b,4",
        "patient,task,reaction_time,age / 1,x,0.5,30 / 1,y,0.7,30 / 2,x,0.4,50",
        "bill,items,tip / 20,2,3.5 / 20,3,4.5 / 35,4,6",
    ],
)
def test_a_duration_is_no_clock_and_a_count_no_item(saved, lines):
    assert cd.load(saved(lines)).describe()["kind"] == "table"


def test_a_saved_index_is_no_feature_even_when_shuffled(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 2)), columns=["x", "y"])
    frame.sample(20, random_state=0).to_csv(tmp_path / "saved.csv")
    roles = [column["role"] for column in cd.load(tmp_path / "saved.csv").describe()["columns"]]
    assert roles == ["id", "feature", "feature"]


def test_codes_phone_numbers_and_units_come_back_as_written(saved):
    path = saved(
        "x,sku,tel,rate,fee / 1.5,1E3,+4915,5%,$1 / 2,2E5,+4916,7%,€2 / 9,12E1,+4917,9%,£3"
    )
    frame = cd.load(path, columns=["x", "rate"]).run("kmeans", k=2).to_frame()
    assert frame.iloc[1].tolist() == [2, "2E5", "+4916", "7%", "€2", 0]


def test_a_unit_is_read_past_only_if_the_whole_column_has_it(saved):
    data = cd.load(saved("n,size,mixed / 5,1.5 mm,1 kg / 3,2 mm,900 g / 8,9 mm,2 kg"), scale="none")
    assert [column["type"] for column in data.describe()["columns"]][1:] == ["numeric", "category"]
    path = saved("n,size / 5,1.5 mm / 5,2.5 mm / 5,9 mm")
    result = cd.load(path, scale="none").run("kmeans", k=2)
    assert result.scores["sse"] == 0.5
    assert result.to_frame()["size"][2] == "9 mm"


def test_asked_for_lists_may_hold_decimals_or_be_equally_long(saved):
    codes = saved("250.00,401.9 / 250.00,401.9,272.4 / 401.9 / 272.4,250.00")
    found = cd.load(codes, kind="baskets").run("itemsets", minsup=0.75).to_frame()
    assert set(found["items"]) == {("250.00",), ("401.9",)}
    assert len(cd.load(saved("home,find,buy / ad,cart,pay / ad,cart,exit"), kind="sequences")) == 3


def test_splitting_words_on_spaces_is_said(saved):
    notices = cd.load(saved("whole milk / rye bread / whole milk / soda")).describe()["notices"]
    assert "Spaces separate" in " ".join(notices)


def test_a_table_as_baskets_keeps_an_item_in_every_basket_and_has_its_own_notices():
    ticks = pd.DataFrame({"order_id": [7, 9, 4], "tea": True, "jam": [True, False, True]})
    result = cd.load(ticks).run("itemsets", minsup=0.5)
    assert set(result.to_frame()["items"]) == {("tea",), ("jam",), ("jam", "tea")}
    assert "order_id" in " ".join(result.notices)
    assert "cluster" not in " ".join(result.notices)


@pytest.mark.parametrize("seed", [7, 8, 13, 20, 24, 27])
def test_two_blobs_that_scaling_stretches_are_still_two(seed):
    values, _ = make_blobs(500, centers=2, random_state=seed)
    assert cd.load(values).run("kmeans").params["k"] == 2


def test_arrows_do_not_break_an_output_that_is_not_utf_8(saved):
    command = sys.executable, "-m", "clusterdeck", "run", "sequences", saved("1 -1 2 -1 -2")
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert rb"1 \u2192 2" in printed

"""Series as levels, against pandas, scipy and a plain loop."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import clusterdeck as cd

WALK = np.random.default_rng(0).normal(size=600).cumsum()


def sequences(frame, **how):
    return cd.load(frame, kind="series", **how).run("episodes", minsup=1).input


def events(found):
    times = np.repeat(found.times, np.diff(found.element_starts))
    return [(time, found.names[item]) for time, item in zip(times, found.items, strict=True)]


def episodes(frame, window, **how):
    result = cd.load(frame, kind="series", **how).run("episodes", window=window, minsup=1e-6)
    return {tuple(event for (event,) in items) for items in result.to_frame()["items"]}


@pytest.mark.parametrize("levels", [2, 3, 12])
def test_levels_are_quantiles_or_sax_letters(levels):
    frame = pd.DataFrame({"x": WALK})
    by_count = sequences(frame, levels=levels).binned.levels[0]
    assert np.array_equal(by_count, pd.qcut(WALK, levels, labels=False))
    means = stats.zscore(WALK).reshape(-1, 4).mean(axis=1)
    letters = np.digitize(means, stats.norm.ppf(np.arange(1, levels) / levels))
    by_sax = sequences(frame, levels=levels, level_by="sax", average=4).binned.levels[0]
    assert np.array_equal(by_sax, letters.repeat(4))


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from([0.5, 1.5, 2.5, 2.5, np.nan]), max_size=12))
def test_directions_are_those_of_a_plain_loop(middle):
    values = [0.5] * 14 + middle + [1.5]
    expected, before = [], None
    for at in range(1, len(values)):
        change = values[at] - values[at - 1]
        now = (
            None if np.isnan(change) else ["x=flat", "x=rising", "x=falling"][int(np.sign(change))]
        )
        expected += [(at + 1, now)] * (now not in (None, before))
        before = now
    found = events(sequences(pd.DataFrame({"x": values}), level_by="direction"))
    assert [event for event in found if event[1] != "(gap)"] == expected


def test_a_gap_in_time_keeps_levels_apart():
    hours = pd.date_range("2024-01-01", periods=40, freq="h")
    values = np.repeat([1.5, 2.5, 3.5, 4.5], 10)
    joined = pd.DataFrame({"time": hours, "x": values})
    apart = joined.assign(time=hours + pd.to_timedelta((np.arange(40) >= 20) * 30, unit="D"))
    for window in (15, "15h"):
        assert ("x=2.5", "x=3.5") in episodes(joined, window, levels=4)
        assert ("x=2.5", "x=3.5") not in episodes(apart, window, levels=4)
        assert ("x=1.5", "x=2.5") in episodes(apart, window, levels=4)
    falls = apart.assign(x=np.arange(40) % 20 + 0.5)
    assert episodes(falls, 5, level_by="direction") == {("x=rising",)}
    direct = cd.load(apart, kind="series", levels=4).run("sequences", minsup=1, max_gap=1)
    assert (("x=2.5",), ("x=3.5",)) not in set(direct.to_frame()["items"])


def test_weekends_are_no_gaps():
    frame = pd.DataFrame({"date": pd.bdate_range("2024-01-01", periods=600), "x": WALK})
    assert "(gap)" not in sequences(frame).names


def test_a_run_is_one_event_unless_each_value_is_asked_for():
    frame = pd.DataFrame({"x": np.tile(np.repeat([1.5, 9.5], 50), 3)})
    assert episodes(frame, 60) == {("x=1.5",), ("x=9.5",), ("x=1.5", "x=9.5"), ("x=9.5", "x=1.5")}
    assert ("x=1.5",) * 3 in episodes(frame, 3, runs="each")


def test_a_few_columns_are_one_stream_and_many_series_are_cases():
    pair = pd.DataFrame({"lead": WALK[3:], "lag": WALK[:-3]})
    assert ("lead=high", "lag=high") in episodes(pair, 4)
    assert len(sequences(pair, series_as="cases")) == 2
    ramps = pd.DataFrame({f"s{n}": np.arange(30.5, 0, -1) ** (n + 1) for n in range(10)})
    frame = cd.load(ramps, kind="series").run("sequences", minsup=1).to_frame()
    assert frame.iloc[-1][["items", "count"]].tolist() == [(("high",), ("middle",), ("low",)), 10]


def test_levels_are_refused_for_a_log():
    with pytest.raises(cd.InputError, match="numeric series"):
        cd.load([["a", "b"]], kind="sequences", levels=4).run("episodes")


def test_curves_give_episodes_without_a_kind():
    frame = pd.DataFrame({"heat": WALK, "demand": np.roll(WALK, 3)})
    asked = cd.load(frame, kind="series").run("episodes", window=6).to_frame()
    assert len(asked)
    pd.testing.assert_frame_equal(cd.load(frame).run("episodes", window=6).to_frame(), asked)
    assert cd.load(frame).sweep("episodes", window=[6])["count"].tolist() == [len(asked)]


def test_other_tables_are_not_taken_for_curves():
    frame, noise = pd.DataFrame({"heat": WALK}), np.random.default_rng(1).normal(size=(600, 2))
    sorted_groups = noise + np.repeat([0, 30, 10], 200)[:, None]
    for table in (frame.sample(frac=1, random_state=0), frame.assign(step="on"), sorted_groups):
        with pytest.raises(cd.InputError, match="gives no sequences"):
            cd.load(table).run("episodes")


def test_clusters_of_times_offer_only_tables_that_they_have():
    frame = pd.DataFrame({"heat": WALK, "demand": WALK[::-1]})
    found = cd.load(frame, kind="series").run("kmeans", k=2)
    assert all(len(found.table(name)) for name in found.tables)

"""Episodes against a look into every single window."""

from collections import Counter
from itertools import combinations, product
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import clusterdeck as cd
from clusterdeck.engine.patterns.mining import effort
from clusterdeck.engine.patterns.windowed import windows

LOGS = st.lists(
    st.tuples(st.sampled_from("xy"), st.integers(0, 14), st.sampled_from("abc")),
    min_size=1,
    max_size=12,
)
quick = settings(max_examples=60, deadline=None, derandomize=True)


def load(rows, **more):
    frame = pd.DataFrame(rows, columns=["case", "time", "event"])
    return cd.load(frame, kind="events", case="case", event="event", time="time", **more)


def streams(rows, in_steps):
    for case in sorted({row[0] for row in rows}):
        times = sorted({time for own, time, _ in rows if own == case})
        yield {
            step if in_steps else time: {e for own, at, e in rows if (own, at) == (case, time)}
            for step, time in enumerate(times)
        }


def episodes_in(elements, serial):
    pool = elements if serial else sorted(set().union(*elements))
    parts = (part for size in range(len(pool)) for part in combinations(pool, size + 1))
    if serial:
        return {tuple((e,) for e in events) for part in parts for events in product(*part)}
    return set(parts)


def winepi(rows, width, in_steps, serial, stride=1):
    counts, total = Counter(), 0
    for stream in streams(rows, in_steps):
        for start in range(min(stream) - width + 1, max(stream) + 1):
            if (start - min(stream)) % stride == 0:
                total += 1
                inside = [events for at, events in stream.items() if start <= at < start + width]
                counts.update(episodes_in(inside, serial))
    return counts, total


def found(result):
    frame = result.to_frame()
    assert frame["items"].is_unique
    return dict(zip(frame["items"], frame["count"], strict=True))


@pytest.mark.parametrize(("serial", "room"), [(True, 0), (False, 0), (False, 999)])
@settings(quick, max_examples=40)
@given(LOGS, st.integers(1, 6), st.booleans(), st.sampled_from([0.01, 0.2, 0.5]))
def test_counts_are_those_of_every_window(serial, room, rows, width, in_steps, minsup):
    counts, total = winepi(rows, width, in_steps, serial)
    window, episode = width if in_steps else f"{width} units", "serial" if serial else "parallel"
    with mock.patch.object(windows, "_MOST_BASKET_ITEMS", room):
        result = load(rows).run("episodes", window=window, episode=episode, minsup=minsup)
    assert found(result) == {items: n for items, n in counts.items() if n / total >= minsup}
    assert np.allclose(result.to_frame()["support"] * total, result.to_frame()["count"])
    assert result.complete


@quick
@given(LOGS, st.integers(2, 6), st.booleans())
def test_matches_are_the_minimal_occurrences(rows, width, serial):
    episode = "serial" if serial else "parallel"
    result = load(rows).run("episodes", window=f"{width} units", episode=episode, minsup=0.01)
    table, cases = result.table("matches"), sorted({row[0] for row in rows})
    for row, own in table.groupby("pattern"):
        items, expected = result.to_frame()["items"][row], set()
        for case, stream in zip(cases, streams(rows, False), strict=True):
            spans = [
                (a, b)
                for a, b in product(stream, stream)
                if 0 <= b - a < width
                and items in episodes_in([e for at, e in stream.items() if a <= at <= b], serial)
            ]
            within = [(a, b) for a, b in spans if sum(a <= c and d <= b for c, d in spans) == 1]
            expected |= {(case, *span) for span in within}
        assert sorted(own.drop(columns="pattern").itertuples(index=False)) == sorted(expected)
    assert table["pattern"].nunique() == min((result.to_frame()["length"] > 1).sum(), 20)


def test_dates_and_decimals_count_like_whole_numbers():
    random = np.random.default_rng(0)
    rows = [("x", int(t), "abc"[random.integers(3)]) for t in random.integers(0, 90, 40)]
    expected = dict(winepi(rows, 5, False, True)[0])
    start = pd.Timestamp("2024-03-01 09:00")
    dated = load([(c, start + pd.Timedelta(minutes=t), e) for c, t, e in rows])
    assert found(dated.run("episodes", window="5min", minsup=1e-6)) == expected
    assert found(dated.run("episodes", window=5, window_in="minutes", minsup=1e-6)) == expected
    tenths = load([(c, 1000 + t / 10, e) for c, t, e in rows])
    assert found(tenths.run("episodes", window="0.5 units", minsup=1e-6)) == expected
    with pytest.raises(cd.InputError, match="plain numbers"):
        tenths.run("episodes", window="2h")


def test_too_many_windows_slide_in_strides(monkeypatch):
    monkeypatch.setattr(windows, "_MOST_WINDOWS", 1)
    rows = [("x", 1000 * n + n * n, "abc"[n * n % 3]) for n in range(9)]
    result = load(rows).run("episodes", window="3000 units", minsup=1e-6)
    stride = int(result.notices[0].split("every ")[1].split()[0])
    assert stride > 1
    assert found(result) == dict(winepi(rows, 3000, False, True, stride)[0])


@pytest.mark.parametrize(
    "text",
    [
        "time,event\n1,a\n2,b\n4,a\n5,b\n9,c",
        "Event;Timestamp\n" + "\n".join(f"{e};2024-01-31 09:0{n}" for n, e in enumerate("ababc")),
        "date,alarm\n" + "\n".join(f"2024-01-2{n},{e}" for n, e in enumerate("ababc")),
        "ts,event,severity\n1,a,low\n2,b,low\n4,a,high\n5,b,low\n9,c,low",
        "id,ts,event,host\n1,1,a,p\n2,2,b,p\n3,4,a,q\n4,5,b,q\n5,9,c,p",
    ],
)
@pytest.mark.parametrize("kind", [None, "events"])
def test_a_log_without_cases_is_one_stream(text, kind, tmp_path):
    (path := tmp_path / "log.csv").write_text(text)
    data = cd.load(path, kind=kind)
    assert len(data) == 1
    assert found(data.run("episodes", window=2, minsup=0.3))[("a",), ("b",)] == 2


def test_a_planted_episode_leads_and_vanishes_when_shuffled():
    random = np.random.default_rng(1)
    events = random.choice(list("defghijk"), 3000)
    for at in range(0, 2990, 20):
        events[[at, at + 2, at + 3]] = list("abc")

    def leader(stream):
        result = cd.load([list(stream)], kind="sequences").run("episodes", window=6, minsup=0.005)
        return result.to_frame().query("length == 3")["items"].iloc[0]

    assert leader(events) == (("a",), ("b",), ("c",))
    assert leader(random.permutation(events)) != (("a",), ("b",), ("c",))


def test_an_explosion_is_cut_and_says_from_where_it_is_complete(monkeypatch):
    data = cd.load([list("ab" * 200)], kind="sequences")
    cut = data.run("episodes", window=60, minsup=0.01, limit=300)
    assert not cut.complete
    assert 0 < len(cut) <= 300
    whole = data.run("episodes", window=60, minsup=cut.complete_from)
    assert whole.complete
    assert found(whole).items() <= found(cut).items()
    monkeypatch.setattr(effort, "_PASS_STEPS", 3e7)
    monkeypatch.setattr(effort, "_DESCENT_STEPS", 1e7)
    slow = cd.load([list("ab" * 201)], kind="sequences").run("episodes", window=60, minsup=0.01)
    assert not slow.complete
    assert f"complete from support {slow.complete_from}" in slow.notices[0]

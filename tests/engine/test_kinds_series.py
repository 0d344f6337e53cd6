"""Time series, wide and long, as levels and as returns."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import clusterdeck as cd
from clusterdeck.engine.kinds import clock, series
from tests.engine.loading import from_file, loaded, refused, said

DAYS = pd.date_range("2024-01-01", periods=60, name="date")
TICKERS = pd.Index(["AA", "BB", "CC", "DD", "EE", "ID"], name="ticker")
MOVES = np.random.default_rng(0).normal(0, 0.01, (60, 6))
WIDE = pd.DataFrame(np.exp(MOVES.cumsum(axis=0)) * 10.0 ** np.arange(6), DAYS, TICKERS)
LONG = WIDE.melt(value_name="close", ignore_index=False).reset_index()


def standardised(frame):
    return ((frame - frame.mean()) / frame.std()).to_numpy().T


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (WIDE.to_csv(), None),
        (WIDE[::-1].to_csv(date_format="%d/%m/%Y"), None),
        (WIDE.to_csv(index=False), "series"),
        (LONG.sample(frac=1, random_state=0).to_csv(index=False), None),
        (LONG.assign(volume=7).to_csv(index=False), "series"),
        (WIDE.T.to_csv(), "series"),
        (WIDE.T.set_axis(range(1960, 2020), axis=1).to_csv(index_label="Year"), "series"),
    ],
)
def test_every_layout_gives_a_row_per_series(text, kind):
    data = from_file(text, kind=kind, row_per="series" if text.startswith("AA") else None)
    assert (data.kind, data.unit, data.frame.iloc[:, 0].tolist()) == (
        "series",
        "series",
        [*TICKERS],
    )
    np.testing.assert_allclose(data.take("features").values, standardised(WIDE), atol=1e-9)
    returns = from_file(text, view="returns", row_per="series").take("features").values
    np.testing.assert_allclose(returns, standardised(np.log(WIDE).diff()[1:]), atol=1e-9)


def test_an_array_may_have_its_times_either_way():
    walks = np.random.default_rng(0).normal(size=(40, 50)).cumsum(axis=1)
    across, down = (loaded(each, kind="series").take("features") for each in (walks, walks.T))
    assert across.values.shape == (40, 50)
    np.testing.assert_allclose(across.values, down.values)


def test_levels_times_and_the_way_back():
    np.testing.assert_allclose(loaded(WIDE, scale="none").take("features").values, WIDE.T)
    frame = loaded(LONG).frame
    restored = frame.iloc[:, 1:-2].mul(frame["spread"], axis=0).add(frame["centre"], axis=0)
    np.testing.assert_allclose(restored, WIDE.T)
    assert (frame["ticker"][loaded(LONG).source_rows].to_numpy() == LONG["ticker"]).all()
    for source in (WIDE, LONG):
        times = loaded(source, row_per="time")
        np.testing.assert_allclose(times.take("features").values, standardised(WIDE).T, atol=1e-9)
    assert len(loaded(WIDE, kind="series", ignore=["AA"])) == 5
    assert len(loaded(WIDE, kind="series", columns=["AA", "BB", "CC"])) == 3
    assert loaded(WIDE[["AA", "BB"]], kind="series").unit == "time"


def test_returns_over_gaps_bad_prices_and_uneven_spans():
    prices = pd.DataFrame({"day": range(5), "a": [1, 2, None, 8, 8], "b": [None, 5, 0, -1, 10]})
    data = loaded(prices, view="returns")
    expected = [[1, np.nan], [np.nan, np.nan], [2, np.nan], [0, 1]]
    np.testing.assert_allclose(data.frame[["a", "b"]] / np.log(2), expected)
    assert data.source_rows.tolist() == [-1, 0, 1, 2, 3]
    assert "2 prices" in said(data)
    assert "2 returns" in said(data)
    rows = loaded(prices, kind="series", row_per="series", scale="none")
    assert rows.take("features").values.tolist() == [[1, 2, 5, 8, 8], [3.5, 5, 0, -1, 10]]
    with refused(series.NO_RETURNS):
        loaded(-WIDE, view="returns")


def test_a_split_does_not_hide_what_a_share_moves_with():
    random = np.random.default_rng(0)
    moves = random.normal(0, 0.01, (300, 1)) + random.normal(0, 0.003, (300, 3))
    moves[100, 0] -= np.log(2)
    prices = pd.DataFrame(
        np.exp(moves.cumsum(axis=0)), pd.date_range("2020", periods=300), [*"abc"]
    )
    data = loaded(prices, view="returns")
    assert np.corrcoef(data.take("features").values)[0, 1] > 0.8 > 2 * np.corrcoef(moves.T)[0, 1]
    assert "1 return of 1 series" in said(data)


def test_repeated_and_doubtful_times():
    twice = loaded(pd.concat([LONG, LONG[:1].assign(close=0)]), kind="series", scale="none")
    assert twice.take("features").values[0, 0] == WIDE.iloc[0, 0] / 2
    assert "Averaged 1 value" in said(twice)
    with refused(clock.DAY_OR_MONTH):
        from_file("date,a\n01/02/2024,1.5\n02/01/2024,2.5\n", kind="series")


def test_the_public_series(shared):
    rates = loaded(shared / "series/exchange_rates_monthly.csv", view="returns")
    assert (len(rates), np.isfinite(rates.take("features").values).all()) == (34, True)
    demand = loaded(shared / "series/electricity_demand.csv", kind="series")
    assert demand.take("features").values.shape == (17_520, 3)
    sectors = pd.read_csv(shared / "series/sp500_2003_2008_sectors.csv")["sector"]
    stocks = cd.load(shared / "series/sp500_2003_2008_prices.csv.gz", view="returns")
    labels = stocks.run("kmeans", k=10).labels
    assert (
        adjusted_rand_score(labels, sectors) > 0.3 > 5 * adjusted_rand_score(labels[::-1], sectors)
    )

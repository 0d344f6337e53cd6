"""From a table that has been read to each of its views, against the same thing in plain pandas."""

import ast
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from benchmarks.timing import SHARED_DATA, Row, timed
from clusterdeck.engine.dataset import Table, prepare, read
from clusterdeck.engine.recipe import Recipe

_ROWS = 1_000_000


def _row(
    work: str,
    table: Table,
    settings: dict[str, Any],
    peer: Callable[[], Any],
    quality: Callable[[Any, Any, Any], str],
) -> Row:
    """`quality` is given the data set, what its methods take, and the peer's result."""

    def ours() -> tuple[Any, Any]:
        data = prepare(table, Recipe.of(**settings))
        return data, data.take(data.offers[0])

    seconds, found = timed(ours, 3)
    peer_seconds, expected = timed(peer, 2)
    return Row(work, seconds, "pandas", peer_seconds, "≥ 2x", quality(*found, expected))


def _scaled(frame: pd.DataFrame) -> pd.DataFrame:
    return (frame - frame.mean()) / frame.std()


def _cells(_: Any, features: Any, expected: pd.DataFrame) -> str:
    return f"cells within {np.abs(features.values - expected.to_numpy()).max():.0e}"


def _groups(_: Any, lists: Any, expected: pd.Series) -> str:
    return f"{len(lists):,} of {len(expected):,} groups"


def _till_views(name: str, lines: pd.DataFrame) -> Iterator[Row]:
    table = read(lines)

    def back() -> pd.Series:
        negative = (lines["Quantity"] < 0) | (lines["UnitPrice"] < 0)
        return negative | lines["InvoiceNo"].str.startswith("C")

    def baskets() -> pd.Series:
        return lines[~back()].groupby("InvoiceNo")["Description"].agg(set)

    def journeys() -> pd.Series:
        steps = lines[~back()].groupby(["CustomerID", "InvoiceDate"])["Description"].agg(set)
        return steps.groupby(level=0).agg(list)

    def customers() -> pd.DataFrame:
        orders = lines[~back()].groupby("CustomerID")
        spend = (lines["Quantity"] * lines["UnitPrice"]).groupby(lines["CustomerID"]).sum()
        recency = (lines["InvoiceDate"].max() - orders["InvoiceDate"].max()).dt.days
        found = pd.concat([recency, orders["InvoiceNo"].nunique(), spend], axis=1).dropna()
        return _scaled(found)

    def ticks() -> pd.DataFrame:
        pairs = lines.loc[~back(), ["InvoiceNo", "Description"]].drop_duplicates()
        width = min(500, 2 * 10**7 // pairs["InvoiceNo"].nunique())
        common = pairs["Description"].value_counts().index[:width]
        pairs = pairs[pairs["Description"].isin(common)]
        return pairs.value_counts().unstack(fill_value=0).astype(float)

    def widths(_: Any, features: Any, expected: pd.DataFrame) -> str:
        return f"{int(features.values.sum()):,} ticks; pandas {int(expected.sum().sum()):,}"

    yield _row(f"{name} to baskets", table, {}, baskets, _groups)
    yield _row(f"{name} to journeys", table, {"view": "journeys"}, journeys, _groups)
    yield _row(f"{name} to customers", table, {"view": "customers", "log": []}, customers, _cells)
    yield _row(f"{name} to ticks", table, {"view": "ticks"}, ticks, widths)


def _generated_till(random: np.random.Generator) -> pd.DataFrame:
    invoice = np.sort(random.integers(0, _ROWS // 20, _ROWS))
    returned = invoice % 50 == 0
    return pd.DataFrame(
        {
            "InvoiceNo": np.char.add(np.where(returned, "C", ""), (invoice + 10**5).astype(str)),
            "Description": np.char.add("item ", (random.zipf(1.2, _ROWS) % 5000).astype(str)),
            "Quantity": random.integers(1, 12, _ROWS) * np.where(returned, -1, 1),
            "InvoiceDate": pd.Timestamp("2024") + pd.to_timedelta(10 * invoice, unit="min"),
            "UnitPrice": random.lognormal(size=_ROWS).round(2),
            "CustomerID": random.integers(0, 10_000, _ROWS // 20)[invoice],
        }
    )


def _cases(random: np.random.Generator) -> Row:
    log = pd.DataFrame(
        {
            "case": random.integers(0, _ROWS // 15, _ROWS),
            "activity": np.char.add("step ", random.integers(10, 30, _ROWS).astype(str)),
            "time": pd.Timestamp("2024") + pd.to_timedelta(random.integers(0, 10**7, _ROWS), "s"),
        }
    )

    def cases() -> pd.DataFrame:
        times = log.groupby("case")["time"]
        counts = log.groupby(["case", "activity"]).size().unstack(fill_value=0)
        days = (times.max() - times.min()) / pd.Timedelta(days=1)
        return _scaled(pd.concat([times.size(), days, counts], axis=1))

    return _row("1,000,000 events to cases", read(log), {"view": "cases", "log": []}, cases, _cells)


def _returns(random: np.random.Generator) -> Row:
    days = pd.date_range("2020", periods=2000, name="date")
    walks = np.exp(random.normal(0, 0.01, (len(days), _ROWS // len(days))).cumsum(axis=0))
    names = pd.Index([f"S{n:03}" for n in range(walks.shape[1])], name="ticker")
    long = pd.DataFrame(walks, days, names).melt(value_name="close", ignore_index=False)
    long = long.reset_index()

    def returns() -> pd.DataFrame:
        wide = long.pivot_table(index="date", columns="ticker", values="close")
        return _scaled(np.log(wide).diff()[1:]).T

    return _row("1,000,000 prices to returns", read(long), {"view": "returns"}, returns, _cells)


def _binned(random: np.random.Generator) -> Row:
    frame = pd.DataFrame(random.normal(size=(_ROWS, 5)), columns=[*"abcde"])

    def ranges() -> pd.DataFrame:
        return pd.get_dummies(frame.apply(pd.qcut, q=4))

    return _row(
        "1,000,000 × 5 numbers to baskets", read(frame), {"view": "baskets"}, ranges, _groups
    )


def _cell_lists(random: np.random.Generator) -> Row:
    items = np.char.add("item ", random.integers(0, 999, (_ROWS // 4, 4)).astype(str))
    frame = pd.DataFrame({"items": list(map(str, items.tolist()))})

    def parsed() -> pd.Series:
        return frame["items"].map(ast.literal_eval)

    return _row("1,000,000 items in printed lists to baskets", read(frame), {}, parsed, _groups)


def _graph(random: np.random.Generator) -> Row:
    sources, targets = random.integers(0, _ROWS // 10, (2, _ROWS))
    targets = np.where(random.random(_ROWS) < 0.7, targets // 8 * 8 + sources % 8, targets)
    table = read(pd.DataFrame({"source": sources, "target": targets}))
    seconds, features = timed(lambda: prepare(table, Recipe()).take("features"))
    labels = KMeans(8, n_init=3, random_state=0).fit_predict(features.values)
    agreement = adjusted_rand_score(labels, np.arange(len(labels)) % 8)
    work = "1,000,000 links to coordinates of 100,000 nodes"
    return Row(work, seconds, quality=f"ARI {agreement:.3f} with 8 planted communities")


def measure() -> Iterator[Row]:
    random = np.random.default_rng(0)
    retail = pd.read_csv(SHARED_DATA / "baskets/online_retail.csv.gz", parse_dates=["InvoiceDate"])
    yield from _till_views("online_retail", retail.astype({"InvoiceNo": str}))
    yield from _till_views("1,000,000 till lines", _generated_till(random))
    for row in (_cases, _returns, _binned, _cell_lists, _graph):
        yield row(random)

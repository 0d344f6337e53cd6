"""Event logs of a million rows in Chromium: from upload to the first Sankey, and slider steps."""

import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from benchmarks.slider import OURS, STEP
from benchmarks.timing import Row
from clusterdeck.engine.warm import warm
from tests.browser.driver import PATIENCE_MS, Tab, chromium, dashboard

ROWS = 1_000_000
STEPS = 5
LOOK_MS = 400
# Cases, distinct events, and the share of events that happen at once with the one before.
SHAPES = {
    "100,000 visits of 40 pages": (100_000, 40, 0),
    "300,000 short cases of 5,000 events": (300_000, 5_000, 0),
    "2,000 long cases of 20 events": (2_000, 20, 0),
    "40,000 cases of orders of 2,000 items": (40_000, 2_000, 0.7),
}


def measure() -> Iterator[Row]:
    warm()
    with tempfile.TemporaryDirectory() as home, dashboard(home) as base, chromium() as browser:
        for number, (name, shape) in enumerate(SHAPES.items()):
            path, log = Path(home) / f"log{number}.csv", event_log(*shape)
            csv.write_csv(pa.table(log), path)
            tab = Tab(browser, base)
            yield from _rows(tab, path, name, log)
            tab.page.context.close()


def event_log(cases: int, events: int, at_once: float) -> pd.DataFrame:
    """Common and rare events, half of which follow from the one before. Rows are in time order."""
    random = np.random.default_rng(0)
    case = np.sort(random.integers(cases, size=ROWS))
    odds = 1 / np.arange(1, events + 1)
    event = random.choice(events, ROWS, p=odds / odds.sum())
    follows = np.flatnonzero(random.random(ROWS) < 0.5)
    event[follows] = (event[follows - 1] * 3 + 1) % events
    waits = np.ceil(random.lognormal(4, 1.5, ROWS)) * (random.random(ROWS) >= at_once)
    seconds = pd.Series(waits).groupby(case).cumsum() + random.integers(10**7, size=cases)[case]
    log = {
        "case_id": pd.Series(case).astype(str).radd("c"),
        "event": pd.Series(event).astype(str).radd("/catalogue/section/page-"),
        "time": (seconds + 1.7e9).to_numpy().astype("datetime64[s]"),
    }
    return pd.DataFrame(log).sort_values("time", ignore_index=True)


def _rows(tab: Tab, path: Path, name: str, log: pd.DataFrame) -> Iterator[Row]:
    tab.open("data")
    start = time.perf_counter()
    tab.upload(path)
    loaded = time.perf_counter()
    tab.page.get_by_role("navigation").get_by_role("link", name="Journeys").click()
    tab.page.locator(".sankey-node").first.wait_for(timeout=PATIENCE_MS)
    drawn = time.perf_counter()
    tab.settled()
    mined = time.perf_counter() - start
    quality = f"{drawn - loaded:.2g} s of that on the page; patterns after {mined:.2g} s; "
    quality += _conservation(tab, log)
    yield Row(f"upload to first Sankey, {name}", drawn - start, target="5 s", quality=quality)
    for slider, key in ("minsup", "ArrowLeft"), ("depth", "ArrowRight"):
        seconds, thumb = [], tab.slider(slider)
        end = thumb.get_attribute("aria-valuemin" if key == "ArrowLeft" else "aria-valuemax")
        while len(seconds) < STEPS and thumb.get_attribute("aria-valuenow") != end:
            tab.page.wait_for_timeout(LOOK_MS)
            thumb.focus()
            seconds.append(thumb.evaluate(STEP, [OURS, key]))
        if seconds:
            quality = f"slowest {max(seconds):.2g} s; {_conservation(tab, log)}"
            middle = statistics.median(seconds)
            yield Row(f"{slider} step, {name}", middle, target="0.1 s", quality=quality)


def _conservation(tab: Tab, log: pd.DataFrame) -> str:
    sankey = tab.figure()["data"][0]
    columns = np.array(sankey["node"]["x"])[sankey["link"]["source"]]
    totals = set(pd.Series(sankey["link"]["value"]).groupby(columns).sum())
    return "columns hold every case" if totals == {log["case_id"].nunique()} else "cases are LOST"

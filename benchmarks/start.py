"""From starting the command to the first picture in a browser that is already open."""

import tempfile
import time
from collections.abc import Iterator

from benchmarks.timing import SHARED_DATA, Row
from tests.browser.driver import PATIENCE_MS, Tab, chromium, dashboard

FILES = {
    "the demo": [],
    "diamonds.csv.gz": [SHARED_DATA / "tables/diamonds.csv.gz"],
    "groceries.csv": [SHARED_DATA / "baskets/groceries.csv"],
    "sepsis_events.csv.gz": [SHARED_DATA / "sequences/sepsis_events.csv.gz"],
}


def measure() -> Iterator[Row]:
    with chromium() as browser:
        for name, arguments in FILES.items():
            with tempfile.TemporaryDirectory() as home:
                for cache, target in ("empty", "15 s"), ("filled", "4 s"):
                    tab, start = Tab(browser, ""), time.perf_counter()
                    with dashboard(home, *arguments, NUMBA_CACHE_DIR=f"{home}/kernels") as base:
                        tab.page.goto(base)
                        tab.page.wait_for_selector("[data-painted]", timeout=PATIENCE_MS)
                        seconds = time.perf_counter() - start
                        tab.settled()
                        tab.page.close()
                    yield Row(
                        f"first picture, {name}, {cache} compile cache", seconds, target=target
                    )

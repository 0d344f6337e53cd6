"""From starting a command to its end, or to the first picture in a browser that is already open."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial

from benchmarks.timing import SHARED_DATA, Row, timed
from tests.browser.driver import PATIENCE_MS, Tab, chromium, dashboard

FILES = {
    "the demo": [],
    "diamonds.csv.gz": [SHARED_DATA / "tables/diamonds.csv.gz"],
    "groceries.csv": [SHARED_DATA / "baskets/groceries.csv"],
    "sepsis_events.csv.gz": [SHARED_DATA / "sequences/sepsis_events.csv.gz"],
}


def measure() -> Iterator[Row]:
    iris = str(SHARED_DATA / "tables/iris.csv")
    for work, words, target in (
        ("import clusterdeck", ["-c", "import clusterdeck"], "0.5 s"),
        ("clusterdeck --help", ["-m", "clusterdeck", "--help"], "0.5 s"),
        ("clusterdeck run kmeans iris.csv", ["-m", "clusterdeck", "run", "kmeans", iris], "2 s"),
    ):
        run = partial(subprocess.check_output, [sys.executable, *words])
        yield Row(f"`{work}`", timed(run, 3)[0], target=target)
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

"""From a click in the header to the next page's picture, in Chromium."""

import statistics
import tempfile
from collections.abc import Iterator

from benchmarks.timing import SHARED_DATA, Row
from clusterdeck.engine.warm import is_warm, warm
from tests.browser.driver import PATIENCE_MS, Tab, chromium, dashboard

# The pages that each file suits.
FILES = {
    "tables/diamonds.csv.gz": ("data", "cluster", "map", "sensitivity", "segments", "network"),
    "baskets/online_retail.csv.gz": ("data", "rules", "journeys", "learn"),
}
_ROUNDS = 3
# Seconds until the browser has produced a frame with the page's cards, and one with its picture.
_CHANGE = """async (link, patience) => {
    const start = performance.now();
    const reached = async (test) => {
        if (!(await until(test, patience / 1000))) throw new Error("The page did not come.");
        await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
        return (performance.now() - start) / 1000;
    };
    link.click();
    const page = () => document.querySelector(`.page.${link.dataset.page}`);
    return Promise.all([reached(page), reached(() => page()?.querySelector("[data-painted]"))]);
}"""


def measure() -> Iterator[Row]:
    if not is_warm():
        warm()
    with tempfile.TemporaryDirectory() as home, chromium() as browser:
        for file, pages in FILES.items():
            with dashboard(home, SHARED_DATA / file) as base:
                tab = Tab(browser, base)
                tab.open(pages[-1])
                rounds = [[_change(tab, page) for page in pages] for _ in range(1 + _ROUNDS)]
                tab.page.close()
            for page, first, *later in zip(pages, *rounds, strict=True):
                seconds = statistics.median(painted for _, painted in later)
                quality = "first visit: cards after {:.2g} s, result after {:.2g} s".format(*first)
                work = f"change to {page}, {file.partition('/')[2]}"
                yield Row(work, seconds, target="0.5 s", quality=quality)


def _change(tab: Tab, page: str) -> list[float]:
    seconds = tab.page.locator(f"#top nav a[data-page={page}]").evaluate(_CHANGE, PATIENCE_MS)
    tab.settled()
    return seconds

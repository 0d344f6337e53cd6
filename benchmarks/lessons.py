"""From a press on Step to the painted frame, for each step of each lesson, in Chromium."""

import statistics
import tempfile
from collections.abc import Iterator

from benchmarks.slider import OURS, STEP
from benchmarks.timing import Row
from clusterdeck.engine.warm import is_warm, warm
from clusterdeck.pages.learn.contents import NAMES
from tests.browser.driver import PATIENCE_MS, Tab, chromium, dashboard

_READ_MS = 150


def measure() -> Iterator[Row]:
    if not is_warm():
        warm()
    with tempfile.TemporaryDirectory() as home, dashboard(home) as base, chromium() as browser:
        tab = Tab(browser, base)
        lessons = {name: list(_steps(tab, name)) for name in NAMES}
    every = [seconds for steps in lessons.values() for seconds in steps]
    slowest = max(NAMES, key=lambda name: statistics.median(lessons[name]))
    for work, steps in (f"all {len(NAMES)} lessons", every), (slowest, lessons[slowest]):
        quality = f"slowest of {len(steps)} steps {max(steps):.2g} s"
        yield Row(f"a step of {work}", statistics.median(steps), target="0.1 s", quality=quality)


def _steps(tab: Tab, name: str) -> Iterator[float]:
    for _ in range(int(tab.open(f"learn?lesson={name}")["steps"]) - 1):
        tab.page.wait_for_timeout(_READ_MS)
        yield tab.page.locator("body").evaluate(STEP, [OURS, "ArrowRight", PATIENCE_MS])
        tab.settled()

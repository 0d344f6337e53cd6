"""A method's page in Chromium: its first picture, a step of its first slider, and each view."""

import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlencode

import psutil
from playwright.sync_api import Browser
from playwright.sync_api import Error as BrowserError

from benchmarks.slider import OURS, step
from benchmarks.table.cases import Case
from benchmarks.table.figures import Figure
from benchmarks.table.processes import OUR_SECONDS
from benchmarks.timing import peak_megabytes
from tests.browser.driver import Tab, dashboard

_STEPS = 3
# A result that comes so much later than the first frame has a line of its own, and is not repeated.
_SLOW_SECONDS = 1
_FIGURE = "document.querySelector('#main-graph .js-plotly-plot')?.layout?.meta?.digest"
_VIEWS = "select[data-sets=plot] option:not(:checked), button[data-sets=show][aria-pressed=false]"
_OFFERED = "all => all.map((each) => [each.closest('[data-sets]').dataset.sets, each.value])"
_ENDS = "now", "min", "max"


def figures(window: Browser, case: Case, file: Path) -> Iterator[Figure]:
    """Each with the server's peak memory so far."""
    with tempfile.TemporaryDirectory() as home, dashboard(home, file) as base:
        server = max(psutil.Process().children(), key=psutil.Process.create_time)
        tab = Tab(window, base)
        tab.page.set_default_timeout(1000 * OUR_SECONDS)
        try:
            for what, seconds in _times(tab, case.page, {"method": case.method, **case.given}):
                yield Figure(what, seconds, peak_megabytes(server.pid))
        except BrowserError as error:
            yield Figure("next picture", None, quality=error.message.splitlines()[0])
        finally:
            tab.page.context.close()


def _times(tab: Tab, page: str, query: dict[str, object]) -> Iterator[tuple[str, float]]:
    """Comes from the Data page, as someone does who has just loaded the file."""
    tab.open("data")
    start = time.perf_counter()
    tab.page.evaluate("to => address.go(to[0], undefined, to[1])", [page, urlencode(query)])
    tab.page.locator(f".page.{page}").wait_for()
    framed, finished = _until(tab, f"{_FIGURE} || {OURS}"), _until(tab, OURS)
    yield "first frame", framed - start
    yield "result", finished - start
    _until_done(tab)
    yield from _step_times(tab)
    for name, value in tab.page.locator(_VIEWS).evaluate_all(_OFFERED):
        start = time.perf_counter()
        tab.page.evaluate("change => gate.set(change)", {name: value})
        yield f"view {value}", _until_done(tab) - start


def _step_times(tab: Tab) -> Iterator[tuple[str, float]]:
    slider = tab.page.get_by_role("slider").first
    if not slider.is_visible():
        return

    def room() -> dict[str, float]:
        now, low, high = (float(slider.get_attribute(f"aria-value{end}")) for end in _ENDS)
        return {"ArrowLeft": now - low, "ArrowRight": high - now}

    key, seconds, later = max(room(), key=room().get), [], 0.0
    while len(seconds) < _STEPS and room()[key] and later < _SLOW_SECONDS:
        seconds.append(step(slider, f"[{_FIGURE}, {OURS}].join()", key))
        framed = time.perf_counter()
        later = _until(tab, OURS) - framed
    if seconds:
        yield "step", statistics.median(seconds)
    if later >= _SLOW_SECONDS:
        yield "step, to its result", seconds[-1] + later
    _until_done(tab)


def _until_done(tab: Tab) -> float:
    return _until(tab, "view.state === 'done' && !gate.busy")


def _until(tab: Tab, condition: str) -> float:
    """The time at which it held. A view that fails raises its message at once."""
    tab.page.wait_for_function(f"""() => {{
        const view = document.getElementById("main-view").dataset;
        if (view.state === "failed") throw new Error(document.getElementById("alert").textContent);
        return {condition};
    }}""")
    return time.perf_counter()

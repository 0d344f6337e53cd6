"""A method's page in Chromium: its first picture, a step of its first slider, and each view."""

import statistics
from collections.abc import Iterator
from urllib.parse import urlencode

from benchmarks.slider import OURS, step
from benchmarks.table.cases import Case
from benchmarks.timing import timed
from tests.browser.driver import Tab

_STEPS = 3
_PAINTED = "() => document.getElementById('main-view')?.dataset.painted"
_VIEWS = "select[data-sets=plot] option:not(:checked), button[data-sets=show][aria-pressed=false]"
_OFFERED = "all => all.map((each) => [each.closest('[data-sets]').dataset.sets, each.value])"


def page_times(tab: Tab, page: str, query: dict[str, object]) -> Iterator[tuple[str, float]]:
    """Comes from the Data page, as someone does who has just loaded the file."""

    def enter() -> None:
        tab.page.evaluate("to => address.go(to[0], undefined, to[1])", [page, urlencode(query)])
        tab.page.locator(f".page.{page}").wait_for()
        tab.page.wait_for_function(_PAINTED)

    tab.open("data")
    yield "first picture", timed(enter)[0]
    tab.settled()
    slider = tab.page.get_by_role("slider").first
    if slider.is_visible():
        now, low, high = (float(slider.get_attribute(f"aria-value{end}")) for end in _ENDS)
        key = "ArrowRight" if high - now > now - low else "ArrowLeft"
        steps = min(_STEPS, int(high - low)) if high.is_integer() and high > 1 else _STEPS
        yield "step", statistics.median(step(slider, OURS, key) for _ in range(steps))
        tab.settled()
    for name, value in tab.page.locator(_VIEWS).evaluate_all(_OFFERED):
        yield f"view {value}", timed(lambda change={name: value}: _change(tab, change))[0]


def method_times(tab: Tab, case: Case) -> Iterator[tuple[str, float]]:
    return page_times(tab, case.page, {"method": case.method, **case.given})


_ENDS = "now", "min", "max"


def _change(tab: Tab, change: dict[str, str]) -> None:
    tab.page.evaluate("change => gate.set(change)", change)
    tab.settled()

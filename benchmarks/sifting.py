"""Sifting a million rules in the engine, and from a key press to the painted frame in Chromium."""

import statistics
import tempfile
from collections.abc import Callable, Iterator
from functools import partial

import pandas as pd
from playwright.sync_api import Browser

import clusterdeck as cd
from benchmarks.slider import LOOK_MS, OURS, step
from benchmarks.timing import SHARED_DATA, Row, timed
from clusterdeck.engine.results import PatternResult
from tests.browser.driver import Tab, chromium, dashboard

CHESS = SHARED_DATA / "baskets/chess.dat"
MILLION = {"minsup": 0.62, "minconf": 0.8}
STEPS = 7

# From an event until the table's first rows have changed, and the next frame has them.
TABLE_STEP = """async (element, text) => {
    const read = () => [...document.querySelectorAll("#rows .ag-row")].map((r) => r.textContent);
    const frame = () => new Promise(requestAnimationFrame);
    const before = read().sort().join();
    const start = performance.now();
    element.focus();
    if (text === null) element.click();
    else element.value = text;
    element.dispatchEvent(new InputEvent("input", {bubbles: true}));
    while (read().includes("") || [before, ""].includes(read().sort().join())) await frame();
    await frame();
    return (performance.now() - start) / 1000;
}"""

Peer = Callable[[pd.DataFrame], pd.DataFrame]
_SIFTS: list[tuple[str, dict[str, object], Peer]] = [
    ("sort", {"sort": "-lift"}, lambda frame: frame.nlargest(100, "lift")),
    (
        "filter and sort",
        {"min_confidence": 0.95, "max_length": 6, "sort": "-leverage"},
        lambda frame: frame.query("confidence >= 0.95 & length <= 6").nlargest(100, "leverage"),
    ),
    (
        "first search by item",
        {"with_left": "42", "sort": "-lift"},
        lambda frame: frame[["42" in side for side in frame["antecedent"]]].nlargest(100, "lift"),
    ),
]


def measure() -> Iterator[Row]:
    yield from _engine()
    with tempfile.TemporaryDirectory() as home, chromium() as browser:
        for file in ("groceries.csv", "retail.dat.gz"):
            with dashboard(home, SHARED_DATA / "baskets" / file) as base:
                yield _minsup_step(browser, base, "", file)
        with dashboard(home, CHESS) as base:
            query = "&".join(f"{name}={value}" for name, value in MILLION.items())
            yield _minsup_step(browser, base, query, "chess")
            yield _minsup_step(browser, base, f"{query}&redundant=keep", "chess, with redundant")
            yield from _table_steps(browser, base, f"{query}&redundant=keep")


def _engine() -> Iterator[Row]:
    cd.load(CHESS).run("rules", minsup=0.9).check().sift(search="1", significant=True)
    frame = cd.load(CHESS).run("rules", **MILLION).to_frame()
    size = f"{len(frame):,} rules"
    for name, options, peer in _SIFTS:
        rules = cd.load(CHESS).run("rules", **MILLION)
        seconds, ours = timed(partial(_first_page, rules, **options))
        peer_seconds, theirs = timed(partial(peer, frame))
        quality = "same rows" if ours.equals(theirs.reset_index(drop=True)) else "rows DIFFER"
        yield Row(f"{name}, {size}", seconds, "pandas, frame ready", peer_seconds, "", quality)
    seconds, _ = timed(partial(_first_page, rules, with_right="52", sort="-lift"))
    yield Row(f"next search by item, {size}", seconds)
    seconds, verdicts = timed(lambda: rules.check().held_up)
    yield Row("mine 70% and check on the rest, chess", seconds, quality=f"held up: {verdicts}")


def _first_page(rules: PatternResult, **options: object) -> pd.DataFrame:
    return rules.sift(**options).head(100)


def _minsup_step(browser: Browser, base: str, query: str, name: str) -> Row:
    """Upwards from a given minsup, and else downwards from the default."""
    tab = Tab(browser, base)
    tab.open(f"rules?{query}")
    key = "ArrowRight" if query else "ArrowLeft"
    seconds = [step(tab.slider("minsup"), OURS, key) for _ in range(STEPS)]
    return _row(f"minsup step, {name}", seconds, tab, "0.1 s")


def _table_steps(browser: Browser, base: str, query: str) -> Iterator[Row]:
    actions = {
        "search": [("#search", text) for text in ("42", "=> 52", "56 => 7", "-58, 34", "66")],
        "filter": [("#filter", f"length = {length}") for length in range(3, 8)],
        "sort": [
            (f"[col-id={name}] .ag-header-cell-label", None)
            for name in ("count", "confidence", "lift", "conviction", "support")
        ],
    }
    for name, steps in actions.items():
        tab = Tab(browser, base)
        tab.open(f"rules?{query}")
        tab.page.locator("#rows .items").first.wait_for()
        size, seconds = tab.text("headline"), []
        for selector, text in steps:
            tab.page.wait_for_timeout(LOOK_MS)
            seconds.append(tab.page.locator(selector).evaluate(TABLE_STEP, text))
        yield _row(f"{name} to painted table, {size}", seconds, tab)


def _row(work: str, seconds: list[float], tab: Tab, target: str = "") -> Row:
    quality = f"slowest {max(seconds):.2g} s; ends at {tab.text('headline')}"
    tab.page.close()
    return Row(work, statistics.median(seconds), target=target, quality=quality)

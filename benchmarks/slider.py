"""From a key press on a slider to the painted frame, in Chromium, beside a plain Dash app."""

import io
import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import Browser, Locator
from sklearn.datasets import make_blobs

import clusterdeck as cd
from benchmarks.timing import SHARED_DATA, Row
from clusterdeck.engine.warm import warm
from tests.browser.driver import PATIENCE_MS, Tab, chromium, dashboard, running

ROWS = 100_000
STEPS = 13
# Between key presses, for both apps: a hand that steps, looks, and steps again.
LOOK_MS = 700
_OTHER_SLIDERS = {
    "hdbscan": "min_cluster_size",
    "anomalies": "radius",
    **dict.fromkeys(("gmm", "spectral", "kmedoids", "kprototypes", "latent_class", "som"), "k"),
}

# The same clock for both apps: from the key event until the picture has changed, and the
# browser has produced the next frame with it.
STEP = """async (thumb, [picture, key, patience]) => {
    const read = new Function(`return ${picture}`);
    const frame = () => new Promise(requestAnimationFrame);
    const before = read();
    const end = thumb.getAttribute(key === "ArrowLeft" ? "aria-valuemin" : "aria-valuemax");
    if (end && thumb.ariaValueNow === end) throw new Error("The slider is at its end.");
    const start = performance.now();
    thumb.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true, cancelable: true}));
    while ([before, undefined].includes(read())) {
        if (performance.now() - start > patience) throw new Error("The picture did not change.");
        await frame();
    }
    await frame();
    await new Promise((resolve) => setTimeout(resolve));
    return (performance.now() - start) / 1000;
}"""
OURS = "document.getElementById('main-view').dataset.painted"
PLAIN = "document.querySelector('.js-plotly-plot')?.layout?.meta?.position"


def measure() -> Iterator[Row]:
    warm()
    with tempfile.TemporaryDirectory() as home, chromium() as browser:
        wide, narrow, small = (
            _blobs(Path(home), *shape) for shape in ((ROWS, 10), (ROWS, 2), (1_500, 2))
        )
        yield _cluster_step(browser, wide, "kmeans", "k", against_plain=True)
        yield _cluster_step(browser, narrow, "dbscan", "epsilon", against_plain=True)
        yield _cluster_step(browser, wide, "hierarchical", "k")
        yield _cluster_step(browser, narrow, "meanshift", "bandwidth")
        for method, name in _OTHER_SLIDERS.items():
            yield _cluster_step(browser, wide, method, name)
        yield _cluster_step(browser, small, "kmeans", "k")
        for file, page in (
            ("baskets/retail.dat.gz", "rules"),
            ("sequences/bike.spmf.txt", "journeys"),
        ):
            with dashboard(home, SHARED_DATA / file) as base:
                tab = Tab(browser, base)
                tab.open(page)
                seconds = [step(tab.slider("minsup"), OURS, "ArrowLeft") for _ in range(STEPS)]
            yield _row(f"minsup step, {page}, {Path(file).name}", seconds)


def _blobs(folder: Path, rows: int, columns: int) -> Path:
    values, _ = make_blobs(rows, columns, centers=6, random_state=3)
    path = folder / f"{rows:,} x {columns}.csv"
    pd.DataFrame(values).add_prefix("x").to_csv(path, index=False)
    return path


def _cluster_step(
    browser: Browser, file: Path, method: str, name: str, against_plain: bool = False
) -> Row:
    with dashboard(file.parent, file) as base:
        tab = Tab(browser, base)
        visited, seconds = [tab.open(f"cluster?method={method}")], []
        for _ in range(STEPS):
            slider = tab.slider(name)
            if slider.get_attribute("aria-valuenow") == slider.get_attribute("aria-valuemax"):
                break
            seconds.append(step(slider, OURS))
            visited.append(tab.painted())
        download = tab.page.request.get(base + tab.page.get_attribute("#download", "href"))
        labels = pd.read_csv(io.BytesIO(download.body()))["cluster"]
        tab.page.close()
    params = {key: value for key, value in visited[-1].items() if key != "method"}
    same = np.array_equal(labels, cd.load(file).run(method, **params).labels)
    quality = f"labels {'equal' if same else 'DIFFER from'} a fresh load's"
    work = f"{name} step, {method}, {file.stem}"
    if not against_plain:
        return _row(work, seconds, quality)

    script = str(Path(__file__).with_name("plain_dash.py"))
    arguments = str(file), method, params.get("min_samples", "0"), *(p[name] for p in visited)
    with running(sys.executable, script, *arguments) as base:
        page = Tab(browser, base).page
        page.goto(base)
        page.wait_for_function(f"{PLAIN} === 0", timeout=PATIENCE_MS)
        plain = [step(page.get_by_role("slider"), PLAIN) for _ in seconds]
        page.close()
    return _row(work, seconds, quality, statistics.median(plain))


def step(thumb: Locator, picture: str, key: str = "ArrowRight") -> float:
    thumb.page.wait_for_timeout(LOOK_MS)
    thumb.focus()
    return thumb.evaluate(STEP, [picture, key, PATIENCE_MS])


def _row(work: str, seconds: list[float], quality: str = "", plain: float | None = None) -> Row:
    quality = "; ".join(filter(None, [f"slowest {max(seconds):.2g} s", quality]))
    target = "8x" if plain else "0.1 s"
    return Row(work, statistics.median(seconds), "plain Dash", plain, target, quality)

"""A real server process and a real Chromium, for the browser tests and the benchmarks."""

import contextlib
import os
import re
import shutil
import subprocess
import sys
from urllib.parse import parse_qsl

from playwright.sync_api import expect, sync_playwright

WINDOW = {"width": 1366, "height": 768}
# The first use of a method may have to compile it.
PATIENCE_MS = 180_000
# Other tests run beside these, so Playwright's own 5 seconds are too few.
expect.set_options(timeout=30_000)


@contextlib.contextmanager
def running(*command, **environment):
    """Start a server that prints its address, and give that address."""
    process = subprocess.Popen(
        command, env=os.environ | environment, stdout=subprocess.PIPE, text=True, cwd=os.sep
    )
    try:
        yield re.search(r"http://\S+/", process.stdout.readline()).group()
    finally:
        process.terminate()
        process.communicate(timeout=30)


def dashboard(home, *arguments, **environment):
    command = sys.executable, "-m", "clusterdeck", *map(str, arguments), "--no-browser"
    return running(*command, "--port", "0", CLUSTERDECK_HOME=str(home), **environment)


def chromium_path():
    """The headless shell is the same engine, without the work of a browser's window."""
    names = "chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"
    return next(filter(None, map(shutil.which, names)), None)


@contextlib.contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path())
        yield browser
        browser.close()


class Tab:
    """One page of the dashboard, with a record of its errors and requests."""

    def __init__(self, browser, base, **options):
        self.base = base
        self.page = browser.new_context(**{"viewport": WINDOW} | options).new_page()
        self.errors, self.requests = [], []
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("console", lambda line: line.type == "error" and self.errors.append(line.text))
        self.page.on("request", lambda request: self.requests.append(request.url))

    def check_record(self):
        """Every test also proves: no console error, and no request that leaves the server."""
        own = self.base, "data:", "blob:"
        faults = self.errors + [url for url in self.requests if not url.startswith(own)]
        self.errors, self.requests = [], []
        assert not faults, faults

    def wipe(self):
        """Leave nothing of one test for the next."""
        self.page.goto("about:blank")
        protocol = self.page.context.new_cdp_session(self.page)
        stored = {"origin": self.base.rstrip("/"), "storageTypes": "local_storage"}
        protocol.send("Storage.clearDataForOrigin", stored)
        protocol.send("Page.resetNavigationHistory")
        protocol.detach()

    def open(self, path):
        self.page.goto(self.base + path)
        return self.settled()

    def settled(self, **expected):
        """Wait for a finished picture with these parameters, and give all of its parameters."""
        self.page.wait_for_function(
            """expected => {
                const alert = document.getElementById("alert")?.textContent;
                if (alert?.includes("fault in clusterdeck")) throw new Error(alert);
                const view = document.getElementById("main-view")?.dataset;
                if (view?.state !== "done" || gate.busy || !view.painted) return false;
                const painted = new URLSearchParams(view.painted);
                return Object.entries(expected).every(([name, value]) =>
                    [painted.get(name), Number(painted.get(name) ?? NaN)].includes(value));
            }""",
            arg=expected,
            timeout=PATIENCE_MS,
        )
        return self.painted()

    def painted(self):
        return dict(parse_qsl(self.page.locator("#main-view").get_attribute("data-painted") or ""))

    def address(self):
        return dict(parse_qsl(self.page.evaluate("location.search.slice(1)")))

    def slider(self, name):
        return self.page.get_by_role("slider", name=re.compile(f"^{name}:"))

    def step(self, name, key="ArrowRight"):
        """Press a key on a slider, and give the new value once it is painted."""
        slider = self.slider(name)
        before = slider.get_attribute("aria-valuenow")
        slider.press(key)
        self.page.wait_for_function(
            "([thumb, before]) => thumb.ariaValueNow !== before",
            arg=[slider.element_handle(), before],
        )
        value = float(slider.get_attribute("aria-valuenow"))
        self.settled(**{name: value})
        return value

    def type(self, name, value):
        box = self.page.get_by_label(f"Exact {name}", exact=True)
        box.fill(str(value))
        box.press("Enter")

    def choose(self, label, option):
        self.page.get_by_role("textbox", name=label, exact=True).click()
        self.page.get_by_role("option", name=re.compile(rf"\b{re.escape(option)}", re.I)).click()

    def upload(self, path):
        self.page.locator("#file").set_input_files(path)
        self.page.locator("#data-name").get_by_text(path.name).wait_for(timeout=PATIENCE_MS)
        return self.settled()

    def go(self, title):
        self.page.get_by_role("navigation").get_by_role("link", name=title).click()
        self.page.locator(f".page.{title.lower()}").wait_for()
        return self.settled()

    def figure(self, graph="main-graph"):
        return self.page.locator(f"#{graph} .js-plotly-plot").evaluate(
            "plot => ({data: plot.data, layout: plot.layout})"
        )

    def plot_area(self, graph="main-graph"):
        return self.page.locator(f"#{graph} .nsewdrag").bounding_box()

    def text(self, element):
        return self.page.locator(f"#{element}").inner_text()

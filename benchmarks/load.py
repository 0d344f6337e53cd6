"""Thirty visitors move a slider once a second, while one more runs t-SNE again and again.

Each server is measured for five minutes, or for as many seconds as LOAD_SECONDS says.
"""

import functools
import itertools
import math
import os
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from http.client import HTTPException
from pathlib import Path
from typing import Any

import numpy as np
import psutil

import clusterdeck as cd
from benchmarks import plain_dash
from benchmarks.classroom.browser import TOKEN, Browser, Connection, FailedError, Picture
from benchmarks.classroom.scenes import TSNE_ROWS, Scene, scenes, tsne_scene, walk
from benchmarks.timing import Row
from clusterdeck.engine.warm import is_warm, warm
from tests.browser.driver import dashboard, running

VISITORS = 30
PROMPT_SECONDS = 0.3
_FAILURES = FailedError, OSError, HTTPException

# A slider's stops, and where it stands at first.
Slider = tuple[list[float], float]


@dataclass
class Record:
    seconds: int
    # For each step, from when it was due until its picture or a later one had come.
    waits: list[float] = field(default_factory=list)
    pictures: list[tuple[Scene, float, Any]] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    maps: int = 0
    # The server's, once a second.
    megabytes: list[float] = field(default_factory=list)
    cpu_seconds: float = 0.0


class PlainBrowser(Connection):
    """Waits for each answer and skips to the newest value, which is kinder than Dash's own page."""

    def __init__(self, base: str, scene: Scene, folder: Path, seconds: int) -> None:
        super().__init__(base, timeout=seconds + 60)
        self.scene, self._table = scene, _table_for(scene, folder).stem

    def step(self, value: float, until: float = math.inf) -> bool:
        view = {"id": "view", "property": "data", "value": [self._table, self.scene.method, value]}
        call = {"output": "graph.figure", "outputs": {"id": "graph", "property": "figure"}}
        self.post("/_dash-update-component", call | {"inputs": [view], "changedPropIds": []})
        return True

    def look(self, until: float) -> None:
        """Nothing follows its picture."""

    def picture(self) -> None:
        """Its answers are not checked."""


def measure() -> Iterator[Row]:
    seconds = int(os.environ.get("LOAD_SECONDS", 300))
    if not is_warm():
        warm()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shown, large = scenes(folder, VISITORS), tsne_scene(folder)
        ours, sliders = clusterdeck_record(folder, shown, large, seconds)
        with dashboard(folder / "idle", "--token", TOKEN) as base:
            wrong = wrong_answers(base, ours.pictures)
        plain = _plain_record(folder, shown, large, sliders, seconds)

    work = f"{VISITORS} visitors for {seconds} s, beside t-SNE on {TSNE_ROWS:,} rows"
    checked = f"{wrong} of {len(ours.pictures):,} answers differ from an idle server's"
    for title, share, target, quality in (
        ("median", 50, "no error", f"{_outcome(ours)}; {checked}; plain Dash: {_outcome(plain)}"),
        ("95th percentile", 95, "0.3 s", f"{_prompt(ours)}; plain Dash: {_prompt(plain)}"),
        ("slowest", 100, "flat memory", f"{_memory(ours)}; plain Dash: {_memory(plain)}"),
    ):
        own, peer = (float(np.percentile(each.waits, share)) for each in (ours, plain))
        yield Row(f"{title} step, {work}", own, "plain Dash", peer, target, quality)


def clusterdeck_record(
    folder: Path, shown: Sequence[Scene], large: Scene, seconds: int
) -> tuple[Record, list[Slider]]:
    with dashboard(folder / "home", "--token", TOKEN) as base:
        browsers = [Browser(base, scene) for scene in shown]
        with ThreadPoolExecutor(len(shown)) as pool:
            sliders = list(pool.map(Browser.open, browsers))
        return _run(browsers, sliders, Browser(base, large), seconds), sliders


def wrong_answers(base: str, pictures: Sequence[tuple[Scene, float, Picture]]) -> int:
    """Pictures that are not of their value, or not to the byte what an idle server draws."""
    browsers = {scene: Browser(base, scene) for scene in {each[0] for each in pictures}}
    for browser in browsers.values():
        browser.open()  # Some parameters are held at their first values.
    linked = functools.cache(lambda scene, value, colors: browsers[scene].linked(value, colors))
    return sum(
        picture != linked(scene, value, picture.colors)
        or float(picture.params[scene.slider]) != value
        for scene, value, picture in pictures
    )


def _plain_record(
    folder: Path, shown: Sequence[Scene], large: Scene, sliders: Sequence[Slider], seconds: int
) -> Record:
    """Where scikit-learn lacks the method, the visitor has the cheapest scene, the first."""
    tables = folder / "plain"
    tables.mkdir()
    places = [at if scene.method in plain_dash.MODELS else 0 for at, scene in enumerate(shown)]
    for scene in (*(shown[at] for at in set(places)), large):
        data = cd.load(scene.data) if isinstance(scene.data, Path) else cd.load_demo(scene.data)
        data.features.to_csv(_table_for(scene, tables), index=False)
    with running(sys.executable, plain_dash.__file__, str(tables), PYTHONWARNINGS="ignore") as base:
        browsers = [PlainBrowser(base, shown[at], tables, seconds) for at in places]
        for browser, at in zip(browsers, places, strict=True):
            browser.step(sliders[at][1])
        mapper = PlainBrowser(base, large, tables, seconds)
        return _run(browsers, [sliders[at] for at in places], mapper, seconds)


def _table_for(scene: Scene, folder: Path) -> Path:
    return folder / f"{scene.data.parent.name if isinstance(scene.data, Path) else scene.data}.csv"


def _run(browsers: Sequence[Any], sliders: Sequence[Slider], mapper: Any, seconds: int) -> Record:
    record, start = Record(seconds), time.monotonic()
    server = max(psutil.Process().children(), key=psutil.Process.create_time)
    before, is_over = sum(server.cpu_times()[:2]), threading.Event()
    threading.Thread(target=_map_again, args=(mapper, record, is_over), daemon=True).start()
    phases = np.random.default_rng(0).random(len(browsers))
    with ThreadPoolExecutor(len(browsers)) as pool:
        hands = [
            pool.submit(_move, browser, walk(*sliders[at], seed=at), start + phases[at], record)
            for at, browser in enumerate(browsers)
        ]
        for second in range(1, seconds + 1):
            _sleep_until(start + second)
            record.megabytes.append(server.memory_info().rss / 2**20)
        record.cpu_seconds = sum(server.cpu_times()[:2]) - before
        is_over.set()
        for hand in hands:
            hand.result()
    return record


def _move(browser: Any, values: Iterator[float], start: float, record: Record) -> None:
    """The hand moves on time, whatever the server does. The newest value is the one to be sent."""
    unanswered: list[float] = []
    for step, value in zip(range(record.seconds), values, strict=False):
        unanswered.append(due := start + step)
        is_last = step == record.seconds - 1
        if time.monotonic() >= due + 1 and not is_last:
            continue
        _sleep_until(due)
        try:
            if browser.step(value, math.inf if is_last else due + 1):
                record.waits.extend([time.monotonic() - each for each in unanswered])
                record.pictures.append((browser.scene, value, browser.picture()))
                unanswered.clear()
                browser.look(due + 1)
        except _FAILURES as error:
            record.errors.append(repr(error))
    record.waits.extend([max(time.monotonic() - each, 1) for each in unanswered])


def _map_again(browser: Any, record: Record, is_over: threading.Event) -> None:
    """With a new seed each time, so that no map comes from the cache."""
    for seed in itertools.count(1):
        try:
            browser.step(seed)
            record.maps += not is_over.is_set()
        except _FAILURES as error:
            if not is_over.wait(1):
                record.errors.append(repr(error))
        if is_over.is_set():
            return


def _sleep_until(moment: float) -> None:
    time.sleep(max(moment - time.monotonic(), 0))


def _outcome(record: Record) -> str:
    first = f" (the first: {record.errors[0]})" if record.errors else ""
    cores = record.cpu_seconds / record.seconds
    return f"{len(record.errors)} errors{first}, {record.maps} maps finished, {cores:.1f} cores"


def _prompt(record: Record) -> str:
    share = np.mean(np.array(record.waits) <= PROMPT_SECONDS)
    return f"{share:.1%} of {len(record.waits):,} steps within {PROMPT_SECONDS} s"


def _memory(record: Record) -> str:
    fifths = np.array_split(record.megabytes, min(5, record.seconds))
    return f"peak MB in each fifth {', '.join(f'{each.max():.0f}' for each in fifths)}"

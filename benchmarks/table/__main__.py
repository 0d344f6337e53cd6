"""Measure the full table, and append a line for each figure to a CSV file.

Lines that the file has already are not measured again, so a run can be stopped and resumed.
"""

import argparse
import csv
import json
import resource
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import asdict, dataclass, fields
from functools import cache, partial
from itertools import product
from pathlib import Path

from playwright.sync_api import Browser
from playwright.sync_api import Error as BrowserError

from benchmarks.command import command
from benchmarks.table import browser
from benchmarks.table.cases import Case, case_of
from benchmarks.table.inputs import Input
from benchmarks.table.peers import PEERS
from clusterdeck.engine import registry
from clusterdeck.engine.warm import is_warm, warm
from tests.browser.driver import Tab, chromium, dashboard

ROWS = 1_000, 100_000, 1_000_000
SHAPES = "narrow", "wide"
DOORS = "python", "command", "browser"
# Pages that follow up on a clustering, or on the data alone.
OTHER_PAGES = "segments", "sensitivity"
_OUR_SECONDS = 180
# A peer is stopped at this multiple of our time, or after a few seconds if that is later.
_LEAD, _LEAST_PEER_SECONDS = 3, 3
_PEER_BYTES = 16 * 2**30
_opened = ExitStack()


@dataclass(frozen=True)
class Figure:
    what: str
    seconds: float | None
    megabytes: int | None = None
    quality: str = ""


def _fresh(side: str, case: Case, files: list[Path], params: object, limit: float) -> dict | str:
    """Its report, or why there is none."""
    words = [side, case.method, *map(str, files), json.dumps(params), str(limit)]
    done = subprocess.run(
        [sys.executable, "-m", "benchmarks.table.fresh", *words],
        capture_output=True,
        text=True,
        preexec_fn=partial(resource.setrlimit, resource.RLIMIT_DATA, (_PEER_BYTES, _PEER_BYTES)),
    )
    if done.returncode == -signal.SIGALRM:
        return f"stopped after {limit:.3g} s"
    if done.returncode:
        return "failed: " + (done.stderr.strip().splitlines() or ["killed"])[-1][:200]
    return json.loads(done.stdout.splitlines()[-1])


def _figure(what: str, report: dict | str) -> Figure:
    if isinstance(report, str):
        return Figure(what, None, quality=report)
    return Figure(what, report["seconds"], report["megabytes"], report["quality"])


def _python(case: Case, small: Path, file: Path, with_peers: bool) -> Iterator[Figure]:
    ours = _fresh("ours", case, [small, file], case.given, _OUR_SECONDS)
    yield _figure("clusterdeck", ours)
    if with_peers and case.method in PEERS and isinstance(ours, dict):
        limit = max(_LEAD * ours["seconds"], _LEAST_PEER_SECONDS) + PEERS[case.method].spare_seconds
        theirs = _fresh("peer", case, [small, file], ours["params"], limit)
        yield _figure(PEERS[case.method].name, theirs)


def _command(case: Case, file: Path) -> Iterator[Figure]:
    flags = [word for name, value in case.given.items() for word in (f"--{name}", str(value))]
    try:
        seconds, megabytes, _ = command("run", case.method, str(file), *flags, "--json")
    except subprocess.CalledProcessError:
        yield Figure("clusterdeck", None, quality="failed")
    else:
        yield Figure("clusterdeck", seconds, megabytes)


@cache
def _window() -> Browser:
    return _opened.enter_context(chromium())


def _browser(file: Path, times: Callable[[Tab], Iterator[tuple[str, float]]]) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as home, dashboard(home, file) as base:
        tab = Tab(_window(), base)
        tab.page.set_default_timeout(1000 * _OUR_SECONDS)
        try:
            yield from (Figure(what, seconds) for what, seconds in times(tab))
        except BrowserError as error:
            yield Figure("next picture", None, quality=error.message.splitlines()[0])
        finally:
            tab.page.context.close()


def _figures(name: str, door: str, given: Input, folder: Path, peers: bool) -> Iterator[Figure]:
    file = given.path(folder)
    if name in OTHER_PAGES:
        return _browser(file, partial(browser.page_times, page=name, query=case_of("kmeans").given))
    case, small = case_of(name), Input(given.kind, ROWS[0], given.shape).path(folder)
    if door == "browser":
        return _browser(file, partial(browser.method_times, case=case))
    return _python(case, small, file, peers) if door == "python" else _command(case, file)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.table", description=__doc__)
    parser.add_argument("out", type=Path, help="the CSV file")
    parser.add_argument("--methods", nargs="+", default=[*registry.FAMILIES, *OTHER_PAGES])
    parser.add_argument("--rows", nargs="+", type=int, default=ROWS)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=SHAPES)
    parser.add_argument("--doors", nargs="+", choices=DOORS, default=DOORS)
    parser.add_argument("--no-peers", action="store_true")
    asked = parser.parse_args()
    cell = ["method", "door", "rows", "width"]
    if not is_warm():
        warm()
    with asked.out.open("a+", newline="") as out, tempfile.TemporaryDirectory() as folder:
        out.seek(0)
        done = {tuple(line[: len(cell)]) for line in csv.reader(out)}
        lines = csv.writer(out, lineterminator="\n")
        if not done:
            lines.writerow(cell + [field.name for field in fields(Figure)])
        for rows, shape, name, door in product(
            asked.rows, asked.shapes, asked.methods, asked.doors
        ):
            is_page = name in OTHER_PAGES
            given = Input("numbers" if is_page else case_of(name).kind, rows, shape)
            place = name, door, str(rows), str(given.width)
            if place in done or (is_page and door != "browser"):
                continue
            for figure in list(_figures(name, door, given, Path(folder), not asked.no_peers)):
                seconds = figure.seconds and f"{figure.seconds:.3g}"
                lines.writerow([*place, *(asdict(figure) | {"seconds": seconds}).values()])
            out.flush()


if __name__ == "__main__":
    with _opened:
        main()

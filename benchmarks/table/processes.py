"""The Python door and the command line: each run has a process of its own."""

import json
import os
import resource
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.table.cases import Case
from benchmarks.table.figures import OURS, STOPPED, TOLD, Figure
from benchmarks.table.peers import PEERS

OUR_SECONDS = 180
# A peer is stopped at this multiple of our time, or after a few seconds if that is later.
_LEAD, _LEAST_PEER_SECONDS = 2.5, 2
_MOST_BYTES = 16 * 2**30
_COMMAND = """
import signal, sys
from clusterdeck.cli import main
signal.alarm(int(sys.argv[1]))
if status := main(sys.argv[2:]):
    sys.exit(status)
from benchmarks.timing import peak_megabytes
print(peak_megabytes())
"""


class _UnfinishedError(Exception):
    """Says why."""


def python(case: Case, small: Path, file: Path, with_peer: bool) -> Iterator[Figure]:
    def report(side: str, params: object, limit: float) -> dict[str, Any]:
        words = side, case.method, small, file, json.dumps(params), limit
        return json.loads(_last_line("-m", "benchmarks.table.fresh", *words))

    what, limit = OURS, float(OUR_SECONDS)
    try:
        ours = report("ours", case.given, limit)
        yield Figure(what, ours["seconds"], ours["megabytes"], ours["quality"])
        if "told" in ours:
            yield Figure(TOLD, ours["told"])
        if with_peer and (peer := PEERS.get(case.method)):
            what = peer.name
            limit = max(_LEAD * ours.get("told", ours["seconds"]), _LEAST_PEER_SECONDS)
            theirs = report("peer", ours["params"], limit + peer.spare_seconds)
            yield Figure(what, theirs["seconds"], theirs["megabytes"], theirs["quality"])
    except _UnfinishedError as why:
        yield Figure(what, limit if str(why) == STOPPED else None, quality=str(why))


def command(case: Case, file: Path) -> Iterator[Figure]:
    flags = [word for name, value in case.given.items() for word in (f"--{name}", value)]
    start = time.perf_counter()
    try:
        peak = _last_line("-c", _COMMAND, OUR_SECONDS, "run", case.method, file, *flags, "--json")
        yield Figure(OURS, time.perf_counter() - start, int(peak))
    except _UnfinishedError as why:
        yield Figure(OURS, OUR_SECONDS if str(why) == STOPPED else None, quality=str(why))


def _last_line(*words: object) -> str:
    process = subprocess.Popen(
        [sys.executable, *map(str, words)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        process_group=0,
        preexec_fn=partial(resource.setrlimit, resource.RLIMIT_DATA, (_MOST_BYTES, _MOST_BYTES)),
    )
    try:
        printed, complaints = process.communicate()
    finally:
        # A stopped run leaves its Java or its worker behind.
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    if process.returncode == -signal.SIGALRM:
        raise _UnfinishedError(STOPPED)
    if process.returncode:
        raise _UnfinishedError("failed: " + ["killed", *complaints.splitlines()][-1][:200])
    return printed.splitlines()[-1]

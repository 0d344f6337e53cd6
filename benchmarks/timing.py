"""What every benchmark shares: the row it reports, the clock and the data folder."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import psutil

T = TypeVar("T")

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"


@dataclass(frozen=True)
class Row:
    work: str
    seconds: float
    peer: str = ""
    peer_seconds: float | None = None
    target: str = ""
    quality: str = ""


def timed(work: Callable[[], T], repeats: int = 1) -> tuple[float, T]:
    """The best of `repeats` wall-clock times, and the last result."""
    best = float("inf")
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        best = min(best, time.perf_counter() - start)
    return best, result


def peak_megabytes(pid: int | None = None) -> int:
    """Of a process and its children, by Linux's count: `getrusage` would start at the parent's."""
    process = psutil.Process(pid)
    family = process, *process.children(recursive=True)
    statuses = "".join(Path(f"/proc/{each.pid}/status").read_text() for each in family)
    return sum(map(int, re.findall(r"VmHWM:\s*(\d+)", statuses))) // 2**10

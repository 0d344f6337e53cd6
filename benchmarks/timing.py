"""What every benchmark shares: the row it reports, the clock and the data folder."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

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


def peak_megabytes() -> int:
    """Of this process, from Linux's count, which unlike `getrusage` leaves out its parent's."""
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) // 2**10

"""Where things lie, how much room they take, and the leftovers among them."""

import contextlib
import functools
import os
import shutil
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from clusterdeck.engine.store import ids

Kind = Literal["waiting", "files", "datasets", "selections", "analyses"]

# In the order in which things move, so that a count cannot miss one that is on its way.
PARTIAL = "partial"
KINDS: tuple[Kind, ...] = "waiting", "files", "datasets", "selections", "analyses"
WAITING_SECONDS = 24 * 3600
# A write that is alive touches its file far more often.
PARTIAL_SECONDS = 600

# What the smallest file takes of a disk.
_BLOCK = 4096
# The coarsest step of a file system's clock.
_TICK_SECONDS = 2


@dataclass(frozen=True, slots=True)
class Use:
    size: int = 0
    count: int = 0

    @classmethod
    def of(cls, sizes: Iterable[int]) -> "Use":
        taken = [max(size, _BLOCK) for size in sizes]
        return cls(sum(taken), len(taken))

    def __add__(self, other: "Use") -> "Use":
        return Use(self.size + other.size, self.count + other.count)


def folder_of(home: Path, space: str) -> Path:
    return home / "visitors" / space if space else home


def visitor_folders(home: Path) -> list[Path]:
    return sorted(home.glob("visitors/" + "[0-9a-f]" * ids.SPACE))


def suffix(kind: str) -> str:
    return ".json" * (kind == "datasets")


def lying(folder: Path, kind: str) -> dict[str, os.DirEntry[str]]:
    """By id. An analysis's listing is a part of it, and has none."""
    try:
        with os.scandir(folder / kind) as entries:
            found = {entry.name.removesuffix(suffix(kind)): entry for entry in entries}
    except (FileNotFoundError, NotADirectoryError):
        return {}
    return {name: entry for name, entry in found.items() if ids.is_id(name)}


def stats(folder: Path, kind: str) -> dict[str, os.stat_result]:
    found = {}
    for name, entry in lying(folder, kind).items():
        with contextlib.suppress(FileNotFoundError):
            found[name] = entry.stat()
    return found


def being_written(folder: Path) -> Use:
    return Use.of(each.st_size for each in stats(folder, PARTIAL).values())


def stored(folder: Path) -> Use:
    total = Use()
    for kind in KINDS:
        with contextlib.suppress(FileNotFoundError):
            changed = (folder / kind).stat().st_mtime
            # Stored things never change, so a count holds for as long as its folder's time does.
            count = _count if time.time() - changed < _TICK_SECONDS else _known_count
            total += count(folder, kind, changed)
    return total


def _count(folder: Path, kind: str, _changed: float) -> Use:
    return Use.of(each.st_size for each in stats(folder, kind).values())


_known_count = functools.lru_cache(maxsize=50_000)(_count)


def sweep(folder: Path) -> None:
    """Remove what a killed write left, and uploads that have waited too long."""
    for kind, seconds in (PARTIAL, PARTIAL_SECONDS), ("waiting", WAITING_SECONDS):
        _remove_older(map(Path, lying(folder, kind).values()), seconds)


def sweep_all(home: Path) -> None:
    for folder in home, *visitor_folders(home):
        sweep(folder)
    for pattern in ".partial-*", "*/.partial-*":
        _remove_older(home.glob(pattern), PARTIAL_SECONDS)


def _remove_older(paths: Iterable[Path], seconds: float) -> None:
    for path in paths:
        # Another process may be sweeping too.
        with contextlib.suppress(OSError):
            if time.time() - path.stat().st_mtime > seconds:
                shutil.rmtree(path) if path.is_dir() else path.unlink()

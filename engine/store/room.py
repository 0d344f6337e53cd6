"""Quotas for the visitors of a shared server.

No lock is taken. A write first makes its file at full length and then counts all files, so of two
writes that do not both fit, the later count sees both. Other visitors' files are counted again
only when a small share of the room that was left has been used.
"""

import shutil
from dataclasses import dataclass, field
from pathlib import Path

from clusterdeck.engine.problems import InputError, Problem
from clusterdeck.engine.store.folders import Use, being_written, stored, visitor_folders

OVER_BYTES = Problem(
    "There is no room for {size} more: you use {used} of your {most} on this server. Delete "
    "something under My data on the Data page."
)
OVER_COUNT = Problem(
    "You have {most:,} files, recipes, selections and analyses on this server, which is the "
    "limit. Delete some under My data on the Data page."
)
SERVER_FULL = Problem(
    "The server has no room for {size} more: its visitors' data is at the limit of {most}. Delete "
    "something under My data on the Data page, or tell whoever runs the server."
)
DISK_LOW = Problem(
    "The server's disk is too full for {size} more. Delete something under My data on the Data "
    "page, or tell whoever runs the server."
)

_UNCOUNTED_SHARE = 0.01


@dataclass(slots=True, eq=False)
class Quota:
    # For each visitor.
    size: int
    count: int
    # For all together, since whoever drops their cookies is a new visitor.
    total: int
    # Of the disk.
    keep_free: int
    # What this process may still write before it counts all visitors' files again.
    _uncounted: float = field(default=0, init=False)

    def refusal(self, home: Path, folder: Path, size: int, is_reserved: bool) -> InputError | None:
        """Why a write of `size` bytes does not fit.

        Before it `is_reserved`, only what is stored counts. From then on, all writes under way do.
        """
        new = Use.of([size])
        to_come, more = Use() if is_reserved else new, size_text(new.size)
        own = to_come + (being_written(folder) if is_reserved else Use()) + stored(folder)
        if own.count > self.count:
            return OVER_COUNT.error(most=self.count)
        if own.size > self.size:
            used = size_text(own.size - new.size)
            return OVER_BYTES.error(size=more, used=used, most=size_text(self.size))
        free = shutil.disk_usage(home).free - self.keep_free
        if new.size <= min(self._uncounted, free):
            self._uncounted -= new.size * is_reserved
            return None
        total = unwritten = to_come.size
        for each in visitor_folders(home):
            under_way = being_written(each).size if is_reserved else 0
            total, unwritten = total + under_way + stored(each).size, unwritten + under_way
        self._uncounted = _UNCOUNTED_SHARE * min(self.total - total, free - unwritten)
        if total > self.total:
            return SERVER_FULL.error(size=more, most=size_text(self.total))
        return DISK_LOW.error(size=more) if unwritten > free else None


def size_text(size: float) -> str:
    for unit in "bytes", "kB", "MB", "GB":
        if size < 999.5:
            return f"{size:.3g} {unit}"
        size /= 1000
    return f"{size:,.1f} TB"

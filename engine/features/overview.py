"""A data set and its columns in a few words, for the Data page and `inspect`."""

from collections.abc import Mapping
from typing import Any

from clusterdeck.engine.features.prepared import Dataset
from clusterdeck.engine.reading.table import Table
from clusterdeck.engine.reading.wording import counted


def row_account(data: Dataset, table: Table) -> str:
    """How many rows were read and left out, and what the others became."""
    read, lost = table.rows, int((data.source_rows < 0).sum())
    if len(data.source_frame) != read:
        lost = 0  # A table that was turned on its side has lost columns, if anything.
    start = f"{counted(read, 'row')} read" + f", {lost:,} left out" * bool(lost)
    if data.unit != "row":
        return f"{start}, giving {counted(len(data), data.unit)}"
    return f"{start}, {len(data):,} in use" if lost else f"{start} and in use"


def spread_text(summary: Mapping[str, Any]) -> str:
    """Its range; or its levels, if they are few."""
    if "levels" in summary:
        few = summary["distinct"] == len(summary["levels"])
        return ", ".join(summary["levels"]) if few else counted(summary["distinct"], "value")
    ends = summary["low"], summary["high"]
    if not isinstance(ends[0], str):
        return " to ".join(dict.fromkeys(map(_short, ends)))
    days, _, times = zip(*(end.partition("T") for end in ends), strict=True)
    return " to ".join(dict.fromkeys(times if days[0] == days[1] and times[0] else days))


def _short(end: float) -> str:
    return f"{end:,.0f}" if 9_999 < abs(end) < 1e12 else f"{end:.4g}"

"""A data set and its columns in a few words, for the Data page and `inspect`."""

from collections.abc import Mapping
from typing import Any

from clusterdeck.engine.features.prepared import Dataset
from clusterdeck.engine.reading.wording import counted


def row_account(data: Dataset) -> str:
    """How many rows were read and left out, and what the others became."""
    read, lost = len(data.source_frame), int((data.source_rows < 0).sum())
    parts = [f"{counted(read, 'row')} read"]
    if data.unit == "row" or lost:
        parts.append(f"{lost:,} left out, {read - lost:,} kept" if lost else "all kept")
    return ", ".join(parts) + ("" if data.unit == "row" else f" → {counted(len(data), data.unit)}")


def spread_text(summary: Mapping[str, Any]) -> str:
    """Its range; or its levels, if they are few."""
    if "levels" in summary:
        few = summary["distinct"] == len(summary["levels"])
        return ", ".join(summary["levels"]) if few else counted(summary["distinct"], "value")
    return " to ".join(dict.fromkeys(map(_short, (summary["low"], summary["high"]))))


def _short(end: float | str) -> str:
    if isinstance(end, str):
        return end.partition("T")[0]
    return f"{end:,.0f}" if 1_000 <= abs(end) < 1e12 else f"{end:.4g}"

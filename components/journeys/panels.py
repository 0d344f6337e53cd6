"""Groups side by side in one figure."""

from collections.abc import Sequence
from typing import Any

from clusterdeck.components.figure import plain

_BETWEEN = 0.03


def panels(count: int) -> list[tuple[str, list[float]]]:
    """For each, the suffix of its x axis and its domain."""
    pitch = (1 + _BETWEEN) / count
    return [
        (str(at + 1) * (at > 0), [at * pitch, min((at + 1) * pitch - _BETWEEN, 1)])
        for at in range(count)
    ]


def panel_titles(titles: Sequence[str]) -> list[dict[str, Any]]:
    above = {"xref": "paper", "yref": "paper", "y": 1, "xanchor": "left", "yanchor": "bottom"}
    return [
        above | {"text": f"<b>{plain(title, 70)}</b>", "x": domain[0], "showarrow": False}
        for title, (_, domain) in zip(titles, panels(len(titles)), strict=True)
        if title
    ]

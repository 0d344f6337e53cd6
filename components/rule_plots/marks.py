"""What the pictures of rules share: colours by lift, and marks that can be picked."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from markupsafe import Markup

from clusterdeck.components import palette, readouts
from clusterdeck.components.figure import GRID_COLOR, Trace, pick_sets, plain
from clusterdeck.engine.arrays import Array, Mask

# Fixed bands, so that a colour means the same at every slider position.
_LIFT_EDGES = (0.8, 1.2, 2, 4, 10, 30)
_NAMES = ("<0.8", "0.8–1.2", "1.2–2", "2–4", "4–10", "10–30", "30+", "", "could be chance")
COLORS = (palette.GROUPS[6], *palette.BANDS, palette.GROUPS[8], palette.ACCENT, palette.GREY)
_NO_LIFT, _CHANCE = len(COLORS) - 2, len(COLORS) - 1

PICKS = pick_sets("pick")
LETTER_PIXELS = 6.4
LONGEST_NAME = 30


@dataclass(frozen=True)
class Item:
    name: str
    pick: str
    # A filter or the picked rule names it.
    marked: bool = False

    @property
    def label(self) -> str:
        text = plain(self.name, LONGEST_NAME)
        return f"<b>{text}</b>" if self.marked else text


@dataclass(frozen=True)
class Rule:
    """Its sides are positions in a list of items. An itemset has only a left side."""

    left: Sequence[int]
    right: Sequence[int]
    color: str
    support: float
    lines: Sequence[str]
    pick: str
    marked: bool = False


def color_slots(count: int, lift: Array | None, sure: Mask | None) -> Array:
    """Positions in `COLORS`. What is not `sure` to beat chance is grey."""
    slots = np.full(count, _NO_LIFT if lift is None else 0, np.uint8)
    if lift is not None:
        for edge in _LIFT_EDGES:
            slots += lift >= edge
    if sure is not None:
        slots[~sure] = _CHANCE
    return slots


def color_key(slots: Array, title: str = "Lift") -> Markup:
    used = np.flatnonzero(np.bincount(slots, minlength=1))
    entries = [(_NAMES[slot], COLORS[slot]) for slot in used if slot != _NO_LIFT]
    return readouts.key(title if (used < _NO_LIFT).any() else "", entries)


def pickable(
    x: Any, y: Any, lines: Sequence[Sequence[str]], picks: Sequence[str], **marker: Any
) -> Trace:
    """Markers that show their `lines` under the pointer."""
    return {
        "type": "scatter",
        "mode": "markers",
        "x": np.asarray(x).tolist(),
        "y": np.asarray(y).tolist(),
        "hovertext": ["<br>".join(plain(line, 90) for line in each) for each in lines],
        "hoverinfo": "text",
        "hoverlabel": {"align": "left", "bgcolor": "#343a40", "font": {"color": "#fff"}},
        "customdata": list(picks),
        "marker": {"opacity": 1, "line": {"width": 0}, **marker},
        "cliponaxis": False,
    }


def ring(x: float, y: float, size: float = 18) -> Trace:
    """Around the picked rule."""
    marker = {"symbol": "circle-open", "size": size, "color": palette.MARK, "line": {"width": 2.5}}
    place = {"x": [x], "y": [y], "hoverinfo": "skip", "cliponaxis": False}
    return {"type": "scatter", "name": "picked", "mode": "markers", "marker": marker, **place}


def diagonal(low: float, high: float) -> dict[str, Any]:
    """Where both axes are equal."""
    ends = {"x0": low, "y0": low, "x1": high, "y1": high}
    return {"type": "line", **ends, "line": {"color": palette.GREY, "width": 1, "dash": "dash"}}


def diameters(amounts: Any, least: float, most: float) -> list[float]:
    """Areas in proportion to `amounts`."""
    shares = np.asarray(amounts, float) / (np.max(amounts, initial=0) or 1)
    sizes: list[float] = np.maximum(most * np.sqrt(shares), least).round(1).tolist()
    return sizes


def item_axis(items: Sequence[Item], **settings: Any) -> dict[str, Any]:
    """The first item is at the top."""
    return {
        "tickvals": list(range(len(items))),
        "ticktext": [item.label for item in items],
        "tickfont": {"size": 11},
        "range": [len(items) - 0.5, -0.5],
        "gridcolor": GRID_COLOR,
        "zeroline": False,
        "fixedrange": True,
        **settings,
    }


def label_room(items: Sequence[Item]) -> int:
    """Pixels for the longest name. Capitals are wider."""
    shown = [item.name[:LONGEST_NAME] for item in items]
    widths = (len(name) + 0.2 * sum(map(str.isupper, name)) for name in shown)
    return round(LETTER_PIXELS * max(widths, default=0)) + 16


def hint(text: str) -> Markup:
    """What a picture shows, for the line above it."""
    return Markup("<small>{}</small>").format(text)

"""Groups keep their colours from one picture to the next."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from clusterdeck.components import palette
from clusterdeck.engine.arrays import Array, Codes
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.running.jobs import CancelledError
from clusterdeck.pages.view import View

# Rows are coloured by position in this list. Noise has the last one.
COLORS = (*palette.GROUPS, palette.GREY)


class Grouping(Protocol):
    @property
    def key(self) -> str: ...

    @property
    def labels(self) -> Codes: ...

    @property
    def count(self) -> int: ...


def group_slots(view: View, found: Grouping, result: Callable[[View], Grouping]) -> Array:
    """Each group's position in the palette, which also goes into the URL."""
    slots = _matched(view, found, result)
    view.remember(colors=palette.spell(slots) or None)
    return slots


def row_slots(slots: Array, labels: Array) -> Array:
    return np.append(slots, len(palette.GROUPS)).astype(np.uint8).take(labels)


def _matched(view: View, found: Grouping, result: Callable[[View], Grouping]) -> Array:
    """Colours follow the picture on screen. With none there, they come from the URL."""
    if view.previous is not None and view.previous.get("data") == view.query.get("data"):
        try:
            before = result(view.from_cache(view.previous, view.recall_seconds))
        except (CancelledError, InputError):
            pass  # It has left the cache, and colours alone are not worth computing it again.
        else:
            slots = palette.slots_from(view.previous.get("colors", ""), before.count)
            if before.key == found.key:
                return slots
            # A table's series and its rows have nothing to match.
            if len(before.labels) == len(found.labels):
                return palette.matched_slots(found.labels, found.count, before.labels, slots)
    return palette.slots_from(view.query.get("colors", ""), found.count)

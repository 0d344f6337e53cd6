"""Colours that read on light and dark, and their matching from one picture to the next."""

import string

import numpy as np

from clusterdeck.engine.arrays import Array, Codes

# The first six are from Okabe and Ito's palette for colour-blind readers.
GROUPS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#785ef0"),
    *("#b5ae1f", "#b0306a", "#3fc5b7", "#8c613c", "#ff9da7", "#5b7f2b", "#b9a2f5"),
    *("#f0347f", "#4a63a8", "#f2ce4b", "#8fd175", "#aa44bb", "#c49a6c"),
)
# Low to high, for bands of a measure.
BANDS = ("#7fb8de", "#3d8fc6", "#2aa58a", "#e6a700", "#d9480f")
GREY = "#9aa1ab"
# For text and lines that step back.
MUTED = "#868e96"
ACCENT = "#1c7ed6"
MARK = "#d9480f"

# Only the largest clusters keep their colour by matching: each takes a letter in the URL.
_MATCHED = 60
_COMPARED_ROWS = 20_000


def spell(slots: Array) -> str:
    return "".join(string.ascii_lowercase[slot] for slot in slots[:_MATCHED])


def slots_from(spelled: str, count: int) -> Array:
    """A palette position for each of `count` groups: as spelled, and then in palette order."""
    slots = np.arange(count) % len(GROUPS)
    given = [string.ascii_lowercase.find(letter) for letter in spelled[: min(count, _MATCHED)]]
    if all(0 <= slot < len(GROUPS) for slot in given):
        slots[: len(given)] = given
    return slots


def matched_slots(labels: Codes, count: int, before: Codes, slots_before: Array) -> Array:
    """Give each cluster the colour of the earlier cluster that it shares most rows with.

    An earlier cluster hands its colour to one heir. The others take the least used colours.
    """
    stride = max(len(labels) // _COMPARED_ROWS, 1)
    new, old = labels[::stride], before[::stride]
    both = (new >= 0) & (new < _MATCHED) & (old >= 0) & (old < _MATCHED)
    shared = np.bincount(new[both] * _MATCHED + old[both], minlength=1)

    slots = slots_from("", count)
    waiting, handed_on = set(range(min(count, _MATCHED))), set()
    uses = np.zeros(len(GROUPS), dtype=int)
    for pair in np.argsort(-shared, kind="stable")[: np.count_nonzero(shared)].tolist():
        heir, ancestor = divmod(pair, _MATCHED)
        if heir not in waiting or ancestor in handed_on:
            continue
        # Ancestors share colours if there were more of them than colours; heirs need not.
        if count > len(GROUPS) or not uses[slots_before[ancestor]]:
            slots[heir] = slots_before[ancestor]
            uses[slots[heir]] += 1
            waiting.remove(heir)
            handed_on.add(ancestor)
    for cluster in sorted(waiting):
        slots[cluster] = uses.argmin()
        uses[slots[cluster]] += 1
    return slots


def translucent(color: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(color[1:])
    return f"rgba({red},{green},{blue},{opacity})"

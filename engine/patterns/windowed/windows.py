"""The windows that slide over a stream, as in WINEPI (Mannila, Toivonen and Verkamo, 1997).

A window holds the events from its start up to, but not at, its start plus its width. Every window
that overlaps a case counts, so each event is in equally many.
"""

import math
from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Codes, Indices, Mask, Vector
from clusterdeck.engine.contract.durations import Duration
from clusterdeck.engine.contract.inputs import Baskets, Sequences
from clusterdeck.engine.contract.underlying import GAP
from clusterdeck.engine.reading.groups import owners
from clusterdeck.engine.running.cache import content_key
from clusterdeck.engine.running.jobs import Job, stage

# Beyond so many windows with events, or so many for each element, they slide in larger strides.
_MOST_WINDOWS = 2**21
_WINDOWS_AN_ELEMENT = 4
_MOST_BASKET_ITEMS = 2**24


@dataclass(frozen=True, slots=True, eq=False)
class Windows:
    """Event `p` is in the windows `enter[p]` up to `leave[p]`. Empty windows have no number."""

    key: str
    # By event, in order of case and time. `after` is the first event of the next element.
    items: Codes
    enter: Codes
    leave: Codes
    after: Codes
    element: Indices
    # By window: its first event.
    first: Codes
    kinds: int
    # How many there are, the empty ones included, and how far each starts after the one before.
    count: int
    stride: Duration
    is_thinned: bool


def clock_of(sequences: Sequences, unit: str) -> Vector:
    """The time of each element. The steps of a series are its measurements, not its events."""
    times, binned = sequences.times, sequences.binned
    if unit != "steps":
        assert times is not None
        return times
    if binned is None or times is None:
        return np.arange(len(sequences.element_starts) - 1, dtype=float)
    return binned.steps[binned.points(times)].astype(float)


@stage
def windows(job: Job, sequences: Sequences, width: Duration) -> Windows:
    items, element = sequences.items, owners(sequences.element_starts)
    if sequences.binned is not None and GAP in sequences.names:
        kept = items != sequences.names.index(GAP)
        items, element = items[kept], element[kept]
    is_new = np.diff(element, prepend=-1) != 0
    used, member = element[is_new], np.cumsum(is_new) - 1
    case = owners(sequences.case_starts)[used]
    begins = np.diff(case, prepend=-1) != 0
    ticks, span, finest, tick = _ticks(clock_of(sequences, width.unit)[used], begins, width)

    filled = np.where(begins, span, np.minimum(np.diff(ticks, prepend=0), span)).sum(dtype=float)
    most = max(_MOST_WINDOWS, _WINDOWS_AN_ELEMENT * len(used))
    per_width = span // finest
    if filled / finest > most:
        per_width = max(int(most * span / filled), 1)
    stride = -(-span // (per_width * finest)) * finest
    enter, leave = (ticks - span) // stride + 1, ticks // stride + 1
    count = sum((leave[np.roll(begins, -1)] - enter[begins]).tolist())
    sizes = leave - enter
    leave = np.cumsum(np.where(begins, sizes, np.minimum(np.diff(leave, prepend=0), sizes)))

    starts = np.append(np.flatnonzero(is_new), len(items))
    first = np.repeat(starts[:-1], np.diff(leave, prepend=0)).astype(np.int32)
    ends = ((leave - sizes)[member], leave[member], starts[member + 1])
    enters, leaves, after = (each.astype(np.int32) for each in ends)
    return Windows(
        content_key(sequences, width),
        np.ascontiguousarray(items, np.int32),
        enters,
        leaves,
        after,
        element,
        first,
        len(sequences.names),
        max(count, 1),
        Duration(float(f"{stride * tick:.12g}"), width.unit),
        stride > finest,
    )


def as_baskets(found: Windows) -> Baskets | None:
    """The events of each window that has any, unless that takes too much memory."""
    order = np.argsort(found.items, kind="stable")
    items, leave = found.items[order], found.leave[order].astype(np.int64)
    again = np.diff(items, prepend=-1) == 0
    sizes = leave - np.maximum(found.enter[order], np.roll(leave, 1) * again)
    if sizes.sum() > _MOST_BASKET_ITEMS:
        return None
    numbers = np.arange(sizes.sum()) + np.repeat(leave - np.cumsum(sizes), sizes)
    pairs = np.sort(numbers * found.kinds + np.repeat(items, sizes))
    starts = np.append(0, np.cumsum(np.bincount(numbers, minlength=len(found.first))))
    names = tuple(map(str, range(found.kinds)))
    return Baskets(content_key(found, "baskets"), starts, (pairs % found.kinds).astype("i4"), names)


def _ticks(clock: Vector, begins: Mask, width: Duration) -> tuple[Indices, int, int, float]:
    """Whole numbers for the times since each case began, the width and their common divisor.

    Last comes the length of one tick: the finest decimal that the floats hold safely.
    """
    largest = max(float(np.abs(clock).max(initial=1)), width.amount)
    tick = 10.0 ** math.ceil(math.log10(4 * np.spacing(largest)))
    whole = np.round(clock / tick).astype(np.int64)
    ticks = whole - whole[begins][np.cumsum(begins) - 1]
    span = max(round(width.amount / tick), 1)
    # Numbered steps and times slide by one, even if all of them happen to be even.
    unit = 0 if width.unit == "seconds" else round(1 / tick)
    return ticks, span, math.gcd(int(np.gcd.reduce(ticks)), span, unit), tick

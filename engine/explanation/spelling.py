"""Numbers and dates as they are shown, and the roundest of them in a range."""

import math
from collections.abc import Iterator

import numpy as np

from clusterdeck.engine.explanation.attributes import DAY_SECONDS, Attribute

_CALENDAR = ("Y", "M", "D", "h", "m", "s")
_DIGITS = 3


def exact_text(attribute: Attribute, value: float) -> str:
    if attribute.kind == "date":
        return date_text(value)
    whole = value.is_integer() and abs(value) < 1e16
    return _grouped(attribute, f"{int(value):,}" if whole else f"{value:,}")


def date_text(seconds: float) -> str:
    text = str(np.datetime64(int(seconds), "s")).replace("T", " ")
    return text.removesuffix(" 00:00:00")


def brief_text(attribute: Attribute, value: float) -> str:
    """With as many digits as it takes to tell the column's values apart."""
    if math.isnan(value):
        return "missing"
    edges = attribute.edges
    span = float(edges[-1]) - float(edges[0]) if len(edges) else 0
    if attribute.kind == "date":
        return date_text(value - value % DAY_SECONDS if span > 3 * DAY_SECONDS else value)
    digits = _DIGITS + (int(math.log10(abs(value) / span)) if 0 < span < abs(value) else 0)
    whole = 10 ** (digits - 1) <= abs(value) < 1e12
    text = f"{value:,.0f}" if whole else f"{value + 0.0:,.{min(digits, 15)}g}"
    return _grouped(attribute, text)


def _grouped(attribute: Attribute, text: str) -> str:
    """Years have no comma."""
    edges = attribute.edges
    return text.replace(",", "") if len(edges) and 1500 < edges[0] <= edges[-1] < 2200 else text


def round_values(attribute: Attribute, above: float, up_to: float) -> Iterator[float]:
    """Values in a range, the roundest first. Of equally round ones, that nearest the middle."""
    if not above < up_to:
        return
    middle = above / 2 + up_to / 2
    if attribute.kind == "date":
        starts = (np.datetime64(int(middle), "s").astype(f"M8[{unit}]") for unit in _CALENDAR)
        pairs = ((start + np.arange(2)).astype("M8[s]").astype(float).tolist() for start in starts)
    else:
        top = math.floor(math.log10(max(abs(above), abs(up_to)))) + 1
        steps = ((lead, power) for power in range(top, top - 16, -1) for lead in (5, 1))
        pairs = (_multiples(middle, lead, power) for lead, power in steps if abs(power) < 300)
    for pair in pairs:
        nearest_first = sorted(pair, key=lambda value: abs(value - middle))
        yield from (value for value in nearest_first if above < value <= up_to)


def _multiples(middle: float, lead: int, power: int) -> list[float]:
    """By way of text, so that 3e-1 is 0.3 and not three times 0.1."""
    below = math.floor(middle / (lead * 10.0**power))
    return [float(f"{times * lead}e{power}") for times in (below, below + 1)]

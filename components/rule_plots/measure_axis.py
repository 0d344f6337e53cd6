"""A measure along an axis: ratios on a log scale, and infinity a little beyond the rest."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from clusterdeck.components.figure import axis
from clusterdeck.engine.arrays import Array, Vector

_RATIOS = {"support", "count", "lift", "conviction", "ratio", "growth", "expected", "together"}
_GOLDEN_RATIO = (5**0.5 - 1) / 2
_SMALLEST = 1e-300
_MOST_TICKS = 8
# Of an axis' length: room for a point at its end, but not for another tick.
_MARGIN = 0.04


@dataclass(frozen=True, eq=False)
class MeasureAxis:
    name: str
    is_log: bool
    # NaN where the measure is not defined.
    places: Vector
    # The places and texts of values that the scale cannot hold.
    beyond: tuple[tuple[float, str], ...] = ()

    @classmethod
    def of(cls, name: str, values: Array) -> "MeasureAxis":
        if name.startswith("p_"):
            return cls(name, True, np.log10(np.maximum(values, _SMALLEST)))
        is_log = not _RATIOS.isdisjoint(name.split("_"))
        if not is_log and values.dtype.kind in "iub":
            # Patterns of one length are spread over a band, or they would hide each other.
            spread = np.modf(np.arange(len(values)) * _GOLDEN_RATIO + 0.5)[0] - 0.5
            return cls(name, False, values + 0.5 * spread)
        with np.errstate(divide="ignore", invalid="ignore"):
            places = np.log10(values) if is_log else np.asarray(values, float)
        if not np.isinf(places).any():
            return cls(name, is_log, places)
        finite = places[np.isfinite(places)]
        low, high = (finite.min(), finite.max()) if len(finite) else (0, 0)
        gap = 0.12 * (high - low) or 1
        ends = (-np.inf, low - gap, "0" if is_log else "-∞"), (np.inf, high + gap, "∞")
        beyond = tuple((float(place), text) for end, place, text in ends if end in places)
        return cls(name, is_log, np.clip(places, low - gap, high + gap), beyond)

    def within_shares(self, low: float, high: float) -> tuple[float, float]:
        """The range, cut to what a share can be. A difference of shares can be negative."""
        least, most = (-math.inf, 0) if self.is_log else (0, 1)
        if not self.is_log and np.fmin.reduce(self.places, initial=0) < 0:
            least = -1
        margin = _MARGIN * (min(high, most) - max(low, least))
        return max(low, least - margin), min(high, most + margin)

    def layout(
        self, title: str, low: float, high: float, is_share: bool, words: tuple[str, ...]
    ) -> dict[str, Any]:
        shown = {"range": [low, high], "type": "linear"}
        if words:
            return axis(title, tickvals=list(range(len(words))), ticktext=words, **shown)
        if self.name.startswith("p_"):
            return axis(title, tickprefix="1e", **shown)
        if not self.is_log:
            return axis(title, tickformat=".5~p" if is_share else "", **shown)
        values = _round_values(max(low, -30), min(high, 30))
        texts = (f"{100 * value:.4g}%" if is_share else f"{value:,.6g}" for value in values)
        ticks = [
            (place, text)
            for place, text in zip(map(math.log10, values), texts, strict=True)
            if all(abs(place - end) > 0.06 * (high - low) for end, _ in self.beyond)
        ] + list(self.beyond)
        return axis(
            title, tickvals=[at for at, _ in ticks], ticktext=[text for _, text in ticks], **shown
        )


def _round_values(low: float, high: float) -> list[float]:
    """A few between 10 ** `low` and 10 ** `high`."""
    if high <= low:
        return []
    if high - low < 0.9:
        span = 10**high - 10**low
        power = 10.0 ** math.floor(math.log10(span / _MOST_TICKS))
        step = next(power * size for size in (1, 2, 5, 10) if span / (power * size) <= _MOST_TICKS)
        return [n * step for n in range(math.ceil(10**low / step), int(10**high / step) + 1)]
    powers = range(math.floor(low), math.ceil(high) + 1, math.ceil((high - low) / _MOST_TICKS))
    sizes = (1, 2, 5) if high - low < 3 else (1,)
    return [size * 10.0**n for n in powers for size in sizes if low <= n + math.log10(size) <= high]

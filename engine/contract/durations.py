"""Lengths of time as people write them: 3 steps, 2h, or 5 units of a numeric time column."""

import re
from dataclasses import dataclass
from typing import Literal

from clusterdeck.engine.problems import Problem

BAD_DURATION = Problem(
    "{name} cannot be {value!r}. Give {steps}a time above 0 such as 90s, 30min, 2h, 1d 12h or 3w "
    "(months and years differ in length: use days), or 5 units where times are plain numbers."
)

# The shortest spelling of each comes first.
_UNITS = {
    ("w", "wk", "wks", "week", "weeks"): 604_800.0,
    ("d", "day", "days"): 86_400.0,
    ("h", "hr", "hrs", "hour", "hours"): 3600.0,
    ("min", "m", "mins", "minute", "minutes"): 60.0,
    ("s", "sec", "secs", "second", "seconds"): 1.0,
    ("ms", "millisecond", "milliseconds"): 0.001,
}
_SECONDS = {word: seconds for words, seconds in _UNITS.items() for word in words}
_PART = r"(\d{1,19}(?:\.\d{0,19})?(?:e[-+]?\d\d?)?|\.\d{1,19})\s*([a-z]*)"
_LONGEST_TEXT = 60


@dataclass(frozen=True, slots=True)
class Duration:
    amount: float
    unit: Literal["steps", "seconds", "units"]

    @classmethod
    def parse(cls, value: object, name: str = "A duration", steps: bool = True) -> "Duration":
        """A plain number counts steps, whatever the data. `steps` says if that is allowed."""
        found = _understood(value)
        if found is None or found.amount <= 0 or (found.unit == "steps" and not steps):
            either = "a whole number of steps, " * steps
            raise BAD_DURATION.error(name=name, value=str(value)[:_LONGEST_TEXT], steps=either)
        return found

    def __str__(self) -> str:
        """The one spelling that parameters and settings keep."""
        if self.unit != "seconds":
            return f"{self.amount:.15g}" + " units" * (self.unit == "units")
        whole = (words[0] for words, size in _UNITS.items() if not self.amount % size)
        word = next((word for word in whole if word != "w"), "s")
        return f"{self.amount / _SECONDS[word]:.15g}{word}"

    @property
    def in_words(self) -> str:
        if self.unit == "seconds":
            return str(self)
        noun = self.unit.removesuffix("s" * (self.amount == 1))
        return f"{self.amount:,.15g} {noun}" + " of time" * (self.unit == "units")

    def objection(self, timed: bool, dated: bool) -> str | None:
        """Why data with such times cannot measure this, and the way out."""
        if self.unit == "steps" or (timed and dated == (self.unit == "seconds")):
            return None
        if not timed:
            return "the data has an order but no usable times. Name a time column, or count steps."
        if dated:
            return "the times are dates. Give a time such as 30min, 2h or 7d."
        return "the times are plain numbers of no known unit. Give a length such as '5 units'."


def read_duration(name: str, value: object, steps: bool = True) -> str:
    return str(Duration.parse(value, name, steps))


def _understood(value: object) -> Duration | None:
    if hasattr(value, "total_seconds"):
        value = f"{value.total_seconds()}s"
    text = str(value).strip()
    # A capital M is a month to many.
    if len(text) > _LONGEST_TEXT or re.search(r"\d\s*M\b", text):
        return None
    parts = re.findall(_PART, text.lower())
    if not parts or re.sub(_PART, "", text.lower()).strip():
        return None
    if all(word in _SECONDS for _, word in parts):
        seconds = sum(float(number) * _SECONDS[word] for number, word in parts)
        return Duration(round(seconds, 6), "seconds")
    amount, word = float(parts[0][0]), parts[0][1]
    if len(parts) == 1 and word in ("", "step", "steps") and amount.is_integer():
        return Duration(amount, "steps")
    return Duration(amount, "units") if len(parts) == 1 and word in ("u", "unit", "units") else None

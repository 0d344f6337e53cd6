"""A setting is declared once. Flags, controls, validation and docs derive from that."""

import functools
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal

from clusterdeck.engine.problems import Problem

BAD_CHOICE = Problem("{name} must be one of {choices}, not {value!r}.")
BAD_NUMBER = Problem("{name} must be {legal}, not {value!r}.")
NOT_ONE_VALUE = Problem("{name} takes one {what}, not {value!r}.")
NOT_PER_COLUMN = Problem("{name} takes a value for each column, as in column=value, not {value!r}.")

# One value, a list of them, or one for each of some columns.
Shape = Literal["one", "list", "per_column"]
# Checks one value of the named setting, and gives it in a hashable, JSON-ready form.
Reader = Callable[[str, Any], Any]


def text(name: str, value: object) -> str:
    if is_several(value):
        raise NOT_ONE_VALUE.error(name=name, what="value", value=value)
    return str(value)


def column(name: str, value: object) -> str:
    """As `text`, but the value must name a column."""
    if is_several(value):
        raise NOT_ONE_VALUE.error(name=name, what="column", value=value)
    return str(value)


def number(low: float, high: float = math.inf, *, whole: bool = False) -> Reader:
    legal = f"{'a whole' if whole else 'a'} number, at least {low:,}"
    legal += f", at most {high:,}" if high < math.inf else ""

    def read(name: str, value: Any) -> float:
        try:
            found = float(value)
        except (TypeError, ValueError, OverflowError):
            found = math.nan
        if not (math.isfinite(found) and low <= found <= high) or (whole and found % 1):
            raise BAD_NUMBER.error(name=name, legal=legal, value=value)
        return int(found) if whole else found

    return read


@dataclass(frozen=True, slots=True)
class Setting:
    label: str
    help: str
    shape: Shape
    read: Reader
    # Each legal value with its title, where they are few.
    choices: Mapping[str, str]
    # The rest comes from the dataclass field.
    name: str = ""
    default: Any = None

    def parse(self, value: Any) -> Any:
        """Lists become tuples, and values per column a tuple of pairs."""
        if self.shape == "one":
            return self._one(value)
        if isinstance(value, set):
            value = sorted(value, key=str)
        elif hasattr(value, "items") and self.shape == "per_column":
            value = value.items()
        entries = value if is_several(value) else [value]
        if self.shape == "list":
            return tuple(dict.fromkeys(map(self._one, entries)))
        return tuple(dict(map(self._pair, entries)).items())

    def plain(self, value: Any) -> Any:
        """The reverse of `parse`: lists and dicts, as JSON has them."""
        if self.shape == "per_column":
            return {name: list(its) if is_several(its) else its for name, its in value}
        return list(value) if is_several(value) else value

    def _one(self, value: object) -> Any:
        if not self.choices:
            return self.read(self.name, value)
        if (choice := str(value).strip().lower()) not in self.choices:
            raise BAD_CHOICE.error(name=self.name, choices=", ".join(self.choices), value=value)
        return choice

    def _pair(self, entry: Any) -> tuple[str, Any]:
        parts = list(entry) if is_several(entry) else str(entry).rsplit("=", 1)
        if len(parts) != 2:
            raise NOT_PER_COLUMN.error(name=self.name, value=entry)
        return str(parts[0]), self._one(parts[1])


def setting(
    default: object,
    label: str,
    help: str,
    *,
    shape: Shape = "one",
    read: Reader = text,
    choices: Mapping[str, str] | None = None,
) -> Any:
    """Declare a field of a recipe. A default of None means "infer it"."""
    spec = Setting(label, help, shape, read, choices or {})
    return field(default=default, metadata={"setting": spec})


@functools.cache
def declared(part: type) -> dict[str, Setting]:
    """The settings of a recipe or of one of its parts, by name."""
    return {
        entry.name: replace(entry.metadata["setting"], name=entry.name, default=entry.default)
        for entry in fields(part)
        if entry.metadata
    }


def is_several(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)

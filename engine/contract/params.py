"""A parameter is declared once. Sliders, URLs, flags, validation and docs derive from that."""

import functools
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from numbers import Real
from typing import Any, Generic, TypeVar, get_args, get_type_hints

import numpy as np

from clusterdeck.engine.problems import InputError, Problem
from clusterdeck.engine.running.jobs import Job

Data = TypeVar("Data")
Value = int | float | str | None
Range = tuple[float, float]

UNKNOWN_PARAMETER = Problem("There is no parameter called {name!r}. Use {known}.")
BAD_VALUE = Problem("{name} must be {legal}, not {value!r}.")
NOT_OFFERED = Problem("{name} cannot be {value} here: {reason}")
DOES_NOT_APPLY = Problem("{name} applies only where {other} is {values}. Leave it out.")
BOTH_GIVEN = Problem("Give {name} or {other}, not both.")

_SLIDER_STOPS = 100
_LARGEST_WHOLE = 2**31 - 1


@dataclass(frozen=True, slots=True)
class Param:
    default: Any
    label: str
    help: str
    legal: tuple[float | None, float | None]
    positive: bool
    slider: "Range | Callable[[Context[Any]], Range] | None"
    log: bool
    length: bool
    # Each legal value with its title.
    choices: Mapping[str, str]
    folded: bool
    instead_of: str | None
    objection: "Callable[[Context[Any], str], str | None] | None"
    only_if: tuple[str, tuple[str, ...]] | None
    read: Callable[[Any], str | None] | None
    # The rest comes from the dataclass field.
    name: str = ""
    type: Any = float
    optional: bool = False

    def parse(self, value: object) -> Value:
        """A legal value of this parameter's type, from a Python value or from text."""
        if self.optional and isinstance(value, str) and value.lower() == "none":
            return None
        if self.read:
            return self.read(value)
        if self.choices:
            if str(value).lower() in self.choices:
                return str(value).lower()
        elif (number := _number(value)) is not None and self._allows(number):
            return int(number) if self.type is int else number
        legal = self.legal_text
        if "," in str(value) and not self.choices:
            legal += ", written like 1234.5"
        elif self.legal[1] is None and (_number(value) or 0) > _LARGEST_WHOLE:
            legal += f", at most {_LARGEST_WHOLE:,}"
        raise BAD_VALUE.error(name=self.name, legal=legal, value=str(value))

    def _allows(self, number: float) -> bool:
        low, high = self.legal
        return (
            (self.type is not int or (number.is_integer() and abs(number) <= _LARGEST_WHOLE))
            and (not self.positive or number > 0)
            and (low is None or number >= low)
            and (high is None or number <= high)
        )

    @property
    def default_text(self) -> str:
        return "from the data" if callable(self.default) else str(self.default).lower()

    @property
    def legal_text(self) -> str:
        if self.read:
            return "text or a list"
        if self.choices:
            return "one of " + ", ".join(self.choices)
        low, high = self.legal
        bounds = [
            "above 0" if self.positive else "" if low is None else f"at least {low:,.15g}",
            "" if high is None else f"at most {high:,.15g}",
        ]
        kind = "a whole number" if self.type is int else "a number"
        return ", ".join([kind, *filter(None, bounds)])


def param(
    default: "Value | Callable[[Context[Any]], Value]",
    *,
    label: str,
    help: str,
    legal: tuple[float | None, float | None] = (None, None),
    positive: bool = False,
    slider: "Range | Callable[[Context[Any]], Range] | None" = None,
    log: bool = False,
    length: bool = False,
    choices: tuple[str, ...] | Mapping[str, str] = (),
    folded: bool = False,
    instead_of: str | None = None,
    objection: "Callable[[Context[Any], str], str | None] | None" = None,
    only_if: tuple[str, tuple[str, ...]] | None = None,
    read: Callable[[Any], str | None] | None = None,
) -> Any:
    """Declare a field of a method's `Params`.

    `default` and `slider` may be functions of the data. `legal` includes both ends, and
    `positive` rules out 0. Without `slider` a number gets only a box, and `folded` puts it
    under "More settings". When this parameter is given, `instead_of` becomes None.
    A `length` goes back to its default in the dashboard when a choice changes its unit.

    `objection` says why a choice is not valid for this data and these settings, with the way
    out. Like the default of a choice, it must be quick. With `only_if=("graph", ("full",))` the
    parameter is None for any other graph, and giving it implies that graph if it is the only one.
    `read` takes a value that is neither a number nor a choice to its one spelling, which it must
    also accept.
    """
    titles = choices if isinstance(choices, Mapping) else {c: c.capitalize() for c in choices}
    look = slider, log, length, titles, folded
    spec = Param(default, label, help, legal, positive, *look, instead_of, objection, only_if, read)
    return field(metadata={"param": spec})


@functools.cache
def declared(params_type: type) -> dict[str, Param]:
    """The parameters of a `Params` dataclass, in the order of its fields."""
    hints = get_type_hints(params_type)
    found = {}
    for entry in fields(params_type):
        hint = hints[entry.name]
        kinds = get_args(hint) or (hint,)
        found[entry.name] = replace(
            entry.metadata["param"], name=entry.name, type=kinds[0], optional=type(None) in kinds
        )
    return found


class Context(Generic[Data]):
    """The parameters of one run. `context[name]` is the given value or else the default."""

    def __init__(
        self, job: Job, data: Data, params: Mapping[str, Param], given: Mapping[str, object]
    ) -> None:
        self.job = job
        self.data = data
        self._params = params
        self._values: dict[str, Value] = {}
        for name, value in given.items():
            if name not in params:
                raise UNKNOWN_PARAMETER.error(name=name, known=", ".join(params))
            if value is not None:
                self._values[name] = params[name].parse(value)
        for name, value in list(self._values.items()):
            other = params[name].instead_of
            if other and value is not None and self._values.setdefault(other, None) is not None:
                raise BOTH_GIVEN.error(name=other, other=name)
            if value is not None and (needed := params[name].only_if) and len(needed[1]) == 1:
                self._values.setdefault(needed[0], needed[1][0])
        self._given = {name for name, value in self._values.items() if value is not None}

    def misfit(self) -> tuple[str, InputError] | None:
        """The first given parameter that the data or the other parameters rule out."""
        for name, spec in self._params.items():
            if name not in self._given:
                continue
            if spec.only_if and not self.applies(name):
                other, values = spec.only_if
                return name, DOES_NOT_APPLY.error(
                    name=name, other=other, values=" or ".join(values)
                )
            if spec.objection and (reason := spec.objection(self, self[name])):
                return name, NOT_OFFERED.error(name=name, value=self[name], reason=reason)
        return None

    def applies(self, name: str) -> bool:
        needed = self._params[name].only_if
        return needed is None or self[needed[0]] in needed[1]

    def is_given(self, name: str) -> bool:
        return name in self._given

    def offered(self, name: str) -> dict[str, str]:
        """The choices that are valid here, with their titles."""
        spec = self._params[name]
        objection = spec.objection or (lambda *_: None)
        return {value: text for value, text in spec.choices.items() if not objection(self, value)}

    def __getitem__(self, name: str) -> Any:
        if name not in self._values:
            default = self._params[name].default if self.applies(name) else None
            self._values[name] = default(self) if callable(default) else default
        return self._values[name]

    def stops(self, name: str, including: Value = None) -> list[float]:
        """The round values that a slider steps through, widened to reach `including`."""
        spec = self._params[name]
        if spec.slider is None or not self.applies(name):
            return []
        low, high = spec.slider(self) if callable(spec.slider) else spec.slider
        # A value in words, such as a window of 2h, has no place on the slider.
        extra = [] if including is None or isinstance(including, str) else [including]
        extra = [value for value in extra if value > 0 or not spec.log]
        low, high = min([low, *extra]), max([high, *extra])
        if spec.log:
            digits = 2 if high > 20 * low else 3
            spaced = np.geomspace(low, high, _SLIDER_STOPS)
            inner = [significant(value, digits) for value in spaced]
        else:
            step = _round_step((high - low) / _SLIDER_STOPS)
            multiples = range(math.ceil(low / step), math.floor(high / step) + 1)
            inner = [significant(step * multiple, 12) for multiple in multiples]
        values = [low, *(value for value in inner if low < value < high), high, *extra]
        return sorted({round(value) if spec.type is int else float(value) for value in values})


def significant(value: float, digits: int = 3) -> float:
    """`value` rounded to so many significant digits, for defaults that read well in a URL."""
    return float(f"{value:.{digits}g}")


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least)) if least > 0 else 1.0
    return next(power * size for size in (1, 2, 5, 10) if power * size >= least * 0.999)


def _number(value: object) -> float | None:
    if isinstance(value, bool) or not isinstance(value, str | Real):
        return None
    if isinstance(value, str) and value.endswith("%"):
        value = f"{value[:-1]}e-2"
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None
